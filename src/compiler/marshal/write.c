// Marshalling. An object that has more than one reference may turn up again, so its address is noted.
#include <endian.h>
#include <limits.h>

#include "base/vector.h"
#include "compiler/marshal/format.h"
#include "object/buffer_view.h"
#include "object/bytes.h"
#include "object/code.h"
#include "object/codec.h"
#include "object/complex.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/float.h"
#include "object/identity_table.h"
#include "object/int.h"
#include "object/list.h"
#include "object/number_format.h"
#include "object/set.h"
#include "object/str.h"

// A value that was written with MARSHAL_REMEMBERED.
typedef struct {
    size_t position;
    bool is_referred_to;
    uint32_t number;  // Among those that are.
} Mark;

typedef struct {
    size_t position, mark;
} Reference;

typedef struct {
    Thread *t;
    int version;
    int depth;
    Buffer out;
    IdentityTable written;
    bool is_in_function;  // Among the parts of its code that a reader can leave dormant.
    bool prunes_marks;
    VECTOR(Mark) marks;  // These two are kept only for that.
    VECTOR(Reference) references;
} Writer;

static Value write_value(Writer *writer, Value value);

static COLD Value raise_unmarshallable(Writer *writer) {
    return raise_error(writer->t, &value_error_type, "unmarshallable object");
}

static void write_byte(Writer *writer, int byte) { buffer_append_byte(&writer->out, byte); }

static void write_int32(Writer *writer, uint32_t number) {
    const uint8_t bytes[] = {number, number >> 8, number >> 16, number >> 24};
    buffer_append(&writer->out, bytes, sizeof bytes);
}

static Value write_count(Writer *writer, int tag, size_t count) {
    if (count > INT32_MAX) return raise_unmarshallable(writer);
    write_byte(writer, tag);
    write_int32(writer, count);
    return VALUE_NONE;
}

static Value write_bytes(Writer *writer, int tag, const void *data, size_t size) {
    TRY(write_count(writer, tag, size));
    buffer_append(&writer->out, data, size);
    return VALUE_NONE;
}

// Numbers. Each `mark` is MARSHAL_REMEMBERED or zero, for the tag.

static Value write_int(Writer *writer, Value value, int mark) {
    int64_t number;
    if (int_fits_int64(value, &number) && number >= INT32_MIN && number <= INT32_MAX) {
        write_byte(writer, MARSHAL_INT32 | mark);
        write_int32(writer, number);
        return VALUE_NONE;
    }
    enum { SPARE_BYTES = 3 };  // A digit is cut from three bytes.
    size_t bits = int_bit_length(value), count = (bits + MARSHAL_DIGIT_BITS - 1) / MARSHAL_DIGIT_BITS;
    size_t size = bits / CHAR_BIT + SPARE_BYTES;
    if (count > INT32_MAX) return raise_unmarshallable(writer);
    OWNED Value magnitude = TRY(int_absolute(writer->t, value));
    OWNED Value bytes = TRY(bytes_new(writer->t, size));
    TRY(int_to_bytes(writer->t, magnitude, bytes_data(bytes), size, true, false));
    write_byte(writer, MARSHAL_BIG_INT | mark);
    write_int32(writer, int_sign(value) < 0 ? -count : count);
    for (size_t bit = 0; bit < bits; bit += MARSHAL_DIGIT_BITS) {
        const uint8_t *source = (const uint8_t *)bytes_data(bytes) + bit / CHAR_BIT;
        int digit = ((source[0] | source[1] << 8 | source[2] << 16) >> bit % CHAR_BIT) % (1 << MARSHAL_DIGIT_BITS);
        write_byte(writer, digit);
        write_byte(writer, digit >> CHAR_BIT);
    }
    return VALUE_NONE;
}

static Value write_double(Writer *writer, double number) {
    enum { EXACT_DIGITS = 17 };
    if (writer->version >= VERSION_BINARY_FLOATS) {
        char bytes[sizeof(double)];
        TRY(double_pack(writer->t, number, bytes, sizeof bytes, true));
        buffer_append(&writer->out, bytes, sizeof bytes);
        return VALUE_NONE;
    }
    SCOPED_BUFFER Buffer text = {0};
    double_append(&text, number, 'g', EXACT_DIGITS, 0);
    if (text.failed) return raise_memory_error(writer->t);
    write_byte(writer, (int)text.length);
    buffer_append(&writer->out, text.data, text.length);
    return VALUE_NONE;
}

static Value write_float(Writer *writer, Value value, int mark) {
    write_byte(writer, (writer->version >= VERSION_BINARY_FLOATS ? MARSHAL_FLOAT : MARSHAL_FLOAT_TEXT) | mark);
    return write_double(writer, float_value(value));
}

static Value write_complex(Writer *writer, Value value, int mark) {
    write_byte(writer, (writer->version >= VERSION_BINARY_FLOATS ? MARSHAL_COMPLEX : MARSHAL_COMPLEX_TEXT) | mark);
    TRY(write_double(writer, complex_value(value).real));
    return write_double(writer, complex_value(value).imaginary);
}

// Text

