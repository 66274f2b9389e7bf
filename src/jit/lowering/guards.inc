// The guards of vm/paths/, as nodes. This is part of paths.c.

// Whether the path's guards here let less through than the interpreter's, on a guess.
static bool narrows_its_path(const Builder *b) {
    Operation operation = b->choice.operation;
    return operation == DO_CALL_METHOD_NATIVE || operation == DO_CALL_METHOD_APPEND;
}

// Guards on one operand

static Ref require_kinds(Builder *b, Operand v, unsigned kinds) { return guard_kinds(b, operand_value(b, v), kinds); }
static Ref require_type(Builder *b, Operand v, Type *type) { return guard_type(b, operand_value(b, v), type); }

static void require_small_int(Builder *b, Operand v) { require_kinds(b, v, MAY_BE_INT); }
static void require_small_float(Builder *b, Operand v) { require_kinds(b, v, MAY_BE_FLOAT); }
static void require_bool(Builder *b, Operand v) { require_type(b, v, &bool_type); }
static void require_exact_int(Builder *b, Operand v) { guard_class(b, v, &int_type); }
static void require_exact_str(Builder *b, Operand v) { require_type(b, v, &str_type); }
static void require_exact_list(Builder *b, Operand v) { require_type(b, v, &list_type); }
static void require_exact_tuple(Builder *b, Operand v) { require_type(b, v, &tuple_type); }
static void require_exact_dict(Builder *b, Operand v) { require_type(b, v, &dict_type); }
static void require_exact_bytes(Builder *b, Operand v) { require_type(b, v, &bytes_type); }
static void require_exact_bytearray(Builder *b, Operand v) { require_type(b, v, &bytearray_type); }
static void require_builtin_function(Builder *b, Operand v) { require_type(b, v, &builtin_function_type); }

static void require_identity(Builder *b, Operand v, const void *object) {
    guard(b, IF_EQUAL, operand_boxed(b, v), literal(b, value_of(object)));
}
static void require_type_itself(Builder *b, Operand v) { require_identity(b, v, &type_type); }

static void require_iterator(Builder *b, Operand v, Type *type) {
    guard_type(b, known_as(b, operand_value(b, v), MAY_BE_POINTER), type);
}
static void require_range_iterator(Builder *b, Operand v) { require_iterator(b, v, &range_iterator_type); }
static void require_list_iterator(Builder *b, Operand v) { require_iterator(b, v, &list_iterator_type); }
static void require_tuple_iterator(Builder *b, Operand v) { require_iterator(b, v, &tuple_iterator_type); }

static void require_exact_set_or_frozenset(Builder *b, Operand v) {
    Ref type = type_pointer(b, require_kinds(b, v, MAY_BE_POINTER)), set = ADDRESS(b, &set_type);
    guard(b, IF_EQUAL, select_if(b, IF_EQUAL, type, ADDRESS(b, &frozenset_type), set, type), set);
}

static void require_builtin_sized(Builder *b, Operand v) {
    const Type *known = known_type(b, operand_value(b, v));
    if (known && (known->flags & TYPE_SIZED) && (known->flags & TYPE_STATIC_BUILTIN)) return;
    Ref type = type_pointer(b, guard_kinds(b, operand_boxed(b, v), MAY_BE_POINTER));
    Ref flags = load_fixed(b, type, FIELD(Type, flags));
    guard(b, IF_ANY_BITS, flags, word(b, TYPE_SIZED));
    guard(b, IF_ANY_BITS, flags, word(b, TYPE_STATIC_BUILTIN));
}

// Variables

static Ref namespace_of_scope(Builder *b, Value known, int64_t offset) {
    if (!is_empty(known)) return literal(b, known);
    return known_as(b, load_fixed(b, slot_read(b, b->scope->first_slot), offset, sizeof(Value)), MAY_BE_POINTER);
}

static Ref globals_of_scope(Builder *b) {
    return namespace_of_scope(b, b->scope->globals, offsetof(Function, globals));
}

static void require_globals_layout(Builder *b) {
    guard_equal(b, LOAD(b, globals_of_scope(b), Dict, layout), b->choice.version);
}

static void require_builtins_layout(Builder *b) {
    Ref builtins = guard_type(b, namespace_of_scope(b, b->scope->builtins, offsetof(Function, builtins)), &dict_type);
    guard_equal(b, LOAD(b, builtins, Dict, layout), b->choice.detail);
}

static void require_module_scope(Builder *b) {
    guard(b, IF_EQUAL, load_fixed(b, frame_address(b, b->scope), FIELD(Frame, locals)), globals_of_scope(b));
}

// Attributes. The code watches the class that the cache was filled for, so being of it is as good as having its
// version.

static void require_version(Builder *b) { guard_class(b, b->left, b->receiver_type); }
static void require_object_version(Builder *b) { require_version(b); }

static void require_shape(Builder *b) {
    require_version(b);
    guard_shape(b, b->left, b->choice.detail);
}

static void require_version_and_any_shape(Builder *b) {
    (b->receiver_type->flags & TYPE_SHAPED ? require_shape : require_version)(b);
}

static void require_module_layout(Builder *b) {
    Ref module = boxed(b, require_type(b, b->left, &module_type));
    guard_equal(b, LOAD(b, load_fixed(b, module, FIELD(Module, dict)), Dict, layout), b->choice.version);
}

static void require_class_version(Builder *b) { require_identity(b, b->left, type_with_version(b->choice.detail)); }

