// Trial deletion. The first pass tallies, in the upper bits of each candidate's count, the references that come from
// other candidates. One with more references than that is held from outside, so the second pass marks it and all
// that it leads to, by moving them to the survivors' generation and wiping their tallies. The rest is garbage.
#include "object/collector/reachability.h"

#include <stdlib.h>

#include "object/dict/table.h"
#include "object/list.h"
#include "object/shape.h"
#include "object/tuple.h"
#include "object/upcalls.h"

enum { TALLY_SHIFT = 34 };
#define TALLY_UNIT ((ssize_t)1 << TALLY_SHIFT)
// A tally stops here, short of making its object look immortal; which leaves the object a root.
#define TALLY_LIMIT (IMMORTAL_COUNT / 4)

// Referents wait here for their memory to arrive, while the next few are being found.
enum { QUEUE_SIZE = 16 };
typedef struct {
    Object *objects[QUEUE_SIZE];
    size_t added, taken;
} Queue;

typedef struct {
    Visitor visitor;
    GenerationSet candidates;
    int survivors;
    size_t examined, marked;
    WorkList pending;        // Marked, but not yet traversed.
    bool has_overflowed;     // `pending` could not grow, so some objects were made roots instead.
    bool has_met_candidate;  // Or what may be one, among the referents of the object being tallied.
    Queue arriving;
    WorkList *garbage;
} Search;

// Work lists

void work_list_free(WorkList *list) {
    if (list->capacity > WORK_LIST_RESERVE) free(list->items);
}

static NOINLINE bool work_list_grow(WorkList *list, size_t capacity) {
    if (list->is_stuck) return false;
    bool is_static = list->capacity == WORK_LIST_RESERVE;
    Object **items = reallocarray(is_static ? NULL : list->items, capacity, sizeof(Object *));
    list->is_stuck = !items;
    if (!items) return false;
    if (is_static) memcpy(items, list->items, list->count * sizeof(Object *));
    list->items = items;
    list->capacity = capacity;
    return true;
}

ALWAYS_INLINE bool work_list_push(WorkList *list, Object *object) {
    if (UNLIKELY(list->count == list->capacity) && !work_list_grow(list, 2 * list->capacity)) return false;
    list->items[list->count++] = object;
    return true;
}

// The queue

ALWAYS_INLINE bool queue_is_empty(const Queue *queue) { return queue->added == queue->taken; }
ALWAYS_INLINE Object *queue_take(Queue *queue) { return queue->objects[queue->taken++ % QUEUE_SIZE]; }

// Says whether it is now full.
ALWAYS_INLINE bool queue_add(Queue *queue, Object *object) {
    __builtin_prefetch(prefix_of(object));
    queue->objects[queue->added++ % QUEUE_SIZE] = object;
    return queue->added - queue->taken == QUEUE_SIZE;
}

// Traversal

typedef void VisitFunction(Visitor *visitor, Object *object);

ALWAYS_INLINE void visit_values(Visitor *visitor, VisitFunction *function, const Value *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!function) {
            visit(visitor, values[i]);
        } else if (is_object(values[i])) {
            function(visitor, as_object(values[i]));
        }
    }
}

ALWAYS_INLINE void visit_shaped(Visitor *visitor, VisitFunction *function, const Object *instance) {
    const Shape *shape = instance_shape(instance);
    size_t inline_count = MIN(shape->count, shape->inline_count);
    visit_values(visitor, function, (Value *)((char *)instance + inline_slots_offset(instance->type)), inline_count);
    if (shape->count > inline_count) {
        visit_values(visitor, function, (*annex_of(instance))->spilled, shape->count - inline_count);
    }
}

ALWAYS_INLINE void traverse_attributes(Visitor *visitor, VisitFunction *function, Object *instance) {
    const TypeTable *table = instance->type->table;
    visit_values(visitor, function, (Value *)((char *)instance + table->slot_offset), table->slot_count);
    if (!(instance->type->flags & TYPE_SHAPED)) return;
    const Annex *annex = *annex_of(instance);
    if (annex && !is_empty(annex->dict)) {
        visit_values(visitor, function, &annex->dict, 1);  // A view shows the slots itself.
    } else if (prefix_of(instance)->shape != SHAPE_DICT) {
        visit_shaped(visitor, function, instance);
    }
}

