// The items of lists, tuples, bytes, strs and dicts.
#include "jit/lowering/lowering.h"
#include "object/dict/table.h"
#include "object/slice.h"

static bool is_immutable(const Type *type) { return type == &tuple_type || type == &str_type || type == &bytes_type; }

// All the built-in sequences, and dicts, keep their length where a tuple does.
Ref read_length(Builder *b, Ref sized) {
    Value known = literal_of(b, sized);
    if (!is_empty(known) && is_immutable(type_of(known))) return literal(b, small_int(sequence_length(known)));
    if (is_virtual(b, sized) || !is_immutable(known_type(b, sized))) {
        return raw_field_read(b, sized, offsetof(Tuple, length), ANY_LENGTH);
    }
    return tagged(b, load_fixed(b, sized, FIELD(Tuple, length)), ANY_LENGTH);
}

// The right operand as an index into the left. The guess is that one that is not a constant is not negative.
static Ref checked_index(Builder *b) {
    Ref index = untagged(b, right(b)), length = untagged(b, read_length(b, left(b)));
    if (!span_of(b, right(b)).is_natural && (node_is_constant(node_of(b, index)) || !may_guess(b))) {
        index = select_if(b, IF_LESS, index, word(b, 0), operate(b, NODE_ADD, length, index), index);
        guard(b, IF_BELOW, index, length);
        return index;
    }
    guard(b, IF_BELOW, index, length);
    known_to_satisfy(b, right(b), facts_of_int(ANY_LENGTH));
    return index;
}

static Ref value_at(Builder *b, Ref items, int64_t offset, Ref index) {
    return known_as(b, load_item(b, items, offset, sizeof(Value), index), MAY_BE_PRESENT);
}

// Lists

static void guard_unexposed(Builder *b, Ref list) {
    if (may_meet_extensions(b)) guard(b, IF_NO_BITS, load_fixed(b, list, MARKS_OFFSET, 1), word(b, MARK_EXPOSED));
}

void lower_list_item(Builder *b) {
    Ref index = checked_index(b);
    lend(b, value_at(b, LOAD(b, left(b), List, items), 0, index));
}

void lower_set_list_item(Builder *b) {
    Ref item = operand_boxed(b, b->third), index = checked_index(b);
    guard_unexposed(b, left(b));
    Ref items = LOAD(b, left(b), List, items), old = value_at(b, items, 0, index);
    guess_old_value(b, old, item);
    store_item(b, items, sizeof(Value), index, operand_take(b, &b->third));
    let_go(b, counted(old));
}

static size_t make_room_in(Value list) { return list_make_room(as_list(list)); }

void lower_append(Builder *b, Ref list, Operand *item) {
    operand_boxed(b, *item);
    guard_unexposed(b, list);
    Ref length = LOAD(b, list, List, length);
    Fork fork = fork_begin(b);
    fork_switch(b, &fork, NO_REF, fork_aside(b, IF_NOT_LESS, length, load_afresh(b, list, FIELD(List, capacity))));
    guard_outcome(b, EXIT_PLANNED, call_leaf(b, make_room_in, REFS(list)), VALUE_EMPTY);
    fork_end(b, &fork, NO_REF);
    forget_field(b, offsetof(List, items));
    store_item(b, LOAD(b, list, List, items), sizeof(Value), length, operand_take(b, item));
    STORE(b, list, List, length, plus(b, length, 1));
    lend(b, literal(b, VALUE_NONE));
}

// The interpreter polls at such a call, so a collection that making the item has asked for must not come later.
void lower_call_of_append(Builder *b, Ref list, Operand *item) {
    if (kinds_of(b, operand_boxed(b, *item)) & MAY_BE_OBJECT) guard_no_interrupt(b);
    lower_append(b, list, item);
}

// The runtime may shrink the list.
void lower_pop(Builder *b, Ref list) {
    Ref item = call_leaf(b, list_pop, REFS(thread_pointer(b), list, word(b, -1)));
    forget_field(b, offsetof(List, length));
    forget_field(b, offsetof(List, items));
    forget_items(b);
    take_leaf_result(b, item);
}

// Tuples, bytes and strs

// An extension that is shown a constant tuple puts boxes in place of its numbers, but takes no object away.
void lower_tuple_item(Builder *b) {
    Ref index = checked_index(b);
    int64_t number = node_of(b, index)->constant;
    if (!node_is_constant(node_of(b, index)) || number < 0 || number > INT16_MAX) {
        lend(b, value_at(b, operand_boxed(b, b->left), offsetof(Tuple, items), index));
        return;
    }
    Value known = literal_of(b, left(b));
    bool is_known =
        !is_empty(known) && is_exact_tuple(known) && number < tuple_length(known) && !may_meet_extensions(b);
    lend(b, is_known ? literal(b, tuple_items(known)[number])
                     : field_read(b, left(b), tuple_item_offset(number), MAY_BE_PRESENT));
}

