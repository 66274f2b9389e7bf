// Generators, and all that coroutines and asynchronous generators share with them.
#include "vm/generator.h"

#include "object/attribute.h"
#include "object/collector.h"
#include "object/exception.h"
#include "object/name.h"
#include "object/opcode.h"
#include "object/str.h"
#include "object/tuple.h"
#include "object/upcalls.h"
#include "vm/interpreter.h"
#include "vm/trace.h"

static bool is_async_generator(const Generator *generator) { return generator->header.type == &async_generator_type; }

static const char *kind_of(const Generator *generator) {
    return is_async_generator(generator) ? "async generator" : generator->header.type->name;
}

// How many stack slots a waiting generator's frame owns.
static size_t waiting_depth(const Frame *frame) { return frame->ip->a - frame->routine->variable_count; }

// Making and ending

Type *generator_type_for(const Code *code) {
    if (code->flags & CODE_COROUTINE) return &coroutine_type;
    return code->flags & CODE_ASYNC_GENERATOR ? &async_generator_type : &generator_type;
}

// Where a coroutine was made, if sys.set_coroutine_origin_tracking_depth asks; or else VALUE_EMPTY.
static Value find_origin(Thread *t, const Frame *frame) {
    if (LIKELY(t->coroutine_origin_depth == 0) || !(frame_code_of(frame)->flags & CODE_COROUTINE)) return VALUE_EMPTY;
    size_t count = 0;
    for (const Frame *up = frame->caller; up && count < (size_t)t->coroutine_origin_depth; up = up->caller) count++;
    OWNED Value origin = TRY(tuple_new(t, count));
    for (size_t i = 0; i < count; i++) {
        frame = frame->caller;
        const Code *code = frame_code_of(frame);
        tuple_items(origin)[i] = TRY(TUPLE(t, code->filename, small_int(frame_line(frame)), code->name));
    }
    return take(&origin);
}

// A generator expression loops over its argument as it is, trusting the code that calls it to pass an iterator.
// But a program can make a function of its own from that code.
static Value check_implicit_iterator(Thread *t, const Frame *frame) {
    bool is_looped_over = frame->ip->b;
    if (!is_looped_over || is_iterator(frame->registers[0])) return VALUE_NONE;
    return raise_error(t, &type_error_type, "'%T' object is not an iterator", frame->registers[0]);
}

Value generator_start(Thread *t, Frame *frame) {
    // The instruction's site counts the slot of the first value sent, so unwinding must find something there.
    frame->registers[frame->ip->a] = VALUE_NONE;
    TRY(check_implicit_iterator(t, frame));
    OWNED Value origin = TRY(find_origin(t, frame));
    const Routine *routine = frame->routine;
    size_t size = offsetof(Generator, frame) + routine->frame_size;
    Generator *generator = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, generator_type_for(routine->code), size));
    generator->name = retain(frame->function->name);
    generator->qualified_name = retain(frame->function->qualified_name);
    generator->code = retain(value_of(routine->code));
    generator->origin_or_finalizer = take(&origin);
    generator->handled = (HandledException){VALUE_EMPTY};
    generator->state = GENERATOR_CREATED;
    generator->has_hooks = generator->is_closed = generator->is_running_async = false;

    generator->frame = *frame;
    frame_copy_variables(&generator->frame, frame);
    generator->frame.traits = FRAME_IN_GENERATOR | (frame->traits & FRAME_HAS_EXTRAS);
    if (frame->object) frame->object->frame = &generator->frame;
    frame_unlink(t, frame);
    frame_deallocate(t, frame);
    return value_of(generator);
}

void generator_finish(Thread *t, Generator *generator) {
    generator_unlink(t, generator, GENERATOR_FINISHED);
    frame_end(t, &generator->frame);
    clear(&generator->handled.exception);
}

// Ends a waiting generator without running any more of it.
static void abandon(Generator *generator) {
    if (!generator_is_waiting(generator)) return;
    generator->state = GENERATOR_FINISHED;
    Frame *frame = &generator->frame;
    frame->caller = NULL;
    for (size_t slot = waiting_depth(frame); slot > 0; slot--) release(frame_stack(frame)[slot - 1]);
    // Had GeneratorExit been raised, the frame would have gone with its frame object, which drops this first.
    if (!frame->object || frame->object->header.count == 1) clear(&frame->locals);
    frame_finish(current_thread, frame);
    clear(&generator->handled.exception);
}

