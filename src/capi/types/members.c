// An extension's members and computed attributes. Each becomes a Getter whose two functions are thunks bound to the
// extension's definition.
#include "base/integer.h"
#include "capi/calls.h"
#include "capi/types/descriptors.h"
#include "capi/types/thunks.h"
#include "object/attribute.h"
#include "object/descriptor/common.h"
#include "object/str.h"
#include "object/upcalls.h"

PUBLIC_OFFSET(PyGetSetDef, doc, offsetof(Getter, doc));
PUBLIC_OFFSET(PyMemberDef, doc, offsetof(Member, doc));
PUBLIC_OFFSET(PyMemberDef, flags, offsetof(Member, access));

typedef struct {
    GetterDescriptor descriptor;
    Getter getter;
} ForeignDescriptor;

static Value descriptor_with(Thread *t, Type *kind, Type *owner, const void *definition, Getter getter) {
    Value self = TRY(descriptor_new(t, kind, sizeof(ForeignDescriptor), owner, TRY(str_intern_c(t, getter.name))));
    ForeignDescriptor *foreign = AS(ForeignDescriptor, self);
    foreign->getter = getter;
    foreign->descriptor.declared = definition;
    foreign->descriptor.getter = &foreign->getter;
    return self;
}

// Computed attributes

static Value use_getter(Thread *t, Value self) {
    const PyGetSetDef *definition = BOUND_TARGET(PyGetSetDef *);
    LENT(object, self);
    return returned(t, definition->get(object, definition->closure));
}

static Value use_setter(Thread *t, Value self, Value value) {
    const PyGetSetDef *definition = BOUND_TARGET(PyGetSetDef *);
    LENT(object, self);
    LENT(stored, value);
    return status_from_c(t, definition->set(object, stored, definition->closure));
}

Value foreign_getter_new(Thread *t, Type *owner, PyGetSetDef *definition) {
    Getter getter = {definition->name, definition->get ? thunk_bind(use_getter, definition, NULL) : NULL,
                     definition->set ? thunk_bind(use_setter, definition, NULL) : NULL};
    return descriptor_with(t, &getter_descriptor_type, owner, definition, getter);
}

// Members

typedef enum {
    FIELD_SHORT,
    FIELD_INT,
    FIELD_LONG,
    FIELD_FLOAT,
    FIELD_DOUBLE,
    FIELD_STRING,
    FIELD_OBJECT,
    FIELD_CHAR,
    FIELD_BYTE,
    FIELD_UNSIGNED_BYTE,
    FIELD_UNSIGNED_SHORT,
    FIELD_UNSIGNED_INT,
    FIELD_UNSIGNED_LONG,
    FIELD_INLINE_STRING,
    FIELD_BOOL,
    FIELD_REQUIRED_OBJECT = 16,
    FIELD_LONG_LONG,
    FIELD_UNSIGNED_LONG_LONG,
    FIELD_SIZE,
    FIELD_NONE,
    FIELD_KIND_COUNT,
} FieldKind;

typedef struct {
    uint8_t size;
    bool is_signed;
    const char *name;
} IntegerField;

static const IntegerField *integer_field(const PyMemberDef *member) {
    static const IntegerField fields[FIELD_KIND_COUNT] = {
        [FIELD_BYTE] = {sizeof(char), true, "char"},
        [FIELD_SHORT] = {sizeof(short), true, "short"},
        [FIELD_INT] = {sizeof(int), true, "int"},
        [FIELD_LONG] = {sizeof(long), true},
        [FIELD_LONG_LONG] = {sizeof(long long), true},
        [FIELD_SIZE] = {sizeof(ssize_t), true},
        [FIELD_UNSIGNED_BYTE] = {sizeof(char), false, "unsigned char"},
        [FIELD_UNSIGNED_SHORT] = {sizeof(short), false, "unsigned short"},
        [FIELD_UNSIGNED_INT] = {sizeof(int), false, "unsigned int"},
        [FIELD_UNSIGNED_LONG] = {sizeof(long), false},
        [FIELD_UNSIGNED_LONG_LONG] = {sizeof(long long), false},
    };
    return (unsigned)member->type < FIELD_KIND_COUNT && fields[member->type].size ? &fields[member->type] : NULL;
}

static Value read_integer(Thread *t, const void *field, const IntegerField *kind) {
    if (kind->is_signed) return int_from(t, integer_load_signed(field, kind->size, HOST_IS_LITTLE_ENDIAN));
    return int_from_unsigned(t, integer_load(field, kind->size, HOST_IS_LITTLE_ENDIAN));
}

static Value read_member(Thread *t, PyObject *object, const PyMemberDef *member) {
    void *field = (char *)object + member->offset;
    switch (member->type) {
        case FIELD_OBJECT: return retain_or_none(without_box(*(Value *)field));
        case FIELD_REQUIRED_OBJECT:
            if (!is_empty(*(Value *)field)) return retain(without_box(*(Value *)field));
            return raise_error(t, &attribute_error_type, "'%T' object has no attribute '%s'", value_of(object),
                               member->name);
        case FIELD_FLOAT: return float_from(t, *(float *)field);
        case FIELD_DOUBLE: return float_from(t, *(double *)field);
        case FIELD_BOOL: return bool_from(*(char *)field);
        case FIELD_CHAR: return str_from_utf8(t, field, 1);
        case FIELD_STRING: return doc_from(t, *(char **)field);
        case FIELD_INLINE_STRING: return str_from_c(t, field);
        case FIELD_NONE: return VALUE_NONE;
        default: break;
    }
    const IntegerField *kind = integer_field(member);
    return kind ? read_integer(t, field, kind) : raise_error(t, &system_error_type, "bad memberdescr type");
}

