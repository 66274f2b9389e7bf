// _abc: the machinery of abstract base classes.
//
// Each class remembers which classes are registered with it, and which it has found to be, or not to be, its
// subclasses. All three are dicts from a class's address to a weak reference, so they keep no class alive and ask
// nothing of its metaclass. An entry counts only while its reference lives; dead ones are swept as a dict grows.
#include "object/descriptor.h"
#include "object/dict.h"
#include "object/int.h"
#include "object/iterators.h"
#include "object/list.h"
#include "object/module.h"
#include "object/name.h"
#include "object/set.h"
#include "object/str.h"
#include "object/type/internal.h"
#include "object/weakref.h"

typedef struct {
    Object header;
    Value registered, accepted, rejected;  // Each is VALUE_EMPTY until it has an entry.
    int64_t rejected_token;                // The cache token at which the rejections held.
} Record;

// Changes with each registration, any of which may overturn a rejection.
static int64_t cache_token;

static TypeTable record_table = {.fields = FIELDS(Record, registered, rejected), .create = type_create_zeroed};
STATIC_TYPE(abc_record_type, .name = "_abc._abc_data", .basic_size = sizeof(Record), .flags = TYPE_COLLECTED,
            .table = &record_table, .doc = "What an abstract base class remembers about other classes.");

static Record *as_record(Value v) { return AS(Record, v); }

static Value record_of(Thread *t, Value self) {
    Value found = is_type(self) ? type_lookup_name(as_type(self), NAME(_abc_impl)) : VALUE_EMPTY;
    if (LIKELY(!is_empty(found) && has_type(found, &abc_record_type))) return retain(found);
    OWNED Value record = TRY(attribute_get(t, self, NAME(_abc_impl)));
    if (has_type(record, &abc_record_type)) return take(&record);
    return raise_error(t, &type_error_type, "_abc_impl is set to a wrong type");
}

// Sets of classes

static Value key_of(Value type) { return small_int((int64_t)(type.bits / sizeof(Value))); }

static bool classes_have(Thread *t, Value classes, Value type) {
    Value reference = is_empty(classes) ? VALUE_EMPTY : dict_find(t, classes, key_of(type));
    return !is_empty(reference) && same(weakref_referent(reference), type);
}

// A list of the references that are alive.
static Value classes_list(Thread *t, Value classes) {
    OWNED Value references = TRY(list_new(t));
    Value key, reference;
    for (size_t position = 0; !is_empty(classes) && dict_next(classes, &position, &key, &reference);) {
        if (!is_none(weakref_referent(reference))) TRY(list_append(t, references, reference));
    }
    return take(&references);
}

// Sweeps when the count reaches a power of two, unless that would free too little to pay for the next sweep.
static Value classes_sweep(Thread *t, Value *classes) {
    enum { LEAST_SWEPT = 64 };
    ssize_t count = dict_length(*classes);
    if (count < LEAST_SWEPT || (count & (count - 1)) != 0) return VALUE_NONE;
    OWNED Value living = TRY(classes_list(t, *classes));
    if (list_length(living) > count - count / 4) return VALUE_NONE;
    OWNED Value swept = TRY(dict_new(t));
    for (ssize_t i = 0; i < list_length(living); i++) {
        Value reference = list_items(living)[i];
        TRY(dict_set(t, swept, key_of(weakref_referent(reference)), reference));
    }
    replace(classes, take(&swept));
    return VALUE_NONE;
}

static Value classes_add(Thread *t, Value *classes, Value type) {
    if (is_empty(*classes)) *classes = TRY(dict_new(t));
    TRY(classes_sweep(t, classes));
    OWNED Value reference = TRY(weakref_new(t, type, VALUE_EMPTY));
    return dict_set(t, *classes, key_of(type), reference);
}

// The checks

