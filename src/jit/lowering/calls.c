// Calls of Python functions. One that is not inlined uses the machine's own call and return. The caller only lays the
// function and the arguments out at the top of the frame stack; the callee checks them, and pushes its frame if it
// turns out to need one. So a call needs to know nothing about whom it calls; but if it does know, it binds keywords
// and defaults here and now.
//
// A call is made in two steps. call_begin makes all its guards, and may decline; between that and call_finish the
// instruction may have effects of its own.
#include "jit/lowering/lowering.h"
#include "object/exception/definition.h"
#include "object/type/calling.h"
#include "vm/call.h"

static Operand *call_constant(Call *call, Ref value) {
    call->constants[call->constant_count] = constant_operand(value);
    return &call->constants[call->constant_count++];
}

void add_listed_arguments(Builder *b, Call *call) {
    for (int i = 0; i < b->listed_count; i++) call->arguments[call->count++] = &b->listed[i];
    if (b->ip->operation == DO_CALL_SLOTS) call->names = b->ip->constant;
}

static bool insert_first(Call *call, Operand *argument) {
    if (call->count == MOST_LAID_OUT_ARGUMENTS) return false;
    memmove((void *)(call->arguments + 1), (const void *)call->arguments, (size_t)call->count++ * sizeof(Operand *));
    call->arguments[0] = argument;
    return true;
}

// Binding

static int find_parameter(const Code *code, Value name) {
    for (int i = code->positional_only_count; i < code->argument_count; i++) {
        if (same(tuple_items(code->variable_names)[i], name)) return i;
    }
    return -1;
}

// Puts the arguments in the order of the parameters. False if that is not simple, or would raise.
static bool bind_arguments(Builder *b, Call *call, const Function *function, const Routine *routine) {
    int wanted = routine->plain_argument_count, named = (int)keyword_count_of(call->names);
    int positional = call->count - named;
    if (wanted < call->count || wanted > MOST_LAID_OUT_ARGUMENTS) return false;
    Operand *bound[MOST_LAID_OUT_ARGUMENTS] = {0};
    memcpy((void *)bound, (const void *)call->arguments, (size_t)positional * sizeof(Operand *));
    for (int i = 0; i < named; i++) {
        int index = find_parameter(routine->code, tuple_items(call->names)[i]);
        if (index < 0 || bound[index]) return false;
        bound[index] = call->arguments[positional + i];
    }
    ssize_t default_count = is_empty(function->defaults) ? 0 : tuple_length(function->defaults);
    for (int i = 0; i < wanted; i++) {
        if (bound[i]) continue;
        if (wanted - i > default_count) return false;
        bound[i] = call_constant(call, literal(b, tuple_items(function->defaults)[default_count - (wanted - i)]));
    }
    memcpy((void *)call->arguments, (const void *)bound, sizeof bound);
    call->count = wanted;
    call->names = VALUE_EMPTY;
    return true;
}

// The two steps

static Ref routine_of_function(Builder *b, Ref function) {
    return load_fixed(b, load_fixed(b, function, FIELD(Function, code)), FIELD(Code, routine));
}

static bool begin_with_constant(Builder *b, Call *call, Function *function) {
    Routine *routine = as_code(function->code)->routine;
    if (!routine) return false;
    call->function = depend_on_function(b, function) ? function : NULL;
    bool is_bound = call->function && bind_arguments(b, call, function, routine);
    if (!is_bound && !is_empty(call->names)) return false;
    if (!call->function) guard(b, IF_NOT_EQUAL, routine_of_function(b, literal(b, value_of(function))), word(b, 0));
    if (is_bound && may_inline(b, routine, false)) call->routine = routine;
    return true;
}

static bool names_itself(const Code *code) {
    for (ssize_t i = 0; i < tuple_length(code->names); i++) {
        if (same(tuple_items(code->names)[i], code->qualified_name)) return true;
    }
    return false;
}

// A closure is a new function each time, but its code is likely to be the same. That guess is made only where the call
// is repeated, by a loop or by recursion.
static Routine *guess_routine(Builder *b, Ref function) {
    Ref code = fixed_if_known(b, function, FIELD(Function, code));
    if (code && !is_empty(literal_of(b, code))) return as_code(literal_of(b, code))->routine;
    bool guesses = records_callee(b->ip) && may_guess(b) && (b->loop_depth > 0 || names_itself(b->routine->code));
    return guesses ? routine_with_serial((uint32_t)b->ip->number) : NULL;
}

static void begin_with_operand(Builder *b, Call *call) {
    Ref function = guard_type(b, operand_value(b, *call->callee), &function_type);
    Routine *guess = guess_routine(b, function);
    if (guess && guess->plain_argument_count == call->count && shares_home(b, guess->code) &&
        may_inline(b, guess, false)) {
        guard(b, IF_EQUAL, load_fixed(b, function, FIELD(Function, code)), ADDRESS(b, guess->code));
        call->routine = guess;
        return;
    }
    guard(b, IF_NOT_EQUAL, routine_of_function(b, function), word(b, 0));
}

