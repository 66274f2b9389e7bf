// From nodes to x86-64. Each node becomes a few instructions, and whatever seldom happens, such as an exit or the
// destruction of an object, goes to the cold section.
//
//     C stack:   [ spill slots | RBX | return address ]
//     at an exit, below that:   [ each register by its number | padding | the exit's number ]
#include <stdlib.h>

#include "jit/code_memory.h"
#include "jit/machine.h"
#include "jit/x64/allocator.h"

enum { WORD = sizeof(Value), FLOAT_OPERANDS = sizeof(int32_t) };
enum { SAVED_EXIT_NUMBER = REGISTER_COUNT + 1, SAVED_SPILL_SLOTS };

typedef struct {
    Allocator allocator;
    MachineMaps maps;
    int *exit_labels;  // Zero until the exit has its code. Blocks have the first labels, by their own numbers.
    int saving_exit, plain_exit, enter_at;
    int entry_labels[ENTRY_KIND_COUNT];
    VECTOR(Spot) stack_adjustments;
} Emission;

bool machine_is_supported(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("bmi2");
#else
    return false;
#endif
}

static Assembler *assembler_of(Emission *g) { return &g->allocator.assembler; }
static const Node *node_in(const Emission *g, Ref ref) { return node_at(g->allocator.graph, ref); }
static int use(Emission *g, Ref ref, int scratch) { return use_register(&g->allocator, ref, scratch); }
static int define(Emission *g, Ref reusable) { return define_register(&g->allocator, reusable); }

static bool is_immediate(const Emission *g, Ref ref) {
    return node_is_constant(node_in(g, ref)) && fits_int32(node_in(g, ref)->constant);
}

static int32_t immediate_of(const Emission *g, Ref ref) { return (int32_t)node_in(g, ref)->constant; }

static void emit_between(Emission *g, Opcode opcode, int target, int source) {
    emit_instruction(assembler_of(g), opcode, is_float_register(target) ? FLOAT_OPERANDS : WORD, target,
                     in_register(source));
}

// Frames

static void adjust_stack(Emission *g, Opcode opcode) {
    Assembler *a = assembler_of(g);
    a->lacks_memory |= !vector_push(&g->stack_adjustments, emit_stack_adjustment(a, opcode));
}

static void emit_prologue(Emission *g) {
    emit_push(assembler_of(g), FRAME_REGISTER);
    adjust_stack(g, X64_SUB);
    emit_move(assembler_of(g), FRAME_REGISTER, RDI);
}

static void emit_epilogue(Emission *g) {
    adjust_stack(g, X64_ADD);
    emit_pop(assembler_of(g), FRAME_REGISTER);
}

// Exits

static Location locate(const Emission *g, Ref ref) {
    const Node *node = node_in(g, ref);
    const Allocation *value = &g->allocator.values[ref];
    if (node->kind == NODE_CONSTANT || node->kind == NODE_FLOAT_CONSTANT)
        return (Location){true, node_is_float(node), (uint64_t)node->constant};
    return (Location){false, node_is_float(node),
                      (uint64_t)(value->reg != NO_REGISTER ? value->reg : SAVED_SPILL_SLOTS + value->spill_slot)};
}

static void move_from(Emission *g, int reg, Location location) {
    Assembler *a = assembler_of(g);
    if (location.is_constant) {
        emit_load_constant(a, reg, (int64_t)location.where);
    } else if (location.where < REGISTER_COUNT) {
        emit_move(a, reg, (int)location.where);
    } else {
        emit_instruction(a, X64_MOV, WORD, reg, in_memory(RSP, (int64_t)(location.where - SAVED_SPILL_SLOTS) * WORD));
    }
}

static void emit_exit(Emission *g, int index) {
    Assembler *a = assembler_of(g);
    const Graph *graph = g->allocator.graph;
    const Exit *exit = &graph->exits.items[index];
    Location operand = exit->operand ? locate(g, exit->operand) : (Location){true, false, (uintptr_t)exit->ip};
    if (exit->reason == EXIT_DECLINED) {
        move_from(g, RSI, operand);
        emit_move(a, RDI, FRAME_REGISTER);
        emit_epilogue(g);
        emit_tail_call(a, enter_call_slowly);
    } else if (exit->reason == EXIT_PLANNED && exit->debt_count == 0 && !(exit->ip && is_loop_edge(exit->ip))) {
        move_from(g, RDX, operand);
        emit_branch(a, CC_ALWAYS, g->plain_exit);
    } else {
        g->maps.exit_operands[index] = operand;
        for (size_t i = exit->first_debt; i < exit->first_debt + exit->debt_count; i++) {
            g->maps.debt_locations[i] = locate(g, graph->debts.items[i].value);
        }
        emit_push_immediate(a, index);
        emit_branch(a, CC_ALWAYS, g->saving_exit);
    }
}

