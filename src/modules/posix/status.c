// What the system keeps about a file: its status, permissions, owner, times and extended attributes.
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include "modules/posix/posix.h"
#include "modules/time.h"
#include "object/float.h"

// The three fields with no name are the times in whole seconds, which is how indexing gives them.
static const StructField stat_fields[] = {
    {"st_mode", "The type and permissions."},
    {"st_ino", "The inode's number."},
    {"st_dev", "The device that holds the file."},
    {"st_nlink", "How many hard links there are."},
    {"st_uid", "The user who owns the file."},
    {"st_gid", "The group that owns the file."},
    {"st_size", "The size in bytes."},
    {NULL},
    {NULL},
    {NULL},
    {"st_atime", "When it was last read, in seconds."},
    {"st_mtime", "When it was last written, in seconds."},
    {"st_ctime", "When its status last changed, in seconds."},
    {"st_atime_ns", "When it was last read, in nanoseconds."},
    {"st_mtime_ns", "When it was last written, in nanoseconds."},
    {"st_ctime_ns", "When its status last changed, in nanoseconds."},
    {"st_blksize", "The best size for a transfer."},
    {"st_blocks", "How many blocks of 512 bytes it takes up."},
    {"st_rdev", "The device that the file stands for."},
};
enum { STAT_WHOLE_TIMES = 7, STAT_TIME_COUNT = 3, STAT_VISIBLE = 10 };
STRUCT_SEQUENCE_TYPE(stat_result_type, "os.stat_result", "The status of a file.", stat_fields, STAT_VISIBLE, 0);

// One made from a plain sequence takes its fractional times from the whole ones.
static Value stat_result_construct(Thread *t, Value type, const Arg *args) {
    Value result = TRY(struct_sequence_construct(t, type, args));
    Value *times = tuple_items(result) + STAT_WHOLE_TIMES;
    for (size_t i = 0; i < STAT_TIME_COUNT; i++) {
        if (is_none(times[STAT_TIME_COUNT + i])) replace(&times[STAT_TIME_COUNT + i], retain(times[i]));
    }
    return result;
}

__attribute__((constructor)) static void override_stat_result_constructor(void) {
    stat_result_type.table->constructor.function = stat_result_construct;
}

static Value in_nanoseconds(Thread *t, struct timespec time) {
    return int_from_wide(t, (__int128)time.tv_sec * NANOSECONDS_PER_SECOND + time.tv_nsec);
}

Value status_of(Thread *t, const Path *path, int directory, bool follows_links) {
    struct stat s;
    TRY_ON_PATH(t,
                path->text ? fstatat(directory, path->text, &s, link_flag(follows_links)) : fstat(path->descriptor, &s),
                *path);
    return STRUCT_SEQUENCE(
        t, &stat_result_type, small_int(s.st_mode), int_from_unsigned(t, s.st_ino), int_from_unsigned(t, s.st_dev),
        int_from_unsigned(t, s.st_nlink), identity_to_value(s.st_uid), identity_to_value(s.st_gid),
        int_from(t, s.st_size), int_from(t, s.st_atime), int_from(t, s.st_mtime), int_from(t, s.st_ctime),
        timespec_to_value(t, s.st_atim), timespec_to_value(t, s.st_mtim), timespec_to_value(t, s.st_ctim),
        in_nanoseconds(t, s.st_atim), in_nanoseconds(t, s.st_mtim), in_nanoseconds(t, s.st_ctim),
        small_int(s.st_blksize), int_from(t, s.st_blocks), int_from_unsigned(t, s.st_rdev));
}

static Value posix_stat(Thread *t, Value module, const Arg *args) {
    PATH_ARGUMENT(t, path, args[0].value, "stat: path", PATH_OR_DESCRIPTOR);
    int directory = TRY_DIRECTORY(t, args[1].value);
    TRY(path_check_options(t, &path, "stat", directory, args[2].flag));
    return status_of(t, &path, directory, args[2].flag);
}

static Value posix_lstat(Thread *t, Value module, const Arg *args) {
    PATH_ARGUMENT(t, path, args[0].value, "lstat: path", PATH_ONLY);
    return status_of(t, &path, TRY_DIRECTORY(t, args[1].value), false);
}

static Value posix_fstat(Thread *t, Value module, const Arg *args) {
    return status_of(t, &(Path){.descriptor = args[0].integer}, AT_FDCWD, true);
}

