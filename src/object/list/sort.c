// list.sort. Where it can, it gives each key a rank: a 64-bit number that is lower only if the key is. A short
// int's or a float's rank says all there is to say. A text's holds a few characters, and a row's is that of one
// item; keys that tie are ranked again on what comes next, or in the end compared with each other.
#include "object/list/sort.h"

#include <endian.h>
#include <limits.h>
#include <math.h>

#include "base/utf8.h"
#include "object/box.h"
#include "object/equality.h"
#include "object/float.h"
#include "object/sequence.h"
#include "object/text/text.h"

// Until a group of elements is in its final order, each holds its old position in place of its item.
typedef struct {
    Thread *t;
    const Value *keys, *items;
    SortElement *spare;
    Value outcome;
    Comparing rows;  // As a tuple or as a list: how the keys whose items are ranked compare.
} Sorting;

typedef enum { RANK_NONE, RANK_INT, RANK_FLOAT, RANK_LONG_INT, RANK_TEXT, RANK_EQUAL_TEXTS } RankKind;
// The sorts of value that have been seen.
enum {
    SEEN_INT = 1,
    SEEN_WIDE_INT = 2,
    SEEN_LONG_INT = 4,
    SEEN_FLOAT = 8,
    SEEN_STR = 16,
    SEEN_BYTES = 32,
    SEEN_OTHER = 64
};
enum { WHOLE_KEY = -1 };

typedef struct {
    RankKind kind;
    ssize_t column;        // The item of each tuple that is ranked, or WHOLE_KEY.
    size_t shared_prefix;  // The characters with which every str starts, which ranks leave out.
} Ranking;

// Ranks

ALWAYS_INLINE bool read_short_int(Value part, int64_t *number) {
    part = int_shortened(part);
    *number = small_int_value(part);
    return is_small_int(part) || int_fits_int64(part, number);
}

ALWAYS_INLINE unsigned sort_of(Value part) {
    int64_t number;
    switch (comparing_of(part)) {
        case COMPARES_INT:
            if (!read_short_int(part, &number)) return SEEN_LONG_INT;
            return int_is_exact_as_double(number) ? SEEN_INT : SEEN_WIDE_INT;
        case COMPARES_FLOAT: return isnan(float_value(part)) ? SEEN_OTHER : SEEN_FLOAT;
        case COMPARES_STR: return SEEN_STR;
        case COMPARES_BYTES: return SEEN_BYTES;
        default: return SEEN_OTHER;
    }
}

static RankKind rank_kind_for(unsigned seen) {
    if (seen == SEEN_STR || seen == SEEN_BYTES) return RANK_TEXT;
    if (!(seen & ~(SEEN_INT | SEEN_WIDE_INT))) return RANK_INT;
    if (!(seen & ~(SEEN_INT | SEEN_FLOAT))) return RANK_FLOAT;
    return seen & ~(SEEN_INT | SEEN_WIDE_INT | SEEN_LONG_INT) ? RANK_NONE : RANK_LONG_INT;
}

// None, which has no rank, if the key has no such column.
ALWAYS_INLINE Value ranked_part(const Sorting *sorting, const SortElement *element, ssize_t column) {
    Value key = sorting->keys[small_int_value(element->item)];
    if (column == WHOLE_KEY) return without_box(key);
    if (comparing_of(key) != sorting->rows || column >= sequence_length(key)) return VALUE_NONE;
    return sorting->rows == COMPARES_TUPLE ? tuple_items(key)[column] : list_items(key)[column];
}

ALWAYS_INLINE size_t shared_prefix_length(Chars first, Chars second, size_t limit) {
    limit = MIN(limit, second.length);
    if (first.width == second.width && same_bytes(first.data, second.data, limit * first.width)) return limit;
    size_t length = 0;
    if (first.width == 1 && second.width == 1) {
        const char *left = first.data, *right = second.data;
        enum { STEP = sizeof(uint64_t) };
        while (limit - length >= STEP && memcmp(left + length, right + length, STEP) == 0) length += STEP;
    }
    while (length < limit &&
           chars_get(first.width, first.data, length) == chars_get(second.width, second.data, length)) {
        length++;
    }
    return length;
}

static Ranking choose_ranking(const Sorting *sorting, const SortElement *elements, size_t count, ssize_t column) {
    Value first = ranked_part(sorting, elements, column);
    unsigned seen = sort_of(first);
    bool is_text = rank_kind_for(seen) == RANK_TEXT;
    Chars model = is_text ? text_view(first).chars : (Chars){0};
    size_t shared_prefix = model.length, longest = shared_prefix;
    for (size_t i = 1; i < count && !(seen & SEEN_OTHER); i++) {
        Value part = ranked_part(sorting, &elements[i], column);
        seen |= sort_of(part);
        if (!is_text || same(first, part) || (seen & (seen - 1))) continue;
        longest = MAX(longest, (size_t)sequence_length(part));
        if (shared_prefix > 0) shared_prefix = shared_prefix_length(model, text_view(part).chars, shared_prefix);
    }
    RankKind kind = rank_kind_for(seen);
    return (Ranking){kind == RANK_TEXT && shared_prefix == longest ? RANK_EQUAL_TEXTS : kind, column, shared_prefix};
}