// Keys whose hashes are not kept are ints and strs, which refer to nothing.
ALWAYS_INLINE void traverse_dict(Visitor *visitor, VisitFunction *function, const Dict *dict) {
    if (dict->instance) visit_shaped(visitor, function, dict->instance);
    const DictTable *table = dict->table;
    for (const DictEntry *entry = table->entries + dict->first; entry < table->entries + table->used; entry++) {
        if (table->keeps_hashes) visit_values(visitor, function, &entry->key, 1);
        visit_values(visitor, function, &entry->value, 1);
    }
}

// `function` is NULL or the visitor's own, given as a constant so that it is inlined for the commonest references.
ALWAYS_INLINE void traverse_with(Visitor *visitor, VisitFunction *function, Object *object) {
    Type *type = object->type;
    if (type == &tuple_type) {
        visit_values(visitor, function, ((Tuple *)object)->items, ((Tuple *)object)->length);
        return;
    }
    if (type == &list_type) {
        visit_values(visitor, function, ((List *)object)->items, ((List *)object)->length);
        return;
    }
    if (function && type == &dict_type) {
        traverse_dict(visitor, function, (Dict *)object);
        return;
    }
    const TypeTable *table = type->table;
    if (type->flags & (TYPE_HEAP | TYPE_SHAPED)) traverse_attributes(visitor, function, object);
    if (type->flags & TYPE_HEAP) visit_values(visitor, function, (Value *)&object->type, 1);
    if (table->traverse) table->traverse(object, visitor);
    visit_values(visitor, function, (Value *)((char *)object + table->fields.offset), table->fields.count);
}

void object_traverse(Object *object, Visitor *visitor) { traverse_with(visitor, NULL, object); }

static bool is_large_and_collected(const Object *object) {
    return has_prefix(object) && (!(object->type->flags & TYPE_FOREIGN_LAYOUT) || foreign_object_is_collected(object));
}

// Asks the page, which rules out strs and old objects without a visit to their memory.
ALWAYS_INLINE bool may_be_candidate(const Search *search, const Object *object) {
    const Page *page = page_of(object);
    return LIKELY(page) ? page->generations & search->candidates : is_large_and_collected(object);
}

ALWAYS_INLINE bool is_candidate(const Search *search, const Object *object) {
    return may_be_candidate(search, object) && is_in_generations(object, search->candidates);
}

// Tallying

ALWAYS_INLINE void tally_next(Search *search) {
    Object *object = queue_take(&search->arriving);
    if (is_in_generations(object, search->candidates) && LIKELY(object->count < TALLY_LIMIT)) {
        object->count += TALLY_UNIT;
    }
}

ALWAYS_INLINE void tally_reference(Visitor *visitor, Object *object) {
    Search *search = (Search *)visitor;
    if (!may_be_candidate(search, object)) return;
    search->has_met_candidate = true;
    if (queue_add(&search->arriving, object)) tally_next(search);
}

static inline void tally_referents(void *context, Object *object) {
    Search *search = context;
    search->examined++;
    search->has_met_candidate = false;
    traverse_with(&search->visitor, tally_reference, object);
    // Even so a tuple gets a second look, which may find it inert.
    prefix_of(object)->collector = !search->has_met_candidate && object->type != &tuple_type;
}

// Whether the tally found that the object leads to no candidate, so that marking need not traverse it again.
ALWAYS_INLINE bool is_leaf(const Object *object) { return prefix_of(object)->collector; }

ALWAYS_INLINE void wipe_tally(Object *object) {
    if (LIKELY(!is_immortal(object))) object->count &= TALLY_UNIT - 1;
}

// `own` of the references are the collector's.
ALWAYS_INLINE bool is_root(const Object *object, ssize_t own) {
    return (object->count & (TALLY_UNIT - 1)) - own != object->count >> TALLY_SHIFT;
}

// Marking

ALWAYS_INLINE void mark(Search *search, Object *object) {
    prefix_of(object)->generation = search->survivors;
    search->marked++;
}

