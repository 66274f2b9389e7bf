// The nodes that compute, load and store. Each becomes a few instructions.
#include "jit/x64/emission.h"

// Memory

static Place place_of(Emission *g, const Node *access, Ref index) {
    const Node *base = node_in(g, access->inputs[0]);
    bool is_absolute = node_is_constant(base) && fits_int32(base->constant + access->constant);
    Place place = is_absolute ? in_memory(NO_REGISTER, base->constant + access->constant)
                              : in_memory(use(g, access->inputs[0], RDX), access->constant);
    if (!index) return place;
    place.index = (int8_t)use(g, index, RAX);
    place.scale = access->scale;
    if (place.index != RAX) return place;
    emit_instruction(assembler_of(g), X64_LEA, WORD, RDX, place);
    return in_memory(RDX, 0);
}

static void emit_load(Emission *g, const Node *node) {
    Place place = place_of(g, node, node->inputs[1]);
    Ref index = node->inputs[1];
    int target = define(g, index && is_last_use(&g->allocator, index) ? index : node->inputs[0]);
    if (node->detail <= sizeof(int16_t)) {
        Opcode opcode = node->detail == 1 ? X64_LOAD_BYTE : X64_LOAD_HALF;
        emit_instruction(assembler_of(g), opcode, sizeof(int32_t), target, place);
    } else {
        emit_instruction(assembler_of(g), X64_MOV, node->detail, target, place);
    }
}

static void emit_store(Emission *g, const Node *node) {
    Place place = place_of(g, node, node->inputs[2]);
    if (node->kind == NODE_INCREASE) {
        emit_immediate(assembler_of(g), X64_ADD, node->detail, place, immediate_of(g, node->inputs[1]));
    } else if (is_immediate(g, node->inputs[1])) {
        emit_store_immediate(assembler_of(g), node->detail, place, immediate_of(g, node->inputs[1]));
    } else {
        int value = use(g, node->inputs[1], RAX);
        emit_instruction(assembler_of(g), node->detail == 1 ? X64_STORE_BYTE : X64_STORE, node->detail, value, place);
    }
}

// Arithmetic

static void emit_with_immediate(Emission *g, const Node *node, Opcode opcode) {
    Assembler *a = assembler_of(g);
    int32_t right = immediate_of(g, node->inputs[1]);
    int left = use(g, node->inputs[0], RAX), target = define(g, node->exit ? NO_REF : node->inputs[0]);
    if (opcode == X64_IMUL) {
        emit_multiply_immediate(a, target, left, right);
    } else if (node->kind == NODE_ADD) {
        emit_instruction(a, X64_LEA, WORD, target, in_memory(left, right));
    } else {
        emit_move(a, target, left);
        emit_immediate(a, opcode, WORD, in_register(target), right);
    }
}

static void emit_with_register(Emission *g, const Node *node, Opcode opcode) {
    Ref first = node->inputs[0], second = node->inputs[1];
    bool is_float = node_is_float(node);
    // Which of two NaNs a float operation gives depends on their order.
    if (!is_float && opcode != X64_SUB && is_last_use(&g->allocator, second)) {
        first = second;
        second = node->inputs[0];
    }
    int right = use(g, second, is_float ? XMM15 : RDX), left = use(g, first, is_float ? XMM14 : RAX);
    int target = define(g, node->exit ? NO_REF : first);
    emit_move(assembler_of(g), target, left);
    emit_between(g, opcode, target, right);
}

// An exit may need an operand as it was, so a checked operation reuses no register.
static void emit_arithmetic(Emission *g, const Node *node, Opcode opcode) {
    const Node *right = node_in(g, node->inputs[1]);
    if (node->kind == NODE_AND && node_is_constant(right) && right->constant == UINT32_MAX) {
        int left = use(g, node->inputs[0], RAX);
        emit_instruction(assembler_of(g), X64_MOV, sizeof(uint32_t), define(g, node->inputs[0]), in_register(left));
        return;
    }
    (is_immediate(g, node->inputs[1]) ? emit_with_immediate : emit_with_register)(g, node, opcode);
    if (node->exit) jump_to_exit(g, CC_OVERFLOW, node);
}

static void emit_shift_by(Emission *g, const Node *node, GroupOpcode opcode, int count) {
    int source = use(g, node->inputs[0], RAX), target = define(g, node->inputs[0]);
    emit_move(assembler_of(g), target, source);
    emit_shift(assembler_of(g), opcode, target, count);
}

static void emit_shifting(Emission *g, const Node *node, GroupOpcode opcode) {
    if (is_immediate(g, node->inputs[1])) {
        emit_shift_by(g, node, opcode, immediate_of(g, node->inputs[1]));
        return;
    }
    int source = use(g, node->inputs[0], RAX), count = use(g, node->inputs[1], RDX);
    emit_variable_shift(assembler_of(g), opcode, define(g, node->inputs[0]), source, count);
}

