// The _weakref module.
#include "object/weakref.h"

#include "object/dict.h"
#include "object/error.h"
#include "object/list.h"
#include "object/module.h"

static Value weakref_count(Thread *t, Value module, const Arg *args) {
    int64_t count = 0;
    for (const WeakReference *reference = weakref_first(args[0].value); reference; reference = reference->next) {
        count += reference->header.count > 0;
    }
    return small_int(count);
}

static Value weakref_list(Thread *t, Value module, const Arg *args) {
    OWNED Value references = TRY(list_new(t));
    for (const WeakReference *reference = weakref_first(args[0].value); reference; reference = reference->next) {
        if (reference->header.count > 0) TRY(list_append(t, references, value_of(reference)));
    }
    return take(&references);
}

static Value weakref_proxy(Thread *t, Value module, const Arg *args) {
    return weak_proxy_new(t, args[0].value, args[1].value);
}

static Value weakref_remove_dead(Thread *t, Value module, const Arg *args) {
    Value dict = args[0].value;
    Value key = args[1].value;
    Value reference = TRY(dict_find(t, dict, key));
    if (is_empty(reference)) return VALUE_NONE;
    if (!is_weakref(reference) && !is_weak_proxy(reference)) return raise_error(t, &type_error_type, "not a weakref");
    if (!is_none(weakref_referent(reference))) return VALUE_NONE;
    OWNED Value removed = TRY(dict_pop(t, dict, key));
    // The key's __eq__ may have let another thread store a living reference since the first search.
    if (!is_empty(removed) && is_weakref(removed) && !is_none(weakref_referent(removed))) {
        TRY_DISCARD(dict_set_default(t, dict, key, removed));
    }
    return VALUE_NONE;
}

static const Method weakref_functions[] = {
    {"getweakrefcount(object, /)", weakref_count, "How many weak references and proxies refer to the object."},
    {"getweakrefs(object, /)", weakref_list, "A list of the weak references and proxies that refer to the object."},
    {"proxy(object, callback=?None, /)", weakref_proxy,
     "A stand-in for the object that does not keep it alive.\n\n"
     "The callback is given the proxy when the object is about to be freed."},
    {"_remove_dead_weakref(dct: dict, key, /)", weakref_remove_dead,
     "Delete the key if its value is a dead weak reference."},
    {0},
};

static Value weakref_populate(Thread *t, Value module) {
    TRY(module_add(t, module, "ref", value_of(&weakref_type)));
    TRY(module_add_type(t, module, &weakref_type));
    TRY(module_add_type(t, module, &weak_proxy_type));
    return module_add_type(t, module, &weak_callable_proxy_type);
}

NATIVE_MODULE(_weakref, .doc = "The native half of the weakref module.", .functions = weakref_functions,
              .populate = weakref_populate);
