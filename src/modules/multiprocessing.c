// _multiprocessing and _posixshmem: the named semaphores and shared memory that processes have in common.
#include <fcntl.h>
#include <limits.h>
#include <semaphore.h>
#include <sys/mman.h>

#include "modules/posix/system_call.h"
#include "object/dict.h"
#include "object/float.h"
#include "object/heap.h"
#include "object/int.h"
#include "object/module.h"
#include "object/name.h"
#include "object/str.h"
#include "runtime/clock.h"

enum { KIND_RECURSIVE_MUTEX, KIND_SEMAPHORE };

typedef struct {
    Object header;
    Value name;  // Empty once the name has been unlinked.
    sem_t *handle;
    unsigned long last_owner;
    int count;  // How many more times this process has acquired it than released it.
    int kind, limit;
} Semaphore;

static Semaphore *as_semaphore(Value self) { return AS(Semaphore, self); }

static bool is_mine(const Thread *t, const Semaphore *semaphore) {
    return semaphore->count > 0 && semaphore->last_owner == t->identifier;
}

static Value check_kind(Thread *t, int kind) {
    if (kind == KIND_RECURSIVE_MUTEX || kind == KIND_SEMAPHORE) return VALUE_NONE;
    return raise_error(t, &value_error_type, "unrecognized kind");
}

// Takes over the handle, which is opened first so that no code, not even a subclass's __del__, can meet a semaphore
// that has none. `name` may be NULL.
static Value semaphore_new(Thread *t, Value type, sem_t *handle, const char *name, int kind, int limit) {
    OWNED Value self = object_new(t, as_type(type), 0);
    if (is_error(self)) sem_close(handle);
    Semaphore *semaphore = as_semaphore(TRY(self));
    semaphore->handle = handle;
    semaphore->kind = kind;
    semaphore->limit = limit;
    if (name) semaphore->name = TRY(str_from_c(t, name));
    return take(&self);
}

static Value semaphore_create(Thread *t, Value type, const Arg *args) {
    enum { KIND, VALUE, LIMIT, NAME, UNLINKS };
    const char *name = args[NAME].text;
    TRY(check_kind(t, args[KIND].integer));
    sem_t *handle = sem_open(name, O_CREAT | O_EXCL, S_IRUSR | S_IWUSR, args[VALUE].integer);
    if (handle == SEM_FAILED) return raise_errno(t);
    bool unlinks = args[UNLINKS].flag;
    OWNED Value self = semaphore_new(t, type, handle, unlinks ? NULL : name, args[KIND].integer, args[LIMIT].integer);
    // After a failure nobody would know to remove the name.
    if (unlinks || is_error(self)) TRY_SYSTEM(t, sem_unlink(name));
    return take(&self);
}

// A handle is an address in the process that made it, so only the name can lead to the semaphore from another.
static Value semaphore_rebuild(Thread *t, Value type, const Arg *args) {
    enum { HANDLE, KIND, LIMIT, NAME };
    const char *name = args[NAME].text;
    TRY(check_kind(t, args[KIND].integer));
    if (!name) return raise_error(t, &value_error_type, "a semaphore with no name cannot be rebuilt");
    sem_t *handle = sem_open(name, 0);
    if (handle == SEM_FAILED) return raise_errno(t);
    return semaphore_new(t, type, handle, name, args[KIND].integer, args[LIMIT].integer);
}

static void semaphore_destroy(Object *self) { sem_close(((Semaphore *)self)->handle); }

static Value wait_for(Thread *t, sem_t *handle, bool blocks, Value timeout) {
    double seconds = 0;
    if (!is_none(timeout)) TRY(number_to_double(t, timeout, &seconds));
    if (sem_trywait(handle) == 0) return VALUE_TRUE;
    if (!blocks) return VALUE_FALSE;
    double nanoseconds = seconds > 0 ? MIN(seconds * NANOSECONDS_PER_SECOND, (double)SMALL_INT_MAX) : 0;
    struct timespec deadline = timespec_from_nanoseconds(deadline_after((int64_t)nanoseconds));
    if (BLOCKING(t, is_none(timeout) ? sem_wait(handle) : sem_clockwait(handle, CLOCK_MONOTONIC, &deadline)) == 0) {
        return VALUE_TRUE;
    }
    return errno == ETIMEDOUT && !error_is_pending(t) ? VALUE_FALSE : raise_failed_call(t, VALUE_EMPTY, VALUE_EMPTY);
}

static Value semaphore_acquire(Thread *t, Value self, const Arg *args) {
    Semaphore *semaphore = as_semaphore(self);
    bool is_reentered = semaphore->kind == KIND_RECURSIVE_MUTEX && is_mine(t, semaphore);
    if (!is_reentered && !TRY_TEST(wait_for(t, semaphore->handle, args[0].flag, args[1].value))) return VALUE_FALSE;
    semaphore->count++;
    semaphore->last_owner = t->identifier;
    return VALUE_TRUE;
}

static Value semaphore_enter(Thread *t, Value self, const Arg *args) {
    return semaphore_acquire(t, self, (Arg[]){{.flag = true}, {.value = VALUE_NONE}});
}

static Value semaphore_value(Thread *t, Value self, const Arg *args) {
    int value = 0;
    TRY_SYSTEM(t, sem_getvalue(as_semaphore(self)->handle, &value));
    return small_int(MAX(value, 0));
}

