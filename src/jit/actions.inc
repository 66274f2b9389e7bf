// The actions of vm/paths/, as nodes. This is part of paths.c. Where the interpreter's action declines, these guard.

// Integers, on the tagged words

static Ref untagged(Builder *b, Ref v) { return operate(b, NODE_SHIFT_RIGHT, v, word(b, 1)); }
static Ref doubled(Builder *b, Ref v) { return operate(b, NODE_SUBTRACT, v, word(b, TAG_INT)); }
static void lend_int(Builder *b, Ref tagged) { lend(b, known_as(b, tagged, MAY_BE_INT)); }
static void lend_with_tag(Builder *b, Ref v) { lend_int(b, operate(b, NODE_OR, v, word(b, TAG_INT))); }
static void lend_number(Builder *b, Ref n) { lend_with_tag(b, operate(b, NODE_ADD, n, n)); }

static void lower_add_ints(Builder *b) {
    lend_int(b, operate_checked(b, NODE_ADD_CHECKED, left(b), doubled(b, right(b))));
}

static void lower_subtract_ints(Builder *b) {
    lend_int(b, operate_checked(b, NODE_SUBTRACT_CHECKED, left(b), doubled(b, right(b))));
}

static void lower_multiply_ints(Builder *b) {
    lend_with_tag(b, operate_checked(b, NODE_MULTIPLY_CHECKED, doubled(b, left(b)), untagged(b, right(b))));
}

static void divide_ints(Builder *b, NodeKind kind) {
    Ref divisor = untagged(b, right(b));
    guard(b, IF_GREATER, divisor, word(b, 0));
    lend_number(b, operate(b, kind, untagged(b, left(b)), divisor));
}

static void lower_floor_divide_ints(Builder *b) { divide_ints(b, NODE_FLOOR_DIVIDE); }
static void lower_remainder_ints(Builder *b) { divide_ints(b, NODE_MODULO); }
static void lower_and_ints(Builder *b) { lend_int(b, operate(b, NODE_AND, left(b), right(b))); }
static void lower_or_ints(Builder *b) { lend_int(b, operate(b, NODE_OR, left(b), right(b))); }
static void lower_xor_ints(Builder *b) { lend_int(b, operate(b, NODE_XOR, left(b), doubled(b, right(b)))); }
static void lower_invert_int(Builder *b) { lend_int(b, operate(b, NODE_XOR, left(b), word(b, ~(int64_t)TAG_INT))); }

static void lower_negate_int(Builder *b) {
    lend_int(b, operate_checked(b, NODE_SUBTRACT_CHECKED, literal(b, small_int(0)), doubled(b, left(b))));
}

static Ref shift_count(Builder *b) {
    Ref count = untagged(b, right(b));
    guard(b, IF_BELOW, count, word(b, WORD_BITS));
    return count;
}

static void lower_left_shift_ints(Builder *b) {
    Ref count = shift_count(b), value = doubled(b, left(b));
    Ref shifted = operate(b, NODE_SHIFT_LEFT, value, count);
    guard(b, IF_EQUAL, operate(b, NODE_SHIFT_RIGHT, shifted, count), value);
    lend_with_tag(b, shifted);
}

static void lower_right_shift_ints(Builder *b) {
    lend_with_tag(b, operate(b, NODE_SHIFT_RIGHT, left(b), shift_count(b)));
}

// Floats. A result stays a double, and so may be a NaN until something boxes it.

static Ref float_literal(Builder *b, double number) {
    Node node = {NODE_FLOAT_CONSTANT, .facts = {MAY_BE_FLOAT}};
    memcpy(&node.constant, &number, sizeof number);
    return graph_add(&b->graph, node);
}

static void lend_float(Builder *b, NodeKind kind, Ref first, Ref second) {
    lend(b, known_as(b, operate(b, kind, first, second), MAY_BE_FLOAT));
}

static void operate_on_floats(Builder *b, NodeKind kind) {
    lend_float(b, kind, unboxed(b, left(b)), unboxed(b, right(b)));
}
static void lower_add_floats(Builder *b) { operate_on_floats(b, NODE_FLOAT_ADD); }
static void lower_subtract_floats(Builder *b) { operate_on_floats(b, NODE_FLOAT_SUBTRACT); }
static void lower_multiply_floats(Builder *b) { operate_on_floats(b, NODE_FLOAT_MULTIPLY); }

