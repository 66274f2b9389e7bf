// Freeing every object at exit takes as long as several full collections, and the system is about to free them all at
// once. What a program can see of it is the code that it runs: finalisers and the callbacks of weak references. So one
// pass over the heap looks for those, and if there are none that matter, the modules are left standing.
#include "runtime/teardown.h"

#include "object/attribute.h"
#include "object/builtin_function.h"
#include "object/collector.h"
#include "object/descriptor.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/heap/census.h"
#include "object/list.h"
#include "object/name.h"
#include "object/operations.h"
#include "object/upcalls.h"
#include "object/weakref.h"
#include "runtime/configuration.h"
#include "vm/generator.h"
#include "vm/trace.h"

#if defined(IMUGI_DEBUG) || defined(IMUGI_SANITIZE)
bool teardown_is_required = true;  // These builds account for every object.
#else
bool teardown_is_required;
#endif

typedef struct {
    ObjectVector objects;  // Owned.
    bool lacks_memory;
} Suspects;

static void suspects_release(Suspects *suspects) {
    VECTOR_EACH(object, &suspects->objects) object_release(*object);
    vector_free(&suspects->objects);
}

static Value pending_callback(Value v) {
    bool is_reference = is_weakref(v) || is_weak_proxy(v);
    return is_reference && is_given(AS(WeakReference, v)->referent) ? AS(WeakReference, v)->callback : VALUE_EMPTY;
}

static void note_if_suspect(void *context, Object *object) {
    Suspects *suspects = context;
    if (!object->type->table->finalize && is_empty(pending_callback(value_of(object)))) return;
    if (vector_push(&suspects->objects, object)) {
        object_retain(object);
    } else {
        suspects->lacks_memory = true;
    }
}

// Owned; VALUE_EMPTY if it cannot be had.
static Value find_quietly(Thread *t, Value object, Value name) {
    Value found = is_given(object) ? attribute_find(t, object, name) : VALUE_EMPTY;
    error_clear(t);
    return is_error(found) ? VALUE_EMPTY : found;
}

// The callbacks of these modules only drop entries from their own tables, once the exit functions have run.
static bool only_keeps_books(Thread *t, Value callback) {
    static const char *const modules[] = {"_abc",    "_thread", "_weakrefset", "importlib._bootstrap",
                                          "logging", "weakref"};
    OWNED Value held = retain(callback);
    OWNED Value module = find_quietly(t, held, NAME(__module__));
    for (size_t i = 0; i < COUNT_OF(modules) && is_given(module) && is_str(module); i++) {
        if (str_equals_ascii(module, modules[i])) return true;
    }
    return false;
}

// Whether `stream` is one of the three layers of a standard stream, which leave their descriptor open.
static bool is_standard_stream(Thread *t, Value stream) {
    const Value names[] = {NAME(__stdin__), NAME(__stdout__), NAME(__stderr__)};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        OWNED Value text = retain(sys_find(names[i]));
        OWNED Value buffer = find_quietly(t, text, NAME(buffer));
        OWNED Value raw = find_quietly(t, buffer, NAME(raw));
        if (!same(stream, text) && !same(stream, buffer) && !same(stream, raw)) continue;
        OWNED Value closes = find_quietly(t, is_empty(raw) ? buffer : raw, NAME(closefd));
        return is_false(closes);
    }
    return false;
}

// Closing a standard stream comes to no more than flushing it, which is done here.
static bool is_idle_stream(Thread *t, Value stream) {
    OWNED Value closed = find_quietly(t, stream, NAME(closed));
    if (is_true(closed)) return true;
    if (!is_false(closed) || !is_standard_stream(t, stream)) return false;
    OWNED Value flushed = CALL_METHOD(t, stream, NAME(flush));
    error_clear(t);
    return !is_error(flushed);
}

// Whether the stream's method is that of a class of `io` that has no file behind it, and so does nothing outside.
static bool stays_in_memory(Thread *t, Value stream, Value name) {
    static const char *const classes[] = {"_io._IOBase", "_io.BytesIO", "_io.StringIO"};
    OWNED Value own = object_dict_unless_empty(t, stream);
    error_clear(t);
    if (is_error(own) || (!is_none(own) && dict_find_cell(own, name))) return false;
    Value method = type_lookup(type_of(stream), name);
    if (is_empty(method) || !(is_method_descriptor(method) || has_type(method, &slot_wrapper_type))) return false;
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (strcmp(AS(Descriptor, method)->owner->name, classes[i]) == 0) return true;
    }
    return false;
}

static bool is_memory_stream(Thread *t, Value stream) {
    return stays_in_memory(t, stream, NAME(__del__)) && stays_in_memory(t, stream, NAME(close)) &&
           stays_in_memory(t, stream, NAME(flush));
}

static bool is_harmless(Thread *t, Value suspect) {
    const Type *type = type_of(suspect);
    Value callback = pending_callback(suspect);
    if (!type->table->finalize) return is_empty(callback) || only_keeps_books(t, callback);
    if (type->table->finalize == generator_finalize) return !generator_needs_finalizing(as_generator(suspect));
    return is_memory_stream(t, suspect) || (!(type->flags & TYPE_HEAP) && is_idle_stream(t, suspect));
}

static bool is_anyone_watching(const Thread *t) {
    bool has_collector_hooks = collector.debug || (!is_empty(collector.callbacks) && list_length(collector.callbacks));
    return has_collector_hooks || audit_is_active || thread_is_traced(t) || configuration.verbose;
}

bool teardown_has_effects(Thread *t) {
    if (teardown_is_required || is_anyone_watching(t)) return true;
    __attribute__((cleanup(suspects_release))) Suspects suspects = {0};
    heap_walk(LIVING_GENERATIONS | ONLY(GENERATION_FROZEN), note_if_suspect, &suspects);
    VECTOR_EACH(suspect, &suspects.objects) {
        if (!is_harmless(t, value_of(*suspect))) return true;
    }
    return suspects.lacks_memory;
}
