// The scanner always holds one piece ready, and `rest` is the place just after it.
#include "scanner.h"

#include <ctype.h>

#include "base/utf8.h"

static void advance(Place *place) {
    if (*place->at++ == '\n') {
        place->line++;
        place->line_start = place->at;
    }
}

static void skip_blanks_and_comments(Place *place) {
    for (;;) {
        if (*place->at == '#') place->at += strcspn(place->at, "\n");
        if (!isspace((uint8_t)*place->at)) return;
        advance(place);
    }
}

static bool is_word_character(char c) { return isalnum((uint8_t)c) || c == '_'; }

static void skip_quoted(Place *place) {
    Place opening = *place;
    for (place->at++; *place->at != *opening.at; place->at++) {
        if (*place->at == '\\') place->at++;
        if (*place->at == '\n' || *place->at == '\0') fail_at(opening, "this quote is never closed");
    }
    place->at++;
}

static void skip_code(Place *place) {
    Place opening = *place;
    int depth = 0;
    do {
        char c = *place->at;
        if (c == '\0') fail_at(opening, "this '{' is never closed");
        if (c == '"' || c == '\'') {
            skip_quoted(place);
        } else {
            depth += (c == '{') - (c == '}');
            advance(place);
        }
    } while (depth > 0);
}

static PieceKind skip_piece(Place *place) {
    char first = *place->at;
    if (first == '\0') return PIECE_END;
    if (first == '\'' || first == '"') {
        skip_quoted(place);
        return first == '"' ? PIECE_DOUBLE_QUOTED : PIECE_SINGLE_QUOTED;
    }
    if (first == '{') {
        skip_code(place);
        return PIECE_CODE;
    }
    if (is_word_character(first)) {
        while (is_word_character(*place->at)) place->at++;
        return PIECE_WORD;
    }
    for (place->at++; utf8_is_continuation((uint8_t)*place->at);) place->at++;
    return PIECE_MARK;
}

Piece scanner_take(Scanner *scanner) {
    Piece taken = scanner->next;
    skip_blanks_and_comments(&scanner->rest);
    Place place = scanner->rest;
    PieceKind kind = skip_piece(&scanner->rest);
    const char *start = place.at;
    const char *end = scanner->rest.at;
    if (kind == PIECE_SINGLE_QUOTED || kind == PIECE_DOUBLE_QUOTED || kind == PIECE_CODE) {
        start++;
        end--;
    }
    if (kind == PIECE_CODE) {
        while (start < end && isspace((uint8_t)*start)) start++;
        while (start < end && isspace((uint8_t)end[-1])) end--;
    }
    scanner->next = (Piece){kind, text_of("%.*s", (int)(end - start), start), place};
    return taken;
}

Scanner scanner_open(const char *path) {
    const char *text = read_file(path);
    Scanner scanner = {.rest = {.path = path, .line_start = text, .at = text, .line = 1}};
    scanner_take(&scanner);
    return scanner;
}

bool scanner_at_boundary(const Scanner *scanner) {
    const Piece *next = &scanner->next;
    return next->kind == PIECE_END || next->place.at == next->place.line_start;
}

bool scanner_sees(const Scanner *scanner, const char *text) {
    const Piece *next = &scanner->next;
    return (next->kind == PIECE_WORD || next->kind == PIECE_MARK) && same(next->text, text);
}

bool scanner_skip(Scanner *scanner, const char *text) {
    if (!scanner_sees(scanner, text)) return false;
    scanner_take(scanner);
    return true;
}

void scanner_fail_expecting(const Scanner *scanner, const char *what) {
    const Piece *next = &scanner->next;
    if (next->kind == PIECE_END) fail_at(next->place, "expected %s before the end of the file", what);
    if (next->kind == PIECE_CODE) fail_at(next->place, "expected %s, found an action", what);
    fail_at(next->place, "expected %s, found '%s'", what, next->text);
}

void scanner_expect(Scanner *scanner, const char *text) {
    if (!scanner_skip(scanner, text)) scanner_fail_expecting(scanner, text_of("'%s'", text));
}

Piece scanner_expect_word(Scanner *scanner, const char *what) {
    if (scanner->next.kind != PIECE_WORD) scanner_fail_expecting(scanner, what);
    return scanner_take(scanner);
}
