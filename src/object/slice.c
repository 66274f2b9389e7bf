// The slice type, and the arithmetic that fits a slice to a sequence.
#include "object/slice.h"

#include "object/arity.h"
#include "object/box.h"
#include "object/collector.h"
#include "object/error.h"
#include "object/int.h"
#include "object/iterators.h"
#include "object/sequence.h"
#include "object/str.h"

enum { PART_COUNT = 3 };

Value slice_new(Thread *t, Value start, Value stop, Value step) {
    Slice *slice = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, &slice_type, sizeof(Slice)));
    slice->start = retain_or_none(start);
    slice->stop = retain_or_none(stop);
    slice->step = retain_or_none(step);
    return value_of(slice);
}

static void slice_dispose(Object *self) {
    Value *parts = &((Slice *)self)->start;
    ssize_t left = values_release_shared(parts, PART_COUNT);
    if (left == 0) {
        object_deallocate(SPACE_COLLECTED, self);
        return;
    }
    for (ssize_t i = left; i < PART_COUNT; i++) parts[i] = VALUE_NONE;
    if (!destruction_enter(self)) return;
    values_release(parts, left);
    object_deallocate(SPACE_COLLECTED, self);
    destruction_leave();
}

// Fitting to a length that is a ssize_t

static Value check_bound(Thread *t, Value bound) {
    if (has_index(bound)) return VALUE_NONE;
    return raise_error(t, &type_error_type, "slice indices must be integers or None or have an __index__ method");
}

static Value raise_zero_step(Thread *t) { return raise_error(t, &value_error_type, "slice step cannot be zero"); }

ALWAYS_INLINE Value convert_bound(Thread *t, Value bound, ssize_t *result) {
    if (is_none(bound)) return VALUE_NONE;
    if (is_pointer(bound)) bound = object_without_box(bound);
    if (!is_small_int(bound)) TRY(check_bound(t, bound));
    return index_to_size(t, bound, NULL, result);
}

Value slice_convert_bound(Thread *t, Value bound, ssize_t *result) { return convert_bound(t, bound, result); }

Value slice_unpack(Thread *t, Value self, SliceRange *range) {
    const Slice *slice = as_slice(self);
    range->step = 1;
    TRY(convert_bound(t, slice->step, &range->step));
    if (range->step == 0) return raise_zero_step(t);
    range->step = MAX(range->step, -INT64_MAX);  // So that it can be negated.
    range->start = range->step < 0 ? INT64_MAX : 0;
    range->stop = range->step < 0 ? INT64_MIN : INT64_MAX;
    TRY(convert_bound(t, slice->start, &range->start));
    return convert_bound(t, slice->stop, &range->stop);
}

ALWAYS_INLINE ssize_t clamp_backwards(ssize_t bound, ssize_t length) {
    return bound < 0 ? MAX(bound + length, -1) : MIN(bound, length - 1);
}

void slice_adjust(SliceRange *range, ssize_t length) {
    bool is_forward = range->step > 0;
    range->start = is_forward ? slice_clamp(range->start, length) : clamp_backwards(range->start, length);
    range->stop = is_forward ? slice_clamp(range->stop, length) : clamp_backwards(range->stop, length);
    ssize_t span = is_forward ? range->stop - range->start : range->start - range->stop;
    ssize_t stride = is_forward ? range->step : -range->step;
    if (span <= 0) {
        range->count = 0;
    } else {
        range->count = stride == 1 ? span : (span - 1) / stride + 1;
    }
}

Value slice_resolve(Thread *t, Value slice, ssize_t length, SliceRange *range) {
    TRY(slice_unpack(t, slice, range));
    slice_adjust(range, length);
    return VALUE_NONE;
}

// Fitting to a length of any size

static Value bound_to_int(Thread *t, Value bound) {
    TRY(check_bound(t, bound));
    return index_of(t, bound);
}