// What is not shown counts as held from outside. A running frame's stack is not described; and tests for cycles rely on
// gc.get_referrers passing over its own caller's variables.
static size_t registers_to_show(Generator *generator) {
    Frame *frame = &generator->frame;
    if (generator_is_waiting(generator)) return frame->routine->variable_count + waiting_depth(frame);
    return frame == current_thread->frames.frame ? 0 : frame->routine->variable_count;
}

void generator_traverse(Object *self, Visitor *visitor) {
    Generator *generator = (Generator *)self;
    visit(visitor, generator->code);
    visit(visitor, generator->origin_or_finalizer);
    visit(visitor, generator->handled.exception);
    if (generator->state != GENERATOR_FINISHED) {
        frame_traverse(&generator->frame, registers_to_show(generator), visitor);
    }
}

void generator_clear(Object *self) { abandon((Generator *)self); }

void generator_destroy(Object *self) {
    Generator *generator = (Generator *)self;
    abandon(generator);
    release(generator->name);
    release(generator->qualified_name);
    release(generator->code);
    release(generator->origin_or_finalizer);
}

// Whether closing could run any of the generator's code. Its outermost handler only disguises StopIteration.
static bool has_cleanup(const Thread *t, const Frame *frame) {
    const Landing *landing = routine_landing(frame->routine, (uint32_t)frame_unit(frame));
    return thread_is_traced(t) || frame->ip->c ||
           (landing && routine_instruction(frame->routine, landing->position)->operation != DO_CALL_INTRINSIC_1);
}

bool generator_needs_finalizing(const Generator *generator) {
    if (LIKELY(generator->state == GENERATOR_FINISHED)) return false;
    if (generator->header.type != &generator_type || generator->state == GENERATOR_RUNNING) return true;
    return generator->state == GENERATOR_SUSPENDED && has_cleanup(current_thread, &generator->frame);
}

void generator_dispose(Object *self) {
    if (UNLIKELY(prefix_of(self)->marks || generator_needs_finalizing((Generator *)self))) {
        object_destroy_generically(self);
    } else if (destruction_enter(self)) {
        generator_destroy(self);
        object_deallocate(SPACE_COLLECTED, self);
        destruction_leave();
    }
}

static Value warn_never_awaited(Thread *t, Value coroutine) {
    OWNED Value reporter = import_attribute(t, "warnings", NAME(_warn_unawaited_coroutine));
    if (!is_error(reporter)) {
        OWNED Value result = CALL(t, reporter, coroutine);
        if (!is_error(result)) return VALUE_NONE;
        if (error_matches(t, &runtime_warning_type)) return VALUE_ERROR;
        report_unraisable(t, NULL, coroutine);
    }
    error_clear(t);
    return warn(t, &runtime_warning_type, 1, "coroutine '%S' was never awaited",
                as_generator(coroutine)->qualified_name);
}

static Value finalize(Thread *t, Value self) {
    const Generator *generator = as_generator(self);
    if (is_async_generator(generator) && !is_empty(generator->origin_or_finalizer) && !generator->is_closed) {
        return CALL(t, generator->origin_or_finalizer, self);
    }
    if (is_coroutine(self) && generator->state == GENERATOR_CREATED) return warn_never_awaited(t, self);
    return generator_close(t, self, NULL);
}

void generator_finalize(Thread *t, Value self) {
    if (as_generator(self)->state == GENERATOR_FINISHED) return;
    Value pending = error_take(t);
    OWNED Value result = finalize(t, self);
    if (is_error(result)) report_unraisable(t, NULL, self);
    error_restore(t, pending);
}

// Running

