// How pickle and copy take apart an object whose class does not say: object.__reduce_ex__ and object.__getstate__.
#include "object/dict.h"
#include "object/list.h"
#include "object/name.h"
#include "object/type/internal.h"

// The first protocol that can call __new__ directly.
enum { NEW_OBJECT_PROTOCOL = 2 };

COLD static Value raise_unpicklable(Thread *t, Value self) {
    return raise_error(t, &type_error_type, "cannot pickle '%T' object", self);
}

// Whether the attribute is surely the method that `object` has, which saves binding it to find out.
static bool is_as_in_object(Value self, Value name) {
    const Resolution *found = resolve_load(self, name);
    return found->kind == RESOLVED_METHOD && same(found->value, type_lookup_name(&object_type, name));
}

// State

// A list, or None.
static Value slot_names_of(Thread *t, Type *type) {
    OWNED Value names = retain(dict_find_name(TRY(type_dict(t, type)), NAME(__slotnames__)));
    if (!is_empty(names)) {
        if (is_none(names) || is_list(names)) return take(&names);
        return raise_error(t, &type_error_type, "%s.__slotnames__ should be a list or None, not %T", type->name, names);
    }
    OWNED Value finder = TRY(import_attribute(t, "copyreg", NAME(_slotnames)));
    names = TRY(CALL(t, finder, value_of(type)));
    if (is_none(names) || is_list(names)) return take(&names);
    return raise_error(t, &type_error_type, "copyreg._slotnames didn't return a list or None");
}

static Value read_slots(Thread *t, Value self, Value names) {
    OWNED Value slots = TRY(dict_new(t));
    ssize_t count = list_length(names);
    for (ssize_t i = 0; i < count; i++) {
        OWNED Value name = retain(list_items(names)[i]);
        TRY(attribute_check_name(t, name));
        OWNED Value value = TRY(attribute_find(t, self, name));
        if (!is_empty(value)) TRY(dict_set(t, slots, name, value));
        if (list_length(names) != count) {
            return raise_error(t, &runtime_error_type, "__slotsname__ changed size during iteration");
        }
    }
    return take(&slots);
}

// Whether instances have native fields, which no attribute would restore.
static bool has_hidden_state(const Type *type, ssize_t slot_count) {
    ssize_t word_count = slot_count + (type->weak_list_offset > 0);
    return type->basic_size > (ssize_t)(sizeof(Object) + (size_t)word_count * sizeof(Value));
}

// `must_be_whole` says that nothing else will tell the copy what it holds.
static Value default_state(Thread *t, Value self, bool must_be_whole) {
    OWNED Value type = retain(value_of(type_of(self)));
    if (must_be_whole && as_type(type)->item_size != 0) {
        return raise_error(t, &type_error_type, "cannot pickle %T objects", self);
    }
    OWNED Value state = TRY(object_dict_unless_empty(t, self));
    OWNED Value names = TRY(slot_names_of(t, as_type(type)));
    ssize_t slot_count = is_none(names) ? 0 : list_length(names);
    bool has_own_dict = as_type(type)->dict_offset > 0;
    if (must_be_whole && has_hidden_state(as_type(type), slot_count + has_own_dict)) return raise_unpicklable(t, self);
    if (slot_count == 0) return take(&state);
    OWNED Value slots = TRY(read_slots(t, self, names));
    return dict_length(slots) > 0 ? TUPLE(t, state, slots) : take(&state);
}

Value object_get_state(Thread *t, Value self, const Arg *args) { return default_state(t, self, false); }

static Value state_of(Thread *t, Value self, bool must_be_whole) {
    if (is_as_in_object(self, NAME(__getstate__))) return default_state(t, self, must_be_whole);
    OWNED Value method = TRY(attribute_get(t, self, NAME(__getstate__)));
    const BuiltinFunction *native = is_builtin_function(method) ? AS(BuiltinFunction, method) : NULL;
    if (native && native->function == object_get_state && same(native->self, self)) {
        return default_state(t, self, must_be_whole);
    }
    return call_vector(t, method, NULL, 0, VALUE_EMPTY);
}

// The arguments of __new__

