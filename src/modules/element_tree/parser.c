// XMLParser: passes what Expat finds to a target. A plain TreeBuilder is called directly, and is given each run of
// text in one piece. Once a handler has raised, Expat is stopped and any handler that it still calls does nothing.
#include "modules/expat/parser.h"

#include <limits.h>
#include <stdio.h>

#include "modules/element_tree/element_tree.h"
#include "object/attribute.h"
#include "object/buffer_view.h"
#include "object/exception.h"
#include "object/upcalls.h"

// The methods that a target may have. The first six are also the events that can be reported.
typedef enum {
    ON_START,
    ON_END,
    ON_START_NAMESPACE,
    ON_END_NAMESPACE,
    ON_COMMENT,
    ON_INSTRUCTION,
    ON_DATA,
    ON_DOCTYPE,
    ON_CLOSE,
    ON_COUNT
} Occasion;
enum { EVENT_COUNT = ON_DATA };
enum { NAME_CACHE_SIZE = 128 };

typedef struct {
    Object header;
    Value target, entities;
    Value methods[ON_COUNT];
    Value report;                    // The `append` of the queue of events.
    Value event_names[EVENT_COUNT];  // Empty for those that are not wanted.
    Value names[NAME_CACHE_SIZE];    // Recent tags and attribute names, by hash, so that a tree shares them.
    XML_Parser native;               // NULL until __init__ has run.
    Buffer text;
    bool is_parsing;
} TreeParser;

ALWAYS_INLINE TreeParser *as_parser(Value v) { return AS(TreeParser, v); }
ALWAYS_INLINE bool builds_directly(const TreeParser *parser) { return has_type(parser->target, &tree_builder_type); }

// Names and errors

// Expat gives a name in a namespace as "uri}local", and ElementTree knows it as "{uri}local".
static Value name_from(Thread *t, TreeParser *parser, const char *raw) {
    enum { HASH_FACTOR = 31 };
    size_t size = 0, hash = 0;
    bool has_namespace = false;
    for (; raw[size]; size++) {
        hash = hash * HASH_FACTOR + (uint8_t)raw[size];
        has_namespace |= raw[size] == '}';
    }
    Value *cached = &parser->names[hash % NAME_CACHE_SIZE];
    if (!is_empty(*cached)) {
        size_t cached_size;
        const char *text = str_utf8(t, *cached, &cached_size);
        if (!text) return VALUE_ERROR;
        if (cached_size == size + has_namespace && memcmp(text + has_namespace, raw, size) == 0) return retain(*cached);
    }
    replace(cached, has_namespace ? TRY(str_format(t, "{%s", raw)) : TRY(str_from_utf8(t, raw, size)));
    return retain(*cached);
}

static Value text_from(Thread *t, const char *text) { return text ? str_from_c(t, text) : EMPTY_STR; }

static Value raise_parse_error(Thread *t, const TreeParser *parser, enum XML_Error code, const char *description) {
    size_t line = expat.XML_GetCurrentLineNumber(parser->native);
    size_t column = expat.XML_GetCurrentColumnNumber(parser->native);
    OWNED Value message = TRY(str_format(t, "%s: line %zu, column %zu", description, line, column));
    OWNED Value error = TRY(exception_new(t, xml_parse_error, &message, 1));
    OWNED Value position = TRY(TUPLE(t, small_int((int64_t)line), small_int((int64_t)column)));
    TRY(attribute_set(t, error, NAME(code), small_int(code)));
    TRY(attribute_set(t, error, NAME(position), position));
    return raise_instance(t, error);
}

// Telling the target

static Value flush_text(Thread *t, TreeParser *parser) {
    if (parser->text.failed) return raise_memory_error(t);
    if (parser->text.length == 0) return VALUE_NONE;
    OWNED Value text = TRY(str_from_utf8(t, parser->text.data, parser->text.length));
    parser->text.length = 0;
    return tree_builder_data(t, parser->target, text);
}

// Queues an event about `subject`, if it is wanted. Consumes the subject, and passes on an error.
static Value report(Thread *t, const TreeParser *parser, Occasion occasion, Value subject) {
    OWNED Value held = TRY(subject);
    if (occasion >= (Occasion)EVENT_COUNT || is_empty(parser->event_names[occasion])) return VALUE_NONE;
    OWNED Value event = TRY(TUPLE(t, parser->event_names[occasion], held));
    OWNED Value append = retain(parser->report);
    TRY_DISCARD(CALL(t, append, event));
    return VALUE_NONE;
}

