// timedelta. Its arithmetic is that of its length in microseconds, as a C integer where that cannot overflow and
// else as an int.
#include <math.h>

#include "modules/datetime/objects.h"
#include "object/float.h"
#include "object/int.h"
#include "object/name.h"
#include "object/tuple.h"

enum { MAX_DAYS = 999999999 };

static Value delta_fill(Thread *t, Type *type, int64_t days, int64_t rest) {
    if (days != (int)days) return raise_error(t, &overflow_error_type, "Python int too large to convert to C int");
    if (days < -MAX_DAYS || days > MAX_DAYS) {
        return raise_error(t, &overflow_error_type, "days=%d; must have magnitude <= %d", (int)days, MAX_DAYS);
    }
    Delta *delta = AS(Delta, TRY(moment_allocate(t, type, &delta_type, sizeof(Delta))));
    *delta = (Delta){delta->header, -1, (int)days, (int)(rest / SECOND), (int)(rest % SECOND)};
    return value_of(delta);
}

// The days, rounded down; `*rest` is what remains.
static int64_t split_days(Microseconds length, int64_t *rest) {
    int64_t days = LIKELY(length == (int64_t)length) ? (int64_t)length / DAY : (int64_t)(length / DAY);
    *rest = (int64_t)(length - (Microseconds)days * DAY);
    if (*rest >= 0) return days;
    *rest += DAY;
    return days - 1;
}

static Value delta_of_type(Thread *t, Type *type, Microseconds length) {
    int64_t rest;
    int64_t days = split_days(length, &rest);
    return delta_fill(t, type, days, rest);
}

Value delta_from(Thread *t, Microseconds length) { return delta_of_type(t, &delta_type, length); }

// Consumes `length` and passes on an error.
static Value delta_from_int(Thread *t, Type *type, Value length) {
    OWNED Value total = TRY(length);
    if (is_small_int(total)) return delta_of_type(t, type, small_int_value(total));
    OWNED Value days = VALUE_EMPTY;
    Value rest;
    TRY(int_divide(t, total, small_int(DAY), &days, &rest));
    return delta_fill(t, type, is_small_int(days) ? small_int_value(days) : INT64_MAX, small_int_value(rest));
}

static Value length_as_int(Thread *t, Value delta) { return int_from_wide(t, delta_length(delta)); }

// Construction

static Value add_multiple(Thread *t, Value *total, Value count, int64_t unit) {
    OWNED Value product = TRY(int_multiply(t, count, small_int(unit)));
    replace(total, TRY(int_add(t, *total, product)));
    return VALUE_NONE;
}

// What is less than a microsecond goes to `*leftover`, so that the sum is rounded only once.
static Value add_float_multiple(Thread *t, Value *total, double *leftover, double count, int64_t unit) {
    double whole, microseconds;
    double fraction = modf(count, &whole);
    OWNED Value whole_count = TRY(int_from_double(t, whole));
    TRY(add_multiple(t, total, whole_count, unit));
    *leftover += modf(fraction * (double)unit, &microseconds);
    return add_multiple(t, total, small_int((int64_t)microseconds), 1);
}

static Value delta_new(Thread *t, Value type, const Arg *args) {
    static const struct {
        int position;
        const char *name;
        int64_t length;
    } units[] = {
        {2, "microseconds", 1},
        {3, "milliseconds", SECOND / 1000},
        {1, "seconds", SECOND},
        {4, "minutes", MINUTE},
        {5, "hours", HOUR},
        {0, "days", DAY},
        {6, "weeks", DAYS_PER_WEEK * DAY},
    };
    OWNED Value total = small_int(0);
    double leftover = 0;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        Value count = args[units[i].position].value;
        if (same(count, small_int(0))) continue;
        if (is_int(count)) {
            TRY(add_multiple(t, &total, count, units[i].length));
        } else if (is_float(count)) {
            TRY(add_float_multiple(t, &total, &leftover, float_value(count), units[i].length));
        } else {
            return raise_error(t, &type_error_type, "unsupported type for timedelta %s component: %T", units[i].name,
                               count);
        }
    }
    if (leftover != 0) {
        // A tie must leave the total even.
        double parity = (double)(int_low_bits(total) % 2);
        double rounded = fabs(fmod(leftover, 1)) == 0.5 ? rint(leftover + parity) - parity : rint(leftover);
        TRY(add_multiple(t, &total, small_int((int64_t)rounded), 1));
    }
    return delta_from_int(t, as_type(type), take(&total));
}

// Arithmetic

