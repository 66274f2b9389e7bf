// A native function's signature, parsed (signature.c), and the binding of a call to it (binding.c).
#pragma once
#include "object/builtin_function.h"

enum { MAX_PARAMETERS = 32 };

// What an annotation asks for; native.h describes each.
typedef enum {
    CONVERT_NOTHING,
    CONVERT_INSTANCE,
    CONVERT_INTEGER,
    CONVERT_BOOL,
    CONVERT_INT,
    CONVERT_INDEX,
    CONVERT_BOUND,
    CONVERT_FLOAT,
    CONVERT_UTF8,
    CONVERT_BUFFER,
    CONVERT_WRITABLE,
    CONVERT_REST,      // *args
    CONVERT_KEYWORDS,  // **kwargs
} Conversion;

typedef struct {
    Arg fallback;            // The default, already converted.
    Value written_fallback;  // Before conversion. Held for ever, since `fallback` may borrow from it.
    Value name;              // Interned; VALUE_EMPTY if it cannot be passed by keyword.
    Type *type;              // For CONVERT_INSTANCE.
    uint8_t conversion;
    bool admits_none, is_required;
} Parameter;

typedef enum { RECEIVER_NONE, RECEIVER_INSTANCE, RECEIVER_CLASS } Receiver;

// The parameters are in the order of their Args: the positional ones, *args, the keyword-only ones, **kwargs.
struct Signature {
    Method method;  // A copy, since a class's own copy of its base's constructor may be freed.
    Value name;
    uint8_t count, positional_count, positional_only_count;
    uint8_t required_count;  // Of positional parameters.
    uint8_t receiver;
    // A call with no keywords and from required_count to plain_limit - 1 arguments needs nothing but conversion.
    uint8_t plain_limit;
    int8_t direct_count;
    bool has_rest, has_keyword_dict, forwards_keywords, requires_keyword;
    bool takes_keywords;
    uint32_t required;      // A bit for each parameter that has no default.
    bool only_passes_on;    // Unconverted positional-only parameters, then *args and perhaps forwarded keywords.
    Arg first_defaults[4];  // The fallbacks of the first parameters, side by side.
    Parameter parameters[];
};

// Parses a Method's signature, once for the life of the process. NULL if that raised.
const Signature *signature_of(Thread *t, const Method *method);
// These two need no parsing.
Receiver method_receiver(const Method *method);
// __text_signature__. A function with no receiver of its own is given `implied_receiver`, unless that is NULL.
Value method_text_signature(Thread *t, const Method *method, const char *implied_receiver);
// __doc__. It opens with the form of a call if the signature has a default that inspect cannot read.
Value method_doc(Thread *t, const Method *method);
// Whether every default can be written in Python.
bool method_is_inspectable(const Method *method);

// A doc may open with "name(parameters)", a line of "--" and an empty one, to give inspect a signature that the
// declaration cannot. These are its "(parameters)", or None, and the rest. `doc` may be NULL.
Value doc_signature(Thread *t, const char *doc);
const char *doc_body(const char *doc);

// Binds the arguments and runs the function.
Value signature_call(Thread *t, const Signature *signature, Value self, const Value *values, size_t count, Value names);
// Consumes and converts a default.
Value parameter_set_default(Thread *t, const Signature *signature, Parameter *parameter, Value value);

// The complaints about a call that does not fit (complaints.c).
COLD Value raise_unwanted_keywords(Thread *t, const Signature *signature, Value self);
COLD Value raise_wrong_count(Thread *t, const Signature *signature, Value self, size_t count, size_t keyword_count);
// "name()", as those complaints have it.
Value signature_callee(Thread *t, const Signature *signature, const char *if_nameless);
COLD Value raise_missing_argument(Thread *t, const Signature *signature, const Parameter *parameter);
COLD Value raise_bad_argument(Thread *t, const Signature *signature, const Parameter *parameter, const char *expected,
                              Value given);
