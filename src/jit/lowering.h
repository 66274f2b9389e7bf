// Lowering one register instruction into nodes. Each of these says whether it did; if not, it has added nothing,
// and the instruction is left to its step function.
#pragma once
#include "jit/builder.h"
#include "vm/paths/guards.h"

// A path of paths.def (paths.c), and a PLAIN or LEAVING instruction (plain.c).
bool lower_path(Builder *b);
bool lower_plain(Builder *b);
// A load of a field or a method at a site that sees many types (paths.c).
bool lower_varied_load(Builder *b);

// For those two. `deliver` drops the operands that remain and stores the result, or branches on it.
void read_operands(Builder *b, Sources sources);
void box_operands(Builder *b);
void deliver(Builder *b, Delivery delivery);
// The block that ends the current FOR_ITER's loop comes just after the one that the instruction starts.
static inline int ending_block(const Builder *b) { return block_at(b, b->ip) + 1; }

// Calls and returns (calls.c)

// Enters the Python function that the current instruction's operands lead to.
void lower_function_call(Builder *b);
void lower_method_call(Builder *b);
void lower_attribute_call(Builder *b);
void lower_bound_method_call(Builder *b);
void lower_enter_getter(Builder *b);
void lower_enter_item_method(Builder *b);
void lower_enter_operator_method(Builder *b);
void lower_enter_initializer(Builder *b);
void lower_resume(Builder *b);

void lower_call_length(Builder *b);
void lower_call_isinstance(Builder *b);
void lower_call_type(Builder *b);
void lower_call_native(Builder *b);
void lower_call_native_method(Builder *b);
void lower_call_native_class(Builder *b);
void lower_call_any_native(Builder *b);
void lower_call_any_native_method(Builder *b);
void lower_call_append(Builder *b);
void lower_runtime_call(Builder *b, const void *function, const Operand *first, const Operand *second);
void lower_set_dict_item(Builder *b);
void lower_append(Builder *b, Ref list, Operand *item);

// Reads the instruction's listed operands, boxed.
void read_listed(Builder *b, Operand *operands);

void lower_call_entry(Builder *b);
void lower_return(Builder *b, Operand result, int variable);
void lower_yield(Builder *b);
void lower_generator_start(Builder *b);
