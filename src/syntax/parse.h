// This folder turns source text into a syntax tree, and this is its interface.
//
//     source.c       decodes the bytes
//     tokenizer.c    cuts them into tokens, with scan_number.c and scan_string.c
//     parser.c       feeds those to the rules that tools/pegen generates from grammar/
//     actions.c      builds what the rules match, with literals.c and fstrings.c
//     diagnosis.c    explains a failure, with parser_errors.c and syntax_error.c
#pragma once
#include "ast.h"

typedef enum ParseMode {
    PARSE_MODULE,       // compile()'s "exec"
    PARSE_EXPRESSION,   // "eval"
    PARSE_INTERACTIVE,  // "single"
    PARSE_FUNCTION_TYPE,
} ParseMode;

// Where compile() has a flag for the same thing the value is its own, and other bits are ignored,
// so compile()'s flags can be passed as they are.
enum {
    PARSE_DONT_IMPLY_DEDENT = 0x200,
    PARSE_IGNORE_CODING = 0x800,  // The text came from a str: it is UTF-8, whatever its coding line says.
    PARSE_TYPE_COMMENTS = 0x1000,
    PARSE_ALLOW_INCOMPLETE = 0x4000,  // Input that ends too soon raises SyntaxError("incomplete input").
    PARSE_BARRY_AS_FLUFL = 0x400000,
};

typedef struct ParseOptions {
    Value filename;  // A str, for errors and warnings.
    ParseMode mode;
    int flags;
    int feature_version;  // Refuses what Python 3.N lacks. Zero means the current version.
    bool is_script;       // The text is a file being run, for which encoding errors are worded differently.
    bool trace;           // Prints every alternative tried to stderr, as `-d` asks.
} ParseOptions;

// Parses `size` bytes of source, minding a BOM and a coding line, and sets `tree->root`. The tree must
// be freed whether or not this raises.
Value parse_source(Thread *t, Ast *tree, const char *source, size_t size, const ParseOptions *options);

// Returns the next line as a str with its line ending, or an empty str at the end of input.
// `is_first` tells the first line of a statement from those that continue it.
typedef Value LineReader(Thread *t, void *context, bool is_first);

// Parses one statement typed at a prompt, asking for no more lines than it needs. Returns VALUE_TRUE,
// or VALUE_FALSE if the input ended before a statement began. The mode must be PARSE_INTERACTIVE.
Value parse_prompt(Thread *t, Ast *tree, LineReader *read_line, void *context, const ParseOptions *options);

// Empty for the stock grammar; otherwise a dash and the grammar's hash, to append to the cache tag.
extern const char parse_grammar_suffix[];
