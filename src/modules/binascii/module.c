// The `binascii` module: its table, hexadecimal, and the two checksums.
#include "object/module.h"

#include "base/integer.h"
#include "modules/binascii/binascii.h"
#include "modules/binascii/crc32.h"
#include "modules/module_exception.h"
#include "object/bytes.h"
#include "object/bytes/hex.h"
#include "object/codec.h"
#include "object/error.h"
#include "object/int.h"
#include "object/str.h"

Type *binascii_error_type;
static Type *incomplete_error_type;

Value binascii_acquire_text(Thread *t, Value text, BufferView *view) {
    if (is_str(text)) {
        if (!str_is_ascii(text)) {
            return raise_error(t, &value_error_type, "string argument should contain only ASCII characters");
        }
        return buffer_view_fill(t, view, VALUE_EMPTY, str_data(text), str_length(text), true, BUFFER_SIMPLE);
    }
    if (!is_error(buffer_view_acquire(t, text, view, BUFFER_SIMPLE))) return VALUE_NONE;
    error_clear(t);
    return raise_error(t, &type_error_type, "argument should be bytes, buffer or ASCII string, not '%T'", text);
}

Value binascii_finish(Thread *t, Value *bytes, const void *end) {
    TRY(bytes_resize(t, bytes, (size_t)((const char *)end - bytes_data(*bytes))));
    return take(bytes);
}

static Value hex_encode(Thread *t, Value module, const Arg *args) {
    const BufferView *data = args[0].buffer;
    if (is_empty(args[1].value)) {
        Value digits = TRY(bytes_new(t, 2 * (size_t)data->length));
        hex_write_digits(bytes_data(digits), data->data, (size_t)data->length);
        return digits;
    }
    OWNED Value text = TRY(bytes_to_hex(t, data->data, (size_t)data->length, args[1].value, args[2].integer));
    return str_to_latin1(t, text, NULL);
}

static Value hex_decode(Thread *t, Value module, const Arg *args) {
    SCOPED_VIEW BufferView text = {0};
    TRY(binascii_acquire_text(t, args[0].value, &text));
    if (text.length % 2 != 0) return raise_error(t, binascii_error_type, "Odd-length string");
    OWNED Value data = TRY(bytes_new(t, (size_t)text.length / 2));
    if (hex_read_digits((uint8_t *)bytes_data(data), text.data, bytes_length(data)) < (size_t)bytes_length(data)) {
        return raise_error(t, binascii_error_type, "Non-hexadecimal digit found");
    }
    return take(&data);
}

// Checksums.

enum { BYTE_VALUES = UINT8_MAX + 1 };

static Value starting_sum(Thread *t, Value given, uint32_t *sum) {
    OWNED Value integer = TRY(index_of(t, given));
    *sum = (uint32_t)int_low_bits(integer);
    return VALUE_NONE;
}

enum { HQX_STRIDE = 8 };

// Row n has the remainder of each byte when n zeros follow it.
static void make_hqx_table(uint16_t table[HQX_STRIDE][BYTE_VALUES]) {
    enum { POLYNOMIAL = 0x1021, TOP_BIT = 0x8000 };
    for (unsigned byte = 0; byte < BYTE_VALUES; byte++) {
        unsigned remainder = byte << CHAR_BIT;
        for (int row = 0; row < HQX_STRIDE; row++) {
            for (int i = 0; i < CHAR_BIT; i++) remainder = remainder << 1 ^ (remainder & TOP_BIT ? POLYNOMIAL : 0);
            table[row][byte] = (uint16_t)remainder;
        }
    }
}

static Value crc_hqx(Thread *t, Value module, const Arg *args) {
    static uint16_t table[HQX_STRIDE][BYTE_VALUES];
    if (!table[0][1]) make_hqx_table(table);
    uint32_t sum;
    TRY(starting_sum(t, args[1].value, &sum));
    const uint8_t *data = args[0].buffer->data;
    ssize_t left = args[0].buffer->length;
    for (; left >= HQX_STRIDE; left -= HQX_STRIDE, data += HQX_STRIDE) {
        sum =
            table[HQX_STRIDE - 1][(uint8_t)(sum >> CHAR_BIT) ^ data[0]] ^ table[HQX_STRIDE - 2][(uint8_t)sum ^ data[1]];
        for (int i = 2; i < HQX_STRIDE; i++) sum ^= table[HQX_STRIDE - 1 - i][data[i]];
    }
    for (; left > 0; left--) sum = sum << CHAR_BIT ^ table[0][(uint8_t)(sum >> CHAR_BIT) ^ *data++];
    return small_int((uint16_t)sum);
}

static Value crc32(Thread *t, Value module, const Arg *args) {
    uint32_t sum;
    TRY(starting_sum(t, args[1].value, &sum));
    return small_int(crc32_update(sum, args[0].buffer->data, (size_t)args[0].buffer->length));
}

static const char hex_encode_doc[] =
    "Write each byte as two hexadecimal digits, with sep between groups of bytes_per_sep.";
static const char hex_decode_doc[] = "Return the bytes that pairs of hexadecimal digits stand for.";

static const Method binascii_functions[] = {
    {"a2b_base64(data, /, *, strict_mode: bool = False)", base64_decode,
     "Decode base64. Stray characters are skipped unless strict_mode is true."},
    {"b2a_base64(data: buffer, /, *, newline: bool = True)", base64_encode, "Encode as one line of base64."},
    {"a2b_uu(data, /)", uu_decode, "Decode one uuencoded line."},
    {"b2a_uu(data: buffer, /, *, backtick: bool = False)", uu_encode, "Uuencode up to 45 bytes as one line."},
    {"a2b_qp(data, header: bool = False)", quoted_printable_decode, "Decode quoted-printable text."},
    {"b2a_qp(data: buffer, quotetabs: bool = False, istext: bool = True, header: bool = False)",
     quoted_printable_encode, "Encode as quoted-printable text. Line breaks are escaped too unless istext is true."},
    {"a2b_hex(hexstr, /)", hex_decode, hex_decode_doc},
    {"unhexlify(hexstr, /)", hex_decode, hex_decode_doc},
    {"b2a_hex(data: buffer, sep=?, bytes_per_sep: int = 1)", hex_encode, hex_encode_doc},
    {"hexlify(data: buffer, sep=?, bytes_per_sep: int = 1)", hex_encode, hex_encode_doc},
    {"crc_hqx(data: buffer, crc, /)", crc_hqx, "Continue a 16-bit CCITT checksum over more data."},
    {"crc32(data: buffer, crc=0, /)", crc32, "Start or continue a CRC-32 checksum, as ZIP files use."},
    {0},
};

static Value binascii_populate(Thread *t, Value module) {
    TRY(module_add_exception(t, module, "binascii.Error", &value_error_type, &binascii_error_type));
    return module_add_exception(t, module, "binascii.Incomplete", &exception_type, &incomplete_error_type);
}

NATIVE_MODULE(binascii, .doc = "Convert between binary data and its encodings in ASCII.",
              .functions = binascii_functions, .populate = binascii_populate);
