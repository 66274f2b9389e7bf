// What compiled code loops over in place of enumerate(sequence) or zip(first, second), which are made of up to four
// objects. A loop holds its only reference, so no program sees it.
#include "object/collector.h"
#include "object/iterators/adapter.h"
#include "object/sequence.h"

static bool has_item(Value sequence, ssize_t index) { return !is_empty(sequence) && index < sequence_length(sequence); }

// The sequence that has ended is let go of at once, as its iterator would have.
static Value pairs_next(Thread *t, Value self) {
    SequencePairs *pairs = AS(SequencePairs, self);
    bool is_zip = !is_none(pairs->first);
    Value *ended = is_zip && !has_item(pairs->first, pairs->index) ? &pairs->first
                   : !has_item(pairs->second, pairs->index)        ? &pairs->second
                                                                   : NULL;
    if (ended) {
        clear(ended);
        return VALUE_EXHAUSTED;
    }
    ssize_t index = pairs->index++;
    return TUPLE(t, is_zip ? sequence_items(pairs->first)[index] : small_int(index),
                 sequence_items(pairs->second)[index]);
}

static void pairs_dispose(Object *self) {
    if (!destruction_enter(self)) return;
    release(((SequencePairs *)self)->second);
    release(((SequencePairs *)self)->first);
    object_deallocate(SPACE_COLLECTED, self);
    destruction_leave();
}

static TypeTable pairs_table = {
    .fields = FIELDS(SequencePairs, second, first), .dispose = pairs_dispose, .iter = iter_self, .next = pairs_next};

STATIC_TYPE(sequence_pairs_type, .name = "sequence_pairs", .basic_size = sizeof(SequencePairs),
            .flags = TYPE_COLLECTED | TYPE_NOT_INSTANTIABLE, .table = &pairs_table);
