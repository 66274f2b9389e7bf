// Functions whose calls an extension has taken over. The interpreter and compiled code enter a function by its code
// alone, so such a function is given other code, which passes whatever arguments it gets to the extension. Its own code
// is kept among the constants of that, and is what `__code__` shows.
#include "capi/calls.h"
#include "capi/services/services.h"
#include "compiler/compile.h"
#include "object/attribute.h"
#include "object/builtin_function.h"
#include "object/name.h"
#include "object/operations.h"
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

static Value replace_part(Thread *t, Value code, Value name, Value part) {
    OWNED Value names = TRY(TUPLE(t, name));
    OWNED Value method = TRY(attribute_get(t, code, NAME(replace)));
    return call_vector(t, method, &part, 0, names);
}

static Value make_relay_code(Thread *t, Value own_code) {
    static const Method relay = {"relay(positional: tuple, keywords: dict, /)", pass_call_on};
    static const char source[] = "lambda *args, **kwargs: (...).__call__(args, kwargs)";
    CompileOptions options = {.filename = TRY(str_intern_c(t, "<vectorcall>")), .mode = PARSE_EXPRESSION};
    OWNED Value expression = TRY(compile_source(t, source, strlen(source), &options));
    Value model = tuple_items(as_code(expression)->constants)[0];
    // The relay takes the place of the ellipsis.
    OWNED Value constants = TRY(TUPLE_OWNED(t, VALUE_NONE, builtin_function_new(t, &relay, own_code, VALUE_EMPTY)));
    OWNED Value code = TRY(replace_part(t, model, NAME(co_consts), constants));
    return replace_part(t, code, NAME(co_name), as_code(own_code)->name);
}

Value foreign_function_divert(Thread *t, Value self, Value code) {
    OWNED Value relay_code = TRY(make_relay_code(t, code));
    as_function(self)->own_code = code;
    function_replace_code(as_function(self), relay_code);
    return VALUE_NONE;
}

// A function that is like a diverted one, but runs the code that that one shows.
static Value make_twin(Thread *t, const Function *function) {
    Function *twin = as_function(TRY(function_new(t, function->own_code, function->globals)));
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
        if (is_error(foreign_function_divert(t, value_of(function), function->code))) abort_for_lack_of_memory();
        return;
    }
    Value own_code = function->own_code;
    function->own_code = VALUE_EMPTY;
    function_replace_code(function, own_code);
}
