// The class Pickler, which keeps a file, options and a memo from one pickle to the next; and dump and dumps.
#include "modules/pickle/writer.h"
#include "object/int.h"

typedef struct {
    Object header;
    Value write, buffer_callback, persistent_id, reducers;  // Each may be empty.
    IdentityTable memo;
    int protocol, is_binary, is_fast;
    bool fixes_imports;
} Pickler;

#define SCOPED_WRITER __attribute__((cleanup(writer_free)))

static Pickler *as_pickler(Value v) { return AS(Pickler, v); }

// Sets the writer's options from `file`, which may be VALUE_EMPTY, and from the protocol and PICKLER_OPTIONS.
static Value configure(Writer *w, Value file, const Arg *options) {
    Thread *t = w->t;
    int64_t protocol = DEFAULT_PROTOCOL;
    if (!is_none(options[0].value)) TRY(int_to_int64(t, options[0].value, &protocol));
    if (protocol > HIGHEST_PROTOCOL) {
        return raise_error(t, &value_error_type, "pickle protocol must be <= %d", HIGHEST_PROTOCOL);
    }
    w->protocol = protocol < 0 ? HIGHEST_PROTOCOL : (int)protocol;
    w->fixes_imports = options[1].flag;
    if (!is_empty(file)) {
        w->write = TRY(attribute_find(t, file, NAME(write)));
        if (is_empty(w->write)) return raise_error(t, &type_error_type, "file must have a 'write' attribute");
    }
    if (is_none(options[2].value)) return VALUE_NONE;
    if (w->protocol < PROTOCOL_BUFFERS) return raise_error(t, &value_error_type, "buffer_callback needs protocol >= 5");
    w->buffer_callback = retain(options[2].value);
    return VALUE_NONE;
}

static Value dump_once(Thread *t, Value object, Value file, const Arg *options) {
    SCOPED_IDENTITY_TABLE IdentityTable memo = {0};
    BYTES_BUILDER(out);
    SCOPED_WRITER Writer writer = {t, &memo, &out, .has_private_memo = true};
    TRY(configure(&writer, file, options));
    return write_pickle(&writer, object);
}

Value pickle_dump(Thread *t, Value module, const Arg *args) {
    return dump_once(t, args[0].value, args[1].value, &args[2]);
}

Value pickle_dumps(Thread *t, Value module, const Arg *args) {
    return dump_once(t, args[0].value, VALUE_EMPTY, &args[1]);
}

static void pickler_forget(Value self) { identity_table_clear(&as_pickler(self)->memo); }

static Value pickler_initialize(Thread *t, Value self, const Arg *args) {
    Pickler *pickler = as_pickler(self);
    SCOPED_WRITER Writer options = {t};
    TRY(configure(&options, args[0].value, &args[1]));
    if (!is_empty(pickler->write)) pickler_forget(self);
    pickler->protocol = options.protocol;
    pickler->is_binary = options.protocol >= PROTOCOL_BINARY;
    pickler->is_fast = false;
    pickler->fixes_imports = options.fixes_imports;
    replace(&pickler->write, take(&options.write));
    replace(&pickler->buffer_callback, take(&options.buffer_callback));
    return VALUE_NONE;
}

// The hooks are looked up afresh each time, so the pickler need not hold its own bound methods.
static Value pickler_dump(Thread *t, Value self, const Arg *args) {
    Pickler *pickler = as_pickler(self);
    if (is_empty(pickler->write)) {
        return raise_error(t, pickling_error, "Pickler.__init__() was not called by %T.__init__()", self);
    }
    BYTES_BUILDER(out);
    SCOPED_WRITER Writer writer = {
        t, &pickler->memo, &out, pickler->protocol, pickler->fixes_imports, pickler->is_fast};
    writer.write = retain(pickler->write);
    writer.buffer_callback = retain(pickler->buffer_callback);
    if (has_type(self, &pickler_type)) {
        writer.persistent_id = retain(pickler->persistent_id);
        writer.reducers = retain(pickler->reducers);
    } else {
        writer.persistent_id = TRY(attribute_find(t, self, NAME(persistent_id)));
        writer.reducers = TRY(attribute_find(t, self, NAME(dispatch_table)));
        writer.reducer_override = TRY(attribute_find(t, self, NAME(reducer_override)));
    }
    return write_pickle(&writer, args[0].value);
}

