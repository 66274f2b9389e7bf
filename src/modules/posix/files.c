// Making, naming and removing files and folders.
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "modules/posix/posix.h"
#include "object/str_builder.h"

static Value posix_fspath(Thread *t, Value module, const Arg *args) { return fspath(t, args[0].value); }

// Appends one component of a path. The first `*fixed` characters are the root and any ".." that cannot be undone.
static void add_component(StrBuilder *normal, size_t root, size_t *fixed, Value path, size_t start, size_t stop) {
    bool is_dots = stop - start <= 2 && str_char_at(path, start) == '.' && str_char_at(path, stop - 1) == '.';
    if (is_dots && stop - start == 1) return;
    if (is_dots && normal->length > *fixed) {
        while (--normal->length > *fixed && chars_get(normal->width, normal->data, normal->length) != '/') continue;
        return;
    }
    if (is_dots && root > 0) return;
    if (normal->length > root) str_builder_append_char(normal, '/');
    str_builder_append_slice(normal, path, start, stop);
    if (is_dots) *fixed = normal->length;
}

static Value normalize(Thread *t, Value path) {
    size_t length = str_length(path), start = 0;
    while (start < length && str_char_at(path, start) == '/') start++;
    // POSIX lets exactly two slashes mean something else than one.
    size_t root = start > 2 ? 1 : start, fixed = root;
    STR_BUILDER(normal);
    str_builder_append_repeated(&normal, '/', root);
    while (start < length) {
        ssize_t slash = str_find_char(path, '/', start, length);
        size_t stop = slash < 0 ? length : (size_t)slash;
        if (stop > start) add_component(&normal, root, &fixed, path, start, stop);
        start = stop + 1;
    }
    if (normal.length == 0) str_builder_append_char(&normal, '.');
    // What was undone may have held the widest character.
    return normal.failed ? raise_memory_error(t) : str_from_chars(t, normal.width, normal.data, normal.length);
}

static Value posix_path_normpath(Thread *t, Value module, const Arg *args) {
    OWNED Value path = TRY(path_require(t, args[0].value, "_path_normpath: path", PATH_ONLY));
    if (is_str(path)) return normalize(t, path);
    OWNED Value text = TRY(str_from_chars(t, 1, bytes_data(path), bytes_length(path)));
    OWNED Value normal = TRY(normalize(t, text));
    return bytes_from(t, str_data(normal), str_length(normal));
}

// The working folder

static Value working_folder(Thread *t, bool as_bytes) {
    char usual[PATH_MAX];
    char *path = WITHOUT_LOCK(t, getcwd(usual, sizeof usual) ?: errno == ERANGE ? getcwd(NULL, 0) : NULL);
    if (!path) return raise_errno(t);
    Value result = as_bytes ? bytes_from_c(t, path) : file_system_decode_c(t, path);
    if (path != usual) free(path);
    return result;
}

static Value posix_getcwd(Thread *t, Value module, const Arg *args) { return working_folder(t, false); }
static Value posix_getcwdb(Thread *t, Value module, const Arg *args) { return working_folder(t, true); }

static Value posix_chdir(Thread *t, Value module, const Arg *args) {
    PATH_ARGUMENT(t, path, args[0].value, "chdir: path", PATH_OR_DESCRIPTOR);
    TRY(AUDIT(t, "os.chdir", path.object));
    TRY_ON_PATH(t, path.text ? chdir(path.text) : fchdir(path.descriptor), path);
    return VALUE_NONE;
}

static Value posix_fchdir(Thread *t, Value module, const Arg *args) {
    int descriptor = TRY_CONVERT(t, int, descriptor_of, args[0].value);
    TRY(AUDIT(t, "os.chdir", small_int(descriptor)));
    TRY_BLOCKING(t, fchdir(descriptor));
    return VALUE_NONE;
}

static Value posix_chroot(Thread *t, Value module, const Arg *args) {
    PATH_ARGUMENT(t, path, args[0].value, "chroot: path", PATH_ONLY);
    TRY_ON_PATH(t, chroot(path.text), path);
    return VALUE_NONE;
}

// Making and removing

static Value posix_mkdir(Thread *t, Value module, const Arg *args) {
    PATH_ARGUMENT(t, path, args[0].value, "mkdir: path", PATH_ONLY);
    int directory = TRY_DIRECTORY(t, args[2].value);
    TRY(AUDIT(t, "os.mkdir", path.object, small_int(args[1].integer), directory_for_audit(directory)));
    TRY_ON_PATH(t, mkdirat(directory, path.text, args[1].integer), path);
    return VALUE_NONE;
}

