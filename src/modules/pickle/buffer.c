// PickleBuffer: marks an object's memory as fit to travel beside a pickle, without being copied into it.
#include "modules/pickle/shared.h"
#include "object/memoryview.h"

typedef struct {
    Object header;
    BufferView view;
} PickleBuffer;

const BufferView *pickle_buffer_view(Thread *t, Value self) {
    const BufferView *view = &AS(PickleBuffer, self)->view;
    if (!is_empty(view->owner)) return view;
    raise_error(t, &value_error_type, "operation forbidden on released PickleBuffer object");
    return NULL;
}

static Value pickle_buffer_construct(Thread *t, Value type, const Arg *args) {
    OWNED Value self = TRY(object_new(t, as_type(type), 0));
    TRY(buffer_view_acquire(t, args[0].value, &AS(PickleBuffer, self)->view, BUFFER_FULL_READ_ONLY));
    return take(&self);
}

// The request goes on to the owner, so what is lent outlives a release.
static Value pickle_buffer_lend(Thread *t, Value self, BufferView *view, int flags) {
    const BufferView *own = pickle_buffer_view(t, self);
    if (!own) return VALUE_ERROR;
    OWNED Value owner = retain(own->owner);
    return buffer_view_acquire(t, owner, view, flags);
}

static Value lend_as_bytes(Thread *t, Value self, BufferView *view, int flags) {
    TRY(pickle_buffer_lend(t, self, view, flags));
    if (view->suboffsets || !buffer_view_is_contiguous(view, 'A')) {
        buffer_view_release(view);
        return raise_error(t, &buffer_error_type, "cannot extract raw buffer from non-contiguous buffer");
    }
    view->format = "B";
    view->dimension_count = 1;
    view->item_size = 1;
    view->shape = &view->length;
    view->strides = &view->item_size;
    return VALUE_NONE;
}

static Value pickle_buffer_raw(Thread *t, Value self, const Arg *args) {
    return memoryview_from_entry(t, self, lend_as_bytes, BUFFER_FULL_READ_ONLY);
}

static void pickle_buffer_clear(Object *self) { buffer_view_release(&((PickleBuffer *)self)->view); }

static void pickle_buffer_traverse(Object *self, Visitor *visitor) {
    visit(visitor, ((PickleBuffer *)self)->view.owner);
}

static Value pickle_buffer_release(Thread *t, Value self, const Arg *args) {
    pickle_buffer_clear(as_object(self));
    return VALUE_NONE;
}

static const Method pickle_buffer_methods[] = {
    {"raw($self, /)", pickle_buffer_raw, "Return a memoryview of the bytes, which must be contiguous."},
    {"release($self, /)", pickle_buffer_release, "Let go of the object's buffer."},
    {0},
};

static TypeTable pickle_buffer_table = {
    .traverse = pickle_buffer_traverse,
    .clear = pickle_buffer_clear,
    .destroy = pickle_buffer_clear,
    .constructor = {"PickleBuffer(buffer, /)", pickle_buffer_construct, .wording = WORDING_TAKES},
    .methods = pickle_buffer_methods,
    .get_buffer = pickle_buffer_lend,
};

STATIC_TYPE(pickle_buffer_type, .name = "pickle.PickleBuffer", .basic_size = sizeof(PickleBuffer),
            .flags = TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE, .doc = "A buffer that may be pickled out of band.",
            .table = &pickle_buffer_table);
