// None, NotImplemented and Ellipsis: each is the only instance of its type.
#include "object/error.h"
#include "object/name.h"
#include "object/type/calling.h"

extern Type not_implemented_type, ellipsis_type;

ALIASED Object none_object = STATIC_HEADER(&none_type);
ALIASED Object not_implemented_object = STATIC_HEADER(&not_implemented_type);
ALIASED Object ellipsis_object = STATIC_HEADER(&ellipsis_type);

static Value singleton_create(Thread *t, Value self, const Value *values, size_t count, Value names) {
    Type *type = as_type(self);
    if (count > 0 || has_keywords(names)) {
        const char *name = type == &ellipsis_type ? "EllipsisType" : type->name;
        return raise_error(t, &type_error_type, "%s takes no arguments", name);
    }
    if (type == &none_type) return VALUE_NONE;
    return type == &ellipsis_type ? VALUE_ELLIPSIS : VALUE_NOT_IMPLEMENTED;
}

static Value singleton_name(Thread *t, Value self) {
    if (is_none(self)) return NAME(None);
    return is_not_implemented(self) ? NAME(NotImplemented) : NAME(Ellipsis);
}

static Value singleton_reduce(Thread *t, Value self, const Arg *args) { return singleton_name(t, self); }

static const Method singleton_methods[] = {
    {"__reduce__($self, /)", singleton_reduce, "Give the name by which pickle finds the object again."},
    {0},
};

static Value none_truth(Thread *t, Value self) { return VALUE_FALSE; }

// Fixed, so that sets which hold None are ordered alike in every run.
static Value none_hash(Thread *t, Value self, Hash *result) {
    *result = 0xFCA86420;
    return VALUE_NONE;
}

static Value not_implemented_truth(Thread *t, Value self) {
    TRY(warn(t, &deprecation_warning_type, 1, "NotImplemented should not be used in a boolean context"));
    return VALUE_TRUE;
}

static TypeTable none_table = {
    .create = singleton_create, .repr = singleton_name, .hash = none_hash, .truth = none_truth};
static TypeTable not_implemented_table = {
    .create = singleton_create, .methods = singleton_methods, .repr = singleton_name, .truth = not_implemented_truth};
static TypeTable ellipsis_table = {.create = singleton_create, .methods = singleton_methods, .repr = singleton_name};

STATIC_TYPE(none_type, .name = "NoneType", .table = &none_table);
STATIC_TYPE(not_implemented_type, .name = "NotImplementedType", .table = &not_implemented_table);
STATIC_TYPE(ellipsis_type, .name = "ellipsis", .table = &ellipsis_table);
