// Iterators over a dict's keys, values or items, in either direction.
#include "object/dict/table.h"
#include "object/iterators.h"

typedef struct {
    Object header;
    Value dict;  // Empty once exhausted.
    size_t position;
    ssize_t expected_length;  // Of the dict; -1 once it has been seen to differ, so that the error is repeated.
    ssize_t remaining;
} DictIterator;

static Value iterator_allocate(Thread *t, Type *type, Value dict, size_t position, ssize_t length, ssize_t remaining) {
    DictIterator *iterator = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, type, sizeof(DictIterator)));
    iterator->dict = retain(dict);
    iterator->position = position;
    iterator->expected_length = length;
    iterator->remaining = remaining;
    return value_of(iterator);
}

static void iterator_dispose(Object *self) {
    Value dict = ((DictIterator *)self)->dict;
    object_deallocate(SPACE_COLLECTED, self);
    release(dict);
}

static COLD Value raise_size_changed(Thread *t, DictIterator *iterator) {
    iterator->expected_length = -1;
    return raise_error(t, &runtime_error_type, "dictionary changed size during iteration");
}

static NOINLINE Value iterator_finish(Thread *t, DictIterator *iterator, bool has_surplus) {
    clear(&iterator->dict);
    return has_surplus ? raise_error(t, &runtime_error_type, "dictionary keys changed during iteration")
                       : VALUE_EXHAUSTED;
}

// Lends the next entry and gives None; or else gives VALUE_EXHAUSTED or VALUE_ERROR.
ALWAYS_INLINE Value iterator_advance(Thread *t, Value self, bool is_reversed, DictEntry *entry) {
    DictIterator *iterator = AS(DictIterator, self);
    const Dict *dict = as_dict(iterator->dict);
    if (UNLIKELY(!dict)) return VALUE_EXHAUSTED;
    if (UNLIKELY(dict->length != iterator->expected_length)) return raise_size_changed(t, iterator);
    bool is_found = is_reversed ? dict_walk_backwards(dict, &iterator->position, entry)
                                : dict_walk(dict, &iterator->position, entry);
    if (UNLIKELY(!is_found || iterator->remaining == 0)) return iterator_finish(t, iterator, is_found && !is_reversed);
    iterator->remaining--;
    return VALUE_NONE;
}

// The same for the usual turn, which has no hole to pass and nothing to complain of; false for any other.
ALWAYS_INLINE bool iterator_step(Value self, bool is_reversed, DictEntry *entry) {
    DictIterator *iterator = AS(DictIterator, self);
    const Dict *dict = as_dict(iterator->dict);
    if (UNLIKELY(!dict || dict->instance || dict->length != iterator->expected_length)) return false;
    size_t index = iterator->position - is_reversed;
    if (UNLIKELY(iterator->remaining == 0 || index >= dict->table->used || index < dict->first)) return false;
    *entry = dict->table->entries[index];
    if (UNLIKELY(is_empty(entry->key))) return false;
    iterator->position = index + !is_reversed;
    iterator->remaining--;
    return true;
}

static NOINLINE Value iterator_next_slowly(Thread *t, Value self, DictPart part, bool is_reversed) {
    DictEntry entry = {0};
    Value outcome = iterator_advance(t, self, is_reversed, &entry);
    return is_none(outcome) ? dict_entry_part(t, entry, part) : outcome;
}

ALWAYS_INLINE Value iterator_next(Thread *t, Value self, DictPart part, bool is_reversed) {
    DictEntry entry;
    if (iterator_step(self, is_reversed, &entry)) return dict_entry_part(t, entry, part);
    return iterator_next_slowly(t, self, part, is_reversed);
}

static NOINLINE Value next_pair_slowly(Thread *t, Value iterator, Value *key, Value *value) {
    DictEntry entry = {0};
    Value outcome = iterator_advance(t, iterator, false, &entry);
    if (!is_none(outcome)) return outcome;
    *key = retain(entry.key);
    *value = retain(entry.value);
    return VALUE_NONE;
}

Value dict_iterator_next_pair(Thread *t, Value iterator, Value *key, Value *value) {
    DictEntry entry;
    if (!iterator_step(iterator, false, &entry)) return next_pair_slowly(t, iterator, key, value);
    *key = retain(entry.key);
    *value = retain(entry.value);
    return VALUE_NONE;
}

static Value iterator_length_hint(Thread *t, Value self, const Arg *args) {
    const DictIterator *iterator = AS(DictIterator, self);
    bool is_valid = !is_empty(iterator->dict) && dict_length(iterator->dict) == iterator->expected_length;
    return small_int(is_valid ? iterator->remaining : 0);
}

static Value iterator_reduce(Thread *t, Value self, const Arg *args) {
    const DictIterator *iterator = AS(DictIterator, self);
    return iterator_reduce_to_list(t, iterator_allocate(t, type_of(self), iterator->dict, iterator->position,
                                                        iterator->expected_length, iterator->remaining));
}

static const Method iterator_methods[] = {
    LENGTH_HINT_METHOD(iterator_length_hint), REDUCE_METHOD(iterator_reduce), {0}};

#define DICT_ITERATOR_TYPE(variable, type_name, part, is_reversed)                                            \
    static Value variable##_next(Thread *t, Value self) { return iterator_next(t, self, part, is_reversed); } \
    static TypeTable variable##_table = {.fields = FIELDS(DictIterator, dict, dict),                          \
                                         .dispose = iterator_dispose,                                         \
                                         .methods = iterator_methods,                                         \
                                         .iter = iter_self,                                                   \
                                         .next = variable##_next};                                            \
    STATIC_TYPE(variable, .name = type_name, .basic_size = sizeof(DictIterator), .flags = TYPE_COLLECTED,     \
                .table = &variable##_table)

DICT_ITERATOR_TYPE(dict_key_iterator_type, "dict_keyiterator", DICT_KEYS, false);
DICT_ITERATOR_TYPE(dict_value_iterator_type, "dict_valueiterator", DICT_VALUES, false);
DICT_ITERATOR_TYPE(dict_item_iterator_type, "dict_itemiterator", DICT_ITEMS, false);
DICT_ITERATOR_TYPE(dict_reverse_key_iterator_type, "dict_reversekeyiterator", DICT_KEYS, true);
DICT_ITERATOR_TYPE(dict_reverse_value_iterator_type, "dict_reversevalueiterator", DICT_VALUES, true);
DICT_ITERATOR_TYPE(dict_reverse_item_iterator_type, "dict_reverseitemiterator", DICT_ITEMS, true);

Value dict_iterator_new(Thread *t, Value dict, DictPart part, bool is_reversed) {
    static Type *const types[][2] = {
        [DICT_KEYS] = {&dict_key_iterator_type, &dict_reverse_key_iterator_type},
        [DICT_VALUES] = {&dict_value_iterator_type, &dict_reverse_value_iterator_type},
        [DICT_ITEMS] = {&dict_item_iterator_type, &dict_reverse_item_iterator_type},
    };
    size_t position = is_reversed ? dict_extent(as_dict(dict)) : 0;
    return iterator_allocate(t, types[part][is_reversed], dict, position, dict_length(dict), dict_length(dict));
}
