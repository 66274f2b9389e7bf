// `object`: what every value can do unless its class says otherwise.
#include "object/dict.h"
#include "object/int.h"
#include "object/name.h"
#include "object/str.h"
#include "object/type/special.h"
#include "object/watch.h"

static Value object_repr(Thread *t, Value self) {
    OWNED Value name = TRY(type_display_name(t, type_of(self)));
    return str_format(t, "<%U object at %p>", name, as_object(self));
}

static Value object_str(Thread *t, Value self) { return table_of(self)->repr(t, self); }

static Value object_hash(Thread *t, Value self, Hash *result) {
    *result = hash_of_address(as_object(self));
    return VALUE_NONE;
}

static Value object_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (op == OP_EQUAL) return same(self, other) ? VALUE_TRUE : VALUE_NOT_IMPLEMENTED;
    if (op != OP_NOT_EQUAL) return VALUE_NOT_IMPLEMENTED;
    OWNED Value equality = TRY(table_of(self)->compare(t, self, other, OP_EQUAL));
    return is_not_implemented(equality) ? VALUE_NOT_IMPLEMENTED : bool_from(!TRY_TEST(truth_of(t, equality)));
}

// __class__

static Value object_get_class(Thread *t, Value self) { return retain(value_of(type_of(self))); }

// Caches count on whether the values in a class are descriptors.
static bool matters_to_caches(const TypeTable *old, const TypeTable *new) {
    return !old->descriptor_get != !new->descriptor_get || !old->descriptor_set != !new->descriptor_set;
}

static Value object_set_class(Thread *t, Value self, Value value) {
    if (is_empty(value)) return raise_error(t, &type_error_type, "can't delete __class__ attribute");
    if (!is_type(value)) {
        return raise_error(t, &type_error_type, "__class__ must be set to a class, not '%T' object", value);
    }
    TRY(AUDIT(t, "object.__setattr__", self, NAME(__class__), value));
    Type *old = type_of(self), *target = as_type(value);
    bool are_modules = old->flags & target->flags & TYPE_MODULE_SUBCLASS;
    if (!are_modules && ((old->flags | target->flags) & TYPE_IMMUTABLE)) {
        return raise_error(t, &type_error_type,
                           "__class__ assignment only supported for mutable types or ModuleType subclasses");
    }
    TRY(layout_check_change(t, old, target, "__class__"));
    if (!class_own_table(target)) return raise_memory_error(t);
    if (shape_of(as_object(self)) != SHAPE_DICT) TRY(instance_reshape(t, as_object(self), target));

    if (old->table->next && !target->table->next) target->table->next = iter_next_unsupported;
    if (matters_to_caches(old->table, target->table)) types_modified_all();
    if (is_type(self)) type_modified(as_type(self));
    watch_alert(old, VALUE_EMPTY);  // Compiled code relies on its instances staying so.
    as_object(self)->type = as_type(retain(value));
    release(value_of(old));
    return VALUE_NONE;
}

// Methods

Value class_collect_names(Thread *t, Value names, Value type) {
    TRY(stack_check(t, " while listing a class's attributes"));
    OWNED Value dict = TRY(attribute_find(t, type, NAME(__dict__)));
    if (!is_empty(dict)) {
        Value mapping = has_type(dict, &mapping_proxy_type) ? AS(MappingProxy, dict)->mapping : dict;
        TRY(dict_merge(t, names, mapping, MERGE_OVERRIDE));
    }
    OWNED Value bases = TRY(attribute_find(t, type, NAME(__bases__)));
    if (is_empty(bases)) return VALUE_NONE;
    ssize_t count;
    TRY(length_of(t, bases, &count));
    for (ssize_t i = 0; i < count; i++) {
        OWNED Value base = TRY(item_get(t, bases, small_int(i)));
        TRY(class_collect_names(t, names, base));
    }
    return VALUE_NONE;
}

static Value object_dir(Thread *t, Value self, const Arg *args) {
    OWNED Value own = TRY(attribute_find(t, self, NAME(__dict__)));
    OWNED Value names = TRY(!is_empty(own) && is_dict(own) ? dict_copy(t, own) : dict_new(t));
    OWNED Value type = TRY(attribute_find(t, self, NAME(__class__)));
    if (!is_empty(type)) TRY(class_collect_names(t, names, type));
    return dict_keys(t, names);
}

static Value object_format(Thread *t, Value self, const Arg *args) {
    if (str_length(args[0].value) == 0) return str_of(t, self);
    return raise_error(t, &type_error_type, "unsupported format string passed to %T.__format__", self);
}

static Value object_size(Thread *t, Value self, const Arg *args) {
    const Type *type = type_of(self);
    // An object with items keeps their number just after its header, as a tuple does; an int is the exception.
    ssize_t item_count = type->item_size > 0 && !is_int(self) ? as_tuple(self)->length : 0;
    return int_from(t, type->basic_size + type->item_size * item_count);
}

static Value object_subclass_hook(Thread *t, Value self, const Arg *args) { return VALUE_NOT_IMPLEMENTED; }
static Value object_init_subclass(Thread *t, Value self, const Arg *args) { return VALUE_NONE; }

static const Method object_methods[] = {
    {"__reduce_ex__($self, protocol: int, /)", object_reduce_ex,
     "Tell pickle how to rebuild the object in a protocol."},
    {"__reduce__($self, /)", object_reduce, "Tell pickle how to rebuild the object."},
    {"__getstate__($self, /)", object_get_state, "Give the attributes that pickle and copy should keep."},
    {"__subclasshook__($type, /, *args)", object_subclass_hook,
     "Let an abstract class decide issubclass: True, False, or NotImplemented for the usual rules."},
    {"__init_subclass__($type, /)", object_init_subclass, "Called on each new subclass. This one does nothing."},
    {"__format__($self, format_spec: str, /)", object_format, "Give str(self); format_spec must be empty."},
    {"__sizeof__($self, /)", object_size, "Give the size of the object in bytes."},
    {"__dir__($self, /)", object_dir, "List the attributes of the object and of its class."},
    {0},
};

static const Getter object_getters[] = {
    {"__class__", object_get_class, object_set_class, "The object's class."},
    {0},
};

static TypeTable object_table = {
    .create = object_create,
    .initialize = object_initialize,
    .methods = object_methods,
    .getters = object_getters,
    .repr = object_repr,
    .str = object_str,
    .hash = object_hash,
    .compare = object_compare,
    .get_attribute = object_get_attribute,
    .set_attribute = object_set_attribute,
};

STATIC_TYPE(object_type, .name = "object", .basic_size = sizeof(Object), .flags = TYPE_SUBCLASSABLE,
            .table = &object_table,
            .doc = "The base of every class.\n\nCalling it makes an object that has an identity and nothing else.");
