// Context variables.
#include "capi/services/services.h"
#include "modules/contextvars.h"
#include "object/name.h"

static Value expect(PyObject *object, const Type *type, const char *name) {
    if (object->type == type) return value_of(object);
    return raise_error(current_thread, &type_error_type, "an instance of %s was expected", name);
}

static Value expect_context(PyObject *object) { return expect(object, &context_type, "Context"); }
static Value expect_variable(PyObject *object) { return expect(object, &context_variable_type, "ContextVar"); }

API PyObject *PyContext_New(void) {
    return to_c(call_vector(current_thread, value_of(&context_type), NULL, 0, VALUE_EMPTY));
}

API PyObject *PyContext_Copy(PyObject *context) {
    return to_c(CALL_METHOD(current_thread, TRY_OR(NULL, expect_context(context)), NAME(copy)));
}

API PyObject *PyContext_CopyCurrent(void) {
    Value current = current_thread->context;
    return is_empty(current) ? PyContext_New() : PyContext_Copy(as_object(current));
}

API int PyContext_Enter(PyObject *context) {
    return status_to_c(context_enter(current_thread, TRY_OR(-1, expect_context(context))));
}

API int PyContext_Exit(PyObject *context) {
    return status_to_c(context_leave(current_thread, TRY_OR(-1, expect_context(context))));
}

API PyObject *PyContextVar_New(const char *name, PyObject *fallback) {
    Thread *t = current_thread;
    OWNED Value text = TRY_OR(NULL, str_from_c(t, name));
    Value variable = TRY_OR(NULL, context_variable_new(t, text));
    *context_variable_fallback(variable) = retain(kept_from_c(fallback));
    return to_c(variable);
}

API int PyContextVar_Get(PyObject *variable, PyObject *fallback, PyObject **result) {
    *result = NULL;
    Value value = TRY_OR(-1, context_variable_find(current_thread, TRY_OR(-1, expect_variable(variable))));
    if (is_empty(value)) value = fallback ? value_of(fallback) : *context_variable_fallback(value_of(variable));
    if (is_empty(value)) return 0;
    *result = new_reference(value);
    return *result ? 0 : -1;
}

API PyObject *PyContextVar_Set(PyObject *variable, PyObject *value) {
    return to_c(context_variable_set(current_thread, TRY_OR(NULL, expect_variable(variable)), kept_from_c(value)));
}

API int PyContextVar_Reset(PyObject *variable, PyObject *token) {
    TRY_OR(-1, expect_variable(variable));
    TRY_OR(-1, expect(token, &context_token_type, "Token"));
    return status_to_c(CALL_METHOD(current_thread, value_of(variable), NAME(reset), value_of(token)));
}
