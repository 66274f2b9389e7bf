// Inlining, and returning. An inlined call is a new scope, which the walk goes through there and then. Each of its
// returns completes the caller's instruction for itself, so a result that is a constant decides the caller's branch.
#include "jit/lowering/lowering.h"

// What is worth inlining. An instruction that calls out costs more, since it makes the frames real after all.
enum { CALL_COST = 5, MOST_COST = 32, MOST_COST_WITH_LOOP = 64, MOST_COST_IN_LOOP = 160 };

static int cost_of(const Instruction *ip) {
    Operation family = instruction_family(ip);
    if (instruction_has_paths(ip) && ip->operation == family) return 0;
    bool calls =
        family == DO_CALL || family == DO_CALL_METHOD || family == DO_CALL_SLOTS || family == DO_CALL_UNPACKING;
    return calls || family >= DO_FIRST_GENERAL || is_widest_path(ip) ? CALL_COST : 1;
}

// Negative if it has been found to need a frame of its own at its end. A call ends where a generator starts.
static int cost_of_routine(const Routine *routine, bool is_generator, bool is_recursion, int limit) {
    int cost = 0;
    bool is_in_handlers = false;
    for (const Site *site = routine->sites; site < routine->sites + routine->site_count && cost <= limit; site++) {
        const Instruction *ip = routine_instruction(routine, site->position);
        bool returns = ip->operation == DO_RETURN || ip->operation == DO_RETURN_CONSTANT;
        if (returns && routine->jit && lesson_for(routine, site)->surprises) return -1;
        // The handlers come last, and are seldom compiled.
        is_in_handlers |= ip->operation == DO_PUSH_EXC_INFO;
        if (is_in_handlers) continue;
        if (ip->operation == DO_START_GENERATOR && !is_generator) {
            return can_start_in_line(routine) ? cost + CALL_COST : -1;
        }
        // A function with a loop of its own spends little of its time being called.
        if (is_loop_edge(ip) && !is_generator && !is_recursion) limit = MIN(limit, MOST_COST_WITH_LOOP);
        cost += cost_of(ip);
    }
    return cost <= limit ? cost : -1;
}

// A function is inlined into itself once, and only directly.
static bool has_room_for(const Builder *b, const Routine *routine) {
    if (routine == b->routine && b->scope->parent && !(routine->code->flags & CODE_SUSPENDS)) return false;
    size_t room = routine->frame_size;
    for (const Scope *scope = b->scope; scope->parent; scope = scope->parent) {
        if (scope->routine == routine) return false;
        room += scope->routine->frame_size;
    }
    return b->scope->depth + 1 < MOST_DEPTH && room <= INLINED_FRAMES_ROOM;
}

// Negative if it cannot be inlined here within `limit`.
static int cost_of_inlining(const Builder *b, const Routine *routine, bool is_generator, int limit) {
    int flags = routine->code->flags;
    if (!(flags & CODE_OPTIMIZED) || (is_generator && !(flags & CODE_SUSPENDS))) return -1;
    if (!b->may_watch || routine->site_count > 2U * MOST_COST_IN_LOOP || !has_room_for(b, routine)) return -1;
    return cost_of_routine(routine, is_generator, routine == b->routine, MIN(limit, b->inlining_budget));
}

bool can_inline_within(const Builder *b, const Routine *routine, int limit) {
    return cost_of_inlining(b, routine, false, limit) >= 0;
}

bool may_inline(Builder *b, Routine *routine, bool is_generator) {
    bool repeats = b->loop_depth > 0 || is_generator || routine == b->routine;
    int cost = cost_of_inlining(b, routine, is_generator, repeats ? MOST_COST_IN_LOOP : MOST_COST);
    if (cost < 0 || !record_of(routine)) return false;
    b->inlining_budget -= cost;
    return true;
}

bool shares_home(const Builder *b, const Code *code) {
    return !is_empty(b->scope->globals) && same(code->home_globals, b->scope->globals) &&
           same(code->home_builtins, b->scope->builtins);
}

// Scopes