static Value posix_mkfifo(Thread *t, Value module, const Arg *args) {
    PATH_ARGUMENT(t, path, args[0].value, "mkfifo: path", PATH_ONLY);
    int directory = TRY_DIRECTORY(t, args[2].value);
    TRY_BLOCKING(t, mkfifoat(directory, path.text, args[1].integer));
    return VALUE_NONE;
}

static Value posix_mknod(Thread *t, Value module, const Arg *args) {
    PATH_ARGUMENT(t, path, args[0].value, "mknod: path", PATH_ONLY);
    dev_t device = TRY_CONVERT(t, dev_t, device_from_value, args[2].value);
    int directory = TRY_DIRECTORY(t, args[3].value);
    TRY_BLOCKING(t, mknodat(directory, path.text, args[1].integer, device));
    return VALUE_NONE;
}

static Value remove_entry(Thread *t, const Arg *args, const char *parameter, int flags) {
    PATH_ARGUMENT(t, path, args[0].value, parameter, PATH_ONLY);
    int directory = TRY_DIRECTORY(t, args[1].value);
    TRY(AUDIT(t, flags & AT_REMOVEDIR ? "os.rmdir" : "os.remove", path.object, directory_for_audit(directory)));
    TRY_ON_PATH(t, unlinkat(directory, path.text, flags), path);
    return VALUE_NONE;
}

static Value posix_unlink(Thread *t, Value module, const Arg *args) { return remove_entry(t, args, "unlink: path", 0); }
static Value posix_remove(Thread *t, Value module, const Arg *args) { return remove_entry(t, args, "remove: path", 0); }

static Value posix_rmdir(Thread *t, Value module, const Arg *args) {
    return remove_entry(t, args, "rmdir: path", AT_REMOVEDIR);
}

static Value resize(Thread *t, const Path *path, Value size) {
    int64_t length = TRY_OFFSET(t, size);
    TRY(AUDIT(t, "os.truncate", path->text ? path->object : small_int(path->descriptor), size));
    int64_t result = BLOCKING(t, path->text ? truncate(path->text, length) : ftruncate(path->descriptor, length));
    TRY_ON_FILES(t, result, path->text ? path->object : VALUE_EMPTY, VALUE_EMPTY);
    return VALUE_NONE;
}

static Value posix_truncate(Thread *t, Value module, const Arg *args) {
    PATH_ARGUMENT(t, path, args[0].value, "truncate: path", PATH_OR_DESCRIPTOR);
    return resize(t, &path, args[1].value);
}

static Value posix_ftruncate(Thread *t, Value module, const Arg *args) {
    return resize(t, &(Path){.descriptor = args[0].integer}, args[1].value);
}

static Value posix_umask(Thread *t, Value module, const Arg *args) { return small_int(umask(args[0].integer)); }

// Names and links

static Value move_entry(Thread *t, const Arg *args, const char *source_parameter, const char *target_parameter) {
    PATH_ARGUMENT(t, source, args[0].value, source_parameter, PATH_ONLY);
    PATH_ARGUMENT(t, target, args[1].value, target_parameter, PATH_ONLY);
    int from = TRY_DIRECTORY(t, args[2].value), to = TRY_DIRECTORY(t, args[3].value);
    TRY(AUDIT(t, "os.rename", source.object, target.object, directory_for_audit(from), directory_for_audit(to)));
    TRY_ON_FILES(t, BLOCKING(t, renameat(from, source.text, to, target.text)), source.object, target.object);
    return VALUE_NONE;
}

static Value posix_rename(Thread *t, Value module, const Arg *args) {
    return move_entry(t, args, "rename: src", "rename: dst");
}

static Value posix_replace(Thread *t, Value module, const Arg *args) {
    return move_entry(t, args, "replace: src", "replace: dst");
}

static Value posix_link(Thread *t, Value module, const Arg *args) {
    PATH_ARGUMENT(t, source, args[0].value, "link: src", PATH_ONLY);
    PATH_ARGUMENT(t, target, args[1].value, "link: dst", PATH_ONLY);
    int from = TRY_DIRECTORY(t, args[2].value), to = TRY_DIRECTORY(t, args[3].value);
    TRY(AUDIT(t, "os.link", source.object, target.object, directory_for_audit(from), directory_for_audit(to)));
    // With no option, 3.12 does as link(2), which on Linux does not follow.
    int flags = args[4].flag && (from != AT_FDCWD || to != AT_FDCWD) ? AT_SYMLINK_FOLLOW : 0;
    TRY_ON_FILES(t, BLOCKING(t, linkat(from, source.text, to, target.text, flags)), source.object, target.object);
    return VALUE_NONE;
}

