// The instructions without paths that are worth more than a call of their step function.
#include "jit/lowering/lowering.h"

// Moving values

static void lower_move(Builder *b, bool is_consumed) {
    Operand source = register_operand(b, b->ip->b, is_consumed);
    register_write(b, b->ip->a, operand_move(b, &source));
}

static void lower_swap(Builder *b) {
    Slot first = slot_remove(b, slot_of_register(b, b->ip->a)), second = slot_remove(b, slot_of_register(b, b->ip->b));
    register_write(b, b->ip->a, second);
    register_write(b, b->ip->b, first);
}

static void lower_take_local(Builder *b) {
    Slot taken = slot_remove(b, slot_of_register(b, b->ip->b));
    *slot_at(b, slot_of_register(b, b->ip->b)) = borrowed(literal(b, VALUE_EMPTY));
    register_write(b, b->ip->a, taken);
}

static void lower_delete_local(Builder *b) {
    guard_kinds(b, register_read(b, b->ip->number), MAY_BE_PRESENT);
    register_write(b, b->ip->number, borrowed(literal(b, VALUE_EMPTY)));
}

// Cells

static Ref cell_in(Builder *b, int index) { return known_as(b, register_read(b, index), MAY_BE_OBJECT); }

static void lower_load_cell(Builder *b) {
    lend(b,
         guard_kinds(b, field_read(b, cell_in(b, b->ip->b), offsetof(Cell, value), MAY_BE_ANYTHING), MAY_BE_PRESENT));
    deliver(b);
}

static void lower_store_cell(Builder *b) {
    read_operands(b, READS_B);
    cell_in(b, b->ip->c);
    Operand cell = register_operand(b, b->ip->c, false);
    overwrite_field(b, &cell, offsetof(Cell, value), MAY_BE_ANYTHING, &b->left);
    drop_operands(b);
}

static void lower_end_send(Builder *b) {
    Slot returned = slot_remove(b, slot_of_register(b, b->ip->b + 1));
    let_go(b, slot_remove(b, slot_of_register(b, b->ip->b)));
    register_write(b, b->ip->a, returned);
}

static void lower_make_cell(Builder *b) {
    Operand variable = register_operand(b, b->ip->number, true);
    reserve_virtual(b);
    prepare_field(b, variable);
    Slot value = operand_move(b, &variable);
    Ref cell = virtual_new(b, (Blueprint){&cell_type, .size = sizeof(Cell), SPACE_COLLECTED, 1}, &value);
    *slot_at(b, variable.slot) = counted(cell);
}

static void lower_closure_copy(Builder *b) {
    Ref function = slot_read(b, b->scope->first_slot);
    Value known = literal_of(b, function);
    Ref closure = is_empty(known) ? load_fixed(b, function, FIELD(Function, closure)) : NO_REF;
    for (int i = 0; i < b->ip->c; i++) {
        Ref cell = closure ? load_fixed(b, closure, tuple_item_offset(i), sizeof(Value))
                           : literal(b, tuple_items(as_function(known)->closure)[i]);
        register_write(b, b->ip->a + i, borrowed(known_as(b, cell, MAY_BE_OBJECT)));
    }
}

// Control

static void lower_none_test(Builder *b, Condition condition) {
    read_operands(b, READS_B);
    Ref value = left(b);
    if (is_phantom(b, value) || is_double(b, value)) value = literal(b, VALUE_TRUE);
    drop_operands(b);
    go_to_if(b, condition, value, literal(b, VALUE_NONE), jump_target_of(b->ip));
}

// Where the interpreter has seen several types, or has no path for what it saw.
static Ref test_any_truth(Builder *b) {
    Ref value = left(b);
    const Type *type = known_type(b, value);
    if (type == &bool_type) return value;
    if (type == &none_type) return literal(b, VALUE_FALSE);
    if (kinds_of(b, value) == MAY_BE_FLOAT) {
        return compare_doubles(b, OP_NOT_EQUAL, as_double(b, value), graph_double(&b->graph, 0));
    }
    if (type && !type->table->truth && !type->table->length) return literal(b, VALUE_TRUE);
    if (current_lesson(b)->surprises >= DOUBTS_FEEDBACK || b->ip->c || (type && (type->flags & TYPE_HEAP))) {
        return NO_REF;
    }
    value = boxed(b, value);
    Fork fork = fork_begin(b);
    int32_t is_none = branch_off(b, IF_EQUAL, value, literal(b, VALUE_NONE));
    int32_t is_true = branch_off(b, IF_EQUAL, value, literal(b, VALUE_TRUE));
    int32_t is_false = branch_off(b, IF_EQUAL, value, literal(b, VALUE_FALSE));
    int32_t is_int = branch_off(b, IF_ANY_BITS, value, word(b, TAG_INT));
    Ref truth = call_leaf(b, plain_truth, REFS(value));
    guard_for(b, EXIT_MISMATCHED, IF_NOT_LESS, truth, word(b, 0));
    fork_switch(b, &fork, truth, is_int);
    fork_switch(b, &fork, plus(b, value, -TAG_INT), is_none);
    fork_switch(b, &fork, word(b, 0), is_true);
    fork_switch(b, &fork, word(b, 1), is_false);
    return test(b, IF_NOT_EQUAL, fork_end(b, &fork, word(b, 0)), word(b, 0));
}

