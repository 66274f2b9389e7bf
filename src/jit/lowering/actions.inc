// The actions of vm/paths/, as nodes. This is part of paths.c. Where the interpreter's action declines, these guard.

// Numbers

#define ON_INTS(action, op) \
    static void lower_##action(Builder *b) { lend(b, operate_on_ints(b, op, left(b), right(b))); }
ON_INTS(add_ints, OP_ADD)
ON_INTS(subtract_ints, OP_SUBTRACT)
ON_INTS(multiply_ints, OP_MULTIPLY)
ON_INTS(floor_divide_ints, OP_FLOOR_DIVIDE)
ON_INTS(remainder_ints, OP_REMAINDER)
ON_INTS(and_ints, OP_AND)
ON_INTS(or_ints, OP_OR)
ON_INTS(xor_ints, OP_XOR)
ON_INTS(left_shift_ints, OP_LEFT_SHIFT)
ON_INTS(right_shift_ints, OP_RIGHT_SHIFT)

static void lower_negate_int(Builder *b) {
    lend(b, operate_on_ints(b, OP_SUBTRACT, literal(b, small_int(0)), left(b)));
}
static void lower_invert_int(Builder *b) { lend(b, operate_on_ints(b, OP_XOR, left(b), literal(b, small_int(-1)))); }

#define ON_FLOATS(action, kind)                                                     \
    static void lower_##action##_floats(Builder *b) { operate_on_floats(b, kind); } \
    static void lower_##action##_mixed(Builder *b) { operate_on_floats(b, kind); }
ON_FLOATS(add, NODE_FLOAT_ADD)
ON_FLOATS(subtract, NODE_FLOAT_SUBTRACT)
ON_FLOATS(multiply, NODE_FLOAT_MULTIPLY)
ON_FLOATS(divide, NODE_FLOAT_DIVIDE)

static void lower_negate_float(Builder *b) { lend_double(b, convert(b, NODE_FLOAT_NEGATE, as_double(b, left(b)))); }

// Comparisons. A branch's `d` is its operator before any negation.

static CompareOp comparison_of(const Builder *b) {
    return instruction_family(b->ip) == DO_COMPARE ? b->ip->number : b->ip->d;
}

static void lower_compare_ints(Builder *b) { lend(b, compare_small_ints(b, comparison_of(b), left(b), right(b))); }

static void lower_compare_numbers(Builder *b) {
    Ref first = as_double(b, left(b));
    lend(b, compare_doubles(b, comparison_of(b), first, as_double(b, right(b))));
}

#define lower_ints_less lower_compare_ints
#define lower_ints_less_equal lower_compare_ints
#define lower_ints_equal lower_compare_ints
#define lower_ints_not_equal lower_compare_ints
#define lower_ints_greater lower_compare_ints
#define lower_ints_greater_equal lower_compare_ints
#define lower_floats_satisfy lower_compare_numbers
#define lower_numbers_satisfy lower_compare_numbers

static void lower_compare_strs(Builder *b) {
    Ref are_equal = are_equal_strs(b, left(b), right(b));
    lend(b, test(b, comparison_of(b) == OP_EQUAL ? IF_NOT_EQUAL : IF_EQUAL, are_equal, word(b, 0)));
}
#define lower_test_strs_equal lower_compare_strs

static size_t str_has(Value whole, Value part) { return str_contains(whole, part); }

static void lower_str_has_left(Builder *b) {
    lend(b, test(b, IF_NOT_EQUAL, call_leaf(b, str_has, REFS(right(b), left(b))), word(b, 0)));
}

static size_t are_identical(Value first, Value second) { return is_identical(first, second); }

static bool is_surely_no_number(const Builder *b, Ref value) {
    const Type *type = is_empty(literal_of(b, value)) ? known_type(b, value) : type_of(literal_of(b, value));
    return type && type != &int_type && type != &float_type;
}

// An object that has not been made yet is like no other.
static void test_identity_if(Builder *b, bool is_negated) {
    if (is_virtual(b, left(b)) || is_virtual(b, right(b)) || left(b) == right(b)) {
        lend(b, literal(b, bool_from((left(b) == right(b)) != is_negated)));
        return;
    }
    Ref first = operand_boxed(b, b->left), second = operand_boxed(b, b->right);
    if (!is_surely_no_number(b, first) && !is_surely_no_number(b, second) && may_meet_extensions(b)) {
        first = call_leaf(b, are_identical, REFS(first, second));
        second = word(b, true);
    }
    lend(b, test(b, is_negated ? IF_NOT_EQUAL : IF_EQUAL, first, second));
}

