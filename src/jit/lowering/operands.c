// What all instructions have in common: finding their operands, disposing of their result, and falling back on the
// interpreter's handler.
#include "jit/lowering/lowering.h"

static Operand present_operand(Builder *b, int index, bool is_consumed) {
    Operand operand = register_operand(b, index, is_consumed);
    known_as(b, operand_value(b, operand), MAY_BE_PRESENT);
    return operand;
}

void read_operands(Builder *b, Sources sources) {
    const Instruction *ip = b->ip;
    b->left = b->right = b->third = (Operand){0};
    b->result = b->method = (Slot){0};
    b->listed_count = 0;
    if (sources == READS_NOTHING) return;
    if (sources == READS_CALL_SLOTS) {
        b->left = register_operand(b, ip->d, true);
        b->right = present_operand(b, ip->d + 1, true);
        return;
    }
    b->left = present_operand(b, ip->b, owns_operand(ip, sources == READS_CALLEE ? LISTED_OPERANDS : LEFT));
    if (sources == READS_B_K) b->right = constant_operand(literal(b, ip->constant));
    if (sources == READS_B_C || sources == READS_B_C_D) b->right = present_operand(b, ip->c, owns_operand(ip, RIGHT));
    if (sources == READS_B_C_D) b->third = present_operand(b, ip->d, owns_operand(ip, THIRD));
}

void read_listed(Builder *b) {
    const Instruction *ip = b->ip;
    b->listed_count = ip->c;
    for (int i = 0; i < ip->c; i++) {
        b->listed[i] = ip->operation == DO_CALL_SLOTS ? present_operand(b, ip->d + 2 + i, true)
                                                      : present_operand(b, ip->operands[i], owns_operand(ip, i));
    }
}

// A constant that was lent to an instruction is of no use after it.
void drop_operands(Builder *b) {
    for (int i = 0; i < b->listed_count; i++) operand_drop(b, &b->listed[i]);
    operand_drop(b, &b->left);
    operand_drop(b, &b->right);
    operand_drop(b, &b->third);
    for (int i = slot_of_register(b, (int)b->scope->routine->variable_count); i < b->scope->slot_end; i++) {
        if (slot_at(b, i)->holding == HELD_LENT) *slot_at(b, i) = (Slot){0};
    }
}

void lend_double(Builder *b, Ref number) {
    lend(b, b->routine->jit->boxes_at_once ? box_double(b, number, EXIT_SURPRISED) : number);
}

void deliver(Builder *b) {
    const Instruction *ip = b->ip;
    drop_operands(b);
    Delivery delivery = instruction_delivery(ip);
    bool is_discarded = delivery == TO_CALL_RESULT && (ip->flags & RESULT_IS_DISCARDED);
    if (delivery == TO_NOWHERE || is_discarded) {
        if (b->result.value) let_go(b, b->result);
    } else if (delivery == TO_CALL_SLOTS) {
        register_write(b, ip->a, b->method.value ? b->method : borrowed(literal(b, VALUE_EMPTY)));
        register_write(b, ip->a + 1, b->result);
    } else if (delivery == TO_BRANCH) {
        Condition condition = ip->flags & JUMPS_IF_FALSE ? IF_NOT_EQUAL : IF_EQUAL;
        go_to_if(b, condition, b->result.value, literal(b, VALUE_TRUE), instruction_at(ip, ip->number));
    } else {
        register_write(b, ip->a, b->result);
    }
}

// Calls

static int32_t guard_no_error(Builder *b, Ref result, Completion completion) {
    drop_operands(b);
    int32_t exit = add_exit(b, EXIT_RETURNED, completion, result);
    guard_with(b, exit, IF_NOT_EQUAL, result, word(b, (int64_t)VALUE_ERROR.bits));
    return exit;
}

void take_leaf_result(Builder *b, Ref result) {
    guard_no_error(b, result, COMPLETES_PLAINLY);
    b->result = counted(known_as(b, result, MAY_BE_PRESENT));
}

static int32_t follow_any_error(Builder *b, Ref result, Completion completion) {
    drop_operands(b);
    follow_if_call_raised(b, result, completion);
    return add_exit(b, EXIT_RETURNED, completion, result);
}

void take_result(Builder *b, Ref result, Completion completion, bool polls) {
    int32_t exit = (expects_exceptions(b) ? follow_any_error : guard_no_error)(b, result, completion);
    guard_unspoilt(b, exit);
    if (polls) guard_with(b, exit, IF_EQUAL, load_interrupts(b), word(b, 0));
    if (completion == COMPLETES_INITIALIZER) guard_with(b, exit, IF_EQUAL, result, literal(b, VALUE_NONE));
    if (completion == COMPLETES_OPERATOR) guard_with(b, exit, IF_NOT_EQUAL, result, literal(b, VALUE_NOT_IMPLEMENTED));
    if (completion == COMPLETES_TRUTH) {
        guard_with(b, exit, IF_EQUAL, test(b, IF_NOT_EQUAL, result, literal(b, VALUE_FALSE)), result);
    }
    b->result = counted(known_as(b, result, completion == COMPLETES_TRUTH ? MAY_BE_BOOL : MAY_BE_PRESENT));
}

// Stores

void guess_old_value(Builder *b, Ref old, Ref replacement) {
    if (kinds_of(b, replacement) & ~MAY_BE_NUMBER || kinds_of(b, old) & MAY_BE_EMPTY) return;
    if (b->loop_depth > 0 && may_guess(b)) guard_kinds(b, old, MAY_BE_NUMBER);
}