// Calls the target's method with `arguments`, a tuple that is consumed, and reports what it returns.
static Value tell(Thread *t, TreeParser *parser, Occasion occasion, Value arguments) {
    OWNED Value held = TRY(arguments);
    Value method = parser->methods[occasion];
    if (!is_empty(method)) {
        return report(t, parser, occasion, call_vector(t, method, tuple_items(held), tuple_length(held), VALUE_EMPTY));
    }
    // A builder has no use for namespaces, but they can be reported all the same.
    if (occasion == ON_START_NAMESPACE) return report(t, parser, occasion, take(&held));
    return occasion == ON_END_NAMESPACE ? report(t, parser, occasion, VALUE_NONE) : VALUE_NONE;
}

// A dict; or VALUE_EMPTY if there are none.
static Value attributes_from(Thread *t, TreeParser *parser, const char **pairs) {
    OWNED Value attributes = *pairs ? TRY(dict_new(t)) : VALUE_EMPTY;
    for (; *pairs; pairs += 2) {
        OWNED Value name = TRY(name_from(t, parser, pairs[0]));
        OWNED Value value = TRY(str_from_c(t, pairs[1]));
        TRY(dict_set(t, attributes, name, value));
    }
    return take(&attributes);
}

static Value start_element(Thread *t, TreeParser *parser, const char *name, const char **pairs) {
    OWNED Value tag = TRY(name_from(t, parser, name));
    OWNED Value attributes = TRY(attributes_from(t, parser, pairs));
    if (builds_directly(parser)) {
        return report(t, parser, ON_START, tree_builder_start(t, parser->target, tag, attributes));
    }
    return tell(t, parser, ON_START,
                TUPLE_OWNED(t, take(&tag), is_empty(attributes) ? dict_new(t) : retain(attributes)));
}

static Value end_element(Thread *t, TreeParser *parser, const char *name) {
    if (builds_directly(parser)) return report(t, parser, ON_END, tree_builder_end(t, parser->target));
    return tell(t, parser, ON_END, TUPLE_OWNED(t, name_from(t, parser, name)));
}

// Of all that Expat passes over, only a reference to an entity that it does not know matters.
static Value expand_entity(Thread *t, TreeParser *parser, const char *text, int size) {
    enum { LONGEST_QUOTED = 100 };
    if (size < 2 || text[0] != '&') return VALUE_NONE;
    OWNED Value name = TRY(str_from_utf8(t, text + 1, size - 2));
    Value expansion = TRY(dict_find(t, parser->entities, name));
    if (!is_empty(expansion)) return tell(t, parser, ON_DATA, TUPLE(t, expansion));
    char description[sizeof "undefined entity " + LONGEST_QUOTED];
    snprintf(description, sizeof description, "undefined entity %.*s", MIN(size, LONGEST_QUOTED), text);
    return raise_parse_error(t, parser, XML_ERROR_UNDEFINED_ENTITY, description);
}

static Value start_doctype(Thread *t, TreeParser *parser, const char *name, const char *system, const char *public) {
    if (!is_empty(parser->methods[ON_DOCTYPE])) {
        return tell(t, parser, ON_DOCTYPE,
                    TUPLE_OWNED(t, text_from(t, name), str_from_c_or_none(t, public), str_from_c_or_none(t, system)));
    }
    OWNED Value misplaced = TRY(attribute_find(t, value_of(parser), NAME(doctype)));
    if (is_empty(misplaced)) return VALUE_NONE;
    return warn(t, &runtime_warning_type, 1,
                "The doctype() method of XMLParser is ignored.  Define doctype() method on the TreeBuilder target.");
}

// Expat's handlers

// The body of a handler, whose `data` is the parser. `action` may use `t` and `parser`.
#define HANDLE(action)               \
    Thread *t = current_thread;      \
    TreeParser *parser = data;       \
    if (error_is_pending(t)) return; \
    if (is_error(flush_text(t, parser)) || is_error(action)) expat.XML_StopParser(parser->native, XML_FALSE)

static void on_start(void *data, const char *name, const char **pairs) {
    HANDLE(start_element(t, parser, name, pairs));
}
static void on_end(void *data, const char *name) { HANDLE(end_element(t, parser, name)); }
static void on_anything_else(void *data, const char *text, int size) { HANDLE(expand_entity(t, parser, text, size)); }
static void on_comment(void *data, const char *text) {
    HANDLE(tell(t, parser, ON_COMMENT, TUPLE_OWNED(t, text_from(t, text))));
}
static void gather_text(void *data, const char *text, int size) {
    buffer_append(&((TreeParser *)data)->text, text, size);
}

static void on_text(void *data, const char *text, int size) {
    HANDLE(tell(t, parser, ON_DATA, TUPLE_OWNED(t, str_from_utf8(t, text, size))));
}