// A divisor that is a NaN fails the guard too, which does no harm.
static void lower_divide_floats(Builder *b) {
    Ref divisor = unboxed(b, right(b));
    const Node *node = node_of(b, divisor);
    bool is_nonzero = node->kind == NODE_FLOAT_CONSTANT && (uint64_t)node->constant << 1 != 0;
    if (!is_nonzero) guard(b, IF_NOT_EQUAL, divisor, float_literal(b, 0));
    operate_on_floats(b, NODE_FLOAT_DIVIDE);
}

static Ref comparable(Builder *b, Ref v) {
    Ref number = unboxed(b, v);
    NodeKind kind = node_of(b, number)->kind;
    if (kind != NODE_UNBOX && kind != NODE_FLOAT_CONSTANT) guard(b, IF_ORDERED, number, number);
    return number;
}

static void lower_negate_float(Builder *b) {
    lend_float(b, NODE_FLOAT_SUBTRACT, float_literal(b, -0.0), comparable(b, left(b)));
}

#define lower_add_mixed lower_add_floats
#define lower_subtract_mixed lower_subtract_floats
#define lower_multiply_mixed lower_multiply_floats
#define lower_divide_mixed lower_divide_floats

// Comparisons. A branch's `d` is its operator before any negation.

static Condition condition_for(int op) {
    static const Condition conditions[] = {IF_LESS,      IF_LESS_EQUAL, IF_EQUAL,
                                           IF_NOT_EQUAL, IF_GREATER,    IF_GREATER_EQUAL};
    return conditions[op];
}

static void test_ints(Builder *b, int op) { lend(b, test(b, condition_for(op), left(b), right(b))); }

static void test_numbers(Builder *b, int op) {
    Ref first = comparable(b, left(b));
    lend(b, test(b, condition_for(op), first, comparable(b, right(b))));
}

static void lower_compare_ints(Builder *b) { test_ints(b, b->ip->number); }
static void lower_compare_numbers(Builder *b) { test_numbers(b, b->ip->number); }
static void lower_ints_less(Builder *b) { test_ints(b, b->ip->d); }
static void lower_floats_satisfy(Builder *b) { test_numbers(b, b->ip->d); }
#define lower_ints_less_equal lower_ints_less
#define lower_ints_equal lower_ints_less
#define lower_ints_not_equal lower_ints_less
#define lower_ints_greater lower_ints_less
#define lower_ints_greater_equal lower_ints_less
#define lower_numbers_satisfy lower_floats_satisfy

static size_t strs_are_equal(Value a, Value b) { return str_equal(a, b); }
static size_t str_has(Value whole, Value part) { return str_contains(whole, part); }

static void test_strs(Builder *b, size_t (*function)(Value, Value), Ref first, Ref second, bool expected) {
    Ref answer = call_leaf(b, ADDRESS(b, function), REFS(first, second));
    lend(b, test(b, expected ? IF_NOT_EQUAL : IF_EQUAL, answer, word(b, 0)));
}

static void lower_test_strs_equal(Builder *b) { test_strs(b, strs_are_equal, left(b), right(b), b->ip->d == OP_EQUAL); }
static void lower_compare_strs(Builder *b) {
    test_strs(b, strs_are_equal, left(b), right(b), b->ip->number == OP_EQUAL);
}
static void lower_str_has_left(Builder *b) { test_strs(b, str_has, right(b), left(b), true); }

static void lower_test_identity(Builder *b) { lend(b, test(b, IF_EQUAL, left(b), right(b))); }
static void lower_is_or_is_not(Builder *b) {
    lend(b, test(b, b->ip->number ? IF_NOT_EQUAL : IF_EQUAL, left(b), right(b)));
}
static void lower_test_bool(Builder *b) { lend(b, left(b)); }
static void lower_keep_left(Builder *b) { lend(b, left(b)); }
static void lower_test_int(Builder *b) { lend(b, test(b, IF_NOT_EQUAL, left(b), literal(b, small_int(0)))); }
static void lower_test_length(Builder *b) {
    lend(b, test(b, IF_NOT_EQUAL, LOAD(b, left(b), Tuple, length), word(b, 0)));
}

