// Encodings of one byte a character, given by a mapping. The standard ones decode by a str and encode by an
// EncodingMap.
#include "object/codec/recovery.h"
#include "object/dict.h"
#include "object/int.h"
#include "object/operations.h"
#include "object/text/text.h"

enum { UNDEFINED = 0xFFFE, PAGE_SIZE = 256 };
static const char REASON[] = "character maps to <undefined>";

// The byte of each character of the BMP, plus one; or zero. Pages with no character share the first.
typedef struct {
    Object header;
    uint16_t page_count;
    uint16_t page_numbers[PAGE_SIZE];
    uint16_t pages[][PAGE_SIZE];
} EncodingMap;

static size_t encoding_map_size(size_t page_count) {
    return sizeof(EncodingMap) + page_count * sizeof(uint16_t[PAGE_SIZE]);
}

static Value encoding_map_size_method(Thread *t, Value self, const Arg *args) {
    return small_int((int64_t)encoding_map_size(AS(EncodingMap, self)->page_count));
}

static const Method encoding_map_methods[] = {
    {"size($self, /)", encoding_map_size_method, "Its size in memory, in bytes."},
    {0},
};
static TypeTable encoding_map_table = {.methods = encoding_map_methods};
STATIC_TYPE(encoding_map_type, .name = "EncodingMap", .basic_size = sizeof(EncodingMap), .table = &encoding_map_table);

static Value invert_to_dict(Thread *t, Value table, size_t length) {
    OWNED Value dict = TRY(dict_new(t));
    for (size_t byte = 0; byte < length; byte++) {
        TRY(dict_set(t, dict, small_int(str_char_at(table, byte)), small_int((int64_t)byte)));
    }
    return take(&dict);
}

Value charmap_invert(Thread *t, Value table) {
    size_t length = MIN(str_length(table), LATIN1_COUNT);
    if (length == 0) return raise_error(t, &type_error_type, "bad argument type for built-in operation");
    if (str_char_limit(table) > MAX_BMP || str_char_at(table, 0) != 0) return invert_to_dict(t, table, length);

    EncodingMap outline = {.page_count = 1};
    for (size_t byte = 0; byte < length; byte++) {
        uint16_t *number = &outline.page_numbers[str_char_at(table, byte) / PAGE_SIZE];
        if (!*number) *number = outline.page_count++;
    }
    EncodingMap *map =
        TRY_ALLOCATE(t, object_allocate(SPACE_PLAIN, &encoding_map_type, encoding_map_size(outline.page_count)));
    outline.header = map->header;
    *map = outline;
    memset(map->pages, 0, outline.page_count * sizeof map->pages[0]);
    for (size_t byte = 0; byte < length; byte++) {
        uint32_t character = str_char_at(table, byte);
        if (character != UNDEFINED) {
            map->pages[map->page_numbers[character / PAGE_SIZE]][character % PAGE_SIZE] = byte + 1;
        }
    }
    return value_of(map);
}

// mapping[key], with None for a LookupError.
static Value look_up(Thread *t, Value mapping, uint32_t key) {
    Value found = item_get(t, mapping, small_int(key));
    return is_error(found) && error_catch(t, &lookup_error_type) ? VALUE_NONE : found;
}

// Appends what the mapping makes of a byte, and says whether it makes anything.
static Value decode_byte(Thread *t, StrBuilder *out, Value mapping, uint8_t byte) {
    OWNED Value found = TRY(look_up(t, mapping, byte));
    if (is_none(found)) return VALUE_FALSE;
    if (is_str(found)) {
        if (str_length(found) == 1 && str_char_at(found, 0) == UNDEFINED) return VALUE_FALSE;
        str_builder_append(out, found);
        return VALUE_TRUE;
    }
    if (!is_int(found)) return raise_error(t, &type_error_type, "character mapping must return integer, None or str");
    uint64_t character;
    if (!int_fits_uint64(found, &character) || character > MAX_CODE_POINT) {
        return raise_error(t, &type_error_type, "character mapping must be in range(0x110000)");
    }
    if (character != UNDEFINED) str_builder_append_char(out, character);
    return bool_from(character != UNDEFINED);
}

// Decodes by a table of all bytes for as long as the results suit the builder's form.
ALWAYS_INLINE void decode_run(int width, Decoding *job, const uint16_t *table) {
    void *out = job->out->data;
    const uint8_t *data = job->data;
    size_t length = job->out->length;
    size_t position = job->position;
    uint32_t char_limit = MIN(job->out->char_limit, UNDEFINED - 1);
    for (size_t size = job->size; position < size; position++) {
        uint32_t character = table[data[position]];
        if (character > char_limit) break;
        chars_set(width, out, length++, character);
    }
    job->out->length = length;
    job->position = position;
}