static void lower_test_identity(Builder *b) { test_identity_if(b, false); }
static void lower_is_or_is_not(Builder *b) { test_identity_if(b, b->ip->number); }
static void lower_keep_left(Builder *b) { lend(b, left(b)); }
static void lower_test_bool(Builder *b) { lend(b, left(b)); }

static void test_nonzero(Builder *b, Ref number) {
    lend(b, compare_small_ints(b, OP_NOT_EQUAL, number, literal(b, small_int(0))));
}
static void lower_test_int(Builder *b) { test_nonzero(b, left(b)); }
static void lower_test_length(Builder *b) { test_nonzero(b, read_length(b, left(b))); }

// Variables and attributes

static Ref cell_value(Builder *b) { return field_read(b, ADDRESS(b, b->choice.cell), 0, MAY_BE_PRESENT); }
static Ref annex(Builder *b) { return load(b, operand_boxed(b, b->left), ANNEX_OFFSET, sizeof(Annex *)); }
static int64_t spilled_offset(const Builder *b) {
    return (int64_t)(offsetof(Annex, spilled) + b->choice.d * sizeof(Value));
}

static void lower_read_cell(Builder *b) { lend(b, cell_value(b)); }
static void lower_read_cached(Builder *b) { lend(b, literal(b, b->choice.cached)); }

static Value ask_if_hidden(Value dict, Value name) { return bool_from(may_hide(dict, name)); }

static void lower_read_unhidden(Builder *b) {
    Ref dict = load_afresh(b, operand_boxed(b, b->left), b->choice.d, sizeof(Value));
    Ref name = literal(b, tuple_items(b->scope->routine->code->names)[b->ip->number]);
    guard(b, IF_EQUAL, call_leaf(b, ask_if_hidden, REFS(dict, name)), literal(b, VALUE_FALSE));
    lower_read_cached(b);
}

static void lower_read_attribute(Builder *b) { lend(b, field_read(b, left(b), b->choice.d, MAY_BE_PRESENT)); }
static void lower_read_spilled(Builder *b) { lend(b, field_read(b, annex(b), spilled_offset(b), MAY_BE_PRESENT)); }

static void lower_read_field(Builder *b) {
    lend(b, guard_kinds(b, field_read(b, left(b), b->choice.d, MAY_BE_ANYTHING), MAY_BE_PRESENT));
}

static void lower_read_tuple_field(Builder *b) {
    guard(b, IF_BELOW, word(b, b->choice.d), untagged(b, read_length(b, left(b))));
    lend(b, field_read(b, left(b), tuple_item_offset(b->choice.d), MAY_BE_PRESENT));
}

// Such a value can be replaced only by another that is no descriptor; but its class could gain a __get__. The guess is
// that one of a built-in type stays of that type.
static void lower_read_class_value(Builder *b) {
    Ref value = cell_value(b);
    Value now = *b->choice.cell;
    bool is_large_number = is_pointer(now) && (is_exact_int(now) || type_of(now) == &float_type);
    if (may_guess(b) && has_type_flag(now, TYPE_STATIC_BUILTIN) && !is_large_number) {
        lend(b, guard_type(b, value, type_of(now)));
        return;
    }
    guard_equal(b, LOAD(b, LOAD(b, type_pointer(b, value), Type, table), TypeTable, descriptor_get), 0);
    lend(b, value);
}

// Lends what a static or class method wraps.
static void lend_wrapped(Builder *b, Value wrapper) {
    Value known = wrapped_function(b, wrapper, AS(StaticMethod, wrapper)->callable);
    if (is_empty(known)) {
        Ref loaded = field_read(b, literal(b, wrapper), offsetof(StaticMethod, callable), MAY_BE_ANYTHING);
        lend(b, has_type(wrapper, &static_method_type) ? guard_kinds(b, loaded, MAY_BE_PRESENT)
                                                       : guard_type(b, loaded, &function_type));
    } else {
        lend(b, literal(b, known));
    }
}

static void lower_read_class_cell(Builder *b) {
    Value found = *b->choice.cell;
    if (has_type(found, &static_method_type)) {
        lend_wrapped(b, found);
    } else if (is_function(found)) {
        lend(b, literal(b, found));
    } else {
        lower_read_class_value(b);
    }
}

