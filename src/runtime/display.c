// The library's traceback module knows how to draw carets, chains, groups and hints, so it is asked first. It may be
// out of reach: early in start-up, late in shutdown, or with no memory left. Then a plain account is written instead.
#include "runtime/display.h"

#include <stdio.h>

#include "object/attribute.h"
#include "object/code.h"
#include "object/codec.h"
#include "object/exception.h"
#include "object/int.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str_builder.h"
#include "object/struct_sequence.h"
#include "runtime/configuration.h"
#include "runtime/lifecycle.h"
#include "runtime/system.h"
#include "syntax/source.h"
#include "vm/eval.h"

enum { DEFAULT_TRACEBACK_LIMIT = 1000 };
// Frames lent to the traceback module, which may be needed when the program has used them all up.
enum { RECURSION_HEADROOM = 200 };

static const char traceback_heading[] = "Traceback (most recent call last):\n";

Value source_line_at(Thread *t, Value filename, int line) {
    OWNED Value text = is_str(filename) ? source_read_line(t, filename, line) : VALUE_NONE;
    Value stripped = is_error(text) || is_none(text) ? VALUE_ERROR : CALL_METHOD(t, text, NAME(strip));
    error_clear(t);
    return is_error(stripped) ? VALUE_EMPTY : stripped;
}

// How many of the innermost entries to show.
static ssize_t traceback_limit(Thread *t) {
    Value limit = sys_find(NAME(tracebacklimit));
    ssize_t count = DEFAULT_TRACEBACK_LIMIT;
    if (!is_empty(limit) && is_int(limit)) index_to_size(t, limit, NULL, &count);
    return MIN(MAX(count, 0), INT32_MAX);
}

// The plain account

static Value describe_entry(Thread *t, StrBuilder *out, Value entry) {
    const Code *code = as_code(frame_code(frame_of_object(AS(Traceback, entry)->frame)));
    int line = code_line_at(code, AS(Traceback, entry)->byte_offset / (int)sizeof(CodeUnit));
    TRY(str_builder_format(t, out, "  File \"%U\", line %d, in %U\n", code->filename, line, code->name));
    OWNED Value text = source_line_at(t, code->filename, line);
    return is_empty(text) ? VALUE_NONE : str_builder_format(t, out, "    %U\n", text);
}

static Value describe_traceback(Thread *t, StrBuilder *out, Value traceback) {
    ssize_t remaining = 0, limit = traceback_limit(t);
    for (Value entry = traceback; is_given(entry); entry = AS(Traceback, entry)->next) remaining++;
    if (remaining > 0 && limit > 0) str_builder_append_c(out, traceback_heading);
    for (Value entry = traceback; is_given(entry); entry = AS(Traceback, entry)->next) {
        if (remaining-- <= limit) TRY(describe_entry(t, out, entry));
    }
    return VALUE_NONE;
}

static Value describe_class(Thread *t, StrBuilder *out, Type *type) {
    OWNED Value module = attribute_get(t, value_of(type), NAME(__module__));
    error_clear(t);
    if (is_error(module) || !is_str(module)) {
        str_builder_append_c(out, "<unknown>");
    } else if (!str_equal(module, NAME(builtins)) && !str_equal(module, NAME(__main__))) {
        TRY(str_builder_format(t, out, "%U.", module));
    }
    OWNED Value name = TRY(type_qualified_name(t, type));
    str_builder_append(out, name);
    return VALUE_NONE;
}

static Value message_of(Thread *t, Value exception) {
    Value text = str_of(t, exception);
    if (!is_error(text)) return text;
    error_clear(t);
    return str_from_c(t, "<exception str() failed>");
}

static Value describe_plainly(Thread *t, Value exception) {
    STR_BUILDER(out);
    TRY(describe_traceback(t, &out, as_exception(exception)->traceback));
    TRY(describe_class(t, &out, type_of(exception)));
    OWNED Value message = TRY(message_of(t, exception));
    TRY(str_builder_format(t, &out, str_length(message) > 0 ? ": %U\n" : "\n", message));
    return str_builder_finish(t, &out);
}

// The library's account

static Value format_with_library(Thread *t, Value subject) {
    OWNED Value module = TRY(import_module(t, "traceback"));
    Value limit = small_int(-traceback_limit(t));
    OWNED Value traceback = is_exception(subject) ? retain_or_none(as_exception(subject)->traceback) : VALUE_EMPTY;
    OWNED Value lines =
        TRY(is_empty(traceback)
            ? CALL_METHOD(t, module, NAME(format_tb), subject, limit)
                          : CALL_METHOD(t, module, NAME(format_exception), VALUE_NONE, subject, traceback, limit));
    return str_join(t, EMPTY_STR, lines);
}

