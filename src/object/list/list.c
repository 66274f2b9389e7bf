// A list's storage, and everything that changes it. Items that leave a list are released only once the list
// is whole again, because releasing can run __del__, which may look at the list.
#include "object/list.h"

#include "object/dict.h"
#include "object/error.h"
#include "object/int.h"
#include "object/iterators.h"
#include "object/range.h"
#include "object/sequence.h"
#include "object/set/table.h"
#include "object/text/text.h"

// Storage

// Short lists grow by half, since they are many and move each time; long ones by an eighth, to waste little.
static size_t roomy_capacity(size_t length) {
    enum { LEAST = 4, DOUBLING_LIMIT = 16, LONG = 1024, GRAIN = 4 };
    if (length <= DOUBLING_LIMIT) return length <= LEAST ? LEAST : length <= 2 * LEAST ? 2 * LEAST : DOUBLING_LIMIT;
    return ALIGN_UP(length + (length < LONG ? length / 2 : length / 8), GRAIN);
}

static bool set_capacity(List *list, size_t capacity) {
    if (capacity > SEQUENCE_MAX_LENGTH) return false;
    size_t size = capacity * sizeof(Value);
    Value *items = list->items ? memory_resize(list->items, size) : memory_allocate(size);
    if (!items) return false;
    list->items = items;
    list->capacity = (ssize_t)capacity;
    return true;
}

// Makes room for `extra` more items. A list that is filled in one go gets no more than it needs.
ALWAYS_INLINE Value reserve(Thread *t, List *list, size_t extra) {
    size_t needed = list->length + extra;
    if (LIKELY(needed <= (size_t)MAX(list->capacity, 0))) return VALUE_NONE;
    bool is_large_step = extra > (size_t)list->length;
    return set_capacity(list, is_large_step ? needed : roomy_capacity(needed)) ? VALUE_NONE : raise_memory_error(t);
}

// Gives memory back once most of it is unused. Failing to is harmless.
ALWAYS_INLINE void trim(List *list) {
    enum { WORTH_TRIMMING = 16 };
    if (UNLIKELY(list->capacity > WORTH_TRIMMING && list->length < list->capacity / 2)) {
        set_capacity(list, roomy_capacity(list->length));
    }
}

bool list_make_room(List *list) { return set_capacity(list, roomy_capacity(list->length + 1)); }

Value list_grow_and_append(Thread *t, List *list, Value owned) {
    owned = TRY(list_admit(value_of(list), owned));
    if (list->length >= list->capacity && !list_make_room(list)) {
        release(owned);
        return raise_memory_error(t);
    }
    list->items[list->length++] = owned;
    return VALUE_NONE;
}

void list_clear(Value self) {
    List *list = as_list(self);
    Value *items = list->items;
    if (!items) return;
    ssize_t length = list->length;
    list->items = NULL;
    list->length = list->capacity = 0;
    values_release(items, length);
    memory_free(items);
}

// Making lists

Value list_new(Thread *t) { return value_of(TRY_ALLOCATE(t, list_allocate(0))); }

Value list_with_length(Thread *t, size_t length) {
    if (length > SEQUENCE_MAX_LENGTH) return raise_memory_error(t);
    List *list = TRY_ALLOCATE(t, list_allocate(length));
    if (length > 0) memset(list->items, 0, length * sizeof(Value));
    return value_of(list);
}

Value list_from_values(Thread *t, const Value *values, size_t count) {
    List *list = TRY_ALLOCATE(t, list_allocate(count));
    values_copy(list->items, values, count);
    return value_of(list);
}

Value list_from_iterable(Thread *t, Value iterable) {
    if (is_exact_list(iterable) || is_exact_tuple(iterable)) {
        return list_from_values(t, sequence_items(iterable), sequence_length(iterable));
    }
    if (is_exact_dict(iterable)) return dict_keys(t, iterable);
    if (has_type(iterable, &dict_keys_type)) return dict_keys(t, AS(DictView, iterable)->dict);
    if (has_type(iterable, &dict_values_type)) return dict_values(t, AS(DictView, iterable)->dict);
    if (has_type(iterable, &dict_items_type)) return dict_items(t, AS(DictView, iterable)->dict);
    OWNED Value list = TRY(list_new(t));
    TRY(list_extend(t, list, iterable));
    return take(&list);
}

