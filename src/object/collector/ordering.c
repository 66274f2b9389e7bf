// A text file must flush before the file beneath it closes, and an event loop must let go of its sockets before they
// close. Pages say nothing about that, so a depth-first search orders the garbage: in the reverse of the order in which
// the search leaves them, each object comes before all that it leads to, unless they lead back to it.
#include "object/collector/ordering.h"

#include "base/vector.h"

typedef struct {
    Object *object;
    bool is_leaving;
} Stop;

typedef struct {
    Visitor visitor;
    VECTOR(Stop) route;
    VECTOR(Object *) left;  // Only those that have a finaliser.
} Search;

// If memory runs out, some objects are merely left out of the order.
static void plan_visit(Visitor *visitor, Object *object) {
    if (!has_prefix(object) || prefix_of(object)->generation != GENERATION_DOOMED || prefix_of(object)->collector) {
        return;
    }
    (void)vector_push(&((Search *)visitor)->route, (Stop){object, false});
}

static void search_from(Search *search, Object *root) {
    plan_visit(&search->visitor, root);
    while (search->route.count > 0) {
        Stop stop = vector_pop(&search->route);
        if (stop.is_leaving) {
            (void)vector_push(&search->left, stop.object);
        } else if (!prefix_of(stop.object)->collector) {
            prefix_of(stop.object)->collector = true;
            if (stop.object->type->table->finalize) (void)vector_push(&search->route, (Stop){stop.object, true});
            object_traverse(stop.object, &search->visitor);
        }
    }
}

void finalize_in_order(Thread *t, const WorkList *garbage) {
    Search search = {.visitor = {plan_visit}};
    for (size_t i = garbage->count; i > 0; i--) {
        if (garbage->items[i - 1]->type->table->finalize) search_from(&search, garbage->items[i - 1]);
    }
    VECTOR_EACH(object, garbage) prefix_of(*object)->collector = false;
    while (search.left.count > 0) object_finalize(t, vector_pop(&search.left));
    vector_free(&search.route);
    vector_free(&search.left);
    // A finaliser runs only once, so this sees to whatever was left out.
    VECTOR_EACH(object, garbage) object_finalize(t, *object);
}
