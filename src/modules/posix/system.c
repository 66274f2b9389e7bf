// The machine and the environment.
#include <stdlib.h>
#include <sys/random.h>
#include <sys/utsname.h>

#include "modules/posix/posix.h"
#include "object/dict.h"
#include "object/float.h"

Value environment_to_dict(Thread *t) {
    OWNED Value dict = TRY(dict_new(t));
    for (char **setting = environ; setting && *setting; setting++) {
        const char *equals = strchr(*setting, '=');
        if (!equals) continue;
        OWNED Value name = TRY(bytes_from(t, *setting, equals - *setting));
        OWNED Value value = TRY(bytes_from_c(t, equals + 1));
        TRY_DISCARD(dict_set_default(t, dict, name, value));
    }
    return take(&dict);
}

static Value posix_putenv(Thread *t, Value module, const Arg *args) {
    OWNED Value name = TRY(path_encode(t, args[0].value));
    OWNED Value value = TRY(path_encode(t, args[1].value));
    if (strchr(bytes_data(name), '=')) return raise_error(t, &value_error_type, "illegal environment variable name");
    TRY(AUDIT(t, "os.putenv", name, value));
    TRY_SYSTEM(t, setenv(bytes_data(name), bytes_data(value), true));
    return VALUE_NONE;
}

static Value posix_unsetenv(Thread *t, Value module, const Arg *args) {
    OWNED Value name = TRY(path_encode(t, args[0].value));
    TRY(AUDIT(t, "os.unsetenv", name));
    TRY_SYSTEM(t, unsetenv(bytes_data(name)));
    return VALUE_NONE;
}

static Value posix_strerror(Thread *t, Value module, const Arg *args) {
    return file_system_decode_c(t, strerror(args[0].integer));
}

static const StructField uname_fields[] = {
    {"sysname", "The name of the kernel."}, {"nodename", "The name of this host."},
    {"release", "The kernel's release."},   {"version", "The kernel's build."},
    {"machine", "The kind of processor."},
};
STRUCT_SEQUENCE_TYPE(uname_result_type, "posix.uname_result", "The names of the system and the machine.", uname_fields,
                     COUNT_OF(uname_fields), 0);

static Value posix_uname(Thread *t, Value module, const Arg *args) {
    struct utsname names;
    TRY_SYSTEM(t, uname(&names));
    return STRUCT_SEQUENCE(t, &uname_result_type, file_system_decode_c(t, names.sysname),
                           file_system_decode_c(t, names.nodename), file_system_decode_c(t, names.release),
                           file_system_decode_c(t, names.version), file_system_decode_c(t, names.machine));
}

static Value posix_getloadavg(Thread *t, Value module, const Arg *args) {
    double loads[3];
    if (getloadavg(loads, COUNT_OF(loads)) != COUNT_OF(loads)) {
        return raise_error(t, &os_error_type, "Load averages are unobtainable");
    }
    return TUPLE_OWNED(t, float_from(t, loads[0]), float_from(t, loads[1]), float_from(t, loads[2]));
}

Value posix_fill_randomly(Thread *t, char *buffer, ssize_t size) {
    if (size < 0) return raise_error(t, &value_error_type, "negative argument not allowed");
    for (ssize_t filled = 0; filled < size;) filled += TRY_BLOCKING(t, getrandom(buffer + filled, size - filled, 0));
    return VALUE_NONE;
}

static Value posix_urandom(Thread *t, Value module, const Arg *args) {
    ssize_t size = args[0].index;
    OWNED Value bytes = TRY(bytes_new(t, MAX(size, 0)));
    TRY(posix_fill_randomly(t, bytes_data(bytes), size));
    return take(&bytes);
}

static Value posix_getrandom(Thread *t, Value module, const Arg *args) {
    if (args[0].index < 0) return check_error_number(t, EINVAL);
    OWNED Value bytes = TRY(bytes_new(t, args[0].index));
    size_t count = TRY_BLOCKING(t, getrandom(bytes_data(bytes), args[0].index, args[1].integer));
    TRY(bytes_resize(t, &bytes, count));
    return take(&bytes);
}

// Limits and options

static Value find_setting(Thread *t, Value name, const IntConstant *names, int *setting) {
    if (is_int(name)) return int_to_int(t, name, setting);
    if (!is_str(name)) return raise_error(t, &type_error_type, "configuration names must be strings or integers");
    for (; names->name; names++) {
        *setting = (int)names->value;
        if (str_equals_ascii(name, names->name)) return VALUE_NONE;
    }
    return raise_error(t, &value_error_type, "unrecognized configuration name");
}

static Value posix_confstr(Thread *t, Value module, const Arg *args) {
    int setting = 0;
    TRY(find_setting(t, args[0].value, confstr_names, &setting));
    errno = 0;
    size_t size = confstr(setting, NULL, 0);
    if (size == 0) return check_error_number(t, errno);
    OWNED Value text = TRY(bytes_new(t, size));
    confstr(setting, bytes_data(text), size);
    return file_system_decode_c(t, bytes_data(text));
}

// A limit of -1 with no error means that there is no limit.
static Value posix_sysconf(Thread *t, Value module, const Arg *args) {
    int setting = 0;
    TRY(find_setting(t, args[0].value, sysconf_names, &setting));
    errno = 0;
    long limit = sysconf(setting);
    if (limit == -1) TRY(check_error_number(t, errno));
    return int_from(t, limit);
}

static Value limit_of_file(Thread *t, const Path *path, Value name) {
    int setting = 0;
    TRY(find_setting(t, name, pathconf_names, &setting));
    errno = 0;
    long limit = path->text ? pathconf(path->text, setting) : fpathconf(path->descriptor, setting);
    if (limit != -1 || errno == 0) return int_from(t, limit);
    return raise_os_error(t, errno == EINVAL ? VALUE_EMPTY : path->object, VALUE_EMPTY);
}

static Value posix_pathconf(Thread *t, Value module, const Arg *args) {
    PATH_ARGUMENT(t, path, args[0].value, "pathconf: path", PATH_OR_DESCRIPTOR);
    return limit_of_file(t, &path, args[1].value);
}

static Value posix_fpathconf(Thread *t, Value module, const Arg *args) {
    int descriptor = TRY_CONVERT(t, int, descriptor_of, args[0].value);
    return limit_of_file(t, &(Path){.descriptor = descriptor}, args[1].value);
}

const Method posix_system_functions[] = {
    {"putenv(name, value, /)", posix_putenv, "Set an environment variable, but not its entry in os.environ."},
    {"unsetenv(name, /)", posix_unsetenv, "Remove an environment variable, but not its entry in os.environ."},
    {"strerror(code: int, /)", posix_strerror, "Return the message for an error number."},
    {"uname()", posix_uname, "Return the names of the system and the machine."},
    {"getloadavg()", posix_getloadavg, "Return the mean load over the last 1, 5 and 15 minutes."},
    {"urandom(size: index, /)", posix_urandom, "Return random bytes that are fit for secrets."},
    {"getrandom(size: index, flags: int = 0)", posix_getrandom, "Return up to size random bytes."},
    {"confstr(name, /)", posix_confstr, "Return one of the system's settings that are text."},
    {"sysconf(name, /)", posix_sysconf, "Return one of the system's limits or options."},
    {"pathconf(path, name)", posix_pathconf, "Return a limit or option that holds for a file."},
    {"fpathconf(fd, name, /)", posix_fpathconf, "Return a limit or option that holds for an open file."},
    {0},
};
