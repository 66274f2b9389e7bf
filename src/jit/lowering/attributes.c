// Names that are constants, and attributes at sites that see many types.
#include "jit/lowering/lowering.h"

// Constants

static bool lend_entry(Builder *b, Value dict, Value name) {
    Value found = dict_find_name(dict, name);
    if (!is_empty(found)) lend(b, literal(b, found));
    return !is_empty(found);
}

bool lower_constant_name(Builder *b) {
    const Scope *scope = b->scope;
    Value name = name_of_instruction(b);
    if (is_empty(scope->globals) || !depend_on_name(b, scope->globals, name)) return false;
    if (instruction_family(b->ip) == DO_LOAD_NAME) {
        if (is_widest_path(b->ip) || !may_guess(b)) return false;
        guard(b, IF_EQUAL, load_fixed(b, frame_address(b, scope), FIELD(Frame, locals)), literal(b, scope->globals));
    }
    if (lend_entry(b, scope->globals, name)) return true;
    return depend_on_name(b, scope->builtins, name) && lend_entry(b, scope->builtins, name);
}

// A module's class can be assigned, which nothing watches.
bool lower_constant_of_module(Builder *b) {
    Value module = literal_of(b, left(b)), name = name_of_instruction(b);
    if (is_empty(module) || !has_type(module, &module_type) || !is_empty(type_lookup(&module_type, name))) return false;
    if (!may_guess(b) || !depend_on_name(b, module_dict(module), name)) return false;
    guard_type(b, left(b), &module_type);
    return lend_entry(b, module_dict(module), name);
}

// Calling the descriptor with its class comes to the same as binding it first.
bool lower_native_class_method(Builder *b) {
    Value class = literal_of(b, left(b));
    if (instruction_family(b->ip) != DO_LOAD_METHOD || is_empty(class) || !has_type(class, &type_type)) return false;
    if (!(as_type(class)->flags & TYPE_STATIC_BUILTIN) || !is_empty(type_lookup(&type_type, name_of_instruction(b)))) {
        return false;
    }
    Value found = type_lookup(as_type(class), name_of_instruction(b));
    if (is_empty(found) || !has_type(found, &class_method_descriptor_type)) return false;
    b->method = borrowed(literal(b, found));
    b->result = operand_move(b, &b->left);
    return true;
}

Value wrapped_function(Builder *b, Value wrapper, Value function) {
    if (is_empty(function) || !is_function(function) || !b->may_watch) return VALUE_EMPTY;
    depend_on(b, as_object(wrapper));
    return function;
}

Ref virtual_bound_method(Builder *b, Value function, Ref self) {
    Blueprint blueprint = {&bound_method_type, .size = sizeof(BoundMethod), SPACE_COLLECTED,
                           (sizeof(BoundMethod) - sizeof(Object)) / sizeof(Value)};
    Slot empty = borrowed(literal(b, VALUE_EMPTY));
    return virtual_new(b, blueprint, (Slot[]){borrowed(literal(b, function)), borrowed(self), empty, empty});
}

// Sites that see many types
//
// These share a table like the runtime's own (object/attribute.h), but one that is quicker to probe: it has only the
// answers that some site wants, and its key is one word, made of a type's version and a shape. Each question looks
// at the table through a window that starts at a place of its own, so an entry with the right key is its own too.

typedef enum { WANTS_FIELD, WANTS_METHOD, WANTS_FIELD_TO_WRITE, WANTS_NEW_FIELD, WANT_COUNT } Want;

static const ResolutionKind wanted_kinds[WANT_COUNT] = {RESOLVED_FIELD, RESOLVED_METHOD, RESOLVED_FIELD,
                                                        RESOLVED_NEW_FIELD};

typedef struct {
    Value name;
    Want want;
} Question;

typedef struct {
    uint64_t key;     // One more than the key, so that an entry that was never filled matches none.
    uint64_t answer;  // A method; or an offset, with any next shape in the upper half.
} Answer;

enum { WINDOW_SIZE = 2048, MOST_QUESTIONS = 4096, QUESTION_SPREAD = 613, SHAPE_SHIFT = 32 };
// The shapes of a type have 16 bits, so no two keys are alike. The rest spreads the types over the window.
enum { VERSION_SPREAD = (1 << 16) + 21 };

static VECTOR(Question) questions;
static Answer answers[MOST_QUESTIONS + WINDOW_SIZE];

// Numbers start at one. Gives zero if there is no room.
static size_t question_number(Value name, Want want) {
    for (size_t i = questions.count; i > 0; i--) {
        if (same(questions.items[i - 1].name, name) && questions.items[i - 1].want == want) return i;
    }
    return questions.count + 1 < MOST_QUESTIONS && vector_push(&questions, (Question){name, want}) ? questions.count
                                                                                                   : 0;
}

static Answer *window_of(size_t question) { return &answers[question * QUESTION_SPREAD % MOST_QUESTIONS]; }

// Zero if the name does not resolve as the site wants.
static uint64_t find_answer(Value object, size_t number, uint64_t key) {
    Question question = questions.items[number - 1];
    const Resolution *found = question.want < WANTS_FIELD_TO_WRITE ? resolve_load(object, question.name)
                                                                   : resolve_store(object, question.name);
    if (found->kind != wanted_kinds[question.want]) return 0;
    uint64_t answer = question.want == WANTS_METHOD ? found->value.bits : found->offset;
    if (question.want == WANTS_NEW_FIELD) answer |= (uint64_t)found->next_shape << SHAPE_SHIFT;
    // A type has no version until something is looked up in it.
    if (key >= VERSION_SPREAD) window_of(number)[key % WINDOW_SIZE] = (Answer){key + 1, answer};
    return answer;
}

