// The life of an object whose type is, or derives from, an extension's. Its slots make and free it, each calling on its
// base's in turn, and the chain ends here, in the part that a built-in type contributes.
//
// Whatever lies outside the declared fields is the runtime's to traverse and release: the reference to a heap type,
// a class's __slots__, and attributes that are kept by shape.
#include "capi/types/lifetime.h"

#include "capi/types/descriptors.h"
#include "capi/types/ready.h"
#include "capi/types/thunks.h"
#include "object/collector.h"
#include "object/heap/region.h"
#include "object/type/internal.h"
#include "object/upcalls.h"
#include "object/watch.h"
#include "object/weakref.h"

bool collector_is_in_extension;

// Allocation

static PyObject *allocate(PyTypeObject *public, Py_ssize_t item_count) {
    Thread *t = current_thread;
    Type *type = runtime_type(public);
    if (UNLIKELY(!type->table)) TRY_OR(NULL, type_make_ready(t, type));
    if (item_count < 0) return to_c(raise_bad_internal_call(t));
    // Some types end their items with a sentinel.
    Value object = TRY_OR(NULL, object_new_plainly(t, type, item_count + 1));
    if (type->item_size) AS(PyVarObject, object)->ob_size = item_count;
    return type->flags & (TYPE_LIST_SUBCLASS | TYPE_TUPLE_SUBCLASS) ? born_exposed(object) : as_object(object);
}

PyObject *PyType_GenericAlloc(PyTypeObject *type, Py_ssize_t item_count) { return allocate(type, item_count); }

Value foreign_object_new(Thread *t, Type *type, size_t item_count) {
    PyObject *object = public_type(type)->tp_alloc(public_type(type), (Py_ssize_t)item_count);
    if (!object) return status_from_c(t, -1);
    // The runtime is about to fill it.
    if (has_prefix(object)) prefix_of(object)->marks &= ~MARK_EXPOSED;
    return value_of(object);
}

API PyObject *PyType_GenericNew(PyTypeObject *type, PyObject *tuple, PyObject *dict) { return type->tp_alloc(type, 0); }

static PyObject *untracked(PyObject *object) {
    if (object && has_prefix(object)) object_untrack(object);
    return object;
}

API PyObject *_PyObject_New(PyTypeObject *type) { return untracked(allocate(type, 0)); }
API PyObject *_PyObject_NewVar(PyTypeObject *type, Py_ssize_t count) { return untracked(allocate(type, count)); }
API PyObject *_PyObject_GC_New(PyTypeObject *type) { return untracked(allocate(type, 0)); }
API PyObject *_PyObject_GC_NewVar(PyTypeObject *type, Py_ssize_t count) { return untracked(allocate(type, count)); }

API PyObject *PyUnstable_Object_GC_NewWithExtraData(PyTypeObject *public, size_t extra_size) {
    Type *type = runtime_type(public);
    Space space = space_of(type);
    size_t size = ALIGN_UP(type->basic_size + extra_size, FOREIGN_ALIGNMENT);
    char *block = extra_size < PTRDIFF_MAX / 2 ? heap_allocate(space, space * sizeof(Value) + size) : NULL;
    // All zeros make an object that is untracked and has no shape.
    if (block) memset(block, 0, space * sizeof(Value) + size);
    return PyObject_Init(block ? (PyObject *)(block + space * sizeof(Value)) : NULL, public);
}

API PyObject *_PyObject_GC_Resize(PyVarObject *old, Py_ssize_t item_count) {
    Type *type = old->ob_base.type;
    PyVarObject *moved = (PyVarObject *)_PyObject_GC_NewVar(public_type(type), item_count);
    if (!moved) return NULL;
    memcpy(moved, old, type->basic_size + MIN(item_count, old->ob_size) * type->item_size);
    moved->ob_size = item_count;
    object_deallocate(space_of(type), old);
    if (is_heap_type(type)) object_release(&type->header);
    return &moved->ob_base;
}

API void _Py_NewReference(PyObject *object) { object->count = 1; }

API PyObject *PyObject_Init(PyObject *object, PyTypeObject *type) {
    if (!object) return to_c(raise_memory_error(current_thread));
    *object = (Object){1, runtime_type(type)};
    TALLY_REFERENCES(object, 1);
    if (type->tp_flags & TYPE_HEAP) object_retain(&type->ob_base.ob_base);
    return object;
}

