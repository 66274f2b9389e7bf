// asyncio.Future, and the iterator that awaits one.
#include "modules/asyncio/asyncio.h"
#include "object/attribute.h"
#include "object/dict.h"
#include "object/equality.h"
#include "object/generic_alias.h"
#include "object/upcalls.h"
#include "runtime/lifecycle.h"
#include "vm/generator.h"

static Value raise_invalid_state(Thread *t, const char *message) {
    return raise_error(t, as_type(asyncio.invalid_state_error), "%s", message);
}

Value future_require_loop(Thread *t, Value self) {
    if (LIKELY(!is_empty(as_future(self)->loop))) return VALUE_NONE;
    return raise_error(t, &runtime_error_type, "Future object is not initialized.");
}

Value future_start(Thread *t, Value self, Value given_loop) {
    Future *future = as_future(self);
    future->state = FUTURE_PENDING;
    future->must_be_retrieved = future->is_blocking = false;
    for (Value *field = &future->callbacks; field <= &future->source_traceback; field++) clear(field);
    OWNED Value loop = is_none(given_loop) ? TRY(event_loop_get(t)) : retain(given_loop);
    replace(&future->loop, retain(loop));
    if (TRY_TEST(truth_of_owned(t, CALL_METHOD(t, loop, NAME(get_debug)))) && !runtime_is_finalizing()) {
        replace(&future->source_traceback, TRY(call_vector(t, asyncio.extract_stack, NULL, 0, VALUE_EMPTY)));
    }
    return VALUE_NONE;
}

// Finishing

static Value finish(Thread *t, Value self, FutureState state) {
    Future *future = as_future(self);
    future->state = state;
    OWNED Value callbacks = take(&future->callbacks);
    for (ssize_t i = 0; !is_empty(callbacks) && i + 1 < list_length(callbacks); i += 2) {
        TRY(event_loop_call_soon(t, future->loop, list_items(callbacks)[i], self, list_items(callbacks)[i + 1]));
    }
    return VALUE_NONE;
}

static Value require_pending(Thread *t, Value self) {
    TRY(future_require_loop(t, self));
    return as_future(self)->state == FUTURE_PENDING ? VALUE_NONE : raise_invalid_state(t, "invalid state");
}

Value future_set_result(Thread *t, Value self, Value result) {
    TRY(require_pending(t, self));
    replace(&as_future(self)->result, retain(result));
    return finish(t, self, FUTURE_FINISHED);
}

// Raising a StopIteration from `await` would look like a result.
static Value disguise_stop_iteration(Thread *t, Value stop) {
    OWNED Value message =
        TRY(str_from_c(t, "StopIteration interacts badly with generators and cannot be raised into a Future"));
    Value error = TRY(exception_new(t, &runtime_error_type, &message, 1));
    exception_set_cause(error, stop);
    exception_set_context(error, stop);
    return error;
}

Value future_set_exception(Thread *t, Value self, Value given) {
    TRY(require_pending(t, self));
    OWNED Value exception =
        is_exception_class(given) ? TRY(call_vector(t, given, NULL, 0, VALUE_EMPTY)) : retain(given);
    if (!is_exception(exception)) return raise_error(t, &type_error_type, "invalid exception object");
    if (is_instance_of(exception, &stop_iteration_type)) {
        replace(&exception, TRY(disguise_stop_iteration(t, exception)));
    }
    TRY(require_pending(t, self));
    Future *future = as_future(self);
    replace(&future->exception_traceback, retain(as_exception(exception)->traceback));
    replace(&future->exception, take(&exception));
    TRY(finish(t, self, FUTURE_FINISHED));
    future->must_be_retrieved = true;
    return VALUE_NONE;
}

Value future_cancel(Thread *t, Value self, Value message) {
    TRY(future_require_loop(t, self));
    Future *future = as_future(self);
    future->must_be_retrieved = false;
    if (future->state != FUTURE_PENDING) return VALUE_FALSE;
    replace(&future->cancel_message, retain(message));
    TRY(finish(t, self, FUTURE_CANCELLED));
    return VALUE_TRUE;
}

// Outcomes

Value future_make_cancelled_error(Thread *t, Value self) {
    Future *future = as_future(self);
    if (!is_empty(future->cancelled_error)) return take(&future->cancelled_error);
    OWNED Value message = retain(future->cancel_message);
    return exception_new(t, as_type(asyncio.cancelled_error), &message, is_given(message) ? 1 : 0);
}

