// Types. A Type has 3.12's public layout; the runtime dispatches through the TypeTable that hangs from it.
//
// A built-in type is static data, declared with STATIC_TYPE. Start-up, or the import of its module, fills the gaps in
// its table from its base's; its dict, bases and MRO are made when something first asks for them.
#pragma once
#include "object/native.h"
#include "object/value.h"

// In the order of BINARY_OP's argument.
typedef enum {
    OP_ADD,
    OP_AND,
    OP_FLOOR_DIVIDE,
    OP_LEFT_SHIFT,
    OP_MATRIX_MULTIPLY,
    OP_MULTIPLY,
    OP_REMAINDER,
    OP_OR,
    OP_POWER,
    OP_RIGHT_SHIFT,
    OP_SUBTRACT,
    OP_TRUE_DIVIDE,
    OP_XOR,
    OP_DIVMOD,  // Has no symbol and no in-place form.
    BINARY_OP_COUNT,
} BinaryOp;

typedef enum { OP_NEGATIVE, OP_POSITIVE, OP_INVERT, OP_ABSOLUTE, UNARY_OP_COUNT } UnaryOp;
typedef enum { OP_LESS, OP_LESS_EQUAL, OP_EQUAL, OP_NOT_EQUAL, OP_GREATER, OP_GREATER_EQUAL } CompareOp;

// Shown each reference that an object owns. It accepts any word, so no field needs testing first.
typedef struct Visitor Visitor;
struct Visitor {
    void (*visit)(Visitor *visitor, Object *object);
    void (*visit_number)(Visitor *visitor, Value number);  // For immediates. The collector has none.
};
ALWAYS_INLINE void visit(Visitor *visitor, Value v) {
    if (is_object(v)) {
        visitor->visit(visitor, as_object(v));
    } else if (UNLIKELY(visitor->visit_number) && (v.bits & TAG_NUMBER_MASK)) {
        visitor->visit_number(visitor, v);
    }
}

typedef struct BufferView BufferView;
typedef Value UnaryFunction(Thread *t, Value self);
typedef Value BinaryFunction(Thread *t, Value left, Value right);
// `values` holds `count` positional arguments and then one for each of `names`, a tuple or VALUE_EMPTY.
typedef Value VectorFunction(Thread *t, Value self, const Value *values, size_t count, Value names);

// A run of Value fields that an object owns: FIELDS(Method, function, self).
typedef struct {
    uint16_t offset, count;
} FieldRun;
#define FIELDS(structure, first, last) \
    { offsetof(structure, first), (offsetof(structure, last) - offsetof(structure, first)) / sizeof(Value) + 1 }

