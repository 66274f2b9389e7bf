// Python functions. Calling one is the interpreter's business (function_call); this file is what Python code sees.
#include "object/function.h"

#include "object/attribute.h"
#include "object/collector.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/module.h"
#include "object/name.h"
#include "object/reports.h"
#include "object/str.h"
#include "object/tuple.h"
#include "object/upcalls.h"
#include "object/watch.h"

typedef struct {
    uint32_t layout;
    const Value *builtins, *name;  // NULL where missing.
} ModuleCells;

// Functions tend to be made by the same few modules again and again, so their two entries are remembered.
static ModuleCells module_cells_of(Value globals) {
    enum { REMEMBERED = 32 };
    static ModuleCells known[REMEMBERED];
    uint32_t layout = as_dict(globals)->layout;
    if (LIKELY(layout != 0 && known[layout % REMEMBERED].layout == layout)) return known[layout % REMEMBERED];
    ModuleCells cells = {dict_layout(globals), dict_find_cell(globals, NAME(__builtins__)),
                         dict_find_cell(globals, NAME(__name__))};
    return known[cells.layout % REMEMBERED] = cells;
}

static Value builtins_for(Thread *t, const Value *named) {
    if (named) return is_module(*named) ? module_dict(*named) : *named;
    Value builtins = running_builtins(t);
    return is_empty(builtins) ? builtins_namespace() : builtins;
}

Value function_doc_in(const Code *code) {
    size_t count;
    const Value *constants = code_made_constants(code, &count);
    return count > 0 && is_str(constants[0]) ? constants[0] : VALUE_NONE;
}

static void note_home(const Function *function) {
    Code *code = as_code(function->code);
    if (LIKELY(same(code->home_globals, function->globals) && same(code->home_builtins, function->builtins))) return;
    bool is_first = is_empty(code->home_globals);
    if (!is_first) watch_alert(code, VALUE_EMPTY);
    code->home_globals = is_first ? function->globals : VALUE_NONE;
    code->home_builtins = function->builtins;
}

static void alert_watchers(const Function *function) {
    if (UNLIKELY(prefix_of(function)->marks & MARK_WATCHED)) watch_alert(function, VALUE_EMPTY);
}

static void announce(FunctionEvent event, Value function, Value value) {
    if (UNLIKELY(reports.function)) reports.function(event, function, is_given(value) ? value : VALUE_EMPTY);
}

Value function_new(Thread *t, Value code, Value globals) {
    Function *function = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, &function_type, sizeof(Function)));
    ModuleCells cells = module_cells_of(globals);
    *function = (Function){
        .header = function->header,
        .globals = retain(globals),
        .builtins = retain(builtins_for(t, cells.builtins)),
        .name = retain(as_code(code)->name),
        .qualified_name = retain(as_code(code)->qualified_name),
        .code = retain(code),
        .doc = retain(function_doc_in(as_code(code))),
        .module = cells.name ? retain(*cells.name) : VALUE_EMPTY,
    };
    note_home(function);
    announce(FUNCTION_CREATED, value_of(function), VALUE_EMPTY);
    return value_of(function);
}

static Value check_closure(Thread *t, const Code *code, Value closure) {
    if (!is_tuple(closure) && !is_none(closure)) {
        return raise_error(t, &type_error_type, "arg 5 (closure) must be None or tuple");
    }
    if (is_none(closure) && code->free_count) return raise_error(t, &type_error_type, "arg 5 (closure) must be tuple");
    ssize_t length = is_none(closure) ? 0 : tuple_length(closure);
    if (length != code->free_count) {
        return raise_error(t, &value_error_type, "%U requires closure of length %d, not %zd", code->name,
                           code->free_count, length);
    }
    for (ssize_t i = 0; i < length; i++) {
        Value cell = tuple_items(closure)[i];
        if (!is_cell(cell)) return raise_error(t, &type_error_type, "arg 5 (closure) expected cell, found %T", cell);
    }
    return VALUE_NONE;
}

static Value function_create(Thread *t, Value type, const Arg *args) {
    Value code = args[0].value, globals = args[1].value, name = args[2].value;
    Value defaults = args[3].value, closure = args[4].value;
    if (!is_none(name) && !is_str(name)) return raise_error(t, &type_error_type, "arg 3 (name) must be None or string");
    if (!is_none(defaults) && !is_tuple(defaults)) {
        return raise_error(t, &type_error_type, "arg 4 (defaults) must be None or tuple");
    }
    TRY(check_closure(t, as_code(code), closure));
    TRY(AUDIT(t, "function.__new__", code));

    Function *function = as_function(TRY(function_new(t, code, globals)));
    if (!is_none(name)) replace(&function->name, retain(name));
    if (!is_none(defaults)) function->defaults = retain(defaults);
    if (!is_none(closure)) function->closure = retain(closure);
    return value_of(function);
}