static Value require_finished(Thread *t, Value self, const char *complaint) {
    Future *future = as_future(self);
    if (LIKELY(future->state == FUTURE_FINISHED)) {
        future->must_be_retrieved = false;
        return VALUE_NONE;
    }
    if (is_empty(future->loop)) return raise_invalid_state(t, "Future object is not initialized.");
    if (future->state == FUTURE_PENDING) return raise_invalid_state(t, complaint);
    OWNED Value error = TRY(future_make_cancelled_error(t, self));
    return raise_instance(t, error);
}

Value future_result(Thread *t, Value self) {
    TRY(require_finished(t, self, "Result is not set."));
    const Future *future = as_future(self);
    if (LIKELY(is_empty(future->exception))) return retain_or_none(future->result);
    // Each raising starts from the same traceback, which would otherwise grow without end.
    OWNED Value exception = retain(future->exception);
    replace(&as_exception(exception)->traceback, retain(future->exception_traceback));
    return raise_instance(t, exception);
}

Value future_report(Thread *t, Value self, Value message, Value role, Value exception) {
    OWNED Value details = TRY(dict_new(t));
    TRY(dict_set(t, details, NAME(message), message));
    if (!is_empty(exception)) TRY(dict_set(t, details, NAME(exception), exception));
    TRY(dict_set(t, details, role, self));
    Value origin = as_future(self)->source_traceback;
    if (!is_empty(origin)) TRY(dict_set(t, details, NAME(source_traceback), origin));
    OWNED Value loop = retain_or_none(as_future(self)->loop);
    TRY_DISCARD(CALL_METHOD(t, loop, NAME(call_exception_handler), details));
    return VALUE_NONE;
}

void future_finalize(Thread *t, Value self) {
    Future *future = as_future(self);
    if (LIKELY(!future->must_be_retrieved)) return;
    future->must_be_retrieved = false;
    OWNED Value name = type_short_name(t, type_of(self));
    OWNED Value message = is_error(name) ? name : str_format(t, "%U exception was never retrieved", name);
    if (!is_error(message)) future_report(t, self, message, NAME(future), future->exception);
}

// Callbacks

Value future_add_callback(Thread *t, Value self, Value callback, Value context) {
    Future *future = as_future(self);
    if (is_empty(future->loop)) return raise_error(t, &runtime_error_type, "uninitialized Future object");
    if (future->state != FUTURE_PENDING) return event_loop_call_soon(t, future->loop, callback, self, context);
    if (is_empty(future->callbacks)) {
        future->callbacks = TRY(list_from_values(t, VALUES(callback, context)));
        return VALUE_NONE;
    }
    OWNED Value pair = TRY(TUPLE(t, callback, context));
    return list_extend(t, future->callbacks, pair);
}

static Value method_add_callback(Thread *t, Value self, const Arg *args) {
    OWNED Value context = is_given(args[1].value) ? retain(args[1].value)
                                                  : TRY(call_vector(t, asyncio.copy_context, NULL, 0, VALUE_EMPTY));
    return future_add_callback(t, self, args[0].value, context);
}

static Value method_remove_callback(Thread *t, Value self, const Arg *args) {
    TRY(future_require_loop(t, self));
    OWNED Value callbacks = retain(as_future(self)->callbacks);
    ssize_t removed = 0;
    for (ssize_t i = 0; !is_empty(callbacks) && i < list_length(callbacks);) {
        if (TRY_TEST(equal_quickly(t, list_items(callbacks)[i], args[0].value))) {
            TRY(list_set_slice(t, callbacks, i, i + 2, VALUE_EMPTY));
            removed++;
        } else {
            i += 2;
        }
    }
    return small_int(removed);
}

static Value get_callbacks(Thread *t, Value self) {
    TRY(future_require_loop(t, self));
    Value callbacks = as_future(self)->callbacks;
    if (is_empty(callbacks) || list_length(callbacks) == 0) return VALUE_NONE;
    OWNED Value pairs = TRY(list_new(t));
    for (ssize_t i = 0; i + 1 < list_length(callbacks); i += 2) {
        TRY(list_append_owned(t, pairs, TRY(tuple_from_values(t, list_items(callbacks) + i, 2))));
    }
    return take(&pairs);
}

// Awaiting

typedef struct {
    Object header;
    Value future;  // Empty once closed.
} Awaiter;

