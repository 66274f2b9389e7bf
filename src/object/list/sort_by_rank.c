// A merge sort on 64-bit ranks. Comparing two ranks costs less than one mispredicted branch, so merges
// choose by arithmetic; and parts that are already in order are only looked at.
#include "object/list/sort.h"

enum { INSERTION_LIMIT = 12 };

static void insertion_sort(SortElement *elements, size_t count) {
    for (size_t i = 1; i < count; i++) {
        SortElement moving = elements[i];
        size_t place = i;
        for (; place > 0 && moving.rank < elements[place - 1].rank; place--) elements[place] = elements[place - 1];
        elements[place] = moving;
    }
}

static void merge(SortElement *left, size_t left_count, size_t right_count, SortElement *spare) {
    const SortElement *right = left + left_count, *right_end = right + right_count;
    // The caller saw that the last on the left is out of place, which ends this loop.
    while (left->rank <= right->rank) {
        left++;
        left_count--;
    }
    memcpy(spare, left, left_count * sizeof *left);
    const SortElement *held = spare, *held_end = spare + left_count;
    SortElement *out = left;
    while (held < held_end && right < right_end) {
        bool takes_right = right->rank < held->rank;
        *out++ = *(takes_right ? right : held);
        right += takes_right;
        held += !takes_right;
    }
    memcpy(out, held, (held_end - held) * sizeof *held);
}

static void merge_sort(SortElement *elements, size_t count, SortElement *spare) {
    if (count <= INSERTION_LIMIT) {
        insertion_sort(elements, count);
        return;
    }
    size_t half = count / 2;
    merge_sort(elements, half, spare);
    merge_sort(elements + half, count - half, spare);
    if (elements[half].rank < elements[half - 1].rank) merge(elements, half, count - half, spare);
}

void sort_by_rank(SortElement *elements, size_t count, SortElement *spare) {
    size_t descending = 1;
    while (descending < count && elements[descending].rank < elements[descending - 1].rank) descending++;
    // No two of these are equal, so reversing them is stable.
    sort_elements_reverse(elements, descending);
    if (descending < count) merge_sort(elements, count, spare);
}
