// Modules that extensions define.
#pragma once
#include "capi/boundary.h"

extern Type module_definition_type;

// The definition that `module` was made from, or NULL. It accepts any object.
PyModuleDef *module_definition(Value module);
// The two phases of a module whose definition has slots.
Value module_from_definition(Thread *t, PyModuleDef *definition, Value spec);
Value module_execute(Thread *t, Value module, PyModuleDef *definition);
// Whether the second phase has begun.
bool module_has_state(Value module);
// Makes `module` the one that PyState_FindModule gives; VALUE_EMPTY leaves none.
Value module_register(Thread *t, PyModuleDef *definition, Value module);

// The dotted name of the extension whose initialisation is running, since its definition may have only the last part.
extern _Thread_local const char *name_being_loaded;

API void *PyModule_GetState(PyObject *module);
