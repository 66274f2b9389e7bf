// What crosses the boundary: boxes for numbers, and the exposure of containers.
//
// A list or a tuple is exposed once, and its mark makes later stores keep it so. The other objects with public fields
// are small, and the runtime stores in them freely; so they are looked over again each time that they cross.
#include "capi/boundary.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/address_map.h"
#include "capi/calls.h"
#include "capi/services/services.h"
#include "capi/types/descriptors.h"
#include "capi/types/slots.h"
#include "capi/types/thunks.h"
#include "object/builtin_function.h"
#include "object/code.h"
#include "object/collector.h"
#include "object/exception.h"
#include "object/function.h"
#include "object/int/limbs.h"
#include "object/list.h"
#include "object/struct_sequence.h"
#include "object/upcalls.h"
#include "object/watch.h"
#include "runtime/teardown.h"

bool extensions_are_loaded;

#define FIELD_COUNT(structure, first, last) ((FieldRun)FIELDS(structure, first, last)).count

void abort_for_lack_of_memory(void) {
    fputs("Fatal Python error: out of memory while serving a binary extension\n", stderr);
    abort();
}

// Boxes

// Extensions count on these being immortal, and on there being one of each.
enum { LEAST_SHARED_INT = -5, GREATEST_SHARED_INT = 256 };
static DigitInt shared_ints[GREATEST_SHARED_INT - LEAST_SHARED_INT + 1];

enum { DIGIT_MASK = (1 << INT_DIGIT_BITS) - 1 };

ALWAYS_INLINE size_t digit_tag(size_t length, int64_t n) {
    return length << INT_LENGTH_SHIFT | (n < 0 ? INT_IS_NEGATIVE : n == 0 ? INT_IS_ZERO : 0);
}

static void make_shared_ints(void) {
    for (int n = LEAST_SHARED_INT; n <= GREATEST_SHARED_INT; n++) {
        shared_ints[n - LEAST_SHARED_INT] = (DigitInt){STATIC_HEADER(&int_type), digit_tag(n != 0, n), {abs(n)}};
    }
}

ALWAYS_INLINE PyObject *box_digits(int64_t n, size_t length) {
    DigitInt *box = object_allocate(SPACE_PLAIN, &int_type, offsetof(DigitInt, digits) + length * sizeof(uint32_t));
    if (UNLIKELY(!box)) return NULL;
    box->tag = digit_tag(length, n);
    uint32_t *digits = box->digits;
    for (size_t i = 0; i < length; i++) digits[i] = magnitude_of(n) >> i * INT_DIGIT_BITS & DIGIT_MASK;
    return &box->header;
}

ALWAYS_INLINE PyObject *box_int(int64_t n) {
    if (n >= LEAST_SHARED_INT && n <= GREATEST_SHARED_INT) return &shared_ints[n - LEAST_SHARED_INT].header;
    uint64_t magnitude = magnitude_of(n);
    if (magnitude <= DIGIT_MASK) return box_digits(n, 1);
    return magnitude >> 2 * INT_DIGIT_BITS ? box_digits(n, 3) : box_digits(n, 2);
}

// NULL, with nothing raised, if memory ran out.
ALWAYS_INLINE PyObject *box_immediate(Value number) {
    if (is_small_int(number)) return box_int(small_int_value(number));
    Float *box = object_allocate(SPACE_PLAIN, &float_type, sizeof(Float));
    if (LIKELY(box)) box->value = small_float_value(number);
    return (PyObject *)box;
}

bool boxes_are_identical(Value left, Value right) {
    Type *type = type_of(left);
    if ((type != &int_type && type != &float_type) || type_of(right) != type) return false;
    if (type == &float_type) return same(without_box(left), without_box(right));
    return !(is_canonical_int(left) && is_canonical_int(right)) && int_compare(left, right) == 0;
}

// An int with limbs lasts as long as any box of it: its address is the box's id, and the runtime, which borrows from
// tuples without counting, may still be using one that a box has replaced.
static AddressMap originals;