Value list_to_tuple(Thread *t, Value list) { return tuple_from_values(t, list_items(list), list_length(list)); }

Value list_slice(Thread *t, Value list, ssize_t start, ssize_t stop) {
    start = MAX(start, 0);
    stop = MIN(stop, list_length(list));
    return stop > start ? list_from_values(t, list_items(list) + start, stop - start) : list_new(t);
}

Value list_concatenate(Thread *t, Value left, Value right) {
    if (!is_list(right)) {
        return raise_error(t, &type_error_type, "can only concatenate list (not \"%T\") to list", right);
    }
    ssize_t left_length = list_length(left), right_length = list_length(right);
    List *list = TRY_ALLOCATE(t, list_allocate(left_length + right_length));
    values_copy(list->items, list_items(left), left_length);
    if (right_length > 0) values_copy(list->items + left_length, list_items(right), right_length);
    return value_of(list);
}

Value list_repeat(Thread *t, Value self, ssize_t times) {
    ssize_t length = list_length(self), total;
    if (length == 0 || times <= 0) return list_new(t);
    if (__builtin_mul_overflow(length, times, &total) || total > SEQUENCE_MAX_LENGTH) return raise_memory_error(t);
    List *list = TRY_ALLOCATE(t, list_allocate(total));
    values_copy(list->items, list_items(self), length);
    values_repeat(list->items, length, times);
    return value_of(list);
}

// Adding items

Value list_repeat_in_place(Thread *t, Value self, ssize_t times) {
    List *list = as_list(self);
    if (times <= 0) list_clear(self);
    if (times <= 1 || list->length == 0) return retain(self);
    if (times > SEQUENCE_MAX_LENGTH / list->length) return raise_memory_error(t);
    TRY(reserve(t, list, list->length * (times - 1)));
    values_repeat(list->items, list->length, times);
    list->length *= times;
    return retain(self);
}

static Value extend_from_sequence(Thread *t, List *list, Value sequence) {
    ssize_t count = sequence_length(sequence);
    if (count == 0) return VALUE_NONE;
    TRY(reserve(t, list, count));
    values_copy(list->items + list->length, sequence_items(sequence), count);
    list->length += count;
    return VALUE_NONE;
}

Value list_append_values(Thread *t, Value self, const Value *values, size_t count) {
    List *list = as_list(self);
    TRY(reserve(t, list, count));
    if (UNLIKELY(is_exposed(list))) {
        for (size_t i = 0; i < count; i++) TRY(list_append(t, self, values[i]));
    } else if (count > 0) {
        values_copy(list->items + list->length, values, count);
        list->length += (ssize_t)count;
    }
    return VALUE_NONE;
}

// Of a list or a tuple.
static Value extend_from_iterator(Thread *t, List *list, SequenceIterator *iterator) {
    if (is_empty(iterator->sequence)) return VALUE_NONE;
    ssize_t count = sequence_length(iterator->sequence) - iterator->index;
    if (count > 0) {
        TRY(reserve(t, list, count));
        values_copy(list->items + list->length, sequence_items(iterator->sequence) + iterator->index, count);
        list->length += count;
    }
    clear(&iterator->sequence);
    return VALUE_NONE;
}

static Value extend_from_set(Thread *t, List *list, Value set) {
    if (set_length(set) == 0) return VALUE_NONE;
    TRY(reserve(t, list, set_length(set)));
    const Set *from = as_set(set);
    Value *next = list->items + list->length;
    EACH_LIVE_ENTRY (i, from->entries, from->mask + 1, from->length) *next++ = retain(from->entries[i].key);
    list->length += from->length;
    return VALUE_NONE;
}

