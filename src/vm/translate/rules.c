#include "vm/translate/rules.h"

#include "object/str.h"
#include "object/tuple.h"

// Arguments, checked so that a damaged .pyc cannot make the translator read out of bounds

ALWAYS_INLINE int checked(Emitter *e, int index, ssize_t count) {
    if (LIKELY(index < count)) return index;
    e->is_malformed = true;
    return 0;
}

static uint16_t variable_argument(Emitter *e) {
    return (uint16_t)checked(e, e->current.argument, e->code->variable_count);
}

static int name_argument(Emitter *e, int shift) {
    return checked(e, e->current.argument >> shift, tuple_length(e->code->names));
}

ALWAYS_INLINE Value constant_argument(Emitter *e) {
    int index = checked(e, e->current.argument, tuple_length(e->code->constants));
    return e->is_malformed ? VALUE_NONE : tuple_items(e->code->constants)[index];
}

// The common forms

ALWAYS_INLINE Decoded next_instruction(const Emitter *e) {
    return bytecode_decode(e->code, e->current.next, e->current.following);
}

ALWAYS_INLINE void push_constant(Emitter *e, Value constant) {
    stack_push(e, (Slot){SLOT_CONSTANT, .constant = constant});
}
ALWAYS_INLINE void push_pending(Emitter *e, uint16_t source) { stack_push(e, (Slot){SLOT_PENDING, .source = source}); }

// An instruction that pops `count` operands and pushes nothing.
ALWAYS_INLINE Instruction *consume(Emitter *e, Operation operation, int count) {
    Operand operands[3];
    stack_pop_operands(e, operands, count);
    return emit_reading(e, operation, operands, count);
}

// One that pushes a result.
ALWAYS_INLINE Instruction *compute(Emitter *e, Operation operation, int count) {
    Instruction *instruction = consume(e, operation, count);
    stack_push_result(e, instruction, RESULT_MAY_MOVE);
    return instruction;
}

// One that pops two operands, and has a twin for when the second is a constant.
static Instruction *consume_two(Emitter *e, Operation operation, Operation with_constant) {
    Slot right = stack_peek(e, 1);
    if (right.kind != SLOT_CONSTANT || with_constant == operation) return consume(e, operation, 2);
    stack_drop(e, 1);
    Instruction *instruction = consume(e, with_constant, 1);
    instruction->constant = right.constant;
    return instruction;
}

// One that lists its `count` operands, which have been popped.
static Instruction *emit_listing(Emitter *e, Operation operation, const Operand *operands, int count) {
    Instruction *instruction = emit_bare(e, operation);
    instruction->c = (uint16_t)count;
    for (int i = 0; i < count; i++) {
        instruction->operands[i] = operands[i].source;
        if (operands[i].is_owned) instruction->flags |= OWNS_FIRST << i;
    }
    return instruction;
}

// One that takes over the top `count` slots where they lie.
static Instruction *consume_slots(Emitter *e, Operation operation, int count) {
    stack_settle_top(e, count);
    stack_drop(e, count);
    return emit_bare(e, operation);
}

static void settle_below(Emitter *e, int count) { stack_settle(e, 0, e->depth - count); }

static const struct {
    Operation operation;
    int inputs, outputs;
} general_rules[BYTECODE_COUNT] = {
#define GENERAL(name, function, inputs, outputs) [BC_##name] = {DO_##name, inputs, outputs},
#include "vm/instructions.def"
};

// The site counts the inputs as still on the stack, so that a function that fails need release nothing.
static void translate_general(Emitter *e) {
    __auto_type rule = &general_rules[e->current.opcode];
    if (rule->operation == DO_NOTHING) {
        e->is_malformed = true;
        return;
    }
    int effect = bytecode_stack_effect(e->current.opcode, e->current.argument);
    int inputs = rule->inputs == BY_ARGUMENT ? rule->outputs - effect : rule->inputs;
    // These look at slots that they leave, or change a variable that a slot may stand for.
    bool looks_deeper = rule->inputs == 0 || e->current.opcode == BC_DICT_MERGE;
    stack_settle_top(e, looks_deeper ? e->depth : inputs);

    Instruction *instruction = emit_bare(e, rule->operation);
    stack_drop(e, inputs);
    instruction->b = next_register(e);
    instruction->c = (uint16_t)inputs;
    instruction->number = e->current.argument;
    if (rule->outputs == 1) {
        stack_push_result(e, instruction, RESULT_MAY_MOVE);
    } else {
        stack_push_owned(e, inputs + effect);
    }
}

