// The type memoryview: its attributes, conversions and casts.
#include "object/bytes.h"
#include "object/codec.h"
#include "object/int.h"
#include "object/list.h"
#include "object/memoryview/view.h"
#include "object/str.h"

static char *gather_columns(const BufferView *view, ssize_t *indices, int dimension, char *out) {
    if (dimension < 0) {
        const char *place = view->data;
        for (int i = 0; i < view->dimension_count; i++) place = view_step(view, i, place, indices[i]);
        return mempcpy(out, place, view->item_size);
    }
    for (indices[dimension] = 0; indices[dimension] < view->shape[dimension]; indices[dimension]++) {
        out = gather_columns(view, indices, dimension - 1, out);
    }
    return out;
}

// The bytes of all items in `order`: 'C', 'F', or 'A' for the view's own if it has one.
static Value gather(Thread *t, Value self, char order) {
    TRY(view_check(t, self));
    const BufferView *view = memoryview_buffer(self);
    if (buffer_view_is_contiguous(view, order)) return bytes_from(t, view->data, view->length);
    Value result = TRY(bytes_new(t, view->length));
    if (order == 'F') {
        ssize_t indices[BUFFER_MAX_DIMENSIONS];
        gather_columns(view, indices, view->dimension_count - 1, bytes_data(result));
    } else {
        buffer_view_copy_out(view, bytes_data(result));
    }
    return result;
}

static Value view_tobytes(Thread *t, Value self, const Arg *args) {
    const char *order = args[0].text ? args[0].text : "C";
    TRY(view_check(t, self));
    if (strlen(order) == 1 && strchr("CFA", *order)) return gather(t, self, *order);
    return raise_error(t, &value_error_type, "order must be 'C', 'F' or 'A'");
}

static Value view_hex(Thread *t, Value self, const Arg *args) {
    OWNED Value bytes = TRY(gather(t, self, 'C'));
    return bytes_to_hex(t, bytes_data(bytes), bytes_length(bytes), args[0].value, args[1].integer);
}

static Value list_items_from(Thread *t, const BufferView *view, int dimension, const char *place) {
    if (dimension == view->dimension_count) return item_load(t, view->format, place);
    OWNED Value list = TRY(list_with_length(t, view->shape[dimension]));
    bool holds_bytes = dimension + 1 == view->dimension_count && item_letter(view->format) == 'B';
    for (ssize_t i = 0; i < view->shape[dimension]; i++) {
        const char *item = view_step(view, dimension, place, i);
        list_items(list)[i] =
            holds_bytes ? small_int((uint8_t)*item) : TRY(list_items_from(t, view, dimension + 1, item));
    }
    return take(&list);
}

static Value view_tolist(Thread *t, Value self, const Arg *args) {
    TRY(view_check(t, self));
    const BufferView *view = memoryview_buffer(self);
    TRY(item_check_format(t, view->format));
    return list_items_from(t, view, 0, view->data);
}

static Value view_toreadonly(Thread *t, Value self, const Arg *args) {
    Value result = TRY(view_derive(t, self, memoryview_buffer(self)));
    memoryview_buffer(result)->is_read_only = true;
    return result;
}

static Value refuse_cast(Thread *t, Type *type, const char *reason) {
    return raise_error(t, type, "memoryview: %s", reason);
}

static Value check_castable(Thread *t, Value self, Value shape) {
    const BufferView *view = memoryview_buffer(self);
    if (!(as_memoryview(self)->flags & VIEW_C_CONTIGUOUS)) {
        return refuse_cast(t, &type_error_type, "casts are restricted to C-contiguous views");
    }
    bool has_zero_extent = false;
    for (int i = 0; i < view->dimension_count; i++) has_zero_extent |= view->shape[i] == 0;
    if ((!is_empty(shape) || view->dimension_count != 1) && has_zero_extent) {
        return refuse_cast(t, &type_error_type, "cannot cast view with zeros in shape or strides");
    }
    if (is_empty(shape)) return VALUE_NONE;
    if (!is_list(shape) && !is_tuple(shape)) return raise_error(t, &type_error_type, "shape must be a list or a tuple");
    if (sequence_length(shape) > BUFFER_MAX_DIMENSIONS) {
        return refuse_cast(t, &value_error_type, "number of dimensions must not exceed 64");
    }
    if (view->dimension_count == 1 || sequence_length(shape) == 1) return VALUE_NONE;
    return refuse_cast(t, &type_error_type, "cast must be 1D -> ND or ND -> 1D");
}

// A copy of a native format that lasts for ever.
static const char *lasting_format(const char *format) {
    static char formats[UINT8_MAX + 1][sizeof "@B"];
    char *marked = formats[(uint8_t)item_letter(format)];
    marked[0] = '@';
    marked[1] = item_letter(format);
    return marked + (*format != '@');
}