// True if it may be run now, or None if it has finished.
static Value check_resumable(Thread *t, const Generator *generator, bool is_closing) {
    if (generator->state == GENERATOR_RUNNING) {
        return raise_error(t, &value_error_type, "%s already executing", kind_of(generator));
    }
    if (generator->state != GENERATOR_FINISHED) {
        TRY(stack_check(t, ""));
        return t->recursion_remaining > 0 ? VALUE_TRUE : raise_recursion_error(t, "");
    }
    if (generator->header.type == &coroutine_type && !is_closing) {
        return raise_error(t, &runtime_error_type, "cannot reuse already awaited coroutine");
    }
    return VALUE_NONE;
}

Value generator_resume(Thread *t, Generator *generator, Value sent, bool *returned) {
    if (generator->state == GENERATOR_CREATED && is_given(sent)) {
        return raise_error(t, &type_error_type, "can't send non-None value to a just-started %s", kind_of(generator));
    }
    *returned = true;
    if (is_none(TRY(check_resumable(t, generator, false)))) return VALUE_NONE;
    generator_link(t, generator);
    Value result = frame_run(t, &generator->frame, generator_deliver(&generator->frame, retain_or_none(sent)), false);
    *returned = generator->state == GENERATOR_FINISHED;
    return result;
}

// What a method gives for the frame's result: a return becomes the exception that ends the iteration.
static Value method_result(Thread *t, const Generator *generator, Value result) {
    if (is_error(result) || generator->state != GENERATOR_FINISHED) return result;
    OWNED Value returned = result;
    if (is_async_generator(generator)) return raise_with(t, &stop_async_iteration_type, VALUE_EMPTY);
    return raise_stop_iteration(t, returned);
}

Value generator_send(Thread *t, Value self, Value sent) {
    bool returned;
    return method_result(t, as_generator(self), generator_resume(t, as_generator(self), sent, &returned));
}

static Value generator_next(Thread *t, Value self) {
    bool returned = false;
    Value result = TRY(generator_resume(t, as_generator(self), VALUE_EMPTY, &returned));
    if (!returned) return result;
    return is_none(result) ? VALUE_EXHAUSTED : method_result(t, as_generator(self), result);
}

Value iterator_send_from(Thread *t, Frame *traced, Value iterator, Value value, bool *returned) {
    if (is_generator(iterator) || is_coroutine(iterator)) {
        return generator_resume(t, as_generator(iterator), value, returned);
    }
    if (table_of(iterator)->next_or_result && is_none(value) && !traced) {
        return table_of(iterator)->next_or_result(t, iterator, returned);
    }
    Value result = is_none(value) && is_iterator(iterator) ? table_of(iterator)->next(t, iterator)
                                                           : CALL_METHOD(t, iterator, NAME(send), value);
    if (traced && is_error(result) && error_matches(t, &stop_iteration_type)) trace_exception(t, traced);
    *returned = is_exhausted(result) || (is_error(result) && error_matches(t, &stop_iteration_type));
    if (!*returned) return result;
    OWNED Value stop = error_take(t);
    return is_empty(stop) ? VALUE_NONE : retain_or_none(AS(StopIteration, stop)->value);
}

Value iterator_send(Thread *t, Value iterator, Value value, bool *returned) {
    return iterator_send_from(t, NULL, iterator, value, returned);
}

// Throwing and closing

Value generator_delegate(const Generator *generator) {
    const Frame *frame = &generator->frame;
    bool is_delegating = generator->state == GENERATOR_SUSPENDED && frame->ip->c;
    return is_delegating ? frame->registers[frame->ip->a - 1] : VALUE_EMPTY;
}

// Raises the pending exception in the generator, where it is waiting.
static Value throw_pending(Thread *t, Generator *generator, bool is_closing) {
    OWNED Value exception = error_take(t);
    if (is_none(TRY(check_resumable(t, generator, is_closing)))) return error_restore(t, take(&exception));
    if (is_given(generator->handled.exception) && !same(generator->handled.exception, exception)) {
        exception_set_context(exception, generator->handled.exception);
    }
    error_restore(t, take(&exception));
    Frame *frame = &generator->frame;
    frame->registers[frame->ip->a] = VALUE_NONE;
    generator_link(t, generator);
    if (thread_is_traced(t)) trace_thrown(t, frame);
    return method_result(t, generator, interpret(t, frame, NULL, false));
}

