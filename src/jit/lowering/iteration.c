// Ranges, iterators and loops. An iterator is a virtual object, so in a loop that calls nothing its position is a
// machine register and it is never allocated.
#include "jit/lowering/lowering.h"

// Ranges. The guess is that their bounds are so far from the limits that nothing about them can overflow.

#define MODEST ((Span){LENGTH_BITS, false})

static Ref guard_modest(Builder *b, Ref value) {
    const int64_t limit = INT64_C(1) << MODEST.bits;
    value = guard_kinds(b, value, MAY_BE_INT);
    if (span_of(b, value).bits > MODEST.bits) {
        guard(b, IF_BELOW, plus(b, untagged(b, value), limit), word(b, 2 * limit));
    }
    return known_to_satisfy(b, value, facts_of_int(MODEST));
}

static Ref count_of_range(Builder *b, Ref start, Ref stop, Ref step) {
    Value known = literal_of(b, step);
    bool descends = is_small_int(known) && small_int_value(known) < 0;
    Ref stride = descends ? word(b, -small_int_value(known)) : untagged(b, step);
    guard(b, IF_NOT_LESS_EQUAL, stride, word(b, 0));
    if (!descends) known_to_satisfy(b, step, facts_of_int(ANY_LENGTH));
    Ref distance =
        operate(b, NODE_SUBTRACT, untagged(b, descends ? start : stop), untagged(b, descends ? stop : start));
    distance = select_if(b, IF_LESS, distance, word(b, 0), word(b, 0), distance);
    Ref count = divide_naturals(b, operate(b, NODE_ADD, distance, plus(b, stride, -1)), stride);
    return tagged(b, count, (Span){LENGTH_BITS + 1, true});
}

bool lower_range(Builder *b, Operand *const *arguments, int count) {
    enum { START, STOP, STEP, LENGTH, FIELD_COUNT };
    if (!may_guess(b)) return false;
    Slot fields[FIELD_COUNT] = {
        [START] = borrowed(literal(b, small_int(0))), [STEP] = borrowed(literal(b, small_int(1)))};
    for (int i = 0; i < count; i++) {
        fields[count == 1 ? STOP : i] = borrowed(guard_modest(b, operand_value(b, *arguments[i])));
    }
    fields[LENGTH] = borrowed(count_of_range(b, fields[START].value, fields[STOP].value, fields[STEP].value));
    reserve_virtual(b);
    lend(b, virtual_new(b, (Blueprint){&range_type, .size = sizeof(Range), SPACE_PLAIN, FIELD_COUNT}, fields));
    return true;
}

// Making iterators

static void iterate_range(Builder *b) {
    enum { FIELD_COUNT = 3, ALL_RAW = (1 << FIELD_COUNT) - 1 };
    static const int64_t offsets[FIELD_COUNT] = {offsetof(Range, start), offsetof(Range, step),
                                                 offsetof(Range, length)};
    Slot fields[FIELD_COUNT];
    for (int i = 0; i < FIELD_COUNT; i++) {
        Ref field = field_read(b, left(b), offsets[i], MAY_BE_PRESENT);
        fields[i] = borrowed(is_virtual(b, left(b)) ? field : guard_modest(b, field));
    }
    if (!is_virtual(b, left(b))) guard_modest(b, field_read(b, left(b), offsetof(Range, stop), MAY_BE_PRESENT));
    Blueprint blueprint = {&range_iterator_type, .size = sizeof(RangeIterator), SPACE_PLAIN, FIELD_COUNT, ALL_RAW};
    lend(b, virtual_new(b, blueprint, fields));
}

static void iterate_sequence(Builder *b, Type *iterator_type) {
    enum { FIELD_COUNT = 2, INDEX_IS_RAW = 1 };
    operand_boxed(b, b->left);
    Slot fields[] = {borrowed(literal(b, small_int(0))), operand_move(b, &b->left)};
    Blueprint blueprint = {iterator_type, .size = sizeof(SequenceIterator), SPACE_COLLECTED, FIELD_COUNT, INDEX_IS_RAW};
    lend(b, virtual_new(b, blueprint, fields));
}

