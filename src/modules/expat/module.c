// The module pyexpat, with its two modules of constants.
#include "object/module.h"

#include "modules/expat/parser.h"
#include "modules/module_exception.h"
#include "object/name.h"
#include "object/upcalls.h"

ExpatLibrary expat;
Type *expat_error;

// clang-format off
static const IntConstant error_codes[] = {
    INT_CONSTANT(XML_ERROR_NO_MEMORY), INT_CONSTANT(XML_ERROR_SYNTAX), INT_CONSTANT(XML_ERROR_NO_ELEMENTS),
    INT_CONSTANT(XML_ERROR_INVALID_TOKEN), INT_CONSTANT(XML_ERROR_UNCLOSED_TOKEN), INT_CONSTANT(XML_ERROR_PARTIAL_CHAR),
    INT_CONSTANT(XML_ERROR_TAG_MISMATCH), INT_CONSTANT(XML_ERROR_DUPLICATE_ATTRIBUTE),
    INT_CONSTANT(XML_ERROR_JUNK_AFTER_DOC_ELEMENT), INT_CONSTANT(XML_ERROR_PARAM_ENTITY_REF),
    INT_CONSTANT(XML_ERROR_UNDEFINED_ENTITY), INT_CONSTANT(XML_ERROR_RECURSIVE_ENTITY_REF),
    INT_CONSTANT(XML_ERROR_ASYNC_ENTITY), INT_CONSTANT(XML_ERROR_BAD_CHAR_REF),
    INT_CONSTANT(XML_ERROR_BINARY_ENTITY_REF), INT_CONSTANT(XML_ERROR_ATTRIBUTE_EXTERNAL_ENTITY_REF),
    INT_CONSTANT(XML_ERROR_MISPLACED_XML_PI), INT_CONSTANT(XML_ERROR_UNKNOWN_ENCODING),
    INT_CONSTANT(XML_ERROR_INCORRECT_ENCODING), INT_CONSTANT(XML_ERROR_UNCLOSED_CDATA_SECTION),
    INT_CONSTANT(XML_ERROR_EXTERNAL_ENTITY_HANDLING), INT_CONSTANT(XML_ERROR_NOT_STANDALONE),
    INT_CONSTANT(XML_ERROR_UNEXPECTED_STATE), INT_CONSTANT(XML_ERROR_ENTITY_DECLARED_IN_PE),
    INT_CONSTANT(XML_ERROR_FEATURE_REQUIRES_XML_DTD), INT_CONSTANT(XML_ERROR_CANT_CHANGE_FEATURE_ONCE_PARSING),
    INT_CONSTANT(XML_ERROR_UNBOUND_PREFIX), INT_CONSTANT(XML_ERROR_UNDECLARING_PREFIX),
    INT_CONSTANT(XML_ERROR_INCOMPLETE_PE), INT_CONSTANT(XML_ERROR_XML_DECL), INT_CONSTANT(XML_ERROR_TEXT_DECL),
    INT_CONSTANT(XML_ERROR_PUBLICID), INT_CONSTANT(XML_ERROR_SUSPENDED), INT_CONSTANT(XML_ERROR_NOT_SUSPENDED),
    INT_CONSTANT(XML_ERROR_ABORTED), INT_CONSTANT(XML_ERROR_FINISHED), INT_CONSTANT(XML_ERROR_SUSPEND_PE),
    INT_CONSTANT(XML_ERROR_RESERVED_PREFIX_XML), INT_CONSTANT(XML_ERROR_RESERVED_PREFIX_XMLNS),
    INT_CONSTANT(XML_ERROR_RESERVED_NAMESPACE_URI), INT_CONSTANT(XML_ERROR_INVALID_ARGUMENT),
    INT_CONSTANT(XML_ERROR_NO_BUFFER), INT_CONSTANT(XML_ERROR_AMPLIFICATION_LIMIT_BREACH),
    {0},
};

static const IntConstant model_constants[] = {
    INT_CONSTANT(XML_CTYPE_EMPTY), INT_CONSTANT(XML_CTYPE_ANY), INT_CONSTANT(XML_CTYPE_MIXED),
    INT_CONSTANT(XML_CTYPE_NAME), INT_CONSTANT(XML_CTYPE_CHOICE), INT_CONSTANT(XML_CTYPE_SEQ),
    INT_CONSTANT(XML_CQUANT_NONE), INT_CONSTANT(XML_CQUANT_OPT), INT_CONSTANT(XML_CQUANT_REP),
    INT_CONSTANT(XML_CQUANT_PLUS),
    {0},
};

