// The unpickler's stack machine. An opcode's operands stay on the stack, which owns them, until its result is made.
#include <math.h>

#include "base/integer.h"
#include "modules/pickle/reader.h"
#include "object/ascii.h"
#include "object/codec.h"
#include "object/float.h"
#include "object/int.h"
#include "object/memoryview.h"
#include "object/set.h"

// The memo

Value recollection_put(Thread *t, Recollection *memo, size_t number, Value object) {
    if (number < memo->dense.count) {
        replace(&memo->dense.items[number], object);
        return VALUE_NONE;
    }
    if (number == memo->dense.count && is_empty(memo->sparse) && vector_push(&memo->dense, object)) return VALUE_NONE;
    OWNED Value held = object;
    if (is_empty(memo->sparse)) memo->sparse = TRY(dict_new(t));
    OWNED Value sparse = retain(memo->sparse);
    OWNED Value key = TRY(int_from_unsigned(t, number));
    return dict_set(t, sparse, key, held);
}

// It is emptied first, since releasing an object may run code that uses it.
void recollection_clear(Recollection *memo) {
    Recollection old = *memo;
    *memo = (Recollection){0};
    VECTOR_EACH(object, &old.dense) release(*object);
    vector_free(&old.dense);
    release(old.sparse);
}

static size_t recollection_count(const Recollection *memo) {
    return memo->dense.count + (is_empty(memo->sparse) ? 0 : dict_length(memo->sparse));
}

ALWAYS_INLINE Value recall(Reader *r, ssize_t number) {
    const Recollection *memo = r->memo;
    if (LIKELY((size_t)number < memo->dense.count)) return retain(memo->dense.items[number]);
    OWNED Value key = TRY(int_from(r->t, number));
    Value found = is_empty(memo->sparse) ? VALUE_EMPTY : TRY(dict_find(r->t, memo->sparse, key));
    if (!is_empty(found)) return retain(found);
    return raise_error(r->t, unpickling_error, "Memo value not found at index %zd", number);
}

// The stack

// Consumes `value`, which may be VALUE_ERROR.
ALWAYS_INLINE Value push(Reader *r, Value value) {
    if (LIKELY(vector_push(&r->stack, TRY(value)))) return VALUE_NONE;
    release(value);
    return raise_memory_error(r->t);
}

static COLD Value raise_underflow(Reader *r) {
    return raise_error(r->t, unpickling_error,
                       r->marks.count > 0 ? "unexpected MARK found" : "unpickling stack underflow");
}

// The top `count` values, the deepest first.
#define TRY_OPERANDS(r, wanted)                                                            \
    ({                                                                                     \
        if (UNLIKELY((r)->stack.count - (r)->floor < (wanted))) return raise_underflow(r); \
        (r)->stack.items + (r)->stack.count - (wanted);                                    \
    })

ALWAYS_INLINE void drop(Reader *r, size_t count) {
    for (; count > 0; count--) release(vector_pop(&r->stack));
}

// Puts `result`, which it consumes, in place of the top `count` values.
ALWAYS_INLINE Value reduce(Reader *r, size_t count, Value result) {
    TRY(result);
    drop(r, count);
    return push(r, result);
}

static Value push_mark(Reader *r) {
    r->floor = r->stack.count;
    return vector_push(&r->marks, r->floor) ? VALUE_NONE : raise_memory_error(r->t);
}

// Removes the latest mark, and gives how many values lie above it, as a small int.
static Value pop_mark(Reader *r) {
    if (r->marks.count == 0) return raise_error(r->t, unpickling_error, "could not find MARK");
    size_t mark = vector_pop(&r->marks);
    r->floor = r->marks.count > 0 ? vector_last(&r->marks) : 0;
    return small_int((int64_t)(r->stack.count - mark));
}

#define TRY_MARKED(r) ((size_t)small_int_value(TRY(pop_mark(r))))

static Value pop(Reader *r) {
    if (r->marks.count > 0 && r->floor == r->stack.count) return pop_mark(r);
    UNUSED const Value *top = TRY_OPERANDS(r, 1);
    drop(r, 1);
    return VALUE_NONE;
}

