// Choosing an instruction's path. The interpreter's choice is a record of all that the instruction has met, from every
// caller; the builder often knows better what it will meet here. So the interpreter's own chooser is run again, on a
// copy of the instruction, with samples of the operands.
//
// What the interpreter's inline cache points at may be long dead, and is never looked at. A cache that has just been
// filled for a class which the code watches can be, and all that it names is a constant.
#include "jit/lowering/lowering.h"

// Stands for any instance of a class: a guard looks only at its header and its shape.
typedef struct {
    Annex *annex;
    Prefix prefix;
    Object header;
    uint64_t fields[MOST_FIELDS];
} StandIn;

enum { UNKNOWN_SHAPE = -1 };

static int64_t known_shape(Builder *b, Ref object) {
    if (is_virtual(b, object)) return blueprint_of(b, object)->shape;
    Ref shape = is_phantom(b, object) ? NO_REF : load_if_known(b, object, SHAPE_OFFSET, FIELD_SIZE(Prefix, shape));
    return shape && node_is_constant(node_of(b, shape)) ? node_of(b, shape)->constant : UNKNOWN_SHAPE;
}

void guard_class(Builder *b, Operand operand, Type *type) {
    Ref value = operand_value(b, operand);
    if (known_type(b, value) == type) return;
    if (type == &int_type || type == &float_type) {
        guard(b, IF_EQUAL, type_pointer(b, boxed(b, value)), ADDRESS(b, type));
    } else {
        guard_type(b, value, type);
    }
}

void guard_shape(Builder *b, Operand operand, uint32_t shape) {
    if (known_shape(b, operand_value(b, operand)) == shape) return;
    Ref object = operand_boxed(b, operand);
    guard(b, IF_EQUAL, load(b, object, SHAPE_OFFSET, FIELD_SIZE(Prefix, shape)), word(b, shape));
    note_loaded(b, object, SHAPE_OFFSET, FIELD_SIZE(Prefix, shape), word(b, shape));
}

// Samples

// How a class or a module answers depends on which one it is.
static Value sample_of_type(Type *type, uint32_t shape, StandIn *stand_in) {
    if (type == &int_type) return small_int(1);
    Value number;
    if (type == &float_type && small_float_from(1, &number)) return number;
    if (type->flags & (TYPE_TYPE_SUBCLASS | TYPE_MODULE_SUBCLASS)) return VALUE_EMPTY;
    *stand_in = (StandIn){.prefix = {.shape = shape}, .header = STATIC_HEADER(type)};
    return value_of(&stand_in->header);
}

static Value sample_of(Builder *b, Operand operand, StandIn *stand_in) {
    if (!operand_exists(operand)) return VALUE_NONE;
    Ref value = operand_value(b, operand);
    Type *type = known_type(b, value);
    if (!is_empty(literal_of(b, value))) return literal_of(b, value);
    bool is_large = type == &int_type && kinds_of(b, value) != MAY_BE_INT;
    return type && !is_large ? sample_of_type(type, SHAPE_DICT, stand_in) : VALUE_EMPTY;
}

static void choose_for(Builder *b, Value left, Value right, Value third) {
    specialize_copy(current_thread, b->scope->routine, b->ip, &b->choice, (const Value[]){left, right, third});
}

// The paths for numbers widen as they miss, but the others merely take turns.
static bool trusts_feedback(const Builder *b) {
    Operation family = instruction_family(b->ip);
    bool widens = family == DO_BINARY || family == DO_BINARY_K || family == DO_COMPARE || family == DO_BRANCH_COMPARE ||
                  family == DO_BRANCH_COMPARE_K || family <= DO_STORE_NAME;
    bool calls_function = records_callee(b->ip) || (calls_method_plainly(b->ip) && may_guess_again(b));
    if (!widens && !calls_function && !may_guess(b) && has_changed_path(&b->choice)) return false;
    return current_lesson(b)->surprises < DOUBTS_FEEDBACK && b->choice.operation != family;
}

// Attributes

