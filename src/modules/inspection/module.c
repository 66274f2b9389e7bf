// The `_imugi` module: what the `imugi` package needs to see of frames, register code, start-up and the heap.
#include "object/module.h"
#include "jit/jit.h"

#include "modules/inspection/lifetimes.h"
#include "object/bytes.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str.h"
#include "object/tuple.h"
#include "runtime/milestones.h"
#include "vm/eval.h"
#include "vm/trace.h"

static Value demand_frame(Thread *t, Value v) {
    return has_type(v, &frame_type) ? VALUE_NONE : raise_error(t, &type_error_type, "expected a frame, not %T", v);
}

static Value value_stack(Thread *t, Value module, const Arg *args) {
    TRY(demand_frame(t, args[0].value));
    const FrameObject *object = AS(FrameObject, args[0].value);
    // Only then is the frame unfused and between instructions, with every slot filled.
    if (!same(object->event, NAME(opcode))) {
        return raise_error(t, &value_error_type, "the frame is not at an opcode event");
    }
    Frame *frame = object->frame;
    size_t depth = trace_stack_depth(frame);
    Value stack = TRY(tuple_new(t, depth));
    for (size_t i = 0; i < depth; i++) {
        Value slot = frame_stack(frame)[i];
        tuple_items(stack)[i] = retain(is_empty(slot) ? args[1].value : slot);
    }
    return stack;
}

// Unlike f_locals, this leaves no copy behind in the frame, which would keep the values alive.
static Value variables(Thread *t, Value module, const Arg *args) {
    TRY(demand_frame(t, args[0].value));
    const Frame *frame = frame_of_object(args[0].value);
    const Code *code = frame_code_of(frame);
    bool has_namespace = !(code->flags & CODE_OPTIMIZED) && !is_empty(frame->locals) && is_exact_dict(frame->locals);
    OWNED Value result = TRY(has_namespace ? dict_copy(t, frame->locals) : dict_new(t));
    for (size_t i = 0; i < frame->routine->variable_count; i++) {
        Value value = frame->registers[i];
        bool is_shared = bytes_data(code->variable_kinds)[i] & (VARIABLE_CELL | VARIABLE_FREE);
        if (is_shared && !is_empty(value) && is_cell(value)) value = as_cell(value)->value;
        if (!is_empty(value)) TRY(dict_set(t, result, tuple_items(code->variable_names)[i], value));
    }
    return take(&result);
}

static Value register_code(Thread *t, Value module, const Arg *args) {
    const Routine *routine = routine_of(t, AS(Code, args[0].value));
    if (!routine) return VALUE_ERROR;
    OWNED Value units = TRY(tuple_new(t, routine->site_count));
    for (size_t i = 0; i < routine->site_count; i++) tuple_items(units)[i] = small_int(routine->sites[i].unit);
    return TUPLE_OWNED(t, routine_listing(t, routine), take(&units));
}

static Value log_jit(Thread *t, Value module, const Arg *args) {
    Value log = args[0].value;
    if (!is_none(log) && !is_exact_list(log)) {
        return raise_error(t, &type_error_type, "the log must be a list or None, not %T", log);
    }
    jit_set_log(is_none(log) ? VALUE_EMPTY : log);
    return bool_from(jit_is_on());
}

static Value hasten_jit(Thread *t, Value module, const Arg *args) {
    jit_hasten();
    return VALUE_NONE;
}

static Value compilations(Thread *t, Value module, const Arg *args) {
    return small_int(jit_compilation_count(as_code(args[0].value)));
}

static Value startup_steps(Thread *t, Value module, const Arg *args) {
    size_t count;
    const Milestone *reached = milestones(&count);
    OWNED Value steps = TRY(list_new(t));
    for (size_t i = 0; i < count; i++) {
        TRY(list_append_owned(t, steps,
                              TRY(TUPLE_OWNED(t, str_from_c(t, reached[i].step), str_from_c(t, reached[i].function),
                                              small_int(reached[i].time - reached[0].time)))));
    }
    return take(&steps);
}

static const Method inspection_functions[] = {
    {"value_stack(frame, null, /)", value_stack,
     "During an opcode event, return the frame's stack, with null for empty slots."},
    {"log_jit(log, /)", log_jit,
     "Have what the JIT does appended to a list; or with None, no longer. Return whether it is on."},
    {"hasten_jit()", hasten_jit, "Unless the JIT is off, have it compile code that has yet to run almost at once."},
    {"compilations(code: code, /)", compilations, "Return how many times the JIT has compiled the code."},
    {"variables(frame, /)", variables, "Return a new dict of the frame's bound variables."},
    {"register_code(code: code, /)", register_code,
     "Return the register code's listing, and for each of its lines the index of the bytecode unit that it came from."},
    {"startup_steps()", startup_steps,
     "Return each step of start-up, its function, and the nanoseconds from main to its end."},
    {"start_noting_births()", births_start, "Note the current line against each block that is allocated."},
    {"stop_noting_births()", births_stop, "Stop noting births, and forget those noted."},
    {"set_line(line: int, /)", births_set_line, "Set the line that this thread's births and deaths are put down to."},
    {"claim(object, /)", births_claim,
     "Ask to hear of the object's end. Return its line and its block's size, or None if it is older or already "
     "claimed."},
    {"find_claimed(address: index, /)", births_find, "Return the claimed object with this id, or None if it is gone."},
    {"take_deaths()", births_take_deaths,
     "Return the id of each claimed object freed since the last call, its line, and whether the collector did it."},
    {"watch(object, title: utf8 | None, /)", watch_start,
     "Wait for the object to be freed, announcing it if given a title. Return a number, or None if it never will be."},
    {"find_watched(number: index, /)", watch_find, "Return the watched object, or None if it is gone."},
    {"fate(number: index, /)", watch_fate,
     "Return where the watched object was freed and whether by the collector, or None."},
    {0},
};

NATIVE_MODULE(_imugi, .doc = "The interpreter's side of the imugi package.", .functions = inspection_functions);