static Value delta_add(Thread *t, Value left, Value right) {
    return is_delta(left) && is_delta(right) ? delta_from(t, delta_length(left) + delta_length(right))
                                             : VALUE_NOT_IMPLEMENTED;
}

static Value delta_subtract(Thread *t, Value left, Value right) {
    return is_delta(left) && is_delta(right) ? delta_from(t, delta_length(left) - delta_length(right))
                                             : VALUE_NOT_IMPLEMENTED;
}

static Value delta_negative(Thread *t, Value self) { return delta_from(t, -delta_length(self)); }
static Value delta_positive(Thread *t, Value self) { return delta_from(t, delta_length(self)); }
static Value delta_absolute(Thread *t, Value self) {
    return (AS(Delta, self)->days < 0 ? delta_negative : delta_positive)(t, self);
}
static Value delta_truth(Thread *t, Value self) { return bool_from(delta_length(self) != 0); }

// `operation` on the length of `left` and on `right`, which is an int or else a timedelta.
static Value combine(Thread *t, BinaryFunction *operation, Value left, Value right) {
    OWNED Value a = TRY(length_as_int(t, left));
    OWNED Value b = is_int(right) ? retain(right) : TRY(length_as_int(t, right));
    return operation(t, a, b);
}

static Value scale_by_float(Thread *t, Value delta, Value factor, bool is_division) {
    OWNED Value ratio = TRY(CALL_METHOD(t, factor, NAME(as_integer_ratio)));
    if (!is_tuple(ratio)) {
        return raise_error(t, &type_error_type,
                           "unexpected return type from as_integer_ratio(): expected tuple, got '%T'", ratio);
    }
    if (tuple_length(ratio) != 2) return raise_error(t, &value_error_type, "as_integer_ratio() must return a 2-tuple");
    Value multiplier = tuple_items(ratio)[is_division];
    Value divisor = tuple_items(ratio)[!is_division];
    if (!is_int(multiplier) || !is_int(divisor)) {
        return raise_error(t, &type_error_type, "non-integer arguments in division");
    }
    OWNED Value product = TRY(combine(t, int_multiply, delta, multiplier));
    return delta_from_int(t, &delta_type, int_divide_nearest(t, product, divisor));
}

static Value delta_multiply(Thread *t, Value left, Value right) {
    Value delta = is_delta(left) ? left : right;
    Value factor = is_delta(left) ? right : left;
    if (is_int(factor)) return delta_from_int(t, &delta_type, combine(t, int_multiply, delta, factor));
    return is_float(factor) ? scale_by_float(t, delta, factor, false) : VALUE_NOT_IMPLEMENTED;
}

static Value delta_floor_divide(Thread *t, Value left, Value right) {
    if (!is_delta(left)) return VALUE_NOT_IMPLEMENTED;
    if (is_int(right)) return delta_from_int(t, &delta_type, combine(t, int_floor_divide, left, right));
    return is_delta(right) ? combine(t, int_floor_divide, left, right) : VALUE_NOT_IMPLEMENTED;
}

static Value delta_true_divide(Thread *t, Value left, Value right) {
    if (!is_delta(left)) return VALUE_NOT_IMPLEMENTED;
    if (is_int(right)) return delta_from_int(t, &delta_type, combine(t, int_divide_nearest, left, right));
    if (is_float(right)) return scale_by_float(t, left, right, true);
    return is_delta(right) ? combine(t, int_true_divide, left, right) : VALUE_NOT_IMPLEMENTED;
}

static Value delta_remainder(Thread *t, Value left, Value right) {
    if (!is_delta(left) || !is_delta(right)) return VALUE_NOT_IMPLEMENTED;
    return delta_from_int(t, &delta_type, combine(t, int_remainder, left, right));
}

static Value delta_divmod(Thread *t, Value left, Value right) {
    if (!is_delta(left) || !is_delta(right)) return VALUE_NOT_IMPLEMENTED;
    Value quotient = TRY(combine(t, int_floor_divide, left, right));
    return TUPLE_OWNED(t, quotient, delta_remainder(t, left, right));
}

static Value delta_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (!is_delta(other)) return VALUE_NOT_IMPLEMENTED;
    Microseconds difference = delta_length(self) - delta_length(other);
    return bool_from(order_satisfies((difference > 0) - (difference < 0), op));
}

// The arguments that would make the timedelta.
static Value length_to_tuple(Thread *t, Microseconds length) {
    int64_t rest;
    int64_t days = split_days(length, &rest);
    return TUPLE(t, small_int(days), small_int(rest / SECOND), small_int(rest % SECOND));
}

