// Struct sequences. An extension's are made just as the runtime's own are declared, so they last for good.
#include "object/struct_sequence.h"

#include <stdlib.h>

#include "capi/values/values.h"
#include "object/type/internal.h"
#include "object/upcalls.h"

typedef struct {
    const char *name, *doc;
    const StructField *fields;  // Ends with one whose name is NULL.
    int visible_count;
} PyStructSequence_Desc;

API const char *const PyStructSequence_UnnamedField = "unnamed field";

static Value make_table(Thread *t, const PyStructSequence_Desc *description, TypeTable **result) {
    size_t count = 0;
    while (description->fields[count].name) count++;
    StructSequenceTable *table =
        TRY_ALLOCATE(t, calloc(1, sizeof *table + count * (sizeof(StructField) + sizeof(Member))));
    StructField *fields = (StructField *)(table + 1);
    for (size_t i = 0; i < count; i++) {
        fields[i] = description->fields[i];
        if (fields[i].name == PyStructSequence_UnnamedField) fields[i].name = NULL;
    }
    *table = (StructSequenceTable){
        {STRUCT_SEQUENCE_OPERATIONS}, fields, count, description->visible_count, (Member *)(fields + count)};
    *result = &table->table;
    return VALUE_NONE;
}

static Value declare(Thread *t, Type *type, const PyStructSequence_Desc *description) {
    if (type->header.count != 0) return raise_bad_internal_call(t);
    TypeTable *table = NULL;
    TRY(make_table(t, description, &table));
    *type = (Type){STATIC_HEADER(&type_type), .name = description->name, .doc = description->doc,
                   STRUCT_SEQUENCE_LAYOUT(0), .table = table};
    static_type_complete(type);
    public_slots_fill(type);
    return type_prepare(t, type);
}

API int PyStructSequence_InitType2(Type *type, const PyStructSequence_Desc *description) {
    return status_to_c(declare(current_thread, type, description));
}

API void PyStructSequence_InitType(Type *type, const PyStructSequence_Desc *description) {
    PyStructSequence_InitType2(type, description);
}

API Type *PyStructSequence_NewType(const PyStructSequence_Desc *description) {
    // The description need not outlive this call, so its name is kept after the type.
    size_t name_size = strlen(description->name) + 1;
    Type *type = calloc(1, sizeof *type + name_size);
    if (!type) return (Type *)to_c(raise_memory_error(current_thread));
    PyStructSequence_Desc lasting = *description;
    lasting.name = memcpy(type + 1, description->name, name_size);
    return PyStructSequence_InitType2(type, &lasting) == 0 ? type : NULL;
}

API PyObject *PyStructSequence_New(Type *type) {
    return born_exposed(TRY_OR(NULL, struct_sequence_new(current_thread, type)));
}

API PyObject *PyStructSequence_GetItem(Tuple *sequence, Py_ssize_t index) { return lend(&sequence->items[index]); }
API void PyStructSequence_SetItem(Tuple *sequence, Py_ssize_t index, PyObject *stolen) {
    sequence->items[index] = value_of(stolen);
}
