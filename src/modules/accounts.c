// The modules pwd and grp: the system's databases of users and groups. A directory service may be slow to answer, so
// one entry is looked up without the global lock. A walk over all of them keeps the lock, which guards the C library's
// one cursor.
#include <errno.h>
#include <grp.h>
#include <pwd.h>

#include "modules/posix/posix.h"

enum { FIRST_STORAGE_SIZE = 1024 };

// Gives `entry`, filled in by the reentrant `function` and with its strings in the Buffer `storage`; or NULL.
#define TRY_LOOK_UP(t, function, key, entry, storage)                            \
    ({                                                                           \
        __typeof__(entry) found_ = NULL;                                         \
        int status_ = ERANGE;                                                    \
        for (size_t size_ = FIRST_STORAGE_SIZE; status_ == ERANGE; size_ *= 2) { \
            if (!buffer_reserve(storage, size_)) return raise_memory_error(t);   \
            global_lock_release(t);                                              \
            status_ = function(key, entry, (storage)->data, size_, &found_);     \
            global_lock_acquire(t);                                              \
        }                                                                        \
        found_;                                                                  \
    })

static Value text_or_none(Thread *t, const char *text) { return text ? file_system_decode_c(t, text) : VALUE_NONE; }

static const StructField user_fields[] = {
    {"pw_name", "The name to log in with."},
    {"pw_passwd", "The hashed password, or a mark that it is kept elsewhere."},
    {"pw_uid", "The user's number."},
    {"pw_gid", "The number of the user's first group."},
    {"pw_gecos", "The user's full name, or a comment."},
    {"pw_dir", "The home folder."},
    {"pw_shell", "The program that runs on logging in."},
};
STRUCT_SEQUENCE_TYPE(user_entry_type, "pwd.struct_passwd", "A user's account.", user_fields, COUNT_OF(user_fields), 0);

static Value user_to_value(Thread *t, const struct passwd *user) {
    return STRUCT_SEQUENCE(t, &user_entry_type, text_or_none(t, user->pw_name), text_or_none(t, user->pw_passwd),
                           identity_to_value(user->pw_uid), identity_to_value(user->pw_gid),
                           text_or_none(t, user->pw_gecos), text_or_none(t, user->pw_dir),
                           text_or_none(t, user->pw_shell));
}

static Value pwd_getpwuid(Thread *t, Value module, const Arg *args) {
    uid_t number;
    if (is_error(user_from_value(t, args[0].value, &number))) {
        if (!error_catch(t, &overflow_error_type)) return VALUE_ERROR;
        return raise_error(t, &key_error_type, "getpwuid(): uid not found");
    }
    SCOPED_BUFFER Buffer storage = {0};
    struct passwd entry;
    const struct passwd *user = TRY_LOOK_UP(t, getpwuid_r, number, &entry, &storage);
    if (user) return user_to_value(t, user);
    return raise_error(t, &key_error_type, "getpwuid(): uid not found: %S", identity_to_value(number));
}

static Value pwd_getpwnam(Thread *t, Value module, const Arg *args) {
    OWNED Value name = TRY(path_encode(t, args[0].value));
    SCOPED_BUFFER Buffer storage = {0};
    struct passwd entry;
    const struct passwd *user = TRY_LOOK_UP(t, getpwnam_r, bytes_data(name), &entry, &storage);
    return user ? user_to_value(t, user)
                : raise_error(t, &key_error_type, "getpwnam(): name not found: %R", args[0].value);
}

static Value add_all_users(Thread *t, Value list) {
    for (const struct passwd *user; (user = getpwent());) TRY(list_append_owned(t, list, TRY(user_to_value(t, user))));
    return retain(list);
}

static Value pwd_getpwall(Thread *t, Value module, const Arg *args) {
    OWNED Value list = TRY(list_new(t));
    setpwent();
    Value result = add_all_users(t, list);
    endpwent();
    return result;
}

static const Method pwd_functions[] = {
    {"getpwuid(uidobj, /)", pwd_getpwuid, "Return the account of the user with this number."},
    {"getpwnam(name: str, /)", pwd_getpwnam, "Return the account of the user with this name."},
    {"getpwall()", pwd_getpwall, "Return all the accounts."},
    {0},
};

static Value pwd_populate(Thread *t, Value module) { return module_add_type(t, module, &user_entry_type); }

NATIVE_MODULE(pwd, .doc = "The system's users.", .functions = pwd_functions, .populate = pwd_populate);

static const StructField group_fields[] = {
    {"gr_name", "The group's name."},
    {"gr_passwd", "The hashed password, or a mark that it is kept elsewhere."},
    {"gr_gid", "The group's number."},
    {"gr_mem", "The names of its members."},
};
STRUCT_SEQUENCE_TYPE(group_entry_type, "grp.struct_group", "A group of users.", group_fields, COUNT_OF(group_fields),
                     0);

static Value group_to_value(Thread *t, const struct group *group) {
    OWNED Value members = TRY(list_new(t));
    for (char **name = group->gr_mem; *name; name++) TRY(list_append_owned(t, members, TRY(text_or_none(t, *name))));
    return STRUCT_SEQUENCE(t, &group_entry_type, text_or_none(t, group->gr_name), text_or_none(t, group->gr_passwd),
                           identity_to_value(group->gr_gid), take(&members));
}

static Value grp_getgrgid(Thread *t, Value module, const Arg *args) {
    gid_t number = TRY_GROUP(t, args[0].value);
    SCOPED_BUFFER Buffer storage = {0};
    struct group entry;
    const struct group *group = TRY_LOOK_UP(t, getgrgid_r, number, &entry, &storage);
    if (group) return group_to_value(t, group);
    return raise_error(t, &key_error_type, "getgrgid(): gid not found: %S", identity_to_value(number));
}

static Value grp_getgrnam(Thread *t, Value module, const Arg *args) {
    OWNED Value name = TRY(path_encode(t, args[0].value));
    SCOPED_BUFFER Buffer storage = {0};
    struct group entry;
    const struct group *group = TRY_LOOK_UP(t, getgrnam_r, bytes_data(name), &entry, &storage);
    if (group) return group_to_value(t, group);
    return raise_error(t, &key_error_type, "getgrnam(): name not found: %R", args[0].value);
}

static Value add_all_groups(Thread *t, Value list) {
    for (const struct group *group; (group = getgrent());) {
        TRY(list_append_owned(t, list, TRY(group_to_value(t, group))));
    }
    return retain(list);
}

static Value grp_getgrall(Thread *t, Value module, const Arg *args) {
    OWNED Value list = TRY(list_new(t));
    setgrent();
    Value result = add_all_groups(t, list);
    endgrent();
    return result;
}

static const Method grp_functions[] = {
    {"getgrgid(id)", grp_getgrgid, "Return the group with this number."},
    {"getgrnam(name: str)", grp_getgrnam, "Return the group with this name."},
    {"getgrall()", grp_getgrall, "Return all the groups."},
    {0},
};

static Value grp_populate(Thread *t, Value module) { return module_add_type(t, module, &group_entry_type); }

NATIVE_MODULE(grp, .doc = "The system's groups.", .functions = grp_functions, .populate = grp_populate);
