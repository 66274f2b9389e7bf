// Code objects: 3.12's bytecode and its tables. They are immutable, and the bytecode is never executed:
// the interpreter runs the Routine that it translates from it at the first call.
//
// Most functions of an imported module are never called. So their code is *dormant* at first: its line table, and any
// of its constants, names and variable names, are VALUE_EMPTY until code_wake makes them. Code with a routine is awake.
#pragma once
#include "object/type.h"

enum {
    CODE_OPTIMIZED = 0x1,
    CODE_NEW_LOCALS = 0x2,
    CODE_VARARGS = 0x4,
    CODE_VARKEYWORDS = 0x8,
    CODE_NESTED = 0x10,
    CODE_GENERATOR = 0x20,
    CODE_COROUTINE = 0x80,
    CODE_ITERABLE_COROUTINE = 0x100,
    CODE_ASYNC_GENERATOR = 0x200,
    CODE_SUSPENDS = CODE_GENERATOR | CODE_COROUTINE | CODE_ASYNC_GENERATOR,
};

// The bits of each byte of Code.variable_kinds.
enum { VARIABLE_HIDDEN = 0x10, VARIABLE_LOCAL = 0x20, VARIABLE_CELL = 0x40, VARIABLE_FREE = 0x80 };

typedef struct {
    uint8_t opcode, argument;
} CodeUnit;

// The parts that dormant code lacks, still marshalled. The objects among them that had to be made are `held`, and the
// data follows those.
typedef struct {
    uint32_t held_count, size;
    Value held[];
} DormantParts;

typedef struct Code {
    Object header;
    ssize_t unit_count;
    Value constants, names;  // Tuples; the names are interned.
    Value exception_table;   // Bytes.
    int flags;
    int argument_count, positional_only_count, keyword_only_count;
    int stack_size, first_line;
    int variable_count;  // Locals, then cells that are not also locals, then free variables.
    int public_frame_size;
    int local_count, cell_count, free_count;
    uint32_t public_version;
    Value variable_names, variable_kinds;  // A tuple of interned strs, and bytes.
    Value filename, name, qualified_name;
    Value line_table;
    struct Routine *routine;  // NULL until the code first runs.
    union {
        DormantParts *dormant;
        Value bytecode;  // Once it is awake: co_code, or VALUE_EMPTY until that is first asked for.
    };
    // The globals and builtins of every function that has this code, not owned; VALUE_EMPTY until there is one, and
    // None once they have differed.
    Value home_globals, home_builtins;
    size_t packed_count;
    Value extras;       // What extensions have attached, or VALUE_EMPTY.
    CodeUnit packed[];  // The bytecode without its caches, which are always zero and make up two thirds of it.
} Code;
PUBLIC_OFFSET(Code, constants, 24);
PUBLIC_OFFSET(Code, flags, 48);
PUBLIC_OFFSET(Code, variable_names, 96);
PUBLIC_OFFSET(Code, line_table, 136);
PUBLIC_SIZE(Code, 192);

extern Type code_type;

ALWAYS_INLINE bool is_code(Value v) { return has_type(v, &code_type); }
ALWAYS_INLINE Code *as_code(Value v) { return AS(Code, v); }

ALWAYS_INLINE bool code_is_dormant(const Code *code) { return is_empty(code->line_table); }
// Makes the parts that are missing, if any are. Runs no Python code.
Value code_wake(Thread *t, Code *code);
// The same, but it raises nothing and says whether it succeeded.
bool code_wake_quietly(Code *code);
void dormant_parts_free(DormantParts *parts);

// The objects that exist of the code's constants, dormant or not. They start with the first constant, and include all
// that are code.
const Value *code_made_constants(const Code *code, size_t *count);

// Writes all `unit_count` units.
void code_copy_units(const Code *code, CodeUnit *units);

enum { NO_LINE = -1 };
// The line of the unit at `index` (half its byte offset), or NO_LINE; the first line if `index` is negative.
int code_line_at(const Code *code, int index);
// Fills `lines` with the line of every unit.
void code_decode_lines(const Code *code, int *lines);

// One row of the exception table, in units.
typedef struct {
    int start, end, target, depth;
    bool pushes_offset;
} Handler;

// Reads the row at `*position` and moves past it. False at the end of the table.
bool code_next_handler(const Code *code, size_t *position, Handler *handler);

// Where an instruction stands in the source. A line is NO_LINE, and a column negative, if it is not known.
typedef struct {
    int line, column, end_line, end_column;
} CodeLocation;

// code_line_at, but quicker for what was asked of late. It may free memory, so no signal handler or observer may call
// it.
int code_line_remembered(const Code *code, int index);
// The location of the unit at `index`; the start of the first line if `index` is negative.
CodeLocation code_location_at(const Code *code, int index);

// What a code object is made from. The Values are borrowed.
typedef struct {
    const void *bytecode;
    size_t bytecode_size;
    Value constants, names, variable_names, variable_kinds;
    Value filename, name, qualified_name;
    Value line_table, exception_table;
    int flags;
    int argument_count, positional_only_count, keyword_only_count;
    int stack_size, first_line;
    DormantParts *dormant;  // Or NULL. The code object takes it over, if it is made.
} CodeParts;

// Checks the parts' types and sizes, and interns the names and the constants that look like names.
Value code_new(Thread *t, const CodeParts *parts);
// Gives `code`, and the code nested in it that shares its file name, the str `filename` instead.
void code_rename_file(Code *code, Value filename);
// A tuple of the names of the variables that have the bit `kind`: co_varnames, co_cellvars or co_freevars.
Value code_variable_names(Thread *t, Code *code, int kind);

// Whether one constant can stand for the other: equal, and of the same types all the way down, as 0, 0.0, -0.0 and
// False are not. Values of types that no literal has are compared by identity.
Value constants_identical(Thread *t, Value left, Value right);
// Whether the str consists of ASCII letters, digits and underscores. Such a constant is interned.
bool constant_looks_like_name(Value s);

// Set by `-X no_debug_ranges`: new code objects keep their lines but not their columns.
extern bool code_drops_columns;
