// The type xmlparser.
#include "modules/expat/parser.h"

#include <limits.h>

#include "object/attribute.h"
#include "object/buffer_view.h"
#include "object/exception.h"
#include "object/hash.h"
#include "object/name.h"

enum { DEFAULT_TEXT_LIMIT = 8192, READ_SIZE = 2048, LARGEST_PIECE = 1 << 20 };

// Takes over `native`, which is NULL if memory ran out.
static Value adopt(Thread *t, Value self, XML_Parser native) {
    AS(Parser, self)->native = TRY_ALLOCATE(t, native);
    expat.XML_SetUserData(native, AS(Parser, self));
    return retain(self);
}

// The salt is as secret as the hashes of strs. Left to itself, the library asks the kernel for one for each parser.
XML_Parser expat_parser_create(const char *encoding, const char *namespace_separator) {
    static const char SOURCE[] = "The salt for Expat";
    XML_Parser native = expat.XML_ParserCreate_MM(encoding, NULL, namespace_separator);
    if (native) expat.XML_SetHashSalt(native, (unsigned long)hash_of_bytes(SOURCE, sizeof SOURCE));
    return native;
}

Value parser_new(Thread *t, const char *encoding, const char *namespace_separator, Value names) {
    OWNED Value self = TRY(object_new(t, &xml_parser_type, 0));
    Parser *parser = AS(Parser, self);
    parser->names = retain(names);
    parser->text_limit = DEFAULT_TEXT_LIMIT;
    static int can_defer = -1;  // Until the library has been asked.
    if (can_defer < 0) can_defer = FIND_DEFERRAL_SWITCH(t) != NULL;
    parser->defers_reparsing = can_defer;
    Value result = TRY(adopt(t, self, expat_parser_create(encoding, namespace_separator)));
    expat.XML_SetUnknownEncodingHandler(parser->native, parser_describe_encoding, NULL);
    return result;
}

static Value parser_create_child(Thread *t, Value self, const Arg *args) {
    const Parser *parent = AS(Parser, self);
    OWNED Value result = TRY(object_new(t, &xml_parser_type, 0));
    Parser *child = AS(Parser, result);
    Object header = child->header;
    *child = *parent;
    child->header = header;
    child->text = (Buffer){0};
    child->native = NULL;
    child->is_parsing = false;
    child->parent = retain(self);
    retain(child->names);
    for (Handler handler = 0; handler < HANDLER_COUNT; handler++) retain(child->handlers[handler]);
    return adopt(t, result, expat.XML_ExternalEntityParserCreate(parent->native, args[0].text, args[1].text));
}

static void parser_traverse(Object *self, Visitor *visitor) { visit(visitor, ((Parser *)self)->parent); }

static void parser_destroy(Object *self) {
    Parser *parser = (Parser *)self;
    if (parser->native) expat.XML_ParserFree(parser->native);
    buffer_free(&parser->text);
    clear(&parser->parent);
}

// Parsing

// `reason` is NULL for the code's own, followed by the place.
static Value raise_expat_error(Thread *t, const Parser *parser, enum XML_Error code, const char *reason) {
    Value line = small_int(expat.XML_GetCurrentLineNumber(parser->native));
    Value column = small_int(expat.XML_GetCurrentColumnNumber(parser->native));
    OWNED Value message =
        TRY(reason ? str_from_c(t, reason)
                   : str_format(t, "%s: line %S, column %S", expat.XML_ErrorString(code), line, column));
    OWNED Value error = TRY(exception_new(t, expat_error, VALUES(message)));
    TRY(attribute_set(t, error, NAME(code), small_int(code)));
    TRY(attribute_set(t, error, NAME(offset), column));
    TRY(attribute_set(t, error, NAME(lineno), line));
    return raise_instance(t, error);
}

static Value feed(Thread *t, Parser *parser, const char *data, size_t size, bool is_final) {
    if (parser->is_parsing) return raise_error(t, &runtime_error_type, "cannot call Parse() from within a handler");
    parser->is_parsing = true;
    enum XML_Status status = XML_STATUS_OK;
    for (; size > LARGEST_PIECE && status == XML_STATUS_OK; data += LARGEST_PIECE, size -= LARGEST_PIECE) {
        status = expat.XML_Parse(parser->native, data, LARGEST_PIECE, false);
    }
    if (status == XML_STATUS_OK) status = expat.XML_Parse(parser->native, data, (int)size, is_final);
    parser->is_parsing = false;
    if (error_is_pending(t)) return VALUE_ERROR;
    if (status == XML_STATUS_ERROR) return raise_expat_error(t, parser, expat.XML_GetErrorCode(parser->native), NULL);
    return VALUE_NONE;
}

