// The allocators for debugging, which wrap the others. They fill what is new and what is freed with telling bytes, and
// stop the process if a block has been overrun or is given to the wrong family.
//
//     [ size | family | fence | the caller's bytes | fence ]
#include "capi/services/allocators.h"
#include "capi/services/services.h"

enum { FRESH_BYTE = 0xCD, FREED_BYTE = 0xDD, FENCE_BYTE = 0xFD };

typedef struct {
    size_t size;
    char family;
    uint8_t fence[sizeof(size_t) - 1];
    uint8_t data[];
} Guarded;
enum { TAIL_SIZE = sizeof(size_t), OVERHEAD = sizeof(Guarded) + TAIL_SIZE };

typedef struct {
    char family;
    Allocator inner;
} Guard;

static void *fence_in(const Guard *guard, Guarded *block, size_t size) {
    if (!block) return NULL;
    block->size = size;
    block->family = guard->family;
    memset(block->fence, FENCE_BYTE, sizeof block->fence);
    memset(block->data + size, FENCE_BYTE, TAIL_SIZE);
    return block->data;
}

static bool is_intact(const uint8_t *fence, size_t size) {
    while (size > 0 && fence[size - 1] == FENCE_BYTE) size--;
    return size == 0;
}

static Guarded *inspect(const Guard *guard, void *data) {
    Guarded *block = (Guarded *)data - 1;
    if (block->family != guard->family) _Py_FatalErrorFunc(NULL, "bad ID: the block came from another allocator");
    if (!is_intact(block->fence, sizeof block->fence)) _Py_FatalErrorFunc(NULL, "bad leading pad byte");
    if (!is_intact(block->data + block->size, TAIL_SIZE)) _Py_FatalErrorFunc(NULL, "bad trailing pad byte");
    return block;
}

static void *guarded_resize(void *context, void *data, size_t size) {
    const Guard *guard = context;
    if (size > PTRDIFF_MAX - OVERHEAD) return NULL;
    Guarded *old = data ? inspect(guard, data) : NULL;
    size_t kept = old ? MIN(old->size, size) : 0;
    Guarded *block = guard->inner.resize(guard->inner.context, old, size + OVERHEAD);
    if (block) memset(block->data + kept, FRESH_BYTE, size - kept);
    return fence_in(guard, block, size);
}

static void *guarded_allocate(void *context, size_t size) {
    const Guard *guard = context;
    Guarded *block =
        size > PTRDIFF_MAX - OVERHEAD ? NULL : guard->inner.allocate(guard->inner.context, size + OVERHEAD);
    if (block) memset(block->data, FRESH_BYTE, size);
    return fence_in(guard, block, size);
}

static void *guarded_allocate_zeroed(void *context, size_t count, size_t size) {
    void *data = guarded_allocate(context, count * size);
    return data ? memset(data, 0, count * size) : NULL;
}

static void guarded_free(void *context, void *data) {
    const Guard *guard = context;
    if (!data) return;
    Guarded *block = inspect(guard, data);
    memset(block, FREED_BYTE, block->size + OVERHEAD);
    guard->inner.free(guard->inner.context, block);
}

bool allocator_is_guard(const Allocator *allocator) { return allocator->allocate == guarded_allocate; }

void allocators_guard(Domain first) {
    // The runtime makes no difference between the last two, so a block may pass from one to the other.
    static Guard guards[DOMAIN_COUNT] = {[DOMAIN_RAW] = {'r'}, [DOMAIN_MEMORY] = {'o'}, [DOMAIN_OBJECTS] = {'o'}};
    for (Domain domain = first; domain < DOMAIN_COUNT; domain++) {
        Allocator current;
        PyMem_GetAllocator(domain, &current);
        if (allocator_is_guard(&current)) continue;
        if (current_thread) {
            _Py_FatalErrorFunc(NULL, "debug hooks must be set before start-up: the blocks in use have no fences");
        }
        guards[domain].inner = current;
        Allocator guarded = {&guards[domain], guarded_allocate, guarded_allocate_zeroed, guarded_resize, guarded_free};
        PyMem_SetAllocator(domain, &guarded);
    }
}

API void PyMem_SetupDebugHooks(void) { allocators_guard(DOMAIN_RAW); }