static bool is_own_iterator(const Type *type) {
    return (type->flags & TYPE_STATIC_BUILTIN) && type->table->iter == generator_type.table->iter && type->table->next;
}

bool lower_iterator(Builder *b) {
    Type *type = known_type(b, left(b));
    if (!type && may_guess(b)) type = type_with_version((uint32_t)b->ip->number);
    bool is_range = type == &range_type && (is_virtual(b, left(b)) || may_guess(b));
    bool is_ascii = type == &str_type && may_guess(b);
    if (!type || !(is_range || is_ascii || type == &list_type || type == &tuple_type || is_own_iterator(type))) {
        return false;
    }
    reserve_virtual(b);
    guard_type(b, left(b), type);
    if (is_range) {
        iterate_range(b);
    } else if (is_ascii) {
        guard_ascii(b, left(b));
        iterate_sequence(b, &str_ascii_iterator_type);
    } else if (is_own_iterator(type)) {
        b->result = operand_move(b, &b->left);
    } else {
        iterate_sequence(b, type == &list_type ? &list_iterator_type : &tuple_iterator_type);
    }
    return true;
}

// Advancing them

void leave_the_loop(Builder *b) {
    let_go(b, slot_remove(b, slot_of_register(b, b->ip->b)));
    go_to(b, instruction_at(b->ip, b->ip->exit));
}

// The path on which the loop has ended is seen to first, aside, so that the one that goes on can come last.
void end_loop_if(Builder *b, Condition condition, Ref first, Ref second, void (*end)(Builder *)) {
    Arrival *ended = split(b, condition, first, second);
    if (!ended) return;
    Arrival *going_on = b->is_reachable ? arrival_new(b, b->graph.current) : NULL;
    resume_aside(b, ended);
    end(b);
    begin_site(b, ended->origin);
    if (going_on) resume(b, going_on);
}

void lower_next_in_range(Builder *b) {
    const Span any = ANY_SMALL_INT, span = is_virtual(b, left(b)) ? (Span){MODEST.bits + 1, false} : any;
    Ref remaining = untagged(b, raw_field_read(b, left(b), offsetof(RangeIterator, remaining), any));
    end_loop_if(b, IF_LESS_EQUAL, remaining, word(b, 0), leave_the_loop);
    if (!b->is_reachable) return;
    Ref item = raw_field_read(b, left(b), offsetof(RangeIterator, next), span);
    Ref step = raw_field_read(b, left(b), offsetof(RangeIterator, step), any);
    Span next_span = {SMALL_INT_BITS, span_of(b, item).is_natural && span_of(b, step).is_natural};
    Ref next = tagged(b, operate(b, NODE_ADD, untagged(b, item), untagged(b, step)), next_span);
    raw_field_write(b, left(b), offsetof(RangeIterator, next), next);
    raw_field_write(b, left(b), offsetof(RangeIterator, remaining), tagged(b, plus(b, remaining, -1), any));
    lend(b, item);
}

// An iterator lets go of its sequence at the end, which matters if something else holds the iterator.
static void exhaust(Builder *b, Operand iterator) {
    Operand nothing = constant_operand(literal(b, VALUE_EMPTY));
    overwrite_field(b, &iterator, offsetof(SequenceIterator, sequence), MAY_BE_ANYTHING, &nothing);
}

static void exhaust_and_leave(Builder *b) {
    exhaust(b, b->left);
    leave_the_loop(b);
}

typedef struct {
    Ref iterator, sequence, index;
    Type *type;  // The sequence's.
} Cursor;

