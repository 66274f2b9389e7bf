// Capsules: C pointers that travel as objects, each under a name that its users must know.
#include "capi/services/services.h"
#include "object/attribute.h"
#include "object/heap.h"
#include "object/str.h"
#include "object/upcalls.h"

typedef struct {
    Object header;
    void *pointer;  // Never NULL.
    const char *name;
    void *context;
    PyCapsule_Destructor destructor;
} Capsule;

static void capsule_destroy(Object *self) {
    if (((Capsule *)self)->destructor) ((Capsule *)self)->destructor(self);
}

static Value capsule_repr(Thread *t, Value self) {
    const char *name = AS(Capsule, self)->name;
    if (!name) return str_format(t, "<capsule object NULL at %p>", as_object(self));
    return str_format(t, "<capsule object \"%s\" at %p>", name, as_object(self));
}

static TypeTable capsule_table = {.destroy = capsule_destroy, .repr = capsule_repr};
STATIC_TYPE(capsule_type, .name = "PyCapsule", .basic_size = sizeof(Capsule), .table = &capsule_table,
            .doc = "A C pointer, which one extension hands to another.");

static void *complain(const char *function, const char *cause) {
    status_to_c(raise_error(current_thread, &value_error_type, "%s called with %s", function, cause));
    return NULL;
}

static Capsule *capsule_for(const char *function, PyObject *object) {
    return object && object->type == &capsule_type ? (Capsule *)object : complain(function, "invalid PyCapsule object");
}

static bool is_named(const Capsule *capsule, const char *name) {
    return capsule->name && name ? strcmp(capsule->name, name) == 0 : capsule->name == name;
}

PyObject *PyCapsule_New(void *pointer, const char *name, PyCapsule_Destructor destructor) {
    if (!pointer) return complain(__func__, "null pointer");
    Capsule *capsule = AS(Capsule, TRY_OR(NULL, object_new(current_thread, &capsule_type, 0)));
    capsule->pointer = pointer;
    capsule->name = name;
    capsule->destructor = destructor;
    return &capsule->header;
}

API int PyCapsule_IsValid(PyObject *object, const char *name) {
    return object && object->type == &capsule_type && is_named((Capsule *)object, name);
}

API void *PyCapsule_GetPointer(PyObject *object, const char *name) {
    const Capsule *capsule = capsule_for(__func__, object);
    if (!capsule) return NULL;
    return is_named(capsule, name) ? capsule->pointer : complain(__func__, "incorrect name");
}

API int PyCapsule_SetPointer(PyObject *object, void *pointer) {
    Capsule *capsule = pointer ? capsule_for(__func__, object) : complain(__func__, "null pointer");
    if (capsule) capsule->pointer = pointer;
    return capsule ? 0 : -1;
}

#define CAPSULE_ACCESSORS(Name, type, field)                    \
    API type PyCapsule_Get##Name(PyObject *object) {            \
        const Capsule *capsule = capsule_for(__func__, object); \
        return capsule ? capsule->field : NULL;                 \
    }                                                           \
    API int PyCapsule_Set##Name(PyObject *object, type field) { \
        Capsule *capsule = capsule_for(__func__, object);       \
        if (capsule) capsule->field = field;                    \
        return capsule ? 0 : -1;                                \
    }

CAPSULE_ACCESSORS(Name, const char *, name)
CAPSULE_ACCESSORS(Context, void *, context)
CAPSULE_ACCESSORS(Destructor, PyCapsule_Destructor, destructor)

// The first part of the dotted name is a module, and the others are attributes.
static Value follow_path(Thread *t, const char *path) {
    size_t length = strcspn(path, ".");
    OWNED Value module_name = TRY(str_from_utf8(t, path, length));
    OWNED Value object = import_module(t, str_utf8(t, module_name, NULL));
    if (is_error(object)) {
        return raise_error(t, &import_error_type, "PyCapsule_Import could not import module \"%U\"", module_name);
    }
    for (path += length; *path++ == '.'; path += length) {
        length = strcspn(path, ".");
        replace(&object, TRY(attribute_get(t, object, TRY(str_intern_utf8(t, path, length)))));
    }
    return take(&object);
}

API void *PyCapsule_Import(const char *name, int unused) {
    Thread *t = current_thread;
    OWNED Value found = TRY_OR(NULL, follow_path(t, name));
    if (has_type(found, &capsule_type) && is_named(AS(Capsule, found), name)) return AS(Capsule, found)->pointer;
    return to_c(raise_error(t, &attribute_error_type, "PyCapsule_Import \"%s\" is not valid", name));
}
