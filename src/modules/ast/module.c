// The `_ast` module: a class for each type and variant in grammar/ast.schema, made from its tables.
#include "object/module.h"
#include "base/buffer.h"
#include "compiler/compile.h"
#include "modules/ast/classes.h"
#include "object/attribute.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/name.h"
#include "object/operations.h"
#include "object/str.h"
#include "object/tuple.h"

AstObjects ast_objects;
static Value category_classes[AST_TYPE_COUNT];

// ast.AST

static Value refuse_repeated_field(Thread *t, Value self, Value fields, size_t given, Value name) {
    for (size_t i = 0; i < given; i++) {
        OWNED Value field = TRY(item_get(t, fields, small_int((int64_t)i)));
        if (!TRY_TEST(values_equal(t, field, name))) continue;
        return raise_error(t, &type_error_type, "%T got multiple values for argument '%U'", self, name);
    }
    return VALUE_NONE;
}

static Value node_initialize(Thread *t, Value self, const Value *values, size_t count, Value names) {
    OWNED Value fields = TRY(attribute_find(t, value_of(type_of(self)), NAME(_fields)));
    ssize_t field_count = 0;
    if (!is_empty(fields)) TRY(length_of(t, fields, &field_count));
    if (count > (size_t)field_count) {
        OWNED Value class_name = TRY(type_short_name(t, type_of(self)));
        return raise_error(t, &type_error_type, "%U constructor takes at most %zd positional argument%s", class_name,
                           field_count, field_count == 1 ? "" : "s");
    }
    for (size_t i = 0; i < count; i++) {
        OWNED Value field = TRY(item_get(t, fields, small_int((int64_t)i)));
        if (!is_str(field)) return raise_error(t, &type_error_type, "attribute name must be string, not '%T'", field);
        TRY(attribute_set(t, self, field, values[i]));
    }
    for (size_t i = 0; !is_empty(names) && i < (size_t)tuple_length(names); i++) {
        TRY(refuse_repeated_field(t, self, fields, count, tuple_items(names)[i]));
        TRY(attribute_set(t, self, tuple_items(names)[i], values[count + i]));
    }
    return VALUE_NONE;
}

static Value node_reduce(Thread *t, Value self, const Arg *args) {
    OWNED Value state = TRY(attribute_get(t, self, NAME(__dict__)));
    return TUPLE(t, value_of(type_of(self)), EMPTY_TUPLE, state);
}

static Value node_populate(Thread *t, Type *type, Value dict) {
    TRY(dict_set(t, dict, NAME(_fields), EMPTY_TUPLE));
    TRY(dict_set(t, dict, NAME(__match_args__), EMPTY_TUPLE));
    return dict_set(t, dict, NAME(_attributes), EMPTY_TUPLE);
}

static const Method node_methods[] = {
    {"__reduce__($self, /)", node_reduce, "Describe the node for pickle and copy."},
    {0},
};

static const Getter node_getters[] = {
    {"__dict__", object_get_dict, object_set_dict, "The node's fields and other attributes."},
    {0},
};

static TypeTable node_table = {
    .create = type_create_zeroed,
    .initialize = node_initialize,
    .methods = node_methods,
    .getters = node_getters,
    .populate = node_populate,
};

STATIC_TYPE(ast_node_type, .name = "ast.AST", .basic_size = sizeof(Object), .table = &node_table,
            .flags = TYPE_SUBCLASSABLE | TYPE_COLLECTED | TYPE_SHAPED);

bool ast_is_node_object(Value v) { return is_instance_of(v, &ast_node_type); }

// The classes. Each one's docstring is its declaration, in the notation of the library's documentation.

static void describe_class(Buffer *doc, const AstClass *class) {
    static const char *const primitives[] = {[AST_HOLDS_IDENTIFIER] = "identifier",
                                             [AST_HOLDS_STRING] = "string",
                                             [AST_HOLDS_CONSTANT] = "constant",
                                             [AST_HOLDS_INT] = "int"};
    buffer_append_text(doc, class->name);
    for (size_t i = 0; i < class->field_count; i++) {
        const AstField *field = &class->fields[i];
        const char *type = primitives[field->holds] ? primitives[field->holds] : ast_types[field->category].name;
        buffer_format(doc, "%s%s%s%s %s", i == 0 ? "(" : ", ", type, field->is_list ? "*" : "",
                      field->is_optional ? "?" : "", field->name);
    }
    if (class->field_count > 0) buffer_append_byte(doc, ')');
}

