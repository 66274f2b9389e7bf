// bytes and bytearray. Both keep a zero after their last byte.
#pragma once
#include "object/type.h"

typedef struct {
    Object header;
    ssize_t length;
    Hash hash;  // -1 until it is asked for.
    char data[];
} Bytes;
PUBLIC_OFFSET(Bytes, data, 32);

typedef struct {
    Object header;
    ssize_t length;
    ssize_t capacity;  // Of `block`, the zero included.
    char *block;       // NULL while the capacity is zero.
    char *data;        // Within the block: deleting from the front only moves it.
    ssize_t exports;   // While any buffer is out, the length cannot change.
} ByteArray;
PUBLIC_OFFSET(ByteArray, data, 40);
PUBLIC_SIZE(ByteArray, 56);

// The immortal bytes of no byte and of one.
typedef struct {
    Object header;
    ssize_t length;
    Hash hash;
    char data[2];
} ShortBytes;
extern ShortBytes empty_bytes;
#define EMPTY_BYTES value_of(&empty_bytes)

extern Type bytes_type, bytearray_type;

// Of an exact bytes. Both bounds must lie within it.
Value bytes_slice(Thread *t, Value bytes, ssize_t start, ssize_t stop);
// For two exact bytes: `left + right`, and `*left += right` as str_append does it.
Value bytes_concatenate(Thread *t, Value left, Value right);
Value bytes_append(Thread *t, Value *left, Value right);

ALWAYS_INLINE bool is_bytes(Value v) { return is_pointer(v) && (as_object(v)->type->flags & TYPE_BYTES_SUBCLASS); }
ALWAYS_INLINE bool is_exact_bytes(Value v) { return has_type(v, &bytes_type); }
ALWAYS_INLINE Bytes *as_bytes(Value v) { return AS(Bytes, v); }
ALWAYS_INLINE ssize_t bytes_length(Value v) { return as_bytes(v)->length; }
ALWAYS_INLINE char *bytes_data(Value v) { return as_bytes(v)->data; }

// For the caller to fill.
Value bytes_new(Thread *t, size_t length);
Value bytes_from(Thread *t, const void *data, size_t length);
Value bytes_from_c(Thread *t, const char *text);
// Changes the length of what bytes_new made, while `*bytes` is the only reference; it may move.
// Gives None; on failure `*bytes` is unchanged.
Value bytes_resize(Thread *t, Value *bytes, size_t length);
// Of a buffer, or of an iterable of ints.
Value bytes_from_object(Thread *t, Value source);
// The same, but __bytes__ comes first.
Value bytes_of(Thread *t, Value source);
// The values may be any buffers. `separator`, a bytes, may be VALUE_EMPTY.
Value bytes_join_values(Thread *t, Value separator, const Value *values, size_t count);
Hash bytes_hash(Value bytes);
bool bytes_equal(Value a, Value b);
// The str that .hex(separator, group_size) gives; `separator` may be VALUE_EMPTY.
Value bytes_to_hex(Thread *t, const void *data, size_t length, Value separator, int group_size);

ALWAYS_INLINE bool is_bytearray(Value v) { return is_instance_of(v, &bytearray_type); }
ALWAYS_INLINE bool is_exact_bytearray(Value v) { return has_type(v, &bytearray_type); }
ALWAYS_INLINE ByteArray *as_bytearray(Value v) { return AS(ByteArray, v); }
ALWAYS_INLINE ssize_t bytearray_length(Value v) { return as_bytearray(v)->length; }
// Never NULL. Good only until Python code runs.
ALWAYS_INLINE char *bytearray_data(Value v) { return as_bytearray(v)->data; }

// If `data` is NULL, the bytes are left for the caller to fill.
Value bytearray_from(Thread *t, const void *data, size_t length);
// Added bytes are not initialised. Raises BufferError while a buffer is out.
Value bytearray_resize(Thread *t, Value bytearray, size_t length);

// The -b option: confusing bytes with str gives a BytesWarning.
extern bool bytes_warn_of_confusion;