// `function` is the callee if it is a constant, or else VALUE_EMPTY.
static bool call_begin(Builder *b, Call *call, Value function) {
    if (is_empty(function)) {
        begin_with_operand(b, call);
    } else {
        if (!call->callee) call->callee = call_constant(call, literal(b, function));
        if (!begin_with_constant(b, call, as_function(function))) return false;
    }
    if (!call->routine) prepare_call(b);
    return true;
}

static void call_finish(Builder *b, Call *call) {
    if (call->routine) {
        inline_call(b, call);
        return;
    }
    Ref callee = LOAD(b, thread_pointer(b), Thread, frames.top), function = operand_take(b, call->callee);
    Ref routine =
        call->function ? ADDRESS(b, as_code(call->function->code)->routine) : routine_of_function(b, function);
    store_unshared(b, callee, FIELD(Frame, function), function);
    for (int i = 0; i < call->count; i++) {
        store_unshared(b, callee, register_offset(i), sizeof(Value), operand_take(b, call->arguments[i]));
    }
    Ref entry = load_afresh(b, routine, FIELD(Routine, call_entry));
    Ref result = call_prepared(b, NODE_CALL_ROUTINE, entry, REFS(callee, word(b, call->count)));
    take_result(b, result, call->completion, false);
    complete_call(b, call->completion);
}

static bool make_call(Builder *b, Call *call, Value function) {
    if (!call_begin(b, call, function)) return false;
    call_finish(b, call);
    return true;
}

// Kinds of callee

void call_operand(Builder *b, Operand *function, Operand *self) {
    Call call = {function, {self}, self != NULL};
    add_listed_arguments(b, &call);
    make_call(b, &call, VALUE_EMPTY);
}

// The __exit__ of the class that was last seen by the `with` whose bound method is in the slot; or VALUE_EMPTY.
static Value guess_closer(Builder *b, int slot) {
    const Routine *routine = b->scope->routine;
    const Instruction *entering = NULL;
    for (const Site *site = routine->sites; site < b->site; site++) {
        const Instruction *ip = instruction_of(b->scope, site);
        if (ip->operation == DO_ENTER_WITH && slot_of_register(b, ip->b) == slot) entering = ip;
    }
    Type *type = entering && may_guess(b) ? type_with_version((uint32_t)entering->number) : NULL;
    Value closer = type ? type_lookup(type, NAME(__exit__)) : VALUE_EMPTY;
    return !is_empty(closer) && is_function(closer) && depend_on_type(b, type) ? closer : VALUE_EMPTY;
}

void call_bound_operand(Builder *b, Operand *method, Operand *first) {
    Ref bound = boxed(b, guard_type(b, operand_value(b, *method), &bound_method_type));
    Ref function = known_as(b, load_fixed(b, bound, FIELD(BoundMethod, function)), MAY_BE_PRESENT);
    Value closer = first ? guess_closer(b, method->slot) : VALUE_EMPTY;
    if (!is_empty(closer)) guard(b, IF_EQUAL, function, literal(b, closer));
    Call call = {0};
    call.callee = call_constant(&call, is_empty(closer) ? function : literal(b, closer));
    Ref self = known_as(b, load_fixed(b, bound, FIELD(BoundMethod, self)), MAY_BE_PRESENT);
    call.arguments[call.count++] = call_constant(&call, self);
    if (first) call.arguments[call.count++] = first;
    add_listed_arguments(b, &call);
    if (is_empty(closer) || !make_call(b, &call, closer)) make_call(b, &call, VALUE_EMPTY);
}

bool call_special(Builder *b, Value function, Completion completion, Operand *const *operands, int count) {
    Call call = {.count = count, .completion = completion};
    memcpy((void *)call.arguments, (const void *)operands, (size_t)count * sizeof(Operand *));
    return make_call(b, &call, function);
}

// Leaves a value in a register, where its completion will look for it, and gives that slot.
static Operand leave_waiting(Builder *b, const Call *call, int index, Slot value) {
    register_write(b, index, value);
    if (!call->routine) slot_count(b, slot_of_register(b, index));
    return register_operand(b, index, false);
}

bool call_operator(Builder *b, Value function, bool is_reflected) {
    Operand waiting[2];
    Call call = {.arguments = {&waiting[is_reflected], &waiting[!is_reflected]}, 2, .completion = COMPLETES_OPERATOR};
    if (!call_begin(b, &call, function)) return false;
    Slot first = operand_move(b, &b->left), second = operand_move(b, &b->right);
    waiting[LEFT] = leave_waiting(b, &call, b->ip->d, first);
    waiting[RIGHT] = leave_waiting(b, &call, b->ip->d + 1, second);
    call_finish(b, &call);
    return true;
}

