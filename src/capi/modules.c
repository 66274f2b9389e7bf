// Modules that extensions define, in one phase or in two, and the functions that fill any module.
#include "capi/modules.h"

#include "capi/types/descriptors.h"
#include "capi/types/lifetime.h"
#include "capi/types/ready.h"
#include "object/attribute.h"
#include "object/dict.h"
#include "object/module.h"
#include "object/name.h"
#include "object/str.h"
#include "object/upcalls.h"
#include "object/watch.h"

enum { MODULE_SLOT_CREATE = 1, MODULE_SLOT_EXECUTE, MODULE_SLOT_INTERPRETERS };

_Thread_local const char *name_being_loaded;

STATIC_TYPE(module_definition_type, .name = "moduledef", .basic_size = sizeof(PyModuleDef));

// What the `public_state` of such a module points to.
typedef struct {
    PyModuleDef *definition;
    void *state;
} ForeignModule;

static ForeignModule *foreign_part(Value module) {
    return is_module(module) && !AS(Module, module)->native ? AS(Module, module)->public_state : NULL;
}

PyModuleDef *module_definition(Value module) { return foreign_part(module) ? foreign_part(module)->definition : NULL; }
bool module_has_state(Value module) { return foreign_part(module) && foreign_part(module)->state; }

// The definition, once its functions may be given the module.
static const PyModuleDef *live_definition(Object *module) {
    const ForeignModule *foreign = foreign_part(value_of(module));
    return foreign->definition->m_size <= 0 || foreign->state ? foreign->definition : NULL;
}

void foreign_module_traverse(Object *module, Visitor *visitor) {
    const PyModuleDef *definition = live_definition(module);
    if (definition && definition->m_traverse) traverse_in_extension(definition->m_traverse, module, visitor);
}

void foreign_module_clear(Object *module) {
    const PyModuleDef *definition = live_definition(module);
    if (definition && definition->m_clear) definition->m_clear(module);
}

void foreign_module_destroy(Object *module) {
    const PyModuleDef *definition = live_definition(module);
    frames_bring_up_to_date();
    if (definition && definition->m_free) definition->m_free(module);
    memory_free(foreign_part(value_of(module))->state);
    memory_free(foreign_part(value_of(module)));
}

// Making a module

API PyObject *PyModuleDef_Init(PyModuleDef *definition) {
    static Py_ssize_t last_index;
    if (definition->m_index == 0) {
        definition->ob_base = (Object)STATIC_HEADER(&module_definition_type);
        definition->m_index = ++last_index;
    }
    return &definition->ob_base;
}

static Value attach_definition(Thread *t, Value module, PyModuleDef *definition) {
    Module *self = AS(Module, module);
    if (!foreign_part(module)) self->public_state = TRY_ALLOCATE(t, memory_allocate(sizeof(ForeignModule)));
    self->native = NULL;
    *foreign_part(module) = (ForeignModule){definition};
    return VALUE_NONE;
}

static Value allocate_state(Thread *t, Value module, const PyModuleDef *definition) {
    size_t size = ALIGN_UP(MAX(definition->m_size, 1), _Alignof(max_align_t));
    foreign_part(module)->state = TRY_ALLOCATE(t, memory_allocate_zeroed(size));
    return VALUE_NONE;
}

static Value add_functions(Thread *t, Value module, Value module_name, PyMethodDef *functions) {
    for (PyMethodDef *definition = functions; definition && definition->ml_name; definition++) {
        if (definition->ml_flags & (METH_CLASS | METH_STATIC)) {
            return raise_error(t, &value_error_type, "module functions cannot set METH_CLASS or METH_STATIC");
        }
        OWNED Value function = TRY(foreign_function_new(t, definition, module, module_name, NULL));
        TRY(attribute_set(t, module, TRY(str_intern_c(t, definition->ml_name)), function));
    }
    return VALUE_NONE;
}

static Value set_doc(Thread *t, Value module, const char *doc) {
    OWNED Value text = TRY(str_from_c(t, doc));
    return attribute_set(t, module, NAME(__doc__), text);
}

static Value fill_from_definition(Thread *t, Value module, Value name, const PyModuleDef *definition) {
    TRY(add_functions(t, module, name, definition->m_methods));
    return definition->m_doc ? set_doc(t, module, definition->m_doc) : VALUE_NONE;
}

static Value create_at_once(Thread *t, PyModuleDef *definition) {
    PyModuleDef_Init(definition);
    const char *text = definition->m_name;
    if (definition->m_slots) {
        return raise_error(t, &system_error_type, "module %s: PyModule_Create is incompatible with m_slots", text);
    }
    const char *dot = name_being_loaded ? strrchr(name_being_loaded, '.') : NULL;
    if (dot && strcmp(dot + 1, text) == 0) {
        text = name_being_loaded;
        name_being_loaded = NULL;
    }
    OWNED Value name = TRY(str_from_c(t, text));
    OWNED Value module = TRY(module_new(t, name));
    TRY(attach_definition(t, module, definition));
    if (definition->m_size > 0) TRY(allocate_state(t, module, definition));
    TRY(fill_from_definition(t, module, name, definition));
    return take(&module);
}

