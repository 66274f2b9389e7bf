// Exceptions that have nowhere to go, such as one in a finaliser: they are handed to sys.unraisablehook.
#include "object/exception.h"
#include "object/name.h"
#include "object/struct_sequence.h"
#include "runtime/display.h"
#include "runtime/display/report.h"
#include "runtime/system.h"
#include "vm/eval.h"

enum { UNRAISABLE_TYPE, UNRAISABLE_VALUE, UNRAISABLE_TRACEBACK, UNRAISABLE_MESSAGE, UNRAISABLE_OBJECT };

static const StructField unraisable_fields[] = {
    {"exc_type", "The exception's class."},       {"exc_value", "The exception."},
    {"exc_traceback", "Its traceback."},          {"err_msg", "What was going on, or None."},
    {"object", "The object concerned, or None."},
};
STRUCT_SEQUENCE_TYPE(unraisable_hook_arguments_type, "UnraisableHookArgs", "What sys.unraisablehook is given.",
                     unraisable_fields, COUNT_OF(unraisable_fields), 0);

static Value report_occasion(Thread *t, const Report *report, Value message, Value object) {
    if (is_none(object)) return is_none(message) ? VALUE_NONE : str_builder_format(t, report->text, "%S:\n", message);
    OWNED Value text = TRY(or_remark(t, repr_of(t, object), "<object repr() failed>"));
    if (is_none(message)) return str_builder_format(t, report->text, "Exception ignored in: %U\n", text);
    return str_builder_format(t, report->text, "%S: %U\n", message, text);
}

static Value report_summary(Thread *t, const Report *report, Type *type, Value exception) {
    TRY(report_class(t, report, type));
    OWNED Value message = TRY(or_remark(t, str_of(t, exception), "<exception str() failed>"));
    return str_builder_format(t, report->text, is_none(exception) ? "\n" : ": %U\n", message);
}

Value unraisable_display(Thread *t, Value hook_arguments) {
    const Value *fields = tuple_items(hook_arguments);
    Value type = fields[UNRAISABLE_TYPE], traceback = fields[UNRAISABLE_TRACEBACK];
    OWNED Value file = retain(sys_find(NAME(stderr)));
    if (!is_given(file)) return VALUE_NONE;
    STR_BUILDER(out);
    Report report = {&out};
    TRY(report_occasion(t, &report, fields[UNRAISABLE_MESSAGE], fields[UNRAISABLE_OBJECT]));
    if (has_type(traceback, &traceback_type)) TRY(report_traceback(t, &report, traceback, false));
    if (is_type(type)) TRY(report_summary(t, &report, as_type(type), fields[UNRAISABLE_VALUE]));
    OWNED Value text = TRY(str_builder_finish(t, &out));
    TRY(file_write(t, file, "%U", text));
    TRY_DISCARD(CALL_METHOD(t, file, NAME(flush)));
    return VALUE_NONE;
}

// Takes the pending exception. One that never passed through a frame is blamed on the running one.
static Value pack_unraisable(Thread *t, const char *where, Value object) {
    if (!is_given(as_exception(t->exception)->traceback)) traceback_add_running_frame(t);
    OWNED Value exception = error_take(t);
    return STRUCT_SEQUENCE(t, &unraisable_hook_arguments_type, retain(value_of(type_of(exception))), retain(exception),
                           retain_or_none(as_exception(exception)->traceback),
                           where ? str_format(t, "Exception ignored %s", where) : VALUE_NONE, retain_or_none(object));
}

static Value hand_to_hook(Thread *t, const char *where, Value object) {
    OWNED Value arguments = TRY(pack_unraisable(t, where, object));
    OWNED Value hook = retain(sys_find(NAME(unraisablehook)));
    if (!is_given(hook)) return unraisable_display(t, arguments);
    if (is_error(AUDIT(t, "sys.unraisablehook", hook, arguments))) {
        replace(&arguments, TRY(pack_unraisable(t, "in audit hook", VALUE_EMPTY)));
        return unraisable_display(t, arguments);
    }
    OWNED Value result = CALL(t, hook, arguments);
    if (!is_error(result)) return VALUE_NONE;
    replace(&arguments, TRY(pack_unraisable(t, "in sys.unraisablehook", hook)));
    return unraisable_display(t, arguments);
}

void report_unraisable(Thread *t, const char *where, Value object) {
    if (error_is_pending(t)) hand_to_hook(t, where, object);
    error_clear(t);
}
