// Objects that are not made until they must be. A new tuple, instance or iterator starts out virtual: its fields are
// slots like any others. It is allocated when it escapes, into the heap or to a call, and most never do.
#include "jit/builder/builder.h"
#include "object/instance.h"
#include "vm/paths/actions.h"

// Allocation

static Ref allocate_block(Builder *b, Space space, size_t size) {
    assert(size <= HEAP_LARGEST_SMALL);
    Page *const *current = &heap.current[space][(size + HEAP_GRAIN - 1) / HEAP_GRAIN];
    Ref page = load_afresh(b, ADDRESS(b, current), 0, sizeof(Page *)), block = load_afresh(b, page, FIELD(Page, free));
    Fork fork = fork_begin(b);
    int32_t refill = fork_aside(b, IF_EQUAL, block, word(b, 0));
    store_unshared(b, page, FIELD(Page, free), load_afresh(b, block, FIELD(FreeBlock, next)));
    increase(b, page, FIELD(Page, frees_until_review), 1);
    fork_switch(b, &fork, block, refill);
    block = call_leaf(b, heap_allocate_slowly, REFS(word(b, space), word(b, (int64_t)size)));
    guard_outcome(b, EXIT_PLANNED, block, VALUE_EMPTY);
    return fork_end(b, &fork, block);
}

static Ref prefix_word(Builder *b, uint32_t shape) {
    Prefix prefix = {.shape = shape, .generation = GENERATION_YOUNG};
    int64_t bits;
    memcpy(&bits, &prefix, sizeof bits);
    return word(b, bits);
}

Ref allocate_object(Builder *b, Space space, size_t size, Type *type, uint32_t shape) {
    const int64_t word_size = sizeof(Value);
    Ref object = plus(b, allocate_block(b, space, space * sizeof(Value) + size), space * word_size);
    if (space == SPACE_SHAPED) store_unshared(b, object, -2 * word_size, sizeof(Annex *), word(b, 0));
    if (space != SPACE_PLAIN) store_unshared(b, object, -word_size, sizeof(Prefix), prefix_word(b, shape));
    store_unshared(b, object, FIELD(Object, count), word(b, 1));
    store_unshared(b, object, FIELD(Object, type), ADDRESS(b, type));
    if (type->flags & TYPE_HEAP) add_retain(b, literal(b, value_of(type)));
#ifdef IMUGI_DEBUG
    increase(b, ADDRESS(b, &reference_total), 0, sizeof reference_total, 1);
#endif
    if (space == SPACE_SHAPED) note_loaded(b, object, -word_size, FIELD_SIZE(Prefix, shape), word(b, shape));
    if (space == SPACE_SHAPED) note_loaded(b, object, -2 * word_size, sizeof(Annex *), word(b, 0));
    return known_to_satisfy(b, object, facts_of_object(type));
}

// Virtual objects

static int64_t offset_of_field(int field) { return (int64_t)(sizeof(Object) + (size_t)field * sizeof(Value)); }

Ref virtual_node(Builder *b, int number) { return graph_add(&b->graph, (Node){NODE_VIRTUAL, .constant = number}); }

static void free_number(Builder *b, int number) {
    State *state = &b->state;
    for (int i = 0; i < MOST_FIELDS; i++) *slot_at(b, field_slot(number, i)) = (Slot){0};
    state->blueprints[number].type = NULL;
    while (state->virtual_count > 0 && !state->blueprints[state->virtual_count - 1].type) state->virtual_count--;
}

// A tuple releases its last item first.
void virtual_forget(Builder *b, int number) {
    const Blueprint *blueprint = &b->state.blueprints[number];
    for (int i = 0; i < blueprint->field_count; i++) {
        let_go(b, *slot_at(b, field_slot(number, blueprint->type == &tuple_type ? blueprint->field_count - 1 - i : i)));
    }
    free_number(b, number);
}

static Ref make_object(Builder *b, int number) {
    Blueprint blueprint = b->state.blueprints[number];
    Ref fields[MOST_FIELDS];
    for (int i = 0; i < blueprint.field_count; i++) {
        Ref value = slot_at(b, field_slot(number, i))->value;
        fields[i] = blueprint.raw_fields >> i & 1 ? untagged(b, value) : boxed(b, value);
    }
    Ref object = allocate_object(b, blueprint.space, blueprint.size, blueprint.type, blueprint.shape);
    for (int i = 0; i < blueprint.field_count; i++) {
        slot_count(b, field_slot(number, i));
        store_unshared(b, object, offset_of_field(i), sizeof(Value), fields[i]);
        note_loaded(b, object, offset_of_field(i), sizeof(Value), fields[i]);
    }
    return object;
}

Ref virtual_presence(Builder *b, Ref object) {
    const Blueprint *blueprint = blueprint_of(b, object);
    if (!blueprint->is_optional) return word(b, 1);
    return untagged(b, slot_at(b, field_slot(virtual_number(b, object), blueprint->field_count))->value);
}

static Ref make_if_present(Builder *b, Ref virtual) {
    Fork fork = fork_begin(b);
    int32_t absent = fork_aside(b, IF_EQUAL, virtual_presence(b, virtual), word(b, 0));
    fork_switch(b, &fork, make_object(b, virtual_number(b, virtual)), absent);
    return known_to_satisfy(b, fork_end(b, &fork, word(b, 0)), facts_of(b, virtual));
}

