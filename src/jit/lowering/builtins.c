// Built-in functions that the graph can do for itself, when the callee is a constant. Each has a row in the table at
// the end. Most guess that their arguments are of the kind that the interpreter last saw, and decline once that has
// been wrong.
#include <math.h>

#include "jit/lowering/lowering.h"
#include "object/error.h"

typedef struct Builtin Builtin;
typedef bool BuiltinLowering(Builder *b, const Builtin *builtin, Operand *const *arguments, int count);

struct Builtin {
    const char *owner, *name;  // A native module or a built-in type; and the function, or nothing for the type itself.
    int least, most;           // Arguments, self included.
    BuiltinLowering *lower;
    double (*of_double)(double);
    Type *result;
};

#define LOWERING(name) static bool name(Builder *b, const Builtin *builtin, Operand *const *arguments, int count)

// The type that the first argument has, or probably has; or NULL.
static Type *likely_type(Builder *b, Operand argument) {
    Type *known = known_type(b, operand_value(b, argument));
    return known || !may_guess(b) || !records_argument(b->ip) ? known : type_with_version((uint32_t)b->ip->number);
}

// The argument as a small int or a float, if it probably is one; or else NO_REF.
static Ref likely_number(Builder *b, Operand argument) {
    Ref value = operand_value(b, argument);
    if (kinds_of(b, value) == MAY_BE_INT || kinds_of(b, value) == MAY_BE_FLOAT) return value;
    Type *type = may_guess(b) ? likely_type(b, argument) : NULL;
    if (type != &int_type && type != &float_type) return NO_REF;
    return guard_kinds(b, value, type == &int_type ? MAY_BE_INT : MAY_BE_FLOAT);
}

static bool is_int_node(const Builder *b, Ref number) { return kinds_of(b, number) == MAY_BE_INT; }

// Objects

LOWERING(lower_len) {
    Type *type = likely_type(b, *arguments[0]);
    if (!type || !(type->flags & TYPE_STATIC_BUILTIN)) return false;
    bool is_set = type == &set_type || type == &frozenset_type;
    if (!(type->flags & TYPE_SIZED) && type != &bytearray_type && !is_set) return false;
    Ref sized = guard_type(b, operand_value(b, *arguments[0]), type);
    lend(b, is_set ? raw_field_read(b, sized, offsetof(Set, length), ANY_LENGTH) : read_length(b, sized));
    return true;
}

LOWERING(lower_type) {
    Ref value = operand_value(b, *arguments[0]);
    lend(b,
         known_as(b, type_pointer(b, known_type(b, value) ? value : boxed(b, value)), MAY_BE_STATIC | MAY_BE_OBJECT));
    return true;
}

// The classes of an isinstance, if they are constants that leave the check to `type`. Gives how many, or zero.
static int find_classes(Builder *b, Ref given, Type **classes) {
    Value known = literal_of(b, given), found[MOST_FIELDS] = {known};
    int64_t count = 1;
    if (known_type(b, given) == &tuple_type && (!is_empty(known) || is_virtual(b, given))) {
        count = is_empty(known) ? blueprint_of(b, given)->field_count - 1 : tuple_length(known);
        if (count > MOST_FIELDS) return 0;
        for (int i = 0; i < count; i++) {
            found[i] = is_empty(known) ? literal_of(b, virtual_field(b, given, tuple_item_offset(i))->value)
                                       : tuple_items(known)[i];
        }
    }
    for (int i = 0; i < count; i++) {
        if (is_empty(found[i]) || !is_type(found[i]) || !has_type_flag(found[i], TYPE_CHECKS_PLAINLY)) return 0;
        classes[i] = as_type(found[i]);
        if (!depend_on_type(b, classes[i]) || !depend_on_type(b, type_of(found[i]))) return 0;
    }
    return (int)count;
}

static size_t has_ancestor(const Type *type, const Type *base) { return type_search_ancestors(type, base); }

