// The entries of a traceback: each names a place, quotes its line, and marks the part of it that was running.
#include <stdio.h>
#include <sys/stat.h>

#include "base/utf8.h"
#include "object/attribute.h"
#include "object/bytes.h"
#include "object/code.h"
#include "object/codec.h"
#include "object/exception.h"
#include "object/int.h"
#include "object/list.h"
#include "object/name.h"
#include "object/unicode.h"
#include "object/upcalls.h"
#include "runtime/display.h"
#include "runtime/display/report.h"
#include "syntax/source.h"
#include "vm/eval.h"

enum { DEFAULT_LIMIT = 1000, MOST_REPEATS = 3, QUOTE_INDENTATION = 4 };

static const char blanks[] = " \t\f";

// Finding the source

// Reading a pipe or a terminal again would wait, or would take input meant for the program.
static bool read_regular_file(Thread *t, Value filename, Buffer *contents) {
    OWNED Value path = file_system_encode(t, filename);
    error_clear(t);
    struct stat status;
    if (is_error(path) || stat(bytes_data(path), &status) != 0 || !S_ISREG(status.st_mode)) return false;
    FILE *file = buffer_reserve(contents, status.st_size) ? fopen(bytes_data(path), "re") : NULL;
    if (!file) return false;
    contents->length = fread(contents->data, 1, status.st_size, file);
    fclose(file);
    return true;
}

// A relative name may date from before a change of folder, so its last part is also looked for along sys.path.
static Value read_source(Thread *t, Value filename, Buffer *contents) {
    if (read_regular_file(t, filename, contents)) return VALUE_TRUE;
    Value folders = sys_find(NAME(path));
    if (is_empty(folders) || !is_list(folders)) return VALUE_FALSE;
    OWNED Value held = retain(folders);
    ssize_t length = str_length(filename);
    OWNED Value tail = TRY(str_slice(t, filename, str_find_last_char(filename, '/', 0, length) + 1, length));
    for (ssize_t i = 0; i < list_length(folders); i++) {
        Value folder = list_items(folders)[i];
        if (!is_str(folder)) continue;
        OWNED Value path = TRY(str_format(t, str_length(folder) > 0 ? "%U/%U" : "%U%U", folder, tail));
        if (read_regular_file(t, path, contents)) return VALUE_TRUE;
    }
    return VALUE_FALSE;
}

static bool is_placeholder(Value filename) {
    ssize_t length = str_length(filename);
    return length >= 2 && str_char_at(filename, 0) == '<' && str_char_at(filename, length - 1) == '>';
}

// The line as a bytes of UTF-8 with no newline; or VALUE_EMPTY.
static Value read_line(Thread *t, Value filename, int number) {
    SCOPED_BUFFER Buffer contents = {0};
    if (number <= 0 || is_placeholder(filename) || !TRY_TEST(read_source(t, filename, &contents))) return VALUE_EMPTY;
    SCOPED_BUFFER Buffer text = {0};
    TRY(source_decode(t, &text, buffer_text(&contents), contents.length, &(ParseOptions){.filename = filename}));
    const char *line = source_find_line(buffer_text(&text), number);
    size_t size = strcspn(line, "\n");
    return *line && utf8_valid_prefix(line, size) == size ? bytes_from(t, line, size) : VALUE_EMPTY;
}

static Value find_line(Thread *t, Value filename, int number) {
    Value line = read_line(t, filename, number);
    error_clear(t);
    return is_error(line) ? VALUE_EMPTY : line;
}

Value source_line_at(Thread *t, Value filename, int number) {
    OWNED Value line = find_line(t, filename, number);
    return is_empty(line) ? VALUE_EMPTY : str_from_c(t, bytes_data(line) + strspn(bytes_data(line), blanks));
}

// Marking. All places here are offsets into the line's UTF-8.

typedef struct {
    int start, end;
} Stretch;

static bool is_blank(char byte) { return byte && strchr(blanks, byte); }

// The operator is the first thing after the left operand and its parentheses.
static Stretch find_operator(const char *text, const AstExpr *operation) {
    int start = operation->bin_op.left->span.end_column, limit = operation->bin_op.right->span.column;
    while (start + 1 < limit && (is_blank(text[start]) || text[start] == ')')) start++;
    return (Stretch){start, start + 1 + (start + 1 < limit && !is_blank(text[start + 1]))};
}

static Stretch find_brackets(const char *text, int size, const AstExpr *subscript) {
    int start = subscript->subscript.value->span.end_column, end = subscript->subscript.slice->span.end_column + 1;
    while (start < size && text[start] != '[') start++;
    while (end < size && text[end] != ']') end++;
    return (Stretch){start, MIN(end + 1, size)};
}

// The part of an expression that is to blame: its operator or its subscript. Empty if it has no such part.
static Stretch find_focus(Thread *t, Value filename, const char *text, int size) {
    SCOPED_AST Ast tree = {0};
    ParseOptions options = {.filename = filename, .mode = PARSE_MODULE, .flags = PARSE_IGNORE_CODING};
    bool is_parsed = !is_error(parse_source(t, &tree, text, size, &options));
    error_clear(t);
    if (!is_parsed || tree.root->module.body->count != 1) return (Stretch){0};
    const AstStmt *statement = tree.root->module.body->items[0];
    if (statement->kind != AST_EXPR) return (Stretch){0};
    const AstExpr *expression = statement->expr.value;
    if (expression->kind == AST_BIN_OP) return find_operator(text, expression);
    return expression->kind == AST_SUBSCRIPT ? find_brackets(text, size, expression) : (Stretch){0};
}

