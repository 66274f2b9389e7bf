// File descriptors. Every one made here is closed on exec unless the caller asks otherwise.
#include <langinfo.h>
#include <limits.h>
#include <pty.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <utmp.h>

#include "modules/posix/arrays.h"
#include "modules/posix/posix.h"
#include "runtime/configuration.h"

static Value posix_open(Thread *t, Value module, const Arg *args) {
    PATH_ARGUMENT(t, path, args[0].value, "open: path", PATH_ONLY);
    int flags = args[1].integer | O_CLOEXEC, directory = TRY_DIRECTORY(t, args[3].value);
    TRY(AUDIT(t, "open", path.object, VALUE_NONE, small_int(flags)));
    return small_int(TRY_ON_PATH(t, openat(directory, path.text, flags, args[2].integer), path));
}

static Value posix_close(Thread *t, Value module, const Arg *args) {
    // Even when it is interrupted the descriptor is gone, so this is never tried again.
    TRY_SYSTEM(t, WITHOUT_LOCK(t, close(args[0].integer)));
    return VALUE_NONE;
}

void descriptors_close_range(int first, int last) {
    if (first > last || close_range(first, last, 0) == 0) return;
    // Kernels before 5.9 lack that call, and some sandboxes forbid it.
    long limit = sysconf(_SC_OPEN_MAX);
    for (long descriptor = first; descriptor <= last && descriptor < limit; descriptor++) close((int)descriptor);
}

static Value posix_closerange(Thread *t, Value module, const Arg *args) {
    global_lock_release(t);
    if (args[1].integer > 0) descriptors_close_range(MAX(args[0].integer, 0), args[1].integer - 1);
    global_lock_acquire(t);
    return VALUE_NONE;
}

static Value posix_dup(Thread *t, Value module, const Arg *args) {
    return small_int(TRY_SYSTEM(t, fcntl(args[0].integer, F_DUPFD_CLOEXEC, 0)));
}

static Value posix_dup2(Thread *t, Value module, const Arg *args) {
    int source = args[0].integer, target = args[1].integer;
    return small_int(TRY_BLOCKING(t, args[2].flag ? dup2(source, target) : dup3(source, target, O_CLOEXEC)));
}

static Value open_pipe(Thread *t, int flags) {
    int ends[2];
    TRY_SYSTEM(t, pipe2(ends, flags));
    return TUPLE(t, small_int(ends[0]), small_int(ends[1]));
}

static Value posix_pipe(Thread *t, Value module, const Arg *args) { return open_pipe(t, O_CLOEXEC); }
static Value posix_pipe2(Thread *t, Value module, const Arg *args) { return open_pipe(t, args[0].integer); }

static Value posix_memfd_create(Thread *t, Value module, const Arg *args) {
    OWNED Value name = TRY(path_encode(t, args[0].value));
    return small_int(TRY_SYSTEM(t, memfd_create(bytes_data(name), (unsigned)int_low_bits(args[1].value))));
}

static Value posix_eventfd(Thread *t, Value module, const Arg *args) {
    if (int_sign(args[0].value) < 0) return raise_error(t, &value_error_type, "value must be positive");
    uint64_t initial = TRY_CONVERT(t, uint64_t, int_to_uint64, args[0].value);
    if (initial > UINT_MAX) return raise_error(t, &overflow_error_type, "Python int too large for C unsigned int");
    return small_int(TRY_SYSTEM(t, eventfd((unsigned)initial, args[1].integer)));
}

static Value posix_eventfd_read(Thread *t, Value module, const Arg *args) {
    int descriptor = TRY_CONVERT(t, int, descriptor_of, args[0].value);
    eventfd_t count;
    TRY_BLOCKING(t, eventfd_read(descriptor, &count));
    return int_from_unsigned(t, count);
}

static Value posix_eventfd_write(Thread *t, Value module, const Arg *args) {
    int descriptor = TRY_CONVERT(t, int, descriptor_of, args[0].value);
    if (int_sign(args[1].value) < 0) return raise_error(t, &value_error_type, "value must be positive");
    uint64_t count = TRY_CONVERT(t, uint64_t, int_to_uint64, args[1].value);
    TRY_BLOCKING(t, eventfd_write(descriptor, count));
    return VALUE_NONE;
}

// Flags

static Value posix_get_inheritable(Thread *t, Value module, const Arg *args) {
    return bool_from(!(TRY_SYSTEM(t, fcntl(args[0].integer, F_GETFD)) & FD_CLOEXEC));
}

static Value posix_set_inheritable(Thread *t, Value module, const Arg *args) {
    TRY_SYSTEM(t, fcntl(args[0].integer, F_SETFD, args[1].integer ? 0 : FD_CLOEXEC));
    return VALUE_NONE;
}