static Value finish_call(Thread *t, Parser *parser) {
    TRY(parser_flush_text(t, parser));
    return small_int(XML_STATUS_OK);
}

static Value parser_parse(Thread *t, Value self, const Arg *args) {
    Parser *parser = AS(Parser, self);
    if (is_str(args[0].value)) {
        size_t size;
        const char *text = str_utf8(t, args[0].value, &size);
        if (!text) return VALUE_ERROR;
        // Whatever the document declares, it has been decoded already. This has no effect once parsing has begun.
        expat.XML_SetEncoding(parser->native, "utf-8");
        TRY(feed(t, parser, text, size, args[1].flag));
    } else {
        SCOPED_VIEW BufferView view = {0};
        TRY(buffer_view_acquire(t, args[0].value, &view, BUFFER_SIMPLE));
        TRY(feed(t, parser, view.data, view.length, args[1].flag));
    }
    return finish_call(t, parser);
}

static Value parser_parse_file(Thread *t, Value self, const Arg *args) {
    OWNED Value read = TRY(attribute_find(t, args[0].value, NAME(read)));
    if (is_empty(read)) return raise_error(t, &type_error_type, "argument must have 'read' attribute");
    for (;;) {
        OWNED Value piece = TRY(CALL(t, read, small_int(READ_SIZE)));
        if (!is_bytes(piece) && !is_bytearray(piece)) {
            return raise_error(t, &type_error_type, "read() did not return a bytes object (type=%T)", piece);
        }
        SCOPED_VIEW BufferView view = {0};
        TRY(buffer_view_acquire(t, piece, &view, BUFFER_SIMPLE));
        TRY(feed(t, AS(Parser, self), view.data, view.length, view.length == 0));
        if (view.length == 0) return finish_call(t, AS(Parser, self));
    }
}

static Value parser_get_input_context(Thread *t, Value self, const Arg *args) {
    int offset, size;
    const char *input =
        AS(Parser, self)->is_parsing ? expat.XML_GetInputContext(AS(Parser, self)->native, &offset, &size) : NULL;
    return input ? bytes_from(t, input + offset, size - offset) : VALUE_NONE;
}

// Settings

static Value parser_set_base(Thread *t, Value self, const Arg *args) {
    return expat.XML_SetBase(AS(Parser, self)->native, args[0].text) ? VALUE_NONE : raise_memory_error(t);
}

static Value parser_get_base(Thread *t, Value self, const Arg *args) {
    return str_from_c_or_none(t, expat.XML_GetBase(AS(Parser, self)->native));
}

static Value parser_set_param_entity_parsing(Thread *t, Value self, const Arg *args) {
    return small_int(expat.XML_SetParamEntityParsing(AS(Parser, self)->native, args[0].integer));
}

static Value parser_use_foreign_dtd(Thread *t, Value self, const Arg *args) {
    enum XML_Error code = expat.XML_UseForeignDTD(AS(Parser, self)->native, args[0].flag);
    return code == XML_ERROR_NONE ? VALUE_NONE : raise_expat_error(t, AS(Parser, self), code, NULL);
}

static Value parser_set_deferral(Thread *t, Value self, const Arg *args) {
    __auto_type set = FIND_DEFERRAL_SWITCH(t);
    AS(Parser, self)->defers_reparsing = set && set(AS(Parser, self)->native, args[0].flag) && args[0].flag;
    return VALUE_NONE;
}

static Value parser_get_deferral(Thread *t, Value self, const Arg *args) {
    return bool_from(AS(Parser, self)->defers_reparsing);
}

// Defines the method that passes a limit to the function `name` of Expat's.
#define LIMIT_SETTER(function, name, Setting, setting)                                                        \
    static Value function(Thread *t, Value self, const Arg *args) {                                           \
        __auto_type set = FIND_DEFENCE(t, Setting, name);                                                     \
        if (!set) return raise_error(t, &not_implemented_error_type, "this version of Expat lacks %s", name); \
        return set(AS(Parser, self)->native, setting) ? VALUE_NONE : refuse_limit(t, AS(Parser, self));       \
    }

