// Setting f_lineno. A jump is allowed when what the target expects on the stack is a prefix of what is there
// now; the rest is popped. So the kind of each slot is worked out for every instruction, and packed into a word
// with the top of the stack in its low bits. Some instructions take the type of what was built earlier for granted, so
// a slot that may hold such a thing at the target is also checked against what it really holds.
#include <stdlib.h>

#include "object/dict.h"
#include "object/error.h"
#include "object/int.h"
#include "object/list.h"
#include "object/name.h"
#include "object/set.h"
#include "object/str.h"
#include "object/tuple.h"
#include "object/upcalls.h"
#include "vm/bytecode.h"
#include "vm/trace.h"

typedef __int128 Kinds;
typedef enum {
    KIND_ITERATOR = 1,
    KIND_ASYNC_ITERATOR,
    KIND_EXCEPTION,
    KIND_OBJECT,
    KIND_NULL,
    KIND_PLACE,
    // The rest are objects too.
    KIND_LIST,
    KIND_SET,
    KIND_DICT,
    KIND_TUPLE,
    KIND_STR,
    KIND_COUNT,
} Kind;
enum { KIND_BITS = 4, KIND_MASK = (1 << KIND_BITS) - 1, MOST_KINDS = 31, KINDS_TOO_DEEP = -1, KINDS_UNKNOWN = -2 };

static const Type *const type_of_kind[KIND_COUNT] = {
    [KIND_LIST] = &list_type,   [KIND_SET] = &set_type, [KIND_DICT] = &dict_type,
    [KIND_TUPLE] = &tuple_type, [KIND_STR] = &str_type,
};

static Kinds push(Kinds stack, Kind kind) {
    return stack < 0 || stack >> KIND_BITS * (MOST_KINDS - 1) ? KINDS_TOO_DEEP : stack << KIND_BITS | kind;
}

static Kinds pop(Kinds stack, int count) {
    for (; count > 0 && stack > 0; count--) stack >>= KIND_BITS;
    return stack;
}

static Kind kind_at(Kinds stack, int distance) { return pop(stack, distance - 1) & KIND_MASK; }

static int depth_of(Kinds stack) {
    int depth = 0;
    for (; stack > 0; stack >>= KIND_BITS) depth++;
    return depth;
}

static Kinds swapped(Kinds stack, int distance) {
    if (distance > depth_of(stack)) return KINDS_TOO_DEEP;
    Kinds difference = kind_at(stack, 1) ^ kind_at(stack, distance);
    return stack ^ difference ^ difference << KIND_BITS * (distance - 1);
}

// Of what the instruction leaves on top; KIND_OBJECT if it builds nothing of note.
static Kind kind_built(const Code *code, Decoded instruction) {
    switch (instruction.opcode) {
        case BC_BUILD_LIST: return KIND_LIST;
        case BC_BUILD_SET: return KIND_SET;
        case BC_BUILD_MAP:
        case BC_BUILD_CONST_KEY_MAP: return KIND_DICT;
        case BC_BUILD_TUPLE: return KIND_TUPLE;
        case BC_BUILD_STRING:
        case BC_FORMAT_VALUE: return KIND_STR;
        case BC_LOAD_CONST: {
            Value constant = tuple_items(code->constants)[instruction.argument];
            if (is_tuple(constant)) return KIND_TUPLE;
            return is_str(constant) ? KIND_STR : KIND_OBJECT;
        }
        default: return KIND_OBJECT;
    }
}

// The stack after the instruction, if it does not jump.
static Kinds kinds_after(const Code *code, Kinds stack, Decoded instruction) {
    bool is_method = instruction.argument & 1;
    switch (instruction.opcode) {
        case BC_GET_ITER: return push(pop(stack, 1), KIND_ITERATOR);
        case BC_GET_AITER: return push(pop(stack, 1), KIND_ASYNC_ITERATOR);
        case BC_PUSH_EXC_INFO: return push(stack, KIND_EXCEPTION);
        case BC_LOAD_FAST_AND_CLEAR:  // The variable may have been unbound.
        case BC_PUSH_NULL: return push(stack, KIND_NULL);
        case BC_LOAD_GLOBAL: return push(is_method ? push(stack, KIND_NULL) : stack, KIND_OBJECT);
        case BC_LOAD_ATTR: return push(is_method ? push(pop(stack, 1), KIND_NULL) : pop(stack, 1), KIND_OBJECT);
        case BC_CALL: return push(pop(stack, instruction.argument + 2), KIND_OBJECT);
        case BC_CALL_FUNCTION_EX: return push(pop(stack, is_method + 3), KIND_OBJECT);
        case BC_SWAP: return swapped(stack, instruction.argument);
        case BC_COPY: return push(stack, kind_at(stack, instruction.argument));
        case BC_RETURN_GENERATOR: return push(stack, KIND_OBJECT);
        default: break;
    }
    int effect = bytecode_stack_effect(instruction.opcode, instruction.argument);
    for (; effect > 0; effect--) stack = push(stack, KIND_OBJECT);
    stack = pop(stack, -effect);
    Kind built = kind_built(code, instruction);
    return built == KIND_OBJECT ? stack : push(pop(stack, 1), built);
}

