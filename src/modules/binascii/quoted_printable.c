// Quoted-printable (RFC 2045): awkward bytes become =XX, and an = at the end of a line joins it to the next.
// In a mail header, a space may also be written as an underscore.
#include "base/buffer.h"
#include "modules/binascii/binascii.h"
#include "object/bytes.h"
#include "object/error.h"

enum { MAX_LINE_LENGTH = 76, ESCAPE_LENGTH = 3 };

// With `at` just after an equals sign, writes what that stands for, if anything, and returns where to go on.
static const uint8_t *decode_escape(const uint8_t *at, const uint8_t *end, char **out) {
    if (at == end) return end;
    if (*at == '\n' || *at == '\r') {
        const uint8_t *newline = memchr(at, '\n', (size_t)(end - at));
        return newline ? newline + 1 : end;
    }
    if (at + 1 < end && ascii_hex_value(at[0]) >= 0 && ascii_hex_value(at[1]) >= 0) {
        *(*out)++ = (char)(ascii_hex_value(at[0]) << HEX_DIGIT_BITS | ascii_hex_value(at[1]));
        return at + 2;
    }
    *(*out)++ = '=';
    return at + (*at == '=');
}

Value quoted_printable_decode(Thread *t, Value module, const Arg *args) {
    SCOPED_VIEW BufferView text = {0};
    TRY(binascii_acquire_text(t, args[0].value, &text));
    OWNED Value data = TRY(bytes_new(t, (size_t)text.length));
    char *out = bytes_data(data);
    for (const uint8_t *at = text.data, *end = at + text.length; at < end;) {
        char c = (char)*at++;
        if (c == '=') {
            at = decode_escape(at, end, &out);
        } else {
            *out++ = c == '_' && args[1].flag ? ' ' : c;
        }
    }
    return binascii_finish(t, &data, out);
}

typedef struct Encoder {
    const uint8_t *at;
    const uint8_t *end;
    bool quotes_blanks;
    bool is_text;  // Line breaks stay line breaks.
    bool is_header;
    const char *line_break;
    size_t column;
    Buffer *out;
} Encoder;

static bool is_blank(int c) { return c == ' ' || c == '\t'; }

static bool needs_escape(const Encoder *encoder) {
    uint8_t c = *encoder->at;
    bool is_last = encoder->at + 1 == encoder->end;
    if (c == '\r' || c == '\n') return !encoder->is_text;
    if (is_blank(c)) return is_last || encoder->quotes_blanks;
    // A line of one dot would end an SMTP message.
    if (c == '.') return encoder->column == 0 && (is_last || strchr("\r\n", encoder->at[1]));
    return c < ' ' || c > '~' || c == '=' || (c == '_' && encoder->is_header);
}

static void append_escape(Buffer *out, uint8_t c) {
    static const char digits[] = "0123456789ABCDEF";
    char escape[ESCAPE_LENGTH] = {'=', digits[c >> HEX_DIGIT_BITS], digits[c % (1 << HEX_DIGIT_BITS)]};
    buffer_append(out, escape, sizeof escape);
}

static void break_line(Encoder *encoder, const char *mark) {
    buffer_append_text(encoder->out, mark);
    buffer_append_text(encoder->out, encoder->line_break);
    encoder->column = 0;
}

static void encode_next(Encoder *encoder) {
    Buffer *out = encoder->out;
    uint8_t c = *encoder->at;
    int next = encoder->at + 1 < encoder->end ? encoder->at[1] : -1;
    if (needs_escape(encoder)) {
        if (encoder->column + ESCAPE_LENGTH >= MAX_LINE_LENGTH) break_line(encoder, "=");
        append_escape(out, c);
        encoder->column += ESCAPE_LENGTH;
    } else if (c == '\n' || (c == '\r' && next == '\n')) {
        // A blank at the end of a line may be lost in transit.
        if (out->length > 0 && is_blank(out->data[out->length - 1])) {
            append_escape(out, (uint8_t)out->data[--out->length]);
        }
        break_line(encoder, "");
        encoder->at += c == '\r';
    } else {
        if (next >= 0 && next != '\n' && encoder->column + 1 >= MAX_LINE_LENGTH) break_line(encoder, "=");
        buffer_append_byte(out, c == ' ' && encoder->is_header ? '_' : c);
        encoder->column++;
    }
    encoder->at++;
}

Value quoted_printable_encode(Thread *t, Value module, const Arg *args) {
    const uint8_t *data = args[0].buffer->data;
    size_t length = (size_t)args[0].buffer->length;
    // Every line is ended as the first one is.
    const uint8_t *newline = length > 0 ? memchr(data, '\n', length) : NULL;
    const char *line_break = newline && newline > data && newline[-1] == '\r' ? "\r\n" : "\n";
    SCOPED_BUFFER Buffer out = {0};
    Encoder encoder = {data, data + length, args[1].flag, args[2].flag, args[3].flag, line_break, .out = &out};
    while (encoder.at < encoder.end) encode_next(&encoder);
    return out.failed ? raise_memory_error(t) : bytes_from(t, buffer_text(&out), out.length);
}
