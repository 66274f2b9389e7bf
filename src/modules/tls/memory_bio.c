// MemoryBIO: a queue of bytes that stands in for one direction of a socket.
#include <limits.h>

#include "modules/tls/tls.h"

static BIO *native_of(Value self) { return AS(MemoryBio, self)->native; }

static Value bio_construct(Thread *t, Value type, const Arg *args) {
    if (!tls.BIO_new) TRY_DISCARD(import_module(t, "_ssl"));
    OWNED Value self = TRY(object_new(t, &memory_bio_type, 0));
    BIO *native = AS(MemoryBio, self)->native = TRY_ALLOCATE(t, tls.BIO_new(tls.BIO_s_mem()));
    // Until write_eof, being empty means that more is to come.
    BIO_set_retry_read(native);
    BIO_set_mem_eof_return(native, -1);
    return take(&self);
}

static void bio_destroy(Object *self) { tls.BIO_free_all(((MemoryBio *)self)->native); }

static Value bio_read(Thread *t, Value self, const Arg *args) {
    int size = (int)MIN(MIN(tls.BIO_ctrl_pending(native_of(self)), (size_t)args[0].integer), INT_MAX);
    OWNED Value bytes = TRY(bytes_new(t, size));
    return size == 0 || tls.BIO_read(native_of(self), bytes_data(bytes), size) == size ? take(&bytes)
                                                                                       : raise_tls_error(t, NULL);
}

static Value bio_write(Thread *t, Value self, const Arg *args) {
    const BufferView *data = args[0].buffer;
    if (data->length > INT_MAX) return raise_error(t, &overflow_error_type, "string longer than %d bytes", INT_MAX);
    if (AS(MemoryBio, self)->has_ended) return raise_tls_error(t, "cannot write() after write_eof()");
    int count = data->length ? tls.BIO_write(native_of(self), data->data, (int)data->length) : 0;
    return count < 0 ? raise_tls_error(t, NULL) : small_int(count);
}

static Value bio_write_eof(Thread *t, Value self, const Arg *args) {
    AS(MemoryBio, self)->has_ended = true;
    BIO_clear_retry_flags(native_of(self));
    BIO_set_mem_eof_return(native_of(self), 0);
    return VALUE_NONE;
}

static Value bio_get_pending(Thread *t, Value self) { return small_int(tls.BIO_ctrl_pending(native_of(self))); }

static Value bio_get_eof(Thread *t, Value self) {
    return bool_from(AS(MemoryBio, self)->has_ended && tls.BIO_ctrl_pending(native_of(self)) == 0);
}

static const Method bio_methods[] = {
    {"read($self, size: int = -1, /)", bio_read, "Take up to size bytes, by default all."},
    {"write($self, b: buffer, /)", bio_write, "Add bytes and return how many there were."},
    {"write_eof($self, /)", bio_write_eof, "Say that no more will come."},
    {0},
};

static const Getter bio_getters[] = {
    {"pending", bio_get_pending, .doc = "How many bytes are waiting."},
    {"eof", bio_get_eof, .doc = "Whether all have been read and no more will come."},
    {0},
};

static TypeTable bio_table = {
    .destroy = bio_destroy,
    .constructor = {"MemoryBIO()", bio_construct},
    .methods = bio_methods,
    .getters = bio_getters,
};

STATIC_TYPE(memory_bio_type, .name = "_ssl.MemoryBIO", .basic_size = sizeof(MemoryBio), .table = &bio_table);
