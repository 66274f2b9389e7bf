#include "jit/builder.h"

#include <stdlib.h>

// Nodes

Ref word(Builder *b, int64_t value) { return graph_add(&b->graph, (Node){NODE_CONSTANT, .constant = value}); }

Ref literal(Builder *b, Value value) {
    Ref ref = word(b, (int64_t)value.bits);
    node_of(b, ref)->facts = facts_of_value(value);
    return ref;
}

Ref operate(Builder *b, NodeKind kind, Ref left, Ref right) {
    return graph_add(&b->graph, (Node){kind, .inputs = {left, right}});
}

Ref index_into(Builder *b, Ref base, Ref index, int scale) {
    return graph_add(&b->graph, (Node){NODE_INDEX, (uint8_t)scale, {base, index}});
}

Ref known_as(Builder *b, Ref value, unsigned kinds) {
    Facts *facts = &node_of(b, value)->facts;
    // What contradicts the facts comes after a guard that cannot pass, so nothing there matters.
    facts->kinds = facts->kinds & kinds ? facts->kinds & kinds : kinds;
    return value;
}

Ref frame_pointer(Builder *b) { return operate(b, NODE_FRAME, NO_REF, NO_REF); }
Ref thread_pointer(Builder *b) { return load(b, ADDRESS(b, &current_thread), 0, sizeof(Thread *)); }

Ref type_pointer(Builder *b, Ref value) {
    Facts facts = node_of(b, value)->facts;
    if (facts.type) return ADDRESS(b, facts.type);
    return facts.kinds & MAY_BE_NUMBER ? operate(b, NODE_TYPE_OF, value, NO_REF) : LOAD(b, value, Object, type);
}

Ref test(Builder *b, Condition condition, Ref left, Ref right) {
    return known_as(b, graph_add(&b->graph, (Node){NODE_TEST, condition, {left, right}}), MAY_BE_BOOL);
}

Ref load(Builder *b, Ref base, int64_t offset, int size) {
    Node node = {NODE_LOAD, (uint8_t)size, {base}, .constant = offset};
    return node_of(b, base)->kind == NODE_FRAME ? graph_append(&b->graph, node) : graph_add(&b->graph, node);
}

void store(Builder *b, Ref base, int64_t offset, int size, Ref value) {
    graph_append(&b->graph, (Node){NODE_STORE, (uint8_t)size, {base, value}, .constant = offset});
}

Ref load_value(Builder *b, Ref base, int64_t offset, unsigned kinds) {
    return known_as(b, load(b, base, offset, sizeof(Value)), kinds);
}

// Exits

static bool may_need_count(const Builder *b, Ref value) { return kinds_of(b, value) & MAY_BE_OBJECT; }

static int32_t add_exit(Builder *b, ExitReason reason, Instruction *ip, Ref operand) {
    Graph *graph = &b->graph;
    Exit exit = {reason, ip, operand, (uint32_t)graph->debts.count};
    for (int i = (int)b->routine->variable_count; i < b->register_count; i++) {
        const RegisterState *state = &b->registers[i];
        if (state->holding == HELD_BY_FRAME) continue;
        Debt debt = {(uint16_t)i, state->holding == HELD_BORROWED && may_need_count(b, state->value), state->value};
        graph->lacks_memory |= !vector_push(&graph->debts, debt);
    }
    exit.debt_count = (uint32_t)graph->debts.count - exit.first_debt;

    // Exits that need no value from anywhere can share their code.
    const Exit *last = &vector_last(&graph->exits);
    bool is_shared = graph->exits.count > 1 && last->reason == reason && last->ip == ip && !last->operand && !operand &&
                     last->debt_count == 0 && exit.debt_count == 0;
    if (!is_shared) graph->lacks_memory |= !vector_push(&graph->exits, exit);
    return (int32_t)graph->exits.count - 1;
}

static Ref add_exiting(Builder *b, Node node, ExitReason reason, Instruction *ip, Ref operand) {
    Ref earlier = graph_find(&b->graph, &node);
    if (earlier) return earlier;
    node.exit = add_exit(b, reason, ip, operand);
    return graph_append(&b->graph, node);
}

