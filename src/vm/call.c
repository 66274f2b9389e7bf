#include "vm/call.h"

#include "object/attribute.h"
#include "object/builtin_function.h"
#include "object/descriptor.h"
#include "object/dict/table.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str.h"
#include "object/type/special.h"
#include "object/upcalls.h"
#include "object/watch.h"
#include "vm/binding.h"
#include "vm/eval.h"
#include "vm/interpreter.h"
#include "vm/paths/guards.h"

// Calls from C

ALWAYS_INLINE Value run_new_frame(Thread *t, Frame *frame) {
    if (!frame) return VALUE_ERROR;
    frame_link(t, frame);
    return frame_run(t, frame, frame->ip, true);
}

// `first` counts only if `has_first`, which is a constant.
ALWAYS_INLINE Value call_from_c(Thread *t, Value function, bool has_first, Value first, Arguments arguments) {
    TRY(stack_check(t, ""));
    frames_bring_up_to_date();
    Routine *routine = as_code(as_function(function)->code)->routine;
    size_t total = has_first + arguments.count;
    bool is_complete = routine && routine->plain_argument_count == (ssize_t)total;
    bool is_plain = is_complete || (total <= MOST_LAID_OUT_ARGUMENTS && takes_with_defaults(function, (int)total));
    if (!is_plain || !is_empty(arguments.names) || !frame_fits(t, routine)) {
        return run_new_frame(
            t, frame_bind(t, as_function(function), first, arguments.values, arguments.count, arguments.names));
    }
    bool is_compiled = routine->body_entry && total <= MOST_LAID_OUT_ARGUMENTS && !interpreter_is_watched;
    Frame *frame = is_compiled ? (Frame *)t->frames.top : frame_push(t, routine);
    frame->function = as_function(hold(function));
    if (has_first) frame->registers[0] = retain(first);
    for (size_t i = 0; i < arguments.count; i++) frame->registers[has_first + i] = retain(arguments.values[i]);
    if (!is_complete) {
        frame->routine = routine;
        frame_fill_defaults(frame, total);
        total = (size_t)routine->plain_argument_count;
    }
    if (is_compiled) {
        Outcome outcome = routine->call_entry(frame, total);
        return same(outcome.result, VALUE_UNFINISHED) ? interpret(t, frame, outcome.ip, false) : outcome.result;
    }
    frame_unbind_from(frame, total);
    return run_new_frame(t, frame);
}

Value function_call(Thread *t, Value function, const Value *values, size_t count, Value names) {
    return call_from_c(t, function, false, VALUE_EMPTY, (Arguments){values, count, names});
}

Value function_call_on(Thread *t, Value function, Value first, const Value *values, size_t count, Value names) {
    return call_from_c(t, function, true, first, (Arguments){values, count, names});
}