// Most failures are settled by the ancestry's bits, and most successes by identity.
Ref test_subtype(Builder *b, Ref type, Type *base) {
    Fork fork = fork_begin(b);
    int32_t is_same = branch_off(b, IF_EQUAL, type, ADDRESS(b, base));
    Ref ancestry = load_fixed(b, load_fixed(b, type, FIELD(Type, table)), FIELD(TypeTable, ancestry));
    int32_t may_derive = fork_aside(b, IF_ANY_BITS, ancestry, word(b, (int64_t)ancestry_bit(base)));
    fork_switch(b, &fork, word(b, 0), may_derive);
    fork_switch(b, &fork, call_leaf(b, has_ancestor, REFS(type, ADDRESS(b, base))), is_same);
    return fork_end(b, &fork, word(b, 1));
}

LOWERING(lower_isinstance) {
    Type *classes[MOST_FIELDS], *known = known_type(b, operand_value(b, *arguments[0]));
    int class_count = find_classes(b, operand_value(b, *arguments[1]), classes);
    if (class_count == 0 || (known ? known->flags & TYPE_MAY_CLAIM_CLASS : !may_guess(b))) return false;
    Ref answer = word(b, 0), type = known ? NO_REF : type_pointer(b, operand_boxed(b, *arguments[0]));
    if (!known) guard(b, IF_NO_BITS, load_fixed(b, type, FIELD(Type, flags)), word(b, TYPE_MAY_CLAIM_CLASS));
    for (int i = 0; i < class_count; i++) {
        Ref is_one = known ? word(b, type_is_subtype(known, classes[i])) : test_subtype(b, type, classes[i]);
        answer = operate(b, NODE_OR, answer, is_one);
    }
    lend(b, test(b, IF_NOT_EQUAL, answer, word(b, 0)));
    return true;
}

LOWERING(lower_range_call) { return lower_range(b, arguments, count); }

LOWERING(lower_pairs_call) {
    const Type *type = likely_type(b, *arguments[0]);
    return (type == &list_type || type == &tuple_type) && lower_pairs(b, arguments, count);
}

// Numbers

LOWERING(lower_abs) {
    Type *type = likely_type(b, *arguments[0]);
    if (type && (type->flags & TYPE_HEAP) && depend_on_type(b, type)) {
        Value method = special_function(b, guard_type(b, operand_value(b, *arguments[0]), type), NAME(__abs__));
        return !is_empty(method) && call_special(b, method, COMPLETES_PLAINLY, arguments, 1);
    }
    Ref number = likely_number(b, *arguments[0]), zero = literal(b, small_int(0));
    if (!number || (is_int_node(b, number) && !may_guess(b))) return false;
    if (!is_int_node(b, number)) return lend_double(b, convert(b, NODE_FLOAT_ABSOLUTE, as_double(b, number))), true;
    Ref negated = operate_on_ints(b, OP_SUBTRACT, zero, number);
    Ref magnitude = select_if(b, IF_LESS, number, zero, negated, number);
    lend(b, known_to_satisfy(b, magnitude, facts_of_int((Span){span_of(b, negated).bits, true})));
    return true;
}

// Each replaces the best so far only if it is strictly better, as the built-in has it.
static Ref choose_better(Builder *b, bool wants_greater, Ref best, Ref other) {
    Ref lower = wants_greater ? best : other, higher = wants_greater ? other : best;
    if (is_int_node(b, best)) {
        Facts facts = facts_join(facts_of(b, best), facts_of(b, other));
        return known_to_satisfy(b, select_if(b, IF_LESS, lower, higher, other, best), facts);
    }
    Fork fork = fork_begin(b);
    fork_switch(b, &fork, best, branch_off(b, IF_LESS, lower, higher));
    return fork_end(b, &fork, other);
}

// A NaN would have to be given back as the very same object.
LOWERING(lower_extreme) {
    Ref best = may_guess(b) ? likely_number(b, *arguments[0]) : NO_REF, numbers[LISTED_OPERANDS] = {0};
    if (!best) return false;
    unsigned kinds = kinds_of(b, best);
    for (int i = 1; i < count; i++) {
        if (!(kinds_of(b, operand_value(b, *arguments[i])) & kinds)) return false;
    }
    for (int i = 0; i < count; i++) {
        numbers[i] = guard_kinds(b, operand_value(b, *arguments[i]), kinds);
        if (is_double(b, numbers[i])) guard(b, IF_LESS_EQUAL, numbers[i], numbers[i]);
        if (kinds == MAY_BE_FLOAT) numbers[i] = as_double(b, numbers[i]);
    }
    best = numbers[0];
    for (int i = 1; i < count; i++) best = choose_better(b, strcmp(builtin->name, "max") == 0, best, numbers[i]);
    lend(b, best);
    return true;
}

