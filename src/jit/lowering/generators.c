// Generators. A loop that resumes one whose code it can guess has that code inlined, with the generator's own frame
// for the scope's: each yield then stores what has changed there, and goes straight on into the loop's body. One
// that is handed to sum, any or all need not even stop at its yields, which do that function's work.
#include "jit/lowering/lowering.h"

static Ref own_generator(Builder *b) {
    return plus(b, frame_address(b, b->scope), -(int64_t)offsetof(Generator, frame));
}

void lower_generator_start(Builder *b) {
    bool is_in_line = b->state.linked_count <= b->scope->depth && can_start_in_line(b->scope->routine);
    if (b->scope->parent) {
        // Any other completion expects something that is no generator.
        if (is_in_line && b->scope->completion == COMPLETES_PLAINLY) {
            scope_deliver(b, counted(start_in_line(b)));
        } else {
            leave(b, EXIT_PLANNED);
        }
        return;
    }
    if (is_in_line) {
        add_return(b, start_in_line(b), NO_REF);
        return;
    }
    prepare_step(b);
    Ref generator = call_leaf(b, generator_start, REFS(thread_pointer(b), frame_address(b, b->scope)));
    int32_t raised = add_exit(b, EXIT_STEPPED, COMPLETES_PLAINLY, word(b, 0));
    guard_with(b, raised, IF_NOT_EQUAL, generator, word(b, (int64_t)VALUE_ERROR.bits));
    add_return(b, generator, NO_REF);
}

// Suspending and finishing

static void suspend(Builder *b) {
    if (!b->scope->parent) operand_boxed(b, b->left);
    for (int i = b->scope->first_slot; i < slot_of_register(b, b->ip->a); i++) slot_flush(b, i);
    Slot item = b->scope->parent ? operand_move(b, &b->left) : counted(operand_take(b, &b->left));
    Ref generator = own_generator(b);
    STORE(b, generator, Generator, frame.ip, ADDRESS(b, b->ip));
    STORE(b, generator, Generator, state, word(b, GENERATOR_SUSPENDED));
    if (b->state.linked_count > b->scope->depth) unlink_frame(b);
    if (b->scope->parent) {
        scope_deliver(b, item);
    } else {
        add_return(b, item.value, NO_REF);
    }
}

static int slot_of_answer(const Scope *scope) {
    return scope->parent->first_slot + 1 + instruction_of(scope->parent, scope->call)->d;
}

static void stop_at_answer(Builder *b) {
    for (int i = b->scope->first_slot; i < slot_of_register(b, b->ip->a); i++) slot_flush(b, i);
    *slot_at(b, slot_of_answer(b->scope)) = borrowed(literal(b, bool_from(b->scope->completion == COMPLETES_ANY)));
    suspend(b);
}

// The guess is that sum is given ints, and the others bools.
static void reduce_item(Builder *b) {
    Completion completion = b->scope->completion;
    if (completion == COMPLETES_SUM) {
        Ref item = guard_kinds(b, left(b), MAY_BE_INT);
        Ref total = operate_on_ints(b, OP_ADD, slot_read(b, slot_of_answer(b->scope)), item);
        *slot_at(b, slot_of_answer(b->scope)) = borrowed(total);
    } else {
        Ref item = guard_type(b, left(b), &bool_type);
        end_loop_if(b, completion == COMPLETES_ANY ? IF_EQUAL : IF_NOT_EQUAL, item, literal(b, VALUE_TRUE),
                    stop_at_answer);
        if (!b->is_reachable) return;
        read_operands(b, READS_B);
    }
    drop_operands(b);
    if (!(b->ip->flags & RESULT_IS_DISCARDED)) register_write(b, b->ip->a, borrowed(literal(b, VALUE_NONE)));
}

void lower_yield(Builder *b) {
    read_operands(b, READS_B);
    (reduces_generator(b->scope->completion) ? reduce_item : suspend)(b);
}

