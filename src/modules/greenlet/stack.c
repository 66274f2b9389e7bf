// Each greenlet runs on a C stack of its own, which never moves, so native and compiled code need not know that they
// may be suspended. A stack is address space that costs memory only where it is touched. Those that fall idle are kept
// with their frame chunks, so starting a greenlet usually makes no system call.

// The fortified longjmp takes a jump to another stack for a fault.
#undef _FORTIFY_SOURCE
#include "modules/greenlet/stack.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "runtime/threads.h"
#include "vm/eval.h"

#ifdef IMUGI_SANITIZE
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#endif

enum { STACK_SIZE = 4 * 1024 * 1024, MOST_SPARES = 64 };
// A guard page splits a mapping in two, and Linux allows a process 65,530 of those. Stacks beyond this many have only
// the interpreter's own check of the stack's depth.
enum { MOST_GUARDED = 10000 };

static Stack *spares;
static int spare_count, guarded_count;
static void (*stack_entry)(void);

static Stack *stack_new(void) {
    Stack *stack = calloc(1, sizeof *stack);
    if (!stack) return NULL;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK;
    char *memory = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (memory == MAP_FAILED) {
        free(stack);
        return NULL;
    }
    madvise(memory, STACK_SIZE, MADV_NOHUGEPAGE);
    stack->is_guarded = guarded_count < MOST_GUARDED && mprotect(memory, getpagesize(), PROT_NONE) == 0;
    guarded_count += stack->is_guarded;
    stack->memory = memory;
    stack->size = STACK_SIZE;
    stack->limit = memory + STACK_RESERVE;
    return stack;
}

static Stack *take_spare(void) {
    Stack *stack = spares;
    spares = stack->next_spare;
    spare_count--;
    return stack;
}

Stack *stack_obtain(void (*entry)(void)) {
    stack_entry = entry;
    return spares ? take_spare() : stack_new();
}

void stack_free(Stack *stack) {
    frames_finalize(&(Thread){.frames = stack->frames});
    guarded_count -= stack->is_guarded;
#ifdef IMUGI_SANITIZE
    // What an unfinished greenlet holds is lost on purpose, so the search for leaks must go on finding it.
    enum { SEARCHED_SIZE = 256 * 1024 };
    if (stack->frames.frame) {
        __lsan_ignore_object(stack);
        __lsan_register_root_region(stack->memory + stack->size - SEARCHED_SIZE, SEARCHED_SIZE);
        return;
    }
    ASAN_UNPOISON_MEMORY_REGION(stack->memory + stack->size - SEARCHED_SIZE, SEARCHED_SIZE);
#endif
    munmap(stack->memory, stack->size);
    free(stack);
}

// The address sanitizer must be told of each jump, and tells in return where a thread's own stack lies.
#ifdef IMUGI_SANITIZE
static Stack *departed;

static void announce_jump(Stack *from, const Stack *to) {
    departed = from;
    __sanitizer_start_switch_fiber(&(void *){0}, to->memory, to->size);
}

static void announce_landing(void) {
    __sanitizer_finish_switch_fiber(NULL, (const void **)&departed->memory, &departed->size);
}
#else
static void announce_jump(Stack *from, const Stack *to) {}
static void announce_landing(void) {}
#endif

static void begin(void) {
    announce_landing();
    stack_entry();
}

// Only this first jump goes by a context, since those save the signal mask, at the price of a system call.
static NOINLINE void enter_new(const Stack *stack) {
    static ucontext_t context;  // Since this call never returns, the sanitizer would never free a variable's place.
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stack->memory, .ss_size = stack->size};
    context.uc_link = NULL;
    makecontext(&context, begin, 0);
    setcontext(&context);
}

void stack_jump(Thread *t, Stack *from, Stack *to) {
    from->frames = t->frames;
    from->limit = t->stack_limit;
    from->has_run = true;
    t->frames = to->frames;
    t->stack_limit = to->limit;
    if (_setjmp(from->registers) == 0) {
        announce_jump(from, to);
        if (to->has_run) _longjmp(to->registers, 1);
        enter_new(to);
    }
    announce_landing();
}

void stack_retire(Thread *t, Stack *from, Stack *to) {
    if (spare_count == MOST_SPARES) stack_free(take_spare());
    from->next_spare = spares;
    spares = from;
    spare_count++;
    stack_jump(t, from, to);
}
