// A radix sort on 64-bit ranks, most significant digit first. Each pass spreads a group over the span between its
// lowest and highest rank, with about as many buckets as elements, so bits that do not vary cost nothing.
#include "object/list/sort.h"

enum { INSERTION_LIMIT = 24, WIDEST_DIGIT = 11 };

static void insertion_sort(SortElement *elements, size_t count) {
    for (size_t i = 1; i < count; i++) {
        SortElement moving = elements[i];
        size_t place = i;
        for (; place > 0 && moving.rank < elements[place - 1].rank; place--) elements[place] = elements[place - 1];
        elements[place] = moving;
    }
}

ALWAYS_INLINE int bit_length(uint64_t nonzero) { return 64 - __builtin_clzll(nonzero); }

ALWAYS_INLINE size_t bucket_of(int64_t rank, int64_t lowest, int shift) {
    return ((uint64_t)rank - (uint64_t)lowest) >> shift;
}

static NOINLINE void distribute(SortElement *elements, size_t count, SortElement *spare, int64_t lowest, int shift,
                                size_t bucket_count) {
    size_t places[(1 << WIDEST_DIGIT) + 1];
    memset(places, 0, (bucket_count + 1) * sizeof *places);
    for (size_t i = 0; i < count; i++) places[bucket_of(elements[i].rank, lowest, shift) + 1]++;
    for (size_t i = 1; i < bucket_count; i++) places[i] += places[i - 1];
    for (size_t i = 0; i < count; i++) spare[places[bucket_of(elements[i].rank, lowest, shift)]++] = elements[i];
    memcpy(elements, spare, count * sizeof *elements);
}

void sort_by_rank(SortElement *elements, size_t count, SortElement *spare) {
    if (count <= INSERTION_LIMIT) {
        insertion_sort(elements, count);
        return;
    }
    int64_t lowest = INT64_MAX, highest = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        lowest = MIN(lowest, elements[i].rank);
        highest = MAX(highest, elements[i].rank);
    }
    if (lowest == highest) return;
    int digit_width = MIN(bit_length(count), WIDEST_DIGIT);
    int shift = MAX(bit_length(bucket_of(highest, lowest, 0)) - digit_width, 0);
    distribute(elements, count, spare, lowest, shift, bucket_of(highest, lowest, shift) + 1);
    if (shift == 0) return;
    // Large buckets are sorted one by one. The small ones between them share one pass of insertion.
    size_t settled = 0;
    for (size_t start = 0; start + INSERTION_LIMIT < count;) {
        size_t bucket = bucket_of(elements[start].rank, lowest, shift), end = start + INSERTION_LIMIT;
        if (bucket_of(elements[end].rank, lowest, shift) != bucket) {
            start++;
            continue;
        }
        while (end < count && bucket_of(elements[end].rank, lowest, shift) == bucket) end++;
        insertion_sort(elements + settled, start - settled);
        sort_by_rank(elements + start, end - start, spare);
        settled = start = end;
    }
    insertion_sort(elements + settled, count - settled);
}
