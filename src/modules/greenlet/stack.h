// C stacks, and the jump from one to another.
#pragma once
#include <setjmp.h>

#include "object/thread.h"

// Where the code on one stack left off. A zeroed one stands for the stack that the thread came with.
typedef struct Stack {
    jmp_buf registers;
    char *memory;  // Its lowest address.
    size_t size;
    const char *limit;    // Thread.stack_limit while it runs.
    FrameContext frames;  // Its Python frames, while it does not run.
    bool has_run, is_guarded;
    struct Stack *next_spare;
} Stack;

// An idle stack, or NULL. The first jump to a new one calls `entry`, which never returns; a used one goes on where it
// was when it retired.
Stack *stack_obtain(void (*entry)(void));
// Leaves the running stack, `from`, for `to`. Returns when something jumps back.
void stack_jump(Thread *t, Stack *from, Stack *to);
// The same, for a stack whose work is done. Returns when it has been obtained again, perhaps on another thread.
void stack_retire(Thread *t, Stack *from, Stack *to);
// Frees a stack that will never run again. Frames that it has left unfinished stay, since objects may point at them.
void stack_free(Stack *stack);
