// The methods that only str has, from the files that define them.
#pragma once
#include "object/native.h"

NativeFunction str_casefold, str_translate, str_maketrans, str_format_method, str_format_map;
