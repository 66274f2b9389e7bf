// TreeBuilder: turns a stream of starts, ends and text into a tree.
#include "modules/element_tree/element_tree.h"
#include "object/attribute.h"

// Any Value here but `open` may be empty.
typedef struct {
    Object header;
    Value root;
    Value open;    // A list of the elements that have started but not ended, the outermost first.
    Value latest;  // The node that the text being gathered belongs to.
    Value text;    // One piece, or a list of several.
    Value element_factory, comment_factory, instruction_factory;
    bool text_is_tail, text_is_list;
    bool inserts_comments, inserts_instructions;
} TreeBuilder;

ALWAYS_INLINE TreeBuilder *as_builder(Value v) { return AS(TreeBuilder, v); }

// What the ElementTree module has registered; or empty.
static Value default_comment_factory, default_instruction_factory;

// Text

Value tree_builder_data(Thread *t, Value self, Value data) {
    TreeBuilder *builder = as_builder(self);
    if (is_empty(builder->latest)) return VALUE_NONE;
    if (builder->text_is_list) return list_append(t, builder->text, data);
    bool has_piece = !is_empty(builder->text);
    replace(&builder->text, has_piece ? TRY(list_from_values(t, VALUES(builder->text, data))) : retain(data));
    builder->text_is_list = has_piece;
    return VALUE_NONE;
}

// A comment that is left out of the tree parts two texts that belong together.
static Value flush_text(Thread *t, TreeBuilder *builder) {
    if (is_empty(builder->text)) return VALUE_NONE;
    OWNED Value text = take(&builder->text);
    OWNED Value node = retain(builder->latest);
    bool is_list = builder->text_is_list, is_tail = builder->text_is_tail;
    builder->text_is_list = false;
    if (is_list) replace(&text, TRY(str_join(t, EMPTY_STR, text)));
    Value *field = !has_type(node, &element_type) ? NULL : is_tail ? &as_element(node)->tail : &as_element(node)->text;
    if (field && is_none(*field)) {
        *field = take(&text);
        return VALUE_NONE;
    }
    // In place, so that a text with many comments in it takes linear time.
    if (field && is_exact_str(*field) && is_exact_str(text)) return str_append(t, field, text);
    Value name = is_tail ? NAME(tail) : NAME(text);
    OWNED Value earlier = TRY(attribute_get(t, node, name));
    if (!is_none(earlier)) replace(&text, TRY(binary_operation(t, OP_ADD, earlier, text)));
    return attribute_set(t, node, name, text);
}

// Nodes

// Makes `node` the one that text now belongs to.
static void move_to(TreeBuilder *builder, Value node, bool is_after_it) {
    builder->text_is_tail = is_after_it;
    replace(&builder->latest, retain(node));
}

static Value add_to_innermost(Thread *t, const TreeBuilder *builder, Value node) {
    OWNED Value parent = retain(list_items(builder->open)[list_length(builder->open) - 1]);
    if (has_type(parent, &element_type)) return element_append(t, parent, node);
    TRY_DISCARD(CALL_METHOD(t, parent, NAME(append), node));
    return VALUE_NONE;
}

static Value make_element(Thread *t, const TreeBuilder *builder, Value tag, Value attributes) {
    if (is_empty(builder->element_factory)) return element_new(t, tag, attributes);
    OWNED Value factory = retain(builder->element_factory);
    OWNED Value dict = is_empty(attributes) ? TRY(dict_new(t)) : retain(attributes);
    return CALL(t, factory, tag, dict);
}

Value tree_builder_start(Thread *t, Value self, Value tag, Value attributes) {
    TreeBuilder *builder = as_builder(self);
    TRY(flush_text(t, builder));
    OWNED Value element = TRY(make_element(t, builder, tag, attributes));
    if (list_length(builder->open) > 0) {
        TRY(add_to_innermost(t, builder, element));
    } else if (is_empty(builder->root)) {
        builder->root = retain(element);
    } else {
        return raise_error(t, xml_parse_error, "multiple elements on top level");
    }
    TRY(list_append(t, builder->open, element));
    move_to(builder, element, false);
    return take(&element);
}

Value tree_builder_end(Thread *t, Value self) {
    TreeBuilder *builder = as_builder(self);
    TRY(flush_text(t, builder));
    if (list_length(builder->open) == 0) return raise_error(t, &index_error_type, "pop from empty stack");
    Value element = TRY(list_pop(t, builder->open, -1));
    move_to(builder, element, true);
    return element;
}

