// The rows of vm/paths.def, as graphs. Each guard and each action there has its twin, `require_` (guards.inc) or
// `lower_` (actions.inc) and the same name, and the rows put them together just as they do for the interpreter. They
// read the inline cache from the builder's `choice`.
#include "jit/lowering/lowering.h"
#include "vm/paths/actions.h"

static void guard_equal(Builder *b, Ref value, int64_t expected) { guard(b, IF_EQUAL, value, word(b, expected)); }

#include "jit/lowering/guards.inc"

#include "jit/lowering/actions.inc"

static void keep_receiver_as_self(Builder *b) {
    b->method = b->result;
    b->result = operand_move(b, &b->left);
}

static bool call_runtime(Builder *b, const void *function, const Operand *first, const Operand *second) {
    if (!lower_plain_access(b)) lower_runtime_call(b, function, first, second);
    return true;
}

#undef IS
#undef HOLDS
#define IS(test, operand) require_##test(b, b->operand);
#define HOLDS(fact) require_##fact(b);
#define WHEN(condition)
#define UNTIL_RETRY

// For each kind of action: how its row is lowered, or that it is not. One that calls may yet decline.
#define ROW_NUMERIC(action) LOWERED((lower_##action(b), true))
#define ROW_JUMP_IF ROW_NUMERIC
#define ROW_INLINE ROW_NUMERIC
#define ROW_CONSUME ROW_NUMERIC
#define ROW_ADVANCE ROW_NUMERIC
#define ROW_UNBOUND(action) LOWERED((lower_##action(b), keep_receiver_as_self(b), true))
#define ROW_RUNTIME(function, first, second) LOWERED(call_runtime(b, function, &b->first, &b->second))
#define ROW_RESUME LOWERED((lower_resume(b), true))
#define ROW_INTRINSIC(action) LOWERED(lower_##action(b))
#define ROW_SPECIAL ROW_INTRINSIC
#define ROW_ENTER ROW_INTRINSIC
#define ROW_CALL_OUT(action) SKIPPED
#define ROW_CALL_CONSUMING(action) SKIPPED
#define ROW_ADVANCE_PAIR(action) SKIPPED

#define LOWERED(action) LOWER_ROW, action
#define SKIPPED SKIP_ROW,
#define SKIP_ROW(family, name, guards, action)
#define LOWER_ROW(family, name, guards, action) \
    case DO_##family##_##name:                  \
        guards;                                 \
        return action;
#define APPLY_ROW(family, name, guards, ...) APPLY_EXPANDED(family, name, guards, __VA_ARGS__)
#define APPLY_EXPANDED(family, name, guards, treat, action) treat(family, name, guards, action)

bool lower_path(Builder *b) {
    const Instruction *ip = b->ip;
    if (narrows_its_path(b) && !may_guess(b)) return false;
    switch (b->choice.operation) {
#define PATH(family, name, guards, action) APPLY_ROW(family, name, guards, ROW_##action)
#include "vm/paths.def"
        default: return false;
    }
}
