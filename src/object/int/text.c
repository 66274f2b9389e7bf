// Ints to and from text. Bases other than powers of two are subject to int_max_str_digits.
#include "object/ascii.h"
#include "object/bytes.h"
#include "object/bytes/hex.h"
#include "object/int/limbs.h"
#include "object/number_text.h"
#include "object/str.h"
#include "object/text/lanes.h"

int int_max_str_digits = INT_DEFAULT_MAX_STR_DIGITS;

static bool is_power_of_two(int base) { return (base & (base - 1)) == 0; }

static bool is_over_digit_limit(size_t digit_count, int base) {
    return !is_power_of_two(base) && int_max_str_digits > 0 && digit_count > (size_t)int_max_str_digits;
}

// Reading

int int_base_of_prefix(const char *cursor, const char *end) {
    if (end - cursor < 2 || cursor[0] != '0') return 0;
    switch (cursor[1]) {
        case 'x':
        case 'X': return HEX_BASE;
        case 'o':
        case 'O': return OCTAL_BASE;
        case 'b':
        case 'B': return 2;
        default: return 0;
    }
}

// In a base that is a power of two, whose digits are the number's own bits.
static size_t pack_bits(Limb *limbs, const char *start, const char *end, int digit_bits) {
    enum { LIMB_HEX_DIGITS = 2 * sizeof(Limb) };
    size_t length = 0;
    for (Limb bytes; digit_bits == HEX_DIGIT_BITS && end - start >= LIMB_HEX_DIGITS; end -= LIMB_HEX_DIGITS) {
        if (hex_read_digits((uint8_t *)&bytes, (const uint8_t *)end - LIMB_HEX_DIGITS, sizeof bytes) < sizeof bytes) {
            break;
        }
        limbs[length++] = __builtin_bswap64(bytes);
    }
    Limb limb = 0;
    for (int filled = 0; end > start;) {
        if (*--end == '_') continue;
        Limb digit = digit_value(*end);
        limb |= digit << filled;
        filled += digit_bits;
        if (filled < LIMB_BITS) continue;
        limbs[length++] = limb;
        filled -= LIMB_BITS;
        limb = digit >> (digit_bits - filled);
    }
    limbs[length] = limb;
    return length + 1;
}

enum { GROUP_DIGITS = 8, GROUP_SCALE = 100000000 };

// The value of the next eight characters, if they are all decimal digits. Neighbours are joined in three rounds.
ALWAYS_INLINE bool read_digit_group(const char *cursor, const char *end, int base, Limb *value) {
    const Limb each_byte = UINT64_MAX / UINT8_MAX;
    if (base != DECIMAL_BASE || end - cursor < GROUP_DIGITS) return false;
    Limb digits;
    memcpy(&digits, cursor, sizeof digits);
    digits = le64toh(digits) ^ '0' * each_byte;
    if ((digits | (digits + (INT8_MAX - 9) * each_byte)) & (INT8_MAX + 1) * each_byte) return false;
    digits = (digits * 10 + (digits >> 8)) & UINT64_C(0x00FF00FF00FF00FF);
    digits = (digits * 100 + (digits >> 16)) & UINT64_C(0x0000FFFF0000FFFF);
    *value = (uint32_t)(digits * 10000 + (digits >> 32));
    return true;
}

// As many digits as fit a limb at a time, which takes quadratic time.
static size_t accumulate_digits(Limb *limbs, const char *cursor, const char *end, int base) {
    size_t length = 1;
    for (limbs[0] = 0; cursor < end;) {
        Limb carry = 0, scale = 1;
        for (Limb group; scale <= GROUP_SCALE && read_digit_group(cursor, end, base, &group); cursor += GROUP_DIGITS) {
            carry = carry * GROUP_SCALE + group;
            scale *= GROUP_SCALE;
        }
        for (; cursor < end && scale < UINT64_MAX / NOT_A_DIGIT; cursor++) {
            if (*cursor == '_') continue;
            carry = carry * base + digit_value(*cursor);
            scale *= base;
        }
        for (size_t i = 0; i < length; i++) {
            UnsignedWide sum = (UnsignedWide)limbs[i] * scale + carry;
            limbs[i] = (Limb)sum;
            carry = (Limb)(sum >> LIMB_BITS);
        }
        if (carry) limbs[length++] = carry;
    }
    return length;
}

