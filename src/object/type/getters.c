// The attributes that every class has: __name__, __bases__, __doc__ and the rest.
#include "object/descriptor/common.h"
#include "object/dict.h"
#include "object/name.h"
#include "object/native/signature.h"
#include "object/str.h"
#include "object/type/special.h"

static Value check_mutable(Thread *t, Value self, Value name) {
    if (!(as_type(self)->flags & TYPE_IMMUTABLE)) return VALUE_NONE;
    return raise_error(t, &type_error_type, "cannot set '%U' attribute of immutable type '%s'", name,
                       as_type(self)->name);
}

// For an attribute that cannot be deleted.
static Value check_assignment(Thread *t, Value self, Value name, Value value) {
    TRY(check_mutable(t, self, name));
    if (!is_empty(value)) return AUDIT(t, "object.__setattr__", self, name, value);
    return raise_error(t, &type_error_type, "cannot delete '%U' attribute of immutable type '%s'", name,
                       as_type(self)->name);
}

static Value assign_in_dict(Thread *t, Value self, Value name, Value value) {
    TRY(check_assignment(t, self, name, value));
    TRY(class_store(t, as_type(self), name, value));
    return VALUE_NONE;
}

// Names

Value type_short_name(Thread *t, Type *type) {
    if (is_heap_type(type)) return retain(as_heap_type(type)->name);
    const char *dot = strrchr(type->name, '.');
    return str_intern_c(t, dot ? dot + 1 : type->name);
}

Value type_qualified_name(Thread *t, Type *type) {
    return is_heap_type(type) ? retain(as_heap_type(type)->qualified_name) : type_short_name(t, type);
}

Value type_module_name(Thread *t, Type *type) {
    if (is_heap_type(type)) {
        Value module = dict_find_name(type->dict, NAME(__module__));
        return is_empty(module) ? raise_with(t, &attribute_error_type, NAME(__module__)) : retain(module);
    }
    const char *dot = strrchr(type->name, '.');
    return dot ? str_intern_utf8(t, type->name, (size_t)(dot - type->name)) : NAME(builtins);
}

static Value get_name(Thread *t, Value self) { return type_short_name(t, as_type(self)); }
static Value get_qualified_name(Thread *t, Value self) { return type_qualified_name(t, as_type(self)); }
static Value get_module(Thread *t, Value self) { return type_module_name(t, as_type(self)); }
static Value set_module(Thread *t, Value self, Value value) { return assign_in_dict(t, self, NAME(__module__), value); }

static Value check_name(Thread *t, Value self, Value name, Value value) {
    TRY(check_assignment(t, self, name, value));
    if (is_str(value)) return VALUE_NONE;
    return raise_error(t, &type_error_type, "can only assign string to %s.%U, not '%T'", as_type(self)->name, name,
                       value);
}

static Value set_name(Thread *t, Value self, Value value) {
    TRY(check_name(t, self, NAME(__name__), value));
    return class_set_name(t, as_type(self), value);
}

static Value set_qualified_name(Thread *t, Value self, Value value) {
    TRY(check_name(t, self, NAME(__qualname__), value));
    replace(&as_heap_type(as_type(self))->qualified_name, retain(value));
    return VALUE_NONE;
}

// Structure

static Value get_bases(Thread *t, Value self) {
    TRY(type_prepare(t, as_type(self)));
    return retain(as_type(self)->bases);
}

static Value set_bases(Thread *t, Value self, Value value) {
    TRY(check_assignment(t, self, NAME(__bases__), value));
    return class_set_bases(t, as_type(self), value);
}

static Value get_mro(Thread *t, Value self) {
    TRY(type_prepare(t, as_type(self)));
    return retain_or_none(as_type(self)->mro);
}

static Value get_dict(Thread *t, Value self) { return mapping_proxy_new(t, TRY(type_dict(t, as_type(self)))); }
static Value get_flags(Thread *t, Value self) { return small_int((uint32_t)as_type(self)->flags); }

// Entries of the class's own dict

// Borrowed, or VALUE_EMPTY. What the dict of `type` holds under these names is their descriptor.
static Value find_own(Thread *t, Value self, Value name) {
    return as_type(self) == &type_type ? VALUE_EMPTY : dict_find_name(TRY(type_dict(t, as_type(self))), name);
}

