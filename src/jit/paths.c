// The rows of vm/paths.def, as graphs. Each guard and each action there has its twin, `require_` (guards.inc) or
// `lower_` (actions.inc, calls.c) and the same name, and the rows put them together just as they do for the
// interpreter.
//
// What an inline cache points at may be long dead, so it is never looked at here: only the code that is made does,
// and only behind the guards that vouch for it.
#include "jit/lowering.h"
#include "vm/paths/actions.h"

// Operands and results

void read_operands(Builder *b, Sources sources) {
    const Instruction *ip = b->ip;
    b->left = b->right = b->third = b->result = b->method = borrowed(NO_REF);
    if (sources == READS_NOTHING) return;
    if (sources == READS_CALL_SLOTS) {
        b->left = operand_read(b, ip->d, true);
        b->right = operand_read(b, ip->d + 1, true);
        known_as(b, b->right.value, MAY_BE_PRESENT);
        return;
    }
    b->left = operand_read(b, ip->b, owns_operand(ip, sources == READS_CALLEE ? LISTED_OPERANDS : LEFT));
    if (sources == READS_B_K) b->right = borrowed(literal(b, ip->constant));
    if (sources == READS_B_C || sources == READS_B_C_D) b->right = operand_read(b, ip->c, owns_operand(ip, RIGHT));
    if (sources == READS_B_C_D) b->third = operand_read(b, ip->d, owns_operand(ip, THIRD));
    const Ref operands[] = {b->left.value, b->right.value, b->third.value};
    for (size_t i = 0; i < COUNT_OF(operands) && operands[i]; i++) known_as(b, operands[i], MAY_BE_PRESENT);
}

void box_operands(Builder *b) {
    b->left.value = boxed(b, b->left.value);
    b->right.value = boxed(b, b->right.value);
    b->third.value = boxed(b, b->third.value);
}

static void drop_operands(Builder *b) {
    // The result may be borrowed from an operand.
    if (operand_has_count(b, &b->left) || operand_has_count(b, &b->right) || operand_has_count(b, &b->third)) {
        if (b->result.value) result_own(b, &b->result);
        if (b->method.value) result_own(b, &b->method);
    }
    operand_drop(b, &b->left);
    operand_drop(b, &b->right);
    operand_drop(b, &b->third);
}

static const Instruction *jump_target(const Builder *b) { return instruction_at(b->ip, b->ip->number); }

void deliver(Builder *b, Delivery delivery) {
    const Instruction *ip = b->ip;
    bool is_stored = delivery != TO_NOWHERE && delivery != TO_BRANCH && delivery != TO_CALL_SLOTS;
    if (is_stored && (!(ip->flags & RESULT_IS_TEMPORARY) || b->boxes_at_once))
        b->result.value = boxed(b, b->result.value);
    drop_operands(b);
    if (delivery == TO_CALL_RESULT && (ip->flags & RESULT_IS_DISCARDED)) {
        if (b->result.is_owned) add_release(b, b->result.value);
    } else if (is_stored) {
        register_write(b, ip->a, b->result);
    } else if (delivery == TO_CALL_SLOTS) {
        register_write(b, ip->a, b->method.value ? b->method : borrowed(literal(b, VALUE_EMPTY)));
        register_write(b, ip->a + 1, b->result);
    } else if (delivery == TO_BRANCH) {
        Condition condition = ip->flags & JUMPS_IF_FALSE ? IF_NOT_EQUAL : IF_EQUAL;
        branch(b, condition, b->result.value, literal(b, VALUE_TRUE), block_at(b, jump_target(b)));
    }
    if (delivery != TO_LOOP) return;
    settle(b, b->site->depth + 1);
    jump(b, block_at(b, jump_target(b)));
}

static Ref left(const Builder *b) { return b->left.value; }
static Ref right(const Builder *b) { return b->right.value; }
static void lend(Builder *b, Ref value) { b->result = borrowed(value); }
static void guard_equal(Builder *b, Ref value, int64_t expected) { guard(b, IF_EQUAL, value, word(b, expected)); }

#include "jit/guards.inc"

#include "jit/actions.inc"

// The rows

#undef IS
#undef HOLDS
#define IS(test, operand) require_##test(b, b->operand.value);
#define HOLDS(fact) require_##fact(b);
#define WHEN(condition)
#define UNTIL_RETRY

// For each kind of action: how its row is lowered, or that it is not.
#define ROW_NUMERIC(action) LOWERED(false, lower_##action(b))
#define ROW_JUMP_IF(action) LOWERED(false, lower_##action(b))
#define ROW_INLINE(action) LOWERED(true, lower_##action(b))
#define ROW_CONSUME(action) LOWERED(true, lower_##action(b))
#define ROW_ADVANCE(action) LOWERED(true, lower_##action(b))
#define ROW_INTRINSIC(action) LOWERED(true, lower_##action(b))
#define ROW_ENTER(action) LOWERED(true, lower_##action(b))
#define ROW_UNBOUND(action) LOWERED(true, (lower_##action(b), keep_receiver_as_self(b)))
#define ROW_RUNTIME(function, first, second) LOWERED(true, lower_runtime_call(b, function, &b->first, &b->second))
#define ROW_RESUME LOWERED(true, lower_resume(b))
#define ROW_CALL_OUT(action) SKIPPED
#define ROW_CALL_CONSUMING(action) SKIPPED
#define ROW_ADVANCE_PAIR(action) SKIPPED

