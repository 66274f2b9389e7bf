// What is done to all of a dict's items at once: listing, copying, merging, comparing and showing them.
#include "object/attribute.h"
#include "object/dict/table.h"
#include "object/error.h"
#include "object/iterators.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str_builder.h"

// Listing

bool dict_next(Value dict, size_t *position, Value *key, Value *value) {
    DictEntry entry;
    if (!dict_walk(as_dict(dict), position, &entry)) return false;
    *key = entry.key;
    *value = entry.value;
    return true;
}

bool dict_previous(Value dict, size_t *position, Value *key, Value *value) {
    DictEntry entry;
    if (!dict_walk_backwards(as_dict(dict), position, &entry)) return false;
    *key = entry.key;
    *value = entry.value;
    return true;
}

Hash dict_hash_before(Value self, size_t position) {
    const Dict *dict = as_dict(self);
    return dict->instance ? str_hash(dict_entry_at(dict, position - 1).key) : table_hash_at(dict->table, position - 1);
}

ALWAYS_INLINE Value list_parts(Thread *t, Value dict, DictPart part) {
    List *list = TRY_ALLOCATE(t, list_allocate(dict_length(dict)));
    OWNED Value result = value_of(list);
    list->length = 0;
    DictEntry entry;
    for (size_t position = 0; dict_walk(as_dict(dict), &position, &entry); list->length++) {
        list->items[list->length] = TRY(dict_entry_part(t, entry, part));
    }
    return take(&result);
}

Value dict_keys(Thread *t, Value dict) { return list_parts(t, dict, DICT_KEYS); }
Value dict_values(Thread *t, Value dict) { return list_parts(t, dict, DICT_VALUES); }
Value dict_items(Thread *t, Value dict) { return list_parts(t, dict, DICT_ITEMS); }

// Copying and merging

// Fills a dict that is empty and not a view. The keys are known to differ, so none is compared.
static Value fill_from(Thread *t, Dict *dict, Value source) {
    dict_announce(dict, DICT_CLONED, source, VALUE_EMPTY);
    const Dict *from = as_dict(source);
    const DictTable *model = from->table;
    bool is_compact = !from->instance && (size_t)from->length * 2 > capacity_for_mask(model->mask);
    bool is_small = !from->instance && model->mask <= SMALLEST_MASK;
    DictTable *table;
    if (is_compact || is_small) {
        table = TRY_ALLOCATE(t, table_clone(model));
        dict->first = from->first;
    } else {
        table = TRY_ALLOCATE(t, table_new(from->length, model->keeps_hashes));
        DictEntry entry;
        for (size_t position = 0; dict_walk(from, &position, &entry);) {
            Hash hash = dict_hash_before(source, position);
            table_append(table, (DictEntry){retain(entry.key), retain(entry.value)}, hash);
        }
        dict->first = 0;
    }
    table_free(dict->table);
    dict->table = table;
    dict->length = from->length;
    return VALUE_NONE;
}

Value dict_copy(Thread *t, Value dict) {
    OWNED Value copy = TRY(dict_new(t));
    if (dict_length(dict) > 0) TRY(fill_from(t, as_dict(copy), dict));
    return take(&copy);
}

// Whether to go on and store a key, given whether the dict has it.
static Value merge_admits(Thread *t, Value key, bool is_present, MergeRule rule) {
    return is_present && rule == MERGE_REFUSE ? raise_with(t, &key_error_type, key) : bool_from(!is_present);
}

static Value merge_entry(Thread *t, Value dict, DictEntry entry, Hash hash, MergeRule rule) {
    if (rule == MERGE_OVERRIDE) return dict_set_hashed(t, dict, entry.key, hash, entry.value);
    OWNED Value key = retain(entry.key);
    OWNED Value value = retain(entry.value);
    bool is_present = !is_empty(TRY(dict_find_hashed(t, dict, key, hash)));
    return TRY_TEST(merge_admits(t, key, is_present, rule)) ? dict_set_hashed(t, dict, key, hash, value) : VALUE_NONE;
}

static Value merge_dict(Thread *t, Value self, Value source, MergeRule rule) {
    Dict *dict = as_dict(self);
    const Dict *from = as_dict(source);
    if (dict == from || from->length == 0) return VALUE_NONE;
    if (!dict->instance) {
        if (dict->length == 0) return fill_from(t, dict, source);
        if (from->length > dict->length && from->length > dict->table->room) {
            bool keeps_hashes = dict->table->keeps_hashes || from->table->keeps_hashes;
            TRY(dict_rebuild(t, dict, dict->length + from->length, 0, keeps_hashes));
        }
    }
    size_t extent = dict_extent(from);
    DictEntry entry;
    for (size_t position = 0; dict_walk(from, &position, &entry);) {
        TRY(merge_entry(t, self, entry, dict_hash_before(source, position), rule));
        if (dict_extent(from) != extent) return raise_error(t, &runtime_error_type, "dict mutated during update");
    }
    return VALUE_NONE;
}