Value int_from_digits(Thread *t, const char *cursor, const char *end, int base, bool is_negative) {
    enum { FEW_LIMBS = 16 };
    size_t capacity = (end - cursor) * limb_bit_length(base - 1) / LIMB_BITS + 2;
    if (is_power_of_two(base) || capacity <= FEW_LIMBS) {
        BigInt *big = TRY_ALLOCATE(t, big_int_allocate(capacity));
        size_t length = is_power_of_two(base) ? pack_bits(big->limbs, cursor, end, __builtin_ctz(base))
                                              : accumulate_digits(big->limbs, cursor, end, base);
        return big_int_finish(big, length, is_negative);
    }
    SCOPED_BUFFER Buffer values = {0};
    if (!buffer_reserve(&values, end - cursor)) return raise_memory_error(t);
    char *value = values.data;
    for (; end - cursor >= LANES_SIZE; cursor += LANES_SIZE) {
        Lanes lanes = lanes_load(cursor);
        if (lanes_mask(lanes_within(lanes, '0', '9')) != ALL_LANES) break;
        lanes -= '0';
        value = mempcpy(value, &lanes, sizeof lanes);
    }
    for (; cursor < end; cursor++) {
        if (*cursor != '_') *value++ = (char)digit_value(*cursor);
    }
    values.length = value - values.data;
    TRY(gmp_secure_scratch(t, capacity));
    BigInt *big = TRY_ALLOCATE(t, big_int_allocate(capacity));
    mp_size_t length = mpn_set_str(big->limbs, (unsigned char *)values.data, values.length, base);
    return big_int_finish(big, length, is_negative);
}

// VALUE_EMPTY if the text is not an int. `*base_used` is the base that its digits were read in, or 0
// if only a leading zero is at fault.
static Value read_int(Thread *t, const NumberText *text, int base, int *base_used) {
    const char *cursor = text->start;
    const char *end = text->end;
    bool is_negative = skip_sign(&cursor, end);
    int prefix_base = int_base_of_prefix(cursor, end);
    bool must_be_zero = base == 0 && prefix_base == 0 && cursor < end && *cursor == '0';
    if (base == 0) base = prefix_base ? prefix_base : DECIMAL_BASE;
    *base_used = base;
    if (base == prefix_base) cursor += cursor + 2 < end && cursor[2] == '_' ? 3 : 2;

    const char *digits = cursor;
    size_t count = 0;
    Limb magnitude = 0;
    bool is_long = false;
    for (Limb group; read_digit_group(cursor, end, base, &group); cursor += GROUP_DIGITS, count += GROUP_DIGITS) {
        is_long = is_long || __builtin_mul_overflow(magnitude, (Limb)GROUP_SCALE, &magnitude) ||
                  __builtin_add_overflow(magnitude, group, &magnitude);
    }
    for (; cursor < end; cursor++) {
        if (*cursor == '_') {
            if (cursor == digits || cursor[-1] == '_' || cursor + 1 == end) return VALUE_EMPTY;
            continue;
        }
        int digit = digit_value(*cursor);
        if (digit >= base) return VALUE_EMPTY;
        if (!is_long) {
            is_long = __builtin_mul_overflow(magnitude, (Limb)base, &magnitude) ||
                      __builtin_add_overflow(magnitude, (Limb)digit, &magnitude);
        }
        count++;
    }
    if (count == 0) return VALUE_EMPTY;
    if (is_over_digit_limit(count, base)) {
        return raise_error(t, &value_error_type,
                           "Exceeds the limit (%d digits) for integer string conversion: value has %zu digits; use "
                           "sys.set_int_max_str_digits() to increase the limit",
                           int_max_str_digits, count);
    }
    if (must_be_zero && (is_long || magnitude != 0)) {
        *base_used = 0;
        return VALUE_EMPTY;
    }
    return is_long ? int_from_digits(t, digits, end, base, is_negative) : int_from_magnitude(t, magnitude, is_negative);
}

enum { QUOTED_LENGTH = 200 };

static Value raise_invalid_literal(Thread *t, Value text, int base) {
    return raise_error(t, &value_error_type, "invalid literal for int() with base %d: %.200R", base, text);
}

Value int_from_text(Thread *t, const char *text, size_t length, int base) {
    NumberText number;
    number_text_of_ascii(&number, text, length);
    int base_used;
    Value result = read_int(t, &number, base, &base_used);
    if (!is_empty(result)) return result;
    OWNED Value quoted = TRY(str_from_utf8(t, text, MIN(length, QUOTED_LENGTH)));
    return raise_invalid_literal(t, quoted, base_used);
}

Value int_from_text_value(Thread *t, Value text, int base) {
    SCOPED_NUMBER_TEXT NumberText number = {0};
    if (!TRY_TEST(number_text_open(t, text, &number))) return VALUE_EMPTY;
    int base_used;
    Value result = read_int(t, &number, base, &base_used);
    if (!is_empty(result)) return result;
    if (is_str(text)) return raise_invalid_literal(t, text, base);
    OWNED Value quoted = TRY(bytes_from(t, number.view.data, MIN(number.view.length, QUOTED_LENGTH)));
    return raise_invalid_literal(t, quoted, base);
}

// Writing

static const char DIGIT_CHARACTERS[] = "0123456789abcdef";
enum { PREFIX_SIZE = sizeof "-0x" - 1 };

static char *write_limb_backward(char *end, Limb limb, int base) {
    if (base == DECIMAL_BASE) return write_decimal_backward(end, limb);
    int digit_bits = __builtin_ctz(base);
    do {
        *--end = DIGIT_CHARACTERS[limb & (base - 1)];
        limb >>= digit_bits;
    } while (limb);
    return end;
}

