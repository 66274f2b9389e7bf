// Element: a tag, attributes, text, and a sequence of child elements.
#include "modules/element_tree/element_tree.h"
#include "object/int.h"
#include "object/sequence.h"
#include "object/upcalls.h"

// Making

ALWAYS_INLINE Value element_fill(Value self, Value tag, Value attributes) {
    *as_element(self) = (Element){as_element(self)->header, retain(tag), VALUE_NONE, VALUE_NONE, retain(attributes)};
    return self;
}

Value element_new(Thread *t, Value tag, Value attributes) {
    Element *element = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, &element_type, sizeof(Element)));
    return element_fill(value_of(element), tag, attributes);
}

static Value element_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    return element_fill(TRY(object_new(t, as_type(type), 0)), VALUE_NONE, VALUE_EMPTY);
}

static Value require_dict(Thread *t, Value attributes) {
    return is_dict(attributes) ? VALUE_NONE
                               : raise_error(t, &type_error_type, "attrib must be dict, not %T", attributes);
}

// A new dict of the arguments (attrib, **extra), of which the first may be among the keywords; or VALUE_EMPTY.
static Value gather_attributes(Thread *t, const Arg *args) {
    Value extra = args[1].value;
    OWNED Value given = retain(args[0].value);
    if (is_empty(given) && !is_empty(extra)) given = TRY(dict_pop(t, extra, NAME(attrib)));
    if (is_empty(given)) return retain(extra);
    TRY(require_dict(t, given));
    OWNED Value attributes = TRY(dict_new(t));
    TRY(dict_merge(t, attributes, given, MERGE_OVERRIDE));
    if (!is_empty(extra)) TRY(dict_merge(t, attributes, extra, MERGE_OVERRIDE));
    return take(&attributes);
}

static Value element_initializer(Thread *t, Value self, const Arg *args) {
    Element *element = as_element(self);
    Value attributes = TRY(gather_attributes(t, args + 1));
    if (!is_empty(attributes)) replace(&element->attributes, attributes);
    replace(&element->tag, retain(args[0].value));
    replace(&element->text, VALUE_NONE);
    replace(&element->tail, VALUE_NONE);
    return VALUE_NONE;
}

static Value method_make_element(Thread *t, Value self, const Arg *args) {
    OWNED Value attributes = TRY(gather_attributes(t, (Arg[]){args[1], {VALUE_EMPTY}}));
    return element_new(t, args[0].value, attributes);
}

// Children

static Value require_element(Thread *t, Value v) {
    return is_element(v) ? VALUE_NONE : raise_error(t, &type_error_type, "expected an Element, not \"%T\"", v);
}

static Value require_element_argument(Thread *t, const char *what, Value v) {
    if (is_element(v)) return VALUE_NONE;
    return raise_error(t, &type_error_type, "%s must be xml.etree.ElementTree.Element, not %s", what,
                       is_none(v) ? "None" : type_name_of(v));
}

// Borrowed. Once there is a list it is never replaced, so it lasts as long as the element.
static Value children_of(Thread *t, Value self) {
    Element *element = as_element(self);
    if (is_empty(element->children)) element->children = TRY(list_new(t));
    return element->children;
}

Value element_append(Thread *t, Value self, Value child) {
    TRY(require_element(t, child));
    return list_append(t, TRY(children_of(t, self)), child);
}

Value element_add_child(Thread *t, Value module, const Arg *args) {
    TRY(require_element_argument(t, "SubElement() argument 1", args[0].value));
    OWNED Value attributes = TRY(gather_attributes(t, args + 2));
    OWNED Value child = TRY(element_new(t, args[1].value, attributes));
    TRY(element_append(t, args[0].value, child));
    return take(&child);
}

// A tuple of the items, all of them Elements.
static Value elements_from(Thread *t, Value iterable, const char *complaint) {
    OWNED Value items = TRY(sequence_from_iterable(t, iterable, complaint));
    for (ssize_t i = 0; i < sequence_length(items); i++) TRY(require_element(t, sequence_items(items)[i]));
    return tuple_from_iterable(t, items);
}

static Value method_append(Thread *t, Value self, const Arg *args) {
    TRY(require_element_argument(t, "append() argument 1", args[0].value));
    return element_append(t, self, args[0].value);
}