Value charmap_to_str(Thread *t, const char *data, size_t size, const char *errors, Value mapping) {
    if (is_none(mapping)) return str_from_chars(t, 1, data, size);
    uint16_t widened[LATIN1_COUNT];
    const uint16_t *table = NULL;
    if (is_exact_str(mapping) && str_length(mapping) == LATIN1_COUNT && str_width(mapping) <= 2) {
        if (str_width(mapping) == 1) chars_copy(2, widened, str_chars(mapping));
        table = str_width(mapping) == 1 ? widened : str_data(mapping);
    }
    DECODING(job, t, "charmap", errors, data, size, true);
    while (job.position < job.size) {
        if (table && str_builder_reserve(job.out, job.size - job.position, 0)) {
            BY_WIDTH(job.out->width, decode_run, &job, table);
            if (job.position == job.size) break;
        }
        if (TRY_TEST(decode_byte(t, job.out, mapping, job.data[job.position]))) {
            job.position++;
        } else {
            TRY(decoding_recover(&job, job.position + 1, REASON));
        }
    }
    return decoding_finish(&job, NULL);
}

// What the mapping makes of a character: a byte as an immediate, a bytes, or None.
ALWAYS_INLINE Value map_character(Thread *t, Value mapping, uint32_t character) {
    if (LIKELY(has_type(mapping, &encoding_map_type))) {
        const EncodingMap *map = AS(EncodingMap, mapping);
        int entry =
            character > MAX_BMP ? 0 : map->pages[map->page_numbers[character / PAGE_SIZE]][character % PAGE_SIZE];
        return entry ? small_int(entry - 1) : VALUE_NONE;
    }
    OWNED Value found = TRY(look_up(t, mapping, character));
    if (is_none(found) || is_bytes(found)) return take(&found);
    if (!is_int(found)) {
        return raise_error(t, &type_error_type, "character mapping must return integer, bytes or None, not %T", found);
    }
    uint64_t byte;
    if (int_fits_uint64(found, &byte) && byte <= UINT8_MAX) return small_int((int64_t)byte);
    return raise_error(t, &type_error_type, "character mapping must be in range(256)");
}

// Appends the characters up to the first that has no mapping, and stores how many there were.
static Value encode_run(Thread *t, StrBuilder *out, Value mapping, Chars chars, size_t *count) {
    size_t done = 0;
    for (; done < chars.length; done++) {
        Value mapped = TRY(map_character(t, mapping, chars_get(chars.width, chars.data, done)));
        if (LIKELY(is_small_int(mapped))) {
            str_builder_append_char(out, small_int_value(mapped));
            continue;
        }
        if (is_none(mapped)) break;
        str_builder_append_chars(out, 1, bytes_data(mapped), bytes_length(mapped));
        release(mapped);
    }
    *count = done;
    return VALUE_NONE;
}

static Value encode_fault(Thread *t, Encoding *job, Value mapping) {
    size_t start = job->position;
    size_t end = start + 1;
    for (; end < job->chars.length; end++) {
        OWNED Value mapped = TRY(map_character(t, mapping, encoding_char_at(job, end)));
        if (!is_none(mapped)) break;
    }
    HandlerKind kind = recovery_kind(&job->recovery);
    if (kind == HANDLER_IGNORE || (kind == HANDLER_REPLACE && has_type(mapping, &encoding_map_type) &&
                                   same(map_character(t, mapping, '?'), small_int('?')))) {
        if (kind == HANDLER_REPLACE) str_builder_append_repeated(job->out, '?', end - start);
        job->position = end;
        return VALUE_NONE;
    }
    OWNED Value replacement = TRY(encoding_recover(job, end, REASON));
    if (is_bytes(replacement)) {
        str_builder_append_chars(job->out, 1, bytes_data(replacement), bytes_length(replacement));
        return VALUE_NONE;
    }
    size_t count;
    TRY(encode_run(t, job->out, mapping, str_chars(replacement), &count));
    return count == (size_t)str_length(replacement) ? VALUE_NONE : encoding_refuse(job, start, end, REASON);
}

Value str_to_charmap(Thread *t, Value s, const char *errors, Value mapping) {
    if (is_none(mapping)) return str_to_latin1(t, s, errors);
    ENCODING(job, t, "charmap", errors, s);
    str_builder_reserve(job.out, job.chars.length, 0);
    while (job.position < job.chars.length) {
        size_t count;
        TRY(encode_run(t, job.out, mapping, chars_slice(job.chars, job.position, job.chars.length), &count));
        job.position += count;
        if (job.position < job.chars.length) TRY(encode_fault(t, &job, mapping));
    }
    return str_builder_finish(t, job.out);
}