static Ref byte_at(Builder *b, Ref data, int64_t offset) { return load_item(b, data, offset, 1, checked_index(b)); }
static void lend_byte(Builder *b, Ref byte) { lend(b, tagged(b, byte, span_of_number(UINT8_MAX))); }
void lower_bytes_item(Builder *b) { lend_byte(b, byte_at(b, left(b), offsetof(Bytes, data))); }
void lower_bytearray_item(Builder *b) { lend_byte(b, byte_at(b, LOAD(b, left(b), ByteArray, data), 0)); }

void lower_set_bytearray_item(Builder *b) {
    Ref index = checked_index(b), byte = untagged(b, third(b));
    guard(b, IF_BELOW, byte, word(b, UINT8_MAX + 1));
    store_item(b, LOAD(b, left(b), ByteArray, data), 1, index, byte);
}

void guard_ascii(Builder *b, Ref str) {
    const union {
        Str str;
        uint8_t bytes[sizeof(Str)];
    } ascii = {{.is_ascii = true}};
    const int64_t flags_offset = offsetof(Str, hash) + sizeof(Hash);
    guard(b, IF_ANY_BITS, load_fixed(b, str, flags_offset, 1), word(b, ascii.bytes[flags_offset]));
}

Ref ascii_character(Builder *b, Ref code) {
    Ref offset = operate(b, NODE_MULTIPLY, code, word(b, sizeof(CharacterStr)));
    Ref character = operate(b, NODE_ADD, offset, ADDRESS(b, character_strs));
    return known_to_satisfy(b, character, (Facts){MAY_BE_STATIC, ANY_SMALL_INT, &str_type});
}

void lower_ascii_item(Builder *b) {
    guard_ascii(b, left(b));
    lend(b, ascii_character(b, byte_at(b, left(b), sizeof(Str))));
}

static size_t strs_are_equal(Value left, Value right) { return str_equal(left, right); }

// Whether it is one of the runtime's strs of one character, no two of which are equal.
static bool is_character(const Builder *b, Ref str) {
    Value known = literal_of(b, str);
    if (is_empty(known)) return kind_of(b, str) == NODE_ADD;
    return (uintptr_t)as_object(known) - (uintptr_t)character_strs < sizeof character_strs;
}

Ref are_equal_strs(Builder *b, Ref left, Ref right) {
    if (is_character(b, left) && is_character(b, right)) {
        return select_if(b, IF_EQUAL, left, right, word(b, 1), word(b, 0));
    }
    Fork fork = fork_begin(b);
    int32_t are_same = branch_off(b, IF_EQUAL, left, right);
    int32_t differ = branch_off(b, IF_NOT_EQUAL, untagged(b, read_length(b, left)), untagged(b, read_length(b, right)));
    fork_switch(b, &fork, call_leaf(b, strs_are_equal, REFS(left, right)), are_same);
    fork_switch(b, &fork, word(b, 1), differ);
    return fork_end(b, &fork, word(b, 0));
}

// Dicts and sets. The guess is that the key is of the sort whose hash and equality need no Python code.

// A wrong guess costs a compilation, so it is made only where a call would cost much: where that would make frames
// real.
bool is_likely_plain_key(Builder *b, Operand key) {
    const Type *type = known_type(b, operand_value(b, key));
    if (!may_guess(b) || expects_exceptions(b) || (type && (type->flags & TYPE_HEAP))) return false;
    return type || b->state.linked_count <= b->scope->depth || (b->loop_depth > 0 && b->is_in_tight_loop);
}

// A search keeps no reference to its key. So a tuple that has not been made need not be: its items are lent to one that
// is kept for the purpose.
static Ref key_to_search_for(Builder *b, Operand key) {
    static struct {
        Prefix prefix;
        Object header;
        Value fields[MOST_FIELDS];
    } stand_in = {.header = STATIC_HEADER(&tuple_type)};
    Ref tuple = operand_value(b, key);
    if (!is_virtual(b, tuple) || known_type(b, tuple) != &tuple_type) return boxed(b, tuple);
    int length = blueprint_of(b, tuple)->field_count - 1;
    Ref address = ADDRESS(b, &stand_in.header);
    store_unshared(b, address, FIELD(Tuple, length), word(b, length));
    for (int i = 0; i < length; i++) {
        Ref item = boxed(b, virtual_field(b, tuple, tuple_item_offset(i))->value);
        store_unshared(b, address, tuple_item_offset(i), sizeof(Value), item);
    }
    return address;
}