void box_forget(Object *box) { release(value_of(address_map_remove(&originals, (uintptr_t)box))); }

Value box_original(Value v) {
    Object *original = has_type(v, &int_type) ? address_map_find(&originals, v.bits) : NULL;
    return original ? value_of(original) : v;
}

// NULL if memory ran out.
static PyObject *box_big_int(Value original) {
    OWNED Value box = digit_int_new(current_thread, &int_type, original);
    if (is_error(box) || !address_map_add(&originals, box.bits, as_object(original))) return NULL;
    retain(original);
    return as_object(take(&box));
}

static bool box_big_int_in_place(Value *slot) {
    PyObject *box = box_big_int(*slot);
    if (box) replace(slot, value_of(box));
    return box != NULL;
}

// Exposure

// The containers found within the one being exposed: a queue of work, and a record of the marks to undo on failure.
static ObjectVector found;
enum { MOST_FOUND_KEPT = 1024 };

// Any list or tuple has a Prefix, even an immortal one.
ALWAYS_INLINE bool is_markable(const Object *object) {
    return (object->type->flags & (TYPE_LIST_SUBCLASS | TYPE_TUPLE_SUBCLASS)) || has_prefix(object);
}

ALWAYS_INLINE void mark(Object *object) {
    if (is_markable(object)) prefix_of(object)->marks |= MARK_EXPOSED;
}

static void unmark(Object *object) {
    if (is_markable(object)) prefix_of(object)->marks &= ~MARK_EXPOSED;
}

static NOINLINE bool expose_any_values(Value *values, size_t count) {
    for (Value *slot = values; slot < values + count; slot++) {
        if (!is_pointer(*slot)) {
            PyObject *box = box_immediate(*slot);
            if (UNLIKELY(!box)) return false;
            *slot = value_of(box);
        } else if (is_empty(*slot) || crosses_freely(*slot)) {
            continue;
        } else if (has_type(*slot, &int_type)) {
            if (UNLIKELY(is_big_int(*slot)) && !box_big_int_in_place(slot)) return false;
        } else if (!is_markable(as_object(*slot)) || !is_exposed(as_object(*slot))) {
            if (!vector_push(&found, as_object(*slot))) return false;
            mark(as_object(*slot));
        }
    }
    return true;
}

ALWAYS_INLINE bool is_shared_int(Value v) {
    return is_small_int(v) && small_int_value(v) >= LEAST_SHARED_INT && small_int_value(v) <= GREATEST_SHARED_INT;
}

ALWAYS_INLINE bool is_boxed_int(Value object) { return as_object(object)->type == &int_type && !is_big_int(object); }

// Most values need neither an allocation nor the queue, and are seen to here with no call.
ALWAYS_INLINE bool expose_values(Value *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Value v = values[i];
        if (is_shared_int(v)) {
            values[i] = value_of(box_int(small_int_value(v)));
        } else if (!is_object(v) || !(crosses_freely(v) || is_boxed_int(v))) {
            return expose_any_values(values + i, count - i);
        }
    }
    return true;
}

// An AttributeError, say, may hold anything at all, so only the fields that extensions read are exposed.
static bool expose_exception(Value exception) {
    if (!expose_values(&as_exception(exception)->args, 1)) return false;
    if (is_instance_of(exception, &os_error_type)) {
        return expose_values(&AS(OSError, exception)->number, FIELD_COUNT(OSError, number, second_filename));
    }
    if (is_instance_of(exception, &system_exit_type)) return expose_values(&AS(SystemExit, exception)->code, 1);
    return !is_instance_of(exception, &stop_iteration_type) || expose_values(&AS(StopIteration, exception)->value, 1);
}

// A struct sequence has hidden fields after its last item.
ALWAYS_INLINE size_t tuple_field_count(Value tuple) {
    const TypeTable *table = as_object(tuple)->type->table;
    bool is_struct_sequence = !is_exact_tuple(tuple) && table->traverse == struct_sequence_traverse;
    return is_struct_sequence ? ((const StructSequenceTable *)table)->field_count : (size_t)tuple_length(tuple);
}