static Value posix_get_blocking(Thread *t, Value module, const Arg *args) {
    return bool_from(!(TRY_SYSTEM(t, fcntl(args[0].integer, F_GETFL)) & O_NONBLOCK));
}

static Value posix_set_blocking(Thread *t, Value module, const Arg *args) {
    TRY_SYSTEM(t, ioctl(args[0].integer, FIONBIO, &(int){!args[1].flag}));
    return VALUE_NONE;
}

// Transfers

// At `*offset`, or at the descriptor's own position if that is NULL.
static Value read_bytes(Thread *t, int descriptor, ssize_t size, const int64_t *offset) {
    if (size < 0) return check_error_number(t, EINVAL);
    OWNED Value bytes = TRY(bytes_new(t, size));
    char *data = bytes_data(bytes);
    size_t count = TRY_BLOCKING(t, offset ? pread(descriptor, data, size, *offset) : read(descriptor, data, size));
    TRY(bytes_resize(t, &bytes, count));
    return take(&bytes);
}

static Value posix_read(Thread *t, Value module, const Arg *args) {
    return read_bytes(t, args[0].integer, args[1].index, NULL);
}

static Value posix_pread(Thread *t, Value module, const Arg *args) {
    int64_t offset = TRY_OFFSET(t, args[2].value);
    return read_bytes(t, args[0].integer, args[1].index, &offset);
}

static Value posix_write(Thread *t, Value module, const Arg *args) {
    return small_int(TRY_BLOCKING(t, write(args[0].integer, args[1].buffer->data, args[1].buffer->length)));
}

static Value posix_pwrite(Thread *t, Value module, const Arg *args) {
    int64_t offset = TRY_OFFSET(t, args[2].value);
    return small_int(TRY_BLOCKING(t, pwrite(args[0].integer, args[1].buffer->data, args[1].buffer->length, offset)));
}

// An offset of -1 is the descriptor's own position.
static Value transfer_pieces(Thread *t, const Arg *args, const char *function, bool is_read, int64_t offset,
                             int flags) {
    if (!is_sequence(args[1].value)) return raise_error(t, &type_error_type, "%s() arg 2 must be a sequence", function);
    SCOPED_VIEWS Views views = {0};
    TRY(views_acquire(t, &views, args[1].value, is_read ? BUFFER_WRITABLE : BUFFER_SIMPLE));
    int count = (int)MIN(views.count, INT_MAX);
    return small_int(
        TRY_BLOCKING(t, (is_read ? preadv2 : pwritev2)(args[0].integer, views.pieces, count, offset, flags)));
}

static Value posix_readv(Thread *t, Value module, const Arg *args) {
    return transfer_pieces(t, args, "readv", true, -1, 0);
}

static Value posix_writev(Thread *t, Value module, const Arg *args) {
    return transfer_pieces(t, args, "writev", false, -1, 0);
}

static Value posix_preadv(Thread *t, Value module, const Arg *args) {
    return transfer_pieces(t, args, "preadv2", true, TRY_OFFSET(t, args[2].value), args[3].integer);
}

static Value posix_pwritev(Thread *t, Value module, const Arg *args) {
    return transfer_pieces(t, args, "pwritev", false, TRY_OFFSET(t, args[2].value), args[3].integer);
}

// A pointer to the offset, kept in `*storage`, or NULL for None.
#define TRY_OPTIONAL_OFFSET(t, argument, storage) \
    (is_none(argument) ? NULL : (*(storage) = TRY_OFFSET(t, argument), storage))

static Value posix_sendfile(Thread *t, Value module, const Arg *args) {
    off_t storage;
    off_t *offset = TRY_OPTIONAL_OFFSET(t, args[2].value, &storage);
    return small_int(TRY_BLOCKING(t, sendfile(args[0].integer, args[1].integer, offset, args[3].index)));
}

typedef ssize_t CopyCall(int source, off_t *from, int target, off_t *to, size_t count, unsigned flags);

static Value copy_between(Thread *t, const Arg *args, CopyCall *copy, unsigned flags) {
    if (args[2].index < 0) return raise_error(t, &value_error_type, "negative value not allowed");
    off_t storage[2];
    off_t *from = TRY_OPTIONAL_OFFSET(t, args[3].value, &storage[0]);
    off_t *to = TRY_OPTIONAL_OFFSET(t, args[4].value, &storage[1]);
    return small_int(TRY_BLOCKING(t, copy(args[0].integer, from, args[1].integer, to, args[2].index, flags)));
}

static Value posix_splice(Thread *t, Value module, const Arg *args) {
    return copy_between(t, args, splice, args[5].integer);
}

static Value posix_copy_file_range(Thread *t, Value module, const Arg *args) {
    return copy_between(t, args, copy_file_range, 0);
}

// Position, locks and storage