ALWAYS_INLINE Value remember(Reader *r, size_t number) {
    return recollection_put(r->t, r->memo, number, retain(*TRY_OPERANDS(r, 1)));
}

// Arguments

#define TRY_UNSIGNED(r, size) integer_load(TRY_READ(r, size), size, true)
#define TRY_SIGNED(r, size) integer_load_signed(TRY_READ(r, size), size, true)

typedef Value Decoder(Reader *r, const char *data, size_t length);

// Decodes a line that is at least `shortest` long.
static Value read_line(Reader *r, size_t shortest, Decoder *decode) {
    size_t length = small_int_value(TRY(reader_fetch_line(r)));
    if (length < shortest) return raise_truncated(r);
    return decode(r, TRY_READ(r, length + 1), length);
}

// Decodes data whose length takes `size` bytes. `name` is the opcode's, for the error.
ALWAYS_INLINE Value read_sized(Reader *r, size_t size, const char *name, Decoder *decode) {
    uint64_t length = TRY_UNSIGNED(r, size);
    if (length > SSIZE_MAX) {
        return raise_error(r->t, &overflow_error_type, "%s exceeds system's maximum size of %zd bytes", name,
                           SSIZE_MAX);
    }
    return decode(r, TRY_READ(r, length), length);
}

// A number in text ends at a NUL, if its line has one.

static Value decode_int(Reader *r, const char *data, size_t length) {
    // The line is read as C reads a number, so a leading zero means octal.
    const char *digits = data + (*data == '-' || *data == '+');
    bool is_octal = digits[0] == '0' && ascii_is_digit(digits[1]);
    Value number = *data ? int_from_text(r->t, data, strnlen(data, length), is_octal ? OCTAL_BASE : 0) : small_int(0);
    // The bools are written as 00 and 01.
    if (length == 2 && (same(number, small_int(0)) || same(number, small_int(1)))) {
        return bool_from(small_int_value(number));
    }
    if (!is_error(number) || !error_catch(r->t, &value_error_type)) return number;
    return raise_error(r->t, &value_error_type, "could not convert string to int");
}

// Errors quote the line with its newline, unless an L ends the number.
static Value decode_big_int(Reader *r, const char *data, size_t length) {
    return int_from_text(r->t, data, strnlen(data, data[length - 1] == 'L' ? length - 1 : length + 1), 0);
}

static Value decode_binary_int(Reader *r, const char *data, size_t length) {
    return length == 0 ? small_int(0) : int_from_bytes(r->t, data, length, true, true);
}

static Value decode_float(Reader *r, const char *data, size_t length) {
    double number;
    size_t quoted_length = strnlen(data, length + 1);
    length = MIN(length, quoted_length);
    size_t scanned = double_scan(data, length, &number);
    bool overflows = scanned > 0 && isinf(number) && !ascii_is_alpha(data[scanned - 1]);
    if (scanned > 0 && scanned == length && !overflows) return float_from(r->t, number);
    if (scanned > 0 && scanned < length) {
        return raise_error(r->t, &value_error_type, "could not convert string to float");
    }
    enum { QUOTED_LENGTH = 200 };
    OWNED Value line = TRY(utf8_to_str(r->t, data, MIN(quoted_length, QUOTED_LENGTH), "replace", NULL));
    if (overflows) return raise_error(r->t, &overflow_error_type, "value too large to convert to float: '%S'", line);
    return raise_error(r->t, &value_error_type, "could not convert string to float: '%S'", line);
}

static Value decode_decimal(Reader *r, const char *data, size_t length) {
    return int_from_text(r->t, data, strnlen(data, length + 1), DECIMAL_BASE);
}

static Value decode_str(Reader *r, const char *data, size_t length) {
    return utf8_to_str(r->t, data, length, "surrogatepass", NULL);
}

static Value decode_escaped_str(Reader *r, const char *data, size_t length) {
    return raw_unicode_escapes_to_str(r->t, data, length, NULL, NULL);
}

static Value decode_name(Reader *r, const char *data, size_t length) { return str_from_utf8(r->t, data, length); }