static Value pickler_clear_memo(Thread *t, Value self, const Arg *args) {
    pickler_forget(self);
    return VALUE_NONE;
}

static Value pickler_sizeof(Thread *t, Value self, const Arg *args) {
    return small_int(type_of(self)->basic_size + (ssize_t)(as_pickler(self)->memo.capacity * sizeof(IdentityEntry)));
}

// Attributes

// {id(object): (number, object)}
static Value copy_memo(Thread *t, Value self) {
    const IdentityTable *memo = &as_pickler(self)->memo;
    OWNED Value copy = TRY(dict_new(t));
    for (size_t i = 0; i < memo->capacity; i++) {
        IdentityEntry entry = memo->entries[i];
        if (is_empty(entry.object)) continue;
        OWNED Value key = TRY(int_from_unsigned(t, entry.object.bits));
        OWNED Value pair = TRY(TUPLE(t, small_int((int64_t)entry.number), entry.object));
        TRY(dict_set(t, copy, key, pair));
    }
    return take(&copy);
}

static Value pickler_get_memo(Thread *t, Value self) {
    static const MemoAccess access = {copy_memo, pickler_forget};
    return memo_proxy_new(t, &pickler_memo_type, self, &access);
}

static Value pickler_set_memo(Thread *t, Value self, Value value) {
    OWNED Value source = TRY(memo_assigned(t, &pickler_memo_type, value));
    SCOPED_IDENTITY_TABLE IdentityTable memo = {0};
    Value key, pair;
    for (size_t position = 0; dict_next(source, &position, &key, &pair);) {
        if (!is_tuple(pair) || tuple_length(pair) != 2) {
            return raise_error(t, &type_error_type, "'memo' values must be 2-item tuples");
        }
        ssize_t number;
        TRY(int_to_size(t, tuple_items(pair)[0], &number));
        TRY(identity_table_set(t, &memo, tuple_items(pair)[1], number));
    }
    IdentityTable old = as_pickler(self)->memo;
    as_pickler(self)->memo = memo;
    memo = old;
    return VALUE_NONE;
}

static Value pickler_get_persistent_id(Thread *t, Value self) {
    return hook_get(t, as_pickler(self)->persistent_id, NAME(persistent_id));
}

static Value pickler_set_persistent_id(Thread *t, Value self, Value value) {
    return hook_set(t, &as_pickler(self)->persistent_id, value, "persistent_id");
}

static void pickler_traverse(Object *self, Visitor *visitor) {
    const IdentityTable *memo = &((Pickler *)self)->memo;
    for (size_t i = 0; i < memo->capacity; i++) visit(visitor, memo->entries[i].object);
}

static void pickler_clear(Object *self) { pickler_forget(value_of(self)); }

static const Method pickler_methods[] = {
    {"dump($self, obj, /)", pickler_dump, "Write the object's pickle to the file."},
    {"clear_memo($self, /)", pickler_clear_memo,
     "Forget the objects pickled so far, so that they are written in full again."},
    {"__sizeof__($self, /)", pickler_sizeof, "Return the size of the object in bytes."},
    {0},
};

static const Member pickler_members[] = {
    {"bin", MEMBER_INT, offsetof(Pickler, is_binary), WRITABLE},
    {"fast", MEMBER_INT, offsetof(Pickler, is_fast), WRITABLE},
    {"dispatch_table", MEMBER_REQUIRED_VALUE, offsetof(Pickler, reducers), WRITABLE},
    {0},
};

static const Getter pickler_getters[] = {
    {"memo", pickler_get_memo, pickler_set_memo},
    {"persistent_id", pickler_get_persistent_id, pickler_set_persistent_id},
    {0},
};

static TypeTable pickler_table = {
    .fields = FIELDS(Pickler, write, reducers),
    .traverse = pickler_traverse,
    .clear = pickler_clear,
    .destroy = pickler_clear,
    .create = type_create_zeroed,
    .initializer = {"Pickler(file, protocol=None, " PICKLER_OPTIONS ")", pickler_initialize},
    .methods = pickler_methods,
    .members = pickler_members,
    .getters = pickler_getters,
};

STATIC_TYPE(pickler_type, .name = "_pickle.Pickler", .basic_size = sizeof(Pickler),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE,
            .doc = "Writes pickles to a binary file. A negative protocol means the highest.", .table = &pickler_table);