// A comment or a processing instruction. Without a factory it is just its parts.
static Value add_aside(Thread *t, TreeBuilder *builder, const Value *factory_field, bool is_inserted,
                       const Value *parts, size_t count) {
    TRY(flush_text(t, builder));
    OWNED Value factory = retain(*factory_field);
    if (is_empty(factory)) return count == 1 ? retain(parts[0]) : tuple_from_values(t, parts, count);
    OWNED Value node = TRY(call_vector(t, factory, parts, count, VALUE_EMPTY));
    if (is_inserted && list_length(builder->open) > 0) {
        TRY(add_to_innermost(t, builder, node));
        move_to(builder, node, true);
    }
    return take(&node);
}

// The type

static Value builder_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    OWNED Value self = TRY(object_new(t, as_type(type), 0));
    as_builder(self)->open = TRY(list_new(t));
    return take(&self);
}

static Value retain_or(Value given, Value fallback) { return retain(is_none(given) ? fallback : given); }

static Value builder_initializer(Thread *t, Value self, const Arg *args) {
    enum { ELEMENT_FACTORY, COMMENT_FACTORY, INSTRUCTION_FACTORY, INSERTS_COMMENTS, INSERTS_INSTRUCTIONS };
    TreeBuilder *builder = as_builder(self);
    replace(&builder->element_factory, retain_or(args[ELEMENT_FACTORY].value, VALUE_EMPTY));
    replace(&builder->comment_factory, retain_or(args[COMMENT_FACTORY].value, default_comment_factory));
    replace(&builder->instruction_factory, retain_or(args[INSTRUCTION_FACTORY].value, default_instruction_factory));
    builder->inserts_comments = args[INSERTS_COMMENTS].flag;
    builder->inserts_instructions = args[INSERTS_INSTRUCTIONS].flag;
    return VALUE_NONE;
}

Value tree_builder_set_factories(Thread *t, Value module, const Arg *args) {
    static const char *const kinds[] = {"Comment", "PI"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (is_none(args[i].value) || is_callable(args[i].value)) continue;
        return raise_error(t, &type_error_type, "%s factory must be callable, not %T", kinds[i], args[i].value);
    }
    Value former =
        TRY(TUPLE_OWNED(t, retain_or_none(default_comment_factory), retain_or_none(default_instruction_factory)));
    replace(&default_comment_factory, retain_or(args[0].value, VALUE_EMPTY));
    replace(&default_instruction_factory, retain_or(args[1].value, VALUE_EMPTY));
    return former;
}

static Value method_start(Thread *t, Value self, const Arg *args) {
    return tree_builder_start(t, self, args[0].value, args[1].value);
}
static Value method_data(Thread *t, Value self, const Arg *args) { return tree_builder_data(t, self, args[0].value); }
static Value method_end(Thread *t, Value self, const Arg *args) { return tree_builder_end(t, self); }
static Value method_close(Thread *t, Value self, const Arg *args) { return retain_or_none(as_builder(self)->root); }

static Value method_comment(Thread *t, Value self, const Arg *args) {
    TreeBuilder *builder = as_builder(self);
    return add_aside(t, builder, &builder->comment_factory, builder->inserts_comments, VALUES(args[0].value));
}

static Value method_instruction(Thread *t, Value self, const Arg *args) {
    TreeBuilder *builder = as_builder(self);
    return add_aside(t, builder, &builder->instruction_factory, builder->inserts_instructions,
                     VALUES(args[0].value, args[1].value));
}

static const Method builder_methods[] = {
    {"start($self, tag, attrs: dict, /)", method_start, "Open an element, and return it."},
    {"data($self, data, /)", method_data, "Add text at the present place."},
    {"end($self, tag, /)", method_end, "Close the innermost open element, and return it."},
    {"comment($self, comment, /)", method_comment, "Make a comment, and return it."},
    {"pi($self, target, text=None, /)", method_instruction, "Make a processing instruction, and return it."},
    {"close($self, /)", method_close, "Return the root."},
    {0},
};

static TypeTable builder_table = {
    .fields = FIELDS(TreeBuilder, root, instruction_factory),
    .create = builder_create,
    .initializer = {"TreeBuilder(element_factory=None, *, comment_factory=None, pi_factory=None, "
                    "insert_comments: bool = False, insert_pis: bool = False)",
                    builder_initializer},
    .methods = builder_methods,
};

STATIC_TYPE(tree_builder_type, .name = "xml.etree.ElementTree.TreeBuilder", .basic_size = sizeof(TreeBuilder),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE,
            .doc = "The target with which a parser builds a tree of elements.", .table = &builder_table);
