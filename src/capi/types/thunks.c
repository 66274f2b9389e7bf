// One region holds the thunks' code and, at a fixed distance, their bindings. So every thunk is the same few
// instructions, a page of them is written once before it becomes executable, and binding one writes only data.
#include "capi/types/thunks.h"

#include <sys/mman.h>

#include "base/address_map.h"
#include "capi/boundary.h"

enum { THUNK_SIZE = sizeof(Binding), BATCH_SIZE = 64 * 1024, HALF_REGION = 16 * 1024 * 1024 };

const Binding *entered_binding;

static char *region;
static size_t used, written;
static AddressMap by_target;

#ifdef __x86_64__

typedef struct __attribute__((packed)) {
    uint8_t load[3];  // lea rax, [rip + distance]
    int32_t distance;
    uint8_t store[2];  // mov [destination], rax
    const Binding **destination;
    uint8_t jump[2];  // jmp [rax]
} Thunk;

static bool write_thunks(char *start, size_t size) {
    const Thunk thunk = {
        {0x48, 0x8D, 0x05}, HALF_REGION - offsetof(Thunk, store), {0x48, 0xA3}, &entered_binding, {0xFF, 0x20}};
    for (size_t offset = 0; offset < size; offset += THUNK_SIZE) memcpy(start + offset, &thunk, sizeof thunk);
    return true;
}

#else

static bool write_thunks(char *start, size_t size) { return false; }

#endif

static bool add_batch(void) {
    char *code = region + written;
    if (written == HALF_REGION || mprotect(code + HALF_REGION, BATCH_SIZE, PROT_READ | PROT_WRITE) != 0) return false;
    if (mprotect(code, BATCH_SIZE, PROT_READ | PROT_WRITE) != 0 || !write_thunks(code, BATCH_SIZE)) return false;
    if (mprotect(code, BATCH_SIZE, PROT_READ | PROT_EXEC) != 0) return false;
    written += BATCH_SIZE;
    return true;
}

Value thunks_initialize(Thread *t) {
    if (!region) {
        void *memory = mmap(NULL, (size_t)2 * HALF_REGION, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED) return raise_memory_error(t);
        region = memory;
    }
    if (written > 0 || add_batch()) return VALUE_NONE;
    return raise_error(t, &import_error_type, "binary extensions need an x86-64 system that allows executable memory");
}

void *thunk_bind(void *adapter, void *target, void *extra) {
    Binding *first = address_map_find(&by_target, (uintptr_t)target);
    for (Binding *known = first; known; known = known->next) {
        if (known->adapter == adapter && known->extra == extra) return (char *)known - HALF_REGION;
    }
    if (used == written && !add_batch()) abort_for_lack_of_memory();
    char *code = region + used;
    used += THUNK_SIZE;
    Binding *binding = (Binding *)(code + HALF_REGION);
    *binding = (Binding){adapter, target, extra, first ? first->next : NULL};
    if (first) {
        first->next = binding;
    } else if (!address_map_add(&by_target, (uintptr_t)target, binding)) {
        abort_for_lack_of_memory();
    }
    return code;
}

const Binding *thunk_examine(const void *function, const void *adapter) {
    if ((uintptr_t)function - (uintptr_t)region >= used) return NULL;
    const Binding *binding = (const Binding *)((const char *)function + HALF_REGION);
    return binding->adapter == adapter ? binding : NULL;
}
