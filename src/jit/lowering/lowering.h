// Lowering one register instruction into nodes. A function here that gives a bool says whether it did; if not, it has
// had no effect, and the instruction is left to something more general: in the end, to its step function.
#pragma once
#include "jit/builder/builder.h"
#include "vm/paths/guards.h"
#include "vm/specialize.h"

enum {
    SHAPE_OFFSET = (int)offsetof(Prefix, shape) - (int)sizeof(Prefix),
    MARKS_OFFSET = (int)offsetof(Prefix, marks) - (int)sizeof(Prefix),
    ANNEX_OFFSET = -(int)(sizeof(Prefix) + sizeof(Annex *)),
};

static inline int64_t tuple_item_offset(int64_t index) {
    return (int64_t)offsetof(Tuple, items) + index * (int64_t)sizeof(Value);
}
static inline Value name_of_instruction(const Builder *b) {
    return tuple_items(b->scope->routine->code->names)[b->ip->number];
}

// Operands and results (operands.c)

static inline Ref left(Builder *b) { return operand_value(b, b->left); }
static inline Ref right(Builder *b) { return operand_value(b, b->right); }
static inline Ref third(Builder *b) { return operand_value(b, b->third); }
static inline void lend(Builder *b, Ref value) { b->result = borrowed(value); }
// For a float that has just been computed. This may guard.
void lend_double(Builder *b, Ref number);

// The first two find the current instruction's operands: those of its family, and those that it lists.
void read_operands(Builder *b, Sources sources);
void read_listed(Builder *b);
void drop_operands(Builder *b);
// Drops the operands that remain, and stores the result or branches on it.
void deliver(Builder *b);
// Makes what a call gave the result, having dropped the operands. It exits if the call raised; or, unless it was of a
// leaf, if the code is spoilt.
void take_result(Builder *b, Ref result, Completion completion, bool polls);
void take_leaf_result(Builder *b, Ref result);
// Stores an operand in a field, and lets go of the old value, which is among `old_kinds`. This may guard.
void overwrite_field(Builder *b, Operand *object, int64_t offset, unsigned old_kinds, Operand *value);
// Guesses that what a number is about to replace is a number too, which spares a release.
void guess_old_value(Builder *b, Ref old, Ref replacement);
// Whether a list may be exposed to an extension, or a number be in a box of one.
bool may_meet_extensions(Builder *b);
// Calls the interpreter's handler. A loop that is known to be at its end has nowhere else to go.
void lower_step(Builder *b, bool ends_loop);
// Ends the path on which the loop's iterator has given no item, but the sentinel in `result`.
void end_loop_by_outcome(Builder *b);

// Paths (choice.c, paths.c)

// Sets `choice` and `receiver_type`, from what is known of the operands or else from the interpreter's feedback.
// False if there is nothing to trust.
bool choose_path(Builder *b);
bool lower_path(Builder *b);

// Guards that a value is of `type`, which the code watches, even if it is int and the value a large one.
void guard_class(Builder *b, Operand operand, Type *type);
void guard_shape(Builder *b, Operand operand, uint32_t shape);

// Numbers (numbers.c, large_ints.c)

// `op` on two small ints.
Ref operate_on_ints(Builder *b, BinaryOp op, Ref left, Ref right);
Ref compare_small_ints(Builder *b, CompareOp op, Ref left, Ref right);
// An int or a float that is an immediate or a double, as a double.
Ref as_double(Builder *b, Ref value);
void operate_on_floats(Builder *b, NodeKind kind);
Ref compare_doubles(Builder *b, CompareOp op, Ref left, Ref right);
// The greatest value of a shift's count, which this guards to be less than a word's width.
int guard_shift_count(Builder *b, Ref count);
// `number` divided by `divisor`, both of them small and natural, and the second not zero.
Ref divide_naturals(Builder *b, Ref number, Ref divisor);

// A BINARY whose operands or result may need more than an immediate; and a test of an int that fills a word.
bool lower_large_operation(Builder *b);
bool lower_wide_test(Builder *b);

// Names and attributes (attributes.c)

