// Making, exporting and releasing memoryviews.
#include "object/heap.h"
#include "object/memoryview/view.h"
#include "object/str.h"

static void shared_release(Object *self) {
    SharedBuffer *shared = (SharedBuffer *)self;
    if (shared->is_released) return;
    shared->is_released = true;
    buffer_view_release(&shared->master);
}

static void shared_traverse(Object *self, Visitor *visitor) { visit(visitor, ((SharedBuffer *)self)->master.owner); }

static TypeTable shared_table = {.traverse = shared_traverse, .clear = shared_release, .destroy = shared_release};
STATIC_TYPE(shared_buffer_type, .name = "managedbuffer", .basic_size = sizeof(SharedBuffer), .flags = TYPE_COLLECTED,
            .table = &shared_table);

// Sets the strides of a view that has a shape to those of C order.
static void view_pack_strides(BufferView *view) {
    ssize_t stride = view->item_size;
    for (int i = view->dimension_count - 1; i >= 0; i--) {
        view->strides[i] = stride;
        stride *= view->shape[i];
    }
}

void view_update_layout(MemoryView *memory) {
    BufferView *view = &memory->view;
    // With no shape to go by, the exporter knows best: ctypes can make a structure larger than its type.
    if (view->dimension_count > 0) view->length = view->item_size;
    for (int i = 0; i < view->dimension_count; i++) view->length *= view->shape[i];

    int both = VIEW_C_CONTIGUOUS | VIEW_F_CONTIGUOUS;
    if (view->suboffsets) {
        memory->flags = VIEW_INDIRECT;
    } else if (view->dimension_count == 0) {
        memory->flags = VIEW_SCALAR | both;
    } else if (view->dimension_count == 1) {
        memory->flags = view->shape[0] == 1 || view->strides[0] == view->item_size ? both : 0;
    } else {
        memory->flags = (buffer_view_is_contiguous(view, 'C') ? VIEW_C_CONTIGUOUS : 0) |
                        (buffer_view_is_contiguous(view, 'F') ? VIEW_F_CONTIGUOUS : 0);
    }
}

static void copy_extents(MemoryView *memory, const BufferView *model) {
    BufferView *view = &memory->view;
    size_t count = model->dimension_count;
    view->shape = count ? memory->extents : NULL;
    view->strides = count ? memory->extents + count : NULL;
    view->suboffsets = count && model->suboffsets ? memory->extents + 2 * count : NULL;
    for (size_t i = 0; i < count; i++) {
        view->shape[i] = model->shape ? model->shape[i] : model->length / model->item_size;
        if (model->strides) view->strides[i] = model->strides[i];
        if (model->suboffsets) view->suboffsets[i] = model->suboffsets[i];
    }
    if (count && !model->strides) view_pack_strides(view);
}

static Value view_new(Thread *t, Value shared, const BufferView *model) {
    enum { EXTENTS_PER_DIMENSION = 3 };
    if (model->dimension_count > BUFFER_MAX_DIMENSIONS) {
        return raise_error(t, &value_error_type, "memoryview: number of dimensions must not exceed 64");
    }
    size_t count = (size_t)EXTENTS_PER_DIMENSION * model->dimension_count;
    MemoryView *memory = TRY_ALLOCATE(
        t, object_allocate(SPACE_COLLECTED, &memoryview_type, sizeof(MemoryView) + count * sizeof(ssize_t)));
    memory->public_size = (ssize_t)count;
    memory->shared = retain(shared);
    memory->hash = HASH_UNKNOWN;
    memory->exports = 0;
    memory->view = *model;
    memory->public_weak_list = NULL;
    if (!model->format) memory->view.format = "B";
    copy_extents(memory, model);
    view_update_layout(memory);
    AS(SharedBuffer, shared)->view_count++;
    return value_of(memory);
}

static Value check_unrestricted(Thread *t, Value self) {
    TRY(view_check(t, self));
    if (!(as_memoryview(self)->flags & VIEW_RESTRICTED)) return VALUE_NONE;
    return raise_error(t, &value_error_type, "cannot create new views on a restricted memoryview");
}

Value view_derive(Thread *t, Value self, const BufferView *model) {
    TRY(check_unrestricted(t, self));
    return view_new(t, as_memoryview(self)->shared, model);
}

Value memoryview_from_entry(Thread *t, Value exporter, Value (*get_buffer)(Thread *, Value, BufferView *, int),
                            int flags) {
    OWNED Value shared = TRY(object_new(t, &shared_buffer_type, 0));
    BufferView *master = &AS(SharedBuffer, shared)->master;
    if (is_error(get_buffer(t, exporter, master, flags))) {
        master->owner = VALUE_EMPTY;
        return VALUE_ERROR;
    }
    return view_new(t, shared, master);
}

