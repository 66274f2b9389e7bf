// Native functions as Python sees them: `len` and `[].append` are BuiltinFunctions, and `list.append`
// is a MethodDescriptor. Each stands for a Method (native.h), which must be static data.
#pragma once
#include "object/type.h"

// How an object calls its Method. An extension's function has its own definition in place of a Method, which has the
// name, the function and the doc in the same places, and no signature.
typedef struct NativeTarget {
    union {
        NativeFunction *function;
        Type *defining_class;  // For an extension's function: what it is told of, or NULL. A BuiltinFunction owns it.
    };
    // The number of positional arguments, `self` aside, at which the argument vector can be passed to
    // `function` as its Args, unconverted. It is -1 if there is none, and until the first call.
    int direct_count;
    int foreign_flags;           // An extension's calling convention; zero for our own functions.
    const Signature *signature;  // NULL until the first call.
} NativeTarget;

#define NATIVE_TARGET_FIELDS            \
    union {                             \
        NativeTarget target;            \
        struct {                        \
            NativeFunction *function;   \
            int direct_count;           \
            int foreign_flags;          \
            const Signature *signature; \
        };                              \
    }

typedef struct {
    Object header;
    const Method *method;
    Value self;    // What `function` is given: the module, the instance, or the class of a class or static method.
    Value module;  // __module__, or VALUE_EMPTY.
    void *public_weak_list, *public_call;
    NATIVE_TARGET_FIELDS;
} BuiltinFunction;
PUBLIC_OFFSET(BuiltinFunction, self, 24);
PUBLIC_OFFSET(BuiltinFunction, target, 56);

typedef struct {
    Object header;
    Type *owner;  // `function` may be given only instances of this.
    Value name, qualified_name;
    const Method *method;
    void *public_call;
    NATIVE_TARGET_FIELDS;
} MethodDescriptor;
PUBLIC_OFFSET(MethodDescriptor, method, 40);
PUBLIC_OFFSET(MethodDescriptor, target, 56);

enum { FOREIGN_STATIC_METHOD = 1 << 5 };  // Among the foreign_flags.

// A class method's descriptor is a MethodDescriptor too.
extern Type builtin_function_type, method_descriptor_type, class_method_descriptor_type;

ALWAYS_INLINE bool is_builtin_function(Value v) { return has_type(v, &builtin_function_type); }
ALWAYS_INLINE bool is_method_descriptor(Value v) { return has_type(v, &method_descriptor_type); }

// `self` and `module` may be VALUE_EMPTY.
Value builtin_function_new(Thread *t, const Method *method, Value self, Value module);
// What a type's dict holds for `method`: a method, class method or static method, as its signature says.
Value method_descriptor_new(Thread *t, Type *owner, const Method *method);
// The interned name at the start of the signature.
Value method_name(Thread *t, const Method *method);

// The `call` of a BuiltinFunction.
Value builtin_function_call(Thread *t, Value function, const Value *values, size_t count, Value names);
// descriptor(self, ...), for a method_descriptor_type. Checks the type of `self`.
Value method_descriptor_call_on(Thread *t, Value descriptor, Value self, const Value *values, size_t count,
                                Value names);
// The same for a class_method_descriptor_type.
Value class_method_descriptor_call_on(Thread *t, Value self, Value type, const Value *values, size_t count,
                                      Value names);
// Binds a call's arguments as `method` declares them and runs it: for a `construct` or `call` entry that
// takes a short cut when it can. `*signature` is a static variable, NULL at first.
Value method_call(Thread *t, const Method *method, const Signature **signature, Value self, const Value *values,
                  size_t count, Value names);
