// The handler of every instruction that stays in its frame; handler.h explains the notation. Those of the PLAIN
// rows of instructions.def are written out, and the rest are expanded from their rows at the end.

// Moving values

HANDLER(NOTHING) { GO_ON(WORDS_NOTHING); }

HANDLER(MOVE) {
    store_result(frame, ip, REGISTER(b));
    GO_ON(WORDS_MOVE);
}

HANDLER(COPY) {
    store_result(frame, ip, retain(REGISTER(b)));
    GO_ON(WORDS_COPY);
}

HANDLER(COPY_CONSTANT) {
    store_result(frame, ip, retain(ip->constant));
    GO_ON(WORDS_COPY_CONSTANT);
}

HANDLER(LEND_CONSTANT) {
    REGISTER(a) = ip->constant;
    GO_ON(WORDS_LEND_CONSTANT);
}

HANDLER(RELEASE) {
    if (is_object(REGISTER(b))) drop_object(frame, ip, as_object(REGISTER(b)));
    GO_ON(WORDS_RELEASE);
}

HANDLER(SWAP) {
    Value first = REGISTER(a);
    REGISTER(a) = REGISTER(b);
    REGISTER(b) = first;
    GO_ON(WORDS_SWAP);
}

HANDLER(CHECK_BOUND) {
    if (UNLIKELY(is_empty(REGISTER(b)))) RAISE(raise_unbound(t, frame, ip->b));
    GO_ON(WORDS_CHECK_BOUND);
}

HANDLER(TAKE_LOCAL) {
    REGISTER(a) = take(&REGISTER(b));
    GO_ON(WORDS_TAKE_LOCAL);
}

// Cells

HANDLER(LOAD_CELL) {
    Value value = as_cell(REGISTER(b))->value;
    if (UNLIKELY(is_empty(value))) RAISE(raise_unbound(t, frame, ip->b));
    store_result(frame, ip, hold(value));
    GO_ON(WORDS_LOAD_CELL);
}

HANDLER(STORE_CELL) {
    Step step = step_begin(t, frame, ip, READS_B);
    overwrite(&step, &as_cell(REGISTER(c))->value, take_operand(ip, LEFT, step.left));
    GO_ON(WORDS_STORE_CELL);
}

HANDLER(COPY_CLOSURE) {
    const Value *cells = tuple_items(frame->function->closure);
    for (size_t i = 0; i < ip->c; i++) {
        object_retain(as_object(cells[i]));
        REGISTER(a + i) = cells[i];
    }
    GO_ON(WORDS_COPY_CLOSURE);
}

// Control

HANDLER(JUMP) { JUMP_BY(ip->number); }

HANDLER(LOOP) {
    LOOP_EDGE();
    JUMP_BY(ip->number);
}

HANDLER(JUMP_IF_NONE) { BRANCH(test_operand_is_none(frame, ip), WORDS_JUMP_IF_NONE); }
HANDLER(JUMP_IF_NOT_NONE) { BRANCH(!test_operand_is_none(frame, ip), WORDS_JUMP_IF_NOT_NONE); }

// Sequences

HANDLER(UNPACK_2) {
    if (!unpack(t, frame, ip, 2)) RAISED();
    GO_ON(WORDS_UNPACK_2);
}

HANDLER(UNPACK_3) {
    if (!unpack(t, frame, ip, 3)) RAISED();
    GO_ON(WORDS_UNPACK_3);
}

HANDLER(UNPACK_4) {
    if (!unpack(t, frame, ip, 4)) RAISED();
    GO_ON(WORDS_UNPACK_4);
}

HANDLER(SMALL_TUPLE) {
    Step step = step_begin(t, frame, ip, READS_NOTHING);
    Tuple *tuple = tuple_allocate(ip->c);
    if (UNLIKELY(!tuple)) {
        drop_listed(&step, ip->c);
        RAISE(raise_memory_error(t));
    }
    take_arguments(&step, tuple->items, ip->c);
    store_result(frame, ip, value_of(tuple));
    GO_ON(WORDS_SMALL_TUPLE);
}

HANDLER(BUILD_TUPLE) {
    Tuple *tuple = ip->c > 0 ? tuple_allocate(ip->c) : as_tuple(EMPTY_TUPLE);
    if (!move_slots(frame, ip, tuple ? tuple->items : NULL)) RAISE(raise_memory_error(t));
    store_result(frame, ip, value_of(tuple));
    GO_ON(WORDS_BUILD_TUPLE);
}

