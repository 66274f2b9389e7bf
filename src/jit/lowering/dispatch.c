// Calls at sites that see several callees. The callee is compared with each of the short ones that have been met there,
// so that those can be inlined: a method by its identity, and a closure by its code.
#include "jit/lowering/lowering.h"
#include "vm/receivers.h"

// A method must be this short, and the site's one in so many times, to be worth its place in the code.
enum { MOST_METHOD_COST = 20, LEAST_SHARE = 12 };

typedef struct {
    Value function;
    int count;
} Candidate;

typedef struct {
    Candidate candidates[MOST_RECEIVERS];  // The commonest first.
    int count;
    int total;  // Of all the sightings.
} Dispatch;

// Methods

// The instruction that filled the current call's slots; or NULL if that was no LOAD_METHOD.
static const Instruction *find_load(const Builder *b) {
    for (const Site *site = b->site; site-- > b->scope->routine->sites;) {
        const Instruction *ip = instruction_of(b->scope, site);
        if (instruction_delivery(ip) != TO_CALL_SLOTS || ip->a != b->ip->d) continue;
        return instruction_family(ip) == DO_LOAD_METHOD ? ip : NULL;
    }
    return NULL;
}

static void add_candidate(Dispatch *dispatch, Value function, int count) {
    Candidate *candidates = dispatch->candidates;
    int index = 0;
    while (index < dispatch->count && !same(candidates[index].function, function)) index++;
    if (index == dispatch->count) candidates[dispatch->count++] = (Candidate){function};
    Candidate moved = {function, candidates[index].count + count};
    for (; index > 0 && candidates[index - 1].count < moved.count; index--) candidates[index] = candidates[index - 1];
    candidates[index] = moved;
}

static bool is_worth_inlining(const Builder *b, Value method) {
    const Routine *routine =
        !is_empty(method) && is_function(method) ? as_code(as_function(method)->code)->routine : NULL;
    return routine && routine != b->scope->routine && routine->plain_argument_count == b->listed_count + 1 &&
           can_inline_within(b, routine, MOST_METHOD_COST);
}

// The code watches each candidate's class, which is what keeps that constant alive.
static Dispatch find_candidates(Builder *b, const Instruction *load, const Receivers *receivers) {
    Value name = tuple_items(b->scope->routine->code->names)[load->number];
    Dispatch dispatch = {.total = receivers->other_count};
    for (int i = 0; i < MOST_RECEIVERS && receivers->versions[i]; i++) {
        dispatch.total += receivers->counts[i];
        Type *type = type_with_version(receivers->versions[i]);
        Value method = type ? type_lookup(type, name) : VALUE_EMPTY;
        if (is_worth_inlining(b, method) && depend_on_type(b, type)) {
            add_candidate(&dispatch, method, receivers->counts[i]);
        }
    }
    return dispatch;
}

static int coverage_of(const Dispatch *dispatch) {
    int covered = 0;
    for (int i = 0; i < dispatch->count; i++) covered += dispatch->candidates[i].count;
    return covered;
}

// Ends the path on which the call has just been lowered, and takes up the other with the same operands.
static void go_on_otherwise(Builder *b, const Arrival *otherwise) {
    if (b->is_reachable) deliver(b);
    if (b->is_reachable) go_to(b, next_of(b->ip));
    if (!otherwise) return;
    resume(b, otherwise);
    begin_site(b, otherwise->origin);
    read_operands(b, instruction_sources(b->ip));
    read_listed(b);
}

static void call_if_same(Builder *b, Value function) {
    const Arrival *otherwise = split(b, IF_NOT_EQUAL, left(b), literal(b, function));
    if (b->is_reachable) {
        slot_at(b, b->left.slot)->value = literal(b, function);
        if (!lower_known_call(b)) call_operand(b, &b->left, &b->right);
    }
    go_on_otherwise(b, otherwise);
}

// Closures

static void call_if_of_code(Builder *b, Code *code) {
    Ref function = left(b), wanted = literal(b, value_of(code));
    depend_on(b, code);
    const Arrival *otherwise = split(b, IF_NOT_EQUAL, load_fixed(b, function, FIELD(Function, code)), wanted);
    if (b->is_reachable) {
        note_fixed(b, function, FIELD(Function, code), wanted);
        call_operand(b, &b->left, NULL);
    }
    go_on_otherwise(b, otherwise);
}

static Routine *short_routine(const Builder *b, uint32_t serial) {
    Routine *routine = routine_with_serial(serial);
    bool suits = routine && routine->plain_argument_count == b->listed_count && shares_home(b, routine->code);
    return suits && can_inline_within(b, routine, MOST_METHOD_COST) ? routine : NULL;
}

// The guess of one callee has failed, and its exit has noted the others. The next guess is that there are no more.
static bool dispatch_by_code(Builder *b) {
    const Receivers *others = !may_guess(b) && may_guess_again(b) ? receivers_of(b->ip) : NULL;
    Routine *routines[MOST_RECEIVERS + 1] = {short_routine(b, (uint32_t)b->ip->number)};
    if (!others || others->other_count > 0 || !routines[0]) return false;
    int count = 1;
    for (; count <= MOST_RECEIVERS && others->versions[count - 1]; count++) {
        routines[count] = short_routine(b, others->versions[count - 1]);
        if (!routines[count]) return false;
    }
    guard_type(b, left(b), &function_type);
    for (int i = 0; i < count && b->is_reachable; i++) call_if_of_code(b, routines[i]->code);
    if (b->is_reachable) leave(b, EXIT_SURPRISED);
    return true;
}

bool lower_dispatch(Builder *b) {
    if (records_callee(b->ip) && instruction_family(b->ip) == DO_CALL) return dispatch_by_code(b);
    if (!calls_method_plainly(b->ip)) return false;
    const Instruction *load = may_guess_again(b) && is_empty(literal_of(b, left(b))) ? find_load(b) : NULL;
    const Receivers *receivers = load ? receivers_of(load) : NULL;
    if (!receivers) return false;
    Dispatch dispatch = find_candidates(b, load, receivers);
    bool is_complete = may_guess(b) && dispatch.count > 0 && coverage_of(&dispatch) == dispatch.total;
    while (!is_complete && dispatch.count > 0 &&
           dispatch.candidates[dispatch.count - 1].count * LEAST_SHARE < dispatch.total) {
        dispatch.count--;
    }
    if (dispatch.count == 0) return false;
    // The paths will meet again with the frames as a real call leaves them, so that is seen to once for all.
    if (!is_complete) prepare_call(b);
    for (int i = 0; i < dispatch.count && b->is_reachable; i++) call_if_same(b, dispatch.candidates[i].function);
    if (is_complete && b->is_reachable) leave(b, EXIT_SURPRISED);
    return !b->is_reachable;
}