// What a type can do. A missing entry is inherited. Each operation also appears in the type's dict
// under its special name, and a class that defines the name gets an entry that calls it.
typedef struct TypeTable {
    // Most types need only name their `fields`, which are traversed, cleared to break a cycle, and
    // released at the end, with no code. The functions below see to whatever else the object owns.
    FieldRun fields;
    void (*traverse)(Object *self, Visitor *visitor);
    void (*clear)(Object *self);    // Drops references to break a cycle; the object must stay usable.
    void (*destroy)(Object *self);  // Releases what it owns, but not the object's own memory.
    // Follows the finaliser, even a subclass's, each time that the object is about to die. It may resurrect too.
    void (*wind_up)(Thread *t, Value self);
    void (*finalize)(Thread *t, Value self);  // __del__: runs once, first, and may resurrect.
    // For the hottest types, and never inherited: does all of object_destroy for an exact instance.
    void (*dispose)(Object *self);

    // __new__ (whose `self` is the class) and __init__, declared like methods: "list(iterable=(), /)".
    // A type with no constructor of its own or from a base other than object cannot be instantiated.
    Method constructor, initializer;
    VectorFunction *create, *initialize;  // The same two, for a type that takes its arguments unparsed.
    VectorFunction *construct;            // Optional, and never inherited: calling exactly this type, in one step.

    const Method *methods;
    const Getter *getters;
    const Member *members;
    // Adds anything else to the type's dict, when that is made.
    Value (*populate)(Thread *t, Type *type, Value dict);

    UnaryFunction *repr, *str;
    Value (*hash)(Thread *t, Value self, Hash *result);  // A type with `compare` but no `hash` is unhashable.
    Value (*compare)(Thread *t, Value self, Value other, CompareOp op);
    VectorFunction *call;

    // In every `set_` function, and in `descriptor_set`, a value of VALUE_EMPTY deletes.
    Value (*get_attribute)(Thread *t, Value self, Value name);
    Value (*set_attribute)(Thread *t, Value self, Value name, Value value);
    Value (*descriptor_get)(Thread *t, Value self, Value instance, Value owner);  // Either may be VALUE_EMPTY.
    Value (*descriptor_set)(Thread *t, Value self, Value instance, Value value);

    UnaryFunction *iter;
    UnaryFunction *next;  // Ends with VALUE_EXHAUSTED, or by raising StopIteration.
    // May be NULL. Like `next`, for `await`: it says that the iterator has returned instead of raising StopIteration.
    Value (*next_or_result)(Thread *t, Value self, bool *is_result);
    // May be NULL, and is not for subclasses. Appends all that `next` would give to a list, and raises as that would.
    BinaryFunction *pour;
    UnaryFunction *await, *async_iter, *async_next;

    // Either operand may be the one of this type; the answer for a stranger is NotImplemented.
    BinaryFunction *binary[BINARY_OP_COUNT];
    BinaryFunction *in_place[BINARY_OP_COUNT];
    Value (*power_modulo)(Thread *t, Value base, Value exponent, Value modulus);
    UnaryFunction *unary[UNARY_OP_COUNT];
    UnaryFunction *truth, *to_int, *to_float, *to_index;

    // A sequence's + and *, tried only after the number operations of both operands.
    BinaryFunction *concatenate, *concatenate_in_place;
    Value (*repeat)(Thread *t, Value self, ssize_t times);
    Value (*repeat_in_place)(Thread *t, Value self, ssize_t times);
    Value (*length)(Thread *t, Value self, ssize_t *result);
    BinaryFunction *get_item;
    Value (*set_item)(Thread *t, Value self, Value key, Value value);
    BinaryFunction *contains;
    bool is_only_mapping;  // Its get_item takes keys, so it is neither iterated nor reversed by index.

    Value (*get_buffer)(Thread *t, Value self, BufferView *view, int flags);
    void (*release_buffer)(Value self, BufferView *view);

    // The rest is filled in at run time.
    struct Shape **shapes;  // Indexed by an instance's Prefix.shape.
    uint32_t shape_count;
    uint32_t root_shape;     // What a new instance starts with,
    uint32_t instance_size;  // and its size from the header on, inline slots included; zero until the first is made.
    uint32_t widest_shape;   // The most attributes that any instance has had.
    // The __slots__ of a class and of its bases, which lie side by side after the fields of the native base.
    uint32_t slot_offset, slot_count;
    uint64_t ancestry;        // The ancestry_bit of each class in the MRO.
    uint64_t own_entries[2];  // Which entries a static type declared, as against inherited.
    const Signature *constructor_signature, *initializer_signature;
    struct TypeTable *original;  // For a foreign type that can be changed, its table as it was at first; or else NULL.
    bool is_shared;              // By classes that have had no instance (type/sharing.c).
} TypeTable;

