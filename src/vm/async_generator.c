// Asynchronous generators. The frame yields for two reasons: an `await` passes something up to the event loop,
// or a `yield` produces an item, which is wrapped to tell it apart. asend, athrow and aclose each give an awaitable
// that drives the frame until the next item, and then ends with StopIteration(item).
#include "object/exception.h"
#include "object/generic_alias.h"
#include "object/heap.h"
#include "object/operations.h"
#include "vm/generator.h"

typedef struct {
    Object header;
    Value item;
} Wrapped;

STATIC_TYPE(async_wrapped_type, .name = "async_generator_wrapped_value", .basic_size = sizeof(Wrapped),
            .flags = TYPE_COLLECTED, .table = &(TypeTable){.fields = FIELDS(Wrapped, item, item)});

Value async_generator_wrap(Thread *t, Value value) {
    Wrapped *wrapped = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, &async_wrapped_type, sizeof(Wrapped)));
    wrapped->item = retain(value);
    return value_of(wrapped);
}

// The awaitables

typedef enum { ASEND, ATHROW, ACLOSE } Purpose;

typedef struct {
    Object header;
    Value generator;
    Value parts[3];  // What to send, or the arguments to throw with.
    Purpose purpose;
    enum { UNSTARTED, STARTED, SPENT } stage;
} Request;

static Request *as_request(Value v) { return AS(Request, v); }
static Generator *generator_in(const Request *request) { return as_generator(request->generator); }

static bool is_ending(const Thread *t) {
    return error_matches(t, &stop_async_iteration_type) || error_matches(t, &generator_exit_type);
}

// What the awaitable gives, for what the frame gave.
static Value conclude(Thread *t, Request *request, Value result) {
    if (!is_error(result) && !has_type(result, &async_wrapped_type)) return result;
    OWNED Value wrapped = result;
    request->stage = SPENT;
    generator_in(request)->is_running_async = false;
    if (!is_error(wrapped)) {
        if (request->purpose != ACLOSE) return raise_stop_iteration(t, AS(Wrapped, wrapped)->item);
        return raise_error(t, &runtime_error_type, "async generator ignored GeneratorExit");
    }
    if (!is_ending(t)) return VALUE_ERROR;
    generator_in(request)->is_closed = true;
    if (request->purpose != ACLOSE) return VALUE_ERROR;
    error_clear(t);
    return raise_stop_iteration(t, VALUE_NONE);
}

static Value check_usable(Thread *t, Request *request) {
    if (request->stage == SPENT) {
        return raise_error(t, &runtime_error_type, "cannot reuse already awaited %s",
                           request->purpose == ASEND ? "__anext__()/asend()" : "aclose()/athrow()");
    }
    if (request->stage == STARTED || !generator_in(request)->is_running_async) return VALUE_NONE;
    request->stage = SPENT;
    static const char *const prefixes[] = {[ASEND] = "anext(): ", [ATHROW] = "athrow(): ", [ACLOSE] = "aclose(): "};
    return raise_error(t, &runtime_error_type, "%sasynchronous generator is already running",
                       prefixes[request->purpose]);
}

static void begin(Request *request) {
    request->stage = STARTED;
    generator_in(request)->is_running_async = true;
}

static Value start_throwing(Thread *t, Request *request, Value sent) {
    Generator *generator = generator_in(request);
    if (generator->is_closed) {
        request->stage = SPENT;
        return raise_with(t, &stop_async_iteration_type, VALUE_EMPTY);
    }
    if (!is_none(sent)) {
        return raise_error(t, &runtime_error_type, "can't send non-None value to a just-started coroutine");
    }
    begin(request);
    if (request->purpose == ACLOSE) generator->is_closed = true;
    return conclude(t, request, generator_throw(t, request->generator, (const Arg *)request->parts, false));
}

static Value request_advance(Thread *t, Value self, Value sent) {
    Request *request = as_request(self);
    bool throws = request->purpose != ASEND;
    if (throws && request->stage != SPENT && generator_in(request)->state == GENERATOR_FINISHED) {
        request->stage = SPENT;
        return raise_stop_iteration(t, VALUE_NONE);
    }
    TRY(check_usable(t, request));
    if (request->stage == UNSTARTED && throws) return start_throwing(t, request, sent);
    if (request->stage == UNSTARTED && is_none(sent)) sent = request->parts[0];
    begin(request);
    return conclude(t, request, generator_send(t, request->generator, sent));
}

static Value request_next(Thread *t, Value self) { return request_advance(t, self, VALUE_NONE); }
static Value request_send(Thread *t, Value self, const Arg *args) { return request_advance(t, self, args[0].value); }