static void on_instruction(void *data, const char *target, const char *text) {
    HANDLE(tell(t, parser, ON_INSTRUCTION, TUPLE_OWNED(t, text_from(t, target), text_from(t, text))));
}

static void on_start_namespace(void *data, const char *prefix, const char *uri) {
    HANDLE(tell(t, parser, ON_START_NAMESPACE, TUPLE_OWNED(t, text_from(t, prefix), text_from(t, uri))));
}

static void on_end_namespace(void *data, const char *prefix) {
    HANDLE(tell(t, parser, ON_END_NAMESPACE, TUPLE_OWNED(t, text_from(t, prefix))));
}

static void on_doctype(void *data, const char *name, const char *system, const char *public, int has_subset) {
    HANDLE(start_doctype(t, parser, name, system, public));
}

static void install_handlers(TreeParser *parser) {
    XML_Parser native = parser->native;
    expat.XML_SetUserData(native, parser);
    expat.XML_SetStartElementHandler(native, on_start);
    expat.XML_SetEndElementHandler(native, on_end);
    expat.XML_SetCharacterDataHandler(native, builds_directly(parser) ? gather_text : on_text);
    expat.XML_SetDefaultHandlerExpand(native, on_anything_else);
    expat.XML_SetCommentHandler(native, on_comment);
    expat.XML_SetProcessingInstructionHandler(native, on_instruction);
    expat.XML_SetStartNamespaceDeclHandler(native, on_start_namespace);
    expat.XML_SetEndNamespaceDeclHandler(native, on_end_namespace);
    expat.XML_SetStartDoctypeDeclHandler(native, on_doctype);
    expat.XML_SetUnknownEncodingHandler(native, parser_describe_encoding, NULL);
}

// Making and destroying

static void parser_destroy(Object *self) {
    TreeParser *parser = (TreeParser *)self;
    if (parser->native) expat.XML_ParserFree(parser->native);
    parser->native = NULL;
    buffer_free(&parser->text);
}

static Value require_idle(Thread *t, const TreeParser *parser) {
    return parser->is_parsing ? raise_error(t, &runtime_error_type, "the parser cannot be used from its own target")
                              : VALUE_NONE;
}

static Value adopt_target(Thread *t, TreeParser *parser, Value given) {
    const Value names[ON_COUNT] = {NAME(start), NAME(end),  NAME(start_ns), NAME(end_ns), NAME(comment),
                                   NAME(pi),    NAME(data), NAME(doctype),  NAME(close)};
    OWNED Value target =
        is_none(given) ? TRY(call_vector(t, value_of(&tree_builder_type), NULL, 0, VALUE_EMPTY)) : retain(given);
    replace(&parser->target, retain(target));
    replace(&parser->entities, TRY(dict_new(t)));
    for (size_t i = 0; i < ON_COUNT; i++) replace(&parser->methods[i], TRY(attribute_find(t, target, names[i])));
    return VALUE_NONE;
}

static Value parser_initializer(Thread *t, Value self, const Arg *args) {
    TreeParser *parser = as_parser(self);
    TRY(require_idle(t, parser));
    parser_destroy(&parser->header);
    parser->is_parsing = true;  // Looking at the target runs Python code.
    Value outcome = adopt_target(t, parser, args[0].value);
    parser->is_parsing = false;
    TRY(outcome);
    parser->native = TRY_ALLOCATE(t, expat_parser_create(args[1].text, "}"));
    install_handlers(parser);
    return VALUE_NONE;
}

// Parsing

static Value require_ready(Thread *t, const TreeParser *parser) {
    return parser->native ? require_idle(t, parser)
                          : raise_error(t, &value_error_type, "XMLParser.__init__() wasn't called");
}

static Value parse(Thread *t, TreeParser *parser, const char *data, size_t size, bool is_last) {
    TRY(require_ready(t, parser));
    if (size > INT_MAX) return raise_error(t, &overflow_error_type, "size does not fit in an int");
    parser->is_parsing = true;
    bool has_succeeded = expat.XML_Parse(parser->native, data, (int)size, is_last) != XML_STATUS_ERROR;
    if (!error_is_pending(t)) flush_text(t, parser);
    parser->is_parsing = false;
    if (error_is_pending(t)) return VALUE_ERROR;
    enum XML_Error code = expat.XML_GetErrorCode(parser->native);
    return has_succeeded ? VALUE_NONE : raise_parse_error(t, parser, code, expat.XML_ErrorString(code));
}

