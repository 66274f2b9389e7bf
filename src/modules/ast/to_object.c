// From the parser's nodes to Python objects, by the schema's tables.
#include "modules/ast/classes.h"
#include "object/attribute.h"
#include "object/list.h"
#include "object/thread.h"
#include "object/tuple.h"

static Value node_object(Thread *t, const AstNode *node);

static Value item_object(Thread *t, const AstField *field, const void *address) {
    switch (field->holds) {
        case AST_HOLDS_NODE: return node_object(t, *(const AstNode *const *)address);
        case AST_HOLDS_ENUM: return retain(ast_objects.singletons[*(const unsigned *)address]);
        case AST_HOLDS_INT: return small_int(*(const int *)address);
        default: return retain(*(const Value *)address);
    }
}

static Value field_object(Thread *t, const AstField *field, const void *address) {
    if (!field->is_list) return item_object(t, field, address);
    const AstNodeList *items = *(const AstNodeList *const *)address;
    OWNED Value list = TRY(list_new(t));
    for (size_t i = 0; i < items->count; i++) {
        TRY(list_append_owned(t, list,
                              TRY(item_object(t, field, (const char *)items->items + i * ast_item_size(field)))));
    }
    return take(&list);
}

static Value node_object(Thread *t, const AstNode *node) {
    if (!node) return VALUE_NONE;
    TRY(stack_check(t, " during ast construction"));
    const AstClass *class = &ast_classes[node->kind];
    OWNED Value object = TRY(object_new(t, as_type(ast_objects.classes[node->kind]), 0));
    for (size_t i = 0; i < class->field_count; i++) {
        OWNED Value value = TRY(field_object(t, &class->fields[i], ast_field_address(node, &class->fields[i])));
        TRY(attribute_set(t, object, tuple_items(ast_objects.field_names[node->kind])[i], value));
    }
    if (!ast_types[class->category].is_located) return take(&object);
    const int positions[] = {node->span.line, node->span.column, node->span.end_line, node->span.end_column};
    for (size_t i = 0; i < AST_POSITION_COUNT; i++) {
        TRY(attribute_set(t, object, tuple_items(ast_objects.position_names)[i], small_int(positions[i])));
    }
    return take(&object);
}

Value ast_to_object(Thread *t, const Ast *tree) {
    TRY(ast_objects_prepare(t));
    return node_object(t, (const AstNode *)tree->root);
}
