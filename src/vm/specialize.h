// Choosing among the paths of paths.def.
#pragma once
#include "vm/frame.h"

// Called when a family's instruction has no path yet, or its path has missed. It may rewrite the instruction
// for the next time, and returns the path that will serve this time whatever the operands are.
Operation specialize(Thread *t, Frame *frame, Instruction *ip);

// Chooses the path of a copy of one of the routine's instructions, and fills its cache, for these three operands. They
// need be no more than stand-ins with the right types and shapes. The family must be one that reads nothing else.
void specialize_copy(Thread *t, Routine *routine, const Instruction *original, Instruction *copy,
                     const Value *operands);

// Whether it is of a FAMILY row, and what that says. Any other instruction delivers as a call does.
bool instruction_has_paths(const Instruction *ip);
Sources instruction_sources(const Instruction *ip);
Delivery instruction_delivery(const Instruction *ip);
bool is_widest_path(const Instruction *ip);
// Whether the instruction has a path that depends on its inline cache, but has seen too much to be likely to keep it.
bool is_unsettled(const Instruction *ip);
// Whether it has ever had to choose a second time.
bool has_changed_path(const Instruction *ip);

// As it chooses, an instruction leaves hints for the JIT in fields that its path does not use. Nothing checks them.
//
//     an attribute       how its name resolved: in `c`, or for a store in `a`; with OFFSET_HAS_VARIED
//     BINARY             a sighting of each operand in `left_version`; or for a method, of the right one in `version`
//     a test of truth    in `c`, whether it took more than plain_truth
//     an UNPACK          a sighting of what was no tuple in `number`
//     GET_ITER           its operand's type's version in `number`; and ENTER_WITH does the same
//     FOR_ITER           a sighting of each inner iterator in `c`, and a generator's routine_serial in `detail`
//     SEND               in `d`, whether it has had anything but a generator or a coroutine to resume
//     a call             in `number`, its callee's routine_serial, or its first argument's type's version; or if
//                        that is a generator, its routine_serial negated
enum { SAW_WORD = 1 << 0, SAW_NEGATIVE = 1 << 1, SAW_FLOAT = 1 << 2 };  // A natural int that fits a word; a small one.
enum { SAW_LIST = 1 << 0, SAW_TUPLE = 1 << 1, SAW_ASCII = 1 << 2, SAW_OTHER = SAW_ASCII };
enum { SIGHTING_BITS = 3, SAW_PAIRS = 1 << 2 * SIGHTING_BITS };  // The last is of a loop's own iterator.
enum { OFFSET_HAS_VARIED = 1 << 15 };                            // The field has not always been where `d` says.

static inline unsigned sighting_of(uint32_t sightings, int side) {
    return sightings >> side * SIGHTING_BITS & ((1 << SIGHTING_BITS) - 1);
}

// One or zero; or -1 if it would take more than looking.
int64_t plain_truth(Value v);
bool records_callee(const Instruction *ip);
bool records_argument(const Instruction *ip);
