// The `_struct` module. A Struct's method and the function of the same name share one implementation,
// which takes a compiled layout: the Struct's own, or one from the cache of recent formats.
#include "object/module.h"
#include "modules/module_exception.h"
#include "modules/struct/layout.h"
#include "object/buffer_view.h"
#include "object/codec.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/heap.h"
#include "object/int.h"
#include "object/operations.h"
#include "object/str.h"

Type *struct_error_type;

typedef struct Struct {
    Object header;
    Value format;  // A bytes. Both are empty until __init__ has run.
    Value layout;
} Struct;

typedef struct UnpackIterator {
    Object header;
    Value layout;  // Empty once exhausted.
    ssize_t offset;
    BufferView view;
} UnpackIterator;

// The iterator.

static Value iterator_next(Thread *t, Value iterator) {
    UnpackIterator *self = AS(UnpackIterator, iterator);
    if (is_empty(self->layout)) return VALUE_EXHAUSTED;
    if (self->offset == self->view.length) {
        clear(&self->layout);
        buffer_view_release(&self->view);
        return VALUE_EXHAUSTED;
    }
    const char *data = (const char *)self->view.data + self->offset;
    self->offset += as_layout(self->layout)->size;
    return layout_unpack(t, as_layout(self->layout), data);
}

static Value iterator_length_hint(Thread *t, Value iterator, const Arg *args) {
    const UnpackIterator *self = AS(UnpackIterator, iterator);
    return small_int(is_empty(self->layout) ? 0 : (self->view.length - self->offset) / as_layout(self->layout)->size);
}

static void iterator_traverse(Object *self, Visitor *visitor) { visit(visitor, ((UnpackIterator *)self)->view.owner); }
static void iterator_destroy(Object *self) { buffer_view_release(&((UnpackIterator *)self)->view); }

static const Method iterator_methods[] = {
    {"__length_hint__($self, /)", iterator_length_hint, "Return how many records are left."},
    {0},
};

static TypeTable iterator_table = {
    .fields = FIELDS(UnpackIterator, layout, layout),
    .traverse = iterator_traverse,
    .destroy = iterator_destroy,
    .methods = iterator_methods,
    .iter = iter_self,
    .next = iterator_next,
};

STATIC_TYPE(unpack_iterator_type, .name = "_struct.unpack_iterator", .basic_size = sizeof(UnpackIterator),
            .flags = TYPE_COLLECTED, .table = &iterator_table);

// The operations. Their `args` start after the format.

static Value check_value_count(Thread *t, const Layout *layout, const char *operation, size_t count) {
    if (count == layout->value_count) return VALUE_NONE;
    return raise_error(t, struct_error_type, "%s expected %zu items for packing (got %zu)", operation,
                       layout->value_count, count);
}

static Value pack(Thread *t, Value compiled, const Arg *args) {
    const Layout *layout = as_layout(compiled);
    TRY(check_value_count(t, layout, "pack", args[0].rest->count));
    OWNED Value packed = TRY(bytes_new(t, (size_t)layout->size));
    TRY(layout_pack(t, layout, args[0].rest->values, bytes_data(packed)));
    return take(&packed);
}

// Counts a negative offset from the end, and checks that a record fits there.
static Value place_record(Thread *t, bool is_packing, ssize_t size, ssize_t length, ssize_t *offset) {
    const char *complaint = is_packing ? "no space to pack" : "not enough data to unpack";
    if (*offset < 0) {
        if (*offset + size > 0) {
            return raise_error(t, struct_error_type, "%s %zd bytes at offset %zd", complaint, size, *offset);
        }
        if (*offset + length < 0) {
            return raise_error(t, struct_error_type, "offset %zd out of range for %zd-byte buffer", *offset, length);
        }
        *offset += length;
    }
    if (length - *offset >= size) return VALUE_NONE;
    return raise_error(
        t, struct_error_type,
        "%s requires a buffer of at least %zu bytes for %s %zd bytes at offset %zd (actual buffer size is %zd)",
        is_packing ? "pack_into" : "unpack_from", (size_t)size + (size_t)*offset, is_packing ? "packing" : "unpacking",
        size, *offset, length);
}