API PyObject *PyModule_Create2(PyModuleDef *definition, int version) {
    return to_c(create_at_once(current_thread, definition));
}

// `stage` is "creation" or "execution".
static Value check_stage(Thread *t, bool has_failed, const char *stage, Value name) {
    if (has_failed == error_is_pending(t)) return has_failed ? VALUE_ERROR : VALUE_NONE;
    if (has_failed) {
        return raise_error(t, &system_error_type, "%s of module %S failed without setting an exception", stage, name);
    }
    return raise_error_from_pending(t, &system_error_type, "%s of module %S raised unreported exception", stage, name);
}

typedef struct {
    binaryfunc create;
    bool executes;
} Phases;

static Value read_phases(Thread *t, const PyModuleDef *definition, Value name, Phases *phases) {
    if (definition->m_size < 0) {
        return raise_error(t, &system_error_type,
                           "module %S: m_size may not be negative for multi-phase initialization", name);
    }
    for (const PyModuleDef_Slot *slot = definition->m_slots; slot && slot->slot; slot++) {
        if (slot->slot < 0 || slot->slot > MODULE_SLOT_INTERPRETERS) {
            return raise_error(t, &system_error_type, "module %S uses unknown slot ID %d", name, slot->slot);
        }
        phases->executes |= slot->slot == MODULE_SLOT_EXECUTE;
        if (slot->slot != MODULE_SLOT_CREATE) continue;
        if (phases->create) return raise_error(t, &system_error_type, "module %S has multiple create slots", name);
        phases->create = slot->value;
    }
    return VALUE_NONE;
}

Value module_from_definition(Thread *t, PyModuleDef *definition, Value spec) {
    PyModuleDef_Init(definition);
    OWNED Value name = TRY(attribute_get(t, spec, NAME(name)));
    Phases phases = {0};
    TRY(read_phases(t, definition, name, &phases));
    OWNED Value module =
        phases.create ? owned_from_c(phases.create(as_object(spec), &definition->ob_base)) : TRY(module_new(t, name));
    TRY(check_stage(t, is_empty(module), "creation", name));
    if (is_module(module)) {
        TRY(attach_definition(t, module, definition));
    } else if (definition->m_size > 0 || definition->m_traverse || definition->m_clear || definition->m_free) {
        return raise_error(t, &system_error_type, "module %S is not a module object, but requests module state", name);
    } else if (phases.executes) {
        return raise_error(t, &system_error_type,
                           "module %S specifies execution slots, but did not create a ModuleType instance", name);
    }
    TRY(fill_from_definition(t, module, name, definition));
    return take(&module);
}

static Value name_of(Thread *t, Value module) {
    if (!is_module(module)) return raise_unsuitable_argument(t);
    Value name = dict_find_name(module_dict(module), NAME(__name__));
    return !is_empty(name) && is_str(name) ? retain(name) : raise_error(t, &system_error_type, "nameless module");
}

Value module_execute(Thread *t, Value module, PyModuleDef *definition) {
    OWNED Value name = TRY(name_of(t, module));
    if (!foreign_part(module)) TRY(attach_definition(t, module, definition));
    if (definition->m_size >= 0 && !module_has_state(module)) TRY(allocate_state(t, module, definition));
    for (const PyModuleDef_Slot *slot = definition->m_slots; slot && slot->slot; slot++) {
        if (slot->slot != MODULE_SLOT_EXECUTE) continue;
        TRY(check_stage(t, ((inquiry)slot->value)(as_object(module)) != 0, "execution", name));
    }
    return VALUE_NONE;
}

API PyObject *PyModule_FromDefAndSpec2(PyModuleDef *definition, PyObject *spec, int version) {
    return to_c(module_from_definition(current_thread, definition, value_of(spec)));
}

API int PyModule_ExecDef(PyObject *module, PyModuleDef *definition) {
    return status_to_c(module_execute(current_thread, value_of(module), definition));
}

API PyObject *PyModule_NewObject(PyObject *name) { return to_c(module_new(current_thread, from_c(name))); }

API PyObject *PyModule_New(const char *text) {
    OWNED Value name = TRY_OR(NULL, str_from_c(current_thread, text));
    return to_c(module_new(current_thread, name));
}

// Modules by their definitions

static Value registered_modules;  // A dict from each definition's index.