Ref operate_checked(Builder *b, NodeKind kind, Ref left, Ref right) {
    return add_exiting(b, (Node){kind, .inputs = {left, right}}, EXIT_SURPRISED, b->ip, NO_REF);
}

Ref boxed(Builder *b, Ref value) {
    const Node *node = node_of(b, value);
    if (!node_is_float(node)) return value;
    if (node->kind == NODE_UNBOX && node->detail == MAY_BE_FLOAT) return node->inputs[0];
    return known_as(b, operate_checked(b, NODE_BOX, value, NO_REF), MAY_BE_FLOAT);
}

Ref unboxed(Builder *b, Ref value) {
    if (node_is_float(node_of(b, value))) return value;
    return graph_add(&b->graph, (Node){NODE_UNBOX, (uint8_t)kinds_of(b, value), {value}, .facts = {MAY_BE_FLOAT}});
}

static bool plainly_holds(const Builder *b, Condition condition, Ref left, Ref right) {
    if (condition == IF_EQUAL && left == right) return !node_is_float(node_of(b, left));
    if (!node_is_constant(node_of(b, left)) || !node_is_constant(node_of(b, right))) return false;
    int64_t first = node_of(b, left)->constant, second = node_of(b, right)->constant;
    switch (condition) {
        case IF_EQUAL: return first == second;
        case IF_NOT_EQUAL: return first != second;
        case IF_GREATER: return first > second;
        case IF_BELOW: return (uint64_t)first < (uint64_t)second;
        default: return false;
    }
}

static void add_guard(Builder *b, Exit exit, Condition condition, Ref left, Ref right) {
    if (plainly_holds(b, condition, left, right)) return;
    add_exiting(b, (Node){NODE_GUARD, condition, {left, right}}, exit.reason, exit.ip, exit.operand);
}

void guard_for(Builder *b, ExitReason reason, Condition condition, Ref left, Ref right) {
    Ref given = reason == EXIT_DECLINED ? operate(b, NODE_GIVEN, NO_REF, NO_REF) : NO_REF;
    add_guard(b, (Exit){reason, b->ip, given}, condition, left, right);
}

void guard(Builder *b, Condition condition, Ref left, Ref right) {
    guard_for(b, EXIT_SURPRISED, condition, left, right);
}

void guard_or_go_to(Builder *b, Ref ip, Condition condition, Ref left, Ref right) {
    add_guard(b, (Exit){EXIT_PLANNED, NULL, ip}, condition, left, right);
}

void guard_completion(Builder *b, ExitReason reason, Condition condition, Ref returned, Ref right) {
    add_guard(b, (Exit){reason, NULL, returned}, condition, returned, right);
}

void guard_no_error(Builder *b, Ref result) {
    add_guard(b, (Exit){EXIT_PLANNED}, IF_NOT_EQUAL, result, word(b, (int64_t)VALUE_ERROR.bits));
}

void guard_no_interrupt(Builder *b) {
    guard_for(b, EXIT_POLL, IF_EQUAL, load(b, ADDRESS(b, &pending_interrupts), 0, sizeof pending_interrupts),
              word(b, 0));
}

void guard_kinds(Builder *b, Ref value, unsigned kinds) {
    if (!(kinds_of(b, value) & ~kinds)) return;
    value = boxed(b, value);
    if (kinds == MAY_BE_INT) guard(b, IF_ANY_BITS, value, word(b, TAG_INT));
    if (kinds == MAY_BE_NUMBER) guard(b, IF_ANY_BITS, value, word(b, TAG_NUMBER_MASK));
    if (kinds == MAY_BE_FLOAT) {
        guard(b, IF_NO_BITS, operate(b, NODE_SUBTRACT, value, word(b, TAG_FLOAT)), word(b, TAG_NUMBER_MASK));
    }
    if (kinds == MAY_BE_POINTER && (kinds_of(b, value) & MAY_BE_NUMBER)) guard(b, IF_NO_BITS, value, word(b, TAG_MASK));
    if (kinds & MAY_BE_POINTER && (kinds_of(b, value) & MAY_BE_EMPTY)) guard(b, IF_NOT_EQUAL, value, word(b, 0));
    known_as(b, value, kinds);
}

