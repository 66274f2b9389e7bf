// The actions of paths.def on variables, attributes, items and iterators. One that returns a bool leaves an
// owned result in the step, or declines; one that returns a Value may run Python code and raise.
#pragma once
#include "object/dict/table.h"
#include "object/error.h"
#include "object/slice.h"
#include "vm/append.h"
#include "vm/call.h"
#include "vm/names.h"
#include "vm/paths/number_actions.h"

// Variables

ALWAYS_INLINE bool read_cell(Step *step) { return give(step, hold(*step->ip->cell)); }

// Releases last, since __del__ must find the new value in place.
ALWAYS_INLINE bool overwrite(Step *step, Value *slot, Value owned) {
    Value old = *slot;
    *slot = owned;
    if (is_object(old)) drop_object(step->frame, step->ip, as_object(old));
    return true;
}

ALWAYS_INLINE bool write_cell(Step *step) {
    return overwrite(step, step->ip->cell, take_operand(step->ip, LEFT, step->left));
}

ALWAYS_INLINE Value load_global(Step *step) { return global_load(step->t, step->frame, step_name(step)); }
ALWAYS_INLINE Value load_name(Step *step) { return name_load(step->t, step->frame, step_name(step)); }
ALWAYS_INLINE Value store_name(Step *step) { return name_store(step->t, step->frame, step_name(step), step->left); }
ALWAYS_INLINE Value store_global(Step *step) {
    return dict_set(step->t, step->frame->function->globals, step_name(step), step->left);
}

// Attributes. A field's offset, or a spilled attribute's index, is in `d`.

ALWAYS_INLINE Value *field_at(Value object, size_t offset) { return (Value *)((char *)as_object(object) + offset); }
ALWAYS_INLINE Value *spilled_at(Value object, size_t index) { return &(*annex_of(as_object(object)))->spilled[index]; }

ALWAYS_INLINE bool read_cached(Step *step) {
    object_retain(as_object(step->ip->cached));
    return give(step, step->ip->cached);
}

// Whether an object's own `dict`, which may be VALUE_EMPTY, could have the name.
static inline bool may_hide(Value dict, Value name) {
    return !is_empty(dict) && (dict_may_ask_keys(dict) || dict_find_cell(dict, name));
}

ALWAYS_INLINE bool read_unhidden(Step *step) {
    return !may_hide(*field_at(step->left, step->ip->d), step_name(step)) && read_cached(step);
}

ALWAYS_INLINE bool read_attribute(Step *step) { return give(step, hold(*field_at(step->left, step->ip->d))); }
ALWAYS_INLINE bool read_field(Step *step) {
    return !is_empty(*field_at(step->left, step->ip->d)) && read_attribute(step);
}
ALWAYS_INLINE bool read_tuple_field(Step *step) {
    return step->ip->d < tuple_length(step->left) && give(step, hold(tuple_items(step->left)[step->ip->d]));
}
ALWAYS_INLINE bool read_spilled(Step *step) { return give(step, hold(*spilled_at(step->left, step->ip->d))); }

// A class can gain __get__ without the classes that hold its instances noticing.
ALWAYS_INLINE bool read_class_value(Step *step) {
    return !table_of(*step->ip->cell)->descriptor_get && read_cell(step);
}

ALWAYS_INLINE bool read_class_cell(Step *step) {
    Value found = *step->ip->cell;
    if (has_type(found, &static_method_type)) {
        Value callable = AS(StaticMethod, found)->callable;
        return !is_empty(callable) && give(step, hold(callable));
    }
    return is_function(found) ? read_cell(step) : read_class_value(step);
}

ALWAYS_INLINE bool read_class_method(Step *step) {
    Value callable = AS(ClassMethod, *step->ip->cell)->callable;
    return !is_empty(callable) && is_function(callable) && give(step, hold(callable));
}

ALWAYS_INLINE Value call_native_getter(Step *step) { return step->ip->getter->get(step->t, step->left); }

// A site that sees many types has no use for its cache, and keeps the name there.
ALWAYS_INLINE Value attribute_name(const Step *step, Operation any) {
    return LIKELY(step->ip->operation == any) ? step->ip->cached : step_name(step);
}

// Completes a call's two slots from an attribute that was looked up on the left operand.
ALWAYS_INLINE Value give_call_slots(Step *step, Value found, bool takes_self) {
    if (is_error(found) || !takes_self) {
        drop_operand(step->frame, step->ip, LEFT, step->left);
        return found;
    }
    step->method = found;
    return take_operand(step->ip, LEFT, step->left);
}

