// Who a process is: its numbers, its groups and its users.
#include <grp.h>
#include <limits.h>

#include "base/vector.h"
#include "modules/posix/posix.h"

static Value identity_from_value(Thread *t, Value argument, const char *kind, uid_t *identity) {
    if (!has_index(argument)) return raise_error(t, &type_error_type, "%s should be integer, not %T", kind, argument);
    ssize_t number;
    TRY(index_to_size(t, argument, NULL, &number));
    if (number < -1) return raise_error(t, &overflow_error_type, "%s is less than minimum", kind);
    if (number > UINT_MAX) return raise_error(t, &overflow_error_type, "%s is greater than maximum", kind);
    *identity = (uid_t)number;
    return VALUE_NONE;
}

Value user_from_value(Thread *t, Value argument, uid_t *user) { return identity_from_value(t, argument, "uid", user); }
Value group_from_value(Thread *t, Value argument, gid_t *group) {
    return identity_from_value(t, argument, "gid", group);
}

// These define the function that makes one call, whose arguments come from `args`.
#define GETTER(name, ...)                                                 \
    static Value posix_##name(Thread *t, Value module, const Arg *args) { \
        return small_int(TRY_SYSTEM(t, name(__VA_ARGS__)));               \
    }
#define SETTER(name, ...)                                                 \
    static Value posix_##name(Thread *t, Value module, const Arg *args) { \
        TRY_SYSTEM(t, name(__VA_ARGS__));                                 \
        return VALUE_NONE;                                                \
    }
#define USER(index) TRY_USER(t, args[index].value)
#define GROUP(index) TRY_GROUP(t, args[index].value)

GETTER(getpid)
GETTER(getppid)
GETTER(getpgrp)
GETTER(getpgid, args[0].integer)
GETTER(getsid, args[0].integer)
GETTER(getuid)
GETTER(geteuid)
GETTER(getgid)
GETTER(getegid)
SETTER(setpgrp)
SETTER(setpgid, args[0].integer, args[1].integer)
SETTER(setsid)
SETTER(setuid, USER(0))
SETTER(seteuid, USER(0))
SETTER(setreuid, USER(0), USER(1))
SETTER(setresuid, USER(0), USER(1), USER(2))
SETTER(setgid, GROUP(0))
SETTER(setegid, GROUP(0))
SETTER(setregid, GROUP(0), GROUP(1))
SETTER(setresgid, GROUP(0), GROUP(1), GROUP(2))

static Value get_three(Thread *t, int (*get)(uid_t *real, uid_t *effective, uid_t *saved)) {
    uid_t real, effective, saved;
    TRY_SYSTEM(t, get(&real, &effective, &saved));
    return TUPLE(t, identity_to_value(real), identity_to_value(effective), identity_to_value(saved));
}

static Value posix_getresuid(Thread *t, Value module, const Arg *args) { return get_three(t, getresuid); }
static Value posix_getresgid(Thread *t, Value module, const Arg *args) { return get_three(t, getresgid); }

static Value posix_getlogin(Thread *t, Value module, const Arg *args) {
    char name[LOGIN_NAME_MAX];
    TRY(check_error_number(t, getlogin_r(name, sizeof name)));
    return file_system_decode_c(t, name);
}

// Supplementary groups

typedef VECTOR(gid_t) Groups;

static Value groups_to_list(Thread *t, const gid_t *groups, size_t count) {
    Value list = TRY(list_with_length(t, count));
    for (size_t i = 0; i < count; i++) list_items(list)[i] = identity_to_value(groups[i]);
    return list;
}

static Value posix_getgroups(Thread *t, Value module, const Arg *args) {
    SCOPED_VECTOR Groups groups = {0};
    int room = (int)TRY_SYSTEM(t, getgroups(0, NULL)) + 1;
    if (!vector_reserve(&groups, (size_t)room)) return raise_memory_error(t);
    return groups_to_list(t, groups.items, TRY_SYSTEM(t, getgroups(room, groups.items)));
}

