// Where the interpreter and the JIT meet. Both run the same frames, so either can take one over from the other
// between two instructions.
#pragma once
#include "vm/frame.h"

// Compiled code recurses on the C stack, and leaves this much of it for whatever else does.
enum { JIT_STACK_RESERVE = 1 << 20 };
// It does not count the calls that it has inlined, so it runs only while this many more are allowed. The variable is
// there to be watched, and is alerted if a new limit leaves fewer.
enum { JIT_RECURSION_RESERVE = 10 };
extern const char jit_recursion_reserve;

// What the interpreter needs from src/jit/

// How many calls, resumptions and loop edges make a routine hot.
extern int32_t jit_threshold;

// Called at the start of a frame, just after it is resumed, or at a loop's edge, once its routine's countdown has run
// out. Runs compiled code from there if there is any, or can be.
Outcome jit_enter(Thread *t, Frame *frame, Instruction *ip);
void jit_forget(Routine *routine);
// While this is on, compiled code leaves as soon as the call that it is in returns.
void jit_set_watched(bool is_watched);

// What compiled code needs from the interpreter (steps.c)

// Carries out one instruction, and gives the next; or NULL if it raised. Any frame that it calls is run to its end.
typedef Instruction *StepFunction(Thread *t, Frame *frame, Instruction *ip);
// NULL for the instructions that leave their frame.
extern StepFunction *const step_functions[OPERATION_COUNT];
// The rest of a FOR_ITER's step, once its iterator has given VALUE_EXHAUSTED or an error.
Instruction *step_end_loop(Thread *t, Frame *frame, Instruction *ip, Value outcome);

// Runs a frame that has just been pushed and linked in its routine's compiled code, which takes it as unpushed.
Outcome enter_compiled_body(Thread *t, Frame *frame);
// A routine's two entries while it has no compiled code, and whenever that cannot take the call.
Outcome enter_call_slowly(Frame *unpushed, size_t given);
Outcome enter_resumption_slowly(Frame *frame, size_t unused);
