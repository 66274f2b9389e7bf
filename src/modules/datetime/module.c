// The _datetime module.
#include "object/module.h"

#include "modules/datetime/objects.h"
#include "object/upcalls.h"

static Value datetime_module_populate(Thread *t, Value module) {
    Type *const types[] = {&date_type, &datetime_type, &time_type, &delta_type, &zone_type, &fixed_zone_type};
    for (size_t i = 0; i < COUNT_OF(types); i++) TRY(module_add_type(t, module, types[i]));
    TRY(module_add(t, module, "MINYEAR", small_int(MIN_YEAR)));
    TRY(module_add(t, module, "MAXYEAR", small_int(MAX_YEAR)));
    TRY(module_add(t, module, "datetime_CAPI", datetime_capsule(t)));
    return module_add(t, module, "UTC", UTC);
}

NATIVE_MODULE(_datetime, .doc = "The types of the datetime module.", .populate = datetime_module_populate);
