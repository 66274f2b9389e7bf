// A merge sort for keys whose comparisons are dear, so it makes few. It finds the runs that are already in order,
// lengthens short ones by binary insertion, and merges them in the order of Munro and Wild's powersort. A merge in
// which one side keeps winning gallops through that side.
//
// Nothing here relies on `<` being consistent. Once a comparison has raised, all others answer no at once, so the
// sort runs to its end and loses no element.
#include "object/equality.h"
#include "object/list/sort.h"

enum { SHORTEST_MERGED_RUN = 64, WINS_BEFORE_GALLOP = 7, MAX_PENDING_RUNS = 66 };

typedef struct {
    Thread *t;
    SortElement *spare;
    size_t gallop_threshold;
    bool has_failed;
    const Type *key_type;  // That of the first key, if it compares in a way of its own; or NULL.
} Sorter;

// For two keys of one type, which the sort holds.
ALWAYS_INLINE Value ask_key(Thread *t, Value left, Value right) {
    Value answer = table_of(left)->compare(t, left, right, OP_LESS);
    return is_not_implemented(answer) ? compare_test(t, OP_LESS, left, right) : truth_of_owned(t, answer);
}

ALWAYS_INLINE bool less(Sorter *sorter, Value left, Value right) {
    if (UNLIKELY(sorter->has_failed)) return false;
    const Type *type = sorter->key_type;
    Value answer = type && has_type(left, type) && has_type(right, type) ? ask_key(sorter->t, left, right)
                                                                         : less_quickly(sorter->t, left, right);
    sorter->has_failed = is_error(answer);
    return is_true(answer);
}

// Runs

// The length of the run at the start, which is reversed if it was strictly descending.
static size_t find_run(Sorter *sorter, SortElement *elements, size_t count) {
    if (count == 1) return 1;
    bool descends = less(sorter, elements[1].key, elements[0].key);
    size_t length = 2;
    while (length < count && less(sorter, elements[length].key, elements[length - 1].key) == descends) length++;
    if (descends) sort_elements_reverse(elements, length);
    return length;
}

