// Native functions, declared once by their Python signature. The signature is parsed on first use and
// gives the name, the binding of arguments, their conversions, the errors and __text_signature__.
//
//     "split($self, /, sep=None, maxsplit: index = -1)"    a method
//     "fromkeys($type, iterable, value=None, /)"           a class method
//     "maketrans(x, y=?, z=?, /)"                          in a type, a static method; in a module, a function
//
// A default is None, True, False, a number, a quoted str or bytes, () or `?`, which arrives as VALUE_EMPTY
// and suits only parameters that fill `.value`; `?'utf-8'` is the same, but shows 'utf-8' to inspect.
// Each parameter fills one Arg, as its annotation says:
//
//     (none)                       .value    anything
//     str, bytes, dict, tuple,     .value    an instance of that type, or else a TypeError;
//       list, type, code                     `str | None` and the like also admit None
//     integer                      .value    an int, through __index__
//     bool                         .flag     its truth
//     int                          .integer  a C int, through __index__
//     index                        .index    a ssize_t, through __index__; OverflowError if it does not fit
//     index | None = -1            .index    the same, and None gives the default; `= None` is -1 too
//     bound = 0, bound = MAX       .index    a slice bound, clamped; `bound | None` lets None give the default
//     float                        .real     a double, through __float__ or __index__
//     utf8, utf8 | None            .text     a str with no NUL in it, as UTF-8; NULL for None
//     buffer, writable             .buffer   a contiguous BufferView, held until the call returns
//     *args                        .rest     the remaining positional arguments
//     **kwargs                     .value    a dict of the remaining keywords, or VALUE_EMPTY if there are none
//     **kwargs: forward            (no Arg)  leaves the keywords in the `.rest` of *args, to be passed on
//
// When no parameter needs converting, the interpreter passes its own registers as the Args.
#pragma once
#include "object/value.h"

// `count` positional arguments, then one for each of `names`, which is a tuple or VALUE_EMPTY.
typedef struct {
    const Value *values;
    size_t count;
    Value names;
} Arguments;

typedef union {
    Value value;
    bool flag;
    int integer;
    ssize_t index;
    double real;
    const char *text;
    const struct BufferView *buffer;
    const Arguments *rest;
} Arg;

// `self` is the instance, the class of a class method or constructor, or the module.
typedef Value NativeFunction(Thread *t, Value self, const Arg *args);

// How CPython words a wrong number of arguments, where the signature does not imply it.
typedef enum {
    WORDING_IMPLIED,
    WORDING_EXPECTED,  // "get expected at least 1 argument, got 0"
    WORDING_TAKES,     // "find() takes at least 1 argument (0 given)"
    WORDING_NAMELESS,  // "function missing required argument 'day' (pos 3)"
} Wording;

// Tables of Methods, Getters and Members end with {0}.
typedef struct {
    const char *signature;
    NativeFunction *function;
    uint64_t : 64;  // Where extensions look for a calling convention. Being zero, it keeps them from calling directly.
    const char *doc;
    Wording wording;
} Method;
PUBLIC_OFFSET(Method, doc, 24);

// A Method's signature, parsed.
typedef struct Signature Signature;

// A computed attribute. With no `set` it is read-only; `set` is given VALUE_EMPTY to delete.
typedef struct {
    const char *name;
    Value (*get)(Thread *t, Value self);
    Value (*set)(Thread *t, Value self, Value value);
    const char *doc;
} Getter;

// Extensions read the Members of a class's __slots__, so these have the values of 3.12's kinds and flags.
typedef enum {
    MEMBER_INT = 1,
    MEMBER_DOUBLE = 4,
    MEMBER_VALUE = 6,  // A Value; empty reads as None.
    MEMBER_BOOL = 14,
    MEMBER_REQUIRED_VALUE = 16,  // A Value; empty raises AttributeError, as a __slots__ entry does.
    MEMBER_SIZE = 19,            // A ssize_t.
} MemberKind;

typedef enum { READ_ONLY = 0, WRITABLE = 4 } MemberAccess;  // That flag has no effect in 3.12.

// An attribute that is a field of the object.
typedef struct Member {
    const char *name;
    MemberKind kind;
    size_t offset;
    MemberAccess access;
    const char *doc;
} Member;