// Variables and attributes

static Ref cell_value(Builder *b) { return load_value(b, ADDRESS(b, b->ip->cell), 0, MAY_BE_PRESENT); }
static Ref annex(Builder *b) { return load(b, left(b), ANNEX_OFFSET, sizeof(Annex *)); }
static int64_t spilled_offset(const Builder *b) {
    return (int64_t)(offsetof(Annex, spilled) + b->ip->d * sizeof(Value));
}

static void lower_read_cell(Builder *b) { lend(b, cell_value(b)); }
static void lower_read_cached(Builder *b) { lend(b, known_as(b, word(b, (int64_t)b->ip->cached.bits), MAY_BE_OBJECT)); }
static void lower_read_attribute(Builder *b) { lend(b, load_value(b, left(b), b->ip->d, MAY_BE_PRESENT)); }
static void lower_read_spilled(Builder *b) { lend(b, load_value(b, annex(b), spilled_offset(b), MAY_BE_PRESENT)); }

static void lower_read_field(Builder *b) {
    Ref field = load_value(b, left(b), b->ip->d, MAY_BE_ANYTHING);
    guard_kinds(b, field, MAY_BE_PRESENT);
    lend(b, field);
}

static void lower_read_tuple_field(Builder *b) {
    guard(b, IF_BELOW, word(b, b->ip->d), LOAD(b, left(b), Tuple, length));
    lend(b, load_value(b, left(b), (int64_t)(offsetof(Tuple, items) + b->ip->d * sizeof(Value)), MAY_BE_PRESENT));
}

static Ref descriptor_entry(Builder *b, Ref type) {
    return LOAD(b, LOAD(b, type, Type, table), TypeTable, descriptor_get);
}

static void lower_read_class_value(Builder *b) {
    guard_equal(b, descriptor_entry(b, type_pointer(b, cell_value(b))), 0);
    lower_read_cell(b);
}

// A static method surprises this, and is then left to the interpreter's action.
static void lower_read_class_cell(Builder *b) {
    Ref type = type_pointer(b, cell_value(b));
    guard_either(b, test(b, IF_EQUAL, descriptor_entry(b, type), word(b, 0)),
                 test(b, IF_EQUAL, type, ADDRESS(b, &function_type)));
    lower_read_cell(b);
}

static void lower_read_class_method(Builder *b) {
    Ref callable = load_value(b, cell_value(b), offsetof(ClassMethod, callable), MAY_BE_ANYTHING);
    guard_type(b, callable, &function_type);
    lend(b, callable);
}

static void overwrite_at(Builder *b, Ref base, int64_t offset, unsigned old_kinds, Operand *value) {
    Ref old = load_value(b, base, offset, old_kinds);
    store(b, base, offset, sizeof(Value), operand_take(b, value));
    add_release(b, old);
}

static void lower_write_cell(Builder *b) { overwrite_at(b, ADDRESS(b, b->ip->cell), 0, MAY_BE_PRESENT, &b->left); }
static void lower_write_field(Builder *b) { overwrite_at(b, left(b), b->ip->d, MAY_BE_ANYTHING, &b->right); }
static void lower_write_spilled(Builder *b) { overwrite_at(b, annex(b), spilled_offset(b), MAY_BE_PRESENT, &b->right); }

static void lower_add_field(Builder *b) {
    guard_equal(b, annex(b), 0);
    store(b, left(b), b->ip->d, sizeof(Value), operand_take(b, &b->right));
    store(b, left(b), SHAPE_OFFSET, FIELD_SIZE(Prefix, shape), word(b, b->ip->next_shape));
}

// Items. The guess is that an index that is not a constant is not negative.

static Ref checked_index(Builder *b) {
    Ref length = LOAD(b, left(b), Tuple, length), index = untagged(b, right(b));
    if (node_is_constant(node_of(b, index)) || !may_guess(b)) {
        Ref sign = operate(b, NODE_SHIFT_RIGHT, index, word(b, WORD_BITS - 1));
        index = operate(b, NODE_ADD, index, operate(b, NODE_AND, length, sign));
    }
    guard(b, IF_BELOW, index, length);
    return index;
}

