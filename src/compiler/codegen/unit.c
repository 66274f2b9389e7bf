// Opening a unit, and closing it: the passes over its graph, the layout of its variables, and its code object.
#include "compiler/codegen/unit.h"

#include <stdlib.h>

#include "object/bytes.h"

// Opening

static int compare_names(const void *left, const void *right) {
    return str_compare(*(const Value *)left, *(const Value *)right);
}

// Lists, in alphabetical order, the scope's names that have that `home` or that `flag`.
static void list_variables(Unit *unit, Roster *roster, Home home, int flag) {
    const Scope *scope = unit->scope;
    Value *names = NULL;
    int count = 0;
    for (int i = 0; i < scope->names.count; i++) {
        if (scope->symbols[i].home != home && !(scope->symbols[i].flags & flag)) continue;
        if (!names) names = JOB_ARRAY(unit->job, Value, scope->names.count - i);
        names[count++] = scope->names.items[i];
    }
    if (count > 1) qsort(names, count, sizeof(Value), compare_names);
    for (int i = 0; i < count; i++) roster_add(unit->job, roster, names[i]);
}

static Value qualify(Unit *unit) {
    Job *job = unit->job;
    const Unit *parent = unit->parent;
    if (parent && parent->kind == UNIT_TYPE_PARAMETERS) parent = parent->parent;
    if (!parent || parent->kind == UNIT_MODULE) return unit->name;
    bool is_definition = unit->kind == UNIT_FUNCTION || unit->kind == UNIT_ASYNC_FUNCTION || unit->kind == UNIT_CLASS;
    if (is_definition &&
        scope_home(parent->scope, scope_mangle(job, parent->scope, unit->name)) == HOME_DECLARED_GLOBAL) {
        return unit->name;
    }
    bool is_local = parent->kind == UNIT_FUNCTION || parent->kind == UNIT_ASYNC_FUNCTION || parent->kind == UNIT_LAMBDA;
    return job_keep(job, str_format(job->t, is_local ? "%U.<locals>.%U" : "%U.%U", parent->qualified_name, unit->name));
}

static bool guards_against_stop_iteration(const Unit *unit) {
    if (unit->kind == UNIT_GENERATOR_EXPRESSION) return true;
    bool is_function = unit->kind == UNIT_FUNCTION || unit->kind == UNIT_ASYNC_FUNCTION;
    return is_function && (unit->scope->is_generator || unit->scope->is_coroutine);
}

static Unit *start(Unit model, int first_line) {
    Job *job = model.job;
    Unit *unit = JOB_NEW(job, Unit);
    *unit = model;
    unit->qualified_name = qualify(unit);
    const Scope *scope = unit->scope;
    for (int i = 0; i < scope->parameters.count; i++) roster_add(job, &unit->locals, scope->parameters.items[i]);
    list_variables(unit, &unit->cells, HOME_CELL, SYMBOL_INLINED_CELL);
    if (scope->needs_class_cell) roster_add(job, &unit->cells, NAME(__class__));
    if (scope->needs_namespace_cell) roster_add(job, &unit->cells, NAME(__classdict__));
    list_variables(unit, &unit->frees, HOME_FREE, SYMBOL_PASSES_THROUGH);

    unit->first_instruction = job->instructions.count;
    unit->block = label_new(unit);
    unit->graph = (Graph){.job = job, .entry = unit->block, .first_line = first_line};
    if (guards_against_stop_iteration(unit)) {
        unit->outermost_region.end = label_new(unit);
        emit_jump(unit, NOWHERE, PSEUDO_TRY_CLEANUP, unit->outermost_region.end);
        region_enter(unit, &unit->outermost_region);
    }
    SourceSpan span = {unit->kind == UNIT_MODULE ? 0 : first_line, 0, first_line, 0};
    emit(unit, span, BC_RESUME, RESUME_AT_START);
    return unit;
}

Unit *unit_open(Unit *parent, UnitKind kind, Value name, const void *node, int first_line) {
    return start((Unit){parent->job, parent->scopes, scopes_find(parent->scopes, node), parent, kind, name},
                 first_line);
}

Unit *unit_open_module(Job *job, const Scopes *scopes) {
    return start((Unit){job, scopes, scopes->module, NULL, UNIT_MODULE, job_name(job, "<module>")}, 1);
}

// Closing

static int code_flags(const Unit *unit) {
    const Scope *scope = unit->scope;
    int flags = unit->flags | (unit->job->options->flags & FUTURE_MASK);
    if (scope_is_function(scope)) flags |= CODE_OPTIMIZED | CODE_NEW_LOCALS | (scope->is_nested ? CODE_NESTED : 0);
    if (!scope_is_function(scope) && !awaits_at_top_level(unit)) return flags;
    if (scope->is_coroutine) return flags | (scope->is_generator ? CODE_ASYNC_GENERATOR : CODE_COROUTINE);
    return flags | (scope->is_generator ? CODE_GENERATOR : 0);
}

// A frame's variables: the locals, then the cells that are not also locals, then the free variables.
typedef struct {
    Value *names;
    uint8_t *kinds;
    int count;
    int *places;  // By cell_number.
} Variables;

