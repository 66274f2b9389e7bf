// super: a proxy that looks attributes up in what follows one class in an object's MRO.
#include "object/attribute.h"
#include "object/descriptor.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/name.h"
#include "object/str.h"
#include "object/tuple.h"
#include "object/type/calling.h"
#include "object/upcalls.h"

typedef struct {
    Object header;
    Value type;   // The search starts after this class,
    Value self;   // and binds what it finds to this. VALUE_EMPTY if the proxy is unbound.
    Value start;  // The class whose MRO is searched: `self` or its class.
} Super;
PUBLIC_SIZE(Super, 40);

static Super *as_super(Value v) { return AS(Super, v); }

static Value *search_after(const Type *type, Type *start, Value name) {
    if (!type_has_mro(start)) return NULL;
    const Value *ancestor = tuple_items(start->mro);
    const Value *end = ancestor + tuple_length(start->mro);
    while (ancestor < end && as_type(*ancestor) != type) ancestor++;
    for (ancestor++; ancestor < end; ancestor++) {
        Value *cell = dict_find_cell(as_type(*ancestor)->dict, name);
        if (cell) return cell;
    }
    return NULL;
}

Value super_lookup(Type *type, Type *start, Value name) {
    LookupEntry *entry = lookup_entry(start->version, type->version, name);
    if (!type->version || !lookup_matches(entry, start->version, type->version, name)) {
        LookupEntry found = {type_version(start), type_version(type), name, search_after(type, start, name)};
        if (!found.version || !found.after || !str_is_interned(name)) return found.cell ? *found.cell : VALUE_EMPTY;
        entry = lookup_entry(found.version, found.after, name);
        *entry = found;
    }
    return entry->cell ? *entry->cell : VALUE_EMPTY;
}

// The class whose MRO super(type, self) searches.
static Value choose_start(Thread *t, Type *type, Value self) {
    if (is_type(self) && type_is_subtype(as_type(self), type)) return retain(self);
    if (is_instance_of(self, type)) return retain(value_of(type_of(self)));
    // A proxy may stand for an instance.
    OWNED Value claimed = TRY(attribute_find(t, self, NAME(__class__)));
    if (!is_empty(claimed) && is_type(claimed) && type_is_subtype(as_type(claimed), type)) return take(&claimed);
    return raise_error(t, &type_error_type, "super(type, obj): obj must be an instance or subtype of type");
}

static Value super_fill(Thread *t, Value proxy, Value type, Value self) {
    OWNED Value held_type = retain(type);
    OWNED Value held_self = is_given(self) ? retain(self) : VALUE_EMPTY;
    OWNED Value start = is_empty(held_self) ? VALUE_EMPTY : TRY(choose_start(t, as_type(type), self));
    // What the fields held is released only once all three agree.
    Super old = *as_super(proxy);
    as_super(proxy)->type = take(&held_type);
    as_super(proxy)->self = take(&held_self);
    as_super(proxy)->start = take(&start);
    release(old.type);
    release(old.self);
    release(old.start);
    return VALUE_NONE;
}

static Value super_initialize(Thread *t, Value self, const Value *values, size_t count, Value names) {
    if (has_keywords(names)) return raise_error(t, &type_error_type, "super() takes no keyword arguments");
    if (count > 2) return raise_error(t, &type_error_type, "super() expected at most 2 arguments, got %zu", count);
    if (count == 0) {
        Type *type;
        Value instance;
        TRY(running_super_arguments(t, &type, &instance));
        return super_fill(t, self, value_of(type), instance);
    }
    if (!is_type(values[0])) {
        return raise_error(t, &type_error_type, "super() argument 1 must be a type, not %T", values[0]);
    }
    return super_fill(t, self, values[0], count == 2 ? values[1] : VALUE_EMPTY);
}

static Value super_construct(Thread *t, Value type, const Value *values, size_t count, Value names) {
    OWNED Value self = TRY(object_new(t, &super_type, 0));
    TRY(super_initialize(t, self, values, count, names));
    return take(&self);
}

static Value bind_inherited(Thread *t, Value found, Value self, Value start) {
    return descriptor_bind(t, found, same(self, start) ? VALUE_EMPTY : self, as_type(start));
}

static Value super_get_attribute(Thread *t, Value proxy, Value name) {
    if (!is_empty(as_super(proxy)->start) && !str_equal(name, NAME(__class__))) {
        OWNED Value self = retain(as_super(proxy)->self);
        OWNED Value start = retain(as_super(proxy)->start);
        Value found = super_lookup(as_type(as_super(proxy)->type), as_type(start), name);
        if (!is_empty(found)) return bind_inherited(t, found, self, start);
    }
    return object_get_attribute(t, proxy, name);
}

Value super_get_method(Thread *t, Value type, Value self, Value name, bool *takes_self) {
    if (takes_self) *takes_self = false;
    if (is_type(type) && !is_none(self) && !same(name, NAME(__class__))) {
        OWNED Value start = TRY(choose_start(t, as_type(type), self));
        Value found = super_lookup(as_type(type), as_type(start), name);
        if (!is_empty(found)) {
            bool stays_unbound = takes_self && has_type_flag(found, TYPE_METHOD_DESCRIPTOR) && !same(self, start);
            if (!stays_unbound) return bind_inherited(t, found, self, start);
            *takes_self = true;
            return retain(found);
        }
    }
    OWNED Value proxy = TRY(CALL(t, value_of(&super_type), type, self));
    return attribute_get(t, proxy, name);
}

static Value super_get(Thread *t, Value self, Value instance, Value owner) {
    Super *proxy = as_super(self);
    if (!is_given(instance) || !is_empty(proxy->self) || is_empty(proxy->type)) return retain(self);
    OWNED Value proxy_type = retain(value_of(type_of(self)));
    OWNED Value type = retain(proxy->type);
    return CALL(t, proxy_type, type, instance);
}

static Value super_repr(Thread *t, Value self) {
    Super *proxy = as_super(self);
    const char *name = is_empty(proxy->type) ? "NULL" : as_type(proxy->type)->name;
    if (is_empty(proxy->start)) return str_format(t, "<super: <class '%s'>, NULL>", name);
    return str_format(t, "<super: <class '%s'>, <%s object>>", name, as_type(proxy->start)->name);
}

static const Member super_members[] = {
    {"__thisclass__", MEMBER_VALUE, offsetof(Super, type), READ_ONLY, "The class after which the search starts."},
    {"__self__", MEMBER_VALUE, offsetof(Super, self), READ_ONLY, "What methods are bound to, or None."},
    {"__self_class__", MEMBER_VALUE, offsetof(Super, start), READ_ONLY, "The class whose MRO is searched, or None."},
    {0},
};

static TypeTable super_table = {
    .fields = FIELDS(Super, type, start),
    .create = type_create_zeroed,
    .initialize = super_initialize,
    .construct = super_construct,
    .members = super_members,
    .repr = super_repr,
    .get_attribute = super_get_attribute,
    .descriptor_get = super_get,
};

STATIC_TYPE(super_type, .name = "super", .basic_size = sizeof(Super), .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE,
            .table = &super_table,
            .doc = "super(type, object) finds attributes in the classes that follow type in the object's MRO.\n\n"
                   "Inside a method, super() stands for super(__class__, <the first argument>).");