bool lower_truth(Builder *b) {
    Ref truth = test_any_truth(b);
    if (!truth) return false;
    const Node *node = node_of(b, truth);
    if (instruction_family(b->ip) == DO_NOT && node->kind == NODE_TEST) {
        truth = test(b, opposite_condition(node->detail), node->inputs[0], node->inputs[1]);
    } else if (instruction_family(b->ip) == DO_NOT) {
        truth = test(b, IF_NOT_EQUAL, truth, literal(b, VALUE_TRUE));
    }
    lend(b, truth);
    return true;
}

// Sequences

Ref virtual_tuple(Builder *b, const Slot *items, int count) {
    enum { LENGTH_IS_RAW = 1 };
    Slot fields[MOST_FIELDS] = {borrowed(literal(b, small_int(count)))};
    memcpy(fields + 1, items, (size_t)count * sizeof(Slot));
    Blueprint blueprint = {&tuple_type, .size = (uint16_t)tuple_item_offset(count), SPACE_COLLECTED,
                           (uint8_t)(1 + count), LENGTH_IS_RAW};
    return virtual_new(b, blueprint, fields);
}

static void lower_small_tuple(Builder *b) {
    read_listed(b);
    reserve_virtual(b);
    for (int i = 0; i < b->listed_count; i++) {
        if (!is_virtual(b, operand_value(b, b->listed[i]))) prepare_field(b, b->listed[i]);
    }
    Slot items[LISTED_OPERANDS];
    for (int i = 0; i < b->listed_count; i++) items[i] = operand_move(b, &b->listed[i]);
    lend(b, virtual_tuple(b, items, b->listed_count));
    deliver(b);
}

// The guess is that it is a tuple, unless the interpreter has seen otherwise.
static bool lower_unpack(Builder *b) {
    const Instruction *ip = b->ip;
    read_operands(b, READS_B);
    Type *type = known_type(b, left(b));
    if (!type && may_guess(b) && !(ip->number & SAW_OTHER)) type = ip->number & SAW_LIST ? &list_type : &tuple_type;
    if ((type != &tuple_type && type != &list_type) || expects_exceptions(b)) return false;
    guard_for(b, EXIT_RAISING, IF_EQUAL, untagged(b, read_length(b, guard_type(b, left(b), type))), word(b, ip->c));
    Slot items[LISTED_OPERANDS];
    for (int i = 0; i < ip->c; i++) {
        Ref item = type == &tuple_type ? field_read(b, left(b), tuple_item_offset(i), MAY_BE_PRESENT)
                                       : load_item(b, LOAD(b, left(b), List, items), 0, sizeof(Value), word(b, i));
        items[i] = borrowed(known_as(b, item, MAY_BE_PRESENT));
    }
    drop_operands(b);
    for (int i = 0; i < ip->c; i++) register_write(b, ip->operands[i], items[i]);
    return true;
}

static List *allocate_list(size_t length) { return list_allocate(length); }

static bool lower_build_list(Builder *b) {
    const Instruction *ip = b->ip;
    if (ip->c > MOST_LAID_OUT_ARGUMENTS) return false;
    b->listed_count = ip->c;
    for (int i = 0; i < ip->c; i++) b->listed[i] = register_operand(b, ip->b + i, true);
    for (int i = 0; i < ip->c; i++) operand_boxed(b, b->listed[i]);
    Ref list = call_leaf(b, allocate_list, REFS(word(b, ip->c)));
    guard_outcome(b, EXIT_PLANNED, list, VALUE_EMPTY);
    for (int i = 0; i < ip->c; i++) {
        store_unshared(b, LOAD(b, list, List, items), i * (int64_t)sizeof(Value), sizeof(Value),
                       operand_take(b, &b->listed[i]));
    }
    b->result = counted(known_to_satisfy(b, list, facts_of_object(&list_type)));
    deliver(b);
    return true;
}