static int add_variable(Variables *variables, Value name, int kind) {
    variables->names[variables->count] = name;
    variables->kinds[variables->count] = kind;
    return variables->count++;
}

static Variables lay_out_variables(Unit *unit) {
    Job *job = unit->job;
    int most = unit->locals.count + unit->cells.count + unit->frees.count;
    Variables variables = {JOB_ARRAY(job, Value, most), JOB_ARRAY(job, uint8_t, most), 0, JOB_ARRAY(job, int, most)};
    for (int i = 0; i < unit->locals.count; i++) {
        Value name = unit->locals.items[i];
        add_variable(&variables, name, VARIABLE_LOCAL | (roster_has(&unit->hidden_locals, name) ? VARIABLE_HIDDEN : 0));
    }
    for (int i = 0; i < unit->cells.count; i++) {
        int place = roster_find(&unit->locals, unit->cells.items[i]);
        if (place == NOT_LISTED) place = add_variable(&variables, unit->cells.items[i], 0);
        variables.kinds[place] |= VARIABLE_CELL;
        variables.places[i] = place;
    }
    for (int i = 0; i < unit->frees.count; i++) {
        variables.places[unit->cells.count + i] = add_variable(&variables, unit->frees.items[i], VARIABLE_FREE);
    }
    return variables;
}

static void renumber_cells(Graph *graph, const int *places) {
    EACH_BLOCK(block, graph) {
        EACH_INSTRUCTION(instruction, block) {
            switch (instruction->opcode) {
                case BC_MAKE_CELL:
                case BC_LOAD_CLOSURE:
                case BC_LOAD_DEREF:
                case BC_STORE_DEREF:
                case BC_DELETE_DEREF:
                case BC_LOAD_FROM_DICT_OR_DEREF: instruction->argument = places[instruction->argument]; break;
                default: break;
            }
        }
    }
}

// What runs before RESUME: the frame gets its cells, and a generator is handed to the caller.
static void add_prologue(Unit *unit, const Variables *variables, int flags) {
    enum { MOST_BESIDES_CELLS = 3 };
    Graph *graph = &unit->graph;
    Instruction *code = JOB_ARRAY(unit->job, Instruction, unit->cells.count + MOST_BESIDES_CELLS);
    int count = 0;
    if (unit->frees.count > 0) code[count++] = (Instruction){BC_COPY_FREE_VARS, unit->frees.count, NOWHERE};
    for (int i = 0; i < variables->count; i++) {
        if (variables->kinds[i] & VARIABLE_CELL) code[count++] = (Instruction){BC_MAKE_CELL, i, NOWHERE};
    }
    if (flags & CODE_SUSPENDS) {
        code[count++] = (Instruction){BC_RETURN_GENERATOR, 0, {graph->first_line, -1, graph->first_line, -1}};
        code[count++] = (Instruction){BC_POP_TOP, 0, NOWHERE};
    }
    if (count == 0) return;
    Block *prologue = label_new(unit);
    *prologue = (Block){.code = code, .count = count, .next = graph->entry};
    graph->entry = prologue;
}

static void run_passes(Unit *unit) {
    Graph *graph = &unit->graph;
    Instruction *instructions = unit->job->instructions.items + unit->first_instruction;
    EACH_BLOCK(block, graph) block->code = instructions + block->start;
    graph_drop_empty_blocks(graph);
    graph_assign_handlers(graph);
    graph_optimize(graph);
    graph_check_unbound_locals(graph, unit->scope->parameters.count, unit->locals.count);
    graph_sink_cold_blocks(graph);
    graph_propagate_lines(graph);
}

Value unit_close(Unit *unit, SourceSpan span) {
    Job *job = unit->job;
    emit_plain(unit, span, BC_RETURN_VALUE);
    if (unit->outermost_region.end) {
        label_place(unit, unit->outermost_region.end);
        emit(unit, NOWHERE, BC_CALL_INTRINSIC_1, INTRINSIC_STOP_ITERATION_ERROR);
        emit(unit, NOWHERE, BC_RERAISE, 1);
    }
    run_passes(unit);

    int flags = code_flags(unit);
    Variables variables = lay_out_variables(unit);
    if (unit->cells.count + unit->frees.count > 0) renumber_cells(&unit->graph, variables.places);
    add_prologue(unit, &variables, flags);
    CodeParts parts = {
        .names = constant_tuple(job, unit->names.items, unit->names.count),
        .variable_names = constant_tuple(job, variables.names, variables.count),
        .variable_kinds = constant_pool(job, job_keep(job, bytes_from(job->t, variables.kinds, variables.count))),
        .filename = job->options->filename,
        .name = unit->name,
        .qualified_name = unit->qualified_name,
        .flags = flags,
        .argument_count = unit->argument_count,
        .positional_only_count = unit->positional_only_count,
        .keyword_only_count = unit->keyword_only_count,
    };
    Value code = graph_assemble(&unit->graph, &parts);
    job->instructions.count = unit->first_instruction;
    return code;
}

Value unit_close_with_none(Unit *unit) {
    emit_constant(unit, NOWHERE, VALUE_NONE);
    return unit_close(unit, NOWHERE);
}
