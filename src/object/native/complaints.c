// The TypeErrors for a call that does not fit a native function. CPython words them by the way in which the function
// reads its arguments, and that nearly always follows from the signature:
//
//     no parameter        list.clear() takes no arguments (1 given)
//     one, by position    list.append() takes exactly one argument (0 given)
//     more, by position   get expected at least 1 argument, got 0
//     any by keyword      split() takes at most 2 arguments (3 given)
#include "object/error.h"
#include "object/module.h"
#include "object/native/signature.h"
#include "object/str.h"

static const char *plural(size_t count) { return count == 1 ? "" : "s"; }

Value signature_callee(Thread *t, const Signature *signature, const char *if_nameless) {
    if (signature->method.wording == WORDING_NAMELESS) return str_from_c(t, if_nameless);
    return str_format(t, "%U()", signature->name);
}

// A constructor is given its class and an initializer its instance, though neither declares a receiver.
static bool is_construction(const Signature *signature, Value self) {
    if (signature->receiver != RECEIVER_NONE || is_empty(self) || is_module(self)) return false;
    for (Type *type = is_type(self) ? as_type(self) : type_of(self); type; type = type->base) {
        const Method *method = &signature->method;
        if (method->signature == type->table->constructor.signature) return true;
        if (method->signature == type->table->initializer.signature) return true;
    }
    return false;
}

// The nearest of `type` and its bases that has the method in its table.
static Type *declaring_type(const Signature *signature, Type *type) {
    for (Type *base = type; base; base = base->base) {
        for (const Method *method = base->table->methods; method && method->signature; method++) {
            if (method->signature == signature->method.signature && method->function == signature->method.function) {
                return base;
            }
        }
    }
    return type;
}

// The name with its module or its class before it.
static Value full_name(Thread *t, const Signature *signature, Value self) {
    if (is_empty(self) || is_construction(signature, self)) return signature->name;
    if (signature->receiver == RECEIVER_NONE && is_module(self)) {
        Value module = AS(Module, self)->name;
        if (is_empty(module) || str_equals_ascii(module, "builtins")) return signature->name;
        return str_format(t, "%U.%U", module, signature->name);
    }
    bool is_class = signature->receiver != RECEIVER_INSTANCE && is_type(self);
    Type *type = is_class ? as_type(self) : declaring_type(signature, type_of(self));
    OWNED Value owner = TRY(type_qualified_name(t, type));
    return str_format(t, "%U.%U", owner, signature->name);
}

Value raise_unwanted_keywords(Thread *t, const Signature *signature, Value self) {
    OWNED Value name = TRY(full_name(t, signature, self));
    return raise_error(t, &type_error_type, "%U() takes no keyword arguments", name);
}

static Value raise_wrong_count_by_position(Thread *t, const Signature *signature, Value self, size_t count) {
    size_t least = signature->required_count;
    bool is_fixed = !signature->has_rest && least == signature->positional_count;
    size_t limit = count < least ? least : signature->positional_count;
    const char *bound = count < least ? "at least " : "at most ";
    Wording wording = signature->method.wording;
    if (wording == WORDING_TAKES) {
        return raise_error(t, &type_error_type, "%U() takes %s%zu argument%s (%zu given)", signature->name,
                           is_fixed ? "exactly " : bound, limit, plural(limit), count);
    }
    if (wording == WORDING_IMPLIED && is_fixed && limit <= 1 && !is_construction(signature, self)) {
        OWNED Value name = TRY(full_name(t, signature, self));
        return raise_error(t, &type_error_type, "%U() takes %s (%zu given)", name,
                           limit == 0 ? "no arguments" : "exactly one argument", count);
    }
    if (wording == WORDING_IMPLIED && limit == 0) {
        return raise_error(t, &type_error_type, "%U() takes no positional arguments", signature->name);
    }
    return raise_error(t, &type_error_type, "%U expected %s%zu argument%s, got %zu", signature->name,
                       is_fixed ? "" : bound, limit, plural(limit), count);
}

Value raise_wrong_count(Thread *t, const Signature *signature, Value self, size_t count, size_t keyword_count) {
    bool names_parameters =
        signature->count - signature->has_rest - signature->has_keyword_dict > signature->positional_only_count;
    if (!names_parameters || signature->method.wording == WORDING_EXPECTED) {
        return raise_wrong_count_by_position(t, signature, self, count);
    }
    OWNED Value name = TRY(signature_callee(t, signature, "function"));
    size_t total = signature->count;
    if (!signature->has_rest && !signature->has_keyword_dict && count + keyword_count > total) {
        return raise_error(t, &type_error_type, "%U takes at most %zu %sargument%s (%zu given)", name, total,
                           count == 0 ? "keyword " : "", plural(total), count + keyword_count);
    }
    size_t most = signature->positional_count;
    if (most == 0) return raise_error(t, &type_error_type, "%U takes no positional arguments", name);
    size_t least =
        count > most ? signature->required_count : MIN(signature->required_count, signature->positional_only_count);
    size_t limit = count > most ? most : least;
    const char *bound = count > most ? "at most" : "at least";
    return raise_error(t, &type_error_type, "%U takes %s %zu positional argument%s (%zu given)", name,
                       least < most ? bound : "exactly", limit, plural(limit), count);
}

Value raise_missing_argument(Thread *t, const Signature *signature, const Parameter *parameter) {
    OWNED Value name = TRY(signature_callee(t, signature, "function"));
    return raise_error(t, &type_error_type, "%U missing required argument '%U' (pos %d)", name, parameter->name,
                       (int)(parameter - signature->parameters) + 1);
}

static Value describe_parameter(Thread *t, const Signature *signature, const Parameter *parameter) {
    if (!is_empty(parameter->name)) return str_format(t, "argument '%U'", parameter->name);
    bool is_sole = signature->count == 1 && parameter->is_required && signature->method.wording == WORDING_IMPLIED;
    if (is_sole) return str_from_c(t, "argument");
    return str_format(t, "argument %d", (int)(parameter - signature->parameters) + 1);
}

Value raise_bad_argument(Thread *t, const Signature *signature, const Parameter *parameter, const char *expected,
                         Value given) {
    OWNED Value argument = TRY(describe_parameter(t, signature, parameter));
    return raise_error(t, &type_error_type, "%U() %U must be %s%s, not %s", signature->name, argument, expected,
                       parameter->admits_none ? " or None" : "", is_none(given) ? "None" : type_name_of(given));
}
