#include "jit/flow.h"

#include "jit/lessons.h"

Instruction *jump_target_of(const Instruction *ip) {
    Operation family = instruction_family(ip);
    if (family == DO_FOR_ITER) return is_loop_copy(ip) ? loop_header_of(ip) : instruction_at(ip, ip->exit);
    return strchr(operation_facts[family].listing, '@') ? instruction_at(ip, ip->number) : NULL;
}

// A suspension counts as going on, since that is where the frame is resumed.
static bool goes_on(const Instruction *ip) {
    switch (ip->operation) {
        case DO_JUMP:
        case DO_LOOP:
        case DO_RETURN:
        case DO_RETURN_CONSTANT:
        case DO_RERAISE:
        case DO_RAISE_VARARGS: return false;
        default: return !is_loop_copy(ip);
    }
}

// Gives the site of `target` if that lies behind and is newly reached; or else the end.
static size_t add_edge(Flow *flow, const Routine *routine, size_t from, const Instruction *target) {
    size_t to = (size_t)(routine_site(routine, target) - routine->sites);
    bool is_new = !flow->is_reached[to];
    flow->is_reached[to] = true;
    if (to <= from) flow->loop_ends[to] = (uint16_t)MAX(flow->loop_ends[to], from + 1);
    return to <= from && is_new ? to : routine->site_count;
}

// Sweeps forward from `first`, and gives the earliest site that a jump backwards has newly reached; or else the end.
static size_t sweep(Flow *flow, const Routine *routine, size_t first) {
    size_t earliest = routine->site_count;
    for (size_t i = first; i < routine->site_count; i++) {
        if (!flow->is_reached[i]) continue;
        const Instruction *ip = routine_instruction(routine, routine->sites[i].position), *jump = jump_target_of(ip);
        const Landing *landing = flow->has_handlers ? routine_landing(routine, routine->sites[i].unit) : NULL;
        flow->is_reached[i + 1] |= goes_on(ip);
        size_t jumped_to = jump ? add_edge(flow, routine, i, jump) : earliest;
        size_t caught_at =
            landing ? add_edge(flow, routine, i, routine_instruction(routine, landing->position)) : earliest;
        earliest = MIN(earliest, MIN(jumped_to, caught_at));
    }
    return earliest;
}

bool find_flow(Flow *flow, const Routine *routine, const Site *entry, Arena *arena) {
    size_t count = routine->site_count, first = (size_t)(entry - routine->sites);
    uint16_t *ends = ARENA_ARRAY(arena, uint16_t, count);
    bool *is_reached = ARENA_ARRAY(arena, bool, count + 1);
    if (!ends || !is_reached) return false;
    is_reached[first] = true;
    *flow = (Flow){is_reached, ends, routine->jit && routine->jit->meets_exceptions};
    while (first < count) first = sweep(flow, routine, first);
    // A loop that starts within another is made to lie within it. `while` has two headers, if it has a `continue`.
    for (size_t header = count; header-- > 0;) {
        for (size_t inner = header + 1; inner < ends[header]; inner++) ends[header] = MAX(ends[header], ends[inner]);
    }
    return true;
}