static void require_super_version(Builder *b) {
    require_version(b);
    require_identity(b, b->right, &super_type);
    require_identity(b, b->third, type_with_version(b->choice.detail));
}

// Operators

static void require_binary_method(Builder *b) { require_version(b); }
static void require_left_method_of_3(Builder *b) { require_version(b); }
static void require_right_method_of_2(Builder *b) { guard_class(b, b->right, b->receiver_type); }
static void require_callable_instance(Builder *b) { require_version(b); }

// Knowing which it is, of the class or a number, serves the method once it is inlined.
static void require_silent_right(Builder *b) {
    if (!(kinds_of(b, right(b)) & MAY_BE_POINTER) || known_type(b, right(b)) == b->receiver_type) return;
    if (may_guess(b) && b->ip->operation == DO_BINARY_METHOD) {
        require_type(b, b->right,
                     b->ip->version & SAW_FLOAT ? &float_type
                     : b->ip->version           ? &int_type
                                                : b->receiver_type);
        return;
    }
    Ref other = operand_boxed(b, b->right), type = ADDRESS(b, b->receiver_type);
    guard(b, IF_EQUAL, select_if(b, IF_ANY_BITS, other, word(b, TAG_MASK), type, type_pointer(b, other)), type);
}

// The guess is that where ints and floats are mixed, each operand is always the one or always the other.
static void require_number(Builder *b, Operand v, int side) {
    Operation family = instruction_family(b->ip);
    bool has_feedback = (family == DO_BINARY || family == DO_BINARY_K) && b->ip->operation == b->choice.operation;
    if (!(kinds_of(b, operand_value(b, v)) & ~MAY_BE_NUMBER) || !has_feedback || !may_guess(b)) {
        require_kinds(b, v, MAY_BE_NUMBER);
    } else {
        require_kinds(b, v, sighting_of(b->ip->left_version, side) & SAW_FLOAT ? MAY_BE_FLOAT : MAY_BE_INT);
    }
}

static void require_mixed_numbers(Builder *b) {
    require_number(b, b->left, LEFT);
    require_number(b, b->right, RIGHT);
    if (!(kinds_of(b, left(b)) & kinds_of(b, right(b)) & MAY_BE_INT)) return;
    guard(b, IF_NO_BITS, operate(b, NODE_AND, left(b), right(b)), word(b, TAG_INT));
}

// An int is exact if it lies within 2**53 of zero; the range is moved up so that one unsigned test serves.
static void require_exact_double(Builder *b, Operand operand, int side) {
    const int64_t limit = (int64_t)small_int(INT64_C(1) << __DBL_MANT_DIG__).bits;
    require_number(b, operand, side);
    Ref v = operand_value(b, operand);
    if (!(kinds_of(b, v) & MAY_BE_INT) || span_of(b, v).bits <= __DBL_MANT_DIG__) return;
    Ref moved = plus(b, v, limit - 2);
    if (kinds_of(b, v) & MAY_BE_FLOAT) moved = select_if(b, IF_ANY_BITS, v, word(b, TAG_INT), moved, word(b, 0));
    guard(b, IF_BELOW, moved, word(b, 2 * limit - 1));
}

static void require_exact_doubles(Builder *b) {
    require_exact_double(b, b->left, LEFT);
    require_exact_double(b, b->right, RIGHT);
}

// Iteration and calls

static void require_resumable_generator(Builder *b) {
    require_iterator(b, b->left, &generator_type);
    guard(b, IF_BELOW, LOAD(b, left(b), Generator, state), word(b, GENERATOR_RUNNING));
}

static void require_native_method(Builder *b) { require_type(b, b->left, &method_descriptor_type); }

static void require_native_class(Builder *b) {
    Ref type = require_type(b, b->left, &type_type);
    guard(b, IF_NOT_EQUAL, LOAD(b, LOAD(b, type, Type, table), TypeTable, construct), word(b, 0));
}

static void require_same_callee(Builder *b) {
    require_builtin_function(b, b->left);
    guard(b, IF_EQUAL, LOAD(b, left(b), BuiltinFunction, method), ADDRESS(b, b->choice.native));
}

static void require_sized_argument(Builder *b) { require_builtin_sized(b, b->listed[0]); }

static void require_direct_native(Builder *b) {
    require_builtin_function(b, b->left);
    guard_equal(b, LOAD(b, left(b), BuiltinFunction, direct_count), b->ip->c);
}

// The guess is that self is of exactly the type that has the method.
static void require_direct_native_method(Builder *b) {
    require_native_method(b);
    guard(b, IF_EQUAL, type_pointer(b, operand_boxed(b, b->right)), LOAD(b, left(b), MethodDescriptor, owner));
    guard_equal(b, LOAD(b, left(b), MethodDescriptor, direct_count), b->ip->c);
}

static void require_list_append(Builder *b) {
    require_identity(b, b->left, as_object(type_lookup(&list_type, NAME(append))));
    require_exact_list(b, b->right);
}

// A call looks at its callee for itself, and a routine's entry checks the number of arguments.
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
LEFT_TO_THE_CALL(bound_exit)
LEFT_TO_THE_CALL(function_attribute)
LEFT_TO_THE_CALL(plain_class)
LEFT_TO_THE_CALL(plain_getter)
LEFT_TO_THE_CALL(plain_setter)
LEFT_TO_THE_CALL(plain_class_method)

// Its path's action is right for anything.
static void require_of_foreign_type(Builder *b, Operand operand) {}
