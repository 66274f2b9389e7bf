// dict, OrderedDict, mapping proxies and sets. Their tables are private, so a key or value is boxed in place only when
// a reference to it is lent.
#include "capi/values/values.h"
#include "modules/collections/collections.h"
#include "object/dict/table.h"
#include "object/int/limbs.h"
#include "object/list.h"
#include "object/set/table.h"

ALWAYS_INLINE bool holds_dict(PyObject *object) { return object && is_dict(value_of(object)); }

API PyObject *PyDict_New(void) { return to_c(dict_new(current_thread)); }

API PyObject *_PyDict_NewPresized(Py_ssize_t count) {
    enum { LARGEST_GUESS = 1 << 17 };  // The count may come from untrusted data.
    return to_c(dict_new_sized(current_thread, MAX(MIN(count, LARGEST_GUESS), 0)));
}

API Py_ssize_t PyDict_Size(PyObject *dict) {
    EXPECT(-1, holds_dict(dict));
    return dict_length(value_of(dict));
}

#define WHOLE_DICT_FUNCTION(name, function)                    \
    API PyObject *name(PyObject *dict) {                       \
        EXPECT(NULL, holds_dict(dict));                        \
        return to_c(function(current_thread, value_of(dict))); \
    }
WHOLE_DICT_FUNCTION(PyDict_Copy, dict_copy)
WHOLE_DICT_FUNCTION(PyDict_Keys, dict_keys)
WHOLE_DICT_FUNCTION(PyDict_Values, dict_values)
WHOLE_DICT_FUNCTION(PyDict_Items, dict_items)

// Finding

// Compiled code may hold a large int as a constant, and must let go of it before a box takes its place.
ALWAYS_INLINE PyObject *lend_cell(Dict *dict, Value key, Value *cell) {
    if (LIKELY(crosses_freely(*cell))) return as_object(*cell);
    if (UNLIKELY(is_big_int(*cell))) dict_note_new_value(dict, key);
    return lend(cell);
}

ALWAYS_INLINE PyObject *lend_hashed(PyObject *dict, Value key, Hash hash) {
    EXPECT(NULL, holds_dict(dict));
    Value *cell;
    TRY_OR(NULL, dict_locate(current_thread, value_of(dict), key, hash, &cell));
    return cell ? lend_cell((Dict *)dict, key, cell) : NULL;
}

ALWAYS_INLINE PyObject *lend_item(PyObject *dict, Value key) {
    Hash hash;
    TRY_OR(NULL, hash_quickly(current_thread, key, &hash));
    return lend_hashed(dict, key, hash);
}

API PyObject *PyDict_GetItemWithError(PyObject *dict, PyObject *key) { return lend_item(dict, from_c(key)); }
API_ALIAS(_PyDict_GetItemWithError, PyDict_GetItemWithError);

API PyObject *_PyDict_GetItem_KnownHash(PyObject *dict, PyObject *key, Py_hash_t hash) {
    return lend_hashed(dict, from_c(key), hash);
}

API PyObject *_PyDict_GetItemStringWithError(PyObject *dict, const char *text) {
    OWNED Value key = TRY_OR(NULL, str_from_c(current_thread, text));
    return lend_item(dict, key);
}

API PyObject *_PyDict_GetItemIdWithError(PyObject *dict, _Py_Identifier *identifier) {
    PyObject *key = _PyUnicode_FromId(identifier);
    return key ? lend_item(dict, value_of(key)) : NULL;
}

// These two drop any exception of their own, and keep one that was pending.

API PyObject *PyDict_GetItem(PyObject *dict, PyObject *key) {
    Value pending = error_take(current_thread);
    PyObject *value = lend_item(dict, from_c(key));
    error_restore(current_thread, pending);
    return value;
}

API PyObject *PyDict_GetItemString(PyObject *dict, const char *key) {
    Value pending = error_take(current_thread);
    PyObject *value = _PyDict_GetItemStringWithError(dict, key);
    error_restore(current_thread, pending);
    return value;
}

API int PyDict_Contains(PyObject *dict, PyObject *key) {
    return answer_to_c(dict_contains(current_thread, value_of(dict), from_c(key)));
}

API int _PyDict_Contains_KnownHash(PyObject *dict, PyObject *key, Py_hash_t hash) {
    return !is_empty(TRY_OR(-1, dict_find_hashed(current_thread, value_of(dict), from_c(key), hash)));
}

// Walking

