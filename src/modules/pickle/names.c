// Classes and functions are pickled by name: a module, and a path of attributes within it.
#include "modules/pickle/shared.h"

bool is_global_name(Value v) {
    return is_tuple(v) && tuple_length(v) == 2 && is_str(tuple_items(v)[0]) && is_str(tuple_items(v)[1]);
}

Value qualified_name_split(Thread *t, Value name, Value owner) {
    if (!is_str(name)) return raise_error(t, &type_error_type, "must be str, not %T", name);
    OWNED Value dot = TRY(str_from_char(t, '.'));
    OWNED Value path = TRY(str_split(t, name, dot, -1));
    for (ssize_t i = 0; i < list_length(path); i++) {
        if (!str_equals_ascii(list_items(path)[i], "<locals>")) continue;
        if (is_empty(owner)) return raise_error(t, &attribute_error_type, "Can't get local object %R", name);
        return raise_error(t, &attribute_error_type, "Can't get local attribute %R on %R", name, owner);
    }
    return take(&path);
}

Value path_follow(Thread *t, Value root, Value path) {
    OWNED Value found = retain(root);
    for (ssize_t i = 0; i < list_length(path) && !is_empty(found); i++) {
        replace(&found, TRY(attribute_find(t, found, list_items(path)[i])));
    }
    return take(&found);
}

// One that does not say is looked for in every module that has been imported.
Value module_name_of(Thread *t, Value object, Value path) {
    OWNED Value declared = TRY(attribute_find(t, object, NAME(__module__)));
    if (is_given(declared)) return take(&declared);
    OWNED Value modules = retain(sys_find(NAME(modules)));
    if (is_empty(modules)) return raise_error(t, &runtime_error_type, "unable to get sys.modules");
    OWNED Value names = TRY(list_from_iterable(t, modules));
    for (ssize_t i = 0; i < list_length(names); i++) {
        Value name = list_items(names)[i];
        if (is_str(name) && (str_equal(name, NAME(__main__)) || str_equal(name, NAME(__mp_main__)))) continue;
        OWNED Value module = TRY(item_find(t, modules, name));
        OWNED Value found = is_given(module) ? TRY(path_follow(t, module, path)) : VALUE_EMPTY;
        if (same(found, object)) return retain(name);
    }
    return NAME(__main__);
}

static Value look_up(Thread *t, Value table_name, Value key) {
    OWNED Value table = TRY(import_attribute(t, "_compat_pickle", table_name));
    return item_find(t, table, key);
}

Value rename_global(Thread *t, Value *module, Value *name, bool is_for_python_2) {
    Value table = is_for_python_2 ? NAME(REVERSE_NAME_MAPPING) : NAME(NAME_MAPPING);
    OWNED Value key = TRY(TUPLE(t, *module, *name));
    OWNED Value pair = TRY(look_up(t, table, key));
    if (!is_empty(pair)) {
        if (!is_global_name(pair)) {
            return raise_error(t, &runtime_error_type, "_compat_pickle.%U values should be pairs of str", table);
        }
        replace(module, retain(tuple_items(pair)[0]));
        replace(name, retain(tuple_items(pair)[1]));
        return VALUE_NONE;
    }
    table = is_for_python_2 ? NAME(REVERSE_IMPORT_MAPPING) : NAME(IMPORT_MAPPING);
    OWNED Value renamed = TRY(look_up(t, table, *module));
    if (is_empty(renamed)) return VALUE_NONE;
    if (!is_str(renamed)) {
        return raise_error(t, &runtime_error_type, "_compat_pickle.%U values should be strings, not %T", table,
                           renamed);
    }
    replace(module, take(&renamed));
    return VALUE_NONE;
}
