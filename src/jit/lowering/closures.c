// Making functions and generators in line. Most of what goes into them is known beforehand.
#include "jit/lowering/lowering.h"
#include "object/opcode.h"
#include "object/reports.h"

static void fill(Builder *b, Ref object, int64_t offset, int size, Ref value) {
    add_retain(b, value);
    store_unshared(b, object, offset, size, value);
}

static void fill_with_zeros(Builder *b, Ref object, size_t start, size_t end) {
    for (size_t offset = start; offset < end; offset += sizeof(Value)) {
        store_unshared(b, object, (int64_t)offset, sizeof(Value), word(b, 0));
    }
}

// Functions

// Whether function_new would find the builtins that the code is already at home with.
static bool is_at_home(Builder *b, const Code *code) {
    Value globals = b->scope->globals;
    if (!shares_home(b, code) || !depend_on_name(b, globals, NAME(__builtins__))) return false;
    Value named = dict_find_name(globals, NAME(__builtins__));
    if (is_empty(named) || !same(is_module(named) ? module_dict(named) : named, code->home_builtins)) return false;
    depend_on(b, code);
    return depend_on_name(b, globals, NAME(__name__));
}

// Only a closure and defaults are seen to; annotations are rare where functions are made often.
bool lower_make_function(Builder *b) {
    const Instruction *ip = b->ip;
    Value known = literal_of(b, register_read(b, ip->b + ip->c - 1));
    if ((ip->number & ~(MAKE_FUNCTION_DEFAULTS | MAKE_FUNCTION_CLOSURE)) || is_empty(known)) return false;
    if (!has_type(known, &code_type) || !is_at_home(b, as_code(known))) return false;
    if (reports.function) return false;
    depend_on(b, &reports);
    const Code *code = as_code(known);
    b->listed_count = ip->c;
    for (int i = 0; i < ip->c; i++) b->listed[i] = register_operand(b, ip->b + i, true);
    for (int i = 0; i < ip->c; i++) operand_boxed(b, b->listed[i]);

    Ref function = allocate_object(b, SPACE_COLLECTED, sizeof(Function), &function_type, SHAPE_DICT);
    Operand *part = b->listed;
    Ref defaults = ip->number & MAKE_FUNCTION_DEFAULTS ? operand_take(b, part++) : word(b, 0);
    Ref closure = ip->number & MAKE_FUNCTION_CLOSURE ? operand_take(b, part) : word(b, 0);
    fill(b, function, FIELD(Function, globals), literal(b, code->home_globals));
    fill(b, function, FIELD(Function, builtins), literal(b, code->home_builtins));
    fill(b, function, FIELD(Function, name), literal(b, code->name));
    fill(b, function, FIELD(Function, qualified_name), literal(b, code->qualified_name));
    fill(b, function, FIELD(Function, code), literal(b, known));
    store_unshared(b, function, FIELD(Function, defaults), defaults);
    store_unshared(b, function, FIELD(Function, keyword_defaults), word(b, 0));
    store_unshared(b, function, FIELD(Function, closure), closure);
    fill(b, function, FIELD(Function, doc), literal(b, function_doc_in(code)));
    fill_with_zeros(b, function, offsetof(Function, dict), offsetof(Function, module));
    fill(b, function, FIELD(Function, module), literal(b, dict_find_name(code->home_globals, NAME(__name__))));
    fill_with_zeros(b, function, offsetof(Function, annotations), sizeof(Function));
    note_fixed(b, function, FIELD(Function, code), literal(b, known));
    b->result = counted(function);
    deliver(b);
    return true;
}

// Generators

static size_t generator_size(const Routine *routine) { return offsetof(Generator, frame) + routine->frame_size; }

bool can_start_in_line(const Routine *routine) {
    return SPACE_COLLECTED * sizeof(Value) + generator_size(routine) <= HEAP_LARGEST_SMALL;
}

// What generator_start would see to is left to the interpreter.
static void guard_plain_start(Builder *b) {
    if (b->scope->routine->code->flags & CODE_COROUTINE) {
        Ref depth = LOAD(b, thread_pointer(b), Thread, coroutine_origin_depth);
        guard_for(b, EXIT_PLANNED, IF_EQUAL, depth, word(b, 0));
    }
    bool loops_over_argument = b->ip->b;
    const Type *known = loops_over_argument ? known_type(b, register_read(b, 0)) : NULL;
    if (!loops_over_argument || (known && (known->flags & TYPE_STATIC_BUILTIN) && known->table->next)) return;
    Ref next = LOAD(b, LOAD(b, type_pointer(b, boxed(b, register_read(b, 0))), Type, table), TypeTable, next);
    guard_for(b, EXIT_PLANNED, IF_NOT_EQUAL, next, word(b, 0));
    guard_for(b, EXIT_PLANNED, IF_NOT_EQUAL, next, ADDRESS(b, iter_next_unsupported));
}

static void fill_frame(Builder *b, Ref frame) {
    const Scope *scope = b->scope;
    store_unshared(b, frame, FIELD(Frame, ip), ADDRESS(b, b->ip));
    store_unshared(b, frame, FIELD(Frame, caller), word(b, 0));
    store_unshared(b, frame, FIELD(Frame, routine), ADDRESS(b, scope->routine));
    store_unshared(b, frame, FIELD(Frame, traits), word(b, FRAME_IN_GENERATOR));
    store_unshared(b, frame, FIELD(Frame, locals), word(b, 0));
    store_unshared(b, frame, FIELD(Frame, object), word(b, 0));
    add_retain(b, literal(b, value_of(scope->routine->code)));
    for (int i = scope->first_slot; i < slot_of_register(b, (int)scope->routine->variable_count); i++) {
        store_unshared(b, frame, slot_offset(scope, i), sizeof(Value), operand_take(b, &(Operand){i, NO_REF, true}));
    }
}

Ref start_in_line(Builder *b) {
    const Scope *scope = b->scope;
    Code *code = scope->routine->code;
    guard_plain_start(b);
    for (int i = scope->first_slot; i < slot_of_register(b, (int)scope->routine->variable_count); i++) {
        boxed(b, slot_read(b, i));
    }
    Ref function = slot_read(b, scope->first_slot);
    Ref generator =
        allocate_object(b, SPACE_COLLECTED, generator_size(scope->routine), generator_type_for(code), SHAPE_DICT);
    fill(b, generator, FIELD(Generator, name), field_read(b, function, offsetof(Function, name), MAY_BE_POINTER));
    fill(b, generator, FIELD(Generator, qualified_name),
         field_read(b, function, offsetof(Function, qualified_name), MAY_BE_POINTER));
    fill(b, generator, FIELD(Generator, code), literal(b, value_of(code)));
    _Static_assert(GENERATOR_CREATED == 0, "the state is among the zeros");
    fill_with_zeros(b, generator, offsetof(Generator, origin_or_finalizer), offsetof(Generator, frame));
    fill_frame(b, plus(b, generator, offsetof(Generator, frame)));
    note_loaded(b, generator, FIELD(Generator, state), word(b, GENERATOR_CREATED));
    note_fixed(b, generator, FIELD(Generator, frame.routine), ADDRESS(b, scope->routine));
    return generator;
}
