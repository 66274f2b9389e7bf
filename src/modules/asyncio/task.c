// asyncio.Task: a future that drives a coroutine. A pending task is always in exactly one of three places: running,
// queued on its loop for a step, or among the callbacks of the future that it awaits.
#include "modules/asyncio/asyncio.h"
#include "object/arity.h"
#include "object/attribute.h"
#include "object/builtin_function.h"
#include "object/equality.h"
#include "object/generic_alias.h"
#include "object/set.h"
#include "vm/generator.h"

typedef struct {
    Future future;
    Value coroutine, context;
    Value name;     // A str; or, until that is asked for, the task's number.
    Value awaited;  // The future that will wake it, or empty.
    int cancel_count;
    bool must_cancel;  // CancelledError is to be thrown in at the next step.
    bool reports_destruction;
} Task;

ALWAYS_INLINE Task *as_task(Value v) { return AS(Task, v); }

static Value task_step(Thread *t, Value self, Value exception);

// The two callbacks by which a loop runs a task

typedef struct {
    Object header;
    Value task;
    Value exception;  // To be thrown in, or empty.
} Step;

static Value step_call(Thread *t, Value self, const Value *values, size_t count, Value names) {
    if (has_keywords(names)) return raise_error(t, &type_error_type, "function takes no keyword arguments");
    if (count > 0) return raise_error(t, &type_error_type, "function takes no positional arguments");
    return task_step(t, AS(Step, self)->task, AS(Step, self)->exception);
}

static const Member step_members[] = {{"__self__", MEMBER_VALUE, offsetof(Step, task)}, {0}};
static TypeTable step_table = {.fields = FIELDS(Step, task, exception), .members = step_members, .call = step_call};

STATIC_TYPE(task_step_type, .name = "_asyncio.TaskStepMethWrapper", .basic_size = sizeof(Step), .flags = TYPE_COLLECTED,
            .table = &step_table);

static Value schedule_step(Thread *t, Value self, Value exception) {
    Step *step = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, &task_step_type, sizeof(Step)));
    step->task = retain(self);
    step->exception = retain(exception);
    OWNED Value callback = value_of(step);
    return event_loop_call_soon(t, as_future(self)->loop, callback, VALUE_EMPTY, as_task(self)->context);
}

// The coroutine asks the future for its result itself, so only a failure is passed in.
static Value task_wake(Thread *t, Value self, const Arg *args) {
    Value future = args[0].value;
    release(is_plain_future(future) ? future_result(t, future) : CALL_METHOD(t, future, NAME(result)));
    OWNED Value failure = error_take(t);
    return task_step(t, self, failure);
}

static const Method wake_method = {"task_wakeup($self, future, /)", task_wake};

// What a step comes to

// The coroutine yielded what it should not have, and is told so by a RuntimeError. Consumes `message`.
static Value rebuke(Thread *t, Value self, Value message) {
    OWNED Value text = TRY(message);
    OWNED Value error = TRY(exception_new(t, &runtime_error_type, &text, 1));
    return schedule_step(t, self, error);
}

static Value loop_of(Thread *t, Value future) {
    if (is_plain_future(future)) return retain_or_none(as_future(future)->loop);
    OWNED Value get_loop = TRY(attribute_find(t, future, NAME(get_loop)));
    return is_empty(get_loop) ? attribute_get(t, future, NAME(_loop)) : call_vector(t, get_loop, NULL, 0, VALUE_EMPTY);
}

static Value cancel_awaited(Thread *t, const Task *task, Value message) {
    OWNED Value awaited = retain(task->awaited);
    OWNED Value held_message = retain_or_none(message);
    return truth_of_owned(t, CALL_METHOD(t, awaited, NAME(cancel), held_message));
}

static Value wait_for(Thread *t, Value self, Value future) {
    Task *task = as_task(self);
    OWNED Value wake = TRY(builtin_function_new(t, &wake_method, self, VALUE_EMPTY));
    OWNED Value context = retain(task->context);
    if (is_plain_future(future)) {
        as_future(future)->is_blocking = false;
        TRY(future_add_callback(t, future, wake, context));
    } else {
        TRY(attribute_set(t, future, NAME(_asyncio_future_blocking), VALUE_FALSE));
        TRY(call_with_context(t, future, NAME(add_done_callback), wake, VALUE_EMPTY, context));
    }
    replace(&task->awaited, retain(future));
    if (task->must_cancel && TRY_TEST(cancel_awaited(t, task, task->future.cancel_message))) task->must_cancel = false;
    return VALUE_NONE;
}