static Value check_extended_arguments(Thread *t, Value pair) {
    if (!is_tuple(pair)) {
        return raise_error(t, &type_error_type, "__getnewargs_ex__ should return a tuple, not '%T'", pair);
    }
    if (tuple_length(pair) != 2) {
        return raise_error(t, &value_error_type, "__getnewargs_ex__ should return a tuple of len 2, not %zd",
                           tuple_length(pair));
    }
    Value positional = tuple_items(pair)[0], keywords = tuple_items(pair)[1];
    if (!is_tuple(positional)) {
        return raise_error(t, &type_error_type,
                           "first item of the tuple returned by __getnewargs_ex__ must be a tuple, not '%T'",
                           positional);
    }
    if (is_dict(keywords)) return VALUE_NONE;
    return raise_error(t, &type_error_type,
                       "second item of the tuple returned by __getnewargs_ex__ must be a dict, not '%T'", keywords);
}

// The tuple of positional arguments, or VALUE_EMPTY if the class names none. Keywords, if any, are stored, owned.
static Value new_arguments(Thread *t, Value self, Value *keywords) {
    OWNED Value pair = TRY(CALL_SPECIAL(t, self, NAME(__getnewargs_ex__)));
    if (!is_empty(pair)) {
        TRY(check_extended_arguments(t, pair));
        if (dict_length(tuple_items(pair)[1]) > 0) *keywords = retain(tuple_items(pair)[1]);
        return retain(tuple_items(pair)[0]);
    }
    OWNED Value positional = TRY(CALL_SPECIAL(t, self, NAME(__getnewargs__)));
    if (is_empty(positional) || is_tuple(positional)) return take(&positional);
    return raise_error(t, &type_error_type, "__getnewargs__ should return a tuple, not '%T'", positional);
}

static Value pack_arguments(Thread *t, Value self, Value positional, Value keywords) {
    Value type = value_of(type_of(self));
    if (!is_empty(keywords)) return TUPLE(t, type, positional, keywords);
    OWNED Value first = TRY(TUPLE(t, type));
    return is_empty(positional) ? take(&first) : tuple_concatenate(t, first, positional);
}

// Reduction

static Value iterate_pairs(Thread *t, Value dict) {
    OWNED Value items = TRY(CALL_METHOD(t, dict, NAME(items)));
    return iter_open(t, items);
}

static Value reduce_to_new(Thread *t, Value self) {
    if (!table_can_create(table_of(self))) return raise_unpicklable(t, self);
    OWNED Value keywords = VALUE_EMPTY;
    OWNED Value positional = TRY(new_arguments(t, self, &keywords));
    OWNED Value maker =
        TRY(import_attribute(t, "copyreg", is_empty(keywords) ? NAME(__newobj__) : NAME(__newobj_ex__)));
    OWNED Value arguments = TRY(pack_arguments(t, self, positional, keywords));
    OWNED Value state = TRY(state_of(t, self, is_empty(positional) && !is_list(self) && !is_dict(self)));
    OWNED Value items = is_list(self) ? TRY(iter_open(t, self)) : VALUE_NONE;
    OWNED Value pairs = is_dict(self) ? TRY(iterate_pairs(t, self)) : VALUE_NONE;
    return TUPLE(t, maker, arguments, state, items, pairs);
}

static Value reduce_in_protocol(Thread *t, Value self, int protocol) {
    if (protocol >= NEW_OBJECT_PROTOCOL) return reduce_to_new(t, self);
    OWNED Value reducer = TRY(import_attribute(t, "copyreg", NAME(_reduce_ex)));
    return CALL(t, reducer, self, small_int(protocol));
}

Value object_reduce(Thread *t, Value self, const Arg *args) { return reduce_in_protocol(t, self, 0); }

Value object_reduce_ex(Thread *t, Value self, const Arg *args) {
    bool is_usual = is_as_in_object(self, NAME(__reduce__)) && has_type(value_of(type_of(self)), &type_type);
    OWNED Value method = is_usual ? VALUE_EMPTY : TRY(attribute_find(t, self, NAME(__reduce__)));
    if (!is_empty(method)) {
        OWNED Value type = retain(value_of(type_of(self)));
        OWNED Value declared = TRY(attribute_get(t, type, NAME(__reduce__)));
        bool is_replaced = !same(declared, type_lookup_name(&object_type, NAME(__reduce__)));
        if (is_replaced) return call_vector(t, method, NULL, 0, VALUE_EMPTY);
    }
    return reduce_in_protocol(t, self, args[0].integer);
}
