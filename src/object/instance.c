// The storage of an instance's attributes; instance.h has the layout. While an instance has a shape, the dict in its
// annex, if any, is its own view, whose length is kept equal to the shape's count.
#include "object/collector.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/shape.h"
#include "object/str.h"
#include "object/weakref.h"

enum { LEAST_SPILL = 4 };

ALWAYS_INLINE Value *inline_slots(const Object *instance) {
    return (Value *)((char *)instance + inline_slots_offset(instance->type));
}

ALWAYS_INLINE Value *slot_at(const Object *instance, const Shape *shape, size_t index) {
    if (LIKELY(index < shape->inline_count)) return &inline_slots(instance)[index];
    return &(*annex_of(instance))->spilled[index - shape->inline_count];
}

ALWAYS_INLINE Value *declared_slots(const Object *instance) {
    return (Value *)((char *)instance + instance->type->table->slot_offset);
}

// Borrowed, or VALUE_EMPTY.
static Value existing_dict(const Object *instance) {
    return *annex_of(instance) ? (*annex_of(instance))->dict : VALUE_EMPTY;
}

// The annex, made or enlarged so that it holds `spilled_count` values.
static Annex *reserve_annex(Object *instance, size_t spilled_count) {
    Annex *old = *annex_of(instance);
    if (old && old->capacity >= spilled_count) return old;
    size_t capacity = spilled_count == 0 ? 0 : MAX(LEAST_SPILL, spilled_count + spilled_count / 2);
    size_t size = sizeof(Annex) + capacity * sizeof(Value);
    Annex *annex = old ? memory_resize(old, size) : memory_allocate(size);
    if (!annex) return NULL;
    if (!old) annex->dict = VALUE_EMPTY;
    annex->capacity = capacity;
    *annex_of(instance) = annex;
    return annex;
}

static void take_shape(Object *instance, uint32_t number) {
    prefix_of(instance)->shape = number;
    Value view = existing_dict(instance);
    if (!is_empty(view)) as_dict(view)->length = instance_shape(instance)->count;
}

// Slots

size_t instance_slot_count(const Object *instance) { return instance_shape(instance)->count; }
Value instance_name_at(const Object *instance, size_t index) { return instance_shape(instance)->names[index]; }
Value *instance_slot_at(Object *instance, size_t index) { return slot_at(instance, instance_shape(instance), index); }

Value *instance_find_slot(Object *instance, Value name) {
    if (UNLIKELY(!str_is_interned(name))) name = str_find_interned(name);
    const Shape *shape = instance_shape(instance);
    int index = shape_find(shape, name);
    return index == NO_SLOT ? NULL : slot_at(instance, shape, (size_t)index);
}

Value instance_append(Thread *t, Object *instance, uint32_t next_shape, Value value) {
    Shape *shape = shape_in(instance->type, next_shape);
    if (shape->count > shape->inline_count) {
        size_t spilled_count = shape->count - shape->inline_count;
        TRY_ALLOCATE(t, reserve_annex(instance, spilled_count));
        if (spilled_count == 1) shape_note_spill(instance->type, shape);
    }
    *slot_at(instance, shape, shape->count - 1U) = retain(value);
    take_shape(instance, next_shape);
    return VALUE_NONE;
}

Value instance_add_slot(Thread *t, Object *instance, Value name, Value value) {
    uint32_t number = prefix_of(instance)->shape;
    // Interning is for ever, so it waits until a shape is sure to want the name.
    Value interned = str_is_interned(name) ? name : str_find_interned(name);
    if (is_empty(interned) && !shape_has_room(instance->type, number)) return VALUE_FALSE;
    if (is_empty(interned)) interned = TRY(str_intern(t, name));
    uint32_t next_shape = shape_extend(instance->type, number, interned);
    if (next_shape == SHAPE_DICT) return VALUE_FALSE;
    TRY(instance_append(t, instance, next_shape, value));
    return VALUE_TRUE;
}

Value instance_store(Thread *t, Object *instance, Value name, Value value) {
    Value *slot = instance_find_slot(instance, name);
    if (slot) {
        replace(slot, retain(value));
        return VALUE_NONE;
    }
    if (TRY_TEST(instance_add_slot(t, instance, name, value))) return VALUE_NONE;
    TRY(instance_abandon_shape(t, instance));
    return dict_set(t, existing_dict(instance), name, value);
}

// The shape of `type` that grows from `root` by the names of `shape`, without the one at index `omitted`.
static uint32_t replay(Type *type, uint32_t root, const Shape *shape, int omitted) {
    uint32_t number = root;
    for (int i = 0; i < shape->count; i++) {
        if (i != omitted) number = shape_extend(type, number, shape->names[i]);
    }
    return number;
}

static uint32_t shape_without(Type *type, Shape *shape, int index) {
    if (shape->after_deletion == SHAPE_DICT || shape->last_deleted != index) {
        shape->after_deletion = (uint16_t)replay(type, shape->root, shape, index);
        shape->last_deleted = (uint16_t)index;
    }
    return shape->after_deletion;
}