static Value method_feed(Thread *t, Value self, const Arg *args) {
    TreeParser *parser = as_parser(self);
    TRY(require_ready(t, parser));
    if (is_str(args[0].value)) {
        size_t size;
        const char *text = str_utf8(t, args[0].value, &size);
        if (!text) return VALUE_ERROR;
        // Whatever the document declares, it has been decoded already.
        expat.XML_SetEncoding(parser->native, "utf-8");
        return parse(t, parser, text, size, false);
    }
    SCOPED_VIEW BufferView view = {0};
    TRY(buffer_view_acquire(t, args[0].value, &view, BUFFER_SIMPLE));
    return parse(t, parser, view.data, view.length, false);
}

static Value method_close(Thread *t, Value self, const Arg *args) {
    TRY(parse(t, as_parser(self), "", 0, true));
    OWNED Value close = retain(as_parser(self)->methods[ON_CLOSE]);
    return is_empty(close) ? VALUE_NONE : call_vector(t, close, NULL, 0, VALUE_EMPTY);
}

// Only a newer Expat puts off an unfinished token, and only that has the switch.
static Value method_flush(Thread *t, Value self, const Arg *args) {
    TreeParser *parser = as_parser(self);
    TRY(require_ready(t, parser));
    __auto_type set_deferral = FIND_DEFERRAL_SWITCH(t);
    if (!set_deferral) return VALUE_NONE;
    set_deferral(parser->native, XML_FALSE);
    Value outcome = parse(t, parser, "", 0, false);
    set_deferral(parser->native, XML_TRUE);
    return outcome;
}

static Value method_set_events(Thread *t, Value self, const Arg *args) {
    static const char *const spellings[EVENT_COUNT] = {"start", "end", "start-ns", "end-ns", "comment", "pi"};
    TreeParser *parser = as_parser(self);
    if (!parser->native) return require_ready(t, parser);
    replace(&parser->report, TRY(attribute_get(t, args[0].value, NAME(append))));
    OWNED Value wanted = is_none(args[1].value)
                             ? TRY(TUPLE(t, NAME(end)))
                             : TRY(sequence_from_iterable(t, args[1].value, "events must be a sequence"));
    for (size_t i = 0; i < EVENT_COUNT; i++) clear(&parser->event_names[i]);
    for (ssize_t i = 0; i < sequence_length(wanted); i++) {
        Value name = sequence_items(wanted)[i];
        if (!is_str(name) && !is_bytes(name)) return raise_error(t, &value_error_type, "invalid events sequence");
        const char *spelling = is_str(name) ? str_utf8(t, name, NULL) : bytes_data(name);
        if (!spelling) return VALUE_ERROR;
        size_t event = 0;
        while (event < EVENT_COUNT && strcmp(spellings[event], spelling) != 0) event++;
        if (event == EVENT_COUNT) return raise_error(t, &value_error_type, "unknown event '%s'", spelling);
        replace(&parser->event_names[event], retain(name));
    }
    return VALUE_NONE;
}

static Value get_version(Thread *t, Value self) {
    XML_Expat_Version version = expat.XML_ExpatVersionInfo();
    return str_format(t, "Expat %d.%d.%d", version.major, version.minor, version.micro);
}

static const Method parser_methods[] = {
    {"feed($self, data, /)", method_feed, "Parse the next part of the document, a str or bytes."},
    {"close($self, /)", method_close, "End the document, and return what the target's close() does."},
    {"flush($self, /)", method_flush, "Parse at once whatever has been fed but put off."},
    {"_setevents($self, events_queue, events_to_report=None, /)", method_set_events,
     "Have the events of these kinds appended to the queue."},
    {0},
};

static const Member parser_members[] = {
    {"entity", MEMBER_VALUE, offsetof(TreeParser, entities), READ_ONLY, "The text of entities that no DTD defines."},
    {"target", MEMBER_VALUE, offsetof(TreeParser, target), READ_ONLY, "What is told of all that is parsed."},
    {0},
};

static const Getter parser_getters[] = {{"version", get_version}, {0}};

static TypeTable parser_table = {
    .fields = FIELDS(TreeParser, target, names[NAME_CACHE_SIZE - 1]),
    .destroy = parser_destroy,
    .create = type_create_zeroed,
    .initializer = {"XMLParser(*, target=None, encoding: utf8 | None = None)", parser_initializer},
    .methods = parser_methods,
    .getters = parser_getters,
    .members = parser_members,
};

STATIC_TYPE(tree_parser_type, .name = "xml.etree.ElementTree.XMLParser", .basic_size = sizeof(TreeParser),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE,
            .doc = "A parser of XML that calls a target's methods; by default, those of a new TreeBuilder.",
            .table = &parser_table);
