// The report of an exception: those that led to it, its traceback, its message and notes, and the members of a group.
// Whatever of it comes from the program's own objects may fail, and is then replaced by a remark that it did.
#include <stdio.h>

#include "object/attribute.h"
#include "object/bytes.h"
#include "object/exception.h"
#include "object/int.h"
#include "object/iterators.h"
#include "object/list.h"
#include "object/name.h"
#include "object/set.h"
#include "runtime/display.h"
#include "runtime/display/report.h"
#include "runtime/system.h"

enum { WIDEST_GROUP = 15, DEEPEST_GROUP = 10 };

Value report_class(Thread *t, const Report *report, Type *type) {
    // Held, since a metaclass could give the exception another class.
    OWNED Value held = retain(value_of(type));
    OWNED Value module = attribute_get(t, held, NAME(__module__));
    error_clear(t);
    if (is_error(module) || !is_str(module)) {
        str_builder_append_c(report->text, "<unknown>.");
    } else if (!str_equal(module, NAME(builtins)) && !str_equal(module, NAME(__main__))) {
        TRY(str_builder_format(t, report->text, "%U.", module));
    }
    OWNED Value name = TRY(type_qualified_name(t, type));
    str_builder_append(report->text, name);
    return VALUE_NONE;
}

// Syntax errors

// Columns count from 1, and are -1 where they are not known.
typedef struct {
    int line, column, end_line, end_column;
} Fault;

// Leaves `*number` alone if the attribute is None.
static Value read_number(Thread *t, Value exception, Value name, int *number) {
    OWNED Value value = TRY(attribute_get(t, exception, name));
    return is_none(value) ? VALUE_NONE : int_to_int(t, value, number);
}

static Value read_fault(Thread *t, Value exception, Fault *fault) {
    OWNED Value line = TRY(attribute_get(t, exception, NAME(lineno)));
    TRY(int_to_int(t, line, &fault->line));
    *fault = (Fault){fault->line, -1, fault->line, -1};
    TRY(read_number(t, exception, NAME(offset), &fault->column));
    if (!has_type(exception, &syntax_error_type)) return VALUE_NONE;
    TRY(read_number(t, exception, NAME(end_lineno), &fault->end_line));
    return read_number(t, exception, NAME(end_offset), &fault->end_column);
}

// `text` may hold several lines, of which those before the fault are left out.
static void quote_fault(const Report *report, const char *text, ssize_t size, Fault fault) {
    ssize_t end = fault.end_line > fault.line ? size : MIN(fault.end_column, size + 1);
    ssize_t caret_count = end > 0 && end > fault.column ? end - fault.column : 1;
    ssize_t indentation = (ssize_t)strspn(text, " \t\f");
    text += indentation;
    ssize_t length = (ssize_t)strlen(text);
    if (length > 0 && text[length - 1] == '\n') length--;
    ssize_t offset = MIN((ssize_t)fault.column - 1 - indentation, length);
    for (const char *newline; (newline = strchr(text, '\n')) && newline - text < offset; text = newline + 1) {
        length -= newline + 1 - text;
        offset -= newline + 1 - text;
    }
    str_builder_append_c(report->text, "    ");
    str_builder_append_utf8(report->text, text, length);
    str_builder_append_char(report->text, '\n');
    if (offset < 0) return;
    str_builder_append_c(report->text, "    ");
    str_builder_append_repeated(report->text, ' ', offset);
    str_builder_append_repeated(report->text, '^', caret_count);
    str_builder_append_char(report->text, '\n');
}

// Shows where a syntax error is, and gives its message, which then stands for the exception.
static Value report_fault(Thread *t, const Report *report, Value exception) {
    TRY_DISCARD(attribute_get(t, exception, NAME(print_file_and_line)));
    OWNED Value message = TRY(attribute_get(t, exception, NAME(msg)));
    OWNED Value filename = TRY(attribute_get(t, exception, NAME(filename)));
    OWNED Value text = TRY(attribute_get(t, exception, NAME(text)));
    Fault fault = {0};
    TRY(read_fault(t, exception, &fault));
    OWNED Value place = TRY(is_none(filename) ? str_from_c(t, "<string>") : str_of(t, filename));
    report_start_line(report);
    TRY(str_builder_format(t, report->text, "  File \"%U\", line %d\n", place, fault.line));
    size_t size = 0;
    const char *line = is_str(text) ? str_utf8(t, text, &size) : NULL;
    if (line) quote_fault(report, line, (ssize_t)size, fault);
    return take(&message);
}

// One exception

static Value report_note(Thread *t, const Report *report, Value note) {
    OWNED Value text = TRY(or_remark(t, str_of(t, note), "<note str() failed>"));
    OWNED Value exact = TRY(str_exact(t, text));
    OWNED Value lines = TRY(CALL_METHOD(t, exact, NAME(splitlines), VALUE_TRUE));
    OWNED Value iterator = TRY(iter_open(t, lines));
    FOR_EACH(t, line, iterator) {
        report_start_line(report);
        TRY(str_builder_format(t, report->text, "%S", line));
    }
    str_builder_append_char(report->text, '\n');
    return VALUE_NONE;
}

static Value report_notes(Thread *t, const Report *report, Value exception) {
    OWNED Value notes = TRY(attribute_find(t, exception, NAME(__notes__)));
    if (is_empty(notes)) return VALUE_NONE;
    if (!is_sequence(notes) || is_str(notes) || is_bytes(notes)) {
        OWNED Value text = TRY(or_remark(t, repr_of(t, notes), "<__notes__ repr() failed>"));
        report_start_line(report);
        return str_builder_format(t, report->text, "%U\n", text);
    }
    ssize_t count = 0;
    TRY(length_of(t, notes, &count));
    for (ssize_t i = 0; i < count; i++) {
        OWNED Value note = TRY(item_get(t, notes, small_int(i)));
        TRY(report_note(t, report, note));
    }
    return VALUE_NONE;
}

