// Running another program: in this process's place, or in a new one.
#include <signal.h>
#include <spawn.h>

#include "modules/posix/arrays.h"
#include "modules/posix/posix.h"
#include "modules/posix/signal_set.h"
#include "object/iterators.h"

// `complaints` has the messages for what is not a list, an empty list, and an empty first item.
static Value encode_arguments(Thread *t, Texts *texts, Value arguments, const char *function,
                              const char *const complaints[3]) {
    if (!is_list(arguments) && !is_tuple(arguments)) return raise_error(t, &type_error_type, complaints[0], function);
    TRY(texts_encode(t, texts, arguments));
    if (!texts->texts[0]) return raise_error(t, &value_error_type, complaints[1], function);
    return texts->texts[0][0] ? VALUE_NONE : raise_error(t, &value_error_type, complaints[2], function);
}

static const char *const ARGV_COMPLAINTS[] = {
    "%s: argv must be a tuple or list",
    "%s: argv must not be empty",
    "%s: argv first element cannot be empty",
};

static Value list_from_method(Thread *t, Value mapping, Value name) {
    OWNED Value view = TRY(CALL_METHOD(t, mapping, name));
    return list_from_iterable(t, view);
}

static Value encode_environment(Thread *t, Texts *texts, Value mapping) {
    OWNED Value names = TRY(list_from_method(t, mapping, NAME(keys)));
    OWNED Value values = TRY(list_from_method(t, mapping, NAME(values)));
    OWNED Value settings = TRY(list_new(t));
    OWNED Value equals = TRY(bytes_from_c(t, "="));
    for (ssize_t i = 0; i < list_length(names) && i < list_length(values); i++) {
        OWNED Value name = TRY(path_encode(t, list_items(names)[i]));
        OWNED Value value = TRY(path_encode(t, list_items(values)[i]));
        if (bytes_length(name) == 0 || strchr(bytes_data(name) + 1, '=')) {
            return raise_error(t, &value_error_type, "illegal environment variable name");
        }
        TRY(list_append_owned(t, settings, TRY(bytes_join_values(t, equals, VALUES(name, value)))));
    }
    return texts_encode(t, texts, settings);
}

static Value posix_execv(Thread *t, Value module, const Arg *args) {
    static const char *const complaints[] = {
        "%s() arg 2 must be a tuple or list",
        "%s() arg 2 must not be empty",
        "%s() arg 2 first element cannot be empty",
    };
    PATH_ARGUMENT(t, path, args[0].value, "execv: path", PATH_ONLY);
    SCOPED_TEXTS Texts arguments = {0};
    TRY(encode_arguments(t, &arguments, args[1].value, "execv", complaints));
    TRY(AUDIT(t, "os.exec", path.object, args[1].value, VALUE_NONE));
    execv(path.text, arguments.texts);
    return raise_errno(t);
}

static Value posix_execve(Thread *t, Value module, const Arg *args) {
    PATH_ARGUMENT(t, path, args[0].value, "execve: path", PATH_OR_DESCRIPTOR);
    SCOPED_TEXTS Texts arguments = {0}, environment = {0};
    TRY(encode_arguments(t, &arguments, args[1].value, "execve", ARGV_COMPLAINTS));
    if (!is_mapping(args[2].value)) {
        return raise_error(t, &type_error_type, "execve: environment must be a mapping object");
    }
    TRY(encode_environment(t, &environment, args[2].value));
    TRY(AUDIT(t, "os.exec", path.object, args[1].value, args[2].value));
    if (path.text) {
        execve(path.text, arguments.texts, environment.texts);
    } else {
        fexecve(path.descriptor, arguments.texts, environment.texts);
    }
    return raise_os_error(t, path.object, VALUE_EMPTY);
}

// posix_spawn

#define TRY_INT(t, argument) TRY_CONVERT(t, int, int_to_int, argument)

static Value add_file_action(Thread *t, posix_spawn_file_actions_t *actions, Value action) {
    static const struct {
        const char *name;
        ssize_t length;
    } forms[] = {[SPAWN_OPEN] = {"An open", 5}, [SPAWN_CLOSE] = {"A close", 2}, [SPAWN_DUP2] = {"A dup2", 3}};

    if (!is_tuple(action) || tuple_length(action) == 0) {
        return raise_error(t, &type_error_type, "Each file_actions element must be a non-empty tuple");
    }
    const Value *items = tuple_items(action);
    size_t kind = TRY_OFFSET(t, items[0]);
    if (kind >= COUNT_OF(forms)) return raise_error(t, &type_error_type, "Unknown file_actions identifier");
    if (tuple_length(action) != forms[kind].length) {
        return raise_error(t, &type_error_type, "%s file_action tuple must have %zd elements", forms[kind].name,
                           forms[kind].length);
    }
    int descriptor = TRY_INT(t, items[1]);
    if (kind == SPAWN_CLOSE) return check_error_number(t, posix_spawn_file_actions_addclose(actions, descriptor));
    if (kind == SPAWN_DUP2) {
        return check_error_number(t, posix_spawn_file_actions_adddup2(actions, descriptor, TRY_INT(t, items[2])));
    }
    OWNED Value path = TRY(path_encode(t, items[2]));
    int flags = TRY_INT(t, items[3]), mode = TRY_INT(t, items[4]);
    return check_error_number(t, posix_spawn_file_actions_addopen(actions, descriptor, bytes_data(path), flags, mode));
}