static Value awaiter_next_or_result(Thread *t, Value self, bool *is_result) {
    OWNED Value future = retain(AS(Awaiter, self)->future);
    *is_result = is_empty(future);
    if (*is_result) return VALUE_NONE;
    if (as_future(future)->state == FUTURE_PENDING) {
        if (as_future(future)->is_blocking) return raise_error(t, &runtime_error_type, "await wasn't used with future");
        as_future(future)->is_blocking = true;
        return take(&future);
    }
    Value result = TRY(future_result(t, future));
    *is_result = true;
    return result;
}

static Value awaiter_next(Thread *t, Value self) {
    bool is_result;
    OWNED Value outcome = TRY(awaiter_next_or_result(t, self, &is_result));
    if (!is_result) return take(&outcome);
    return is_none(outcome) ? VALUE_EXHAUSTED : raise_stop_iteration(t, outcome);
}

static Value awaiter_send(Thread *t, Value self, const Arg *args) {
    Value yielded = awaiter_next(t, self);
    return is_exhausted(yielded) ? raise_stop_iteration(t, VALUE_NONE) : yielded;
}

static Value awaiter_throw(Thread *t, Value self, const Arg *args) {
    Value traceback = args[2].value;
    if (!is_empty(args[1].value)) {
        TRY(warn(t, &deprecation_warning_type, 1,
                 "the (type, exc, tb) signature of throw() is deprecated, use the single-arg signature instead."));
    }
    if (is_given(traceback) && !has_type(traceback, &traceback_type)) {
        return raise_error(t, &type_error_type, "throw() third argument must be a traceback");
    }
    if (!is_exception(args[0].value) && !is_exception_class(args[0].value)) {
        return raise_error(t, &type_error_type,
                           "exceptions must be classes deriving BaseException or instances of such a class");
    }
    Value exception = TRY(thrown_exception(t, args[0].value, args[1].value));
    if (is_given(traceback)) replace(&as_exception(exception)->traceback, retain(traceback));
    clear(&AS(Awaiter, self)->future);
    return error_restore(t, exception);
}

static Value awaiter_close(Thread *t, Value self, const Arg *args) {
    clear(&AS(Awaiter, self)->future);
    return VALUE_NONE;
}

static const Method awaiter_methods[] = {
    {"send($self, value, /)", awaiter_send},
    {"throw($self, type, value=?, traceback=?, /)", awaiter_throw},
    {"close($self, /)", awaiter_close},
    {0},
};

static TypeTable awaiter_table = {
    .fields = FIELDS(Awaiter, future, future),
    .methods = awaiter_methods,
    .iter = iter_self,
    .next = awaiter_next,
    .next_or_result = awaiter_next_or_result,
};

STATIC_TYPE(future_awaiter_type, .name = "_asyncio.FutureIter", .basic_size = sizeof(Awaiter), .flags = TYPE_COLLECTED,
            .table = &awaiter_table);

static Value future_await(Thread *t, Value self) {
    TRY(future_require_loop(t, self));
    Awaiter *awaiter = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, &future_awaiter_type, sizeof(Awaiter)));
    awaiter->future = retain(self);
    return value_of(awaiter);
}

// The type

static Value future_initializer(Thread *t, Value self, const Arg *args) { return future_start(t, self, args[0].value); }

static Value future_repr(Thread *t, Value self) {
    TRY(future_require_loop(t, self));
    return CALL(t, asyncio.future_repr, self);
}

static Value method_result(Thread *t, Value self, const Arg *args) { return future_result(t, self); }
static Value method_set_result(Thread *t, Value self, const Arg *args) {
    return future_set_result(t, self, args[0].value);
}
static Value method_cancel(Thread *t, Value self, const Arg *args) { return future_cancel(t, self, args[0].value); }
static Value method_make_error(Thread *t, Value self, const Arg *args) { return future_make_cancelled_error(t, self); }
static Value method_done(Thread *t, Value self, const Arg *args) {
    return bool_from(as_future(self)->state != FUTURE_PENDING);
}

static Value method_cancelled(Thread *t, Value self, const Arg *args) {
    return bool_from(as_future(self)->state == FUTURE_CANCELLED);
}

static Value method_exception(Thread *t, Value self, const Arg *args) {
    TRY(require_finished(t, self, "Exception is not set."));
    return retain_or_none(as_future(self)->exception);
}

static Value method_set_exception(Thread *t, Value self, const Arg *args) {
    return future_set_exception(t, self, args[0].value);
}

