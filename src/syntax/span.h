// Where something stands in the source.
#pragma once

// Lines count from 1. Columns count UTF-8 bytes from 0, and the end column is just past the last byte.
typedef struct SourceSpan {
    int line;
    int column;
    int end_line;
    int end_column;
} SourceSpan;

// From the start of `first` to the end of `last`.
static inline SourceSpan span_join(SourceSpan first, SourceSpan last) {
    return (SourceSpan){first.line, first.column, last.end_line, last.end_column};
}

// With its columns counted from 1, as a SyntaxError has them.
static inline SourceSpan span_marked(SourceSpan span) {
    return (SourceSpan){span.line, (int)(span.column + 1U), span.end_line, (int)(span.end_column + 1U)};
}
