// The lists of weak references, and the table that finds an object's.
//
// A list starts with the shared reference, if there is one, and then the shared proxy; the rest follow, the newest
// first. The table holds only each list's head, whose referent is the key; it is probed linearly.
#include "object/weakref/registry.h"

#include "object/collector.h"
#include "object/error.h"
#include "object/operations.h"
#include "object/str.h"
#include "object/upcalls.h"

enum { LEAST_CAPACITY = 256, SPARSE_SHARE = 16 };

static struct {
    WeakReference **heads;
    size_t count, capacity;
} table;

static size_t home_of(Value referent) {
    return referent.bits * GOLDEN_MULTIPLIER >> (__builtin_clzll(table.capacity) + 1);
}

// The entry of `referent`, or the empty one where it belongs.
static WeakReference **find_entry(Value referent) {
    size_t index = home_of(referent);
    while (table.heads[index] && !same(table.heads[index]->referent, referent)) {
        index = (index + 1) & (table.capacity - 1);
    }
    return &table.heads[index];
}

static bool resize_table(size_t capacity) {
    WeakReference **heads = memory_allocate_zeroed(capacity * sizeof(WeakReference *));
    if (!heads) return false;
    WeakReference **old_heads = table.heads;
    size_t old_capacity = table.capacity;
    table.heads = heads;
    table.capacity = capacity;
    for (size_t i = 0; i < old_capacity; i++) {
        if (old_heads[i]) *find_entry(old_heads[i]->referent) = old_heads[i];
    }
    memory_free(old_heads);
    return true;
}

static bool reserve_entry(void) {
    return table.count < table.capacity / 2 || resize_table(MAX(table.capacity * 2, LEAST_CAPACITY));
}

// Moves later entries back into the gap, so that no search stops short at it.
static void remove_entry(WeakReference **entry) {
    size_t mask = table.capacity - 1;
    size_t gap = entry - table.heads;
    for (size_t index = (gap + 1) & mask; table.heads[index]; index = (index + 1) & mask) {
        size_t displacement = (index - home_of(table.heads[index]->referent)) & mask;
        if (displacement < ((index - gap) & mask)) continue;
        table.heads[gap] = table.heads[index];
        gap = index;
    }
    table.heads[gap] = NULL;
    table.count--;
    if (table.capacity > LEAST_CAPACITY && table.count < table.capacity / SPARSE_SHARE) {
        resize_table(table.capacity / 2);
    }
}

WeakReference *weakref_first(Value referent) {
    if (!is_weakly_referable(referent) || table.count == 0) return NULL;
    const Object *object = as_object(referent);
    if (has_prefix(object) && !(prefix_of(object)->marks & MARK_WEAKLY_REFERENCED)) return NULL;
    return *find_entry(referent);
}

WeakReference **weak_reference_list(Value referent) { return weakref_first(referent) ? find_entry(referent) : NULL; }

Value weakref_get_first(Thread *t, Value referent) {
    WeakReference *first = weakref_first(referent);
    return first && first->header.count > 0 ? retain(value_of(first)) : VALUE_NONE;
}

// An extension looks at a field of its object to tell whether there are any references to clear.
static void note_references(Object *referent, bool has_any) {
    if (has_prefix(referent)) {
        Prefix *prefix = prefix_of(referent);
        prefix->marks = (prefix->marks & ~MARK_WEAKLY_REFERENCED) | (has_any ? MARK_WEAKLY_REFERENCED : 0);
    }
    const Type *type = referent->type;
    if (!(type->flags & TYPE_FOREIGN_LAYOUT)) return;
    const Type *builtin = type;
    while (!(builtin->flags & TYPE_STATIC_BUILTIN)) builtin = builtin->base;
    if (type->weak_list_offset >= builtin->basic_size) {
        *(Value *)((char *)referent + type->weak_list_offset) = has_any ? VALUE_NONE : VALUE_EMPTY;
    }
}

