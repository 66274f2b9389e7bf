// Positions in a text stream. A decoder can be resumed only where it holds no bytes, so a position is such a place in
// the file and the way from there. Where there is no way to go, the number is just the offset in bytes.
#include <stdio.h>

#include "modules/io/text.h"

// As a little-endian number, this is what tell() returns.
typedef struct __attribute__((packed)) {
    int64_t offset;
    uint32_t decoder_flags;
    uint32_t bytes_to_feed, chars_to_skip;
    uint8_t needs_end;  // The characters come out only if the decoder is told that the input has ended.
} Position;
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a Position's fields are read as a number's bytes");

static Value require_seekable(Thread *t, TextStream *self) {
    TRY(text_require_open(t, self));
    return self->is_seekable ? VALUE_NONE : raise_unsupported(t, "underlying stream is not seekable");
}

static Value resume_decoder(Thread *t, TextStream *self, const Position *position) {
    // The first state of some decoders, such as UTF-16's, is not the one that zero stands for.
    if (position->offset == 0 && position->decoder_flags == 0) return decoder_reset(t, &self->decoder);
    return decoder_set_state(t, &self->decoder, EMPTY_BYTES, position->decoder_flags);
}

// A search for the position that lies `remaining` characters into `input`.
typedef struct {
    Position position;
    const char *input;
    size_t size, remaining;
} Search;

// Adds how many characters the bytes gave to `*count`.
static Value feed(Thread *t, TextStream *self, const char *data, size_t size, bool is_final, size_t *count) {
    OWNED Value input = TRY(bytes_from(t, data, size));
    OWNED Value text = TRY(decoder_feed(t, &self->decoder, input, is_final));
    *count += str_length(text);
    return VALUE_NONE;
}

// Having been fed `size` bytes, the decoder gave `count` characters. If it holds none back, the search moves on to
// there.
static Value advance_if_clean(Thread *t, TextStream *self, Search *search, size_t size, size_t count,
                              size_t *held_size) {
    uint64_t flags;
    OWNED Value held = TRY(decoder_get_state(t, &self->decoder, &flags));
    *held_size = bytes_length(held);
    if (*held_size > 0) return VALUE_FALSE;
    search->position.offset += (int64_t)size;
    search->position.decoder_flags = (uint32_t)flags;
    search->input += size;
    search->size -= size;
    search->remaining -= count;
    return VALUE_TRUE;
}

// Skips most of the way at once, backing off from `guess` bytes until the decoder has not gone too far.
static Value leap(Thread *t, TextStream *self, Search *search, size_t guess) {
    for (size_t retreat = 1; guess > 0;) {
        size_t count = 0, held_size;
        TRY(resume_decoder(t, self, &search->position));
        TRY(feed(t, self, search->input, guess, false, &count));
        if (count > search->remaining) {
            guess -= MIN(retreat, guess);
            retreat *= 2;
            continue;
        }
        if (TRY_TEST(advance_if_clean(t, self, search, guess, count, &held_size))) return VALUE_NONE;
        guess -= MIN(held_size, guess);
        retreat = 1;
    }
    return resume_decoder(t, self, &search->position);
}

// Goes the rest of the way a byte at a time.
static Value creep(Thread *t, TextStream *self, Search *search) {
    size_t fed = 0, count = 0, held_size;
    while (count < search->remaining && fed < search->size) {
        TRY(feed(t, self, search->input + fed++, 1, false, &count));
        if (count <= search->remaining && TRY_TEST(advance_if_clean(t, self, search, fed, count, &held_size))) {
            fed = count = 0;
        }
    }
    if (count < search->remaining) {
        TRY(feed(t, self, "", 0, true, &count));
        search->position.needs_end = true;
    }
    if (count < search->remaining) return raise_error(t, &os_error_type, "can't reconstruct logical file position");
    search->position.bytes_to_feed = (uint32_t)fed;
    search->position.chars_to_skip = (uint32_t)search->remaining;
    return VALUE_NONE;
}

// Moves `position` from the start of the snapshot to the next unread character.
static Value locate(Thread *t, TextStream *self, Position *position) {
    OWNED Value snapshot = retain(self->snapshot);
    Search search = {*position, bytes_data(snapshot), bytes_length(snapshot), self->decoded_used};
    size_t length = str_length(self->decoded);
    bool is_byte_for_character = self->decoder.encoding != ENCODING_OTHER && position->decoder_flags == 0 &&
                                 length == search.size && str_is_ascii(self->decoded) &&
                                 memcmp(str_data(self->decoded), search.input, length) == 0;
    if (is_byte_for_character) {
        position->offset += (int64_t)search.remaining;
        return VALUE_NONE;
    }

    uint64_t flags;
    OWNED Value held = TRY(decoder_get_state(t, &self->decoder, &flags));
    size_t guess = (size_t)((unsigned __int128)search.size * search.remaining / length);
    if (!is_error(leap(t, self, &search, guess))) creep(t, self, &search);
    Value failure = error_take(t);
    Value restored = decoder_set_state(t, &self->decoder, held, flags);
    *position = search.position;
    return is_empty(failure) ? restored : error_chain(t, failure);
}