// As many copies of `mark` as that stretch of the line is wide on a terminal.
static void draw_under(const Report *report, const char *line, int start, int end, char mark) {
    for (int at = start; at < end;) {
        uint32_t character = 0;
        at += (int)MAX(utf8_decode(line + at, UTF8_MAX_LENGTH, &character), 1);
        str_builder_append_repeated(report->text, mark, unicode_display_width(character));
    }
}

static void draw_marks(Thread *t, const Report *report, Value filename, Value quoted, CodeLocation place) {
    if (place.line < 0 || place.end_line < 0 || place.column < 0 || place.end_column < 0) return;
    const char *line = bytes_data(quoted);
    int size = (int)bytes_length(quoted), indentation = (int)strspn(line, blanks);
    int start = MIN(place.column, size), end = MIN(place.end_column, size);
    Stretch focus = {0};
    if (place.line != place.end_line) {
        for (end = size; end > 0 && is_blank(line[end - 1]);) end--;
    } else if (start < end) {
        focus = find_focus(t, filename, line + start, end - start);
    }
    bool has_focus = focus.end > focus.start;
    if (!has_focus && end - start == size - indentation) return;

    report_start_line(report);
    str_builder_append_repeated(report->text, ' ', QUOTE_INDENTATION);
    draw_under(report, line, indentation, MIN(start, end), ' ');
    draw_under(report, line, start, start + focus.start, '~');
    draw_under(report, line, start + focus.start, has_focus ? start + focus.end : end, '^');
    if (has_focus) draw_under(report, line, start + focus.end, end, '~');
    str_builder_append_char(report->text, '\n');
}

// Entries

static const Code *code_of(Value entry) { return as_code(frame_code(frame_of_object(AS(Traceback, entry)->frame))); }
static int unit_of(Value entry) { return AS(Traceback, entry)->byte_offset / (int)sizeof(CodeUnit); }

static int line_of(Value entry) {
    int line = AS(Traceback, entry)->line;
    return line != -1 ? line : code_line_at(code_of(entry), unit_of(entry));
}

static Value report_entry(Thread *t, const Report *report, Value entry) {
    const Code *code = code_of(entry);
    OWNED Value filename = retain(code->filename);
    report_start_line(report);
    TRY(str_builder_format(t, report->text, "  File \"%U\", line %d, in %U\n", filename, line_of(entry), code->name));
    OWNED Value line = find_line(t, filename, line_of(entry));
    if (is_empty(line)) return VALUE_NONE;
    report_start_line(report);
    TRY(str_builder_format(t, report->text, "    %s\n", bytes_data(line) + strspn(bytes_data(line), blanks)));
    draw_marks(t, report, filename, line, code_location_at(code, unit_of(entry)));
    return VALUE_NONE;
}

static bool is_same_place(Value entry, Value other) {
    const Code *code = code_of(entry), *other_code = code_of(other);
    return same(code->filename, other_code->filename) && same(code->name, other_code->name) &&
           line_of(entry) == line_of(other) && line_of(entry) != NO_LINE;
}

// Reports the run of like entries that starts at `*entry`, and moves on to what follows it.
static Value report_run(Thread *t, const Report *report, Value *entry) {
    OWNED Value first = retain(*entry);
    ssize_t count = 0;
    do {
        if (++count <= MOST_REPEATS) TRY(report_entry(t, report, *entry));
        replace(entry, retain(AS(Traceback, *entry)->next));
    } while (is_given(*entry) && is_same_place(first, *entry));
    if (count <= MOST_REPEATS) return VALUE_NONE;
    count -= MOST_REPEATS;
    return str_builder_format(t, report->text, "  [Previous line repeated %zd more time%s]\n", count,
                              count > 1 ? "s" : "");
}

// How many of the innermost entries to show.
static ssize_t entry_limit(Thread *t) {
    Value limit = sys_find(NAME(tracebacklimit));
    ssize_t count = DEFAULT_LIMIT;
    if (!is_empty(limit) && is_int(limit)) index_to_size(t, limit, NULL, &count);
    return count;
}

Value report_traceback(Thread *t, const Report *report, Value traceback, bool is_of_group) {
    ssize_t limit = entry_limit(t), length = 0;
    if (!is_given(traceback) || limit <= 0) return VALUE_NONE;
    report_margin(report, is_of_group && report->depth == 1 ? "+ " : "| ");
    if (is_of_group) str_builder_append_c(report->text, "Exception Group ");
    str_builder_append_c(report->text, "Traceback (most recent call last):\n");

    for (Value link = traceback; is_given(link); link = AS(Traceback, link)->next) length++;
    for (; length > limit; length--) traceback = AS(Traceback, traceback)->next;
    OWNED Value entry = retain(traceback);
    while (is_given(entry)) TRY(report_run(t, report, &entry));
    return VALUE_NONE;
}
