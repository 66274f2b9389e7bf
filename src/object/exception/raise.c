// Raising. The pending exception is always an instance, made at once.
#include "object/exception/definition.h"
#include "object/heap/region.h"

Value error_being_handled(const Thread *t) {
    for (const HandledException *link = t->handled; link; link = link->previous) {
        if (is_given(link->exception)) return link->exception;
    }
    return VALUE_EMPTY;
}

// Consumes `exception`, and passes on an error.
static Value raise_owned(Thread *t, Value exception) {
    TRY(exception);
    Value handled = error_being_handled(t);
    if (!is_empty(handled)) exception_set_context(exception, handled);
    return error_restore(t, exception);
}

Value raise_instance(Thread *t, Value exception) { return raise_owned(t, retain(exception)); }

Value raise_with(Thread *t, Type *type, Value argument) {
    // No Python code may start while an exception is pending, but the argument may belong to that one.
    OWNED UNUSED Value superseded = error_take(t);
    return raise_owned(t, exception_new(t, type, &argument, is_empty(argument) ? 0 : 1));
}

static Value raise_formatted(Thread *t, Type *type, const char *format, va_list arguments) {
    OWNED UNUSED Value superseded = error_take(t);
    OWNED Value message = TRY(strchr(format, '%') ? str_vformat(t, format, arguments) : str_from_c(t, format));
    return raise_with(t, type, message);
}

Value raise_error(Thread *t, Type *type, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    raise_formatted(t, type, format, arguments);
    va_end(arguments);
    return VALUE_ERROR;
}

Value raise_error_from_pending(Thread *t, Type *type, const char *format, ...) {
    OWNED Value cause = error_take(t);
    va_list arguments;
    va_start(arguments, format);
    raise_formatted(t, type, format, arguments);
    va_end(arguments);
    if (!is_empty(cause)) {
        exception_set_cause(t->exception, cause);
        exception_set_context(t->exception, cause);
    }
    return VALUE_ERROR;
}

Value error_chain(Thread *t, Value earlier) {
    if (!error_is_pending(t)) return error_restore(t, earlier);
    if (!is_empty(earlier)) exception_set_context(t->exception, earlier);
    release(earlier);
    return VALUE_ERROR;
}

Value raise_memory_error(Thread *t) {
    // For when there is no memory even for the exception.
    static struct {
        Prefix prefix;
        Exception exception;
    } reserve = {.exception = {STATIC_HEADER(&memory_error_type)}};

    region_spend_reserve();
    Exception *exception = object_allocate(SPACE_COLLECTED, &memory_error_type, sizeof(Exception));
    if (!exception) {
        memory_error_type.table->clear(&reserve.exception.header);
        return error_restore(t, value_of(&reserve.exception));
    }
    *exception = (Exception){exception->header, .args = EMPTY_TUPLE};
    return raise_owned(t, value_of(exception));
}

Value raise_stop_iteration(Thread *t, Value value) {
    return raise_with(t, &stop_iteration_type, is_none(value) ? VALUE_EMPTY : value);
}

Value raise_name_error(Thread *t, Type *type, const char *format, Value name) {
    raise_error(t, type, format, name);
    if (error_matches(t, &name_error_type)) replace(&AS(NameError, t->exception)->name, retain(name));
    return VALUE_ERROR;
}

Value raise_import_error(Thread *t, Type *type, Value message, Value name, Value path, Value name_from) {
    raise_with(t, type, message);
    if (!error_matches(t, &import_error_type)) return VALUE_ERROR;
    ImportError *error = AS(ImportError, t->exception);
    replace(&error->name, retain(name));
    replace(&error->path, retain(path));
    replace(&error->name_from, retain(name_from));
    return VALUE_ERROR;
}
