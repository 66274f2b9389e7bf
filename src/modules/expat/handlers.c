// Expat's callbacks, each of which calls a Python handler. Parsing holds the global lock throughout. An exception stops
// the parser and stays pending, and the callbacks that Expat still makes do nothing.
#include <limits.h>

#include "modules/expat/parser.h"
#include "object/codec.h"
#include "object/unicode.h"

static Value text_or_none(const char *text) { return str_from_c_or_none(current_thread, text); }

static Value sized_text_or_none(const char *text, int size) {
    return text ? str_from_utf8(current_thread, text, size) : VALUE_NONE;
}

static Value name_or_none(const Parser *parser, const char *name) {
    OWNED Value text = TRY(text_or_none(name));
    return is_none(text) || is_empty(parser->names) ? take(&text)
                                                    : dict_set_default(current_thread, parser->names, text, text);
}

// Consumes the arguments, and passes on an error among them.
static Value call_handler(Parser *parser, Handler handler, const Value *arguments, size_t count) {
    Thread *t = current_thread;
    OWNED Value function = retain(parser->handlers[handler]);
    Value result = error_is_pending(t) ? VALUE_ERROR : VALUE_NONE;
    if (!is_error(result) && !is_empty(function)) result = call_vector(t, function, arguments, count, VALUE_EMPTY);
    for (size_t i = 0; i < count; i++) release(arguments[i]);
    if (is_error(result) && parser->is_parsing) expat.XML_StopParser(parser->native, XML_FALSE);
    return result;
}

Value parser_flush_text(Thread *t, Parser *parser) {
    if (parser->text.length == 0) return VALUE_NONE;
    Value text = str_from_utf8(t, parser->text.data, parser->text.length);
    parser->text.length = 0;
    TRY_DISCARD(call_handler(parser, HANDLER_CharacterDataHandler, VALUES(text)));
    return VALUE_NONE;
}

// Whether the handler is to be called. The text before its event has by then been delivered.
static bool is_wanted(Parser *parser, Handler handler) {
    return !is_empty(parser->handlers[handler]) && !error_is_pending(current_thread) &&
           !is_error(parser_flush_text(current_thread, parser));
}

