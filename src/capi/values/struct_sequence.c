// Struct sequences. An extension's static ones are made just as the runtime's own are declared; the others are classes.
#include "object/struct_sequence.h"

#include <stdlib.h>

#include "capi/values/values.h"
#include "object/builtin_function.h"
#include "object/codec.h"
#include "object/dict.h"
#include "object/name.h"
#include "object/type/special.h"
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

static Value make_class(Thread *t, const PyStructSequence_Desc *description) {
    const char *dot = strrchr(description->name, '.');
    OWNED Value bases = TRY(TUPLE(t, value_of(&tuple_type)));
    OWNED Value namespace = TRY(dict_new(t));
    TRY(dict_set(t, namespace, NAME(__slots__), EMPTY_TUPLE));
    if (description->doc) TRY(dict_set_owned(t, namespace, "__doc__", str_from_c(t, description->doc)));
    Value module = dot ? str_decode(t, description->name, dot - description->name, NULL, NULL) : NAME(builtins);
    TRY(dict_set_owned(t, namespace, "__module__", module));
    OWNED Value class = TRY(class_new(t, dot ? dot + 1 : description->name, bases, namespace));
    Type *type = as_type(class);
    TRY(class_store(t, type, NAME(__slots__), VALUE_EMPTY));
    // Only the C name has the module in it.
    size_t size = strlen(description->name) + 1;
    as_heap_type(type)->owned_name = TRY_ALLOCATE(t, memory_allocate(size));
    type->name = memcpy(as_heap_type(type)->owned_name, description->name, size);
    return take(&class);
}

// Gives a new subclass of tuple the operations of a struct sequence, as if it were a native type that declared them.
static Value take_over(Thread *t, Type *type, const PyStructSequence_Desc *description) {
    TypeTable *table = NULL;
    TRY(make_table(t, description, &table));
    TypeTable own = *table;
    *table = *type->table;
    free(type->table);
    type->table = table;
    table->traverse = own.traverse;
    table->destroy = own.destroy;
    table->repr = own.repr;
    table->constructor = own.constructor;
    table->constructor_signature = NULL;
    table->create = NULL;
    table_mark_own(table, ENTRY(repr));
    table_mark_own(table, ENTRY(create));
    type->flags = (type->flags & ~TYPE_SUBCLASSABLE) | TYPE_FOREIGN;
    table->original = TRY_ALLOCATE(t, malloc(sizeof *table));
    *table->original = *table;
    table->original->original = NULL;
    public_slots_update(type, ENTRY(repr));
    public_slots_update(type, ENTRY(create));
    return VALUE_NONE;
}

static Value fill_dict(Thread *t, Type *type) {
    type_modified(type);
    TRY(dict_set_owned(t, type->dict, "__new__",
                       builtin_function_new(t, &native_new_method, value_of(type), VALUE_EMPTY)));
    TRY(dict_set_owned(t, type->dict, "__reduce__", method_descriptor_new(t, type, struct_sequence_methods)));
    TRY(special_methods_add_wrappers(t, type, type->dict));
    return struct_sequence_populate(t, type, type->dict);
}

API PyObject *PyStructSequence_NewType(const PyStructSequence_Desc *description) {
    Thread *t = current_thread;
    OWNED Value class = TRY_OR(NULL, make_class(t, description));
    TRY_OR(NULL, take_over(t, as_type(class), description));
    TRY_OR(NULL, fill_dict(t, as_type(class)));
    return to_c(take(&class));
}

API PyObject *PyStructSequence_New(Type *type) {
    return born_exposed(TRY_OR(NULL, struct_sequence_new(current_thread, type)));
}

API PyObject *PyStructSequence_GetItem(Tuple *sequence, Py_ssize_t index) { return lend(&sequence->items[index]); }
API void PyStructSequence_SetItem(Tuple *sequence, Py_ssize_t index, PyObject *stolen) {
    sequence->items[index] = value_of(stolen);
}
