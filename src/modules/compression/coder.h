// What zlib, bzip2 and xz have in common. Each library advances a stream one step at a time, from a run of input to a
// run of output; the growing of the output, its limit, the keeping of unused input and the locking are done here.
#pragma once
#include "modules/module_exception.h"
#include "modules/posix/system_call.h"
#include "modules/shared_library.h"
#include "object/buffer_view.h"
#include "object/bytes.h"
#include "object/heap.h"
#include "object/int.h"
#include "object/module.h"
#include "object/operations.h"
#include "runtime/lock.h"

// What is left to read and to fill. A step moves both on.
typedef struct {
    const char *input;
    size_t input_size;
    char *output;
    size_t output_size;
} Flow;

typedef enum {
    STEP_PAUSED,  // It can go on only with more input or more room.
    STEP_ENDED,
    STEP_FAILED,
} Step;

typedef struct Coder Coder;

typedef struct {
    // Runs without the global lock. `action` is the library's own, and the coder's `code` is set to its answer.
    Step (*step)(Coder *coder, Flow *flow, int action);
    // Raises the error of a step that failed.
    Value (*raise)(Thread *t, Coder *coder);
    void (*end)(Coder *coder);
    int run_action, finish_action;
    const char *ended_message;  // For a decompressor that is used after its stream's end.
} Engine;

// The start of every compressor and decompressor. The library's stream follows it.
struct Coder {
    Object header;
    Value unused_data;    // What came after the end of the stream.
    Value backlog;        // Input that was given but not yet read, or VALUE_EMPTY.
    Value dictionary;     // zlib's, or VALUE_EMPTY.
    size_t backlog_used;  // How much of it has been read since.
    const Engine *engine;
    Lock lock;
    int code;
    bool is_live;  // The library's stream is set up, and must be ended.
    bool has_ended, needs_input;
};

enum { FIRST_OUTPUT_SIZE = 16384 };

// A coder whose stream is zeroed and not yet live.
Value coder_new(Thread *t, Type *type, const Engine *engine);
void coder_end(Coder *coder);
void coder_destroy(Object *coder);

static inline void coder_unlock(Coder *const *held) { lock_release(&(*held)->lock); }
// Holds the coder's lock until the scope ends.
#define HOLD_CODER(t, coder)                                                                                 \
    if (!lock_try_acquire(&(coder)->lock)) lock_acquire_uninterrupted(t, &(coder)->lock, LOCK_WAIT_FOREVER); \
    __attribute__((cleanup(coder_unlock))) Coder *const held_ UNUSED = (coder)

// Steps until the stream ends, the input runs out or `limit` bytes have come, and gives those bytes. What was not read
// is left in `flow`, whose `output_size` is zero afterwards if the limit was reached.
Value coder_pump(Thread *t, Coder *coder, Flow *flow, int action, size_t first_size, size_t limit);

// The methods and attributes of a compressor that can be flushed only once, and of a decompressor that keeps its input.
extern const Method compressor_methods[], decompressor_methods[];
extern const Member decompressor_members[];
#define CODER_OPERATIONS .fields = FIELDS(Coder, unused_data, dictionary), .destroy = coder_destroy

// Makes the library call `call` on a `stream` with the usual four fields, whose counts may be too narrow for a Flow's.
#define STEP_STREAM(stream, flow, call)                                              \
    ({                                                                               \
        (stream)->next_in = (void *)(flow)->input;                                   \
        (stream)->avail_in = MIN((flow)->input_size, UINT32_MAX);                    \
        (stream)->next_out = (void *)(flow)->output;                                 \
        (stream)->avail_out = MIN((flow)->output_size, UINT32_MAX);                  \
        size_t input_size_ = (stream)->avail_in, output_size_ = (stream)->avail_out; \
        int code_ = (call);                                                          \
        (flow)->input = (const char *)(stream)->next_in;                             \
        (flow)->input_size -= input_size_ - (stream)->avail_in;                      \
        (flow)->output = (char *)(stream)->next_out;                                 \
        (flow)->output_size -= output_size_ - (stream)->avail_out;                   \
        code_;                                                                       \
    })
