// An instruction chooses its path the second time that it runs, since most code runs only once, and chooses
// again at each miss. After MISS_LIMIT misses it may only move on to a wider path, so a site that sees many
// types soon rests at ANY. There `misses` goes on counting executions, and when it wraps round the
// instruction gets a few more chances, in case the program has moved on to another phase.
//
// Choosing has two steps. First the family's observer looks at the operands and fills the inline cache; then
// the guards of each path are tried in turn, exactly as its handler will try them.
#include "vm/specialize.h"

#include "object/reports.h"
#include "object/upcalls.h"
#include "object/watch.h"
#include "vm/paths/method_paths.h"
#include "vm/receivers.h"

enum { MISSES_TO_CHOOSE = 2, MISS_LIMIT = 8, CHANCES_AFTER_RETRY = 2 };

// What an observer can find, beyond the kinds of Resolution.
enum {
    FOUND_NOTHING = RESOLVED_GENERIC,
    FOUND_IN_GLOBALS = 100,
    FOUND_IN_BUILTINS,
    FOUND_IN_MODULE,
    FOUND_IN_CLASS,
    FOUND_CLASS_METHOD,
    FOUND_LEN,
    FOUND_ISINSTANCE,
    FOUND_PLAIN_CLASS,
    FOUND_CREATOR,
};

typedef struct {
    unsigned kind;
    bool is_shaped;     // The receiver has a shape.
    bool is_attribute;  // The field is one of that shape's, and so is never empty.
} Observation;

#define BOTH_FORMS(op, function) [op] = (function), [(op) + OP_DIVMOD] = (function)
BinaryFunction *const int_operations[2 * OP_DIVMOD] = {
    BOTH_FORMS(OP_ADD, int_add),
    BOTH_FORMS(OP_SUBTRACT, int_subtract),
    BOTH_FORMS(OP_MULTIPLY, int_multiply),
    BOTH_FORMS(OP_FLOOR_DIVIDE, int_floor_divide),
    BOTH_FORMS(OP_REMAINDER, int_remainder),
    BOTH_FORMS(OP_POWER, int_power),
    BOTH_FORMS(OP_AND, int_and),
    BOTH_FORMS(OP_OR, int_or),
    BOTH_FORMS(OP_XOR, int_xor),
    BOTH_FORMS(OP_LEFT_SHIFT, int_left_shift),
    BOTH_FORMS(OP_RIGHT_SHIFT, int_right_shift),
};

// Observers

static unsigned observe_global(const Step *step) {
    const Function *function = step->frame->function;
    Instruction *ip = step->ip;
    if (!is_exact_dict(function->globals) || !is_exact_dict(function->builtins)) return FOUND_NOTHING;
    ip->version = dict_layout(function->globals);
    if (!ip->version) return FOUND_NOTHING;
    ip->cell = dict_find_cell(function->globals, step_name(step));
    if (ip->cell) return FOUND_IN_GLOBALS;
    ip->detail = dict_layout(function->builtins);
    ip->cell = dict_find_cell(function->builtins, step_name(step));
    return ip->detail && ip->cell ? FOUND_IN_BUILTINS : FOUND_NOTHING;
}

// A store that is cached writes the cell behind the dict's back, so the name must not be taken for a constant.
static unsigned observe_global_store(const Step *step) {
    if (dict_reports(step->frame->function->globals)) return FOUND_NOTHING;
    name_note_rewritten(step->frame->function->globals, step_name(step));
    return observe_global(step);
}

static bool is_data_descriptor(Value v) { return !is_empty(v) && table_of(v)->descriptor_set; }

static unsigned observe_module_attribute(Instruction *ip, Value module, Value name) {
    if (is_data_descriptor(type_lookup(&module_type, name))) return FOUND_NOTHING;
    ip->version = dict_layout(module_dict(module));
    ip->cell = dict_find_cell(module_dict(module), name);
    return ip->version && ip->cell ? FOUND_IN_MODULE : FOUND_NOTHING;
}

static unsigned observe_class_attribute(Instruction *ip, Type *type, Value name) {
    Type *metaclass = type->header.type;
    bool reads_as_type =
        same(type_lookup(metaclass, NAME(__getattribute__)), type_lookup(&type_type, NAME(__getattribute__)));
    if (!reads_as_type || !is_empty(type_lookup(metaclass, name))) return FOUND_NOTHING;
    ip->cell = type_lookup_cell(type, name);
    ip->version = type_recallable_version(metaclass);
    ip->detail = type_recallable_version(type);
    if (!ip->cell || !ip->version || !ip->detail) return FOUND_NOTHING;
    Value found = *ip->cell;
    if (has_type(found, &class_method_type)) return FOUND_CLASS_METHOD;
    bool is_plain = is_function(found) || has_type(found, &static_method_type) || !table_of(found)->descriptor_get;
    return is_plain ? FOUND_IN_CLASS : FOUND_NOTHING;
}

