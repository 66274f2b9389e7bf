// The translator's driver: one pass over the surveyed bytecode, then the jumps are patched and the
// register code is packed into a Routine with its tables.
#include "vm/translate.h"

#include <stdlib.h>

#include "object/error.h"
#include "vm/tier.h"
#include "vm/translate/rules.h"

static void emitter_free(Emitter *e) {
    free(e->units);
    vector_free(&e->words);
    vector_free(&e->sites);
    vector_free(&e->fixups);
    vector_free(&e->landings);
}

static void read_handlers(Emitter *e) {
    Landing landing = {0};
    for (size_t position = 0; code_next_handler(e->code, &position, &landing.handler);) {
        if (!vector_push(&e->landings, landing)) e->lacks_memory = true;
    }
}

// A handler keeps the slots below its depth, so they must be settled wherever it may be entered from.
// `*landing` is the first handler that does not end before the current instruction.
static void settle_for_handler(Emitter *e, size_t *landing) {
    while (*landing < e->landings.count && e->landings.items[*landing].handler.end <= e->current.unit) ++*landing;
    if (*landing == e->landings.count) return;
    const Handler *handler = &e->landings.items[*landing].handler;
    if (handler->start <= e->current.unit) stack_settle(e, 0, handler->depth);
}

static void begin_instruction(Emitter *e, bool is_fallen_into) {
    UnitFacts *facts = &e->units[e->current.start];
    if (facts->is_label) {
        if (is_fallen_into) {
            emitter_offer_boundary(e);
            stack_settle(e, 0, e->depth);
        }
        stack_reset(e, facts->depth);
    }
    facts->position = emitter_position(e);
    emitter_offer_boundary(e);
}

static void translate_all(Emitter *e) {
    size_t landing = 0;
    bool is_fallen_into = false;
    for (int unit = 0; unit < e->code->unit_count && !e->is_malformed; unit = e->current.next) {
        e->current = bytecode_decode(e->code, unit);
        if (e->units[unit].depth == UNREACHED) continue;
        begin_instruction(e, is_fallen_into);
        settle_for_handler(e, &landing);
        translate_instruction(e);
        // A tracer must be able to stop at each of the bytecode's instructions.
        if (!e->fuses && emitter_position(e) == e->units[unit].position) emit_bare(e, DO_NOTHING);
        is_fallen_into = !bytecode_ends_flow(e->current.opcode);
    }
}

// Gives the number of registers.
static Value run_emitter(Thread *t, Emitter *e) {
    size_t unit_count = (size_t)e->code->unit_count;
    TRY(code_unpack(t, e->code));
    e->units = TRY_ALLOCATE(t, malloc((unit_count + 1) * sizeof(UnitFacts)));
    int64_t registers = e->code->variable_count + small_int_value(TRY(bytecode_survey(t, e->code, e->units)));
    if (registers > UINT16_MAX) {
        return raise_error(t, &overflow_error_type, "%R needs over %d variables and temporaries", e->code->name,
                           UINT16_MAX);
    }
    // Enough for most code, so that the vectors seldom grow.
    e->lacks_memory = !vector_reserve(&e->words, 2 * unit_count + 8) || !vector_reserve(&e->sites, unit_count);
    read_handlers(e);
    translate_all(e);
    if (e->lacks_memory || e->words.count > INT32_MAX / sizeof(uint64_t)) return raise_memory_error(t);
    if (!e->is_malformed) return small_int(registers);
    if (bytecode_info[e->current.opcode].name) {
        return raise_error(t, &system_error_type, "malformed bytecode in %R", e->code->name);
    }
    return raise_error(t, &system_error_type, "%U:%d: unknown opcode %d", e->code->filename,
                       code_line_at(e->code, e->current.unit), e->current.opcode);
}

static void resolve_jumps(Emitter *e) {
    VECTOR_EACH(fixup, &e->fixups) {
        Instruction *jump = instruction_at(e->words.items, fixup->position);
        int32_t distance = (int32_t)(e->units[fixup->target].position - fixup->position);
        *(fixup->is_exit ? &jump->exit : &jump->number) = distance;
    }
    VECTOR_EACH(landing, &e->landings) landing->position = e->units[landing->handler.target].position;
}

static Routine *pack_routine(Emitter *e, size_t registers) {
    Code *code = e->code;
    size_t size = emitter_position(e);
    size_t sites_size = e->sites.count * sizeof(Site), landings_size = e->landings.count * sizeof(Landing);
    Routine *routine = malloc(sizeof(Routine) + size + sites_size + landings_size);
    if (!routine) return NULL;

    bool needs_binding = code->keyword_only_count > 0 || (code->flags & (CODE_VARARGS | CODE_VARKEYWORDS)) ||
                         !(code->flags & CODE_OPTIMIZED);
    *routine = (Routine){
        .code = code,
        .plain_argument_count = needs_binding ? -1 : code->argument_count,
        .variable_count = (uint32_t)code->variable_count,
        .frame_size = (uint32_t)(sizeof(Frame) + registers * sizeof(Value)),
        .countdown = e->fuses ? jit_threshold : INT32_MAX,
        .call_entry = enter_call_slowly,
        .resumption_entry = enter_resumption_slowly,
        .size = (uint32_t)size,
        .site_count = (uint32_t)e->sites.count,
        .landing_count = (uint32_t)e->landings.count,
    };
    memcpy(routine->instructions, e->words.items, size);
    routine->sites = memcpy((char *)routine->instructions + size, e->sites.items, sites_size);
    routine->landings = (Landing *)((char *)routine->sites + sites_size);
    if (landings_size > 0) memcpy(routine->landings, e->landings.items, landings_size);
    if (!e->fuses) {
        routine->units = e->units;
        e->units = NULL;
    }
    return routine;
}

Routine *translate(Thread *t, Code *code, bool fuses) {
    __attribute__((cleanup(emitter_free))) Emitter emitter = {.code = code, .fuses = fuses};
    bool stays_packed = fuses && !code->units;
    Value registers = run_emitter(t, &emitter);
    if (stays_packed) code_repack(code);
    if (is_error(registers)) return NULL;
    resolve_jumps(&emitter);
    Routine *routine = pack_routine(&emitter, (size_t)small_int_value(registers));
    if (!routine) raise_memory_error(t);
    return routine;
}

Value translate_to_boundary(Thread *t, Code *code, uint32_t position, Boundary *boundary) {
    boundary->exists = false;
    __attribute__((cleanup(emitter_free)))
    Emitter emitter = {.code = code, .fuses = true, .boundary = boundary, .boundary_position = position};
    TRY(run_emitter(t, &emitter));
    return VALUE_NONE;
}