static Ref list_slot(Builder *b) {
    Ref index = checked_index(b);
    return index_into(b, LOAD(b, left(b), List, items), index, sizeof(Value));
}

static Ref byte_at(Builder *b, Ref data, size_t offset) {
    Ref index = checked_index(b);
    return load(b, index_into(b, data, index, 1), (int64_t)offset, 1);
}

static void lower_list_item(Builder *b) { lend(b, load_value(b, list_slot(b), 0, MAY_BE_PRESENT)); }
static void lower_set_list_item(Builder *b) { overwrite_at(b, list_slot(b), 0, MAY_BE_PRESENT, &b->third); }
static void lower_bytes_item(Builder *b) { lend_number(b, byte_at(b, left(b), offsetof(Bytes, data))); }
static void lower_bytearray_item(Builder *b) { lend_number(b, byte_at(b, LOAD(b, left(b), ByteArray, data), 0)); }

static void lower_tuple_item(Builder *b) {
    lend(b, load_value(b, index_into(b, left(b), checked_index(b), sizeof(Value)), offsetof(Tuple, items),
                       MAY_BE_PRESENT));
}

static void lower_ascii_item(Builder *b) {
    const union {
        Str str;
        uint8_t bytes[sizeof(Str)];
    } ascii = {{.is_ascii = true}};
    const size_t flags_offset = offsetof(Str, hash) + sizeof(Hash);
    guard(b, IF_ANY_BITS, load(b, left(b), flags_offset, 1), word(b, ascii.bytes[flags_offset]));
    Ref offset = operate(b, NODE_MULTIPLY, byte_at(b, left(b), sizeof(Str)), word(b, sizeof(CharacterStr)));
    lend(b, operate(b, NODE_ADD, offset, ADDRESS(b, character_strs)));
    node_of(b, b->result.value)->facts = (Facts){MAY_BE_STATIC, &str_type};
}

static void lower_set_bytearray_item(Builder *b) {
    Ref index = checked_index(b), byte = untagged(b, b->third.value);
    guard(b, IF_BELOW, byte, word(b, UINT8_MAX + 1));
    store(b, index_into(b, LOAD(b, left(b), ByteArray, data), index, 1), 0, 1, byte);
}

// Iteration

static void lower_next_in_range(Builder *b) {
    Ref remaining = LOAD(b, left(b), RangeIterator, remaining), item = LOAD(b, left(b), RangeIterator, next);
    branch(b, IF_LESS_EQUAL, remaining, word(b, 0), ending_block(b));
    STORE(b, left(b), RangeIterator, remaining, operate(b, NODE_SUBTRACT, remaining, word(b, 1)));
    STORE(b, left(b), RangeIterator, next, operate(b, NODE_ADD, item, LOAD(b, left(b), RangeIterator, step)));
    lend_number(b, item);
}

static void advance_in_sequence(Builder *b, bool is_list) {
    Ref sequence = LOAD(b, left(b), SequenceIterator, sequence), index = LOAD(b, left(b), SequenceIterator, index);
    branch(b, IF_EQUAL, sequence, word(b, 0), ending_block(b));
    branch(b, IF_NOT_BELOW, index, LOAD(b, sequence, Tuple, length), ending_block(b));
    Ref slot = index_into(b, is_list ? LOAD(b, sequence, List, items) : sequence, index, sizeof(Value));
    lend(b, load_value(b, slot, is_list ? 0 : offsetof(Tuple, items), MAY_BE_PRESENT));
    STORE(b, left(b), SequenceIterator, index, operate(b, NODE_ADD, index, word(b, 1)));
}

static void lower_next_in_list(Builder *b) { advance_in_sequence(b, true); }
static void lower_next_in_tuple(Builder *b) { advance_in_sequence(b, false); }

// Calls of Python functions are alike whatever the number of arguments.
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
#define lower_enter_function_attribute lower_attribute_call
#define lower_enter_bound_method lower_bound_method_call