static Value decode_ascii(Reader *r, const char *data, size_t length) { return ascii_to_str(r->t, data, length, NULL); }

// Large data was read from the file by itself, and needs no copy.
static Value decode_bytes(Reader *r, const char *data, size_t length) {
    Value owner = r->chunk.owner;
    bool is_whole = !is_empty(owner) && is_exact_bytes(owner) && (size_t)bytes_length(owner) == length;
    return is_whole ? retain(owner) : bytes_from(r->t, data, length);
}

static Value decode_bytearray(Reader *r, const char *data, size_t length) { return bytearray_from(r->t, data, length); }

static Value decode_old_string(Reader *r, const char *data, size_t length) {
    if (str_equal(r->sources.encoding, NAME(bytes))) return bytes_from(r->t, data, length);
    const char *encoding = str_to_c(r->t, r->sources.encoding), *errors = str_to_c(r->t, r->sources.errors);
    return encoding && errors ? str_decode(r->t, data, length, encoding, errors) : VALUE_ERROR;
}

static Value decode_quoted_string(Reader *r, const char *data, size_t length) {
    if (length < 2 || data[0] != data[length - 1] || (data[0] != '\'' && data[0] != '"')) {
        return raise_error(r->t, unpickling_error, "the STRING opcode argument must be quoted");
    }
    const char *unknown_escape = NULL;
    OWNED Value bytes = TRY(byte_escapes_to_bytes(r->t, data + 1, length - 2, NULL, &unknown_escape));
    return decode_old_string(r, bytes_data(bytes), bytes_length(bytes));
}

// For an opcode whose four-byte length is signed.
static Value read_signed_sized(Reader *r, const char *complaint, Decoder *decode) {
    int64_t length = TRY_SIGNED(r, sizeof(int32_t));
    if (length < 0) return raise_error(r->t, unpickling_error, "%s pickle has negative byte count", complaint);
    return decode(r, TRY_READ(r, length), length);
}

static Value read_float(Reader *r) {
    uint64_t bits = integer_load(TRY_READ(r, sizeof bits), sizeof bits, false);
    double number;
    memcpy(&number, &bits, sizeof number);
    return float_from(r->t, number);
}

static Value read_memo_number(Reader *r, ssize_t *number) {
    OWNED Value value = TRY(read_line(r, 1, decode_decimal));
    return int_to_size(r->t, value, number);
}

// Containers

// The values move from the stack into the tuple.
static Value load_tuple(Reader *r, size_t count) {
    const Value *items = TRY_OPERANDS(r, count);
    if (count == 0) return push(r, EMPTY_TUPLE);
    Tuple *tuple = TRY_ALLOCATE(r->t, tuple_allocate(count));
    memcpy(tuple->items, items, count * sizeof(Value));
    r->stack.count -= count;
    return push(r, value_of(tuple));
}

static Value make_dict(Thread *t, const Value *values, size_t count) {
    if (count % 2 != 0) return raise_error(t, unpickling_error, "odd number of items for DICT");
    return count == 0 ? dict_new(t) : dict_from_pairs(t, values, values + 1, 2, count / 2);
}

static Value make_frozenset(Thread *t, const Value *values, size_t count) {
    OWNED Value items = TRY(tuple_from_values(t, values, count));
    return frozenset_from_iterable(t, items);
}

// The class is the first of the values.
static Value make_instance(Thread *t, const Value *values, size_t count) {
    if (count == 0) return raise_error(t, unpickling_error, "unpickling stack underflow");
    OWNED Value arguments = TRY(tuple_from_values(t, values + 1, count - 1));
    return construct_instance(t, values[0], arguments);
}

static Value load_marked(Reader *r, Value (*make)(Thread *t, const Value *values, size_t count)) {
    size_t count = TRY_MARKED(r);
    return reduce(r, count, make(r->t, TRY_OPERANDS(r, count), count));
}

// Adds the top `count` values to the container beneath them.
static Value fill(Reader *r, size_t count,
                  Value (*add)(Thread *t, Value container, const Value *values, size_t count)) {
    const Value *operands = TRY_OPERANDS(r, count + 1);
    if (count > 0) TRY(add(r->t, operands[0], operands + 1, count));
    drop(r, count);
    return VALUE_NONE;
}

