// Lock and RLock.
#include "modules/thread/thread.h"
#include "modules/time.h"
#include "object/error.h"
#include "object/int.h"
#include "object/str.h"
#include "object/tuple.h"
#include "object/upcalls.h"
#include "runtime/threads.h"

// Takes the lock as the arguments of `acquire` say.
static Value acquire_as_asked(Thread *t, Lock *lock, const Arg *args) {
    bool blocks = args[0].flag;
    int64_t timeout = LOCK_WAIT_FOREVER;
    if (!same(args[1].value, small_int(-1))) {
        TRY(timeout_from_value(t, args[1].value, NANOSECONDS_PER_SECOND, &timeout));
        bool is_unset = timeout == -NANOSECONDS_PER_SECOND;
        if (!blocks && !is_unset) {
            return raise_error(t, &value_error_type, "can't specify a timeout for a non-blocking call");
        }
        if (timeout < 0 && !is_unset) return raise_error(t, &value_error_type, "timeout value must be positive");
    }
    return lock ? lock_acquire(t, lock, blocks ? timeout : 0) : VALUE_TRUE;
}

// Lock

static Lock *lock_of(Value self) { return &AS(LockObject, self)->lock; }

static Value plain_enter(Thread *t, Value self, const Arg *args) { return acquire_as_asked(t, lock_of(self), args); }

// A signal that came during the wait is handled here. Left to the next call, it would break off the `finally` clause
// in which Condition.wait takes its own lock back.
static Value plain_acquire(Thread *t, Value self, const Arg *args) {
    Value outcome = TRY(plain_enter(t, self, args));
    TRY(signals_check(t));
    return outcome;
}

static Value plain_release(Thread *t, Value self, const Arg *args) {
    if (!lock_of(self)->is_held) return raise_error(t, &runtime_error_type, "release unlocked lock");
    lock_release(lock_of(self));
    return VALUE_NONE;
}

static Value plain_locked(Thread *t, Value self, const Arg *args) { return bool_from(lock_of(self)->is_held); }

static Value plain_reset(Thread *t, Value self, const Arg *args) {
    *lock_of(self) = (Lock){0};
    return VALUE_NONE;
}

static Value plain_repr(Thread *t, Value self) {
    return str_format(t, "<%s %T object at %p>", lock_of(self)->is_held ? "locked" : "unlocked", self, as_object(self));
}

#define ACQUIRE_PARAMETERS "($self, /, blocking: bool = True, timeout=-1)"
static const char acquire_doc[] = "Take the lock, waiting at most timeout seconds, and say whether it was taken.";

static const Method plain_methods[] = {
    {"acquire" ACQUIRE_PARAMETERS, plain_acquire, acquire_doc},
    {"acquire_lock" ACQUIRE_PARAMETERS, plain_acquire, acquire_doc},
    {"__enter__" ACQUIRE_PARAMETERS, plain_enter, acquire_doc},
    {"release($self, /)", plain_release, "Free the lock. Any thread may do so."},
    {"release_lock($self, /)", plain_release, "Free the lock. Any thread may do so."},
    {"__exit__($self, /, *args)", plain_release, "Free the lock."},
    {"locked($self, /)", plain_locked, "Whether the lock is taken."},
    {"locked_lock($self, /)", plain_locked, "Whether the lock is taken."},
    {"_at_fork_reinit($self, /)", plain_reset, "Free the lock in a forked child."},
    {0},
};

static TypeTable plain_table = {.methods = plain_methods, .repr = plain_repr};

STATIC_TYPE(lock_type, .name = "_thread.lock", .basic_size = sizeof(LockObject),
            .flags = TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE | TYPE_NOT_INSTANTIABLE, .table = &plain_table,
            .doc = "A lock that belongs to no thread: whoever takes it twice waits for another to free it.");

// RLock

typedef struct {
    LockObject base;
    unsigned long owner, depth;  // Both are zero while it is free.
} ReentrantLock;

static ReentrantLock *as_reentrant(Value self) { return AS(ReentrantLock, self); }

static bool is_owner(const Thread *t, Value self) {
    return as_reentrant(self)->depth > 0 && as_reentrant(self)->owner == t->identifier;
}

