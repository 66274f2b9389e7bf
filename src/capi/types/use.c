// An extension's slots, as entries of the runtime's table.
#include "capi/calls.h"
#include "capi/types/adapters.h"
#include "capi/types/thunks.h"
#include "object/str.h"
#include "object/type/internal.h"

// Only the operators can be given a `self` that is not of the extension's type, and so may be a number.

Value use_unary(Thread *t, Value self) {
    unaryfunc slot = BOUND_TARGET(unaryfunc);
    LENT(object, self);
    return returned(t, slot(object));
}

Value use_text(Thread *t, Value self) {
    TRY(stack_check(t, " while getting the repr of an object"));
    return use_unary(t, self);
}

Value use_next(Thread *t, Value self) {
    unaryfunc slot = BOUND_TARGET(unaryfunc);
    LENT(object, self);
    PyObject *item = slot(object);
    return item || error_is_pending(t) ? returned(t, item) : VALUE_EXHAUSTED;
}

static Value answer_from_c(Thread *t, int answer) { return answer < 0 ? status_from_c(t, answer) : bool_from(answer); }

Value use_truth(Thread *t, Value self) {
    inquiry slot = BOUND_TARGET(inquiry);
    LENT(object, self);
    return answer_from_c(t, slot(object));
}

Value use_size(Thread *t, Value self, ssize_t *result) {
    lenfunc slot = BOUND_TARGET(lenfunc);
    LENT(object, self);
    *result = slot(object);
    return status_from_c(t, *result);
}

Value use_hash(Thread *t, Value self, Hash *result) {
    lenfunc slot = BOUND_TARGET(lenfunc);
    LENT(object, self);
    *result = slot(object);
    if (LIKELY(*result != -1)) return VALUE_NONE;
    return status_from_c(t, -1);
}

Value use_binary(Thread *t, Value left, Value right) {
    binaryfunc slot = BOUND_TARGET(binaryfunc);
    LENT(first, left);
    LENT(second, right);
    return returned(t, slot(first, second));
}

Value use_ternary(Thread *t, Value left, Value middle, Value right) {
    ternaryfunc slot = BOUND_TARGET(ternaryfunc);
    LENT(first, left);
    LENT(second, middle);
    LENT(third, right);
    return returned(t, slot(first, second, third));
}

Value use_compare(Thread *t, Value self, Value other, CompareOp op) {
    richcmpfunc slot = BOUND_TARGET(richcmpfunc);
    LENT(first, self);
    LENT(second, other);
    return returned(t, slot(first, second, (int)op));
}

Value use_contains(Thread *t, Value self, Value item) {
    objobjproc slot = BOUND_TARGET(objobjproc);
    LENT(container, self);
    LENT(wanted, item);
    return answer_from_c(t, slot(container, wanted));
}

Value use_store(Thread *t, Value self, Value key, Value value) {
    objobjargproc slot = BOUND_TARGET(objobjargproc);
    LENT(object, self);
    LENT(place, key);
    LENT(stored, value);
    return status_from_c(t, slot(object, place, stored));
}

// Sequences

static Value index_within(Thread *t, PyObject *sequence, Value key, ssize_t *index) {
    if (!has_index(key)) return raise_error(t, &type_error_type, "sequence index must be integer, not '%T'", key);
    TRY(index_to_size(t, key, &index_error_type, index));
    lenfunc measure = public_type_of(sequence)->tp_as_sequence->sq_length;
    if (*index >= 0 || !measure) return VALUE_NONE;
    ssize_t length = measure(sequence);
    *index += length;
    return status_from_c(t, length);
}

Value use_item(Thread *t, Value self, Value key) {
    ssizeargfunc slot = BOUND_TARGET(ssizeargfunc);
    LENT(sequence, self);
    ssize_t index;
    TRY(index_within(t, sequence, key, &index));
    return returned(t, slot(sequence, index));
}

Value foreign_item_at(Thread *t, Value self, ssize_t index) {
    const PySequenceMethods *methods = public_type(type_of(self))->tp_as_sequence;
    if (!methods || !methods->sq_item) return VALUE_EMPTY;
    LENT(sequence, self);
    return returned(t, methods->sq_item(sequence, index));
}

Value use_store_item(Thread *t, Value self, Value key, Value value) {
    ssizeobjargproc slot = BOUND_TARGET(ssizeobjargproc);
    LENT(sequence, self);
    LENT(stored, value);
    ssize_t index;
    TRY(index_within(t, sequence, key, &index));
    return status_from_c(t, slot(sequence, index, stored));
}