// Objects

static Value read_global(Reader *r, Decoder *decode) {
    OWNED Value module = TRY(read_line(r, 1, decode));
    OWNED Value name = TRY(read_line(r, 1, decode));
    return construct_global(r, module, name);
}

static Value load_global(Reader *r) {
    const Value *names = TRY_OPERANDS(r, 2);
    if (!is_exact_str(names[0]) || !is_exact_str(names[1])) {
        return raise_error(r->t, unpickling_error, "STACK_GLOBAL requires str");
    }
    return reduce(r, 2, construct_global(r, names[0], names[1]));
}

static Value load_named_instance(Reader *r) {
    size_t count = TRY_MARKED(r);
    OWNED Value class = TRY(read_global(r, decode_ascii));
    OWNED Value arguments = TRY(tuple_from_values(r->t, TRY_OPERANDS(r, count), count));
    return reduce(r, count, construct_instance(r->t, class, arguments));
}

static Value load_call(Reader *r) {
    const Value *operands = TRY_OPERANDS(r, 2);
    if (!is_tuple(operands[1])) return raise_error(r->t, &type_error_type, "argument list must be a tuple");
    return reduce(r, 2,
                  call_vector(r->t, operands[0], tuple_items(operands[1]), tuple_length(operands[1]), VALUE_EMPTY));
}

static Value load_new_object(Reader *r, bool has_keywords) {
    size_t count = has_keywords ? 3 : 2;
    const Value *operands = TRY_OPERANDS(r, count);
    return reduce(r, count,
                  construct_new_object(r->t, operands[0], operands[1], has_keywords ? operands[2] : VALUE_EMPTY));
}

static Value load_state(Reader *r) {
    const Value *operands = TRY_OPERANDS(r, 2);
    TRY(restore_state(r->t, operands[0], operands[1]));
    drop(r, 1);
    return VALUE_NONE;
}

static Value read_persistent(Reader *r) {
    OWNED Value identifier = read_line(r, 0, decode_ascii);
    if (!is_error(identifier)) return construct_persistent(r, identifier);
    if (!error_catch(r->t, &unicode_decode_error_type)) return VALUE_ERROR;
    return raise_error(r->t, unpickling_error, "persistent IDs in protocol 0 must be ASCII strings");
}

static Value next_buffer(Reader *r) {
    if (is_empty(r->sources.buffers)) {
        return raise_error(r->t, unpickling_error,
                           "pickle stream refers to out-of-band data but no *buffers* argument was given");
    }
    Value buffer = iter_next(r->t, r->sources.buffers);
    return is_exhausted(buffer) ? raise_error(r->t, unpickling_error, "not enough out-of-band buffers") : buffer;
}

static Value make_read_only(Thread *t, Value buffer) {
    OWNED Value view = TRY(memoryview_from_object(t, buffer));
    return memoryview_buffer(view)->is_read_only ? retain(buffer) : CALL_METHOD(t, view, NAME(toreadonly));
}

// The machine

static Value load_protocol(Reader *r) {
    int protocol = (int)TRY_UNSIGNED(r, 1);
    if (protocol > HIGHEST_PROTOCOL) {
        return raise_error(r->t, &value_error_type, "unsupported pickle protocol: %d", protocol);
    }
    *r->protocol = protocol;
    return VALUE_NONE;
}

// Fetches the frame in one piece, for its opcodes to be read as usual.
static Value load_frame(Reader *r) {
    uint64_t length = TRY_UNSIGNED(r, sizeof(uint64_t));
    if (length > SSIZE_MAX) {
        return raise_error(r->t, &overflow_error_type, "FRAME length exceeds system's maximum of %zd bytes", SSIZE_MAX);
    }
    const char *frame = TRY_READ(r, length);
    r->next = frame;
    return VALUE_NONE;
}