static bool learn(Kinds *kinds, int unit, Kinds stack) {
    if (kinds[unit] != KINDS_UNKNOWN) return false;
    kinds[unit] = stack;
    return true;
}

// One pass over the code. Says whether it learnt anything.
static bool spread_kinds(const Routine *routine, Kinds *kinds) {
    bool has_learnt = false;
    for (Decoded at = {.next = 0}; at.next < routine->code->unit_count;) {
        at = bytecode_at(routine->code, routine->units, at.next);
        Kinds before = kinds[at.start];
        if (before == KINDS_UNKNOWN) continue;
        Kinds after = kinds_after(routine->code, before, at);
        if (!bytecode_ends_flow(at.opcode)) has_learnt |= learn(kinds, at.next, after);
        if (bytecode_jumps(at)) {
            has_learnt |= learn(kinds, bytecode_destination(at), at.opcode == BC_FOR_ITER ? pop(before, 1) : after);
        }
        const Landing *landing = routine_landing(routine, (uint32_t)at.unit);
        if (!landing) continue;
        Kinds kept = pop(before, depth_of(before) - landing->handler.depth);
        if (landing->handler.pushes_offset) kept = push(kept, KIND_PLACE);
        has_learnt |= learn(kinds, landing->handler.target, push(kept, KIND_EXCEPTION));
    }
    return has_learnt;
}

static bool can_serve_as(Value value, Kind kind, Kind wanted) {
    if (type_of_kind[wanted]) return kind != KIND_NULL && has_type(value, type_of_kind[wanted]);
    return kind == wanted || wanted == KIND_NULL || (wanted == KIND_OBJECT && kind != KIND_NULL);
}

static bool can_jump(Frame *frame, Kinds from, Kinds to) {
    if (from < 0 || to < 0 || depth_of(from) < depth_of(to)) return false;
    for (from = pop(from, depth_of(from) - depth_of(to)); to > 0; from = pop(from, 1), to = pop(to, 1)) {
        if (!can_serve_as(frame_stack(frame)[depth_of(to) - 1], kind_at(from, 1), kind_at(to, 1))) return false;
    }
    return true;
}

static const char *explain_refusal(Kinds from, Kinds to) {
    if (from == KINDS_TOO_DEEP || to == KINDS_TOO_DEEP) return "stack is too deep to analyze";
    if (to == KINDS_UNKNOWN) return "code may be unreachable.";
    switch (kind_at(to, 1)) {
        case KIND_EXCEPTION: return "can't jump into an 'except' block as there's no exception";
        case KIND_PLACE: return "can't jump into a re-raising block as there's no location";
        case KIND_ITERATOR:
        case KIND_ASYNC_ITERATOR: return "can't jump into the body of a for loop";
        default: return "incompatible stacks";
    }
}

typedef struct {
    int *lines;
    Kinds *kinds;
} Analysis;

static void analysis_free(const Analysis *analysis) {
    free(analysis->lines);
    free(analysis->kinds);
}

