// Guards, the exits that they lead to, and the watches that make a guard needless.
#include "jit/builder/builder.h"
#include "object/dict.h"
#include "object/watch.h"

// Exits

typedef struct {
    Builder *builder;
    uint32_t first_debt;
    // Phantoms and doubles that are owed already. Each must be made only once, since `is` can tell.
    struct {
        Ref value;
        int32_t debt;
    } made[MOST_VIRTUALS * 2];
    size_t made_count;
} Reckoning;

static void push_debt(Reckoning *r, Debt debt) {
    Graph *graph = &r->builder->graph;
    graph->lacks_memory |= !vector_push(&graph->exits.debts, debt);
}

static int32_t blueprint_number(Graph *graph, const Blueprint *blueprint) {
    VECTOR_EACH(known, &graph->exits.blueprints) {
        if (same_layout(known, blueprint) && known->is_optional == blueprint->is_optional) {
            return (int32_t)(known - graph->exits.blueprints.items);
        }
    }
    graph->lacks_memory |= !vector_push(&graph->exits.blueprints, *blueprint);
    return (int32_t)graph->exits.blueprints.count - 1;
}

static void owe(Reckoning *r, Slot slot, Debt place);

// The parts of a phantom come before it, on the stack.
static Debt debt_for_unmade(Reckoning *r, Ref value) {
    Builder *b = r->builder;
    Node node = *node_of(b, value);
    const Debt stack = {.destination = TO_STACK};
    if (node_is_float(&node)) return (Debt){OWED_DOUBLE, .where = value};
    if (node.kind == NODE_WIDE) return (Debt){OWED_WIDE, .where = node.inputs[0]};
    if (node.kind == NODE_DEFERRED) {
        // The operation frees what was made for its operands, so no later debt may refer to that.
        size_t made_count = r->made_count;
        owe(r, borrowed(node.inputs[0]), stack);
        owe(r, borrowed(node.inputs[1]), stack);
        r->made_count = made_count;
        return (Debt){OWED_OPERATION, .where = node.detail};
    }
    const Blueprint *blueprint = blueprint_of(b, value);
    for (int i = 0; i < blueprint_part_count(blueprint); i++) {
        owe(r, *slot_at(b, field_slot(virtual_number(b, value), i)), stack);
    }
    return (Debt){OWED_OBJECT, .where = blueprint_number(&b->graph, blueprint)};
}

static Debt debt_for(Reckoning *r, Slot slot) {
    Builder *b = r->builder;
    Ref value = slot.value;
    if (kind_of(b, value) == NODE_TAG) return (Debt){OWED_INT, .where = node_of(b, value)->inputs[0]};
    if (!is_phantom(b, value) && !is_double(b, value)) {
        bool needs_count = slot.holding == HELD_BORROWED && may_need_count(b, value);
        return (Debt){needs_count ? OWED_BORROWED : OWED_COUNTED, .where = value};
    }
    for (size_t i = 0; i < r->made_count; i++) {
        if (r->made[i].value == value) return (Debt){OWED_AGAIN, .where = r->made[i].debt};
    }
    Debt debt = debt_for_unmade(r, value);
    if (r->made_count < (is_virtual(b, value) ? COUNT_OF(r->made) : MOST_VIRTUALS)) {
        r->made[r->made_count].value = value;
        r->made[r->made_count++].debt = (int32_t)(b->graph.exits.debts.count - r->first_debt);
    }
    return debt;
}

static void owe(Reckoning *r, Slot slot, Debt place) {
    Debt debt = debt_for(r, slot);
    push_debt(r, (Debt){debt.source, place.destination, place.word, debt.where});
}

static void owe_empty(Reckoning *r, Debt place) {
    ExitTable *table = &r->builder->graph.exits;
    Debt *last = table->debts.count > r->first_debt ? &vector_last(&table->debts) : NULL;
    if (last && last->source == OWED_EMPTIES && last->destination == place.destination &&
        last->word + last->where == place.word) {
        last->where++;
    } else {
        push_debt(r, (Debt){OWED_EMPTIES, place.destination, place.word, 1});
    }
}

static void owe_frames(Reckoning *r, const Scope *scope) {
    Builder *b = r->builder;
    if (scope->parent) owe_frames(r, scope->parent);
    for (int i = scope->first_slot; i < scope->slot_end; i++) {
        const Slot *slot = slot_at(b, i);
        if (!slot->value || slot->is_in_frame) continue;
        Debt place = {.destination = (uint8_t)scope->depth, .word = (uint16_t)(slot_offset(scope, i) / sizeof(Value))};
        if (node_is_constant(node_of(b, slot->value)) && node_of(b, slot->value)->constant == 0) {
            owe_empty(r, place);
        } else {
            owe(r, *slot, place);
        }
    }
}

