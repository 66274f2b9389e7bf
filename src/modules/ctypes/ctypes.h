// _ctypes: C's data types as Python classes, and calls to and from C.
//
// Each such class has a Layout, which its metaclass works out as the class is made. An instance is Data: a run of
// memory, either its own or a part of another instance's. Whatever that memory points into is kept alive by the
// instance at the root, under a key that names the path to the pointer, so that overwriting the pointer lets the old
// target go.
#pragma once
#include <ffi.h>

#include "base/buffer.h"
#include "modules/shared_library.h"
#include "object/type/internal.h"

// A fundamental type, known by its letter.
typedef struct {
    char code;
    char format;  // Its letter in the buffer protocol, where sizes are fixed.
    ffi_type ffi;
    bool is_integer, is_signed;
} Scalar;

typedef enum { KIND_NONE, KIND_SIMPLE, KIND_ARRAY, KIND_POINTER, KIND_STRUCTURE, KIND_UNION, KIND_FUNCTION } Kind;

typedef struct {
    Value argument_types, converters;  // Tuples, or VALUE_EMPTY if the arguments are not declared.
    Value result_type, result_checker;
} Prototype;

typedef struct {
    Kind kind;
    bool is_final;  // Something counts on the size, so the class can no longer be given _fields_.
    bool is_swapped, has_pointer;
    int call_flags;
    ssize_t size, alignment;
    ssize_t length;  // How many items, fields or pointers an instance has.
    const Scalar *scalar;
    Value item;           // The class of an array's items, or of a pointer's target.
    Value format, shape;  // For the buffer protocol: bytes, the second holding an ssize_t for each dimension.
    Value fields;         // A tuple of Fields, those of the base first.
    Value description;    // Bytes that hold a structure's ffi_type, made when it is first passed by value.
    Value arrays;         // A dict from lengths to weak references to the classes of arrays of this one.
    Prototype prototype;
} Layout;

typedef struct {
    HeapType type;
    Layout layout;
} CType;

typedef union {
    void *pointer;
    ffi_arg word;
    char bytes[sizeof(long double)];
} Storage;

typedef struct {
    Object header;
    char *memory;
    ssize_t size;
    ssize_t index;  // Which part of `base` this is.
    Value base;     // The instance whose memory this shares, or VALUE_EMPTY.
    Value kept;     // What the memory points into: one object, or a dict of them.
    bool owns_memory;
    Storage storage;  // Serves as the memory when it is large enough.
} Data;

extern Type ctype_metatype, simple_metatype, array_metatype, pointer_metatype, structure_metatype, union_metatype;
extern Type foreign_function_metatype;
extern Type data_type, simple_data_type, array_data_type, pointer_data_type, structure_data_type, union_data_type;
extern Type foreign_function_type, parameter_type;
extern Type *argument_error_class;

