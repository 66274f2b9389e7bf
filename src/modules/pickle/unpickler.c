// The class Unpickler, which keeps a file, options and a memo from one pickle to the next; and load and loads.
#include "modules/pickle/reader.h"
#include "object/int.h"

typedef struct {
    Object header;
    Sources sources;
    Recollection memo;
    int protocol;  // Of the pickle being read.
    bool fixes_imports;
} Unpickler;

#define SCOPED_READER __attribute__((cleanup(reader_free)))

static Unpickler *as_unpickler(Value v) { return AS(Unpickler, v); }

// Sets the reader's options from `file`, which may be VALUE_EMPTY, and from UNPICKLER_OPTIONS.
static Value configure(Reader *r, Value file, const Arg *options) {
    Thread *t = r->t;
    Sources *sources = &r->sources;
    r->fixes_imports = options[0].flag;
    sources->encoding = retain(options[1].value);
    sources->errors = retain(options[2].value);
    if (!is_empty(file)) {
        sources->peek = TRY(attribute_find(t, file, NAME(peek)));
        sources->read = TRY(attribute_find(t, file, NAME(read)));
        sources->read_line = TRY(attribute_find(t, file, NAME(readline)));
        if (is_empty(sources->read) || is_empty(sources->read_line)) {
            return raise_error(t, &type_error_type, "file must have 'read' and 'readline' attributes");
        }
    }
    Value buffers = options[3].value;
    if (!is_none(buffers) && !same(buffers, EMPTY_TUPLE)) sources->buffers = TRY(iter_open(t, buffers));
    return VALUE_NONE;
}

// From `file`, or from `data` if that is VALUE_EMPTY.
static Value load_once(Thread *t, Value file, Value data, const Arg *options) {
    __attribute__((cleanup(recollection_clear))) Recollection memo = {0};
    int protocol;
    SCOPED_READER Reader reader = {t, .memo = &memo, .protocol = &protocol};
    TRY(configure(&reader, file, options));
    if (is_empty(file)) TRY(reader_take_up(&reader, data));
    return reader_load(&reader);
}

Value pickle_load(Thread *t, Value module, const Arg *args) {
    return load_once(t, args[0].value, VALUE_EMPTY, &args[1]);
}

Value pickle_loads(Thread *t, Value module, const Arg *args) {
    return load_once(t, VALUE_EMPTY, args[0].value, &args[1]);
}

static void unpickler_forget(Value self) { recollection_clear(&as_unpickler(self)->memo); }

// The options are read into a reader, which is then left with the old ones to release.
static Value unpickler_initialize(Thread *t, Value self, const Arg *args) {
    Unpickler *unpickler = as_unpickler(self);
    SCOPED_READER Reader options = {t};
    TRY(configure(&options, args[0].value, &args[1]));
    unpickler_forget(self);
    Sources old = unpickler->sources;
    unpickler->sources = options.sources;
    unpickler->sources.persistent_load = take(&old.persistent_load);
    options.sources = old;
    unpickler->fixes_imports = options.fixes_imports;
    unpickler->protocol = 0;
    return VALUE_NONE;
}

static Value unpickler_load(Thread *t, Value self, const Arg *args) {
    Unpickler *unpickler = as_unpickler(self);
    if (is_empty(unpickler->sources.read)) {
        return raise_error(t, unpickling_error, "Unpickler.__init__() was not called by %T.__init__()", self);
    }
    SCOPED_READER Reader reader = {t, .sources = unpickler->sources, &unpickler->memo, &unpickler->protocol,
                                   unpickler->fixes_imports};
    const Value *sources = (const Value *)&reader.sources;
    for (size_t i = 0; i < sizeof(Sources) / sizeof(Value); i++) retain(sources[i]);
    if (!has_type(self, &unpickler_type)) {
        reader.unpickler = self;
        replace(&reader.sources.persistent_load, TRY(attribute_find(t, self, NAME(persistent_load))));
    }
    return reader_load(&reader);
}

