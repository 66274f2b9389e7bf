// Coroutines. One is not an iterator itself, so its __await__ gives a wrapper that is.
#include "object/error.h"
#include "object/heap.h"
#include "object/operations.h"
#include "vm/generator.h"

typedef struct {
    Object header;
    Value coroutine;
} Wrapper;

static Value wrapped(Value self) { return AS(Wrapper, self)->coroutine; }
static Value wrapper_next(Thread *t, Value self) { return generator_send(t, wrapped(self), VALUE_NONE); }
static Value wrapper_send(Thread *t, Value self, const Arg *args) {
    return generator_send(t, wrapped(self), args[0].value);
}
static Value wrapper_close(Thread *t, Value self, const Arg *args) { return generator_close(t, wrapped(self), args); }

static Value wrapper_throw(Thread *t, Value self, const Arg *args) {
    TRY(generator_check_throw_form(t, "throw", args));
    return generator_throw(t, wrapped(self), args, true);
}

static void wrapper_traverse(Object *self, Visitor *visitor) { visit(visitor, wrapped(value_of(self))); }
static void wrapper_destroy(Object *self) { release(wrapped(value_of(self))); }

static const Method wrapper_methods[] = {
    {"send($self, value, /)", wrapper_send, "Send a value into the coroutine."},
    {"throw($self, type, value=?, traceback=?, /)", wrapper_throw, "Raise an exception in the coroutine.",
     WORDING_EXPECTED},
    {"close($self, /)", wrapper_close, "Close the coroutine."},
    {0},
};

static TypeTable wrapper_table = {
    .traverse = wrapper_traverse,
    .destroy = wrapper_destroy,
    .methods = wrapper_methods,
    .iter = iter_self,
    .next = wrapper_next,
};

STATIC_TYPE(coroutine_wrapper_type, .name = "coroutine_wrapper", .basic_size = sizeof(Wrapper), .flags = TYPE_COLLECTED,
            .doc = "A coroutine as an iterator.", .table = &wrapper_table);

static Value coroutine_await(Thread *t, Value self) {
    Wrapper *wrapper = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, &coroutine_wrapper_type, sizeof(Wrapper)));
    wrapper->coroutine = retain(self);
    return value_of(wrapper);
}

static const Getter coroutine_getters[] = {
    GENERATOR_GETTERS("cr"),
    {"cr_running", generator_get_running},
    {"cr_await", generator_get_delegate, NULL, "What it is awaiting, or None."},
    {0},
};

static TypeTable coroutine_table = {
    GENERATOR_TABLE_ENTRIES,
    .methods = generator_methods,
    .getters = coroutine_getters,
    .members = (const Member[]){{"cr_origin", MEMBER_VALUE, offsetof(Generator, origin_or_finalizer), READ_ONLY}, {0}},
    .await = coroutine_await,
};

STATIC_TYPE(coroutine_type, .name = "coroutine", .basic_size = GENERATOR_PUBLIC_SIZE,
            .flags = TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE, .table = &coroutine_table);
