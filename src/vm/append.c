// The str or bytes grows in the place that holds it, a moment before the store would have replaced it there. Only moves
// between registers come in between, so nobody can see that it changed early.
#include "vm/append.h"

#include "object/attribute.h"
#include "object/bytes.h"
#include "object/dict/table.h"
#include "object/list.h"
#include "vm/paths/step.h"
#include "vm/trace.h"

enum { MOST_MOVES = 5 };

// The way from an addition to its store.
typedef struct {
    const Instruction *sum, *store;
    const Instruction *moves[MOST_MOVES];
    int move_count;
} Route;

// Stands for the sum, in a register that is yet to receive it.
#define THE_SUM VALUE_EXHAUSTED

static bool is_move(const Instruction *ip) {
    bool fills_slot = ip->operation == DO_MOVE && (ip->flags & RESULT_IS_TEMPORARY);
    return fills_slot || ip->operation == DO_SWAP || ip->operation == DO_LEND_CONSTANT;
}

static Route route_from(const Instruction *sum) {
    Route route = {sum, instruction_after(sum, WORDS_BINARY)};
    while (is_move(route.store) && route.move_count < MOST_MOVES) {
        route.moves[route.move_count++] = route.store;
        route.store = instruction_after(route.store, operation_facts[route.store->operation].words);
    }
    return route;
}

bool append_is_stored(const Instruction *ip) {
    if (!is_in_place(ip) || !owns_operand(ip, LEFT) || !(ip->flags & RESULT_IS_TEMPORARY)) return false;
    Operation family = instruction_family(route_from(ip).store);
    return family == DO_STORE_GLOBAL || family == DO_STORE_NAME || family == DO_STORE_CELL ||
           family == DO_STORE_ATTRIBUTE || family == DO_SET_ITEM;
}

// What a register will hold by the time of the store.
static Value operand_at_store(const Frame *frame, const Route *route, uint16_t index) {
    for (int i = route->move_count - 1; i >= 0; i--) {
        const Instruction *move = route->moves[i];
        if (index == move->a) {
            if (move->operation == DO_LEND_CONSTANT) return move->constant;
            index = move->b;
        } else if (index == move->b && move->operation == DO_SWAP) {
            index = move->a;
        }
    }
    return index == route->sum->a ? THE_SUM : frame->registers[index];
}

static Value *dict_place(Thread *t, Value dict, Value key) {
    Hash hash;
    Value *cell = NULL;
    if (!is_exact_dict(dict) || dict_may_ask_keys(dict) || as_dict(dict)->instance || dict_reports(dict)) return NULL;
    if (key_needs_kept_hash(key) || is_error(hash_of(t, key, &hash))) return NULL;
    dict_locate(t, dict, key, hash, &cell);
    if (cell) dict_note_new_value(as_dict(dict), key);
    return cell;
}

static Value *item_place(Thread *t, Value container, Value key) {
    if (!is_exact_list(container) || !is_small_int(key)) return dict_place(t, container, key);
    ssize_t index = small_int_value(key) + (small_int_value(key) < 0 ? list_length(container) : 0);
    return index >= 0 && index < list_length(container) ? &list_items(container)[index] : NULL;
}

static Value *attribute_place(Thread *t, Value object, Value name) {
    const Resolution *resolution = resolve_store(object, name);
    if (resolution->kind == RESOLVED_IN_DICT) {
        OWNED Value dict = object_dict_unless_empty(t, object);
        return dict_place(t, dict, name);
    }
    if (resolution->kind == RESOLVED_FIELD) return (Value *)((char *)as_object(object) + resolution->offset);
    return resolution->kind == RESOLVED_SPILLED ? &(*annex_of(as_object(object)))->spilled[resolution->offset] : NULL;
}

// Where the store will put the sum, if it is sure to do just that; or NULL.
static Value *place_of(Thread *t, const Frame *frame, const Route *route) {
    const Instruction *store = route->store;
    Operation family = instruction_family(store);
    uint16_t stored = family == DO_SET_ITEM ? store->d : family == DO_STORE_ATTRIBUTE ? store->c : store->b;
    if (!same(operand_at_store(frame, route, stored), THE_SUM)) return NULL;
    if (family == DO_STORE_CELL) return &as_cell(frame->registers[store->c])->value;
    if (family == DO_STORE_GLOBAL || family == DO_STORE_NAME) {
        Value scope = family == DO_STORE_NAME ? frame->locals : frame->function->globals;
        return is_empty(scope) ? NULL : dict_place(t, scope, code_name_at(frame, store->number));
    }
    Value owner = operand_at_store(frame, route, store->b);
    if (family == DO_SET_ITEM) return item_place(t, owner, operand_at_store(frame, route, store->c));
    return attribute_place(t, owner, code_name_at(frame, store->number));
}

Value append_where_stored(Thread *t, Frame *frame, const Instruction *ip, Value left, Value right) {
    // A tracer could stop between the two instructions.
    if (as_object(left)->count != 2 || !routine_is_fused(frame->routine) || thread_is_traced(t)) return VALUE_EMPTY;
    Route route = route_from(ip);
    Value *place = place_of(t, frame, &route);
    if (!place || !same(*place, left)) return VALUE_EMPTY;
    release(left);
    TRY((is_str(right) ? str_append : bytes_append)(t, place, right));
    return retain(*place);
}
