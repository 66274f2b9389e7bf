// The module fcntl: control of descriptors and devices, and file locks.
#include <linux/fs.h>
#include <sys/file.h>
#include <sys/ioctl.h>

#include "modules/posix/posix.h"

// The kernel cannot be told how large an argument is, so a small one is passed as a copy with this much room.
enum { ARGUMENT_ROOM = 1024 };

typedef int Control(int descriptor, unsigned long command, void *argument);
static int call_fcntl(int descriptor, unsigned long command, void *argument) {
    return fcntl(descriptor, (int)command, argument);
}
static int call_ioctl(int descriptor, unsigned long command, void *argument) {
    return ioctl(descriptor, command, argument);
}

// With a number, gives the call's result; with text or bytes, what the call left in their copy.
static Value control_by_value(Thread *t, Control *control, const char *name, int descriptor, unsigned long command,
                              Value argument) {
    // An array of NumPy's has both, and is meant as a buffer.
    if (has_index(argument) && !has_buffer(argument)) {
        OWNED Value number = TRY(index_of(t, argument));
        void *word = (void *)int_low_bits(number);
        return small_int(TRY_BLOCKING(t, control(descriptor, command, word)));
    }
    if (!is_str(argument) && !has_buffer(argument)) {
        return raise_error(
            t, &type_error_type,
            "%s requires a file or file descriptor, an integer and optionally an integer or buffer argument", name);
    }
    OWNED Value bytes = TRY(is_str(argument) ? str_to_utf8(t, argument, NULL) : bytes_from_object(t, argument));
    if (bytes_length(bytes) > ARGUMENT_ROOM) return raise_error(t, &value_error_type, "%s string arg too long", name);
    char copy[ARGUMENT_ROOM + 1] = {0};
    memcpy(copy, bytes_data(bytes), bytes_length(bytes));
    TRY_BLOCKING(t, control(descriptor, command, copy));
    return bytes_from(t, copy, bytes_length(bytes));
}

static Value fcntl_fcntl(Thread *t, Value module, const Arg *args) {
    int descriptor = TRY_CONVERT(t, int, descriptor_of, args[0].value);
    TRY(AUDIT(t, "fcntl.fcntl", small_int(descriptor), small_int(args[1].integer), args[2].value));
    return control_by_value(t, call_fcntl, "fcntl", descriptor, args[1].integer, args[2].value);
}

static Value ioctl_in_place(Thread *t, int descriptor, unsigned long request, const BufferView *view) {
    if (view->length > ARGUMENT_ROOM) return small_int(TRY_BLOCKING(t, ioctl(descriptor, request, view->data)));
    char copy[ARGUMENT_ROOM + 1] = {0};
    if (view->length > 0) memcpy(copy, view->data, view->length);
    int64_t result = TRY_BLOCKING(t, ioctl(descriptor, request, copy));
    if (view->length > 0) memcpy(view->data, copy, view->length);
    return small_int(result);
}

static Value fcntl_ioctl(Thread *t, Value module, const Arg *args) {
    int descriptor = TRY_CONVERT(t, int, descriptor_of, args[0].value);
    unsigned request = (unsigned)int_low_bits(args[1].value);
    Value argument = args[2].value;
    TRY(AUDIT(t, "fcntl.ioctl", small_int(descriptor), small_int(request), argument));
    if (args[3].flag && has_buffer(argument)) {
        SCOPED_VIEW BufferView view = {0};
        if (!is_error(buffer_view_acquire(t, argument, &view, BUFFER_WRITABLE))) {
            return ioctl_in_place(t, descriptor, request, &view);
        }
        error_clear(t);
    }
    return control_by_value(t, call_ioctl, "ioctl", descriptor, request, argument);
}

static Value fcntl_flock(Thread *t, Value module, const Arg *args) {
    int descriptor = TRY_CONVERT(t, int, descriptor_of, args[0].value);
    TRY(AUDIT(t, "fcntl.flock", small_int(descriptor), small_int(args[1].integer)));
    TRY_BLOCKING(t, flock(descriptor, args[1].integer));
    return VALUE_NONE;
}