static Value function_repr(Thread *t, Value self) {
    return str_format(t, "<function %U at %p>", as_function(self)->qualified_name, as_object(self));
}

static Value function_bind(Thread *t, Value self, Value instance, Value owner) {
    return is_given(instance) ? bound_method_new(t, self, instance) : retain(self);
}

// Attributes

static Value get_audited(Thread *t, Value self, Value name, const Value *field) {
    TRY(AUDIT(t, "object.__getattr__", self, name));
    return retain_or_none(*field);
}

static Value get_code(Thread *t, Value self) {
    TRY(AUDIT(t, "object.__getattr__", self, NAME(__code__)));
    return retain(function_shown_code(as_function(self)));
}

void function_replace_code(Function *function, Value code) {
    alert_watchers(function);
    OWNED Value old = function->code;
    function->code = retain(code);
    note_home(function);
}

static Value set_code(Thread *t, Value self, Value code) {
    Function *function = as_function(self);
    if (is_empty(code) || !is_code(code)) {
        return raise_error(t, &type_error_type, "__code__ must be set to a code object");
    }
    TRY(AUDIT(t, "object.__setattr__", self, NAME(__code__), code));
    ssize_t cell_count = is_empty(function->closure) ? 0 : tuple_length(function->closure);
    if (cell_count != as_code(code)->free_count) {
        return raise_error(t, &value_error_type, "%U() requires a code object with %zd free vars, not %d",
                           function->name, cell_count, as_code(code)->free_count);
    }
    announce(FUNCTION_CODE_MODIFIED, self, code);
    if (!is_empty(function->own_code)) return foreign_function_divert(t, self, code);
    function_replace_code(function, code);
    return VALUE_NONE;
}

// Stores an instance of `type`, or empties the field for None or a deletion.
static Value set_optional(Thread *t, Value *field, Value name, const Type *type, Value value) {
    if (is_given(value) && !is_instance_of(value, type)) {
        return raise_error(t, &type_error_type, "%U must be set to a %s object", name, type->name);
    }
    replace(field, is_given(value) ? retain(value) : VALUE_EMPTY);
    return VALUE_NONE;
}

static Value audit_change(Thread *t, Value self, Value name, Value value) {
    if (is_given(value)) return AUDIT(t, "object.__setattr__", self, name, value);
    return AUDIT(t, "object.__delattr__", self, name);
}

static Value get_defaults(Thread *t, Value self) {
    return get_audited(t, self, NAME(__defaults__), &as_function(self)->defaults);
}

static Value set_defaults(Thread *t, Value self, Value value) {
    TRY(audit_change(t, self, NAME(__defaults__), value));
    if (!is_given(value) || is_tuple(value)) announce(FUNCTION_DEFAULTS_MODIFIED, self, value);
    alert_watchers(as_function(self));
    return set_optional(t, &as_function(self)->defaults, NAME(__defaults__), &tuple_type, value);
}

static Value get_keyword_defaults(Thread *t, Value self) {
    return get_audited(t, self, NAME(__kwdefaults__), &as_function(self)->keyword_defaults);
}

static Value set_keyword_defaults(Thread *t, Value self, Value value) {
    TRY(audit_change(t, self, NAME(__kwdefaults__), value));
    if (!is_given(value) || is_dict(value)) announce(FUNCTION_KEYWORD_DEFAULTS_MODIFIED, self, value);
    alert_watchers(as_function(self));
    return set_optional(t, &as_function(self)->keyword_defaults, NAME(__kwdefaults__), &dict_type, value);
}

static Value get_annotations(Thread *t, Value self) {
    Value *annotations = &as_function(self)->annotations;
    if (is_empty(*annotations)) {
        *annotations = TRY(dict_new(t));
    } else if (is_tuple(*annotations)) {
        const Value *items = tuple_items(*annotations);
        replace(annotations, TRY(dict_from_pairs(t, items, items + 1, 2, tuple_length(*annotations) / 2)));
    }
    return retain(*annotations);
}

static Value set_annotations(Thread *t, Value self, Value value) {
    return set_optional(t, &as_function(self)->annotations, NAME(__annotations__), &dict_type, value);
}

static Value set_text(Thread *t, Value *field, Value name, Value value) {
    if (is_empty(value) || !is_str(value)) {
        return raise_error(t, &type_error_type, "%U must be set to a string object", name);
    }
    replace(field, retain(value));
    return VALUE_NONE;
}

