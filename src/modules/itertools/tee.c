// tee. The iterators share a chain of blocks that holds what the foremost has read. Each refers only to the block
// it is in, so a block is freed as soon as the hindmost has left it.
#include "modules/itertools/itertools.h"

enum { BLOCK_CAPACITY = 57 };

typedef struct {
    Object header;
    Value iterator;
    Value next;  // Empty until this block is full and has been passed.
    Value items[BLOCK_CAPACITY];
    ssize_t count;
    bool is_reading;
} TeeBlock;

typedef struct {
    Object header;
    Value block;
    ssize_t index;
} Tee;

// Blocks

static Value block_new(Thread *t, Value iterator) {
    Value block = TRY(object_new(t, &tee_block_type, 0));
    AS(TeeBlock, block)->iterator = retain(iterator);
    return block;
}

static Value block_read(Thread *t, TeeBlock *block) {
    if (block->is_reading) return raise_error(t, &runtime_error_type, "cannot re-enter the tee iterator");
    block->is_reading = true;
    Value item = inner_next_or_end(t, block->iterator);
    block->is_reading = false;
    if (!is_ending(item)) block->items[block->count++] = retain(item);
    return item;
}

static Value block_constructor(Thread *t, Value type, const Arg *args) {
    Value iterator = args[0].value, items = args[1].value, next = args[2].value;
    ssize_t count = list_length(items);
    bool has_valid_link = is_none(next) || (count == BLOCK_CAPACITY && has_type(next, &tee_block_type));
    if (count > BLOCK_CAPACITY || !has_valid_link || !is_iterator(iterator)) {
        return raise_error(t, &value_error_type, "Invalid arguments");
    }
    Value self = TRY(block_new(t, iterator));
    TeeBlock *block = AS(TeeBlock, self);
    values_copy(block->items, list_items(items), count);
    block->count = count;
    if (!is_none(next)) block->next = retain(next);
    return self;
}

static Value block_reduce(Thread *t, Value self, const Arg *args) {
    TRY(warn_of_pickling(t));
    const TeeBlock *block = AS(TeeBlock, self);
    Value items = list_from_values(t, block->items, block->count);
    return reduction_of(t, self, TUPLE_OWNED(t, retain(block->iterator), items, retain_or_none(block->next)),
                        VALUE_EMPTY);
}

static const Method block_methods[] = {REDUCE_METHOD(block_reduce), {0}};

static TypeTable block_table = {
    .fields = FIELDS(TeeBlock, iterator, items[BLOCK_CAPACITY - 1]),
    .constructor = {"teedataobject(iterable, values: list, next, /)", block_constructor},
    .methods = block_methods,
};

STATIC_TYPE(tee_block_type, .name = "itertools._tee_dataobject", .basic_size = sizeof(TeeBlock),
            .flags = TYPE_COLLECTED, .doc = "A block of the items that several tee iterators share.",
            .table = &block_table);

// Iterators

static Value tee_at(Thread *t, Value block, ssize_t index) {
    Tee *tee = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, &tee_type, sizeof(Tee)));
    tee->block = retain(block);
    tee->index = index;
    return value_of(tee);
}

static Value tee_copy(Thread *t, Value self, const Arg *args) {
    return tee_at(t, AS(Tee, self)->block, AS(Tee, self)->index);
}

static Value tee_constructor(Thread *t, Value type, const Arg *args) {
    OWNED Value iterator = TRY(iter_open(t, args[0].value));
    if (has_type(iterator, &tee_type)) return tee_copy(t, iterator, NULL);
    OWNED Value block = TRY(block_new(t, iterator));
    return tee_at(t, block, 0);
}

static Value tee_next(Thread *t, Value self) {
    Tee *tee = AS(Tee, self);
    while (tee->index >= BLOCK_CAPACITY) {
        TeeBlock *full = AS(TeeBlock, tee->block);
        if (is_empty(full->next)) full->next = TRY(block_new(t, full->iterator));
        tee->index = 0;
        replace(&tee->block, retain(full->next));
    }
    OWNED Value held = retain(tee->block);
    TeeBlock *block = AS(TeeBlock, held);
    Value item = tee->index < block->count ? retain(block->items[tee->index]) : block_read(t, block);
    if (!is_ending(item) && tee->index < AS(TeeBlock, tee->block)->count) tee->index++;
    return item;
}

static Value tee_reduce(Thread *t, Value self, const Arg *args) {
    TRY(warn_of_pickling(t));
    return reduction_of(t, self, TUPLE(t, EMPTY_TUPLE),
                        TUPLE(t, AS(Tee, self)->block, small_int(AS(Tee, self)->index)));
}

static Value tee_set_state(Thread *t, Value self, const Arg *args) {
    TRY(expect_state_tuple(t, args[0].value, 2, 2));
    Value block = tuple_items(args[0].value)[0];
    if (!has_type(block, &tee_block_type)) {
        return raise_error(t, &type_error_type, "argument 1 must be itertools._tee_dataobject, not %T", block);
    }
    int index;
    TRY(int_to_int(t, tuple_items(args[0].value)[1], &index));
    if (index < 0 || index > AS(TeeBlock, block)->count) return raise_error(t, &value_error_type, "Index out of range");
    AS(Tee, self)->index = index;
    replace(&AS(Tee, self)->block, retain(block));
    return VALUE_NONE;
}

static const Method tee_methods[] = {
    {"__copy__($self, /)", tee_copy, "Return another iterator at the same place."},
    REDUCE_METHOD(tee_reduce),
    SET_STATE_METHOD(tee_set_state),
    {0},
};

static TypeTable tee_table = {
    .fields = FIELDS(Tee, block, block),
    .constructor = {"_tee(iterable, /)", tee_constructor},
    .methods = tee_methods,
    .iter = iter_self,
    .next = tee_next,
};

STATIC_TYPE(tee_type, .name = "itertools._tee", .basic_size = sizeof(Tee),
            .flags = TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE, .doc = "An iterator that can be copied.",
            .table = &tee_table);

Value itertools_tee(Thread *t, Value module, const Arg *args) {
    ssize_t count = args[1].index;
    if (count < 0) return raise_error(t, &value_error_type, "n must be >= 0");
    if (count == 0) return EMPTY_TUPLE;
    OWNED Value first = TRY(tee_constructor(t, value_of(&tee_type), args));
    OWNED Value copies = TRY(tuple_new(t, count));
    for (ssize_t i = 0; i < count; i++) tuple_items(copies)[i] = TRY(tee_copy(t, first, NULL));
    return take(&copies);
}