// Ends the loop by `end` unless the iterator has another item.
static Cursor find_next(Builder *b, Ref iterator, Type *type, void (*end)(Builder *)) {
    Ref sequence = field_read(b, iterator, offsetof(SequenceIterator, sequence), MAY_BE_EMPTY | MAY_BE_POINTER);
    end_loop_if(b, IF_EQUAL, sequence, literal(b, VALUE_EMPTY), end == exhaust_and_leave ? leave_the_loop : end);
    if (!b->is_reachable) return (Cursor){0};
    known_as(b, sequence, MAY_BE_POINTER);
    Ref index = untagged(b, raw_field_read(b, iterator, offsetof(SequenceIterator, index), ANY_SMALL_INT));
    end_loop_if(b, IF_NOT_BELOW, index, untagged(b, read_length(b, sequence)), end);
    return (Cursor){iterator, sequence, index, type};
}

static Ref advance(Builder *b, Cursor cursor) {
    raw_field_write(b, cursor.iterator, offsetof(SequenceIterator, index),
                    tagged(b, plus(b, cursor.index, 1), ANY_LENGTH));
    if (cursor.type == &str_type) {
        return ascii_character(b, load_item(b, cursor.sequence, sizeof(Str), 1, cursor.index));
    }
    Ref items = cursor.type == &list_type ? LOAD(b, cursor.sequence, List, items) : cursor.sequence;
    int64_t offset = cursor.type == &list_type ? 0 : offsetof(Tuple, items);
    return known_as(b, load_item(b, items, offset, sizeof(Value), cursor.index), MAY_BE_PRESENT);
}

static void next_in_sequence_of(Builder *b, Type *type) {
    Cursor cursor = find_next(b, left(b), type, exhaust_and_leave);
    if (b->is_reachable) lend(b, advance(b, cursor));
}

void lower_next_in_list(Builder *b) { next_in_sequence_of(b, &list_type); }
void lower_next_in_tuple(Builder *b) { next_in_sequence_of(b, &tuple_type); }

// enumerate and zip

static void leave_by_step(Builder *b) { lower_step(b, true); }
static bool saw_sequence(const Builder *b, int side) { return sighting_of(b->choice.c, side) & (SAW_LIST | SAW_TUPLE); }

// The guess is that it is what the interpreter saw.
static Cursor find_next_of_inner(Builder *b, Ref iterator, int side, void (*end)(Builder *)) {
    bool is_list = sighting_of(b->choice.c, side) & SAW_LIST;
    guard_type(b, known_as(b, iterator, MAY_BE_POINTER), is_list ? &list_iterator_type : &tuple_iterator_type);
    return find_next(b, iterator, is_list ? &list_type : &tuple_type, end);
}

static void lend_pair(Builder *b, Ref first, Ref second) {
    lend(b, virtual_tuple(b, (Slot[]){borrowed(first), borrowed(second)}, 2));
}

static Ref enumerated_iterator(Builder *b) { return load_fixed(b, left(b), FIELD(Enumerate, iterator)); }

static Ref zipped_iterator(Builder *b, int side) {
    return load_fixed(b, load_fixed(b, left(b), FIELD(Zip, iterators)), tuple_item_offset(side), sizeof(Value));
}

static void end_enumerating(Builder *b) {
    exhaust(b, constant_operand(enumerated_iterator(b)));
    leave_the_loop(b);
}

// A strict zip has more to do, and so has one whose second iterator ends first.
static void end_zipping(Builder *b) {
    end_loop_if(b, IF_NOT_EQUAL, LOAD(b, left(b), Zip, is_strict), word(b, 0), leave_by_step);
    if (!b->is_reachable) return;
    exhaust(b, constant_operand(zipped_iterator(b, LEFT)));
    leave_the_loop(b);
}