static Value unpickler_find_class(Thread *t, Value self, const Arg *args) {
    const Unpickler *unpickler = as_unpickler(self);
    return find_global(t, args[0].value, args[1].value, unpickler->protocol, unpickler->fixes_imports);
}

static Value unpickler_sizeof(Thread *t, Value self, const Arg *args) {
    return small_int(type_of(self)->basic_size + (ssize_t)(as_unpickler(self)->memo.dense.capacity * sizeof(Value)));
}

// Attributes

static Value copy_memo(Thread *t, Value self) {
    const Recollection *memo = &as_unpickler(self)->memo;
    OWNED Value copy = TRY(dict_new(t));
    for (size_t i = 0; i < memo->dense.count; i++) TRY(dict_set(t, copy, small_int((int64_t)i), memo->dense.items[i]));
    if (!is_empty(memo->sparse)) TRY(dict_merge(t, copy, memo->sparse, MERGE_OVERRIDE));
    return take(&copy);
}

static Value unpickler_get_memo(Thread *t, Value self) {
    static const MemoAccess access = {copy_memo, unpickler_forget};
    return memo_proxy_new(t, &unpickler_memo_type, self, &access);
}

static Value unpickler_set_memo(Thread *t, Value self, Value value) {
    OWNED Value source = TRY(memo_assigned(t, &unpickler_memo_type, value));
    __attribute__((cleanup(recollection_clear))) Recollection memo = {0};
    Value key, object;
    for (size_t position = 0; dict_next(source, &position, &key, &object);) {
        if (!is_int(key)) return raise_error(t, &type_error_type, "memo key must be integers");
        ssize_t number;
        TRY(int_to_size(t, key, &number));
        if (number < 0) return raise_error(t, &value_error_type, "memo key must be positive integers.");
        TRY(recollection_put(t, &memo, number, retain(object)));
    }
    Recollection old = as_unpickler(self)->memo;
    as_unpickler(self)->memo = memo;
    memo = old;
    return VALUE_NONE;
}

static Value unpickler_get_persistent_load(Thread *t, Value self) {
    return hook_get(t, as_unpickler(self)->sources.persistent_load, NAME(persistent_load));
}

static Value unpickler_set_persistent_load(Thread *t, Value self, Value value) {
    return hook_set(t, &as_unpickler(self)->sources.persistent_load, value, "persistent_load");
}

static void unpickler_traverse(Object *self, Visitor *visitor) {
    const Recollection *memo = &((Unpickler *)self)->memo;
    VECTOR_EACH(object, &memo->dense) visit(visitor, *object);
    visit(visitor, memo->sparse);
}

static void unpickler_clear(Object *self) { unpickler_forget(value_of(self)); }

static const Method unpickler_methods[] = {
    {"load($self, /)", unpickler_load, "Read one pickle from the file and return its object."},
    {"find_class($self, module_name, global_name, /)", unpickler_find_class,
     "Import a class or function that the pickle names. Override it to restrict what can be loaded."},
    {"__sizeof__($self, /)", unpickler_sizeof, "Return the size of the object in bytes."},
    {0},
};

static const Getter unpickler_getters[] = {
    {"memo", unpickler_get_memo, unpickler_set_memo},
    {"persistent_load", unpickler_get_persistent_load, unpickler_set_persistent_load},
    {0},
};

static TypeTable unpickler_table = {
    .fields = FIELDS(Unpickler, sources.read, sources.persistent_load),
    .traverse = unpickler_traverse,
    .clear = unpickler_clear,
    .destroy = unpickler_clear,
    .create = type_create_zeroed,
    .initializer = {"Unpickler(file, *, " UNPICKLER_OPTIONS ")", unpickler_initialize},
    .methods = unpickler_methods,
    .getters = unpickler_getters,
};

STATIC_TYPE(unpickler_type, .name = "_pickle.Unpickler", .basic_size = sizeof(Unpickler),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE,
            .doc = "Reads pickles from a binary file. `encoding` and `errors` decode Python 2's strings.",
            .table = &unpickler_table);