static Value write_str(Writer *writer, Value text, int mark) {
    bool is_interned = writer->version >= VERSION_REFERENCES && str_is_interned(text);
    if (writer->version < VERSION_SHORT_FORMS || !str_is_ascii(text)) {
        OWNED Value utf8 = TRY(str_to_utf8(writer->t, text, "surrogatepass"));
        int tag = is_interned ? MARSHAL_UTF8_INTERNED : MARSHAL_UTF8;
        return write_bytes(writer, tag | mark, bytes_data(utf8), bytes_length(utf8));
    }
    size_t length = str_length(text);
    if (length > UINT8_MAX) {
        return write_bytes(writer, (is_interned ? MARSHAL_ASCII_INTERNED : MARSHAL_ASCII) | mark, str_data(text),
                           length);
    }
    write_byte(writer, (is_interned ? MARSHAL_SHORT_ASCII_INTERNED : MARSHAL_SHORT_ASCII) | mark);
    write_byte(writer, (int)length);
    buffer_append(&writer->out, str_data(text), length);
    return VALUE_NONE;
}

static Value write_buffer(Writer *writer, Value value, int mark) {
    SCOPED_VIEW BufferView view = {0};
    if (!has_buffer(value) || is_error(buffer_view_acquire(writer->t, value, &view, BUFFER_SIMPLE))) {
        error_clear(writer->t);
        return raise_unmarshallable(writer);
    }
    return write_bytes(writer, MARSHAL_BYTES | mark, view.data, view.length);
}

// Containers

static Value write_values(Writer *writer, const Value *values, size_t count) {
    for (size_t i = 0; i < count; i++) TRY(write_value(writer, values[i]));
    return VALUE_NONE;
}

static Value write_tuple(Writer *writer, Value tuple, int mark) {
    if (writer->version >= VERSION_SHORT_FORMS && tuple_length(tuple) <= UINT8_MAX) {
        write_byte(writer, MARSHAL_SHORT_TUPLE | mark);
        write_byte(writer, (int)tuple_length(tuple));
    } else {
        TRY(write_count(writer, MARSHAL_TUPLE | mark, tuple_length(tuple)));
    }
    return write_values(writer, tuple_items(tuple), tuple_length(tuple));
}

static Value write_list(Writer *writer, Value list, int mark) {
    ssize_t count = list_length(list);
    TRY(write_count(writer, MARSHAL_LIST | mark, count));
    for (ssize_t i = 0; i < count; i++) {
        if (list_length(list) != count) {
            return raise_error(writer->t, &runtime_error_type, "list changed size during iteration");
        }
        TRY(write_value(writer, list_items(list)[i]));
    }
    return VALUE_NONE;
}

static Value write_dict(Writer *writer, Value dict, int mark) {
    write_byte(writer, MARSHAL_DICT | mark);
    Value key, value;
    for (size_t position = 0; dict_next(dict, &position, &key, &value);) {
        // Only a key that is no plain str can run code that drops the value.
        OWNED Value held = is_exact_str(key) ? VALUE_EMPTY : retain(value);
        TRY(write_value(writer, key));
        TRY(write_value(writer, is_empty(held) ? value : held));
    }
    write_byte(writer, MARSHAL_END_OF_DICT);
    return VALUE_NONE;
}

// The items go in the order of their own marshalled forms, so that the result does not depend on hashes.
static Value write_set(Writer *writer, Value set, int mark) {
    Thread *t = writer->t;
    OWNED Value items = TRY(tuple_from_iterable(t, set));
    OWNED Value order = TRY(list_new(t));
    for (ssize_t i = 0; i < tuple_length(items); i++) {
        Value pair = TRY(TUPLE_OWNED(t, marshal_dump(t, tuple_items(items)[i], writer->version), small_int(i)));
        TRY(list_append_owned(t, order, pair));
    }
    TRY(list_sort(t, order, VALUE_EMPTY, false));
    TRY(write_count(writer, (is_exact_set(set) ? MARSHAL_SET : MARSHAL_FROZENSET) | mark, tuple_length(items)));
    for (ssize_t i = 0; i < list_length(order); i++) {
        TRY(write_value(writer, tuple_items(items)[small_int_value(tuple_items(list_items(order)[i])[1])]));
    }
    return VALUE_NONE;
}

static Value write_bytecode(Writer *writer, const Code *code) {
    OWNED Value bytes = TRY(bytes_new(writer->t, (size_t)code->unit_count * sizeof(CodeUnit)));
    code_copy_units(code, (CodeUnit *)bytes_data(bytes));
    return write_bytes(writer, MARSHAL_BYTES, bytes_data(bytes), bytes_length(bytes));
}

static Value write_code(Writer *writer, Code *code, int mark) {
    TRY(code_wake(writer->t, code));
    write_byte(writer, MARSHAL_CODE | mark);
    write_int32(writer, code->argument_count);
    write_int32(writer, code->positional_only_count);
    write_int32(writer, code->keyword_only_count);
    write_int32(writer, code->stack_size);
    write_int32(writer, code->flags);
    TRY(write_bytecode(writer, code));
    bool was_in_function = writer->is_in_function;
    writer->is_in_function = code->flags & CODE_OPTIMIZED;
    TRY(write_values(writer, VALUES(code->constants, code->names, code->variable_names)));
    writer->is_in_function = false;
    TRY(write_values(writer, VALUES(code->variable_kinds, code->filename, code->name, code->qualified_name)));
    write_int32(writer, code->first_line);
    writer->is_in_function = was_in_function;
    return write_values(writer, VALUES(code->line_table, code->exception_table));
}