Value module_register(Thread *t, PyModuleDef *definition, Value module) {
    if (definition->m_slots) return raise_error(t, &system_error_type, "PyState_AddModule called on module with slots");
    PyModuleDef_Init(definition);
    if (is_empty(registered_modules)) registered_modules = TRY(dict_new(t));
    Value index = small_int(definition->m_index);
    if (!is_empty(module)) return dict_set(t, registered_modules, index, module);
    TRY_DISCARD(dict_pop(t, registered_modules, index));
    return VALUE_NONE;
}

API int PyState_AddModule(PyObject *module, PyModuleDef *definition) {
    return status_to_c(module_register(current_thread, definition, value_of(module)));
}

API int _PyState_AddModule(PyThreadState *thread, PyObject *module, PyModuleDef *definition) {
    return PyState_AddModule(module, definition);
}

API int PyState_RemoveModule(PyModuleDef *definition) { return PyState_AddModule(NULL, definition); }

API PyObject *PyState_FindModule(PyModuleDef *definition) {
    if (is_empty(registered_modules)) return NULL;
    return lend_value(dict_find(current_thread, registered_modules, small_int(definition->m_index)));
}

// Reading a module

static Value check_module(Thread *t, PyObject *object) {
    if (is_module(value_of(object))) return value_of(object);
    return raise_unsuitable_argument(t);
}

API PyModuleDef *PyModule_GetDef(PyObject *module) {
    return module_definition(TRY_OR(NULL, check_module(current_thread, module)));
}

void *PyModule_GetState(PyObject *module) {
    const ForeignModule *foreign = foreign_part(TRY_OR(NULL, check_module(current_thread, module)));
    return foreign ? foreign->state : NULL;
}

API PyObject *PyModule_GetDict(PyObject *module) {
    return lend_value(is_module(value_of(module)) ? module_dict(value_of(module))
                                                  : raise_bad_internal_call(current_thread));
}

API PyObject *PyModule_GetNameObject(PyObject *module) { return to_c(name_of(current_thread, value_of(module))); }

API PyObject *PyModule_GetFilenameObject(PyObject *module) {
    Value file = dict_find_name(module_dict(TRY_OR(NULL, check_module(current_thread, module))), NAME(__file__));
    if (!is_empty(file) && is_str(file)) return new_reference(file);
    return to_c(raise_error(current_thread, &system_error_type, "module filename missing"));
}

// The module's dict keeps the text alive.
static const char *text_of(PyObject *owned) {
    HELD PyObject *text = owned;
    return text ? str_utf8(current_thread, value_of(text), NULL) : NULL;
}

API const char *PyModule_GetName(PyObject *module) { return text_of(PyModule_GetNameObject(module)); }
API const char *PyModule_GetFilename(PyObject *module) { return text_of(PyModule_GetFilenameObject(module)); }

// Filling a module

// Consumes `value`.
static int add(PyObject *module, const char *name, Value value) {
    Thread *t = current_thread;
    if (is_module(value_of(module))) return status_to_c(module_add(t, value_of(module), name, value));
    release(value);
    return status_to_c(raise_error(t, &type_error_type, "PyModule_AddObjectRef() first argument must be a module"));
}

API int PyModule_AddObjectRef(PyObject *module, const char *name, PyObject *value) {
    Thread *t = current_thread;
    if (!value && !error_is_pending(t)) {
        raise_error(t, &system_error_type,
                    "PyModule_AddObjectRef() must be called with an exception raised if value is NULL");
    }
    if (!value) return failure_to_c();
    // 3.12 makes a static type ready when it is first used, and the runtime cannot.
    if (!value->type || is_type(value_of(value))) TRY_OR(-1, type_make_ready(t, (Type *)value));
    return add(module, name, retain(kept_from_c(value)));
}

API int PyModule_AddObject(PyObject *module, const char *name, PyObject *value) {
    int status = PyModule_AddObjectRef(module, name, value);
    if (status == 0) object_release(value);
    return status;
}

API int _PyModule_Add(PyObject *module, const char *name, PyObject *value) {
    HELD PyObject *held = value;
    return PyModule_AddObjectRef(module, name, held);
}

API int PyModule_AddIntConstant(PyObject *module, const char *name, long value) {
    return add(module, name, int_from(current_thread, value));
}

API int PyModule_AddStringConstant(PyObject *module, const char *name, const char *value) {
    return add(module, name, str_intern_c(current_thread, value));
}

API int PyModule_AddType(PyObject *module, PyTypeObject *type) {
    const char *dot = strrchr(type->tp_name, '.');
    return PyModule_AddObjectRef(module, dot ? dot + 1 : type->tp_name, &type->ob_base.ob_base);
}

API int PyModule_AddFunctions(PyObject *module, PyMethodDef *functions) {
    OWNED Value name = TRY_OR(-1, name_of(current_thread, value_of(module)));
    return status_to_c(add_functions(current_thread, value_of(module), name, functions));
}

API int PyModule_SetDocString(PyObject *module, const char *doc) {
    return status_to_c(set_doc(current_thread, value_of(module), doc));
}