// Variables

static void translate_copy(Emitter *e) {
    Slot slot = stack_peek(e, e->current.argument);
    if (slot.kind == SLOT_OWNED) {
        push_pending(e, slot_register(e, e->depth - checked(e, e->current.argument, e->depth + 1)));
    } else {
        stack_push(e, slot);
    }
}

static void translate_checked_load(Emitter *e) {
    emit_bare(e, DO_CHECK_BOUND)->b = variable_argument(e);
    push_pending(e, variable_argument(e));
}

static void translate_take(Emitter *e) {
    stack_settle_readers(e, variable_argument(e));
    Instruction *instruction = emit_bare(e, DO_TAKE_LOCAL);
    instruction->b = variable_argument(e);
    stack_push_result(e, instruction, 0);
}

static void translate_closure_copy(Emitter *e) {
    Instruction *instruction = emit_bare(e, DO_COPY_CLOSURE);
    instruction->c = (uint16_t)checked(e, e->current.argument, e->code->free_count + 1);
    instruction->a = (uint16_t)(e->code->variable_count - instruction->c);
}

static void translate_global_load(Emitter *e) {
    if (e->current.argument & 1) push_constant(e, VALUE_EMPTY);
    compute(e, DO_LOAD_GLOBAL, 0)->number = name_argument(e, 1);
}

// Attributes

static void push_call_slots(Emitter *e, Instruction *instruction) {
    instruction->a = next_register(e);
    stack_push_owned(e, 2);
}

static void translate_attribute_load(Emitter *e) {
    bool is_method = e->current.argument & 1;
    Instruction *instruction = is_method ? consume(e, DO_LOAD_METHOD, 1) : compute(e, DO_LOAD_ATTRIBUTE, 1);
    instruction->number = name_argument(e, 1);
    if (is_method) push_call_slots(e, instruction);
}

// Pops `count` operands and reads the last of them first, for the receiver is always `b`.
static Instruction *consume_receiver_last(Emitter *e, Operation operation, int count) {
    Operand operands[4];
    stack_pop_operands(e, operands + 1, count);
    operands[0] = operands[count];
    return emit_reading(e, operation, operands, count);
}

static void translate_super_load(Emitter *e) {
    int name = name_argument(e, SUPER_NAME_SHIFT);
    if (!(e->current.argument & SUPER_LOADS_METHOD)) {
        translate_general(e);
        return;
    }
    Instruction *instruction = consume_receiver_last(e, DO_LOAD_SUPER_METHOD, 3);
    instruction->number = name;
    if (e->current.argument & SUPER_HAS_ARGUMENTS) instruction->flags |= SUPER_IS_EXPLICIT;
    push_call_slots(e, instruction);
}

// A store that calls a Python function, such as a setter, drops what that returns.
static void translate_attribute_store(Emitter *e) {
    Instruction *instruction = consume_receiver_last(e, DO_STORE_ATTRIBUTE, 2);
    instruction->number = name_argument(e, 0);
    instruction->flags |= RESULT_IS_DISCARDED;
}

static void translate_item_store(Emitter *e) {
    Operand operands[4];
    stack_pop_operands(e, operands, 3);
    operands[3] = operands[0];
    Instruction *instruction = emit_reading(e, DO_SET_ITEM, operands + 1, 3);
    instruction->a = next_register(e);
    instruction->flags |= RESULT_IS_DISCARDED;
}

// Operators and branches

static void translate_binary(Emitter *e) {
    Instruction *instruction = consume_two(e, DO_BINARY, DO_BINARY_K);
    instruction->number = checked(e, e->current.argument, 2L * BINARY_OP_IN_PLACE);
    instruction->d = next_register(e);
    stack_push_result(e, instruction, RESULT_MAY_MOVE);
}

