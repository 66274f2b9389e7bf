// FileIO. Each read or write is one system call, made without the global lock.
#include "modules/io/file.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "modules/posix/path.h"
#include "modules/posix/system_call.h"
#include "object/attribute.h"

enum { CREATION_MODE = 0666 };

static Value require_open(Thread *t, const File *file) {
    return file->descriptor < 0 ? raise_error(t, &value_error_type, "I/O operation on closed file") : VALUE_NONE;
}

static Value require_readable(Thread *t, const File *file) {
    TRY(require_open(t, file));
    return file->is_readable ? VALUE_NONE : raise_unsupported(t, "File not open for reading");
}

static Value require_writable(Thread *t, const File *file) {
    TRY(require_open(t, file));
    return file->is_writable ? VALUE_NONE : raise_unsupported(t, "File not open for writing");
}

// Opening and closing

static Value close_descriptor(Thread *t, File *file) {
    int descriptor = file->descriptor;
    file->descriptor = -1;
    if (descriptor >= 0 && file->owns_descriptor) TRY_SYSTEM(t, WITHOUT_LOCK(t, close(descriptor)));
    return VALUE_NONE;
}

static Value parse_mode(Thread *t, File *file, const char *mode, int *flags) {
    if (mode[strspn(mode, "rwxab+")] != '\0') return raise_error(t, &value_error_type, "invalid mode: %.200s", mode);
    const char *kind = strpbrk(mode, "rwxa");
    const char *plus = strchr(mode, '+');
    if (!kind || strpbrk(kind + 1, "rwxa") || plus != strrchr(mode, '+')) {
        return raise_error(t, &value_error_type,
                           "Must have exactly one of create/read/write/append mode and at most one plus");
    }
    file->is_created = *kind == 'x';
    file->is_appending = *kind == 'a';
    file->is_readable = *kind == 'r' || plus;
    file->is_writable = *kind != 'r' || plus;

    *flags = O_CLOEXEC;
    if (file->is_writable) *flags |= file->is_readable ? O_RDWR : O_WRONLY;
    if (*kind == 'w') *flags |= O_CREAT | O_TRUNC;
    if (*kind == 'x') *flags |= O_CREAT | O_EXCL;
    if (*kind == 'a') *flags |= O_CREAT | O_APPEND;
    return VALUE_NONE;
}

static Value open_with_opener(Thread *t, File *file, Value name, int flags, Value opener) {
    OWNED Value result = TRY(CALL(t, opener, name, small_int(flags)));
    if (!is_int(result)) return raise_error(t, &type_error_type, "expected integer from opener");
    int descriptor;
    TRY(int_to_int(t, result, &descriptor));
    if (descriptor < 0) return raise_error(t, &value_error_type, "opener returned %d", descriptor);
    file->descriptor = descriptor;
    TRY_SYSTEM(t, fcntl(descriptor, F_SETFD, FD_CLOEXEC));
    return VALUE_NONE;
}

static Value seek_descriptor(Thread *t, File *file, off_t offset, int whence) {
    off_t position = lseek(file->descriptor, offset, whence);
    if (is_empty(file->can_seek)) file->can_seek = bool_from(position >= 0);
    return int_from(t, TRY_SYSTEM(t, position));
}

// Looks at the file that has just been opened.
static Value examine(Thread *t, File *file, Value name) {
    struct stat status = {0};
    // Some file systems cannot say; only a bad descriptor is worth an error.
    if (WITHOUT_LOCK(t, fstat(file->descriptor, &status)) < 0 && errno == EBADF) {
        return raise_errno(t);
    }
    if (S_ISDIR(status.st_mode)) {
        errno = EISDIR;
        return raise_os_error(t, name, VALUE_EMPTY);
    }
    file->is_device = S_ISCHR(status.st_mode);
    file->block_size = status.st_blksize > 1 ? (int)status.st_blksize : DEFAULT_BUFFER_SIZE;
    TRY(attribute_set(t, value_of(file), NAME(name), name));
    if (file->is_appending && lseek(file->descriptor, 0, SEEK_END) < 0 && errno != ESPIPE) {
        return raise_errno(t);
    }
    return VALUE_NONE;
}