// Any value

// It is held, since a __buffer__ method within it may change the containers that are being written.
static Value write_container(Writer *writer, Value value, int mark) {
    TRY(stack_check(writer->t, " while marshalling"));
    OWNED Value held = retain(value);
    if (is_exact_tuple(held)) return write_tuple(writer, held, mark);
    if (is_code(held)) return write_code(writer, as_code(held), mark);
    if (is_exact_list(held)) return write_list(writer, held, mark);
    if (is_exact_dict(held)) return write_dict(writer, held, mark);
    if (is_exact_set(held) || is_exact_frozenset(held)) return write_set(writer, held, mark);
    return write_buffer(writer, held, mark);
}

static Value write_contents(Writer *writer, Value value, int mark) {
    const Type *type = type_of(value);
    if (type == &str_type) return write_str(writer, value, mark);
    if (type == &int_type) return write_int(writer, value, mark);
    if (type == &bytes_type) return write_bytes(writer, MARSHAL_BYTES | mark, bytes_data(value), bytes_length(value));
    if (type == &float_type) return write_float(writer, value, mark);
    if (type == &complex_type) return write_complex(writer, value, mark);
    writer->depth++;
    TRY(write_container(writer, value, mark));
    writer->depth--;
    return VALUE_NONE;
}

// Zero if it is none.
static int tag_of_singleton(Value value) {
    if (is_none(value)) return MARSHAL_NONE;
    if (is_bool(value)) return is_true(value) ? MARSHAL_TRUE : MARSHAL_FALSE;
    if (same(value, VALUE_ELLIPSIS)) return MARSHAL_ELLIPSIS;
    return same(value, value_of(&stop_iteration_type)) ? MARSHAL_STOP_ITERATION : 0;
}

// Interning keeps a name shared without a mark, which would have it made even if no function that uses it ever runs.
static bool needs_mark(const Writer *writer, Value value) {
    if (writer->version < VERSION_REFERENCES || !is_pointer(value) || as_object(value)->count == 1) return false;
    return !(writer->is_in_function && is_exact_str(value) && str_is_interned(value) && str_is_ascii(value));
}

static Value write_reference(Writer *writer, size_t mark) {
    if (writer->prunes_marks) {
        writer->marks.items[mark].is_referred_to = true;
        if (!vector_push(&writer->references, (Reference){writer->out.length, mark})) {
            return raise_memory_error(writer->t);
        }
    }
    return write_count(writer, MARSHAL_REFERENCE, mark);
}

static Value write_value(Writer *writer, Value value) {
    if (writer->depth >= MARSHAL_MOST_DEPTH) {
        return raise_error(writer->t, &value_error_type, "object too deeply nested to marshal");
    }
    int tag = tag_of_singleton(value);
    if (tag) {
        write_byte(writer, tag);
        return VALUE_NONE;
    }
    if (!needs_mark(writer, value)) return write_contents(writer, value, 0);
    const IdentityEntry *entry = identity_table_find(&writer->written, value);
    if (entry) return write_reference(writer, entry->number);
    if (writer->prunes_marks && !vector_push(&writer->marks, (Mark){writer->out.length})) {
        return raise_memory_error(writer->t);
    }
    TRY(identity_table_set(writer->t, &writer->written, value, writer->written.count));
    return write_contents(writer, value, MARSHAL_REMEMBERED);
}

// A reader must make whatever is marked, and can leave the rest of a function's code dormant. So in code, the values
// that did not turn up again lose their marks.
static void prune_marks(Writer *writer) {
    uint8_t *data = (uint8_t *)writer->out.data;
    uint32_t count = 0;
    VECTOR_EACH(mark, &writer->marks) {
        mark->number = count;
        count += mark->is_referred_to;
        if (!mark->is_referred_to) data[mark->position] &= ~MARSHAL_REMEMBERED;
    }
    VECTOR_EACH(reference, &writer->references) {
        uint32_t number = htole32(writer->marks.items[reference->mark].number);
        memcpy(data + reference->position + 1, &number, sizeof number);
    }
}

static void writer_free(Writer *writer) {
    vector_free(&writer->marks);
    vector_free(&writer->references);
    identity_table_clear(&writer->written);
    buffer_free(&writer->out);
}

Value marshal_dump(Thread *t, Value value, int version) {
    __attribute__((cleanup(writer_free))) Writer writer = {t, version, .prunes_marks = is_code(value)};
    // The caller's reference may be borrowed from the value itself, if that is a cycle.
    OWNED Value held = retain(value);
    TRY(write_value(&writer, held));
    if (writer.out.failed) return raise_memory_error(t);
    prune_marks(&writer);
    return bytes_from(t, writer.out.data, writer.out.length);
}