#define CTYPES_METATYPE(variable, type_name, ...)                                                            \
    static TypeTable variable##_table = {__VA_ARGS__};                                                       \
    STATIC_TYPE(variable, .name = "_ctypes." type_name, .base = &ctype_metatype, .flags = TYPE_SUBCLASSABLE, \
                .table = &variable##_table)

// The layout of a class that has one, or else NULL. It takes any value.
ALWAYS_INLINE Layout *layout_of(Value type) {
    if (is_empty(type) || !is_instance_of(type, &ctype_metatype) || !is_heap_type(as_type(type))) return NULL;
    Layout *layout = &AS(CType, type)->layout;
    return layout->kind == KIND_NONE ? NULL : layout;
}

ALWAYS_INLINE bool is_data(Value v) { return is_instance_of(v, &data_type); }
ALWAYS_INLINE Data *as_data(Value v) { return AS(Data, v); }
ALWAYS_INLINE Layout *data_layout(Value data) { return &((CType *)as_object(data)->type)->layout; }
ALWAYS_INLINE bool is_data_of_kind(Value v, Kind kind) { return is_data(v) && data_layout(v)->kind == kind; }
// The letter of a simple class, or zero.
ALWAYS_INLINE char scalar_code(const Layout *layout) { return layout && layout->scalar ? layout->scalar->code : '\0'; }

ALWAYS_INLINE void *pointer_load(const void *at) {
    void *pointer;
    memcpy(&pointer, at, sizeof pointer);
    return pointer;
}

ALWAYS_INLINE void pointer_store(void *at, const void *pointer) { memcpy(at, &pointer, sizeof pointer); }

// scalars.c

// NULL if no type has that letter.
const Scalar *scalar_find(uint32_t code);
ffi_type *pointer_description(void);
Value scalar_load(Thread *t, const Scalar *scalar, bool is_swapped, const void *at);
// Like every function here that stores, it gives what must be kept alive for the sake of what it stored, or None.
Value scalar_store(Thread *t, const Scalar *scalar, bool is_swapped, void *at, Value value);
Value address_to_int(Thread *t, const void *address);
Value wide_to_str(Thread *t, const void *text, size_t length);
// Stores the str's characters, with no zero after them.
void wide_store(void *text, Value s);
// The text in an array of char or of wchar_t, as far as its first zero.
Value text_load(Thread *t, char code, const void *at, size_t size);

// data.c

// A zeroed instance.
Value data_new(Thread *t, Value type);
// An instance whose memory is `at`: part `index` of `base`, or someone else's if that is VALUE_EMPTY.
Value data_at(Thread *t, Value type, void *at, Value base, ssize_t index);
Value data_create(Thread *t, Value type, const Value *values, size_t count, Value names);
Value data_resize(Thread *t, Value data, ssize_t size);
// What the instance's root keeps alive, borrowed: a dict, one object, or None.
Value data_kept(Thread *t, Value data);
// Keeps `target` alive for the sake of part `index` of the instance. Consumes it, and passes on an error.
Value data_keep(Thread *t, Value data, ssize_t index, Value target);
// Whether values of the class are given as Python's own numbers and strings, not as instances.
bool converts_to_python(Value type);
// Read and write part `index` of `data`, which is of class `type` and lies `at`.
Value part_load(Thread *t, Value data, ssize_t index, Value type, void *at);
Value part_store(Thread *t, Value data, ssize_t index, Value type, void *at, Value value);
// A copy of the C value `at`, as a Python value or an instance.
Value value_copy(Thread *t, Value type, const void *at);
// Replaces the pending exception with a `type` that quotes it after `prefix`, which it consumes.
COLD Value raise_quoting_pending(Thread *t, Type *type, Value prefix);

// metatype.c

// The `create` of a metaclass. `describe` fills in the new class's layout.
Value ctype_create(Thread *t, Value metaclass, Arguments arguments, Value (*describe)(Thread *, Value, Layout *));
#define CTYPE_CREATOR(name, describe)                                                               \
    static Value name(Thread *t, Value metaclass, const Value *values, size_t count, Value names) { \
        return ctype_create(t, metaclass, (Arguments){values, count, names}, describe);             \
    }
// Sets the format to `prefix`, the shape of `item` if `shows_shape`, and the format of `item`.
Value layout_set_format(Thread *t, Layout *layout, const char *prefix, const Layout *item, bool shows_shape);
void format_append(Buffer *format, const Layout *item, bool shows_shape);
Value symbol_address(Thread *t, Value library, const char *name, Type *error_class, void **address);

// array.c

Value array_class(Thread *t, Value item, ssize_t length);
// Items `start`, `start + step`... of an array or a pointer, as bytes, a str or a list.
Value items_load(Thread *t, Value self, char *memory, ssize_t start, ssize_t step, ssize_t count);

// pointer.c

Value pointer_class(Thread *t, Value target);
// _pointer_type_cache, borrowed.
Value pointer_class_cache(Thread *t);

// structure.c

// What libffi must know to pass a structure or a union by value. NULL if that raised.
ffi_type *aggregate_description(Thread *t, Layout *layout);

// arguments.c

// A value ready to be passed to C.
typedef struct {
    ffi_type *description;
    void *at;  // Where a structure is. Anything else is in `storage`.
    Storage storage;
    Value kept;
} Argument;

// What byref and from_param give.
typedef struct {
    Object header;
    char code;
    Argument argument;
} ForeignParameter;

Value parameter_by_reference(Thread *t, Value data, ssize_t offset);
NativeFunction ctype_from_param;
// Fills `argument`, which starts zeroed, from `value` as `converter` (a from_param, or VALUE_EMPTY) leaves it.
Value argument_convert(Thread *t, Value converter, Value value, size_t position, Argument *argument);
// How libffi knows an argument or a result of this class; as an int if it has no layout. NULL if that raised.
ffi_type *class_description(Thread *t, Value type);

// call.c

#define LIBFFI_SYMBOLS(X) \
    X(ffi_prep_cif)       \
    X(ffi_call)           \
    X(ffi_closure_alloc)  \
    X(ffi_closure_free)   \
    X(ffi_prep_closure_loc)
extern struct Libffi { LIBFFI_SYMBOLS(SYMBOL_FIELD) } libffi;

enum { CALL_CDECL = 1, CALL_KEEPS_LOCK = 4, CALL_USES_ERRNO = 8, CALL_USES_LAST_ERROR = 16 };
enum { CALL_MAX_ARGUMENTS = 1024 };

// What get_errno gives, for each system thread.
extern _Thread_local int saved_errno;

// Trades errno for the copy that Python sees, if `flags` ask for that.
void errno_swap(int flags);
Value foreign_call(Thread *t, void *code, const Prototype *prototype, int flags, const Value *values, size_t count);

// callback.c

// An object that keeps `*code`, a C function that calls `callable`, in existence.
Value callback_new(Thread *t, Value callable, const Layout *layout, void **code);