static void translate_branch(Emitter *e, Operation operation, uint8_t flags) {
    settle_below(e, 1);
    consume(e, operation, 1)->flags |= flags;
    emit_target(e, bytecode_destination(e->current), false);
}

static CompareOp opposite_of(CompareOp op) {
    static const CompareOp opposites[] = {OP_GREATER_EQUAL, OP_GREATER, OP_NOT_EQUAL, OP_EQUAL, OP_LESS_EQUAL, OP_LESS};
    return opposites[op];
}

// If a branch on the current test's result follows, emits the two as one instruction. Otherwise NULL.
static Instruction *fuse_branch(Emitter *e, Operation operation, Operation with_constant, bool is_negated) {
    if (!e->fuses || e->units[e->current.next].is_label) return NULL;
    Decoded branch = next_instruction(e);
    if (branch.opcode != BC_POP_JUMP_IF_TRUE && branch.opcode != BC_POP_JUMP_IF_FALSE) return NULL;

    settle_below(e, 2);
    Instruction *instruction = consume_two(e, operation, with_constant);
    if ((branch.opcode == BC_POP_JUMP_IF_FALSE) != is_negated) instruction->flags |= JUMPS_IF_FALSE;
    emit_target(e, bytecode_destination(branch), false);
    e->units[branch.start].is_reached = false;  // It needs no translating now.
    return instruction;
}

static void translate_comparison(Emitter *e) {
    CompareOp op = checked(e, e->current.argument >> COMPARE_OP_SHIFT, OP_GREATER_EQUAL + 1);
    Instruction *branch = fuse_branch(e, DO_BRANCH_COMPARE, DO_BRANCH_COMPARE_K, false);
    if (branch) {
        branch->d = op;
        branch->a = branch->flags & JUMPS_IF_FALSE ? opposite_of(op) : op;
    } else {
        compute(e, DO_COMPARE, 2)->number = (int32_t)op;
    }
}

// `is` and `in`, whose argument says whether they are negated.
static void translate_test(Emitter *e, Operation value, Operation branch, Operation branch_with_constant) {
    bool is_negated = e->current.argument;
    if (!fuse_branch(e, branch, branch_with_constant, is_negated)) compute(e, value, 2)->number = is_negated;
}

static void translate_jump(Emitter *e, Operation operation) {
    settle_below(e, 0);
    emit_bare(e, operation);
    emit_target(e, bytecode_destination(e->current), false);
}

// Loops

static void translate_loop_head(Emitter *e) {
    settle_below(e, 0);
    Instruction *head = emit_bare(e, DO_FOR_ITER);
    head->b = next_register(e) - 1;
    head->number = WORDS_FOR_ITER * sizeof(Value);
    emit_target(e, bytecode_destination(e->current), true);
    stack_push_result(e, head, RESULT_MAY_MOVE);
}

// A jump back to a FOR_ITER becomes a copy of it, which saves an instruction each time round.
static void translate_back_edge(Emitter *e) {
    Decoded target = bytecode_at(e->code, e->units, bytecode_destination(e->current));
    if (!e->fuses || target.opcode != BC_FOR_ITER || target.start >= e->current.start) {
        translate_jump(e, DO_LOOP);
        return;
    }
    settle_below(e, 0);
    Instruction *copy = emit_bare(e, DO_FOR_ITER);
    uint32_t head = e->units[target.start].position;
    memcpy(copy, instruction_at(e->instructions, head), WORDS_FOR_ITER * sizeof(Value));
    copy->number += (int32_t)(head - e->last_position);
    e->sites_end[-1].unit = (uint32_t)target.unit;
    emit_target(e, bytecode_destination(target), true);
}

// Sequences

static void translate_unpack(Emitter *e) {
    int count = e->current.argument;
    if (!e->fuses || count < 2 || count > LISTED_OPERANDS) {
        translate_general(e);
        return;
    }
    Instruction *instruction = consume(e, DO_UNPACK_2 + count - 2, 1);
    instruction->c = (uint16_t)count;
    instruction->d = (uint16_t)((1 << count) - 1);
    stack_push_owned(e, count);
    // The first item ends on top of the stack.
    for (int i = 0; i < count; i++) instruction->operands[i] = (uint16_t)(next_register(e) - 1 - i);
    e->unpacked_targets = 0;
    e->last_freedom = RESULT_MAY_MOVE;
}