static Value extend_from_range(Thread *t, List *list, RangeIterator *range) {
    TRY(reserve(t, list, range->remaining));
    for (int64_t i = 0; i < range->remaining; i++) {
        list->items[list->length + i] = small_int(range->next + i * range->step);
    }
    list->length += range->remaining;
    range->remaining = 0;
    return VALUE_NONE;
}

// Of a bytes, a bytearray, or a str of one byte a character.
static Value extend_from_text(Thread *t, List *list, Text text) {
    size_t length = text.chars.length;
    TRY(reserve(t, list, length));
    Value *items = list->items + list->length;
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = chars_get(1, text.chars.data, i);
        items[i] = kind_is_str(text.kind) ? str_from_char(t, byte) : small_int(byte);
    }
    list->length += (ssize_t)length;
    return VALUE_NONE;
}

static bool is_narrow_text(Value v) {
    return is_exact_str(v) ? str_width(v) == 1 : is_exact_bytes(v) || has_type(v, &bytearray_type);
}

Value list_extend(Thread *t, Value self, Value iterable) {
    List *list = as_list(self);
    if (is_exact_list(iterable) || is_exact_tuple(iterable) || same(self, iterable)) {
        if (!is_exposed(list)) return extend_from_sequence(t, list, iterable);
        return list_set_slice(t, self, list->length, list->length, iterable);
    }
    if (!is_exposed(list)) {
        if (is_exact_set(iterable) || is_exact_frozenset(iterable)) return extend_from_set(t, list, iterable);
        if (is_narrow_text(iterable) && sequence_length(iterable) > 0) {
            return extend_from_text(t, list, text_view(iterable));
        }
    }
    OWNED Value iterator = TRY(iter_open(t, iterable));
    if (is_range(iterable) && has_type(iterator, &range_iterator_type) && !is_exposed(list)) {
        return extend_from_range(t, list, AS(RangeIterator, iterator));
    }
    ssize_t expected;
    TRY(length_hint(t, iterable, 0, &expected));
    // A guess too large to be added to the length must be wrong.
    if (expected <= INT64_MAX - list->length) TRY(reserve(t, list, expected));
    bool is_over_sequence = has_type(iterator, &list_iterator_type) || has_type(iterator, &tuple_iterator_type);
    if (is_over_sequence && !is_exposed(list) && !same(AS(SequenceIterator, iterator)->sequence, self)) {
        TRY(extend_from_iterator(t, list, AS(SequenceIterator, iterator)));
    }
    if (has_type_flag(iterator, TYPE_STATIC_BUILTIN) && table_of(iterator)->pour) {
        if (is_error(table_of(iterator)->pour(t, iterator, self))) TRY(iter_absorb_stop(t));
    } else {
        for (Value item; !is_exhausted(item = TRY(iter_next(t, iterator)));) TRY(list_append_owned(t, self, item));
    }
    trim(list);
    return VALUE_NONE;
}

Value list_insert(Thread *t, Value self, ssize_t index, Value item) {
    List *list = as_list(self);
    index = slice_clamp(index, list->length);
    TRY(reserve(t, list, 1));
    Value admitted = TRY(list_admit(self, retain(item)));
    memmove(list->items + index + 1, list->items + index, (list->length - index) * sizeof(Value));
    list->items[index] = admitted;
    list->length++;
    return VALUE_NONE;
}

// Removing and replacing items

Value list_pop(Thread *t, Value self, ssize_t index) {
    List *list = as_list(self);
    if (UNLIKELY(!index_normalize(&index, list->length))) {
        return raise_error(t, &index_error_type, list->length == 0 ? "pop from empty list" : "pop index out of range");
    }
    Value item = list->items[index];
    if (index < --list->length) {
        memmove(list->items + index, list->items + index + 1, (list->length - index) * sizeof(Value));
    }
    trim(list);
    return item;
}

// Holds the items that are leaving a list, and releases them when its scope ends.
enum { LEAVING_INLINE_COUNT = 16 };
typedef struct {
    Value *items;
    size_t count;
    Value inline_items[LEAVING_INLINE_COUNT];
} Leaving;

