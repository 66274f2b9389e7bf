// OSError and its family. Calling OSError itself makes an instance of whichever subclass suits the error number.
#include <errno.h>

#include "object/complex.h"
#include "object/exception/definition.h"
#include "object/int.h"
#include "object/iterators.h"
#include "object/upcalls.h"

// The positions of the arguments, which mean something only if there are from two to five of them.
enum { NUMBER, DESCRIPTION, FILENAME, WINDOWS_NUMBER, SECOND_FILENAME, ARGUMENT_COUNT };
enum { NOTHING_WRITTEN = -1 };

static bool has_details(size_t count) { return count > DESCRIPTION && count <= ARGUMENT_COUNT; }

static Type *class_for_number(Value number) {
    int64_t code;
    if (!is_int(number) || !int_fits_int64(number, &code)) return &os_error_type;
    switch (code) {
        case EAGAIN:
        case EALREADY:
        case EINPROGRESS: return &blocking_io_error_type;
        case EPIPE:
        case ESHUTDOWN: return &broken_pipe_error_type;
        case ECHILD: return &child_process_error_type;
        case ECONNABORTED: return &connection_aborted_error_type;
        case ECONNREFUSED: return &connection_refused_error_type;
        case ECONNRESET: return &connection_reset_error_type;
        case EEXIST: return &file_exists_error_type;
        case ENOENT: return &file_not_found_error_type;
        case EISDIR: return &is_a_directory_error_type;
        case ENOTDIR: return &not_a_directory_error_type;
        case EINTR: return &interrupted_error_type;
        case EACCES:
        case EPERM: return &permission_error_type;
        case ESRCH: return &process_lookup_error_type;
        case ETIMEDOUT: return &timeout_error_type;
        default: return &os_error_type;
    }
}

static Value store_arguments(Thread *t, Value self, const Value *values, size_t count) {
    OSError *error = AS(OSError, self);
    bool is_detailed = has_details(count);
    if (is_detailed && count > FILENAME && !is_none(values[FILENAME])) {
        if (has_type(self, &blocking_io_error_type) && acts_as_number(values[FILENAME])) {
            TRY(index_to_size(t, values[FILENAME], &value_error_type, &error->written));
        } else {
            replace(&error->filename, retain(values[FILENAME]));
            if (count > SECOND_FILENAME && !is_none(values[SECOND_FILENAME])) {
                replace(&error->second_filename, retain(values[SECOND_FILENAME]));
            }
            count = FILENAME;  // Programs unpack `args` as a pair.
        }
    }
    replace(&error->number, is_detailed ? retain(values[NUMBER]) : VALUE_EMPTY);
    replace(&error->description, is_detailed ? retain(values[DESCRIPTION]) : VALUE_EMPTY);
    return exception_initialize(t, self, values, count, VALUE_EMPTY);
}

static VectorFunction os_error_create, os_error_initialize;

// The arguments are read by __new__, unless a subclass has its own __init__ alone, and so its own signature.
static bool is_left_to_initialize(const Type *type) {
    return type->table->initialize != os_error_initialize && type->table->create == os_error_create;
}

static Value os_error_create(Thread *t, Value class, const Value *values, size_t count, Value names) {
    Type *type = as_type(class);
    bool reads_arguments = !is_left_to_initialize(type);
    if (reads_arguments) TRY(arity_check(t, type->name, count, names, 0, SIZE_MAX));
    if (type == &os_error_type && has_details(count)) type = class_for_number(values[NUMBER]);
    OWNED Value self = TRY(exception_create(t, value_of(type), NULL, 0, VALUE_EMPTY));
    AS(OSError, self)->written = NOTHING_WRITTEN;
    if (reads_arguments) TRY(store_arguments(t, self, values, count));
    return take(&self);
}

static Value os_error_initialize(Thread *t, Value self, const Value *values, size_t count, Value names) {
    if (!is_left_to_initialize(type_of(self))) return VALUE_NONE;
    TRY(arity_check(t, type_name_of(self), count, names, 0, SIZE_MAX));
    return store_arguments(t, self, values, count);
}

Value raise_errno_as(Thread *t, Type *type, Value filename, Value second_filename) {
    int number = errno;
    if (number == EINTR) TRY(signals_check(t));
    OWNED UNUSED Value superseded = error_take(t);
    OWNED Value description = TRY(str_format(t, "%s", number == 0 ? "Error" : strerror(number)));
    const Value arguments[ARGUMENT_COUNT] = {small_int(number), description, filename, VALUE_NONE, second_filename};
    size_t count = is_empty(filename) ? FILENAME : is_empty(second_filename) ? WINDOWS_NUMBER : ARGUMENT_COUNT;
    OWNED Value error = TRY(exception_new(t, type, arguments, count));
    return raise_instance(t, error);
}

Value raise_os_error(Thread *t, Value filename, Value second_filename) {
    return raise_errno_as(t, &os_error_type, filename, second_filename);
}

