// Finding one text in another. Sixteen bytes of places are tested at once for the part's first and last characters,
// and only those that pass are compared in full. If too many pass in vain, memmem takes over: it is slow to start
// but linear.
#include <stdlib.h>

#include "object/text/chars.h"
#include "object/text/lanes.h"

static bool fits_width(uint32_t character, int width) { return char_width_for(character) <= width; }

ALWAYS_INLINE ssize_t find_char(int width, const void *data, uint32_t character, size_t start, size_t stop) {
    // The C library's wider vectors repay the call only on a long text.
    enum { SHORTEST_FOR_MEMCHR = 64 };
    size_t step = LANES_SIZE / width;
    if (stop - start < step) {
        for (; start < stop; start++) {
            if (chars_get(width, data, start) == character) return (ssize_t)start;
        }
        return -1;
    }
    for (size_t index = start;; index = MIN(index + step, stop - step)) {
        unsigned mask = lanes_mask(lanes_equal(width, lanes_load(chars_at(width, data, index)), character));
        if (mask) return (ssize_t)index + __builtin_ctz(mask) / width;
        if (index == stop - step) return -1;
        if (width == 1 && stop - index >= SHORTEST_FOR_MEMCHR) {
            const char *found = memchr((const char *)data + index + step, (int)character, stop - index - step);
            return found ? found - (const char *)data : -1;
        }
    }
}

ssize_t chars_find_char(const Chars *chars, uint32_t character, size_t start, size_t stop) {
    if (!fits_width(character, chars->width)) return -1;
    return BY_WIDTH(chars->width, find_char, chars->data, character, start, stop);
}

ALWAYS_INLINE ssize_t find_last_char(int width, const void *data, uint32_t character, size_t start, size_t stop) {
    if (width == 1) {
        const char *found = memrchr((const char *)data + start, (int)character, stop - start);
        return found ? found - (const char *)data : -1;
    }
    size_t step = LANES_SIZE / width;
    for (; stop - start >= step; stop -= step) {
        if (lanes_mask(lanes_equal(width, lanes_load(chars_at(width, data, stop - step)), character))) break;
    }
    while (stop-- > start) {
        if (chars_get(width, data, stop) == character) return (ssize_t)stop;
    }
    return -1;
}

ssize_t chars_find_last_char(const Chars *chars, uint32_t character, size_t start, size_t stop) {
    if (!fits_width(character, chars->width)) return -1;
    return BY_WIDTH(chars->width, find_last_char, chars->data, character, start, stop);
}

// `part` is as wide as `chars`.
static ssize_t find_with_memmem(const Chars *chars, const void *part, size_t length, size_t start, size_t stop) {
    int width = chars->width;
    const char *data = chars->data;
    for (size_t from = start * width; from < stop * width;) {
        const char *found = memmem(data + from, stop * width - from, part, length * width);
        if (!found) break;
        if ((found - data) % width == 0) return (found - data) / width;
        from = ALIGN_UP(found - data, width);
    }
    return -1;
}

// False if there was no memory to widen the part.
static bool find_linearly(const Chars *chars, const Chars *part, size_t start, size_t stop, ssize_t *index) {
    void *copy = malloc(part->length * chars->width);
    if (!copy) return false;
    chars_copy(chars->width, copy, *part);
    *index = find_with_memmem(chars, copy, part->length, start, stop);
    free(copy);
    return true;
}

// One bit for each of the places from `index` on at which the two ends of a part would match, `width` bits apart.
ALWAYS_INLINE unsigned find_candidates(int width, const void *data, size_t index, const Chars *part, uint32_t first,
                                       uint32_t last) {
    Lanes starts = lanes_equal(width, lanes_load(chars_at(width, data, index)), first);
    Lanes ends = lanes_equal(width, lanes_load(chars_at(width, data, index + part->length - 1)), last);
    return lanes_mask(starts & ends) & ((1U << LANES_SIZE) - 1) / ((1U << width) - 1);
}

