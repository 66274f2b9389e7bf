// Special methods and the entries of a TypeTable are two faces of one thing, and special.c lists the pairs. A static
// type's entries appear in its dict as slot wrappers (wrappers.c). A class whose MRO holds anything else under a
// special name gets a dispatcher for its entry, which looks the name up and calls it (dispatch.c).
#pragma once
#include "object/descriptor.h"
#include "object/type/internal.h"

// Any entry, to be cast back to its own type before it is called.
typedef void (*Entry)(void);
#define ENTRY(field) offsetof(TypeTable, field)

ALWAYS_INLINE Entry table_entry(const TypeTable *table, size_t offset) {
    Entry entry;
    memcpy(&entry, (const char *)table + offset, sizeof entry);
    return entry;
}

ALWAYS_INLINE void table_set_entry(TypeTable *table, size_t offset, Entry entry) {
    memcpy((char *)table + offset, &entry, sizeof entry);
}

_Static_assert(ENTRY(release_buffer) / sizeof(Entry) < 128, "own_entries has a bit for each entry");

ALWAYS_INLINE void table_mark_own(TypeTable *table, size_t offset) {
    size_t index = offset / sizeof(Entry);
    table->own_entries[index / UINT64_BITS] |= UINT64_C(1) << index % UINT64_BITS;
}

// Whether a static type's dict shows this entry.
bool type_declares(const Type *type, size_t offset);

// How a wrapper passes its arguments to the entry, and what it makes of the result.
typedef enum {
    WRAP_NONE,  // The name has no wrapper for this entry.
    // With no argument:
    WRAP_UNARY,
    WRAP_NEXT,
    WRAP_HASH,
    WRAP_LENGTH,
    WRAP_FINALIZE,
    // With one:
    WRAP_BINARY,
    WRAP_REFLECTED,
    WRAP_COMPARE,
    WRAP_REPEAT,
    WRAP_GET_ATTRIBUTE,
    WRAP_DELETE_ATTRIBUTE,
    WRAP_DELETE,
    WRAP_GET_BUFFER,
    WRAP_RELEASE_BUFFER,
    // With one or two:
    WRAP_POWER,
    WRAP_REFLECTED_POWER,
    WRAP_DESCRIPTOR_GET,
    // With two:
    WRAP_SET_ATTRIBUTE,
    WRAP_SET,
    // With any:
    WRAP_CALL,
    WRAP_INITIALIZE,
    WRAP_FOREIGN,  // An extension has made the wrapper, which stands for no entry.
} Wrapping;

typedef struct SpecialMethod {
    Value name;
    uint16_t offset;  // Of the entry. The rows of one entry are adjacent.
    uint8_t wrapping;
    Entry dispatcher;  // NULL if a class that defines the name does without this entry.
    CompareOp op;      // For WRAP_COMPARE.
    const char *doc;
} SpecialMethod;
// Cython gives a slot wrapper a copy of its row, with another doc.
PUBLIC_OFFSET(SpecialMethod, doc, 32);

// The names of the operators' methods.
extern Value binary_names[BINARY_OP_COUNT], reflected_names[BINARY_OP_COUNT], in_place_names[BINARY_OP_COUNT];
extern Value comparison_names[OP_GREATER_EQUAL + 1];

void special_methods_initialize(void);
Value special_methods_add_wrappers(Thread *t, Type *type, Value dict);
// Fills the table of a new class, which starts as a copy of its base's.
void special_methods_adopt(Type *type);
// Sets the flags and the rest that follow from a type's entries, and from the few names that have none.
void special_methods_conclude(Type *type);
// Brings the tables of a class and its subclasses up to date after a change to the interned `name`, or to the MRO if
// that is VALUE_EMPTY. False if memory ran out, which leaves some that have no instances as they were.
bool special_methods_update(Type *type, Value name);
// Whether the table gets attributes in one of the built-in ways, all of which heed the class's descriptors.
bool attributes_are_plain(const TypeTable *table);

Value slot_wrapper_new(Thread *t, Type *owner, const SpecialMethod *special);

// Dispatchers

