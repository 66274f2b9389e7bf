// Length, subscripts, membership and iteration, with the fallbacks that the language gives each.
#include "object/attribute.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/generic_alias.h"
#include "object/int.h"
#include "object/iterators.h"
#include "object/name.h"
#include "object/operations.h"

Value length_of(Thread *t, Value v, ssize_t *result) {
    const TypeTable *table = table_of(v);
    if (LIKELY(table->length)) return table->length(t, v, result);
    return raise_error(t, &type_error_type, "object of type '%T' has no len()", v);
}

Value length_hint(Thread *t, Value v, ssize_t fallback, ssize_t *result) {
    if (table_of(v)->length) {
        if (!is_error(table_of(v)->length(t, v, result))) return VALUE_NONE;
        if (!error_catch(t, &type_error_type)) return VALUE_ERROR;
    }
    *result = fallback;
    OWNED Value hint = CALL_SPECIAL(t, v, NAME(__length_hint__));
    if (is_error(hint)) return error_catch(t, &type_error_type) ? VALUE_NONE : VALUE_ERROR;
    if (is_empty(hint) || is_not_implemented(hint)) return VALUE_NONE;
    if (!is_int(hint)) return raise_error(t, &type_error_type, "__length_hint__ must be an integer, not %T", hint);
    TRY(int_to_size(t, hint, result));
    return *result < 0 ? raise_error(t, &value_error_type, "__length_hint__() should return >= 0") : VALUE_NONE;
}

// Subscripts

static Value subscript_class(Thread *t, Value type, Value key) {
    // type has no __class_getitem__, which every other class would find through its metaclass.
    if (as_type(type) == &type_type) return generic_alias_new(t, type, key);
    OWNED Value method = TRY(attribute_find(t, type, NAME(__class_getitem__)));
    if (is_given(method)) return CALL(t, method, key);
    return raise_error(t, &type_error_type, "type '%s' is not subscriptable", as_type(type)->name);
}

Value item_get(Thread *t, Value container, Value key) {
    BinaryFunction *get = table_of(container)->get_item;
    if (LIKELY(get)) return get(t, container, key);
    if (is_type(container)) return subscript_class(t, container, key);
    return raise_error(t, &type_error_type, "'%T' object is not subscriptable", container);
}

Value item_set(Thread *t, Value container, Value key, Value value) {
    const TypeTable *table = table_of(container);
    if (LIKELY(table->set_item)) return table->set_item(t, container, key, value);
    if (!is_empty(value)) {
        return raise_error(t, &type_error_type, "'%T' object does not support item assignment", container);
    }
    bool is_indexed = has_index(key) && (table->length || table->contains || has_type_flag(container, TYPE_HEAP));
    return raise_error(t, &type_error_type, "'%T' object %s support item deletion", container,
                       is_indexed ? "doesn't" : "does not");
}

Value item_find(Thread *t, Value mapping, Value key) {
    if (is_exact_dict(mapping)) return retain(dict_find(t, mapping, key));
    Value item = item_get(t, mapping, key);
    return is_error(item) && error_catch(t, &key_error_type) ? VALUE_EMPTY : item;
}

Value container_has(Thread *t, Value container, Value item) {
    BinaryFunction *contains = table_of(container)->contains;
    return LIKELY(contains) ? contains(t, container, item) : iterable_has(t, container, item);
}

Value iter_open_to_search(Thread *t, Value iterable) {
    Value iterator = iter_open(t, iterable);
    if (!is_error(iterator) || !error_catch(t, &type_error_type)) return iterator;
    return raise_error(t, &type_error_type, "argument of type '%T' is not iterable", iterable);
}

Value iterable_has(Thread *t, Value iterable, Value item) {
    OWNED Value iterator = TRY(iter_open_to_search(t, iterable));
    FOR_EACH(t, candidate, iterator) {
        if (TRY_TEST(values_equal(t, candidate, item))) return VALUE_TRUE;
    }
    return VALUE_FALSE;
}

bool is_sequence(Value v) { return table_of(v)->get_item && !table_of(v)->is_only_mapping && !is_dict(v); }
bool is_mapping(Value v) { return table_of(v)->get_item != NULL; }
bool is_iterable(Value v) { return table_of(v)->iter || is_sequence(v); }
bool is_iterator(Value v) { return table_of(v)->next && table_of(v)->next != iter_next_unsupported; }

// Iteration

Value iter_open_by_index(Thread *t, Value iterable) {
    if (is_sequence(iterable)) return index_iterator_new(t, iterable);
    return raise_error(t, &type_error_type, "'%T' object is not iterable", iterable);
}

Value iter_open(Thread *t, Value iterable) {
    UnaryFunction *iter = table_of(iterable)->iter;
    if (UNLIKELY(!iter)) return iter_open_by_index(t, iterable);
    Value iterator = TRY(iter(t, iterable));
    if (LIKELY(is_iterator(iterator))) return iterator;
    OWNED Value stranger = iterator;
    return raise_error(t, &type_error_type, "iter() returned non-iterator of type '%T'", stranger);
}

Value iter_self(Thread *t, Value self) { return retain(self); }

Value iter_absorb_stop(Thread *t) { return error_catch(t, &stop_iteration_type) ? VALUE_EXHAUSTED : VALUE_ERROR; }

Value iter_next_unsupported(Thread *t, Value v) {
    return raise_error(t, &type_error_type, "'%T' object is not iterable", v);
}