ALWAYS_INLINE Value load_method(Step *step) {
    Value name = attribute_name(step, DO_LOAD_METHOD_ANY);
    const Resolution *known = resolution_find(load_resolutions, step->left, name);
    if (known && known->kind == RESOLVED_METHOD) return give_call_slots(step, hold(known->value), true);
    bool takes_self = false;
    Value found = attribute_get_method(step->t, step->left, name, &takes_self);
    return give_call_slots(step, found, takes_self);
}

ALWAYS_INLINE Value load_super_method(Step *step) {
    bool takes_self = false;
    Value operands[] = {step->right, step->third, step->left};
    Value found = super_load(step->t, operands, step_name(step), step->ip->flags & SUPER_IS_EXPLICIT, &takes_self);
    drop_operand(step->frame, step->ip, RIGHT, step->right);
    drop_operand(step->frame, step->ip, THIRD, step->third);
    return give_call_slots(step, found, takes_self);
}

ALWAYS_INLINE bool write_attribute(Step *step, Value *slot) {
    overwrite(step, slot, take_operand(step->ip, RIGHT, step->right));
    drop_operand(step->frame, step->ip, LEFT, step->left);
    return true;
}

ALWAYS_INLINE bool write_field(Step *step) { return write_attribute(step, field_at(step->left, step->ip->d)); }
ALWAYS_INLINE bool write_spilled(Step *step) { return write_attribute(step, spilled_at(step->left, step->ip->d)); }

ALWAYS_INLINE bool add_field(Step *step) {
    if (*annex_of(as_object(step->left))) return false;
    *field_at(step->left, step->ip->d) = take_operand(step->ip, RIGHT, step->right);
    prefix_of(as_object(step->left))->shape = step->ip->next_shape;
    drop_operand(step->frame, step->ip, LEFT, step->left);
    return true;
}

ALWAYS_INLINE Value store_attribute(Step *step) {
    return attribute_set(step->t, step->left, attribute_name(step, DO_STORE_ATTRIBUTE_ANY), step->right);
}

// Items

// The right operand as an index into `length` items; or `length` or more, unsigned, if it picks none.
ALWAYS_INLINE size_t right_index(const Step *step, ssize_t length) {
    ssize_t index = small_int_value(step->right);
    return (size_t)(UNLIKELY(index < 0) ? index + length : index);
}

ALWAYS_INLINE bool give_item(Step *step, const Value *items, ssize_t length) {
    size_t index = right_index(step, length);
    return index < (size_t)length && give(step, hold(items[index]));
}

ALWAYS_INLINE bool give_byte(Step *step, const char *data, ssize_t length) {
    size_t index = right_index(step, length);
    return index < (size_t)length && give(step, small_int((uint8_t)data[index]));
}

ALWAYS_INLINE bool list_item(Step *step) { return give_item(step, list_items(step->left), list_length(step->left)); }
ALWAYS_INLINE bool tuple_item(Step *step) { return give_item(step, tuple_items(step->left), tuple_length(step->left)); }
ALWAYS_INLINE bool bytes_item(Step *step) { return give_byte(step, bytes_data(step->left), bytes_length(step->left)); }
ALWAYS_INLINE bool bytearray_item(Step *step) {
    return give_byte(step, bytearray_data(step->left), bytearray_length(step->left));
}

ALWAYS_INLINE bool ascii_item(Step *step) {
    return str_is_ascii(step->left) && give_byte(step, (char *)(as_str(step->left) + 1), str_length(step->left)) &&
           give(step, hold(value_of(&character_strs[small_int_value(step->result)])));
}

ALWAYS_INLINE Value get_any_item(Step *step) { return item_get(step->t, step->left, step->right); }

ALWAYS_INLINE bool set_list_item(Step *step) {
    size_t index = right_index(step, list_length(step->left));
    if (index >= (size_t)list_length(step->left) || is_exposed(as_object(step->left))) return false;
    overwrite(step, &list_items(step->left)[index], take_operand(step->ip, THIRD, step->third));
    drop_operand(step->frame, step->ip, LEFT, step->left);
    return true;
}

ALWAYS_INLINE bool set_bytearray_item(Step *step) {
    size_t index = right_index(step, bytearray_length(step->left));
    uint64_t byte = (uint64_t)small_int_value(step->third);
    if (index >= (size_t)bytearray_length(step->left) || byte > UINT8_MAX) return false;
    bytearray_data(step->left)[index] = (char)byte;
    return true;
}

ALWAYS_INLINE Value set_dict_item(Step *step) {
    Value outcome = dict_set(step->t, step->left, step->right, step->third);
    step_drop_operands(step, READS_B_C_D);
    return outcome;
}