static Value method_get_loop(Thread *t, Value self, const Arg *args) {
    TRY(future_require_loop(t, self));
    return retain(as_future(self)->loop);
}

static const Method future_methods[] = {
    {"result($self, /)", method_result,
     "Return the result, or raise the exception.\n\nRaise CancelledError if cancelled, and InvalidStateError if "
     "pending."},
    {"exception($self, /)", method_exception,
     "Return the exception, or None.\n\nRaise CancelledError if cancelled, and InvalidStateError if pending."},
    {"set_result($self, result, /)", method_set_result, "Finish a pending future with a result."},
    {"set_exception($self, exception, /)", method_set_exception, "Finish a pending future with an exception."},
    {"add_done_callback($self, fn, /, *, context=?)", method_add_callback,
     "Have the loop call fn(future) once the future is done."},
    {"remove_done_callback($self, fn, /)", method_remove_callback,
     "Forget every callback equal to fn, and count them."},
    {"cancel($self, /, msg=None)", method_cancel, "Cancel the future, and return whether it was still pending."},
    {"cancelled($self, /)", method_cancelled, "Return whether the future was cancelled."},
    {"done($self, /)", method_done, "Return whether the future has finished or been cancelled."},
    {"get_loop($self, /)", method_get_loop, "Return the event loop that the future belongs to."},
    {"_make_cancelled_error($self, /)", method_make_error, "Return the CancelledError to raise. Call it only once."},
    CLASS_GETITEM_METHOD,
    {0},
};

static Value get_state(Thread *t, Value self) {
    TRY(future_require_loop(t, self));
    FutureState state = as_future(self)->state;
    return state == FUTURE_PENDING ? NAME(PENDING) : state == FUTURE_CANCELLED ? NAME(CANCELLED) : NAME(FINISHED);
}

static Value get_blocking(Thread *t, Value self) { return bool_from(as_future(self)->is_blocking); }
static Value get_log_traceback(Thread *t, Value self) { return bool_from(as_future(self)->must_be_retrieved); }
static Value get_cancel_message(Thread *t, Value self) { return retain_or_none(as_future(self)->cancel_message); }

static Value set_blocking(Thread *t, Value self, Value value) {
    TRY(refuse_deletion(t, value));
    as_future(self)->is_blocking = TRY_TEST(truth_of(t, value));
    return VALUE_NONE;
}

static Value set_log_traceback(Thread *t, Value self, Value value) {
    TRY(refuse_deletion(t, value));
    if (TRY_TEST(truth_of(t, value))) {
        return raise_error(t, &value_error_type, "_log_traceback can only be set to False");
    }
    as_future(self)->must_be_retrieved = false;
    return VALUE_NONE;
}

static Value set_cancel_message(Thread *t, Value self, Value value) {
    TRY(refuse_deletion(t, value));
    replace(&as_future(self)->cancel_message, retain(value));
    return VALUE_NONE;
}

static const Getter future_getters[] = {
    {"_state", get_state},
    {"_callbacks", get_callbacks},
    {"_asyncio_future_blocking", get_blocking, set_blocking},
    {"_log_traceback", get_log_traceback, set_log_traceback},
    {"_cancel_message", get_cancel_message, set_cancel_message},
    {"__dict__", object_get_dict, object_set_dict},
    {0},
};

static const Member future_members[] = {
    {"_loop", MEMBER_VALUE, offsetof(Future, loop)},
    {"_result", MEMBER_VALUE, offsetof(Future, result)},
    {"_exception", MEMBER_VALUE, offsetof(Future, exception)},
    {"_source_traceback", MEMBER_VALUE, offsetof(Future, source_traceback)},
    {0},
};

static TypeTable future_table = {
    .fields = FIELDS(Future, loop, source_traceback),
    .finalize = future_finalize,
    .create = type_create_zeroed,
    .initializer = {"Future(*, loop=None)", future_initializer},
    .methods = future_methods,
    .getters = future_getters,
    .members = future_members,
    .repr = future_repr,
    .iter = future_await,
    .await = future_await,
};

STATIC_TYPE(
    future_type, .name = "_asyncio.Future", .basic_size = sizeof(Future),
    .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE | TYPE_WEAKLY_REFERABLE | TYPE_SHAPED,
    .doc = "A result that is yet to come, which a coroutine can await. It is not safe to share between threads.",
    .table = &future_table);