ALWAYS_INLINE int64_t float_rank(double number) {
    int64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits < 0 ? -(bits & INT64_MAX) : bits;
}

// The first eight bytes of the text in UTF-8, whose byte order is that of the characters.
static NOINLINE uint64_t leading_utf8(Value text, size_t start) {
    char bytes[sizeof(uint64_t) + UTF8_MAX_LENGTH] = {0};
    for (size_t size = 0; size < sizeof(uint64_t) && start < (size_t)str_length(text); start++) {
        size += utf8_encode(str_char_at(text, start), bytes + size);
    }
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return be64toh(word);
}

// Of a bytes, or of an exact ASCII str.
ALWAYS_INLINE uint64_t leading_bytes(Chars text, size_t start) {
    size_t size = MIN(text.length - start, sizeof(uint64_t));
    if (size == 0) return 0;
    // The word that ends with the last byte wanted. It may begin among the object's own fields, which are shifted out.
    uint64_t word;
    memcpy(&word, (const char *)text.data + start + size - sizeof word, sizeof word);
    return be64toh(word) << (sizeof word - size) * CHAR_BIT;
}

ALWAYS_INLINE int64_t rank_of(const Ranking *ranking, Value part) {
    if (ranking->kind == RANK_LONG_INT) return int_rough_rank(part);
    if (ranking->kind == RANK_FLOAT && is_float(part)) return float_rank(float_value(part));
    if (ranking->kind <= RANK_FLOAT) {
        int64_t number;
        read_short_int(part, &number);
        return ranking->kind == RANK_INT ? number : float_rank((double)number);
    }
    size_t start = ranking->shared_prefix;
    bool is_bytewise = !is_str(part) || (str_is_ascii(part) && as_str(part)->is_compact);
    uint64_t leading = is_bytewise ? leading_bytes(text_view(part).chars, start) : leading_utf8(part, start);
    return (int64_t)(leading ^ (uint64_t)INT64_MIN);
}

// Ranks the elements, and says whether they are so far from being in order that merging their runs would be slower.
static bool assign_ranks(const Sorting *sorting, const Ranking *ranking, SortElement *elements, size_t count) {
    enum { LONG_RUN = 256 };
    size_t rises = 0, falls = 0;
    int64_t previous = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t rank = elements[i].rank = rank_of(ranking, ranked_part(sorting, &elements[i], ranking->column));
        rises += i > 0 && rank > previous;
        falls += i > 0 && rank < previous;
        previous = rank;
    }
    bool is_mostly_ties = rises + falls < count / 2;
    return is_mostly_ties || MIN(rises, falls) >= count / LONG_RUN;
}

// Sorting

static void restore_items(const Sorting *sorting, SortElement *elements, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t position = small_int_value(elements[i].item);
        elements[i] = (SortElement){.key = sorting->keys[position], .item = sorting->items[position]};
    }
}

static void sort_by_comparing(Sorting *sorting, SortElement *elements, size_t count) {
    restore_items(sorting, elements, count);
    if (count > 1 && !is_error(sorting->outcome)) {
        sorting->outcome = sort_by_key(sorting->t, elements, count, sorting->spare);
    }
}

// The keys are known to be equal before `column`. `rounds` bounds the recursion, for keys that keep tying.
static void sort_group(Sorting *sorting, SortElement *elements, size_t count, ssize_t column, int rounds) {
    Ranking ranking = count > 1 && rounds > 0 ? choose_ranking(sorting, elements, count, column) : (Ranking){RANK_NONE};
    if (ranking.kind == RANK_NONE || !assign_ranks(sorting, &ranking, elements, count)) {
        sort_by_comparing(sorting, elements, count);
        return;
    }
    sort_by_rank(elements, count, sorting->spare);
    bool ties_are_equal = ranking.kind != RANK_TEXT && ranking.kind != RANK_LONG_INT;
    if (ranking.kind == RANK_LONG_INT) rounds = 1;
    if (ties_are_equal && column == WHOLE_KEY) {
        restore_items(sorting, elements, count);
        return;
    }
    for (size_t start = 0, end = 1; start < count; start = end++) {
        while (end < count && elements[end].rank == elements[start].rank) end++;
        if (end - start == 1) {
            restore_items(sorting, elements + start, 1);
        } else {
            sort_group(sorting, elements + start, end - start, column + ties_are_equal, rounds - 1);
        }
    }
}