static Value report_alone(Thread *t, const Report *report, Value exception) {
    TRY(report_traceback(t, report, as_exception(exception)->traceback, is_exception_group(exception)));
    OWNED Value subject = report_fault(t, report, exception);
    error_clear(t);
    if (is_error(subject)) subject = retain(exception);

    report_start_line(report);
    TRY(report_class(t, report, type_of(exception)));
    OWNED Value message =
        TRY(or_remark(t, is_none(subject) ? retain(EMPTY_STR) : str_of(t, subject), "<exception str() failed>"));
    if (str_length(message) > 0) TRY(str_builder_format(t, report->text, ": %U", message));
    report_hint(t, report, exception);
    str_builder_append_char(report->text, '\n');
    if (is_error(report_notes(t, report, exception))) error_clear(t);
    return VALUE_NONE;
}

// Groups and chains

typedef struct {
    Report report;
    Value seen;        // The addresses of the exceptions met so far, since a chain can loop.
    bool needs_close;  // The last box is still open; a group that is a last member closes it with its own.
} Walk;

static Value report_chain(Thread *t, Walk *walk, Value exception);

static Value report_member(Thread *t, Walk *walk, Value members, ssize_t index) {
    const Report *report = &walk->report;
    report_margin(report, index == 0 ? "+-" : "  ");
    const char *rule =
        index < WIDEST_GROUP ? "+---------------- %zd ----------------\n" : "+---------------- ... ----------------\n";
    TRY(str_builder_format(t, report->text, rule, index + 1));
    walk->report.depth++;
    if (index < WIDEST_GROUP) {
        TRY(report_chain(t, walk, tuple_items(members)[index]));
    } else {
        ssize_t rest = tuple_length(members) - WIDEST_GROUP;
        report_start_line(report);
        TRY(str_builder_format(t, report->text, "and %zd more exception%s\n", rest, rest > 1 ? "s" : ""));
    }
    if (walk->needs_close) report_margin(report, "+------------------------------------\n");
    walk->needs_close = false;
    walk->report.depth--;
    return VALUE_NONE;
}

static Value report_group(Thread *t, Walk *walk, Value group) {
    int depth = walk->report.depth;
    if (depth > DEEPEST_GROUP) {
        report_start_line(&walk->report);
        return str_builder_format(t, walk->report.text, "... (max_group_depth is %d)\n", DEEPEST_GROUP);
    }
    walk->report.depth = MAX(depth, 1);
    TRY(report_alone(t, &walk->report, group));
    OWNED Value members = retain(AS(ExceptionGroup, group)->exceptions);
    ssize_t count = MIN(tuple_length(members), WIDEST_GROUP + 1);
    for (ssize_t i = 0; i < count; i++) {
        walk->needs_close = i == count - 1;
        TRY(report_member(t, walk, members, i));
    }
    walk->report.depth = depth;
    return VALUE_NONE;
}

// The exception, its cause or context, that one's, and so on.
static Value list_chain(Thread *t, const Walk *walk, Value exception) {
    OWNED Value chain = TRY(list_new(t));
    do {
        TRY(list_append(t, chain, exception));
        TRY(set_add(t, walk->seen, small_int((int64_t)exception.bits)));
        const Exception *link = as_exception(exception);
        exception = is_given(link->cause) || link->suppress_context ? link->cause : link->context;
    } while (is_given(exception) && !TRY_TEST(set_contains(t, walk->seen, small_int((int64_t)exception.bits))));
    return take(&chain);
}

static void report_link(const Report *report, Value later) {
    const char *const lines[] = {
        "\n",
        is_given(as_exception(later)->cause) ? "The above exception was the direct cause of the following exception:\n"
                                             : "During handling of the above exception, another exception occurred:\n",
        "\n",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        report_start_line(report);
        str_builder_append_c(report->text, lines[i]);
    }
}

static Value report_chain(Thread *t, Walk *walk, Value exception) {
    OWNED Value chain = TRY(list_chain(t, walk, exception));
    bool needs_close = walk->needs_close;
    for (ssize_t i = list_length(chain) - 1; i >= 0; i--) {
        Value link = list_items(chain)[i];
        walk->needs_close = needs_close;
        TRY(is_exception_group(link) ? report_group(t, walk, link) : report_alone(t, &walk->report, link));
        if (i > 0) report_link(&walk->report, list_items(chain)[i - 1]);
    }
    return VALUE_NONE;
}

static Value describe(Thread *t, Value exception) {
    if (!is_exception(exception)) {
        return str_format(t, "TypeError: print_exception(): Exception expected for value, %T found\n", exception);
    }
    STR_BUILDER(text);
    OWNED Value seen = TRY(set_new(t));
    TRY(report_chain(t, &(Walk){{&text}, seen}, exception));
    return str_builder_finish(t, &text);
}

void exception_display(Thread *t, Value file, Value exception) {
    OWNED Value text = describe(t, exception);
    if (is_error(text)) {
        fprintf(stderr, "%s\n", type_name_of(exception));
    } else if (!is_given(file) || is_error(file_write(t, file, "%U", text))) {
        stderr_write(t, "%Ulost sys.stderr\n", text);
    }
    error_clear(t);
    file_flush_quietly(t, file);
}
