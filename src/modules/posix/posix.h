// The module posix, which is the system's calls as `os` offers them: what its files share. Each has one table of
// functions, which module.c gathers.
#pragma once
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "modules/posix/path.h"
#include "modules/posix/system_call.h"
#include "object/buffer_view.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/int.h"
#include "object/list.h"
#include "object/module.h"
#include "object/name.h"
#include "object/str.h"
#include "object/struct_sequence.h"

extern const Method posix_status_functions[], posix_file_functions[], posix_directory_functions[];
extern const Method posix_descriptor_functions[], posix_process_functions[], posix_spawn_functions[];
extern const Method posix_identity_functions[], posix_scheduling_functions[], posix_system_functions[];
extern const IntConstant posix_constants[], pathconf_names[], confstr_names[], sysconf_names[];

extern Type stat_result_type, statvfs_result_type, directory_entry_type, terminal_size_type, uname_result_type;
extern Type times_result_type, waitid_result_type, sched_param_type;

// fspath, with the error of path_convert.
Value path_require(Thread *t, Value argument, const char *parameter, PathKinds kinds);

// Declares the Path `name` and fills it from `argument`.
#define PATH_ARGUMENT(t, name, argument, parameter, kinds) \
    SCOPED_PATH Path name = {0};                           \
    TRY(path_convert(t, &name, argument, parameter, kinds))

// A blocking call that works on a Path, which its error names.
#define TRY_ON_PATH(t, call, path) TRY_ON_FILES(t, BLOCKING(t, call), (path).object, VALUE_EMPTY)

// What `convert(t, argument, &result)` stores in a `Result`; but if that raised, the enclosing function returns.
#define TRY_CONVERT(t, Result, convert, argument) \
    ({                                            \
        Result converted_ = {0};                  \
        TRY(convert(t, argument, &converted_));   \
        converted_;                               \
    })

// A dir_fd argument, where None is AT_FDCWD.
Value directory_from_value(Thread *t, Value argument, int *directory);
#define TRY_DIRECTORY(t, argument) TRY_CONVERT(t, int, directory_from_value, argument)
// How auditing events show one.
ALWAYS_INLINE Value directory_for_audit(int directory) { return small_int(directory == AT_FDCWD ? -1 : directory); }
// Refuses the options that mean nothing for a descriptor.
Value path_check_options(Thread *t, const Path *path, const char *function, int directory, bool follows_links);
ALWAYS_INLINE int link_flag(bool follows_links) { return follows_links ? 0 : AT_SYMLINK_NOFOLLOW; }

#define TRY_OFFSET(t, argument) TRY_CONVERT(t, int64_t, int_to_int64, argument)

Value user_from_value(Thread *t, Value argument, uid_t *user);
Value group_from_value(Thread *t, Value argument, gid_t *group);
#define TRY_USER(t, argument) TRY_CONVERT(t, uid_t, user_from_value, argument)
#define TRY_GROUP(t, argument) TRY_CONVERT(t, gid_t, group_from_value, argument)
// Of a user or group. The one that stands for none is -1.
ALWAYS_INLINE Value identity_to_value(uid_t identity) {
    return small_int(identity == (uid_t)-1 ? -1 : (int64_t)identity);
}

Value device_from_value(Thread *t, Value argument, dev_t *device);
Value sched_param_from_value(Thread *t, Value argument, struct sched_param *parameters);

// An os.stat_result, or the error of a failed call.
Value status_of(Thread *t, const Path *path, int directory, bool follows_links);
// posix.environ.
Value environment_to_dict(Thread *t);

// The kinds of posix_spawn's file actions.
enum { SPAWN_OPEN, SPAWN_CLOSE, SPAWN_DUP2 };

// Fills the buffer as os.urandom would.
Value posix_fill_randomly(Thread *t, char *buffer, ssize_t size);
