// Finding elements. A path that is only a tag is matched here, and any other by the library's ElementPath.
#include "modules/element_tree/element_tree.h"
#include "object/bytes.h"
#include "object/equality.h"
#include "object/upcalls.h"

// Among the children

// Whether a text, which ends with a zero, starts with "{}" or "{*}".
static bool has_wildcard_namespace(int width, const void *data) {
    return chars_get(width, data, 0) == '{' && chars_get(width, data, chars_get(width, data, 1) == '*' ? 2 : 1) == '}';
}

// Whether `path` has none of a path's syntax outside the braces of a namespace, and that is no wildcard.
static bool is_plain_tag(Value path) {
    if (!is_str(path) && !is_bytes(path)) return false;
    int width = is_str(path) ? str_width(path) : 1;
    const void *data = is_str(path) ? str_data(path) : bytes_data(path);
    if (has_wildcard_namespace(width, data)) return false;
    bool is_in_namespace = false;
    for (ssize_t i = 0, length = is_str(path) ? str_length(path) : bytes_length(path); i < length; i++) {
        uint32_t character = chars_get(width, data, i);
        if (character == '{' || character == '}') is_in_namespace = character == '{';
        bool is_syntax =
            character == '/' || character == '*' || character == '[' || character == '@' || character == '.';
        if (is_syntax && !is_in_namespace) return false;
    }
    return true;
}

static Value ask_element_path(Thread *t, Value name, const Value *values, size_t count) {
    OWNED Value function = TRY(import_attribute(t, "xml.etree.ElementPath", name));
    return call_vector(t, function, values, count, VALUE_EMPTY);
}

// The next child with the tag from `*index` on, which it moves past that; or VALUE_EMPTY.
ALWAYS_INLINE Value next_child_tagged(Thread *t, Value self, Value tag, ssize_t *index) {
    while (*index < element_length(self)) {
        OWNED Value child = retain(element_child(self, (*index)++));
        if (TRY_TEST(equal_quickly(t, as_element(child)->tag, tag))) return take(&child);
    }
    return VALUE_EMPTY;
}

Value element_find(Thread *t, Value self, const Arg *args) {
    Value path = args[0].value, namespaces = args[1].value;
    if (!is_plain_tag(path) || !is_none(namespaces)) {
        return ask_element_path(t, NAME(find), VALUES(self, path, namespaces));
    }
    Value child = next_child_tagged(t, self, path, &(ssize_t){0});
    return is_empty(child) ? VALUE_NONE : child;
}

Value element_find_text(Thread *t, Value self, const Arg *args) {
    Value path = args[0].value, fallback = args[1].value, namespaces = args[2].value;
    if (!is_plain_tag(path) || !is_none(namespaces)) {
        return ask_element_path(t, NAME(findtext), VALUES(self, path, fallback, namespaces));
    }
    OWNED Value child = TRY(next_child_tagged(t, self, path, &(ssize_t){0}));
    if (is_empty(child)) return retain(fallback);
    return is_none(as_element(child)->text) ? EMPTY_STR : retain(as_element(child)->text);
}

Value element_find_all(Thread *t, Value self, const Arg *args) {
    Value path = args[0].value, namespaces = args[1].value;
    if (!is_plain_tag(path) || !is_none(namespaces)) {
        return ask_element_path(t, NAME(findall), VALUES(self, path, namespaces));
    }
    OWNED Value found = TRY(list_new(t));
    for (ssize_t index = 0;;) {
        Value child = TRY(next_child_tagged(t, self, path, &index));
        if (is_empty(child)) return take(&found);
        TRY(list_append_owned(t, found, child));
    }
}

Value element_find_lazily(Thread *t, Value self, const Arg *args) {
    return ask_element_path(t, NAME(iterfind), VALUES(self, args[0].value, args[1].value));
}

// Through a subtree

typedef struct {
    Object header;
    Value entered;  // The element whose start was the last step; or empty.
    Value parent;   // The one among whose children the walk is; empty at the level of the root.
    Value path;     // A list: for each ancestor of that, the index of its next child and then itself.
    Value tag;      // The one wanted; None for any; or empty, for the text instead.
    ssize_t index;  // Of the parent's next child.
    bool has_started;
} Walk;

// Makes room for one more ancestor. The path never gives room back, as the next descent would want it again.
static NOINLINE Value make_room(Thread *t, Value path) {
    ssize_t length = list_length(path);
    Value outcome = list_append(t, path, VALUE_NONE);
    if (!is_error(outcome)) outcome = list_append(t, path, VALUE_NONE);
    as_list(path)->length = length;
    return outcome;
}

