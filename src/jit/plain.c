// The PLAIN instructions that are worth more than a call of their step function.
#include "jit/lowering.h"
#include "vm/paths/step.h"

static void lower_move(Builder *b, bool is_consumed) {
    read_operands(b, READS_NOTHING);
    Operand source = operand_read(b, b->ip->b, is_consumed);
    if (!(b->ip->flags & RESULT_IS_TEMPORARY)) source.value = boxed(b, source.value);
    b->result = (Operand){source.value, -1, operand_has_count(b, &source)};
    if (is_consumed) register_forget(b, b->ip->b);
    register_write(b, b->ip->a, b->result);
}

static void lower_swap(Builder *b) {
    Operand first = operand_read(b, b->ip->a, true), second = operand_read(b, b->ip->b, true);
    first.is_owned = operand_has_count(b, &first);
    second.is_owned = operand_has_count(b, &second);
    register_write(b, b->ip->a, second);
    register_write(b, b->ip->b, first);
}

static void lower_release(Builder *b) {
    Operand operand = operand_read(b, b->ip->b, true);
    operand_drop(b, &operand);
}

static Ref cell_in(Builder *b, int index) { return known_as(b, register_read(b, index), MAY_BE_OBJECT); }

static void lower_load_cell(Builder *b) {
    read_operands(b, READS_NOTHING);
    b->result = borrowed(load_value(b, cell_in(b, b->ip->b), offsetof(Cell, value), MAY_BE_ANYTHING));
    guard_kinds(b, b->result.value, MAY_BE_PRESENT);
    deliver(b, TO_REGISTER);
}

static void lower_store_cell(Builder *b) {
    read_operands(b, READS_B);
    box_operands(b);
    Ref cell = cell_in(b, b->ip->c), old = load_value(b, cell, offsetof(Cell, value), MAY_BE_ANYTHING);
    STORE(b, cell, Cell, value, operand_take(b, &b->left));
    add_release(b, old);
}

static void lower_closure_copy(Builder *b) {
    Ref closure = LOAD(b, LOAD(b, frame_pointer(b), Frame, function), Function, closure);
    for (int i = 0; i < b->ip->c; i++) {
        int64_t offset = (int64_t)(offsetof(Tuple, items) + (size_t)i * sizeof(Value));
        register_write(b, b->ip->a + i, borrowed(load_value(b, closure, offset, MAY_BE_OBJECT)));
    }
}

static int target_block(const Builder *b) { return block_at(b, instruction_at(b->ip, b->ip->number)); }

static void lower_jump(Builder *b, bool polls) {
    settle(b, b->site->depth);
    if (polls) guard_no_interrupt(b);
    jump(b, target_block(b));
}

static void lower_none_test(Builder *b, Condition condition) {
    settle(b, b->site->depth);
    read_operands(b, READS_B);
    box_operands(b);
    operand_drop(b, &b->left);
    branch(b, condition, b->left.value, literal(b, VALUE_NONE), target_block(b));
}

// The guess is that it is a tuple.
static void lower_unpack(Builder *b) {
    const Instruction *ip = b->ip;
    read_operands(b, READS_B);
    box_operands(b);
    guard_type(b, b->left.value, &tuple_type);
    guard(b, IF_EQUAL, LOAD(b, b->left.value, Tuple, length), word(b, ip->c));

    bool may_free = operand_has_count(b, &b->left);
    for (int i = 0; i < ip->c; i++)
        may_free |= !(ip->d >> i & 1) && (register_facts(b, ip->operands[i]).kinds & MAY_BE_OBJECT);
    Operand items[LISTED_OPERANDS];
    for (int i = 0; i < ip->c; i++) {
        int64_t offset = (int64_t)(offsetof(Tuple, items) + (size_t)i * sizeof(Value));
        items[i] = borrowed(load_value(b, b->left.value, offset, MAY_BE_PRESENT));
        if (may_free) result_own(b, &items[i]);
    }
    operand_drop(b, &b->left);
    for (int i = 0; i < ip->c; i++) register_write(b, ip->operands[i], items[i]);
}

static Tuple *allocate_tuple(size_t length) { return tuple_allocate(length); }

static void lower_small_tuple(Builder *b) {
    Operand items[LISTED_OPERANDS];
    read_operands(b, READS_NOTHING);
    read_listed(b, items);
    Ref tuple = call_leaf(b, ADDRESS(b, allocate_tuple), REFS(word(b, b->ip->c)));
    guard_for(b, EXIT_PLANNED, IF_NOT_EQUAL, tuple, word(b, 0));
    node_of(b, tuple)->facts = (Facts){MAY_BE_OBJECT, &tuple_type};
    for (int i = 0; i < b->ip->c; i++) {
        store(b, tuple, (int64_t)(offsetof(Tuple, items) + (size_t)i * sizeof(Value)), sizeof(Value),
              operand_take(b, &items[i]));
    }
    b->result = owned(tuple);
    deliver(b, TO_REGISTER);
}

static void lower_list_append(Builder *b) {
    read_operands(b, READS_B);
    box_operands(b);
    lower_append(b, register_read(b, b->ip->c), &b->left);
}

static void lower_return_of_register(Builder *b) {
    read_operands(b, READS_B);
    lower_return(b, b->left, b->ip->b < b->routine->variable_count ? b->ip->b : -1);
}

// An instruction that leaves its frame has no step function, so it is lowered however often it has been surprised.
static bool lower_leaving(Builder *b) {
    switch (b->ip->operation) {
        case DO_RETURN: lower_return_of_register(b); return true;
        case DO_RETURN_CONSTANT: lower_return(b, borrowed(literal(b, b->ip->constant)), -1); return true;
        case DO_START_GENERATOR: lower_generator_start(b); return true;
        case DO_YIELD: lower_yield(b); return true;
        case DO_RERAISE: leave_block(b, EXIT_PLANNED); return true;
        default: return false;
    }
}

static bool lower_guessing(Builder *b) {
    switch (b->ip->operation) {
        case DO_CHECK_BOUND: guard_kinds(b, register_read(b, b->ip->b), MAY_BE_PRESENT); return true;
        case DO_LOAD_CELL: lower_load_cell(b); return true;
        case DO_UNPACK_2:
        case DO_UNPACK_3:
        case DO_UNPACK_4: lower_unpack(b); return true;
        default: return false;
    }
}

bool lower_plain(Builder *b) {
    const Instruction *ip = b->ip;
    switch (ip->operation) {
        case DO_MOVE: lower_move(b, true); break;
        case DO_COPY: lower_move(b, false); break;
        case DO_COPY_CONSTANT: register_write(b, ip->a, borrowed(literal(b, ip->constant))); break;
        case DO_LEND_CONSTANT:
            b->registers[ip->a] = (RegisterState){literal(b, ip->constant), .holding = HELD_LENT};
            break;
        case DO_RELEASE: lower_release(b); break;
        case DO_SWAP: lower_swap(b); break;
        case DO_STORE_CELL: lower_store_cell(b); break;
        case DO_COPY_CLOSURE: lower_closure_copy(b); break;
        case DO_JUMP: lower_jump(b, false); break;
        case DO_LOOP: lower_jump(b, true); break;
        case DO_JUMP_IF_NONE: lower_none_test(b, IF_EQUAL); break;
        case DO_JUMP_IF_NOT_NONE: lower_none_test(b, IF_NOT_EQUAL); break;
        case DO_SMALL_TUPLE: lower_small_tuple(b); break;
        case DO_LIST_APPEND: lower_list_append(b); break;
        default: return lower_leaving(b) || (may_guess(b) && lower_guessing(b));
    }
    return true;
}
