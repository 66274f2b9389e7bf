// Leaving compiled code. An exit's debts are paid, which gives the interpreter frames just like those that it would
// have made for itself. Those of inlined calls are then interpreted to their end here, innermost first, and the
// outermost is handed back to whoever entered the code.
//
// A release is an exit that is seldom taken. The object is destroyed with the debts unpaid, and they are paid only if
// the destruction is about to run Python code. So compiled code need not allow for finalisers, and they see no
// difference.
#include "jit/compilation.h"
#include "object/collector.h"
#include "object/reduce.h"
#include "object/upcalls.h"
#include "vm/handler.h"
#include "vm/interpreter.h"
#include "vm/receivers.h"

typedef struct {
    Compilation *compilation;
    Exit *exit;
    const uint64_t *saved;
    Frame *outermost;
    Value *released;  // With room for all the debts.

    bool is_paid, lacks_memory;
    size_t released_count;
    Value operand;
    int depth;
    const Inlining *inlinings[MOST_DEPTH];
    Frame *frames[MOST_DEPTH];
} Departure;

// Making values

// If memory has run out, None stands in, so that the frames can still be unwound.
static Value or_none(Departure *d, Value made) {
    if (!is_error(made)) return made;
    d->lacks_memory = true;
    error_clear(current_thread);
    return VALUE_NONE;
}

static Value make_object(Departure *d, const Blueprint *blueprint, const Value *fields) {
    if (blueprint->is_optional && same(fields[blueprint->field_count], small_int(0))) return VALUE_EMPTY;
    Object *object = object_allocate(blueprint->space, blueprint->type, blueprint->size);
    if (!object) {
        // Not at once, since a later debt may borrow one of them.
        for (int i = 0; i < blueprint->field_count; i++) d->released[d->released_count++] = fields[i];
        d->lacks_memory = true;
        return VALUE_NONE;
    }
    if (blueprint->type->flags & TYPE_HEAP) object_retain(&blueprint->type->header);
    if (blueprint->space == SPACE_SHAPED) {
        *annex_of(object) = NULL;
        prefix_of(object)->shape = blueprint->shape;
    }
    Value *words = (Value *)(object + 1);
    for (int i = 0; i < blueprint->field_count; i++) {
        words[i] = blueprint->raw_fields >> i & 1 ? (Value){(uint64_t)small_int_value(fields[i])} : fields[i];
    }
    return value_of(object);
}

static Value read_value(Departure *d, const Debt *debt) {
    Location where = debt->where;
    uint64_t bits = where < 0 ? d->compilation->machine.constants.items[-1 - where] : d->saved[where];
    double number;
    memcpy(&number, &bits, sizeof number);
    switch (debt->source) {
        case OWED_COUNTED: return (Value){bits};
        case OWED_BORROWED: return retain((Value){bits});
        case OWED_INT: return small_int((int64_t)bits);
        case OWED_WIDE: return or_none(d, int_from_unsigned(current_thread, bits));
        default: return or_none(d, float_from(current_thread, number));
    }
}

static Value make_value(Departure *d, const Debt *debt, const Value *made, Value **top) {
    if (debt_reads_value(debt)) return read_value(d, debt);
    if (debt->source == OWED_AGAIN) return retain(made[debt->where]);
    if (debt->source == OWED_OBJECT) {
        const Blueprint *blueprint = &d->compilation->machine.exits.blueprints.items[debt->where];
        *top -= blueprint_part_count(blueprint);
        return make_object(d, blueprint, *top);
    }
    OWNED Value right = *--*top;
    OWNED Value left = *--*top;
    return d->lacks_memory ? VALUE_NONE : or_none(d, int_operations[debt->where](current_thread, left, right));
}

// Making frames

static Generator *generator_resumed_by(const Frame *frame, const Instruction *ip, Completion completion) {
    return as_generator(frame->registers[register_of_generator(ip, completion)]);
}

