// str.translate and str.maketrans.
#include "object/codec/recovery.h"
#include "object/dict.h"
#include "object/int.h"
#include "object/operations.h"
#include "object/str/methods.h"
#include "object/text/text.h"

// What the table makes of a character: a code point as an immediate, a str, or None.
static Value look_up(Thread *t, Value table, uint32_t character) {
    Value key = small_int(character);
    OWNED Value found = is_exact_dict(table) ? retain(dict_find(t, table, key)) : item_get(t, table, key);
    if (is_error(found)) return error_catch(t, &lookup_error_type) ? key : VALUE_ERROR;
    if (is_empty(found)) return key;
    if (is_str(found) && str_length(found) == 1) return small_int(str_char_at(found, 0));
    if (is_none(found) || is_str(found)) return take(&found);
    if (!is_int(found)) return raise_error(t, &type_error_type, "character mapping must return integer, None or str");
    uint64_t number;
    if (int_fits_uint64(found, &number) && number <= MAX_CODE_POINT) return small_int((int64_t)number);
    return raise_error(t, &value_error_type, "character mapping must be in range(0x110000)");
}

// The answers for ASCII, each asked for once.
typedef struct {
    Value answers[MAX_ASCII + 1];
} Memo;

static void memo_free(Memo *memo) {
    for (size_t i = 0; i < COUNT_OF(memo->answers); i++) release(memo->answers[i]);
}

ALWAYS_INLINE void append_answer(StrBuilder *out, Value answer) {
    if (LIKELY(is_small_int(answer))) {
        str_builder_append_char(out, small_int_value(answer));
    } else if (!is_none(answer)) {
        str_builder_append(out, answer);
    }
}

// Goes as far as the memo turns ASCII into ASCII, for which `out` must have room, and says how far that was.
static size_t translate_known(StrBuilder *out, const Memo *memo, const uint8_t *in, size_t index, size_t length) {
    uint8_t *end = (uint8_t *)out->data + out->length;
    for (; index < length && in[index] <= MAX_ASCII; index++) {
        Value answer = memo->answers[in[index]];
        if (!is_small_int(answer) || small_int_value(answer) > MAX_ASCII) break;
        *end++ = small_int_value(answer);
    }
    out->length = end - (uint8_t *)out->data;
    return index;
}

Value str_translate(Thread *t, Value self, const Arg *args) {
    Chars chars = str_chars(self);
    __attribute__((cleanup(memo_free))) Memo memo = {0};
    STR_BUILDER(out);
    for (size_t i = 0; i < chars.length; i++) {
        if (chars.width == 1 && out.width == 1 && str_builder_reserve(&out, chars.length - i, 0)) {
            i = translate_known(&out, &memo, chars.data, i, chars.length);
            if (i == chars.length) break;
        }
        uint32_t character = chars_get(chars.width, chars.data, i);
        if (character > MAX_ASCII) {
            OWNED Value answer = TRY(look_up(t, args[0].value, character));
            append_answer(&out, answer);
            continue;
        }
        if (is_empty(memo.answers[character])) memo.answers[character] = TRY(look_up(t, args[0].value, character));
        append_answer(&out, memo.answers[character]);
    }
    return str_builder_finish(t, &out);
}

// Where the run of characters that map to None ends, as an int.
static Value end_of_fault(Thread *t, Value s, Value table, ssize_t index) {
    for (; index < str_length(s); index++) {
        OWNED Value answer = TRY(look_up(t, table, str_char_at(s, index)));
        if (!is_none(answer)) break;
    }
    return small_int(index);
}

Value str_translate_with_handler(Thread *t, Value s, Value table, const char *errors) {
    if (handler_kind(errors) == HANDLER_IGNORE) return str_translate(t, s, &(Arg){.value = table});
    __attribute__((cleanup(recovery_free))) Recovery recovery = {t, .errors = errors};
    STR_BUILDER(out);
    for (size_t position = 0; position < (size_t)str_length(s);) {
        OWNED Value answer = TRY(look_up(t, table, str_char_at(s, position)));
        if (is_none(answer)) {
            size_t end = small_int_value(TRY(end_of_fault(t, s, table, (ssize_t)position + 1)));
            answer = TRY(translation_recover(&recovery, s, &position, end, "character maps to <undefined>"));
        } else {
            position++;
        }
        append_answer(&out, answer);
    }
    return str_builder_finish(t, &out);
}

static Value table_from_dict(Thread *t, Value source) {
    if (!is_exact_dict(source)) {
        return raise_error(t, &type_error_type, "if you give only one argument to maketrans it must be a dict");
    }
    OWNED Value table = TRY(dict_new(t));
    Value key, value;
    for (size_t position = 0; dict_next(source, &position, &key, &value);) {
        if (is_str(key) && str_length(key) != 1) {
            return raise_error(t, &value_error_type, "string keys in translate table must be of length 1");
        }
        if (!is_str(key) && !is_int(key)) {
            return raise_error(t, &type_error_type, "keys in translate table must be strings or integers");
        }
        OWNED Value ordinal = is_str(key) ? small_int(str_char_at(key, 0)) : retain(key);
        OWNED Value held = retain(value);
        TRY(dict_set(t, table, ordinal, held));
    }
    return take(&table);
}

Value str_maketrans(Thread *t, Value self, const Arg *args) {
    Value from = args[0].value;
    Value to = args[1].value;
    Value deleted = is_empty(args[2].value) ? EMPTY_STR : args[2].value;
    if (is_empty(to)) return table_from_dict(t, from);
    if (!is_str(from)) {
        return raise_error(t, &type_error_type,
                           "first maketrans argument must be a string if there is a second argument");
    }
    if (str_length(from) != str_length(to)) {
        return raise_error(t, &value_error_type, "the first two maketrans arguments must have equal length");
    }
    OWNED Value table = TRY(dict_new(t));
    for (ssize_t i = 0; i < str_length(from); i++) {
        TRY(dict_set(t, table, small_int(str_char_at(from, i)), small_int(str_char_at(to, i))));
    }
    for (ssize_t i = 0; i < str_length(deleted); i++) {
        TRY(dict_set(t, table, small_int(str_char_at(deleted, i)), VALUE_NONE));
    }
    return take(&table);
}