// The text for an exception or a traceback, or VALUE_EMPTY. A program's own folder may hold a `token.py` or an `re.py`,
// which must not be run in the library's stead; so the library comes first in sys.path for the while.
static Value describe_fully(Thread *t, Value subject) {
    OWNED Value path = retain(sys_find(NAME(path)));
    OWNED Value library = file_system_decode_c(t, configuration.library ? configuration.library : "");
    bool is_led = !is_error(library) && is_given(path) && is_list(path) && !is_error(list_insert(t, path, 0, library));
    error_clear(t);

    t->recursion_remaining += RECURSION_HEADROOM;
    t->tracing_depth++;
    Value text = format_with_library(t, subject);
    t->tracing_depth--;
    t->recursion_remaining -= RECURSION_HEADROOM;
    error_clear(t);

    if (is_led && list_length(path) > 0 && same(list_items(path)[0], library)) release(list_pop(t, path, 0));
    return is_error(text) ? VALUE_EMPTY : text;
}

void exception_display(Thread *t, Value file, Value exception) {
    if (!is_exception(exception)) {
        file_write(t, file, "TypeError: print_exception(): Exception expected for value, %T found\n", exception);
        error_clear(t);
        return;
    }
    OWNED Value text = describe_fully(t, exception);
    if (is_empty(text)) text = describe_plainly(t, exception);
    if (is_error(text)) {
        fprintf(stderr, "%s\n", type_name_of(exception));
    } else if (!is_given(file) || is_error(file_write(t, file, "%U", text))) {
        stderr_write(t, "%Ulost sys.stderr\n", text);
    }
    error_clear(t);
    file_flush_quietly(t, file);
}

// Exceptions that cannot be raised

enum { UNRAISABLE_TYPE, UNRAISABLE_VALUE, UNRAISABLE_TRACEBACK, UNRAISABLE_MESSAGE, UNRAISABLE_OBJECT };

static const StructField unraisable_fields[] = {
    {"exc_type", "The exception's class."},       {"exc_value", "The exception."},
    {"exc_traceback", "Its traceback."},          {"err_msg", "What was going on, or None."},
    {"object", "The object concerned, or None."},
};
STRUCT_SEQUENCE_TYPE(unraisable_hook_arguments_type, "UnraisableHookArgs", "What sys.unraisablehook is given.",
                     unraisable_fields, COUNT_OF(unraisable_fields), 0);

static Value describe_occasion(Thread *t, StrBuilder *out, Value message, Value object) {
    if (is_none(object)) return is_none(message) ? VALUE_NONE : str_builder_format(t, out, "%S:\n", message);
    TRY(str_builder_format(t, out, is_none(message) ? "Exception ignored in: " : "%S: ", message));
    if (is_error(str_builder_append_repr(t, out, object))) {
        error_clear(t);
        str_builder_append_c(out, "<object repr() failed>");
    }
    str_builder_append_char(out, '\n');
    return VALUE_NONE;
}

Value unraisable_display(Thread *t, Value hook_arguments) {
    const Value *fields = tuple_items(hook_arguments);
    OWNED Value file = retain(sys_find(NAME(stderr)));
    if (!is_given(file)) return VALUE_NONE;
    STR_BUILDER(out);
    TRY(describe_occasion(t, &out, fields[UNRAISABLE_MESSAGE], fields[UNRAISABLE_OBJECT]));

    Value traceback = fields[UNRAISABLE_TRACEBACK];
    if (has_type(traceback, &traceback_type)) {
        OWNED Value text = runtime_is_finalizing() ? VALUE_EMPTY : describe_fully(t, traceback);
        if (is_empty(text)) {
            TRY(describe_traceback(t, &out, traceback));
        } else if (str_length(text) > 0) {
            TRY(str_builder_format(t, &out, "%s%U", traceback_heading, text));
        }
    }
    if (is_type(fields[UNRAISABLE_TYPE])) {
        TRY(describe_class(t, &out, as_type(fields[UNRAISABLE_TYPE])));
        OWNED Value message = TRY(message_of(t, fields[UNRAISABLE_VALUE]));
        TRY(str_builder_format(t, &out, is_none(fields[UNRAISABLE_VALUE]) ? "\n" : ": %U\n", message));
    }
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
