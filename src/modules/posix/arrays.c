// The Python objects are held for as long as the system may look at their memory.
#include "modules/posix/arrays.h"

#include "modules/posix/posix.h"

Value views_acquire(Thread *t, Views *views, Value iterable, int flags) {
    OWNED Value objects = TRY(tuple_from_iterable(t, iterable));
    size_t count = tuple_length(objects);
    if (count == 0) return VALUE_NONE;
    views->views = TRY_ALLOCATE(t, memory_allocate_zeroed(count * sizeof(BufferView)));
    views->pieces = TRY_ALLOCATE(t, memory_allocate(count * sizeof(struct iovec)));
    for (; views->count < count; views->count++) {
        BufferView *view = &views->views[views->count];
        TRY(buffer_view_acquire(t, tuple_items(objects)[views->count], view, flags));
        views->pieces[views->count] = (struct iovec){view->data, view->length};
    }
    return VALUE_NONE;
}

void views_release(Views *views) {
    for (size_t i = 0; i < views->count; i++) buffer_view_release(&views->views[i]);
    memory_free(views->views);
    memory_free(views->pieces);
}

Value texts_encode(Thread *t, Texts *texts, Value iterable) {
    OWNED Value items = TRY(tuple_from_iterable(t, iterable));
    size_t count = tuple_length(items);
    texts->owner = TRY(list_new(t));
    texts->texts = TRY_ALLOCATE(t, memory_allocate_zeroed((count + 1) * sizeof(char *)));
    for (size_t i = 0; i < count; i++) {
        Value encoded = TRY(path_encode(t, tuple_items(items)[i]));
        texts->texts[i] = bytes_data(encoded);
        TRY(list_append_owned(t, texts->owner, encoded));
    }
    return VALUE_NONE;
}

void texts_release(Texts *texts) {
    clear(&texts->owner);
    memory_free(texts->texts);
}
