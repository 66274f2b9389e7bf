// The table of interned strs: open addressing with linear probes, at most three quarters full. Nothing is ever removed,
// since interning makes a str immortal. A slot keeps the top bits of the hash above the address, so a search passes
// over other strs without a visit to their memory.
#include "object/str/intern.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "object/hash.h"
#include "object/str/allocate.h"

enum { FIRST_CAPACITY = 8192, ADDRESS_BITS = 48, PREFETCH_DISTANCE = 16 };
#ifdef IMUGI_SANITIZE
#define ADDRESS_MASK UINT64_MAX  // The search for leaks knows only plain addresses.
#else
#define ADDRESS_MASK ((UINT64_C(1) << ADDRESS_BITS) - 1)
#endif

typedef uint64_t Slot;

static struct {
    Slot *slots;
    size_t mask, count;
} table;  // Empty until the first static str is entered.

static Str *str_in(Slot slot) { return (Str *)(slot & ADDRESS_MASK); }

ALWAYS_INLINE Value find(Hash hash, Chars chars) {
    for (size_t i = hash & table.mask; table.slots[i]; i = (i + 1) & table.mask) {
        if ((table.slots[i] ^ (uint64_t)hash) & ~ADDRESS_MASK) continue;
        Value s = value_of(str_in(table.slots[i]));
        if ((size_t)str_length(s) != chars.length || str_width(s) != chars.width) continue;
        if (same_bytes(str_data(s), chars.data, chars.length * chars.width)) return s;
    }
    return VALUE_EMPTY;
}

static void place(Slot *slots, size_t mask, Str *str) {
    assert(((uintptr_t)str & ~ADDRESS_MASK) == 0);
    Hash hash = str_hash(value_of(str));
    size_t i = hash & mask;
    while (slots[i]) i = (i + 1) & mask;
    slots[i] = ((uint64_t)hash & ~ADDRESS_MASK) | (uintptr_t)str;
}

static bool grow(void) {
    size_t mask = table.slots ? table.mask * 2 + 1 : FIRST_CAPACITY - 1;
    Slot *slots = malloc((mask + 1) * sizeof(Slot));
    if (!slots) return false;
    // Written before it is read, or each fresh page would fault twice; memset would be turned into calloc.
    explicit_bzero(slots, (mask + 1) * sizeof(Slot));
    for (size_t i = 0; table.slots && i <= table.mask; i++) {
        __builtin_prefetch(str_in(table.slots[(i + PREFETCH_DISTANCE) & table.mask]));
        if (table.slots[i]) place(slots, mask, str_in(table.slots[i]));
    }
    free(table.slots);
    table.slots = slots;
    table.mask = mask;
    return true;
}

static bool insert(Str *str) {
    if (table.count * 4 >= table.mask * 3 && !grow()) return false;
    place(table.slots, table.mask, str);
    table.count++;
    return true;
}

bool str_intern_static(Str *str) {
    str->interned = INTERNED_STATIC;
    return insert(str);
}

// Consumes `s`, an exact str that equals none in the table.
static Value enter(Thread *t, Value s) {
    Str *str = as_str(s);
    if (!insert(str)) {
        release(s);
        return raise_memory_error(t);
    }
    TALLY_REFERENCES(&str->header, -str->header.count);
    str->header.count = IMMORTAL_COUNT;
    str->interned = INTERNED;
    return s;
}

Value str_find_interned(Value s) { return str_is_interned(s) ? s : find(str_hash(s), str_chars(s)); }

Value str_intern(Thread *t, Value s) {
    Value found = str_find_interned(s);
    return is_empty(found) ? enter(t, TRY(str_exact(t, s))) : retain(found);
}

static Value intern_ascii(Thread *t, const char *text, size_t size) {
    Hash hash = hash_of_bytes(text, size);
    Value found = find(hash, (Chars){text, size, 1});
    if (!is_empty(found)) return retain(found);
    Value s = TRY(ascii_str_from(t, text, size));
    as_str(s)->hash = hash;
    return enter(t, s);
}

Value str_intern_utf8(Thread *t, const char *text, size_t size) {
    if (utf8_ascii_prefix(text, size) == size) return intern_ascii(t, text, size);
    OWNED Value s = TRY(str_from_utf8(t, text, size));
    return str_intern(t, s);
}

Value str_intern_latin1(Thread *t, const char *text, size_t length) {
    if (utf8_ascii_prefix(text, length) == length) return intern_ascii(t, text, length);
    OWNED Value s = TRY(str_from_chars(t, 1, text, length));
    return str_intern(t, s);
}

Value str_intern_c(Thread *t, const char *text) { return str_intern_utf8(t, text, strlen(text)); }
size_t str_interned_count(void) { return table.count; }