// `keys` may be `items` itself. Starting from the last and writing back from the last keeps a reverse sort stable.
static Value sort_items(Thread *t, const Value *keys, Value *items, size_t count, bool reverse) {
    enum { MOST_ROUNDS = 8 };
    if (count < 2) return VALUE_NONE;
    SortElement *elements = TRY_ALLOCATE(t, memory_allocate(2 * count * sizeof *elements));
    for (size_t i = 0; i < count; i++) elements[i].item = small_int((int64_t)(reverse ? count - 1 - i : i));
    Sorting sorting = {t, keys, items, elements + count, VALUE_NONE, is_list(keys[0]) ? COMPARES_LIST : COMPARES_TUPLE};
    sort_group(&sorting, elements, count, comparing_of(keys[0]) == sorting.rows ? 0 : WHOLE_KEY, MOST_ROUNDS);
    for (size_t i = 0; i < count; i++) items[reverse ? count - 1 - i : i] = elements[i].item;
    memory_free(elements);
    return sorting.outcome;
}

// Lists of numbers that are short or nearly in order. Equal ones cannot be told apart, so these need not be kept
// stable.

enum { STRAY_SHARE = 8, STRAY_ALLOWANCE = 16 };

ALWAYS_INLINE int64_t number_rank(Value number) {
    return is_small_int(number) ? (int64_t)number.bits : float_rank(small_float_value(number));
}

// All are small ints, or all are small floats other than the one that equals another: minus zero.
static bool are_interchangeable_numbers(const Value *items, size_t count) {
    Value minus_zero;
    small_float_from(-0.0, &minus_zero);
    uint64_t tag_mask = is_small_int(items[0]) ? TAG_INT : TAG_NUMBER_MASK,
             tag = is_small_int(items[0]) ? TAG_INT : TAG_FLOAT;
    for (size_t i = 0; i < count; i++) {
        if ((items[i].bits & tag_mask) != tag || same(items[i], minus_zero)) return false;
    }
    return true;
}

static void insert_numbers(Value *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        Value moving = items[i];
        size_t place = i;
        for (; place > 0 && number_rank(moving) < number_rank(items[place - 1]); place--) {
            items[place] = items[place - 1];
        }
        items[place] = moving;
    }
}

// Packs at the front the items that are in order, and puts aside both of each pair that is not. Gives up, with the
// items in some order, if too many go aside.
static bool set_strays_aside(Value *items, size_t count, Value *strays, size_t *stray_count) {
    size_t kept = 0, aside = 0;
    for (size_t i = 0; i < count; i++) {
        Value item = items[i];
        if (LIKELY(kept == 0 || number_rank(items[kept - 1]) <= number_rank(item))) {
            items[kept++] = item;
            continue;
        }
        strays[aside++] = items[--kept];
        strays[aside++] = item;
        if (aside > i / STRAY_SHARE + STRAY_ALLOWANCE) {
            memcpy(items + kept, strays, aside * sizeof *items);
            return false;
        }
    }
    *stray_count = aside;
    return true;
}

static Value sort_numbers(Thread *t, Value *items, size_t count) {
    if (number_rank(items[0]) > number_rank(items[count - 1])) values_reverse(items, count);
    Value *strays = TRY_ALLOCATE(t, memory_allocate((count / STRAY_SHARE + STRAY_ALLOWANCE + 2) * sizeof *strays));
    size_t aside = 0;
    bool is_nearly_sorted = set_strays_aside(items, count, strays, &aside);
    Value *unsorted = is_nearly_sorted ? strays : items;
    Value outcome = sort_items(t, unsorted, unsorted, is_nearly_sorted ? aside : count, false);
    for (size_t kept = count - aside; aside > 0; aside--) {
        int64_t rank = number_rank(strays[aside - 1]);
        for (; kept > 0 && number_rank(items[kept - 1]) > rank; kept--) items[kept + aside - 1] = items[kept - 1];
        items[kept + aside - 1] = strays[aside - 1];
    }
    memory_free(strays);
    return outcome;
}

// Entry

static Value sort_plainly(Thread *t, Value *items, size_t count, bool reverse) {
    if (count < 2 || !are_interchangeable_numbers(items, count)) return sort_items(t, items, items, count, reverse);
    if (count <= STRAY_ALLOWANCE) {
        insert_numbers(items, count);
    } else {
        TRY(sort_numbers(t, items, count));
    }
    if (reverse) values_reverse(items, count);
    return VALUE_NONE;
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
    bool was_exposed = is_exposed(list);
    list->items = NULL;
    list->length = 0;
    list->capacity = UNTOUCHED;
    Value outcome = is_given(key) ? sort_with_key_function(t, key, sorted.items, sorted.length, reverse)
                                  : sort_plainly(t, sorted.items, sorted.length, reverse);
    List intruders = *list;
    list->items = sorted.items;
    list->length = sorted.length;
    list->capacity = sorted.capacity;
    if (!was_exposed && is_exposed(list)) {
        // An extension has met the list while it looked empty.
        prefix_of(list)->marks &= ~MARK_EXPOSED;
        OWNED Value exposed = expose_stored(retain(self));
        if (is_error(exposed)) outcome = VALUE_ERROR;
    }
    if (intruders.capacity == UNTOUCHED) return outcome;
    values_release(intruders.items, intruders.length);
    memory_free(intruders.items);
    return is_error(outcome) ? outcome : raise_error(t, &value_error_type, "list modified during sort");
}