ALWAYS_INLINE bool expose_fields(Value v) {
    if (is_tuple(v)) return expose_values(tuple_items(v), tuple_field_count(v));
    if (is_list(v)) return list_length(v) == 0 || expose_values(list_items(v), list_length(v));
    if (is_slice(v)) return expose_values(&as_slice(v)->start, FIELD_COUNT(Slice, start, step));
    if (is_exception(v)) return expose_exception(v);
    if (is_cell(v)) return expose_values(&as_cell(v)->value, 1);
    if (has_type(v, &code_type)) return code_wake_quietly(as_code(v)) && expose_values(&as_code(v)->constants, 1);
    if (is_function(v) && !code_wake_quietly(as_code(as_function(v)->code))) return false;
    callable_offer_vectorcall(v);
    return !is_bound_method(v) ||
           expose_values(&AS(BoundMethod, v)->function, FIELD_COUNT(BoundMethod, function, self));
}

static NOINLINE bool finish_exposure(Object *root, bool is_sound) {
    for (size_t i = 0; is_sound && i < found.count; i++) is_sound = expose_fields(value_of(found.items[i]));
    if (!is_sound) {
        unmark(root);
        VECTOR_EACH(object, &found) unmark(*object);
    }
    found.count = 0;
    if (found.capacity > MOST_FOUND_KEPT) vector_free(&found);
    return is_sound;
}

// `is_sound` says whether the root's own fields were exposed.
ALWAYS_INLINE bool conclude_exposure(Object *root, bool is_sound) {
    return (is_sound && found.count == 0) || finish_exposure(root, is_sound);
}

static bool expose_afresh(Object *root) {
    mark(root);
    return conclude_exposure(root, expose_fields(value_of(root)));
}

// False if memory ran out.
ALWAYS_INLINE bool expose(Object *object) {
    bool stays_exposed = object->type->flags & (TYPE_LIST_SUBCLASS | TYPE_TUPLE_SUBCLASS);
    return (stays_exposed && is_exposed(object)) || expose_afresh(object);
}

COLD static PyObject *fail_for_memory(Value owned) {
    release(owned);
    raise_memory_error(current_thread);
    return NULL;
}

static NOINLINE PyObject *allocate_box(Value immediate) {
    PyObject *box = box_immediate(immediate);
    return LIKELY(box) ? box : fail_for_memory(VALUE_EMPTY);
}

PyObject *number_to_c(Value immediate) {
    return is_shared_int(immediate) ? box_int(small_int_value(immediate)) : allocate_box(immediate);
}

// Whether an object that does not cross freely has had all done to it that it needs.
ALWAYS_INLINE bool is_ready_to_cross(Value v) {
    return as_object(v)->type->flags & (TYPE_LIST_SUBCLASS | TYPE_TUPLE_SUBCLASS) ? is_exposed(as_object(v))
                                                                                  : is_boxed_int(v);
}

static NOINLINE PyObject *make_ready_to_cross(Value v) {
    PyObject *object = as_object(v);
    if (object->type == &int_type) {
        object = box_big_int(v);
    } else {
        mark(object);
        if (!conclude_exposure(object, expose_fields(v))) object = NULL;
    }
    return LIKELY(object) ? object : fail_for_memory(VALUE_EMPTY);
}

PyObject *exposed_or_boxed(Value v) {
    if (!is_pointer(v)) return number_to_c(v);
    return is_ready_to_cross(v) ? as_object(v) : make_ready_to_cross(v);
}

PyObject *tuple_to_c(Thread *t, const Value *values, size_t count) {
    Value tuple = TRY_OR(NULL, tuple_from_values(t, values, count));
    bool is_sound = conclude_exposure(born_exposed(tuple), expose_values(tuple_items(tuple), count));
    return LIKELY(is_sound) ? as_object(tuple) : fail_for_memory(tuple);
}