static void describe_choice(Buffer *doc, const AstType *type) {
    buffer_format(doc, "%s = ", type->name);
    for (size_t i = 0; i < type->kind_count; i++) {
        if (i > 0 && !type->is_enum) buffer_format(doc, "\n%*s", (int)strlen(type->name), "");
        if (i > 0) buffer_append_text(doc, " | ");
        describe_class(doc, &ast_classes[type->first_kind + i]);
    }
}

static Value new_class(Thread *t, const char *name, Value base, Value fields, const Buffer *doc) {
    if (doc->failed) return raise_memory_error(t);
    OWNED Value doc_text = TRY(str_from_utf8(t, doc->data, doc->length));
    OWNED Value namespace = TRY(dict_new(t));
    TRY(dict_set(t, namespace, NAME(_fields), fields));
    TRY(dict_set(t, namespace, NAME(__match_args__), fields));
    TRY(dict_set(t, namespace, NAME(__module__), NAME(ast)));
    TRY(dict_set(t, namespace, NAME(__doc__), doc_text));
    OWNED Value bases = TRY(TUPLE(t, base));
    return class_new(t, name, bases, namespace);
}

static Value make_variant(Thread *t, unsigned kind, Value base) {
    const AstClass *class = &ast_classes[kind];
    OWNED Value names = TRY(tuple_new(t, class->field_count));
    for (size_t i = 0; i < class->field_count; i++) tuple_items(names)[i] = TRY(str_intern_c(t, class->fields[i].name));
    SCOPED_BUFFER Buffer doc = {0};
    describe_class(&doc, class);
    replace(&ast_objects.classes[kind], TRY(new_class(t, class->name, base, names, &doc)));
    Value made = ast_objects.classes[kind];
    for (size_t i = 0; i < class->field_count; i++) {
        if (class->fields[i].is_optional) TRY(attribute_set(t, made, tuple_items(names)[i], VALUE_NONE));
    }
    replace(&ast_objects.field_names[kind], take(&names));
    if (ast_types[class->category].is_enum) {
        replace(&ast_objects.singletons[kind], TRY(object_new(t, as_type(made), 0)));
    }
    return made;
}

static Value make_category(Thread *t, const AstType *type) {
    Value root = value_of(&ast_node_type);
    if (type->is_record) return retain(TRY(make_variant(t, type->first_kind, root)));
    SCOPED_BUFFER Buffer doc = {0};
    describe_choice(&doc, type);
    OWNED Value class = TRY(new_class(t, type->name, root, EMPTY_TUPLE, &doc));
    for (unsigned i = 0; i < type->kind_count; i++) TRY(make_variant(t, type->first_kind + i, class));
    return take(&class);
}

Value ast_objects_prepare(Thread *t) {
    if (!is_empty(ast_objects.position_names)) return VALUE_NONE;
    OWNED Value positions = TRY(TUPLE(t, NAME(lineno), NAME(col_offset), NAME(end_lineno), NAME(end_col_offset)));
    for (size_t i = 0; i < AST_TYPE_COUNT; i++) {
        const AstType *type = &ast_types[i];
        replace(&category_classes[i], TRY(make_category(t, type)));
        TRY(attribute_set(t, category_classes[i], NAME(_attributes), type->is_located ? positions : EMPTY_TUPLE));
        if (!type->is_located || type->needs_end) continue;
        TRY(attribute_set(t, category_classes[i], NAME(end_lineno), VALUE_NONE));
        TRY(attribute_set(t, category_classes[i], NAME(end_col_offset), VALUE_NONE));
    }
    ast_objects.position_names = take(&positions);
    return VALUE_NONE;
}

static Value ast_populate(Thread *t, Value module) {
    static const IntConstant compile_flags[] = {
        {"PyCF_ALLOW_TOP_LEVEL_AWAIT", COMPILE_ALLOW_TOP_LEVEL_AWAIT},
        {"PyCF_ONLY_AST", COMPILE_ONLY_TREE},
        {"PyCF_TYPE_COMMENTS", PARSE_TYPE_COMMENTS},
        {0},
    };
    TRY(ast_objects_prepare(t));
    TRY(module_add_type(t, module, &ast_node_type));
    TRY(module_add_constants(t, module, compile_flags));
    for (size_t i = 0; i < AST_TYPE_COUNT; i++) {
        TRY(module_add(t, module, ast_types[i].name, retain(category_classes[i])));
    }
    for (size_t kind = 1; kind < AST_KIND_COUNT; kind++) {
        TRY(module_add(t, module, ast_classes[kind].name, retain(ast_objects.classes[kind])));
    }
    return VALUE_NONE;
}

NATIVE_MODULE(_ast, .populate = ast_populate);