Scope *scope_enter(Builder *b, Routine *routine, Completion completion, const Function *function) {
    enum { KEY_SPREAD = 1000003 };
    Scope *parent = b->scope, *scope = ARENA_NEW(&b->pass_arena, Scope);
    Arrival **arrivals = ARENA_ARRAY(&b->pass_arena, Arrival *, routine->site_count);
    Inlining inlining = {routine, b->ip, (uint16_t)parent->inlining, (uint8_t)(parent->depth + 1), completion};
    Flow flow;
    if (!scope || !arrivals || !find_flow(&flow, routine, routine->sites, &b->pass_arena) ||
        !vector_push(&b->graph.exits.inlinings, inlining)) {
        b->graph.lacks_memory = true;
        b->is_reachable = false;
        return NULL;
    }
    int size = slot_count_of(routine);
    *scope = (Scope){
        .parent = parent,
        .routine = routine,
        .depth = inlining.depth,
        .inlining = (int)b->graph.exits.inlinings.count - 1,
        .key = (parent->key * KEY_SPREAD + b->site->position + 1) * KEY_SPREAD,
        .first_slot = parent->slot_end,
        .slot_end = parent->slot_end + size,
        .frame_offset = frame_end_offset(parent),
        .is_generator = resumes_generator(completion),
        .globals = function ? function->globals : parent->globals,
        .builtins = function ? function->builtins : parent->builtins,
        .call = b->site,
        .completion = completion,
        .flow = flow,
        .arrivals = arrivals,
    };
    Slot *first = slot_at(b, scope->first_slot);
    memmove(first + size, first, (size_t)(b->state.slot_count - scope->first_slot) * sizeof(Slot));
    memset(first, 0, (size_t)size * sizeof(Slot));
    b->state.slot_count += size;
    b->scope = scope;
    depend_on(b, routine->code);
    depend_on(b, &jit_recursion_reserve);
    return scope;
}

void scope_walk(Builder *b, Scope *scope) {
    walk_scope(b);
    b->scope = scope->parent;
    begin_site(b, scope->call);
    b->is_reachable = false;
}

Scope *scope_leave(Builder *b) {
    Scope *scope = b->scope;
    int dying_count = b->state.slot_count - scope->slot_end;
    memmove(slot_at(b, scope->first_slot), slot_at(b, scope->slot_end), (size_t)dying_count * sizeof(Slot));
    b->state.slot_count = scope->first_slot + dying_count;
    b->scope = scope->parent;
    begin_site(b, scope->call);
    read_operands(b, READS_NOTHING);
    return scope;
}

void complete_call(Builder *b, Completion completion) {
    int waiting = slot_of_register(b, completion == COMPLETES_STORE ? b->ip->a : b->ip->d);
    for (int i = 0; completion == COMPLETES_STORE && i < STORE_OPERAND_COUNT; i++) {
        let_go(b, slot_remove(b, waiting + i));
    }
    bool reduces = reduces_generator(completion);
    if (completion == COMPLETES_INITIALIZER || reduces) b->result = slot_remove(b, waiting);
    if (completion == COMPLETES_OPERATOR) let_go(b, slot_remove(b, waiting));
    if (completion == COMPLETES_OPERATOR || reduces) let_go(b, slot_remove(b, waiting + 1));
}

void finish_inlined_call(Builder *b, Completion completion) {
    complete_call(b, completion);
    deliver(b);
    if (b->is_reachable) go_to(b, next_of(b->ip));
}

void scope_deliver(Builder *b, Slot result) {
    Scope *scope = scope_leave(b);
    b->result = result;
    finish_inlined_call(b, scope->completion);
    b->scope = scope;
}

void inline_call(Builder *b, Call *call) {
    Slot function = operand_move(b, call->callee), arguments[MOST_LAID_OUT_ARGUMENTS];
    for (int i = 0; i < call->count; i++) arguments[i] = operand_move(b, call->arguments[i]);
    drop_operands(b);
    Scope *scope = scope_enter(b, call->routine, call->completion, call->function);
    if (!scope) return;
    *slot_at(b, scope->first_slot) = function;
    for (int i = 0; i < (int)call->routine->variable_count; i++) {
        *slot_at(b, slot_of_register(b, i)) = i < call->count ? arguments[i] : borrowed(literal(b, VALUE_EMPTY));
    }
    begin_site(b, call->routine->sites);
    release_dying(b, b->ip);
    scope_walk(b, scope);
}

// Returns

void add_return(Builder *b, Ref result, Ref released) {
    graph_append(&b->graph, (Node){NODE_RETURN, .inputs = {result, released}});
    b->is_reachable = false;
}