HANDLER(BUILD_LIST) {
    List *list = list_allocate(ip->c);
    if ((!list || ip->c > 0) && !move_slots(frame, ip, list ? list->items : NULL)) RAISE(raise_memory_error(t));
    store_result(frame, ip, value_of(list));
    GO_ON(WORDS_BUILD_LIST);
}

HANDLER(LIST_APPEND) {
    frame->ip = ip;
    if (is_error(list_append_owned(t, REGISTER(c), take_operand(ip, LEFT, REGISTER(b))))) RAISED();
    GO_ON(WORDS_LIST_APPEND);
}

// Calls

HANDLER(CALL_SLOTS) {
    frame->ip = ip;
    Value result = call_slots(t, &REGISTER(d), ip->c, ip->constant);
    CHECK_OUTCOME(result, WORDS_CALL_SLOTS);
    POLL_AFTER_CALL(result);
    store_call_result(frame, ip, result);
    GO_ON(WORDS_CALL_SLOTS);
}

HANDLER(CALL_UNPACKING) {
    frame->ip = ip;
    Value *slots = &REGISTER(d + 1);
    Value result = call_with_unpacking(t, slots[0], slots[1], ip->c > 1 ? slots[2] : VALUE_EMPTY);
    release_slots(slots, 1 + ip->c);
    CHECK_OUTCOME(result, WORDS_CALL_UNPACKING);
    POLL_AFTER_CALL(result);
    store_call_result(frame, ip, result);
    GO_ON(WORDS_CALL_UNPACKING);
}

HANDLER(ENTER_WITH) {
    frame->ip = ip;
    Type *type = type_of(REGISTER(b));
    if (UNLIKELY((uint32_t)ip->number != type->version)) ip->number = (int32_t)type_recallable_version(type);
    Value result = call_context_enter(t, &REGISTER(b));
    CHECK_OUTCOME(result, WORDS_ENTER_WITH);
    store_call_result(frame, ip, result);
    GO_ON(WORDS_ENTER_WITH);
}

// Generators

HANDLER(SEND) {
    if (can_resume_with(t, REGISTER(c), REGISTER(b))) {
        Generator *generator = as_generator(REGISTER(c));
        Value sent = take_operand(ip, LEFT, REGISTER(b));
        RESUME_GENERATOR(generator, sent, instruction_after(ip, WORDS_SEND));
    }
    frame->ip = ip;
    ip->d = SAW_OTHER;
    bool returned = false;
    Value result = send_to_other(t, frame, ip, &returned);
    if (is_error(result)) RAISED();
    REGISTER(a) = result;
    BRANCH(returned, WORDS_SEND);
}

// The rows

// Most code runs only once, and then a choice of path would be wasted.
#define FAMILY(name, ...)                            \
    HANDLER(name) {                                  \
        if (ip->misses++ == 0) RUN(DO_##name##_ANY); \
        MISS();                                      \
    }
#define GENERAL(name, function, inputs, outputs)                                                         \
    HANDLER(name) {                                                                                      \
        frame->ip = ip;                                                                                  \
        Value result = function(t, frame, &REGISTER(b), ip->number);                                     \
        if (is_error(result)) RAISED();                                                                  \
        if ((outputs) == IN_PLACE) GO_ON(GENERAL_WORDS);                                                 \
        for (int i = 0; i < ((inputs) == BY_ARGUMENT ? ip->c : (inputs)); i++) release(REGISTER(b + i)); \
        if ((outputs) == 1) store_result(frame, ip, result);                                             \
        GO_ON(GENERAL_WORDS);                                                                            \
    }
#include "vm/instructions.def"

#define PATH(family, name, guards, action)                                 \
    HANDLER(family##_##name) {                                             \
        enum { OPERATION = DO_##family##_##name, WORDS = WORDS_##family }; \
        enum { SOURCES = SOURCES_##family, DELIVERY = DELIVERY_##family }; \
        if ((Delivery)DELIVERY == TO_LOOP) LOOP_EDGE();                    \
        Step step = step_begin(t, frame, ip, (Sources)SOURCES);            \
        if (UNLIKELY(!(true guards))) MISS();                              \
        action;                                                            \
    }
#include "vm/paths.def"