bool call_item_setter(Builder *b, Value function) {
    Operand waiting[STORE_OPERAND_COUNT];
    Call call = {.arguments = {&waiting[STORED_IN], &waiting[STORED_AT], &waiting[STORED_VALUE]},
                 STORE_OPERAND_COUNT,
                 .completion = COMPLETES_STORE};
    if (!call_begin(b, &call, function)) return false;
    Slot value = operand_move(b, &b->third), container = operand_move(b, &b->left), key = operand_move(b, &b->right);
    waiting[STORED_VALUE] = leave_waiting(b, &call, b->ip->a + STORED_VALUE, value);
    waiting[STORED_IN] = leave_waiting(b, &call, b->ip->a + STORED_IN, container);
    waiting[STORED_AT] = leave_waiting(b, &call, b->ip->a + STORED_AT, key);
    call_finish(b, &call);
    return true;
}

// Classes

static bool find_blueprint(Type *type, Blueprint *blueprint) {
    bool is_shaped = type->flags & TYPE_SHAPED;
    size_t size = is_shaped ? type->table->instance_size : (size_t)type->basic_size;
    size_t field_count = ((size_t)type->basic_size - sizeof(Object)) / sizeof(Value);
    *blueprint = (Blueprint){type, is_shaped ? type->table->root_shape : SHAPE_DICT, (uint16_t)size,
                             is_shaped ? SPACE_SHAPED : SPACE_COLLECTED, (uint8_t)field_count};
    return type->table->dispose == instance_dispose && (type->flags & TYPE_COLLECTED) && size > 0 &&
           size + SPACE_SHAPED * sizeof(Value) <= HEAP_LARGEST_SMALL && field_count <= MOST_FIELDS;
}

// These two give VALUE_EMPTY if memory ran out, so that the interpreter can try again and raise.
static Value try_instance_new(Type *type) { return empty_if_failed(instance_new(current_thread, type)); }

static Value try_exception_new(Value type, const Value *values, size_t count) {
    return empty_if_failed(exception_create(current_thread, type, values, count, VALUE_EMPTY));
}

// Whether calling the class makes an exception with nothing but its arguments, and then runs its __init__. One that
// memory runs out for is destroyed half made, which within a leaf must run no __del__.
static bool is_plain_exception_class(const Type *type) {
    return type->table->create == exception_create && type->header.type == &type_type && !type->table->finalize &&
           !(type->flags & (TYPE_NOT_INSTANTIABLE | TYPE_FOREIGN_LAYOUT));
}

static Slot new_exception(Builder *b, Type *type) {
    Ref vector = lend_arguments(b);
    Ref exception = call_leaf(b, try_exception_new, REFS(ADDRESS(b, type), vector, word(b, b->listed_count)));
    guard_outcome(b, EXIT_PLANNED, exception, VALUE_EMPTY);
    return counted(known_to_satisfy(b, exception, facts_of_object(type)));
}

// This is a guard, and must be the last.
static Slot new_instance(Builder *b, Type *type, bool may_be_virtual) {
    Blueprint blueprint;
    if (is_plain_exception_class(type)) return new_exception(b, type);
    if (!find_blueprint(type, &blueprint)) {
        Ref instance = call_leaf(b, try_instance_new, REFS(ADDRESS(b, type)));
        guard_outcome(b, EXIT_PLANNED, instance, VALUE_EMPTY);
        return counted(known_to_satisfy(b, instance, facts_of_object(type)));
    }
    reserve_virtual(b);
    Slot fields[MOST_FIELDS];
    for (int i = 0; i < blueprint.field_count; i++) fields[i] = borrowed(literal(b, VALUE_EMPTY));
    Ref instance = virtual_new(b, blueprint, fields);
    return counted(may_be_virtual ? instance : boxed(b, instance));
}

bool call_class(Builder *b, Type *type, Call *call) {
    bool is_exception = is_plain_exception_class(type) && is_empty(call->names);
    if (is_exception && type->table->initialize == exception_initialize) {
        b->result = new_exception(b, type);
        return true;
    }
    Value initializer = is_exception ? type_lookup(type, NAME(__init__)) : plain_initializer_of(value_of(type));
    if (!is_empty(initializer) && !is_function(initializer)) return false;
    Operand instance;
    if (is_empty(initializer) || !depend_on_type(b, type->header.type) || !insert_first(call, &instance)) return false;
    call->callee = NULL;
    call->completion = COMPLETES_INITIALIZER;
    if (!call_begin(b, call, initializer)) return false;
    Slot made = new_instance(b, type, call->routine);
    if (instruction_family(b->ip) != DO_CALL) operand_drop(b, &b->left);
    instance = leave_waiting(b, call, b->ip->d, made);
    call_finish(b, call);
    return true;
}

