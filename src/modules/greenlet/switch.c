// Passing control between greenlets. Control goes to the target, or if that is dead to its nearest living ancestor,
// with a message: arguments, or else the thread's pending exception. Any release or lookup can run code that switches
// again, so none comes between choosing the target and the jump, nor between the landing and taking the message.
#include "modules/greenlet/greenlet.h"
#include "object/attribute.h"
#include "object/collector.h"
#include "object/dict.h"
#include "object/exception.h"
#include "object/list.h"
#include "object/name.h"
#include "object/tuple.h"
#include "object/upcalls.h"
#include "runtime/lifecycle.h"
#include "runtime/system.h"
#include "runtime/threads.h"
#include "vm/generator.h"

// Families

static void family_destroy(Object *self) {
    Family *family = (Family *)self;
    GreenletState *main = greenlet_state(family->main);
    main->family = NULL;
    main->stack = NULL;
    // A thread that was abandoned, at exit, may still be waiting on the stack of its current greenlet.
    greenlet_state(family->current)->stack = NULL;
}

static TypeTable family_table = {.fields = FIELDS(Family, main, doomed), .destroy = family_destroy};
STATIC_TYPE(greenlet_family_type, .name = "greenlet.family", .basic_size = sizeof(Family), .table = &family_table);

static Value family_new(Thread *t) {
    OWNED Value main = TRY(greenlet_new(t, &greenlet_type, VALUE_EMPTY));
    OWNED Value doomed = TRY(list_new(t));
    Family *family = AS(Family, TRY(object_new(t, &greenlet_family_type, 0)));
    family->main = retain(main);
    family->current = retain(main);
    family->doomed = take(&doomed);
    family->thread = t;
    *greenlet_state(main) = (GreenletState){GREENLET_ACTIVE, .family = family, .stack = &family->own_stack};
    return value_of(family);
}

static NOINLINE Value end_doomed(Thread *t, Family *family) {
    OWNED Value doomed = TRY(list_new(t));
    Value listed = family->doomed;
    family->doomed = doomed;
    doomed = listed;
    for (ssize_t i = 0; i < list_length(doomed); i++) {
        greenlet_finalize(t, list_items(doomed)[i]);
        if (error_is_pending(t)) report_unraisable(t, NULL, list_items(doomed)[i]);
    }
    return VALUE_NONE;
}

Value greenlet_family(Thread *t) {
    Value *family = &t->runtime->greenlets;
    if (UNLIKELY(is_empty(*family))) *family = TRY(family_new(t));
    if (UNLIKELY(list_length(AS(Family, *family)->doomed) > 0)) TRY(end_doomed(t, AS(Family, *family)));
    return *family;
}

Value greenlet_current(Thread *t) { return retain(AS(Family, TRY(greenlet_family(t)))->current); }

Value greenlet_main_of(Value self) {
    for (;;) {
        const GreenletState *state = greenlet_state(self);
        if (!is_empty(state->main)) return state->main;
        if (greenlet_is_main(self)) return self;
        self = state->parent;
    }
}

// Messages

typedef struct {
    Value arguments;  // A tuple; or VALUE_EMPTY, and then an exception is pending.
    Value keywords;   // A dict that is not empty, or VALUE_EMPTY.
} Message;

static void message_release(Message *message) {
    clear(&message->arguments);
    clear(&message->keywords);
}

#define OWNED_MESSAGE __attribute__((cleanup(message_release)))

// What a greenlet that ends with `outcome`, which is consumed, tells its parent. GreenletExit is no failure.
static Message message_of_outcome(Thread *t, Value outcome) {
    if (error_matches(t, greenlet_exit_type)) outcome = error_take(t);
    Value arguments = TUPLE_OWNED(t, outcome);
    return (Message){is_error(arguments) ? VALUE_EMPTY : arguments};
}

// What `switch` returns to the greenlet that receives the message.
static Value message_unpack(Thread *t, const Message *message) {
    if (is_empty(message->arguments)) return VALUE_ERROR;
    ssize_t count = tuple_length(message->arguments);
    if (is_empty(message->keywords)) {
        return retain(count == 1 ? tuple_items(message->arguments)[0] : message->arguments);
    }
    return count == 0 ? retain(message->keywords) : TUPLE(t, message->arguments, message->keywords);
}

// Jumping