// The values that the exit needs must stay where they now are until this jump.
static void jump_to_exit(Emission *g, ConditionCode code, const Node *node) {
    Assembler *a = assembler_of(g);
    int *label = &g->exit_labels[node->exit];
    if (!*label) {
        *label = new_label(a);
        a->section = COLD_SECTION;
        bind_label(a, *label);
        emit_exit(g, node->exit);
        a->section = HOT_SECTION;
    }
    emit_branch(a, code, *label);
}

static void emit_shared_exits(Emission *g, void *owner) {
    Assembler *a = assembler_of(g);
    a->section = COLD_SECTION;
    bind_label(a, g->saving_exit);
    emit_immediate(a, X64_SUB, WORD, in_register(RSP), SAVED_EXIT_NUMBER * WORD);
    for (int reg = RCX; reg <= R11; reg++)
        emit_instruction(a, X64_STORE, WORD, reg, in_memory(RSP, reg * (int64_t)WORD));
    for (int reg = XMM0; reg <= g->allocator.highest_register; reg++) {
        emit_instruction(a, X64_STORE_FLOAT, FLOAT_OPERANDS, reg, in_memory(RSP, reg * (int64_t)WORD));
    }
    emit_load_constant(a, RDI, (intptr_t)owner);
    emit_instruction(a, X64_MOV, WORD, RSI, in_memory(RSP, SAVED_EXIT_NUMBER * (int64_t)WORD));
    emit_move(a, RDX, FRAME_REGISTER);
    emit_move(a, RCX, RSP);
    emit_call(a, jit_take_exit);
    emit_immediate(a, X64_ADD, WORD, in_register(RSP), SAVED_SPILL_SLOTS * WORD);

    // Every exit leaves its frame unfinished, at the instruction in RDX.
    bind_label(a, g->plain_exit);
    emit_load_constant(a, RAX, (int64_t)VALUE_UNFINISHED.bits);
    emit_epilogue(g);
    emit_return(a);

    bind_label(a, g->enter_at);
    emit_prologue(g);
    emit_group(a, X64_JUMP_INDIRECT, in_register(RSI));
}

// Memory

static Place place_of(Emission *g, const Node *access) {
    const Node *base = node_in(g, access->inputs[0]);
    if (node_is_constant(base) && fits_int32(base->constant + access->constant))
        return in_memory(NO_REGISTER, base->constant + access->constant);
    return in_memory(use(g, access->inputs[0], RDX), access->constant);
}

static void emit_load(Emission *g, const Node *node) {
    Place place = place_of(g, node);
    int target = define(g, node->inputs[0]);
    if (node->detail <= sizeof(int16_t)) {
        emit_instruction(assembler_of(g), node->detail == 1 ? X64_LOAD_BYTE : X64_LOAD_HALF, sizeof(int32_t), target,
                         place);
    } else {
        emit_instruction(assembler_of(g), X64_MOV, node->detail, target, place);
    }
}

static void emit_store(Emission *g, const Node *node) {
    Place place = place_of(g, node);
    if (is_immediate(g, node->inputs[1])) {
        emit_store_immediate(assembler_of(g), node->detail, place, immediate_of(g, node->inputs[1]));
    } else {
        int value = use(g, node->inputs[1], RAX);
        emit_instruction(assembler_of(g), node->detail == 1 ? X64_STORE_BYTE : X64_STORE, node->detail, value, place);
    }
}

static void emit_index(Emission *g, const Node *node) {
    const Node *index = node_in(g, node->inputs[1]);
    Place place = in_memory(use(g, node->inputs[0], RDX), 0);
    if (is_immediate(g, node->inputs[1]) && fits_int32(index->constant * node->detail)) {
        place.displacement = (int32_t)(index->constant * node->detail);
    } else {
        place.index = (int8_t)use(g, node->inputs[1], RAX);
        place.scale = node->detail;
    }
    emit_instruction(assembler_of(g), X64_LEA, WORD, define(g, node->inputs[0]), place);
}

// Arithmetic