// Leaves `*descriptor` negative if `name` is not one.
static Value find_descriptor(Thread *t, Value name, int *descriptor) {
    if (!has_index(name)) return VALUE_NONE;
    if (is_error(int_to_int(t, name, descriptor))) {
        *descriptor = -1;
        error_clear(t);
    } else if (*descriptor < 0) {
        return raise_error(t, &value_error_type, "negative file descriptor");
    }
    return VALUE_NONE;
}

static Value open_path(Thread *t, File *file, Value name, Value encoded, int flags, Value opener) {
    if (!file->owns_descriptor) return raise_error(t, &value_error_type, "Cannot use closefd=False with file name");
    if (is_given(opener)) {
        TRY(open_with_opener(t, file, name, flags, opener));
    } else {
        int64_t result = BLOCKING(t, open(bytes_data(encoded), flags, CREATION_MODE));
        file->descriptor = (int)TRY_ON_FILES(t, result, name, VALUE_EMPTY);
    }
    return examine(t, file, name);
}

static Value set_up(Thread *t, File *file, Value name, const char *mode, bool owns_descriptor, Value opener) {
    TRY(close_descriptor(t, file));
    int descriptor = -1, flags = 0;
    TRY(find_descriptor(t, name, &descriptor));
    OWNED Value encoded = descriptor < 0 ? TRY(path_encode(t, name)) : VALUE_EMPTY;
    TRY(parse_mode(t, file, mode, &flags));
    OWNED Value mode_text = audit_is_active ? TRY(str_from_c(t, mode)) : VALUE_EMPTY;
    TRY(AUDIT(t, "open", name, mode_text, small_int(flags)));

    file->owns_descriptor = owns_descriptor;
    file->can_seek = VALUE_EMPTY;
    file->descriptor = descriptor;
    if (!is_error(descriptor < 0 ? open_path(t, file, name, encoded, flags, opener) : examine(t, file, name))) {
        return VALUE_NONE;
    }
    // A descriptor that the caller gave stays the caller's.
    if (descriptor < 0 && file->descriptor >= 0) close(file->descriptor);
    file->descriptor = -1;
    return VALUE_ERROR;
}

static Value file_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    Value self = TRY(object_new(t, as_type(type), 0));
    AS(File, self)->descriptor = -1;
    AS(File, self)->owns_descriptor = true;
    return self;
}

static Value file_initialize(Thread *t, Value self, const Arg *args) {
    return set_up(t, AS(File, self), args[0].value, args[1].text, args[2].flag, args[3].value);
}

Value file_open(Thread *t, Value name, const char *mode, bool owns_descriptor, Value opener) {
    OWNED Value self = TRY(file_create(t, value_of(&file_type), NULL, 0, VALUE_EMPTY));
    TRY(set_up(t, AS(File, self), name, mode, owns_descriptor, opener));
    return take(&self);
}

static Value file_warn_unclosed(Thread *t, Value self, const Arg *args) {
    const File *file = AS(File, self);
    if (file->descriptor < 0 || !file->owns_descriptor) return VALUE_NONE;
    if (is_error(warn_resource(t, args[0].value, "unclosed file %R", args[0].value))) {
        // At shutdown the machinery of warnings may itself fail.
        if (error_matches(t, &warning_type)) report_unraisable(t, NULL, self);
        error_clear(t);
    }
    return VALUE_NONE;
}

static Value file_close(Thread *t, Value self, const Arg *args) {
    File *file = AS(File, self);
    // A subclass is flushed, and marked closed, as any other stream is.
    if (!file_is_plain(self)) release(CALL_METHOD(t, value_of(&raw_base_type), NAME(close), self));
    Value flush_error = error_take(t);
    if (file->is_finalizing) file_warn_unclosed(t, self, &(Arg){.value = self});
    Value result = close_descriptor(t, file);
    return is_empty(flush_error) ? result : error_chain(t, flush_error);
}

static Value file_flush(Thread *t, Value self, const Arg *args) {
    return AS(File, self)->descriptor < 0 && has_type(self, &file_type)
               ? raise_closed(t)
               : CALL_METHOD(t, value_of(&raw_base_type), NAME(flush), self);
}

// Reading and writing

static Value count_or_none(Thread *t, int64_t result) {
    if (result < 0 && errno == EAGAIN && !error_is_pending(t)) return VALUE_NONE;
    return small_int(TRY_SYSTEM(t, result));
}

