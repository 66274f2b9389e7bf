// The static strs: the empty one, one for each Latin-1 character, and the names that the sources use. All are interned.
#include "object/name.h"

#include "object/str/allocate.h"
#include "object/str/intern.h"

#define STATIC_ASCII(count)                                                                                          \
    {                                                                                                                \
        .header = STATIC_HEADER(&str_type), .length = (count), .hash = HASH_UNKNOWN, .width = 1, .is_compact = true, \
        .is_ascii = true, .is_static = true                                                                          \
    }

CharacterStr empty_str = {.ascii = {STATIC_ASCII(0)}};
CharacterStr character_strs[MAX_LATIN1 + 1];

#define STATIC_NAME(identifier) \
    struct StaticName name_##identifier = {STATIC_ASCII(sizeof(#identifier) - 1), {#identifier}};
#include "names.def"
#undef STATIC_NAME

static struct StaticName *const names[] = {
#define STATIC_NAME(identifier) &name_##identifier,
#include "names.def"
#undef STATIC_NAME
};

bool names_initialize(void) {
    if (str_is_interned(EMPTY_STR)) return true;
    for (uint32_t character = 0; character <= MAX_LATIN1; character++) {
        Str *str = &character_strs[character].ascii.str;
        str->header = (Object)STATIC_HEADER(&str_type);
        *(uint8_t *)str_data(str_initialize(str, 1, character)) = character;
        str->is_static = true;
        if (!str_intern_static(str)) return false;
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names[i]->str.length > 1 && !str_intern_static(&names[i]->str)) return false;
    }
    return str_intern_static(as_str(EMPTY_STR));
}
