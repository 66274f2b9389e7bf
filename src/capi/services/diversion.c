// Functions whose calls an extension has taken over. The interpreter and compiled code enter a function by its code
// alone, so such a function is given other code, which passes whatever arguments it gets to the extension. Its own code
// is kept among the constants of that, and is what `__code__` shows.
#include "capi/calls.h"
#include "capi/services/services.h"
#include "compiler/compile.h"
#include "object/builtin_function.h"
#include "object/operations.h"
#include "object/reports.h"
#include "object/str.h"
#include "object/tuple.h"
#include "object/upcalls.h"
#include "vm/eval.h"
#include "vm/frame.h"

static Value pass_call_on(Thread *t, Value own_code, const Arg *args) {
    const Frame *frame = frame_at_depth(t, 0);
    if (!frame || is_empty(frame->function->own_code)) return raise_bad_internal_call(t);
    LENT(positional, args[0].value);
    return result_from_c(t, PyVectorcall_Call(&frame->function->header, positional, as_object(args[1].value)));
}

// Only lack of memory may fail this, so it calls nothing that an audit hook could refuse.
static Value make_relay_code(Thread *t, Value own_code) {
    static const Method relay = {"relay(positional: tuple, keywords: dict, /)", pass_call_on};
    static const char source[] = "lambda *args, **kwargs: (...).__call__(args, kwargs)";
    CompileOptions options = {.filename = TRY(str_intern_c(t, "<vectorcall>")), .mode = PARSE_EXPRESSION};
    OWNED Value expression = TRY(compile_source(t, source, strlen(source), &options));
    Code *code = as_code(tuple_items(as_code(expression)->constants)[0]);
    // The relay takes the place of the ellipsis, in code that has yet to run.
    OWNED Value constants = TRY(TUPLE_OWNED(t, VALUE_NONE, builtin_function_new(t, &relay, own_code, VALUE_EMPTY)));
    replace(&code->constants, take(&constants));
    replace(&code->name, retain(as_code(own_code)->name));
    return retain(value_of(code));
}

Value foreign_function_divert(Thread *t, Value self, Value code) {
    OWNED Value relay_code = TRY(make_relay_code(t, code));
    as_function(self)->own_code = code;
    function_replace_code(as_function(self), relay_code);
    return VALUE_NONE;
}

// A watcher that diverts each new function must not hear of this one, whose end is marked as announced already.
static Value function_new_unheard(Thread *t, Value code, Value globals) {
    __auto_type report = reports.function;
    reports.function = NULL;
    Value function = function_new(t, code, globals);
    reports.function = report;
    prefix_of(as_object(TRY(function)))->marks |= MARK_FINALIZED;
    return function;
}

// A function that is like a diverted one, but runs the code that that one shows.
static Value make_twin(Thread *t, const Function *function) {
    Function *twin = as_function(TRY(function_new_unheard(t, function->own_code, function->globals)));
    replace(&twin->builtins, retain(function->builtins));
    replace(&twin->name, retain(function->name));
    replace(&twin->qualified_name, retain(function->qualified_name));
    twin->defaults = retain(function->defaults);
    twin->keyword_defaults = retain(function->keyword_defaults);
    twin->closure = retain(function->closure);
    function_replace_code(twin, function->own_code);  // Which notes the builtins that the code now runs with.
    return value_of(twin);
}

Value function_call_undiverted(Thread *t, Value self, const Value *values, size_t count, Value names) {
    OWNED Value twin = TRY(make_twin(t, as_function(self)));
    return function_call(t, twin, values, count, names);
}

API void PyFunction_SetVectorcall(Function *function, vectorcallfunc call) {
    Thread *t = current_thread;
    bool is_diverted = !is_empty(function->own_code), is_wanted = call != vectorcall_runtime;
    function->public_call = call;
    if (is_wanted == is_diverted) return;
    if (is_wanted) {
        // The body of a module or a class is run in a namespace, and never called.
        if (!(as_code(function->code)->flags & CODE_OPTIMIZED)) return;
        if (is_error(foreign_function_divert(t, value_of(function), function->code))) abort_for_lack_of_memory();
        return;
    }
    Value own_code = function->own_code;
    function->own_code = VALUE_EMPTY;
    function_replace_code(function, own_code);
}
