// Module objects, and the declaration of a native module.
#pragma once
#include "object/type.h"

typedef struct {
    const char *name;
    const char *doc;
    const Method *functions;
    // Adds whatever else the module holds. It runs at each fresh import, and may be NULL.
    Value (*populate)(Thread *t, Value module);
    int type_group;
} NativeModule;

// Declares a native module and enrols it for import:
//
//     NATIVE_MODULE(math, .doc = "...", .functions = math_functions, .populate = math_populate);
//
// The entry is not const, so that it lies with the data that is in use anyway and not beyond the seldom read tables.
#define NATIVE_MODULE(identifier, ...)                                                                            \
    _Static_assert(sizeof #identifier <= MODULE_NAME_SIZE, "the name must fit a ModuleEntry");                    \
    static const NativeModule identifier##_module = {.name = #identifier, .type_group = TYPE_GROUP, __VA_ARGS__}; \
    static ModuleEntry identifier##_module_entry __attribute__((                                                  \
        used, section("imugi_modules"), aligned(sizeof(ModuleEntry)))) = {#identifier, &identifier##_module}

// The entries lie side by side and hold the names, so that a search touches no page of a module that is not in use.
enum { MODULE_NAME_SIZE = 24 };
typedef struct {
    char name[MODULE_NAME_SIZE];
    const NativeModule *module;
} ModuleEntry;

typedef struct {
    Object header;
    Value dict;
    const NativeModule *native;
    void *public_state, *public_weak_list;
    Value name;
} Module;
PUBLIC_SIZE(Module, 56);

extern Type module_type;

ALWAYS_INLINE bool is_module(Value v) { return has_type_flag(v, TYPE_MODULE_SUBCLASS); }
// Borrowed.
ALWAYS_INLINE Value module_dict(Value module) { return AS(Module, module)->dict; }

Value module_new(Thread *t, Value name);
// The `get_attribute` of modules, and the same with VALUE_EMPTY in place of most AttributeErrors.
Value module_get_attribute(Thread *t, Value module, Value name);
Value module_find_attribute(Thread *t, Value module, Value name);
// Consumes `value`, and passes on an error, so a call that makes it can stand as the argument.
Value module_add(Thread *t, Value module, const char *name, Value value);
Value module_add_functions(Thread *t, Value module, const Method *functions);
// Under the last part of the type's name.
Value module_add_type(Thread *t, Value module, Type *type);

typedef struct {
    const char *name;
    int64_t value;
} IntConstant;
// A row for the C constant of the same name.
#define INT_CONSTANT(name) \
    { #name, name }
// The table ends with {0}.
Value module_add_constants(Thread *t, Value module, const IntConstant *constants);
