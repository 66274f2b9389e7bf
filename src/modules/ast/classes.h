// What the files of the `_ast` module share.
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