#define ASK(parser, name, ...) \
    (is_wanted(parser, HANDLER_##name) ? call_handler(parser, HANDLER_##name, VALUES(__VA_ARGS__)) : VALUE_NONE)
#define TELL(parser, name, ...) release(ASK(parser, name, __VA_ARGS__))

static void tell_of_nothing(Parser *parser, Handler handler) {
    if (is_wanted(parser, handler)) release(call_handler(parser, handler, NULL, 0));
}

// Consumes a handler's answer. Zero has Expat give up.
static int as_status(Value answer) {
    int64_t status = 0;
    if (!is_error(answer)) int_to_int64(current_thread, answer, &status);
    release(answer);
    return status != 0;
}

// Content

static Value collect_attributes(Thread *t, const Parser *parser, const char **pairs) {
    size_t limit =
        parser->omits_default_attributes ? (size_t)expat.XML_GetSpecifiedAttributeCount(parser->native) : SIZE_MAX;
    OWNED Value attributes = TRY(parser->orders_attributes ? list_new(t) : dict_new(t));
    for (size_t i = 0; i < limit && pairs[i]; i += 2) {
        OWNED Value name = TRY(name_or_none(parser, pairs[i]));
        OWNED Value value = TRY(str_from_c(t, pairs[i + 1]));
        if (is_list(attributes)) {
            TRY(list_append(t, attributes, name));
            TRY(list_append(t, attributes, value));
        } else {
            TRY(dict_set(t, attributes, name, value));
        }
    }
    return take(&attributes);
}

static void on_StartElementHandler(void *parser, const char *name, const char **attributes) {
    TELL(parser, StartElementHandler, name_or_none(parser, name),
         collect_attributes(current_thread, parser, attributes));
}

static void on_EndElementHandler(void *parser, const char *name) {
    TELL(parser, EndElementHandler, name_or_none(parser, name));
}

static void on_CharacterDataHandler(void *data, const char *text, int size) {
    Parser *parser = data;
    if (parser->text.length + size > (size_t)parser->text_limit && !is_wanted(parser, HANDLER_CharacterDataHandler)) {
        return;
    }
    if (parser->gathers_text && size <= parser->text_limit && buffer_reserve(&parser->text, size)) {
        buffer_append(&parser->text, text, size);
    } else {
        TELL(parser, CharacterDataHandler, sized_text_or_none(text, size));
    }
}

static void on_ProcessingInstructionHandler(void *parser, const char *target, const char *data) {
    TELL(parser, ProcessingInstructionHandler, name_or_none(parser, target), text_or_none(data));
}

static void on_StartNamespaceDeclHandler(void *parser, const char *prefix, const char *uri) {
    TELL(parser, StartNamespaceDeclHandler, name_or_none(parser, prefix), name_or_none(parser, uri));
}

static void on_EndNamespaceDeclHandler(void *parser, const char *prefix) {
    TELL(parser, EndNamespaceDeclHandler, name_or_none(parser, prefix));
}

static void on_CommentHandler(void *parser, const char *text) { TELL(parser, CommentHandler, text_or_none(text)); }
static void on_StartCdataSectionHandler(void *parser) { tell_of_nothing(parser, HANDLER_StartCdataSectionHandler); }
static void on_EndCdataSectionHandler(void *parser) { tell_of_nothing(parser, HANDLER_EndCdataSectionHandler); }

static void on_DefaultHandler(void *parser, const char *text, int size) {
    TELL(parser, DefaultHandler, sized_text_or_none(text, size));
}

static void on_DefaultHandlerExpand(void *parser, const char *text, int size) {
    TELL(parser, DefaultHandlerExpand, sized_text_or_none(text, size));
}

static void on_SkippedEntityHandler(void *parser, const char *name, int is_parameter) {
    TELL(parser, SkippedEntityHandler, name_or_none(parser, name), small_int(is_parameter));
}

static int on_ExternalEntityRefHandler(XML_Parser native, const char *context, const char *base, const char *system_id,
                                       const char *public_id) {
    Parser *parser = XML_GetUserData(native);
    if (!is_wanted(parser, HANDLER_ExternalEntityRefHandler)) return XML_STATUS_ERROR;
    return as_status(ASK(parser, ExternalEntityRefHandler, text_or_none(context), name_or_none(parser, base),
                         name_or_none(parser, system_id), name_or_none(parser, public_id)));
}

// Declarations

static void on_XmlDeclHandler(void *parser, const char *version, const char *encoding, int standalone) {
    TELL(parser, XmlDeclHandler, text_or_none(version), text_or_none(encoding), small_int(standalone));
}

static int on_NotStandaloneHandler(void *parser) {
    if (!is_wanted(parser, HANDLER_NotStandaloneHandler)) return XML_STATUS_ERROR;
    return as_status(call_handler(parser, HANDLER_NotStandaloneHandler, NULL, 0));
}

static void on_StartDoctypeDeclHandler(void *parser, const char *name, const char *system_id, const char *public_id,
                                       int has_subset) {
    TELL(parser, StartDoctypeDeclHandler, name_or_none(parser, name), name_or_none(parser, system_id),
         name_or_none(parser, public_id), small_int(has_subset));
}

static void on_EndDoctypeDeclHandler(void *parser) { tell_of_nothing(parser, HANDLER_EndDoctypeDeclHandler); }

static void on_UnparsedEntityDeclHandler(void *parser, const char *name, const char *base, const char *system_id,
                                         const char *public_id, const char *notation) {
    TELL(parser, UnparsedEntityDeclHandler, name_or_none(parser, name), name_or_none(parser, base),
         name_or_none(parser, system_id), name_or_none(parser, public_id), name_or_none(parser, notation));
}

static void on_EntityDeclHandler(void *parser, const char *name, int is_parameter, const char *value, int size,
                                 const char *base, const char *system_id, const char *public_id, const char *notation) {
    TELL(parser, EntityDeclHandler, name_or_none(parser, name), small_int(is_parameter),
         sized_text_or_none(value, size), name_or_none(parser, base), name_or_none(parser, system_id),
         name_or_none(parser, public_id), name_or_none(parser, notation));
}

static void on_NotationDeclHandler(void *parser, const char *name, const char *base, const char *system_id,
                                   const char *public_id) {
    TELL(parser, NotationDeclHandler, name_or_none(parser, name), name_or_none(parser, base),
         name_or_none(parser, system_id), name_or_none(parser, public_id));
}

static void on_AttlistDeclHandler(void *parser, const char *element, const char *name, const char *type,
                                  const char *fallback, int is_required) {
    TELL(parser, AttlistDeclHandler, name_or_none(parser, element), name_or_none(parser, name), text_or_none(type),
         text_or_none(fallback), small_int(is_required));
}

static Value describe_model(Thread *t, const XML_Content *model) {
    TRY(stack_check(t, " in a content model"));
    OWNED Value children = TRY(list_new(t));
    for (size_t i = 0; i < model->numchildren; i++) {
        TRY(list_append_owned(t, children, TRY(describe_model(t, &model->children[i]))));
    }
    return TUPLE_OWNED(t, small_int(model->type), small_int(model->quant), text_or_none(model->name),
                       list_to_tuple(t, children));
}

static void on_ElementDeclHandler(void *data, const char *name, XML_Content *model) {
    Parser *parser = data;
    TELL(parser, ElementDeclHandler, name_or_none(parser, name), describe_model(current_thread, model));
    expat.XML_FreeContentModel(parser->native, model);
}

// Installation

#define INSTALL(name) \
    case HANDLER_##name: expat.XML_Set##name(parser->native, is_installed ? on_##name : NULL); break;

void parser_set_handler(Parser *parser, Handler handler, Value function) {
    // Expat calls these in loops that do not look again to see whether they are still there.
    bool is_called_in_loop = handler == HANDLER_CharacterDataHandler || handler == HANDLER_DefaultHandler ||
                             handler == HANDLER_DefaultHandlerExpand;
    bool is_installed = !is_empty(function);
    if (is_installed || !is_called_in_loop || !parser->is_parsing) {
        switch (handler) {
            HANDLERS(INSTALL)
            case HANDLER_COUNT: break;
        }
    }
    replace(&parser->handlers[handler], retain(function));
}

int parser_describe_encoding(void *unused, const char *name, XML_Encoding *description) {
    Thread *t = current_thread;
    if (error_is_pending(t)) return XML_STATUS_ERROR;
    char every_byte[UCHAR_MAX + 1];
    for (size_t i = 0; i < sizeof every_byte; i++) every_byte[i] = (char)i;
    OWNED Value characters = str_decode(t, every_byte, sizeof every_byte, name, "replace");
    if (is_error(characters)) return XML_STATUS_ERROR;
    if (str_length(characters) != sizeof every_byte) {
        raise_error(t, &value_error_type, "multi-byte encodings are not supported");
        return XML_STATUS_ERROR;
    }
    *description = (XML_Encoding){0};
    for (size_t i = 0; i < sizeof every_byte; i++) {
        uint32_t character = str_char_at(characters, i);
        description->map[i] = character == REPLACEMENT_CHARACTER ? -1 : (int)character;
    }
    return XML_STATUS_OK;
}
