// The attributes that picklers and unpicklers have alike: optional callables, and a view of the memo.
#include "modules/pickle/shared.h"

static Value raise_undeletable(Thread *t) {
    return raise_error(t, &type_error_type, "attribute deletion is not supported");
}

Value hook_set(Thread *t, Value *field, Value value, const char *name) {
    if (is_empty(value)) return raise_undeletable(t);
    if (!is_callable(value)) return raise_error(t, &type_error_type, "%s must be a callable taking one argument", name);
    replace(field, retain(value));
    return VALUE_NONE;
}

Value hook_get(Thread *t, Value field, Value name) {
    return is_empty(field) ? raise_with(t, &attribute_error_type, name) : retain(field);
}

typedef struct {
    Object header;
    Value owner;
    const MemoAccess *access;
} MemoProxy;

Value memo_proxy_new(Thread *t, Type *type, Value owner, const MemoAccess *access) {
    Value self = TRY(object_new(t, type, 0));
    AS(MemoProxy, self)->owner = retain(owner);
    AS(MemoProxy, self)->access = access;
    return self;
}

static Value proxy_copy(Thread *t, Value self, const Arg *args) {
    return AS(MemoProxy, self)->access->copy(t, AS(MemoProxy, self)->owner);
}

static Value proxy_clear(Thread *t, Value self, const Arg *args) {
    AS(MemoProxy, self)->access->clear(AS(MemoProxy, self)->owner);
    return VALUE_NONE;
}

static Value proxy_reduce(Thread *t, Value self, const Arg *args) {
    return TUPLE_OWNED(t, value_of(&dict_type), TUPLE_OWNED(t, proxy_copy(t, self, args)));
}

Value memo_assigned(Thread *t, Type *proxy_type, Value value) {
    if (is_empty(value)) return raise_undeletable(t);
    if (has_type(value, proxy_type)) return proxy_copy(t, value, NULL);
    if (is_dict(value)) return dict_copy(t, value);
    return raise_error(t, &type_error_type, "'memo' attribute must be %s object or dict, not %T",
                       proxy_type == &pickler_memo_type ? "a PicklerMemoProxy" : "an UnpicklerMemoProxy", value);
}

static const Method proxy_methods[] = {
    {"clear($self, /)", proxy_clear, "Forget every object."},
    {"copy($self, /)", proxy_copy, "Return the memo as a new dict."},
    {"__reduce__($self, /)", proxy_reduce, "Pickle the memo as a dict."},
    {0},
};

static TypeTable pickler_memo_table = {.fields = FIELDS(MemoProxy, owner, owner), .methods = proxy_methods};
STATIC_TYPE(pickler_memo_type, .name = "_pickle.PicklerMemoProxy", .basic_size = sizeof(MemoProxy),
            .flags = TYPE_COLLECTED, .table = &pickler_memo_table);

static TypeTable unpickler_memo_table = {.fields = FIELDS(MemoProxy, owner, owner), .methods = proxy_methods};
STATIC_TYPE(unpickler_memo_type, .name = "_pickle.UnpicklerMemoProxy", .basic_size = sizeof(MemoProxy),
            .flags = TYPE_COLLECTED, .table = &unpickler_memo_table);