// Makes `target` the current greenlet, in all but its stack. Consumes it and the message.
static void hand_over(Thread *t, Family *family, Value target, Message *message) {
    GreenletState *from = greenlet_state(family->current), *to = greenlet_state(target);
    from->context = take(&t->context);
    from->outermost_handled = take(&t->outermost_handled.exception);
    from->handled = t->handled;
    from->recursion_depth = t->recursion_limit - t->recursion_remaining;
    from->tracing_depth = t->tracing_depth;

    t->context = take(&to->context);
    t->outermost_handled.exception = take(&to->outermost_handled);
    t->handled = to->handled;
    t->recursion_remaining = t->recursion_limit - to->recursion_depth;
    t->tracing_depth = to->tracing_depth;

    family->origin = family->current;
    family->current = target;
    family->arguments = take(&message->arguments);
    family->keywords = take(&message->keywords);
}

// An exception from the trace function takes the place of the message, and ends the tracing.
static NOINLINE void tell_tracer(Thread *t, Family *family, Value origin, Message *message) {
    OWNED Value thrown = error_take(t);
    OWNED Value trace = retain(family->trace);
    OWNED Value pair = TUPLE(t, origin, family->current);
    t->tracing_depth++;
    OWNED Value outcome = is_error(pair) ? pair : CALL(t, trace, is_empty(thrown) ? NAME(switch) : NAME(throw), pair);
    t->tracing_depth--;
    if (is_error(outcome)) {
        clear(&family->trace);
        message_release(message);
    } else {
        error_restore(t, take(&thrown));
    }
}

static Message land(Thread *t, Family *family) {
    Message message = {take(&family->arguments), take(&family->keywords)};
    OWNED Value origin = take(&family->origin);
    if (UNLIKELY(!is_empty(family->trace))) tell_tracer(t, family, origin, &message);
    return message;
}

static Value check_thread(Thread *t, const Family *family, Value target) {
    const Family *theirs = greenlet_family_of(target);
    if (theirs == family) return VALUE_NONE;
    if (!theirs) {
        return raise_error(t, greenlet_error_type,
                           "cannot switch to a different thread (which happens to have exited)");
    }
    return raise_error(t, greenlet_error_type, "Cannot switch to a different thread\n\tCurrent:  %R\n\tExpected: %R",
                       greenlet_main_of(target), family->main);
}

static void run_greenlets(void);

// Makes an unstarted greenlet active, and gives the function that it is to run. But looking for that function may run
// code that starts the greenlet; then this gives VALUE_EMPTY.
static Value prepare(Thread *t, Family *family, Value target) {
    OWNED Value thrown = error_take(t);
    OWNED Value function = TRY(attribute_get(t, target, NAME(run)));
    TRY(check_thread(t, family, target));
    GreenletState *state = greenlet_state(target);
    if (state->phase != GREENLET_UNSTARTED) {
        error_restore(t, take(&thrown));
        return VALUE_EMPTY;
    }
    state->stack = TRY_ALLOCATE(t, stack_obtain(run_greenlets));
    state->phase = GREENLET_ACTIVE;
    state->main = retain(family->main);
    state->handled = &t->outermost_handled;
    // So that greenlets which start one another without end meet the recursion limit.
    state->recursion_depth = t->recursion_limit - t->recursion_remaining;
    error_restore(t, take(&thrown));
    return take(&function);
}

// Moves `*target` on to the first of it and its ancestors that is not dead, and makes that one active.
static Value find_living(Thread *t, Family *family, Value *target) {
    for (;;) {
        GreenletState *state = greenlet_state(*target);
        if (state->phase == GREENLET_ACTIVE) return check_thread(t, family, *target);
        if (state->phase == GREENLET_DEAD) {
            replace(target, retain(state->parent));
            continue;
        }
        Value function = TRY(prepare(t, family, *target));
        if (is_empty(function)) continue;
        family->function = function;
        return VALUE_NONE;
    }
}

// Runs the current greenlet, which is new, to its end.
static Message live(Thread *t, Family *family) {
    OWNED Value function = take(&family->function);
    OWNED_MESSAGE Message message = land(t, family);
    clear(&greenlet_state(family->current)->run);
    if (is_empty(message.arguments)) return message_of_outcome(t, VALUE_ERROR);
    return message_of_outcome(t, call_unpacking(t, function, message.arguments, message.keywords));
}

