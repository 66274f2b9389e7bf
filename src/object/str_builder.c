// Once a builder outgrows its own storage, its characters live in a block that has room for an object's fields before
// them, so finishing copies nothing. It widens only when a character demands it, so the result is in canonical form.
#include "object/str_builder.h"

#include "base/utf8.h"

#include "object/bytes.h"
#include "object/operations.h"
#include "object/str/allocate.h"
#include "object/text/escape.h"
#include "object/unicode.h"

static size_t header_size(const StrBuilder *builder, uint32_t char_limit) {
    return builder->is_bytes ? sizeof(Bytes) : str_header_size(char_limit);
}

void str_builder_free_block(StrBuilder *builder) { memory_free(builder->block); }

static bool fail(StrBuilder *builder) {
    builder->failed = true;
    return false;
}

static void widen_storage(StrBuilder *builder, int width) {
    for (size_t i = builder->length; width != builder->width && i-- > 0;) {
        chars_set(width, builder->data, i, chars_get(builder->width, builder->data, i));
    }
    builder->capacity = BUILDER_INLINE_SIZE / width;
}

static bool move_to_block(StrBuilder *builder, size_t capacity, uint32_t char_limit) {
    int width = char_width_for(char_limit);
    size_t header = header_size(builder, char_limit);
    size_t size = header + (capacity + 1) * width;
    bool keeps_form = builder->block && char_limit == builder->char_limit;
    char *block = keeps_form ? memory_resize(builder->block, size) : memory_allocate(size);
    if (!block) return false;
    if (!keeps_form) {
        chars_copy(width, block + header, (Chars){builder->data, builder->length, builder->width});
        str_builder_free(builder);
    }
    builder->block = block;
    builder->data = block + header;
    builder->capacity = capacity;
    return true;
}

bool str_builder_grow(StrBuilder *builder, size_t extra, uint32_t max_char) {
    if (builder->failed || extra > TEXT_MAX_LENGTH / 2 - builder->length) return fail(builder);
    uint32_t char_limit = MAX(builder->char_limit, char_limit_for(max_char));
    int width = char_width_for(char_limit);
    size_t needed = builder->length + extra;
    if (!builder->block && needed * width <= BUILDER_INLINE_SIZE) {
        widen_storage(builder, width);
    } else {
        enum { CLOSING_ROOM = 32 };  // So that a few characters after one long piece do not move it.
        size_t grown = MAX(needed + CLOSING_ROOM, builder->capacity + builder->capacity / 2);
        if (!move_to_block(builder, needed <= builder->capacity ? builder->capacity : grown, char_limit)) {
            return fail(builder);
        }
    }
    builder->char_limit = char_limit;
    builder->width = width;
    return true;
}

ALWAYS_INLINE void append(StrBuilder *builder, Chars chars, uint32_t max_char) {
    if (!str_builder_reserve(builder, chars.length, max_char)) return;
    chars_copy(builder->width, chars_at(builder->width, builder->data, builder->length), chars);
    builder->length += chars.length;
}

void str_builder_append(StrBuilder *builder, Value s) { append(builder, str_chars(s), str_char_limit(s)); }

void str_builder_append_ascii(StrBuilder *builder, const char *text, size_t length) {
    append(builder, (Chars){text, length, 1}, MAX_ASCII);
}

void str_builder_append_chars(StrBuilder *builder, int width, const void *data, size_t length) {
    bool surely_fits = builder->char_limit > MAX_ASCII && width <= builder->width;
    append(builder, (Chars){data, length, width}, surely_fits ? 0 : chars_limit(width, data, length));
}

void str_builder_append_slice(StrBuilder *builder, Value s, size_t start, size_t stop) {
    if (start >= stop) return;
    Chars chars = chars_slice(str_chars(s), start, stop);
    append(builder, chars,
           str_char_limit(s) <= builder->char_limit ? 0 : chars_limit(chars.width, chars.data, chars.length));
}

void str_builder_append_utf8(StrBuilder *builder, const char *text, size_t size) {
    for (size_t done = 0; done < size;) {
        size_t plain = utf8_ascii_prefix(text + done, size - done);
        str_builder_append_ascii(builder, text + done, plain);
        done += plain;
        if (done == size) break;
        uint32_t character;
        size_t taken = utf8_decode(text + done, size - done, &character);
        str_builder_append_char(builder, taken ? character : REPLACEMENT_CHARACTER);
        done += MAX(taken, 1);
    }
}

void str_builder_append_c(StrBuilder *builder, const char *text) {
    str_builder_append_utf8(builder, text, strlen(text));
}

void str_builder_append_repeated(StrBuilder *builder, uint32_t character, size_t count) {
    if (count == 0 || !str_builder_reserve(builder, count, character)) return;
    chars_fill(builder->width, chars_at(builder->width, builder->data, builder->length), character, count);
    builder->length += count;
}

void str_builder_append_escape(StrBuilder *builder, uint32_t character) {
    char text[LONGEST_ESCAPE];
    str_builder_append_ascii(builder, text, escape_write(text, character) - text);
}

Value str_builder_append_repr(Thread *t, StrBuilder *builder, Value v) {
    OWNED Value text = TRY(repr_of(t, v));
    str_builder_append(builder, text);
    return VALUE_NONE;
}

static Value finish_block(StrBuilder *builder) {
    size_t size = header_size(builder, builder->char_limit) + (builder->length + 1) * builder->width;
    Object *object = memory_resize(builder->block, size);
    if (!object) object = builder->block;
    builder->block = NULL;
    if (!builder->is_bytes) return str_from_block(object, builder->length, builder->char_limit);
    *object = (Object){1, &bytes_type};
    TALLY_REFERENCES(object, 1);
    Bytes *bytes = (Bytes *)object;
    bytes->length = (ssize_t)builder->length;
    bytes->hash = HASH_UNKNOWN;
    bytes->data[bytes->length] = '\0';
    return value_of(bytes);
}

static Value make_result(Thread *t, StrBuilder *builder) {
    if (UNLIKELY(builder->failed)) return raise_memory_error(t);
    if (builder->block && builder->length > 1) return finish_block(builder);
    if (builder->is_bytes) return bytes_from(t, builder->data, builder->length);
    if (builder->char_limit == MAX_ASCII) return ascii_str_from(t, builder->data, builder->length);
    return str_from_chars(t, builder->width, builder->data, builder->length);
}

Value str_builder_finish(Thread *t, StrBuilder *builder) {
    Value result = make_result(t, builder);
    str_builder_free(builder);
    str_builder_start(builder, builder->is_bytes);
    return result;
}
