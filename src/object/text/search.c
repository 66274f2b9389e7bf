// Finding one text in another. Sixteen bytes of places are tested at once for the part's first and last characters,
// and only those that pass are compared in full. If too many pass in vain, memmem takes over: it is slow to start
// but linear. Long stretches with no such place are passed with wider vectors, if the processor has them.
#include <stdlib.h>
#include <wchar.h>

#include "base/processor.h"
#include "object/text/chars.h"
#include "object/text/lanes.h"

static bool fits_width(uint32_t character, int width) { return char_width_for(character) <= width; }

// What a place must have to be worth a closer look.
typedef struct {
    uint32_t first, last;
    size_t distance;  // From the first to the last.
} Ends;

ALWAYS_INLINE Ends ends_of(const Chars *part) {
    size_t distance = part->length - 1;
    return (Ends){chars_get(part->width, part->data, 0), chars_get(part->width, part->data, distance), distance};
}

enum { STRETCH_SIZE = 128 };

#ifdef __x86_64__
enum { WIDE_LANES_SIZE = 32 };
typedef char WideLanes __attribute__((vector_size(WIDE_LANES_SIZE)));
typedef uint16_t WideShortLanes __attribute__((vector_size(WIDE_LANES_SIZE)));
typedef uint32_t WideWordLanes __attribute__((vector_size(WIDE_LANES_SIZE)));
#define WITH_WIDE_LANES __attribute__((target("avx2")))

WITH_WIDE_LANES ALWAYS_INLINE WideLanes wide_lanes_equal(int width, const char *bytes, uint32_t character) {
    WideLanes lanes;
    memcpy(&lanes, bytes, sizeof lanes);
    if (width == 1) return (WideLanes)(lanes == (char)character);
    if (width == 2) return (WideLanes)((WideShortLanes)lanes == (uint16_t)character);
    return (WideLanes)((WideWordLanes)lanes == character);
}

WITH_WIDE_LANES ALWAYS_INLINE size_t count_barren(int width, const char *bytes, ssize_t stride, size_t most,
                                                  Ends ends) {
    size_t count = 0;
    for (; count < most; count++, bytes += stride) {
        WideLanes found = {0};
#pragma GCC unroll 4
        for (int i = 0; i < STRETCH_SIZE; i += WIDE_LANES_SIZE) {
            found |= wide_lanes_equal(width, bytes + i, ends.first) &
                     wide_lanes_equal(width, bytes + i + ends.distance * width, ends.last);
        }
        if (__builtin_ia32_pmovmskb256(found)) break;
    }
    return count;
}

WITH_WIDE_LANES static size_t count_barren_widely(int width, const char *bytes, ssize_t stride, size_t most,
                                                  Ends ends) {
    if (ends.distance == 0) return BY_WIDTH(width, count_barren, bytes, stride, most, (Ends){ends.first, ends.first});
    return BY_WIDTH(width, count_barren, bytes, stride, most, ends);
}
#endif

// How many of the places in [start, end), from the front or from the back, surely lack those ends. It may fall short.
ALWAYS_INLINE size_t barren_length(int width, const void *data, size_t start, size_t end, Ends ends, bool from_back) {
#ifdef __x86_64__
    size_t step = STRETCH_SIZE / width;
    if (end < start + step || !PROCESSOR_HAS(AVX2)) return 0;
    const char *first = chars_at(width, data, from_back ? end - step : start);
    return step *
           count_barren_widely(width, first, from_back ? -STRETCH_SIZE : STRETCH_SIZE, (end - start) / step, ends);
#else
    return 0;
#endif
}