static Value add_file_actions(Thread *t, posix_spawn_file_actions_t *actions, Value sequence) {
    if (is_none(sequence)) return VALUE_NONE;
    OWNED Value items = TRY(sequence_from_iterable(t, sequence, "file_actions must be a sequence or None"));
    OWNED Value iterator = TRY(iter_open(t, items));
    FOR_EACH(t, action, iterator) TRY(add_file_action(t, actions, action));
    return VALUE_NONE;
}

static Value set_scheduler(Thread *t, posix_spawnattr_t *attributes, Value scheduler, const char *function,
                           short *flags) {
    if (!is_tuple(scheduler) || tuple_length(scheduler) != 2) {
        return raise_error(t, &type_error_type, "%s: scheduler must be a tuple of two elements", function);
    }
    struct sched_param parameters;
    TRY(sched_param_from_value(t, tuple_items(scheduler)[1], &parameters));
    if (!is_none(tuple_items(scheduler)[0])) {
        TRY(check_error_number(t, posix_spawnattr_setschedpolicy(attributes, TRY_INT(t, tuple_items(scheduler)[0]))));
        *flags |= POSIX_SPAWN_SETSCHEDULER;
    }
    *flags |= POSIX_SPAWN_SETSCHEDPARAM;
    return check_error_number(t, posix_spawnattr_setschedparam(attributes, &parameters));
}

enum { PROGRAM, ARGUMENTS, ENVIRONMENT, FILE_ACTIONS, GROUP, RESET_IDS, NEW_SESSION, BLOCKED, DEFAULTED, SCHEDULER };

static Value set_attributes(Thread *t, posix_spawnattr_t *attributes, const Arg *args, const char *function) {
    short flags = (args[RESET_IDS].flag ? POSIX_SPAWN_RESETIDS : 0) | (args[NEW_SESSION].flag ? POSIX_SPAWN_SETSID : 0);
    sigset_t signals;
    if (!is_empty(args[GROUP].value)) {
        posix_spawnattr_setpgroup(attributes, TRY_INT(t, args[GROUP].value));
        flags |= POSIX_SPAWN_SETPGROUP;
    }
    if (!is_empty(args[BLOCKED].value)) {
        TRY(signal_set_from(t, args[BLOCKED].value, &signals));
        posix_spawnattr_setsigmask(attributes, &signals);
        flags |= POSIX_SPAWN_SETSIGMASK;
    }
    if (!is_empty(args[DEFAULTED].value)) {
        TRY(signal_set_from(t, args[DEFAULTED].value, &signals));
        posix_spawnattr_setsigdefault(attributes, &signals);
        flags |= POSIX_SPAWN_SETSIGDEF;
    }
    if (!is_empty(args[SCHEDULER].value)) TRY(set_scheduler(t, attributes, args[SCHEDULER].value, function, &flags));
    return check_error_number(t, posix_spawnattr_setflags(attributes, flags));
}

static Value spawn(Thread *t, const Arg *args, bool searches_path) {
    const char *function = searches_path ? "posix_spawnp" : "posix_spawn";
    PATH_ARGUMENT(t, path, args[PROGRAM].value, searches_path ? "posix_spawnp: path" : "posix_spawn: path", PATH_ONLY);
    SCOPED_TEXTS Texts arguments = {0}, environment = {0};
    TRY(encode_arguments(t, &arguments, args[ARGUMENTS].value, function, ARGV_COMPLAINTS));
    if (!is_mapping(args[ENVIRONMENT].value)) {
        return raise_error(t, &type_error_type, "%s: environment must be a mapping object", function);
    }
    TRY(encode_environment(t, &environment, args[ENVIRONMENT].value));

    __attribute__((cleanup(posix_spawn_file_actions_destroy))) posix_spawn_file_actions_t actions;
    __attribute__((cleanup(posix_spawnattr_destroy))) posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    TRY(add_file_actions(t, &actions, args[FILE_ACTIONS].value));
    TRY(set_attributes(t, &attributes, args, function));
    TRY(AUDIT(t, "os.posix_spawn", path.object, args[ARGUMENTS].value, args[ENVIRONMENT].value));

    pid_t child;
    errno = WITHOUT_LOCK(t, (searches_path ? posix_spawnp : posix_spawn)(&child, path.text, &actions, &attributes,
                                                                         arguments.texts, environment.texts));
    return errno ? raise_os_error(t, path.object, VALUE_EMPTY) : small_int(child);
}

static Value posix_posix_spawn(Thread *t, Value module, const Arg *args) { return spawn(t, args, false); }
static Value posix_posix_spawnp(Thread *t, Value module, const Arg *args) { return spawn(t, args, true); }

#define SPAWN_PARAMETERS                                                                                   \
    "(path, argv, env, /, *, file_actions=(), setpgroup=?, resetids: bool = False, setsid: bool = False, " \
    "setsigmask=?, setsigdef=?, scheduler=?)"

const Method posix_spawn_functions[] = {
    {"execv(path, argv, /)", posix_execv, "Run a program in this process's place."},
    {"execve(path, argv, env)", posix_execve, "Run a program in this process's place, in the given environment."},
    {"posix_spawn" SPAWN_PARAMETERS, posix_posix_spawn, "Run a program in a new process and return its number."},
    {"posix_spawnp" SPAWN_PARAMETERS, posix_posix_spawnp, "Like posix_spawn, but look for the program on PATH."},
    {0},
};