static Value method_extend(Thread *t, Value self, const Arg *args) {
    OWNED Value items = TRY(sequence_from_iterable(t, args[0].value, "'elements' must be an iterable"));
    // Those before one that is no Element stay. The count is fixed, since `items` may be the list of children itself.
    ssize_t count = sequence_length(items);
    for (ssize_t i = 0; i < count; i++) TRY(element_append(t, self, sequence_items(items)[i]));
    return VALUE_NONE;
}

static Value method_insert(Thread *t, Value self, const Arg *args) {
    TRY(require_element_argument(t, "insert() argument 2", args[1].value));
    return list_insert(t, TRY(children_of(t, self)), args[0].index, args[1].value);
}

static Value method_remove(Thread *t, Value self, const Arg *args) {
    TRY(require_element_argument(t, "remove() argument", args[0].value));
    return CALL_METHOD(t, TRY(children_of(t, self)), NAME(remove), args[0].value);
}

static Value method_clear(Thread *t, Value self, const Arg *args) {
    Element *element = as_element(self);
    if (!is_empty(element->children)) list_clear(element->children);
    clear(&element->attributes);
    replace(&element->text, VALUE_NONE);
    replace(&element->tail, VALUE_NONE);
    return VALUE_NONE;
}

static Value element_get_length(Thread *t, Value self, ssize_t *result) {
    *result = element_length(self);
    return VALUE_NONE;
}

static Value resolve_index(Thread *t, Value self, Value key, const char *kind, ssize_t *index) {
    if (!has_index(key)) return raise_error(t, &type_error_type, "element indices must be integers");
    TRY(index_to_size(t, key, &index_error_type, index));
    return index_normalize(index, element_length(self))
               ? VALUE_NONE
               : raise_error(t, &index_error_type, "%s index out of range", kind);
}

static Value element_get_item(Thread *t, Value self, Value key) {
    if (is_slice(key)) return item_get(t, TRY(children_of(t, self)), key);
    ssize_t index = 0;
    TRY(resolve_index(t, self, key, "child", &index));
    return retain(element_child(self, index));
}

static Value element_set_item(Thread *t, Value self, Value key, Value value) {
    if (is_slice(key)) {
        OWNED Value elements = is_empty(value) ? value : TRY(elements_from(t, value, "assignment expects an iterable"));
        return item_set(t, TRY(children_of(t, self)), key, elements);
    }
    ssize_t index = 0;
    TRY(resolve_index(t, self, key, "child assignment", &index));
    if (!is_empty(value)) TRY(require_element(t, value));
    return item_set(t, as_element(self)->children, small_int(index), value);
}

static Value element_truth(Thread *t, Value self) {
    TRY(warn(t, &deprecation_warning_type, 1,
             "Testing an element's truth value will always return True in future versions.  "
             "Use specific 'len(elem)' or 'elem is not None' test instead."));
    return bool_from(element_length(self) > 0);
}

// Attributes

static Value get_attributes(Thread *t, Value self) {
    Element *element = as_element(self);
    if (is_empty(element->attributes)) element->attributes = TRY(dict_new(t));
    return retain(element->attributes);
}

static Value method_get(Thread *t, Value self, const Arg *args) {
    OWNED Value attributes = retain(as_element(self)->attributes);
    Value found = is_empty(attributes) ? VALUE_EMPTY : dict_find(t, attributes, args[0].value);
    return retain(is_empty(found) ? args[1].value : found);
}

static Value method_set(Thread *t, Value self, const Arg *args) {
    OWNED Value attributes = TRY(get_attributes(t, self));
    return dict_set(t, attributes, args[0].value, args[1].value);
}

static Value method_keys(Thread *t, Value self, const Arg *args) {
    return is_empty(as_element(self)->attributes) ? list_new(t) : dict_keys(t, as_element(self)->attributes);
}

static Value method_items(Thread *t, Value self, const Arg *args) {
    return is_empty(as_element(self)->attributes) ? list_new(t) : dict_items(t, as_element(self)->attributes);
}

static Value set_field(Thread *t, Value *field, Value value) {
    if (is_empty(value)) return raise_error(t, &attribute_error_type, "can't delete element attribute");
    replace(field, retain(value));
    return VALUE_NONE;
}