static Value refuse_limit(Thread *t, const Parser *parser) {
    return raise_expat_error(
        t, parser, XML_ERROR_INVALID_ARGUMENT,
        is_empty(parser->parent) ? "'max_factor' must be at least 1.0" : "parser must be a root parser");
}

#define TRY_THRESHOLD(t, argument)                                                                      \
    ({                                                                                                  \
        uint64_t threshold_;                                                                            \
        if (int_sign(argument) < 0) return raise_error(t, &value_error_type, "value must be positive"); \
        TRY(int_to_uint64(t, argument, &threshold_));                                                   \
        threshold_;                                                                                     \
    })

LIMIT_SETTER(parser_set_expansion_threshold, "XML_SetBillionLaughsAttackProtectionActivationThreshold",
             unsigned long long, TRY_THRESHOLD(t, args[0].value))
LIMIT_SETTER(parser_set_expansion_factor, "XML_SetBillionLaughsAttackProtectionMaximumAmplification", float,
             (float)args[0].real)
LIMIT_SETTER(parser_set_memory_threshold, "XML_SetAllocTrackerActivationThreshold", unsigned long long,
             TRY_THRESHOLD(t, args[0].value))
LIMIT_SETTER(parser_set_memory_factor, "XML_SetAllocTrackerMaximumAmplification", float, (float)args[0].real)

// Attributes

static Value require_value(Thread *t, Value value) {
    return is_empty(value) ? raise_error(t, &runtime_error_type, "Cannot delete attribute") : VALUE_NONE;
}

static Value set_handler(Thread *t, Value self, Handler handler, Value function) {
    TRY(require_value(t, function));
    if (handler == HANDLER_CharacterDataHandler) TRY(parser_flush_text(t, AS(Parser, self)));
    parser_set_handler(AS(Parser, self), handler, is_none(function) ? VALUE_EMPTY : function);
    return VALUE_NONE;
}

#define HANDLER_ACCESSORS(name)                                            \
    static Value get_##name(Thread *t, Value self) {                       \
        return retain_or_none(AS(Parser, self)->handlers[HANDLER_##name]); \
    }                                                                      \
    static Value set_##name(Thread *t, Value self, Value value) { return set_handler(t, self, HANDLER_##name, value); }
HANDLERS(HANDLER_ACCESSORS)

static Value set_flag(Thread *t, Parser *parser, bool *flag, Value value) {
    TRY(require_value(t, value));
    *flag = TRY_TEST(truth_of(t, value));
    if (flag == &parser->keeps_prefixes) expat.XML_SetReturnNSTriplet(parser->native, *flag);
    return parser->gathers_text ? VALUE_NONE : parser_flush_text(t, parser);
}

#define FLAG_ACCESSORS(flag)                                                                     \
    static Value get_##flag(Thread *t, Value self) { return bool_from(AS(Parser, self)->flag); } \
    static Value set_##flag(Thread *t, Value self, Value value) {                                \
        return set_flag(t, AS(Parser, self), &AS(Parser, self)->flag, value);                    \
    }
FLAG_ACCESSORS(gathers_text)
FLAG_ACCESSORS(orders_attributes)
FLAG_ACCESSORS(omits_default_attributes)
FLAG_ACCESSORS(keeps_prefixes)

static Value set_text_limit(Thread *t, Value self, Value value) {
    TRY(require_value(t, value));
    if (!is_int(value)) return raise_error(t, &type_error_type, "buffer_size must be an integer");
    int64_t limit;
    TRY(int_to_int64(t, value, &limit));
    if (limit <= 0) return raise_error(t, &value_error_type, "buffer_size must be greater than zero");
    if (limit > INT_MAX) return raise_error(t, &value_error_type, "buffer_size must not be greater than %i", INT_MAX);
    if (limit != AS(Parser, self)->text_limit) TRY(parser_flush_text(t, AS(Parser, self)));
    AS(Parser, self)->text_limit = (int)limit;
    return VALUE_NONE;
}