static bool reads_a_module(const Instruction *ip) {
    return ip->operation == DO_LOAD_ATTRIBUTE_OF_MODULE || ip->operation == DO_LOAD_METHOD_OF_MODULE;
}

static bool reads_a_class(const Instruction *ip) {
    return ip->operation == DO_LOAD_ATTRIBUTE_OF_CLASS || ip->operation == DO_LOAD_METHOD_OF_CLASS ||
           ip->operation == DO_LOAD_METHOD_CLASS_METHOD;
}

static Value sample_receiver(Builder *b, StandIn *stand_in) {
    const Instruction *ip = b->ip;
    Ref receiver = left(b);
    Value known = literal_of(b, receiver);
    if (!is_empty(known)) return known;
    bool has_feedback = trusts_feedback(b) && !is_widest_path(ip) && !is_unsettled(ip) && !reads_a_module(ip) &&
                        ip->operation != DO_LOAD_SUPER_METHOD_OF_CLASS;
    if (has_feedback && reads_a_class(ip)) return value_of(type_with_version(ip->detail));
    Type *seen = has_feedback ? type_with_version(ip->version) : NULL, *type = known_type(b, receiver);
    if (!type) type = seen;
    if (!type) return VALUE_EMPTY;
    bool needs_shape = (type->flags & TYPE_SHAPED) && instruction_family(ip) != DO_LOAD_SUPER_METHOD;
    int64_t shape = needs_shape ? known_shape(b, receiver) : SHAPE_DICT;
    if (shape == UNKNOWN_SHAPE && type == seen) shape = ip->detail;
    // After a guard that cannot pass, what is known of the shape may be of another class.
    if (shape != SHAPE_DICT && shape >= type->table->shape_count) return VALUE_EMPTY;
    return shape == UNKNOWN_SHAPE ? VALUE_EMPTY : sample_of_type(type, (uint32_t)shape, stand_in);
}

// The class that super() starts after comes from a cell, which the instruction's cache may tell more of.
static Value sample_class_of_super(Builder *b) {
    Value known = literal_of(b, third(b));
    if (is_empty(known) && b->ip->operation == DO_LOAD_SUPER_METHOD_KNOWN) {
        known = value_of(type_with_version(b->ip->detail));
    }
    return !is_empty(known) && is_type(known) && depend_on_type(b, as_type(known)) ? known : VALUE_EMPTY;
}

static bool choose_for_receiver(Builder *b) {
    if (current_lesson(b)->surprises >= DOUBTS_FEEDBACK) return false;
    if (reads_a_module(b->ip) && !known_type(b, left(b))) return !is_unsettled(b->ip);
    StandIn stand_in;
    Value receiver = sample_receiver(b, &stand_in);
    Value start = instruction_family(b->ip) == DO_LOAD_SUPER_METHOD ? sample_class_of_super(b) : VALUE_NONE;
    if (is_empty(receiver) || is_empty(start) || !depend_on_type(b, type_of(receiver))) return false;
    if (is_type(receiver) && !depend_on_type(b, as_type(receiver))) return false;
    b->receiver_type = type_of(receiver);
    choose_for(b, receiver, value_of(&super_type), start);
    return true;
}

// Operators

// The class whose special method the interpreter has cached; or zero.
static uint32_t version_of_method(const Instruction *ip) {
    switch (ip->operation) {
        case DO_GET_ITEM_METHOD:
        case DO_GET_ITEM_K_METHOD:
        case DO_BINARY_METHOD:
        case DO_BINARY_K_METHOD: return ip->left_version;
        case DO_SET_ITEM_METHOD:
        case DO_BRANCH_CONTAINS_METHOD: return ip->version;
        case DO_CALL_INSTANCE: return (uint32_t)ip->number;
        default: return 0;
    }
}