static void lower_read_class_method(Builder *b) { lend_wrapped(b, *b->choice.cell); }

static bool lower_load_class_method(Builder *b) {
    lend_wrapped(b, b->choice.cached);
    b->method = b->result;
    lend(b, literal(b, value_of(b->receiver_type)));
    return true;
}

static bool lower_call_native_getter(Builder *b) {
    prepare_call(b);
    Ref result = call_prepared(b, NODE_CALL, ADDRESS(b, b->choice.getter->get),
                               REFS(thread_pointer(b), operand_boxed(b, b->left)));
    take_result(b, result, COMPLETES_PLAINLY, false);
    return true;
}

static bool lower_ask_descriptor(Builder *b) {
    prepare_call(b);
    Ref arguments[] = {thread_pointer(b), literal(b, b->choice.cached), operand_boxed(b, b->left),
                       literal(b, value_of(b->receiver_type))};
    Ref function = ADDRESS(b, table_of(b->choice.cached)->descriptor_get);
    take_result(b, call_prepared(b, NODE_CALL, function, arguments, COUNT_OF(arguments)), COMPLETES_PLAINLY, false);
    return true;
}

static bool lower_bind_cached(Builder *b) {
    reserve_virtual(b);
    Ref self = operand_boxed(b, b->left);
    lend(b, virtual_bound_method(b, b->choice.cached, self));
    return true;
}

static void overwrite_at(Builder *b, Ref base, int64_t offset, Operand *value) {
    Operand place = constant_operand(base);
    overwrite_field(b, &place, offset, MAY_BE_PRESENT, value);
}

static void lower_write_cell(Builder *b) { overwrite_at(b, ADDRESS(b, b->choice.cell), 0, &b->left); }
static void lower_write_spilled(Builder *b) { overwrite_at(b, annex(b), spilled_offset(b), &b->right); }

static void lower_write_field(Builder *b) {
    unsigned old_kinds = b->choice.operation == DO_STORE_ATTRIBUTE_FIELD_OF_SHAPE ? MAY_BE_PRESENT : MAY_BE_ANYTHING;
    overwrite_field(b, &b->left, b->choice.d, old_kinds, &b->right);
}

static void lower_add_field(Builder *b) {
    prepare_field(b, b->right);
    Blueprint *blueprint = is_virtual(b, left(b)) ? blueprint_of(b, left(b)) : NULL;
    if (blueprint && blueprint->field_count < MOST_FIELDS) {
        blueprint->field_count++;
        blueprint->shape = b->choice.next_shape;
        Slot value = operand_move(b, &b->right);
        *virtual_field(b, left(b), b->choice.d) = value;
        return;
    }
    guard_equal(b, annex(b), 0);
    operand_boxed(b, b->right);
    store(b, left(b), b->choice.d, sizeof(Value), operand_take(b, &b->right));
    store(b, left(b), SHAPE_OFFSET, FIELD_SIZE(Prefix, shape), word(b, b->choice.next_shape));
}

// Special methods

static bool call_of_property(Builder *b, Value function, Operand *const *operands, int count) {
    function = wrapped_function(b, b->choice.cached, function);
    return !is_empty(function) && call_special(b, function, COMPLETES_PLAINLY, operands, count);
}

static bool lower_enter_getter(Builder *b) {
    return call_of_property(b, AS(Property, b->choice.cached)->getter, OPERANDS(&b->left));
}

static bool lower_enter_setter(Builder *b) {
    return call_of_property(b, AS(Property, b->choice.cached)->setter, OPERANDS(&b->left, &b->right));
}

static bool lower_enter_item_method(Builder *b) {
    return call_special(b, b->choice.cached, COMPLETES_PLAINLY, OPERANDS(&b->left, &b->right));
}

static bool lower_enter_item_setter(Builder *b) { return call_item_setter(b, b->choice.cached); }

static bool lower_contains_by_method(Builder *b) {
    return call_special(b, b->choice.cached, COMPLETES_TRUTH, OPERANDS(&b->right, &b->left));
}

static bool lower_enter_operator_method(Builder *b) { return call_operator(b, b->choice.cached, false); }

// Calls

