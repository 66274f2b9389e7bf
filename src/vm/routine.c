#include "vm/routine.h"

#include <stdlib.h>

#include "object/str_builder.h"
#include "object/tuple.h"
#include "object/upcalls.h"
#include "vm/monitoring.h"
#include "vm/tier.h"
#include "vm/translate.h"

const OperationFacts operation_facts[OPERATION_COUNT] = {
#define PLAIN(name, words, listing) [DO_##name] = {#name, listing, DO_##name, words},
#define FAMILY(name, words, sources, delivery, listing) PLAIN(name, words, listing)
#define GENERAL(name, function, inputs, outputs) \
    [DO_##name] = {#name, (outputs) == 1 ? "$a = #c from $b (#n)" : "#c from $b (#n)", DO_##name, GENERAL_WORDS},
#include "vm/instructions.def"
#define PATH(family, name, ...) [DO_##family##_##name] = {#family "_" #name, NULL, DO_##family, WORDS_##family},
#include "vm/paths.def"
};

Routine *routine_translate(Thread *t, Code *code) {
    if (is_error(code_wake(t, code))) return NULL;
    code->routine = translate(t, code, true);
    return code->routine;
}

Routine *routine_unfused(Thread *t, Code *code) {
    Routine *fused = routine_of(t, code);
    if (!fused) return NULL;
    if (!fused->unfused) fused->unfused = translate(t, code, false);
    return fused->unfused;
}

enum { RECALLED_ROUTINE_COUNT = 4096 };
static Routine *recalled_routines[RECALLED_ROUTINE_COUNT];

uint32_t routine_serial(Routine *routine) {
    static uint32_t last_serial;
    if (!routine->serial) routine->serial = ++last_serial;
    if (routine->serial) recalled_routines[routine->serial % RECALLED_ROUTINE_COUNT] = routine;
    return routine->serial;
}

Routine *routine_with_serial(uint32_t serial) {
    Routine *routine = recalled_routines[serial % RECALLED_ROUTINE_COUNT];
    return routine && routine->serial == serial ? routine : NULL;
}

void routine_free(Routine *routine) {
    if (routine && routine_with_serial(routine->serial) == routine) {
        recalled_routines[routine->serial % RECALLED_ROUTINE_COUNT] = NULL;
    }
    while (routine) {
        Routine *unfused = routine->unfused;
        if (routine->jit) jit_forget(routine);
        free(routine->points);
        monitor_free(routine->monitor);
        free(routine);
        routine = unfused;
    }
}

// Exceptions come from the same few places again and again, so the outcome of each search is kept as a hint. A hint is
// checked before it is believed, and so need never be withdrawn.
enum { HINT_COUNT = 512 };

const Site *routine_site(const Routine *routine, const Instruction *instruction) {
    static uint16_t hints[HINT_COUNT];
    uint16_t *hint = &hints[(uintptr_t)instruction / (2 * sizeof(Value)) % HINT_COUNT];
    uint32_t position = routine_position(routine, instruction);
    const Site *site = routine->sites;
    if (LIKELY(*hint < routine->site_count && site[*hint].position == position)) return &site[*hint];
    for (size_t count = routine->site_count; count > 1; count -= count / 2) {
        site += site[count / 2].position <= position ? count / 2 : 0;
    }
    *hint = (uint16_t)(site - routine->sites);
    return site;
}

static bool covers(const Landing *landing, uint32_t unit) {
    return landing->handler.start <= (int)unit && (int)unit < landing->handler.end;
}

const Landing *routine_landing(const Routine *routine, uint32_t unit) {
    if (routine->landing_count == 0) return NULL;
    static uint16_t hints[HINT_COUNT];
    uint16_t *hint = &hints[((uintptr_t)routine / (2 * sizeof(Value)) + unit) % HINT_COUNT];
    const Landing *landing = routine->landings;
    if (*hint < routine->landing_count && covers(&landing[*hint], unit)) return &landing[*hint];
    for (size_t count = routine->landing_count; count > 1; count -= count / 2) {
        landing += landing[count / 2].handler.start <= (int)unit ? count / 2 : 0;
    }
    *hint = (uint16_t)(landing - routine->landings);
    return covers(landing, unit) ? landing : NULL;
}

// Listings

static Value list_register(Thread *t, StrBuilder *out, const Code *code, int index) {
    if (index >= code->variable_count) return str_builder_format(t, out, "%%%d", index - code->variable_count);
    return str_builder_format(t, out, "%U", tuple_items(code->variable_names)[index]);
}

static int field_named(const Instruction *instruction, char letter) {
    switch (letter) {
        case 'a': return instruction->a;
        case 'b': return instruction->b;
        case 'c': return instruction->c;
        case 'd': return instruction->d;
        case 'x': return instruction->exit;
        default: return instruction->number;
    }
}

static Value list_operand(Thread *t, StrBuilder *out, const Code *code, const Instruction *instruction, char letter) {
    if (letter == 's') return str_builder_format(t, out, "%U", tuple_items(code->names)[instruction->number]);
    if (letter == 'k' && is_empty(instruction->constant)) return str_builder_format(t, out, "nothing");
    if (letter == 'k') return str_builder_append_repr(t, out, instruction->constant);
    if (letter != 'l') return list_register(t, out, code, field_named(instruction, letter));
    for (int i = 0; i < instruction->c; i++) {
        if (i > 0) str_builder_append_c(out, ", ");
        TRY(list_register(t, out, code, instruction->operands[i]));
    }
    return VALUE_NONE;
}

static Value list_instruction(Thread *t, StrBuilder *out, const Routine *routine, const Site *site) {
    const Instruction *instruction = routine_instruction(routine, site->position);
    TRY(str_builder_format(t, out, "%4d %5u  %-36s", code_line_at(routine->code, (int)site->unit), site->position,
                           operation_facts[instruction->operation].name));
    for (const char *form = operation_facts[instruction_family(instruction)].listing; *form; form++) {
        if (*form == '$') {
            TRY(list_operand(t, out, routine->code, instruction, *++form));
        } else if (*form == '#') {
            TRY(str_builder_format(t, out, "%d", field_named(instruction, *++form)));
        } else if (*form == '@') {
            TRY(str_builder_format(t, out, "-> %d", (int)site->position + field_named(instruction, *++form)));
        } else {
            str_builder_append_char(out, (uint8_t)*form);
        }
    }
    str_builder_append_char(out, '\n');
    return VALUE_NONE;
}

Value routine_listing(Thread *t, const Routine *routine) {
    STR_BUILDER(out);
    for (size_t i = 0; i < routine->site_count; i++) TRY(list_instruction(t, &out, routine, &routine->sites[i]));
    return str_builder_finish(t, &out);
}
