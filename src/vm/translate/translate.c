// The translator's driver: one pass over the surveyed bytecode, then the jumps are patched and the
// register code is packed into a Routine with its tables.
#include "vm/translate.h"

#include <stdlib.h>

#include "object/bytes.h"
#include "object/error.h"
#include "vm/tier.h"
#include "vm/translate/rules.h"

// Most translations are small, and would spend much of their time in malloc. They share this, since none runs Python
// code before it is done with it.
static uint64_t usual_room[4096];

static void emitter_free(Emitter *e) {
    if (e->instructions != (char *)usual_room) free(e->instructions);
}

static Value make_room(Thread *t, Emitter *e) {
    enum { SHORTEST_HANDLER_ROW = 4 };
    size_t count = e->code->packed_count, most_emitted = MOST_EMITTED_EACH * count;
    if (most_emitted > INT32_MAX / sizeof(Instruction)) return raise_memory_error(t);
    size_t most_landings = (size_t)bytes_length(e->code->exception_table) / SHORTEST_HANDLER_ROW;
    size_t size = most_emitted * (sizeof(Instruction) + sizeof(Site)) + count * sizeof(Fixup) +
                  most_landings * sizeof(Landing) + (size_t)e->code->unit_count * sizeof(UnitFacts);
    e->instructions = size <= sizeof usual_room ? (char *)usual_room : TRY_ALLOCATE(t, malloc(size));
    e->sites = e->sites_end = (Site *)(e->instructions + most_emitted * sizeof(Instruction));
    e->fixups = e->fixups_end = (Fixup *)(e->sites + most_emitted);
    e->landings = e->landings_end = (Landing *)(e->fixups + count);
    e->units = (UnitFacts *)(e->landings + most_landings);
    return VALUE_NONE;
}

static void read_handlers(Emitter *e) {
    size_t size = (size_t)bytes_length(e->code->exception_table);
    Handler handler;
    for (size_t position = 0; position < size && code_next_handler(e->code, &position, &handler);) {
        *e->landings_end++ = (Landing){handler};
    }
}

// Gives the number of registers.
static Value run_emitter(Thread *t, Emitter *e) {
    TRY(make_room(t, e));
    read_handlers(e);
    // The survey is over before the first fixup is made.
    int deepest =
        bytecode_survey(e->code, e->units, e->landings, (size_t)(e->landings_end - e->landings), (int *)e->fixups);
    if (deepest < 0) return raise_error(t, &system_error_type, "malformed bytecode in %R", e->code->name);
    int64_t registers = (int64_t)e->code->variable_count + deepest;
    if (registers > UINT16_MAX) {
        return raise_error(t, &overflow_error_type, "%R needs over %d variables and temporaries", e->code->name,
                           UINT16_MAX);
    }
    e->tracked_depth = e->fuses ? TRACKED_SLOTS : 0;
    translate_instructions(e);
    if (!e->is_malformed) return small_int(registers);
    if (bytecode_info[e->current.opcode].name) {
        return raise_error(t, &system_error_type, "malformed bytecode in %R", e->code->name);
    }
    return raise_error(t, &system_error_type, "%U:%d: unknown opcode %d", e->code->filename,
                       code_line_at(e->code, e->current.unit), e->current.opcode);
}

static void resolve_jumps(Emitter *e) {
    for (const Fixup *fixup = e->fixups; fixup < e->fixups_end; fixup++) {
        Instruction *jump = instruction_at(e->instructions, fixup->position);
        int32_t distance = (int32_t)(e->units[fixup->target].position - fixup->position);
        *(fixup->is_exit ? &jump->exit : &jump->number) = distance;
    }
    for (Landing *landing = e->landings; landing < e->landings_end; landing++) {
        landing->position = e->units[landing->handler.target].position;
    }
}

static Routine *pack_routine(Emitter *e, size_t registers) {
    Code *code = e->code;
    size_t size = e->position;
    size_t site_count = (size_t)(e->sites_end - e->sites), landing_count = (size_t)(e->landings_end - e->landings);
    size_t sites_size = site_count * sizeof(Site), landings_size = landing_count * sizeof(Landing);
    size_t units_size = e->fuses ? 0 : (size_t)code->unit_count * sizeof(UnitFacts);
    Routine *routine = malloc(sizeof(Routine) + size + sites_size + landings_size + units_size);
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
        .site_count = (uint32_t)site_count,
        .landing_count = (uint32_t)landing_count,
    };
    memcpy(routine->instructions, e->instructions, size);
    routine->sites = memcpy((char *)routine->instructions + size, e->sites, sites_size);
    routine->landings = (Landing *)((char *)routine->sites + sites_size);
    if (landings_size > 0) memcpy(routine->landings, e->landings, landings_size);
    if (!e->fuses) routine->units = memcpy((char *)routine->landings + landings_size, e->units, units_size);
    return routine;
}

Routine *translate(Thread *t, Code *code, bool fuses) {
    __attribute__((cleanup(emitter_free))) Emitter emitter = {.code = code, .fuses = fuses};
    Value registers = run_emitter(t, &emitter);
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
