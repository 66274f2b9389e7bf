// _contextvars. A context is a dict from variables to values, which copies share until one of them changes it: copying
// a context, as every asyncio callback does, takes constant time.
#include "modules/contextvars.h"

#include "object/collector.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/generic_alias.h"
#include "object/module.h"
#include "object/name.h"
#include "object/sequence.h"
#include "object/str_builder.h"
#include "object/tuple.h"

typedef struct {
    Object header;
    Value values;  // A dict. It must not be changed while anything else refers to it.
    Value outer;   // While entered, the context to go back to.
    bool is_entered;
} Context;

typedef struct {
    Object header;
    Value name, fallback;
    // What it was last found to be, and where and when. Both are borrowed.
    Value found, found_in;
    uint64_t found_at;
} Variable;

// Moves on whenever a context is made or changed.
static uint64_t epoch;

typedef struct {
    Object header;
    Value context, variable, former;
    bool is_used;
} Token;

extern Type missing_value_type;

static Object missing_value = STATIC_HEADER(&missing_value_type);

// Contexts

static Value context_sharing(Thread *t, Value values) {
    Context *context = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, &context_type, sizeof(Context)));
    *context = (Context){context->header, retain(values)};
    epoch++;
    return value_of(context);
}

// Most are copies that were never changed, and so die without freeing anything else.
static void context_dispose(Object *self) {
    const Context *context = (Context *)self;
    bool is_plain = !(prefix_of(self)->marks & MARK_WEAKLY_REFERENCED) && is_empty(context->outer);
    if (is_plain && release_if_shared(context->values)) {
        object_deallocate(SPACE_COLLECTED, self);
    } else {
        object_destroy_generically(self);
    }
}

static Value context_new(Thread *t) {
    OWNED Value values = TRY(dict_new(t));
    return context_sharing(t, values);
}

// Borrowed.
static Value current_context(Thread *t) {
    if (is_empty(t->context)) t->context = TRY(context_new(t));
    return t->context;
}

// Removes the variable if `value` is VALUE_EMPTY.
static Value context_store(Thread *t, Value self, Value variable, Value value) {
    Context *context = AS(Context, self);
    if (as_object(context->values)->count > 1) replace(&context->values, TRY(dict_copy(t, context->values)));
    // The old value is kept until the epoch has moved, since its finaliser may look the variable up.
    OWNED Value old = retain(TRY(dict_find(t, context->values, variable)));
    Value outcome =
        is_empty(value) ? dict_delete(t, context->values, variable) : dict_set(t, context->values, variable, value);
    epoch++;
    return outcome;
}

// Borrowed, or VALUE_EMPTY.
static Value context_find(Thread *t, Value self, Value key) {
    if (has_type(key, &context_variable_type)) return dict_find(t, AS(Context, self)->values, key);
    return raise_error(t, &type_error_type, "a ContextVar key was expected, got %R", key);
}

static Value context_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    if (count == 0 && (is_empty(names) || tuple_length(names) == 0)) return context_new(t);
    return raise_error(t, &type_error_type, "Context() does not accept any arguments");
}

Value context_enter(Thread *t, Value self) {
    Context *context = AS(Context, self);
    if (context->is_entered) {
        return raise_error(t, &runtime_error_type, "cannot enter context: %R is already entered", self);
    }
    context->is_entered = true;
    context->outer = take(&t->context);
    t->context = retain(self);
    return VALUE_NONE;
}

Value context_leave(Thread *t, Value self) {
    Context *context = AS(Context, self);
    if (!context->is_entered) {
        return raise_error(t, &runtime_error_type, "cannot exit context: %R has not been entered", self);
    }
    if (!same(t->context, self)) {
        return raise_error(t, &runtime_error_type,
                           "cannot exit context: thread state references a different context object");
    }
    context->is_entered = false;
    replace(&t->context, take(&context->outer));
    return VALUE_NONE;
}

static Value context_run(Thread *t, Value self, const Arg *args) {
    const Arguments *given = args[0].rest;
    if (given->count == 0) return raise_error(t, &type_error_type, "run() missing 1 required positional argument");
    TRY(context_enter(t, self));
    OWNED Value result = call_vector(t, given->values[0], given->values + 1, given->count - 1, given->names);
    TRY(context_leave(t, self));
    return take(&result);
}

static Value context_copy(Thread *t, Value self, const Arg *args) {
    return context_sharing(t, AS(Context, self)->values);
}

static Value context_get(Thread *t, Value self, const Arg *args) {
    Value value = TRY(context_find(t, self, args[0].value));
    return retain(is_empty(value) ? args[1].value : value);
}