static bool same_exit(const ExitTable *table, const Exit *a, const Exit *b) {
    return a->reason == b->reason && a->completion == b->completion && a->inlining == b->inlining &&
           a->position == b->position && a->resumption == b->resumption && a->linked_count == b->linked_count &&
           a->debt_count == b->debt_count &&
           (a->debt_count == 0 || memcmp(&table->debts.items[a->first_debt], &table->debts.items[b->first_debt],
                                         a->debt_count * sizeof(Debt)) == 0);
}

static uint16_t word_position(const Builder *b, const Instruction *ip) {
    return (uint16_t)(routine_position(b->scope->routine, ip) / sizeof(Value));
}

int32_t add_exit(Builder *b, ExitReason reason, Completion completion, Ref operand) {
    ExitTable *table = &b->graph.exits;
    Reckoning reckoning = {b, (uint32_t)table->debts.count};
    owe_frames(&reckoning, b->scope);
    for (int i = b->scope->slot_end; i < b->state.slot_count; i++) {
        owe(&reckoning, *slot_at(b, i), (Debt){.destination = TO_RELEASE});
    }
    if (operand) push_debt(&reckoning, (Debt){OWED_COUNTED, TO_OPERAND, .where = operand});

    Exit exit = {
        .first_debt = reckoning.first_debt,
        .debt_count = (uint16_t)(table->debts.count - reckoning.first_debt),
        .inlining = (uint16_t)b->scope->inlining,
        .position = word_position(b, b->ip),
        .resumption = word_position(b, b->resumption),
        .reason = reason,
        .completion = completion,
        .linked_count = (uint8_t)b->state.linked_count,
        .may_teach_raising = reason >= EXIT_RETURNED && !expects_exceptions(b),
    };
    if (table->exits.count > 1 && same_exit(table, &vector_last(&table->exits), &exit)) {
        table->debts.count = exit.first_debt;
    } else {
        b->graph.lacks_memory |= !vector_push(&table->exits, exit);
    }
    return (int32_t)table->exits.count - 1;
}

void leave_with(Builder *b, int32_t exit) {
    graph_append(&b->graph, (Node){NODE_EXIT, .exit = exit});
    b->is_reachable = false;
}

void leave(Builder *b, ExitReason reason) { leave_with(b, add_exit(b, reason, COMPLETES_PLAINLY, NO_REF)); }

// Guards

static Ref add_check(Builder *b, Node node, ExitReason reason) {
    node.epoch = b->state.epochs[MEMORY_FIXED];
    Ref earlier = graph_find(&b->graph, &node);
    if (earlier) return earlier;
    node.exit = add_exit(b, reason, COMPLETES_PLAINLY, NO_REF);
    return graph_append_shared(&b->graph, &node);
}

void guard_with(Builder *b, int32_t exit, Condition condition, Ref left, Ref right) {
    graph_append(&b->graph, (Node){NODE_GUARD, condition, .inputs = {left, right}, .exit = exit});
}

// For testing: an exit like the next guard's, which is taken now and then for no reason.
static void exit_at_random(Builder *b) {
    enum { MULTIPLIER = 1664525, INCREMENT = 1013904223, TOP_BITS = 0x7E000000 };
    static uint32_t dice;
    Ref before = load_afresh(b, ADDRESS(b, &dice), 0, sizeof dice);
    Ref thrown = plus(b, operate(b, NODE_MULTIPLY, before, word(b, MULTIPLIER)), INCREMENT);
    store_unshared(b, ADDRESS(b, &dice), 0, sizeof dice, thrown);
    guard_with(b, add_exit(b, EXIT_PLANNED, COMPLETES_PLAINLY, NO_REF), IF_ANY_BITS, thrown, word(b, TOP_BITS));
}

void guard_for(Builder *b, ExitReason reason, Condition condition, Ref left, Ref right) {
    if (graph_decide(&b->graph, condition, left, right) == ALWAYS_HOLDS) return;
    if (b->exits_at_random) exit_at_random(b);
    add_check(b, (Node){NODE_GUARD, condition, .inputs = {left, right}}, reason);
}

Ref operate_checked(Builder *b, NodeKind kind, Ref left, Ref right) {
    return add_check(b, (Node){kind, .inputs = {left, right}}, EXIT_SURPRISED);
}

Ref box_double(Builder *b, Ref number, ExitReason reason) {
    const Node *node = node_of(b, number);
    if (node->kind == NODE_UNBOX) return node->inputs[0];
    double known;
    memcpy(&known, &node->constant, sizeof known);
    Value value;
    if (node->kind == NODE_FLOAT_CONSTANT && small_float_from(known, &value)) return literal(b, value);
    return known_as(b, add_check(b, (Node){NODE_BOX, .inputs = {number}}, reason), MAY_BE_FLOAT);
}

void guard_outcome(Builder *b, ExitReason reason, Ref outcome, Value failure) {
    guard_with(b, add_exit(b, reason, COMPLETES_PLAINLY, NO_REF), IF_NOT_EQUAL, outcome,
               word(b, (int64_t)failure.bits));
}