static Value posix_getgrouplist(Thread *t, Value module, const Arg *args) {
    gid_t base = GROUP(1);
    SCOPED_VECTOR Groups groups = {0};
    int count = 1;
    do {
        if (!vector_reserve(&groups, (size_t)count)) return raise_memory_error(t);
    } while (getgrouplist(args[0].text, base, groups.items, &count) < 0);
    return groups_to_list(t, groups.items, count);
}

static Value posix_setgroups(Thread *t, Value module, const Arg *args) {
    if (!is_sequence(args[0].value)) return raise_error(t, &type_error_type, "setgroups argument must be a sequence");
    OWNED Value items = TRY(tuple_from_iterable(t, args[0].value));
    if (tuple_length(items) > NGROUPS_MAX) return raise_error(t, &value_error_type, "too many groups");
    SCOPED_VECTOR Groups groups = {0};
    for (ssize_t i = 0; i < tuple_length(items); i++) {
        if (!is_int(tuple_items(items)[i])) return raise_error(t, &type_error_type, "groups must be integers");
        if (!vector_push(&groups, TRY_GROUP(t, tuple_items(items)[i]))) return raise_memory_error(t);
    }
    TRY_SYSTEM(t, setgroups(groups.count, groups.items));
    return VALUE_NONE;
}

static Value posix_initgroups(Thread *t, Value module, const Arg *args) {
    OWNED Value name = TRY(path_encode(t, args[0].value));
    TRY_SYSTEM(t, initgroups(bytes_data(name), GROUP(1)));
    return VALUE_NONE;
}

const Method posix_identity_functions[] = {
    {"getpid()", posix_getpid, "Return this process's number."},
    {"getppid()", posix_getppid, "Return the parent process's number."},
    {"getpgrp()", posix_getpgrp, "Return this process's process group."},
    {"getpgid(pid: int)", posix_getpgid, "Return a process's process group."},
    {"getsid(pid: int, /)", posix_getsid, "Return a process's session."},
    {"setpgrp()", posix_setpgrp, "Make this process the leader of a process group."},
    {"setpgid(pid: int, pgrp: int, /)", posix_setpgid, "Move a process to a process group."},
    {"setsid()", posix_setsid, "Start a new session."},
    {"getuid()", posix_getuid, "Return the real user."},
    {"geteuid()", posix_geteuid, "Return the effective user."},
    {"getresuid()", posix_getresuid, "Return the real, effective and saved users."},
    {"getgid()", posix_getgid, "Return the real group."},
    {"getegid()", posix_getegid, "Return the effective group."},
    {"getresgid()", posix_getresgid, "Return the real, effective and saved groups."},
    {"setuid(uid, /)", posix_setuid, "Set the user."},
    {"seteuid(euid, /)", posix_seteuid, "Set the effective user."},
    {"setreuid(ruid, euid, /)", posix_setreuid, "Set the real and effective users."},
    {"setresuid(ruid, euid, suid, /)", posix_setresuid, "Set the real, effective and saved users."},
    {"setgid(gid, /)", posix_setgid, "Set the group."},
    {"setegid(egid, /)", posix_setegid, "Set the effective group."},
    {"setregid(rgid, egid, /)", posix_setregid, "Set the real and effective groups."},
    {"setresgid(rgid, egid, sgid, /)", posix_setresgid, "Set the real, effective and saved groups."},
    {"getlogin()", posix_getlogin, "Return the name of the user who logged in at the controlling terminal."},
    {"getgroups()", posix_getgroups, "Return this process's supplementary groups."},
    {"getgrouplist(user: utf8, group, /)", posix_getgrouplist, "Return a user's groups, the given one among them."},
    {"setgroups(groups, /)", posix_setgroups, "Set this process's supplementary groups."},
    {"initgroups(username, gid, /)", posix_initgroups, "Take on a user's groups, and the given one."},
    {0},
};