static Value get_text_limit(Thread *t, Value self) { return small_int(AS(Parser, self)->text_limit); }
static Value get_text_size(Thread *t, Value self) { return small_int(AS(Parser, self)->text.length); }
static Value get_error_code(Thread *t, Value self) {
    return small_int(expat.XML_GetErrorCode(AS(Parser, self)->native));
}
static Value get_line(Thread *t, Value self) {
    return small_int(expat.XML_GetCurrentLineNumber(AS(Parser, self)->native));
}
static Value get_column(Thread *t, Value self) {
    return small_int(expat.XML_GetCurrentColumnNumber(AS(Parser, self)->native));
}
static Value get_index(Thread *t, Value self) {
    return small_int(expat.XML_GetCurrentByteIndex(AS(Parser, self)->native));
}

#define HANDLER_ROW(name) {#name, get_##name, set_##name},

static const Getter parser_getters[] = {
    {"ErrorCode", get_error_code},
    {"ErrorLineNumber", get_line},
    {"ErrorColumnNumber", get_column},
    {"ErrorByteIndex", get_index},
    {"CurrentLineNumber", get_line},
    {"CurrentColumnNumber", get_column},
    {"CurrentByteIndex", get_index},
    {"buffer_size", get_text_limit, set_text_limit},
    {"buffer_text", get_gathers_text, set_gathers_text},
    {"buffer_used", get_text_size},
    {"namespace_prefixes", get_keeps_prefixes, set_keeps_prefixes},
    {"ordered_attributes", get_orders_attributes, set_orders_attributes},
    {"specified_attributes", get_omits_default_attributes, set_omits_default_attributes},
    HANDLERS(HANDLER_ROW){0},
};

static const Member parser_members[] = {{"intern", MEMBER_VALUE, offsetof(Parser, names)}, {0}};

static const Method parser_methods[] = {
    {"Parse($self, data, isfinal: bool = False, /)", parser_parse, "Parse the next piece of the document."},
    {"ParseFile($self, file, /)", parser_parse_file, "Parse all that a binary file gives."},
    {"SetBase($self, base: utf8, /)", parser_set_base, "Set the base of relative identifiers."},
    {"GetBase($self, /)", parser_get_base, "Return the base of relative identifiers."},
    {"GetInputContext($self, /)", parser_get_input_context, "In a handler, return the input from its event on."},
    {"ExternalEntityParserCreate($self, context: utf8 | None, encoding: utf8 | None = None, /)", parser_create_child,
     "Return a parser for an external entity, with the same handlers."},
    {"SetParamEntityParsing($self, flag: int, /)", parser_set_param_entity_parsing,
     "Say when to read parameter entities."},
    {"UseForeignDTD($self, flag: bool = True, /)", parser_use_foreign_dtd, "Ask for a DTD even if none is named."},
    {"SetReparseDeferralEnabled($self, enabled: bool, /)", parser_set_deferral,
     "Say whether an unfinished token waits for plenty more input before it is tried again."},
    {"GetReparseDeferralEnabled($self, /)", parser_get_deferral, "Return whether unfinished tokens wait."},
    {"SetBillionLaughsAttackProtectionActivationThreshold($self, threshold: integer, /)",
     parser_set_expansion_threshold, "Set how many bytes may come out before the expansion of entities is limited."},
    {"SetBillionLaughsAttackProtectionMaximumAmplification($self, max_factor: float, /)", parser_set_expansion_factor,
     "Set how many times larger entities may make the document."},
    {"SetAllocTrackerActivationThreshold($self, threshold: integer, /)", parser_set_memory_threshold,
     "Set how many bytes may be allocated before memory is limited."},
    {"SetAllocTrackerMaximumAmplification($self, max_factor: float, /)", parser_set_memory_factor,
     "Set how many times the input's size may be allocated."},
    {0},
};

static TypeTable parser_table = {
    .fields = FIELDS(Parser, names, handlers[HANDLER_COUNT - 1]),
    .traverse = parser_traverse,
    .destroy = parser_destroy,
    .methods = parser_methods,
    .getters = parser_getters,
    .members = parser_members,
};

STATIC_TYPE(xml_parser_type, .name = "pyexpat.xmlparser", .basic_size = sizeof(Parser), .flags = TYPE_COLLECTED,
            .table = &parser_table, .doc = "Reads one XML document, calling a handler at each event.");