Value use_repeat(Thread *t, Value self, ssize_t times) {
    ssizeargfunc slot = BOUND_TARGET(ssizeargfunc);
    LENT(sequence, self);
    return returned(t, slot(sequence, times));
}

// Attributes by their names as C strings

Value use_get_by_text(Thread *t, Value self, Value name) {
    __auto_type slot = BOUND_TARGET(PyObject * (*)(PyObject *, const char *));
    LENT(object, self);
    const char *text = str_utf8(t, name, NULL);
    return text ? returned(t, slot(object, text)) : VALUE_ERROR;
}

Value use_set_by_text(Thread *t, Value self, Value name, Value value) {
    __auto_type slot = BOUND_TARGET(int (*)(PyObject *, const char *, PyObject *));
    LENT(object, self);
    LENT(stored, value);
    const char *text = str_utf8(t, name, NULL);
    return text ? status_from_c(t, slot(object, text, stored)) : VALUE_ERROR;
}

// Buffers and finalisers

Value use_get_buffer(Thread *t, Value self, BufferView *view, int flags) {
    __auto_type slot = BOUND_TARGET(int (*)(PyObject *, Py_buffer *, int));
    LENT(object, self);
    return status_from_c(t, slot(object, view, flags));
}

void use_release_buffer(Value self, BufferView *view) {
    BOUND_TARGET(void (*)(PyObject *, Py_buffer *))(as_object(self), view);
}

void use_finalize(Thread *t, Value self) {
    destructor slot = BOUND_TARGET(destructor);
    PyObject *object = lend_value(self);
    if (object) slot(object);
}

// Calls

ALWAYS_INLINE Value outcome_of_call(Thread *t, Value callable, PyObject *result) {
    return returned(t, LIKELY(is_sound_result(t, result)) ? result : fail_for_bad_result(callable, result));
}

static Value call_by_vector(Thread *t, vectorcallfunc call, Value self, const Value *values, size_t count,
                            Value names) {
    LENT_VECTOR(arguments, values, count, names);
    return outcome_of_call(t, self, call(as_object(self), arguments.items, count, as_object(names)));
}

// Declares `tuple` and `dict`.
#define PACKED(values, count, names) \
    OWNED Value tuple = VALUE_EMPTY; \
    OWNED Value dict = VALUE_EMPTY;  \
    TRY(arguments_pack(t, values, count, names, &tuple, &dict))

static Value call_by_tuple(Thread *t, ternaryfunc call, Value self, const Value *values, size_t count, Value names) {
    LENT(object, self);
    PACKED(values, count, names);
    return outcome_of_call(t, self, call(object, as_object(tuple), as_object(dict)));
}

Value use_call(Thread *t, Value self, const Value *values, size_t count, Value names) {
    ternaryfunc slot = BOUND_TARGET(ternaryfunc);
    // An object's vectorcall stands for its own type's slot, which is not the one wanted if that is calling its base's.
    vectorcallfunc call = public_type(type_of(self))->tp_call == slot ? vectorcall_of(as_object(self)) : NULL;
    if (call && call != vectorcall_runtime) return call_by_vector(t, call, self, values, count, names);
    return call_by_tuple(t, slot, self, values, count, names);
}

Value use_new(Thread *t, Value self, const Value *values, size_t count, Value names) {
    return call_by_tuple(t, BOUND_TARGET(ternaryfunc), self, values, count, names);
}

Value use_init(Thread *t, Value self, const Value *values, size_t count, Value names) {
    objobjargproc slot = BOUND_TARGET(objobjargproc);
    LENT(object, self);
    PACKED(values, count, names);
    return status_from_c(t, slot(object, as_object(tuple), as_object(dict)));
}

Value foreign_construct(Thread *t, Value self, const Value *values, size_t count, Value names) {
    PyTypeObject *type = public_type(as_type(self));
    if (type->tp_vectorcall && table_of(self)->call == type_call) {
        return call_by_vector(t, type->tp_vectorcall, self, values, count, names);
    }
    if (!type->tp_new) return raise_error(t, &type_error_type, "cannot create '%s' instances", type->tp_name);
    PACKED(values, count, names);
    PyObject *made = type->tp_new(type, as_object(tuple), as_object(dict));
    OWNED Value instance = TRY(outcome_of_call(t, self, made));
    if (is_instance_of(instance, as_type(self)) && table_of(instance)->initialize != object_initialize) {
        TRY(status_from_c(t, public_type_of(made)->tp_init(made, as_object(tuple), as_object(dict))));
    }
    return take(&instance);
}