static bool lower_function_call(Builder *b) { return call_operand(b, &b->left, NULL), true; }
static bool lower_method_call(Builder *b) { return call_operand(b, &b->left, &b->right), true; }
static bool lower_enter_bound_method(Builder *b) { return call_bound_operand(b, &b->left, NULL), true; }
static bool lower_enter_exit(Builder *b) { return call_bound_operand(b, &b->left, &b->right), true; }

static bool lower_enter_function_attribute(Builder *b) {
    require_identity(b, b->left, NULL);
    known_as(b, left(b), MAY_BE_EMPTY);
    call_operand(b, &b->right, NULL);
    return true;
}

static bool lower_enter_instance(Builder *b) {
    Call call = {.arguments = {&b->left}, 1};
    add_listed_arguments(b, &call);
    return call_special(b, b->choice.cached, COMPLETES_PLAINLY, call.arguments, call.count);
}

static bool lower_enter_initializer(Builder *b) {
    Type *type = type_with_version((uint32_t)b->choice.number);
    if (!type || !may_guess(b) || !depend_on_type(b, type)) return false;
    require_identity(b, b->left, type);
    Call call = {0};
    add_listed_arguments(b, &call);
    return call_class(b, type, &call);
}

#define lower_enter_with_0 lower_function_call
#define lower_enter_with_1 lower_function_call
#define lower_enter_with_2 lower_function_call
#define lower_enter_with_3 lower_function_call
#define lower_enter_with_4 lower_function_call
#define lower_enter_with_defaults lower_function_call
#define lower_enter_method_with_0 lower_method_call
#define lower_enter_method_with_1 lower_method_call
#define lower_enter_method_with_2 lower_method_call
#define lower_enter_method_with_3 lower_method_call
#define lower_enter_method_with_4 lower_method_call
#define lower_enter_method_with_defaults lower_method_call

// Native callees that are not constants

static bool lower_call_length(Builder *b) { return lend(b, read_length(b, operand_value(b, b->listed[0]))), true; }
static bool lower_call_isinstance(Builder *b) {
    return lower_runtime_call(b, instance_check, &b->listed[0], &b->listed[1]), true;
}
static bool lower_call_append(Builder *b) { return lower_call_of_append(b, right(b), &b->listed[0]), true; }

static bool lower_call_type(Builder *b) {
    lend(b, known_as(b, type_pointer(b, operand_boxed(b, b->listed[0])), MAY_BE_STATIC | MAY_BE_OBJECT));
    return true;
}

static bool lower_set_dict_item(Builder *b) {
    if (lower_plain_access(b)) return true;
    prepare_call(b);
    Ref arguments[] = {thread_pointer(b), left(b), operand_boxed(b, b->right), operand_boxed(b, b->third)};
    take_result(b, call_prepared(b, NODE_CALL, ADDRESS(b, dict_set), arguments, COUNT_OF(arguments)), COMPLETES_PLAINLY,
                false);
    lend(b, literal(b, VALUE_NONE));
    return true;
}

static Value construct_natively(Thread *t, Value type, const Value *values, size_t count) {
    return as_type(type)->table->construct(t, type, values, count, VALUE_EMPTY);
}

static Value call_builtin(Thread *t, Value function, const Value *values, size_t count) {
    return builtin_function_call(t, function, values, count, VALUE_EMPTY);
}

static Value call_descriptor(Value method, Value self, const Value *values, size_t count) {
    return method_descriptor_call_on(current_thread, method, self, values, count, VALUE_EMPTY);
}

static bool call_through(Builder *b, const void *function) {
    prepare_call(b);
    call_with_vector(b, ADDRESS(b, function), thread_pointer(b), left(b));
    return true;
}

static bool lower_call_native_class(Builder *b) { return call_through(b, construct_natively); }
static bool lower_call_any_native(Builder *b) { return call_through(b, call_builtin); }

static bool lower_call_any_native_method(Builder *b) {
    prepare_call(b);
    call_with_vector(b, ADDRESS(b, call_descriptor), left(b), operand_boxed(b, b->right));
    return true;
}

static bool lower_call_native(Builder *b) {
    prepare_call(b);
    call_with_vector(b, LOAD(b, left(b), BuiltinFunction, function), thread_pointer(b),
                     LOAD(b, left(b), BuiltinFunction, self));
    return true;
}

static bool lower_call_native_method(Builder *b) {
    prepare_call(b);
    call_with_vector(b, LOAD(b, left(b), MethodDescriptor, function), thread_pointer(b), operand_boxed(b, b->right));
    return true;
}