// Identifier, operator, the three names, and the symbol.
#define ARITHMETIC_METHODS(X)                                                                            \
    X(add, OP_ADD, NAME(__add__), NAME(__radd__), NAME(__iadd__), "+")                                   \
    X(subtract, OP_SUBTRACT, NAME(__sub__), NAME(__rsub__), NAME(__isub__), "-")                         \
    X(multiply, OP_MULTIPLY, NAME(__mul__), NAME(__rmul__), NAME(__imul__), "*")                         \
    X(remainder, OP_REMAINDER, NAME(__mod__), NAME(__rmod__), NAME(__imod__), "%")                       \
    X(power, OP_POWER, NAME(__pow__), NAME(__rpow__), NAME(__ipow__), "**")                              \
    X(left_shift, OP_LEFT_SHIFT, NAME(__lshift__), NAME(__rlshift__), NAME(__ilshift__), "<<")           \
    X(right_shift, OP_RIGHT_SHIFT, NAME(__rshift__), NAME(__rrshift__), NAME(__irshift__), ">>")         \
    X(bit_and, OP_AND, NAME(__and__), NAME(__rand__), NAME(__iand__), "&")                               \
    X(bit_xor, OP_XOR, NAME(__xor__), NAME(__rxor__), NAME(__ixor__), "^")                               \
    X(bit_or, OP_OR, NAME(__or__), NAME(__ror__), NAME(__ior__), "|")                                    \
    X(floor_divide, OP_FLOOR_DIVIDE, NAME(__floordiv__), NAME(__rfloordiv__), NAME(__ifloordiv__), "//") \
    X(true_divide, OP_TRUE_DIVIDE, NAME(__truediv__), NAME(__rtruediv__), NAME(__itruediv__), "/")       \
    X(matrix_multiply, OP_MATRIX_MULTIPLY, NAME(__matmul__), NAME(__rmatmul__), NAME(__imatmul__), "@")

// Identifier, name, entry and doc of the methods that take no argument and whose result needs no check here.
#define UNARY_METHODS(X)                                                                   \
    X(repr, NAME(__repr__), repr, "Give repr(self).")                                      \
    X(str, NAME(__str__), str, "Give str(self).")                                          \
    X(await, NAME(__await__), await, "Give the iterator that an await expression drives.") \
    X(async_iter, NAME(__aiter__), async_iter, "Give aiter(self).")                        \
    X(async_next, NAME(__anext__), async_next, "Give an awaitable for the next item.")     \
    X(negative, NAME(__neg__), unary[OP_NEGATIVE], "Give -self.")                          \
    X(positive, NAME(__pos__), unary[OP_POSITIVE], "Give +self.")                          \
    X(absolute, NAME(__abs__), unary[OP_ABSOLUTE], "Give abs(self).")                      \
    X(invert, NAME(__invert__), unary[OP_INVERT], "Give ~self.")                           \
    X(to_int, NAME(__int__), to_int, "Give int(self).")                                    \
    X(to_float, NAME(__float__), to_float, "Give float(self).")                            \
    X(to_index, NAME(__index__), to_index, "Give the int that self stands for as an index.")

#define X(identifier, ...) BinaryFunction dispatch_##identifier, dispatch_in_place_##identifier;
ARITHMETIC_METHODS(X)
#undef X
#define X(identifier, ...) UnaryFunction dispatch_##identifier;
UNARY_METHODS(X)
#undef X

UnaryFunction dispatch_iter, dispatch_next, dispatch_truth;
BinaryFunction dispatch_divmod, dispatch_get_item, dispatch_contains, dispatch_get_attribute;
// For a class that has __getattr__ and object's __getattribute__.
BinaryFunction dispatch_get_attribute_or_fallback;
VectorFunction dispatch_call, dispatch_create, dispatch_initialize;
Value dispatch_hash(Thread *t, Value self, Hash *result);
Value dispatch_compare(Thread *t, Value self, Value other, CompareOp op);
Value dispatch_power_modulo(Thread *t, Value base, Value exponent, Value modulus);
Value dispatch_length(Thread *t, Value self, ssize_t *result);
Value dispatch_set_item(Thread *t, Value self, Value key, Value value);
Value dispatch_set_attribute(Thread *t, Value self, Value name, Value value);
Value dispatch_descriptor_get(Thread *t, Value self, Value instance, Value owner);
Value dispatch_descriptor_set(Thread *t, Value self, Value instance, Value value);
Value dispatch_get_buffer(Thread *t, Value self, BufferView *view, int flags);
void dispatch_release_buffer(Value self, BufferView *view);
void dispatch_finalize(Thread *t, Value self);

// What a `get_attribute` entry gives, with VALUE_EMPTY in place of AttributeError (attribute.c).
Value attribute_find_by(Thread *t, BinaryFunction *entry, Value object, Value name);