static Value close_iterator(Thread *t, Value iterator) {
    if (is_generator(iterator) || is_coroutine(iterator)) return generator_close(t, iterator, NULL);
    OWNED Value close = attribute_find(t, iterator, NAME(close));
    if (is_error(close)) report_unraisable(t, NULL, iterator);
    if (is_error(close) || is_empty(close)) return VALUE_NONE;
    TRY_DISCARD(call_vector(t, close, NULL, 0, VALUE_EMPTY));
    return VALUE_NONE;
}

static Value close_delegate(Thread *t, Generator *generator) {
    OWNED Value delegate = retain(generator_delegate(generator));
    if (is_empty(delegate)) return VALUE_NONE;
    TRY(stack_check(t, ""));
    generator->state = GENERATOR_RUNNING;
    generator->frame.caller = NULL;
    Value outcome = close_iterator(t, delegate);
    generator->state = GENERATOR_SUSPENDED;
    return outcome;
}

Value generator_close(Thread *t, Value self, const Arg *args) {
    Generator *generator = as_generator(self);
    if (generator->state == GENERATOR_CREATED ||
        (generator->state == GENERATOR_SUSPENDED && !has_cleanup(t, &generator->frame))) {
        abandon(generator);
    }
    if (generator->state == GENERATOR_FINISHED) return VALUE_NONE;
    if (!is_error(close_delegate(t, generator))) raise_with(t, &generator_exit_type, VALUE_EMPTY);

    OWNED Value yielded = throw_pending(t, generator, true);
    if (!is_error(yielded)) return raise_error(t, &runtime_error_type, "%s ignored GeneratorExit", kind_of(generator));
    return error_catch(t, &generator_exit_type) || error_catch(t, &stop_iteration_type) ? VALUE_NONE : VALUE_ERROR;
}

Value thrown_exception(Thread *t, Value first, Value value) {
    if (is_exception(first)) {
        if (!is_given(value)) return retain(first);
        return raise_error(t, &type_error_type, "instance exception may not have a separate value");
    }
    if (!is_exception_class(first)) {
        return raise_error(t, &type_error_type,
                           "exceptions must be classes or instances deriving from BaseException, not %T", first);
    }
    if (is_given(value) && is_instance_of(value, as_type(first))) return retain(value);
    Value exception = is_given(value) && is_tuple(value)
                          ? exception_new(t, as_type(first), tuple_items(value), (size_t)tuple_length(value))
                          : exception_new(t, as_type(first), &value, is_given(value));
    return is_error(exception) ? error_take(t) : exception;
}

static Value throw_here(Thread *t, Generator *generator, const Arg *args) {
    Value traceback = args[2].value;
    if (is_given(traceback) && !has_type(traceback, &traceback_type)) {
        return raise_error(t, &type_error_type, "throw() third argument must be a traceback object");
    }
    Value exception = TRY(thrown_exception(t, args[0].value, args[1].value));
    if (is_given(traceback)) replace(&as_exception(exception)->traceback, retain(traceback));
    error_restore(t, exception);
    return throw_pending(t, generator, false);
}

// The generator's frame is linked meanwhile, so that a stack trace shows the whole chain of delegation.
static Value throw_into_delegate(Thread *t, Generator *generator, Value target, const Arg *args, bool closes_delegate) {
    TRY(stack_check(t, ""));
    generator->state = GENERATOR_RUNNING;
    frame_link(t, &generator->frame);
    Value parts[] = {args[0].value, args[1].value, args[2].value};
    Value result = is_generator(target) || is_coroutine(target)
                       ? generator_throw(t, target, args, closes_delegate)
                       : call_vector(t, target, parts, 1 + !is_empty(parts[1]) + !is_empty(parts[2]), VALUE_EMPTY);
    frame_unlink(t, &generator->frame);
    generator->state = GENERATOR_SUSPENDED;
    return result;
}

