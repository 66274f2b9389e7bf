// The guards of vm/paths/guards.h, as nodes. This is part of paths.c.

// Guards on one operand

static void require_small_int(Builder *b, Ref v) { guard_kinds(b, v, MAY_BE_INT); }
static void require_small_float(Builder *b, Ref v) { guard_kinds(b, v, MAY_BE_FLOAT); }
static void require_exact_str(Builder *b, Ref v) { guard_type(b, v, &str_type); }
static void require_exact_list(Builder *b, Ref v) { guard_type(b, v, &list_type); }
static void require_exact_tuple(Builder *b, Ref v) { guard_type(b, v, &tuple_type); }
static void require_exact_dict(Builder *b, Ref v) { guard_type(b, v, &dict_type); }
static void require_exact_bytes(Builder *b, Ref v) { guard_type(b, v, &bytes_type); }
static void require_exact_bytearray(Builder *b, Ref v) { guard_type(b, v, &bytearray_type); }
static void require_type_itself(Builder *b, Ref v) { guard(b, IF_EQUAL, v, ADDRESS(b, &type_type)); }

static void require_iterator(Builder *b, Ref v, const Type *type) {
    guard_type(b, known_as(b, v, MAY_BE_POINTER), type);
}
static void require_range_iterator(Builder *b, Ref v) { require_iterator(b, v, &range_iterator_type); }
static void require_list_iterator(Builder *b, Ref v) { require_iterator(b, v, &list_iterator_type); }
static void require_tuple_iterator(Builder *b, Ref v) { require_iterator(b, v, &tuple_iterator_type); }

static void guard_either(Builder *b, Ref first_test, Ref second_test) {
    Ref falsehood = literal(b, VALUE_FALSE);
    Ref either =
        operate(b, NODE_OR, operate(b, NODE_XOR, first_test, falsehood), operate(b, NODE_XOR, second_test, falsehood));
    guard(b, IF_NOT_EQUAL, either, word(b, 0));
}

static void require_bool(Builder *b, Ref v) {
    if (kinds_of(b, v) == MAY_BE_BOOL) return;
    guard_type(b, v, &bool_type);
    known_as(b, v, MAY_BE_BOOL);
}

static void require_exact_int(Builder *b, Ref v) {
    if (kinds_of(b, v) != MAY_BE_INT) guard(b, IF_EQUAL, type_pointer(b, v), ADDRESS(b, &int_type));
}

static void require_exact_set_or_frozenset(Builder *b, Ref v) {
    const Type *known = node_of(b, v)->facts.type;
    if (known == &set_type || known == &frozenset_type) return;
    Ref type = type_pointer(b, v);
    guard_either(b, test(b, IF_EQUAL, type, ADDRESS(b, &set_type)),
                 test(b, IF_EQUAL, type, ADDRESS(b, &frozenset_type)));
}

static void require_builtin_sized(Builder *b, Ref v) {
    const Type *known = node_of(b, v)->facts.type;
    if (known && (known->flags & TYPE_SIZED)) return;
    guard_kinds(b, v, MAY_BE_POINTER);
    Ref flags = LOAD(b, type_pointer(b, v), Type, flags);
    guard(b, IF_ANY_BITS, flags, word(b, TYPE_SIZED));
    guard(b, IF_NO_BITS, flags, word(b, TYPE_HEAP));
}

// Guards on the whole step

// A frame's function, and the function's globals and builtins, never change.
static Ref function_field(Builder *b, size_t offset) {
    Node function = {NODE_LOAD, sizeof(Function *), {frame_pointer(b)}, .constant = offsetof(Frame, function)};
    return load_value(b, graph_add(&b->graph, function), (int64_t)offset, MAY_BE_PRESENT);
}

static void require_globals_layout(Builder *b) {
    guard_equal(b, LOAD(b, function_field(b, offsetof(Function, globals)), Dict, layout), b->ip->version);
}

static void require_builtins_layout(Builder *b) {
    Ref builtins = function_field(b, offsetof(Function, builtins));
    guard_type(b, builtins, &dict_type);
    guard_equal(b, LOAD(b, builtins, Dict, layout), b->ip->detail);
}

static void require_module_scope(Builder *b) {
    guard(b, IF_EQUAL, LOAD(b, frame_pointer(b), Frame, locals), function_field(b, offsetof(Function, globals)));
}

static void guard_version(Builder *b, Ref type, uint32_t version) {
    guard_equal(b, LOAD(b, type, Type, version), version);
}
static void require_version(Builder *b) { guard_version(b, type_pointer(b, left(b)), b->ip->version); }

static void require_object_version(Builder *b) {
    guard_kinds(b, left(b), MAY_BE_POINTER);
    require_version(b);
}

enum {
    SHAPE_OFFSET = (int)offsetof(Prefix, shape) - (int)sizeof(Prefix),
    ANNEX_OFFSET = -(int)(sizeof(Prefix) + sizeof(Annex *))
};

static void require_shape(Builder *b) {
    require_object_version(b);
    guard_equal(b, load(b, left(b), SHAPE_OFFSET, FIELD_SIZE(Prefix, shape)), b->ip->detail);
}

// What was found with no shape to go by is a data descriptor, or is of a type that has no shapes.
static void require_version_and_any_shape(Builder *b) {
    (b->ip->detail == SHAPE_DICT ? require_object_version : require_shape)(b);
}

static void require_module_layout(Builder *b) {
    guard_type(b, left(b), &module_type);
    guard_equal(b, LOAD(b, LOAD(b, left(b), Module, dict), Dict, layout), b->ip->version);
}

static void require_class_version(Builder *b) {
    require_object_version(b);
    guard_version(b, left(b), b->ip->detail);
}

