// Dicts, which keep their keys in order of insertion (dict/table.h has the table), and mapping proxies.
// These functions accept an instance of any subclass and ignore what it overrides.
#pragma once
#include "object/heap.h"
#include "object/type.h"

typedef struct {
    Object header;
    ssize_t length;
    struct DictTable *table;  // Never NULL: dicts with no entries, and views, share one empty table.
    Object *instance;         // The instance whose slots a view shows (instance.h), not owned; or NULL.
    uint32_t layout;          // See dict_layout.
    uint32_t first;           // No entry before this one is in use.
} Dict;
PUBLIC_OFFSET(Dict, length, 16);
PUBLIC_SIZE(Dict, 48);

extern Type dict_type, dict_keys_type, dict_values_type, dict_items_type, mapping_proxy_type;
extern Type dict_key_iterator_type, dict_value_iterator_type, dict_item_iterator_type;

ALWAYS_INLINE bool is_dict(Value v) { return has_type_flag(v, TYPE_DICT_SUBCLASS); }
ALWAYS_INLINE bool is_exact_dict(Value v) { return has_type(v, &dict_type); }
ALWAYS_INLINE Dict *as_dict(Value v) { return AS(Dict, v); }
ALWAYS_INLINE ssize_t dict_length(Value v) { return as_dict(v)->length; }

Value dict_new(Thread *t);
// An empty dict with room for `count` keys.
Value dict_new_sized(Thread *t, size_t count);
// Gives a dict that has never had a key room for `count` of them; any other is left as it is.
Value dict_expect(Thread *t, Value dict, size_t count);
// A dict of `count` pairs: keys[i * stride] and values[i * stride].
Value dict_from_pairs(Thread *t, const Value *keys, const Value *values, size_t stride, size_t count);
// An exact dict with the same items.
Value dict_copy(Thread *t, Value dict);

// The value of `key`, borrowed; VALUE_EMPTY if it is absent; or VALUE_ERROR.
Value dict_find(Thread *t, Value dict, Value key);
// The same for a str, which is compared by its characters alone. Runs no Python code and never raises.
Value dict_find_name(Value dict, Value name);
// Where that value is kept, or NULL. The cell stays put for as long as the dict's layout lasts.
Value *dict_find_cell(Value dict, Value name);
// A number, never reused, that stays in the `layout` field until a key is added, removed or moved.
// Zero if the dict cannot have one: a view never does. From then on its changes alert its watchers (watch.h).
uint32_t dict_layout(Value dict);
// dict[key], with __missing__ and KeyError.
Value dict_get_item(Thread *t, Value dict, Value key);
Value dict_contains(Thread *t, Value dict, Value key);

Value dict_set(Thread *t, Value dict, Value key, Value value);
// Under an interned str. Consumes `value` and passes on an error, so a call that makes it can stand as the argument.
Value dict_set_owned(Thread *t, Value dict, const char *name, Value value);
// The value of `key`, which is first set to `fallback` if it is absent.
Value dict_set_default(Thread *t, Value dict, Value key, Value fallback);
// Raises KeyError if `key` is absent.
Value dict_delete(Thread *t, Value dict, Value key);
// Removes `key` and gives its value; or VALUE_EMPTY if it is absent.
Value dict_pop(Thread *t, Value dict, Value key);
// Removes the last or the first item of a dict that is not empty, and gives it as a pair.
Value dict_pop_item(Thread *t, Value dict, bool from_end);
// Makes `key` the last or the first, and says whether it had to move. Raises KeyError if it is absent.
Value dict_move_to_end(Thread *t, Value dict, Value key, bool to_last);
// Spares walks from the end the passing of what has been removed there. An iterator could tell that it was called.
void dict_forget_last_holes(Value dict);
Value dict_clear(Thread *t, Value dict);

// For compiled code. These run no Python code and never raise, but may give VALUE_NOT_PLAIN (equality.h). The second
// gives the value that it has replaced, owned; or VALUE_EMPTY.
Value dict_find_plainly(Value dict, Value key);
Value dict_set_plainly(Value dict, Value key, Value value);

// For a caller that already has the key's hash.
Value dict_find_hashed(Thread *t, Value dict, Value key, Hash hash);
// Stores where the value is kept, or NULL. The cell lasts until Python code runs.
Value dict_locate(Thread *t, Value dict, Value key, Hash hash, Value **cell);
Value dict_set_hashed(Thread *t, Value dict, Value key, Hash hash, Value value);
Value dict_pop_hashed(Thread *t, Value dict, Value key, Hash hash);

// Lends the next item; `*position` starts at zero. Safe whatever happens to the dict between calls.
//
//     Value key, value;
//     for (size_t position = 0; dict_next(dict, &position, &key, &value);) ...
bool dict_next(Value dict, size_t *position, Value *key, Value *value);
// The hash of the key that dict_next has just lent, given the position it left.
Hash dict_hash_before(Value dict, size_t position);
// The same as dict_next, from the last item to the first; `*position` starts at SIZE_MAX.
bool dict_previous(Value dict, size_t *position, Value *key, Value *value);
// New lists.
Value dict_keys(Thread *t, Value dict);
Value dict_values(Thread *t, Value dict);
Value dict_items(Thread *t, Value dict);

// A list of what the `method` of any mapping gives: its keys, values or items.
Value mapping_list(Thread *t, Value mapping, Value method);
Value mapping_keys(Thread *t, Value mapping);
Value dict_equal(Thread *t, Value left, Value right);
Value dict_repr(Thread *t, Value dict);
// The class method `fromkeys`, given (iterable, value).
Value dict_from_keys(Thread *t, Value type, const Arg *args);

typedef enum {
    MERGE_OVERRIDE,
    MERGE_KEEP,
    MERGE_REFUSE,  // Raises KeyError(key), for a call's repeated keyword.
} MergeRule;
// Adds the items of `mapping`. Raises AttributeError if that has no keys().
Value dict_merge(Thread *t, Value dict, Value mapping, MergeRule rule);
// dict.update(source), where `source` is a mapping or an iterable of pairs.
Value dict_update(Thread *t, Value dict, Value source);

typedef enum { DICT_KEYS, DICT_VALUES, DICT_ITEMS } DictPart;
Value dict_iterator_new(Thread *t, Value dict, DictPart part, bool is_reversed);
// Advances an iterator of dict_item_iterator_type without making a tuple. The key and value are owned.
// Gives VALUE_NONE, VALUE_EXHAUSTED or VALUE_ERROR.
Value dict_iterator_next_pair(Thread *t, Value iterator, Value *key, Value *value);

// Views of instances. A view shows the slots' values to the collector but does not release them when it dies.
Value dict_new_view(Thread *t, Object *instance);
// MOVES the slots' references into a table of the dict's own: unless this fails, the instance must forget them.
Value dict_end_view(Thread *t, Value dict);

// What keys(), values() and items() give.
typedef struct {
    Object header;
    Value dict;
} DictView;

// `type` is dict_keys_type, dict_values_type, dict_items_type or one derived from them.
Value dict_view_new(Thread *t, Type *type, Value dict);

typedef struct {
    Object header;
    Value mapping;
} MappingProxy;

Value mapping_proxy_new(Thread *t, Value mapping);
// Gives up the room for more keys, in a dict that is unlikely to get any.
void dict_trim(Value dict);