static Value after_yield(Thread *t, Value self, Value yielded) {
    if (is_none(yielded)) return schedule_step(t, self, VALUE_EMPTY);
    // This attribute is what marks a future of any class.
    OWNED Value is_blocking = is_plain_future(yielded)
                                  ? bool_from(as_future(yielded)->is_blocking)
                                  : TRY(attribute_find(t, yielded, NAME(_asyncio_future_blocking)));
    if (!is_given(is_blocking)) {
        if (!is_generator(yielded)) return rebuke(t, self, str_format(t, "Task got bad yield: %R", yielded));
        return rebuke(
            t, self,
            str_format(t, "yield was used instead of yield from for generator in task %R with %R", self, yielded));
    }
    OWNED Value loop = TRY(loop_of(t, yielded));
    if (!same(loop, as_future(self)->loop)) {
        return rebuke(t, self, str_format(t, "Task %R got Future %R attached to a different loop", self, yielded));
    }
    if (!TRY_TEST(truth_of(t, is_blocking))) {
        return rebuke(t, self, str_format(t, "yield was used instead of yield from in task %R with %R", self, yielded));
    }
    if (same(yielded, self)) return rebuke(t, self, str_format(t, "Task cannot await on itself: %R", self));
    return wait_for(t, self, yielded);
}

static Value after_return(Thread *t, Value self, Value result) {
    Task *task = as_task(self);
    if (!task->must_cancel) return future_set_result(t, self, result);
    task->must_cancel = false;
    TRY(future_cancel(t, self, task->future.cancel_message));
    return VALUE_NONE;
}

static Value after_exception(Thread *t, Value self) {
    OWNED Value exception = error_take(t);
    if (is_instance_of(exception, &stop_iteration_type)) {
        OWNED Value result = retain_or_none(AS(StopIteration, exception)->value);
        return after_return(t, self, result);
    }
    if (is_instance_of(exception, as_type(asyncio.cancelled_error))) {
        replace(&as_future(self)->cancelled_error, take(&exception));
        TRY(future_cancel(t, self, VALUE_EMPTY));
        return VALUE_NONE;
    }
    TRY(future_set_exception(t, self, exception));
    bool stops_loop =
        is_instance_of(exception, &keyboard_interrupt_type) || is_instance_of(exception, &system_exit_type);
    return stops_loop ? error_restore(t, take(&exception)) : VALUE_NONE;
}

// Stepping

static Value resume(Thread *t, Value self, Value given) {
    Task *task = as_task(self);
    if (task->future.state != FUTURE_PENDING) {
        return raise_error(t, as_type(asyncio.invalid_state_error), "_step(): already done: %R %R", self,
                           is_empty(given) ? VALUE_NONE : given);
    }
    OWNED Value exception = retain(given);
    if (task->must_cancel && (is_empty(given) || !is_instance_of(given, as_type(asyncio.cancelled_error)))) {
        replace(&exception, TRY(future_make_cancelled_error(t, self)));
    }
    task->must_cancel = false;
    clear(&task->awaited);
    OWNED Value coroutine = retain(task->coroutine);
    if (is_empty(coroutine)) return raise_error(t, &runtime_error_type, "uninitialized Task object");
    bool has_returned = false;
    OWNED Value outcome = !is_empty(exception)      ? CALL_METHOD(t, coroutine, NAME(throw), exception)
                          : is_coroutine(coroutine) ? iterator_send(t, coroutine, VALUE_NONE, &has_returned)
                                                    : CALL_METHOD(t, coroutine, NAME(send), VALUE_NONE);
    if (is_error(outcome)) return after_exception(t, self);
    return has_returned ? after_return(t, self, outcome) : after_yield(t, self, outcome);
}

static Value task_step(Thread *t, Value self, Value exception) {
    OWNED Value loop = retain_or_none(as_future(self)->loop);
    TRY(current_task_enter(t, loop, self));
    if (!is_error(resume(t, self, exception))) return current_task_leave(t, loop, self);
    Value failure = error_take(t);
    current_task_leave(t, loop, self);
    return error_chain(t, failure);
}

