// Pickling everything else: a class or function by its name, and an instance by the recipe that it gives for itself.
#include "modules/pickle/writer.h"
#include "object/codec.h"
#include "object/function.h"
#include "object/int.h"
#include "runtime/import.h"

// By name

static Value check_reachable(Thread *t, Value object, Value module_name, Value name, Value path) {
    OWNED Value module = is_str(module_name) ? import_module_named(t, module_name) : VALUE_ERROR;
    if (is_error(module)) {
        error_clear(t);
        return raise_error(t, pickling_error, "Can't pickle %R: import of module %R failed", object, module_name);
    }
    OWNED Value found = path_follow(t, module, path);
    if (is_error(found) || is_empty(found)) {
        error_clear(t);
        return raise_error(t, pickling_error, "Can't pickle %R: attribute lookup %S on %S failed", object, name,
                           module_name);
    }
    if (same(found, object)) return VALUE_NONE;
    return raise_error(t, pickling_error, "Can't pickle %R: it's not the same object as %S.%S", object, module_name,
                       name);
}

// Writes the code that copyreg has for the name, if it has one, and says whether it had.
static Value save_extension(Writer *w, Value module_name, Value name) {
    Thread *t = w->t;
    if (w->protocol < PROTOCOL_NEW_OBJECT || dict_length(pickle_registries.extension_codes) == 0) return VALUE_FALSE;
    OWNED Value key = TRY(TUPLE(t, module_name, name));
    OWNED Value registered = retain(TRY(dict_find(t, pickle_registries.extension_codes, key)));
    if (is_empty(registered)) return VALUE_FALSE;
    int64_t code;
    TRY(int_to_int64(t, registered, &code));
    if (code <= 0 || code > INT32_MAX) {
        return raise_error(t, &runtime_error_type, "extension code %ld is out of range", code);
    }
    if (code <= UINT8_MAX) {
        write_numbered(w, PICKLE_EXTENSION_1, 1, code);
    } else if (code <= UINT16_MAX) {
        write_numbered(w, PICKLE_EXTENSION_2, sizeof(uint16_t), code);
    } else {
        write_numbered(w, PICKLE_EXTENSION_4, sizeof(uint32_t), code);
    }
    return VALUE_TRUE;
}

// `kind` is for the error message.
static Value write_name_line(Writer *w, Value name, const char *kind) {
    OWNED Value text = w->protocol >= PROTOCOL_BYTES ? str_to_utf8(w->t, name, NULL) : str_to_ascii(w->t, name, NULL);
    if (is_error(text)) {
        if (!error_catch(w->t, &unicode_encode_error_type)) return VALUE_ERROR;
        return raise_error(w->t, pickling_error, "can't pickle %s identifier '%S' using pickle protocol %i", kind, name,
                           w->protocol);
    }
    write_data(w, bytes_data(text), bytes_length(text));
    write_byte(w, '\n');
    return VALUE_NONE;
}

// The older protocols can name only what is directly in a module, and go on from there with getattr.
static Value save_path_as_text(Writer *w, Value module_name, Value path) {
    Thread *t = w->t;
    bool has_short_tuples = w->protocol >= PROTOCOL_NEW_OBJECT;
    for (ssize_t i = 1; i < list_length(path); i++) {
        OWNED Value getattr = TRY(import_attribute(t, "builtins", NAME(getattr)));
        TRY(save(w, getattr));
        if (!has_short_tuples) write_byte(w, PICKLE_MARK);
    }
    OWNED Value module = retain(module_name);
    OWNED Value name = retain(list_items(path)[0]);
    if (w->fixes_imports && w->protocol < PROTOCOL_BYTES) TRY(rename_global(t, &module, &name, true));
    write_byte(w, PICKLE_GLOBAL_TEXT);
    TRY(write_name_line(w, module, "module"));
    TRY(write_name_line(w, name, "global"));
    for (ssize_t i = 1; i < list_length(path); i++) {
        TRY(save(w, list_items(path)[i]));
        write_byte(w, has_short_tuples ? PICKLE_TUPLE_OF_TWO : PICKLE_TUPLE);
        write_byte(w, PICKLE_CALL);
    }
    return VALUE_NONE;
}