static Value context_get_item(Thread *t, Value self, Value key) {
    Value value = TRY(context_find(t, self, key));
    return is_empty(value) ? raise_with(t, &key_error_type, key) : retain(value);
}

static Value context_contains(Thread *t, Value self, Value key) {
    return bool_from(!is_empty(TRY(context_find(t, self, key))));
}

static Value context_length(Thread *t, Value self, ssize_t *result) {
    *result = dict_length(AS(Context, self)->values);
    return VALUE_NONE;
}

static Value context_iter(Thread *t, Value self) { return iter_open(t, AS(Context, self)->values); }
static Value context_keys(Thread *t, Value self, const Arg *args) {
    return CALL_METHOD(t, AS(Context, self)->values, NAME(keys));
}
static Value context_values(Thread *t, Value self, const Arg *args) {
    return CALL_METHOD(t, AS(Context, self)->values, NAME(values));
}
static Value context_items(Thread *t, Value self, const Arg *args) {
    return CALL_METHOD(t, AS(Context, self)->values, NAME(items));
}

static Value context_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (!has_type(other, &context_type) || (op != OP_EQUAL && op != OP_NOT_EQUAL)) return VALUE_NOT_IMPLEMENTED;
    OWNED Value left = retain(AS(Context, self)->values);
    OWNED Value right = retain(AS(Context, other)->values);
    return compare_operation(t, op, left, right);
}

// The dict breaks its own cycles, so it stays for as long as the context does.
static void context_traverse(Object *self, Visitor *visitor) { visit(visitor, ((Context *)self)->values); }
static void context_destroy(Object *self) { clear(&((Context *)self)->values); }

static const Method context_methods[] = {
    {"run($self, /, *args, **kwargs: forward)", context_run,
     "Call the first argument with the others, in this context."},
    {"copy($self, /)", context_copy, "A context with the same values."},
    {"get($self, key, default=None, /)", context_get, "The variable's value here, or the default."},
    {"keys($self, /)", context_keys, "The variables that have a value here."},
    {"values($self, /)", context_values, "Their values."},
    {"items($self, /)", context_items, "The (variable, value) pairs."},
    {0},
};

static TypeTable context_table = {
    .fields = FIELDS(Context, outer, outer),
    .traverse = context_traverse,
    .destroy = context_destroy,
    .dispose = context_dispose,
    .create = context_create,
    .methods = context_methods,
    .compare = context_compare,
    .iter = context_iter,
    .length = context_length,
    .get_item = context_get_item,
    .contains = context_contains,
    .is_only_mapping = true,
};

STATIC_TYPE(context_type, .name = "_contextvars.Context", .basic_size = sizeof(Context),
            .flags = TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE, .table = &context_table,
            .doc = "The values of context variables, as a read-only mapping.");

// Variables

static Value variable_create(Thread *t, Value type, const Arg *args) {
    if (!is_str(args[0].value)) return raise_error(t, &type_error_type, "context variable name must be a str");
    Hash hash = 0;
    TRY(hash_of(t, args[0].value, &hash));
    Variable *variable = AS(Variable, TRY(object_new(t, &context_variable_type, 0)));
    variable->name = retain(args[0].value);
    variable->fallback = retain(args[1].value);
    return value_of(variable);
}

Value context_variable_new(Thread *t, Value name) { return CALL(t, value_of(&context_variable_type), name); }

Value *context_variable_fallback(Value variable) { return &AS(Variable, variable)->fallback; }

Value context_variable_find(Thread *t, Value self) {
    Variable *variable = AS(Variable, self);
    if (is_empty(t->context)) return VALUE_EMPTY;
    if (UNLIKELY(variable->found_at != epoch || !same(variable->found_in, t->context))) {
        variable->found = TRY(context_find(t, t->context, self));
        variable->found_in = t->context;
        variable->found_at = epoch;
    }
    return variable->found;
}

static Value variable_get(Thread *t, Value self, const Arg *args) {
    Value value = TRY(context_variable_find(t, self));
    if (is_empty(value)) value = args[0].value;
    if (is_empty(value)) value = AS(Variable, self)->fallback;
    return is_empty(value) ? raise_with(t, &lookup_error_type, self) : retain(value);
}

static Value variable_set(Thread *t, Value self, const Arg *args) {
    Value context = TRY(current_context(t));
    OWNED Value result = TRY(object_new(t, &context_token_type, 0));
    Token *token = AS(Token, result);
    token->context = retain(context);
    token->variable = retain(self);
    token->former = retain(TRY(context_find(t, context, self)));
    TRY(context_store(t, context, self, args[0].value));
    return take(&result);
}