static Value register_scheduled(Thread *t, Value self) {
    TRY_DISCARD(CALL_METHOD(t, asyncio.scheduled_tasks, NAME(add), self));
    return VALUE_NONE;
}

static Value first_step(Thread *t, Value self, const Arg *args) { return resume(t, self, VALUE_EMPTY); }

static Value run_first_step(Thread *t, Value self) {
    static const Method method = {"task_first_step($self, /)", first_step};
    TRY(set_add(t, asyncio.eager_tasks, self));
    OWNED Value step = TRY(builtin_function_new(t, &method, self, VALUE_EMPTY));
    OWNED Value context = retain(as_task(self)->context);
    TRY_DISCARD(CALL_METHOD(t, context, NAME(run), step));
    return VALUE_NONE;
}

static Value end_eager_start(Thread *t, Value self, Value loop, Value interrupted) {
    TRY_DISCARD(current_task_swap(t, loop, interrupted));
    TRY(set_discard(t, asyncio.eager_tasks, self));
    if (as_future(self)->state == FUTURE_PENDING) return register_scheduled(t, self);
    clear(&as_task(self)->coroutine);
    return VALUE_NONE;
}

static Value start_eagerly(Thread *t, Value self, Value loop) {
    OWNED Value interrupted = TRY(current_task_swap(t, loop, self));
    if (!is_error(run_first_step(t, self))) return end_eager_start(t, self, loop, interrupted);
    Value failure = error_take(t);
    end_eager_start(t, self, loop, interrupted);
    return error_chain(t, failure);
}

// Making and destroying

static Value task_initializer(Thread *t, Value self, const Arg *args) {
    enum { COROUTINE, LOOP, TASK_NAME, CONTEXT, EAGER_START };
    static int64_t last_number;
    Task *task = as_task(self);
    Value coroutine = args[COROUTINE].value, name = args[TASK_NAME].value, context = args[CONTEXT].value;
    TRY(future_start(t, self, args[LOOP].value));
    task->reports_destruction = task->must_cancel = false;
    task->cancel_count = 0;
    if (!is_coroutine(coroutine) && !TRY_TEST(truth_of_owned(t, CALL(t, asyncio.is_coroutine, coroutine)))) {
        return raise_error(t, &type_error_type, "a coroutine was expected, got %R", coroutine);
    }
    replace(&task->context,
            is_none(context) ? TRY(call_vector(t, asyncio.copy_context, NULL, 0, VALUE_EMPTY)) : retain(context));
    replace(&task->coroutine, retain(coroutine));
    clear(&task->awaited);
    task->reports_destruction = true;
    replace(&task->name, is_none(name) ? small_int(++last_number) : TRY(str_of(t, name)));
    OWNED Value loop = retain(task->future.loop);
    if (args[EAGER_START].flag && TRY_TEST(truth_of_owned(t, CALL_METHOD(t, loop, NAME(is_running))))) {
        return start_eagerly(t, self, loop);
    }
    TRY(schedule_step(t, self, VALUE_EMPTY));
    return register_scheduled(t, self);
}

static void task_finalize(Thread *t, Value self) {
    if (as_future(self)->state == FUTURE_PENDING && as_task(self)->reports_destruction) {
        OWNED Value message = str_from_c(t, "Task was destroyed but it is pending!");
        if (!is_error(message)) future_report(t, self, message, NAME(task), VALUE_EMPTY);
    } else {
        future_finalize(t, self);
    }
}

// Methods

static Value method_cancel(Thread *t, Value self, const Arg *args) {
    Task *task = as_task(self);
    task->future.must_be_retrieved = false;
    if (task->future.state != FUTURE_PENDING) return VALUE_FALSE;
    task->cancel_count += task->cancel_count < INT32_MAX;
    if (!is_empty(task->awaited) && TRY_TEST(cancel_awaited(t, task, args[0].value))) return VALUE_TRUE;
    task->must_cancel = true;
    replace(&task->future.cancel_message, retain(args[0].value));
    return VALUE_TRUE;
}

static Value method_cancelling(Thread *t, Value self, const Arg *args) {
    return small_int(as_task(self)->cancel_count);
}

static Value method_uncancel(Thread *t, Value self, const Arg *args) {
    as_task(self)->cancel_count -= as_task(self)->cancel_count > 0;
    return small_int(as_task(self)->cancel_count);
}

