// An extension's functions, methods, members and computed attributes. They are objects of the runtime's own types, so
// the interpreter's caches and the JIT treat them like any others.
#pragma once
#include "capi/boundary.h"

// functions.c

// `self`, `module` and `defining_class` may be empty.
Value foreign_function_new(Thread *t, PyMethodDef *definition, Value self, Value module, Type *defining_class);
// What a type's dict holds for a method, a class method or a static method.
Value foreign_method_new(Thread *t, Type *owner, PyMethodDef *definition);
PyObject *vectorcall_foreign_function(PyObject *callable, PyObject *const *arguments, size_t count, PyObject *names);
PyObject *vectorcall_foreign_method(PyObject *callable, PyObject *const *arguments, size_t count, PyObject *names);

// members.c

enum { MEMBER_IS_READ_ONLY = 1 << 0, MEMBER_IS_AUDITED = 1 << 1, MEMBER_IS_RELATIVE = 1 << 3 };

Value foreign_member_new(Thread *t, Type *owner, PyMemberDef *definition);
Value foreign_getter_new(Thread *t, Type *owner, PyGetSetDef *definition);
// Empties the members that are like a class's __slots__. `members` may be NULL.
void members_clear(PyObject *self, const PyMemberDef *members);
// Gives `property` its tp_members. No other built-in type has them.
void property_publish_members(void);