// Whether so many tests in a row have found nothing that a wider look is in order.
static bool is_barren(size_t *failures) { return ++*failures % (2 * STRETCH_SIZE / LANES_SIZE) == 0; }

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
    for (size_t index = start, failures = 0;; index = MIN(index + step, stop - step)) {
        unsigned mask = lanes_mask(lanes_equal(width, lanes_load(chars_at(width, data, index)), character));
        if (mask) return (ssize_t)index + __builtin_ctz(mask) / width;
        if (index == stop - step) return -1;
        if (width == 1 && stop - index >= SHORTEST_FOR_MEMCHR) {
            const char *found = memchr((const char *)data + index + step, (int)character, stop - index - step);
            return found ? found - (const char *)data : -1;
        }
        if (width == 4 && stop - index >= SHORTEST_FOR_MEMCHR) {
            const wchar_t *found =
                wmemchr((const wchar_t *)data + index + step, (wchar_t)character, stop - index - step);
            return found ? found - (const wchar_t *)data : -1;
        }
        if (width == 2 && is_barren(&failures)) {
            index += barren_length(width, data, index + step, stop, (Ends){character, character}, false);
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

// How many characters may be compared in vain before a linear search takes over.
enum { FREE_WORK = 4096, WORK_PER_PLACE = 32 };

// How chars_find_all is getting on.
typedef struct {
    size_t *places;  // NULL if they are only counted.
    size_t count, most;
    size_t start;  // Of what is left.
} Findings;

// Says whether that was the last one wanted.
ALWAYS_INLINE bool note_place(Findings *findings, size_t place, size_t length) {
    if (findings->places) findings->places[findings->count] = place;
    findings->start = place + length;
    return ++findings->count == findings->most;
}

// The count of all places; or -1 if there was no memory to widen the part.
static ssize_t find_linearly(const Chars *chars, const Chars *part, size_t stop, Findings findings) {
    void *copy = malloc(part->length * chars->width);
    if (!copy) return -1;
    chars_copy(chars->width, copy, *part);
    for (ssize_t found; (found = find_with_memmem(chars, copy, part->length, findings.start, stop)) >= 0;) {
        if (note_place(&findings, found, part->length)) break;
    }
    free(copy);
    return (ssize_t)findings.count;
}

// All ones at each of the places from `index` on at which the two ends would match.
ALWAYS_INLINE Lanes mark_candidates(int width, const void *data, size_t index, Ends ends) {
    return lanes_equal(width, lanes_load(chars_at(width, data, index)), ends.first) &
           lanes_equal(width, lanes_load(chars_at(width, data, index + ends.distance)), ends.last);
}

// One bit for each of them, `width` bits apart.
ALWAYS_INLINE unsigned find_candidates(int width, const void *data, size_t index, Ends ends) {
    return lanes_mask(mark_candidates(width, data, index, ends)) & ALL_LANES / ((1U << width) - 1);
}

ALWAYS_INLINE size_t find_places(int width, const Chars *whole, const Chars *wanted, size_t stop, Findings findings) {
    Chars chars = {whole->data, whole->length, width}, part = *wanted;
    Ends ends = ends_of(&part);
    size_t start = findings.start, end = stop - ends.distance, step = LANES_SIZE / width;
    if (end - start < step) {
        for (size_t place = start; place < end; place++) {
            if (chars_get(width, chars.data, place) != ends.first || !chars_match_at(chars, place, part)) continue;
            if (note_place(&findings, place, part.length)) break;
            place += ends.distance;
        }
        return findings.count;
    }
    for (size_t next = start, work = 0, failures = 0; next < end; next += step) {
        size_t index = MIN(next, end - step);
        unsigned mask = find_candidates(width, chars.data, index, ends);
        if (!mask) {
            if (is_barren(&failures)) next += barren_length(width, chars.data, next + step, end, ends, false);
            continue;
        }
        for (failures = 0; mask; mask &= mask - 1) {
            size_t place = index + (size_t)__builtin_ctz(mask) / width;
            if (place < findings.start) continue;
            if (part.length > 2 && !chars_match_at(chars, place, part)) {
                work += part.length;
            } else if (note_place(&findings, place, part.length)) {
                return findings.count;
            }
        }
        if (LIKELY(work <= FREE_WORK + WORK_PER_PLACE * (index - start))) continue;
        findings.start = MAX(findings.start, index);
        ssize_t count = find_linearly(whole, wanted, stop, findings);
        if (count >= 0) return count;
    }
    return findings.count;
}

// A part that is wider than the text has a character that the text cannot have.
static bool cannot_occur(const Chars *chars, const Chars *part, size_t room) {
    return part->length > room || part->width > chars->width;
}

size_t chars_find_all(const Chars *chars, const Chars *part, size_t start, size_t stop, size_t *places, size_t most) {
    if (cannot_occur(chars, part, stop - start)) return 0;
    return BY_WIDTH(chars->width, find_places, chars, part, stop, (Findings){places, 0, most, start});
}

NOINLINE static ssize_t find_many(const Chars *chars, const Chars *part, size_t start, size_t stop) {
    if (cannot_occur(chars, part, stop - start)) return -1;
    size_t place = start;
    if (part->length == 0) return (ssize_t)place;
    return BY_WIDTH(chars->width, find_places, chars, part, stop, (Findings){&place, 0, 1, start}) ? (ssize_t)place
                                                                                                   : -1;
}

ssize_t chars_find(const Chars *chars, const Chars *part, size_t start, size_t stop) {
    if (part->length != 1) return find_many(chars, part, start, stop);
    return chars_find_char(chars, chars_get(part->width, part->data, 0), start, stop);
}

ALWAYS_INLINE void copy_reversed(int width, void *to, Chars from) {
    for (size_t i = 0; i < from.length; i++) {
        chars_set(width, to, i, chars_get(from.width, from.data, from.length - 1 - i));
    }
}

// Searches reversed copies forwards, a window at a time. False if there was no memory for them.
static bool find_last_linearly(const Chars *chars, const Chars *part, size_t start, size_t stop, ssize_t *index) {
    enum { WINDOW_IN_PARTS = 8, SMALLEST_WINDOW = 4096 };
    size_t window = MIN(MAX(WINDOW_IN_PARTS * part->length, SMALLEST_WINDOW), stop - start);
    int width = chars->width;
    void *reversed_part = reallocarray(NULL, part->length + window, width);
    if (!reversed_part) return false;
    void *reversed = chars_at(width, reversed_part, part->length);
    copy_reversed(width, reversed_part, *part);
    for (*index = -1; *index < 0 && stop - start >= part->length; stop -= window - part->length + 1) {
        window = MIN(window, stop - start);
        BY_WIDTH(width, copy_reversed, reversed, chars_slice(*chars, stop - window, stop));
        ssize_t found = find_with_memmem(&(Chars){reversed, window, width}, reversed_part, part->length, 0, window);
        if (found >= 0) *index = (ssize_t)(stop - found - part->length);
    }
    free(reversed_part);
    return true;
}

ALWAYS_INLINE ssize_t find_last_part(int width, const void *data, const Chars *part, size_t start, size_t stop) {
    Chars chars = {data, stop, width};
    Ends ends = ends_of(part);
    size_t step = LANES_SIZE / width;
    for (size_t end = stop - ends.distance, failures = 0, work = 0; end > start;) {
        size_t next = end - MIN(step, end - start);
        if (end - next < step || find_candidates(width, data, next, ends)) {
            while (end-- > next) {
                if (chars_get(width, data, end) != ends.first) continue;
                if (chars_match_at(chars, end, *part)) return (ssize_t)end;
                work += part->length;
            }
            ssize_t found;
            bool is_slow = work > FREE_WORK + WORK_PER_PLACE * (stop - next) && next > start;
            if (is_slow && find_last_linearly(&chars, part, start, next + ends.distance, &found)) return found;
        } else if (is_barren(&failures)) {
            next -= barren_length(width, data, start, next, ends, true);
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

// How many of the places in [start, stop) have those ends.
ALWAYS_INLINE size_t count_ends(int width, const void *data, Ends ends, size_t start, size_t stop) {
    size_t step = LANES_SIZE / width;
    size_t count = 0;
    while (stop - start >= step) {
        // Each byte keeps a tally of its own for as long as that cannot overflow.
        ByteLanes tallies = {0};
        for (int round = 0; round < UINT8_MAX && stop - start >= step; round++, start += step) {
            tallies -= (ByteLanes)mark_candidates(width, data, start, ends);
        }
        for (int i = 0; i < LANES_SIZE; i += width) count += tallies[i];
    }
    for (; start < stop; start++) {
        count +=
            chars_get(width, data, start) == ends.first && chars_get(width, data, start + ends.distance) == ends.last;
    }
    return count;
}

size_t chars_count(const Chars *chars, const Chars *part, size_t start, size_t stop, size_t limit) {
    if (cannot_occur(chars, part, stop - start)) return 0;
    if (part->length == 0) return MIN(stop - start + 1, limit);
    Ends ends = ends_of(part);
    bool cannot_overlap = part->length == 1 || (part->length == 2 && ends.first != ends.last);
    if (cannot_overlap && limit >= stop - start) {
        // Often there is none, which is quicker to see than to count.
        ssize_t first = chars_find(chars, part, start, stop);
        return first < 0 ? 0 : BY_WIDTH(chars->width, count_ends, chars->data, ends, first, stop - ends.distance);
    }
    return limit == 0 ? 0 : chars_find_all(chars, part, start, stop, NULL, limit);
}