Value eval_class_body(Thread *t, Value function, Value locals) {
    TRY(stack_check(t, ""));
    Frame *frame = frame_bind(t, as_function(function), VALUE_EMPTY, NULL, 0, VALUE_EMPTY);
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

ALWAYS_INLINE Value enter_borrowing(Thread *t, Value function, Value first, Arguments arguments) {
    return enter(t, frame_bind(t, as_function(function), first, arguments.values, arguments.count, arguments.names), 0);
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

// Whether calling the class comes down to a native __new__ and then whichever __init__.
static bool is_created_natively(const Type *type) {
    return type->header.type->table->call == type_call && type->table->create != dispatch_create &&
           !type->table->construct && !(type->flags & TYPE_NOT_INSTANTIABLE);
}

// Runs the __init__ of `instance`, which takes over the second slot from its class and waits in the first.
static Value initialize(Thread *t, Value initializer, Value instance, Value *slots, size_t count, Value names) {
    replace(&slots[1], instance);
    slots[0] = retain(instance);
    Frame *frame = bind_consuming(t, retain(initializer), slots + 1, count + 1, names);
    if (!frame) release(instance);
    return enter(t, frame, FRAME_INITIALIZES);
}

static Value construct(Thread *t, Value *slots, size_t count, Value names) {
    Type *type = as_type(slots[1]);
    size_t positional = count - keyword_count_of(names);
    bool is_plain = type->table->initialize == dispatch_initialize && type_has_plain_construction(type);
    Value made =
        is_plain ? instance_new(t, type) : table_create(t, type->table, slots[1], slots + 2, positional, names);
    if (LIKELY(has_type(made, type)) && type->table->initialize == dispatch_initialize) {
        Value initializer = type_lookup_name(type, NAME(__init__));
        if (!is_empty(initializer) && is_function(initializer)) {
            return initialize(t, initializer, made, slots, count, names);
        }
    }
    if (!is_error(made)) made = type_finish_call(t, type, made, slots + 2, positional, names);
    release_all(slots + 1, count + 1);
    return made;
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
        if (is_created_natively(as_type(callable))) return construct(t, slots, count, names);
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
    if (LIKELY(is_exact_tuple(arguments))) return hold(arguments);
    if (is_iterable(arguments)) return tuple_from_iterable(t, arguments);
    OWNED Value name = TRY(call_describe(t, callable));
    return raise_error(t, &type_error_type, "%U argument after * must be an iterable, not %T", name, arguments);
}

// `callable` is a Python function, or one that is bound.
static Value enter_vector(Thread *t, Value callable, const Value *values, size_t count, Value names) {
    if (is_function(callable)) return enter_borrowing(t, callable, VALUE_EMPTY, (Arguments){values, count, names});
    const BoundMethod *method = AS(BoundMethod, callable);
    return enter_borrowing(t, method->function, method->self, (Arguments){values, count, names});
}

// Whether a dict that nothing else refers to can itself become the function's **kwargs: all of it would go there.
static bool is_left_over_whole(Value keywords, const Code *code) {
    if (!(code->flags & CODE_VARKEYWORDS) || as_object(keywords)->count > 1 || !is_exact_dict(keywords)) return false;
    if (code_is_dormant(code)) return false;
    const Value *parameters = tuple_items(code->variable_names);
    DictEntry entry;
    for (size_t position = 0; dict_walk(as_dict(keywords), &position, &entry);) {
        if (!is_exact_str(entry.key) || !str_is_interned(entry.key)) return false;
        for (int i = code->positional_only_count; i < code->argument_count + code->keyword_only_count; i++) {
            if (same(parameters[i], entry.key)) return false;
        }
    }
    return true;
}

Value call_with_unpacking(Thread *t, Value callable, Value arguments, Value keywords) {
    OWNED Value positional = TRY(starred_arguments(t, callable, arguments));
    Value function = is_bound_method(callable) ? AS(BoundMethod, callable)->function : callable;
    if (!is_function(function)) return call_unpacking(t, callable, positional, keywords);
    const Code *code = as_code(as_function(function)->code);
    bool has_keywords = !is_empty(keywords) && dict_length(keywords) > 0;
    if (has_keywords && !is_left_over_whole(keywords, code)) {
        return call_spreading(t, enter_vector, callable, positional, keywords);
    }
    TRY(enter_vector(t, callable, tuple_items(positional), (size_t)tuple_length(positional), VALUE_EMPTY));
    if (has_keywords) {
        int index = code->argument_count + code->keyword_only_count + (bool)(code->flags & CODE_VARARGS);
        replace(&t->frames.frame->registers[index], hold(keywords));
    }
    return VALUE_ENTERED;
}

// Special methods

typedef struct {
    Value enter, exit;
    const char *kind;
} ContextProtocol;

// Replaces the manager in `*slot` with its bound exit method, and gives its bound enter method.
static Value open_context(Thread *t, Value *slot, ContextProtocol protocol) {
    Value found = type_lookup_name(type_of(*slot), protocol.enter);
    if (is_empty(found)) {
        return raise_error(t, &type_error_type, "'%T' object does not support the %s protocol", *slot, protocol.kind);
    }
    OWNED Value method = TRY(descriptor_bind(t, found, *slot, type_of(*slot)));
    Value exit = TRY(attribute_find_special(t, *slot, protocol.exit));
    if (is_empty(exit)) {
        return raise_error(t, &type_error_type, "'%T' object does not support the %s protocol (missed %U method)",
                           *slot, protocol.kind, protocol.exit);
    }
    replace(slot, exit);
    return take(&method);
}

// For a manager whose two methods are plain Python functions.
ALWAYS_INLINE Value enter_plain_context(Thread *t, Value *slot, Value enter_function, Value exit_function) {
    Value manager = *slot;
    *slot = TRY(bound_method_new(t, exit_function, manager));
    Frame *frame = frame_push(t, as_code(as_function(enter_function)->code)->routine);
    if (UNLIKELY(!frame)) {
        release(manager);
        return VALUE_ERROR;
    }
    frame->function = as_function(hold(enter_function));
    frame->registers[0] = manager;
    frame_unbind_from(frame, 1);
    return enter(t, frame, 0);
}

Value call_context_enter(Thread *t, Value *slot) {
    Value opener = type_lookup_name(type_of(*slot), NAME(__enter__));
    Value closer = type_lookup_name(type_of(*slot), NAME(__exit__));
    if (!is_empty(opener) && !is_empty(closer) && takes_plainly(opener, 1) && is_function(closer)) {
        return enter_plain_context(t, slot, opener, closer);
    }
    ContextProtocol protocol = {NAME(__enter__), NAME(__exit__), "context manager"};
    OWNED Value method = TRY(open_context(t, slot, protocol));
    if (is_bound_method(method) && is_function(AS(BoundMethod, method)->function)) {
        return enter_borrowing(t, AS(BoundMethod, method)->function, AS(BoundMethod, method)->self, (Arguments){0});
    }
    return call_vector(t, method, NULL, 0, VALUE_EMPTY);
}

Value call_async_context_enter(Thread *t, Value *slot) {
    ContextProtocol protocol = {NAME(__aenter__), NAME(__aexit__), "asynchronous context manager"};
    OWNED Value method = TRY(open_context(t, slot, protocol));
    return call_vector(t, method, NULL, 0, VALUE_EMPTY);
}

static Value complete_operator(Thread *t, const Instruction *instruction, const Value *registers, Value returned) {
    bool is_store = instruction_family(instruction) == DO_SET_ITEM;
    const Value *operands = &registers[is_store ? instruction->a : instruction->d];
    if (is_not_implemented(returned) && !is_store) {
        BinaryOp op = binary_operator(instruction);
        returned = raise_unsupported_operands(t, op, is_in_place(instruction), operands[0], operands[1]);
    }
    release_all(operands, is_store ? 3 : 2);
    return returned;
}

Value call_complete_slowly(Thread *t, Frame *caller, uint64_t traits, Value returned) {
    if (traits & FRAME_OPERATES) return complete_operator(t, caller->ip, caller->registers, returned);
    OWNED Value instance = caller->registers[caller->ip->d];
    OWNED Value result = TRY(returned);
    if (!is_none(result)) return raise_error(t, &type_error_type, "__init__() should return None, not '%T'", result);
    return take(&instance);
}
