// Raising syntax errors and warnings. The first two are for stages that have a tree but no longer the source.
#pragma once
#include "ast.h"

// Raises SyntaxError with the str `message`, quoting the line if `filename` can be read.
COLD Value syntax_error_at(Thread *t, Value filename, SourceSpan span, Value message);
// Issues a SyntaxWarning, or raises SyntaxError if the filters make that warning an error.
COLD Value syntax_warning_at(Thread *t, Value filename, SourceSpan span, Value message);

// Raises `type` with exactly these details: the columns of `marked` are its offset and end_offset.
COLD Value syntax_error_raise(Thread *t, Type *type, Value message, Value filename, SourceSpan marked, Value text);

// What a message calls this kind of expression: "function call", "literal".
const char *describe_expression(const AstExpr *expression);