Value mapping_list(Thread *t, Value mapping, Value method) {
    OWNED Value part = TRY(CALL_METHOD(t, mapping, method));
    if (is_exact_list(part)) return take(&part);
    OWNED Value iterator = iter_open(t, part);
    if (!is_error(iterator)) return list_from_iterable(t, iterator);
    if (!error_catch(t, &type_error_type)) return VALUE_ERROR;
    return raise_error(t, &type_error_type, "%T.%U() returned a non-iterable (type %T)", mapping, method, part);
}

Value mapping_keys(Thread *t, Value mapping) {
    return is_exact_dict(mapping) ? dict_keys(t, mapping) : mapping_list(t, mapping, NAME(keys));
}

static Value merge_mapping(Thread *t, Value dict, Value mapping, MergeRule rule) {
    OWNED Value keys = TRY(mapping_keys(t, mapping));
    for (ssize_t i = 0; i < list_length(keys); i++) {
        OWNED Value key = retain(list_items(keys)[i]);
        bool is_present = rule != MERGE_OVERRIDE && TRY_TEST(dict_contains(t, dict, key));
        if (!TRY_TEST(merge_admits(t, key, is_present, rule))) continue;
        OWNED Value value = TRY(item_get(t, mapping, key));
        TRY(dict_set(t, dict, key, value));
    }
    return VALUE_NONE;
}

Value dict_merge(Thread *t, Value dict, Value mapping, MergeRule rule) {
    bool iterates_plainly = is_dict(mapping) && table_of(mapping)->iter == dict_type.table->iter;
    return iterates_plainly ? merge_dict(t, dict, mapping, rule) : merge_mapping(t, dict, mapping, rule);
}

static Value merge_pair(Thread *t, Value dict, Value element, ssize_t number) {
    OWNED Value pair = sequence_from_iterable(t, element, NULL);
    if (is_error(pair)) {
        if (!error_catch(t, &type_error_type)) return VALUE_ERROR;
        return raise_error(t, &type_error_type, "cannot convert dictionary update sequence element #%zd to a sequence",
                           number);
    }
    if (sequence_length(pair) != 2) {
        return raise_error(t, &value_error_type,
                           "dictionary update sequence element #%zd has length %zd; 2 is required", number,
                           sequence_length(pair));
    }
    OWNED Value key = retain(sequence_items(pair)[0]);
    OWNED Value value = retain(sequence_items(pair)[1]);
    return dict_set(t, dict, key, value);
}

static Value merge_zipped(Thread *t, Value dict, Value zip) {
    for (Value pair[2]; !is_exhausted(TRY(zip_next_items(t, zip, pair)));) {
        OWNED Value key = pair[0];
        OWNED Value value = pair[1];
        TRY(dict_set(t, dict, key, value));
    }
    return VALUE_NONE;
}

Value dict_update(Thread *t, Value dict, Value source) {
    if (is_exact_dict(source)) return merge_dict(t, dict, source, MERGE_OVERRIDE);
    if (has_type(source, &zip_type) && tuple_length(AS(Zip, source)->iterators) == 2) {
        return merge_zipped(t, dict, source);
    }
    OWNED Value keys_method = TRY(attribute_find(t, source, NAME(keys)));
    if (!is_empty(keys_method)) return dict_merge(t, dict, source, MERGE_OVERRIDE);
    OWNED Value iterator = TRY(iter_open(t, source));
    ssize_t number = 0;
    FOR_EACH(t, element, iterator) TRY(merge_pair(t, dict, element, number++));
    return VALUE_NONE;
}

// Comparing and showing

Value dict_equal(Thread *t, Value left, Value right) {
    if (dict_length(left) != dict_length(right)) return VALUE_FALSE;
    DictEntry entry;
    for (size_t position = 0; dict_walk(as_dict(left), &position, &entry);) {
        OWNED Value key = retain(entry.key);
        OWNED Value value = retain(entry.value);
        Value other = TRY(dict_find_hashed(t, right, key, dict_hash_before(left, position)));
        if (is_empty(other) || !TRY_TEST(equal_quickly(t, value, other))) return VALUE_FALSE;
    }
    return VALUE_TRUE;
}

static Value repr_entries(Thread *t, Value dict) {
    STR_BUILDER(out);
    str_builder_append_char(&out, '{');
    DictEntry entry;
    for (size_t position = 0, count = 0; dict_walk(as_dict(dict), &position, &entry); count++) {
        OWNED Value key = retain(entry.key);
        OWNED Value value = retain(entry.value);
        if (count > 0) str_builder_append_ascii(&out, ", ", 2);
        TRY(str_builder_append_repr(t, &out, key));
        str_builder_append_ascii(&out, ": ", 2);
        TRY(str_builder_append_repr(t, &out, value));
    }
    str_builder_append_char(&out, '}');
    return str_builder_finish(t, &out);
}

Value dict_repr(Thread *t, Value dict) {
    if (TRY_TEST(repr_enter(t, dict))) return str_from_c(t, "{...}");
    Value text = repr_entries(t, dict);
    repr_leave(t, dict);
    return text;
}