API PyObject *PyObject_InitVar(PyVarObject *object, PyTypeObject *type, Py_ssize_t item_count) {
    if (object) object->ob_size = item_count;
    return PyObject_Init((PyObject *)object, type);
}

// Counting

API void _Py_Dealloc(PyObject *object) { object_destroy(object); }
API void Py_IncRef(PyObject *object) { retain(value_of(object)); }
API void Py_DecRef(PyObject *object) { release(value_of(object)); }
API void _Py_IncRef(PyObject *object) { object_retain(object); }
API void _Py_DecRef(PyObject *object) { object_release(object); }

// Destruction

void foreign_object_dispose(Object *object) {
    frames_bring_up_to_date();
    destructor deallocate = public_type_of(object)->tp_dealloc;
    if (!(object->type->flags & TYPE_COLLECTED)) {
        deallocate(object);
    } else if (destruction_enter(object)) {
        deallocate(object);
        destruction_leave();
    }
}

// The function above has seen to long chains already, so the trash can that these belong to is never needed.
API int _PyTrash_cond(PyObject *object, destructor deallocate) { return false; }
API int _PyTrash_begin(PyThreadState *t, PyObject *object) { return false; }
API void _PyTrash_end(PyThreadState *t) {}

API void PyObject_CallFinalizer(PyObject *object) { object_finalize(current_thread, object); }

// Gives -1 if the finaliser has brought the object back to life.
API int PyObject_CallFinalizerFromDealloc(PyObject *object) {
    object->count = 1;
    object_finalize(current_thread, object);
    return --object->count == 0 ? 0 : -1;
}

API void PyObject_ClearWeakRefs(PyObject *object) { weakrefs_notify(object); }

void PyObject_GC_Del(void *block) {
    Object *object = block;
    if (UNLIKELY(has_prefix(object) && (prefix_of(object)->marks & MARK_WEAKLY_REFERENCED))) weakrefs_notify(object);
    if (object->type->flags & TYPE_SHAPED) instance_clear(object);
    object_deallocate(space_of(object->type), object);
}

ALWAYS_INLINE Value *fields_of(PyObject *self, const TypeTable *table) {
    return (Value *)((char *)self + table->fields.offset);
}

// The tp_dealloc of a built-in type, which is the thunk's target.
static void serve_deallocate(PyObject *self) {
    const TypeTable *table = BOUND_TARGET(Type *)->table;
    if (!(self->type->flags & TYPE_FOREIGN_LAYOUT)) {
        object_destroy(self);
        return;
    }
    if (table->finalize && PyObject_CallFinalizerFromDealloc(self) < 0) return;
    weakrefs_notify(self);
    if (table->destroy) table->destroy(self);
    for (size_t i = 0; i < table->fields.count; i++) clear(&fields_of(self, table)[i]);
    public_type_of(self)->tp_free(self);
}

void class_deallocate(PyObject *self) {
    if (!(self->type->flags & TYPE_FOREIGN_LAYOUT)) {
        object_destroy(self);
        return;
    }
    if (self->type->table->finalize && PyObject_CallFinalizerFromDealloc(self) < 0) return;
    PyTypeObject *type = public_type_of(self), *base = type;
    weakrefs_notify(self);
    if (UNLIKELY(type->tp_del)) {
        type->tp_del(self);
        if (self->count > 0) return;
    }
    instance_clear(self);
    for (; base->tp_dealloc == class_deallocate; base = base->tp_base) members_clear(self, base->tp_members);
    if (type->tp_dictoffset > 0 && base->tp_dictoffset == 0) clear((Value *)((char *)self + type->tp_dictoffset));
    // The tp_dealloc of a heap type releases the instance's type itself.
    bool must_release = (type->tp_flags & TYPE_HEAP) && !(base->tp_flags & TYPE_HEAP);
    base->tp_dealloc(self);
    if (must_release) object_release(&type->ob_base.ob_base);
}

// The collector

API void PyObject_GC_Track(PyObject *object) {
    if (has_prefix(object) && prefix_of(object)->generation == GENERATION_UNTRACKED) object_track(object);
}

API void PyObject_GC_UnTrack(PyObject *object) { untracked(object); }
API int PyObject_GC_IsTracked(PyObject *object) {
    return foreign_object_is_collected(object) && is_tracked(value_of(object));
}

bool foreign_object_is_collected(const Object *object) {
    inquiry is_collected = public_type_of(object)->tp_is_gc;
    return !is_collected || is_collected((PyObject *)object);
}

API int PyObject_IS_GC(PyObject *object) { return has_prefix(object) && foreign_object_is_collected(object); }

