// A unit is a code object in the making. These are the parts of the code generator, as they see one another.
//
// Every instruction is emitted with the span of source that it stands for, since tracebacks and tracers show it.
#pragma once
#include "compiler/codegen/codegen.h"
#include "compiler/constants.h"
#include "compiler/flow/graph.h"
#include "compiler/nodes.h"

typedef enum {
    UNIT_MODULE,
    UNIT_CLASS,
    UNIT_FUNCTION,
    UNIT_ASYNC_FUNCTION,
    UNIT_LAMBDA,
    UNIT_GENERATOR_EXPRESSION,
    UNIT_TYPE_PARAMETERS,
} UnitKind;

// A region is a construct that `return`, `break` and `continue` must tidy up after when they leave it.
typedef enum {
    REGION_PLAIN,  // Needs no tidying, but counts toward the limit on nesting.
    REGION_WHILE,
    REGION_FOR,
    REGION_TRY_EXCEPT,   // The body that `except` clauses guard.
    REGION_TRY_FINALLY,  // The body that a `finally` clause guards.
    REGION_FINALLY,      // A `finally` clause that runs for an exception,
    REGION_RETURNING,    // or for a `return` whose value is on the stack.
    REGION_EXCEPT,       // The body of an `except` clause.
    REGION_EXCEPT_STAR,  // The `except*` clauses, which cannot be left that way.
    REGION_WITH,
    REGION_ASYNC_WITH,
} RegionKind;

typedef struct Region {
    RegionKind kind;
    SourceSpan span;
    Block *start, *end;          // Of a loop.
    const AstStmtList *finally;  // Of REGION_TRY_FINALLY.
    Value name;                  // What REGION_EXCEPT binds, or None.
    struct Region *outer;
    int depth;
} Region;

typedef struct Unit {
    Job *job;
    const Scopes *scopes;
    Scope *scope;
    struct Unit *parent;
    UnitKind kind;
    Value name, qualified_name;
    int argument_count, positional_only_count, keyword_only_count;
    int flags;  // Those that the scope does not imply.

    Roster names, locals, cells, frees;
    Roster hidden_locals;       // In a module or class: the variables of inlined comprehensions,
    struct Inlining *inlining;  // and the innermost such comprehension around the place, or NULL.
    Region *region;             // The innermost around the place, or NULL.
    Region outermost_region;    // Of a generator: turns a StopIteration that escapes into an error.

    Graph graph;
    size_t first_instruction;  // In the job's instructions.
    Block *block;              // The last so far.
    bool is_block_closed;      // By a jump or an exit.
} Unit;

typedef struct Inlining {
    Roster saved;  // The variables that the comprehension takes over.
    struct Inlining *outer;
} Inlining;

// Past this many values, a display or call is built piecemeal so that the stack stays shallow.
enum { MOST_STACKED = 30 };

// unit.c

// Starts the code for the scope that `node` opens, inside `parent`.
Unit *unit_open(Unit *parent, UnitKind kind, Value name, const void *node, int first_line);
Unit *unit_open_module(Job *job, const Scopes *scopes);
// Ends the code with a return of the value on the stack, and makes the code object.
Value unit_close(Unit *unit, SourceSpan span);
// The same, returning None.
Value unit_close_with_none(Unit *unit);

// emit.c

void emit(Unit *unit, SourceSpan span, int opcode, int argument);
// For an instruction that takes no argument.
ALWAYS_INLINE void emit_plain(Unit *unit, SourceSpan span, int opcode) { emit(unit, span, opcode, 0); }
void emit_jump(Unit *unit, SourceSpan span, int opcode, Block *target);
// The number of a constant, which the job must be keeping alive.
int constant_number(Unit *unit, Value value);
void emit_constant(Unit *unit, SourceSpan span, Value value);
// The number of `name`, once mangled, in co_names.
int name_number(Unit *unit, Value name);
ALWAYS_INLINE void emit_named(Unit *unit, SourceSpan span, int opcode, Value name) {
    emit(unit, span, opcode, name_number(unit, name));
}
// A label is a block that has yet to be placed.
ALWAYS_INLINE Block *label_new(Unit *unit) { return JOB_NEW(unit->job, Block); }
Block *label_place(Unit *unit, Block *label);
ALWAYS_INLINE Block *label_here(Unit *unit) { return label_place(unit, label_new(unit)); }

void region_enter(Unit *unit, Region *region);
ALWAYS_INLINE void region_leave(Unit *unit) { unit->region = unit->region->outer; }

// Whether `await` is allowed here only because the job admits it at the top level.
ALWAYS_INLINE bool awaits_at_top_level(const Unit *unit) {
    return unit->kind == UNIT_MODULE && job_has_flag(unit->job, COMPILE_ALLOW_TOP_LEVEL_AWAIT);
}

// variable.c

