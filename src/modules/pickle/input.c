// The unpickler's input. A file must be left just past the end of the pickle, so nothing is read ahead: it is peeked
// at, if the file allows, and read only once it has been used.
#include "modules/pickle/reader.h"

enum { PEEK_SIZE = 128 * 1024 };

Value raise_truncated(Reader *r) { return raise_error(r->t, unpickling_error, "pickle data was truncated"); }

static size_t in_hand(const Reader *r) { return r->limit - r->next; }

Value reader_take_up(Reader *r, Value data) {
    r->next = r->limit = "";
    buffer_view_release(&r->chunk);
    TRY(buffer_view_acquire(r->t, data, &r->chunk, BUFFER_SIMPLE));
    if (r->chunk.length == 0) return VALUE_NONE;
    r->next = r->chunk.data;
    r->limit = r->next + r->chunk.length;
    return VALUE_NONE;
}

// Consumes `data`, which may be VALUE_ERROR.
static Value take_up_result(Reader *r, Value data) {
    OWNED Value held = TRY(data);
    return reader_take_up(r, held);
}

Value reader_settle(Reader *r) {
    if (!r->is_peeked) return VALUE_NONE;
    r->is_peeked = false;
    ssize_t used = r->chunk.length - (ssize_t)in_hand(r);
    r->limit = r->next;
    if (used > 0) TRY_DISCARD(CALL(r->t, r->sources.read, small_int(used)));
    return VALUE_NONE;
}

// Says whether that got `size` bytes in hand.
static Value peek(Reader *r, size_t size) {
    if (is_empty(r->sources.peek) || size >= PEEK_SIZE) return VALUE_FALSE;
    if (is_error(take_up_result(r, CALL(r->t, r->sources.peek, small_int(PEEK_SIZE))))) {
        if (!error_catch(r->t, &not_implemented_error_type)) return VALUE_ERROR;
        clear(&r->sources.peek);
        return VALUE_FALSE;
    }
    r->is_peeked = in_hand(r) >= size;
    return bool_from(r->is_peeked);
}

Value reader_fetch(Reader *r, size_t size) {
    if (is_empty(r->sources.read) || size > SMALL_INT_MAX) return raise_truncated(r);
    TRY(reader_settle(r));
    if (TRY_TEST(peek(r, size))) return VALUE_NONE;
    TRY(take_up_result(r, CALL(r->t, r->sources.read, small_int((int64_t)size))));
    return in_hand(r) >= size ? VALUE_NONE : raise_truncated(r);
}

Value reader_fetch_line(Reader *r) {
    const char *end = memchr(r->next, '\n', in_hand(r));
    if (!end && !is_empty(r->sources.read_line)) {
        TRY(reader_settle(r));
        TRY(take_up_result(r, call_vector(r->t, r->sources.read_line, NULL, 0, VALUE_EMPTY)));
        end = memchr(r->next, '\n', in_hand(r));
    }
    return end ? small_int(end - r->next) : raise_truncated(r);
}