// The operands have the counts that they would have on 3.12's stack, by which a __setitem__ may tell a temporary.
ALWAYS_INLINE Value set_any_item(Step *step) {
    OWNED Value key = take_operand(step->ip, RIGHT, step->right);
    OWNED Value container = take_operand(step->ip, LEFT, step->left);
    OWNED Value value = take_operand(step->ip, THIRD, step->third);
    return item_set(step->t, container, key, value);
}

ALWAYS_INLINE Value slice_simply(Step *step, Value (*slice)(Thread *, Value, ssize_t, ssize_t), ssize_t length) {
    ssize_t start = is_small_int(step->right) ? slice_clamp(small_int_value(step->right), length) : 0;
    ssize_t stop = is_small_int(step->third) ? slice_clamp(small_int_value(step->third), length) : length;
    return slice(step->t, step->left, start, stop);
}

ALWAYS_INLINE Value slice_str(Step *step) { return slice_simply(step, str_slice, str_length(step->left)); }
ALWAYS_INLINE Value slice_list(Step *step) { return slice_simply(step, list_slice, list_length(step->left)); }
ALWAYS_INLINE Value slice_tuple(Step *step) { return slice_simply(step, tuple_slice, tuple_length(step->left)); }
ALWAYS_INLINE Value slice_bytes(Step *step) { return slice_simply(step, bytes_slice, bytes_length(step->left)); }

ALWAYS_INLINE Value slice_any(Step *step) {
    OWNED Value slice = TRY(slice_new(step->t, step->right, step->third, VALUE_NONE));
    return item_get(step->t, step->left, slice);
}

// Operators

// Indexed by BINARY_OP's argument; NULL where int has no such operator.
extern BinaryFunction *const int_operations[2 * OP_DIVMOD];

// The left text grows in place if nothing else refers to it: a temporary, or the variable that takes the result.
ALWAYS_INLINE Value add_texts(Step *step, bool are_strs) {
    Instruction *ip = step->ip;
    bool replaces_left = !(ip->flags & RESULT_IS_TEMPORARY) && same(step->frame->registers[ip->a], step->left);
    Value result = step->left;
    if ((!replaces_left && !owns_operand(ip, LEFT)) || same(step->left, step->right)) {
        result = are_strs ? str_concatenate(step->t, step->left, step->right)
                          : bytes_concatenate(step->t, step->left, step->right);
        drop_operand(step->frame, ip, LEFT, step->left);
    } else {
        // When the right side branches, the variable has been copied to a temporary. One reference is enough.
        if (replaces_left) drop_operand(step->frame, ip, LEFT, step->left);
        if (is_error((are_strs ? str_append : bytes_append)(step->t, &result, step->right))) {
            if (!replaces_left) drop_operand(step->frame, ip, LEFT, step->left);
            result = VALUE_ERROR;
        } else if (replaces_left) {
            step->frame->registers[ip->a] = VALUE_EMPTY;
        }
    }
    drop_operand(step->frame, ip, RIGHT, step->right);
    return result;
}

ALWAYS_INLINE Value append_text_to_stored(Step *step, bool are_strs) {
    enum { WORTH_SEARCHING = 512 };  // A shorter text is copied more quickly than its place is found.
    if (LIKELY(sequence_length(step->left) < WORTH_SEARCHING)) return add_texts(step, are_strs);
    Value sum = append_where_stored(step->t, step->frame, step->ip, step->left, step->right);
    if (is_empty(sum)) return add_texts(step, are_strs);
    drop_operand(step->frame, step->ip, RIGHT, step->right);
    return sum;
}

ALWAYS_INLINE Value add_strs(Step *step) { return add_texts(step, true); }
ALWAYS_INLINE Value add_bytes(Step *step) { return add_texts(step, false); }
ALWAYS_INLINE Value append_to_stored(Step *step) { return append_text_to_stored(step, true); }
ALWAYS_INLINE Value append_bytes_to_stored(Step *step) { return append_text_to_stored(step, false); }

ALWAYS_INLINE Value operate_on_any(Step *step) {
    if (!is_in_place(step->ip)) return binary_operation(step->t, step->ip->number, step->left, step->right);
    return in_place_operation(step->t, step->ip->number - OP_DIVMOD, step->left, step->right);
}

ALWAYS_INLINE Value operate_on_foreign(Step *step) {
    return foreign_operation(step->t, step->ip->number, step->left, step->right, owns_operand(step->ip, LEFT),
                             owns_operand(step->ip, RIGHT));
}

ALWAYS_INLINE Value operate_on_one(Step *step) { return unary_operation(step->t, step->ip->number, step->left); }