static const StructField statvfs_fields[] = {
    {"f_bsize"}, {"f_frsize"}, {"f_blocks"}, {"f_bfree"},   {"f_bavail"}, {"f_files"},
    {"f_ffree"}, {"f_favail"}, {"f_flag"},   {"f_namemax"}, {"f_fsid"},
};
STRUCT_SEQUENCE_TYPE(statvfs_result_type, "os.statvfs_result", "The status of a file system.", statvfs_fields,
                     COUNT_OF(statvfs_fields) - 1, 0);

static Value file_system_status(Thread *t, const Path *path) {
    struct statvfs s;
    TRY_ON_PATH(t, path->text ? statvfs(path->text, &s) : fstatvfs(path->descriptor, &s), *path);
    const uint64_t numbers[] = {s.f_bsize, s.f_frsize, s.f_blocks, s.f_bfree,   s.f_bavail, s.f_files,
                                s.f_ffree, s.f_favail, s.f_flag,   s.f_namemax, s.f_fsid};
    Value values[COUNT_OF(numbers)];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) values[i] = int_from_unsigned(t, numbers[i]);
    return struct_sequence_from_owned(t, &statvfs_result_type, values, COUNT_OF(values));
}

static Value posix_statvfs(Thread *t, Value module, const Arg *args) {
    PATH_ARGUMENT(t, path, args[0].value, "statvfs: path", PATH_OR_DESCRIPTOR);
    return file_system_status(t, &path);
}

static Value posix_fstatvfs(Thread *t, Value module, const Arg *args) {
    return file_system_status(t, &(Path){.descriptor = args[0].integer});
}

// Permissions and owners

static Value posix_access(Thread *t, Value module, const Arg *args) {
    PATH_ARGUMENT(t, path, args[0].value, "access: path", PATH_ONLY);
    int directory = TRY_DIRECTORY(t, args[2].value);
    int flags = (args[3].flag ? AT_EACCESS : 0) | link_flag(args[4].flag);
    return bool_from(WITHOUT_LOCK(t, faccessat(directory, path.text, args[1].integer, flags)) == 0);
}

static Value posix_fchmod(Thread *t, Value module, const Arg *args) {
    TRY(AUDIT(t, "os.chmod", small_int(args[0].integer), small_int(args[1].integer), small_int(-1)));
    TRY_BLOCKING(t, fchmod(args[0].integer, args[1].integer));
    return VALUE_NONE;
}

static Value posix_chmod(Thread *t, Value module, const Arg *args) {
    PATH_ARGUMENT(t, path, args[0].value, "chmod: path", PATH_OR_DESCRIPTOR);
    int mode = args[1].integer, directory = TRY_DIRECTORY(t, args[2].value);
    bool follows_links = args[3].flag;
    TRY(AUDIT(t, "os.chmod", path.object, small_int(mode), directory_for_audit(directory)));
    int64_t result = BLOCKING(
        t, path.text ? fchmodat(directory, path.text, mode, link_flag(follows_links)) : fchmod(path.descriptor, mode));
    if (result < 0 && errno == EOPNOTSUPP && !follows_links) {
        if (directory == AT_FDCWD) {
            return raise_error(t, &not_implemented_error_type, "chmod: follow_symlinks unavailable on this platform");
        }
        return raise_error(t, &value_error_type, "chmod: cannot use dir_fd and follow_symlinks together");
    }
    TRY_ON_FILES(t, result, path.object, VALUE_EMPTY);
    return VALUE_NONE;
}

// The user and group are the second and third of the `args`.
static Value change_owner(Thread *t, const Path *path, const Arg *args, int directory, bool follows_links) {
    uid_t user = TRY_USER(t, args[1].value);
    gid_t group = TRY_GROUP(t, args[2].value);
    TRY(AUDIT(t, "os.chown", path->text ? path->object : small_int(path->descriptor), small_int(user), small_int(group),
              directory_for_audit(directory)));
    TRY_ON_PATH(t,
                path->text ? fchownat(directory, path->text, user, group, link_flag(follows_links))
                           : fchown(path->descriptor, user, group),
                *path);
    return VALUE_NONE;
}

static Value posix_chown(Thread *t, Value module, const Arg *args) {
    PATH_ARGUMENT(t, path, args[0].value, "chown: path", PATH_OR_DESCRIPTOR);
    int directory = TRY_DIRECTORY(t, args[3].value);
    TRY(path_check_options(t, &path, "chown", directory, args[4].flag));
    return change_owner(t, &path, args, directory, args[4].flag);
}