static void next_enumerated_item(Builder *b) {
    Ref enumerate = guard_type(b, known_as(b, left(b), MAY_BE_POINTER), &enumerate_type);
    Ref index = guard_kinds(b, field_read(b, enumerate, offsetof(Enumerate, index), MAY_BE_PRESENT), MAY_BE_INT);
    Ref next_index = operate_on_ints(b, OP_ADD, index, literal(b, small_int(1)));
    Cursor cursor = find_next_of_inner(b, enumerated_iterator(b), LEFT, end_enumerating);
    if (!b->is_reachable) return;
    STORE(b, enumerate, Enumerate, index, next_index);
    lend_pair(b, index, advance(b, cursor));
}

static void next_zipped_items(Builder *b) {
    Ref zip = guard_type(b, known_as(b, left(b), MAY_BE_POINTER), &zip_type);
    Ref iterators = load_fixed(b, zip, FIELD(Zip, iterators));
    guard(b, IF_EQUAL, load_fixed(b, iterators, FIELD(Tuple, length)), word(b, 2));
    Ref first = zipped_iterator(b, LEFT), second = zipped_iterator(b, RIGHT);
    guard(b, IF_NOT_EQUAL, first, second);
    Cursor cursors[] = {find_next_of_inner(b, first, LEFT, end_zipping), {0}};
    if (b->is_reachable) cursors[RIGHT] = find_next_of_inner(b, second, RIGHT, leave_by_step);
    if (!b->is_reachable) return;
    Ref item = advance(b, cursors[LEFT]);
    lend_pair(b, item, advance(b, cursors[RIGHT]));
}

// The same two when they are made for the loop alone, of lists and tuples

// GET_ITER is followed by a call only if its iterator is for a generator expression, whose variables can be seen.
static bool is_only_looped_over(const Instruction *call) {
    const Instruction *next = next_of(call);
    if (instruction_family(next) != DO_GET_ITER || next->b != call->a || !owns_operand(next, LEFT)) return false;
    const Instruction *user = next_of(next);
    return instruction_family(user) == DO_FOR_ITER || user->operation == DO_TAKE_LOCAL;
}

static bool may_be_sequence(const Type *type) { return !type || type == &list_type || type == &tuple_type; }

static void guard_sequence(Builder *b, Operand operand) {
    Ref value = guard_kinds(b, operand_boxed(b, operand), MAY_BE_POINTER);
    Ref type = type_pointer(b, value), list = ADDRESS(b, &list_type);
    if (!known_type(b, value)) {
        guard(b, IF_EQUAL, select_if(b, IF_EQUAL, type, ADDRESS(b, &tuple_type), list, type), list);
    }
}

bool lower_pairs(Builder *b, Operand *const *arguments, int count) {
    enum { FIELD_COUNT = 3, INDEX_IS_RAW = 1 };
    if (!may_guess(b) || !is_only_looped_over(b->ip)) return false;
    for (int i = 0; i < count; i++) {
        if (!may_be_sequence(known_type(b, operand_value(b, *arguments[i])))) return false;
    }
    reserve_virtual(b);
    for (int i = 0; i < count; i++) guard_sequence(b, *arguments[i]);
    Slot second = operand_move(b, arguments[count - 1]);
    Slot first = count > 1 ? operand_move(b, arguments[0]) : borrowed(literal(b, VALUE_NONE));
    Blueprint blueprint = {&sequence_pairs_type, .size = sizeof(SequencePairs), SPACE_COLLECTED, FIELD_COUNT,
                           INDEX_IS_RAW};
    lend(b, virtual_new(b, blueprint, (Slot[]){borrowed(literal(b, small_int(0))), second, first}));
    return true;
}

static void end_with_first(Builder *b) {
    Operand nothing = constant_operand(literal(b, VALUE_EMPTY));
    overwrite_field(b, &b->left, offsetof(SequencePairs, first), MAY_BE_POINTER, &nothing);
    leave_the_loop(b);
}

// A tuple that has an item has a word where a list keeps the address of its items.
static Ref item_of_sequence(Builder *b, Ref sequence, Ref index) {
    Ref own = plus(b, sequence, offsetof(Tuple, items)), apart = LOAD(b, sequence, List, items);
    Ref items = select_if(b, IF_EQUAL, type_pointer(b, sequence), literal(b, value_of(&list_type)), apart, own);
    return known_as(b, load_item(b, items, 0, sizeof(Value), index), MAY_BE_PRESENT);
}

