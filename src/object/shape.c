// Shapes form trees within a class: a root has no attributes and each edge adds one, so instances given the same names
// in the same order share a shape. A shape never changes and lasts as long as its class, which lets a cache prove where
// an attribute lives with one comparison. Along a chain, shapes share one array of names for as long as it has room.
//
// A root fixes how many slots lie inside the instance. The first is a guess from the class's __init__ methods; once
// instances are seen to outgrow it, new ones start from a larger root.
#include "object/shape.h"

#include <stdlib.h>

#include "object/dict.h"
#include "object/function.h"
#include "object/name.h"
#include "object/opcode.h"
#include "object/tuple.h"
#include "object/type/lookup.h"

// A class whose instances are used as bags of arbitrary names gains nothing from shapes.
enum { CLASS_MAX_SHAPES = 1024, MAX_CHILDREN = 48 };
enum { MAX_INLINE_SLOTS = 56, LEAST_ARRAY_SIZE = 8, FIRST_ROOT = SHAPE_DICT + 1 };

// The arrays of shapes and of names double, so their size follows from how much they hold.
static bool is_full(size_t count) { return count == 0 || (count >= LEAST_ARRAY_SIZE && (count & (count - 1)) == 0); }

static size_t size_for(size_t count) {
    size_t size = LEAST_ARRAY_SIZE;
    while (size < count) size *= 2;
    return size;
}

static uint32_t add_shape(TypeTable *table, Shape model) {
    if (table->shape_count >= CLASS_MAX_SHAPES) return SHAPE_DICT;
    if (is_full(table->shape_count)) {
        Shape **shapes = realloc(table->shapes, size_for(table->shape_count + 1) * sizeof(Shape *));
        if (!shapes) return SHAPE_DICT;
        table->shapes = shapes;
    }
    if (table->shape_count == SHAPE_DICT) table->shapes[table->shape_count++] = NULL;
    Shape *shape = memory_allocate(sizeof(Shape));
    if (!shape) return SHAPE_DICT;
    *shape = model;
    table->shapes[table->shape_count] = shape;
    return table->shape_count++;
}

void shapes_free(TypeTable *table) {
    for (uint32_t i = FIRST_ROOT; i < table->shape_count; i++) {
        if (table->shapes[i]->owns_names) memory_free(table->shapes[i]->names);
        memory_free(table->shapes[i]);
    }
    free(table->shapes);
}

uint32_t shape_root(Type *type, size_t inline_count) {
    Shape *last = NULL;
    uint32_t number = type->table->shape_count > FIRST_ROOT ? FIRST_ROOT : SHAPE_DICT;
    for (; number != SHAPE_DICT; number = last->next_sibling) {
        last = shape_in(type, number);
        if (last->inline_count == inline_count) return number;
    }
    number = add_shape(type->table, (Shape){.inline_count = (uint16_t)inline_count});
    if (number != SHAPE_DICT) shape_in(type, number)->root = (uint16_t)number;
    if (last) last->next_sibling = (uint16_t)number;
    return number;
}

bool shape_has_room(const Type *type, uint32_t number) {
    const Shape *shape = shape_in(type, number);
    return shape->count < SHAPE_MAX_NAMES && !shape->is_barren && type->table->shape_count < CLASS_MAX_SHAPES;
}

static uint32_t add_child(Type *type, Shape *parent, Value name) {
    Shape child = {parent->names, parent->count + 1, parent->inline_count, parent->root,
                   .next_sibling = parent->first_child};
    child.owns_names = is_full(parent->count) || parent->first_child != SHAPE_DICT;
    if (child.owns_names) {
        child.names = memory_allocate(size_for(child.count) * sizeof(Value));
        if (!child.names) return SHAPE_DICT;
        for (size_t i = 0; i < parent->count; i++) child.names[i] = parent->names[i];
    }
    child.names[parent->count] = name;
    uint32_t number = add_shape(type->table, child);
    if (number == SHAPE_DICT) {
        if (child.owns_names) memory_free(child.names);
        return SHAPE_DICT;
    }
    parent->first_child = (uint16_t)number;
    type->table->widest_shape = MAX(type->table->widest_shape, child.count);
    return number;
}

uint32_t shape_extend(Type *type, uint32_t number, Value name) {
    if (number == SHAPE_DICT) return SHAPE_DICT;
    Shape *parent = shape_in(type, number);
    int child_count = 0;
    for (uint32_t child = parent->first_child; child != SHAPE_DICT; child = shape_in(type, child)->next_sibling) {
        if (same(shape_in(type, child)->names[parent->count], name)) return child;
        child_count++;
    }
    if (child_count == MAX_CHILDREN) parent->is_barren = true;
    return shape_has_room(type, number) ? add_child(type, parent, name) : SHAPE_DICT;
}

// The size of new instances

static void start_instances_with(Type *type, size_t inline_count) {
    // An instance with items has no fixed place for anything after them.
    inline_count = type->item_size != 0 ? 0 : MIN(inline_count, MAX_INLINE_SLOTS);
    uint32_t root = shape_root(type, inline_count);
    if (root == SHAPE_DICT) return;
    type->table->root_shape = root;
    type->table->instance_size = (uint32_t)(inline_slots_offset(type) + inline_count * sizeof(Value));
}

// Waits for the second instance to spill, by when the first has shown how far it goes.
void shape_note_spill(Type *type, Shape *shape) {
    const TypeTable *table = type->table;
    bool is_too_small = table->root_shape && shape_in(type, table->root_shape)->inline_count < table->widest_shape;
    // The instances of a larger root need all their shapes anew.
    bool can_afford = table->shape_count < CLASS_MAX_SHAPES / 2;
    if (shape->has_spilled && is_too_small && can_afford) start_instances_with(type, table->widest_shape);
    shape->has_spilled = true;
}

// Adds to `guess` the names in the code's `self.name = ...` that no descriptor takes over.
static void collect_stores(Type *type, Code *code, Shape *guess) {
    if (code->argument_count == 0 || !code_wake_quietly(code)) return;
    bool has_self = false;
    for (size_t i = 0, count = code->packed_count; i < count && guess->count < MAX_INLINE_SLOTS; i++) {
        CodeUnit unit = code->packed[i];
        if (has_self && unit.opcode == BC_STORE_ATTR && unit.argument < tuple_length(code->names)) {
            Value name = tuple_items(code->names)[unit.argument];
            const Value *cell = type_search_mro(type, name);
            bool is_described = cell && table_of(*cell)->descriptor_set;
            if (!is_described && shape_find(guess, name) == NO_SLOT) guess->names[guess->count++] = name;
        }
        has_self = (unit.opcode == BC_LOAD_FAST || unit.opcode == BC_LOAD_DEREF) && unit.argument == 0;
    }
}

void instance_prepare_class(Type *type) {
    Value names[MAX_INLINE_SLOTS];
    Shape guess = {names};
    for (ssize_t i = 0; type_has_mro(type) && i < tuple_length(type->mro); i++) {
        Value method = dict_find_name(as_type(tuple_items(type->mro)[i])->dict, NAME(__init__));
        if (!is_empty(method) && is_function(method)) collect_stores(type, as_code(as_function(method)->code), &guess);
    }
    // With no shape to be had, instances keep their attributes in dicts.
    type->table->instance_size = (uint32_t)inline_slots_offset(type);
    start_instances_with(type, guess.count);
}
