// The _heapq module: binary heaps in lists. The moves are those of heapq.py, so both leave a list in the same order.
//
// The list is whole whenever a comparison runs Python code, so items are swapped unless none can.
#include "object/equality.h"
#include "object/error.h"
#include "object/list.h"
#include "object/module.h"

typedef enum { SMALLEST_FIRST, LARGEST_FIRST } Order;

// Whether the item at `first` belongs above the one at `second`.
ALWAYS_INLINE Value outranks(Thread *t, Order order, const List *heap, size_t first, size_t second) {
    ssize_t length = heap->length;
    Value left = heap->items[order == SMALLEST_FIRST ? first : second];
    Value right = heap->items[order == SMALLEST_FIRST ? second : first];
    Value answer = TRY(less_quickly(t, left, right));
    if (UNLIKELY(heap->length != length)) {
        return raise_error(t, &runtime_error_type, "list changed size during iteration");
    }
    return answer;
}

ALWAYS_INLINE void swap(List *heap, size_t first, size_t second) {
    Value moved = heap->items[first];
    heap->items[first] = heap->items[second];
    heap->items[second] = moved;
}

// Lifts the item at `position` as far as it belongs, but not above `top`.
ALWAYS_INLINE Value lift(Thread *t, Order order, List *heap, size_t top, size_t position) {
    while (position > top) {
        size_t parent = (position - 1) / 2;
        if (!TRY_TEST(outranks(t, order, heap, position, parent))) break;
        swap(heap, position, parent);
        position = parent;
    }
    return VALUE_NONE;
}

// Sinks the item for as long as no comparison needs Python code, so it can be held aside. Gives where it got to.
ALWAYS_INLINE size_t sink_plainly(Value *items, size_t length, size_t position) {
    Value moving = items[position];
    for (size_t child; (child = 2 * position + 1) + 1 < length; position = child) {
        Value left = items[child], right = items[child + 1];
        int order = is_pointer(left) ? order_plainly(left, right) : order_of_scalars(left, right);
        if (order == ORDER_UNDECIDED) break;
        child += order >= 0;
        items[position] = items[child];
    }
    items[position] = moving;
    return position;
}

// Such an item mostly belongs near the bottom, so it costs fewer comparisons to take it all the way and lift it back.
static Value sink(Thread *t, Order order, List *heap, size_t top) {
    size_t length = heap->length, position = order == SMALLEST_FIRST ? sink_plainly(heap->items, length, top) : top;
    for (size_t child; (child = 2 * position + 1) < length; position = child) {
        if (child + 1 < length) child += !TRY_TEST(outranks(t, order, heap, child, child + 1));
        swap(heap, position, child);
    }
    return lift(t, order, heap, top, position);
}

static COLD Value raise_empty(Thread *t) { return raise_error(t, &index_error_type, "index out of range"); }

// Gives the top, and puts `owned` in the heap instead.
static Value replace_top(Thread *t, Order order, Value heap, Value owned) {
    if (list_length(heap) == 0) {
        release(owned);
        return raise_empty(t);
    }
    owned = TRY(list_admit(heap, owned));
    OWNED Value top = list_items(heap)[0];
    list_items(heap)[0] = owned;
    TRY(sink(t, order, as_list(heap), 0));
    return take(&top);
}

static Value pop_top(Thread *t, Order order, Value heap) {
    if (list_length(heap) == 0) return raise_empty(t);
    Value last = TRY(list_pop(t, heap, -1));
    return list_length(heap) == 0 ? last : replace_top(t, order, heap, last);
}

static Value arrange(Thread *t, Order order, Value heap) {
    for (ssize_t parent = list_length(heap) / 2 - 1; parent >= 0; parent--) TRY(sink(t, order, as_list(heap), parent));
    return VALUE_NONE;
}

static Value heappush(Thread *t, Value module, const Arg *args) {
    Value heap = args[0].value;
    TRY(list_append(t, heap, args[1].value));
    return lift(t, SMALLEST_FIRST, as_list(heap), 0, list_length(heap) - 1);
}

static Value heappushpop(Thread *t, Value module, const Arg *args) {
    Value heap = args[0].value, item = args[1].value;
    if (list_length(heap) == 0 || !TRY_TEST(less_quickly(t, list_items(heap)[0], item))) return retain(item);
    return replace_top(t, SMALLEST_FIRST, heap, retain(item));
}

static Value heapreplace(Thread *t, Value module, const Arg *args) {
    return replace_top(t, SMALLEST_FIRST, args[0].value, retain(args[1].value));
}

static Value heapreplace_max(Thread *t, Value module, const Arg *args) {
    return replace_top(t, LARGEST_FIRST, args[0].value, retain(args[1].value));
}

static Value heappop(Thread *t, Value module, const Arg *args) { return pop_top(t, SMALLEST_FIRST, args[0].value); }
static Value heappop_max(Thread *t, Value module, const Arg *args) { return pop_top(t, LARGEST_FIRST, args[0].value); }
static Value heapify(Thread *t, Value module, const Arg *args) { return arrange(t, SMALLEST_FIRST, args[0].value); }
static Value heapify_max(Thread *t, Value module, const Arg *args) { return arrange(t, LARGEST_FIRST, args[0].value); }

static const Method heapq_functions[] = {
    {"heappush(heap: list, item, /)", heappush, "Add item to the heap."},
    {"heappop(heap: list, /)", heappop, "Remove the smallest item of the heap and return it."},
    {"heapreplace(heap: list, item, /)", heapreplace, "Remove the smallest item and return it, then add item."},
    {"heappushpop(heap: list, item, /)", heappushpop, "Add item, then remove the smallest item and return it."},
    {"heapify(heap: list, /)", heapify, "Arrange a list as a heap, in linear time."},
    {"_heappop_max(heap: list, /)", heappop_max, "Like heappop, for a heap with its largest item on top."},
    {"_heapreplace_max(heap: list, item, /)", heapreplace_max, "Like heapreplace, with the largest item on top."},
    {"_heapify_max(heap: list, /)", heapify_max, "Like heapify, but put the largest item on top."},
    {0},
};

NATIVE_MODULE(_heapq, .doc = "Priority queues, kept as lists in which no item is less than its parent.",
              .functions = heapq_functions);
