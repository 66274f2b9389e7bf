#include "vm/call.h"

#include "object/attribute.h"
#include "object/builtin_function.h"
#include "object/descriptor.h"
#include "object/dict.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str.h"
#include "object/type/calling.h"
#include "object/upcalls.h"
#include "object/watch.h"
#include "vm/binding.h"
#include "vm/eval.h"
#include "vm/interpreter.h"
#include "vm/paths/step.h"

// Calls from C

ALWAYS_INLINE Value run_new_frame(Thread *t, Frame *frame) {
    if (!frame) return VALUE_ERROR;
    frame_link(t, frame);
    return frame_run(t, frame, frame->ip, true);
}

Value function_call(Thread *t, Value function, const Value *values, size_t count, Value names) {
    TRY(stack_check(t, ""));
    frames_bring_up_to_date();
    Routine *routine = as_code(as_function(function)->code)->routine;
    if (!routine || routine->plain_argument_count != (ssize_t)count || !is_empty(names) || !frame_fits(t, routine)) {
        return run_new_frame(t, frame_bind(t, as_function(function), VALUE_EMPTY, (Arguments){values, count, names}));
    }
    Frame *frame = frame_push(t, routine);
    frame->function = as_function(retain(function));
    for (size_t i = 0; i < count; i++) frame->registers[i] = retain(values[i]);
    frame_unbind_from(frame, count);
    return run_new_frame(t, frame);
}

Value eval_class_body(Thread *t, Value function, Value locals) {
    TRY(stack_check(t, ""));
    Frame *frame = frame_bind(t, as_function(function), VALUE_EMPTY, (Arguments){0});
    if (frame) frame_set_locals(frame, retain(locals));
    return run_new_frame(t, frame);
}

Value eval_code(Thread *t, Value code, Value globals, Value locals, Value closure) {
    OWNED Value function = TRY(function_new(t, code, globals));
    as_function(function)->closure = retain(closure);
    return eval_class_body(t, function, is_empty(locals) ? globals : locals);
}

// Calls from the interpreter

static Value enter(Thread *t, Frame *frame, uint64_t traits) {
    if (!frame) return VALUE_ERROR;
    frame->traits |= traits;
    frame_link(t, frame);
    return VALUE_ENTERED;
}

static Value enter_borrowing(Thread *t, Value function, Value first, Arguments arguments) {
    return enter(t, frame_bind(t, as_function(function), first, arguments), 0);
}

ALWAYS_INLINE void release_all(const Value *values, size_t count) {
    for (size_t i = 0; i < count; i++) release(values[i]);
}

ALWAYS_INLINE Frame *bind_consuming(Thread *t, Value function, const Value *values, size_t total, Value names) {
    return frame_bind_owned(t, as_function(function), values, total, names);
}

Value plain_initializer_of(Value type) {
    if (table_of(type)->call != type_call || !type_has_plain_construction(as_type(type))) return VALUE_EMPTY;
    Value initializer = type_lookup_name(as_type(type), NAME(__init__));
    return !is_empty(initializer) && is_function(initializer) ? initializer : VALUE_EMPTY;
}

// The class is in the second slot, which the instance takes over; it waits in the first.
static Value construct(Thread *t, Value initializer, Value *slots, size_t count, Value names) {
    Value instance = instance_new(t, as_type(slots[1]));
    if (is_error(instance)) {
        release_all(slots + 1, count + 1);
        return VALUE_ERROR;
    }
    replace(&slots[1], instance);
    slots[0] = retain(instance);
    Frame *frame = bind_consuming(t, retain(initializer), slots + 1, count + 1, names);
    if (!frame) release(instance);
    return enter(t, frame, FRAME_INITIALIZES);
}

static Value call_other(Thread *t, Value callable, const Value *values, size_t total, Value names) {
    size_t count = total - keyword_count_of(names);
    Value result = is_method_descriptor(callable) && count > 0
                       ? method_descriptor_call_on(t, callable, values[0], values + 1, count - 1, names)
                       : call_vector(t, callable, values, count, names);
    release(callable);
    release_all(values, total);
    return result;
}

Value call_slots(Thread *t, Value *slots, size_t count, Value names) {
    if (is_empty(slots[0]) && is_bound_method(slots[1])) {
        const BoundMethod *method = AS(BoundMethod, slots[1]);
        slots[0] = retain(method->function);
        replace(&slots[1], retain(method->self));
    }
    bool has_self = !is_empty(slots[0]);
    Value callable = slots[!has_self];
    Value *values = slots + 1 + !has_self;
    size_t total = count + has_self;
    if (is_function(callable)) return enter(t, bind_consuming(t, callable, values, total, names), 0);
    if (has_self && is_bound_method(callable)) {
        // As `with` calls its __exit__.
        const BoundMethod *method = AS(BoundMethod, callable);
        if (is_function(method->function)) {
            OWNED Value held = callable;
            slots[0] = retain(method->self);
            return enter(t, bind_consuming(t, retain(method->function), slots, total + 1, names), 0);
        }
    } else if (!has_self && is_type(callable) && (as_type(callable)->flags & TYPE_HEAP)) {
        Value initializer = plain_initializer_of(callable);
        if (!is_empty(initializer)) return construct(t, initializer, slots, count, names);
    } else if (!has_self && has_type_flag(callable, TYPE_HEAP)) {
        Value method = type_lookup_name(type_of(callable), NAME(__call__));
        if (!is_empty(method) && is_function(method)) {
            return enter(t, bind_consuming(t, retain(method), slots + 1, count + 1, names), 0);
        }
    }
    return call_other(t, callable, values, total, names);
}