// An exit may need the left operand as it was, so a checked operation does not reuse its register.
static void emit_arithmetic(Emission *g, const Node *node, Opcode opcode) {
    Assembler *a = assembler_of(g);
    bool is_float = node_is_float(node), has_immediate = is_immediate(g, node->inputs[1]);
    int left = use(g, node->inputs[0], is_float ? XMM14 : RAX);
    int right = has_immediate ? NO_REGISTER : use(g, node->inputs[1], is_float ? XMM15 : RDX);
    int target = define(g, node->exit ? NO_REF : node->inputs[0]);
    if (has_immediate && opcode == X64_IMUL) {
        emit_multiply_immediate(a, target, left, immediate_of(g, node->inputs[1]));
    } else {
        emit_move(a, target, left);
        if (has_immediate) emit_immediate(a, opcode, WORD, in_register(target), immediate_of(g, node->inputs[1]));
        if (!has_immediate) emit_between(g, opcode, target, right);
    }
    if (node->exit) jump_to_exit(g, CC_OVERFLOW, node);
}

static void emit_shifting(Emission *g, const Node *node, GroupOpcode opcode) {
    int source = use(g, node->inputs[0], RAX);
    if (is_immediate(g, node->inputs[1])) {
        int target = define(g, node->inputs[0]);
        emit_move(assembler_of(g), target, source);
        emit_shift(assembler_of(g), opcode, target, immediate_of(g, node->inputs[1]));
    } else {
        int count = use(g, node->inputs[1], RDX);
        emit_variable_shift(assembler_of(g), opcode, define(g, node->inputs[0]), source, count);
    }
}

// The machine truncates, so a negative remainder means that the quotient is one too large.
static void emit_division(Emission *g, const Node *node) {
    Assembler *a = assembler_of(g);
    int dividend = use(g, node->inputs[0], RAX), target = define(g, NO_REF);
    int divisor = use(g, node->inputs[1], target);
    emit_move(a, RAX, dividend);
    emit_sign_extension(a);
    emit_group(a, X64_IDIV, in_register(divisor));
    if (node->kind == NODE_MODULO) emit_move(a, RAX, RDX);
    emit_shift(a, X64_SAR, RDX, 63);
    if (node->kind == NODE_MODULO) emit_between(g, X64_AND, RDX, divisor);
    emit_instruction(a, X64_LEA, WORD, target, (Place){false, RAX, RDX, 1});
}

// Boxing; object/value.h has the encoding.

static void emit_test_bits(Emission *g, int reg, int32_t bits) {
    emit_immediate(assembler_of(g), X64_TEST, WORD, in_register(reg), bits);
}

static void emit_unbox(Emission *g, const Node *node) {
    Assembler *a = assembler_of(g);
    emit_move(a, RAX, use(g, node->inputs[0], RAX));
    int target = define(g, NO_REF);
    bool may_be_either = (node->detail & MAY_BE_NUMBER) == MAY_BE_NUMBER;
    Spot to_float = {0}, to_end = {0};
    if (may_be_either) {
        emit_test_bits(g, RAX, TAG_INT);
        to_float = begin_skip(a, CC_EQUAL);
    }
    if (node->detail & MAY_BE_INT) {
        emit_shift(a, X64_SAR, RAX, 1);
        emit_between(g, X64_XORPS, target, target);
        emit_instruction(a, X64_CVTSI2SD, WORD, target, in_register(RAX));
        if (!may_be_either) return;
        to_end = begin_skip(a, CC_ALWAYS);
        end_skip(a, to_float);
    }
    emit_shift(a, X64_ROR, RAX, FLOAT_ROTATION);
    emit_load_constant(a, RDX, (int64_t)FLOAT_BIAS);
    emit_between(g, X64_SUB, RAX, RDX);
    emit_instruction(a, X64_MOVQ_TO_FLOAT, WORD, target, in_register(RAX));
    if (may_be_either) end_skip(a, to_end);
}

static void emit_box(Emission *g, const Node *node) {
    Assembler *a = assembler_of(g);
    int number = use(g, node->inputs[0], XMM15), target = define(g, NO_REF);
    emit_instruction(a, X64_MOVQ_FROM_FLOAT, WORD, number, in_register(target));
    emit_load_constant(a, RAX, (int64_t)FLOAT_BIAS);
    emit_between(g, X64_ADD, target, RAX);
    emit_shift(a, X64_ROL, target, FLOAT_ROTATION);
    emit_instruction(a, X64_LEA, sizeof(int32_t), RAX, in_memory(target, -TAG_FLOAT));
    emit_test_bits(g, RAX, TAG_NUMBER_MASK);
    jump_to_exit(g, CC_NOT_EQUAL, node);
    emit_between(g, X64_UCOMISD, number, number);
    jump_to_exit(g, CC_PARITY, node);
}

