// An extension's operators, and the temporaries that they may reuse.
//
// An extension may compute `a * b + c` in the memory of `a * b`, if that has a count of one. To be sure that no other C
// code has borrowed it, the extension walks the C stack and demands that it lead straight to _PyEval_EvalFrameDefault.
// The runtime borrows freely, even from variables. So an operand is shown with a count too many, unless it is a
// temporary that the instruction is about to release; and only then does the call pass through a function of that name.
#include "capi/calls.h"
#include "capi/types/adapters.h"
#include "object/upcalls.h"

typedef struct {
    BinaryOp op;
    Value left, right;
    Value spare_left, spare_right;  // The same two, or VALUE_EMPTY for one that is not to be reused.
} Operation;

// The one that has yet to reach a slot, or NULL. Python code that runs meanwhile has references of its own.
static const Operation *offered;

// A reference that keeps the operand from looking like a temporary, or VALUE_EMPTY if it is one.
ALWAYS_INLINE Value guard(const Operation *operation, Value operand) {
    bool is_spare = operation && (same(operand, operation->spare_left) || same(operand, operation->spare_right));
    return is_spare ? VALUE_EMPTY : retain(operand);
}

// Declares guards for both operands, which last until the scope ends.
#define GUARD_OPERANDS(left, right)                  \
    OWNED Value left_guard = guard(offered, left);   \
    OWNED Value right_guard = guard(offered, right); \
    offered = NULL

Value use_operator(Thread *t, Value left, Value right) {
    GUARD_OPERANDS(left, right);
    return use_binary(t, left, right);
}

Value use_power(Thread *t, Value left, Value right) {
    GUARD_OPERANDS(left, right);
    return use_ternary(t, left, right, VALUE_NONE);
}

Value use_power_modulo(Thread *t, Value base, Value exponent, Value modulus) {
    OWNED Value held = retain(base);
    return use_ternary(t, held, exponent, modulus);
}

Value use_unary_operator(Thread *t, Value operand) {
    OWNED Value held = retain(operand);
    return use_unary(t, held);
}

// In CPython this runs a frame. Here no extension can have made one, and the only work that it takes is an Operation,
// whose result it gives as a Value.
PyObject *_PyEval_EvalFrameDefault(PyThreadState *t, void *work, int raises) {
    if (!offered || work != offered) {
        return to_c(raise_error(t, &not_implemented_error_type, "Imugi cannot run one of CPython's frames"));
    }
    Value result = binary_operation(t, offered->op, offered->left, offered->right);
    offered = NULL;
    return as_object(result);
}

static Value spare(Value operand, bool is_temporary) {
    return is_temporary && is_object(operand) && as_object(operand)->count == 1 ? operand : VALUE_EMPTY;
}

Value foreign_operation(Thread *t, int op, Value left, Value right, bool owns_left, bool owns_right) {
    const Operation operation = {op, left, right, spare(left, owns_left), spare(right, owns_right)};
    if (is_empty(operation.spare_left) && is_empty(operation.spare_right)) return binary_operation(t, op, left, right);
    // Volatile, so that the compiler calls that very function and not a copy with another name.
    static __typeof__(_PyEval_EvalFrameDefault) *volatile evaluate = _PyEval_EvalFrameDefault;
    offered = &operation;
    return value_of(evaluate(t, (void *)&operation, false));
}