// True or False if the answer is remembered, or else VALUE_EMPTY.
static Value recall(Thread *t, Record *record, Value type) {
    if (classes_have(t, record->accepted, type)) return VALUE_TRUE;
    bool is_rejected = record->rejected_token == cache_token && classes_have(t, record->rejected, type);
    return is_rejected ? VALUE_FALSE : VALUE_EMPTY;
}

static Value ask_hook(Thread *t, Value self, Value subclass) {
    OWNED Value answer = TRY(CALL_METHOD(t, self, NAME(__subclasshook__), subclass));
    if (is_bool(answer) || is_not_implemented(answer)) return take(&answer);
    return raise_error(t, &assertion_error_type, "__subclasshook__ must return either False, True, or NotImplemented");
}

static Value derives_from_registered(Thread *t, Record *record, Value subclass) {
    if (is_empty(record->registered)) return VALUE_FALSE;
    OWNED Value references = TRY(classes_list(t, record->registered));
    for (ssize_t i = 0; i < list_length(references); i++) {
        OWNED Value registered = retain(weakref_referent(list_items(references)[i]));
        if (!is_none(registered) && TRY_TEST(subclass_check(t, subclass, registered))) return VALUE_TRUE;
    }
    return VALUE_FALSE;
}

static Value derives_from_child(Thread *t, Value self, Value subclass) {
    OWNED Value children = TRY(CALL_METHOD(t, self, NAME(__subclasses__)));
    if (!is_list(children)) return raise_error(t, &type_error_type, "__subclasses__() must return a list");
    for (ssize_t i = 0; i < list_length(children); i++) {
        OWNED Value child = retain(list_items(children)[i]);
        if (TRY_TEST(subclass_check(t, subclass, child))) return VALUE_TRUE;
    }
    return VALUE_FALSE;
}

static Value judge(Thread *t, Value self, Record *record, Value subclass) {
    Value verdict = TRY(ask_hook(t, self, subclass));
    if (is_bool(verdict)) return verdict;
    if (is_type(self) && type_is_subtype(as_type(subclass), as_type(self))) return VALUE_TRUE;
    if (TRY_TEST(derives_from_registered(t, record, subclass))) return VALUE_TRUE;
    return derives_from_child(t, self, subclass);
}

static Value check_subclass(Thread *t, Value self, Value subclass) {
    if (!is_type(subclass)) return raise_error(t, &type_error_type, "issubclass() arg 1 must be a class");
    OWNED Value held = TRY(record_of(t, self));
    Record *record = as_record(held);
    Value verdict = recall(t, record, subclass);
    if (!is_empty(verdict)) return verdict;
    if (record->rejected_token != cache_token) clear(&record->rejected);
    record->rejected_token = cache_token;
    verdict = TRY(judge(t, self, record, subclass));
    TRY(classes_add(t, is_true(verdict) ? &record->accepted : &record->rejected, subclass));
    return verdict;
}

// What __subclasscheck__ answers, which need not be a bool.
static Value consult_on_instance(Thread *t, Value self, Value instance) {
    OWNED Value record = TRY(record_of(t, self));
    OWNED Value claimed = has_type_flag(instance, TYPE_MAY_CLAIM_CLASS)
                              ? TRY(attribute_get(t, instance, NAME(__class__)))
                              : retain(value_of(type_of(instance)));
    Value verdict = recall(t, as_record(record), claimed);
    if (is_true(verdict)) return verdict;
    OWNED Value type = retain(value_of(type_of(instance)));
    if (same(claimed, type)) return is_false(verdict) ? verdict : CALL_METHOD(t, self, NAME(__subclasscheck__), type);
    OWNED Value answer = TRY(CALL_METHOD(t, self, NAME(__subclasscheck__), claimed));
    return TRY_TEST(truth_of(t, answer)) ? take(&answer) : CALL_METHOD(t, self, NAME(__subclasscheck__), type);
}

static Value check_instance(Thread *t, Value self, Value instance) {
    OWNED Value answer = TRY(consult_on_instance(t, self, instance));
    return truth_of(t, answer);
}