static void emit_type_of(Emission *g, const Node *node) {
    Assembler *a = assembler_of(g);
    int value = use(g, node->inputs[0], RDX), target = define(g, NO_REF);
    int immediate = new_label(a), done = new_label(a);
    emit_test_bits(g, value, TAG_MASK);
    emit_branch(a, CC_NOT_EQUAL, immediate);
    emit_instruction(a, X64_MOV, WORD, target, in_memory(value, offsetof(Object, type)));
    bind_label(a, done);

    a->section = COLD_SECTION;
    bind_label(a, immediate);
    emit_test_bits(g, value, TAG_INT);
    emit_load_constant(a, target, (intptr_t)&int_type);
    emit_branch(a, CC_NOT_EQUAL, done);
    emit_load_constant(a, target, (intptr_t)&float_type);
    emit_branch(a, CC_ALWAYS, done);
    a->section = HOT_SECTION;
}

// Conditions

// Sets the flags, and gives the code under which the node's condition holds.
static ConditionCode emit_comparison(Emission *g, const Node *node) {
    static const ConditionCode for_words[] = {CC_EQUAL,   CC_NOT_EQUAL,  CC_LESS,  CC_GREATER_EQUAL,
                                              CC_GREATER, CC_LESS_EQUAL, CC_BELOW, CC_ABOVE_EQUAL,
                                              CC_EQUAL,   CC_NOT_EQUAL};
    static const ConditionCode for_floats[] = {
        CC_EQUAL, CC_NOT_EQUAL, CC_BELOW, CC_ABOVE_EQUAL, CC_ABOVE, CC_BELOW_EQUAL, [IF_ORDERED] = CC_NO_PARITY,
        CC_PARITY};
    if (node_is_float(node_in(g, node->inputs[0]))) {
        int left = use(g, node->inputs[0], XMM14);
        emit_between(g, X64_UCOMISD, left, use(g, node->inputs[1], XMM15));
        return for_floats[node->detail];
    }
    Opcode opcode = node->detail == IF_NO_BITS || node->detail == IF_ANY_BITS ? X64_TEST : X64_CMP;
    int left = use(g, node->inputs[0], RAX);
    if (is_immediate(g, node->inputs[1])) {
        emit_immediate(assembler_of(g), opcode, WORD, in_register(left), immediate_of(g, node->inputs[1]));
    } else {
        emit_between(g, opcode, left, use(g, node->inputs[1], RDX));
    }
    return for_words[node->detail];
}

static void emit_test(Emission *g, const Node *node) {
    ConditionCode code = emit_comparison(g, node);
    int target = define(g, NO_REF);
    emit_load_constant(assembler_of(g), target, (int64_t)VALUE_FALSE.bits);
    emit_load_constant(assembler_of(g), RAX, (int64_t)VALUE_TRUE.bits);
    emit_between(g, X64_CMOV + code, target, RAX);
}

// Counts

#ifdef IMUGI_DEBUG
// A debug build keeps a total, so it counts through these.
static void retain_tallying(Value v) { retain(v); }
static void release_tallying(Value v) { release(v); }
#endif

static void emit_slow_call(Emission *g, const Node *node, const void *function, int argument) {
    Assembler *a = assembler_of(g);
    save_registers(&g->allocator);
    emit_move(a, RDI, argument);
    if (node->kind == NODE_RELEASE) {
        emit_load_constant(a, RAX, node->constant);
        emit_instruction(a, X64_STORE, WORD, RAX, in_memory(FRAME_REGISTER, offsetof(Frame, ip)));
    }
    emit_call(a, function);
    restore_registers(&g->allocator);
}