Value hash_of_length(Thread *t, Microseconds length, Hash *result) {
    OWNED Value parts = TRY(length_to_tuple(t, length));
    return tuple_hash(t, parts, result);
}

static Value delta_hash(Thread *t, Value self, Hash *result) {
    Delta *delta = AS(Delta, self);
    if (delta->hash == -1) TRY(hash_of_length(t, delta_length(self), &delta->hash));
    *result = delta->hash;
    return VALUE_NONE;
}

// Text and methods

static const Member delta_members[] = {
    {"days", MEMBER_INT, offsetof(Delta, days), READ_ONLY, "The whole days, which may be negative."},
    {"seconds", MEMBER_INT, offsetof(Delta, seconds), READ_ONLY, "The seconds beyond those, less than a day."},
    {"microseconds", MEMBER_INT, offsetof(Delta, microseconds), READ_ONLY,
     "The microseconds beyond those, less than a second."},
    {0},
};

static Value delta_repr(Thread *t, Value self) {
    if (delta_length(self) == 0) return str_format(t, "%T(0)", self);
    STR_BUILDER(out);
    str_builder_append_c(&out, type_name_of(self));
    const char *separator = "(";
    for (const Member *member = delta_members; member->name; member++) {
        int value = *(int *)((char *)as_object(self) + member->offset);
        if (value == 0) continue;
        TRY(str_builder_format(t, &out, "%s%s=%d", separator, member->name, value));
        separator = ", ";
    }
    str_builder_append_char(&out, ')');
    return str_builder_finish(t, &out);
}

static Value delta_str(Thread *t, Value self) {
    const Delta *delta = AS(Delta, self);
    Civil clock = civil_from_instant(delta->seconds * SECOND);
    STR_BUILDER(out);
    if (delta->days != 0) {
        TRY(str_builder_format(t, &out, "%d day%s, ", delta->days, delta->days == 1 || delta->days == -1 ? "" : "s"));
    }
    TRY(str_builder_format(t, &out, "%d:%02d:%02d", clock.hour, clock.minute, clock.second));
    if (delta->microseconds != 0) TRY(str_builder_format(t, &out, ".%06d", delta->microseconds));
    return str_builder_finish(t, &out);
}

static Value delta_total_seconds(Thread *t, Value self, const Arg *args) {
    return combine(t, int_true_divide, self, small_int(SECOND));
}

static Value delta_reduce(Thread *t, Value self, const Arg *args) {
    return TUPLE_OWNED(t, retain(value_of(type_of(self))), length_to_tuple(t, delta_length(self)));
}

static const Method delta_methods[] = {
    {"total_seconds($self, /)", delta_total_seconds, "The length in seconds, as a float."},
    {"__reduce__($self, /)", delta_reduce, "How to make an equal timedelta."},
    {0},
};

static Value delta_populate(Thread *t, Type *type, Value dict) {
    Microseconds longest = (Microseconds)MAX_DAYS * DAY;
    return add_limits(t, dict, delta_from(t, -longest), delta_from(t, longest + DAY - 1), 1);
}

static TypeTable delta_table = {
    .dispose = moment_dispose,
    .constructor = {"__new__(days=0, seconds=0, microseconds=0, milliseconds=0, minutes=0, hours=0, weeks=0)",
                    delta_new},
    .methods = delta_methods,
    .members = delta_members,
    .populate = delta_populate,
    .repr = delta_repr,
    .str = delta_str,
    .hash = delta_hash,
    .compare = delta_compare,
    .binary =
        {
            [OP_ADD] = delta_add,
            [OP_FLOOR_DIVIDE] = delta_floor_divide,
            [OP_MULTIPLY] = delta_multiply,
            [OP_REMAINDER] = delta_remainder,
            [OP_SUBTRACT] = delta_subtract,
            [OP_TRUE_DIVIDE] = delta_true_divide,
            [OP_DIVMOD] = delta_divmod,
        },
    .unary = {[OP_NEGATIVE] = delta_negative, [OP_POSITIVE] = delta_positive, [OP_ABSOLUTE] = delta_absolute},
    .truth = delta_truth,
};

STATIC_TYPE(delta_type, .name = "datetime.timedelta", .basic_size = sizeof(Delta), .flags = TYPE_SUBCLASSABLE,
            .table = &delta_table,
            .doc = "A length of time, to the microsecond.\n\n"
                   "timedelta(days=0, seconds=0, microseconds=0, milliseconds=0, minutes=0, hours=0, weeks=0)");
