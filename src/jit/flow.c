#include "jit/flow.h"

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

// Sweeps forward from `first`, and gives the earliest site that a jump backwards has newly reached; or else the end.
static size_t sweep(const Routine *routine, size_t first, bool *is_reached, uint16_t *ends) {
    size_t earliest = routine->site_count;
    for (size_t i = first; i < routine->site_count; i++) {
        if (!is_reached[i]) continue;
        const Instruction *ip = routine_instruction(routine, routine->sites[i].position), *jump = jump_target_of(ip);
        is_reached[i + 1] |= goes_on(ip);
        if (!jump) continue;
        size_t target = (size_t)(routine_site(routine, jump) - routine->sites);
        if (target <= i) ends[target] = (uint16_t)MAX(ends[target], i + 1);
        if (target <= i && !is_reached[target]) earliest = MIN(earliest, target);
        is_reached[target] = true;
    }
    return earliest;
}

bool find_flow(Flow *flow, const Routine *routine, const Site *entry, Arena *arena) {
    size_t count = routine->site_count, first = (size_t)(entry - routine->sites);
    uint16_t *ends = ARENA_ARRAY(arena, uint16_t, count);
    bool *is_reached = ARENA_ARRAY(arena, bool, count + 1);
    if (!ends || !is_reached) return false;
    is_reached[first] = true;
    while (first < count) first = sweep(routine, first, is_reached, ends);
    // A loop that starts within another is made to lie within it. `while` has two headers, if it has a `continue`.
    for (size_t header = count; header-- > 0;) {
        for (size_t inner = header + 1; inner < ends[header]; inner++) ends[header] = MAX(ends[header], ends[inner]);
    }
    *flow = (Flow){is_reached, ends};
    return true;
}
