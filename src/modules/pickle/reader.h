// One act of unpickling. The Reader holds all that the act needs, so a hook that calls the Unpickler again cannot
// upset it.
#pragma once
#include "base/vector.h"
#include "modules/pickle/shared.h"

// What the pickle has asked to have remembered, by number. A zeroed one is empty.
typedef struct {
    VECTOR(Value) dense;  // Owned: numbers count up from zero, as a rule.
    Value sparse;         // A dict of the others, or VALUE_EMPTY.
} Recollection;

// All are owned, and each may be VALUE_EMPTY.
typedef struct {
    Value read, read_line, peek;  // The file's methods.
    Value encoding, errors;       // For Python 2's strings, as strs.
    Value buffers;                // An iterator.
    Value persistent_load;
} Sources;

typedef struct {
    Thread *t;
    Value unpickler;  // Borrowed; VALUE_EMPTY if there is none whose find_class could be another.
    Sources sources;
    Recollection *memo;
    int *protocol;
    bool fixes_imports;

    // The input in hand is [next, limit), in `chunk`. If it was only peeked at, the file has yet to move past it.
    const char *next, *limit;
    BufferView chunk;
    bool is_peeked;

    VECTOR(Value) stack;  // Owned.
    VECTOR(size_t) marks;
    size_t floor;  // The latest mark, under which nothing may be popped; or zero.
} Reader;

// input.c

// Makes `data`, an object with a buffer, the input in hand.
Value reader_take_up(Reader *r, Value data);
// Gets at least `size` bytes in hand.
Value reader_fetch(Reader *r, size_t size);
// Gets a whole line in hand, and gives its length without the line break as a small int.
Value reader_fetch_line(Reader *r);
// Moves the file past what has been used.
Value reader_settle(Reader *r);
COLD Value raise_truncated(Reader *r);

// The next `size` bytes, good until the next read.
#define TRY_READ(r, size)                                                                    \
    ({                                                                                       \
        size_t size_ = (size);                                                               \
        if (UNLIKELY(size_ > (size_t)((r)->limit - (r)->next))) TRY(reader_fetch(r, size_)); \
        ((r)->next += size_) - size_;                                                        \
    })

// load.c

// Runs one pickle and returns its object.
Value reader_load(Reader *r);
void reader_free(Reader *r);
// Consumes `object`.
Value recollection_put(Thread *t, Recollection *memo, size_t number, Value object);
void recollection_clear(Recollection *memo);

// construct.c: the opcodes that call Python code

Value find_global(Thread *t, Value module_name, Value name, int protocol, bool fixes_imports);
// As the unpickler's find_class has it.
Value construct_global(Reader *r, Value module_name, Value name);
Value construct_extension(Reader *r, int64_t code);
Value construct_persistent(Reader *r, Value identifier);
// In the manner of protocols 0 and 1.
Value construct_instance(Thread *t, Value class, Value arguments);
// By __new__ alone. `keywords` may be VALUE_EMPTY.
Value construct_new_object(Thread *t, Value class, Value arguments, Value keywords);
Value restore_state(Thread *t, Value object, Value state);
// These add `count` values to an object of any class.
Value restore_items(Thread *t, Value list, const Value *values, size_t count);
Value restore_pairs(Thread *t, Value dict, const Value *values, size_t count);
Value restore_members(Thread *t, Value set, const Value *values, size_t count);
