// The survey follows every path through the bytecode once, so that translation can be a single linear pass
// that knows the stack's depth at each label, and can leave out what nothing reaches.
#include "vm/bytecode.h"

#include <string.h>

typedef struct {
    const Code *code;
    UnitFacts *units;
    int *waiting;  // Labels whose code has not been followed yet.
    size_t waiting_count;
    unsigned deepest;  // A negative depth counts as a huge one.
    bool is_malformed;
} Survey;

int bytecode_first_visible(const Code *code) {
    int unit = 0;
    for (const CodeUnit *next = code->packed; unit < code->unit_count && next->opcode != BC_RESUME; next++) {
        unit = bytecode_next(next->opcode, unit);
    }
    return unit < code->unit_count ? unit : 0;
}

static void index_units(const Code *code, UnitFacts *units) {
    memset(units, 0, (size_t)code->unit_count * sizeof(UnitFacts));
    size_t count = code->packed_count;
    for (uint32_t index = 0; index < count; index++) {
        units->index = index;
        units += 1 + bytecode_info[code->packed[index].opcode].caches;
    }
}

// Notes that control arrives at `unit`, and says whether it is the first time.
ALWAYS_INLINE bool arrive(Survey *survey, int unit, unsigned depth) {
    if (UNLIKELY((size_t)unit >= (size_t)survey->code->unit_count)) {
        survey->is_malformed = true;
        return false;
    }
    UnitFacts *facts = &survey->units[unit];
    if (facts->is_reached) {
        survey->is_malformed |= facts->depth != depth;
        return false;
    }
    facts->is_reached = true;
    facts->depth = (uint16_t)depth;
    survey->deepest = MAX(survey->deepest, depth);
    return true;
}

ALWAYS_INLINE void add_label(Survey *survey, int unit, unsigned depth) {
    if (arrive(survey, unit, depth)) {
        bool is_cache = unit > 0 && survey->units[unit].index == 0;
        survey->is_malformed |= is_cache;
        if (!is_cache) survey->waiting[survey->waiting_count++] = unit;
    }
    if (!survey->is_malformed) survey->units[unit].is_label = true;
}

ALWAYS_INLINE void follow(Survey *survey, int unit) {
    const CodeUnit *packed = &survey->code->packed[survey->units[unit].index];
    unsigned depth = survey->units[unit].depth;
    do {
        Decoded at = bytecode_decode(survey->code, unit, packed);
        // 3.12 does not count the value that a new generator is first sent.
        depth += (unsigned)bytecode_stack_effect(at.opcode, at.argument) + (at.opcode == BC_RETURN_GENERATOR);
        if (!bytecode_info[at.opcode].is_straight) {
            if (bytecode_jumps(at)) add_label(survey, bytecode_destination(at), depth - 2 * (at.opcode == BC_FOR_ITER));
            if (!bytecode_jumps(at) || bytecode_ends_flow(at.opcode)) return;
        }
        unit = at.next;
        packed = at.following;
    } while (arrive(survey, unit, depth));
}

int bytecode_survey(const Code *code, UnitFacts *units, const Landing *landings, size_t landing_count, int *waiting) {
    index_units(code, units);
    Survey survey = {.code = code, .units = units, .waiting = waiting};
    for (size_t i = 0; i < landing_count; i++) {
        const Handler *handler = &landings[i].handler;
        add_label(&survey, handler->target, (unsigned)handler->depth + handler->pushes_offset + 1);
    }
    if (arrive(&survey, 0, 0)) waiting[survey.waiting_count++] = 0;
    while (survey.waiting_count > 0) follow(&survey, waiting[--survey.waiting_count]);
    return survey.is_malformed || survey.deepest > UINT16_MAX ? -1 : (int)survey.deepest;
}