static Value request_throw(Thread *t, Value self, const Arg *args) {
    Request *request = as_request(self);
    TRY(check_usable(t, request));
    TRY(generator_check_throw_form(t, "throw", args));
    begin(request);
    return conclude(t, request, generator_throw(t, request->generator, args, true));
}

static Value request_close(Thread *t, Value self, const Arg *args) {
    as_request(self)->stage = SPENT;
    return VALUE_NONE;
}

static void request_traverse(Object *self, Visitor *visitor) {
    const Request *request = (Request *)self;
    visit(visitor, request->generator);
    for (size_t i = 0; i < COUNT_OF(request->parts); i++) visit(visitor, request->parts[i]);
}

static void request_destroy(Object *self) {
    const Request *request = (Request *)self;
    release(request->generator);
    for (size_t i = 0; i < COUNT_OF(request->parts); i++) release(request->parts[i]);
}

static const Method request_methods[] = {
    {"send($self, value, /)", request_send, "Resume the generator with this value."},
    {"throw($self, type, value=?, traceback=?, /)", request_throw, "Raise an exception in the generator.",
     WORDING_EXPECTED},
    {"close($self, /)", request_close, "Give up this awaitable."},
    {0},
};

#define REQUEST_TYPE(variable, type_name)                                                              \
    STATIC_TYPE(variable, .name = (type_name), .basic_size = sizeof(Request), .flags = TYPE_COLLECTED, \
                .table = &(TypeTable){.traverse = request_traverse,                                    \
                                      .destroy = request_destroy,                                      \
                                      .methods = request_methods,                                      \
                                      .iter = iter_self,                                               \
                                      .next = request_next,                                            \
                                      .await = iter_self})
REQUEST_TYPE(async_send_type, "async_generator_asend");
REQUEST_TYPE(async_throw_type, "async_generator_athrow");

// The generator

// The event loop learns of a generator at its first use, so that it can close it in the end.
static Value install_hooks(Thread *t, Generator *generator) {
    if (generator->has_hooks) return VALUE_NONE;
    generator->has_hooks = true;
    if (is_given(t->async_generator_finalizer)) generator->origin_or_finalizer = retain(t->async_generator_finalizer);
    OWNED Value hook = retain(t->async_generator_first_iteration);
    if (is_given(hook)) TRY_DISCARD(CALL(t, hook, value_of(generator)));
    return VALUE_NONE;
}

static Value request_new(Thread *t, Value generator, Purpose purpose, const Value *parts, size_t count) {
    TRY(install_hooks(t, as_generator(generator)));
    Request *request = as_request(TRY(object_new(t, purpose == ASEND ? &async_send_type : &async_throw_type, 0)));
    request->generator = retain(generator);
    request->purpose = purpose;
    for (size_t i = 0; i < count; i++) request->parts[i] = retain(parts[i]);
    return value_of(request);
}

static Value async_next(Thread *t, Value self) { return request_new(t, self, ASEND, VALUES(VALUE_NONE)); }
static Value async_send(Thread *t, Value self, const Arg *args) {
    return request_new(t, self, ASEND, VALUES(args[0].value));
}

static Value async_throw(Thread *t, Value self, const Arg *args) {
    TRY(generator_check_throw_form(t, "athrow", args));
    return request_new(t, self, ATHROW, VALUES(args[0].value, args[1].value, args[2].value));
}

static Value async_close(Thread *t, Value self, const Arg *args) {
    return request_new(t, self, ACLOSE, VALUES(value_of(&generator_exit_type)));
}

static const Method async_generator_methods[] = {
    {"asend($self, value, /)", async_send, "An awaitable that resumes with this value and gives the next item."},
    {"athrow($self, type, value=?, traceback=?, /)", async_throw,
     "An awaitable that raises an exception where the generator is waiting.", WORDING_EXPECTED},
    {"aclose($self, /)", async_close, "An awaitable that raises GeneratorExit where the generator is waiting."},
    CLASS_GETITEM_METHOD,
    {0},
};

static const Getter async_generator_getters[] = {
    GENERATOR_GETTERS("ag"),
    {"ag_await", generator_get_delegate, NULL, "What it is awaiting, or None."},
    {0},
};

static TypeTable async_generator_table = {
    GENERATOR_TABLE_ENTRIES,
    .methods = async_generator_methods,
    .getters = async_generator_getters,
    .members = (const Member[]){{"ag_running", MEMBER_BOOL, offsetof(Generator, is_running_async), READ_ONLY}, {0}},
    .async_iter = iter_self,
    .async_next = async_next,
};

STATIC_TYPE(async_generator_type, .name = "async_generator", .basic_size = GENERATOR_PUBLIC_SIZE,
            .flags = TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE, .table = &async_generator_table);