static Value method_get_name(Thread *t, Value self, const Arg *args) {
    Value *name = &as_task(self)->name;
    if (is_small_int(*name)) *name = TRY(str_format(t, "Task-%ld", small_int_value(*name)));
    return retain_or_none(*name);
}

static Value method_set_name(Thread *t, Value self, const Arg *args) {
    replace(&as_task(self)->name, TRY(str_of(t, args[0].value)));
    return VALUE_NONE;
}

static Value method_get_coroutine(Thread *t, Value self, const Arg *args) {
    return retain_or_none(as_task(self)->coroutine);
}
static Value method_get_context(Thread *t, Value self, const Arg *args) {
    return retain_or_none(as_task(self)->context);
}

static Value method_get_stack(Thread *t, Value self, const Arg *args) {
    return CALL(t, asyncio.task_get_stack, self, args[0].value);
}

static Value method_print_stack(Thread *t, Value self, const Arg *args) {
    return CALL(t, asyncio.task_print_stack, self, args[0].value, args[1].value);
}

static Value method_set_result(Thread *t, Value self, const Arg *args) {
    return raise_error(t, &runtime_error_type, "Task does not support set_result operation");
}

static Value method_set_exception(Thread *t, Value self, const Arg *args) {
    return raise_error(t, &runtime_error_type, "Task does not support set_exception operation");
}

static Value task_repr(Thread *t, Value self) {
    TRY(future_require_loop(t, self));
    return CALL(t, asyncio.task_repr, self);
}

static const Method task_methods[] = {
    {"cancel($self, /, msg=None)", method_cancel,
     "Have CancelledError thrown into the coroutine at its next step, and return whether the task was still "
     "pending.\n\n"
     "The task is cancelled only if the coroutine lets that exception out."},
    {"cancelling($self, /)", method_cancelling,
     "Return how many calls of cancel() have not been undone by uncancel()."},
    {"uncancel($self, /)", method_uncancel, "Take one from that count, and return what is left."},
    {"get_name($self, /)", method_get_name, "Return the task's name."},
    {"set_name($self, value, /)", method_set_name, "Name the task str(value)."},
    {"get_coro($self, /)", method_get_coroutine, "Return the coroutine."},
    {"get_context($self, /)", method_get_context, "Return the context in which the coroutine runs."},
    {"get_stack($self, /, *, limit=None)", method_get_stack,
     "Return the frame in which the coroutine waits, or the frames of the exception that ended it, as a list."},
    {"print_stack($self, /, *, limit=None, file=None)", method_print_stack, "Print those frames as a traceback."},
    {"set_result($self, result, /)", method_set_result, "Raise RuntimeError: only its coroutine can finish a task."},
    {"set_exception($self, exception, /)", method_set_exception,
     "Raise RuntimeError: only its coroutine can finish a task."},
    CLASS_GETITEM_METHOD,
    {0},
};

static Value get_reports_destruction(Thread *t, Value self) { return bool_from(as_task(self)->reports_destruction); }

static Value set_reports_destruction(Thread *t, Value self, Value value) {
    TRY(refuse_deletion(t, value));
    as_task(self)->reports_destruction = TRY_TEST(truth_of(t, value));
    return VALUE_NONE;
}

static const Getter task_getters[] = {{"_log_destroy_pending", get_reports_destruction, set_reports_destruction}, {0}};

static const Member task_members[] = {
    {"_coro", MEMBER_VALUE, offsetof(Task, coroutine)},
    {"_fut_waiter", MEMBER_VALUE, offsetof(Task, awaited)},
    {"_must_cancel", MEMBER_BOOL, offsetof(Task, must_cancel)},
    {0},
};

static TypeTable task_table = {
    .fields = FIELDS(Task, future.loop, awaited),
    .finalize = task_finalize,
    .initializer = {"Task(coro, *, loop=None, name=None, context=None, eager_start: bool = False)", task_initializer},
    .methods = task_methods,
    .getters = task_getters,
    .members = task_members,
    .repr = task_repr,
};

STATIC_TYPE(task_type, .name = "_asyncio.Task", .base = &future_type, .basic_size = sizeof(Task),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE | TYPE_WEAKLY_REFERABLE | TYPE_SHAPED,
            .doc = "A future that runs a coroutine on an event loop, and finishes as that does.", .table = &task_table);