static Value abc_instance_check(Thread *t, Value module, const Arg *args) {
    return consult_on_instance(t, args[0].value, args[1].value);
}

static Value abc_subclass_check(Thread *t, Value module, const Arg *args) {
    return check_subclass(t, args[0].value, args[1].value);
}

static Value abc_register(Thread *t, Value module, const Arg *args) {
    Value self = args[0].value, subclass = args[1].value;
    if (!is_type(subclass)) return raise_error(t, &type_error_type, "Can only register classes");
    if (TRY_TEST(subclass_check(t, subclass, self))) return retain(subclass);
    if (TRY_TEST(subclass_check(t, self, subclass))) {
        return raise_error(t, &runtime_error_type, "Refusing to create an inheritance cycle");
    }
    OWNED Value record = TRY(record_of(t, self));
    TRY(classes_add(t, &as_record(record)->registered, subclass));
    cache_token++;
    unsigned long kind = is_type(self) ? as_type(self)->flags & COLLECTION_FLAGS : 0;
    if (kind) type_spread_flags(as_type(subclass), COLLECTION_FLAGS, kind);
    return retain(subclass);
}

// Setting a class up

static Value collect_declared(Thread *t, Value self, Value abstract) {
    OWNED Value namespace = TRY(attribute_get(t, self, NAME(__dict__)));
    OWNED Value members = TRY(dict_new(t));
    Value mapping = has_type(namespace, &mapping_proxy_type) ? AS(MappingProxy, namespace)->mapping : namespace;
    TRY(dict_merge(t, members, mapping, MERGE_OVERRIDE));
    Value name, value;
    for (size_t position = 0; dict_next(members, &position, &name, &value);) {
        if (TRY_TEST(is_abstract_method(t, value))) TRY(set_add(t, abstract, name));
    }
    return VALUE_NONE;
}

static Value collect_inherited(Thread *t, Value self, Value base, Value abstract) {
    OWNED Value names = TRY(attribute_find(t, base, NAME(__abstractmethods__)));
    if (is_empty(names)) return VALUE_NONE;
    OWNED Value iterator = TRY(iter_open(t, names));
    FOR_EACH(t, name, iterator) {
        TRY(attribute_check_name(t, name));
        OWNED Value value = TRY(attribute_find(t, self, name));
        if (TRY_TEST(is_abstract_method(t, value))) TRY(set_add(t, abstract, name));
    }
    return VALUE_NONE;
}

static Value mark_abstract_methods(Thread *t, Value self) {
    OWNED Value abstract = TRY(frozenset_from_iterable(t, VALUE_EMPTY));
    TRY(collect_declared(t, self, abstract));
    OWNED Value bases = TRY(attribute_get(t, self, NAME(__bases__)));
    if (!is_tuple(bases)) return raise_error(t, &type_error_type, "__bases__ is not a tuple");
    for (ssize_t i = 0; i < tuple_length(bases); i++) TRY(collect_inherited(t, self, tuple_items(bases)[i], abstract));
    return attribute_set(t, self, NAME(__abstractmethods__), abstract);
}

// __abc_tpflags__ tells `match` to treat instances as sequences or as mappings.
static Value adopt_collection_kind(Thread *t, Type *type) {
    Value declared = is_heap_type(type) ? dict_find_name(type->dict, NAME(__abc_tpflags__)) : VALUE_EMPTY;
    if (is_empty(declared)) return VALUE_NONE;
    int64_t flags = 0;
    if (is_exact_int(declared)) TRY(int_to_int64(t, declared, &flags));
    if ((flags & COLLECTION_FLAGS) == COLLECTION_FLAGS) {
        return raise_error(t, &type_error_type, "__abc_tpflags__ cannot be both a sequence and a mapping");
    }
    type->flags |= (unsigned long)flags & COLLECTION_FLAGS;
    return class_store(t, type, NAME(__abc_tpflags__), VALUE_EMPTY);
}

