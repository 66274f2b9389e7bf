// Pickling an iterator: it is described as a call of `iter` on what it has yet to give, or on the whole and a position.
#include "object/error.h"
#include "object/int.h"
#include "object/iterators.h"
#include "object/list.h"
#include "object/name.h"
#include "object/upcalls.h"

Value iterator_builtin(Thread *t, Value name) {
    Value builtins = running_builtins(t);
    Value found = is_empty(builtins) ? retain(builtins_find(name)) : item_find(t, builtins, name);
    return is_empty(found) ? raise_with(t, &attribute_error_type, name) : found;
}

Value iterator_reduce_at(Thread *t, const Value *sequence, const ssize_t *index) {
    Value iter = TRY(iterator_builtin(t, NAME(iter)));
    if (is_empty(*sequence)) return TUPLE_OWNED(t, iter, TUPLE(t, EMPTY_TUPLE));
    return TUPLE_OWNED(t, iter, TUPLE(t, *sequence), int_from(t, *index));
}

Value iterator_reduce_to_list(Thread *t, Value copy) {
    OWNED Value iterator = TRY(copy);
    OWNED Value arguments = TRY(TUPLE_OWNED(t, list_from_iterable(t, iterator)));
    return TUPLE_OWNED(t, iterator_builtin(t, NAME(iter)), retain(arguments));
}

Value iterator_state_to_index(Thread *t, Value state, ssize_t *index) {
    return is_int(state) ? int_to_size(t, state, index) : raise_error(t, &type_error_type, "an integer is required");
}