static Value pack_into(Thread *t, Value compiled, const Arg *args) {
    enum { BUFFER, OFFSET, FIRST_VALUE };
    const Layout *layout = as_layout(compiled);
    const Arguments *given = args[0].rest;
    if (given->count < FIRST_VALUE) {
        return raise_error(t, struct_error_type, "pack_into expected %s argument",
                           given->count == BUFFER ? "buffer" : "offset");
    }
    TRY(check_value_count(t, layout, "pack_into", given->count - FIRST_VALUE));
    SCOPED_VIEW BufferView view = {0};
    if (is_error(buffer_view_acquire(t, given->values[BUFFER], &view, BUFFER_WRITABLE))) {
        error_clear(t);
        return raise_error(t, &type_error_type, "argument must be read-write bytes-like object, not %T",
                           given->values[BUFFER]);
    }
    ssize_t offset;
    TRY(index_to_size(t, given->values[OFFSET], &index_error_type, &offset));
    TRY(place_record(t, true, layout->size, view.length, &offset));
    return layout_pack(t, layout, given->values + FIRST_VALUE, (char *)view.data + offset);
}

static Value unpack(Thread *t, Value compiled, const Arg *args) {
    const Layout *layout = as_layout(compiled);
    if (args[0].buffer->length != layout->size) {
        return raise_error(t, struct_error_type, "unpack requires a buffer of %zd bytes", layout->size);
    }
    return layout_unpack(t, layout, args[0].buffer->data);
}

static Value unpack_from(Thread *t, Value compiled, const Arg *args) {
    ssize_t offset = args[1].index;
    TRY(place_record(t, false, as_layout(compiled)->size, args[0].buffer->length, &offset));
    return layout_unpack(t, as_layout(compiled), (const char *)args[0].buffer->data + offset);
}

static Value iter_unpack(Thread *t, Value compiled, const Arg *args) {
    ssize_t size = as_layout(compiled)->size;
    if (size == 0) return raise_error(t, struct_error_type, "cannot iteratively unpack with a struct of length 0");
    OWNED Value iterator = TRY(object_new(t, &unpack_iterator_type, 0));
    UnpackIterator *self = AS(UnpackIterator, iterator);
    TRY(buffer_view_acquire(t, args[0].value, &self->view, BUFFER_SIMPLE));
    if (self->view.length % size != 0) {
        return raise_error(t, struct_error_type, "iterative unpacking requires a buffer of a multiple of %zd bytes",
                           size);
    }
    self->layout = retain(compiled);
    return take(&iterator);
}

static Value calcsize(Thread *t, Value compiled, const Arg *args) { return int_from(t, as_layout(compiled)->size); }

// Where a layout comes from.

static Value format_bytes(Thread *t, Value format) {
    if (is_str(format)) return str_to_ascii(t, format, NULL);
    if (is_bytes(format)) return retain(format);
    return raise_error(t, &type_error_type, "Struct() argument 1 must be a str or bytes object, not %T", format);
}

// Strs and bytes are kept apart, since comparing one with the other can warn.
static Value str_cache, bytes_cache;

static Value cached_layout(Thread *t, Value format) {
    enum { CACHE_LIMIT = 256 };
    bool is_cacheable = is_exact_str(format) || is_exact_bytes(format);
    Value cache = is_exact_str(format) ? str_cache : bytes_cache;
    Value known = is_cacheable ? TRY(dict_find(t, cache, format)) : VALUE_EMPTY;
    if (!is_empty(known)) return retain(known);
    OWNED Value text = TRY(format_bytes(t, format));
    OWNED Value compiled = TRY(layout_compile(t, text));
    if (dict_length(cache) >= CACHE_LIMIT) TRY(dict_clear(t, cache));
    if (is_cacheable) TRY(dict_set(t, cache, format, compiled));
    return take(&compiled);
}

static Value clear_cache(Thread *t, Value module, const Arg *args) {
    TRY(dict_clear(t, str_cache));
    return dict_clear(t, bytes_cache);
}

static Value own_layout(Thread *t, Value self) {
    Value compiled = AS(Struct, self)->layout;
    return is_empty(compiled) ? raise_error(t, &runtime_error_type, "Struct object is not initialized")
                              : retain(compiled);
}

#define DEFINE_FUNCTION(operation)                                                \
    static Value operation##_function(Thread *t, Value module, const Arg *args) { \
        OWNED Value compiled = TRY(cached_layout(t, args[0].value));              \
        return operation(t, compiled, args + 1);                                  \
    }

#define DEFINE_METHOD_AND_FUNCTION(operation)                                 \
    static Value operation##_method(Thread *t, Value self, const Arg *args) { \
        OWNED Value compiled = TRY(own_layout(t, self));                      \
        return operation(t, compiled, args);                                  \
    }                                                                         \
    DEFINE_FUNCTION(operation)