// For an attribute that can be deleted.
static Value store_or_delete(Thread *t, Value self, Value name, Value value) {
    TRY(check_mutable(t, self, name));
    return TRY_TEST(class_store(t, as_type(self), name, value)) ? VALUE_NONE
                                                                : raise_with(t, &attribute_error_type, name);
}

static Value get_abstract_methods(Thread *t, Value self) {
    Value methods = TRY(find_own(t, self, NAME(__abstractmethods__)));
    return is_empty(methods) ? raise_with(t, &attribute_error_type, NAME(__abstractmethods__)) : retain(methods);
}

static Value set_abstract_methods(Thread *t, Value self, Value value) {
    Type *type = as_type(self);
    bool is_abstract = !is_empty(value) && TRY_TEST(truth_of(t, value));
    TRY(store_or_delete(t, self, NAME(__abstractmethods__), value));
    type->flags = (type->flags & ~(unsigned long)TYPE_ABSTRACT) | (is_abstract ? TYPE_ABSTRACT : 0);
    type_modified(type);
    return VALUE_NONE;
}

static Value get_doc(Thread *t, Value self) {
    Type *type = as_type(self);
    bool is_declared = (type->flags & TYPE_STATIC_BUILTIN) || (!is_heap_type(type) && type->doc);
    if (is_declared) return doc_from(t, doc_body(type->doc));
    Value doc = dict_find_name(type->dict, NAME(__doc__));
    return is_empty(doc) ? VALUE_NONE : descriptor_bind(t, doc, VALUE_EMPTY, type);
}

static Value set_doc(Thread *t, Value self, Value value) { return assign_in_dict(t, self, NAME(__doc__), value); }

static Value signature_in_doc(Thread *t, Type *type) {
    Value doc = dict_find_name(type->dict, NAME(__doc__));
    if (is_empty(doc) || !is_str(doc)) return VALUE_NONE;
    const char *text = str_utf8(t, doc, NULL);
    if (!text) return VALUE_ERROR;
    size_t name_size = strlen(type->name);
    if (strncmp(text, type->name, name_size) != 0 || text[name_size] != '(') return VALUE_NONE;
    return doc_signature(t, text);
}

static Value get_text_signature(Thread *t, Value self) {
    Type *type = as_type(self);
    if (type->flags & TYPE_FOREIGN) return doc_signature(t, type->doc);
    if (is_heap_type(type)) return signature_in_doc(t, type);
    if (type == &object_type) return str_from_c(t, "()");
    if (doc_body(type->doc) != type->doc) return doc_signature(t, type->doc);
    const TypeTable *table = type->table;
    const Method *method = table->initializer.signature ? &table->initializer : &table->constructor;
    if (!method->signature || !method_is_inspectable(method)) return VALUE_NONE;
    return method_text_signature(t, method, NULL);
}

static Value get_annotations(Thread *t, Value self) {
    Type *type = as_type(self);
    if (!is_heap_type(type)) {
        return raise_error(t, &attribute_error_type, "type object '%s' has no attribute '__annotations__'", type->name);
    }
    Value existing = dict_find_name(type->dict, NAME(__annotations__));
    if (!is_empty(existing)) return descriptor_bind(t, existing, VALUE_EMPTY, type);
    OWNED Value annotations = TRY(dict_new(t));
    TRY(class_store(t, type, NAME(__annotations__), annotations));
    return take(&annotations);
}

static Value set_annotations(Thread *t, Value self, Value value) {
    return store_or_delete(t, self, NAME(__annotations__), value);
}

static Value get_type_parameters(Thread *t, Value self) {
    Value parameters = TRY(find_own(t, self, NAME(__type_params__)));
    return is_empty(parameters) ? EMPTY_TUPLE : retain(parameters);
}

static Value set_type_parameters(Thread *t, Value self, Value value) {
    return assign_in_dict(t, self, NAME(__type_params__), value);
}

const Getter type_getters[] = {
    {"__flags__", get_flags},
    {"__name__", get_name, set_name},
    {"__qualname__", get_qualified_name, set_qualified_name},
    {"__bases__", get_bases, set_bases},
    {"__mro__", get_mro},
    {"__module__", get_module, set_module},
    {"__abstractmethods__", get_abstract_methods, set_abstract_methods},
    {"__dict__", get_dict},
    {"__doc__", get_doc, set_doc},
    {"__text_signature__", get_text_signature},
    {"__annotations__", get_annotations, set_annotations},
    {"__type_params__", get_type_parameters, set_type_parameters},
    {0},
};