static Value semaphore_release(Thread *t, Value self, const Arg *args) {
    Semaphore *semaphore = as_semaphore(self);
    bool is_recursive = semaphore->kind == KIND_RECURSIVE_MUTEX;
    if (is_recursive && !is_mine(t, semaphore)) {
        return raise_error(t, &assertion_error_type, "attempt to release recursive lock not owned by thread");
    }
    if (!is_recursive && small_int_value(TRY(semaphore_value(t, self, args))) >= semaphore->limit) {
        return raise_error(t, &value_error_type, "semaphore or lock released too many times");
    }
    if (!is_recursive || semaphore->count == 1) TRY_SYSTEM(t, sem_post(semaphore->handle));
    semaphore->count--;
    return VALUE_NONE;
}

static Value semaphore_count(Thread *t, Value self, const Arg *args) { return small_int(as_semaphore(self)->count); }
static Value semaphore_is_mine(Thread *t, Value self, const Arg *args) {
    return bool_from(is_mine(t, as_semaphore(self)));
}

static Value semaphore_is_zero(Thread *t, Value self, const Arg *args) {
    return bool_from(same(TRY(semaphore_value(t, self, args)), small_int(0)));
}

static Value semaphore_after_fork(Thread *t, Value self, const Arg *args) {
    as_semaphore(self)->count = 0;
    return VALUE_NONE;
}

static Value semaphore_populate(Thread *t, Type *type, Value dict) {
    return dict_set(t, dict, NAME(SEM_VALUE_MAX), small_int(SEM_VALUE_MAX));
}

static const Method semaphore_methods[] = {
    {"acquire($self, /, block: bool = True, timeout=None)", semaphore_acquire,
     "Take it, and say whether that was done in time."},
    {"release($self, /)", semaphore_release, "Give it back."},
    {"__enter__($self, /)", semaphore_enter, "Take it."},
    {"__exit__($self, exc_type=None, exc_value=None, exc_tb=None, /)", semaphore_release, "Give it back."},
    {"_count($self, /)", semaphore_count, "How many times this process holds it."},
    {"_is_mine($self, /)", semaphore_is_mine, "Whether this thread holds it."},
    {"_get_value($self, /)", semaphore_value, "How many more times it can be taken."},
    {"_is_zero($self, /)", semaphore_is_zero, "Whether taking it would wait."},
    {"_after_fork($self, /)", semaphore_after_fork, "Forget, in a forked child, that the parent holds it."},
    {"_rebuild($type, handle, kind: int, maxvalue: int, name: utf8 | None, /)", semaphore_rebuild,
     "Open another process's semaphore."},
    {0},
};

static const Member semaphore_members[] = {
    {"handle", MEMBER_SIZE, offsetof(Semaphore, handle)},
    {"kind", MEMBER_INT, offsetof(Semaphore, kind)},
    {"maxvalue", MEMBER_INT, offsetof(Semaphore, limit)},
    {"name", MEMBER_VALUE, offsetof(Semaphore, name)},
    {0},
};

static TypeTable semaphore_table = {
    .fields = FIELDS(Semaphore, name, name),
    .destroy = semaphore_destroy,
    .constructor = {"SemLock(kind: int, value: int, maxvalue: int, name: utf8, unlink: bool)", semaphore_create},
    .methods = semaphore_methods,
    .members = semaphore_members,
    .populate = semaphore_populate,
};

STATIC_TYPE(semaphore_type, .name = "_multiprocessing.SemLock", .basic_size = sizeof(Semaphore),
            .flags = TYPE_SUBCLASSABLE, .table = &semaphore_table,
            .doc = "A semaphore or a recursive lock that processes share.");

static Value unlink_semaphore(Thread *t, Value module, const Arg *args) {
    TRY_SYSTEM(t, sem_unlink(args[0].text));
    return VALUE_NONE;
}

static const Method semaphore_functions[] = {
    {"sem_unlink(name: utf8, /)", unlink_semaphore, "Remove a semaphore's name."}, {0}};

static Value populate(Thread *t, Value module) {
    TRY(module_add_type(t, module, &semaphore_type));
    return module_add(t, module, "flags", dict_new(t));
}

NATIVE_MODULE(_multiprocessing, .doc = "The semaphores of the multiprocessing package.",
              .functions = semaphore_functions, .populate = populate);

// Shared memory

static Value open_memory(Thread *t, Value module, const Arg *args) {
    const char *name = str_to_c(t, args[0].value);
    if (!name) return VALUE_ERROR;
    return small_int(
        TRY_ON_FILES(t, BLOCKING(t, shm_open(name, args[1].integer, args[2].integer)), args[0].value, VALUE_EMPTY));
}

static Value unlink_memory(Thread *t, Value module, const Arg *args) {
    const char *name = str_to_c(t, args[0].value);
    if (!name) return VALUE_ERROR;
    TRY_ON_FILES(t, BLOCKING(t, shm_unlink(name)), args[0].value, VALUE_EMPTY);
    return VALUE_NONE;
}

static const Method memory_functions[] = {
    {"shm_open(path: str, flags: int, mode: int = 511)", open_memory,
     "Open a block of shared memory, and return its descriptor."},
    {"shm_unlink(path: str)", unlink_memory, "Remove the name of a block of shared memory."},
    {0},
};

NATIVE_MODULE(_posixshmem, .doc = "Named shared memory.", .functions = memory_functions);
