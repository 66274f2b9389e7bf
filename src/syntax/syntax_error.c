// Every syntax error that has a place is made here, by calling its class as a program would.
#include "syntax/syntax_error.h"

#include "object/error.h"
#include "object/operations.h"
#include "object/tuple.h"
#include "object/upcalls.h"
#include "syntax/source.h"

Value syntax_error_raise(Thread *t, Type *type, Value message, Value filename, SourceSpan marked, Value text) {
    OWNED Value place = TRY(TUPLE(t, filename, small_int(marked.line), small_int(marked.column), text,
                                  small_int(marked.end_line), small_int(marked.end_column)));
    OWNED Value error = TRY(CALL(t, value_of(type), message, place));
    return raise_instance(t, error);
}

Value syntax_error_at(Thread *t, Value filename, SourceSpan span, Value message) {
    OWNED Value text = TRY(source_read_line(t, filename, span.line));
    return syntax_error_raise(t, &syntax_error_type, message, filename, span_marked(span), text);
}

Value syntax_warning_at(Thread *t, Value filename, SourceSpan span, Value message) {
    if (!is_error(warn_at(t, &syntax_warning_type, message, filename, span.line))) return VALUE_NONE;
    return error_catch(t, &syntax_warning_type) ? syntax_error_at(t, filename, span, message) : VALUE_ERROR;
}