static Value posix_lchown(Thread *t, Value module, const Arg *args) {
    PATH_ARGUMENT(t, path, args[0].value, "lchown: path", PATH_ONLY);
    return change_owner(t, &path, args, AT_FDCWD, false);
}

static Value posix_fchown(Thread *t, Value module, const Arg *args) {
    return change_owner(t, &(Path){.descriptor = args[0].integer}, args, AT_FDCWD, true);
}

// Times

static bool is_pair(Value v) { return is_exact_tuple(v) && tuple_length(v) == 2; }

static Value split_nanoseconds(Thread *t, Value nanoseconds, struct timespec *time) {
    OWNED Value parts = TRY(binary_operation(t, OP_DIVMOD, nanoseconds, small_int(NANOSECONDS_PER_SECOND)));
    if (!is_pair(parts)) {
        return raise_error(t, &type_error_type, "%T.__divmod__() must return a 2-tuple, not %T", nanoseconds, parts);
    }
    OWNED Value seconds = TRY(index_of(t, tuple_items(parts)[0]));
    TRY(timespec_from_value(t, seconds, time));
    time->tv_nsec = TRY_OFFSET(t, tuple_items(parts)[1]);
    return VALUE_NONE;
}

static Value parse_times(Thread *t, Value seconds, Value nanoseconds, struct timespec times[2]) {
    if (!is_none(seconds) && !is_empty(nanoseconds)) {
        return raise_error(t, &value_error_type, "utime: you may specify either 'times' or 'ns' but not both");
    }
    if (!is_none(seconds) && !is_pair(seconds)) {
        return raise_error(t, &type_error_type, "utime: 'times' must be either a tuple of two ints or None");
    }
    if (!is_empty(nanoseconds) && !is_pair(nanoseconds)) {
        return raise_error(t, &type_error_type, "utime: 'ns' must be a tuple of two ints");
    }
    for (size_t i = 0; i < 2; i++) {
        times[i] = (struct timespec){.tv_nsec = UTIME_NOW};
        if (!is_none(seconds)) TRY(timespec_from_value(t, tuple_items(seconds)[i], &times[i]));
        if (!is_empty(nanoseconds)) TRY(split_nanoseconds(t, tuple_items(nanoseconds)[i], &times[i]));
    }
    return VALUE_NONE;
}

static Value posix_utime(Thread *t, Value module, const Arg *args) {
    PATH_ARGUMENT(t, path, args[0].value, "utime: path", PATH_OR_DESCRIPTOR);
    int directory = TRY_DIRECTORY(t, args[3].value);
    struct timespec times[2];
    TRY(parse_times(t, args[1].value, args[2].value, times));
    TRY(path_check_options(t, &path, "utime", directory, args[4].flag));
    TRY(AUDIT(t, "os.utime", path.object, args[1].value, is_empty(args[2].value) ? VALUE_NONE : args[2].value,
              directory_for_audit(directory)));
    TRY_BLOCKING(t, path.text ? utimensat(directory, path.text, times, link_flag(args[4].flag))
                              : futimens(path.descriptor, times));
    return VALUE_NONE;
}

// Extended attributes

