// A type's two faces: the public slots that extensions read and fill, and the table that the runtime dispatches
// through. A foreign type's table is drawn from its slots; any other type's slots are drawn from its table.
#pragma once
#include "capi/boundary.h"

// The five groups of slots that a type points to, as they lie within a heap type.
typedef struct {
    PyAsyncMethods async;
    PyNumberMethods number;
    PyMappingMethods mapping;
    PySequenceMethods sequence;
    PyBufferProcs buffer;
} Suites;

// Where a slot is: in the type itself if `suite` is zero, or else in the group that the type points to at that offset.
typedef struct {
    uint16_t suite, offset;
} SlotPlace;

#define IN_TYPE(name) \
    { 0, offsetof(PyTypeObject, name) }
#define IN_ASYNC(name) \
    { offsetof(PyTypeObject, tp_as_async), offsetof(PyAsyncMethods, name) }
#define IN_NUMBER(name) \
    { offsetof(PyTypeObject, tp_as_number), offsetof(PyNumberMethods, name) }
#define IN_MAPPING(name) \
    { offsetof(PyTypeObject, tp_as_mapping), offsetof(PyMappingMethods, name) }
#define IN_SEQUENCE(name) \
    { offsetof(PyTypeObject, tp_as_sequence), offsetof(PySequenceMethods, name) }
#define IN_BUFFER(name) \
    { offsetof(PyTypeObject, tp_as_buffer), offsetof(PyBufferProcs, name) }

// NULL if the type lacks the group.
ALWAYS_INLINE void **slot_address(const PyTypeObject *type, SlotPlace place) {
    char *holder = place.suite ? *(char **)((char *)type + place.suite) : (char *)type;
    return holder ? (void **)(holder + place.offset) : NULL;
}

ALWAYS_INLINE void *slot_read(const PyTypeObject *type, SlotPlace place) {
    void **address = slot_address(type, place);
    return address ? *address : NULL;
}

// Points a heap type at the groups that lie within it, unless it has others.
void suites_attach(PyTypeObject *type);
// public_slots_fill, for `type` and all that derive from it.
Value public_slots_fill_family(Thread *t, Type *type);
// Sets a foreign type's entries from its slots. `are_own` says that it has inherited none yet.
void table_draw_from_slots(Type *type, bool are_own);
// Whether instances need work before C may see them.
void type_note_exposure(Type *type);
