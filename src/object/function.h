// Python functions, the cells that they close over, and bound methods.
#pragma once
#include "object/code.h"

typedef struct {
    Object header;
    Value globals, builtins;  // A dict, and a mapping.
    Value name, qualified_name;
    Value code;
    Value defaults, keyword_defaults, closure;  // A tuple, a dict and a tuple of cells; each may be VALUE_EMPTY.
    Value doc, dict;
    Value public_weak_list;
    Value module;
    Value annotations;  // VALUE_EMPTY, a dict, or a tuple of names and values that becomes one when asked for.
    Value type_parameters;
    void *public_call;
    // If an extension has taken over its calls, `code` only passes them on, and holds this; or else VALUE_EMPTY.
    Value own_code;
} Function;
PUBLIC_OFFSET(Function, code, 48);
PUBLIC_OFFSET(Function, annotations, 112);
PUBLIC_SIZE(Function, 144);

typedef struct {
    Object header;
    Value value;  // Or VALUE_EMPTY.
} Cell;
PUBLIC_OFFSET(Cell, value, 16);

typedef struct {
    Object header;
    Value function, self;
    void *public_weak_list, *public_call;
} BoundMethod;
PUBLIC_OFFSET(BoundMethod, self, 24);
PUBLIC_SIZE(BoundMethod, 48);

extern Type function_type, cell_type, bound_method_type;

ALWAYS_INLINE bool is_function(Value v) { return has_type(v, &function_type); }
ALWAYS_INLINE Function *as_function(Value v) { return AS(Function, v); }
// Its __code__, borrowed.
ALWAYS_INLINE Value function_shown_code(const Function *function) {
    return is_empty(function->own_code) ? function->code : function->own_code;
}
ALWAYS_INLINE bool is_cell(Value v) { return has_type(v, &cell_type); }
ALWAYS_INLINE Cell *as_cell(Value v) { return AS(Cell, v); }
ALWAYS_INLINE bool is_bound_method(Value v) { return has_type(v, &bound_method_type); }

// A function with no defaults or closure. Its builtins are those that `globals` names, or else the running ones.
Value function_new(Thread *t, Value code, Value globals);
// The code must suit the function's closure.
void function_replace_code(Function *function, Value code);
// The __doc__ that such a function starts with, borrowed.
Value function_doc_in(const Code *code);
// `value` may be VALUE_EMPTY.
Value cell_new(Thread *t, Value value);
Value bound_method_new(Thread *t, Value function, Value self);
