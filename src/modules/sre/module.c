// The _sre module: the engine under `re`, which parses and compiles patterns itself.
#include "object/module.h"

#include <limits.h>

#include "modules/sre/objects.h"

static Value sre_word_size(Thread *t, Value module, const Arg *args) { return small_int(sizeof(Word)); }

static Value sre_ascii_is_cased(Thread *t, Value module, const Arg *args) {
    uint32_t lower = fold_case(FOLD_ASCII, args[0].integer);
    return bool_from(lower >= 'a' && lower <= 'z');
}

static Value sre_unicode_is_cased(Thread *t, Value module, const Arg *args) {
    uint32_t character = args[0].integer;
    if (character > MAX_CODE_POINT) return VALUE_FALSE;
    return bool_from(character != unicode_to_lower(character) || character != unicode_to_upper(character));
}

static Value sre_ascii_lower(Thread *t, Value module, const Arg *args) {
    return small_int((int)fold_case(FOLD_ASCII, args[0].integer));
}

static Value sre_unicode_lower(Thread *t, Value module, const Arg *args) {
    uint32_t character = args[0].integer;
    return small_int((int)fold_case(character > MAX_CODE_POINT ? FOLD_NOTHING : FOLD_UNICODE, character));
}

static const Method sre_functions[] = {
    {"compile(pattern, flags: int, code: list, groups: index, groupindex: dict, indexgroup: tuple)", pattern_compile,
     "Make a Pattern from the words that re._compiler has written."},
    {"template(pattern, items: list, /)", template_new, "Make a template from alternating texts and group numbers."},
    {"getcodesize()", sre_word_size, "Return the size of a word in bytes."},
    {"ascii_iscased(character: int, /)", sre_ascii_is_cased, "Return whether the code point is an ASCII letter."},
    {"unicode_iscased(character: int, /)", sre_unicode_is_cased, "Return whether the code point has another case."},
    {"ascii_tolower(character: int, /)", sre_ascii_lower, "Return the code point in lower case, if it is ASCII."},
    {"unicode_tolower(character: int, /)", sre_unicode_lower, "Return the code point in lower case."},
    {0},
};

static const IntConstant sre_constants[] = {
    {"MAGIC", WORDS_VERSION},
    {"CODESIZE", sizeof(Word)},
    {"MAXREPEAT", UNBOUNDED_REPEAT},
    {"MAXGROUPS", INT_MAX / 2},
    {0},
};

static Value sre_populate(Thread *t, Value module) { return module_add_constants(t, module, sre_constants); }

NATIVE_MODULE(_sre, .doc = "The engine that runs regular expressions.", .functions = sre_functions,
              .populate = sre_populate);
