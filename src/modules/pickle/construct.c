// Making and filling the objects of a pickle that are of no built-in kind.
#include "modules/pickle/reader.h"
#include "object/set.h"
#include "object/type/calling.h"
#include "runtime/import.h"

// Finding by name

Value find_global(Thread *t, Value module_name, Value name, int protocol, bool fixes_imports) {
    TRY(AUDIT(t, "pickle.find_class", module_name, name));
    OWNED Value actual_module = retain(module_name);
    OWNED Value actual_name = retain(name);
    if (protocol < PROTOCOL_BYTES && fixes_imports) TRY(rename_global(t, &actual_module, &actual_name, false));
    if (!is_str(actual_module)) return raise_error(t, &type_error_type, "module name must be a string");
    OWNED Value module = TRY(import_module_named(t, actual_module));
    OWNED Value found = VALUE_EMPTY;
    if (protocol >= PROTOCOL_FRAMES) {
        OWNED Value path = TRY(qualified_name_split(t, actual_name, module));
        found = TRY(path_follow(t, module, path));
    } else {
        TRY(attribute_check_name(t, actual_name));
        found = TRY(attribute_find(t, module, actual_name));
    }
    if (!is_empty(found)) return take(&found);
    return raise_error(t, &attribute_error_type, "Can't get attribute %R on %R", actual_name, module);
}

Value construct_global(Reader *r, Value module_name, Value name) {
    if (is_empty(r->unpickler)) return find_global(r->t, module_name, name, *r->protocol, r->fixes_imports);
    return CALL_METHOD(r->t, r->unpickler, NAME(find_class), module_name, name);
}

Value construct_extension(Reader *r, int64_t code) {
    Thread *t = r->t;
    if (code <= 0) return raise_error(t, unpickling_error, "EXT specifies code <= 0");
    Value cached = TRY(dict_find(t, pickle_registries.extension_cache, small_int(code)));
    if (!is_empty(cached)) return retain(cached);
    OWNED Value pair = retain(TRY(dict_find(t, pickle_registries.extension_names, small_int(code))));
    if (is_empty(pair)) return raise_error(t, &value_error_type, "unregistered extension code %ld", code);
    if (!is_global_name(pair)) {
        return raise_error(t, &value_error_type, "_inverted_registry[%ld] isn't a 2-tuple of strings", code);
    }
    OWNED Value found = TRY(construct_global(r, tuple_items(pair)[0], tuple_items(pair)[1]));
    TRY(dict_set(t, pickle_registries.extension_cache, small_int(code), found));
    return take(&found);
}

Value construct_persistent(Reader *r, Value identifier) {
    if (!is_empty(r->sources.persistent_load)) return CALL(r->t, r->sources.persistent_load, identifier);
    return raise_error(
        r->t, unpickling_error,
        "A load persistent id instruction was encountered, but no persistent_load function was specified.");
}

// Instances

Value construct_instance(Thread *t, Value class, Value arguments) {
    if (tuple_length(arguments) == 0 && is_type(class)) {
        OWNED Value wants_initializing = TRY(attribute_find(t, class, NAME(__getinitargs__)));
        if (is_empty(wants_initializing)) return CALL_METHOD(t, class, NAME(__new__), class);
    }
    return call_unpacking(t, class, arguments, VALUE_EMPTY);
}

Value construct_new_object(Thread *t, Value class, Value arguments, Value keywords) {
    static const char complaint[] = "%s %s argument must be a %s, not %T";
    const char *opcode = is_empty(keywords) ? "NEWOBJ" : "NEWOBJ_EX";
    if (!is_type(class)) return raise_error(t, unpickling_error, complaint, opcode, "class", "type", class);
    TypeTable *table = as_type(class)->table;
    if (!table_can_create(table)) {
        return raise_error(t, unpickling_error, "%s class argument '%s' doesn't have __new__", opcode,
                           as_type(class)->name);
    }
    if (!is_tuple(arguments)) return raise_error(t, unpickling_error, complaint, opcode, "args", "tuple", arguments);
    if (is_empty(keywords)) {
        return table_create(t, table, class, tuple_items(arguments), tuple_length(arguments), VALUE_EMPTY);
    }
    if (!is_dict(keywords)) return raise_error(t, unpickling_error, complaint, opcode, "kwargs", "dict", keywords);
    OWNED Value create = TRY(attribute_get(t, class, NAME(__new__)));
    OWNED Value first = TRY(TUPLE(t, class));
    OWNED Value all = TRY(tuple_concatenate(t, first, arguments));
    return call_unpacking(t, create, all, keywords);
}