static void leaving_release(Leaving *leaving) {
    values_release(leaving->items, leaving->count);
    if (leaving->items && leaving->items != leaving->inline_items) memory_free(leaving->items);
}

#define LEAVING(t, name, capacity)                                                                                     \
    __attribute__((cleanup(leaving_release))) Leaving name;                                                            \
    name.count = 0;                                                                                                    \
    name.items = (capacity) <= LEAVING_INLINE_COUNT ? name.inline_items : memory_allocate((capacity) * sizeof(Value)); \
    if (!name.items) return raise_memory_error(t)

// The items to store in a list, which must not be that same list.
static Value replacement_for(Thread *t, Value self, Value iterable, const char *complaint) {
    OWNED Value items =
        TRY(same(self, iterable) ? list_to_tuple(t, self) : sequence_from_iterable(t, iterable, complaint));
    if (!is_exposed(as_object(self))) return take(&items);
    // A copy, so that the source's own numbers stay unboxed.
    return expose_stored(tuple_from_values(t, sequence_items(items), sequence_length(items)));
}

Value list_set_slice(Thread *t, Value self, ssize_t start, ssize_t stop, Value iterable) {
    OWNED Value arriving =
        is_empty(iterable) ? EMPTY_TUPLE : TRY(replacement_for(t, self, iterable, "can only assign an iterable"));
    List *list = as_list(self);
    start = MIN(MAX(start, 0), list->length);
    stop = MIN(MAX(stop, start), list->length);
    ssize_t removed = stop - start, added = sequence_length(arriving);
    if (removed == 0 && added == 0) return VALUE_NONE;
    LEAVING(t, leaving, removed);
    if (added > removed) TRY(reserve(t, list, added - removed));
    Value *gap = list->items + start;
    memcpy(leaving.items, gap, removed * sizeof(Value));
    leaving.count = removed;
    if (added != removed) memmove(gap + added, gap + removed, (list->length - stop) * sizeof(Value));
    values_copy(gap, sequence_items(arriving), added);
    list->length += added - removed;
    trim(list);
    return VALUE_NONE;
}

static Value delete_extended_slice(Thread *t, List *list, SliceRange range) {
    slice_adjust(&range, list->length);
    if (range.count == 0) return VALUE_NONE;
    size_t next = range.step > 0 ? range.start : range.start + (range.count - 1) * range.step;
    size_t stride = range.step > 0 ? range.step : -range.step;
    LEAVING(t, leaving, range.count);
    size_t kept = next;
    for (size_t i = next; i < (size_t)list->length; i++) {
        if (i == next && leaving.count < (size_t)range.count) {
            leaving.items[leaving.count++] = list->items[i];
            next += stride;
        } else {
            list->items[kept++] = list->items[i];
        }
    }
    values_reverse(leaving.items, leaving.count);
    list->length = (ssize_t)kept;
    trim(list);
    return VALUE_NONE;
}

Value list_set_extended_slice(Thread *t, Value self, SliceRange range, Value iterable) {
    List *list = as_list(self);
    if (is_empty(iterable)) return delete_extended_slice(t, list, range);
    OWNED Value arriving = TRY(replacement_for(t, self, iterable, "must assign iterable to extended slice"));
    slice_adjust(&range, list->length);
    if (sequence_length(arriving) != range.count) {
        return raise_error(t, &value_error_type, "attempt to assign sequence of size %zd to extended slice of size %zd",
                           sequence_length(arriving), range.count);
    }
    LEAVING(t, leaving, range.count);
    const Value *items = sequence_items(arriving);
    for (ssize_t i = 0; i < range.count; i++) {
        Value *slot = &list->items[range.start + i * range.step];
        leaving.items[range.count - 1 - i] = *slot;
        *slot = retain(items[i]);
    }
    leaving.count = range.count;
    return VALUE_NONE;
}

void list_reverse(Value list) { values_reverse(list_items(list), list_length(list)); }