ALWAYS_INLINE Value descend(Thread *t, Walk *walk) {
    if (!is_empty(walk->parent)) {
        List *path = as_list(walk->path);
        if (UNLIKELY(path->capacity - path->length < 2)) TRY(make_room(t, walk->path));
        Value *place = path->items + path->length;
        place[0] = small_int(walk->index);
        place[1] = walk->parent;
        path->length += 2;
    }
    walk->index = 0;
    walk->parent = take(&walk->entered);
    return VALUE_NONE;
}

// Gives the element that the walk has come out of.
ALWAYS_INLINE Value ascend(Walk *walk) {
    Value left = take(&walk->parent);
    List *path = as_list(walk->path);
    if (path->length > 0) {
        path->length -= 2;
        const Value *place = path->items + path->length;
        walk->index = small_int_value(place[0]);
        walk->parent = place[1];
    }
    return left;
}

// Moves to the next start or end of an element, and gives that element; or VALUE_EXHAUSTED. The root has no end.
ALWAYS_INLINE Value walk_step(Thread *t, Walk *walk, bool *is_start) {
    *is_start = true;
    if (!walk->has_started) {
        walk->has_started = true;
        return retain(walk->entered);
    }
    if (!is_empty(walk->entered) && element_length(walk->entered) > 0) TRY(descend(t, walk));
    if (is_empty(walk->entered) && !is_empty(walk->parent) && walk->index < element_length(walk->parent)) {
        Value child = retain(element_child(walk->parent, walk->index++));
        walk->entered = retain(child);
        return child;
    }
    *is_start = false;
    OWNED Value ended = is_empty(walk->entered) ? ascend(walk) : take(&walk->entered);
    return is_empty(walk->parent) ? VALUE_EXHAUSTED : take(&ended);
}

// What the walk gives at this start or end of `element`, or VALUE_EMPTY.
ALWAYS_INLINE Value walk_visit(Thread *t, const Walk *walk, Value element, bool is_start) {
    Value tag = as_element(element)->tag;
    if (!is_empty(walk->tag)) {
        return is_start && (is_none(walk->tag) || TRY_TEST(equal_quickly(t, tag, walk->tag))) ? retain(element)
                                                                                              : VALUE_EMPTY;
    }
    OWNED Value text = retain(is_start ? as_element(element)->text : as_element(element)->tail);
    if (is_none(text)) return VALUE_EMPTY;
    return (is_exact_str(text) ? str_length(text) > 0 : TRY_TEST(truth_of(t, text))) ? take(&text) : VALUE_EMPTY;
}

static NOINLINE Value walk_on(Thread *t, Value self) {
    for (;;) {
        bool is_start = false;
        OWNED Value element = TRY(walk_step(t, AS(Walk, self), &is_start));
        if (is_exhausted(element)) return VALUE_EXHAUSTED;
        Value result = walk_visit(t, AS(Walk, self), element, is_start);
        if (!is_empty(result)) return result;
    }
}

// A walk over every element has no use for their ends, so it goes straight to the next start.
static Value walk_next(Thread *t, Value self) {
    Walk *walk = AS(Walk, self);
    if (!is_none(walk->tag) || !walk->has_started || is_empty(walk->entered)) return walk_on(t, self);
    if (element_length(walk->entered) > 0) TRY(descend(t, walk));
    while (!is_empty(walk->parent)) {
        if (walk->index < element_length(walk->parent)) {
            Value child = retain(element_child(walk->parent, walk->index++));
            replace(&walk->entered, retain(child));
            return child;
        }
        release(ascend(walk));
    }
    clear(&walk->entered);
    return VALUE_EXHAUSTED;
}

static TypeTable walk_table = {.fields = FIELDS(Walk, entered, tag), .iter = iter_self, .next = walk_next};

STATIC_TYPE(element_walk_type, .name = "_elementtree._element_iterator", .basic_size = sizeof(Walk),
            .flags = TYPE_COLLECTED, .table = &walk_table);

static Value walk_new(Thread *t, Value root, Value tag) {
    OWNED Value self = TRY(object_new(t, &element_walk_type, 0));
    AS(Walk, self)->path = TRY(list_new(t));
    AS(Walk, self)->entered = retain(root);
    AS(Walk, self)->tag = retain(tag);
    return take(&self);
}

Value element_walk(Thread *t, Value self, const Arg *args) {
    Value tag = args[0].value;
    bool is_wildcard =
        is_str(tag) ? str_equals_ascii(tag, "*") : is_bytes(tag) && bytes_length(tag) == 1 && *bytes_data(tag) == '*';
    return walk_new(t, self, is_wildcard ? VALUE_NONE : tag);
}

Value element_walk_text(Thread *t, Value self, const Arg *args) { return walk_new(t, self, VALUE_EMPTY); }