static Value set_attributes(Thread *t, Value self, Value value) {
    if (!is_empty(value)) TRY(require_dict(t, value));
    return set_field(t, &as_element(self)->attributes, value);
}

#define FIELD_ACCESSORS(field)                                                                          \
    static Value get_##field(Thread *t, Value self) { return retain_or_none(as_element(self)->field); } \
    static Value set_##field(Thread *t, Value self, Value value) {                                      \
        return set_field(t, &as_element(self)->field, value);                                           \
    }

FIELD_ACCESSORS(tag)
FIELD_ACCESSORS(text)
FIELD_ACCESSORS(tail)

// Copying and pickling

static Value method_copy(Thread *t, Value self, const Arg *args) {
    const Element *element = as_element(self);
    OWNED Value copy = TRY(element_new(t, element->tag, element->attributes));
    as_element(copy)->text = retain(element->text);
    as_element(copy)->tail = retain(element->tail);
    if (element_length(self) > 0) as_element(copy)->children = TRY(list_from_iterable(t, element->children));
    return take(&copy);
}

static bool is_atomic(Value v) { return is_empty(v) || is_none(v) || is_exact_str(v); }

static bool holds_only_atoms(Value dict) {
    Value key, value;
    for (size_t position = 0; dict_next(dict, &position, &key, &value);) {
        if (!is_atomic(key) || !is_atomic(value)) return false;
    }
    return true;
}

static Value deep_copy_element(Thread *t, Value self, Value memo);

// `v` is lent by the original. What nothing else refers to cannot be met twice, so it needs no look in the memo.
static Value deep_copy(Thread *t, Value v, Value memo) {
    if (is_atomic(v)) return retain(v);
    bool is_unshared = is_object(v) && as_object(v)->count == 1;
    OWNED Value held = retain(v);
    if (is_unshared && is_exact_dict(v) && holds_only_atoms(v)) return dict_copy(t, v);
    if (is_unshared && has_type(v, &element_type)) return deep_copy_element(t, v, memo);
    OWNED Value function = TRY(import_attribute(t, "copy", NAME(deepcopy)));
    return CALL(t, function, held, memo);
}

static Value deep_copy_element(Thread *t, Value self, Value memo) {
    TRY(stack_check(t, " in Element.__deepcopy__"));
    const Element *element = as_element(self);
    OWNED Value tag = TRY(deep_copy(t, element->tag, memo));
    OWNED Value attributes = TRY(deep_copy(t, element->attributes, memo));
    if (!is_empty(attributes)) TRY(require_dict(t, attributes));
    OWNED Value copy = TRY(element_new(t, tag, attributes));
    replace(&as_element(copy)->text, TRY(deep_copy(t, element->text, memo)));
    replace(&as_element(copy)->tail, TRY(deep_copy(t, element->tail, memo)));
    for (ssize_t i = 0; i < element_length(self); i++) {
        OWNED Value child = TRY(deep_copy(t, element_child(self, i), memo));
        TRY(element_append(t, copy, child));
    }
    TRY(dict_set(t, memo, small_int((int64_t)self.bits), copy));
    return take(&copy);
}

static Value method_deep_copy(Thread *t, Value self, const Arg *args) {
    return deep_copy_element(t, self, args[0].value);
}

static Value method_get_state(Thread *t, Value self, const Arg *args) {
    const Element *element = as_element(self);
    OWNED Value children = element_length(self) > 0 ? TRY(list_from_iterable(t, element->children)) : TRY(list_new(t));
    OWNED Value attributes = is_empty(element->attributes) ? TRY(dict_new(t)) : retain(element->attributes);
    const Value keys[] = {NAME(tag), NAME(_children), NAME(attrib), NAME(text), NAME(tail)};
    const Value values[] = {element->tag, children, attributes, element->text, element->tail};
    return dict_from_pairs(t, keys, values, 1, COUNT_OF(keys));
}