void guard_type(Builder *b, Ref value, const Type *type) {
    value = boxed(b, value);
    guard_kinds(b, value, MAY_BE_POINTER);
    guard(b, IF_EQUAL, type_pointer(b, value), ADDRESS(b, type));
    // A module's class can be assigned.
    if (!(type->flags & TYPE_MODULE_SUBCLASS)) node_of(b, value)->facts.type = type;
}

void leave_block(Builder *b, ExitReason reason) {
    graph_append(&b->graph, (Node){NODE_EXIT, .exit = add_exit(b, reason, b->ip, NO_REF)});
    b->is_reachable = false;
}

bool may_guess(const Builder *b) {
    return (b->lessons[b->site->position / sizeof(Value)] & LESSON_SURPRISES) < DOUBTS_GUESSES;
}

// Counts

void add_retain(Builder *b, Ref value) {
    if (may_need_count(b, value)) graph_append(&b->graph, (Node){NODE_RETAIN, (uint8_t)kinds_of(b, value), {value}});
}

static void count_borrowed_temporaries(Builder *b) {
    for (int i = (int)b->routine->variable_count; i < b->register_count; i++) {
        RegisterState *state = &b->registers[i];
        if (state->holding != HELD_BORROWED) continue;
        add_retain(b, state->value);
        state->holding = HELD_OWNED;
    }
}

void add_release(Builder *b, Ref value) {
    if (!may_need_count(b, value)) return;
    count_borrowed_temporaries(b);
    graph_append(&b->graph, (Node){NODE_RELEASE, (uint8_t)kinds_of(b, value), {value}, .constant = (intptr_t)b->ip});
}

Ref result_own(Builder *b, Operand *result) {
    if (!result->is_owned) add_retain(b, result->value);
    result->is_owned = true;
    return result->value;
}

// Registers

Facts register_facts(const Builder *b, int index) {
    const RegisterState *state = &b->registers[index];
    return state->value ? node_of(b, state->value)->facts : state->facts;
}

Ref register_read(Builder *b, int index) {
    RegisterState *state = &b->registers[index];
    if (state->value) return state->value;
    state->value = load(b, frame_pointer(b), register_offset(index), sizeof(Value));
    node_of(b, state->value)->facts = state->facts;
    return state->value;
}

void register_forget(Builder *b, int index) { b->registers[index] = (RegisterState){.facts = NO_FACTS}; }

static void store_in_frame(Builder *b, int index, Ref value) {
    store(b, frame_pointer(b), register_offset(index), sizeof(Value), value);
    b->registers[index] = (RegisterState){value};
}

void register_write(Builder *b, int index, Operand value) {
    if (index >= (int)b->routine->variable_count) {
        b->registers[index] = (RegisterState){value.value, .holding = value.is_owned ? HELD_OWNED : HELD_BORROWED};
        return;
    }
    assert(b->graph.lacks_memory || !node_is_float(node_of(b, value.value)));
    Ref old = register_facts(b, index).kinds & MAY_BE_OBJECT ? register_read(b, index) : NO_REF;
    store_in_frame(b, index, result_own(b, &value));
    if (old) add_release(b, old);
}

void settle(Builder *b, int depth) {
    for (int i = (int)b->routine->variable_count; i < (int)b->routine->variable_count + depth; i++) {
        RegisterState state = b->registers[i];
        if (state.holding == HELD_BY_FRAME) continue;
        Ref value = boxed(b, state.value);
        if (state.holding == HELD_BORROWED) add_retain(b, value);
        store_in_frame(b, i, value);
    }
}

// Operands

Operand operand_read(Builder *b, int index, bool is_consumed) {
    return (Operand){register_read(b, index), is_consumed ? index : -1};
}

bool operand_has_count(const Builder *b, const Operand *operand) {
    return operand->consumed >= 0 && b->registers[operand->consumed].holding != HELD_BORROWED &&
           may_need_count(b, operand->value);
}

