// The exception classes of native modules are ordinary classes, as in CPython, so a program may set attributes on them.
#include "modules/module_exception.h"

#include "object/attribute.h"
#include "object/dict.h"
#include "object/module.h"
#include "object/name.h"
#include "object/str.h"
#include "object/tuple.h"

Value module_add_exception(Thread *t, Value module, const char *name, Type *base, Type **class) {
    const char *dot = strrchr(name, '.');
    if (!*class) {
        OWNED Value bases = TRY(TUPLE(t, value_of(base)));
        OWNED Value namespace = TRY(dict_new(t));
        TRY(dict_set_owned(t, namespace, "__module__", str_from_utf8(t, name, (size_t)(dot - name))));
        *class = as_type(TRY(class_new(t, dot + 1, bases, namespace)));
    }
    return module_add(t, module, dot + 1, retain(value_of(*class)));
}

Value exception_document(Thread *t, Type *class, const char *doc) {
    OWNED Value text = TRY(str_from_c(t, doc));
    return attribute_set(t, value_of(class), NAME(__doc__), text);
}