static Value posix_lseek(Thread *t, Value module, const Arg *args) {
    int64_t offset = TRY_OFFSET(t, args[1].value);
    return int_from(t, TRY_SYSTEM(t, lseek(args[0].integer, offset, args[2].integer)));
}

static Value posix_lockf(Thread *t, Value module, const Arg *args) {
    int64_t length = TRY_OFFSET(t, args[2].value);
    TRY(AUDIT(t, "os.lockf", small_int(args[0].integer), small_int(args[1].integer), args[2].value));
    TRY_BLOCKING(t, lockf(args[0].integer, args[1].integer, length));
    return VALUE_NONE;
}

static Value flush_to_disk(Thread *t, Value file, int (*call)(int descriptor)) {
    int descriptor = TRY_CONVERT(t, int, descriptor_of, file);
    TRY_BLOCKING(t, call(descriptor));
    return VALUE_NONE;
}

static Value posix_fsync(Thread *t, Value module, const Arg *args) { return flush_to_disk(t, args[0].value, fsync); }
static Value posix_fdatasync(Thread *t, Value module, const Arg *args) {
    return flush_to_disk(t, args[0].value, fdatasync);
}

static Value posix_sync(Thread *t, Value module, const Arg *args) {
    global_lock_release(t);
    sync();
    global_lock_acquire(t);
    return VALUE_NONE;
}

static int set_errno(int number) {
    errno = number;
    return number ? -1 : 0;
}

static Value posix_posix_fallocate(Thread *t, Value module, const Arg *args) {
    int64_t offset = TRY_OFFSET(t, args[1].value), length = TRY_OFFSET(t, args[2].value);
    TRY_BLOCKING(t, set_errno(posix_fallocate(args[0].integer, offset, length)));
    return VALUE_NONE;
}

static Value posix_posix_fadvise(Thread *t, Value module, const Arg *args) {
    int64_t offset = TRY_OFFSET(t, args[1].value), length = TRY_OFFSET(t, args[2].value);
    TRY_BLOCKING(t, set_errno(posix_fadvise(args[0].integer, offset, length, args[3].integer)));
    return VALUE_NONE;
}

// Terminals

static const StructField terminal_size_fields[] = {{"columns", "The width."}, {"lines", "The height."}};
STRUCT_SEQUENCE_TYPE(terminal_size_type, "os.terminal_size", "The size of a terminal, in characters.",
                     terminal_size_fields, COUNT_OF(terminal_size_fields), 0);

static Value posix_get_terminal_size(Thread *t, Value module, const Arg *args) {
    struct winsize size;
    TRY_SYSTEM(t, ioctl(args[0].integer, TIOCGWINSZ, &size));
    return STRUCT_SEQUENCE(t, &terminal_size_type, small_int(size.ws_col), small_int(size.ws_row));
}

static Value posix_isatty(Thread *t, Value module, const Arg *args) { return bool_from(isatty(args[0].integer)); }

static Value posix_device_encoding(Thread *t, Value module, const Arg *args) {
    if (!isatty(args[0].integer)) return VALUE_NONE;
    return str_from_c(t, configuration.utf8_mode ? "utf-8" : nl_langinfo(CODESET));
}

static Value posix_ttyname(Thread *t, Value module, const Arg *args) {
    char name[PATH_MAX];
    TRY(check_error_number(t, ttyname_r(args[0].integer, name, sizeof name)));
    return file_system_decode_c(t, name);
}

static Value posix_ctermid(Thread *t, Value module, const Arg *args) { return file_system_decode_c(t, ctermid(NULL)); }

static Value posix_openpty(Thread *t, Value module, const Arg *args) {
    int controller, terminal;
    TRY_SYSTEM(t, openpty(&controller, &terminal, NULL, NULL, NULL));
    fcntl(controller, F_SETFD, FD_CLOEXEC);
    fcntl(terminal, F_SETFD, FD_CLOEXEC);
    return TUPLE(t, small_int(controller), small_int(terminal));
}

static Value posix_login_tty(Thread *t, Value module, const Arg *args) {
    TRY_SYSTEM(t, login_tty(TRY_CONVERT(t, int, descriptor_of, args[0].value)));
    return VALUE_NONE;
}

static Value posix_tcgetpgrp(Thread *t, Value module, const Arg *args) {
    return small_int(TRY_SYSTEM(t, tcgetpgrp(args[0].integer)));
}

static Value posix_tcsetpgrp(Thread *t, Value module, const Arg *args) {
    TRY_SYSTEM(t, tcsetpgrp(args[0].integer, args[1].integer));
    return VALUE_NONE;
}

_Static_assert(EFD_CLOEXEC == 524288 && MFD_CLOEXEC == 1, "the signatures below give these as defaults");

