// The _elementtree module: XML elements, and the builder that makes a tree of them from a parser's events.
#pragma once
#include "object/dict.h"
#include "object/error.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str.h"

typedef struct {
    Object header;
    Value tag, text, tail;
    Value attributes;  // A dict; or empty, which most elements can stay.
    Value children;    // A list of Elements that Python code never sees; or empty likewise.
} Element;

extern Type element_type, tree_builder_type, tree_parser_type;
extern Type *xml_parse_error;

ALWAYS_INLINE bool is_element(Value v) { return is_instance_of(v, &element_type); }
ALWAYS_INLINE Element *as_element(Value v) { return AS(Element, v); }

ALWAYS_INLINE ssize_t element_length(Value self) {
    return is_empty(as_element(self)->children) ? 0 : list_length(as_element(self)->children);
}

// Borrowed.
ALWAYS_INLINE Value element_child(Value self, ssize_t index) { return list_items(as_element(self)->children)[index]; }

// element.c

// `attributes` is a dict, which is shared and not copied, or VALUE_EMPTY.
Value element_new(Thread *t, Value tag, Value attributes);
// Raises TypeError unless `child` is an Element.
Value element_append(Thread *t, Value self, Value child);
// The function SubElement.
Value element_add_child(Thread *t, Value module, const Arg *args);

// search.c: the methods that look through an element's children or its whole subtree.

Value element_find(Thread *t, Value self, const Arg *args);
Value element_find_text(Thread *t, Value self, const Arg *args);
Value element_find_all(Thread *t, Value self, const Arg *args);
Value element_find_lazily(Thread *t, Value self, const Arg *args);
Value element_walk(Thread *t, Value self, const Arg *args);
Value element_walk_text(Thread *t, Value self, const Arg *args);

// builder.c. These are TreeBuilder's methods; `attributes` may be VALUE_EMPTY.

Value tree_builder_start(Thread *t, Value self, Value tag, Value attributes);
Value tree_builder_data(Thread *t, Value self, Value data);
Value tree_builder_end(Thread *t, Value self);
// The function _set_factories.
Value tree_builder_set_factories(Thread *t, Value module, const Arg *args);
