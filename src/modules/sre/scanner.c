// Scanners, which find one match after another on demand, and the iterator that finditer makes of one.
#include "modules/sre/objects.h"
#include "object/attribute.h"
#include "object/iterators.h"
#include "object/name.h"

typedef struct {
    Object header;
    Value pattern, string;
    bool is_running, is_finished;
    Search search;
} Scanner;

Value scanner_new(Thread *t, Value pattern, Value string, ssize_t start, ssize_t end) {
    OWNED Value self = TRY(object_new(t, &scanner_type, 0));
    Scanner *scanner = AS(Scanner, self);
    scanner->pattern = retain(pattern);
    scanner->string = retain(string);
    TRY(search_start(t, &scanner->search, pattern, string, start, end));
    return take(&self);
}

static Value scan(Thread *t, Scanner *scanner, MatchMode mode) {
    if (scanner->is_running) return raise_error(t, &value_error_type, "regular expression scanner already executing");
    if (scanner->is_finished) return VALUE_NONE;
    scanner->is_running = true;
    Value found = search_next(t, &scanner->search, mode);
    scanner->is_running = false;
    scanner->is_finished = is_false(found);
    return TRY_TEST(found) ? match_new(t, &scanner->search) : VALUE_NONE;
}

static Value scanner_match(Thread *t, Value self, const Arg *args) { return scan(t, AS(Scanner, self), MATCH_PREFIX); }

static Value scanner_search(Thread *t, Value self, const Arg *args) { return scan(t, AS(Scanner, self), MATCH_SEARCH); }

Value scanner_iterate(Thread *t, Value scanner) {
    OWNED Value search = TRY(attribute_get(t, scanner, NAME(search)));
    return callable_iterator_new(t, search, VALUE_NONE);
}

static void scanner_traverse(Object *self, Visitor *visitor) { visit(visitor, ((Scanner *)self)->search.view.owner); }

static void scanner_clear(Object *self) {
    ((Scanner *)self)->is_finished = true;
    search_free(&((Scanner *)self)->search);
}

static const Method scanner_methods[] = {
    {"match($self, /)", scanner_match, "Return the match that starts where the last one ended, or None."},
    {"search($self, /)", scanner_search, "Return the next match, or None."},
    {0},
};

static const Member scanner_members[] = {
    {"pattern", MEMBER_VALUE, offsetof(Scanner, pattern)},
    {0},
};

static TypeTable scanner_table = {
    .fields = FIELDS(Scanner, pattern, string),
    .traverse = scanner_traverse,
    .clear = scanner_clear,
    .destroy = scanner_clear,
    .methods = scanner_methods,
    .members = scanner_members,
};

STATIC_TYPE(scanner_type, .name = "_sre.SRE_Scanner", .basic_size = sizeof(Scanner), .flags = TYPE_COLLECTED,
            .table = &scanner_table);