// What does not fit a narrow field is cut down, with a warning.
static Value write_integer(Thread *t, void *field, const IntegerField *kind, Value value) {
    OWNED Value number = TRY(index_of(t, value));
    bool is_negative = int_sign(number) < 0;
    uint64_t bits;
    TRY(kind->is_signed || is_negative ? int_to_int64(t, number, (int64_t *)&bits) : int_to_uint64(t, number, &bits));
    integer_store(field, kind->size, HOST_IS_LITTLE_ENDIAN, bits);
    if (!kind->is_signed && is_negative && kind->size >= sizeof(int)) {
        return warn(t, &runtime_warning_type, 1, "Writing negative value into unsigned field");
    }
    OWNED Value stored = TRY(read_integer(t, field, kind));
    if (int_compare(stored, number) == 0) return VALUE_NONE;
    return warn(t, &runtime_warning_type, 1, "Truncation of value to %s", kind->name);
}

static Value write_object(Thread *t, Value *field, const PyMemberDef *member, Value value) {
    if (is_empty(value) && is_empty(*field) && member->type == FIELD_REQUIRED_OBJECT) {
        return raise_error(t, &attribute_error_type, "%s", member->name);
    }
    PyObject *stored = new_reference(value);
    if (!stored && !is_empty(value)) return VALUE_ERROR;
    replace(field, value_of(stored));
    return VALUE_NONE;
}

static Value write_number(Thread *t, void *field, const PyMemberDef *member, Value value) {
    if (integer_field(member)) return write_integer(t, field, integer_field(member), value);
    if (member->type == FIELD_DOUBLE) return number_to_double(t, value, field);
    if (member->type != FIELD_FLOAT) {
        return raise_error(t, &system_error_type, "bad memberdescr type for %s", member->name);
    }
    double number;
    TRY(number_to_double(t, value, &number));
    *(float *)field = (float)number;
    return VALUE_NONE;
}

static Value write_member(Thread *t, PyObject *object, const PyMemberDef *member, Value value) {
    void *field = (char *)object + member->offset;
    if (member->flags & MEMBER_IS_READ_ONLY) return raise_error(t, &attribute_error_type, "readonly attribute");
    if (member->type == FIELD_OBJECT || member->type == FIELD_REQUIRED_OBJECT) {
        return write_object(t, field, member, value);
    }
    if (is_empty(value)) return raise_error(t, &type_error_type, "can't delete numeric/char attribute");
    switch (member->type) {
        case FIELD_BOOL:
            if (!is_bool(value)) return raise_error(t, &type_error_type, "attribute value type must be bool");
            *(char *)field = is_true(value);
            return VALUE_NONE;
        case FIELD_CHAR:
            if (!is_str(value) || str_length(value) != 1 || !str_is_ascii(value)) return raise_unsuitable_argument(t);
            *(char *)field = (char)str_char_at(value, 0);
            return VALUE_NONE;
        case FIELD_STRING:
        case FIELD_INLINE_STRING: return raise_error(t, &type_error_type, "readonly attribute");
        default: return write_number(t, field, member, value);
    }
}

static Value use_member_to_get(Thread *t, Value self) {
    const PyMemberDef *member = BOUND_TARGET(PyMemberDef *);
    if (UNLIKELY(member->flags & MEMBER_IS_AUDITED)) {
        TRY(AUDIT(t, "object.__getattr__", self, TRY(str_intern_c(t, member->name))));
    }
    return read_member(t, as_object(self), member);
}

static Value use_member_to_set(Thread *t, Value self, Value value) {
    return write_member(t, as_object(self), BOUND_TARGET(PyMemberDef *), value);
}

Value foreign_member_new(Thread *t, Type *owner, PyMemberDef *definition) {
    Getter getter = {definition->name, thunk_bind(use_member_to_get, definition, NULL),
                     thunk_bind(use_member_to_set, definition, NULL)};
    return descriptor_with(t, &member_descriptor_type, owner, definition, getter);
}

// nanobind copies them into a subclass, whose own __doc__ would otherwise hide the field.
void property_publish_members(void) {
    static PyMemberDef members[] = {
        {"fget", FIELD_OBJECT, offsetof(Property, getter), MEMBER_IS_READ_ONLY},
        {"fset", FIELD_OBJECT, offsetof(Property, setter), MEMBER_IS_READ_ONLY},
        {"fdel", FIELD_OBJECT, offsetof(Property, deleter), MEMBER_IS_READ_ONLY},
        {"__doc__", FIELD_OBJECT, offsetof(Property, doc)},
        {0},
    };
    public_type(&property_type)->tp_members = members;
}

Value foreign_slot_new(Thread *t, Type *owner, const Member *member) {
    return foreign_member_new(t, owner, (PyMemberDef *)member);
}

void members_clear(PyObject *self, const PyMemberDef *members) {
    for (const PyMemberDef *member = members; member && member->name; member++) {
        if (member->type == FIELD_REQUIRED_OBJECT && !(member->flags & MEMBER_IS_READ_ONLY)) {
            clear((Value *)((char *)self + member->offset));
        }
    }
}

API PyObject *PyMember_GetOne(PyObject *object, PyMemberDef *member) {
    return to_c(read_member(current_thread, object, member));
}

API int PyMember_SetOne(PyObject *object, PyMemberDef *member, PyObject *value) {
    return status_to_c(write_member(current_thread, object, member, kept_from_c(value)));
}

API PyObject *PyDescr_NewMember(PyTypeObject *owner, PyMemberDef *definition) {
    return to_c(foreign_member_new(current_thread, runtime_type(owner), definition));
}

API PyObject *PyDescr_NewGetSet(PyTypeObject *owner, PyGetSetDef *definition) {
    return to_c(foreign_getter_new(current_thread, runtime_type(owner), definition));
}