// Any other path that this leads to must be sound by its own guards, as all are.
static bool choose_for_method(Builder *b, Type *type) {
    StandIn stand_in;
    Value owner = type && depend_on_type(b, type) ? sample_of_type(type, SHAPE_DICT, &stand_in) : VALUE_EMPTY;
    if (is_empty(owner)) return false;
    b->receiver_type = type;
    choose_for(b, owner, owner, owner);
    return true;
}

static bool choose_by_feedback(Builder *b) {
    if (!trusts_feedback(b)) return false;
    return !version_of_method(b->ip) || choose_for_method(b, type_with_version(version_of_method(b->ip)));
}

static bool choose_for_operands(Builder *b) {
    Operation family = instruction_family(b->ip);
    StandIn stand_ins[3];
    Value samples[] = {sample_of(b, b->left, &stand_ins[LEFT]), sample_of(b, b->right, &stand_ins[RIGHT]),
                       family == DO_SET_ITEM ? small_int(0) : sample_of(b, b->third, &stand_ins[THIRD])};
    bool is_asked_of_right = family == DO_CONTAINS || family == DO_BRANCH_CONTAINS || family == DO_BRANCH_CONTAINS_K;
    Value owner = samples[is_asked_of_right ? RIGHT : LEFT];
    if (!may_guess_again(b)) return choose_by_feedback(b);
    if (!is_empty(owner) && has_type_flag(owner, TYPE_HEAP)) return choose_for_method(b, type_of(owner));
    bool knows_all = !is_empty(samples[LEFT]) && !is_empty(samples[RIGHT]) && !is_empty(samples[THIRD]);
    if (!knows_all || !may_guess(b)) return choose_by_feedback(b);
    choose_for(b, samples[LEFT], samples[RIGHT], samples[THIRD]);
    return true;
}

// Loops

// A loop's first FOR_ITER runs once for each time that its copy runs many.
static const Instruction *best_informed(const Builder *b) {
    const Instruction *best = b->ip;
    const Site *sites = b->scope->routine->sites, *end = sites + b->scope->flow.loop_ends[b->site - sites];
    for (const Site *site = b->site; site < end; site++) {
        const Instruction *ip = instruction_of(b->scope, site);
        bool has_chosen = ip->operation != DO_FOR_ITER && is_loop_copy(ip) && loop_header_of(ip) == b->ip;
        if (has_chosen && (best->operation == DO_FOR_ITER || ip->misses > best->misses)) best = ip;
    }
    return best;
}

static bool choose_for_iterator(Builder *b) {
    memcpy(&b->choice, best_informed(b), WORDS_FOR_ITER * sizeof(Value));
    const Type *type = known_type(b, left(b));
    if (type == &range_iterator_type) b->choice.operation = DO_FOR_ITER_RANGE;
    if (type == &list_iterator_type) b->choice.operation = DO_FOR_ITER_LIST;
    if (type == &tuple_iterator_type) b->choice.operation = DO_FOR_ITER_TUPLE;
    if (type == &str_ascii_iterator_type || type == &sequence_pairs_type) b->choice.operation = DO_FOR_ITER_ANY;
    return trusts_feedback(b);
}

bool choose_path(Builder *b) {
    memcpy(&b->choice, b->ip, operation_facts[b->ip->operation].words * sizeof(Value));
    b->receiver_type = NULL;
    switch (instruction_family(b->ip)) {
        case DO_LOAD_ATTRIBUTE:
        case DO_LOAD_METHOD:
        case DO_LOAD_SUPER_METHOD:
        case DO_STORE_ATTRIBUTE: return choose_for_receiver(b);
        case DO_FOR_ITER: return choose_for_iterator(b);
        case DO_IS: b->choice.operation = DO_IS_ANY; return true;
        case DO_BRANCH_IS: b->choice.operation = DO_BRANCH_IS_ANY; return true;
        case DO_CALL:
        case DO_CALL_METHOD:
        case DO_GET_ITER:
        case DO_LOAD_GLOBAL:
        case DO_LOAD_NAME:
        case DO_STORE_GLOBAL:
        case DO_STORE_NAME: return choose_by_feedback(b);
        default: return choose_for_operands(b);
    }
}