// The public bits have 3.12's values; ours lie above them.
enum {
    TYPE_STATIC_BUILTIN = 1 << 1,
    TYPE_MANAGED_WEAKREF = 1 << 3,
    TYPE_SHAPED = 1 << 4,    // Instances keep their attributes by shape (instance.h).
    TYPE_SEQUENCE = 1 << 5,  // These two are for `match`.
    TYPE_MAPPING = 1 << 6,
    TYPE_NOT_INSTANTIABLE = 1 << 7,
    TYPE_IMMUTABLE = 1 << 8,
    TYPE_HEAP = 1 << 9,
    TYPE_SUBCLASSABLE = 1 << 10,
    TYPE_READY = 1 << 12,
    TYPE_COLLECTED = 1 << 14,          // Instances have a Prefix and may be part of a cycle.
    TYPE_METHOD_DESCRIPTOR = 1 << 17,  // Binding an instance and calling is the same as passing `self` first.
    TYPE_ABSTRACT = 1 << 20,
    TYPE_MATCHES_SELF = 1 << 22,
    TYPE_INT_SUBCLASS = 1 << 24,
    TYPE_LIST_SUBCLASS = 1 << 25,
    TYPE_TUPLE_SUBCLASS = 1 << 26,
    TYPE_BYTES_SUBCLASS = 1 << 27,
    TYPE_STR_SUBCLASS = 1 << 28,
    TYPE_DICT_SUBCLASS = 1 << 29,
    TYPE_EXCEPTION_SUBCLASS = 1 << 30,
};
#define TYPE_TYPE_SUBCLASS (1UL << 31)
#define TYPE_WEAKLY_REFERABLE (1UL << 32)  // Needs TYPE_COLLECTED, for the mark, unless it is foreign.
#define TYPE_FLOAT_SUBCLASS (1UL << 33)
#define TYPE_MODULE_SUBCLASS (1UL << 34)
#define TYPE_MAY_CLAIM_CLASS (1UL << 35)  // An instance's __class__ may be other than its type.
#define TYPE_CHECKS_PLAINLY (1UL << 36)   // A metaclass whose __instancecheck__ and __subclasscheck__ are type's.
#define TYPE_UNVERSIONED (1UL << 37)      // Its MRO has a class that is no base, whose changes it would not hear of.
// For binary extensions.
#define TYPE_FOREIGN (1UL << 40)         // An extension defined it, and its table was drawn from its public slots.
#define TYPE_FOREIGN_LAYOUT (1UL << 41)  // It or a base is foreign, so its public slots make and free its instances.
#define TYPE_EXPOSABLE (1UL << 42)       // An instance needs work before an extension may see it.

struct Type {
    Object header;
    ssize_t public_size;
    const char *name;  // With its module, for a static type outside builtins: "collections.deque".
    ssize_t basic_size, item_size;
    void *public_slots[15];
    unsigned long flags;
    const char *doc;
    void *public_traversal[3];
    ssize_t weak_list_offset;
    void *public_members[5];
    Type *base;  // For a static type, NULL stands for object until start-up.
    Value dict;
    void *public_descriptors[2];
    ssize_t dict_offset;  // Where instances hold an ordinary dict, if it is positive.
    void *public_allocation[5];
    Value bases, mro;
    TypeTable *table;
    void *subclasses;
    void *public_weak_list, *public_delete;
    // Proves to a cache that lookups on this type answer as they did. Never reused; zero means none yet.
    uint32_t version;
    void *public_tail[3];
};
PUBLIC_OFFSET(Type, name, 24);
PUBLIC_OFFSET(Type, flags, 168);
PUBLIC_OFFSET(Type, weak_list_offset, 208);
PUBLIC_OFFSET(Type, base, 256);
PUBLIC_OFFSET(Type, dict_offset, 288);
PUBLIC_OFFSET(Type, bases, 336);
PUBLIC_OFFSET(Type, table, 352);
PUBLIC_OFFSET(Type, version, 384);
PUBLIC_SIZE(Type, 416);

// The build numbers some folders of modules, whose types are completed only when one of those modules is imported.
enum { START_UP_GROUP = 0, EVERY_GROUP = -1 };
#ifndef TYPE_GROUP
#define TYPE_GROUP START_UP_GROUP
#endif

typedef struct {
    Type *type;
    int group;
} TypeEntry;

// Defines a built-in type and enrols it to be completed:
//
//     STATIC_TYPE(cell_type, .name = "cell", .basic_size = sizeof(Cell), .flags = TYPE_COLLECTED, .doc = "...",
//                 .table = &cell_table);
#define STATIC_TYPE(variable, ...)                                              \
    ALIASED Type variable = {.header = STATIC_HEADER(&type_type), __VA_ARGS__}; \
    static const TypeEntry variable##_entry                                     \
        __attribute__((used, section("imugi_types"), aligned(sizeof(TypeEntry)))) = {&variable, TYPE_GROUP}