static void guard_is_type(Builder *b, Ref v) {
    guard_kinds(b, v, MAY_BE_POINTER);
    guard(b, IF_ANY_BITS, LOAD(b, type_pointer(b, v), Type, flags), word(b, TYPE_TYPE_SUBCLASS));
}

static void require_super_version(Builder *b) {
    require_object_version(b);
    guard(b, IF_EQUAL, right(b), ADDRESS(b, &super_type));
    guard_is_type(b, b->third.value);
    guard_version(b, b->third.value, b->ip->detail);
}

static void require_binary_method(Builder *b) {
    guard_kinds(b, left(b), MAY_BE_POINTER);
    guard_version(b, type_pointer(b, left(b)), b->ip->left_version);
}

static void require_silent_right(Builder *b) {
    if (!(kinds_of(b, right(b)) & MAY_BE_POINTER)) return;
    Ref is_alike = test(b, IF_EQUAL, type_pointer(b, right(b)), type_pointer(b, left(b)));
    guard_either(b, is_alike, test(b, IF_ANY_BITS, right(b), word(b, TAG_MASK)));
}

static void require_mixed_numbers(Builder *b) {
    guard_kinds(b, left(b), MAY_BE_NUMBER);
    guard_kinds(b, right(b), MAY_BE_NUMBER);
    if (!(kinds_of(b, left(b)) & kinds_of(b, right(b)) & MAY_BE_INT)) return;
    guard(b, IF_NO_BITS, operate(b, NODE_AND, left(b), right(b)), word(b, TAG_INT));
}

// An int is exact if it lies within 2**53 of zero; the range is moved up so that one unsigned test serves.
static void require_exact_double(Builder *b, Ref v) {
    const int64_t limit = (int64_t)small_int(INT64_C(1) << __DBL_MANT_DIG__).bits;
    guard_kinds(b, v, MAY_BE_NUMBER);
    if (!(kinds_of(b, v) & MAY_BE_INT)) return;
    Ref moved = operate(b, NODE_ADD, v, word(b, limit - 2));
    if (kinds_of(b, v) & MAY_BE_FLOAT) {
        moved = operate(b, NODE_AND, moved,
                        operate(b, NODE_SUBTRACT, word(b, 0), operate(b, NODE_AND, v, word(b, TAG_INT))));
    }
    guard(b, IF_BELOW, moved, word(b, 2 * limit - 1));
}

static void require_exact_doubles(Builder *b) {
    require_exact_double(b, left(b));
    require_exact_double(b, right(b));
}

static void require_resumable_generator(Builder *b) {
    require_iterator(b, left(b), &generator_type);
    guard(b, IF_BELOW, LOAD(b, left(b), Generator, state), word(b, GENERATOR_RUNNING));
}

static void require_builtin_function(Builder *b, Ref v) { guard_type(b, v, &builtin_function_type); }
static void require_native_method(Builder *b) { guard_type(b, left(b), &method_descriptor_type); }

static void require_native_class(Builder *b) {
    guard_type(b, left(b), &type_type);
    guard(b, IF_NOT_EQUAL, LOAD(b, LOAD(b, left(b), Type, table), TypeTable, construct), word(b, 0));
}

static void require_same_callee(Builder *b) {
    require_builtin_function(b, left(b));
    guard(b, IF_EQUAL, LOAD(b, left(b), BuiltinFunction, method), ADDRESS(b, b->ip->native));
}

static void require_sized_argument(Builder *b) {
    require_builtin_sized(b, known_as(b, boxed(b, register_read(b, b->ip->operands[0])), MAY_BE_PRESENT));
}

static void require_direct_native(Builder *b) {
    require_builtin_function(b, left(b));
    guard_equal(b, LOAD(b, left(b), BuiltinFunction, direct_count), b->ip->c);
}

// The guess is that self is of exactly the type that has the method.
static void require_own_native_method(Builder *b) {
    require_native_method(b);
    guard(b, IF_EQUAL, type_pointer(b, right(b)), LOAD(b, left(b), MethodDescriptor, owner));
}

static void require_direct_native_method(Builder *b) {
    require_own_native_method(b);
    guard_equal(b, LOAD(b, left(b), MethodDescriptor, direct_count), b->ip->c);
}

static void require_list_append(Builder *b) {
    guard(b, IF_EQUAL, left(b), literal(b, type_lookup(&list_type, NAME(append))));
    guard_type(b, right(b), &list_type);
}

static void require_plain_class(Builder *b) {
    guard_kinds(b, left(b), MAY_BE_POINTER);
    guard(b, IF_EQUAL, LOAD(b, LOAD(b, type_pointer(b, left(b)), Type, table), TypeTable, call), ADDRESS(b, type_call));
    guard_version(b, left(b), (uint32_t)b->ip->number);
}

// A routine's entry checks the number of arguments for itself, so these guards are left to the call (calls.c).
#define LEFT_TO_THE_CALL(fact) \
    static void require_##fact(Builder *b) {}
#define ARITY_LEFT_TO_THE_CALL(count) LEFT_TO_THE_CALL(function_of_##count) LEFT_TO_THE_CALL(method_of_##count)
ARITY_LEFT_TO_THE_CALL(0)
ARITY_LEFT_TO_THE_CALL(1)
ARITY_LEFT_TO_THE_CALL(2)
ARITY_LEFT_TO_THE_CALL(3)
ARITY_LEFT_TO_THE_CALL(4)
LEFT_TO_THE_CALL(function_with_defaults)
LEFT_TO_THE_CALL(method_with_defaults)
LEFT_TO_THE_CALL(bound_function)
LEFT_TO_THE_CALL(function_attribute)
LEFT_TO_THE_CALL(plain_getter)
