// The two ends of an object's life, for any type: allocation, and destruction once its count reaches zero.
#include "object/collector.h"
#include "object/error.h"
#include "object/heap/census.h"
#include "object/instance.h"
#include "object/upcalls.h"
#include "object/watch.h"
#include "object/weakref.h"

#ifdef IMUGI_DEBUG
ssize_t reference_total;
#endif

Destruction destruction;

Value object_new(Thread *t, Type *type, size_t item_count) {
    if (UNLIKELY(type->flags & TYPE_FOREIGN_LAYOUT)) return foreign_object_new(t, type, item_count);
    return object_new_plainly(t, type, item_count);
}

Value object_new_plainly(Thread *t, Type *type, size_t item_count) {
    if (UNLIKELY(type->table->is_shared) && !class_own_table(type)) return raise_memory_error(t);
    Space space = space_of(type);
    size_t size = type->basic_size;
    if (type->flags & TYPE_SHAPED) {
        if (type->table->instance_size == 0) instance_prepare_class(type);
        size = MAX(size, type->table->instance_size);
    }
    if (type->item_size) {
        if (item_count > (PTRDIFF_MAX - size) / type->item_size) return raise_memory_error(t);
        size = ALIGN_UP(size + item_count * type->item_size, sizeof(Value));
    }
    if (type->flags & TYPE_FOREIGN_LAYOUT) size = ALIGN_UP(size, FOREIGN_ALIGNMENT);
    Object *object = TRY_ALLOCATE(t, object_allocate(space, type, size));
    memset(object + 1, 0, size - sizeof(Object));
    if (space == SPACE_SHAPED) {
        *annex_of(object) = NULL;
        prefix_of(object)->shape = type->table->root_shape;
    }
    if (type->flags & TYPE_HEAP) object_retain(&type->header);
    return value_of(object);
}

// Finalisation

Interlude interlude_begin(Thread *t) {
    frames_bring_up_to_date();
    Interlude interlude = {destruction, error_take(t)};
    destruction = (Destruction){0};
    return interlude;
}

void interlude_end(Thread *t, Interlude interlude) {
    error_restore(t, interlude.exception);
    // Another thread may have left off in the middle of a destruction of its own, so nothing is overwritten.
    destruction.depth += interlude.destruction.depth;
    Object *theirs = destruction.postponed;
    destruction.postponed = interlude.destruction.postponed;
    while (theirs) {
        Object *next = (Object *)~theirs->count;
        destruction_postpone(theirs);
        theirs = next;
    }
}

static void run_finalizer(Thread *t, void (*finalizer)(Thread *, Value), Object *object) {
    Interlude interlude = interlude_begin(t);
    finalizer(t, value_of(object));
    if (error_is_pending(t)) report_unraisable(t, NULL, value_of(object));
    interlude_end(t, interlude);
}

void object_finalize(Thread *t, Object *object) {
    if (!object->type->table->finalize) return;
    ssize_t count = object->count;
    if (!has_prefix(object) || !(prefix_of(object)->marks & MARK_FINALIZED)) {
        if (has_prefix(object)) prefix_of(object)->marks |= MARK_FINALIZED;
        run_finalizer(t, object->type->table->finalize, object);
    } else if (!is_tracked(value_of(object))) {
        return;  // The collector may have cleared it, and its class.
    }
    if (object->type->table->wind_up && object->count <= count) run_finalizer(t, object->type->table->wind_up, object);
}

// Lends the object a reference while its finaliser runs. False if that has stored others.
static NOINLINE bool finalize_dying(Object *object) {
    object->count = 1;
    object_finalize(current_thread, object);
    return --object->count == 0;
}

// Destruction

void destruction_postpone(Object *object) {
    object->count = ~(ssize_t)destruction.postponed;
    destruction.postponed = object;
}

void destruction_resume(void) {
    destruction.depth++;
    while (destruction.postponed) {
        Object *object = destruction.postponed;
        destruction.postponed = (Object *)~object->count;
        object->count = 0;
        object_destroy(object);
    }
    destruction.depth--;
}

static void tear_down(Object *object) {
    if (object->type->table->finalize && !finalize_dying(object)) return;
    Type *type = object->type;  // The finaliser may have assigned __class__.
    const TypeTable *table = type->table;
    unsigned long flags = type->flags;
    if ((flags & TYPE_COLLECTED) && UNLIKELY(prefix_of(object)->marks & MARK_WEAKLY_REFERENCED)) {
        weakrefs_notify(object);
    }
    if (flags & (TYPE_HEAP | TYPE_SHAPED)) instance_release(object);
    if (table->destroy) table->destroy(object);
    Value *fields = (Value *)((char *)object + table->fields.offset);
    for (size_t i = 0; i < table->fields.count; i++) release(fields[i]);
    object_deallocate(space_of(type), object);
    if (flags & TYPE_HEAP) object_release(&type->header);
}

NOINLINE void object_destroy_generically(Object *object) {
    if (!destruction_enter(object)) return;
    tear_down(object);
    destruction_leave();
}

void object_destroy(Object *object) { object_destroyer(object)(object); }