static Value reentrant_acquire(Thread *t, Value self, const Arg *args) {
    if (!TRY_TEST(acquire_as_asked(t, is_owner(t, self) ? NULL : lock_of(self), args))) return VALUE_FALSE;
    as_reentrant(self)->owner = t->identifier;
    as_reentrant(self)->depth++;
    return VALUE_TRUE;
}

static void release_fully(ReentrantLock *lock) {
    lock->owner = lock->depth = 0;
    lock_release(&lock->base.lock);
}

static Value raise_not_acquired(Thread *t) {
    return raise_error(t, &runtime_error_type, "cannot release un-acquired lock");
}

static Value reentrant_release(Thread *t, Value self, const Arg *args) {
    if (!is_owner(t, self)) return raise_not_acquired(t);
    if (--as_reentrant(self)->depth == 0) release_fully(as_reentrant(self));
    return VALUE_NONE;
}

static Value reentrant_release_save(Thread *t, Value self, const Arg *args) {
    ReentrantLock *lock = as_reentrant(self);
    if (lock->depth == 0) return raise_not_acquired(t);
    Value state = TRY(TUPLE_OWNED(t, int_from_unsigned(t, lock->depth), int_from_unsigned(t, lock->owner)));
    release_fully(lock);
    return state;
}

static Value reentrant_acquire_restore(Thread *t, Value self, const Arg *args) {
    Value state = args[0].value;
    if (tuple_length(state) != 2) {
        return raise_error(t, &type_error_type, "_acquire_restore() argument 1 must be a pair");
    }
    uint64_t depth = 0, owner = 0;
    TRY(int_to_uint64(t, tuple_items(state)[0], &depth));
    TRY(int_to_uint64(t, tuple_items(state)[1], &owner));
    lock_acquire_uninterrupted(t, lock_of(self), LOCK_WAIT_FOREVER);
    as_reentrant(self)->depth = depth;
    as_reentrant(self)->owner = owner;
    return VALUE_NONE;
}

static Value reentrant_is_owned(Thread *t, Value self, const Arg *args) { return bool_from(is_owner(t, self)); }

static Value reentrant_depth(Thread *t, Value self, const Arg *args) {
    return int_from_unsigned(t, is_owner(t, self) ? as_reentrant(self)->depth : 0);
}

static Value reentrant_reset(Thread *t, Value self, const Arg *args) {
    as_reentrant(self)->owner = as_reentrant(self)->depth = 0;
    return plain_reset(t, self, args);
}

static Value reentrant_repr(Thread *t, Value self) {
    const ReentrantLock *lock = as_reentrant(self);
    return str_format(t, "<%s %T object owner=%lu count=%lu at %p>", lock->depth ? "locked" : "unlocked", self,
                      lock->owner, lock->depth, lock);
}

static const Method reentrant_methods[] = {
    {"acquire" ACQUIRE_PARAMETERS, reentrant_acquire, acquire_doc},
    {"__enter__" ACQUIRE_PARAMETERS, reentrant_acquire, acquire_doc},
    {"release($self, /)", reentrant_release, "Undo one acquire. Only the owner may do so."},
    {"__exit__($self, /, *args)", reentrant_release, "Undo one acquire."},
    {"_is_owned($self, /)", reentrant_is_owned, "Whether this thread holds the lock."},
    {"_recursion_count($self, /)", reentrant_depth, "How many times this thread holds the lock."},
    {"_release_save($self, /)", reentrant_release_save, "Free the lock altogether, and return what restores it."},
    {"_acquire_restore($self, state: tuple, /)", reentrant_acquire_restore, "Undo _release_save."},
    {"_at_fork_reinit($self, /)", reentrant_reset, "Free the lock in a forked child."},
    {0},
};

static TypeTable reentrant_table = {.create = type_create_zeroed, .methods = reentrant_methods, .repr = reentrant_repr};

STATIC_TYPE(reentrant_lock_type, .name = "_thread.RLock", .basic_size = sizeof(ReentrantLock),
            .flags = TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE | TYPE_SUBCLASSABLE, .table = &reentrant_table,
            .doc = "A lock that its owner may take again, and must release as often.");