static Ref call_of_double(Builder *b, double (*function)(double), Ref number) {
    return add_pure(b, (Node){NODE_FLOAT_CALL, .inputs = {ADDRESS(b, function), number}});
}

// int, and the functions that round to one.
LOWERING(lower_to_int) {
    Ref number = likely_number(b, *arguments[0]);
    if (!number || (!is_int_node(b, number) && !may_guess(b))) return false;
    if (is_int_node(b, number)) return lend(b, number), true;
    number = as_double(b, number);
    Ref whole = convert(b, NODE_TRUNCATE, builtin->of_double ? call_of_double(b, builtin->of_double, number) : number);
    guard(b, IF_NOT_LESS, operate(b, NODE_SUBTRACT, whole, word(b, SMALL_INT_MIN)), word(b, 0));
    lend(b, tagged(b, whole, ANY_SMALL_INT));
    return true;
}

LOWERING(lower_float) {
    Ref number = likely_number(b, *arguments[0]);
    if (number) lend(b, is_int_node(b, number) ? as_double(b, number) : number);
    return number;
}

// Whatever would raise gives a NaN or an infinity, and is left to the interpreter.
LOWERING(lower_real_function) {
    Ref number = may_guess(b) ? likely_number(b, *arguments[0]) : NO_REF;
    if (!number) return false;
    number = as_double(b, number);
    if (builtin->of_double == sqrt) {
        guard(b, IF_LESS_EQUAL, graph_double(&b->graph, 0), number);
        return lend_double(b, convert(b, NODE_SQUARE_ROOT, number)), true;
    }
    if (builtin->of_double == fabs) return lend_double(b, convert(b, NODE_FLOAT_ABSOLUTE, number)), true;
    Ref result = call_of_double(b, builtin->of_double, number);
    guard(b, IF_LESS, convert(b, NODE_FLOAT_ABSOLUTE, result), graph_double(&b->graph, INFINITY));
    lend_double(b, result);
    return true;
}

// Generators

LOWERING(lower_sum) { return lower_reduction(b, COMPLETES_SUM, arguments[0]); }
LOWERING(lower_any) { return lower_reduction(b, COMPLETES_ANY, arguments[0]); }
LOWERING(lower_all) { return lower_reduction(b, COMPLETES_ALL, arguments[0]); }

// Text

LOWERING(lower_ord) {
    if (likely_type(b, *arguments[0]) != &str_type || !may_guess(b)) return false;
    Ref str = guard_type(b, operand_value(b, *arguments[0]), &str_type);
    guard_ascii(b, str);
    guard(b, IF_EQUAL, untagged(b, read_length(b, str)), word(b, 1));
    lend(b, tagged(b, load_fixed(b, str, sizeof(Str), 1), span_of_number(MAX_ASCII)));
    return true;
}

LOWERING(lower_chr) {
    if (likely_type(b, *arguments[0]) != &int_type || !may_guess(b)) return false;
    Ref code = untagged(b, guard_kinds(b, operand_value(b, *arguments[0]), MAY_BE_INT));
    guard(b, IF_BELOW, code, word(b, MAX_LATIN1 + 1));
    lend(b, ascii_character(b, code));
    return true;
}

LOWERING(lower_str) {
    if (likely_type(b, *arguments[0]) != &int_type || !may_guess(b)) return false;
    Ref number = guard_kinds(b, operand_value(b, *arguments[0]), MAY_BE_INT);
    take_leaf_result(b, call_leaf(b, int_type.table->repr, REFS(thread_pointer(b), number)));
    known_to_satisfy(b, b->result.value, facts_of_object(&str_type));
    return true;
}

// Methods

static Ref exact_self(Builder *b, Operand self, Type *type) {
    Ref value = operand_value(b, self);
    return known_type(b, value) == type ? value : NO_REF;
}

