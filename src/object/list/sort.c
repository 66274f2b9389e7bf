// list.sort. Where it can, it gives each key a rank: a 64-bit number that is lower only if the key is. A small
// int's or a float's rank says all there is to say. A str's holds a few characters, and a tuple's is that of its
// first item; there, only the keys that tie are then compared with each other.
#include "object/list/sort.h"

#include <endian.h>

#include "base/utf8.h"
#include "object/error.h"
#include "object/sequence.h"
#include "object/str.h"

typedef enum { RANK_NONE, RANK_INT, RANK_FLOAT, RANK_STR } RankKind;

typedef struct {
    RankKind kind;
    bool by_first_item;
    size_t shared_prefix;  // The characters with which every str starts, which ranks leave out.
} Ranking;

// Ranks

ALWAYS_INLINE RankKind rank_kind_of(Value key) {
    if (is_small_int(key)) return RANK_INT;
    if (is_small_float(key)) return RANK_FLOAT;
    return is_exact_str(key) ? RANK_STR : RANK_NONE;
}

ALWAYS_INLINE bool has_first_item(Value key) { return is_exact_tuple(key) && tuple_length(key) > 0; }

ALWAYS_INLINE Value ranked_part(const Ranking *ranking, Value key) {
    return ranking->by_first_item ? tuple_items(key)[0] : key;
}

static size_t shared_prefix_length(Value first, Value second, size_t limit) {
    limit = MIN(limit, (size_t)str_length(second));
    size_t length = 0;
    while (length < limit && str_char_at(first, length) == str_char_at(second, length)) length++;
    return length;
}

static Ranking choose_ranking(const Value *keys, size_t count) {
    enum { FEWEST_WORTH_PARTIAL_RANKS = 8 };
    Ranking ranking = {.by_first_item = has_first_item(keys[0])};
    Value first = ranked_part(&ranking, keys[0]);
    RankKind kind = rank_kind_of(first);
    if (kind == RANK_NONE) return ranking;
    if ((kind == RANK_STR || ranking.by_first_item) && count < FEWEST_WORTH_PARTIAL_RANKS) return ranking;
    if (kind == RANK_STR) ranking.shared_prefix = str_length(first);
    for (size_t i = 1; i < count; i++) {
        if (ranking.by_first_item && !has_first_item(keys[i])) return ranking;
        Value part = ranked_part(&ranking, keys[i]);
        if (rank_kind_of(part) != kind) return ranking;
        if (ranking.shared_prefix > 0) ranking.shared_prefix = shared_prefix_length(first, part, ranking.shared_prefix);
    }
    ranking.kind = kind;
    return ranking;
}

ALWAYS_INLINE int64_t float_rank(double number) {
    int64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits < 0 ? -(bits & INT64_MAX) : bits;
}

// The first eight bytes of the text in UTF-8, whose byte order is that of the characters.
static int64_t str_rank(Value text, size_t start) {
    uint8_t bytes[sizeof(uint64_t) + UTF8_MAX_LENGTH] = {0};
    size_t length = str_length(text);
    if (str_is_ascii(text) && length - start >= sizeof(uint64_t)) {
        memcpy(bytes, (const char *)str_data(text) + start, sizeof(uint64_t));
    } else {
        for (size_t size = 0; size < sizeof(uint64_t) && start < length; start++) {
            size += utf8_encode(str_char_at(text, start), (char *)bytes + size);
        }
    }
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return (int64_t)(be64toh(word) ^ (uint64_t)INT64_MIN);
}

ALWAYS_INLINE int64_t rank_of(const Ranking *ranking, Value key) {
    Value part = ranked_part(ranking, key);
    if (ranking->kind == RANK_INT) return (int64_t)part.bits;
    return ranking->kind == RANK_FLOAT ? float_rank(small_float_value(part)) : str_rank(part, ranking->shared_prefix);
}

// Sorting

// The elements are in order of rank and hold their old positions. Gives them their keys and items instead, and
// sorts each group that ties.
static Value break_ties(Thread *t, SortElement *elements, const Value *keys, const Value *items, size_t count) {
    Value outcome = VALUE_NONE;
    for (size_t start = 0, end = 0; start < count; start = end) {
        for (int64_t rank = elements[start].rank; end < count && elements[end].rank == rank; end++) {
            size_t position = small_int_value(elements[end].item);
            elements[end] = (SortElement){.key = keys[position], .item = items[position]};
        }
        if (end - start > 1 && !is_error(outcome)) {
            outcome = sort_by_key(t, elements + start, end - start, elements + count);
        }
    }
    return outcome;
}

// `elements` has room for `count`, and the spare ones after them.
static Value sort_into(Thread *t, SortElement *elements, const Value *keys, const Value *items, size_t count) {
    Ranking ranking = choose_ranking(keys, count);
    if (ranking.kind == RANK_NONE) {
        for (size_t i = 0; i < count; i++) elements[i] = (SortElement){.key = keys[i], .item = items[i]};
        return sort_by_key(t, elements, count, elements + count);
    }
    bool is_partial = ranking.by_first_item || ranking.kind == RANK_STR;
    for (size_t i = 0; i < count; i++) {
        elements[i].rank = rank_of(&ranking, keys[i]);
        elements[i].item = is_partial ? small_int((int64_t)i) : items[i];
    }
    sort_by_rank(elements, count, elements + count);
    return is_partial ? break_ties(t, elements, keys, items, count) : VALUE_NONE;
}

// `keys` may be `items` itself. Reversing before and after keeps equal items in their order.
static Value sort_items(Thread *t, Value *keys, Value *items, size_t count, bool reverse) {
    if (count < 2) return VALUE_NONE;
    SortElement *elements = TRY_ALLOCATE(t, memory_allocate((count + (count + 1) / 2) * sizeof *elements));
    if (reverse) values_reverse(items, count);
    if (reverse && keys != items) values_reverse(keys, count);
    Value outcome = sort_into(t, elements, keys, items, count);
    for (size_t i = 0; i < count; i++) items[reverse ? count - 1 - i : i] = elements[i].item;
    memory_free(elements);
    return outcome;
}

static Value sort_with_key_function(Thread *t, Value function, Value *items, size_t count, bool reverse) {
    if (count == 0) return VALUE_NONE;
    Value *keys = TRY_ALLOCATE(t, memory_allocate(count * sizeof *keys));
    size_t made = 0;
    while (made < count && !is_error(keys[made] = CALL(t, function, items[made]))) made++;
    Value outcome = made == count ? sort_items(t, keys, items, count, reverse) : VALUE_ERROR;
    values_release(keys, made);
    memory_free(keys);
    return outcome;
}

Value list_sort(Thread *t, Value self, Value key, bool reverse) {
    // The list looks empty meanwhile, so Python code cannot disturb the items. Adding any gives it a real capacity.
    enum { UNTOUCHED = -1 };
    List *list = as_list(self), sorted = *list;
    list->items = NULL;
    list->length = 0;
    list->capacity = UNTOUCHED;
    Value outcome = is_given(key) ? sort_with_key_function(t, key, sorted.items, sorted.length, reverse)
                                  : sort_items(t, sorted.items, sorted.items, sorted.length, reverse);
    List intruders = *list;
    list->items = sorted.items;
    list->length = sorted.length;
    list->capacity = sorted.capacity;
    if (intruders.capacity == UNTOUCHED) return outcome;
    values_release(intruders.items, intruders.length);
    memory_free(intruders.items);
    return is_error(outcome) ? outcome : raise_error(t, &value_error_type, "list modified during sort");
}