Ref find_in_dict(Builder *b, Operand dict, Operand key) {
    Ref wanted = key_to_search_for(b, key), searched = operand_value(b, dict);
    bool is_real = !is_virtual(b, operand_value(b, key));
    Ref found = is_real ? search_if_known(b, searched, wanted) : NO_REF;
    if (found) return found;
    found = call_leaf(b, dict_find_plainly, REFS(searched, wanted));
    guard_outcome(b, EXIT_SURPRISED, found, VALUE_NOT_PLAIN);
    if (is_real) note_searched(b, searched, wanted, found);
    return found;
}

static bool lower_dict_item(Builder *b) {
    Ref found = find_in_dict(b, b->left, b->right);
    guard_outcome(b, EXIT_RAISING, found, VALUE_EMPTY);
    lend(b, known_as(b, found, MAY_BE_PRESENT));
    return true;
}

static bool lower_dict_contains(Builder *b) {
    Ref found = find_in_dict(b, b->right, b->left);
    lend(b, test(b, IF_NOT_EQUAL, found, word(b, 0)));
    return true;
}

static bool lower_dict_store(Builder *b) {
    Ref key = operand_boxed(b, b->right), value = operand_boxed(b, b->third);
    Ref old = call_leaf(b, dict_set_plainly, REFS(left(b), key, value));
    guard_outcome(b, EXIT_SURPRISED, old, VALUE_NOT_PLAIN);
    forget_field(b, offsetof(Dict, length));
    let_go(b, counted(old));
    return true;
}

static bool lower_set_contains(Builder *b) {
    Ref key = key_to_search_for(b, b->left);
    Ref answer = call_leaf(b, set_contains_plainly, REFS(operand_boxed(b, b->right), key));
    guard_outcome(b, EXIT_SURPRISED, answer, VALUE_NOT_PLAIN);
    lend(b, known_as(b, answer, MAY_BE_BOOL));
    return true;
}

// Dicts with constant keys. Where each key goes is worked out now, by making such a dict.

enum { MOST_CONSTANT_KEYS = 10 };

// Its `table` is the start of an uninitialised block.
static Value allocate_dict(size_t table_size) {
    Value dict = empty_if_failed(dict_new(current_thread));
    void *block = is_empty(dict) ? NULL : memory_allocate(table_size);
    if (block) as_dict(dict)->table = block;
    if (!block) clear(&dict);
    return dict;
}

static void fill_table(Builder *b, Ref table, const DictTable *model) {
    for (int64_t offset = -(int64_t)((model->mask + 1) * sizeof(uint32_t)); offset < (int64_t)sizeof(DictTable);
         offset += sizeof(Value)) {
        int64_t bits;
        memcpy(&bits, (const char *)model + offset, sizeof bits);
        store_unshared(b, table, offset, sizeof bits, word(b, bits));
    }
    for (int i = 0; i < b->listed_count; i++) {
        Ref entry = plus(b, table, (int64_t)(offsetof(DictTable, entries) + (size_t)i * sizeof(DictEntry)));
        Operand key = constant_operand(literal(b, model->entries[i].key));
        store_unshared(b, entry, FIELD(DictEntry, key), operand_take(b, &key));
        store_unshared(b, entry, FIELD(DictEntry, value), operand_take(b, &b->listed[i]));
    }
}

// VALUE_EMPTY unless there are a few of them, all different, and all small ints or strs.
static Value make_model(Value keys, int count) {
    if (is_empty(keys) || !is_exact_tuple(keys) || tuple_length(keys) != count || count > MOST_CONSTANT_KEYS) {
        return VALUE_EMPTY;
    }
    for (int i = 0; i < count; i++) {
        if (key_needs_kept_hash(tuple_items(keys)[i])) return VALUE_EMPTY;
    }
    Value model =
        empty_if_failed(dict_from_pairs(current_thread, tuple_items(keys), tuple_items(keys), 1, (size_t)count));
    if (!is_empty(model) && (count == 0 || dict_length(model) != count)) clear(&model);
    return model;
}