static Value cast_format(Thread *t, BufferView *view, Value format) {
    OWNED Value ascii = TRY(str_to_ascii(t, format, NULL));
    char letter = item_letter(bytes_data(ascii));
    if (!item_size(letter)) {
        return refuse_cast(t, &value_error_type,
                           "destination format must be a native single character format prefixed with an optional '@'");
    }
    if (!item_is_byte(letter) && !item_is_byte(item_letter(view->format))) {
        return refuse_cast(t, &type_error_type, "cannot cast between two non-byte formats");
    }
    view->item_size = (ssize_t)item_size(letter);
    view->format = lasting_format(bytes_data(ascii));
    if (view->length % view->item_size == 0) return VALUE_NONE;
    return refuse_cast(t, &type_error_type, "length is not a multiple of itemsize");
}

static Value cast_shape(Thread *t, BufferView *view, Value shape) {
    view->dimension_count = (int)sequence_length(shape);
    ssize_t size = view->item_size;
    for (int i = 0; i < view->dimension_count; i++) {
        Value extent = sequence_items(shape)[i];
        if (!is_int(extent)) {
            return raise_error(t, &type_error_type, "memoryview.cast(): elements of shape must be integers");
        }
        TRY(int_to_size(t, extent, &view->shape[i]));
        if (view->shape[i] <= 0) {
            return raise_error(t, &value_error_type, "memoryview.cast(): elements of shape must be integers > 0");
        }
        if (__builtin_mul_overflow(size, view->shape[i], &size)) {
            return raise_error(t, &value_error_type, "memoryview.cast(): product(shape) > SSIZE_MAX");
        }
    }
    return size == view->length ? VALUE_NONE
                                : refuse_cast(t, &type_error_type, "product(shape) * itemsize != buffer size");
}

static Value view_cast(Thread *t, Value self, const Arg *args) {
    Value shape = args[1].value;
    TRY(view_check(t, self));
    TRY(check_castable(t, self, shape));
    ssize_t extents[BUFFER_MAX_DIMENSIONS];
    BufferView model = *memoryview_buffer(self);
    model.dimension_count = 1;
    model.shape = is_empty(shape) ? NULL : extents;
    model.strides = NULL;
    TRY(cast_format(t, &model, args[0].value));
    if (!is_empty(shape)) TRY(cast_shape(t, &model, shape));
    return view_derive(t, self, &model);
}

static Value view_release(Thread *t, Value self, const Arg *args) { return memoryview_release(t, self); }

static Value view_enter(Thread *t, Value self, const Arg *args) {
    TRY(view_check(t, self));
    return retain(self);
}

static Value view_refuse_pickling(Thread *t, Value self, const Arg *args) {
    return raise_error(t, &type_error_type, "cannot pickle memoryview objects");
}

static Value view_create(Thread *t, Value type, const Arg *args) { return memoryview_from_object(t, args[0].value); }

static Value view_from_flags(Thread *t, Value type, const Arg *args) {
    return memoryview_from_object_with_flags(t, args[0].value, args[1].integer);
}

static Value view_repr(Thread *t, Value self) {
    return str_format(t, "<%smemory at %p>", as_memoryview(self)->flags & VIEW_RELEASED ? "released " : "",
                      as_object(self));
}

static Value view_hash(Thread *t, Value self, Hash *result) {
    MemoryView *memory = as_memoryview(self);
    if (memory->hash == HASH_UNKNOWN) {
        TRY(view_check(t, self));
        if (!memory->view.is_read_only) {
            return raise_error(t, &value_error_type, "cannot hash writable memoryview object");
        }
        if (!item_is_byte(item_letter(memory->view.format))) {
            return raise_error(t, &value_error_type, "memoryview: hashing is restricted to formats 'B', 'b' or 'c'");
        }
        // Only an owner that is itself hashable promises that the bytes will not change.
        OWNED Value owner = retain_or_none(memory->view.owner);
        TRY(stack_check(t, " while hashing"));  // The owner may be another view.
        TRY(hash_of(t, owner, result));
        OWNED Value bytes = TRY(gather(t, self, 'C'));
        memory->hash = bytes_hash(bytes);
    }
    *result = memory->hash;
    return VALUE_NONE;
}

static Value view_length(Thread *t, Value self, ssize_t *result) {
    TRY(view_check(t, self));
    const BufferView *view = memoryview_buffer(self);
    if (view->dimension_count == 0) return raise_error(t, &type_error_type, "0-dim memory has no length");
    *result = view->shape[0];
    return VALUE_NONE;
}

static Value tuple_of_extents(Thread *t, const ssize_t *extents, int count) {
    OWNED Value tuple = TRY(tuple_new(t, extents ? count : 0));
    for (int i = 0; i < tuple_length(tuple); i++) tuple_items(tuple)[i] = TRY(int_from(t, extents[i]));
    return take(&tuple);
}

