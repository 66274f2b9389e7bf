// The `_tokenize` module: the parser's own tokenizer as an iterator, on which the `tokenize` module is built.
#include <stdlib.h>

#include "base/utf8.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/error.h"
#include "object/heap.h"
#include "object/module.h"
#include "object/operations.h"
#include "object/str.h"
#include "object/tuple.h"
#include "syntax/source.h"
#include "syntax/tokenizer.h"

// A byte offset and the column, in characters, that it stands at.
typedef struct Column {
    uint32_t line_start;
    uint32_t offset;
    int characters;
} Column;

typedef struct TokenIterator {
    Object header;
    Value readline;
    Value encoding;  // VALUE_EMPTY if `readline` gives strs.
    Value filename;
    Value line;  // The text from `line_start` to `line_end`, which the tokens of one line share.
    uint32_t line_start;
    uint32_t line_end;
    Column last_column;  // Counting on from here keeps a long line linear.
    bool has_added_newline;
    bool is_running;
    bool is_finished;
    Tokenizer *tokenizer;
} TokenIterator;

static Value read_text(Thread *t, const TokenIterator *self) {
    if (is_empty(self->readline)) return EMPTY_STR;
    OWNED Value line = call_vector(t, self->readline, NULL, 0, VALUE_EMPTY);
    if (is_error(line)) return error_catch(t, &stop_iteration_type) ? EMPTY_STR : VALUE_ERROR;
    if (is_empty(self->encoding)) {
        return is_str(line) ? take(&line) : raise_error(t, &type_error_type, "readline() returned a non-string object");
    }
    if (!is_bytes(line)) return raise_error(t, &type_error_type, "readline() returned a non-bytes object");
    return str_decode(t, bytes_data(line), (size_t)bytes_length(line), str_utf8(t, self->encoding, NULL), "replace");
}

static Value refill(Thread *t, Tokenizer *tokenizer) {
    TokenIterator *self = tokenizer->options.context;
    OWNED Value line = TRY(read_text(t, self));
    size_t size;
    const char *text = str_utf8(t, line, &size);
    if (!text) return VALUE_ERROR;
    if (size == 0) return VALUE_NONE;
    buffer_append(&tokenizer->text, text, size);
    self->has_added_newline = text[size - 1] != '\n';
    if (self->has_added_newline) buffer_append_byte(&tokenizer->text, '\n');
    return VALUE_NONE;
}

static Value raise_fault(Thread *t, const TokenIterator *self) {
    const Tokenizer *tokenizer = self->tokenizer;
    if (tokenizer->fault == FAULT_RAISED) return VALUE_ERROR;
    const char *line = tokenizer_text_at(tokenizer, tokenizer->joined_start);
    size_t size = tokenizer->line_end - tokenizer->joined_start;
    const char *wording = "unexpected EOF in multi-line statement";
    Type *type = &syntax_error_type;
    if (tokenizer->fault != FAULT_EARLY_END) type = tokenizer_describe_fault(tokenizer, &wording);
    size_t offset = utf8_count(line, size);
    OWNED Value message = TRY(str_from_c(t, wording));
    OWNED Value text = TRY(source_line_text(t, line, size - (size > 0)));
    OWNED Value place = TRY(TUPLE(t, self->filename, small_int(tokenizer->line), small_int((int64_t)offset), text));
    OWNED Value error = TRY(CALL(t, value_of(type), message, place));
    return raise_instance(t, error);
}

static int column_at(TokenIterator *self, uint32_t line_start, uint32_t offset) {
    Column *last = &self->last_column;
    if (last->line_start != line_start || last->offset > offset) *last = (Column){line_start, line_start, 0};
    last->characters += (int)utf8_count(tokenizer_text_at(self->tokenizer, last->offset), offset - last->offset);
    last->offset = offset;
    return last->characters;
}

// The whole of the lines that the last token lies in, borrowed.
static Value lines_around(Thread *t, TokenIterator *self, uint32_t start) {
    const Tokenizer *tokenizer = self->tokenizer;
    uint32_t end = tokenizer->line_end - (self->has_added_newline && tokenizer->line_end == tokenizer->text.length);
    if (is_empty(self->line) || start != self->line_start || end != self->line_end) {
        replace(&self->line, TRY(source_line_text(t, tokenizer_text_at(tokenizer, start), end - MIN(start, end))));
        self->line_start = start;
        self->line_end = end;
    }
    return self->line;
}

