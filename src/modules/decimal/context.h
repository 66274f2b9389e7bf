// Contexts, and the passage between Python's values and the arithmetic.
#pragma once
#include "modules/decimal/number.h"

typedef struct {
    Object header;
    Limits limits;
    Conditions flags, traps;
    bool has_capitals;
    Value flag_view, trap_view;  // VALUE_EMPTY until they are asked for.
} Context;

extern Type decimal_context_type;
ALWAYS_INLINE Context *as_context(Value v) { return AS(Context, v); }
ALWAYS_INLINE Job job_in(Thread *t, Value context) { return (Job){t, as_context(context)->limits}; }

// context.c

// The context that an optional argument names: if it is None or missing, the current one.
Value context_or_current(Thread *t, Value given);
// Leaves `*rounding` as it is for None.
Value rounding_read(Thread *t, Value name, Rounding *rounding);
Value context_copy(Thread *t, Value self, const Arg *args);
Value context_reduce(Thread *t, Value self, const Arg *args);
extern const Method context_functions[];
Value contexts_populate(Thread *t, Value module);

// signals.c

COLD Value raise_trapped(Thread *t, Conditions trapped);

// Sets the context's flags, and gives `result` unless a trap is sprung. Consumes it, and passes on an error.
ALWAYS_INLINE Value context_report(Thread *t, Value context, Conditions conditions, Value result) {
    as_context(context)->flags |= conditions;
    if (LIKELY(!(conditions & as_context(context)->traps)) || is_error(result)) return result;
    release(result);
    return raise_trapped(t, conditions & as_context(context)->traps);
}

// A mapping from each signal to whether it is among `*signals`.
Value signal_view_new(Thread *t, Conditions *signals);
// Releases a view whose signals are about to go; it keeps a copy. `view` may be VALUE_EMPTY.
void signal_view_abandon(Value view);
// Of such a view or a dict like it.
Value signals_from_mapping(Thread *t, Value mapping, Conditions *result);
Value signals_from_list(Thread *t, Value list, Conditions *result);
Value signals_to_list(Thread *t, Conditions signals);
// As a repr has them: "[Inexact, Rounded]".
Value signals_to_text(Thread *t, Conditions signals);
Value signals_populate(Thread *t, Value module);

// convert.c

// A Decimal itself, or an int as one. Anything else raises TypeError.
Value operand_of_slowly(Thread *t, Value v);
ALWAYS_INLINE Value operand_of(Thread *t, Value v) {
    return LIKELY(has_type(v, &decimal_type)) ? retain(v) : operand_of_slowly(t, v);
}
// Of a float or an int, exactly.
Value decimal_from_real(Thread *t, Value v);
// Decimal(v, context), or if `is_rounded` context.create_decimal(v).
Value decimal_from_value(Thread *t, Value v, Value context, bool is_rounded);
// Of an operand, with the capitals of a context that is an optional argument.
Value decimal_describe(Thread *t, Value v, Value context, Notation notation);
Value decimal_to_int(Thread *t, Value self, Rounding rounding);
Value decimal_to_float(Thread *t, Value self);
Value decimal_as_tuple(Thread *t, Value self, const Arg *args);
Value decimal_as_integer_ratio(Thread *t, Value self, const Arg *args);
Value decimal_hash(Thread *t, Value self, Hash *result);
Value decimal_compare_any(Thread *t, Value self, Value other, CompareOp op);
Value conversions_populate(Thread *t, Value module);

// methods.c

extern const Method decimal_methods[], context_methods[];
// These convert their operands and report to the context, which is an optional argument. So is `rounding`, which
// overrides the context's; it may be VALUE_EMPTY.
Value run_unary(Thread *t, UnaryOperation *operation, Value context, Value rounding, Value x);
Value run_binary(Thread *t, BinaryOperation *operation, Value context, Value rounding, Value x, Value y);
Value run_ternary(Thread *t, TernaryOperation *operation, Value context, Value x, Value y, Value z);