#define VIEW_GETTER(name, result)                       \
    static Value get_##name(Thread *t, Value self) {    \
        TRY(view_check(t, self));                       \
        const MemoryView *memory = as_memoryview(self); \
        return result;                                  \
    }

VIEW_GETTER(owner, retain_or_none(memory->view.owner))
VIEW_GETTER(size, small_int(memory->view.length))
VIEW_GETTER(read_only, bool_from(memory->view.is_read_only))
VIEW_GETTER(item_size, small_int(memory->view.item_size))
VIEW_GETTER(format, str_from_c(t, memory->view.format))
VIEW_GETTER(dimension_count, small_int(memory->view.dimension_count))
VIEW_GETTER(shape, tuple_of_extents(t, memory->view.shape, memory->view.dimension_count))
VIEW_GETTER(strides, tuple_of_extents(t, memory->view.strides, memory->view.dimension_count))
VIEW_GETTER(suboffsets, tuple_of_extents(t, memory->view.suboffsets, memory->view.dimension_count))
VIEW_GETTER(c_contiguous, bool_from(memory->flags &VIEW_C_CONTIGUOUS))
VIEW_GETTER(f_contiguous, bool_from(memory->flags &VIEW_F_CONTIGUOUS))
VIEW_GETTER(contiguous, bool_from(memory->flags &(VIEW_C_CONTIGUOUS | VIEW_F_CONTIGUOUS)))

static const Getter view_getters[] = {
    {"obj", get_owner, NULL, "The object whose memory this is."},
    {"nbytes", get_size, NULL, "How many bytes the items would take side by side."},
    {"readonly", get_read_only, NULL, "Whether the items cannot be changed through this view."},
    {"itemsize", get_item_size, NULL, "The size of one item, in bytes."},
    {"format", get_format, NULL, "The form of an item, in the struct module's notation."},
    {"ndim", get_dimension_count, NULL, "The number of dimensions."},
    {"shape", get_shape, NULL, "The length of each dimension."},
    {"strides", get_strides, NULL, "For each dimension, how many bytes apart its items are."},
    {"suboffsets", get_suboffsets, NULL, "For each dimension of an array of pointers, what is added to a pointer."},
    {"c_contiguous", get_c_contiguous, NULL, "Whether the items lie side by side, the last index varying fastest."},
    {"f_contiguous", get_f_contiguous, NULL, "Whether the items lie side by side, the first index varying fastest."},
    {"contiguous", get_contiguous, NULL, "Whether the items lie side by side, in either order."},
    {0},
};

static const Method view_methods[] = {
    {"release($self, /)", view_release, "Give the buffer back. The view can no longer be used."},
    {"tobytes($self, /, order: utf8 | None = 'C')", view_tobytes,
     "A copy of the items as bytes: in C order, in Fortran order ('F'), or as they lie ('A')."},
    {"hex($self, /, sep=?, bytes_per_sep: int = 1)", view_hex,
     "Two hexadecimal digits for each byte; see bytes.hex.\n\n>>> memoryview(b'hi').hex()\n'6869'"},
    {"tolist($self, /)", view_tolist, "The items as a list, with a level of lists for each dimension."},
    {"cast($self, /, format: str, shape=?)", view_cast, "A view of the same bytes with another format or shape."},
    {"toreadonly($self, /)", view_toreadonly, "A view of the same items through which they cannot be changed."},
    {"_from_flags($type, /, object, flags: int)", view_from_flags, "A view of the buffer that `flags` ask for."},
    {"__reduce_ex__($self, protocol, /)", view_refuse_pickling, "Raise TypeError: a view cannot be pickled."},
    {"__enter__($self, /)", view_enter, "Return the view itself."},
    {"__exit__($self, /, *exc_info)", view_release, "Release the view."},
    {0},
};

// It has no `clear`: a cycle through a view is broken at its SharedBuffer.
static TypeTable view_table = {
    .traverse = view_traverse,
    .destroy = view_destroy,
    .constructor = {"memoryview(object)", view_create},
    .methods = view_methods,
    .getters = view_getters,
    .repr = view_repr,
    .hash = view_hash,
    .compare = view_compare,
    .iter = view_iter,
    .length = view_length,
    .get_item = view_get_item,
    .set_item = view_set_item,
    .get_buffer = view_get_buffer,
    .release_buffer = view_release_buffer,
};

STATIC_TYPE(memoryview_type, .name = "memoryview", .basic_size = sizeof(MemoryView), .item_size = sizeof(ssize_t),
            .flags = TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE | TYPE_SEQUENCE, .table = &view_table,
            .doc = "A view of the memory of `object`, without a copy.");