static void translate_build(Emitter *e, Operation operation) {
    int count = e->current.argument;
    Instruction *instruction;
    if (operation == DO_BUILD_TUPLE && count > 0 && count <= LISTED_OPERANDS) {
        Operand operands[LISTED_OPERANDS];
        stack_pop_operands(e, operands, count);
        instruction = emit_listing(e, DO_SMALL_TUPLE, operands, count);
    } else {
        instruction = consume_slots(e, operation, count);
        instruction->b = next_register(e);
        instruction->c = (uint16_t)count;
    }
    stack_push_result(e, instruction, RESULT_MAY_MOVE);
}

static void translate_append(Emitter *e) {
    Instruction *instruction = consume(e, DO_LIST_APPEND, 1);
    instruction->c = slot_register(e, e->depth - e->current.argument);
}

// Calls

static void push_call_result(Emitter *e, Instruction *call) {
    call->d = next_register(e);
    stack_push_result(e, call, RESULT_MAY_MOVE | RESULT_MAY_BE_DISCARDED);
}

static Instruction *emit_listed_call(Emitter *e, int count) {
    Slot method = stack_peek(e, count + 2);
    Operand arguments[LISTED_OPERANDS];
    stack_pop_operands(e, arguments, count);
    if (method.kind != SLOT_CONSTANT || !is_empty(method.constant)) {
        stack_settle_top(e, 2);
        stack_drop(e, 2);
        return emit_listing(e, DO_CALL_METHOD, arguments, count);
    }
    Operand callee = stack_pop_operand(e);
    stack_drop(e, 1);
    Instruction *call = emit_listing(e, DO_CALL, arguments, count);
    call->b = callee.source;
    if (callee.is_owned) call->flags |= OWNS_CALLEE;
    return call;
}

static void translate_call(Emitter *e) {
    int count = e->current.argument;
    Value names = take(&e->keyword_names);
    if (is_empty(names) && count <= LISTED_OPERANDS) {
        push_call_result(e, emit_listed_call(e, count));
        return;
    }
    e->is_malformed |= !is_empty(names) && (!is_tuple(names) || tuple_length(names) > count);
    Instruction *call = consume_slots(e, DO_CALL_SLOTS, count + 2);
    call->c = (uint16_t)count;
    call->constant = names;
    push_call_result(e, call);
}

static void translate_unpacking_call(Emitter *e) {
    bool has_keywords = e->current.argument & 1;
    stack_settle_top(e, 2 + has_keywords);
    stack_drop(e, 3 + has_keywords);
    Instruction *call = emit_bare(e, DO_CALL_UNPACKING);
    call->c = 1 + has_keywords;
    push_call_result(e, call);
}

static void translate_with(Emitter *e) {
    stack_settle_top(e, 1);
    Instruction *instruction = emit_bare(e, DO_ENTER_WITH);
    instruction->b = next_register(e) - 1;
    push_call_result(e, instruction);
}

static void translate_return(Emitter *e) {
    Slot result = stack_peek(e, 1);
    if (result.kind == SLOT_CONSTANT) {
        emit_bare(e, DO_RETURN_CONSTANT)->constant = result.constant;
    } else {
        consume(e, DO_RETURN, 1);
    }
}

// Generators

// What is thrown in is raised with None where the value sent would be, so the site counts that slot.
static void push_sent(Emitter *e, Instruction *instruction) {
    stack_push_result(e, instruction, RESULT_MAY_BE_DISCARDED);
    e->sites_end[-1].depth++;
}

// Whether the code is a generator expression's, with a plain loop over its argument.
static bool loops_over_argument(const Code *code) {
    if (code->argument_count != 1 || str_char_at(tuple_items(code->variable_names)[0], 0) != '.') return false;
    const CodeUnit *next = code->packed;
    for (int unit = 0; unit < code->unit_count && next->opcode != BC_GET_ANEXT;
         unit = bytecode_next(next++->opcode, unit)) {
        if (next->opcode == BC_FOR_ITER) return true;
    }
    return false;
}

