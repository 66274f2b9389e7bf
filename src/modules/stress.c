// The `_stress` module of a --with-pydebug build, which makes allocations fail.
//
// Such a build is linked so that its own calls of malloc and its like come here, and while the heap has an
// observer every block comes from those. An allocation is known by its chain: the last few return addresses on the C
// stack. Failing each chain once reaches every error path without failing each turn of every loop.
#include "object/module.h"

#ifdef IMUGI_DEBUG
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

#include "object/error.h"
#include "object/heap/observer.h"
#include "object/operations.h"
#include "object/tuple.h"

enum { CHAIN_LENGTH = 6, CHAIN_TABLE_SIZE = 1 << 18, ANY_NEW_CHAIN = 0 };

typedef struct {
    const void *addresses[CHAIN_LENGTH];
    int64_t key;  // A hash of them: never ANY_NEW_CHAIN, and small enough to be an immediate.
} Chain;

static struct {
    pthread_t thread;        // Only its allocations fail.
    const char *stack_base;  // The frame of `starve`; NULL while nothing is to fail.
    int64_t wanted;          // The key of the chain that is to fail first, or ANY_NEW_CHAIN.
    int failures_left;
    Chain first_failure;
} famine;

// Shared with forked children, so that none repeats the work of another.
static struct {
    size_t count;
    int64_t keys[CHAIN_TABLE_SIZE];
} * failed_chains;

// Compiled code and system libraries may keep no frame pointer, so each is checked before it is followed.
__attribute__((no_sanitize("address"))) static Chain chain_above(void *const *frame) {
    Chain chain = {0};
    uint64_t hash = 0;
    for (size_t i = 0; i < CHAIN_LENGTH; i++) {
        chain.addresses[i] = frame[1];
        hash = (hash ^ (uintptr_t)frame[1]) * GOLDEN_MULTIPLIER;
        void *const *caller = frame[0];
        if (caller <= frame || (const char *)caller >= famine.stack_base || (uintptr_t)caller % sizeof *caller) break;
        frame = caller;
    }
    chain.key = (int64_t)(hash >> 2) | 1;
    return chain;
}

// Says so only once for each key. Once the table is half full, no key is new.
static bool is_new_chain(int64_t key) {
    int64_t *keys = failed_chains->keys;
    size_t slot = (size_t)key / CHAIN_TABLE_SIZE % CHAIN_TABLE_SIZE;
    while (keys[slot] && keys[slot] != key) slot = (slot + 1) % CHAIN_TABLE_SIZE;
    if (keys[slot] || failed_chains->count == CHAIN_TABLE_SIZE / 2) return false;
    keys[slot] = key;
    failed_chains->count++;
    return true;
}

// A function of its own, for a debugger to stop in.
static NOINLINE bool refuse_allocation(void) {
    famine.failures_left--;
    errno = ENOMEM;
    return true;
}

static bool must_fail(void *frame) {
    if (!famine.stack_base || famine.failures_left == 0 || famine.thread != pthread_self()) return false;
    if (famine.first_failure.key) return refuse_allocation();
    Chain chain = chain_above(frame);
    if (famine.wanted == ANY_NEW_CHAIN ? !is_new_chain(chain.key) : chain.key != famine.wanted) return false;
    famine.first_failure = chain;
    return refuse_allocation();
}

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void *__real_reallocarray(void *block, size_t count, size_t size);

void *__wrap_malloc(size_t size) { return must_fail(__builtin_frame_address(0)) ? NULL : __real_malloc(size); }

void *__wrap_calloc(size_t count, size_t size) {
    return must_fail(__builtin_frame_address(0)) ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size) {
    return must_fail(__builtin_frame_address(0)) ? NULL : __real_realloc(block, size);
}

void *__wrap_reallocarray(void *block, size_t count, size_t size) {
    return must_fail(__builtin_frame_address(0)) ? NULL : __real_reallocarray(block, count, size);
}

static Value describe_failure(Thread *t, Value exception) {
    Chain chain = famine.first_failure;
    if (!chain.key) return VALUE_NONE;
    Value addresses = TRY(tuple_new(t, CHAIN_LENGTH));
    for (size_t i = 0; i < CHAIN_LENGTH; i++) tuple_items(addresses)[i] = small_int((intptr_t)chain.addresses[i]);
    return TUPLE_OWNED(t, small_int(chain.key), addresses, retain_or_none(exception));
}

static Value starve(Thread *t, Value module, const Arg *args) {
    static HeapObserver observer;
    if (famine.stack_base) return raise_error(t, &runtime_error_type, "a function is being starved already");
    heap_add_observer(&observer);
    famine = (typeof(famine)){pthread_self(), __builtin_frame_address(0), args[1].index, args[2].integer};
    Value result = call_vector(t, args[0].value, NULL, 0, VALUE_EMPTY);
    famine.stack_base = NULL;
    heap_remove_observer(&observer);
    assert(is_error(result) == error_is_pending(t));
    OWNED Value exception = error_take(t);
    release(result);
    return describe_failure(t, exception);
}

static const Method stress_functions[] = {
    {"starve(function, /, chain: index = 0, failures: int = 1)", starve,
     "Call the function, failing the first allocation that has this chain, or by default a chain that has not failed "
     "yet, and those right after it up to `failures` in all. Return None if none failed; or else the chain, its "
     "return addresses, and what the function raised or None."},
    {0},
};

static Value stress_populate(Thread *t, Value module) {
    if (failed_chains) return VALUE_NONE;
    void *table = mmap(NULL, sizeof *failed_chains, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (table == MAP_FAILED) return raise_memory_error(t);
    failed_chains = table;
    return VALUE_NONE;
}

NATIVE_MODULE(_stress, .doc = "Allocations that fail, for testing the interpreter.", .functions = stress_functions,
              .populate = stress_populate);
#endif