// A box makes its key slower to find, so a key whose box is immortal stays as it is.
static PyObject *lend_key(Dict *dict, size_t index, Value key) {
    if (!is_small_int(key)) return lend(&dict->table->entries[index].key);
    HELD PyObject *box = new_reference(key);
    if (!box || is_immortal(box)) return box;
    TRY_OR(NULL, dict_keep_hashes(current_thread, dict));
    dict->table->entries[index].key = retain(value_of(box));
    return box;
}

// A serialiser walks many small dicts in the order that they were made, which is that of their tables in the heap.
ALWAYS_INLINE void prefetch_later_tables(const Dict *dict) {
    enum { PREFETCH_DISTANCE = 1024 };
    __builtin_prefetch((const void *)((uintptr_t)dict->table + PREFETCH_DISTANCE));
}

API int PyDict_Next(PyObject *object, Py_ssize_t *position, PyObject **key, PyObject **value) {
    Dict *dict = (Dict *)object;
    DictEntry entry;
    if (!holds_dict(object) || *position < 0 || !dict_walk(dict, (size_t *)position, &entry)) return false;
    size_t index = *position - 1;
    if (index == 0) prefetch_later_tables(dict);
    if (key && !(*key = crosses_freely(entry.key) ? as_object(entry.key) : lend_key(dict, index, entry.key))) {
        return false;
    }
    if (!value) return true;
    *value = as_object(entry.value);
    if (crosses_freely(entry.value)) return true;
    Value *cell = dict->instance ? instance_slot_at(dict->instance, index) : &dict->table->entries[index].value;
    *value = lend_cell(dict, dict_entry_at(dict, index).key, cell);
    return *value != NULL;
}

API int _PyDict_Next(PyObject *dict, Py_ssize_t *position, PyObject **key, PyObject **value, Py_hash_t *hash) {
    if (!PyDict_Next(dict, position, key, value)) return false;
    if (hash) *hash = dict_hash_before(value_of(dict), *position);
    return true;
}

// Changing

API int PyDict_SetItem(PyObject *dict, PyObject *key, PyObject *value) {
    EXPECT(-1, holds_dict(dict));
    return status_to_c(dict_set(current_thread, value_of(dict), from_c(key), stored_from_c(value)));
}

API int _PyDict_SetItem_KnownHash(PyObject *dict, PyObject *key, PyObject *value, Py_hash_t hash) {
    EXPECT(-1, holds_dict(dict));
    return status_to_c(dict_set_hashed(current_thread, value_of(dict), from_c(key), hash, stored_from_c(value)));
}

API int PyDict_SetItemString(PyObject *dict, const char *key, PyObject *value) {
    EXPECT(-1, holds_dict(dict));
    return status_to_c(dict_set_owned(current_thread, value_of(dict), key, retain(stored_from_c(value))));
}

API PyObject *PyDict_SetDefault(PyObject *dict, PyObject *key, PyObject *fallback) {
    EXPECT(NULL, holds_dict(dict));
    OWNED Value value =
        TRY_OR(NULL, dict_set_default(current_thread, value_of(dict), from_c(key), kept_from_c(fallback)));
    return same(value, value_of(fallback)) ? fallback : lend_item(dict, from_c(key));
}

API int PyDict_DelItem(PyObject *dict, PyObject *key) {
    EXPECT(-1, holds_dict(dict));
    return status_to_c(dict_delete(current_thread, value_of(dict), from_c(key)));
}

API int _PyDict_DelItem_KnownHash(PyObject *dict, PyObject *key, Py_hash_t hash) { return PyDict_DelItem(dict, key); }

API int PyDict_DelItemString(PyObject *dict, const char *text) {
    OWNED Value key = TRY_OR(-1, str_from_c(current_thread, text));
    return PyDict_DelItem(dict, as_object(key));
}

API PyObject *_PyDict_Pop(PyObject *dict, PyObject *key, PyObject *fallback) {
    Value value = dict_pop(current_thread, value_of(dict), from_c(key));
    if (!is_empty(value)) return to_c(value);
    return to_c(fallback ? retain(value_of(fallback)) : raise_with(current_thread, &key_error_type, from_c(key)));
}

API void PyDict_Clear(PyObject *dict) {
    if (holds_dict(dict)) status_to_c(dict_clear(current_thread, value_of(dict)));
}

API int _PyDict_MergeEx(PyObject *dict, PyObject *mapping, int manner) {
    static const MergeRule rules[] = {MERGE_KEEP, MERGE_OVERRIDE, MERGE_REFUSE};
    EXPECT(-1, holds_dict(dict) && mapping && (size_t)manner < COUNT_OF(rules));
    return status_to_c(dict_merge(current_thread, value_of(dict), from_c(mapping), rules[manner]));
}