static Value get_name(Thread *t, Value self) { return retain(as_function(self)->name); }

static Value set_name(Thread *t, Value self, Value value) {
    return set_text(t, &as_function(self)->name, NAME(__name__), value);
}

static Value get_qualified_name(Thread *t, Value self) { return retain(as_function(self)->qualified_name); }

static Value set_qualified_name(Thread *t, Value self, Value value) {
    return set_text(t, &as_function(self)->qualified_name, NAME(__qualname__), value);
}

static Value get_type_parameters(Thread *t, Value self) {
    Value parameters = as_function(self)->type_parameters;
    return retain(is_empty(parameters) ? EMPTY_TUPLE : parameters);
}

static Value set_type_parameters(Thread *t, Value self, Value value) {
    if (is_empty(value) || !is_tuple(value)) {
        return raise_error(t, &type_error_type, "__type_params__ must be set to a tuple");
    }
    replace(&as_function(self)->type_parameters, retain(value));
    return VALUE_NONE;
}

static const Getter function_getters[] = {
    {"__code__", get_code, set_code},
    {"__defaults__", get_defaults, set_defaults},
    {"__kwdefaults__", get_keyword_defaults, set_keyword_defaults},
    {"__annotations__", get_annotations, set_annotations},
    {"__dict__", object_get_dict, object_set_dict},
    {"__name__", get_name, set_name},
    {"__qualname__", get_qualified_name, set_qualified_name},
    {"__type_params__", get_type_parameters, set_type_parameters},
    {0},
};

static const Member function_members[] = {
    {"__closure__", MEMBER_VALUE, offsetof(Function, closure)},
    {"__doc__", MEMBER_VALUE, offsetof(Function, doc), WRITABLE},
    {"__globals__", MEMBER_VALUE, offsetof(Function, globals)},
    {"__module__", MEMBER_VALUE, offsetof(Function, module), WRITABLE},
    {"__builtins__", MEMBER_VALUE, offsetof(Function, builtins)},
    {0},
};

// The collector leaves the code, the namespaces and the closure alone, so a function can be called for as long as it
// exists. Dicts and cells break their own cycles.
static void function_traverse(Object *self, Visitor *visitor) {
    const Function *function = (Function *)self;
    visit(visitor, function->globals);
    visit(visitor, function->builtins);
    visit(visitor, function->name);
    visit(visitor, function->qualified_name);
    visit(visitor, function->code);
    visit(visitor, function->defaults);
    visit(visitor, function->keyword_defaults);
    visit(visitor, function->closure);
}

static void function_clear(Object *self) {
    Function *function = (Function *)self;
    alert_watchers(function);
    clear(&function->defaults);
    clear(&function->keyword_defaults);
    // These may be instances of a subclass of str, whose attributes lead back here.
    replace(&function->name, retain(EMPTY_STR));
    replace(&function->qualified_name, retain(EMPTY_STR));
}

ALWAYS_INLINE void function_destroy(Object *self) {
    Function *function = (Function *)self;
    alert_watchers(function);
    release(function->globals);
    release(function->builtins);
    release(function->name);
    release(function->qualified_name);
    release(function->code);
    release(function->defaults);
    release(function->keyword_defaults);
    release(function->closure);
}

static void function_dispose(Object *self) {
    Function *function = (Function *)self;
    bool has_rare_parts = function->dict.bits | function->type_parameters.bits | prefix_of(self)->marks;
    if (UNLIKELY(has_rare_parts)) {
        object_destroy_generically(self);
    } else if (destruction_enter(self)) {
        function_destroy(self);
        release(function->doc);
        release(function->module);
        release(function->annotations);
        object_deallocate(SPACE_COLLECTED, self);
        destruction_leave();
    }
}

static TypeTable function_table = {
    .fields = FIELDS(Function, doc, type_parameters),
    .traverse = function_traverse,
    .clear = function_clear,
    .destroy = function_destroy,
    .dispose = function_dispose,
    .constructor = {"function(code: code, globals: dict, name=None, argdefs=None, closure=None)", function_create},
    .getters = function_getters,
    .members = function_members,
    .repr = function_repr,
    .call = function_call,
    .descriptor_get = function_bind,
};

STATIC_TYPE(function_type, .name = "function", .basic_size = sizeof(Function),
            .weak_list_offset = offsetof(Function, public_weak_list),
            .flags = TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE | TYPE_METHOD_DESCRIPTOR,
            .dict_offset = offsetof(Function, dict), .table = &function_table,
            .doc = "A function that runs a code object in the given globals.");
