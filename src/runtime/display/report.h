// The text that describes an exception, as it is being put together.
#pragma once
#include "object/error.h"
#include "object/str_builder.h"

typedef struct {
    StrBuilder *text;
    int depth;  // Within how many exception groups the writing now is.
} Report;

// Starts a line: inside a group, with the indentation and then `mark`.
static inline void report_margin(const Report *report, const char *mark) {
    if (report->depth == 0) return;
    str_builder_append_repeated(report->text, ' ', (size_t)report->depth * 2);
    str_builder_append_c(report->text, mark);
}

static inline void report_start_line(const Report *report) { report_margin(report, "| "); }

// `text`; or `remark`, if making the text raised.
static inline Value or_remark(Thread *t, Value text, const char *remark) {
    if (!is_error(text)) return text;
    error_clear(t);
    return str_from_c(t, remark);
}

// frames.c: the heading and the entries of a traceback, which may be None or VALUE_EMPTY.
Value report_traceback(Thread *t, const Report *report, Value traceback, bool is_of_group);
// exceptions.c: the name of a class as a report shows it.
Value report_class(Thread *t, const Report *report, Type *type);
// hints.c: ". Did you mean: 'length'?" and the like, if there is anything to suggest. Raises nothing.
void report_hint(Thread *t, const Report *report, Value exception);
