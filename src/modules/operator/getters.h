// operator.attrgetter, itemgetter and methodcaller.
#pragma once
#include "object/type.h"

extern Type attribute_getter_type, item_getter_type, method_caller_type;