// These two work on RAX and RDX, and leave the result in one of them.
static void emit_long_operation(Emission *g, const Node *node, GroupOpcode opcode, int result) {
    Assembler *a = assembler_of(g);
    emit_move(a, RAX, use(g, node->inputs[0], RAX));
    int target = define(g, NO_REF), right = use(g, node->inputs[1], target);
    if (opcode == X64_DIV) emit_load_constant(a, RDX, 0);
    emit_group(a, opcode, in_register(right));
    emit_move(a, target, result);
}

static void emit_tag(Emission *g, const Node *node) {
    int8_t number = (int8_t)use(g, node->inputs[0], RAX);
    emit_instruction(assembler_of(g), X64_LEA, WORD, define(g, node->inputs[0]),
                     (Place){false, number, number, 1, TAG_INT});
}

// Floats; object/value.h has the encoding.

static const uint64_t float_bias = FLOAT_BIAS;
// These are read as whole vectors.
static const _Alignas(2 * WORD) int64_t sign_bit[2] = {INT64_MIN}, other_bits[2] = {INT64_MAX};

static void emit_sign_change(Emission *g, const Node *node, Opcode opcode, const int64_t *mask) {
    Assembler *a = assembler_of(g);
    int source = use(g, node->inputs[0], XMM14), target = define(g, node->inputs[0]);
    emit_move(a, target, source);
    emit_instruction(a, opcode, FLOAT_OPERANDS, target, place_of_global(a, mask, RAX));
}

// These instructions keep half of their target, so that is first written whole, lest they wait for it.
static void emit_square_root(Emission *g, const Node *node) {
    int source = use(g, node->inputs[0], XMM14), target = define(g, node->inputs[0]);
    emit_move(assembler_of(g), target, source);
    emit_between(g, X64_SQRTSD, target, target);
}

static void emit_from_integer(Emission *g, const Node *node) {
    int source = use(g, node->inputs[0], RAX), target = define(g, NO_REF);
    emit_between(g, X64_XORPS, target, target);
    emit_instruction(assembler_of(g), X64_CVTSI2SD, WORD, target, in_register(source));
}

static void emit_truncate(Emission *g, const Node *node) {
    int source = use(g, node->inputs[0], XMM14);
    emit_instruction(assembler_of(g), X64_CVTTSD2SI, WORD, define(g, NO_REF), in_register(source));
}

static void emit_unbox(Emission *g, const Node *node) {
    Assembler *a = assembler_of(g);
    emit_rotate_right(a, RAX, use(g, node->inputs[0], RAX), FLOAT_ROTATION);
    emit_instruction(a, X64_SUB, WORD, RAX, place_of_global(a, &float_bias, RDX));
    emit_instruction(a, X64_MOVQ_TO_FLOAT, WORD, define(g, NO_REF), in_register(RAX));
}

static void emit_box(Emission *g, const Node *node) {
    Assembler *a = assembler_of(g);
    int number = use(g, node->inputs[0], XMM15), target = define(g, NO_REF);
    emit_instruction(a, X64_MOVQ_FROM_FLOAT, WORD, number, in_register(target));
    emit_instruction(a, X64_ADD, WORD, target, place_of_global(a, &float_bias, RAX));
    emit_shift(a, X64_ROL, target, FLOAT_ROTATION);
    emit_instruction(a, X64_LEA, sizeof(int32_t), RAX, in_memory(target, -TAG_FLOAT));
    emit_immediate(a, X64_TEST, WORD, in_register(RAX), TAG_NUMBER_MASK);
    jump_to_exit(g, CC_NOT_EQUAL, node);
    emit_between(g, X64_UCOMISD, number, number);
    jump_to_exit(g, CC_PARITY, node);
}

// Conditions

// Comparing with a NaN sets the flags of both "below" and "equal", and parity too. So the operands are swapped, to ask
// for "above", which it does not satisfy.
static ConditionCode compare_doubles(Emission *g, const Node *node) {
    Assembler *a = assembler_of(g);
    int left = use(g, node->inputs[0], XMM14), right = use(g, node->inputs[1], XMM15);
    emit_between(g, X64_UCOMISD, right, left);
    Condition condition = node->detail & ~1;
    if (condition != IF_EQUAL) return (condition == IF_LESS ? CC_ABOVE : CC_ABOVE_EQUAL) ^ (node->detail & 1);
    // A guard that fails for a NaN does no harm.
    if (node->kind != NODE_GUARD || node->detail == IF_EQUAL) {
        Spot is_ordered = begin_skip(a, CC_NO_PARITY);
        emit_between(g, X64_TEST, RSP, RSP);
        end_skip(a, is_ordered);
    }
    return CC_EQUAL ^ (node->detail & 1);
}