Ref load_interrupts(Builder *b) {
    return load_afresh(b, ADDRESS(b, &pending_interrupts), 0, sizeof pending_interrupts);
}
void guard_no_interrupt(Builder *b) { guard_for(b, EXIT_POLL, IF_EQUAL, load_interrupts(b), word(b, 0)); }

void guard_unspoilt(Builder *b, int32_t exit) {
    guard_with(b, exit, IF_NO_BITS, load_afresh(b, ADDRESS(b, b->spoilt_flag), 0, 1), word(b, SPOILT_BITS));
}

static Ref narrow_wide_int(Builder *b, Ref wide) {
    Ref number = node_of(b, wide)->inputs[0];
    guard(b, IF_BELOW, number, word(b, SMALL_INT_MAX + 1));
    Ref value = tagged(b, number, (Span){SMALL_INT_BITS, true});
    slots_replace(b, wide, borrowed(value));
    return value;
}

Ref guard_kinds(Builder *b, Ref value, unsigned kinds) {
    if (!(kinds_of(b, value) & ~kinds)) return value;
    if (kind_of(b, value) == NODE_WIDE && kinds & MAY_BE_INT) return narrow_wide_int(b, value);
    Ref given = value;
    value = boxed(b, value);
    // The guard is bound to fail, but what follows it is still built, and takes the operand for a word.
    if (is_double(b, given)) slots_replace(b, given, borrowed(value));
    unsigned unwanted = kinds_of(b, value) & ~kinds;
    if (kinds == MAY_BE_INT) guard(b, IF_ANY_BITS, value, word(b, TAG_INT));
    if (kinds == MAY_BE_NUMBER) guard(b, IF_ANY_BITS, value, word(b, TAG_NUMBER_MASK));
    if (kinds == MAY_BE_FLOAT) guard(b, IF_NO_BITS, plus(b, value, -TAG_FLOAT), word(b, TAG_NUMBER_MASK));
    if (kinds & MAY_BE_POINTER) {
        if (unwanted & MAY_BE_NUMBER) guard(b, IF_NO_BITS, value, word(b, TAG_MASK));
        if (unwanted & MAY_BE_EMPTY) guard(b, IF_NOT_EQUAL, value, word(b, 0));
    }
    return known_as(b, value, kinds);
}

static Ref load_type(Builder *b, Ref object) { return load_fixed(b, object, FIELD(Object, type)); }

Ref guard_type(Builder *b, Ref value, Type *type) {
    if (known_type(b, value) == type) return value;
    if (type == &int_type || type == &float_type) {
        return guard_kinds(b, value, type == &int_type ? MAY_BE_INT : MAY_BE_FLOAT);
    }
    value = guard_kinds(b, is_double(b, value) ? value : boxed(b, value), MAY_BE_POINTER);
    guard(b, IF_EQUAL, load_type(b, value), ADDRESS(b, type));
    if (type == &bool_type) return known_as(b, value, MAY_BE_BOOL);
    bool keeps_type = !(type->flags & TYPE_MODULE_SUBCLASS) && (!(type->flags & TYPE_HEAP) || depend_on_type(b, type));
    return known_to_satisfy(b, value, (Facts){MAY_BE_POINTER, ANY_SMALL_INT, keeps_type ? type : NULL});
}

Ref type_pointer(Builder *b, Ref value) {
    Type *type = known_type(b, value);
    if (type) return literal(b, value_of(type));
    if (!(kinds_of(b, value) & MAY_BE_NUMBER)) return load_type(b, value);
    Fork fork = fork_begin(b);
    int32_t immediate = fork_aside(b, IF_ANY_BITS, value, word(b, TAG_MASK));
    fork_switch(b, &fork, load_type(b, value), immediate);
    Ref of_number = select_if(b, IF_ANY_BITS, value, word(b, TAG_INT), ADDRESS(b, &int_type), ADDRESS(b, &float_type));
    return fork_end(b, &fork, of_number);
}

// Watches

static void add_dependency(Builder *b, const void *subject, Value name) {
    b->graph.lacks_memory |= !vector_push(&b->dependencies, (Dependency){subject, name});
}

void depend_on(Builder *b, const void *subject) { add_dependency(b, subject, VALUE_EMPTY); }

bool depend_on_type(Builder *b, Type *type) {
    if (type->flags & TYPE_STATIC_BUILTIN) return true;
    if (!b->may_watch || !type_version(type)) return false;
    depend_on(b, type);
    return true;
}

bool depend_on_function(Builder *b, Function *function) {
    if (!b->may_watch) return false;
    prefix_of(function)->marks |= MARK_WATCHED;
    depend_on(b, function);
    return true;
}

bool depend_on_name(Builder *b, Value dict, Value name) {
    if (!b->may_watch || !is_exact_dict(dict) || name_is_rewritten(name) || !dict_layout(dict)) return false;
    depend_on(b, as_object(dict));
    add_dependency(b, as_object(dict), name);
    return true;
}
