// From Python objects to the parser's nodes, by the schema's tables. This file checks that each field is
// there and has the right type; validate.c then checks that the whole makes sense.
#include "modules/ast/classes.h"
#include "object/attribute.h"
#include "object/bytes.h"
#include "object/error.h"
#include "object/int.h"
#include "object/list.h"
#include "object/operations.h"
#include "object/str.h"
#include "object/tuple.h"
#include "object/upcalls.h"

static Value read_node(Thread *t, Ast *tree, const AstType *type, Value object, AstNode **result);

static Value read_kind(Thread *t, const AstType *type, Value object, unsigned *kind) {
    unsigned end = type->first_kind + type->kind_count;
    for (*kind = type->first_kind; *kind < end; ++*kind) {
        if (type->is_record || type_of(object) == as_type(ast_objects.classes[*kind])) return VALUE_NONE;
    }
    for (*kind = type->first_kind; *kind < end; ++*kind) {
        if (TRY_TEST(instance_check(t, object, ast_objects.classes[*kind]))) return VALUE_NONE;
    }
    return raise_error(t, &type_error_type, "expected some sort of %s, but got %R", type->name, object);
}

static Value read_int(Thread *t, Value object, int *result) {
    if (!is_int(object)) return raise_error(t, &value_error_type, "invalid integer value: %R", object);
    return int_to_int(t, object, result);
}

static Value read_value(Thread *t, Ast *tree, const AstField *field, Value object, Value *result) {
    if (field->holds == AST_HOLDS_IDENTIFIER) {
        if (!is_exact_str(object)) return raise_error(t, &type_error_type, "AST identifier must be of type str");
        *result = TRY(str_intern(t, object));
        return VALUE_NONE;
    }
    if (field->holds == AST_HOLDS_STRING && !is_exact_str(object) && !is_exact_bytes(object)) {
        return raise_error(t, &type_error_type, "AST string must be of type str");
    }
    *result = TRY(ast_keep(t, tree, retain(object)));
    return VALUE_NONE;
}

static Value read_item(Thread *t, Ast *tree, const AstField *field, Value object, void *address) {
    switch (field->holds) {
        case AST_HOLDS_NODE: return read_node(t, tree, &ast_types[field->category], object, address);
        case AST_HOLDS_ENUM: return read_kind(t, &ast_types[field->category], object, address);
        case AST_HOLDS_INT: return read_int(t, object, address);
        default: return read_value(t, tree, field, object, address);
    }
}

static Value read_list(Thread *t, Ast *tree, const AstClass *class, const AstField *field, Value list,
                       AstNodeList **result) {
    if (!is_empty(list) && !is_list(list)) {
        OWNED Value found = TRY(type_short_name(t, type_of(list)));
        return raise_error(t, &type_error_type, "%s field \"%s\" must be a list, not a %U", class->name, field->name,
                           found);
    }
    size_t count = is_empty(list) ? 0 : (size_t)as_list(list)->length;
    *result = TRY_ALLOCATE(t, ast_new_list_of_size(tree, count, ast_item_size(field)));
    for (size_t i = 0; i < count; i++) {
        OWNED Value item = retain(as_list(list)->items[i]);
        TRY(read_item(t, tree, field, item, (char *)(*result)->items + i * ast_item_size(field)));
        if ((size_t)as_list(list)->length == count) continue;
        return raise_error(t, &runtime_error_type, "%s field \"%s\" changed size during iteration", class->name,
                           field->name);
    }
    return VALUE_NONE;
}

static Value read_field(Thread *t, Ast *tree, const AstClass *class, const AstField *field, Value value,
                        void *address) {
    if (field->is_list) return read_list(t, tree, class, field, value, address);
    if (field->is_optional && !is_given(value)) {
        if (field->holds == AST_HOLDS_IDENTIFIER || field->holds == AST_HOLDS_STRING) *(Value *)address = VALUE_NONE;
        return VALUE_NONE;
    }
    if (is_empty(value)) {
        return raise_error(t, &type_error_type, "required field \"%s\" missing from %s", field->name, class->name);
    }
    bool is_choice = field->holds == AST_HOLDS_NODE && !ast_types[field->category].is_record;
    if (is_none(value) && (is_choice || field->holds == AST_HOLDS_IDENTIFIER || field->holds == AST_HOLDS_STRING)) {
        return raise_error(t, &value_error_type, "field '%s' is required for %s", field->name, class->name);
    }
    return read_item(t, tree, field, value, address);
}

static Value read_span(Thread *t, const AstType *type, Value object, SourceSpan *span) {
    enum { START_COUNT = AST_POSITION_COUNT / 2 };
    int *const positions[] = {&span->line, &span->column, &span->end_line, &span->end_column};
    for (size_t i = 0; i < AST_POSITION_COUNT; i++) {
        Value name = tuple_items(ast_objects.position_names)[i];
        OWNED Value value = TRY(attribute_find(t, object, name));
        if (i >= START_COUNT && !type->needs_end && !is_given(value)) {
            *positions[i] = *positions[i - START_COUNT];
        } else if (is_empty(value)) {
            return raise_error(t, &type_error_type, "required field \"%U\" missing from %s", name, type->name);
        } else {
            TRY(read_int(t, value, positions[i]));
        }
    }
    return VALUE_NONE;
}

static Value read_node(Thread *t, Ast *tree, const AstType *type, Value object, AstNode **result) {
    if (is_none(object) && !type->is_record) return VALUE_NONE;
    TRY(stack_check(t, " while traversing a syntax tree"));
    AstNode *node = *result = TRY_ALLOCATE(t, arena_allocate(&tree->arena, type->node_size));
    if (type->is_located && !type->is_record) TRY(read_span(t, type, object, &node->span));
    TRY(read_kind(t, type, object, &node->kind));
    const AstClass *class = &ast_classes[node->kind];
    for (size_t i = 0; i < class->field_count; i++) {
        OWNED Value value = TRY(attribute_find(t, object, tuple_items(ast_objects.field_names[node->kind])[i]));
        TRY(read_field(t, tree, class, &class->fields[i], value, ast_field_address(node, &class->fields[i])));
    }
    return type->is_located && type->is_record ? read_span(t, type, object, &node->span) : VALUE_NONE;
}

Value ast_from_object(Thread *t, Ast *tree, Value object, ParseMode mode) {
    static const AstModKind root_kinds[] = {[PARSE_MODULE] = AST_MODULE,
                                            [PARSE_EXPRESSION] = AST_EXPRESSION,
                                            [PARSE_INTERACTIVE] = AST_INTERACTIVE,
                                            [PARSE_FUNCTION_TYPE] = AST_FUNCTION_TYPE};
    TRY(AUDIT(t, "compile", object, VALUE_NONE));
    TRY(ast_objects_prepare(t));
    if (!TRY_TEST(instance_check(t, object, ast_objects.classes[root_kinds[mode]]))) {
        OWNED Value found = TRY(type_short_name(t, type_of(object)));
        return raise_error(t, &type_error_type, "expected %s node, got %U", ast_classes[root_kinds[mode]].name, found);
    }
    TRY(read_node(t, tree, &ast_types[AST_CATEGORY_MOD], object, (AstNode **)&tree->root));
    return ast_validate(t, tree->root);
}