// shape_of, without a branch. The guess is that if the last object had a shape, so have all. Otherwise one that has
// none is taken to have the one at `none`.
static Ref any_shape(Builder *b, Ref object, Ref type) {
    static const uint32_t none = SHAPE_DICT;
    const Type *known = known_type(b, object);
    if (known && !(known->flags & TYPE_SHAPED)) return word(b, SHAPE_DICT);
    Ref flags = known ? NO_REF : load_fixed(b, type, FIELD(Type, flags));
    if (!known && may_guess_again(b) && b->ip->detail != SHAPE_DICT) {
        guard(b, IF_ANY_BITS, flags, word(b, TYPE_SHAPED));
    } else if (!known) {
        object =
            select_if(b, IF_ANY_BITS, flags, word(b, TYPE_SHAPED), object, word(b, (intptr_t)&none - SHAPE_OFFSET));
    }
    return load(b, object, SHAPE_OFFSET, sizeof none);
}

static Ref scaled(Builder *b, Ref number, int64_t factor) { return operate(b, NODE_MULTIPLY, number, word(b, factor)); }

static Ref ask(Builder *b, Ref object, size_t question) {
    Ref type = type_pointer(b, object), shape = any_shape(b, object, type);
    Ref key = operate(b, NODE_ADD, scaled(b, load_fixed(b, type, FIELD(Type, version)), VERSION_SPREAD), shape);
    Ref place = scaled(b, operate(b, NODE_AND, key, word(b, WINDOW_SIZE - 1)), sizeof(Answer));
    Ref entry = operate(b, NODE_ADD, place, ADDRESS(b, window_of(question)));

    Fork fork = fork_begin(b);
    int32_t missed = fork_aside(b, IF_NOT_EQUAL, plus(b, key, 1), load_afresh(b, entry, FIELD(Answer, key)));
    fork_switch(b, &fork, load_afresh(b, entry, FIELD(Answer, answer)), missed);
    Ref answer = call_leaf(b, find_answer, REFS(object, word(b, (int64_t)question), key));
    guard_for(b, EXIT_MISMATCHED, IF_NOT_EQUAL, answer, word(b, 0));
    return fork_end(b, &fork, answer);
}

// Which field this is cannot be told, so every other may have changed.
static void store_in_unknown_field(Builder *b, Ref place) {
    store_unshared(b, place, 0, sizeof(Value), operand_take(b, &b->right));
    for (int i = 0; i < FIELD_KIND_COUNT; i++) forget_field(b, i * (int64_t)sizeof(Value));
}

static void use_answer(Builder *b, Want want, Ref object, Ref answer) {
    if (want == WANTS_METHOD) {
        b->method = borrowed(known_as(b, answer, MAY_BE_POINTER));
        b->result = operand_move(b, &b->left);
    } else if (want == WANTS_NEW_FIELD) {
        guard_for(b, EXIT_MISMATCHED, IF_EQUAL, load(b, object, ANNEX_OFFSET, sizeof(Annex *)), word(b, 0));
        store_in_unknown_field(b, operate(b, NODE_ADD, object, operate(b, NODE_AND, answer, word(b, UINT32_MAX))));
        Ref next_shape = operate(b, NODE_SHIFT_RIGHT_UNSIGNED, answer, word(b, SHAPE_SHIFT));
        store(b, object, SHAPE_OFFSET, FIELD_SIZE(Prefix, shape), next_shape);
    } else {
        Ref place = operate(b, NODE_ADD, object, answer), old = load_afresh(b, place, 0, sizeof(Value));
        if (want == WANTS_FIELD) {
            lend(b, guard_kinds(b, old, MAY_BE_PRESENT));
            return;
        }
        store_in_unknown_field(b, place);
        let_go(b, counted(old));
    }
}

// Classes that share a base mostly keep its fields in the same places. On that guess the field need not wait for the
// answer, which only confirms it.
static void use_usual_field(Builder *b, Want want, Ref object, Ref answer) {
    guard(b, IF_EQUAL, answer, word(b, b->ip->d));
    if (want == WANTS_FIELD) {
        lend(b, guard_kinds(b, field_read(b, object, b->ip->d, MAY_BE_ANYTHING), MAY_BE_PRESENT));
    } else {
        overwrite_field(b, &b->left, b->ip->d, MAY_BE_ANYTHING, &b->right);
    }
}

// The guess is that the name resolves in the same way on all of them.
bool lower_varied_access(Builder *b) {
    Operation family = instruction_family(b->ip);
    unsigned hint = family == DO_STORE_ATTRIBUTE ? b->ip->a : b->ip->c, seen = hint & ~OFFSET_HAS_VARIED;
    Want want = family == DO_LOAD_METHOD ? WANTS_METHOD : WANTS_FIELD;
    if (family == DO_STORE_ATTRIBUTE) want = seen == RESOLVED_FIELD ? WANTS_FIELD_TO_WRITE : WANTS_NEW_FIELD;
    if (seen != wanted_kinds[want] || current_lesson(b)->surprises >= DOUBTS_FEEDBACK) return false;
    size_t question = question_number(name_of_instruction(b), want);
    if (!question) return false;

    if (family == DO_STORE_ATTRIBUTE) operand_boxed(b, b->right);
    Ref object = guard_kinds(b, operand_boxed(b, b->left), MAY_BE_POINTER);
    bool stays_put = seen == RESOLVED_FIELD && !(hint & OFFSET_HAS_VARIED) && may_guess_again(b);
    (stays_put ? use_usual_field : use_answer)(b, want, object, ask(b, object, question));
    return true;
}