void overwrite_field(Builder *b, Operand *object, int64_t offset, unsigned old_kinds, Operand *value) {
    prepare_field(b, *value);
    Slot *field = virtual_field(b, operand_value(b, *object), offset);
    if (field) {
        Slot replacement = operand_move(b, value);
        let_go(b, *field);
        *field = replacement;
        return;
    }
    Ref base = operand_boxed(b, *object), replacement = operand_boxed(b, *value);
    Ref old = field_read(b, base, offset, old_kinds);
    guess_old_value(b, old, replacement);
    store(b, base, offset, sizeof(Value), operand_take(b, value));
    let_go(b, counted(old));
}

bool may_meet_extensions(Builder *b) {
    if (!extensions_are_loaded) depend_on(b, &extensions_are_loaded);
    return extensions_are_loaded;
}

// Steps

static Facts facts_of_result(const Instruction *ip) {
    switch (instruction_family(ip)) {
        case DO_BUILD_LIST: return facts_of_object(&list_type);
        case DO_BUILD_SET: return facts_of_object(&set_type);
        case DO_BUILD_MAP:
        case DO_BUILD_CONST_KEY_MAP: return facts_of_object(&dict_type);
        case DO_MAKE_FUNCTION: return facts_of_object(&function_type);
        case DO_NOT:
        case DO_CONTAINS:
        case DO_CHECK_EXC_MATCH: return facts_of_kinds(MAY_BE_BOOL);
        default: return NO_FACTS;
    }
}

static void forget_register(Builder *b, int index, Facts facts) {
    *slot_at(b, slot_of_register(b, index)) = framed(facts);
}

static void forget_unpacked(Builder *b, const Instruction *unpack) {
    for (int i = 0; i < unpack->c; i++) forget_register(b, unpack->operands[i], facts_of_kinds(MAY_BE_PRESENT));
}

// Which of the slots above the site's depth it leaves filled cannot be told, so all are taken to be.
static void forget_what_is_written(Builder *b) {
    const Instruction *ip = b->ip;
    Operation family = instruction_family(ip);
    int first = (int)b->scope->routine->variable_count + b->site->depth;
    if (family >= DO_FIRST_GENERAL || family == DO_ENTER_WITH) first = MIN(first, ip->b);
    for (int i = slot_of_register(b, first); i < b->scope->slot_end; i++) *slot_at(b, i) = framed(NO_FACTS);
    if (family == DO_DELETE_FAST) forget_register(b, ip->number, NO_FACTS);
    if (family >= DO_UNPACK_2 && family <= DO_UNPACK_4) forget_unpacked(b, ip);
    if (family == DO_FOR_ITER || !strstr(operation_facts[family].listing, "$a =")) return;
    forget_register(b, ip->a, facts_of_result(ip));
}

// A loop that has ended has no iterator, and one that made a pair has filled the UNPACK's targets.
static void follow_loop_step(Builder *b, Ref next, int32_t exit, bool has_ended) {
    const Instruction *ip = b->ip, *body = next_of(ip), *end = instruction_at(ip, ip->exit);
    Slot *iterator = slot_at(b, slot_of_register(b, ip->b)), kept = *iterator;
    *iterator = (Slot){0};
    if (has_ended) {
        guard_with(b, exit, IF_EQUAL, next, ADDRESS(b, end));
        go_to(b, end);
        return;
    }
    go_to_if(b, IF_EQUAL, next, ADDRESS(b, end), end);
    *iterator = kept;
    forget_register(b, ip->a, facts_of_kinds(MAY_BE_PRESENT));
    if (body->operation != DO_UNPACK_2) {
        guard_with(b, exit, IF_EQUAL, next, ADDRESS(b, body));
        return;
    }
    go_to_if(b, IF_EQUAL, next, ADDRESS(b, body), body);
    guard_with(b, exit, IF_EQUAL, next, ADDRESS(b, next_of(body)));
    forget_unpacked(b, body);
    go_to(b, next_of(body));
}

void end_loop_by_outcome(Builder *b) {
    Ref frame = frame_address(b, b->scope);
    Ref next = call_prepared(b, NODE_CALL, ADDRESS(b, step_end_loop),
                             REFS(thread_pointer(b), frame, ADDRESS(b, b->ip), b->result.value));
    int32_t exit = add_exit(b, EXIT_STEPPED, COMPLETES_PLAINLY, next);
    guard_unspoilt(b, exit);
    follow_loop_step(b, next, exit, true);
}

void lower_step(Builder *b, bool ends_loop) {
    Instruction *ip = b->ip;
    prepare_step(b);
    Ref function = ADDRESS(b, step_functions[ip->operation]);
    if (instruction_has_paths(ip)) {
        Ref operation = load_afresh(b, ADDRESS(b, ip), FIELD(Instruction, operation));
        function = load_item(b, ADDRESS(b, step_functions), 0, sizeof(StepFunction *), operation);
    }
    Ref next =
        call_prepared(b, NODE_CALL, function, REFS(thread_pointer(b), frame_address(b, b->scope), ADDRESS(b, ip)));
    if (expects_exceptions(b) && ip->operation == DO_RAISE_VARARGS) {
        follow_exception(b);
        return;
    }
    if (expects_exceptions(b)) follow_if_step_raised(b, next);
    forget_what_is_written(b);
    int32_t exit = add_exit(b, EXIT_STEPPED, COMPLETES_PLAINLY, next);
    if (ip->operation == DO_RAISE_VARARGS) {
        leave_with(b, exit);
        return;
    }
    guard_unspoilt(b, exit);
    if (instruction_family(ip) == DO_FOR_ITER) {
        follow_loop_step(b, next, exit, ends_loop);
        return;
    }
    guard_with(b, exit, IF_NOT_EQUAL, next, word(b, 0));
    const Instruction *target = jump_target_of(ip);
    if (target) go_to_if(b, IF_EQUAL, next, ADDRESS(b, target), target);
}
