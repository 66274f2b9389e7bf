// _thread._local: an object whose attributes are in a different dict for each thread. A subclass's __init__ runs again,
// with the first arguments, when a thread first touches the object.
#include "modules/thread/thread.h"
#include "object/attribute.h"
#include "object/descriptor.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/name.h"
#include "object/str.h"
#include "object/tuple.h"
#include "runtime/threads.h"

typedef struct {
    ThreadLocal base;
    Value arguments, keywords;
} Local;

static bool has_initializer(Type *type) {
    return !same(type_lookup(type, NAME(__init__)), type_lookup(&object_type, NAME(__init__)));
}

static Value local_create(Thread *t, Value type, const Arg *args) {
    const Arguments *given = args[0].rest;
    if ((given->count > 0 || !is_empty(args[1].value)) && !has_initializer(as_type(type))) {
        return raise_error(t, &type_error_type, "Initialization arguments are not supported");
    }
    OWNED Value self = TRY(object_new(t, as_type(type), 0));
    Local *local = AS(Local, self);
    local->base.dicts = TRY(dict_new(t));
    local->arguments = TRY(tuple_from_values(t, given->values, given->count));
    local->keywords = retain(args[1].value);
    TRY(thread_local_add(t, &local->base));
    return take(&self);
}

static Value attributes_of(Thread *t, Value self) {
    Local *local = AS(Local, self);
    OWNED Value dict = retain(thread_local_find(t, &local->base));
    if (!is_empty(dict)) return take(&dict);
    dict = retain(TRY(thread_local_add(t, &local->base)));
    if (!has_initializer(type_of(self))) return take(&dict);

    OWNED Value initializer = TRY(attribute_find_special(t, self, NAME(__init__)));
    OWNED Value outcome = call_unpacking(t, initializer, local->arguments, local->keywords);
    if (!is_error(outcome)) return take(&dict);
    // So that the next touch tries again.
    thread_local_remove(t, &local->base);
    return VALUE_ERROR;
}

static Value raise_missing(Thread *t, Value self, Value name) {
    return raise_error(t, &attribute_error_type, "'%T' object has no attribute '%U'", self, name);
}

static Value local_get_attribute(Thread *t, Value self, Value name) {
    OWNED Value dict = TRY(attributes_of(t, self));
    if (str_equal(name, NAME(__dict__))) return take(&dict);
    Value found = type_lookup(type_of(self), name);
    bool is_data_descriptor = !is_empty(found) && table_of(found)->descriptor_set && table_of(found)->descriptor_get;
    Value own = is_data_descriptor ? VALUE_EMPTY : dict_find_name(dict, name);
    if (!is_empty(own)) return retain(own);
    return is_empty(found) ? raise_missing(t, self, name) : descriptor_bind(t, found, self, type_of(self));
}

static Value local_set_attribute(Thread *t, Value self, Value name, Value value) {
    OWNED Value dict = TRY(attributes_of(t, self));
    if (str_equal(name, NAME(__dict__))) {
        return raise_error(t, &attribute_error_type, "'%T' object attribute '__dict__' is read-only", self);
    }
    OWNED Value found = retain(type_lookup(type_of(self), name));
    if (!is_empty(found) && table_of(found)->descriptor_set) {
        return table_of(found)->descriptor_set(t, found, self, value);
    }
    if (!is_empty(value)) return dict_set(t, dict, name, value);
    OWNED Value former = TRY(dict_pop(t, dict, name));
    return is_empty(former) ? raise_missing(t, self, name) : VALUE_NONE;
}

// Threads reach `dicts` for as long as the object exists, so the collector must not take it away.
static void local_traverse(Object *self, Visitor *visitor) { visit(visitor, ((ThreadLocal *)self)->dicts); }

static void local_destroy(Object *self) {
    thread_local_forget((ThreadLocal *)self);
    clear(&((ThreadLocal *)self)->dicts);
}

static TypeTable local_table = {
    .fields = FIELDS(Local, arguments, keywords),
    .traverse = local_traverse,
    .destroy = local_destroy,
    .constructor = {"_local(*args, **kwargs)", local_create},
    .get_attribute = local_get_attribute,
    .set_attribute = local_set_attribute,
};

STATIC_TYPE(thread_local_type, .name = "_thread._local", .basic_size = sizeof(Local),
            .flags = TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE | TYPE_SUBCLASSABLE, .table = &local_table,
            .doc = "An object whose attributes are separate for each thread.");