static bool lower_empty_dict(Builder *b) {
    if (b->ip->c > 0) return false;
    take_leaf_result(b, call_leaf(b, dict_new, REFS(thread_pointer(b))));
    known_to_satisfy(b, b->result.value, facts_of_object(&dict_type));
    deliver(b);
    return true;
}

static void lower_list_append(Builder *b) {
    read_operands(b, READS_B);
    lower_append(b, known_to_satisfy(b, register_read(b, b->ip->c), facts_of_object(&list_type)), &b->left);
    drop_operands(b);
}

// An instruction that leaves its frame has no step function, so it is lowered however often it has been surprised.
static bool lower_leaving(Builder *b) {
    switch (b->ip->operation) {
        case DO_RETURN:
            read_operands(b, READS_B);
            lower_return(b, b->left);
            return true;
        case DO_RETURN_CONSTANT: lower_return(b, constant_operand(literal(b, b->ip->constant))); return true;
        case DO_START_GENERATOR: lower_generator_start(b); return true;
        case DO_YIELD: lower_yield(b); return true;
        case DO_RERAISE: lower_reraise(b); return true;
        default: return false;
    }
}

static bool lower_guessing(Builder *b) {
    switch (b->ip->operation) {
        case DO_CHECK_BOUND: guard_kinds(b, register_read(b, b->ip->b), MAY_BE_PRESENT); return true;
        case DO_LOAD_CELL: lower_load_cell(b); return true;
        case DO_DELETE_FAST: lower_delete_local(b); return true;
        case DO_LIST_APPEND: lower_list_append(b); return true;
        default: return false;
    }
}

static bool lower_call_by_slots(Builder *b) {
    if (b->ip->c + 2 > MOST_LAID_OUT_ARGUMENTS) return false;
    read_operands(b, READS_CALL_SLOTS);
    read_listed(b);
    return lower_known_call(b);
}

static bool deliver_if(Builder *b, bool is_lowered) {
    if (is_lowered && b->is_reachable) deliver(b);
    return is_lowered;
}

bool lower_plain(Builder *b) {
    const Instruction *ip = b->ip;
    read_operands(b, READS_NOTHING);
    switch (ip->operation) {
        case DO_MOVE: lower_move(b, true); break;
        case DO_COPY: lower_move(b, false); break;
        case DO_COPY_CONSTANT: register_write(b, ip->a, borrowed(literal(b, ip->constant))); break;
        case DO_LEND_CONSTANT: register_write(b, ip->a, (Slot){literal(b, ip->constant), HELD_LENT}); break;
        case DO_RELEASE: let_go(b, slot_remove(b, slot_of_register(b, ip->b))); break;
        case DO_SWAP: lower_swap(b); break;
        case DO_TAKE_LOCAL: lower_take_local(b); break;
        case DO_STORE_CELL: lower_store_cell(b); break;
        case DO_MAKE_CELL: lower_make_cell(b); break;
        case DO_COPY_CLOSURE: lower_closure_copy(b); break;
        case DO_JUMP_IF_NONE: lower_none_test(b, IF_EQUAL); break;
        case DO_JUMP_IF_NOT_NONE: lower_none_test(b, IF_NOT_EQUAL); break;
        case DO_END_SEND: lower_end_send(b); break;
        case DO_SMALL_TUPLE: lower_small_tuple(b); break;
        case DO_UNPACK_2:
        case DO_UNPACK_3:
        case DO_UNPACK_4: return lower_unpack(b);
        case DO_BUILD_LIST: return lower_build_list(b);
        case DO_PUSH_EXC_INFO:
        case DO_POP_EXCEPT:
        case DO_CHECK_EXC_MATCH:
        case DO_WITH_EXCEPT_START: return lower_handling(b);
        case DO_MAKE_FUNCTION: return lower_make_function(b);
        case DO_BUILD_CONST_KEY_MAP: return lower_keyed_dict(b);
        case DO_BUILD_MAP: return lower_empty_dict(b);
        case DO_CALL_SLOTS: return deliver_if(b, lower_call_by_slots(b));
        case DO_SEND: return deliver_if(b, lower_send(b));
        case DO_ENTER_WITH: return deliver_if(b, lower_with(b));
        default: return lower_leaving(b) || (may_guess(b) && lower_guessing(b));
    }
    return true;
}