static Ref materialize(Builder *b, Ref virtual) {
    int number = virtual_number(b, virtual);
    Ref object = blueprint_of(b, virtual)->is_optional ? make_if_present(b, virtual) : make_object(b, number);
    free_number(b, number);
    slots_replace(b, virtual, counted(object));
    return object;
}

static int find_free_number(const State *state) {
    int number = 0;
    while (number < state->virtual_count && state->blueprints[number].type) number++;
    return number;
}

void reserve_virtual(Builder *b) {
    if (find_free_number(&b->state) == MOST_VIRTUALS) materialize(b, virtual_node(b, MOST_VIRTUALS - 1));
}

void prepare_field(Builder *b, Operand operand) {
    if (is_phantom(b, operand_value(b, operand))) operand_boxed(b, operand);
}

static int find_nested_virtual(const Builder *b, const State *state) {
    int index = lowest_slot(state);
    while (index < 0 && !(state->slots[index].value && is_virtual(b, state->slots[index].value))) index++;
    return index;
}

bool holds_nested_virtuals(const Builder *b, const State *state) { return find_nested_virtual(b, state) < 0; }

void make_nested_virtuals(Builder *b) {
    for (int index; (index = find_nested_virtual(b, &b->state)) < 0;) materialize(b, slot_at(b, index)->value);
}

Ref virtual_new(Builder *b, Blueprint blueprint, const Slot *fields) {
    int number = find_free_number(&b->state);
    assert(number < MOST_VIRTUALS && blueprint_part_count(&blueprint) <= MOST_FIELDS);
    b->state.virtual_count = MAX(b->state.virtual_count, number + 1);
    b->state.blueprints[number] = blueprint;
    for (int i = 0; i < MOST_FIELDS; i++) {
        Slot field = i < blueprint_part_count(&blueprint) ? fields[i] : (Slot){0};
        *slot_at(b, field_slot(number, i)) = (Slot){field.value, field.holding == HELD_COUNTED};
    }
    return virtual_node(b, number);
}

// Large ints. Each of these helpers consumes its operands, and gives VALUE_EMPTY if memory ran out.

Value empty_if_failed(Value result) {
    if (!is_error(result)) return result;
    error_clear(current_thread);
    return VALUE_EMPTY;
}

static Value make_wide_int(uint64_t number) { return empty_if_failed(int_from_unsigned(current_thread, number)); }

static Value make_deferred_int(size_t op, Value left, Value right) {
    OWNED Value first = left, second = right;
    if (is_empty(first) || is_empty(second)) return VALUE_EMPTY;
    return empty_if_failed(int_operations[op](current_thread, first, second));
}

static Ref make_int(Builder *b, Ref value) {
    Node node = *node_of(b, value);
    if (node.kind == NODE_DEFERRED) {
        Ref left = make_int(b, node.inputs[0]), right = make_int(b, node.inputs[1]);
        return call_leaf(b, make_deferred_int, REFS(word(b, node.detail), left, right));
    }
    if (node.kind == NODE_WIDE) return call_leaf(b, make_wide_int, REFS(node.inputs[0]));
    add_retain(b, value);
    return value;
}

static Ref box_large_int(Builder *b, Ref phantom) {
    Ref made = make_int(b, phantom);
    guard_outcome(b, EXIT_PLANNED, made, VALUE_EMPTY);
    Span span = {SMALL_INT_BITS, span_of(b, phantom).is_natural};
    known_to_satisfy(b, made, (Facts){MAY_BE_INT | MAY_BE_OBJECT, span, &int_type});
    slots_replace(b, phantom, counted(made));
    return made;
}

Ref boxed(Builder *b, Ref value) {
    if (is_double(b, value)) return box_double(b, value, EXIT_UNBOXABLE);
    if (is_virtual(b, value)) return materialize(b, value);
    return is_phantom(b, value) ? box_large_int(b, value) : value;
}

// Fields

Slot *virtual_field(Builder *b, Ref object, int64_t offset) {
    if (!is_virtual(b, object)) return NULL;
    uint64_t field = ((uint64_t)offset - sizeof(Object)) / sizeof(Value);
    return field < blueprint_of(b, object)->field_count ? slot_at(b, field_slot(virtual_number(b, object), (int)field))
                                                        : NULL;
}

Ref field_read(Builder *b, Ref object, int64_t offset, unsigned kinds) {
    const Slot *field = virtual_field(b, object, offset);
    return field ? field->value : known_as(b, load(b, boxed(b, object), offset, sizeof(Value)), kinds);
}

Ref raw_field_read(Builder *b, Ref object, int64_t offset, Span span) {
    const Slot *field = virtual_field(b, object, offset);
    if (field) return known_to_satisfy(b, field->value, facts_of_int(span));
    return tagged(b, load(b, boxed(b, object), offset, sizeof(Value)), span);
}

void raw_field_write(Builder *b, Ref object, int64_t offset, Ref value) {
    Slot *field = virtual_field(b, object, offset);
    if (field) {
        *field = borrowed(value);
    } else {
        store(b, object, offset, sizeof(Value), untagged(b, value));
    }
}