Value generator_throw(Thread *t, Value self, const Arg *args, bool closes_delegate) {
    Generator *generator = as_generator(self);
    OWNED Value delegate = retain(generator_delegate(generator));
    if (is_empty(delegate)) return throw_here(t, generator, args);
    if (closes_delegate && exception_matches(args[0].value, value_of(&generator_exit_type))) {
        return is_error(close_delegate(t, generator)) ? throw_pending(t, generator, false)
                                                      : throw_here(t, generator, args);
    }
    bool is_native = is_generator(delegate) || is_coroutine(delegate);
    OWNED Value target = is_native ? retain(delegate) : TRY(attribute_find(t, delegate, NAME(throw)));
    // Looking for the method may have run code that moved the generator on.
    if (is_empty(target) || !same(delegate, generator_delegate(generator))) return throw_here(t, generator, args);
    Value result = throw_into_delegate(t, generator, target, args, closes_delegate);
    return is_error(result) ? throw_pending(t, generator, false) : result;
}

Value generator_check_throw_form(Thread *t, const char *method, const Arg *args) {
    if (is_empty(args[1].value)) return VALUE_NONE;
    return warn(t, &deprecation_warning_type, 1,
                "the (type, exc, tb) signature of %s() is deprecated, use the single-arg signature instead.", method);
}

static Value method_send(Thread *t, Value self, const Arg *args) { return generator_send(t, self, args[0].value); }

static Value method_throw(Thread *t, Value self, const Arg *args) {
    TRY(generator_check_throw_form(t, "throw", args));
    return generator_throw(t, self, args, true);
}

static Value method_size_of(Thread *t, Value self, const Arg *args) {
    return small_int((int64_t)(offsetof(Generator, frame) + as_code(as_generator(self)->code)->routine->frame_size));
}

const Method generator_methods[] = {
    {"send($self, value, /)", method_send, "Resume with this value, and return the next one yielded."},
    {"throw($self, type, value=?, traceback=?, /)", method_throw,
     "Raise an exception where it is waiting, and return the next value yielded.", WORDING_EXPECTED},
    {"close($self, /)", generator_close, "Raise GeneratorExit where it is waiting."},
    {"__sizeof__($self, /)", method_size_of, "Its size in bytes, with its frame."},
    {0},
};

// Attributes

Value generator_repr(Thread *t, Value self) {
    return str_format(t, "<%T object %S at %p>", self, as_generator(self)->qualified_name, as_object(self));
}

static Value set_name_field(Thread *t, Value *field, Value name, const char *attribute) {
    if (is_empty(name) || !is_str(name)) {
        return raise_error(t, &type_error_type, "%s must be set to a string object", attribute);
    }
    replace(field, retain(name));
    return VALUE_NONE;
}

Value generator_set_name(Thread *t, Value self, Value name) {
    return set_name_field(t, &as_generator(self)->name, name, "__name__");
}

Value generator_set_qualified_name(Thread *t, Value self, Value name) {
    return set_name_field(t, &as_generator(self)->qualified_name, name, "__qualname__");
}

Value generator_get_name(Thread *t, Value self) { return retain(as_generator(self)->name); }
Value generator_get_qualified_name(Thread *t, Value self) { return retain(as_generator(self)->qualified_name); }
Value generator_get_code(Thread *t, Value self) { return retain(as_generator(self)->code); }
Value generator_get_delegate(Thread *t, Value self) { return retain_or_none(generator_delegate(as_generator(self))); }
Value generator_get_running(Thread *t, Value self) { return bool_from(as_generator(self)->state == GENERATOR_RUNNING); }

Value generator_get_suspended(Thread *t, Value self) {
    return bool_from(as_generator(self)->state == GENERATOR_SUSPENDED);
}

Value generator_get_frame(Thread *t, Value self) {
    return as_generator(self)->state == GENERATOR_FINISHED ? VALUE_NONE : frame_object(t, &as_generator(self)->frame);
}

static const Getter generator_getters[] = {
    GENERATOR_GETTERS("gi"),
    {"gi_running", generator_get_running},
    {"gi_yieldfrom", generator_get_delegate, NULL, "The iterator that it is delegating to, or None."},
    {0},
};

static TypeTable generator_table = {
    GENERATOR_TABLE_ENTRIES, .methods = generator_methods, .getters = generator_getters,
    .iter = iter_self,       .next = generator_next,
};

STATIC_TYPE(generator_type, .name = "generator", .basic_size = GENERATOR_PUBLIC_SIZE,
            .flags = TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE, .table = &generator_table);
