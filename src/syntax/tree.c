// The life of a tree, and the walk that the schema's tables make possible.
#include "ast.h"
#include "object/error.h"

AstNodeList ast_empty_list;

void ast_free(Ast *tree) {
    VECTOR_EACH(value, &tree->values) release(*value);
    vector_free(&tree->values);
    arena_free(&tree->arena);
    tree->root = NULL;
}

Value ast_keep(Thread *t, Ast *tree, Value value) {
    if (!is_object(value) || vector_push(&tree->values, value)) return value;
    release(value);
    return raise_memory_error(t);
}

void *ast_new_list_of_size(Ast *tree, size_t count, size_t item_size) {
    if (count > PTRDIFF_MAX / item_size) return NULL;
    AstNodeList *list = arena_allocate(&tree->arena, sizeof *list + count * item_size);
    if (list) list->count = count;
    return list;
}

bool ast_visit_children(void *node, AstVisitor *visit, void *context) {
    const AstClass *class = &ast_classes[((AstNode *)node)->kind];
    for (size_t i = 0; i < class->field_count; i++) {
        const AstField *field = &class->fields[i];
        if (field->holds != AST_HOLDS_NODE) continue;
        AstNode **children = ast_field_address(node, field);
        size_t count = 1;
        if (field->is_list) {
            AstNodeList *list = *(AstNodeList **)children;
            children = (AstNode **)list->items;
            count = list->count;
        }
        for (size_t j = 0; j < count; j++) {
            if (children[j] && !visit(context, &children[j])) return false;
        }
    }
    return true;
}