extern Type object_type, type_type, none_type, bool_type;

ALWAYS_INLINE Type *as_type(Value v) { return AS(Type, v); }
ALWAYS_INLINE const TypeTable *table_of(Value v) { return type_of(v)->table; }
ALWAYS_INLINE const char *type_name_of(Value v) { return type_of(v)->name; }
ALWAYS_INLINE bool has_type_flag(Value v, unsigned long flag) { return type_of(v)->flags & flag; }
ALWAYS_INLINE bool is_type(Value v) { return has_type_flag(v, TYPE_TYPE_SUBCLASS); }

// One of 64 bits, picked by address. Most tests for a subtype fail, and this lets them do so without a search.
ALWAYS_INLINE uint64_t ancestry_bit(const Type *type) {
    enum { INDEX_BITS = 6 };
    return UINT64_C(1) << ((uintptr_t)type * GOLDEN_MULTIPLIER >> (UINT64_BITS - INDEX_BITS));
}
bool type_search_ancestors(const Type *type, const Type *base);

// By the MRO alone: these two run no Python code.
ALWAYS_INLINE bool type_is_subtype(const Type *type, const Type *base) {
    return (type->table->ancestry & ancestry_bit(base)) && type_search_ancestors(type, base);
}

ALWAYS_INLINE bool is_instance_of(Value v, const Type *type) {
    return type_of(v) == type || type_is_subtype(type_of(v), type);
}

// Completes the tables of START_UP_GROUP. It comes first at start-up, and makes no object.
void types_initialize(void);
void types_complete_group(int group);
// What the MRO holds under the str `name`, borrowed; or VALUE_EMPTY. Cached, and never raises.
Value type_lookup(Type *type, Value name);
// The type's dict, borrowed, and made first if need be.
Value type_dict(Thread *t, Type *type);
// Gives the type a version if it has none. Zero if it cannot have one, and so cannot be cached.
uint32_t type_version(Type *type);
// The same, and the second function will probably find the type by it for as long as it lasts; or else gives NULL.
uint32_t type_recallable_version(Type *type);
Type *type_with_version(uint32_t version);
// To be called when the type's dict or bases have changed: it and its subclasses lose their versions.
void type_modified(Type *type);

// __name__, __qualname__ and __module__.
Value type_short_name(Thread *t, Type *type);
Value type_qualified_name(Thread *t, Type *type);
Value type_module_name(Thread *t, Type *type);
// The most derived of `metaclass` and the types of `bases`, a tuple; borrowed.
Value type_choose_metaclass(Thread *t, Type *metaclass, Value bases);
// To be called before anything is written to the class's table. False if memory ran out.
bool class_own_table(Type *type);
// The classes that name `type` as a base, as a new list.
Value type_subclasses(Thread *t, Type *type);
// Sets the flags of `mask` to `flags` in a class and in all classes derived from it, immutable ones aside.
void type_spread_flags(Type *type, unsigned long mask, unsigned long flags);
// The __new__ and __init__ that `table` holds, however it declares them.
Value table_create(Thread *t, TypeTable *table, Value type, const Value *values, size_t count, Value names);
Value table_initialize(Thread *t, TypeTable *table, Value self, const Value *values, size_t count, Value names);
// The `create` of a type whose instances start out zeroed. It leaves the arguments to __init__.
Value type_create_zeroed(Thread *t, Value type, const Value *values, size_t count, Value names);
// The `call` of `type`: __new__, then __init__.
Value type_call(Thread *t, Value type, const Value *values, size_t count, Value names);
// Whether calling the class comes down to object.__new__ followed by __init__. Holds as long as its version does.
bool type_has_plain_construction(Type *type);
// A private `name` as it stands inside a class: `__x` becomes `_Class__x`. `class_name` may be VALUE_EMPTY.
Value name_mangle(Thread *t, Value class_name, Value name);
// A class as the class statement makes one: `bases` is a tuple and `namespace` a dict.
Value class_new(Thread *t, const char *name, Value bases, Value namespace);