bool can_join(const Emission *g, Ref load, const Node *comparison) {
    const Lifetime *lifetime = lifetime_of(&g->allocator, load);
    if (lifetime->use_count != 1 || lifetime->has_other_uses) return false;
    if (comparison->inputs[0] != load && comparison->inputs[1] != load) return false;
    int size = node_in(g, load)->detail;
    if (size == WORD) return true;
    Ref right = comparison->inputs[1];
    bool is_unsigned = comparison->detail <= IF_NOT_EQUAL || comparison->detail >= IF_BELOW;
    return is_unsigned && size != sizeof(int16_t) && is_immediate(g, right) && immediate_of(g, right) >= 0 &&
           (size > 1 || immediate_of(g, right) <= INT8_MAX);
}

ConditionCode emit_condition(Emission *g, const Node *node, Ref load) {
    static const ConditionCode codes[] = {CC_EQUAL,   CC_NOT_EQUAL, CC_LESS,        CC_GREATER_EQUAL, CC_LESS_EQUAL,
                                          CC_GREATER, CC_BELOW,     CC_ABOVE_EQUAL, CC_EQUAL,         CC_NOT_EQUAL};
    if (node_is_float(node_in(g, node->inputs[0]))) return compare_doubles(g, node);
    Assembler *a = assembler_of(g);
    Ref left = node->inputs[0], right = node->inputs[1];
    bool tests_bits = node->detail >= IF_NO_BITS;
    Place memory = load ? place_of(g, node_in(g, load), node_in(g, load)->inputs[1]) : (Place){0};
    Place first = left == load ? memory : in_register(use(g, left, RAX));
    if (is_immediate(g, right)) {
        int size = left == load ? node_in(g, load)->detail : WORD;
        emit_immediate(a, tests_bits ? X64_TEST : X64_CMP, size, first, immediate_of(g, right));
    } else if (left == load) {
        emit_instruction(a, tests_bits ? X64_TEST : X64_CMP_REVERSED, WORD, use(g, right, RAX), first);
    } else {
        Place second = right == load ? memory : in_register(use(g, right, RDX));
        emit_instruction(a, tests_bits ? X64_TEST : X64_CMP, WORD, first.base, second);
    }
    return codes[node->detail];
}

// No move changes the flags.
static void emit_choice(Emission *g, const Node *node) {
    Assembler *a = assembler_of(g);
    ConditionCode code = emit_condition(g, node, NO_REF);
    int if_so = RAX, if_not = RDX;
    if (node->kind == NODE_TEST) {
        emit_load_constant(a, if_so, (int64_t)VALUE_TRUE.bits);
        emit_load_constant(a, if_not, (int64_t)VALUE_FALSE.bits);
    } else {
        if_so = use(g, node->inputs[2], RAX);
        if_not = use(g, node->inputs[3], RDX);
    }
    int target = define(g, node->inputs[3]);
    emit_move(a, target, if_not);
    emit_between(g, X64_CMOV + code, target, if_so);
}

void emit_operation(Emission *g, const Node *node) {
    switch (node->kind) {
        case NODE_LOAD: emit_load(g, node); break;
        case NODE_STORE:
        case NODE_INCREASE: emit_store(g, node); break;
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
        case NODE_SHIFT_RIGHT_UNSIGNED: emit_shifting(g, node, X64_SHR); break;
        case NODE_MULTIPLY_HIGH: emit_long_operation(g, node, X64_MUL, RDX); break;
        case NODE_DIVIDE: emit_long_operation(g, node, X64_DIV, RAX); break;
        case NODE_REMAINDER: emit_long_operation(g, node, X64_DIV, RDX); break;
        case NODE_TAG: emit_tag(g, node); break;
        case NODE_UNTAG: emit_shift_by(g, node, X64_SAR, 1); break;
        case NODE_FLOAT_ADD: emit_arithmetic(g, node, X64_ADDSD); break;
        case NODE_FLOAT_SUBTRACT: emit_arithmetic(g, node, X64_SUBSD); break;
        case NODE_FLOAT_MULTIPLY: emit_arithmetic(g, node, X64_MULSD); break;
        case NODE_FLOAT_DIVIDE: emit_arithmetic(g, node, X64_DIVSD); break;
        case NODE_FLOAT_NEGATE: emit_sign_change(g, node, X64_XORPS, sign_bit); break;
        case NODE_FLOAT_ABSOLUTE: emit_sign_change(g, node, X64_ANDPS, other_bits); break;
        case NODE_SQUARE_ROOT: emit_square_root(g, node); break;
        case NODE_FROM_INTEGER: emit_from_integer(g, node); break;
        case NODE_TRUNCATE: emit_truncate(g, node); break;
        case NODE_UNBOX: emit_unbox(g, node); break;
        case NODE_BOX: emit_box(g, node); break;
        case NODE_TEST:
        case NODE_SELECT: emit_choice(g, node); break;
        default: UNREACHABLE();
    }
}