// Makes the one of the three calls named for `verb` that suits the path.
#define TRY_ON_ATTRIBUTES(t, verb, path, follows_links, ...)                 \
    (TRY(path_check_options(t, &(path), #verb, AT_FDCWD, follows_links)),    \
     TRY_ON_PATH(t,                                                          \
                 !(path).text      ? f##verb((path).descriptor, __VA_ARGS__) \
                 : (follows_links) ? verb((path).text, __VA_ARGS__)          \
                                   : l##verb((path).text, __VA_ARGS__),      \
                 path))

static Value posix_getxattr(Thread *t, Value module, const Arg *args) {
    PATH_ARGUMENT(t, path, args[0].value, "getxattr: path", PATH_OR_DESCRIPTOR);
    PATH_ARGUMENT(t, attribute, args[1].value, "getxattr: attribute", PATH_ONLY);
    TRY(AUDIT(t, "os.getxattr", path.object, attribute.object));
    OWNED Value data = TRY(bytes_new(t, XATTR_SIZE_MAX));
    size_t size = TRY_ON_ATTRIBUTES(t, getxattr, path, args[2].flag, attribute.text, bytes_data(data), XATTR_SIZE_MAX);
    return bytes_from(t, bytes_data(data), size);
}

static Value posix_setxattr(Thread *t, Value module, const Arg *args) {
    PATH_ARGUMENT(t, path, args[0].value, "setxattr: path", PATH_OR_DESCRIPTOR);
    PATH_ARGUMENT(t, attribute, args[1].value, "setxattr: attribute", PATH_ONLY);
    OWNED Value data = TRY(bytes_from(t, args[2].buffer->data, args[2].buffer->length));
    int flags = args[3].integer;
    TRY(AUDIT(t, "os.setxattr", path.object, attribute.object, data, small_int(flags)));
    TRY_ON_ATTRIBUTES(t, setxattr, path, args[4].flag, attribute.text, bytes_data(data), bytes_length(data), flags);
    return VALUE_NONE;
}

static Value posix_removexattr(Thread *t, Value module, const Arg *args) {
    PATH_ARGUMENT(t, path, args[0].value, "removexattr: path", PATH_OR_DESCRIPTOR);
    PATH_ARGUMENT(t, attribute, args[1].value, "removexattr: attribute", PATH_ONLY);
    TRY(AUDIT(t, "os.removexattr", path.object, attribute.object));
    TRY_ON_ATTRIBUTES(t, removexattr, path, args[2].flag, attribute.text);
    return VALUE_NONE;
}

static Value posix_listxattr(Thread *t, Value module, const Arg *args) {
    PATH_ARGUMENT(t, path, args[0].value, "listxattr: path", PATH_OR_DESCRIPTOR | PATH_OR_NONE);
    TRY(AUDIT(t, "os.listxattr", path.object));
    OWNED Value data = TRY(bytes_new(t, XATTR_LIST_MAX));
    char *start = bytes_data(data);
    size_t size = TRY_ON_ATTRIBUTES(t, listxattr, path, args[1].flag, start, XATTR_LIST_MAX);
    OWNED Value names = TRY(list_new(t));
    for (const char *name = start; name < start + size; name += strlen(name) + 1) {
        TRY(list_append_owned(t, names, TRY(file_system_decode_c(t, name))));
    }
    return take(&names);
}

const Method posix_status_functions[] = {
    {"stat(path, *, dir_fd=None, follow_symlinks: bool = True)", posix_stat, "Return the status of a file."},
    {"lstat(path, *, dir_fd=None)", posix_lstat, "Return the status of a file, or of a link itself."},
    {"fstat(fd: int)", posix_fstat, "Return the status of an open file."},
    {"statvfs(path)", posix_statvfs, "Return the status of the file system that holds a file."},
    {"fstatvfs(fd: int, /)", posix_fstatvfs, "Return the status of the file system that holds an open file."},
    {"access(path, mode: int, *, dir_fd=None, effective_ids: bool = False, follow_symlinks: bool = True)", posix_access,
     "Return whether this process may use a file as the mode says: F_OK, or any of R_OK, W_OK and X_OK."},
    {"chmod(path, mode: int, *, dir_fd=None, follow_symlinks: bool = True)", posix_chmod, "Set a file's permissions."},
    {"fchmod(fd: int, mode: int)", posix_fchmod, "Set an open file's permissions."},
    {"chown(path, uid, gid, *, dir_fd=None, follow_symlinks: bool = True)", posix_chown,
     "Set a file's user and group. Either may be -1, to leave it."},
    {"fchown(fd: int, uid, gid)", posix_fchown, "Set an open file's user and group."},
    {"lchown(path, uid, gid)", posix_lchown, "Set the user and group of a file, or of a link itself."},
    {"utime(path, times=None, *, ns=?, dir_fd=None, follow_symlinks: bool = True)", posix_utime,
     "Set when a file was last read and written: to a pair of seconds, to a pair of nanoseconds, or to now."},
    {"getxattr(path, attribute, *, follow_symlinks: bool = True)", posix_getxattr, "Return an extended attribute."},
    {"setxattr(path, attribute, value: buffer, flags: int = 0, *, follow_symlinks: bool = True)", posix_setxattr,
     "Set an extended attribute."},
    {"removexattr(path, attribute, *, follow_symlinks: bool = True)", posix_removexattr,
     "Remove an extended attribute."},
    {"listxattr(path=None, *, follow_symlinks: bool = True)", posix_listxattr, "List a file's extended attributes."},
    {0},
};
