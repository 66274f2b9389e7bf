// The survey follows every path through the bytecode once, so that translation can be a single linear pass
// that knows the stack's depth at each label, and can leave out what nothing reaches.
#include "vm/bytecode.h"

#include "base/vector.h"
#include "object/error.h"

typedef struct {
    const Code *code;
    UnitFacts *units;
    VECTOR(int) waiting;  // Labels whose code has not been followed yet.
    int deepest;
    bool is_malformed, lacks_memory;
} Survey;

int bytecode_first_visible(const Code *code) {
    int unit = 0;
    for (const CodeUnit *next = code->packed; unit < code->unit_count && next->opcode != BC_RESUME; next++) {
        unit = bytecode_next(next->opcode, unit);
    }
    return unit < code->unit_count ? unit : 0;
}

// Notes that control arrives at `unit`, and says whether it is the first time.
static bool arrive(Survey *survey, int unit, int depth) {
    if (unit < 0 || unit >= survey->code->unit_count || depth < 0 || depth > UINT16_MAX) {
        survey->is_malformed = true;
        return false;
    }
    UnitFacts *facts = &survey->units[unit];
    if (facts->depth != UNREACHED) {
        survey->is_malformed |= facts->depth != depth;
        return false;
    }
    facts->depth = depth;
    survey->deepest = MAX(survey->deepest, depth);
    return true;
}

static void add_label(Survey *survey, int unit, int depth) {
    if (arrive(survey, unit, depth) && !vector_push(&survey->waiting, unit)) survey->lacks_memory = true;
    if (!survey->is_malformed) survey->units[unit].is_label = true;
}

static void follow(Survey *survey, int unit) {
    for (int depth = survey->units[unit].depth;;) {
        Decoded instruction = bytecode_decode(survey->code, unit);
        if (!bytecode_info[instruction.opcode].name) return;
        // 3.12 does not count the value that a new generator is first sent.
        bool starts_generator = instruction.opcode == BC_RETURN_GENERATOR;
        depth += starts_generator ? 1 : bytecode_stack_effect(instruction.opcode, instruction.argument);
        if (bytecode_jumps(instruction)) {
            add_label(survey, bytecode_destination(instruction), instruction.opcode == BC_FOR_ITER ? depth - 2 : depth);
        }
        unit = instruction.next;
        if (bytecode_ends_flow(instruction.opcode) || !arrive(survey, unit, depth)) return;
    }
}

Value bytecode_survey(Thread *t, const Code *code, UnitFacts *units) {
    for (ssize_t unit = 0; unit < code->unit_count; unit++) units[unit] = (UnitFacts){.depth = UNREACHED};
    Survey survey = {.code = code, .units = units};
    Handler handler;
    for (size_t position = 0; code_next_handler(code, &position, &handler);) {
        add_label(&survey, handler.target, handler.depth + handler.pushes_offset + 1);
    }
    if (arrive(&survey, 0, 0)) follow(&survey, 0);
    while (survey.waiting.count > 0) follow(&survey, vector_pop(&survey.waiting));
    vector_free(&survey.waiting);

    if (survey.lacks_memory) return raise_memory_error(t);
    if (survey.is_malformed) return raise_error(t, &system_error_type, "malformed bytecode in %R", code->name);
    return small_int(survey.deepest);
}