// Constants

// Takes a bound method apart, if it is a constant or has not been made.
static void open_bound_method(Builder *b, Call *call) {
    Ref method = operand_value(b, *call->callee), function, self;
    Value known = literal_of(b, method);
    if (is_virtual(b, method) && known_type(b, method) == &bound_method_type) {
        function = field_read(b, method, offsetof(BoundMethod, function), MAY_BE_PRESENT);
        self = field_read(b, method, offsetof(BoundMethod, self), MAY_BE_PRESENT);
    } else if (!is_empty(known) && is_bound_method(known) && is_function(AS(BoundMethod, known)->function)) {
        function = literal(b, AS(BoundMethod, known)->function);
        self = literal(b, AS(BoundMethod, known)->self);
    } else {
        return;
    }
    if (insert_first(call, call_constant(call, self))) call->callee = call_constant(call, function);
}

bool lower_known_call(Builder *b) {
    Call call = {&b->left};
    if (instruction_family(b->ip) != DO_CALL) {
        bool has_method = kinds_of(b, left(b)) != MAY_BE_EMPTY;
        *(has_method ? &call.arguments[call.count++] : &call.callee) = &b->right;
    }
    add_listed_arguments(b, &call);
    open_bound_method(b, &call);
    Value callee = literal_of(b, operand_value(b, *call.callee));
    if (is_empty(callee)) return false;
    if (is_function(callee)) return make_call(b, &call, callee);
    Type *class = is_type(callee) && call.count == b->listed_count ? as_type(callee) : NULL;
    if (class && (class->flags & (TYPE_HEAP | TYPE_EXCEPTION_SUBCLASS)) && depend_on_type(b, class) &&
        call_class(b, class, &call)) {
        return true;
    }
    return lower_builtin(b, callee, &call) || call_native_constant(b, callee, &call);
}

// Special methods that the interpreter has no path for

Value special_function(Builder *b, Ref owner, Value name) {
    Type *type = known_type(b, owner);
    Value found = type && (type->flags & TYPE_HEAP) ? type_lookup(type, name) : VALUE_EMPTY;
    return !is_empty(found) && is_function(found) ? found : VALUE_EMPTY;
}

// The class of an operand, which the code then watches: the known one, or else the one that has this version.
static Type *guess_class(Builder *b, Operand operand, uint32_t version) {
    Type *type = known_type(b, operand_value(b, operand));
    if (!type && may_guess(b)) type = type_with_version(version);
    if (!type || !(type->flags & TYPE_HEAP) || !depend_on_type(b, type)) return NULL;
    guard_type(b, operand_value(b, operand), type);
    return type;
}

static bool lower_unary_method(Builder *b) {
    Value name = b->ip->number == OP_NEGATIVE ? NAME(__neg__) : NAME(__invert__);
    Value function = special_function(b, left(b), name);
    return !is_empty(function) && call_special(b, function, COMPLETES_PLAINLY, OPERANDS(&b->left));
}

// A number knows nothing of a class that is no number, so the class's reflected method is all that there is to try.
static bool lower_reflected_method(Builder *b) {
    const Type *type = known_type(b, right(b));
    if (!type || (kinds_of(b, left(b)) & ~MAY_BE_NUMBER) || type->table->dispose != instance_dispose) return false;
    Value function = special_function(b, right(b), binary_reflected_name(binary_operator(b->ip)));
    return !is_empty(function) && call_operator(b, function, true);
}

bool lower_special_operation(Builder *b) {
    return instruction_family(b->ip) == DO_UNARY ? lower_unary_method(b) : lower_reflected_method(b);
}

// The manager's place on the stack is taken by its bound __exit__.
bool lower_with(Builder *b) {
    b->left = register_operand(b, b->ip->b, true);
    known_as(b, left(b), MAY_BE_PRESENT);
    if (!guess_class(b, b->left, (uint32_t)b->ip->number)) return false;
    Value opener = special_function(b, left(b), NAME(__enter__)), closer = special_function(b, left(b), NAME(__exit__));
    Call call = {.arguments = {&b->left}, 1};
    if (is_empty(opener) || is_empty(closer) || !call_begin(b, &call, opener)) return false;
    reserve_virtual(b);
    Ref exit = virtual_bound_method(b, closer, operand_boxed(b, b->left));
    if (!call.routine) exit = boxed(b, exit);
    register_write(b, b->ip->d, operand_move(b, &b->left));
    register_write(b, b->ip->b, counted(exit));
    b->left = register_operand(b, b->ip->d, true);
    if (!call.routine) slot_flush(b, slot_of_register(b, b->ip->b));
    call_finish(b, &call);
    return true;
}