static Observation adopt_resolution(Instruction *ip, Value receiver, const Resolution *resolution) {
    Type *type = type_of(receiver);
    bool is_shaped = type->flags & TYPE_SHAPED;
    if (!type->version || resolution->offset > UINT16_MAX) return (Observation){FOUND_NOTHING};
    ip->version = type_recallable_version(type);
    ip->detail = is_shaped ? prefix_of(as_object(receiver))->shape : SHAPE_DICT;
    ip->d = (uint16_t)resolution->offset;
    ip->cached = resolution->value;
    return (Observation){resolution->kind, is_shaped, is_shaped && resolution->offset >= type->basic_size};
}

// For a file, say, whose attributes are in an ordinary dict. The cache has the cell of what the type holds.
static unsigned observe_method_beside_dict(Instruction *ip, const Type *type) {
    bool has_plain_dict = !(type->flags & TYPE_SHAPED) && type->dict_offset > 0 && type->dict_offset <= UINT16_MAX;
    if (!has_plain_dict || !ip->cell || !has_type_flag(*ip->cell, TYPE_METHOD_DESCRIPTOR)) return FOUND_NOTHING;
    ip->cached = *ip->cell;
    ip->d = (uint16_t)type->dict_offset;
    return RESOLVED_IN_DICT;
}

static Observation observe_load(const Step *step) {
    Value receiver = step->left, name = step_name(step);
    unsigned kind = FOUND_NOTHING;
    if (has_type(receiver, &module_type)) kind = observe_module_attribute(step->ip, receiver, name);
    if (is_type(receiver)) kind = observe_class_attribute(step->ip, as_type(receiver), name);
    if (kind != FOUND_NOTHING) return (Observation){kind};

    Observation seen = adopt_resolution(step->ip, receiver, resolve_load(receiver, name));
    if (seen.kind == RESOLVED_IN_DICT) return (Observation){observe_method_beside_dict(step->ip, type_of(receiver))};
    // Getters may raise AttributeError, after which a __getattr__ must have its turn.
    bool may_raise = seen.kind == RESOLVED_PROPERTY || seen.kind == RESOLVED_GETTER;
    if (may_raise && !is_empty(type_lookup(type_of(receiver), NAME(__getattr__)))) seen.kind = FOUND_NOTHING;
    return seen;
}

static unsigned observe_super(const Step *step) {
    Type *type = is_type(step->left) ? as_type(step->left) : type_of(step->left);
    if (!is_type(step->third) || !type_is_subtype(type, as_type(step->third))) return FOUND_NOTHING;
    Instruction *ip = step->ip;
    ip->cached = super_lookup(as_type(step->third), type, step_name(step));
    ip->version = type_recallable_version(type);
    ip->detail = type_recallable_version(as_type(step->third));
    if (is_empty(ip->cached) || !ip->version || !ip->detail) return FOUND_NOTHING;
    if (!is_type(step->left)) {
        return has_type_flag(ip->cached, TYPE_METHOD_DESCRIPTOR) ? RESOLVED_METHOD : FOUND_NOTHING;
    }
    // The version vouches only for descriptors and special names.
    bool is_vouched_for = same(step_name(step), NAME(__new__)) || has_type(ip->cached, &class_method_type);
    return is_vouched_for ? FOUND_IN_CLASS : FOUND_NOTHING;
}

static unsigned observe_method(Instruction *ip, Value owner, Value name) {
    Type *type = type_of(owner);
    if (!(type->flags & TYPE_HEAP)) return FOUND_NOTHING;
    ip->cached = type_lookup(type, name);
    ip->version = type_recallable_version(type);
    return ip->version && !is_empty(ip->cached) && is_function(ip->cached) ? RESOLVED_METHOD : FOUND_NOTHING;
}

static unsigned observe_truth(const Step *step) {
    if (table_of(step->left)->truth) return observe_method(step->ip, step->left, NAME(__bool__));
    return observe_method(step->ip, step->left, NAME(__len__)) == RESOLVED_METHOD ? FOUND_LEN : FOUND_NOTHING;
}

