// types.MappingProxyType: a mapping seen through a window that lets nothing change it.
#include "object/dict.h"
#include "object/error.h"
#include "object/generic_alias.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str.h"

ALWAYS_INLINE Value mapping_of(Value proxy) { return AS(MappingProxy, proxy)->mapping; }

Value mapping_proxy_new(Thread *t, Value mapping) {
    if (!is_mapping(mapping) || is_list(mapping) || is_tuple(mapping)) {
        return raise_error(t, &type_error_type, "mappingproxy() argument must be a mapping, not %T", mapping);
    }
    MappingProxy *proxy = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, &mapping_proxy_type, sizeof(MappingProxy)));
    proxy->mapping = retain(mapping);
    return value_of(proxy);
}

static Value proxy_constructor(Thread *t, Value type, const Arg *args) { return mapping_proxy_new(t, args[0].value); }
static void proxy_traverse(Object *self, Visitor *visitor) { visit(visitor, ((MappingProxy *)self)->mapping); }
static void proxy_destroy(Object *self) { release(((MappingProxy *)self)->mapping); }

// A proxy of a proxy stands for the mapping inside both, so a long chain of them takes no recursion.
static Value innermost(Value v) {
    while (has_type(v, &mapping_proxy_type)) v = mapping_of(v);
    return v;
}

static Value proxy_repr(Thread *t, Value self) { return str_format(t, "mappingproxy(%R)", mapping_of(self)); }
static Value proxy_str(Thread *t, Value self) { return str_of(t, innermost(self)); }
static Value proxy_hash(Thread *t, Value self, Hash *result) { return hash_of(t, innermost(self), result); }
static Value proxy_iter(Thread *t, Value self) { return iter_open(t, innermost(self)); }
static Value proxy_length(Thread *t, Value self, ssize_t *result) { return length_of(t, innermost(self), result); }
static Value proxy_get_item(Thread *t, Value self, Value key) { return item_get(t, innermost(self), key); }
static Value proxy_contains(Thread *t, Value self, Value key) { return container_has(t, innermost(self), key); }

static Value proxy_compare(Thread *t, Value self, Value other, CompareOp op) {
    return compare_operation(t, op, innermost(self), other);
}

static Value proxy_or(Thread *t, Value left, Value right) {
    return binary_operation(t, OP_OR, innermost(left), innermost(right));
}

static Value proxy_or_in_place(Thread *t, Value self, Value other) {
    return raise_error(t, &type_error_type, "'|=' is not supported by %T; use '|' instead", self);
}

static Value proxy_get(Thread *t, Value self, const Arg *args) {
    return CALL_METHOD(t, innermost(self), NAME(get), args[0].value, args[1].value);
}

static Value proxy_keys(Thread *t, Value self, const Arg *args) { return CALL_METHOD(t, innermost(self), NAME(keys)); }
static Value proxy_copy(Thread *t, Value self, const Arg *args) { return CALL_METHOD(t, innermost(self), NAME(copy)); }

static Value proxy_values(Thread *t, Value self, const Arg *args) {
    return CALL_METHOD(t, innermost(self), NAME(values));
}

static Value proxy_items(Thread *t, Value self, const Arg *args) {
    return CALL_METHOD(t, innermost(self), NAME(items));
}

static Value proxy_reversed(Thread *t, Value self, const Arg *args) {
    return CALL_METHOD(t, innermost(self), NAME(__reversed__));
}

static const Method proxy_methods[] = {
    {"get($self, key, default=None, /)", proxy_get, "Return the value of key, or default if it is absent."},
    {"keys($self, /)", proxy_keys, "Return a view of the mapping's keys."},
    {"values($self, /)", proxy_values, "Return a view of the mapping's values."},
    {"items($self, /)", proxy_items, "Return a view of the mapping's (key, value) pairs."},
    {"copy($self, /)", proxy_copy, "Return a copy of the mapping itself."},
    {"__reversed__($self, /)", proxy_reversed, "Return an iterator over the keys in reverse."},
    CLASS_GETITEM_METHOD,
    {0},
};

static TypeTable proxy_table = {
    .traverse = proxy_traverse,
    .destroy = proxy_destroy,
    .constructor = {"mappingproxy(mapping)", proxy_constructor},
    .methods = proxy_methods,
    .repr = proxy_repr,
    .str = proxy_str,
    .hash = proxy_hash,
    .compare = proxy_compare,
    .iter = proxy_iter,
    .binary = {[OP_OR] = proxy_or},
    .in_place = {[OP_OR] = proxy_or_in_place},
    .length = proxy_length,
    .get_item = proxy_get_item,
    .contains = proxy_contains,
    .is_only_mapping = true,
};

STATIC_TYPE(mapping_proxy_type, .name = "mappingproxy", .basic_size = sizeof(MappingProxy),
            .flags = TYPE_COLLECTED | TYPE_MAPPING, .doc = "A read-only, live view of a mapping.",
            .table = &proxy_table);