Value instance_delete(Thread *t, Object *instance, Value name) {
    Shape *shape = instance_shape(instance);
    int index = shape_find(shape, name);
    if (index == NO_SLOT) return VALUE_FALSE;
    // Closing the gap would mislead an iterator over the view.
    bool may_move = is_empty(existing_dict(instance)) || as_object(existing_dict(instance))->count == 1;
    uint32_t number = may_move ? shape_without(instance->type, shape, index) : SHAPE_DICT;
    if (number == SHAPE_DICT) {
        TRY(instance_abandon_shape(t, instance));
        OWNED Value dict = retain(existing_dict(instance));
        TRY(dict_delete(t, dict, name));
        return VALUE_TRUE;
    }
    OWNED Value removed = *slot_at(instance, shape, (size_t)index);
    for (size_t i = (size_t)index + 1; i < shape->count; i++) {
        *slot_at(instance, shape, i - 1) = *slot_at(instance, shape, i);
    }
    take_shape(instance, number);
    return VALUE_TRUE;
}

Value instance_reshape(Thread *t, Object *instance, Type *type) {
    const Shape *shape = instance_shape(instance);
    uint32_t number = replay(type, shape_root(type, shape->inline_count), shape, NO_SLOT);
    if (number == SHAPE_DICT) return instance_abandon_shape(t, instance);
    prefix_of(instance)->shape = number;
    return VALUE_NONE;
}

// The dict

Value instance_dict(Thread *t, Object *instance) {
    Annex *annex = TRY_ALLOCATE(t, reserve_annex(instance, 0));
    if (is_empty(annex->dict)) {
        annex->dict = TRY(prefix_of(instance)->shape == SHAPE_DICT ? dict_new(t) : dict_new_view(t, instance));
    }
    return annex->dict;
}

Value instance_abandon_shape(Thread *t, Object *instance) {
    TRY(dict_end_view(t, TRY(instance_dict(t, instance))));
    prefix_of(instance)->shape = SHAPE_DICT;
    return VALUE_NONE;
}

// Leaves the instance with no shape and no dict. What it owned is moved to `dropped`, which has room for
// SHAPE_MAX_NAMES + 1, to be released once the instance is in order. Says how many values that is.
static size_t drop_attributes(Object *instance, Value *dropped) {
    size_t count = 0;
    Value dict = existing_dict(instance);
    if (prefix_of(instance)->shape != SHAPE_DICT) {
        // A view that someone else holds keeps the values; if there is no memory for that, it is left empty.
        bool is_shared = !is_empty(dict) && as_object(dict)->count > 1;
        Value pending = is_shared ? error_take(current_thread) : VALUE_EMPTY;
        if (!is_shared || is_error(dict_end_view(current_thread, dict))) {
            const Shape *shape = instance_shape(instance);
            for (; count < shape->count; count++) dropped[count] = *slot_at(instance, shape, count);
            if (!is_empty(dict)) {
                as_dict(dict)->instance = NULL;
                as_dict(dict)->length = 0;
            }
        }
        if (is_shared) error_restore(current_thread, pending);
        prefix_of(instance)->shape = SHAPE_DICT;
    }
    if (!is_empty(dict)) dropped[count++] = take(&(*annex_of(instance))->dict);
    return count;
}

ALWAYS_INLINE void release_all(const Value *values, size_t count) {
    for (size_t i = 0; i < count; i++) release(values[i]);
}

Value instance_set_dict(Thread *t, Object *instance, Value dict) {
    if (!is_empty(dict) && same(dict, existing_dict(instance))) return VALUE_NONE;
    Annex *annex = TRY_ALLOCATE(t, reserve_annex(instance, 0));
    Value dropped[SHAPE_MAX_NAMES + 1];
    size_t count = drop_attributes(instance, dropped);
    annex->dict = retain(dict);
    release_all(dropped, count);
    return VALUE_NONE;
}

// Collection and destruction

NOINLINE static void clear_attributes(Object *instance) {
    Value dropped[SHAPE_MAX_NAMES + 1];
    size_t count = drop_attributes(instance, dropped);
    if (*annex_of(instance)) memory_free(*annex_of(instance));
    *annex_of(instance) = NULL;
    release_all(dropped, count);
}

// For a shaped instance that nothing can reach, whose slots therefore need not be emptied as they are released.
ALWAYS_INLINE void release_attributes(Object *instance) {
    if (UNLIKELY(*annex_of(instance))) {
        clear_attributes(instance);
    } else if (LIKELY(prefix_of(instance)->shape != SHAPE_DICT)) {
        release_all(inline_slots(instance), instance_shape(instance)->count);
    }
}

void instance_release(Object *instance) {
    release_all(declared_slots(instance), instance->type->table->slot_count);
    if (instance->type->flags & TYPE_SHAPED) release_attributes(instance);
}

void instance_clear(Object *instance) {
    for (size_t i = 0; i < instance->type->table->slot_count; i++) clear(&declared_slots(instance)[i]);
    if (instance->type->flags & TYPE_SHAPED) clear_attributes(instance);
}

void instance_dispose(Object *instance) {
    if (!destruction_enter(instance)) return;
    if (UNLIKELY(prefix_of(instance)->marks & MARK_WEAKLY_REFERENCED)) weakrefs_notify(instance);
    Type *type = instance->type;
    release_all(declared_slots(instance), type->table->slot_count);
    if (!(type->flags & TYPE_SHAPED)) {
        object_deallocate(SPACE_COLLECTED, instance);
    } else {
        release_attributes(instance);
        object_deallocate(SPACE_SHAPED, instance);
    }
    object_release(&type->header);
    destruction_leave();
}