static Value save_by_name(Writer *w, Value object, Value name) {
    Thread *t = w->t;
    OWNED Value path = TRY(qualified_name_split(t, name, VALUE_EMPTY));
    OWNED Value module_name = TRY(module_name_of(t, object, path));
    TRY(check_reachable(t, object, module_name, name, path));
    if (TRY_TEST(save_extension(w, module_name, name))) return VALUE_NONE;
    if (w->protocol >= PROTOCOL_FRAMES) {
        TRY(save(w, module_name));
        TRY(save(w, name));
        write_byte(w, PICKLE_GLOBAL);
    } else {
        TRY(save_path_as_text(w, module_name, path));
    }
    return save_remember(w, object);
}

static Value save_global(Writer *w, Value object) {
    OWNED Value name = TRY(attribute_find(w->t, object, NAME(__qualname__)));
    if (is_empty(name)) name = TRY(attribute_get(w->t, object, NAME(__name__)));
    return save_by_name(w, object, name);
}

// The types of the singletons have no name to be found by.
static Value save_class(Writer *w, Value class) {
    const Value singletons[] = {VALUE_NONE, VALUE_ELLIPSIS, VALUE_NOT_IMPLEMENTED};
    for (size_t i = 0; i < COUNT_OF(singletons); i++) {
        if (type_of(singletons[i]) != as_type(class)) continue;
        return save_as_call(w, class, value_of(&type_type), TUPLE(w->t, singletons[i]));
    }
    return save_global(w, class);
}

// By recipe

// The items of the tuple that __reduce__ returns. Each from the third on is None if it is not needed.
typedef struct {
    Value callable, arguments, state, items, pairs, set_state;
} Recipe;

static Value save_call(Writer *w, Value callable, Value arguments, int opcode) {
    TRY(save(w, callable));
    TRY(save(w, arguments));
    write_byte(w, opcode);
    return VALUE_NONE;
}

// `arguments` are those of copyreg.__newobj__: the class, and then what its __new__ takes.
static Value save_new_object(Writer *w, Value object, Value arguments) {
    Thread *t = w->t;
    if (tuple_length(arguments) == 0) return raise_error(t, pickling_error, "__newobj__ arglist is empty");
    Value class = tuple_items(arguments)[0];
    if (!is_type(class)) return raise_error(t, pickling_error, "args[0] from __newobj__ args is not a type");
    OWNED Value claimed = TRY(attribute_find(t, object, NAME(__class__)));
    if (!same(is_empty(claimed) ? value_of(type_of(object)) : claimed, class)) {
        return raise_error(t, pickling_error, "args[0] from __newobj__ args has the wrong class");
    }
    OWNED Value rest = TRY(tuple_slice(t, arguments, 1, tuple_length(arguments)));
    return save_call(w, class, rest, PICKLE_NEW_OBJECT);
}

static Value check_new_object_parts(Thread *t, Value parts) {
    static const char complaint[] = "%s item from NEWOBJ_EX argument tuple must be a %s, not %T";
    if (tuple_length(parts) != 3) {
        return raise_error(t, pickling_error, "length of the NEWOBJ_EX argument tuple must be exactly 3, not %zd",
                           tuple_length(parts));
    }
    const Value *items = tuple_items(parts);
    if (!is_type(items[0])) return raise_error(t, pickling_error, complaint, "first", "class", items[0]);
    if (!is_tuple(items[1])) return raise_error(t, pickling_error, complaint, "second", "tuple", items[1]);
    if (!is_dict(items[2])) return raise_error(t, pickling_error, complaint, "third", "dict", items[2]);
    return VALUE_NONE;
}

// `parts` are those of copyreg.__newobj_ex__: the class, a tuple and a dict. Older protocols get a partial of them.
static Value save_new_object_with_keywords(Writer *w, Value parts) {
    Thread *t = w->t;
    TRY(check_new_object_parts(t, parts));
    Value class = tuple_items(parts)[0], positional = tuple_items(parts)[1], keywords = tuple_items(parts)[2];
    if (w->protocol >= PROTOCOL_FRAMES) {
        TRY(save(w, class));
        return save_call(w, positional, keywords, PICKLE_NEW_OBJECT_WITH_KEYWORDS);
    }
    OWNED Value partial = TRY(import_attribute(t, "functools", NAME(partial)));
    OWNED Value leading = TRY(TUPLE_OWNED(t, attribute_get(t, class, NAME(__new__)), retain(class)));
    OWNED Value arguments = TRY(tuple_concatenate(t, leading, positional));
    OWNED Value callable = TRY(call_unpacking(t, partial, arguments, keywords));
    return save_call(w, callable, EMPTY_TUPLE, PICKLE_CALL);
}