Value file_read_into(Thread *t, File *file, void *data, size_t size) {
    TRY(require_readable(t, file));
    int descriptor = file->descriptor;
    return count_or_none(t, BLOCKING(t, read(descriptor, data, size)));
}

Value file_write_from(Thread *t, File *file, const void *data, size_t size) {
    TRY(require_writable(t, file));
    int descriptor = file->descriptor;
    return count_or_none(t, BLOCKING(t, write(descriptor, data, size)));
}

// Room for the rest of the file and one byte more, so that the read which finds the end needs no new space.
static size_t estimate_rest(int descriptor) {
    struct stat status;
    if (fstat(descriptor, &status) < 0 || status.st_size <= 0) return DEFAULT_BUFFER_SIZE;
    if (status.st_size < DEFAULT_BUFFER_SIZE) return status.st_size + 1;
    off_t position = lseek(descriptor, 0, SEEK_CUR);
    return position < 0 || position > status.st_size ? DEFAULT_BUFFER_SIZE : (size_t)(status.st_size - position) + 1;
}

static Value file_readall(Thread *t, Value self, const Arg *args) {
    File *file = AS(File, self);
    TRY(require_open(t, file));
    int descriptor = file->descriptor;
    size_t length = 0, capacity = WITHOUT_LOCK(t, estimate_rest(descriptor));
    OWNED Value data = TRY(bytes_new(t, capacity));
    for (;;) {
        if (length == capacity) {
            capacity += MAX(capacity / 2, DEFAULT_BUFFER_SIZE);
            TRY(bytes_resize(t, &data, capacity));
        }
        Value count =
            TRY(count_or_none(t, BLOCKING(t, read(descriptor, bytes_data(data) + length, capacity - length))));
        if (is_none(count) && length == 0) return VALUE_NONE;
        if (is_none(count) || small_int_value(count) == 0) break;
        length += small_int_value(count);
    }
    TRY(bytes_resize(t, &data, length));
    return take(&data);
}

static Value file_read(Thread *t, Value self, const Arg *args) {
    TRY(require_readable(t, AS(File, self)));
    if (args[0].index < 0) return file_readall(t, self, NULL);
    OWNED Value data = TRY(bytes_new(t, args[0].index));
    Value count = TRY(file_read_into(t, AS(File, self), bytes_data(data), args[0].index));
    if (is_none(count)) return VALUE_NONE;
    TRY(bytes_resize(t, &data, small_int_value(count)));
    return take(&data);
}

static Value file_readinto(Thread *t, Value self, const Arg *args) {
    return file_read_into(t, AS(File, self), args[0].buffer->data, args[0].buffer->length);
}

static Value file_write(Thread *t, Value self, const Arg *args) {
    Value count = TRY(file_write_from(t, AS(File, self), args[0].buffer->data, args[0].buffer->length));
    // If a signal cut the write short, what its handler raises must come from this call.
    if (interrupt_is_pending()) TRY(signals_check(t));
    return count;
}

// Position

static Value file_seek(Thread *t, Value self, const Arg *args) {
    TRY(require_open(t, AS(File, self)));
    int64_t offset;
    TRY(int_to_int64(t, args[0].value, &offset));
    return seek_descriptor(t, AS(File, self), offset, args[1].integer);
}

static Value file_tell(Thread *t, Value self, const Arg *args) {
    TRY(require_open(t, AS(File, self)));
    return seek_descriptor(t, AS(File, self), 0, SEEK_CUR);
}

static Value file_truncate(Thread *t, Value self, const Arg *args) {
    TRY(require_writable(t, AS(File, self)));
    OWNED Value size = is_none(args[0].value) ? TRY(file_tell(t, self, NULL)) : retain(args[0].value);
    int64_t length;
    TRY(int_to_int64(t, size, &length));
    int descriptor = AS(File, self)->descriptor;
    TRY_BLOCKING(t, ftruncate(descriptor, length));
    return take(&size);
}

static Value file_seekable(Thread *t, Value self, const Arg *args) {
    File *file = AS(File, self);
    TRY(require_open(t, file));
    if (is_empty(file->can_seek)) file->can_seek = bool_from(lseek(file->descriptor, 0, SEEK_CUR) >= 0);
    return file->can_seek;
}

// Description

static Value file_readable(Thread *t, Value self, const Arg *args) {
    TRY(require_open(t, AS(File, self)));
    return bool_from(AS(File, self)->is_readable);
}