ALWAYS_INLINE void mark_next(Search *search) {
    Object *object = queue_take(&search->arriving);
    if (!is_in_generations(object, search->candidates)) return;
    wipe_tally(object);
    if (is_leaf(object) || LIKELY(work_list_push(&search->pending, object))) {
        mark(search, object);
    } else {
        search->has_overflowed = true;
    }
}

ALWAYS_INLINE void mark_reference(Visitor *visitor, Object *object) {
    Search *search = (Search *)visitor;
    if (may_be_candidate(search, object) && queue_add(&search->arriving, object)) mark_next(search);
}

static void start_marking(Search *search) {
    while (!queue_is_empty(&search->arriving)) tally_next(search);
    search->visitor.visit = mark_reference;
}

// A tuple never changes once it is filled, so one that holds nothing collected need never be seen again.
ALWAYS_INLINE bool is_inert_tuple(const Object *object) {
    if (object->type != &tuple_type) return false;
    const Tuple *tuple = (const Tuple *)object;
    for (ssize_t i = 0; i < tuple->length; i++) {
        Value item = tuple->items[i];
        if (!is_pointer(item)) continue;
        if (is_empty(item)) return false;
        const Page *page = page_of(as_object(item));
        if (page ? page->space == SPACE_PLAIN : !has_prefix(as_object(item))) continue;
        if (!has_type(item, &tuple_type) || is_tracked(item)) return false;
    }
    return true;
}

static void mark_from(Search *search, Object *object) {
    wipe_tally(object);
    mark(search, object);
    if (is_leaf(object)) return;
    for (;; object = vector_pop(&search->pending)) {
        if (is_inert_tuple(object)) {
            object_untrack(object);
        } else {
            traverse_with(&search->visitor, mark_reference, object);
        }
        while (search->pending.count == 0 && !queue_is_empty(&search->arriving)) mark_next(search);
        if (search->pending.count == 0) return;
    }
}

static inline void mark_if_root(void *context, Object *object) {
    if (is_root(object, 0)) mark_from(context, object);
}

// What there is no room to record waits for a later collection.
static inline void doom(void *context, Object *object) {
    Search *search = context;
    wipe_tally(object);
    prefix_of(object)->collector = 0;
    bool is_recorded = work_list_push(search->garbage, object);
    prefix_of(object)->generation = is_recorded ? GENERATION_DOOMED : search->survivors;
    if (is_recorded) object_retain(object);
}

static Search search_start(GenerationSet candidates, int survivors) {
    static Object *reserve[WORK_LIST_RESERVE];
    return (Search){{tally_reference}, candidates, survivors, .pending = {reserve, 0, WORK_LIST_RESERVE}};
}

size_t find_garbage(GenerationSet candidates, int survivors, WorkList *garbage) {
    Search search = search_start(candidates, survivors);
    search.garbage = garbage;
    heap_walk(candidates, tally_referents, &search);
    start_marking(&search);
    do {
        search.has_overflowed = false;
        heap_walk(candidates, mark_if_root, &search);
    } while (search.has_overflowed);
    work_list_free(&search.pending);
    size_t unmarked = search.examined - search.marked;
    if (unmarked > garbage->capacity) work_list_grow(garbage, unmarked);
    if (unmarked > 0) heap_walk(candidates, doom, &search);
    census_note_promotion(candidates, survivors);
    return search.examined;
}

void spare_resurrected(const WorkList *garbage, int survivors) {
    Search search = search_start(ONLY(GENERATION_DOOMED), survivors);
    VECTOR_EACH(object, garbage) {
        Page *page = page_of(*object);
        if (page) page->generations |= ONLY(GENERATION_DOOMED);
    }
    VECTOR_EACH(object, garbage) {
        if (is_candidate(&search, *object)) tally_referents(&search, *object);
    }
    start_marking(&search);
    do {
        search.has_overflowed = false;
        VECTOR_EACH(object, garbage) {
            if (is_candidate(&search, *object) && is_root(*object, 1)) mark_from(&search, *object);
        }
    } while (search.has_overflowed);
    work_list_free(&search.pending);
    VECTOR_EACH(object, garbage) {
        wipe_tally(*object);
        Page *page = page_of(*object);
        if (page) page->generations &= ~ONLY(GENERATION_DOOMED);
    }
}