static Value method_set_state(Thread *t, Value self, const Arg *args) {
    if (!is_exact_dict(args[0].value)) {
        return raise_error(t, &type_error_type, "Don't know how to unpickle \"%R\" as an Element", args[0].value);
    }
    OWNED Value state = TRY(dict_copy(t, args[0].value));
    Value tag = dict_find_name(state, NAME(tag)), attributes = dict_find_name(state, NAME(attrib));
    Value children = dict_find_name(state, NAME(_children));
    if (is_empty(tag)) return raise_error(t, &type_error_type, "tag may not be NULL");
    if (!is_empty(children) && !is_list(children)) return raise_error(t, &type_error_type, "'_children' is not a list");
    replace(&as_element(self)->tag, retain(tag));
    replace(&as_element(self)->text, retain_or_none(dict_find_name(state, NAME(text))));
    replace(&as_element(self)->tail, retain_or_none(dict_find_name(state, NAME(tail))));
    if (!is_empty(attributes)) TRY(set_attributes(t, self, attributes));
    if (is_empty(children)) return VALUE_NONE;
    OWNED Value elements = TRY(elements_from(t, children, NULL));
    return list_set_slice(t, TRY(children_of(t, self)), 0, SEQUENCE_MAX_LENGTH, elements);
}

// The type

static Value element_repr(Thread *t, Value self) {
    OWNED Value tag = get_tag(t, self);
    if (TRY_TEST(repr_enter(t, self))) {
        return raise_error(t, &runtime_error_type, "reentrant call inside %T.__repr__", self);
    }
    Value text = str_format(t, "<Element %R at %p>", tag, as_object(self));
    repr_leave(t, self);
    return text;
}

static const Method element_methods[] = {
    {"append($self, subelement, /)", method_append, "Add a child at the end."},
    {"extend($self, elements, /)", method_extend, "Add each of the elements at the end."},
    {"insert($self, index: index, subelement, /)", method_insert, "Put a child before the one at index."},
    {"remove($self, subelement, /)", method_remove, "Remove a child, or raise ValueError."},
    {"clear($self, /)", method_clear, "Remove the children, the attributes, the text and the tail."},
    {"get($self, /, key, default=None)", method_get, "Return the value of an attribute, or default if it is absent."},
    {"set($self, key, value, /)", method_set, "Set an attribute."},
    {"keys($self, /)", method_keys, "Return a list of the attributes' names."},
    {"items($self, /)", method_items, "Return a list of the attributes as (name, value) pairs."},
    {"find($self, /, path, namespaces=None)", element_find, "Return the first element that path picks, or None."},
    {"findtext($self, /, path, default=None, namespaces=None)", element_find_text,
     "Return the text of the first element that path picks, or default if there is no such element."},
    {"findall($self, /, path, namespaces=None)", element_find_all, "Return a list of the elements that path picks."},
    {"iterfind($self, /, path, namespaces=None)", element_find_lazily,
     "Return an iterator of the elements that path picks."},
    {"iter($self, /, tag=None)", element_walk,
     "Return an iterator of this element and all below it, or those with the tag."},
    {"itertext($self, /)", element_walk_text, "Return an iterator of all the text within the element, in order."},
    {"makeelement($self, tag, attrib: dict, /)", method_make_element, "Return a new element that has no parent."},
    {"__copy__($self, /)", method_copy, "Return an element that shares this one's children."},
    {"__deepcopy__($self, memo: dict, /)", method_deep_copy, "Return a copy of the whole subtree."},
    {"__getstate__($self, /)", method_get_state, "Return a dict of the element's parts, for pickling."},
    {"__setstate__($self, state, /)", method_set_state, "Restore what __getstate__ gave."},
    {0},
};

static const Getter element_getters[] = {
    {"tag", get_tag, set_tag, "What kind of element it is."},
    {"text", get_text, set_text, "The text before its first child, or None."},
    {"tail", get_tail, set_tail, "The text between its end and the next tag, or None."},
    {"attrib", get_attributes, set_attributes, "The dict of its attributes."},
    {0},
};

static TypeTable element_table = {
    .fields = FIELDS(Element, tag, children),
    .create = element_create,
    .initializer = {"Element(tag, attrib: dict = ?, /, **extra)", element_initializer, .wording = WORDING_TAKES},
    .methods = element_methods,
    .getters = element_getters,
    .repr = element_repr,
    .truth = element_truth,
    .length = element_get_length,
    .get_item = element_get_item,
    .set_item = element_set_item,
};

STATIC_TYPE(element_type, .name = "xml.etree.ElementTree.Element", .basic_size = sizeof(Element),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE | TYPE_WEAKLY_REFERABLE,
            .doc = "An XML element, which is a sequence of its children.", .table = &element_table);