static void lengthen_run(Sorter *sorter, SortElement *elements, size_t sorted, size_t wanted) {
    for (; sorted < wanted; sorted++) {
        SortElement moving = elements[sorted];
        size_t low = 0, high = sorted;
        while (low < high) {
            size_t middle = low + (high - low) / 2;
            if (less(sorter, moving.key, elements[middle].key)) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        memmove(elements + low + 1, elements + low, (sorted - low) * sizeof *elements);
        elements[low] = moving;
    }
}

// A length that cuts `count` into a power of two of runs, or slightly fewer.
static size_t least_run_length(size_t count) {
    bool has_remainder = false;
    for (; count >= SHORTEST_MERGED_RUN; count /= 2) has_remainder |= count % 2;
    return count + has_remainder;
}

// Merging. The shorter run is held aside and the merge starts from its end of the pair, so it runs either forwards
// or backwards: `step` is 1 or -1, and "precedes" is meant in that direction.

typedef struct {
    SortElement *next;
    size_t count;
} Cursor;

ALWAYS_INLINE bool precedes(Sorter *sorter, ssize_t step, Value first, Value second) {
    return step > 0 ? less(sorter, first, second) : less(sorter, second, first);
}

// How many elements of `run` go before `pivot`. Costs the logarithm of the answer.
static size_t gallop(Sorter *sorter, ssize_t step, Cursor run, Value pivot, bool wins_ties) {
    size_t low = 0, high = run.count, reach = 0;
    while (low < high) {
        bool is_reaching = reach >= low && reach < high;
        size_t probe = is_reaching ? reach : low + (high - low) / 2;
        Value key = run.next[(ssize_t)probe * step].key;
        if (wins_ties ? !precedes(sorter, step, pivot, key) : precedes(sorter, step, key, pivot)) {
            low = probe + 1;
            if (is_reaching) reach = reach * 2 + 1;
        } else {
            high = probe;
        }
    }
    return low;
}

ALWAYS_INLINE void move_elements(ssize_t step, SortElement **out, Cursor *from, size_t count) {
    ssize_t distance = (ssize_t)count * step, lowest = step > 0 ? 0 : distance + 1;
    memmove(*out + lowest, from->next + lowest, count * sizeof **out);
    *out += distance;
    from->next += distance;
    from->count -= count;
}

// The runs have been trimmed: `other` supplies the first element, and `held` the last.
ALWAYS_INLINE void merge_from_end(Sorter *sorter, ssize_t step, SortElement *out, Cursor held, Cursor other) {
    move_elements(step, &out, &other, 1);
    size_t held_wins = 0, other_wins = 0;
    bool is_galloping = false;
    while (held.count > 1 && other.count > 0) {
        if (!is_galloping) {
            bool other_is_first = precedes(sorter, step, other.next->key, held.next->key);
            move_elements(step, &out, other_is_first ? &other : &held, 1);
            other_wins = other_is_first ? other_wins + 1 : 0;
            held_wins = other_is_first ? 0 : held_wins + 1;
            is_galloping = held_wins + other_wins >= sorter->gallop_threshold;
            sorter->gallop_threshold += is_galloping;
            continue;
        }
        sorter->gallop_threshold -= sorter->gallop_threshold > 1;
        held_wins = gallop(sorter, step, held, other.next->key, true);
        move_elements(step, &out, &held, held_wins);
        if (held.count <= 1) break;
        move_elements(step, &out, &other, 1);
        other_wins = gallop(sorter, step, other, held.next->key, false);
        move_elements(step, &out, &other, other_wins);
        move_elements(step, &out, &held, 1);
        if (held_wins < WINS_BEFORE_GALLOP && other_wins < WINS_BEFORE_GALLOP) {
            is_galloping = false;
            held_wins = other_wins = 0;
            sorter->gallop_threshold++;
        }
    }
    move_elements(step, &out, &other, other.count);
    move_elements(step, &out, &held, held.count);
}

static void merge(Sorter *sorter, SortElement *left, size_t left_count, size_t right_count) {
    SortElement *right = left + left_count;
    size_t in_place = gallop(sorter, 1, (Cursor){left, left_count}, right->key, true);
    left += in_place;
    left_count -= in_place;
    if (left_count == 0) return;
    right_count -= gallop(sorter, -1, (Cursor){right + right_count - 1, right_count}, right[-1].key, true);
    if (right_count == 0) return;
    if (left_count <= right_count) {
        memcpy(sorter->spare, left, left_count * sizeof *left);
        merge_from_end(sorter, 1, left, (Cursor){sorter->spare, left_count}, (Cursor){right, right_count});
    } else {
        memcpy(sorter->spare, right, right_count * sizeof *right);
        Cursor held = {sorter->spare + right_count - 1, right_count};
        merge_from_end(sorter, -1, right + right_count - 1, held, (Cursor){right - 1, left_count});
    }
}

// The order of merges

typedef struct {
    size_t start;
    int depth;  // Of its boundary with the next run.
} PendingRun;

// How deep in a perfectly balanced merge tree the boundary at `middle` lies: the first bit at which the midpoints of
// its two runs differ, as fractions of `total`.
static int boundary_depth(size_t start, size_t middle, size_t end, size_t total) {
    uint64_t left = (uint64_t)(((unsigned __int128)(start + middle) << 63) / total);
    uint64_t right = (uint64_t)(((unsigned __int128)(middle + end) << 63) / total);
    return __builtin_clzll(left ^ right);
}

// Sorts the run that begins at `start`, and says where it ends.
static size_t next_run(Sorter *sorter, SortElement *elements, size_t start, size_t count) {
    size_t found = find_run(sorter, elements + start, count - start);
    size_t wanted = MIN(least_run_length(count), count - start);
    lengthen_run(sorter, elements + start, found, wanted);
    return start + MAX(found, wanted);
}

Value sort_by_key(Thread *t, SortElement *elements, size_t count, SortElement *spare) {
    Sorter sorter = {t, spare, WINS_BEFORE_GALLOP};
    // The type is only ever compared with those of live keys, so it need not be held.
    if (comparing_of(elements->key) == COMPARES_OTHERWISE) sorter.key_type = type_of(elements->key);
    PendingRun pending[MAX_PENDING_RUNS];
    size_t pending_count = 0, start = 0;
    for (size_t end = next_run(&sorter, elements, 0, count); start < count;) {
        size_t next_end = end < count ? next_run(&sorter, elements, end, count) : count;
        int depth = end < count ? boundary_depth(start, end, next_end, count) : -1;
        while (pending_count > 0 && pending[pending_count - 1].depth > depth) {
            size_t earlier = pending[--pending_count].start;
            merge(&sorter, elements + earlier, start - earlier, end - start);
            start = earlier;
        }
        pending[pending_count++] = (PendingRun){start, depth};
        start = end;
        end = next_end;
    }
    return sorter.has_failed ? VALUE_ERROR : VALUE_NONE;
}