static Value os_error_str(Thread *t, Value self) {
    const OSError *error = AS(OSError, self);
    if (is_empty(error->filename) && (is_empty(error->number) || is_empty(error->description))) {
        return exception_str(t, self);
    }
    OWNED Value number = retain_or_none(error->number);
    OWNED Value description = retain_or_none(error->description);
    OWNED Value first = retain(error->filename);
    OWNED Value second = retain(error->second_filename);
    if (is_empty(first)) return str_format(t, "[Errno %S] %S", number, description);
    if (is_empty(second)) return str_format(t, "[Errno %S] %S: %R", number, description, first);
    return str_format(t, "[Errno %S] %S: %R -> %R", number, description, first, second);
}

static Value os_error_reduce(Thread *t, Value self, const Arg *args) {
    const OSError *error = AS(OSError, self);
    Value given = error->base.args;
    if (tuple_length(given) != FILENAME || is_empty(error->filename)) {
        return exception_reduce_with(t, self, given, error->base.dict);
    }
    const Value all[ARGUMENT_COUNT] = {tuple_items(given)[NUMBER], tuple_items(given)[DESCRIPTION], error->filename,
                                       VALUE_NONE, error->second_filename};
    OWNED Value arguments =
        TRY(tuple_from_values(t, all, is_empty(all[SECOND_FILENAME]) ? WINDOWS_NUMBER : ARGUMENT_COUNT));
    return exception_reduce_with(t, self, arguments, error->base.dict);
}

static Value get_written(Thread *t, Value self) {
    ssize_t written = AS(OSError, self)->written;
    return written == NOTHING_WRITTEN ? raise_error(t, &attribute_error_type, "characters_written")
                                      : int_from(t, written);
}

static Value set_written(Thread *t, Value self, Value value) {
    if (!is_empty(value)) return index_to_size(t, value, &value_error_type, &AS(OSError, self)->written);
    TRY_DISCARD(get_written(t, self));
    AS(OSError, self)->written = NOTHING_WRITTEN;
    return VALUE_NONE;
}

static const Method os_error_methods[] = {REDUCE_METHOD(os_error_reduce), {0}};
static const Getter os_error_getters[] = {{"characters_written", get_written, set_written}, {0}};

static const Member os_error_members[] = {
    EXCEPTION_MEMBER("errno", OSError, number, "The system's error number."),
    EXCEPTION_MEMBER("strerror", OSError, description, "The system's description of it."),
    EXCEPTION_MEMBER("filename", OSError, filename, "The file that the call was given."),
    EXCEPTION_MEMBER("filename2", OSError, second_filename, "The second file, for a call that takes two."),
    {0},
};

EXCEPTION_CLASS(os_error_type, "OSError", &exception_type, OSError, "A call to the operating system failed.",
                .fields = FIELDS(OSError, number, second_filename), .create = os_error_create,
                .initialize = os_error_initialize, .methods = os_error_methods, .getters = os_error_getters,
                .members = os_error_members, .str = os_error_str);

#define OS_ERROR_CLASS(variable, name, base, doc) \
    EXCEPTION_CLASS(variable, name, &base, OSError, doc, .initialize = os_error_initialize)

OS_ERROR_CLASS(blocking_io_error_type, "BlockingIOError", os_error_type,
               "An operation that may not wait would have to.");
OS_ERROR_CLASS(child_process_error_type, "ChildProcessError", os_error_type, "There is no such child process.");
OS_ERROR_CLASS(connection_error_type, "ConnectionError", os_error_type, "The base of errors in a connection.");
OS_ERROR_CLASS(broken_pipe_error_type, "BrokenPipeError", connection_error_type, "The other end has stopped reading.");
OS_ERROR_CLASS(connection_aborted_error_type, "ConnectionAbortedError", connection_error_type,
               "The connection was given up.");
OS_ERROR_CLASS(connection_refused_error_type, "ConnectionRefusedError", connection_error_type,
               "The peer would not connect.");
OS_ERROR_CLASS(connection_reset_error_type, "ConnectionResetError", connection_error_type,
               "The peer broke off the connection.");
OS_ERROR_CLASS(file_exists_error_type, "FileExistsError", os_error_type, "The file to be made is already there.");
OS_ERROR_CLASS(file_not_found_error_type, "FileNotFoundError", os_error_type, "There is no such file or directory.");
OS_ERROR_CLASS(interrupted_error_type, "InterruptedError", os_error_type, "A signal cut a system call short.");
OS_ERROR_CLASS(is_a_directory_error_type, "IsADirectoryError", os_error_type, "A file was needed, not a directory.");
OS_ERROR_CLASS(not_a_directory_error_type, "NotADirectoryError", os_error_type, "A directory was needed.");
OS_ERROR_CLASS(permission_error_type, "PermissionError", os_error_type, "The process is not allowed to do that.");
OS_ERROR_CLASS(process_lookup_error_type, "ProcessLookupError", os_error_type, "There is no such process.");
OS_ERROR_CLASS(timeout_error_type, "TimeoutError", os_error_type, "The time allowed has run out.");
