// What the files that implement types share.
#pragma once
#include "object/builtin_function.h"
#include "object/type/calling.h"

// A type's direct subclasses form a ring, in the order of their creation. `Type.subclasses` points at the first link.
typedef struct SubclassLink {
    Type *base, *subclass;
    struct SubclassLink *previous, *next;
} SubclassLink;

// A class that was made at run time. The Members of its __slots__ follow the fields of its metaclass.
typedef struct {
    Type type;
    void *public_operations[55];
    Value name;
    Value slot_names;  // A sorted tuple, or VALUE_EMPTY if the class has no __slots__.
    Value qualified_name;
    SubclassLink *links;  // One for each base, ending with a zeroed one; NULL while the class is in no ring.
    // These two are for an extension's type, whose name and doc come from memory_allocate.
    Value module;
    char *owned_name;
    void *public_extras[2];
} HeapType;
PUBLIC_OFFSET(HeapType, name, 856);
PUBLIC_OFFSET(HeapType, qualified_name, 872);
PUBLIC_SIZE(HeapType, 920);

ALWAYS_INLINE HeapType *as_heap_type(const Type *type) { return (HeapType *)type; }
ALWAYS_INLINE bool is_heap_type(const Type *type) { return type->flags & TYPE_HEAP; }

// The flags that a type takes from the base that gives it its layout.
#define INHERITED_FLAGS                                                                                               \
    (TYPE_SHAPED | TYPE_MANAGED_WEAKREF | TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE | TYPE_MATCHES_SELF |                \
     TYPE_INT_SUBCLASS | TYPE_LIST_SUBCLASS | TYPE_TUPLE_SUBCLASS | TYPE_BYTES_SUBCLASS | TYPE_STR_SUBCLASS |         \
     TYPE_DICT_SUBCLASS | TYPE_EXCEPTION_SUBCLASS | TYPE_TYPE_SUBCLASS | TYPE_FLOAT_SUBCLASS | TYPE_MODULE_SUBCLASS | \
     TYPE_FOREIGN_LAYOUT)
#define COLLECTION_FLAGS (TYPE_SEQUENCE | TYPE_MAPPING)

// The nearest of `type` and its bases that is written in C.
ALWAYS_INLINE Type *type_native_base(Type *type) {
    while ((type->flags & (TYPE_HEAP | TYPE_FOREIGN)) == TYPE_HEAP) type = type->base;
    return type;
}

// The entries that such a type was given, whatever has been assigned to it since.
ALWAYS_INLINE TypeTable *declared_table(const Type *type) {
    return UNLIKELY(type->table->original) ? type->table->original : type->table;
}

// static.c

// What start-up does to each static type: fills the gaps in its table and flags from its base.
void static_type_complete(Type *type);
// Makes the dict, bases and MRO of a static type that lacks them.
Value type_prepare(Thread *t, Type *type);
// Appends the static types that have `base` as theirs.
Value static_subclasses_append(Thread *t, Type *base, Value list);

// lookup.c

void subclass_link_insert(SubclassLink *link, Type *base, Type *subclass);
// Enters a class in the rings of its bases, and takes it out of any others. Nothing changes if this fails.
Value class_link(Thread *t, Type *type);
void class_unlink(Type *type);

// The body must not make or free a class.
#define FOR_EACH_SUBCLASS(link, type) \
    for (SubclassLink *link = (type)->subclasses; link; link = link->next == (type)->subclasses ? NULL : link->next)

// mro.c

// type.mro(), as a tuple.
Value mro_linearize(Thread *t, Type *type);
// Gives the class the MRO that its metaclass chooses. False if that code changed the MRO itself, which then stands.
Value mro_update(Thread *t, Type *type);
// The setter of __bases__, once the class is known to be mutable.
Value class_set_bases(Thread *t, Type *type, Value bases);

// layout.c

// What 3.12 shows as __dictoffset__ and __weakrefoffset__ when those live outside the instance's fields.
enum { MANAGED_DICT_OFFSET = -1, MANAGED_WEAK_LIST_OFFSET = -32 };

// The nearest of `type` and its bases that adds to the fields of its instances.
Type *layout_owner(Type *type);
// Whether `base` is `type`, or one of the bases that give it its layout.
bool layout_extends(const Type *type, const Type *base);
// The one of `bases` whose layout includes all the others', borrowed.
Value layout_choose_base(Thread *t, Value bases);

// What a class adds to the instances of its base.
typedef struct {
    Value slot_names;  // Owned; as in HeapType.
    bool adds_dict, adds_weak_references;
} Additions;
// Reads __slots__, if the class's `dict` has it.
Value layout_plan(Thread *t, Value name, Value bases, Type *base, Value dict, Additions *additions);
// Sets the class's sizes and flags, and enters the descriptors in its dict.
Value layout_apply(Thread *t, Type *type, const Additions *additions);
// Raises unless an instance of `old` can become one of `new`; `attribute` is for the message.
Value layout_check_change(Thread *t, Type *old, Type *new, const char *attribute);

// class.c

// The entries of `base`, without what describes that type alone; or NULL.
TypeTable *table_derive(const Type *base, const Type *type);
// Lets a class that is complete share its table, if it can.
void class_share_table(Type *type);
// What its table's `ancestry` would be if it had its own.
uint64_t type_ancestry(const Type *type);
// type.__new__
Value class_create(Thread *t, Value metaclass, const Value *values, size_t count, Value names);
Value class_set_name(Thread *t, Type *type, Value name);
void class_traverse(Object *self, Visitor *visitor);
void class_clear(Object *self);
void class_destroy(Object *self);

// construction.c

ALWAYS_INLINE bool tables_create_alike(const TypeTable *first, const TypeTable *second) {
    return first->create == second->create && first->constructor.function == second->constructor.function;
}

// What a static type's dict holds as __new__, bound to that type.
extern const Method native_new_method;
Value object_create(Thread *t, Value self, const Value *values, size_t count, Value names);
Value object_initialize(Thread *t, Value self, const Value *values, size_t count, Value names);

// metatype.c and getters.c

Value type_get_attribute(Thread *t, Value self, Value name);
// The same, with VALUE_EMPTY for a name that is nowhere to be found.
Value type_find_attribute(Thread *t, Value self, Value name);
COLD Value raise_no_class_attribute(Thread *t, Value self, Value name);
// Sets the interned `name` in a class's own dict, or deletes it. False if it was not there to be deleted.
Value class_store(Thread *t, Type *type, Value name, Value value);
// As a repr shows it: "int", or "module.Outer.Inner".
Value type_display_name(Thread *t, Type *type);
extern const Getter type_getters[];

// object.c and reduce.c

// Adds to `names`, a dict, the attributes of a class and of its bases.
Value class_collect_names(Thread *t, Value names, Value type);
Value object_reduce(Thread *t, Value self, const Arg *args);
Value object_reduce_ex(Thread *t, Value self, const Arg *args);
Value object_get_state(Thread *t, Value self, const Arg *args);

// subtype.c: the checks that `type` makes, with no hook.

Value instance_check_plainly(Thread *t, Value v, Value base);
Value subclass_check_plainly(Thread *t, Value derived, Value base);