#define LOWERED(boxes, action) LOWER_ROW, boxes, action
#define SKIPPED SKIP_ROW, ,
#define SKIP_ROW(family, name, guards, boxes, action)
#define LOWER_ROW(family, name, guards, boxes, action)                               \
    case DO_##family##_##name:                                                       \
        begin_row(b, (Sources)SOURCES_##family, (Delivery)DELIVERY_##family, boxes); \
        guards;                                                                      \
        action;                                                                      \
        if (b->is_reachable) deliver(b, (Delivery)DELIVERY_##family);                \
        return true;
#define APPLY_ROW(family, name, guards, ...) APPLY_EXPANDED(family, name, guards, __VA_ARGS__)
#define APPLY_EXPANDED(family, name, guards, treat, boxes, action) treat(family, name, guards, boxes, action)

static void begin_row(Builder *b, Sources sources, Delivery delivery, bool boxes) {
    if (delivery == TO_BRANCH) settle(b, b->site->depth);
    if (delivery == TO_LOOP) guard_no_interrupt(b);
    read_operands(b, sources);
    if (boxes) box_operands(b);
}

static void keep_receiver_as_self(Builder *b) {
    b->method = b->result;
    b->result = (Operand){left(b), -1, operand_has_count(b, &b->left)};
    if (b->left.consumed >= 0) register_forget(b, b->left.consumed);
    b->left.consumed = -1;
}

bool lower_path(Builder *b) {
    const Instruction *ip = b->ip;
    bool guesses = ip->operation == DO_CALL_METHOD_NATIVE || ip->operation == DO_CALL_METHOD_APPEND;
    if (guesses && !may_guess(b)) return false;
    switch (ip->operation) {
#define PATH(family, name, guards, action) APPLY_ROW(family, name, guards, ROW_##action)
#include "vm/paths.def"
        default: return false;
    }
}

// Sites that see many types

// shape_of, without a branch: an object that has no shape is taken to have the one at `none`.
static Ref any_shape(Builder *b, Ref object, Ref type) {
    static const uint32_t none = SHAPE_DICT;
    Ref flag =
        operate(b, NODE_SHIFT_LEFT, LOAD(b, type, Type, flags), word(b, WORD_BITS - 1 - __builtin_ctz(TYPE_SHAPED)));
    Ref is_shaped = operate(b, NODE_SHIFT_RIGHT, flag, word(b, WORD_BITS - 1));
    Ref distance = operate(b, NODE_ADD, object, word(b, SHAPE_OFFSET - (intptr_t)&none));
    Ref place =
        operate(b, NODE_ADD, operate(b, NODE_AND, distance, is_shaped), word(b, (intptr_t)&none - SHAPE_OFFSET));
    return load(b, place, SHAPE_OFFSET, sizeof none);
}

// resolution_find, whose index is a sum of multiples of the version, the shape and the name.
static Ref find_resolution(Builder *b, Value name) {
    Ref type = type_pointer(b, left(b)), version = LOAD(b, type, Type, version), shape = any_shape(b, left(b), type);
    Ref index =
        operate(b, NODE_ADD, operate(b, NODE_MULTIPLY, version, word(b, (int64_t)resolution_index(1, 0, VALUE_EMPTY))),
                operate(b, NODE_MULTIPLY, shape, word(b, (int64_t)resolution_index(0, 1, VALUE_EMPTY))));
    index = operate(b, NODE_ADD, index, word(b, (int64_t)resolution_index(0, 0, name)));
    index = operate(b, NODE_AND, index, word(b, RESOLUTION_CACHE_SIZE - 1));
    Ref entry = operate(b, NODE_ADD, operate(b, NODE_MULTIPLY, index, word(b, sizeof(Resolution))),
                        ADDRESS(b, load_resolutions));
    Ref key = operate(b, NODE_OR, operate(b, NODE_MULTIPLY, shape, word(b, (int64_t)resolution_key(0, 1))), version);
    guard(b, IF_EQUAL, LOAD(b, entry, Resolution, key), key);
    guard(b, IF_EQUAL, LOAD(b, entry, Resolution, name), literal(b, name));
    return entry;
}

// The guess is that the name resolves in the same way on all of them.
bool lower_varied_load(Builder *b) {
    const Instruction *ip = b->ip;
    bool is_method = instruction_family(ip) == DO_LOAD_METHOD;
    if (!is_method && instruction_family(ip) != DO_LOAD_ATTRIBUTE) return false;
    if (!may_guess(b) || ip->c != (is_method ? RESOLVED_METHOD : RESOLVED_FIELD)) return false;

    begin_row(b, READS_B, TO_REGISTER, true);
    guard_kinds(b, left(b), MAY_BE_POINTER);
    Ref entry = find_resolution(b, tuple_items(b->routine->code->names)[ip->number]);
    guard_equal(b, LOAD(b, entry, Resolution, kind), ip->c);
    if (is_method) {
        lend(b, load_value(b, entry, offsetof(Resolution, value), MAY_BE_OBJECT));
        keep_receiver_as_self(b);
    } else {
        // Which field this is cannot be told, so it must not be shared with an earlier load.
        Ref place = operate(b, NODE_ADD, left(b), LOAD(b, entry, Resolution, offset));
        lend(b, graph_append(&b->graph, (Node){NODE_LOAD, sizeof(Value), {place}}));
        guard_kinds(b, b->result.value, MAY_BE_PRESENT);
    }
    deliver(b, is_method ? TO_CALL_SLOTS : TO_REGISTER);
    return true;
}