ALWAYS_INLINE ssize_t find_part(int width, const Chars *whole, const Chars *part, size_t start, size_t stop) {
    enum { FREE_WORK = 4096, WORK_PER_PLACE = 32 };
    Chars chars = {whole->data, whole->length, width};
    uint32_t first = chars_get(part->width, part->data, 0);
    uint32_t last = chars_get(part->width, part->data, part->length - 1);
    size_t end = stop - part->length + 1;
    size_t step = LANES_SIZE / width;
    size_t work = 0;
    if (end - start < step) {
        for (; start < end; start++) {
            if (chars_get(width, chars.data, start) == first && chars_match_at(chars, start, *part))
                return (ssize_t)start;
        }
        return -1;
    }
    for (size_t next = start; next < end; next += step) {
        size_t index = MIN(next, end - step);
        unsigned mask = find_candidates(width, chars.data, index, part, first, last);
        if (LIKELY(!mask)) continue;
        for (; mask; mask &= mask - 1, work += part->length) {
            size_t place = index + __builtin_ctz(mask) / width;
            if (chars_match_at(chars, place, *part)) return (ssize_t)place;
        }
        ssize_t found;
        bool is_slow = work > FREE_WORK + WORK_PER_PLACE * (index - start);
        if (is_slow && find_linearly(whole, part, index, stop, &found)) return found;
    }

    return -1;
}

// A part that is wider than the text has a character that the text cannot have.
static bool cannot_occur(const Chars *chars, const Chars *part, size_t room) {
    return part->length > room || part->width > chars->width;
}

NOINLINE static ssize_t find_many(const Chars *chars, const Chars *part, size_t start, size_t stop) {
    if (cannot_occur(chars, part, stop - start)) return -1;
    if (part->length == 0) return (ssize_t)start;
    return BY_WIDTH(chars->width, find_part, chars, part, start, stop);
}

ssize_t chars_find(const Chars *chars, const Chars *part, size_t start, size_t stop) {
    if (part->length != 1) return find_many(chars, part, start, stop);
    return chars_find_char(chars, chars_get(part->width, part->data, 0), start, stop);
}

ALWAYS_INLINE ssize_t find_last_part(int width, const void *data, const Chars *part, size_t start, size_t stop) {
    Chars chars = {data, stop, width};
    uint32_t first = chars_get(part->width, part->data, 0);
    uint32_t last = chars_get(part->width, part->data, part->length - 1);
    size_t step = LANES_SIZE / width;
    size_t end = stop - part->length + 1;
    while (end > start) {
        size_t next = end - MIN(step, end - start);
        if (end - next < step || find_candidates(width, data, next, part, first, last)) {
            while (end-- > next) {
                if (chars_get(width, data, end) == first && chars_match_at(chars, end, *part)) return (ssize_t)end;
            }
        }
        end = next;
    }
    return -1;
}

ssize_t chars_find_last(const Chars *chars, const Chars *part, size_t start, size_t stop) {
    if (part->length == 1) return chars_find_last_char(chars, chars_get(part->width, part->data, 0), start, stop);
    if (cannot_occur(chars, part, stop - start)) return -1;
    if (part->length == 0) return (ssize_t)stop;
    return BY_WIDTH(chars->width, find_last_part, chars->data, part, start, stop);
}

ALWAYS_INLINE size_t count_char(int width, const void *data, uint32_t character, size_t start, size_t stop) {
    size_t step = LANES_SIZE / width;
    size_t count = 0;
    while (stop - start >= step) {
        // Each byte keeps a tally of its own for as long as that cannot overflow.
        ByteLanes tallies = {0};
        for (int round = 0; round < UINT8_MAX && stop - start >= step; round++, start += step) {
            tallies -= (ByteLanes)lanes_equal(width, lanes_load(chars_at(width, data, start)), character);
        }
        for (int i = 0; i < LANES_SIZE; i += width) count += tallies[i];
    }
    for (; start < stop; start++) count += chars_get(width, data, start) == character;
    return count;
}

size_t chars_count(const Chars *chars, const Chars *part, size_t start, size_t stop, size_t limit) {
    if (cannot_occur(chars, part, stop - start)) return 0;
    if (part->length == 0) return MIN(stop - start + 1, limit);
    if (part->length == 1 && limit >= stop - start) {
        // Often there is none, which is quicker to see than to count.
        ssize_t first = chars_find(chars, part, start, stop);
        if (first < 0) return 0;
        start = first;
        return BY_WIDTH(chars->width, count_char, chars->data, chars_get(part->width, part->data, 0), start, stop);
    }
    size_t count = 0;
    for (ssize_t found; count < limit && (found = chars_find(chars, part, start, stop)) >= 0; count++) {
        start = found + part->length;
    }
    return count;
}