LOWERING(lower_list_append) {
    Ref list = may_guess(b) ? exact_self(b, *arguments[0], &list_type) : NO_REF;
    if (list) lower_call_of_append(b, list, arguments[1]);
    return list;
}

LOWERING(lower_list_pop) {
    Ref list = exact_self(b, *arguments[0], &list_type);
    if (list) lower_pop(b, list);
    return list;
}

LOWERING(lower_dict_get) {
    if (!exact_self(b, *arguments[0], &dict_type) || !is_likely_plain_key(b, *arguments[1])) return false;
    Ref fallback = count > 2 ? operand_boxed(b, *arguments[2]) : literal(b, VALUE_NONE);
    Ref found = find_in_dict(b, *arguments[0], *arguments[1]);
    lend(b, known_as(b, select_if(b, IF_EQUAL, found, word(b, 0), fallback, found), MAY_BE_PRESENT));
    return true;
}

static size_t make_room_for_byte(Value self) {
    ByteArray *array = AS(ByteArray, self);
    if (is_error(bytearray_resize(current_thread, self, array->length + 1))) {
        error_clear(current_thread);
        return false;
    }
    array->length--;
    return true;
}

LOWERING(lower_bytearray_append) {
    Ref array = may_guess(b) ? exact_self(b, *arguments[0], &bytearray_type) : NO_REF;
    if (!array) return false;
    Ref byte = untagged(b, guard_kinds(b, operand_value(b, *arguments[1]), MAY_BE_INT));
    guard(b, IF_BELOW, byte, word(b, UINT8_MAX + 1));
    guard(b, IF_EQUAL, LOAD(b, array, ByteArray, exports), word(b, 0));
    Ref length = LOAD(b, array, ByteArray, length), longer = plus(b, length, 1);
    Ref skipped =
        operate(b, NODE_SUBTRACT, LOAD(b, array, ByteArray, data), load_afresh(b, array, FIELD(ByteArray, block)));
    Ref capacity = load_afresh(b, array, FIELD(ByteArray, capacity));
    Fork fork = fork_begin(b);
    fork_switch(b, &fork, NO_REF, fork_aside(b, IF_NOT_LESS, operate(b, NODE_ADD, skipped, longer), capacity));
    guard_outcome(b, EXIT_PLANNED, call_leaf(b, make_room_for_byte, REFS(array)), VALUE_EMPTY);
    fork_end(b, &fork, NO_REF);
    forget_field(b, offsetof(ByteArray, data));
    Ref data = LOAD(b, array, ByteArray, data);
    store_item(b, data, 1, longer, word(b, 0));
    store_item(b, data, 1, length, byte);
    STORE(b, array, ByteArray, length, longer);
    lend(b, literal(b, VALUE_NONE));
    return true;
}

// Given nothing but strs, these methods run no Python code, so the frames need not be made real for them.
LOWERING(lower_text_method) {
    if (count != b->listed_count + 1 || !exact_self(b, *arguments[0], &str_type)) return false;
    for (int i = 1; i < count; i++) {
        const Type *known = known_type(b, operand_value(b, *arguments[i]));
        if (known ? known != &str_type : !is_likely_plain_key(b, *arguments[i])) return false;
    }
    for (int i = 1; i < count; i++) guard_type(b, operand_value(b, *arguments[i]), &str_type);
    call_method_as_leaf(b, literal_of(b, left(b)));
    Facts facts = builtin->result == &bool_type ? facts_of_kinds(MAY_BE_BOOL) : facts_of_object(builtin->result);
    known_to_satisfy(b, b->result.value,
                     builtin->result == &int_type ? facts_of_int((Span){LENGTH_BITS, false}) : facts);
    return true;
}