// A loop drops what it returns; and so does the loop's exit, if the frame's finalisers have spoilt the code.
void lower_generator_return(Builder *b, Operand *result) {
    operand_boxed(b, *result);
    prepare_call(b);
    Ref value = operand_take(b, result);
    call_prepared(b, NODE_CALL, ADDRESS(b, generator_finish), REFS(thread_pointer(b), own_generator(b)));
    b->state.linked_count--;
    if (!b->scope->parent) {
        add_return(b, value, NO_REF);
        return;
    }
    Scope *scope = scope_leave(b);
    guard_unspoilt(b, add_exit(b, EXIT_RETURNED, scope->completion, value));
    let_go(b, counted(value));
    if (reduces_generator(scope->completion)) {
        finish_inlined_call(b, scope->completion);
    } else {
        leave_the_loop(b);
    }
    b->scope = scope;
}

// Resuming

// Only a loop's resumption is inlined, and that sends None.
static void assume_waiting_at(Builder *b, const Instruction *suspension) {
    int sent = slot_of_register(b, suspension->a);
    *slot_at(b, b->scope->first_slot) = framed(facts_of_object(&function_type));
    for (int i = slot_of_register(b, 0); i < b->scope->slot_end; i++) {
        *slot_at(b, i) = i < sent ? framed(NO_FACTS) : (Slot){0};
    }
    if (suspension->flags & RESULT_IS_DISCARDED) return;
    *slot_at(b, sent) = b->scope->parent ? borrowed(literal(b, VALUE_NONE)) : framed(facts_of_kinds(MAY_BE_PRESENT));
}

// Whether it can wait within an exception handler that is not compiled.
static bool waits_in_handler(const Routine *routine, const Flow *flow) {
    for (size_t i = 0; i < routine->site_count; i++) {
        if (!flow->is_reached[i] && is_suspension(routine_instruction(routine, routine->sites[i].position))) {
            return true;
        }
    }
    return false;
}

// The last suspension is the likeliest, and the first is all that is left once the others have been ruled out.
void go_to_suspensions(Builder *b) {
    const Routine *routine = b->scope->routine;
    bool is_complete = !waits_in_handler(routine, &b->scope->flow);
    Ref waiting = LOAD(b, own_generator(b), Generator, frame.ip);
    for (size_t i = routine->site_count; b->is_reachable && i-- > 0;) {
        const Instruction *ip = instruction_of(b->scope, &routine->sites[i]);
        if (!is_suspension(ip) || !b->scope->flow.is_reached[i]) continue;
        begin_site(b, &routine->sites[i]);
        assume_waiting_at(b, ip);
        if (ip->operation == DO_START_GENERATOR && is_complete) {
            go_to(b, next_of(ip));
        } else {
            go_to_if(b, IF_EQUAL, waiting, ADDRESS(b, ip), next_of(ip));
        }
    }
    if (!b->is_reachable) return;
    leave_with(b, add_exit(b, EXIT_STEPPED, COMPLETES_PLAINLY, plus(b, waiting, WORDS_YIELD * sizeof(Value))));
}

static Routine *guess_generator_code(Builder *b, uint32_t serial) {
    Routine *routine = may_guess(b) ? routine_with_serial(serial) : NULL;
    Flow flow;
    if (!routine || !shares_home(b, routine->code) || !may_inline(b, routine, true)) return NULL;
    return find_flow(&flow, routine, routine->sites, &b->pass_arena) && !waits_in_handler(routine, &flow) ? routine
                                                                                                          : NULL;
}

static void inline_resumption(Builder *b, Ref generator, Routine *routine) {
    guard(b, IF_EQUAL, load_fixed(b, generator, FIELD(Generator, frame.routine)), ADDRESS(b, routine));
    Scope *scope = scope_enter(b, routine, COMPLETES_RESUMPTION, NULL);
    if (!scope) return;
    go_to_suspensions(b);
    scope_walk(b, scope);
}

static void drop_result_and_leave(Builder *b) {
    let_go(b, b->result);
    leave_the_loop(b);
}