bool lower_constant_name(Builder *b);
bool lower_constant_of_module(Builder *b);
bool lower_native_class_method(Builder *b);
// A field or a method at a site that sees many types.
bool lower_varied_access(Builder *b);
// There must be room for another virtual object.
Ref virtual_bound_method(Builder *b, Value function, Ref self);
// A Python function that a property or the like holds, if the code can rely on its staying there; or else VALUE_EMPTY.
Value wrapped_function(Builder *b, Value wrapper, Value function);

// Items (items.c)

Ref read_length(Builder *b, Ref sized);
void lower_list_item(Builder *b);
void lower_set_list_item(Builder *b);
void lower_tuple_item(Builder *b);
void lower_bytes_item(Builder *b);
void lower_bytearray_item(Builder *b);
void lower_set_bytearray_item(Builder *b);
void lower_ascii_item(Builder *b);
Ref ascii_character(Builder *b, Ref code);
void guard_ascii(Builder *b, Ref str);
// One if two strs are equal, and zero if not.
Ref are_equal_strs(Builder *b, Ref left, Ref right);
void lower_append(Builder *b, Ref list, Operand *item);
void lower_call_of_append(Builder *b, Ref list, Operand *item);
void lower_pop(Builder *b, Ref list);
// Whether to guess that a search for it needs no Python code. On that guess, the dict's value for it or VALUE_EMPTY.
bool is_likely_plain_key(Builder *b, Operand key);
Ref find_in_dict(Builder *b, Operand dict, Operand key);
// BUILD_CONST_KEY_MAP.
bool lower_keyed_dict(Builder *b);
// The chosen path, on a dict or a set or a slice, if that is likely to need no Python code.
bool lower_plain_access(Builder *b);

// Iteration (iteration.c, generators.c)

bool lower_iterator(Builder *b);
bool lower_next(Builder *b);
void lower_next_in_range(Builder *b);
void lower_next_in_list(Builder *b);
void lower_next_in_tuple(Builder *b);
bool lower_range(Builder *b, Operand *const *arguments, int count);
// enumerate of one argument, or zip of two.
bool lower_pairs(Builder *b, Operand *const *arguments, int count);
// Drops the loop's iterator and goes to what follows the loop.
void leave_the_loop(Builder *b);
// Has `end` end the path on which the condition holds; the other goes on.
void end_loop_if(Builder *b, Condition condition, Ref first, Ref second, void (*end)(Builder *));

void lower_resume(Builder *b);
bool lower_send(Builder *b);
// A call of sum, any or all, if its argument is likely to be a new generator that can be inlined.
bool lower_reduction(Builder *b, Completion completion, Operand *argument);
void lower_yield(Builder *b);
void lower_generator_start(Builder *b);
void lower_generator_return(Builder *b, Operand *result);
// Goes on from wherever the current scope's generator is waiting.
void go_to_suspensions(Builder *b);

// Calls (calls.c, dispatch.c, inlining.c, natives.c, builtins.c)

typedef struct {
    Operand *callee;
    Operand *arguments[MOST_LAID_OUT_ARGUMENTS];
    int count;
    Value names;  // Of the last arguments; or VALUE_EMPTY.
    Completion completion;

    // What is found out as the call begins.
    Function *function;                              // If it is a constant.
    Routine *routine;                                // If it is to be inlined.
    Operand constants[MOST_LAID_OUT_ARGUMENTS + 2];  // Operands that the instruction does not have.
    int constant_count;
} Call;

static inline bool calls_method_plainly(const Instruction *ip) {
    return ip->operation >= DO_CALL_METHOD_FUNCTION_0 && ip->operation <= DO_CALL_METHOD_FUNCTION_4;
}