// Makes the next frame inwards the running one. Only its registers may be still to come.
static void link_next(Departure *d, Thread *t, int depth) {
    const Inlining *inlining = d->inlinings[depth];
    if (depth > 0) d->frames[depth - 1]->ip = inlining->call;
    if (resumes_generator(inlining->completion)) {
        generator_link(t, generator_of(d->frames[depth]));
        return;
    }
    Frame *frame = d->frames[depth];
    t->frames.top = (char *)frame + inlining->routine->frame_size;
    object_retain(&inlining->routine->code->header);
    frame->routine = inlining->routine;
    frame->traits = 0;
    frame->locals = VALUE_EMPTY;
    frame->object = NULL;
    frame_link(t, frame);
}

// The frames up to `depth`, each of which can be found once its parent is complete.
static Frame *frame_at(Departure *d, int depth) {
    Thread *t = current_thread;
    while (d->depth < depth) {
        int next = ++d->depth;
        const Inlining *inlining = d->inlinings[next];
        if (next == 0) {
            d->frames[next] = d->outermost;
        } else if (resumes_generator(inlining->completion)) {
            d->frames[next] = &generator_resumed_by(d->frames[next - 1], inlining->call, inlining->completion)->frame;
        } else {
            d->frames[next] = (Frame *)t->frames.top;
        }
        link_next(d, t, next);
    }
    return d->frames[depth];
}

static void find_linked_frames(Departure *d) {
    const Inlining *all = d->compilation->machine.exits.inlinings.items;
    for (const Inlining *inlining = &all[d->exit->inlining];; inlining = &all[inlining->parent]) {
        d->inlinings[inlining->depth] = inlining;
        if (inlining->depth == 0) break;
    }
    d->depth = d->exit->linked_count - 1;
    Frame *frame = current_thread->frames.frame;
    for (int depth = d->depth; depth >= 0; depth--, frame = frame->caller) d->frames[depth] = frame;
}

static Instruction *instruction_at_word(const Departure *d, size_t word) {
    return routine_instruction(d->inlinings[d->depth]->routine, (uint32_t)(word * sizeof(Value)));
}

static void pay_debts(Departure *d) {
    const ExitTable *table = &d->compilation->machine.exits;
    const Exit *exit = d->exit;
    Value made[exit->debt_count + 1], stack[exit->debt_count + 1], *top = stack;
    d->is_paid = true;
    d->lacks_memory = false;
    d->released_count = 0;
    find_linked_frames(d);
    for (size_t i = 0; i < exit->debt_count; i++) {
        const Debt *debt = &table->debts.items[exit->first_debt + i];
        Value *words = debt->destination < MOST_DEPTH ? (Value *)frame_at(d, debt->destination) + debt->word : NULL;
        if (debt->source == OWED_EMPTIES) {
            memset(words, 0, (size_t)debt->where * sizeof(Value));
            continue;
        }
        made[i] = make_value(d, debt, made, &top);
        if (words) *words = made[i];
        if (debt->destination == TO_STACK) *top++ = made[i];
        if (debt->destination == TO_RELEASE) d->released[d->released_count++] = made[i];
        if (debt->destination == TO_OPERAND) d->operand = made[i];
    }
    Frame *innermost = frame_at(d, table->inlinings.items[exit->inlining].depth);
    innermost->ip = instruction_at_word(d, exit->position);
}

// Going on

// Leaves the rest of the items to the built-in function's own loop. `result` is the next, if there is one.
static Value finish_reduction(Thread *t, Frame *frame, Completion completion, Value result) {
    Value answer = frame->registers[frame->ip->d];
    OWNED Value generator = frame->registers[frame->ip->d + 1];
    OWNED Value item = TRY(result);
    if (as_generator(generator)->state == GENERATOR_FINISHED) return answer;
    if (completion == COMPLETES_SUM) return iterable_sum(t, generator, answer, item);
    Value wanted = bool_from(completion == COMPLETES_ANY);
    return same(TRY(truth_of_owned(t, take(&item))), wanted) ? wanted : iterable_find_truth(t, generator, wanted);
}