// Sends it None, and then has `finish` end the path on which it has returned.
static void call_resumption(Builder *b, void (*finish)(Builder *)) {
    int waiting = register_of_generator(b->ip, COMPLETES_RESUMPTION);
    Ref generator = register_read(b, waiting);
    prepare_call(b);
    // It may be one of the inlined generators, which have only now been marked as running.
    guard(b, IF_BELOW, LOAD(b, generator, Generator, state), word(b, GENERATOR_RUNNING));
    link_generator(b, generator);
    Ref frame = plus(b, generator, offsetof(Generator, frame));
    Ref sent_to = load_afresh(b, load_afresh(b, frame, FIELD(Frame, ip)), FIELD(Instruction, a));
    store_item(b, plus(b, frame, offsetof(Frame, registers)), sizeof(Value), sent_to, literal(b, VALUE_NONE));
    Ref entry = load_afresh(b, load_afresh(b, frame, FIELD(Frame, routine)), FIELD(Routine, resumption_entry));
    take_result(b, call_prepared(b, NODE_CALL_ROUTINE, entry, REFS(frame)), COMPLETES_RESUMPTION, false);
    end_loop_if(b, IF_EQUAL, LOAD(b, register_read(b, waiting), Generator, state), word(b, GENERATOR_FINISHED), finish);
}

void lower_resume(Builder *b) {
    Routine *routine = guess_generator_code(b, b->choice.detail);
    if (routine) {
        inline_resumption(b, left(b), routine);
    } else {
        call_resumption(b, drop_result_and_leave);
    }
}

static void end_delegation(Builder *b) {
    register_write(b, b->ip->a, b->result);
    go_to(b, jump_target_of(b->ip));
}

bool lower_send(Builder *b) {
    if (b->ip->d == SAW_OTHER || !may_guess(b)) return false;
    read_operands(b, READS_B);
    Ref receiver = guard_kinds(b, boxed(b, register_read(b, b->ip->c)), MAY_BE_POINTER);
    Ref type = type_pointer(b, receiver), wanted = ADDRESS(b, &generator_type);
    guard(b, IF_EQUAL, select_if(b, IF_EQUAL, type, ADDRESS(b, &coroutine_type), wanted, type), wanted);
    guard(b, IF_BELOW, LOAD(b, receiver, Generator, state), word(b, GENERATOR_RUNNING));
    guard(b, IF_EQUAL, operand_boxed(b, b->left), literal(b, VALUE_NONE));
    call_resumption(b, end_delegation);
    return true;
}

// Reducing

// Gives the instruction that starts it; or NULL if one of its items has been a surprise.
static const Instruction *start_of_reducible(const Routine *routine) {
    const Instruction *start = NULL;
    for (const Site *site = routine->sites; site < routine->sites + routine->site_count; site++) {
        const Instruction *ip = routine_instruction(routine, site->position);
        if (ip->operation == DO_START_GENERATOR) start = ip;
        if (ip->operation == DO_YIELD && lesson_for(routine, site)->surprises) return NULL;
    }
    return start;
}

bool lower_reduction(Builder *b, Completion completion, Operand *argument) {
    bool has_hint = instruction_family(b->ip) == DO_CALL && records_argument(b->ip) && b->ip->number < 0;
    Routine *routine = has_hint ? guess_generator_code(b, -(uint32_t)b->ip->number) : NULL;
    const Instruction *start = routine ? start_of_reducible(routine) : NULL;
    if (!start) return false;
    Ref generator = guard_type(b, operand_boxed(b, *argument), &generator_type);
    guard(b, IF_EQUAL, LOAD(b, generator, Generator, state), word(b, GENERATOR_CREATED));
    guard(b, IF_EQUAL, load_fixed(b, generator, FIELD(Generator, frame.routine)), ADDRESS(b, routine));

    Slot moved = operand_move(b, argument);
    drop_operands(b);
    Value answer = completion == COMPLETES_SUM ? small_int(0) : bool_from(completion == COMPLETES_ALL);
    register_write(b, b->ip->d, borrowed(literal(b, answer)));
    register_write(b, register_of_generator(b->ip, completion), moved);
    Scope *scope = scope_enter(b, routine, completion, NULL);
    if (!scope) return true;
    begin_site(b, routine_site(routine, start));
    assume_waiting_at(b, start);
    go_to(b, next_of(start));
    scope_walk(b, scope);
    return true;
}