// Links `reference` after `previous`, or at the head if that is NULL. The table must have room.
static void attach(WeakReference *reference, WeakReference *previous) {
    WeakReference **link = previous ? &previous->next : find_entry(reference->referent);
    reference->previous = previous;
    reference->next = *link;
    *link = reference;
    if (reference->next) {
        reference->next->previous = reference;
    } else if (!previous) {
        note_references(as_object(reference->referent), true);
        table.count++;
    }
}

void weakref_detach(WeakReference *reference) {
    if (!is_given(reference->referent)) return;
    if (reference->next) reference->next->previous = reference->previous;
    if (reference->previous) {
        reference->previous->next = reference->next;
    } else if (reference->next) {
        *find_entry(reference->referent) = reference->next;
    } else {
        note_references(as_object(reference->referent), false);
        remove_entry(find_entry(reference->referent));
    }
    reference->referent = VALUE_NONE;
    reference->previous = reference->next = NULL;
}

// The order of a list.
typedef enum { RANK_SHARED_REFERENCE, RANK_SHARED_PROXY, RANK_OTHER } Rank;

static Rank rank_of(const Type *type, Value callback) {
    if (is_given(callback) || !(type->flags & TYPE_STATIC_BUILTIN)) return RANK_OTHER;
    return type == &weakref_type ? RANK_SHARED_REFERENCE : RANK_SHARED_PROXY;
}

Value weak_reference_make(Thread *t, Type *type, Value referent, Value callback) {
    if (!is_weakly_referable(referent)) {
        return raise_error(t, &type_error_type, "cannot create weak reference to '%T' object", referent);
    }
    Rank rank = rank_of(type, callback);
    WeakReference *previous = NULL;
    for (WeakReference *other = weakref_first(referent); other; previous = other, other = other->next) {
        Rank other_rank = rank_of(other->header.type, other->callback);
        if (other_rank < rank) continue;
        if (other_rank == rank && rank != RANK_OTHER && other->header.count > 0) return retain(value_of(other));
        break;
    }
    if (!reserve_entry()) return raise_memory_error(t);
    WeakReference *reference = AS(WeakReference, TRY(object_new(t, type, 0)));
    reference->referent = referent;
    reference->hash = HASH_UNKNOWN;
    if (is_given(callback)) reference->callback = retain(callback);
    attach(reference, previous);
    return value_of(reference);
}

void weak_reference_traverse(Object *self, Visitor *visitor) { visit(visitor, ((WeakReference *)self)->callback); }

void weak_reference_clear(Object *self) {
    weakref_detach((WeakReference *)self);
    clear(&((WeakReference *)self)->callback);
}

// Callbacks

void callback_queue_add(CallbackQueue *queue, WeakReference *reference) {
    if (is_empty(reference->callback) || reference->header.count <= 0) return;
    object_retain(&reference->header);
    *(queue->last ? &queue->last->next : &queue->first) = reference;
    queue->last = reference;
}

static void call_back(Thread *t, WeakReference *reference) {
    OWNED Value callback = take(&reference->callback);
    OWNED Value result = CALL(t, callback, value_of(reference));
    if (is_error(result)) report_unraisable(t, NULL, callback);
}

void callback_queue_run(Thread *t, CallbackQueue *queue) {
    if (!queue->first) return;
    Interlude interlude = interlude_begin(t);
    while (queue->first) {
        WeakReference *reference = queue->first;
        queue->first = reference->next;
        reference->next = NULL;
        call_back(t, reference);
        object_release(&reference->header);
    }
    interlude_end(t, interlude);
}

void weakrefs_notify(Object *object) {
    CallbackQueue due = {0};
    for (WeakReference *reference; (reference = weakref_first(value_of(object)));) {
        weakref_detach(reference);
        callback_queue_add(&due, reference);
    }
    callback_queue_run(current_thread, &due);
}