API int PyDict_Merge(PyObject *dict, PyObject *mapping, int overrides) {
    return _PyDict_MergeEx(dict, mapping, overrides != 0);
}

API int PyDict_Update(PyObject *dict, PyObject *mapping) { return PyDict_Merge(dict, mapping, true); }

API int PyDict_MergeFromSeq2(PyObject *dict, PyObject *pairs, int overrides) {
    Thread *t = current_thread;
    // Through a list, so that a `keys` attribute is not taken to mean a mapping.
    OWNED Value list = TRY_OR(-1, list_from_iterable(t, from_c(pairs)));
    if (overrides) return status_to_c(dict_update(t, value_of(dict), list));
    for (ssize_t i = 0; i < list_length(list); i++) {
        OWNED Value pair = TRY_OR(-1, list_slice(t, list, i, i + 1));
        OWNED Value single = TRY_OR(-1, dict_new(t));
        TRY_OR(-1, dict_update(t, single, pair));
        TRY_OR(-1, dict_merge(t, value_of(dict), single, MERGE_KEEP));
    }
    return 0;
}

// Relatives

API PyObject *PyDictProxy_New(PyObject *mapping) {
    return to_c(CALL(current_thread, value_of(&mapping_proxy_type), from_c(mapping)));
}

API PyObject *PyODict_New(void) {
    return to_c(call_vector(current_thread, value_of(&ordered_dict_type), NULL, 0, VALUE_EMPTY));
}

// An OrderedDict's order is that of its dict.
API_ALIAS(PyODict_SetItem, PyDict_SetItem);
API_ALIAS(PyODict_DelItem, PyDict_DelItem);

// Sets

API PyObject *PySet_New(PyObject *iterable) { return to_c(set_from_iterable(current_thread, from_c(iterable))); }

API PyObject *PyFrozenSet_New(PyObject *iterable) {
    return to_c(frozenset_from_iterable(current_thread, from_c(iterable)));
}

API Py_ssize_t PySet_Size(PyObject *set) {
    EXPECT(-1, is_any_set(value_of(set)));
    return set_length(value_of(set));
}

// Unlike `in` and `discard`, these do not take a set for the frozenset that it equals.

API int PySet_Contains(PyObject *set, PyObject *key) {
    EXPECT(-1, is_exact_set(value_of(set)) || is_any_set(value_of(set)));
    if (is_exact_str(value_of(key))) return answer_to_c(set_contains(current_thread, value_of(set), value_of(key)));
    SetEntry entry = {from_c(key)};
    TRY_OR(-1, hash_quickly(current_thread, entry.key, &entry.hash));
    return answer_to_c(set_contains_hashed(current_thread, value_of(set), entry));
}

API int PySet_Discard(PyObject *set, PyObject *key) {
    EXPECT(-1, is_set(value_of(set)));
    SetEntry entry = {from_c(key)};
    TRY_OR(-1, hash_quickly(current_thread, entry.key, &entry.hash));
    return answer_to_c(set_discard_hashed(current_thread, value_of(set), entry));
}

API int PySet_Add(PyObject *set, PyObject *key) {
    EXPECT(-1, is_set(value_of(set)) || (is_frozenset(value_of(set)) && set->count == 1));
    return status_to_c(set_add(current_thread, value_of(set), from_c(key)));
}

API int _PySet_Update(PyObject *set, PyObject *iterable) {
    EXPECT(-1, is_set(value_of(set)));
    return status_to_c(set_update(current_thread, value_of(set), from_c(iterable)));
}

API PyObject *PySet_Pop(PyObject *set) {
    EXPECT(NULL, is_set(value_of(set)));
    return to_c(set_pop(current_thread, value_of(set)));
}

API int PySet_Clear(PyObject *set) {
    EXPECT(-1, is_set(value_of(set)));
    set_clear(value_of(set));
    return 0;
}

API int _PySet_NextEntry(PyObject *set, Py_ssize_t *position, PyObject **key, Py_hash_t *hash) {
    EXPECT(-1, is_any_set(value_of(set)));
    SetEntry entry;
    if (!set_walk(value_of(set), (size_t *)position, &entry)) return false;
    *hash = entry.hash;
    *key = lend(&((Set *)set)->entries[*position - 1].key);
    return *key ? true : -1;
}