static void emit_count(Emission *g, const Node *node) {
    int value = use(g, node->inputs[0], RDX);
#ifdef IMUGI_DEBUG
    emit_slow_call(g, node, node->kind == NODE_RETAIN ? retain_tallying : release_tallying, value);
#else
    Assembler *a = assembler_of(g);
    Spot skips[2];
    int skip_count = 0;
    if (node->detail & MAY_BE_NUMBER) {
        emit_test_bits(g, value, TAG_MASK);
        skips[skip_count++] = begin_skip(a, CC_NOT_EQUAL);
    }
    if (node->detail & MAY_BE_EMPTY) {
        emit_between(g, X64_TEST, value, value);
        skips[skip_count++] = begin_skip(a, CC_EQUAL);
    }
    emit_group(a, node->kind == NODE_RETAIN ? X64_INC : X64_DEC, in_memory(value, offsetof(Object, count)));
    if (node->kind == NODE_RELEASE) {
        int destroy = new_label(a), done = new_label(a);
        emit_branch(a, CC_EQUAL, destroy);
        bind_label(a, done);
        a->section = COLD_SECTION;
        bind_label(a, destroy);
        emit_slow_call(g, node, object_destroy, value);
        emit_branch(a, CC_ALWAYS, done);
        a->section = HOT_SECTION;
    }
    while (skip_count > 0) end_skip(a, skips[--skip_count]);
#endif
}

// Calls and returns

static void emit_function_call(Emission *g, const Node *node) {
    Assembler *a = assembler_of(g);
    const Node *function = node_in(g, node->inputs[0]);
    prepare_arguments(&g->allocator);
    if (node_is_constant(function)) {
        emit_call(a, (const void *)function->constant);
    } else {
        emit_group(a, X64_CALL_INDIRECT, in_register(RAX));
    }
    if (node->kind == NODE_CALL_ROUTINE) {
        int unfinished = new_label(a), done = new_label(a);
        emit_immediate(a, X64_CMP, WORD, in_register(RAX), (int32_t)VALUE_UNFINISHED.bits);
        emit_branch(a, CC_EQUAL, unfinished);
        bind_label(a, done);
        a->section = COLD_SECTION;
        bind_label(a, unfinished);
        emit_move(a, RDI, RDX);
        emit_call(a, jit_finish_callee);
        emit_branch(a, CC_ALWAYS, done);
        a->section = HOT_SECTION;
    }
    emit_move(a, define(g, NO_REF), RAX);
}

static Outcome release_and_return(Value result, Object *object) {
    object_release(object);
    return (Outcome){result};
}

static void emit_leaving(Emission *g, const Node *node) {
    Assembler *a = assembler_of(g);
    emit_move(a, RAX, use(g, node->inputs[0], RAX));
    if (node->inputs[1]) emit_move(a, RDX, use(g, node->inputs[1], RDX));
    emit_epilogue(g);
    if (!node->inputs[1]) {
        emit_return(a);
        return;
    }
#ifndef IMUGI_DEBUG
    Place count = in_memory(RDX, offsetof(Object, count));
    emit_immediate(a, X64_CMP, WORD, count, 1);
    Spot is_last = begin_skip(a, CC_EQUAL);
    emit_group(a, X64_DEC, count);
    emit_return(a);
    end_skip(a, is_last);
#endif
    emit_move(a, RDI, RAX);
    emit_move(a, RSI, RDX);
    emit_tail_call(a, release_and_return);
}

// The whole graph

static bool falls_into(const Emission *g, int64_t block) {
    Ref next = g->allocator.current + 1;
    return next < (Ref)g->allocator.graph->nodes.count && node_in(g, next)->kind == NODE_LABEL &&
           node_in(g, next)->constant == block;
}

static void emit_entry(Emission *g, const Node *node) {
    g->entry_labels[node->constant] = new_label(assembler_of(g));
    bind_label(assembler_of(g), g->entry_labels[node->constant]);
    emit_prologue(g);
}