// Does with `result`, which may be an error, what the frame's instruction would. Gives the next, or NULL if it raised.
static Instruction *complete(Thread *t, Frame *frame, Completion completion, Value result) {
    Instruction *ip = frame->ip, *next = instruction_after(ip, operation_facts[ip->operation].words);
    if (completion == COMPLETES_INITIALIZER) result = call_complete_slowly(t, frame, FRAME_INITIALIZES, result);
    if (completion == COMPLETES_OPERATOR || completion == COMPLETES_STORE) {
        result = call_complete_slowly(t, frame, FRAME_OPERATES, result);
    }
    if (completion == COMPLETES_TRUTH) result = truth_of_owned(t, result);
    if (reduces_generator(completion)) result = finish_reduction(t, frame, completion, result);
    if (is_error(result)) return NULL;
    if (completion == COMPLETES_RESUMPTION &&
        generator_resumed_by(frame, ip, completion)->state == GENERATOR_FINISHED) {
        return after_generator(t, frame, ip, result);
    }
    switch (instruction_delivery(ip)) {
        case TO_NOWHERE: release(result); return next;
        case TO_BRANCH:
            return is_true(result) != (bool)(ip->flags & JUMPS_IF_FALSE) ? instruction_at(ip, ip->number) : next;
        case TO_LOOP: store_result(frame, ip, result); return instruction_at(ip, ip->number);
        default: store_call_result(frame, ip, result); return next;
    }
}

// Unwinding releases the slots that the instruction's site counts, and takes those above them to have been consumed.
static void consume_slots(Frame *frame, int first, int count) {
    int counted_end = (int)frame->routine->variable_count + routine_site(frame->routine, frame->ip)->depth;
    for (int i = MAX(first, counted_end); i < first + count; i++) release(frame->registers[i]);
}

static void consume_owned(Frame *frame, const uint16_t *operands, int count) {
    for (int i = 0; i < count; i++) {
        if (owns_operand(frame->ip, i)) consume_slots(frame, operands[i], 1);
    }
}

// Leaves the frame as if an instruction that has not begun had raised.
static void abandon_instruction(Frame *frame, Instruction *ip) {
    enum { CALLEE_SLOTS = 2 };
    frame->ip = ip;
    // Where a generator waits, the site counts the slot of the value to be sent, which must then hold something.
    bool lacks_sent = ip->operation == DO_START_GENERATOR || (ip->operation == DO_YIELD && ip->a != ip->b);
    if (lacks_sent) frame->registers[ip->a] = VALUE_NONE;
    switch (instruction_family(ip)) {
        case DO_MOVE:
        case DO_RELEASE: consume_slots(frame, ip->b, 1); break;
        case DO_BUILD_TUPLE:
        case DO_BUILD_LIST: consume_slots(frame, ip->b, ip->c); break;
        case DO_SMALL_TUPLE: consume_owned(frame, ip->operands, ip->c); break;
        case DO_CALL:
            consume_owned(frame, ip->operands, ip->c);
            if (ip->flags & OWNS_CALLEE) consume_slots(frame, ip->b, 1);
            break;
        case DO_CALL_METHOD:
            consume_owned(frame, ip->operands, ip->c);
            consume_slots(frame, ip->d, CALLEE_SLOTS);
            break;
        case DO_CALL_SLOTS: consume_slots(frame, ip->d, CALLEE_SLOTS + ip->c); break;
        case DO_CALL_UNPACKING: consume_slots(frame, ip->d + 1, 1 + ip->c); break;
        default: {
            const uint16_t operands[] = {ip->b, ip->c, ip->d};
            consume_owned(frame, operands, COUNT_OF(operands));
        }
    }
}