static bool use_up(Builder *b, Operand *operand) {
    bool has_count = operand_has_count(b, operand);
    if (operand->consumed >= 0) register_forget(b, operand->consumed);
    operand->consumed = -1;
    return has_count;
}

Ref operand_take(Builder *b, Operand *operand) {
    if (!use_up(b, operand)) add_retain(b, operand->value);
    return operand->value;
}

void operand_drop(Builder *b, Operand *operand) {
    if (use_up(b, operand)) add_release(b, operand->value);
}

// Calls

// No machine register survives a call, and loading from the frame again is cheaper than spilling.
static void forget_loads(Builder *b) {
    for (int i = 0; i < b->register_count; i++) {
        RegisterState *state = &b->registers[i];
        if (state->holding != HELD_BY_FRAME || !state->value || node_is_constant(node_of(b, state->value))) continue;
        *state = (RegisterState){.facts = register_facts(b, i)};
    }
}

static Ref add_call(Builder *b, NodeKind kind, Ref function, const Ref *arguments, int count) {
    Node node = {kind, .inputs = {function}};
    memcpy(node.inputs + 1, arguments, (size_t)count * sizeof(Ref));
    forget_loads(b);
    return graph_append(&b->graph, node);
}

Ref call_leaf(Builder *b, Ref function, const Ref *arguments, int count) {
    return add_call(b, NODE_CALL, function, arguments, count);
}

void prepare_call(Builder *b) {
    settle(b, b->site->depth);
    count_borrowed_temporaries(b);
    STORE(b, frame_pointer(b), Frame, ip, ADDRESS(b, b->ip));
}

Ref call_prepared(Builder *b, NodeKind kind, Ref function, const Ref *arguments, int count) {
    b->has_called = true;
    return known_as(b, add_call(b, kind, function, arguments, count), MAY_BE_PRESENT);
}

// Blocks

int block_at(const Builder *b, const Instruction *ip) {
    return b->block_at[routine_position(b->routine, ip) / sizeof(Value)];
}

// Widens what the block assumes on entry, so that it covers the registers as they are now.
void block_admit(Builder *b, int index) {
    Block *block = &b->blocks.items[index];
    bool is_new = !block->facts, has_changed = is_new;
    if (is_new) block->facts = malloc((size_t)b->register_count * sizeof(Facts) + 1);
    if (!block->facts) {
        b->graph.lacks_memory = true;
        return;
    }
    for (int i = 0; i < b->register_count; i++) {
        Facts now = register_facts(b, i), joined = is_new ? now : facts_join(block->facts[i], now);
        has_changed = has_changed || joined.kinds != block->facts[i].kinds || joined.type != block->facts[i].type;
        block->facts[i] = joined;
    }
    b->needs_another_pass |= has_changed && index <= b->current_block;
}

void block_begin(Builder *b, int index) {
    const Facts *facts = b->blocks.items[index].facts;
    b->current_block = index;
    b->is_reachable = facts != NULL;
    b->has_called = false;
    if (!facts) return;
    graph_append(&b->graph, (Node){NODE_LABEL, .constant = index});
    for (int i = 0; i < b->register_count; i++) b->registers[i] = (RegisterState){.facts = facts[i]};
}

void branch(Builder *b, Condition condition, Ref left, Ref right, int block) {
    const Node *tested = node_of(b, left);
    Node node = {NODE_BRANCH, condition, {left, right}, .constant = block};
    // A branch on the result of a test is a branch on its condition.
    if (tested->kind == NODE_TEST && condition <= IF_NOT_EQUAL && node_is_constant(node_of(b, right)) &&
        node_of(b, right)->constant == (int64_t)VALUE_TRUE.bits) {
        node.detail = condition == IF_EQUAL ? tested->detail : opposite_condition(tested->detail);
        memcpy(node.inputs, tested->inputs, sizeof node.inputs);
    }
    block_admit(b, block);
    graph_append(&b->graph, node);
}

void jump(Builder *b, int block) {
    block_admit(b, block);
    graph_append(&b->graph, (Node){NODE_JUMP, .constant = block});
    b->is_reachable = false;
}