static void emit_node(Emission *g, const Node *node) {
    Assembler *a = assembler_of(g);
    switch ((NodeKind)node->kind) {
        case NODE_CONSTANT:
        case NODE_FLOAT_CONSTANT:
        case NODE_FRAME:
        case NODE_STACK:
        case NODE_KIND_COUNT: break;
        case NODE_LABEL: bind_label(a, (int)node->constant); break;
        case NODE_ENTRY: emit_entry(g, node); break;
        case NODE_GIVEN: define_in(&g->allocator, RSI); break;
        case NODE_LOAD: emit_load(g, node); break;
        case NODE_STORE: emit_store(g, node); break;
        case NODE_INDEX: emit_index(g, node); break;
        case NODE_ADD:
        case NODE_ADD_CHECKED: emit_arithmetic(g, node, X64_ADD); break;
        case NODE_SUBTRACT:
        case NODE_SUBTRACT_CHECKED: emit_arithmetic(g, node, X64_SUB); break;
        case NODE_MULTIPLY:
        case NODE_MULTIPLY_CHECKED: emit_arithmetic(g, node, X64_IMUL); break;
        case NODE_AND: emit_arithmetic(g, node, X64_AND); break;
        case NODE_OR: emit_arithmetic(g, node, X64_OR); break;
        case NODE_XOR: emit_arithmetic(g, node, X64_XOR); break;
        case NODE_SHIFT_LEFT: emit_shifting(g, node, X64_SHL); break;
        case NODE_SHIFT_RIGHT: emit_shifting(g, node, X64_SAR); break;
        case NODE_FLOOR_DIVIDE:
        case NODE_MODULO: emit_division(g, node); break;
        case NODE_FLOAT_ADD: emit_arithmetic(g, node, X64_ADDSD); break;
        case NODE_FLOAT_SUBTRACT: emit_arithmetic(g, node, X64_SUBSD); break;
        case NODE_FLOAT_MULTIPLY: emit_arithmetic(g, node, X64_MULSD); break;
        case NODE_FLOAT_DIVIDE: emit_arithmetic(g, node, X64_DIVSD); break;
        case NODE_UNBOX: emit_unbox(g, node); break;
        case NODE_BOX: emit_box(g, node); break;
        case NODE_TYPE_OF: emit_type_of(g, node); break;
        case NODE_TEST: emit_test(g, node); break;
        case NODE_GUARD: jump_to_exit(g, emit_comparison(g, node) ^ 1, node); break;
        case NODE_BRANCH: emit_branch(a, emit_comparison(g, node), (int)node->constant); break;
        case NODE_JUMP:
            if (!falls_into(g, node->constant)) emit_branch(a, CC_ALWAYS, (int)node->constant);
            break;
        case NODE_EXIT: jump_to_exit(g, CC_ALWAYS, node); break;
        case NODE_RETAIN:
        case NODE_RELEASE: emit_count(g, node); break;
        case NODE_CALL:
        case NODE_CALL_ROUTINE: emit_function_call(g, node); break;
        case NODE_RETURN: emit_leaving(g, node); break;
    }
}

static void emit_graph(Emission *g, void *owner) {
    Allocator *r = &g->allocator;
    Assembler *a = assembler_of(g);
    for (int i = 0; i < r->graph->label_count; i++) new_label(a);
    g->saving_exit = new_label(a);
    g->plain_exit = new_label(a);
    g->enter_at = new_label(a);
    for (r->current = 1; r->current < (Ref)r->graph->nodes.count; r->current++) {
        if (!is_needed(r, r->current)) continue;
        emit_node(g, node_in(g, r->current));
        allocator_finish_node(r);
    }
    emit_shared_exits(g, owner);
    int32_t spill_size = (int32_t)ALIGN_UP(r->spill_slots.count, 2) * WORD;
    VECTOR_EACH(spot, &g->stack_adjustments) patch_int32(a, *spot, spill_size);
}

static bool install(Emission *g, MachineCode *code) {
    const Assembler *a = assembler_of(g);
    code->size = assembler_size(a);
    code->code = code_memory_allocate(code->size);
    uint8_t *bytes = code->code ? malloc(code->size) : NULL;
    if (!bytes) return false;
    assembler_link(a, bytes, code->code);
    bool is_installed = code_memory_install(code->code, bytes, code->size);
    free(bytes);

    char *start = code->code;
    for (int i = 0; i < g->allocator.graph->label_count; i++) g->maps.block_addresses[i] = start + label_offset(a, i);
    for (int i = 0; i < ENTRY_KIND_COUNT; i++) {
        if (g->entry_labels[i]) code->entries[i] = (RoutineEntry *)(start + label_offset(a, g->entry_labels[i]));
    }
    code->enter_at = (__typeof__(code->enter_at))(start + label_offset(a, g->enter_at));
    return is_installed;
}

static void emission_free(Emission *g) {
    allocator_free(&g->allocator);
    vector_free(&g->stack_adjustments);
    free(g->exit_labels);
}

bool machine_generate(const Graph *graph, void *owner, MachineCode *code, MachineMaps maps) {
    __attribute__((cleanup(emission_free)))
    Emission g = {.maps = maps, .exit_labels = calloc(graph->exits.count, sizeof(int))};
    if (!g.exit_labels || !allocator_start(&g.allocator, graph)) return false;
    emit_graph(&g, owner);
    return !assembler_of(&g)->lacks_memory && install(&g, code);
}