// The unit at which to land on `line`, or on the next line that has code: the one that keeps most of the stack.
static Value choose_target(Thread *t, Frame *frame, Analysis analysis, Kinds from, int line) {
    const Code *code = frame_code_of(frame);
    int nearest = INT32_MAX, best = -1;
    for (int unit = 0; unit < code->unit_count; unit++) {
        if (analysis.lines[unit] >= line) nearest = MIN(nearest, analysis.lines[unit]);
    }
    if (nearest == INT32_MAX) {
        return raise_error(t, &value_error_type, "line %d comes after the current code block", line);
    }

    const char *refusal = NULL;
    for (int unit = 0, previous = NO_LINE; unit < code->unit_count; unit++) {
        bool starts_target = analysis.lines[unit] == nearest && previous != nearest;
        if (analysis.lines[unit] != NO_LINE) previous = analysis.lines[unit];
        if (!starts_target) continue;
        Kinds to = analysis.kinds[unit];
        if (can_jump(frame, from, to)) {
            if (best < 0 || to > analysis.kinds[best]) best = unit;
        } else if (!refusal || to != KINDS_UNKNOWN) {
            refusal = explain_refusal(from, to);
        }
    }
    return best >= 0 ? small_int(best) : raise_error(t, &value_error_type, "%s", refusal);
}

// The code at the target may read a variable without checking it, so none can stay unbound.
static Value bind_all_variables(Thread *t, Frame *frame) {
    int unbound = 0;
    for (size_t i = 0; i < frame->routine->variable_count; i++) unbound += is_empty(frame->registers[i]);
    if (unbound == 0) return VALUE_NONE;
    TRY(warn(t, &runtime_warning_type, 0, "assigning None to %d unbound local%s", unbound, unbound == 1 ? "" : "s"));
    for (size_t i = 0; i < frame->routine->variable_count; i++) {
        if (is_empty(frame->registers[i])) frame->registers[i] = VALUE_NONE;
    }
    return VALUE_NONE;
}

static void pop_down_to(Thread *t, Frame *frame, Kinds from, int depth) {
    for (int slot = depth_of(from) - 1; slot >= depth; slot--, from = pop(from, 1)) {
        Value popped = frame_stack(frame)[slot];
        if (kind_at(from, 1) == KIND_EXCEPTION) {
            replace(&t->handled->exception, popped);
        } else {
            release(popped);
        }
    }
}

static Value check_jumpable(Thread *t, const FrameObject *object) {
    if (is_empty(object->event)) {
        return raise_error(t, &value_error_type, "f_lineno can only be set in a trace function");
    }
    if (same(object->event, NAME(call))) {
        return raise_error(t, &value_error_type, "can't jump from the 'call' trace event of a new frame");
    }
    if (same(object->event, NAME(c_call)) || same(object->event, NAME(c_return))) {
        return raise_error(t, &value_error_type, "can't jump during a call");
    }
    if (same(object->event, NAME(line))) return VALUE_NONE;
    return raise_error(t, &value_error_type, "can only jump from a 'line' trace event");
}

static Value jump(Thread *t, FrameObject *object, Value wanted) {
    int64_t line;
    if (!int_fits_int64(wanted, &line) || line > INT32_MAX || line < INT32_MIN) {
        return raise_error(t, &value_error_type, "lineno out of range");
    }
    Frame *frame = object->frame;
    const Code *code = frame_code_of(frame);
    if (line < code->first_line) {
        return raise_error(t, &value_error_type, "line %d comes before the current code block", (int)line);
    }

    __attribute__((cleanup(analysis_free))) Analysis analysis = {0};
    analysis.lines = TRY_ALLOCATE(t, malloc((size_t)code->unit_count * sizeof(int)));
    analysis.kinds = TRY_ALLOCATE(t, malloc((size_t)code->unit_count * sizeof(Kinds)));
    code_decode_lines(code, analysis.lines);
    for (int unit = 0; unit < code->unit_count; unit++) analysis.kinds[unit] = unit == 0 ? 0 : KINDS_UNKNOWN;
    while (spread_kinds(frame->routine, analysis.kinds)) continue;

    int here = frame_unit(frame);
    while (!frame->routine->units[here].is_reached) here--;  // To its first EXTENDED_ARG.
    int target = (int)small_int_value(TRY(choose_target(t, frame, analysis, analysis.kinds[here], (int)line)));
    TRY(bind_all_variables(t, frame));
    pop_down_to(t, frame, analysis.kinds[here], depth_of(analysis.kinds[target]));
    frame->ip = routine_instruction(frame->routine, frame->routine->units[target].position);
    object->line = 0;
    return VALUE_NONE;
}

Value trace_jump(Thread *t, FrameObject *object, Value line) {
    TRY(check_jumpable(t, object));
    // A warning's hook or a finaliser may run meanwhile, and must not jump too.
    Value event = take(&object->event);
    Value outcome = jump(t, object, line);
    object->event = event;
    return outcome;
}