DEFINE_METHOD_AND_FUNCTION(pack)
DEFINE_METHOD_AND_FUNCTION(pack_into)
DEFINE_METHOD_AND_FUNCTION(unpack)
DEFINE_METHOD_AND_FUNCTION(unpack_from)
DEFINE_METHOD_AND_FUNCTION(iter_unpack)
DEFINE_FUNCTION(calcsize)

// Struct.

static Value struct_initialize(Thread *t, Value self, const Arg *args) {
    OWNED Value format = TRY(format_bytes(t, args[0].value));
    replace(&AS(Struct, self)->layout, TRY(layout_compile(t, format)));
    replace(&AS(Struct, self)->format, take(&format));
    return VALUE_NONE;
}

static Value struct_format(Thread *t, Value self) {
    TRY_DISCARD(own_layout(t, self));
    Value format = AS(Struct, self)->format;
    return str_from_utf8(t, bytes_data(format), (size_t)bytes_length(format));
}

static Value struct_size(Thread *t, Value self) {
    Value compiled = AS(Struct, self)->layout;
    return is_empty(compiled) ? small_int(-1) : calcsize(t, compiled, NULL);
}

static Value struct_sizeof(Thread *t, Value self, const Arg *args) {
    OWNED Value compiled = TRY(own_layout(t, self));
    return small_int(type_of(self)->basic_size + bytes_length(compiled));
}

static const char pack_doc[] = "Return the values as bytes, laid out by the format.";
static const char pack_into_doc[] =
    "Given a writable buffer, an offset and then values, pack the values at that offset.";
static const char unpack_doc[] = "Return a tuple of the values in a buffer of exactly the format's size.";
static const char unpack_from_doc[] = "Return a tuple of the values that start at an offset in the buffer.";
static const char iter_unpack_doc[] =
    "Iterate over the tuples of values in a buffer that holds a whole number of records.";

static const Method struct_methods[] = {
    {"pack($self, /, *values)", pack_method, pack_doc},
    {"pack_into($self, /, *args)", pack_into_method, pack_into_doc},
    {"unpack($self, buffer: buffer, /)", unpack_method, unpack_doc},
    {"unpack_from($self, /, buffer: buffer, offset: index = 0)", unpack_from_method, unpack_from_doc},
    {"iter_unpack($self, buffer, /)", iter_unpack_method, iter_unpack_doc},
    {"__sizeof__($self, /)", struct_sizeof, "Return the size in memory, in bytes."},
    {0},
};

static const Getter struct_getters[] = {
    {"format", struct_format, NULL, "The format string."},
    {"size", struct_size, NULL, "How many bytes a record takes."},
    {0},
};

static TypeTable struct_table = {
    .fields = FIELDS(Struct, format, layout),
    .create = type_create_zeroed,
    .initializer = {"Struct(format)", struct_initialize},
    .methods = struct_methods,
    .getters = struct_getters,
};

STATIC_TYPE(struct_type, .name = "_struct.Struct", .basic_size = sizeof(Struct), .table = &struct_table,
            .flags = TYPE_SUBCLASSABLE | TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE, .doc = "A compiled format.");

static const Method struct_functions[] = {
    {"pack(format, /, *args: grouped)", pack_function, pack_doc},
    {"pack_into(format, /, *args: grouped)", pack_into_function, pack_into_doc},
    {"unpack(format, buffer: buffer, /)", unpack_function, unpack_doc},
    {"unpack_from(format, /, buffer: buffer, offset: index = 0)", unpack_from_function, unpack_from_doc},
    {"iter_unpack(format, buffer, /)", iter_unpack_function, iter_unpack_doc},
    {"calcsize(format, /)", calcsize_function, "Return how many bytes a record of this format takes."},
    {"_clearcache()", clear_cache, "Forget the compiled formats."},
    {0},
};

static Value struct_populate(Thread *t, Value module) {
    if (is_empty(str_cache)) str_cache = TRY(dict_new(t));
    if (is_empty(bytes_cache)) bytes_cache = TRY(dict_new(t));
    TRY(module_add_exception(t, module, "struct.error", &exception_type, &struct_error_type));
    return module_add_type(t, module, &struct_type);
}

NATIVE_MODULE(_struct, .functions = struct_functions, .populate = struct_populate,
              .doc = "Convert between Python values and C structs held in bytes.\n\n"
                     "A format may start with @ (native order, sizes and alignment; the default), = (native order),\n"
                     "< (little-endian), or > or ! (big-endian). Its other letters may each follow a count:\n"
                     "x padding, c one byte, ? bool, b B h H i I l L q Q integers (unsigned in capitals),\n"
                     "n N P sizes and pointers, e f d floats, s a string, p a string after its length.");