static TokenKind public_kind(const Tokenizer *tokenizer, TokenKind kind) {
    if (tokenizer->options.wants_layout && kind > TOKEN_DEDENT && kind < TOKEN_OP) return TOKEN_OP;
    if (kind < TOKEN_FIRST_KEYWORD) return kind;
    if (tokenizer->options.wants_layout) return TOKEN_NAME;
    if (kind == token_word("async", strlen("async"))) return TOKEN_ASYNC;
    return kind == token_word("await", strlen("await")) ? TOKEN_AWAIT : TOKEN_NAME;
}

static Value token_tuple(Thread *t, TokenKind kind, Value text, SourceSpan span, Value lines) {
    OWNED Value start = TRY(TUPLE(t, small_int(span.line), small_int(span.column)));
    OWNED Value end = TRY(TUPLE(t, small_int(span.end_line), small_int(span.end_column)));
    return TUPLE(t, small_int(kind), text, start, end, lines);
}

static Value describe_token(Thread *t, TokenIterator *self, Token token) {
    const Tokenizer *tokenizer = self->tokenizer;
    bool wants_layout = tokenizer->options.wants_layout;
    SourceSpan span = token.span;
    if (wants_layout && tokenizer->reached_end && (token.kind == TOKEN_ENDMARKER || token.kind == TOKEN_DEDENT)) {
        return token_tuple(t, token.kind, EMPTY_STR, (SourceSpan){span.line + 1, 0, span.line + 1, 0}, EMPTY_STR);
    }
    uint32_t first_line_start = tokenizer->line_start;
    if (span.column != NO_COLUMN) {
        if (token.kind == TOKEN_NEWLINE && !wants_layout) token.length--;
        first_line_start = token.offset - (uint32_t)span.column;
        span.column = column_at(self, first_line_start, token.offset);
        span.end_column = column_at(self, tokenizer->line_start, token.offset + token.length);
    }
    bool is_line_end = wants_layout && (token.kind == TOKEN_NEWLINE || token.kind == TOKEN_NL);
    if (is_line_end && self->has_added_newline) token.length = 0;
    OWNED Value text = TRY(str_from_utf8(t, tokenizer_text_at(tokenizer, token.offset), token.length));
    return token_tuple(t, public_kind(tokenizer, token.kind), text, span, TRY(lines_around(t, self, first_line_start)));
}

static Value iterator_next(Thread *t, Value iterator) {
    TokenIterator *self = AS(TokenIterator, iterator);
    if (self->is_finished) return VALUE_EXHAUSTED;
    if (self->is_running) return raise_error(t, &runtime_error_type, "the tokenizer is already running");
    Token token;
    self->tokenizer->t = t;
    self->is_running = true;
    tokenizer_next(self->tokenizer, &token);
    self->is_running = false;
    self->is_finished = token.kind == TOKEN_ENDMARKER || token.kind == TOKEN_ERRORTOKEN;
    return token.kind == TOKEN_ERRORTOKEN ? raise_fault(t, self) : describe_token(t, self, token);
}

static Value iterator_new(Thread *t, Value type, const Arg *args) {
    Value encoding = args[2].value;
    if (!is_empty(encoding) && !str_to_c(t, encoding)) return VALUE_ERROR;
    OWNED Value iterator = TRY(object_new(t, as_type(type), 0));
    TokenIterator *self = AS(TokenIterator, iterator);
    self->readline = retain(args[0].value);
    self->encoding = retain(encoding);
    self->filename = TRY(str_intern_c(t, "<string>"));
    self->tokenizer = TRY_ALLOCATE(t, malloc(sizeof(Tokenizer)));
    tokenizer_start(t, self->tokenizer, (Buffer){0},
                    (TokenizerOptions){self->filename, refill, self, .wants_layout = args[1].flag});
    return take(&iterator);
}

static void iterator_destroy(Object *object) {
    Tokenizer *tokenizer = ((TokenIterator *)object)->tokenizer;
    if (tokenizer) tokenizer_free(tokenizer);
    free(tokenizer);
}

static TypeTable iterator_table = {
    .fields = FIELDS(TokenIterator, readline, line),
    .destroy = iterator_destroy,
    .constructor = {"TokenizerIter(readline, /, *, extra_tokens: bool, encoding: str = ?)", iterator_new},
    .iter = iter_self,
    .next = iterator_next,
};

STATIC_TYPE(token_iterator_type, .name = "_tokenize.TokenizerIter", .basic_size = sizeof(TokenIterator),
            .flags = TYPE_COLLECTED, .table = &iterator_table);

static Value tokenize_populate(Thread *t, Value module) { return module_add_type(t, module, &token_iterator_type); }

NATIVE_MODULE(_tokenize, .populate = tokenize_populate);