static Value fit_bound(Thread *t, Value bound, Value length, Value lowest, Value highest) {
    OWNED Value number = TRY(bound_to_int(t, bound));
    if (int_sign(number) >= 0) return retain(int_compare(number, highest) > 0 ? highest : number);
    OWNED Value from_end = TRY(int_add(t, number, length));
    return retain(int_compare(from_end, lowest) < 0 ? lowest : from_end);
}

Value slice_indices(Thread *t, Value self, Value length) {
    const Slice *slice = as_slice(self);
    OWNED Value step = is_none(slice->step) ? small_int(1) : TRY(bound_to_int(t, slice->step));
    if (int_sign(step) == 0) return raise_zero_step(t);
    bool is_forward = int_sign(step) > 0;
    Value lowest = small_int(is_forward ? 0 : -1);
    OWNED Value highest = TRY(int_add(t, length, lowest));
    OWNED Value start = is_none(slice->start) ? retain(is_forward ? lowest : highest)
                                              : TRY(fit_bound(t, slice->start, length, lowest, highest));
    OWNED Value stop = is_none(slice->stop) ? retain(is_forward ? highest : lowest)
                                            : TRY(fit_bound(t, slice->stop, length, lowest, highest));
    return TUPLE(t, start, stop, step);
}

// The type

static Value slice_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    TRY(arity_check(t, "slice", count, names, 1, PART_COUNT));
    if (count == 1) return slice_new(t, VALUE_EMPTY, values[0], VALUE_EMPTY);
    return slice_new(t, values[0], values[1], count == PART_COUNT ? values[2] : VALUE_EMPTY);
}

static Value slice_parts(Thread *t, Value self) { return tuple_from_values(t, &as_slice(self)->start, PART_COUNT); }

static Value slice_repr(Thread *t, Value self) {
    const Slice *slice = as_slice(self);
    return str_format(t, "slice(%R, %R, %R)", slice->start, slice->stop, slice->step);
}

static Value slice_hash(Thread *t, Value self, Hash *result) {
    return values_hash(t, &as_slice(self)->start, PART_COUNT, result);
}

static Value slice_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (!is_slice(other)) return VALUE_NOT_IMPLEMENTED;
    OWNED Value parts = TRY(slice_parts(t, self));
    OWNED Value other_parts = TRY(slice_parts(t, other));
    return sequence_compare(t, parts, other_parts, op);
}

static Value method_indices(Thread *t, Value self, const Arg *args) {
    if (int_sign(args[0].value) < 0) return raise_error(t, &value_error_type, "length should not be negative");
    return slice_indices(t, self, args[0].value);
}

static Value method_reduce(Thread *t, Value self, const Arg *args) {
    return TUPLE_OWNED(t, retain(value_of(&slice_type)), slice_parts(t, self));
}

static const Method slice_methods[] = {
    {"indices($self, length: integer, /)", method_indices,
     "Return the (start, stop, step) of the range that the slice picks from a sequence of that length."},
    REDUCE_METHOD(method_reduce),
    {0},
};

static const Member slice_members[] = {
    {"start", MEMBER_VALUE, offsetof(Slice, start)},
    {"stop", MEMBER_VALUE, offsetof(Slice, stop)},
    {"step", MEMBER_VALUE, offsetof(Slice, step)},
    {0},
};

// The parts are not declared as fields, which the collector would empty: a slice is immutable, like a tuple.
static void slice_traverse(Object *self, Visitor *visitor) {
    values_visit(visitor, &((Slice *)self)->start, PART_COUNT);
}

static TypeTable slice_table = {
    .traverse = slice_traverse,
    .dispose = slice_dispose,
    .create = slice_create,
    .construct = slice_create,
    .methods = slice_methods,
    .members = slice_members,
    .repr = slice_repr,
    .hash = slice_hash,
    .compare = slice_compare,
};

STATIC_TYPE(slice_type, .name = "slice", .basic_size = sizeof(Slice), .flags = TYPE_COLLECTED,
            .doc = "slice(stop)\nslice(start, stop[, step])\n\nThe object that start:stop:step makes in a subscript.",
            .table = &slice_table);
