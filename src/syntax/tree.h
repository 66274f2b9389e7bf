// What all syntax trees share. The nodes themselves are in generated/ast.h, made from grammar/ast.schema:
//
//     switch (expr->kind) { case AST_BIN_OP: visit(expr->bin_op.left); ...
//
// A variant named like a C keyword gains an underscore (`stmt->if_.test`). A type with a single variant
// has its fields directly (`handler->body`). Variants with the same fields have the same layout, so
// `stmt->function_def` also reads an AsyncFunctionDef.
//
// An absent node is NULL and an absent identifier or string is VALUE_NONE. A list is never NULL.
// Identifiers are interned. Nodes only borrow their Values: the tree keeps them alive.
#pragma once
#include "base/arena.h"
#include "base/vector.h"
#include "object/value.h"
#include "syntax/span.h"

typedef struct Ast {
    Arena arena;  // Holds every node and list.
    VECTOR(Value) values;
    struct AstMod *root;
} Ast;

// Frees the nodes, releases the values, and leaves the tree empty, as a zeroed one is.
void ast_free(Ast *tree);
// `SCOPED_AST Ast tree = {0};` is freed when its scope ends.
#define SCOPED_AST __attribute__((cleanup(ast_free)))

// Hands the owned `value` to the tree and returns it borrowed. VALUE_ERROR passes through.
Value ast_keep(Thread *t, Ast *tree, Value value);

// The start of every node. The span is all zeros in types that the schema does not call located.
typedef struct AstNode {
    unsigned kind;
    SourceSpan span;
} AstNode;

#define AST_LIST_OF(Item) \
    struct {              \
        size_t count;     \
        Item items[];     \
    }

typedef AST_LIST_OF(Value) AstNameList;
typedef AST_LIST_OF(void *) AstNodeList;

// Loops with `item` holding each item of `list` in turn. The list may be const: the comma drops that from the type.
#define AST_EACH(item, list)                                                                  \
    for (__typeof__((void)0, (list)->items[0]) item, *item##_at = (void *)(list)->items,      \
                                                     *item##_end = item##_at + (list)->count; \
         item##_at < item##_end && ((item) = *item##_at, true); item##_at++)

// A list of `count` zeroed items. Like the constructors of nodes, it gives NULL when memory runs out
// and raises nothing.
void *ast_new_list_of_size(Ast *tree, size_t count, size_t item_size);
#define AST_NEW_LIST(tree, List, count) \
    ((List *)ast_new_list_of_size(tree, count, sizeof(__typeof__(((List *)0)->items[0]))))

extern AstNodeList ast_empty_list;
// The constructors take NULL for an empty list.
static inline void *ast_list_or_empty(void *list) { return list ? list : &ast_empty_list; }

// The schema as tables, for code that treats all nodes alike.

typedef enum AstHolds {
    AST_HOLDS_NODE,
    AST_HOLDS_ENUM,
    AST_HOLDS_IDENTIFIER,
    AST_HOLDS_STRING,
    AST_HOLDS_CONSTANT,
    AST_HOLDS_INT,
} AstHolds;

typedef struct AstField {
    const char *name;
    uint8_t offset;    // From the start of the node.
    uint8_t holds;     // An AstHolds: what the field, or each item of a list, is.
    uint8_t category;  // For a node or an enum, the index of its type in ast_types.
    bool is_optional;
    bool is_list;
} AstField;

// A variant of a choice, or a record.
typedef struct AstClass {
    const char *name;
    const AstField *fields;
    uint8_t field_count;
    uint8_t category;
} AstClass;

// A choice or a record.
typedef struct AstType {
    const char *name;
    uint8_t first_kind;
    uint8_t kind_count;
    uint8_t node_size;
    bool is_record;
    bool is_enum;
    bool is_located;
    bool needs_end;  // Whether a tree made in Python must give end_lineno and end_col_offset.
} AstType;

extern const AstClass ast_classes[];  // By kind, from 1.
extern const AstType ast_types[];

static inline void *ast_field_address(const void *node, const AstField *field) { return (char *)node + field->offset; }

// Receives the address of a pointer to a child, which it may replace. False stops the walk.
typedef bool AstVisitor(void *context, AstNode **child);
// Visits the nodes directly below `node` in the schema's order. False if a visit stopped the walk.
bool ast_visit_children(void *node, AstVisitor *visit, void *context);