// Whether __dict__ is the usual view of the instance's slots, which can then be filled without making that view.
static bool has_usual_dict(Value object) {
    if (!is_pointer(object) || shape_of(as_object(object)) == SHAPE_DICT) return false;
    const Resolution *found = resolve_load(object, NAME(__dict__));
    return found->kind == RESOLVED_GETTER && found->getter->get == object_get_dict;
}

// Straight into __dict__, whatever __setattr__ or a descriptor would make of them.
static Value restore_attributes(Thread *t, Value object, Value state) {
    if (!is_dict(state)) return raise_error(t, unpickling_error, "state is not a dictionary");
    OWNED Value dict = has_usual_dict(object) ? VALUE_EMPTY : TRY(attribute_get(t, object, NAME(__dict__)));
    Value key, value;
    for (size_t position = 0; dict_next(state, &position, &key, &value);) {
        OWNED Value held = retain(value);
        OWNED Value name = retain(is_exact_str(key) ? TRY(str_intern(t, key)) : key);
        if (is_empty(dict) && is_exact_str(name) && shape_of(as_object(object)) != SHAPE_DICT) {
            TRY(instance_store(t, as_object(object), name, held));
            continue;
        }
        if (is_empty(dict)) dict = TRY(attribute_get(t, object, NAME(__dict__)));
        TRY(item_set(t, dict, name, held));
    }
    return VALUE_NONE;
}

static Value restore_slots(Thread *t, Value object, Value state) {
    if (!is_dict(state)) return raise_error(t, unpickling_error, "slot state is not a dictionary");
    Value key, value;
    for (size_t position = 0; dict_next(state, &position, &key, &value);) {
        OWNED Value held = retain(value);
        OWNED Value name = retain(key);
        TRY(attribute_check_name(t, name));
        TRY(attribute_set(t, object, name, held));
    }
    return VALUE_NONE;
}

Value restore_state(Thread *t, Value object, Value state) {
    OWNED Value set_state = TRY(attribute_find(t, object, NAME(__setstate__)));
    if (!is_empty(set_state)) {
        TRY_DISCARD(CALL(t, set_state, state));
        return VALUE_NONE;
    }
    bool has_slots = is_tuple(state) && tuple_length(state) == 2;
    Value attributes = has_slots ? tuple_items(state)[0] : state;
    if (!is_none(attributes)) TRY(restore_attributes(t, object, attributes));
    return has_slots ? restore_slots(t, object, tuple_items(state)[1]) : VALUE_NONE;
}

// Containers

static Value call_for_each(Thread *t, Value object, Value name, const Value *values, size_t count) {
    OWNED Value method = TRY(attribute_get(t, object, name));
    for (size_t i = 0; i < count; i++) TRY_DISCARD(CALL(t, method, values[i]));
    return VALUE_NONE;
}

Value restore_items(Thread *t, Value list, const Value *values, size_t count) {
    if (is_exact_list(list)) return list_append_values(t, list, values, count);
    OWNED Value items = TRY(list_from_values(t, values, count));
    OWNED Value extend = TRY(attribute_find(t, list, NAME(extend)));
    if (is_empty(extend)) return call_for_each(t, list, NAME(append), values, count);
    TRY_DISCARD(CALL(t, extend, items));
    return VALUE_NONE;
}

Value restore_pairs(Thread *t, Value dict, const Value *values, size_t count) {
    if (count % 2 != 0) return raise_error(t, unpickling_error, "odd number of items for SETITEMS");
    bool is_plain = is_exact_dict(dict);
    if (is_plain) TRY(dict_expect(t, dict, count / 2));
    for (size_t i = 0; i < count; i += 2) TRY((is_plain ? dict_set : item_set)(t, dict, values[i], values[i + 1]));
    return VALUE_NONE;
}

Value restore_members(Thread *t, Value set, const Value *values, size_t count) {
    if (!is_set(set)) return call_for_each(t, set, NAME(add), values, count);
    for (size_t i = 0; i < count; i++) TRY(set_add(t, set, values[i]));
    return VALUE_NONE;
}