static void next_of_pairs(Builder *b, bool is_zip) {
    Ref pairs = guard_type(b, known_as(b, left(b), MAY_BE_POINTER), &sequence_pairs_type);
    Ref count = raw_field_read(b, pairs, offsetof(SequencePairs, index), ANY_LENGTH), index = untagged(b, count);
    Ref first = field_read(b, pairs, offsetof(SequencePairs, first), MAY_BE_POINTER);
    Ref second = field_read(b, pairs, offsetof(SequencePairs, second), MAY_BE_POINTER);
    guard(b, is_zip ? IF_NOT_EQUAL : IF_EQUAL, first, literal(b, VALUE_NONE));
    if (is_zip) end_loop_if(b, IF_NOT_BELOW, index, untagged(b, read_length(b, first)), end_with_first);
    if (b->is_reachable) end_loop_if(b, IF_NOT_BELOW, index, untagged(b, read_length(b, second)), leave_the_loop);
    if (!b->is_reachable) return;
    raw_field_write(b, pairs, offsetof(SequencePairs, index), tagged(b, plus(b, index, 1), ANY_LENGTH));
    Ref item = is_zip ? item_of_sequence(b, first, index) : count;
    lend_pair(b, item, item_of_sequence(b, second, index));
}

static void next_by_table(Builder *b) {
    prepare_step(b);
    Ref iterator = known_as(b, left(b), MAY_BE_POINTER);
    Ref table = load_afresh(b, load_afresh(b, iterator, FIELD(Object, type)), FIELD(Type, table));
    Ref next = load_afresh(b, table, FIELD(TypeTable, next));
    b->result.value = call_prepared(b, NODE_CALL, next, REFS(thread_pointer(b), iterator));
    end_loop_if(b, IF_NO_BITS, plus(b, b->result.value, -TAG_SENTINEL), word(b, TAG_MASK), end_loop_by_outcome);
    take_result(b, b->result.value, COMPLETES_PLAINLY, false);
}

// Which of the two it is, the call that made it tells.
static bool loops_over_zip(const Builder *b) {
    const Site *site = b->site;
    while (site > b->scope->routine->sites && instruction_family(instruction_of(b->scope, site)) != DO_GET_ITER) site--;
    return site > b->scope->routine->sites && instruction_of(b->scope, site - 1)->c > 1;
}

bool lower_next(Builder *b) {
    bool saw_pairs = b->choice.operation == DO_FOR_ITER_ANY && (b->choice.c & SAW_PAIRS);
    if (may_guess(b) && (known_type(b, left(b)) == &sequence_pairs_type || saw_pairs)) {
        reserve_virtual(b);
        next_of_pairs(b, loops_over_zip(b));
        return true;
    }
    bool saw_ascii = b->choice.operation == DO_FOR_ITER_ANY && (b->choice.c & SAW_ASCII) && may_guess(b);
    if (known_type(b, left(b)) == &str_ascii_iterator_type || saw_ascii) {
        guard_type(b, known_as(b, left(b), MAY_BE_POINTER), &str_ascii_iterator_type);
        next_in_sequence_of(b, &str_type);
        return true;
    }
    if (b->choice.operation == DO_FOR_ITER_ANY) {
        next_by_table(b);
        return true;
    }
    bool is_zip = b->choice.operation == DO_FOR_ITER_ZIP && saw_sequence(b, RIGHT);
    if (!(is_zip || b->choice.operation == DO_FOR_ITER_ENUMERATE) || !saw_sequence(b, LEFT) || !may_guess(b)) {
        return false;
    }
    reserve_virtual(b);
    (is_zip ? next_zipped_items : next_enumerated_item)(b);
    return true;
}
