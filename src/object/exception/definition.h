// What the files of this folder need in order to define an exception class.
#pragma once
#include "object/arity.h"
#include "object/exception.h"
#include "object/name.h"
#include "object/str.h"

// A zeroed instance whose `args` are the values.
Value exception_create(Thread *t, Value type, const Value *values, size_t count, Value names);
// Replaces `args`, and refuses keywords.
Value exception_initialize(Thread *t, Value self, const Value *values, size_t count, Value names);
// Both at once, through the table of a built-in class.
Value exception_construct(Thread *t, Value type, const Value *values, size_t count, Value names);
void exception_dispose(Object *self);
Value exception_str(Thread *t, Value self);
// The __reduce__ of `self`, with these arguments and, unless it is VALUE_EMPTY, this state.
Value exception_reduce_with(Thread *t, Value self, Value arguments, Value state);

ALWAYS_INLINE Value or_none(Value v) { return is_empty(v) ? VALUE_NONE : v; }

// The rest of the arguments are entries of the table. The fields of Exception are seen to by BaseException's
// functions, which leaves `fields` for those that the structure adds.
#define EXCEPTION_CLASS(variable, class_name, base_class, structure, class_doc, ...)                                   \
    static TypeTable variable##_table = {.construct = exception_construct, .dispose = exception_dispose, __VA_ARGS__}; \
    STATIC_TYPE(variable, .name = class_name, .base = base_class, .basic_size = sizeof(structure), .doc = class_doc,   \
                .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE | TYPE_EXCEPTION_SUBCLASS,                                 \
                .dict_offset = offsetof(Exception, dict), .table = &variable##_table)

// A class that adds no field. It has its own __new__ and __init__, which matters to a class with several bases.
#define PLAIN_EXCEPTION_CLASS(variable, class_name, base_class, class_doc, ...)                          \
    EXCEPTION_CLASS(variable, class_name, &base_class, Exception, class_doc, .create = exception_create, \
                    .initialize = exception_initialize, __VA_ARGS__)

#define EXCEPTION_MEMBER(name, structure, field, doc) \
    { name, MEMBER_VALUE, offsetof(structure, field), WRITABLE, doc }