static unsigned observe_binary_method(const Step *step, Value name) {
    Type *type = type_of(step->left);
    if (!(type->flags & TYPE_HEAP)) return FOUND_NOTHING;
    step->ip->cached = type_lookup(type, name);
    step->ip->left_version = type_recallable_version(type);
    bool is_found = step->ip->left_version && !is_empty(step->ip->cached) && is_function(step->ip->cached);
    return is_found ? RESOLVED_METHOD : FOUND_NOTHING;
}

// The method must be all that there is to try, so that NotImplemented from it can only mean a TypeError.
static unsigned observe_operator(const Step *step) {
    const Type *type = type_of(step->left);
    BinaryOp op = binary_operator(step->ip);
    bool has_fallback = (type->flags & (TYPE_INT_SUBCLASS | TYPE_FLOAT_SUBCLASS)) || type->table->concatenate ||
                        type->table->repeat || (is_in_place(step->ip) && type->table->in_place[op]);
    return has_fallback ? FOUND_NOTHING : observe_binary_method(step, binary_method_name(op));
}

static bool is_builtin_named(Thread *t, Value callee, Value name) {
    const BuiltinFunction *function = AS(BuiltinFunction, callee);
    return function->signature && is_object(function->self) && is_module(function->self) &&
           same(module_dict(function->self), builtins_namespace()) && same(method_name(t, function->method), name);
}

static unsigned observe_special_callee(Instruction *ip, Value callee) {
    Type *type = has_type(callee, &type_type) ? as_type(callee) : type_of(callee);
    if (!(type->flags & TYPE_HEAP) || (type->flags & TYPE_NOT_INSTANTIABLE)) return FOUND_NOTHING;
    ip->cached = type_lookup(type, has_type(callee, &type_type) ? NAME(__new__) : NAME(__call__));
    ip->number = (int32_t)type_recallable_version(type);
    if (!ip->number || is_empty(ip->cached)) return FOUND_NOTHING;
    if (!has_type(callee, &type_type)) return is_function(ip->cached) ? RESOLVED_METHOD : FOUND_NOTHING;
    bool is_static = has_type(ip->cached, &static_method_type) && !is_empty(AS(StaticMethod, ip->cached)->callable);
    return is_static ? FOUND_CREATOR : FOUND_NOTHING;
}

static unsigned observe_callee(const Step *step) {
    Instruction *ip = step->ip;
    if (is_builtin_function(step->left)) {
        ip->native = AS(BuiltinFunction, step->left)->method;
        if (is_builtin_named(step->t, step->left, NAME(len))) return FOUND_LEN;
        return is_builtin_named(step->t, step->left, NAME(isinstance)) ? FOUND_ISINSTANCE : FOUND_NOTHING;
    }
    ip->cached = plain_initializer_of(step->left);
    if (is_empty(ip->cached)) return observe_special_callee(ip, step->left);
    ip->number = (int32_t)type_recallable_version(as_type(step->left));
    return ip->number ? FOUND_PLAIN_CLASS : FOUND_NOTHING;
}

static Observation observe(const Step *step, Operation family) {
    switch (family) {
        case DO_LOAD_GLOBAL:
        case DO_LOAD_NAME: return (Observation){observe_global(step)};
        case DO_STORE_GLOBAL:
        case DO_STORE_NAME: return (Observation){observe_global_store(step)};
        case DO_LOAD_ATTRIBUTE:
        case DO_LOAD_METHOD: return observe_load(step);
        case DO_STORE_ATTRIBUTE:
            return adopt_resolution(step->ip, step->left, resolve_store(step->left, step_name(step)));
        case DO_LOAD_SUPER_METHOD: return (Observation){observe_super(step)};
        case DO_GET_ITEM:
        case DO_GET_ITEM_K: return (Observation){observe_binary_method(step, NAME(__getitem__))};
        case DO_BINARY:
        case DO_BINARY_K: return (Observation){observe_operator(step)};
        case DO_SET_ITEM: return (Observation){observe_method(step->ip, step->left, NAME(__setitem__))};
        case DO_COMPARE:
        case DO_BRANCH_COMPARE: {
            Value name = comparison_method_name(family == DO_COMPARE ? step->ip->number : step->ip->d);
            return (Observation){observe_method(step->ip, step->left, name)};
        }
        case DO_CONTAINS:
        case DO_BRANCH_CONTAINS: return (Observation){observe_method(step->ip, step->right, NAME(__contains__))};
        case DO_BRANCH_TRUTH: return (Observation){observe_truth(step)};
        case DO_CALL: return (Observation){observe_callee(step)};
        default: return (Observation){FOUND_NOTHING};
    }
}