ALWAYS_INLINE bool compare_strs(Step *step) {
    return give(step, bool_from(str_equal(step->left, step->right) == (step->ip->number == OP_EQUAL)));
}

ALWAYS_INLINE Value compare_any(Step *step) {
    return compare_operation(step->t, step->ip->number, step->left, step->right);
}

ALWAYS_INLINE Value negated_if(bool is_negated, Value answer) { return bool_from(TRY_TEST(answer) != is_negated); }

ALWAYS_INLINE Value contains_or_lacks(Step *step) {
    return negated_if(step->ip->number, container_has(step->t, step->right, step->left));
}

ALWAYS_INLINE bool is_or_is_not(Step *step) {
    return give(step, bool_from(is_identical(step->left, step->right) != (bool)step->ip->number));
}

ALWAYS_INLINE bool keep_left(Step *step) { return give(step, hold(step->left)); }
ALWAYS_INLINE Value format_plainly(Step *step) { return format_of(step->t, step->left, VALUE_EMPTY); }

// Branches

ALWAYS_INLINE bool test_bool(Step *step) { return give(step, step->left); }
ALWAYS_INLINE bool test_int(Step *step) { return give(step, bool_from(!same(step->left, small_int(0)))); }
ALWAYS_INLINE bool test_length(Step *step) { return give(step, bool_from(sequence_length(step->left) > 0)); }

ALWAYS_INLINE Value test_truth(Step *step) {
    if (is_bool(step->left) || is_none(step->left)) return bool_from(is_true(step->left));
    if (is_builtin_sized(step->left)) return bool_from(sequence_length(step->left) > 0);
    const TypeTable *table = table_of(step->left);
    return table->truth || table->length ? truth_of(step->t, step->left) : VALUE_TRUE;
}

ALWAYS_INLINE Value negate_truth(Step *step) { return negated_if(true, test_truth(step)); }

ALWAYS_INLINE bool test_strs_equal(Step *step) {
    return give(step, bool_from(str_equal(step->left, step->right) == (step->ip->d == OP_EQUAL)));
}

ALWAYS_INLINE bool test_identity(Step *step) { return give(step, bool_from(is_identical(step->left, step->right))); }
ALWAYS_INLINE Value test_comparison(Step *step) { return compare_test(step->t, step->ip->d, step->left, step->right); }
ALWAYS_INLINE bool str_has_left(Step *step) { return give(step, bool_from(str_contains(step->right, step->left))); }
ALWAYS_INLINE Value right_has_left(Step *step) { return container_has(step->t, step->right, step->left); }

// Iteration

ALWAYS_INLINE Value open_iterator(Step *step) {
    bool is_list = is_exact_list(step->left);
    if (!is_list && !is_exact_tuple(step->left)) return iter_open(step->t, step->left);
    Type *type = is_list ? &list_iterator_type : &tuple_iterator_type;
    return value_of(TRY_ALLOCATE(step->t, sequence_iterator_allocate(type, step->left)));
}

ALWAYS_INLINE bool next_in_range(Step *step) {
    RangeIterator *range = AS(RangeIterator, step->left);
    if (range->remaining <= 0) return false;
    int64_t item = range->next;
    range->remaining--;
    range->next = (int64_t)((uint64_t)item + (uint64_t)range->step);
    return give(step, small_int(item));
}

ALWAYS_INLINE bool next_in_sequence(Step *step, bool is_list) {
    SequenceIterator *iterator = AS(SequenceIterator, step->left);
    Value sequence = iterator->sequence;
    if (is_empty(sequence) || (size_t)iterator->index >= (size_t)sequence_length(sequence)) return false;
    return give(step, hold((is_list ? list_items(sequence) : tuple_items(sequence))[iterator->index++]));
}

ALWAYS_INLINE bool next_in_list(Step *step) { return next_in_sequence(step, true); }
ALWAYS_INLINE bool next_in_tuple(Step *step) { return next_in_sequence(step, false); }

ALWAYS_INLINE Value next_dict_item(Step *step, Value pair[2]) {
    return dict_iterator_next_pair(step->t, step->left, &pair[0], &pair[1]);
}

ALWAYS_INLINE Value next_enumerated(Step *step, Value pair[2]) {
    return enumerate_next_pair(step->t, step->left, &pair[0], &pair[1]);
}

ALWAYS_INLINE Value next_zipped(Step *step, Value pair[2]) { return zip_next_items(step->t, step->left, pair); }

// StopIteration is left pending, so that a tracer can be told of it.
ALWAYS_INLINE Value next_in_any(Step *step) { return as_object(step->left)->type->table->next(step->t, step->left); }
