// The marshal module.
#include "compiler/marshal.h"

#include "object/buffer_view.h"
#include "object/bytes.h"
#include "object/error.h"
#include "object/module.h"
#include "object/name.h"
#include "object/operations.h"
#include "object/upcalls.h"

static Value dump_audited(Thread *t, Value value, int version) {
    TRY(AUDIT(t, "marshal.dumps", value, small_int(version)));
    return marshal_dump(t, value, version);
}

static Value module_dumps(Thread *t, Value module, const Arg *args) {
    return dump_audited(t, args[0].value, args[1].integer);
}

static Value module_dump(Thread *t, Value module, const Arg *args) {
    OWNED Value data = TRY(dump_audited(t, args[0].value, args[2].integer));
    return CALL_METHOD(t, args[1].value, NAME(write), data);
}

static Value module_loads(Thread *t, Value module, const Arg *args) {
    const BufferView *view = args[0].buffer;
    if (audit_is_active) {
        OWNED Value data = TRY(bytes_from(t, view->data, view->length));
        TRY(AUDIT(t, "marshal.loads", data));
    }
    return marshal_load(t, view->data, view->length);
}

static Value module_load(Thread *t, Value module, const Arg *args) {
    // Reading nothing shows whether the file is binary.
    OWNED Value sample = TRY(CALL_METHOD(t, args[0].value, NAME(read), small_int(0)));
    if (!is_bytes(sample)) return raise_error(t, &type_error_type, "file.read() returned not bytes but %T", sample);
    TRY(audit_bare(t, "marshal.load"));
    return marshal_load_file(t, args[0].value);
}

static Value marshal_populate(Thread *t, Value module) {
    return module_add(t, module, "version", small_int(MARSHAL_VERSION));
}

static const Method marshal_functions[] = {
    {"dump(value, file, version: int = 4, /)", module_dump, "Write the value to a binary file."},
    {"dumps(value, version: int = 4, /)", module_dumps,
     "Return the value as bytes; ValueError if it has no such form."},
    {"load(file, /)", module_load, "Read one value from a binary file."},
    {"loads(bytes: buffer, /)", module_loads, "Return the first value in the data."},
    {0},
};

NATIVE_MODULE(marshal, .doc = "The binary form of code objects and of the values that literals can spell.",
              .functions = marshal_functions, .populate = marshal_populate);