Value memoryview_from_object_with_flags(Thread *t, Value exporter, int flags) {
    if (is_memoryview(exporter)) return view_derive(t, exporter, memoryview_buffer(exporter));
    if (has_buffer(exporter)) return memoryview_from_entry(t, exporter, table_of(exporter)->get_buffer, flags);
    return raise_error(t, &type_error_type, "memoryview: a bytes-like object is required, not '%T'", exporter);
}

Value memoryview_from_object(Thread *t, Value exporter) {
    return memoryview_from_object_with_flags(t, exporter, BUFFER_FULL_READ_ONLY);
}

Value memoryview_from_unowned(Thread *t, BufferView model) {
    OWNED Value shared = TRY(object_new(t, &shared_buffer_type, 0));
    model.owner = VALUE_EMPTY;
    return view_new(t, shared, &model);
}

Value memoryview_from_memory(Thread *t, void *memory, size_t size, bool is_writable) {
    return memoryview_from_unowned(t, (BufferView){.data = memory,
                                                   .length = (ssize_t)size,
                                                   .item_size = 1,
                                                   .is_read_only = !is_writable,
                                                   .dimension_count = 1});
}

Value memoryview_from_dying_view(Thread *t, const BufferView *view) {
    Value result = TRY(memoryview_from_unowned(t, *view));
    as_memoryview(result)->flags |= VIEW_RESTRICTED;
    return result;
}

BufferView *memoryview_buffer(Value memoryview) { return &as_memoryview(memoryview)->view; }

bool memoryview_is_released(Value memoryview) {
    MemoryView *memory = as_memoryview(memoryview);
    return (memory->flags & VIEW_RELEASED) || AS(SharedBuffer, memory->shared)->is_released;
}

static void release_view(MemoryView *memory) {
    if (memory->flags & VIEW_RELEASED) return;
    memory->flags |= VIEW_RELEASED;
    memory->view.owner = VALUE_EMPTY;
    if (--AS(SharedBuffer, memory->shared)->view_count == 0) shared_release(as_object(memory->shared));
}

Value memoryview_release(Thread *t, Value memoryview) {
    MemoryView *memory = as_memoryview(memoryview);
    if (memory->exports > 0 && !(memory->flags & VIEW_RELEASED)) {
        return raise_error(t, &buffer_error_type, "memoryview has %zd exported buffer%s", memory->exports,
                           memory->exports > 1 ? "s" : "");
    }
    release_view(memory);
    return VALUE_NONE;
}

void view_traverse(Object *self, Visitor *visitor) { visit(visitor, ((MemoryView *)self)->shared); }

void view_destroy(Object *self) {
    release_view((MemoryView *)self);
    release(((MemoryView *)self)->shared);
}

static bool asks_for(int flags, int wanted) { return (flags & wanted) == wanted; }

// Why a consumer that can cope only with `flags` cannot have the view; or NULL.
static const char *find_obstacle(const MemoryView *memory, int flags) {
    bool is_c = memory->flags & VIEW_C_CONTIGUOUS;
    bool is_fortran = memory->flags & VIEW_F_CONTIGUOUS;
    if (asks_for(flags, BUFFER_WRITABLE) && memory->view.is_read_only) return "underlying buffer is not writable";
    if (asks_for(flags, BUFFER_C_CONTIGUOUS) && !is_c) return "underlying buffer is not C-contiguous";
    if (asks_for(flags, BUFFER_F_CONTIGUOUS) && !is_fortran) return "underlying buffer is not Fortran contiguous";
    if (asks_for(flags, BUFFER_ANY_CONTIGUOUS) && !is_c && !is_fortran) return "underlying buffer is not contiguous";
    if (!asks_for(flags, BUFFER_INDIRECT) && memory->view.suboffsets) return "underlying buffer requires suboffsets";
    if (!asks_for(flags, BUFFER_STRIDES) && !is_c) return "underlying buffer is not C-contiguous";
    if (asks_for(flags, BUFFER_SHAPE) || !asks_for(flags, BUFFER_FORMAT)) return NULL;
    return "cannot cast to unsigned bytes if the format flag is present";
}

Value view_get_buffer(Thread *t, Value self, BufferView *view, int flags) {
    MemoryView *memory = as_memoryview(self);
    TRY(check_unrestricted(t, self));
    const char *obstacle = find_obstacle(memory, flags);
    if (obstacle) return raise_error(t, &buffer_error_type, "memoryview: %s", obstacle);
    *view = memory->view;
    view->owner = retain(self);
    if (!asks_for(flags, BUFFER_FORMAT)) view->format = NULL;
    if (!asks_for(flags, BUFFER_STRIDES)) view->strides = NULL;
    if (!asks_for(flags, BUFFER_SHAPE)) {
        view->dimension_count = 1;
        view->shape = NULL;
    }
    memory->exports++;
    return VALUE_NONE;
}

void view_release_buffer(Value self, BufferView *view) { as_memoryview(self)->exports--; }
