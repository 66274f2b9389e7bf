// Turns `"%s: %5r" % (a, b)` into f"{a!s}: {b!r:>5}", which needs no tuple and no parsing at run time.
// Only %s, %r and %a with a short width and precision mean exactly the same both ways.
#include <stdio.h>

#include "compiler/stages.h"
#include "object/str_builder.h"

enum { ABSENT = -1, MOST_DIGITS = 2, END_OF_FORMAT = 0 };

static const SourceSpan nowhere = {-1, -1, -1, -1};

typedef struct {
    Job *job;
    Value format;
    ssize_t position;
    AstExprList *parts;
} Rewriter;

static uint32_t peek(const Rewriter *rewriter, ssize_t ahead) {
    ssize_t position = rewriter->position + ahead;
    return position < str_length(rewriter->format) ? str_char_at(rewriter->format, position) : END_OF_FORMAT;
}

static bool is_at_any_of(const Rewriter *rewriter, const char *characters) {
    uint32_t next = peek(rewriter, 0);
    return next != END_OF_FORMAT && next <= MAX_ASCII && strchr(characters, (int)next);
}

static AstExpr *new_text(Job *job, Value text) {
    return JOB_REQUIRE(job, ast_new_constant(job->tree, job_keep(job, text), VALUE_NONE, nowhere));
}

// The text up to the next conversion.
static Value read_text(Rewriter *rewriter) {
    STR_BUILDER(text);
    while (rewriter->position < str_length(rewriter->format)) {
        uint32_t next = peek(rewriter, 0);
        if (next == '%' && peek(rewriter, 1) != '%') break;
        str_builder_append_char(&text, next);
        rewriter->position += next == '%' ? 2 : 1;
    }
    return str_builder_finish(rewriter->job->t, &text);
}

// Leaves any further digits unread, where they are taken for an unknown conversion.
static int read_number(Rewriter *rewriter) {
    int number = ABSENT;
    for (int i = 0; i < MOST_DIGITS && is_at_any_of(rewriter, "0123456789"); i++, rewriter->position++) {
        number = MAX(number, 0) * 10 + (int)(peek(rewriter, 0) - '0');
    }
    return number;
}

// The replacement field for the conversion just after a %, or NULL if there is none.
static AstExpr *read_conversion(Rewriter *rewriter, AstExpr *argument) {
    bool pads_on_right = false;
    for (; is_at_any_of(rewriter, "-+ #0"); rewriter->position++) pads_on_right |= peek(rewriter, 0) == '-';
    char text[sizeof ">2147483647.2147483647"] = "";
    int length = 0;
    int width = read_number(rewriter);
    if (width != ABSENT) length = snprintf(text, sizeof text, "%s%d", pads_on_right ? "" : ">", width);
    if (peek(rewriter, 0) == '.') {
        rewriter->position++;
        int precision = read_number(rewriter);
        length += snprintf(text + length, sizeof text - length, ".%d", MAX(precision, 0));
    }
    if (!is_at_any_of(rewriter, "sra")) return NULL;
    int conversion = (int)peek(rewriter, 0);
    rewriter->position++;

    Job *job = rewriter->job;
    AstExpr *specification = length > 0 ? new_text(job, str_from_ascii(job->t, text, length)) : NULL;
    return JOB_REQUIRE(job, ast_new_formatted_value(job->tree, argument, conversion, specification, argument->span));
}

static void add_text(Rewriter *rewriter) {
    AstExpr *text = new_text(rewriter->job, read_text(rewriter));
    if (str_length(text->constant.value) > 0) rewriter->parts->items[rewriter->parts->count++] = text;
}

void fold_percent_format(Job *job, AstExpr *node) {
    const AstExprList *arguments = node->bin_op.right->tuple.elts;
    AstExprList *parts = JOB_REQUIRE(job, AST_NEW_LIST(job->tree, AstExprList, 2 * arguments->count + 1));
    parts->count = 0;
    Rewriter rewriter = {job, node->bin_op.left->constant.value, 0, parts};
    add_text(&rewriter);
    AST_EACH(argument, arguments) {
        if (peek(&rewriter, 0) != '%') return;
        rewriter.position++;
        AstExpr *field = read_conversion(&rewriter, argument);
        if (!field) return;
        parts->items[parts->count++] = field;
        add_text(&rewriter);
    }
    if (rewriter.position < str_length(rewriter.format)) return;
    node->kind = AST_JOINED_STR;
    node->joined_str.values = parts;
}