// Whether the loop's item goes straight into an UNPACK_2.
static bool unpacks_pair(const Instruction *loop) {
    const Instruction *next = instruction_at(loop, loop->number);
    return next->operation == DO_UNPACK_2 && (loop->flags & RESULT_IS_TEMPORARY) && next->b == loop->a &&
           owns_operand(next, LEFT);
}

// Choosing

static const struct {
    uint16_t any;
    uint8_t sources, delivery;
} family_facts[OPERATION_COUNT] = {
#define FAMILY(name, words, sources, delivery, listing) [DO_##name] = {DO_##name##_ANY, sources, delivery},
#include "vm/instructions.def"
};

bool instruction_has_paths(const Instruction *ip) { return family_facts[instruction_family(ip)].any != 0; }
Sources instruction_sources(const Instruction *ip) { return family_facts[instruction_family(ip)].sources; }
bool is_widest_path(const Instruction *ip) {
    return instruction_has_paths(ip) && ip->operation == family_facts[instruction_family(ip)].any;
}

Delivery instruction_delivery(const Instruction *ip) {
    return instruction_has_paths(ip) ? family_facts[instruction_family(ip)].delivery : TO_CALL_RESULT;
}

bool is_unsettled(const Instruction *ip) {
    Operation family = instruction_family(ip);
    bool depends_on_type = family == DO_LOAD_ATTRIBUTE || family == DO_LOAD_METHOD || family == DO_STORE_ATTRIBUTE ||
                           family == DO_LOAD_SUPER_METHOD;
    return depends_on_type && ip->misses >= MISS_LIMIT - CHANCES_AFTER_RETRY;
}

bool has_changed_path(const Instruction *ip) { return ip->misses > MISSES_TO_CHOOSE; }