static Value file_writable(Thread *t, Value self, const Arg *args) {
    TRY(require_open(t, AS(File, self)));
    return bool_from(AS(File, self)->is_writable);
}

static Value file_fileno(Thread *t, Value self, const Arg *args) {
    TRY(require_open(t, AS(File, self)));
    return small_int(AS(File, self)->descriptor);
}

static Value file_isatty(Thread *t, Value self, const Arg *args) {
    TRY(require_open(t, AS(File, self)));
    return bool_from(isatty(AS(File, self)->descriptor));
}

static const char *mode_of(const File *file) {
    if (file->is_created) return file->is_readable ? "xb+" : "xb";
    if (file->is_appending) return file->is_readable ? "ab+" : "ab";
    if (!file->is_readable) return "wb";
    return file->is_writable ? "rb+" : "rb";
}

static Value file_get_mode(Thread *t, Value self) { return str_from_c(t, mode_of(AS(File, self))); }
static Value file_get_closed(Thread *t, Value self) { return bool_from(AS(File, self)->descriptor < 0); }
static Value file_get_closefd(Thread *t, Value self) { return bool_from(AS(File, self)->owns_descriptor); }

static Value describe(Thread *t, Value self) {
    const File *file = AS(File, self);
    if (file->descriptor < 0) return str_from_c(t, "<_io.FileIO [closed]>");
    OWNED Value name = TRY(attribute_find(t, self, NAME(name)));
    return str_format(t, "<_io.FileIO %s=%R mode='%s' closefd=%R>", is_empty(name) ? "fd" : "name",
                      is_empty(name) ? small_int(file->descriptor) : name, mode_of(file),
                      bool_from(file->owns_descriptor));
}

static Value file_repr(Thread *t, Value self) { return stream_guard_repr(t, self, describe); }

static const Method file_methods[] = {
    {"read($self, size: index | None = -1, /)", file_read,
     "Read up to size bytes with one system call, or all if it is negative. None means that nothing is ready."},
    {"readall($self, /)", file_readall, "Read to the end, or as far as is ready."},
    {"readinto($self, buffer: writable, /)", file_readinto, "Like read, but into a buffer. Return the count."},
    {"write($self, b: buffer, /)", file_write, "Write with one system call and return how many bytes it took."},
    {"seek($self, pos, whence: int = 0, /)", file_seek, "Move to a position and return it, counted from the start."},
    {"tell($self, /)", file_tell, "Return the present position."},
    {"truncate($self, size=None, /)", file_truncate, "Cut the file to a size, by default the present position."},
    {"flush($self, /)", file_flush, "Do nothing, since nothing is held back."},
    {"close($self, /)", file_close, "Close the file. Closing it again does nothing."},
    {"seekable($self, /)", file_seekable, "Return whether the position can be changed."},
    {"readable($self, /)", file_readable, "Return whether the file was opened for reading."},
    {"writable($self, /)", file_writable, "Return whether the file was opened for writing."},
    {"fileno($self, /)", file_fileno, "Return the file descriptor."},
    {"isatty($self, /)", file_isatty, "Return whether the file is a terminal."},
    {"_dealloc_warn($self, source, /)", file_warn_unclosed},
    UNPICKLABLE_METHODS,
    {0},
};

static const Getter file_getters[] = {
    {"closed", file_get_closed, .doc = "Whether the file is closed."},
    {"closefd", file_get_closefd, .doc = "Whether closing the file closes its descriptor."},
    {"mode", file_get_mode, .doc = "How the file was opened."},
    {0},
};

static const Member file_members[] = {
    {"_blksize", MEMBER_INT, offsetof(File, block_size)},
    {"_finalizing", MEMBER_BOOL, offsetof(File, is_finalizing), WRITABLE},
    {0},
};

static TypeTable file_table = {
    .create = file_create,
    .initializer = {"FileIO(file, mode: utf8 = 'r', closefd: bool = True, opener=None)", file_initialize},
    .methods = file_methods,
    .getters = file_getters,
    .members = file_members,
    .repr = file_repr,
};

STREAM_TYPE(file_type, File, .name = "_io.FileIO", .base = &raw_base_type, .table = &file_table,
            .doc = "An unbuffered binary file, opened by its path or descriptor.");