static Value save_creation(Writer *w, Value object, const Recipe *recipe) {
    if (w->protocol >= PROTOCOL_NEW_OBJECT) {
        OWNED Value name = TRY(attribute_find(w->t, recipe->callable, NAME(__name__)));
        if (!is_empty(name) && is_str(name)) {
            if (str_equal(name, NAME(__newobj__))) return save_new_object(w, object, recipe->arguments);
            if (str_equal(name, NAME(__newobj_ex__))) return save_new_object_with_keywords(w, recipe->arguments);
        }
    }
    return save_call(w, recipe->callable, recipe->arguments, PICKLE_CALL);
}

static Value save_state(Writer *w, Value object, const Recipe *recipe) {
    if (is_none(recipe->set_state)) {
        TRY(save(w, recipe->state));
        write_byte(w, PICKLE_BUILD);
        return VALUE_NONE;
    }
    TRY(save(w, recipe->set_state));
    TRY(save_call(w, object, recipe->state, PICKLE_TUPLE_OF_TWO));
    write_byte(w, PICKLE_CALL);
    write_byte(w, PICKLE_POP);
    return VALUE_NONE;
}

static Value save_recipe(Writer *w, Value object, const Recipe *recipe) {
    TRY(save_creation(w, object, recipe));
    if (identity_table_find(w->memo, object)) {
        // Its arguments led back to it, so the one made then stands.
        write_byte(w, PICKLE_POP);
        save_reference(w, object);
    } else {
        TRY(save_remember(w, object));
    }
    if (!is_none(recipe->items)) TRY(save_iterated(w, recipe->items, false));
    if (!is_none(recipe->pairs)) TRY(save_iterated(w, recipe->pairs, true));
    return is_none(recipe->state) ? VALUE_NONE : save_state(w, object, recipe);
}

Value save_as_call(Writer *w, Value object, Value callable, Value arguments) {
    OWNED Value held = TRY(arguments);
    return save_recipe(w, object, &(Recipe){callable, held, VALUE_NONE, VALUE_NONE, VALUE_NONE, VALUE_NONE});
}

static Value read_recipe(Thread *t, Value tuple, Recipe *recipe) {
    enum { MOST_PARTS = sizeof(Recipe) / sizeof(Value) };
    static const char bad_item[] = "%s item of the tuple returned by __reduce__ must be %s";
    static const char bad_element[] = "%s element of the tuple returned by __reduce__ must be %s, not %T";
    if (tuple_length(tuple) < 2 || tuple_length(tuple) > MOST_PARTS) {
        return raise_error(t, pickling_error, "tuple returned by __reduce__ must contain 2 through 6 elements");
    }
    *recipe = (Recipe){.state = VALUE_NONE, VALUE_NONE, VALUE_NONE, VALUE_NONE};
    memcpy(recipe, tuple_items(tuple), tuple_length(tuple) * sizeof(Value));
    if (!is_callable(recipe->callable)) return raise_error(t, pickling_error, bad_item, "first", "callable");
    if (!is_tuple(recipe->arguments)) return raise_error(t, pickling_error, bad_item, "second", "a tuple");
    if (!is_none(recipe->items) && !is_iterator(recipe->items)) {
        return raise_error(t, pickling_error, bad_element, "fourth", "an iterator", recipe->items);
    }
    if (!is_none(recipe->pairs) && !is_iterator(recipe->pairs)) {
        return raise_error(t, pickling_error, bad_element, "fifth", "an iterator", recipe->pairs);
    }
    if (is_none(recipe->set_state) || is_callable(recipe->set_state)) return VALUE_NONE;
    return raise_error(t, pickling_error, bad_element, "sixth", "a function", recipe->set_state);
}

static Value save_reduced(Writer *w, Value object, Value reduced) {
    if (is_str(reduced)) return save_by_name(w, object, reduced);
    if (!is_tuple(reduced)) return raise_error(w->t, pickling_error, "__reduce__ must return a string or tuple");
    Recipe recipe;
    TRY(read_recipe(w->t, reduced, &recipe));
    return save_recipe(w, object, &recipe);
}