const Method posix_descriptor_functions[] = {
    {"open(path, flags: int, mode: int = 511, *, dir_fd=None)", posix_open, "Open a file and return its descriptor."},
    {"close(fd: int)", posix_close, "Close a descriptor."},
    {"closerange(fd_low: int, fd_high: int, /)", posix_closerange, "Close all from fd_low up to, but not, fd_high."},
    {"dup(fd: int, /)", posix_dup, "Return a new descriptor of the same open file."},
    {"dup2(fd: int, fd2: int, inheritable: bool = True)", posix_dup2, "Make fd2 a descriptor of fd's open file."},
    {"pipe()", posix_pipe, "Make a pipe and return its ends: the one to read, then the one to write."},
    {"pipe2(flags: int, /)", posix_pipe2, "Make a pipe with these flags and return its ends."},
    {"memfd_create(name, flags: integer = 1)", posix_memfd_create, "Make a file in memory and return its descriptor."},
    {"eventfd(initval: integer, flags: int = 524288)", posix_eventfd, "Make a counter and return its descriptor."},
    {"eventfd_read(fd)", posix_eventfd_read, "Take the count from an eventfd."},
    {"eventfd_write(fd, value: integer)", posix_eventfd_write, "Add to the count of an eventfd."},
    {"get_inheritable(fd: int, /)", posix_get_inheritable, "Return whether a descriptor stays open across exec."},
    {"set_inheritable(fd: int, inheritable: int, /)", posix_set_inheritable, "Say whether it stays open across exec."},
    {"get_blocking(fd: int, /)", posix_get_blocking, "Return whether a descriptor waits until it is ready."},
    {"set_blocking(fd: int, blocking: bool, /)", posix_set_blocking, "Say whether it waits until it is ready."},
    {"read(fd: int, length: index, /)", posix_read, "Read up to length bytes."},
    {"pread(fd: int, length: index, offset, /)", posix_pread, "Read at an offset, leaving the position."},
    {"write(fd: int, data: buffer, /)", posix_write, "Write bytes and return how many were taken."},
    {"pwrite(fd: int, buffer: buffer, offset, /)", posix_pwrite, "Write at an offset, leaving the position."},
    {"readv(fd: int, buffers, /)", posix_readv, "Read into each buffer in turn and return the count."},
    {"writev(fd: int, buffers, /)", posix_writev, "Write each buffer in turn and return the count."},
    {"preadv(fd: int, buffers, offset, flags: int = 0, /)", posix_preadv, "Like readv, at an offset."},
    {"pwritev(fd: int, buffers, offset, flags: int = 0, /)", posix_pwritev, "Like writev, at an offset."},
    {"sendfile(out_fd: int, in_fd: int, offset, count: index)", posix_sendfile, "Copy bytes within the kernel."},
    {"splice(src: int, dst: int, count: index, offset_src=None, offset_dst=None, flags: int = 0)", posix_splice,
     "Move bytes to or from a pipe, within the kernel."},
    {"copy_file_range(src: int, dst: int, count: index, offset_src=None, offset_dst=None)", posix_copy_file_range,
     "Copy bytes between two files, within the kernel."},
    {"lseek(fd: int, position, whence: int, /)", posix_lseek, "Move to a position and return it."},
    {"lockf(fd: int, command: int, length, /)", posix_lockf, "Take, test or drop a lock on part of a file."},
    {"fsync(fd)", posix_fsync, "Wait until a file is on its disk."},
    {"fdatasync(fd)", posix_fdatasync, "Wait until a file's contents are on its disk."},
    {"sync()", posix_sync, "Write everything to disk."},
    {"posix_fallocate(fd: int, offset, length, /)", posix_posix_fallocate, "Set space aside for part of a file."},
    {"posix_fadvise(fd: int, offset, length, advice: int, /)", posix_posix_fadvise, "Say how a file will be used."},
    {"get_terminal_size(fd: int = 1, /)", posix_get_terminal_size, "Return the size of a terminal."},
    {"isatty(fd: int, /)", posix_isatty, "Return whether a descriptor is a terminal's."},
    {"device_encoding(fd: int)", posix_device_encoding, "Return a terminal's encoding, or None for another file."},
    {"ttyname(fd: int, /)", posix_ttyname, "Return the path of a terminal."},
    {"ctermid()", posix_ctermid, "Return the path of the controlling terminal."},
    {"openpty()", posix_openpty, "Make a pseudo-terminal and return its controlling end and its terminal end."},
    {"login_tty(fd, /)", posix_login_tty, "Start a session with this terminal as its standard streams."},
    {"tcgetpgrp(fd: int, /)", posix_tcgetpgrp, "Return a terminal's foreground process group."},
    {"tcsetpgrp(fd: int, pgid: int, /)", posix_tcsetpgrp, "Set a terminal's foreground process group."},
    {0},
};
