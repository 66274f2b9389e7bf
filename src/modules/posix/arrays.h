// Arrays that system calls take, made from Python's sequences. A zeroed one is empty.
#pragma once
#include <sys/uio.h>

#include "object/buffer_view.h"

// Several buffers, held at once.
typedef struct {
    BufferView *views;
    struct iovec *pieces;
    size_t count;
} Views;

Value views_acquire(Thread *t, Views *views, Value iterable, int flags);
void views_release(Views *views);
#define SCOPED_VIEWS __attribute__((cleanup(views_release)))

// C strings, with NULL after the last.
typedef struct {
    Value owner;
    char **texts;
} Texts;

// Each item is encoded as a path is.
Value texts_encode(Thread *t, Texts *texts, Value iterable);
void texts_release(Texts *texts);
#define SCOPED_TEXTS __attribute__((cleanup(texts_release)))