Value call_describe(Thread *t, Value callable) {
    OWNED Value name = TRY(attribute_find(t, callable, NAME(__qualname__)));
    if (is_empty(name)) return str_of(t, callable);
    OWNED Value module = TRY(attribute_find(t, callable, NAME(__module__)));
    if (!is_given(module) || TRY_TEST(values_equal(t, module, NAME(builtins)))) return str_format(t, "%S()", name);
    return str_format(t, "%S.%S()", module, name);
}

static Value starred_arguments(Thread *t, Value callable, Value arguments) {
    if (is_exact_tuple(arguments) || is_iterable(arguments)) return tuple_from_iterable(t, arguments);
    OWNED Value name = TRY(call_describe(t, callable));
    return raise_error(t, &type_error_type, "%U argument after * must be an iterable, not %T", name, arguments);
}

static Value enter_with_keywords(Thread *t, Value function, Value first, Value positional, Value keywords) {
    size_t count = (size_t)tuple_length(positional), named = (size_t)dict_length(keywords);
    OWNED Value names = TRY(tuple_new(t, named));
    OWNED Value values = TRY(tuple_new(t, count + named));
    for (size_t i = 0; i < count; i++) tuple_items(values)[i] = retain(tuple_items(positional)[i]);
    Value name, value;
    for (size_t position = 0, i = 0; dict_next(keywords, &position, &name, &value); i++) {
        if (!is_str(name)) return raise_error(t, &type_error_type, "keywords must be strings");
        tuple_items(names)[i] = retain(name);
        tuple_items(values)[count + i] = retain(value);
    }
    return enter_borrowing(t, function, first, (Arguments){tuple_items(values), count, names});
}

Value call_with_unpacking(Thread *t, Value callable, Value arguments, Value keywords) {
    OWNED Value positional = TRY(starred_arguments(t, callable, arguments));
    bool is_method = is_bound_method(callable);
    Value function = is_method ? AS(BoundMethod, callable)->function : callable;
    Value first = is_method ? AS(BoundMethod, callable)->self : VALUE_EMPTY;
    if (!is_function(function)) return call_unpacking(t, callable, positional, keywords);
    if (!is_empty(keywords) && dict_length(keywords) > 0) {
        return enter_with_keywords(t, function, first, positional, keywords);
    }
    return enter_borrowing(t, function, first, (Arguments){tuple_items(positional), (size_t)tuple_length(positional)});
}

// Special methods

typedef struct {
    Value enter, exit;
    const char *kind;
} ContextProtocol;

// Replaces the manager in `*slot` with its bound exit method, and gives its enter method: bound, unless it is a
// Python function and the caller has asked to be told so.
static Value open_context(Thread *t, Value *slot, ContextProtocol protocol, bool *is_unbound) {
    Value found = type_lookup_name(type_of(*slot), protocol.enter);
    if (is_empty(found)) {
        return raise_error(t, &type_error_type, "'%T' object does not support the %s protocol", *slot, protocol.kind);
    }
    if (is_unbound) *is_unbound = is_function(found);
    OWNED Value method =
        is_unbound && *is_unbound ? retain(found) : TRY(descriptor_bind(t, found, *slot, type_of(*slot)));
    Value exit = TRY(attribute_find_special(t, *slot, protocol.exit));
    if (is_empty(exit)) {
        return raise_error(t, &type_error_type, "'%T' object does not support the %s protocol (missed %U method)",
                           *slot, protocol.kind, protocol.exit);
    }
    replace(slot, exit);
    return take(&method);
}

Value call_context_enter(Thread *t, Value *slot) {
    OWNED Value manager = retain(*slot);
    bool is_unbound = false;
    ContextProtocol protocol = {NAME(__enter__), NAME(__exit__), "context manager"};
    OWNED Value method = TRY(open_context(t, slot, protocol, &is_unbound));
    if (is_unbound) return enter_borrowing(t, method, manager, (Arguments){0});
    return call_vector(t, method, NULL, 0, VALUE_EMPTY);
}

Value call_async_context_enter(Thread *t, Value *slot) {
    ContextProtocol protocol = {NAME(__aenter__), NAME(__aexit__), "asynchronous context manager"};
    OWNED Value method = TRY(open_context(t, slot, protocol, NULL));
    return call_vector(t, method, NULL, 0, VALUE_EMPTY);
}

static Value complete_operator(Thread *t, const Instruction *instruction, const Value operands[2], Value returned) {
    if (is_not_implemented(returned)) {
        BinaryOp op = binary_operator(instruction);
        returned = raise_unsupported_operands(t, op, is_in_place(instruction), operands[0], operands[1]);
    }
    release_all(operands, 2);
    return returned;
}

Value call_complete_slowly(Thread *t, Frame *caller, uint64_t traits, Value returned) {
    const Value *waiting = &caller->registers[caller->ip->d];
    if (traits & FRAME_OPERATES) return complete_operator(t, caller->ip, waiting, returned);
    OWNED Value instance = *waiting;
    OWNED Value result = TRY(returned);
    if (!is_none(result)) return raise_error(t, &type_error_type, "__init__() should return None, not '%T'", result);
    return take(&instance);
}