// The first of the family's paths that comes after `narrowest` and whose guards pass. The step may have a copy of the
// instruction, so a guard that looks at the next ones starts from `original`.
static Operation choose(Step step, const Instruction *original, Observation seen, Operation family,
                        Operation narrowest) {
#define WHEN(condition) &&(condition)
#define UNTIL_RETRY
#define PATH(path_family, name, guards, action) \
    if (family == DO_##path_family && DO_##path_family##_##name > narrowest guards) return DO_##path_family##_##name;
#include "vm/paths.def"
    return family_facts[family].any;
}

void specialize_copy(Thread *t, Routine *routine, const Instruction *original, Instruction *copy,
                     const Value *operands) {
    Operation family = instruction_family(copy);
    Frame frame = {.routine = routine};
    Step step = {t, &frame, copy, operands[LEFT], operands[RIGHT], operands[THIRD]};
    copy->operation = choose(step, original, observe(&step, family), family, family);
}

// Hints

static unsigned sight_number(Value v) {
    uint64_t bits;
    if (is_small_int(v)) return small_int_value(v) < 0 ? SAW_NEGATIVE : SAW_WORD;
    if (is_small_float(v)) return SAW_FLOAT;
    return is_exact_int(v) && int_fits_uint64(v, &bits) ? SAW_WORD : 0;
}

static unsigned sight_iterator(Value v) {
    if (has_type(v, &str_ascii_iterator_type)) return SAW_ASCII;
    return has_type(v, &list_iterator_type) ? SAW_LIST : has_type(v, &tuple_iterator_type) ? SAW_TUPLE : 0;
}

static void hint_operator(const Step *step) {
    Instruction *ip = step->ip;
    if (ip->operation == DO_BINARY_METHOD) ip->version = sight_number(step->right);
    if (ip->operation == DO_BINARY_METHOD || ip->operation == DO_BINARY_K_METHOD) return;
    ip->left_version = sight_number(step->left) | sight_number(step->right) << SIGHTING_BITS;
}

static void hint_loop(const Step *step) {
    Instruction *ip = step->ip;
    const Value *inner = &step->left;
    if (ip->operation == DO_FOR_ITER_GENERATOR) ip->detail = routine_serial(as_generator(step->left)->frame.routine);
    if (ip->operation == DO_FOR_ITER_ENUMERATE) inner = &AS(Enumerate, step->left)->iterator;
    if (ip->operation == DO_FOR_ITER_ZIP) inner = tuple_items(AS(Zip, step->left)->iterators);
    ip->c = (uint16_t)sight_iterator(inner[LEFT]);
    if (has_type(step->left, &sequence_pairs_type)) ip->c = SAW_PAIRS;
    if (ip->operation == DO_FOR_ITER_ZIP) ip->c |= sight_iterator(inner[RIGHT]) << SIGHTING_BITS;
}

int64_t plain_truth(Value v) {
    if (is_bool(v) || is_none(v)) return is_true(v);
    if (!is_pointer(v)) return is_small_int(v) ? !same(v, small_int(0)) : small_float_value(v) != 0;
    if (is_builtin_sized(v)) return sequence_length(v) > 0;
    if (is_exact_set_or_frozenset(v)) return set_length(v) > 0;
    return table_of(v)->truth || table_of(v)->length ? -1 : 1;
}

bool records_callee(const Instruction *ip) {
    return (ip->operation >= DO_CALL_FUNCTION_0 && ip->operation <= DO_CALL_FUNCTION_4) ||
           ip->operation == DO_CALL_METHOD_ATTRIBUTE;
}

bool records_argument(const Instruction *ip) {
    bool is_native = ip->operation >= DO_CALL_LENGTH && ip->operation <= DO_CALL_ANY_NATIVE;
    return ip->c > 0 && (is_native || ip->operation == DO_CALL_ANY || ip->operation == DO_CALL_METHOD_ANY);
}

static int32_t sight_argument(Value v) {
    bool is_alive = is_generator(v) && as_generator(v)->state != GENERATOR_FINISHED;
    return is_alive ? -(int32_t)routine_serial(as_generator(v)->frame.routine)
                    : (int32_t)type_recallable_version(type_of(v));
}

static void hint_call(const Step *step) {
    Instruction *ip = step->ip;
    if (records_argument(ip)) ip->number = sight_argument(listed_argument(step, 0));
    if (!records_callee(ip)) return;
    Value callee = ip->operation == DO_CALL_METHOD_ATTRIBUTE ? step->right : step->left;
    ip->number = (int32_t)routine_serial(as_code(as_function(callee)->code)->routine);
}

static void hint_attribute(Instruction *ip, Observation seen, uint16_t old_offset) {
    uint16_t *hint = instruction_family(ip) == DO_STORE_ATTRIBUTE ? &ip->a : &ip->c;
    bool has_varied = has_changed_path(ip) && ((*hint & OFFSET_HAS_VARIED) || ip->d != old_offset);
    *hint = (uint16_t)(seen.kind | (has_varied ? OFFSET_HAS_VARIED : 0));
    bool is_method = instruction_family(ip) == DO_LOAD_METHOD && seen.kind == RESOLVED_METHOD;
    if (is_method && has_changed_path(ip)) receivers_note(ip, ip->version);
}

static void leave_hints(const Step *step, Operation family, Observation seen, uint16_t old_offset) {
    switch (family) {
        case DO_LOAD_ATTRIBUTE:
        case DO_LOAD_METHOD:
        case DO_STORE_ATTRIBUTE: hint_attribute(step->ip, seen, old_offset); break;
        case DO_BINARY:
        case DO_BINARY_K: hint_operator(step); break;
        case DO_GET_ITER: step->ip->number = (int32_t)type_recallable_version(type_of(step->left)); break;
        case DO_BRANCH_TRUTH:
        case DO_NOT: step->ip->c |= plain_truth(step->left) < 0; break;
        case DO_FOR_ITER: hint_loop(step); break;
        case DO_CALL:
        case DO_CALL_METHOD: hint_call(step); break;
        default: break;
    }
}

Operation specialize(Thread *t, Frame *frame, Instruction *ip) {
    Operation family = instruction_family(ip), any = family_facts[family].any;
    if (ip->operation == any) {
        ip->misses = MISS_LIMIT - CHANCES_AFTER_RETRY;
    } else if (ip->misses < MISS_LIMIT) {
        ip->misses++;
    }

    Step step = step_begin(t, frame, ip, family_facts[family].sources);
    Operation narrowest = ip->misses < MISS_LIMIT ? family : ip->operation;
    uint16_t old_offset = ip->d;
    Observation seen = observe(&step, family);
    ip->operation = choose(step, step.ip, seen, family, narrowest);
    leave_hints(&step, family, seen, old_offset);
    if (ip->operation == DO_LOAD_ATTRIBUTE_ANY || ip->operation == DO_LOAD_METHOD_ANY ||
        ip->operation == DO_STORE_ATTRIBUTE_ANY) {
        ip->cached = step_name(&step);
    }
    return any;
}