static Value fcntl_lockf(Thread *t, Value module, const Arg *args) {
    int descriptor = TRY_CONVERT(t, int, descriptor_of, args[0].value), command = args[1].integer;
    TRY(AUDIT(t, "fcntl.lockf", small_int(descriptor), small_int(command), args[2].value, args[3].value,
              small_int(args[4].integer)));
    struct flock lock = {.l_type = F_UNLCK, .l_whence = (short)args[4].integer};
    if (command & (LOCK_SH | LOCK_EX)) {
        lock.l_type = command & LOCK_SH ? F_RDLCK : F_WRLCK;
    } else if (command != LOCK_UN) {
        return raise_error(t, &value_error_type, "unrecognized lockf argument");
    }
    lock.l_len = TRY_OFFSET(t, args[2].value);
    lock.l_start = TRY_OFFSET(t, args[3].value);
    TRY_BLOCKING(t, fcntl(descriptor, command & LOCK_NB ? F_SETLK : F_SETLKW, &lock));
    return VALUE_NONE;
}

static const Method fcntl_functions[] = {
    {"fcntl(fd, cmd: int, arg=0, /)", fcntl_fcntl,
     "Give a descriptor a command. Return its result, or for an argument of bytes what became of them."},
    {"ioctl(fd, request: integer, arg=0, mutate_flag: bool = True, /)", fcntl_ioctl,
     "Like fcntl, for a device. A writable buffer is changed in place, unless mutate_flag is false."},
    {"flock(fd, operation: int, /)", fcntl_flock, "Lock or unlock a whole file."},
    {"lockf(fd, cmd: int, len=0, start=0, whence: int = 0, /)", fcntl_lockf, "Lock or unlock part of a file."},
    {0},
};

// clang-format off
static const IntConstant fcntl_constants[] = {
    INT_CONSTANT(LOCK_SH), INT_CONSTANT(LOCK_EX), INT_CONSTANT(LOCK_NB), INT_CONSTANT(LOCK_UN), INT_CONSTANT(LOCK_MAND),
    INT_CONSTANT(LOCK_READ), INT_CONSTANT(LOCK_WRITE), INT_CONSTANT(LOCK_RW), INT_CONSTANT(F_DUPFD),
    INT_CONSTANT(F_DUPFD_CLOEXEC), INT_CONSTANT(F_GETFD), INT_CONSTANT(F_SETFD), INT_CONSTANT(F_GETFL),
    INT_CONSTANT(F_SETFL), INT_CONSTANT(F_GETLK), INT_CONSTANT(F_SETLK), INT_CONSTANT(F_SETLKW),
    INT_CONSTANT(F_OFD_GETLK), INT_CONSTANT(F_OFD_SETLK), INT_CONSTANT(F_OFD_SETLKW), INT_CONSTANT(F_GETOWN),
    INT_CONSTANT(F_SETOWN), INT_CONSTANT(F_GETSIG), INT_CONSTANT(F_SETSIG), INT_CONSTANT(F_RDLCK),
    INT_CONSTANT(F_WRLCK), INT_CONSTANT(F_UNLCK), INT_CONSTANT(F_GETLK64), INT_CONSTANT(F_SETLK64),
    INT_CONSTANT(F_SETLKW64), INT_CONSTANT(FASYNC), INT_CONSTANT(F_SETLEASE), INT_CONSTANT(F_GETLEASE),
    INT_CONSTANT(F_NOTIFY), INT_CONSTANT(F_EXLCK), INT_CONSTANT(F_SHLCK), INT_CONSTANT(F_SETPIPE_SZ),
    INT_CONSTANT(F_GETPIPE_SZ), INT_CONSTANT(FICLONE), INT_CONSTANT(FICLONERANGE), INT_CONSTANT(FD_CLOEXEC),
    INT_CONSTANT(DN_ACCESS), INT_CONSTANT(DN_MODIFY), INT_CONSTANT(DN_CREATE), INT_CONSTANT(DN_DELETE),
    INT_CONSTANT(DN_RENAME), INT_CONSTANT(DN_ATTRIB), INT_CONSTANT(DN_MULTISHOT), INT_CONSTANT(F_ADD_SEALS),
    INT_CONSTANT(F_GET_SEALS), INT_CONSTANT(F_SEAL_SEAL), INT_CONSTANT(F_SEAL_SHRINK), INT_CONSTANT(F_SEAL_GROW),
    INT_CONSTANT(F_SEAL_WRITE),
    {0},
};
// clang-format on

static Value fcntl_populate(Thread *t, Value module) { return module_add_constants(t, module, fcntl_constants); }

NATIVE_MODULE(fcntl, .doc = "Control of descriptors and devices.", .functions = fcntl_functions,
              .populate = fcntl_populate);