bool lower_keyed_dict(Builder *b) {
    const Instruction *ip = b->ip;
    b->left = register_operand(b, ip->b + ip->number, true);
    OWNED Value model = make_model(literal_of(b, left(b)), ip->number);
    if (is_empty(model)) return false;
    const DictTable *table = as_dict(model)->table;
    b->listed_count = ip->number;
    for (int i = 0; i < b->listed_count; i++) b->listed[i] = register_operand(b, ip->b + i, true);
    for (int i = 0; i < b->listed_count; i++) operand_boxed(b, b->listed[i]);
    Ref dict = call_leaf(b, allocate_dict, REFS(word(b, (int64_t)table_size(table))));
    guard_outcome(b, EXIT_PLANNED, dict, VALUE_EMPTY);
    Ref made = plus(b, load_afresh(b, dict, FIELD(Dict, table)), (int64_t)((table->mask + 1) * sizeof(uint32_t)));
    fill_table(b, made, table);
    store_unshared(b, dict, FIELD(Dict, table), made);
    store_unshared(b, dict, FIELD(Dict, length), word(b, b->listed_count));
    b->result = counted(known_to_satisfy(b, dict, facts_of_object(&dict_type)));
    deliver(b);
    return true;
}

// Slices

static ssize_t bound_of(Value bound, ssize_t length, ssize_t otherwise) {
    return is_small_int(bound) ? slice_clamp(small_int_value(bound), length) : otherwise;
}

#define DEFINE_SLICER(name, slice)                                                                          \
    static Value name(Value sequence, Value start, Value stop) {                                            \
        ssize_t length = sequence_length(sequence);                                                         \
        return slice(current_thread, sequence, bound_of(start, length, 0), bound_of(stop, length, length)); \
    }
DEFINE_SLICER(slice_of_str, str_slice)
DEFINE_SLICER(slice_of_bytes, bytes_slice)
DEFINE_SLICER(slice_of_list, list_slice)
DEFINE_SLICER(slice_of_tuple, tuple_slice)

static Ref simple_bound(Builder *b, Operand bound) {
    Ref value = operand_value(b, bound);
    if (is_none(literal_of(b, value)) || kinds_of(b, value) == MAY_BE_INT) return value;
    value = boxed(b, value);
    guard(b, IF_ANY_BITS, select_if(b, IF_EQUAL, value, literal(b, VALUE_NONE), word(b, TAG_INT), value),
          word(b, TAG_INT));
    return value;
}

static bool lower_slice(Builder *b, Type *type, const void *slicer) {
    Ref sequence = boxed(b, guard_type(b, left(b), type)), start = simple_bound(b, b->right);
    take_leaf_result(b, call_leaf(b, slicer, REFS(sequence, start, simple_bound(b, b->third))));
    known_to_satisfy(b, b->result.value, facts_of_object(type));
    return true;
}

static bool lower_concatenation(Builder *b, Type *type, BinaryFunction *concatenate) {
    Ref first = operand_boxed(b, b->left), second = operand_boxed(b, b->right);
    take_leaf_result(b, call_leaf(b, concatenate, REFS(thread_pointer(b), first, second)));
    known_to_satisfy(b, b->result.value, facts_of_object(type));
    return true;
}

bool lower_plain_access(Builder *b) {
    Operation family = instruction_family(b->ip), operation = b->choice.operation;
    if (operation == DO_BINARY_ADD_LISTS) return lower_concatenation(b, &list_type, list_concatenate);
    if (operation == DO_BINARY_ADD_TUPLES || operation == DO_BINARY_K_ADD_TUPLES) {
        return lower_concatenation(b, &tuple_type, tuple_concatenate);
    }
    bool has_key_on_left = family == DO_BRANCH_CONTAINS || family == DO_BRANCH_CONTAINS_K;
    if (family == DO_GET_SLICE ? !may_guess(b) : !is_likely_plain_key(b, has_key_on_left ? b->left : b->right)) {
        return false;
    }
    switch (operation) {
        case DO_GET_ITEM_DICT:
        case DO_GET_ITEM_K_DICT: return lower_dict_item(b);
        case DO_BRANCH_CONTAINS_DICT: return lower_dict_contains(b);
        case DO_BRANCH_CONTAINS_SET:
        case DO_BRANCH_CONTAINS_K_SET: return lower_set_contains(b);
        case DO_SET_ITEM_DICT: return lower_dict_store(b);
        case DO_GET_SLICE_STR: return lower_slice(b, &str_type, slice_of_str);
        case DO_GET_SLICE_BYTES: return lower_slice(b, &bytes_type, slice_of_bytes);
        case DO_GET_SLICE_LIST: return lower_slice(b, &list_type, slice_of_list);
        case DO_GET_SLICE_TUPLE: return lower_slice(b, &tuple_type, slice_of_tuple);
        default: return false;
    }
}