static const IntConstant expat_constants[] = {
    INT_CONSTANT(XML_PARAM_ENTITY_PARSING_NEVER), INT_CONSTANT(XML_PARAM_ENTITY_PARSING_UNLESS_STANDALONE),
    INT_CONSTANT(XML_PARAM_ENTITY_PARSING_ALWAYS),
    {0},
};
// clang-format on

static Value pyexpat_parser_create(Thread *t, Value module, const Arg *args) {
    const char *separator = args[1].text;
    if (separator && strlen(separator) > 1) {
        return raise_error(t, &value_error_type, "namespace_separator must be at most one character, omitted, or None");
    }
    OWNED Value names = is_empty(args[2].value) ? TRY(dict_new(t)) : retain(args[2].value);
    if (!is_none(names) && !is_dict(names)) return raise_error(t, &type_error_type, "intern must be a dictionary");
    return parser_new(t, args[0].text, separator, is_none(names) ? VALUE_EMPTY : names);
}

static Value pyexpat_error_string(Thread *t, Value module, const Arg *args) {
    return str_from_c_or_none(t, expat.XML_ErrorString(args[0].integer));
}

static const Method pyexpat_functions[] = {
    {"ParserCreate(encoding: utf8 | None = None, namespace_separator: utf8 | None = None, intern=?)",
     pyexpat_parser_create, "Return a new parser."},
    {"ErrorString(code: int, /)", pyexpat_error_string, "Return the message for an error's code."},
    {0},
};

static Value add_submodule(Thread *t, Value module, const char *name) {
    OWNED Value full_name = TRY(str_format(t, "pyexpat.%s", name));
    OWNED Value submodule = TRY(module_new(t, full_name));
    TRY(module_add(t, module, name, retain(submodule)));
    OWNED Value modules = TRY(import_attribute(t, "sys", NAME(modules)));
    TRY(item_set(t, modules, full_name, submodule));
    return take(&submodule);
}

static Value add_errors(Thread *t, Value module) {
    OWNED Value errors = TRY(add_submodule(t, module, "errors"));
    OWNED Value codes = TRY(dict_new(t));
    OWNED Value messages = TRY(dict_new(t));
    for (const IntConstant *error = error_codes; error->name; error++) {
        OWNED Value message = TRY(pyexpat_error_string(t, module, &(Arg){.integer = (int)error->value}));
        TRY(module_add(t, errors, error->name, retain(message)));
        TRY(dict_set(t, codes, message, small_int(error->value)));
        TRY(dict_set(t, messages, small_int(error->value), message));
    }
    TRY(module_add(t, errors, "codes", take(&codes)));
    return module_add(t, errors, "messages", take(&messages));
}

static Value list_features(Thread *t) {
    OWNED Value list = TRY(list_new(t));
    for (const XML_Feature *feature = expat.XML_GetFeatureList(); feature->feature != XML_FEATURE_END; feature++) {
        TRY(list_append_owned(t, list, TRY(TUPLE_OWNED(t, str_from_c(t, feature->name), small_int(feature->value)))));
    }
    return take(&list);
}

#define INSTALLER_NAME(name) SYMBOL_NAME(XML_Set##name)

static Value pyexpat_populate(Thread *t, Value module) {
    TRY(shared_library_load(t, EXPAT_FILENAME, EXPAT_SYMBOLS(SYMBOL_NAME) HANDLERS(INSTALLER_NAME), &expat));
    TRY(module_add_exception(t, module, "xml.parsers.expat.ExpatError", &exception_type, &expat_error));
    TRY(module_add(t, module, "error", retain(value_of(expat_error))));
    TRY(module_add(t, module, "XMLParserType", retain(value_of(&xml_parser_type))));
    XML_Expat_Version version = expat.XML_ExpatVersionInfo();
    TRY(module_add(t, module, "version_info",
                   TUPLE(t, small_int(version.major), small_int(version.minor), small_int(version.micro))));
    TRY(module_add(t, module, "EXPAT_VERSION", str_from_c(t, expat.XML_ExpatVersion())));
    TRY(module_add(t, module, "native_encoding", str_from_c(t, "UTF-8")));
    TRY(module_add(t, module, "features", list_features(t)));
    TRY(add_errors(t, module));
    OWNED Value model = TRY(add_submodule(t, module, "model"));
    TRY(module_add_constants(t, model, model_constants));
    return module_add_constants(t, module, expat_constants);
}

NATIVE_MODULE(pyexpat, .doc = "The XML parser Expat.", .functions = pyexpat_functions, .populate = pyexpat_populate);
