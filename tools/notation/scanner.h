// Splits the files of grammar/ into pieces. They share these habits: `#` starts a comment, a
// definition starts in the first column, and the lines that continue it are indented.
#pragma once
#include "support.h"

typedef enum PieceKind {
    PIECE_END,            // Of the file.
    PIECE_WORD,           // Letters, digits and underscores.
    PIECE_SINGLE_QUOTED,  // The text of these three leaves out the quotes or braces.
    PIECE_DOUBLE_QUOTED,
    PIECE_CODE,
    PIECE_MARK,  // Any other character.
} PieceKind;

typedef struct Piece {
    PieceKind kind;
    const char *text;
    Place place;
} Piece;

// A copy of a scanner remembers its position, which is how a reader looks ahead.
typedef struct Scanner {
    Piece next;
    Place rest;
} Scanner;

Scanner scanner_open(const char *path);
Piece scanner_take(Scanner *scanner);
// Whether the current definition is over: the next piece starts another, or ends the file.
bool scanner_at_boundary(const Scanner *scanner);
// Whether the next piece is this word or mark.
bool scanner_sees(const Scanner *scanner, const char *text);
// Takes the next piece if it is this word or mark.
bool scanner_skip(Scanner *scanner, const char *text);
void scanner_expect(Scanner *scanner, const char *text);
// Takes a word, or fails saying that `what` was expected.
Piece scanner_expect_word(Scanner *scanner, const char *what);
_Noreturn void scanner_fail_expecting(const Scanner *scanner, const char *what);
