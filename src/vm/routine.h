// A Routine is a code object's register code, with the tables that lead from it back to the bytecode.
//
// There are two translations, with the same registers. The fused one is what normally runs. The unfused one
// has an instruction for each of the bytecode's and keeps every stack slot filled and owned; a frame
// switches to it when it is traced.
#pragma once
#include "object/code.h"
#include "object/thread.h"
#include "vm/instruction.h"

// Only the slots below this depth can be pending reads or constants; deeper ones are always owned.
enum { TRACKED_SLOTS = 16 };
enum { ALL_SLOTS_OWNED = (1 << TRACKED_SLOTS) - 1 };

// An instruction's place in the bytecode, and what it leaves on the stack if it raises.
typedef struct {
    uint32_t position;  // Bytes into the register code.
    uint32_t unit;
    uint16_t depth;
    uint16_t owned;  // A bit for each tracked slot.
} Site;

typedef struct {
    Handler handler;
    uint32_t position;  // Of the handler's target.
} Landing;

// What translation learns of each unit of the bytecode, and the unfused one keeps. It is all zeros for a cache.
typedef struct {
    uint32_t index;     // In Code.packed.
    uint32_t position;  // In a fused translation, only of a label.
    uint16_t depth;     // Before the instruction.
    bool is_reached, is_label;
} UnitFacts;

// How compiled code ends: with the frame's result; or with VALUE_UNFINISHED and the instruction to go on at, which
// is NULL if an exception is pending.
typedef struct {
    Value result;
    Instruction *ip;
} Outcome;

// Compiled code calls a function through one of these, with the function and `given` arguments laid out, owned, in a
// frame at the top of the stack that is not pushed yet; and it resumes a generator's linked frame through another.
typedef Outcome RoutineEntry(Frame *frame, size_t given);

typedef struct Routine {
    Code *code;                    // Which owns the routine.
    int32_t plain_argument_count;  // How many arguments a call can simply copy in; negative if they need binding.
    uint32_t variable_count;
    uint32_t frame_size;  // In bytes.
    int32_t countdown;    // Until it is hot.
    RoutineEntry *call_entry, *resumption_entry;
    RoutineEntry
        *body_entry;        // call_entry without its checks, for any parameters; NULL while there is no compiled code.
    struct JitRecord *jit;  // NULL until it has been hot.
    uint32_t size;          // Of the instructions, in bytes.
    uint32_t site_count, landing_count;
    uint32_t serial;  // See routine_serial.
    Site *sites;
    Landing *landings;
    struct Routine *unfused;      // Of a fused routine, once it has been needed.
    UnitFacts *units;             // NULL in a fused routine.
    struct TracePoint *points;    // See trace.c.
    struct CodeMonitor *monitor;  // Of a fused routine, once sys.monitoring has something to keep.
    uint64_t instructions[];
} Routine;

ALWAYS_INLINE bool routine_is_fused(const Routine *routine) { return routine->units == NULL; }

ALWAYS_INLINE Instruction *routine_instruction(const Routine *routine, uint32_t position) {
    return instruction_at(routine->instructions, position);
}

ALWAYS_INLINE uint32_t routine_position(const Routine *routine, const Instruction *instruction) {
    return (uint32_t)((const char *)instruction - (const char *)routine->instructions);
}

// These two translate on first use. NULL if that raised.
Routine *routine_translate(Thread *t, Code *code);
Routine *routine_unfused(Thread *t, Code *code);

ALWAYS_INLINE Routine *routine_of(Thread *t, Code *code) {
    return LIKELY(code->routine) ? code->routine : routine_translate(t, code);
}

// A number by which an inline cache can name a routine without keeping it alive. The second function probably finds
// the routine by it for as long as that lasts; or else gives NULL.
uint32_t routine_serial(Routine *routine);
Routine *routine_with_serial(uint32_t serial);

const Site *routine_site(const Routine *routine, const Instruction *instruction);
// The handler that covers a bytecode unit, or NULL.
const Landing *routine_landing(const Routine *routine, uint32_t unit);
// The register code as text, an instruction to a line.
Value routine_listing(Thread *t, const Routine *routine);