static void translate_generator_start(Emitter *e) {
    Instruction *instruction = emit_bare(e, DO_START_GENERATOR);
    instruction->b = loops_over_argument(e->code);
    push_sent(e, instruction);
}

static void translate_yield(Emitter *e) {
    settle_below(e, 1);
    Instruction *instruction = consume(e, DO_YIELD, 1);
    Decoded resume = next_instruction(e);
    instruction->c = resume.opcode == BC_RESUME && resume.argument >= RESUME_AFTER_YIELD_FROM;
    push_sent(e, instruction);
}

static void translate_send(Emitter *e) {
    settle_below(e, 1);
    Instruction *instruction = consume(e, DO_SEND, 1);
    instruction->c = next_register(e) - 1;
    emit_target(e, bytecode_destination(e->current), false);
    stack_push_result(e, instruction, 0);
}

static void translate_reraise(Emitter *e) {
    settle_below(e, 0);
    consume(e, DO_RERAISE, 1)->c = (uint16_t)e->current.argument;
}

ALWAYS_INLINE void translate_instruction(Emitter *e, int opcode) {
    switch (opcode) {
        case BC_NOP:
        case BC_RESUME: break;
        case BC_POP_TOP: stack_discard(e); break;
        case BC_PUSH_NULL: push_constant(e, VALUE_EMPTY); break;
        case BC_COPY: translate_copy(e); break;
        case BC_SWAP: stack_swap(e, e->current.argument); break;
        case BC_LOAD_CONST: push_constant(e, constant_argument(e)); break;

        case BC_LOAD_FAST:
        case BC_LOAD_CLOSURE: push_pending(e, variable_argument(e)); break;
        case BC_LOAD_FAST_CHECK: translate_checked_load(e); break;
        case BC_LOAD_FAST_AND_CLEAR: translate_take(e); break;
        case BC_STORE_FAST: stack_store(e, variable_argument(e)); break;
        case BC_LOAD_DEREF: compute(e, DO_LOAD_CELL, 0)->b = variable_argument(e); break;
        case BC_STORE_DEREF: consume(e, DO_STORE_CELL, 1)->c = variable_argument(e); break;
        case BC_COPY_FREE_VARS: translate_closure_copy(e); break;
        case BC_LOAD_GLOBAL: translate_global_load(e); break;
        case BC_LOAD_NAME: compute(e, DO_LOAD_NAME, 0)->number = name_argument(e, 0); break;
        case BC_STORE_GLOBAL: consume(e, DO_STORE_GLOBAL, 1)->number = name_argument(e, 0); break;
        case BC_STORE_NAME: consume(e, DO_STORE_NAME, 1)->number = name_argument(e, 0); break;

        case BC_LOAD_ATTR: translate_attribute_load(e); break;
        case BC_LOAD_SUPER_ATTR: translate_super_load(e); break;
        case BC_STORE_ATTR: translate_attribute_store(e); break;
        case BC_BINARY_SUBSCR: stack_push_result(e, consume_two(e, DO_GET_ITEM, DO_GET_ITEM_K), RESULT_MAY_MOVE); break;
        case BC_STORE_SUBSCR: translate_item_store(e); break;
        case BC_BINARY_SLICE: compute(e, DO_GET_SLICE, 3); break;

        case BC_BINARY_OP: translate_binary(e); break;
        case BC_UNARY_NEGATIVE: compute(e, DO_UNARY, 1)->number = OP_NEGATIVE; break;
        case BC_UNARY_INVERT: compute(e, DO_UNARY, 1)->number = OP_INVERT; break;
        case BC_UNARY_NOT: compute(e, DO_NOT, 1); break;
        case BC_COMPARE_OP: translate_comparison(e); break;
        case BC_IS_OP: translate_test(e, DO_IS, DO_BRANCH_IS, DO_BRANCH_IS); break;
        case BC_CONTAINS_OP: translate_test(e, DO_CONTAINS, DO_BRANCH_CONTAINS, DO_BRANCH_CONTAINS_K); break;

        case BC_POP_JUMP_IF_TRUE: translate_branch(e, DO_BRANCH_TRUTH, 0); break;
        case BC_POP_JUMP_IF_FALSE: translate_branch(e, DO_BRANCH_TRUTH, JUMPS_IF_FALSE); break;
        case BC_POP_JUMP_IF_NONE: translate_branch(e, DO_JUMP_IF_NONE, 0); break;
        case BC_POP_JUMP_IF_NOT_NONE: translate_branch(e, DO_JUMP_IF_NOT_NONE, 0); break;
        case BC_JUMP_FORWARD:
        case BC_JUMP_BACKWARD_NO_INTERRUPT: translate_jump(e, DO_JUMP); break;
        case BC_JUMP_BACKWARD: translate_back_edge(e); break;
        case BC_GET_ITER: compute(e, DO_GET_ITER, 1); break;
        case BC_FOR_ITER: translate_loop_head(e); break;

        case BC_UNPACK_SEQUENCE: translate_unpack(e); break;
        case BC_BUILD_TUPLE: translate_build(e, DO_BUILD_TUPLE); break;
        case BC_BUILD_LIST: translate_build(e, DO_BUILD_LIST); break;
        case BC_LIST_APPEND: translate_append(e); break;
        case BC_FORMAT_VALUE:
            if (e->current.argument == CONVERT_NOTHING) {
                compute(e, DO_FORMAT, 1);
            } else {
                translate_general(e);
            }
            break;

        case BC_KW_NAMES: e->keyword_names = constant_argument(e); break;
        case BC_CALL: translate_call(e); break;
        case BC_CALL_FUNCTION_EX: translate_unpacking_call(e); break;
        case BC_BEFORE_WITH: translate_with(e); break;
        case BC_RETURN_VALUE: translate_return(e); break;
        case BC_RETURN_CONST: emit_bare(e, DO_RETURN_CONSTANT)->constant = constant_argument(e); break;

        case BC_RETURN_GENERATOR: translate_generator_start(e); break;
        case BC_YIELD_VALUE: translate_yield(e); break;
        case BC_SEND: translate_send(e); break;
        case BC_RERAISE: translate_reraise(e); break;
        default: translate_general(e); break;
    }
}