API int PyObject_GC_IsFinalized(PyObject *object) {
    return has_prefix(object) && (prefix_of(object)->marks & MARK_FINALIZED);
}

// Goes on for as long as `function` answers true.
API void PyUnstable_GC_VisitObjects(int (*function)(PyObject *, void *), void *argument) {
    SCOPED_VECTOR ObjectVector objects = {0};
    if (!collector_list_objects(ALL_GENERATIONS, &objects)) abort_for_lack_of_memory();
    VECTOR_EACH(object, &objects) object_retain(*object);
    bool goes_on = true;
    VECTOR_EACH(object, &objects) {
        goes_on = goes_on && function(*object, argument);
        object_release(*object);
    }
}

// The collector has been shown these attributes before it asks the extension.
API int _PyObject_VisitManagedDict(PyObject *object, visitproc visit, void *argument) { return 0; }

API void _PyObject_ClearManagedDict(PyObject *object) {
    if (object->type->flags & TYPE_SHAPED) instance_clear(object);
}

typedef struct {
    Visitor *visitor;
    PyObject *type;  // Which has been visited already, until the extension visits it too.
} Relay;

static int relay_to_visitor(PyObject *object, void *argument) {
    Relay *relay = argument;
    if (object == relay->type) {
        relay->type = NULL;
    } else if (object && (page_of(object) || object->type)) {
        relay->visitor->visit(relay->visitor, object);
    }
    return 0;
}

void traverse_in_extension(traverseproc traverse, PyObject *self, Visitor *visitor) {
    Relay relay = {visitor, is_heap_type(self->type) ? &self->type->header : NULL};
    collector_is_in_extension = true;
    traverse(self, relay_to_visitor, &relay);
    collector_is_in_extension = false;
}

static void use_traverse(Object *self, Visitor *visitor) {
    traverse_in_extension(BOUND_TARGET(traverseproc), self, visitor);
}

typedef struct {
    Visitor visitor;
    visitproc visit;
    void *argument;
    int outcome;
} ForeignVisitor;

static void relay_to_extension(Visitor *visitor, Object *object) {
    ForeignVisitor *foreign = (ForeignVisitor *)visitor;
    if (foreign->outcome == 0) foreign->outcome = foreign->visit(object, foreign->argument);
}

static int serve_traverse(PyObject *self, visitproc function, void *argument) {
    const TypeTable *table = BOUND_TARGET(Type *)->table;
    ForeignVisitor foreign = {{relay_to_extension}, function, argument};
    if (table->traverse) table->traverse(self, &foreign.visitor);
    for (size_t i = 0; i < table->fields.count; i++) visit(&foreign.visitor, fields_of(self, table)[i]);
    return foreign.outcome;
}

static int serve_clear(PyObject *self) {
    const TypeTable *table = BOUND_TARGET(Type *)->table;
    if (table->clear) table->clear(self);
    for (size_t i = 0; i < table->fields.count; i++) clear(&fields_of(self, table)[i]);
    return 0;
}

static int traverse_nothing(PyObject *self, visitproc function, void *argument) { return 0; }

void lifetime_slots_fill(Type *type) {
    PyTypeObject *public = public_type(type);
    bool is_collected = type->flags & TYPE_COLLECTED;
    public->tp_alloc = PyType_GenericAlloc;
    public->tp_free = is_collected ? PyObject_GC_Del : PyObject_Free;
    if (is_heap_type(type)) {
        public->tp_dealloc = class_deallocate;
        public->tp_traverse = public->tp_base->tp_traverse ? public->tp_base->tp_traverse : traverse_nothing;
        public->tp_clear = public->tp_base->tp_clear;
        return;
    }
    public->tp_dealloc = thunk_bind(serve_deallocate, type, NULL);
    if (!is_collected) return;
    public->tp_traverse = thunk_bind(serve_traverse, type, NULL);
    public->tp_clear = thunk_bind(serve_clear, type, NULL);
}

void lifetime_entries_draw(Type *type) {
    const PyTypeObject *public = public_type(type);
    TypeTable *table = type->table;
    bool is_collected = type->flags & TYPE_COLLECTED;
    table->fields = (FieldRun){0};
    table->destroy = NULL;
    table->traverse = is_collected && public->tp_traverse ? thunk_bind(use_traverse, public->tp_traverse, NULL) : NULL;
    // It differs from the entry only by a result that means nothing.
    table->clear = is_collected ? (void *)public->tp_clear : NULL;
}