Value context_variable_set(Thread *t, Value variable, Value value) { return variable_set(t, variable, &(Arg){value}); }

static Value variable_reset(Thread *t, Value self, const Arg *args) {
    Value given = args[0].value;
    if (!has_type(given, &context_token_type)) {
        return raise_error(t, &type_error_type, "expected an instance of Token, got %R", given);
    }
    Token *token = AS(Token, given);
    if (token->is_used) return raise_error(t, &runtime_error_type, "%R has already been used once", given);
    if (!same(token->variable, self)) {
        return raise_error(t, &value_error_type, "%R was created by a different ContextVar", given);
    }
    if (!same(token->context, t->context)) {
        return raise_error(t, &value_error_type, "%R was created in a different Context", given);
    }
    token->is_used = true;
    TRY(context_store(t, token->context, self, token->former));
    return VALUE_NONE;
}

static Value variable_repr(Thread *t, Value self) {
    const Variable *variable = AS(Variable, self);
    if (is_empty(variable->fallback)) return str_format(t, "<ContextVar name=%R at %p>", variable->name, variable);
    return str_format(t, "<ContextVar name=%R default=%R at %p>", variable->name, variable->fallback, variable);
}

static const Method variable_methods[] = {
    {"get($self, default=?, /)", variable_get,
     "The value in the current context; else this default; else the variable's own; else LookupError."},
    {"set($self, value, /)", variable_set, "Set the value in the current context, and return a Token for reset."},
    {"reset($self, token, /)", variable_reset, "Undo the set that gave the token."},
    CLASS_GETITEM_METHOD,
    {0},
};

static const Member variable_members[] = {{"name", MEMBER_VALUE, offsetof(Variable, name)}, {0}};

static TypeTable variable_table = {
    .fields = FIELDS(Variable, name, fallback),
    .constructor = {"ContextVar(name, /, *, default=?)", variable_create, .wording = WORDING_TAKES},
    .methods = variable_methods,
    .members = variable_members,
    .repr = variable_repr,
};

STATIC_TYPE(context_variable_type, .name = "_contextvars.ContextVar", .basic_size = sizeof(Variable),
            .flags = TYPE_COLLECTED, .table = &variable_table,
            .doc = "A variable whose value depends on the current context.");

// Tokens

static Value token_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    return raise_error(t, &runtime_error_type, "Tokens can only be created by ContextVars");
}

static Value token_repr(Thread *t, Value self) {
    const Token *token = AS(Token, self);
    return str_format(t, "<Token%s var=%R at %p>", token->is_used ? " used" : "", token->variable, token);
}

static Value token_get_former(Thread *t, Value self) {
    Value former = AS(Token, self)->former;
    return retain(is_empty(former) ? value_of(&missing_value) : former);
}

static Value token_populate(Thread *t, Type *type, Value dict) {
    return dict_set(t, dict, NAME(MISSING), value_of(&missing_value));
}

static const Method token_methods[] = {CLASS_GETITEM_METHOD, {0}};
static const Getter token_getters[] = {{"old_value", token_get_former}, {0}};
static const Member token_members[] = {{"var", MEMBER_VALUE, offsetof(Token, variable)}, {0}};

static TypeTable token_table = {
    .fields = FIELDS(Token, context, former),
    .create = token_create,
    .methods = token_methods,
    .getters = token_getters,
    .members = token_members,
    .populate = token_populate,
    .repr = token_repr,
    .hash = hash_unsupported,
};

STATIC_TYPE(context_token_type, .name = "_contextvars.Token", .basic_size = sizeof(Token), .flags = TYPE_COLLECTED,
            .table = &token_table, .doc = "What a variable held before it was set.");

static Value missing_repr(Thread *t, Value self) { return str_from_c(t, "<Token.MISSING>"); }
static TypeTable missing_table = {.repr = missing_repr};
STATIC_TYPE(missing_value_type, .name = "Token.MISSING", .basic_size = sizeof(Object), .table = &missing_table);

// The module

static Value copy_context(Thread *t, Value module, const Arg *args) {
    return context_copy(t, TRY(current_context(t)), args);
}

static const Method functions[] = {{"copy_context()", copy_context, "A copy of the current context."}, {0}};

static Value populate(Thread *t, Value module) {
    TRY(module_add_type(t, module, &context_type));
    TRY(module_add_type(t, module, &context_variable_type));
    return module_add_type(t, module, &context_token_type);
}

NATIVE_MODULE(_contextvars, .doc = "Variables whose values follow a task or a thread.", .functions = functions,
              .populate = populate);