static NOINLINE PyObject *object_to_c(Value owned) {
    PyObject *object = make_ready_to_cross(owned);
    if (object != as_object(owned)) release(owned);
    return object;
}

PyObject *to_c_slowly(Value owned) {
    if (is_pointer(owned)) return is_empty(owned) || is_ready_to_cross(owned) ? as_object(owned) : object_to_c(owned);
    if (is_error(owned)) failure_to_c();
    return NULL;
}

Value expose_stored(Value owned) {
    PyObject *object = to_c(owned);
    return object ? value_of(object) : VALUE_ERROR;
}

PyObject *lend_slowly(Value *slot) {
    bool is_number = !is_pointer(*slot) || has_type(*slot, &int_type);
    bool is_ready = is_number ? expose_values(slot, 1) : expose(as_object(*slot));
    return is_ready ? as_object(*slot) : fail_for_memory(VALUE_EMPTY);
}

PyObject *lend_value(Value borrowed) {
    static AddressMap kept;  // From each number's word to its box. An int with limbs is kept too.
    if (is_error(borrowed)) return to_c(borrowed);
    if (is_empty(borrowed) || (is_pointer(borrowed) && !is_big_int(borrowed))) return lend(&borrowed);
    PyObject *box = address_map_find(&kept, borrowed.bits);
    if (box) return box;
    box = new_reference(borrowed);
    if (box && !address_map_add(&kept, retain(borrowed).bits, box)) return fail_for_memory(value_of(box));
    return box;
}

// Whether `v` is a list or a tuple that C can no longer reach.
ALWAYS_INLINE bool is_reclaimable(Value v) {
    return (is_exact_tuple(v) || is_exact_list(v)) && as_object(v)->count == 1;
}

enum { DEEPEST_RECLAIMED = 32 };

static void reclaim_within(Value container, int depth) {
    prefix_of(as_object(container))->marks &= ~MARK_EXPOSED;
    Value *items = sequence_items(container);
    for (Value *slot = items, *end = items + sequence_length(container); slot < end; slot++) {
        Value item = *slot;
        if (!is_object(item)) continue;
        Value plain = *slot = owned_from_c(as_object(item));
        if (is_reclaimable(plain) && depth < DEEPEST_RECLAIMED) reclaim_within(item, depth + 1);
    }
}

void reclaim(Value container) { reclaim_within(container, 0); }

Value returned_slowly(Thread *t, PyObject *result) {
    Value v = result_from_c(t, result);
    if (is_reclaimable(v)) reclaim(v);
    return v;
}

// Failure

int failure_to_c(void) {
    Value exception = current_thread->exception;
    if (!is_empty(exception) && !expose(as_object(exception))) raise_memory_error(current_thread);
    return -1;
}

Value raise_silent_failure(Thread *t) {
    return raise_error(t, &system_error_type, "error return without exception set");
}

Value raise_unsuitable_argument(Thread *t) {
    return raise_error(t, &type_error_type, "bad argument type for built-in operation");
}

Value raise_bad_internal_call(Thread *t) {
    return raise_error(t, &system_error_type, "bad argument to internal function");
}

Value raise_null_argument(Thread *t) {
    if (error_is_pending(t)) return VALUE_ERROR;
    return raise_error(t, &system_error_type, "null argument to internal routine");
}

Value boundary_open(Thread *t) {
    if (extensions_are_loaded) return VALUE_NONE;
    types_complete_group(EVERY_GROUP);
    TRY(thunks_initialize(t));
    make_shared_ints();
    publish_configuration();
    property_publish_members();
    TRY(public_slots_fill_family(t, &object_type));
    watch_alert(&extensions_are_loaded, VALUE_EMPTY);
    extensions_are_loaded = true;
    collector_reschedule();
    // There is no telling what an extension does when one of its objects dies.
    teardown_is_required = true;
    return VALUE_NONE;
}