static Value posix_symlink(Thread *t, Value module, const Arg *args) {
    PATH_ARGUMENT(t, source, args[0].value, "symlink: src", PATH_ONLY);
    PATH_ARGUMENT(t, target, args[1].value, "symlink: dst", PATH_ONLY);
    int directory = TRY_DIRECTORY(t, args[3].value);
    TRY(AUDIT(t, "os.symlink", source.object, target.object, directory_for_audit(directory)));
    TRY_ON_FILES(t, BLOCKING(t, symlinkat(source.text, directory, target.text)), source.object, target.object);
    return VALUE_NONE;
}

static Value posix_readlink(Thread *t, Value module, const Arg *args) {
    PATH_ARGUMENT(t, path, args[0].value, "readlink: path", PATH_ONLY);
    int directory = TRY_DIRECTORY(t, args[1].value);
    char target[PATH_MAX];
    size_t length = TRY_ON_PATH(t, readlinkat(directory, path.text, target, sizeof target), path);
    return path_name_like(t, &path, target, length);
}

// Device numbers, in which -1 stands for no device

Value device_from_value(Thread *t, Value argument, dev_t *device) {
    OWNED Value number = TRY(index_of(t, argument));
    *device = (dev_t)-1;
    return same(number, small_int(-1)) ? VALUE_NONE : int_to_uint64(t, number, device);
}

static Value posix_major(Thread *t, Value module, const Arg *args) {
    return identity_to_value(major(TRY_CONVERT(t, dev_t, device_from_value, args[0].value)));
}

static Value posix_minor(Thread *t, Value module, const Arg *args) {
    return identity_to_value(minor(TRY_CONVERT(t, dev_t, device_from_value, args[0].value)));
}

static Value posix_makedev(Thread *t, Value module, const Arg *args) {
    dev_t parts[2];
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        TRY(device_from_value(t, args[i].value, &parts[i]));
        if (parts[i] > UINT_MAX && parts[i] != (dev_t)-1) {
            return raise_error(t, &overflow_error_type, "Python int too large to convert to C unsigned int");
        }
    }
    dev_t device = makedev(parts[0], parts[1]);
    return device == (dev_t)-1 ? small_int(-1) : int_from_unsigned(t, device);
}

const Method posix_file_functions[] = {
    {"fspath(path)", posix_fspath, "Return the str or bytes that a path-like object stands for."},
    {"_path_normpath(path)", posix_path_normpath, "Remove the needless slashes and dots from a path."},
    {"getcwd()", posix_getcwd, "Return the working folder."},
    {"getcwdb()", posix_getcwdb, "Return the working folder, as bytes."},
    {"chdir(path)", posix_chdir, "Change the working folder."},
    {"fchdir(fd)", posix_fchdir, "Change the working folder to one that is open."},
    {"chroot(path)", posix_chroot, "Change the root folder."},
    {"mkdir(path, mode: int = 511, *, dir_fd=None)", posix_mkdir, "Make a folder."},
    {"mkfifo(path, mode: int = 438, *, dir_fd=None)", posix_mkfifo, "Make a named pipe."},
    {"mknod(path, mode: int = 384, device=0, *, dir_fd=None)", posix_mknod, "Make a file of the type in the mode."},
    {"unlink(path, *, dir_fd=None)", posix_unlink, "Remove a file."},
    {"remove(path, *, dir_fd=None)", posix_remove, "Remove a file."},
    {"rmdir(path, *, dir_fd=None)", posix_rmdir, "Remove an empty folder."},
    {"truncate(path, length)", posix_truncate, "Cut or extend a file to a length."},
    {"ftruncate(fd: int, length, /)", posix_ftruncate, "Cut or extend an open file to a length."},
    {"umask(mask: int, /)", posix_umask, "Set the permissions that new files lack, and return the old ones."},
    {"rename(src, dst, *, src_dir_fd=None, dst_dir_fd=None)", posix_rename, "Move a file or folder."},
    {"replace(src, dst, *, src_dir_fd=None, dst_dir_fd=None)", posix_replace, "Move a file or folder over another."},
    {"link(src, dst, *, src_dir_fd=None, dst_dir_fd=None, follow_symlinks: bool = True)", posix_link,
     "Give the file src the further name dst."},
    {"symlink(src, dst, target_is_directory: bool = False, *, dir_fd=None)", posix_symlink,
     "Make dst a symbolic link to src."},
    {"readlink(path, *, dir_fd=None)", posix_readlink, "Return what a symbolic link points to."},
    {"major(device, /)", posix_major, "Return the major part of a device number."},
    {"minor(device, /)", posix_minor, "Return the minor part of a device number."},
    {"makedev(major, minor, /)", posix_makedev, "Return the device number with these parts."},
    {0},
};