// Where the innermost frame goes on, or NULL if it is to raise.
static Instruction *find_resumption(Departure *d, Thread *t) {
    Frame *frame = d->frames[d->depth];
    Instruction *ip = instruction_at_word(d, d->exit->resumption);
    if (d->exit->reason == EXIT_STEPPED) ip = (Instruction *)d->operand.bits;
    if (d->exit->reason == EXIT_RETURNED) {
        // As after any native call, a signal has its turn before the result is stored.
        bool polls = d->exit->completion == COMPLETES_PLAINLY && !is_error(d->operand) && interrupt_is_pending();
        if (polls && is_error(interrupts_handle(t))) replace(&d->operand, VALUE_ERROR);
        ip = complete(t, frame, d->exit->completion, d->operand);
    }
    if (d->lacks_memory) {
        if (ip) abandon_instruction(frame, ip);
        raise_memory_error(t);
        return NULL;
    }
    if (d->exit->reason != EXIT_POLL || !is_error(interrupts_handle(t))) return ip;
    if (frame->ip == ip) abandon_instruction(frame, ip);
    return NULL;
}

// The interpreter's path takes any function, so only the exit can tell which it was.
static void note_surprising_callee(const Frame *frame) {
    const Instruction *ip = frame->ip;
    if (instruction_family(ip) != DO_CALL || !records_callee(ip) || !is_function(frame->registers[ip->b])) return;
    Routine *routine = as_code(as_function(frame->registers[ip->b])->code)->routine;
    if (routine) receivers_note(ip, routine_serial(routine));
}

static NOINLINE Outcome go_on(Departure *d) {
    Thread *t = current_thread;
    if (d->exit->reason == EXIT_SURPRISED) note_surprising_callee(d->frames[d->depth]);
    compilation_count_exit(d->compilation, d->exit, error_is_pending(t));
    release_slots(d->released, d->released_count);
    Instruction *ip = find_resumption(d, t);
    for (int depth = d->depth; depth > 0; depth--) {
        grant_grace(d->inlinings[depth]->routine, ip);
        Completion completion = d->inlinings[depth]->completion;
        Value result = interpret(t, d->frames[depth], ip, false);
        ip = complete(t, d->frames[depth - 1], completion, result);
    }
    grant_grace(d->compilation->routine, ip);
    return (Outcome){VALUE_UNFINISHED, ip};
}

static Departure *unpaid;

static void pay_unpaid(void) {
    write_owed_frames = NULL;
    pay_debts(unpaid);
}

// Only what every departure needs is filled in, since most destructions never look at it.
ALWAYS_INLINE void departure_begin(Departure *d, Compilation *owner, size_t exit, const uint64_t *saved, Frame *frame) {
    d->compilation = owner;
    d->exit = &owner->machine.exits.exits.items[exit];
    d->saved = saved;
    d->outermost = frame;
    d->is_paid = false;
}

Outcome jit_take_exit(void *owner, size_t exit, const uint64_t *saved, Frame *frame, Object *unused) {
    Departure departure;
    departure_begin(&departure, owner, exit, saved, frame);
    Value released[departure.exit->debt_count + 1];
    departure.released = released;
    pay_debts(&departure);
    return go_on(&departure);
}

Outcome jit_destroy(void *owner, size_t exit, const uint64_t *saved, Frame *frame, Object *dying) {
    Departure departure;
    Value released[MOST_DYING];
    departure_begin(&departure, owner, exit, saved, frame);
    departure.released = released;
    unpaid = &departure;
    write_owed_frames = pay_unpaid;
    object_destroyer(dying)(dying);
    write_owed_frames = NULL;
    unpaid = NULL;
    return UNLIKELY(departure.is_paid) ? go_on(&departure) : (Outcome){VALUE_EMPTY};
}

Value jit_finish_callee(Instruction *ip) { return interpret(current_thread, current_thread->frames.frame, ip, false); }