// The opcodes that are rare in the protocols in use today.
static NOINLINE Value run_rare(Reader *r, uint8_t opcode) {
    Thread *t = r->t;
    ssize_t number;
    switch (opcode) {
        case PICKLE_PROTOCOL: return load_protocol(r);
        case PICKLE_FRAME: return load_frame(r);
        case PICKLE_POP: return pop(r);
        case PICKLE_POP_TO_MARK: drop(r, TRY_MARKED(r)); return VALUE_NONE;
        case PICKLE_DUPLICATE: return push(r, retain(*TRY_OPERANDS(r, 1)));
        case PICKLE_INT_TEXT: return push(r, read_line(r, 1, decode_int));
        case PICKLE_BIG_INT_TEXT: return push(r, read_line(r, 1, decode_big_int));
        case PICKLE_BIG_INT_1: return push(r, read_sized(r, 1, "LONG", decode_binary_int));
        case PICKLE_BIG_INT_4: return push(r, read_signed_sized(r, "LONG", decode_binary_int));
        case PICKLE_FLOAT_TEXT: return push(r, read_line(r, 1, decode_float));
        case PICKLE_OLD_STRING_TEXT: return push(r, read_line(r, 0, decode_quoted_string));
        case PICKLE_OLD_STRING_1: return push(r, read_sized(r, 1, "BINSTRING", decode_old_string));
        case PICKLE_OLD_STRING_4: return push(r, read_signed_sized(r, "BINSTRING", decode_old_string));
        case PICKLE_STR_TEXT: return push(r, read_line(r, 0, decode_escaped_str));
        case PICKLE_STR_8: return push(r, read_sized(r, sizeof(uint64_t), "BINUNICODE", decode_str));
        case PICKLE_BYTES_1: return push(r, read_sized(r, 1, "BINBYTES", decode_bytes));
        case PICKLE_BYTES_4: return push(r, read_sized(r, sizeof(uint32_t), "BINBYTES", decode_bytes));
        case PICKLE_BYTES_8: return push(r, read_sized(r, sizeof(uint64_t), "BINBYTES", decode_bytes));
        case PICKLE_BYTEARRAY_8: return push(r, read_sized(r, sizeof(uint64_t), "BYTEARRAY8", decode_bytearray));
        case PICKLE_NEXT_BUFFER: return push(r, next_buffer(r));
        case PICKLE_READ_ONLY_BUFFER: return reduce(r, 1, make_read_only(t, *TRY_OPERANDS(r, 1)));
        case PICKLE_LIST: return load_marked(r, list_from_values);
        case PICKLE_DICT: return load_marked(r, make_dict);
        case PICKLE_FROZENSET: return load_marked(r, make_frozenset);
        case PICKLE_EMPTY_SET: return push(r, set_new(t));
        case PICKLE_ADD_ITEMS: return fill(r, TRY_MARKED(r), restore_members);
        case PICKLE_GET_TEXT: TRY(read_memo_number(r, &number)); return push(r, recall(r, number));
        case PICKLE_PUT_TEXT:
            TRY(read_memo_number(r, &number));
            return number < 0 ? raise_error(t, &value_error_type, "negative PUT argument") : remember(r, number);
        case PICKLE_GLOBAL_TEXT: return push(r, read_global(r, decode_name));
        case PICKLE_GLOBAL: return load_global(r);
        case PICKLE_EXTENSION_1: return push(r, construct_extension(r, (int64_t)TRY_UNSIGNED(r, 1)));
        case PICKLE_EXTENSION_2: return push(r, construct_extension(r, (int64_t)TRY_UNSIGNED(r, sizeof(uint16_t))));
        case PICKLE_EXTENSION_4: return push(r, construct_extension(r, TRY_SIGNED(r, sizeof(int32_t))));
        case PICKLE_PERSISTENT_TEXT: return push(r, read_persistent(r));
        case PICKLE_PERSISTENT: return reduce(r, 1, construct_persistent(r, *TRY_OPERANDS(r, 1)));
        case PICKLE_INSTANCE_TEXT: return load_named_instance(r);
        case PICKLE_INSTANCE: return load_marked(r, make_instance);
        case PICKLE_NEW_OBJECT_WITH_KEYWORDS: return load_new_object(r, true);
        default: {
            bool is_plain = opcode >= ' ' && opcode <= '~' && opcode != '\'' && opcode != '\\';
            return raise_error(t, unpickling_error,
                               is_plain ? "invalid load key, '%c'." : "invalid load key, '\\x%02x'.", opcode);
        }
    }
}

