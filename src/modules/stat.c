// The module _stat: the meaning of a file's mode.
#include <limits.h>
#include <sys/stat.h>

#include "object/error.h"
#include "object/int.h"
#include "object/module.h"
#include "object/str.h"

static Value mode_from_value(Thread *t, Value argument, mode_t *mode) {
    if (!is_int(argument)) return raise_error(t, &type_error_type, "an integer is required");
    uint64_t number;
    TRY(int_to_uint64(t, argument, &number));
    if (number > UINT_MAX) return raise_error(t, &overflow_error_type, "mode out of range");
    *mode = (mode_t)number;
    return VALUE_NONE;
}

#define MODE_READER(function, result)                                 \
    static Value function(Thread *t, Value module, const Arg *args) { \
        mode_t mode = 0;                                              \
        TRY(mode_from_value(t, args[0].value, &mode));                \
        return result;                                                \
    }

static char kind_letter(mode_t mode) {
    switch (mode & S_IFMT) {
        case S_IFREG: return '-';
        case S_IFDIR: return 'd';
        case S_IFLNK: return 'l';
        case S_IFBLK: return 'b';
        case S_IFCHR: return 'c';
        case S_IFIFO: return 'p';
        case S_IFSOCK: return 's';
        default: return '?';
    }
}

static Value describe_mode(Thread *t, mode_t mode) {
    enum { USER_EXECUTE = 3, GROUP_EXECUTE = 6, OTHER_EXECUTE = 9 };
    char text[] = "?rwxrwxrwx";
    text[0] = kind_letter(mode);
    for (int i = 1; i <= OTHER_EXECUTE; i++) {
        if (!(mode & 1 << (OTHER_EXECUTE - i))) text[i] = '-';
    }
    if (mode & S_ISUID) text[USER_EXECUTE] = mode & S_IXUSR ? 's' : 'S';
    if (mode & S_ISGID) text[GROUP_EXECUTE] = mode & S_IXGRP ? 's' : 'S';
    if (mode & S_ISVTX) text[OTHER_EXECUTE] = mode & S_IXOTH ? 't' : 'T';
    return str_from_c(t, text);
}

MODE_READER(stat_is_folder, bool_from(S_ISDIR(mode)))
MODE_READER(stat_is_character_device, bool_from(S_ISCHR(mode)))
MODE_READER(stat_is_block_device, bool_from(S_ISBLK(mode)))
MODE_READER(stat_is_regular, bool_from(S_ISREG(mode)))
MODE_READER(stat_is_pipe, bool_from(S_ISFIFO(mode)))
MODE_READER(stat_is_link, bool_from(S_ISLNK(mode)))
MODE_READER(stat_is_socket, bool_from(S_ISSOCK(mode)))
MODE_READER(stat_is_foreign, VALUE_FALSE)
MODE_READER(stat_permissions, small_int(mode &ALLPERMS))
MODE_READER(stat_kind, small_int(mode &S_IFMT))
MODE_READER(stat_filemode, describe_mode(t, mode))

static const Method stat_functions[] = {
    {"S_ISDIR(mode, /)", stat_is_folder, "Return whether the mode is a folder's."},
    {"S_ISCHR(mode, /)", stat_is_character_device, "Return whether the mode is a character device's."},
    {"S_ISBLK(mode, /)", stat_is_block_device, "Return whether the mode is a block device's."},
    {"S_ISREG(mode, /)", stat_is_regular, "Return whether the mode is a regular file's."},
    {"S_ISFIFO(mode, /)", stat_is_pipe, "Return whether the mode is a named pipe's."},
    {"S_ISLNK(mode, /)", stat_is_link, "Return whether the mode is a symbolic link's."},
    {"S_ISSOCK(mode, /)", stat_is_socket, "Return whether the mode is a socket's."},
    {"S_ISDOOR(mode, /)", stat_is_foreign, "Return False: Linux has no doors."},
    {"S_ISPORT(mode, /)", stat_is_foreign, "Return False: Linux has no event ports."},
    {"S_ISWHT(mode, /)", stat_is_foreign, "Return False: Linux has no whiteouts."},
    {"S_IMODE(mode, /)", stat_permissions, "Return the part of the mode that chmod sets."},
    {"S_IFMT(mode, /)", stat_kind, "Return the part of the mode that gives the file's type."},
    {"filemode(mode, /)", stat_filemode, "Return the mode as ls shows it: '-rw-r--r--'."},
    {0},
};

// clang-format off
static const IntConstant stat_constants[] = {
    INT_CONSTANT(S_IFDIR), INT_CONSTANT(S_IFCHR), INT_CONSTANT(S_IFBLK), INT_CONSTANT(S_IFREG), INT_CONSTANT(S_IFIFO),
    INT_CONSTANT(S_IFLNK), INT_CONSTANT(S_IFSOCK), {"S_IFDOOR", 0}, {"S_IFPORT", 0}, {"S_IFWHT", 0},
    INT_CONSTANT(S_ISUID), INT_CONSTANT(S_ISGID), INT_CONSTANT(S_ISVTX), {"S_ENFMT", S_ISGID},
    INT_CONSTANT(S_IREAD), INT_CONSTANT(S_IWRITE), INT_CONSTANT(S_IEXEC),
    INT_CONSTANT(S_IRWXU), INT_CONSTANT(S_IRUSR), INT_CONSTANT(S_IWUSR), INT_CONSTANT(S_IXUSR),
    INT_CONSTANT(S_IRWXG), INT_CONSTANT(S_IRGRP), INT_CONSTANT(S_IWGRP), INT_CONSTANT(S_IXGRP),
    INT_CONSTANT(S_IRWXO), INT_CONSTANT(S_IROTH), INT_CONSTANT(S_IWOTH), INT_CONSTANT(S_IXOTH),
    // The flags of BSD's files.
    {"UF_NODUMP", 0x1}, {"UF_IMMUTABLE", 0x2}, {"UF_APPEND", 0x4}, {"UF_OPAQUE", 0x8}, {"UF_NOUNLINK", 0x10},
    {"UF_COMPRESSED", 0x20}, {"UF_HIDDEN", 0x8000}, {"SF_ARCHIVED", 0x10000}, {"SF_IMMUTABLE", 0x20000},
    {"SF_APPEND", 0x40000}, {"SF_NOUNLINK", 0x100000}, {"SF_SNAPSHOT", 0x200000},
    // The indices of a stat_result.
    {"ST_MODE", 0}, {"ST_INO", 1}, {"ST_DEV", 2}, {"ST_NLINK", 3}, {"ST_UID", 4}, {"ST_GID", 5}, {"ST_SIZE", 6},
    {"ST_ATIME", 7}, {"ST_MTIME", 8}, {"ST_CTIME", 9},
    {0},
};
// clang-format on

static Value stat_populate(Thread *t, Value module) { return module_add_constants(t, module, stat_constants); }

NATIVE_MODULE(_stat, .doc = "The meaning of a file's mode.", .functions = stat_functions, .populate = stat_populate);
