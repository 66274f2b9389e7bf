// The guards of paths.def. None has any effect, runs Python code, or reads a field that it has not proved to exist.
#pragma once
#include "object/attribute.h"
#include "object/builtin_function.h"
#include "object/bytes.h"
#include "object/descriptor.h"
#include "object/dict.h"
#include "object/equality.h"
#include "object/float.h"
#include "object/int.h"
#include "object/iterators.h"
#include "object/list.h"
#include "object/module.h"
#include "object/name.h"
#include "object/range.h"
#include "object/set.h"
#include "object/str.h"
#include "vm/generator.h"
#include "vm/paths/step.h"

// What paths.def's guards expand to, in a scope that has a `step`.
#define IS(test, operand) &&is_##test(step.operand)
#define HOLDS(fact) &&fact##_holds(&step)

// Variables

ALWAYS_INLINE bool globals_layout_holds(const Step *step) {
    return as_dict(step->frame->function->globals)->layout == step->ip->version;
}

ALWAYS_INLINE bool builtins_layout_holds(const Step *step) {
    Value builtins = step->frame->function->builtins;
    return is_exact_dict(builtins) && as_dict(builtins)->layout == step->ip->detail;
}

ALWAYS_INLINE bool module_scope_holds(const Step *step) {
    return same(step->frame->locals, step->frame->function->globals);
}

// Attributes

ALWAYS_INLINE bool version_holds(const Step *step) { return type_of(step->left)->version == step->ip->version; }

ALWAYS_INLINE bool object_version_holds(const Step *step) {
    return is_pointer(step->left) && as_object(step->left)->type->version == step->ip->version;
}

// The version is that of a shaped class, which proves that there is a shape to read.
ALWAYS_INLINE bool shape_holds(const Step *step) {
    return object_version_holds(step) && prefix_of(as_object(step->left))->shape == step->ip->detail;
}

ALWAYS_INLINE bool version_and_any_shape_holds(const Step *step) {
    return object_version_holds(step) && shape_of(as_object(step->left)) == step->ip->detail;
}

ALWAYS_INLINE bool module_layout_holds(const Step *step) {
    return has_type(step->left, &module_type) && as_dict(module_dict(step->left))->layout == step->ip->version;
}

// The version is the metaclass's, and the detail is the class's own.
ALWAYS_INLINE bool class_version_holds(const Step *step) {
    return object_version_holds(step) && as_type(step->left)->version == step->ip->detail;
}

// The operands are self, what `super` names, and the class that the search starts after.
ALWAYS_INLINE bool super_version_holds(const Step *step) {
    return object_version_holds(step) && same(step->right, value_of(&super_type)) && is_type(step->third) &&
           as_type(step->third)->version == step->ip->detail;
}

// Whether `v` is a function that has run before and to which `count` arguments can simply be copied.
ALWAYS_INLINE bool takes_plainly(Value v, int count) {
    if (!is_function(v)) return false;
    const Routine *routine = as_code(as_function(v)->code)->routine;
    return routine && routine->plain_argument_count == count;
}

// The same, if its defaults can make up the rest.
ALWAYS_INLINE bool takes_with_defaults(Value v, int count) {
    if (!is_function(v)) return false;
    const Function *function = as_function(v);
    const Routine *routine = as_code(function->code)->routine;
    if (!routine || routine->plain_argument_count < count) return false;
    ssize_t missing = routine->plain_argument_count - count;
    return missing == 0 || (!is_empty(function->defaults) && missing <= tuple_length(function->defaults));
}

ALWAYS_INLINE bool plain_getter_holds(const Step *step) {
    Value getter = AS(Property, step->ip->cached)->getter;
    return !is_empty(getter) && takes_plainly(getter, 1);
}

// Items and numbers

ALWAYS_INLINE bool is_simple_bound(Value v) { return is_small_int(v) || is_none(v); }
ALWAYS_INLINE bool simple_bounds_holds(const Step *step) {
    return is_simple_bound(step->right) && is_simple_bound(step->third);
}

// The built-in types that keep their length right after the header.
enum {
    TYPE_SIZED = TYPE_LIST_SUBCLASS | TYPE_TUPLE_SUBCLASS | TYPE_STR_SUBCLASS | TYPE_BYTES_SUBCLASS | TYPE_DICT_SUBCLASS
};

ALWAYS_INLINE bool is_builtin_sized(Value v) {
    return is_pointer(v) && (as_object(v)->type->flags & TYPE_SIZED) &&
           (as_object(v)->type->flags & TYPE_STATIC_BUILTIN);
}

ALWAYS_INLINE bool is_exact_set_or_frozenset(Value v) { return is_exact_set(v) || is_exact_frozenset(v); }

ALWAYS_INLINE bool binary_method_holds(const Step *step) {
    return is_pointer(step->left) && as_object(step->left)->type->version == step->ip->left_version &&
           takes_plainly(step->ip->cached, 2);
}

// The right operand has no say in the result: it is of the left one's class, or is a number that cannot know it.
ALWAYS_INLINE bool silent_right_holds(const Step *step) {
    return !is_pointer(step->right) || as_object(step->right)->type == as_object(step->left)->type;
}

// An operand that the instruction owns is of an extension's own type.
ALWAYS_INLINE bool foreign_temporary_holds(const Step *step) {
    return (owns_operand(step->ip, LEFT) && has_type_flag(step->left, TYPE_FOREIGN)) ||
           (owns_operand(step->ip, RIGHT) && has_type_flag(step->right, TYPE_FOREIGN));
}