Value text_tell(Thread *t, Value stream, const Arg *args) {
    TextStream *self = AS(TextStream, stream);
    TRY(require_seekable(t, self));
    if (!self->can_tell) return raise_error(t, &os_error_type, "telling position disabled by next() call");
    TRY(text_pass_on(t, self));
    TRY_DISCARD(CALL_METHOD(t, stream, NAME(flush)));
    OWNED Value binary_position = TRY(TEXT_CALL(t, self, NAME(tell)));
    if (is_empty(self->snapshot)) return take(&binary_position);
    int64_t end;
    TRY(int_to_int64(t, binary_position, &end));

    Position position = {end};
    // The conversion may have run code that used the stream.
    if (!is_empty(self->snapshot)) {
        position = (Position){(int64_t)((uint64_t)end - bytes_length(self->snapshot)), (uint32_t)self->snapshot_flags};
        if (self->decoded_used > 0) TRY(locate(t, self, &position));
    }
    return int_from_bytes(t, &position, sizeof position, true, false);
}

Value text_position_encoder(Thread *t, TextStream *self, bool is_at_start) {
    if (!is_given(self->encoder)) return VALUE_NONE;
    TRY_DISCARD(is_at_start ? STREAM_CALL(t, self->encoder, NAME(reset))
                            : STREAM_CALL(t, self->encoder, NAME(setstate), small_int(0)));
    return VALUE_NONE;
}

static Value seek_end(Thread *t, TextStream *self) {
    text_set_decoded(self, VALUE_EMPTY);
    clear(&self->snapshot);
    TRY(decoder_reset(t, &self->decoder));
    OWNED Value end = TRY(TEXT_CALL(t, self, NAME(seek), small_int(0), small_int(SEEK_END)));
    TRY(text_position_encoder(t, self, TRY_TEST(values_equal(t, end, small_int(0)))));
    return take(&end);
}

// Decodes the way from the position's offset, as read_chunk would have.
static Value replay(Thread *t, TextStream *self, const Position *position) {
    OWNED Value input = TRY(TEXT_CALL(t, self, NAME(read), small_int(position->bytes_to_feed)));
    if (!is_bytes(input)) {
        return raise_error(t, &type_error_type, "underlying read() should have returned a bytes object, not '%T'",
                           input);
    }
    replace(&self->snapshot, retain(input));
    OWNED Value text = TRY(decoder_feed(t, &self->decoder, input, position->needs_end));
    if (str_length(text) < position->chars_to_skip) {
        return raise_error(t, &os_error_type, "can't restore logical file position");
    }
    OWNED Value previous = take(&self->decoded);
    self->decoded = take(&text);
    self->decoded_used = position->chars_to_skip;
    return VALUE_NONE;
}

static Value seek_position(Thread *t, TextStream *self, Value cookie) {
    Position position;
    OWNED Value number = TRY(int_from_value(t, cookie));
    TRY(int_to_bytes(t, number, &position, sizeof position, true, false));
    OWNED Value offset = TRY(int_from(t, position.offset));
    TRY_DISCARD(TEXT_CALL(t, self, NAME(seek), offset));

    text_set_decoded(self, VALUE_EMPTY);
    replace(&self->snapshot, self->is_readable ? EMPTY_BYTES : VALUE_EMPTY);
    self->snapshot_flags = position.decoder_flags;
    TRY(resume_decoder(t, self, &position));
    if (position.chars_to_skip > 0) TRY(replay(t, self, &position));
    TRY(text_position_encoder(t, self, position.offset == 0 && position.decoder_flags == 0));
    return retain(cookie);
}

Value text_seek(Thread *t, Value stream, const Arg *args) {
    TextStream *self = AS(TextStream, stream);
    int whence = args[1].integer;
    TRY(require_seekable(t, self));
    if (whence < SEEK_SET || whence > SEEK_END) {
        return raise_error(t, &value_error_type, "invalid whence (%d, should be 0, 1 or 2)", whence);
    }
    if (whence != SEEK_SET && !TRY_TEST(values_equal(t, args[0].value, small_int(0)))) {
        return raise_unsupported(
            t, whence == SEEK_CUR ? "can't do nonzero cur-relative seeks" : "can't do nonzero end-relative seeks");
    }
    OWNED Value cookie = whence == SEEK_CUR ? TRY(CALL_METHOD(t, stream, NAME(tell))) : retain(args[0].value);
    if (TRY_TEST(compare_test(t, OP_LESS, cookie, small_int(0)))) {
        return raise_error(t, &value_error_type, "negative seek position %R", cookie);
    }
    TRY_DISCARD(CALL_METHOD(t, stream, NAME(flush)));
    return whence == SEEK_END ? seek_end(t, self) : seek_position(t, self, cookie);
}