#define TEXT_METHOD(name, least, most, type) \
    { "str", #name, (least) + 1, (most) + 1, lower_text_method, .result = &(type) }
#define REAL_FUNCTION(name) \
    { "math", #name, 1, 1, lower_real_function, name }

static const Builtin builtins[] = {
    {"builtins", "len", 1, 1, lower_len},
    {"builtins", "isinstance", 2, 2, lower_isinstance},
    {"builtins", "abs", 1, 1, lower_abs},
    {"builtins", "min", 2, LISTED_OPERANDS, lower_extreme},
    {"builtins", "max", 2, LISTED_OPERANDS, lower_extreme},
    {"builtins", "round", 1, 1, lower_to_int, nearbyint},
    {"builtins", "sum", 1, 1, lower_sum},
    {"builtins", "any", 1, 1, lower_any},
    {"builtins", "all", 1, 1, lower_all},
    {"builtins", "ord", 1, 1, lower_ord},
    {"builtins", "chr", 1, 1, lower_chr},
    {"type", "", 1, 1, lower_type},
    {"range", "", 1, 3, lower_range_call},
    {"enumerate", "", 1, 1, lower_pairs_call},
    {"zip", "", 2, 2, lower_pairs_call},
    {"int", "", 1, 1, lower_to_int},
    {"float", "", 1, 1, lower_float},
    {"str", "", 1, 1, lower_str},
    TEXT_METHOD(startswith, 1, 1, bool_type),
    TEXT_METHOD(endswith, 1, 1, bool_type),
    TEXT_METHOD(isalnum, 0, 0, bool_type),
    TEXT_METHOD(isalpha, 0, 0, bool_type),
    TEXT_METHOD(isdigit, 0, 0, bool_type),
    TEXT_METHOD(isspace, 0, 0, bool_type),
    TEXT_METHOD(find, 1, 1, int_type),
    TEXT_METHOD(strip, 0, 1, str_type),
    TEXT_METHOD(lstrip, 0, 1, str_type),
    TEXT_METHOD(rstrip, 0, 1, str_type),
    TEXT_METHOD(lower, 0, 0, str_type),
    TEXT_METHOD(upper, 0, 0, str_type),
    {"bytearray", "append", 2, 2, lower_bytearray_append},
    {"list", "append", 2, 2, lower_list_append},
    {"list", "pop", 1, 1, lower_list_pop},
    {"dict", "get", 2, 3, lower_dict_get},
    {"math", "floor", 1, 1, lower_to_int, floor},
    {"math", "ceil", 1, 1, lower_to_int, ceil},
    {"math", "trunc", 1, 1, lower_to_int},
    REAL_FUNCTION(sqrt),
    REAL_FUNCTION(fabs),
    REAL_FUNCTION(sin),
    REAL_FUNCTION(cos),
    REAL_FUNCTION(tan),
    REAL_FUNCTION(asin),
    REAL_FUNCTION(acos),
    REAL_FUNCTION(atan),
    REAL_FUNCTION(tanh),
    REAL_FUNCTION(exp),
    REAL_FUNCTION(log),
};

// A function is known by the native module or the built-in type that declares it, which no program can forge.
static const char *find_owner(Value callee, const char **signature) {
    *signature = "(";
    if (is_type(callee)) return as_type(callee)->flags & TYPE_STATIC_BUILTIN ? as_type(callee)->name : NULL;
    if (is_method_descriptor(callee)) {
        const MethodDescriptor *method = AS(MethodDescriptor, callee);
        if (!(method->owner->flags & TYPE_STATIC_BUILTIN) || method->foreign_flags) return NULL;
        *signature = method->method->signature;
        return method->owner->name;
    }
    const BuiltinFunction *function = is_builtin_function(callee) ? AS(BuiltinFunction, callee) : NULL;
    if (!function || function->foreign_flags || !is_object(function->self) || !is_module(function->self)) return NULL;
    *signature = function->method->signature;
    return AS(Module, function->self)->native ? AS(Module, function->self)->native->name : NULL;
}

bool lower_builtin(Builder *b, Value callee, Call *call) {
    const char *signature, *owner = is_empty(call->names) ? find_owner(callee, &signature) : NULL;
    for (const Builtin *builtin = builtins; owner && builtin < builtins + COUNT_OF(builtins); builtin++) {
        size_t length = strlen(builtin->name);
        if (strncmp(signature, builtin->name, length) != 0 || signature[length] != '(' ||
            strcmp(owner, builtin->owner) != 0) {
            continue;
        }
        return call->count >= builtin->least && call->count <= builtin->most &&
               builtin->lower(b, builtin, call->arguments, call->count);
    }
    return false;
}