static Value reduce_itself(Writer *w, Value object) {
    Thread *t = w->t;
    OWNED Value method = TRY(attribute_find(t, object, NAME(__reduce_ex__)));
    if (!is_empty(method)) return CALL(t, method, small_int(w->protocol));
    method = TRY(attribute_find(t, object, NAME(__reduce__)));
    if (!is_empty(method)) return call_vector(t, method, NULL, 0, VALUE_EMPTY);
    return raise_error(t, pickling_error, "can't pickle '%T' object: %R", object, object);
}

// Plain instances, whose recipe is known without asking: __new__ with no arguments, and then their attributes

// Whether nothing that object.__reduce_ex__ consults has been overridden, in the class or in the instance.
static bool is_plain(Value object) {
    const Value hooks[] = {NAME(__reduce_ex__),     NAME(__reduce__), NAME(__getstate__),    NAME(__getnewargs__),
                           NAME(__getnewargs_ex__), NAME(__class__),  NAME(__getattribute__)};
    Type *type = type_of(object);
    if (type->basic_size != sizeof(Object) || type->header.type != &type_type) return false;
    for (size_t i = 0; i < COUNT_OF(hooks); i++) {
        if (!same(type_lookup(type, hooks[i]), type_lookup(&object_type, hooks[i]))) return false;
        if (instance_find_slot(as_object(object), hooks[i])) return false;
    }
    // copyreg notes the slots in the class when an instance is first pickled the long way.
    Value slots = dict_find_name(type->dict, NAME(__slotnames__));
    return !is_empty(slots) && is_list(slots) && list_length(slots) == 0;
}

// Its __dict__ must never have been asked for, or that might be elsewhere in the pickle too.
static bool can_save_plainly(Writer *w, Value object) {
    if (!w->has_private_memo || w->protocol < PROTOCOL_NEW_OBJECT) return false;
    uint32_t shape = shape_of(as_object(object)), version = type_of(object)->version;
    if (shape == SHAPE_DICT || version == 0) return false;
    const Annex *annex = *annex_of(as_object(object));
    if (annex && !is_empty(annex->dict)) return false;
    uint64_t kind = resolution_key(version, shape), *known = &w->plain_kinds[(version + shape) % PLAIN_KIND_COUNT];
    if (*known != kind && is_plain(object)) *known = kind;
    return *known == kind;
}

static Value save_plainly(Writer *w, Value object, Value class) {
    TRY(save_call(w, class, EMPTY_TUPLE, PICKLE_NEW_OBJECT));
    TRY(save_remember(w, object));
    Object *instance = as_object(object);
    size_t count = shape_of(instance) == SHAPE_DICT ? 0 : instance_slot_count(instance);
    if (count == 0) return VALUE_NONE;
    write_byte(w, PICKLE_EMPTY_DICT);
    TRY(save_remember(w, VALUE_EMPTY));
    if (count > 1) write_byte(w, PICKLE_MARK);
    for (size_t i = 0; i < count; i++) {
        if (shape_of(instance) == SHAPE_DICT || instance_slot_count(instance) != count) {
            return raise_error(w->t, &runtime_error_type, "dictionary changed size during iteration");
        }
        OWNED Value value = retain(*instance_slot_at(instance, i));
        TRY(save(w, instance_name_at(instance, i)));
        TRY(save(w, value));
    }
    write_byte(w, count > 1 ? PICKLE_SET_ITEMS : PICKLE_SET_ITEM);
    write_byte(w, PICKLE_BUILD);
    return VALUE_NONE;
}

// Any other object

Value save_instance(Writer *w, Value object) {
    Thread *t = w->t;
    if (!is_empty(w->reducer_override)) {
        OWNED Value reduced = TRY(CALL(t, w->reducer_override, object));
        if (!is_not_implemented(reduced)) return save_reduced(w, object, reduced);
    }
    if (has_type(object, &type_type)) return save_class(w, object);
    if (is_function(object)) return save_global(w, object);
    OWNED Value type = retain(value_of(type_of(object)));
    OWNED Value reducer = TRY(item_find(t, is_empty(w->reducers) ? pickle_registries.reducers : w->reducers, type));
    if (is_empty(reducer) && is_type(object)) return save_global(w, object);
    if (is_empty(reducer) && can_save_plainly(w, object)) return save_plainly(w, object, type);
    OWNED Value reduced = TRY(is_empty(reducer) ? reduce_itself(w, object) : CALL(t, reducer, object));
    return save_reduced(w, object, reduced);
}