// The pass

// The handler that covers the current instruction, which can differ only from the unit `until` on.
typedef struct {
    const Landing *next;  // The first that has not ended.
    int until;
    int depth;  // Of the slots that it keeps; zero if there is none.
} Cover;

static Cover find_cover(const Emitter *e, const Landing *next) {
    while (next < e->landings_end && next->handler.end <= e->current.unit) next++;
    if (next == e->landings_end) return (Cover){next, INT32_MAX, 0};
    if (e->current.unit < next->handler.start) return (Cover){next, MIN(next->handler.start, next->handler.end), 0};
    return (Cover){next, next->handler.end, next->handler.depth};
}

void translate_instructions(Emitter *e) {
    bool is_watched = UNLIKELY(!e->fuses || e->boundary);
    Cover cover = {e->landings};
    int previous_opcode = BC_RETURN_CONST;
    const Code *code = e->code;
    UnitFacts *units = e->units;
    for (Decoded at = {.following = code->packed}; at.next < code->unit_count && !e->is_malformed;) {
        at = bytecode_decode(code, at.next, at.following);
        UnitFacts *facts = &units[at.start];
        if (!facts->is_reached) continue;
        e->current = at;
        if (facts->is_label) emitter_begin_label(e, !bytecode_ends_flow(previous_opcode));
        if (is_watched) {
            facts->position = e->position;
            emitter_offer_boundary(e);
        }
        if (UNLIKELY(at.unit >= cover.until)) cover = find_cover(e, cover.next);
        // A handler's slots must be settled wherever it may be entered from.
        if (UNLIKELY(cover.depth)) stack_settle(e, 0, cover.depth);
        previous_opcode = at.opcode;
        translate_instruction(e, at.opcode);
        // A tracer must be able to stop at each of the bytecode's instructions.
        if (is_watched && !e->fuses && e->position == facts->position) emit_bare(e, DO_NOTHING);
    }
}