// The ancestor that hears of the current greenlet's end. One that cannot start passes that failure on to its own.
// Should the code that this runs bend the chain to another thread, or back here, the main greenlet hears of it.
static Value find_heir(Thread *t, Family *family, Message *message) {
    Value heir = retain(greenlet_state(family->current)->parent);
    while (is_error(find_living(t, family, &heir))) {
        message_release(message);
        replace(&heir,
                retain(greenlet_family_of(heir) == family && !greenlet_is_main(heir) ? greenlet_state(heir)->parent
                                                                                     : family->main));
    }
    if (same(heir, family->current)) replace(&heir, retain(family->main));
    return heir;
}

// What every stack but a thread's own does: it runs one greenlet after another.
static void run_greenlets(void) {
    for (;;) {
        Thread *t = current_thread;
        Family *family = AS(Family, t->runtime->greenlets);
        Message farewell = live(t, family);
        Value heir = find_heir(t, family, &farewell);
        GreenletState *state = greenlet_state(family->current);
        Stack *stack = state->stack;
        state->phase = GREENLET_DEAD;
        state->stack = NULL;
        hand_over(t, family, heir, &farewell);
        stack_retire(t, stack, greenlet_state(heir)->stack);
    }
}

// Consumes the message.
static Value send(Thread *t, Family *family, Value addressee, Message given) {
    OWNED_MESSAGE Message message = given;
    OWNED Value target = retain(addressee);
    TRY(check_thread(t, family, target));
    TRY(find_living(t, family, &target));
    Stack *from = greenlet_state(family->current)->stack, *to = greenlet_state(target)->stack;
    hand_over(t, family, take(&target), &message);
    if (from != to) {
        // What this greenlet was in the middle of freeing must wait for it.
        Destruction unfinished = destruction;
        destruction = (Destruction){0};
        stack_jump(t, from, to);
        interlude_end(t, (Interlude){unfinished, error_take(t)});
    }
    message = land(t, family);
    return message_unpack(t, &message);
}

Value greenlet_switch(Thread *t, Value target, Value arguments, Value keywords) {
    Family *family = AS(Family, TRY(greenlet_family(t)));
    if (!is_empty(keywords) && dict_length(keywords) == 0) keywords = VALUE_EMPTY;
    return send(t, family, target, (Message){retain(arguments), retain(keywords)});
}

Value greenlet_throw(Thread *t, Value target, Value first, Value value, Value traceback) {
    Family *family = AS(Family, TRY(greenlet_family(t)));
    if (is_given(traceback) && !has_type(traceback, &traceback_type)) {
        return raise_error(t, &type_error_type, "throw() third argument must be a traceback object");
    }
    if (is_empty(first)) first = value_of(greenlet_exit_type);
    if (!is_exception(first) && !is_exception_class(first)) {
        return raise_error(t, &type_error_type, "exceptions must be classes, or instances, not %T", first);
    }
    Value exception = TRY(thrown_exception(t, first, value));
    if (is_given(traceback)) replace(&as_exception(exception)->traceback, retain(traceback));
    error_restore(t, exception);
    bool is_dead = greenlet_state(target)->phase == GREENLET_DEAD;
    return send(t, family, target, is_dead ? message_of_outcome(t, VALUE_ERROR) : (Message){0});
}

bool greenlet_descends_from(Value self, Value ancestor) {
    while (!is_empty(self) && !same(self, ancestor)) self = greenlet_state(self)->parent;
    return !is_empty(self);
}

// One that has stored a reference to itself gets another GreenletExit when that is dropped.
static void note_survival(Thread *t, Value self) {
    if (as_object(self)->count > 1) {
        greenlet_state(self)->was_finalized = false;
    } else {
        stderr_write(t, "GreenletExit did not kill %R\n", self);
    }
}

// The greenlet becomes a child of the current one, so that control comes back here.
void greenlet_finalize(Thread *t, Value self) {
    GreenletState *state = greenlet_state(self);
    if (state->phase != GREENLET_ACTIVE || state->was_finalized || greenlet_is_main(self)) return;
    Family *family = greenlet_family_of(self);
    if (!family) return;
    if (family->thread != t) {
        state->was_finalized = is_error(list_append(t, family->doomed, self));
        return;
    }
    state->was_finalized = true;
    if (runtime_is_finalizing() || greenlet_descends_from(family->current, self)) return;
    OWNED Value former_parent = state->parent;
    state->parent = retain(family->current);
    release(greenlet_throw(t, self, VALUE_EMPTY, VALUE_EMPTY, VALUE_EMPTY));
    if (state->phase == GREENLET_ACTIVE) note_survival(t, self);
}
