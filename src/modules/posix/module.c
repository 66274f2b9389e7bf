// The module posix: the system's calls, which `os` passes on.
#include "modules/posix/posix.h"
#include "object/dict.h"

static Value constants_to_dict(Thread *t, const IntConstant *constants) {
    OWNED Value dict = TRY(dict_new(t));
    for (; constants->name; constants++) TRY(dict_set_owned(t, dict, constants->name, small_int(constants->value)));
    return take(&dict);
}

// From these `os` works out which functions take a descriptor, dir_fd or follow_symlinks.
static Value list_abilities(Thread *t) {
    OWNED Value abilities = TRY(str_from_c(
        t,
        "HAVE_EVENTFD HAVE_FACCESSAT HAVE_FCHDIR HAVE_FCHMOD HAVE_FCHMODAT HAVE_FCHOWN HAVE_FCHOWNAT HAVE_FDOPENDIR "
        "HAVE_FEXECVE HAVE_FPATHCONF HAVE_FSTATAT HAVE_FSTATVFS HAVE_FTRUNCATE HAVE_FUTIMENS HAVE_FUTIMES "
        "HAVE_FUTIMESAT HAVE_LCHOWN HAVE_LINKAT HAVE_LSTAT HAVE_LUTIMES HAVE_MEMFD_CREATE HAVE_MKDIRAT HAVE_MKFIFOAT "
        "HAVE_MKNODAT HAVE_OPENAT HAVE_READLINKAT HAVE_RENAMEAT HAVE_SYMLINKAT HAVE_UNLINKAT HAVE_UTIMENSAT"));
    return str_split(t, abilities, VALUE_NONE, -1);
}

static Value posix_populate(Thread *t, Value module) {
    static const Method *const tables[] = {
        posix_status_functions,     posix_file_functions,       posix_directory_functions,
        posix_descriptor_functions, posix_process_functions,    posix_spawn_functions,
        posix_identity_functions,   posix_scheduling_functions, posix_system_functions,
    };
    static Type *const types[] = {
        &stat_result_type,  &statvfs_result_type, &directory_entry_type, &terminal_size_type,
        &uname_result_type, &times_result_type,   &waitid_result_type,   &sched_param_type,
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++) TRY(module_add_functions(t, module, tables[i]));
    for (size_t i = 0; i < COUNT_OF(types); i++) TRY(module_add_type(t, module, types[i]));
    TRY(module_add_constants(t, module, posix_constants));
    TRY(module_add(t, module, "error", retain(value_of(&os_error_type))));
    TRY(module_add(t, module, "environ", environment_to_dict(t)));
    TRY(module_add(t, module, "pathconf_names", constants_to_dict(t, pathconf_names)));
    TRY(module_add(t, module, "confstr_names", constants_to_dict(t, confstr_names)));
    TRY(module_add(t, module, "sysconf_names", constants_to_dict(t, sysconf_names)));
    return module_add(t, module, "_have_functions", list_abilities(t));
}

NATIVE_MODULE(posix, .doc = "The operating system's calls. Use them through the os module.",
              .populate = posix_populate);