static void let_go_of_slot(Builder *b, int index) {
    if (slot_is_live(slot_at(b, index)) && (slot_facts(b, index).kinds & MAY_BE_OBJECT)) {
        let_go(b, slot_remove(b, index));
    }
    *slot_at(b, index) = (Slot){0};
}

static void let_go_of_variables(Builder *b) {
    for (int i = 0; i < (int)b->scope->routine->variable_count; i++) let_go_of_slot(b, slot_of_register(b, i));
}

static bool is_linked(const Builder *b) { return b->state.linked_count > b->scope->depth; }

// The result inherits a variable's count if it can.
static Ref take_for_caller(Builder *b, Operand *result) {
    Ref value = operand_boxed(b, *result);
    if (operand_move(b, result).holding == HELD_COUNTED) return value;
    for (int i = 0; i < (int)b->scope->routine->variable_count; i++) {
        const Slot *slot = slot_at(b, slot_of_register(b, i));
        if (slot->value == value && slot->holding == HELD_COUNTED) return slot_remove(b, slot_of_register(b, i)).value;
    }
    add_retain(b, value);
    return value;
}

// A finaliser's frame would go where an unpushed one lies, so all is read from that before anything is released.
static void return_from_outermost(Builder *b, Operand *result) {
    bool was_linked = is_linked(b);
    Ref value = take_for_caller(b, result), function = slot_remove(b, b->scope->first_slot).value;
    if (was_linked) unlink_frame(b);
    let_go_of_variables(b);
    if (was_linked) let_go(b, counted(function));
    release_dying_plainly(b);
    if (was_linked) store_unshared(b, thread_pointer(b), FIELD(Thread, frames.top), frame_address(b, b->scope));
    add_return(b, value, was_linked ? ADDRESS(b, b->scope->routine->code) : function);
}

static void guard_completion(Builder *b, Operand result) {
    Ref value = operand_value(b, result);
    bool is_unmade = is_phantom(b, value) || is_double(b, value);
    if (b->scope->completion == COMPLETES_INITIALIZER) guard(b, IF_EQUAL, boxed(b, value), literal(b, VALUE_NONE));
    if (b->scope->completion == COMPLETES_TRUTH) guard_type(b, value, &bool_type);
    if (b->scope->completion == COMPLETES_OPERATOR && !is_unmade) {
        guard(b, IF_NOT_EQUAL, value, literal(b, VALUE_NOT_IMPLEMENTED));
    }
}

// A function that is not watched may have been given other code meanwhile, and then this is the code's last reference.
static void return_from_inlined(Builder *b, Operand *result) {
    const Scope *scope = b->scope;
    guard_completion(b, *result);
    Slot value = operand_move(b, result);
    bool keeps_its_code = !is_empty(literal_of(b, slot_read(b, scope->first_slot)));
    let_go_of_variables(b);
    let_go_of_slot(b, scope->first_slot);
    if (is_linked(b)) {
        Ref frame = frame_address(b, scope);
        unlink_frame(b);
        STORE(b, thread_pointer(b), Thread, frames.top, frame);
        Code *code = scope->routine->code;
        let_go(b, counted(keeps_its_code ? literal(b, value_of(code)) : ADDRESS(b, code)));
    }
    scope_deliver(b, value);
}

// One that has caught an exception has a frame object.
static void return_if_frame_has_traits(Builder *b, Operand result) {
    Ref traits = load_afresh(b, frame_address(b, b->scope), FIELD(Frame, traits));
    Arrival *unusual = split(b, IF_NOT_EQUAL, traits, word(b, 0)), *usual = arrival_new(b, b->graph.current);
    if (!unusual || !usual) return;
    resume_aside(b, unusual);
    return_with_extras(b, &result);
    resume(b, usual);
}

// A frame that has traits needs more done at its end, which the interpreter sees to.
void lower_return(Builder *b, Operand result) {
    if (b->scope->is_generator) {
        lower_generator_return(b, &result);
        return;
    }
    if (is_linked(b) && !b->scope->parent && b->scope->flow.has_handlers) {
        return_if_frame_has_traits(b, result);
    } else if (is_linked(b)) {
        Ref traits = load_afresh(b, frame_address(b, b->scope), FIELD(Frame, traits));
        guard_for(b, b->scope->parent ? EXIT_SURPRISED : EXIT_PLANNED, IF_EQUAL, traits, word(b, 0));
    }
    (b->scope->parent ? return_from_inlined : return_from_outermost)(b, &result);
}