ALWAYS_INLINE Value run(Reader *r, uint8_t opcode) {
    switch (opcode) {
        case PICKLE_MARK: return push_mark(r);
        case PICKLE_NONE: return push(r, VALUE_NONE);
        case PICKLE_TRUE: return push(r, VALUE_TRUE);
        case PICKLE_FALSE: return push(r, VALUE_FALSE);
        case PICKLE_INT_1: return push(r, small_int((int64_t)TRY_UNSIGNED(r, 1)));
        case PICKLE_INT_2: return push(r, small_int((int64_t)TRY_UNSIGNED(r, sizeof(uint16_t))));
        case PICKLE_INT_4: return push(r, small_int(TRY_SIGNED(r, sizeof(int32_t))));
        case PICKLE_FLOAT: return push(r, read_float(r));
        case PICKLE_STR_1: return push(r, read_sized(r, 1, "BINUNICODE", decode_str));
        case PICKLE_STR_4: return push(r, read_sized(r, sizeof(uint32_t), "BINUNICODE", decode_str));
        case PICKLE_EMPTY_TUPLE: return push(r, EMPTY_TUPLE);
        case PICKLE_TUPLE: return load_tuple(r, TRY_MARKED(r));
        case PICKLE_TUPLE_OF_ONE:
        case PICKLE_TUPLE_OF_TWO:
        case PICKLE_TUPLE_OF_THREE: return load_tuple(r, opcode - PICKLE_TUPLE_OF_ONE + 1);
        case PICKLE_EMPTY_LIST: return push(r, list_new(r->t));
        case PICKLE_APPEND: return fill(r, 1, restore_items);
        case PICKLE_APPEND_MANY: return fill(r, TRY_MARKED(r), restore_items);
        case PICKLE_EMPTY_DICT: return push(r, dict_new(r->t));
        case PICKLE_SET_ITEM: return fill(r, 2, restore_pairs);
        case PICKLE_SET_ITEMS: return fill(r, TRY_MARKED(r), restore_pairs);
        case PICKLE_GET_1: return push(r, recall(r, (ssize_t)TRY_UNSIGNED(r, 1)));
        case PICKLE_GET_4: return push(r, recall(r, (ssize_t)TRY_UNSIGNED(r, sizeof(uint32_t))));
        case PICKLE_PUT_1: return remember(r, TRY_UNSIGNED(r, 1));
        case PICKLE_PUT_4: return remember(r, TRY_UNSIGNED(r, sizeof(uint32_t)));
        case PICKLE_PUT_NEXT: return remember(r, recollection_count(r->memo));
        case PICKLE_CALL: return load_call(r);
        case PICKLE_NEW_OBJECT: return load_new_object(r, false);
        case PICKLE_BUILD: return load_state(r);
        default: return run_rare(r, opcode);
    }
}

Value reader_load(Reader *r) {
    *r->protocol = 0;
    for (;;) {
        if (UNLIKELY(r->next == r->limit) && is_error(reader_fetch(r, 1))) {
            if (!error_catch(r->t, unpickling_error)) return VALUE_ERROR;
            return raise_error(r->t, &eof_error_type, "Ran out of input");
        }
        uint8_t opcode = *r->next++;
        if (opcode == PICKLE_STOP) break;
        TRY(run(r, opcode));
    }
    TRY(reader_settle(r));
    return retain(*TRY_OPERANDS(r, 1));
}

void reader_free(Reader *r) {
    drop(r, r->stack.count);
    vector_free(&r->stack);
    vector_free(&r->marks);
    buffer_view_release(&r->chunk);
    const Value *sources = (const Value *)&r->sources;
    for (size_t i = 0; i < sizeof(Sources) / sizeof(Value); i++) release(sources[i]);
}