// The first class to be set up is abc.ABC, whose metaclass's hooks only pass their arguments to this module.
static void offer_short_cut(CheckShortCut *short_cut, Value self, Value name, NativeFunction *target,
                            Value (*check)(Thread *, Value, Value)) {
    Value hook = type_lookup_name(type_of(self), name);
    if (is_empty(hook) || !is_function(hook) || !code_wake_quietly(as_code(as_function(hook)->code))) return;
    Value names = as_code(as_function(hook)->code)->names;
    Value callee =
        tuple_length(names) == 1 ? dict_find_name(as_function(hook)->globals, tuple_items(names)[0]) : VALUE_EMPTY;
    if (is_empty(callee) || !is_builtin_function(callee) || AS(BuiltinFunction, callee)->function != target) return;
    *short_cut = (CheckShortCut){retain(hook), check};
}

static Value abc_initialize(Thread *t, Value module, const Arg *args) {
    static bool has_offered;
    Value self = args[0].value;
    if (!has_offered) {
        has_offered = true;
        offer_short_cut(&instance_check_short_cut, self, NAME(__instancecheck__), abc_instance_check, check_instance);
        offer_short_cut(&subclass_check_short_cut, self, NAME(__subclasscheck__), abc_subclass_check, check_subclass);
    }
    TRY(mark_abstract_methods(t, self));
    OWNED Value record = TRY(object_new(t, &abc_record_type, 0));
    as_record(record)->rejected_token = cache_token;
    TRY(attribute_set(t, self, NAME(_abc_impl), record));
    if (is_type(self)) TRY(adopt_collection_kind(t, as_type(self)));
    return VALUE_NONE;
}

// Inspection

static Value classes_to_set(Thread *t, Value classes) {
    OWNED Value references = TRY(classes_list(t, classes));
    return set_from_iterable(t, references);
}

static Value abc_dump(Thread *t, Value module, const Arg *args) {
    OWNED Value record = TRY(record_of(t, args[0].value));
    OWNED Value registered = TRY(classes_to_set(t, as_record(record)->registered));
    OWNED Value accepted = TRY(classes_to_set(t, as_record(record)->accepted));
    OWNED Value rejected = TRY(classes_to_set(t, as_record(record)->rejected));
    return TUPLE(t, registered, accepted, rejected, small_int(as_record(record)->rejected_token));
}

static Value abc_reset_registry(Thread *t, Value module, const Arg *args) {
    OWNED Value record = TRY(record_of(t, args[0].value));
    clear(&as_record(record)->registered);
    return VALUE_NONE;
}

static Value abc_reset_caches(Thread *t, Value module, const Arg *args) {
    OWNED Value record = TRY(record_of(t, args[0].value));
    clear(&as_record(record)->accepted);
    clear(&as_record(record)->rejected);
    return VALUE_NONE;
}

static Value abc_cache_token(Thread *t, Value module, const Arg *args) { return small_int(cache_token); }

static const Method abc_functions[] = {
    {"get_cache_token()", abc_cache_token,
     "Give a token that changes whenever any abstract class registers a subclass."},
    {"_abc_init(self, /)", abc_initialize, "Set up a new abstract base class."},
    {"_reset_registry(self, /)", abc_reset_registry, "Forget the classes registered with an abstract class."},
    {"_reset_caches(self, /)", abc_reset_caches, "Forget the answers that an abstract class has given."},
    {"_get_dump(self, /)", abc_dump, "Give what an abstract class remembers: its registry, both caches and a token."},
    {"_abc_register(self, subclass, /)", abc_register, "Make subclass count as derived from the abstract class."},
    {"_abc_instancecheck(self, instance, /)", abc_instance_check, "Answer isinstance for an abstract class."},
    {"_abc_subclasscheck(self, subclass, /)", abc_subclass_check, "Answer issubclass for an abstract class."},
    {0},
};

NATIVE_MODULE(_abc, .doc = "The machinery behind the abc module.", .functions = abc_functions);
