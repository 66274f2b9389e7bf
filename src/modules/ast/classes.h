// The `_ast` module: syntax trees as Python objects. Its classes (module.c) and the conversions each way (to_object.c,
// from_object.c) follow the tables made from grammar/ast.schema, so a new kind of node needs no code here.
#pragma once
#include "modules/ast/convert.h"

enum { AST_POSITION_COUNT = 4 };

// Made once, from the schema's tables, and kept for good. Those with an index are by kind.
typedef struct AstObjects {
    Value classes[AST_KIND_COUNT];
    Value field_names[AST_KIND_COUNT];  // Tuples.
    Value singletons[AST_KIND_COUNT];   // The one instance that stands for Load, Add and the like.
    Value position_names;               // lineno and the rest, in the order of a SourceSpan's fields.
} AstObjects;

extern AstObjects ast_objects;

Value ast_objects_prepare(Thread *t);
// Raises unless the compiler can trust the tree.
Value ast_validate(Thread *t, AstMod *root);

static inline size_t ast_item_size(const AstField *field) {
    return field->holds == AST_HOLDS_ENUM ? sizeof(AstContext) : sizeof(void *);
}
