// The `_json` module: the scanner and encoder that the `json` package prefers to its own.
#include "object/module.h"

#include "modules/json/json.h"

static const Method json_functions[] = {
    {"scanstring(string, end: index, strict: bool = True, /)", json_scan_string,
     "Decode the JSON string whose first character is at end. Return it and the index after its closing quote."},
    {"encode_basestring(string, /)", json_quote, "Return the JSON for a string."},
    {"encode_basestring_ascii(string, /)", json_quote_ascii, "Return the JSON for a string, using only ASCII."},
    {0},
};

static Value json_populate(Thread *t, Value module) {
    TRY(module_add(t, module, "make_scanner", value_of(&json_scanner_type)));
    return module_add(t, module, "make_encoder", value_of(&json_encoder_type));
}

NATIVE_MODULE(_json, .doc = "Fast JSON decoding and encoding.", .functions = json_functions, .populate = json_populate);