// A CALL, CALL_METHOD or CALL_SLOTS whose callee is a constant.
bool lower_known_call(Builder *b);
// Inlines the likeliest methods of a site that sees several classes. Unless it says that it has ended the path, that
// goes on for any other method, with the call still to be made.
bool lower_dispatch(Builder *b);
// The instruction's own arguments, after those that `call` has already.
void add_listed_arguments(Builder *b, Call *call);
// These call with the instruction's arguments after another operand, unless that is NULL.
void call_operand(Builder *b, Operand *function, Operand *self);
void call_bound_operand(Builder *b, Operand *method, Operand *first);
bool call_class(Builder *b, Type *type, Call *call);
// Calls a constant function with exactly these operands.
bool call_special(Builder *b, Value function, Completion completion, Operand *const *operands, int count);
#define OPERANDS(...) (Operand *const[]){__VA_ARGS__}, (int)(sizeof((Operand *[]){__VA_ARGS__}) / sizeof(Operand *))
// The left operand's operator method; or if `is_reflected`, the right one's.
bool call_operator(Builder *b, Value function, bool is_reflected);
// A __setitem__'s operands wait in this order, in the registers from `a`.
enum { STORED_VALUE, STORED_IN, STORED_AT, STORE_OPERAND_COUNT };
bool call_item_setter(Builder *b, Value function);
// The Python function that the class of `owner` is known to have under `name`; or VALUE_EMPTY.
Value special_function(Builder *b, Ref owner, Value name);
bool lower_special_operation(Builder *b);
bool lower_with(Builder *b);

// Whether a function could be inlined here, at a cost of at most `limit`.
bool can_inline_within(const Builder *b, const Routine *routine, int limit);
// Takes its cost out of the budget, if it says yes.
bool may_inline(Builder *b, Routine *routine, bool is_generator);
// Whether every function with this code has the current scope's globals.
bool shares_home(const Builder *b, const Code *code);
// Starts a scope for `routine`, whose slots the caller then fills; and walks it, until every path has left it.
Scope *scope_enter(Builder *b, Routine *routine, Completion completion, const Function *function);
void scope_walk(Builder *b, Scope *scope);
// Goes back to the parent's instruction, which is to be completed; and gives the scope, which the walk is still in.
Scope *scope_leave(Builder *b);
// Leaves the scope, completes the parent's instruction with `result`, and ends the path.
void scope_deliver(Builder *b, Slot result);
// What a completion does besides checking the result.
void complete_call(Builder *b, Completion completion);
// Completes the instruction whose scope has just been left, and ends the path.
void finish_inlined_call(Builder *b, Completion completion);
void inline_call(Builder *b, Call *call);
void lower_return(Builder *b, Operand result);
void add_return(Builder *b, Ref result, Ref released);

// The callee is a constant, and no Python function.
bool call_native_constant(Builder *b, Value callee, Call *call);
// The listed arguments side by side, for a leaf. This may guard.
Ref lend_arguments(Builder *b);
// A CALL_METHOD of a method descriptor that will run no Python code.
void call_method_as_leaf(Builder *b, Value callee);
// A C function of the two given words, the instruction's arguments side by side, and their count.
void call_with_vector(Builder *b, Ref function, Ref first, Ref second);
void lower_runtime_call(Builder *b, const void *function, const Operand *first, const Operand *second);
// One if `type` derives from `base`, and zero if not.
Ref test_subtype(Builder *b, Ref type, Type *base);
bool lower_builtin(Builder *b, Value callee, Call *call);

// Exceptions (raising.c)

// The current instruction's step has raised. This ends the path.
void follow_exception(Builder *b);
// These two see to the path on which a real call, or a step, has raised; the other goes on. The instruction must have
// dropped its operands.
void follow_if_call_raised(Builder *b, Ref result, Completion completion);
void follow_if_step_raised(Builder *b, Ref next);
void lower_reraise(Builder *b);
// PUSH_EXC_INFO, POP_EXCEPT, CHECK_EXC_MATCH and WITH_EXCEPT_START.
bool lower_handling(Builder *b);
// Returns from the outermost frame, which is real and may have a frame object.
void return_with_extras(Builder *b, Operand *result);

// Functions and generators that are made in line (closures.c)

bool lower_make_function(Builder *b);
bool can_start_in_line(const Routine *routine);
// Moves the slots of the current scope, whose frame must not be real, into a new generator. This may guard.
Ref start_in_line(Builder *b);

// Everything else (plain.c, walk.c)

bool lower_plain(Builder *b);
bool lower_truth(Builder *b);
// There must be room for another virtual object, and the items must be ready to be fields.
Ref virtual_tuple(Builder *b, const Slot *items, int count);
void walk_scope(Builder *b);
// Builds `b->graph`, given what to compile. False if it is too large, or memory ran out.
bool build_graph(Builder *b);
void builder_free(Builder *b);
