// What Imugi uses of Expat, and the parser object that the files of the module pyexpat share.
#pragma once
#define XML_DTD
#include <expat.h>

#include "base/buffer.h"
#include "modules/shared_library.h"
#include "object/bytes.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/int.h"
#include "object/list.h"
#include "object/str.h"

// clang-format off
// Each handler has an attribute of its name, and Expat a function XML_Set<name> that installs it.
#define HANDLERS(X) \
    X(StartElementHandler) X(EndElementHandler) X(ProcessingInstructionHandler) X(CharacterDataHandler) \
    X(UnparsedEntityDeclHandler) X(NotationDeclHandler) X(StartNamespaceDeclHandler) X(EndNamespaceDeclHandler) \
    X(CommentHandler) X(StartCdataSectionHandler) X(EndCdataSectionHandler) X(DefaultHandler) \
    X(DefaultHandlerExpand) X(NotStandaloneHandler) X(ExternalEntityRefHandler) X(StartDoctypeDeclHandler) \
    X(EndDoctypeDeclHandler) X(EntityDeclHandler) X(XmlDeclHandler) X(ElementDeclHandler) X(AttlistDeclHandler) \
    X(SkippedEntityHandler)

#define EXPAT_SYMBOLS(X) \
    X(XML_ParserCreate_MM) X(XML_ExternalEntityParserCreate) X(XML_ParserFree) X(XML_Parse) X(XML_StopParser) \
    X(XML_SetUserData) X(XML_SetEncoding) X(XML_SetUnknownEncodingHandler) X(XML_SetBase) X(XML_GetBase) \
    X(XML_SetParamEntityParsing) X(XML_UseForeignDTD) X(XML_SetReturnNSTriplet) X(XML_GetInputContext) \
    X(XML_GetSpecifiedAttributeCount) X(XML_FreeContentModel) X(XML_GetErrorCode) X(XML_ErrorString) \
    X(XML_GetCurrentLineNumber) X(XML_GetCurrentColumnNumber) X(XML_GetCurrentByteIndex) \
    X(XML_ExpatVersion) X(XML_ExpatVersionInfo) X(XML_GetFeatureList) X(XML_SetHashSalt)

#define HANDLER_INDEX(name) HANDLER_##name,
typedef enum { HANDLERS(HANDLER_INDEX) HANDLER_COUNT } Handler;

#define INSTALLER_FIELD(name) SYMBOL_FIELD(XML_Set##name)
typedef struct { EXPAT_SYMBOLS(SYMBOL_FIELD) HANDLERS(INSTALLER_FIELD) } ExpatLibrary;
// clang-format on
extern ExpatLibrary expat;
#define EXPAT_FILENAME "libexpat.so.1"

// Expat gained its defences one by one, and systems add them to old versions, so each is looked for by itself.
#define FIND_DEFENCE(t, Setting, name)                                                            \
    ({                                                                                            \
        XML_Bool (*found_)(XML_Parser, Setting) = NULL;                                           \
        if (is_error(shared_library_load(t, EXPAT_FILENAME, name "\0", &found_))) error_clear(t); \
        found_;                                                                                   \
    })
#define FIND_DEFERRAL_SWITCH(t) FIND_DEFENCE(t, XML_Bool, "XML_SetReparseDeferralEnabled")

typedef struct {
    Object header;
    Value names;  // The dict that makes equal names one object, or VALUE_EMPTY.
    Value handlers[HANDLER_COUNT];
    Value parent;  // Of an external entity's parser. Expat needs it for as long as this one lives.
    XML_Parser native;
    Buffer text;  // Character data that has been gathered, to be delivered in one piece.
    int text_limit;
    bool gathers_text, orders_attributes, omits_default_attributes, keeps_prefixes, defers_reparsing;
    bool is_parsing;
} Parser;

extern Type xml_parser_type;
extern Type *expat_error;

// `names` is a dict or VALUE_EMPTY; the texts may be NULL.
Value parser_new(Thread *t, const char *encoding, const char *namespace_separator, Value names);

// Stores the handler, which may be VALUE_EMPTY, and tells Expat whether there is one.
void parser_set_handler(Parser *parser, Handler handler, Value function);
// Delivers the text that has been gathered.
Value parser_flush_text(Thread *t, Parser *parser);
// For XML_SetUnknownEncodingHandler: any codec of one byte a character will do.
int parser_describe_encoding(void *unused, const char *name, XML_Encoding *description);
// The library's own parser, or NULL if memory ran out.
XML_Parser expat_parser_create(const char *encoding, const char *namespace_separator);
