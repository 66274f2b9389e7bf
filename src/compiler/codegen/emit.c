// Adding instructions and labels to a unit. The instructions go on the job's one array; a block only counts its own,
// and gets a pointer to them when the unit is closed and the array can no longer move under it.
#include "compiler/codegen/unit.h"

enum { MOST_NESTED_REGIONS = 21 };

static void start_block(Unit *unit, Block *block) {
    block->start = (int)(unit->job->instructions.count - unit->first_instruction);
    unit->block = unit->block->next = block;
    unit->is_block_closed = false;
}

Block *label_place(Unit *unit, Block *label) {
    label->is_labelled = true;
    start_block(unit, label);
    return label;
}

void emit(Unit *unit, SourceSpan span, int opcode, int argument) {
    Job *job = unit->job;
    if (unit->is_block_closed) start_block(unit, label_new(unit));
    JOB_REQUIRE(job, vector_reserve(&job->instructions, 1));
    job->instructions.items[job->instructions.count++] = (Instruction){opcode, argument, span};
    unit->block->count++;
    unit->is_block_closed = is_jump(opcode) || bytecode_ends_flow(opcode);
}

void emit_jump(Unit *unit, SourceSpan span, int opcode, Block *target) {
    emit_plain(unit, span, opcode);
    vector_last(&unit->job->instructions).target = target;
}

int constant_number(Unit *unit, Value value) {
    return roster_add(unit->job, &unit->graph.constants, constant_pool(unit->job, value));
}

void emit_constant(Unit *unit, SourceSpan span, Value value) {
    emit(unit, span, BC_LOAD_CONST, constant_number(unit, value));
}

int name_number(Unit *unit, Value name) {
    return roster_add(unit->job, &unit->names, scope_mangle(unit->job, unit->scope, name));
}

void region_enter(Unit *unit, Region *region) {
    region->outer = unit->region;
    region->depth = unit->region ? unit->region->depth + 1 : 1;
    if (region->depth > MOST_NESTED_REGIONS) {
        job_syntax_error(unit->job, region->span, "too many statically nested blocks");
    }
    unit->region = region;
}
