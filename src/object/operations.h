// What Python's operators and protocols do to any value. All of these may run Python code.
// Predicates answer VALUE_TRUE or VALUE_FALSE, for TRY_TEST.
#pragma once
#include "object/thread.h"
#include "object/type.h"

// Calls (call.c)

// `values` holds `count` positional arguments and then one for each of `names`, a tuple or VALUE_EMPTY.
Value call_vector(Thread *t, Value callable, const Value *values, size_t count, Value names);
// The same, with `first` put before the arguments.
Value call_with_first(Thread *t, Value callable, Value first, const Value *values, size_t count, Value names);
// callable(*tuple, **dict); `dict` may be VALUE_EMPTY.
Value call_unpacking(Thread *t, Value callable, Value tuple, Value dict);
// values[0].name(*values[1:]), with no bound method made.
Value call_method_vector(Thread *t, Value name, const Value *values, size_t count);
// The same, looking only in the type as the language does for special methods. VALUE_EMPTY if it is not there.
Value call_special_vector(Thread *t, Value name, const Value *values, size_t count);
// A new dict of the keywords of a call; `values` points at the first of their values.
Value keywords_to_dict(Thread *t, const Value *values, Value names);
ALWAYS_INLINE bool is_callable(Value v) { return table_of(v)->call != NULL; }

#define VALUE_COUNT(...) (sizeof((Value[]){__VA_ARGS__}) / sizeof(Value))
// Expands to the two arguments `values, count`.
#define VALUES(...) (const Value[]){__VA_ARGS__}, VALUE_COUNT(__VA_ARGS__)
#define CALL(t, callable, ...) call_vector(t, callable, VALUES(__VA_ARGS__), VALUE_EMPTY)
#define CALL_METHOD(t, self, name, ...) call_method_vector(t, name, VALUES(self, ##__VA_ARGS__))
#define CALL_SPECIAL(t, self, name, ...) call_special_vector(t, name, VALUES(self, ##__VA_ARGS__))

// Operators (operators.c)

Value binary_operation(Thread *t, BinaryOp op, Value left, Value right);
Value in_place_operation(Thread *t, BinaryOp op, Value left, Value right);
// The special method behind an operator, such as __add__.
Value binary_method_name(BinaryOp op);
Value binary_reflected_name(BinaryOp op);
COLD Value raise_unsupported_operands(Thread *t, BinaryOp op, bool is_in_place, Value left, Value right);
Value power_operation(Thread *t, Value base, Value exponent, Value modulus);
Value unary_operation(Thread *t, UnaryOp op, Value operand);
// The operator's own result, which need not be a bool.
Value compare_operation(Thread *t, CompareOp op, Value left, Value right);
// The truth of that result.
Value compare_test(Thread *t, CompareOp op, Value left, Value right);
// Equality as containers see it: a value equals itself.
Value values_equal(Thread *t, Value left, Value right);
Value truth_of(Thread *t, Value v);
Value hash_of(Thread *t, Value v, Hash *result);
Hash hash_of_address(const void *address);
// The `hash` of a type whose instances have none.
Value hash_unsupported(Thread *t, Value v, Hash *result);

// Whether `op` holds of two things whose three-way comparison gave `order`.
ALWAYS_INLINE bool order_satisfies(int order, CompareOp op) {
    switch (op) {
        case OP_LESS: return order < 0;
        case OP_LESS_EQUAL: return order <= 0;
        case OP_EQUAL: return order == 0;
        case OP_NOT_EQUAL: return order != 0;
        case OP_GREATER: return order > 0;
        default: return order >= 0;
    }
}

// Text (describe.c)

Value repr_of(Thread *t, Value v);
Value str_of(Thread *t, Value v);
Value ascii_of(Thread *t, Value v);
// format(v, specification); the specification may be VALUE_EMPTY.
Value format_of(Thread *t, Value v, Value specification);
// True if `container`'s repr is already being made. Otherwise it now is, until repr_leave.
Value repr_enter(Thread *t, Value container);
void repr_leave(Thread *t, Value container);

// Containers and iteration (protocols.c)

Value length_of(Thread *t, Value v, ssize_t *result);
Value length_hint(Thread *t, Value v, ssize_t fallback, ssize_t *result);
Value item_get(Thread *t, Value container, Value key);
// Deletes if `value` is VALUE_EMPTY.
Value item_set(Thread *t, Value container, Value key, Value value);
// item_get, but VALUE_EMPTY in place of KeyError.
Value item_find(Thread *t, Value mapping, Value key);
Value container_has(Thread *t, Value container, Value item);
// container_has, by iteration alone.
Value iterable_has(Thread *t, Value iterable, Value item);
bool is_sequence(Value v);
bool is_mapping(Value v);
bool is_iterable(Value v);
bool is_iterator(Value v);

Value iter_open(Thread *t, Value iterable);
// iter_open, with the complaint that `in` makes.
Value iter_open_to_search(Thread *t, Value iterable);
// iter_open, for a value that has no __iter__.
Value iter_open_by_index(Thread *t, Value iterable);
// The `next` of a class that has lost its __next__, since a loop may still hold an instance.
Value iter_next_unsupported(Thread *t, Value v);
// The `iter` of an iterator.
Value iter_self(Thread *t, Value self);
// After an error: VALUE_EXHAUSTED, dropping it, if it is StopIteration; or else VALUE_ERROR.
Value iter_absorb_stop(Thread *t);
// The next item, or VALUE_EXHAUSTED.
ALWAYS_INLINE Value iter_next(Thread *t, Value iterator) {
    Value item = as_object(iterator)->type->table->next(t, iterator);
    return is_error(item) ? iter_absorb_stop(t) : item;
}

// isinstance and issubclass, with their hooks and tuples (subtype.c).
Value instance_check(Thread *t, Value v, Value classes);
Value subclass_check(Thread *t, Value derived, Value classes);

// A metaclass's __instancecheck__ or __subclasscheck__ that does nothing but call `check`, which can therefore be
// called in its place while nobody traces.
typedef struct {
    Value hook;
    Value (*check)(Thread *t, Value base, Value subject);
} CheckShortCut;
extern CheckShortCut instance_check_short_cut, subclass_check_short_cut;
