// The module _uuid: identifiers made from the time and the machine's address, by libuuid.
#include <uuid/uuid.h>

#include "modules/posix/system_call.h"
#include "modules/shared_library.h"
#include "object/bytes.h"
#include "object/module.h"
#include "object/tuple.h"

static struct { SYMBOL_FIELD(uuid_generate_time_safe) } libuuid;

static Value generate_time_safe(Thread *t, Value module, const Arg *args) {
    uuid_t identifier;
    // It may wait for a lock on the clock's file, or for the uuidd service.
    int status = WITHOUT_LOCK(t, libuuid.uuid_generate_time_safe(identifier));
    return TUPLE_OWNED(t, bytes_from(t, identifier, sizeof identifier), small_int(status));
}

static const Method uuid_functions[] = {
    {"generate_time_safe()", generate_time_safe,
     "Return the bytes of a new identifier, with 0 if no other process can have made the same one and -1 otherwise."},
    {0},
};

static Value uuid_populate(Thread *t, Value module) {
    TRY(shared_library_load(t, "libuuid.so.1", SYMBOL_NAME(uuid_generate_time_safe), &libuuid));
    return module_add(t, module, "has_uuid_generate_time_safe", small_int(1));
}

NATIVE_MODULE(_uuid, .doc = "Identifiers made from the time.", .functions = uuid_functions, .populate = uuid_populate);