// Of an int of at most two limbs.
static char *write_short_backward(char *end, Value v, int base) {
    if (LIKELY(is_small_int(v))) return write_limb_backward(end, magnitude_of(small_int_value(v)), base);
    // The greatest power of the base that a limb holds.
    const int chunk_digits = base == 10 ? 19 : (LIMB_BITS - 1) / __builtin_ctz(base);
    const Limb chunk = base == 10 ? UINT64_C(10000000000000000000) : (Limb)1 << chunk_digits * __builtin_ctz(base);
    Limb low = int_limb_at(v, 0);
    for (Limb high = int_limb_at(v, 1); high != 0; high /= chunk) {
        Limb digits;
        low = divide_pair(high % chunk, low, chunk, &digits);
        char *start = write_limb_backward(end, digits, base);
        end -= chunk_digits;
        memset(end, '0', start - end);
    }
    return write_limb_backward(end, low, base);
}

static char *write_prefix_backward(char *end, Value v, int base) {
    if (base != DECIMAL_BASE) {
        *--end = (char)(base == 16 ? 'x' : base == 8 ? 'o' : 'b');
        *--end = '0';
    }
    if (int_sign(v) < 0) *--end = '-';
    return end;
}

static Value raise_too_many_digits(Thread *t) {
    return raise_error(t, &value_error_type,
                       "Exceeds the limit (%d digits) for integer string conversion; use sys.set_int_max_str_digits() "
                       "to increase the limit",
                       int_max_str_digits);
}

static Value append_long(Thread *t, Buffer *text, Value v, int base, bool is_limited) {
    OWNED Value exact = TRY(int_exact(t, v));
    OPERAND(a, exact);
    a.is_negative = false;
    size_t most = mpz_sizeinbase(operand_integer(&a), base);  // It may be one too many.
    if (is_limited && is_over_digit_limit(most - 1, base)) return raise_too_many_digits(t);
    if (!buffer_reserve(text, most + 1)) return raise_memory_error(t);
    TRY(gmp_secure_scratch(t, a.length));
    size_t count = strlen(mpz_get_str(text->data + text->length, base, operand_integer(&a)));
    if (is_limited && is_over_digit_limit(count, base)) return raise_too_many_digits(t);
    text->length += count;
    return VALUE_NONE;
}

static Value append_digits(Thread *t, Buffer *text, Value v, int base, bool is_limited) {
    if (!is_small_int(v) && int_bit_length(v) > WIDE_BITS) return append_long(t, text, v, base, is_limited);
    char digits[WIDE_BITS];
    char *end = digits + sizeof digits;
    char *start = write_short_backward(end, v, base);
    buffer_append(text, start, end - start);
    return text->failed ? raise_memory_error(t) : VALUE_NONE;
}

Value int_append_digits(Thread *t, Buffer *text, Value v, int base) { return append_digits(t, text, v, base, true); }
Value int_append_all_digits(Thread *t, Buffer *text, Value v, int base) {
    return append_digits(t, text, v, base, false);
}

// In base 2 or 16, of which a limb has a whole number of digits.
ALWAYS_INLINE Value big_int_to_bit_text(int digit_bits, Thread *t, Value v) {
    OPERAND(a, v);
    int base = 1 << digit_bits;
    size_t count = (int_bit_length(v) + digit_bits - 1) / digit_bits;
    Value result = TRY(str_new(t, PREFIX_SIZE - !a.is_negative + count, MAX_ASCII));
    char *end = (char *)str_data(result) + str_length(result);
    for (size_t i = 0; i + 1 < a.length; i++) {
        Limb limb = a.limbs[i];
#pragma GCC unroll 16
        for (int done = 0; done < LIMB_BITS; done += digit_bits, limb >>= digit_bits) {
            *--end = (char)(base == 2 ? '0' + limb % 2 : (Limb)ascii_hex_digit(limb));
        }
    }
    write_prefix_backward(write_limb_backward(end, a.limbs[a.length - 1], base), v, base);
    return result;
}

Value int_to_text(Thread *t, Value v, int base) {
    if (is_big_int(v) && base == 2) return big_int_to_bit_text(1, t, v);
    if (is_big_int(v) && base == HEX_BASE) return big_int_to_bit_text(HEX_DIGIT_BITS, t, v);
    char short_text[PREFIX_SIZE + WIDE_BITS];
    char *end = short_text + sizeof short_text;
    if (LIKELY(is_small_int(v)) || int_bit_length(v) <= WIDE_BITS) {
        char *start = write_prefix_backward(write_short_backward(end, v, base), v, base);
        return str_from_ascii(t, start, end - start);
    }
    SCOPED_BUFFER Buffer text = {0};
    char *prefix = write_prefix_backward(end, v, base);
    buffer_append(&text, prefix, end - prefix);
    TRY(append_long(t, &text, v, base, true));
    return text.failed ? raise_memory_error(t) : str_from_ascii(t, text.data, text.length);
}
