// Two buffers are equal if they have one shape and their items are equal as values, whatever their formats.
#include "object/bytes.h"
#include "object/memoryview/view.h"
#include "object/name.h"
#include "object/tuple.h"
#include "object/upcalls.h"

typedef struct {
    const BufferView *view;
    Value unpacker;  // A Struct, for a format that only the struct module understands; or else VALUE_EMPTY.
} Side;

static Value unpacker_for(Thread *t, const char *format) {
    if (item_size(item_letter(format))) return VALUE_EMPTY;
    OWNED Value struct_class = TRY(import_attribute(t, "struct", NAME(Struct)));
    OWNED Value text = TRY(bytes_from_c(t, format));
    return CALL(t, struct_class, text);
}

static Value load(Thread *t, Side side, const char *place) {
    if (is_empty(side.unpacker)) return item_load(t, side.view->format, place);
    OWNED Value bytes = TRY(bytes_from(t, place, side.view->item_size));
    OWNED Value fields = TRY(CALL_METHOD(t, side.unpacker, NAME(unpack_from), bytes));
    return is_tuple(fields) && tuple_length(fields) == 1 ? retain(tuple_items(fields)[0]) : take(&fields);
}

static Value items_equal(Thread *t, Side left, const char *left_place, Side right, const char *right_place,
                         int dimension) {
    if (dimension == left.view->dimension_count) {
        OWNED Value a = TRY(load(t, left, left_place));
        OWNED Value b = TRY(load(t, right, right_place));
        return values_equal(t, a, b);
    }
    for (ssize_t i = 0; i < left.view->shape[dimension]; i++) {
        const char *a = view_step(left.view, dimension, left_place, i);
        const char *b = view_step(right.view, dimension, right_place, i);
        if (!TRY_TEST(items_equal(t, left, a, right, b, dimension + 1))) return VALUE_FALSE;
    }
    return VALUE_TRUE;
}

static bool have_one_shape(const BufferView *left, const BufferView *right) {
    if (left->dimension_count != right->dimension_count) return false;
    for (int i = 0; i < left->dimension_count; i++) {
        if (left->shape[i] != right->shape[i]) return false;
        if (left->shape[i] == 0) break;
    }
    return true;
}

// The letter of the one plain format that two contiguous buffers share, or zero.
static char shared_letter(const BufferView *left, const BufferView *right) {
    char letter = item_letter(left->format);
    bool is_shared = item_size(letter) && letter == item_letter(right->format);
    return is_shared && buffer_view_is_contiguous(left, 'C') && buffer_view_is_contiguous(right, 'C') ? letter : '\0';
}

ALWAYS_INLINE double load_real(size_t size, const char *place) {
    float single;
    double number;
    memcpy(size == sizeof single ? (void *)&single : (void *)&number, place, size);
    return size == sizeof single ? single : number;
}

ALWAYS_INLINE bool reals_equal(size_t size, const char *left, const char *right, ssize_t length) {
    for (ssize_t i = 0; i < length; i += (ssize_t)size) {
        if (load_real(size, left + i) != load_real(size, right + i)) return false;
    }
    return true;
}

static Value views_equal(Thread *t, const BufferView *left, const BufferView *right) {
    if (!have_one_shape(left, right)) return VALUE_FALSE;
    char letter = shared_letter(left, right);
    if (letter == 'f') return bool_from(reals_equal(sizeof(float), left->data, right->data, left->length));
    if (letter == 'd') return bool_from(reals_equal(sizeof(double), left->data, right->data, left->length));
    if (letter && letter != 'e' && letter != '?') {
        return bool_from(left->length == 0 || memcmp(left->data, right->data, left->length) == 0);
    }
    OWNED Value left_unpacker = unpacker_for(t, left->format);
    OWNED Value right_unpacker = is_error(left_unpacker) ? VALUE_ERROR : unpacker_for(t, right->format);
    if (is_error(right_unpacker)) {
        // Items of a format that nothing understands are equal to none.
        if (error_matches(t, &import_error_type) || error_matches(t, &memory_error_type)) return VALUE_ERROR;
        error_clear(t);
        return VALUE_FALSE;
    }
    return items_equal(t, (Side){left, left_unpacker}, left->data, (Side){right, right_unpacker}, right->data, 0);
}

Value view_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (op != OP_EQUAL && op != OP_NOT_EQUAL) return VALUE_NOT_IMPLEMENTED;
    if (!memoryview_is_released(self) && !has_buffer(other)) return VALUE_NOT_IMPLEMENTED;
    OWNED Value peer =
        is_memoryview(other) || memoryview_is_released(self) ? retain(other) : memoryview_from_object(t, other);
    if (is_error(peer)) {
        error_clear(t);
        return VALUE_NOT_IMPLEMENTED;
    }
    if (memoryview_is_released(self) || memoryview_is_released(peer)) {
        return bool_from(same(self, other) == (op == OP_EQUAL));
    }

    // Importing struct runs Python code, which must not be able to release either.
    as_memoryview(self)->exports++;
    as_memoryview(peer)->exports++;
    Value is_equal = views_equal(t, memoryview_buffer(self), memoryview_buffer(peer));
    as_memoryview(self)->exports--;
    as_memoryview(peer)->exports--;
    return bool_from(TRY_TEST(is_equal) == (op == OP_EQUAL));
}