// Two immediates, at least one of them a float.
ALWAYS_INLINE bool mixed_numbers_holds(const Step *step) {
    return !is_pointer(step->left) && !is_pointer(step->right) && !(step->left.bits & step->right.bits & TAG_INT);
}

ALWAYS_INLINE bool is_exact_double(Value v) {
    const int64_t limit = INT64_C(1) << __DBL_MANT_DIG__;
    return is_small_int(v) ? small_int_value(v) >= -limit && small_int_value(v) <= limit : is_small_float(v);
}

// Two immediates that lose nothing as doubles.
ALWAYS_INLINE bool exact_doubles_holds(const Step *step) {
    return is_exact_double(step->left) && is_exact_double(step->right);
}

// Iteration. What a loop holds is an iterator, and so never an immediate.

ALWAYS_INLINE bool is_range_iterator(Value v) { return as_object(v)->type == &range_iterator_type; }
ALWAYS_INLINE bool is_list_iterator(Value v) { return as_object(v)->type == &list_iterator_type; }
ALWAYS_INLINE bool is_tuple_iterator(Value v) { return as_object(v)->type == &tuple_iterator_type; }
ALWAYS_INLINE bool is_dict_item_iterator(Value v) { return as_object(v)->type == &dict_item_iterator_type; }
ALWAYS_INLINE bool is_plain_enumerate(Value v) { return as_object(v)->type == &enumerate_type; }
ALWAYS_INLINE bool is_zip_of_two(Value v) {
    return as_object(v)->type == &zip_type && tuple_length(AS(Zip, v)->iterators) == 2;
}

ALWAYS_INLINE bool resumable_generator_holds(const Step *step) {
    return as_object(step->left)->type == &generator_type && generator_is_waiting(as_generator(step->left)) &&
           step->t->recursion_remaining > 0;
}

// Calls. For CALL, `left` is the callee; for CALL_METHOD it is the method or VALUE_EMPTY, and `right` is self.

#define DEFINE_ARITY_GUARDS(count)                                                                                \
    ALWAYS_INLINE bool function_of_##count##_holds(const Step *step) { return takes_plainly(step->left, count); } \
    ALWAYS_INLINE bool method_of_##count##_holds(const Step *step) {                                              \
        return !is_empty(step->left) && takes_plainly(step->left, (count) + 1);                                   \
    }
DEFINE_ARITY_GUARDS(0)
DEFINE_ARITY_GUARDS(1)
DEFINE_ARITY_GUARDS(2)
DEFINE_ARITY_GUARDS(3)
DEFINE_ARITY_GUARDS(4)

ALWAYS_INLINE bool function_with_defaults_holds(const Step *step) {
    return takes_with_defaults(step->left, step->ip->c);
}
ALWAYS_INLINE bool method_with_defaults_holds(const Step *step) {
    return !is_empty(step->left) && takes_with_defaults(step->left, step->ip->c + 1);
}

ALWAYS_INLINE bool bound_function_holds(const Step *step) {
    return is_bound_method(step->left) && takes_with_defaults(AS(BoundMethod, step->left)->function, step->ip->c + 1);
}

// What looked like a method call is of a function that takes no self.
ALWAYS_INLINE bool function_attribute_holds(const Step *step) {
    return is_empty(step->left) && takes_with_defaults(step->right, step->ip->c);
}

ALWAYS_INLINE bool native_class_holds(const Step *step) {
    return has_type(step->left, &type_type) && as_type(step->left)->table->construct;
}

ALWAYS_INLINE bool native_method_holds(const Step *step) {
    return !is_empty(step->left) && is_method_descriptor(step->left);
}

// An instance of an extension's own type, such as a function that Cython compiled.
ALWAYS_INLINE bool is_of_foreign_type(Value v) { return has_type_flag(v, TYPE_FOREIGN); }

ALWAYS_INLINE bool is_foreign_callable(Value v) {
    unsigned long kind = type_of(v)->flags & (TYPE_FOREIGN | TYPE_TYPE_SUBCLASS);
    return kind == TYPE_FOREIGN && is_callable(v);
}

ALWAYS_INLINE bool foreign_method_holds(const Step *step) {
    return is_foreign_callable(is_empty(step->left) ? step->right : step->left);
}

ALWAYS_INLINE bool is_type_itself(Value v) { return same(v, value_of(&type_type)); }

ALWAYS_INLINE bool sized_argument_holds(const Step *step) {
    return is_builtin_sized(step->frame->registers[step->ip->operands[0]]);
}

ALWAYS_INLINE bool same_callee_holds(const Step *step) {
    return is_builtin_function(step->left) && AS(BuiltinFunction, step->left)->method == step->ip->native;
}

ALWAYS_INLINE bool direct_native_holds(const Step *step) {
    return is_builtin_function(step->left) && AS(BuiltinFunction, step->left)->direct_count == step->ip->c;
}

// The class's version is in `number`, and its __init__ is cached.
ALWAYS_INLINE bool plain_class_holds(const Step *step) {
    return table_of(step->left)->call == type_call && as_type(step->left)->version == (uint32_t)step->ip->number &&
           takes_with_defaults(step->ip->cached, step->ip->c + 1);
}

ALWAYS_INLINE bool direct_native_method_holds(const Step *step) {
    if (!native_method_holds(step)) return false;
    const MethodDescriptor *method = AS(MethodDescriptor, step->left);
    return method->direct_count == step->ip->c && is_instance_of(step->right, method->owner);
}

ALWAYS_INLINE bool list_append_holds(const Step *step) {
    if (!native_method_holds(step)) return false;
    const MethodDescriptor *method = AS(MethodDescriptor, step->left);
    return same(method->name, NAME(append)) && method->owner == &list_type && is_list(step->right);
}