// Loads, stores or deletes the variable `name`, wherever it lives.
void emit_variable(Unit *unit, SourceSpan span, Value name, AstContext context);
// The number by which instructions know a cell or free variable, until unit_close renumbers them.
int cell_number(Unit *unit, Value name, Home home);
// Where a nested function finds its free variable `name`.
Home closure_home(const Unit *unit, Value name);
// Makes a function of `code`. `flags` are MAKE_FUNCTION's, for what is already on the stack.
void emit_function(Unit *unit, SourceSpan span, Value code, int flags);
// Refuses to bind __debug__.
void check_bindable(Unit *unit, SourceSpan span, Value name);

// statement.c

void generate_statements_from(Unit *unit, const AstStmtList *statements, size_t first);
ALWAYS_INLINE void generate_statements(Unit *unit, const AstStmtList *statements) {
    generate_statements_from(unit, statements, 0);
}
// The body of a module or class, with its docstring and annotations.
void generate_namespace_body(Unit *unit, SourceSpan span, const AstStmtList *body);

// control.c

void generate_if(Unit *unit, const AstStmt *node);
void generate_while(Unit *unit, const AstStmt *node);
void generate_for(Unit *unit, const AstStmt *node);
void generate_async_for(Unit *unit, const AstStmt *node);
void generate_return(Unit *unit, const AstStmt *node);
void generate_break_or_continue(Unit *unit, const AstStmt *node);
// Gets the next item of the asynchronous iterator on the stack, or goes to the END_ASYNC_FOR at `exhausted`.
void emit_async_next(Unit *unit, SourceSpan span, Block *exhausted);
// Refuses the `construct` outside an asynchronous function.
void require_async(Unit *unit, SourceSpan span, const char *construct);

// handler.c

void generate_try(Unit *unit, const AstStmt *node);
void generate_with(Unit *unit, const AstStmt *node);
// Calls the __exit__ or __aexit__ on the stack with three Nones, and drops the result.
void emit_clean_exit(Unit *unit, SourceSpan span, bool is_async);
// Unbinds the variable of an `except` clause, unless `name` is None.
void emit_forget_exception(Unit *unit, SourceSpan span, Value name);

// definition.c

void generate_function(Unit *unit, const AstStmt *node);
void generate_lambda(Unit *unit, const AstExpr *node);
void generate_class(Unit *unit, const AstStmt *node);
void generate_type_alias(Unit *unit, const AstStmt *node);
// Pushes the annotation's value, or its text if annotations are postponed.
void generate_annotation(Unit *unit, const AstExpr *annotation);

// expression.c

// Pushes the expression's value; or, for a target, stores into it or deletes it.
void generate_expression(Unit *unit, const AstExpr *node);
void generate_expressions(Unit *unit, const AstExprList *nodes);
// Goes to `target` if the truth of `condition` is `when`.
void generate_branch(Unit *unit, const AstExpr *condition, bool when, Block *target);
void emit_comparison(Unit *unit, SourceSpan span, AstCompareOperator op);
// Awaits the value on the stack; `source` is GET_AWAITABLE's argument.
void emit_await(Unit *unit, SourceSpan span, int source);
// Runs the iterator on the stack to its end, passing on what it yields. `resumption` is RESUME's argument.
void emit_delegation(Unit *unit, SourceSpan span, int resumption);
void emit_yield(Unit *unit, SourceSpan span);
// Pushes a subscript's index, or the two bounds of a slice with no step, and says whether it was the latter.
bool generate_index(Unit *unit, const AstExpr *index);

// display.c

// Builds a tuple, list or set, by its BUILD_ opcode, of `items` and the `pushed` values that precede them.
void generate_sequence(Unit *unit, SourceSpan span, const AstExprList *items, int pushed, int build);
void generate_dict(Unit *unit, const AstExpr *node);
// Builds the dict of a call's keyword arguments.
void generate_keyword_dict(Unit *unit, SourceSpan span, const AstKeywordList *keywords);
void generate_unpacking(Unit *unit, SourceSpan span, const AstExprList *targets);
// Unpacks into `count` values, of which the one at `star` is a list, unless that is NOT_LISTED. `where` is for errors.
void emit_unpack(Unit *unit, SourceSpan span, size_t count, ssize_t star, const char *where);
void generate_f_string(Unit *unit, const AstExpr *node);
void generate_f_string_field(Unit *unit, const AstExpr *node);

// call.c

void generate_call(Unit *unit, const AstExpr *node);
// Calls the function on the stack with the `pushed` values above it, and then these arguments.
void generate_arguments_and_call(Unit *unit, SourceSpan span, int pushed, const AstExprList *arguments,
                                 const AstKeywordList *keywords);
void generate_attribute(Unit *unit, const AstExpr *node);
// `span`, but starting at the name of `attribute` if that is on a later line, as in a chain of calls.
SourceSpan span_from_attribute(SourceSpan span, const AstExpr *attribute);

// comprehension.c

void generate_comprehension(Unit *unit, const AstExpr *node);

// pattern.c

void generate_match(Unit *unit, const AstStmt *node);

// warnings.c: what is valid but sure to be a mistake

void warn_of_identity_with_literal(Unit *unit, const AstExpr *comparison);
void warn_of_uncallable(Unit *unit, const AstExpr *callee);
void warn_of_bad_subscript(Unit *unit, const AstExpr *subscript);
void warn_of_true_assertion(Unit *unit, const AstStmt *assertion);
