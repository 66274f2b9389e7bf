// The assembler: lays the blocks out, and writes the bytecode with its tables of locations and handlers.
#include <limits.h>

#include "compiler/constants.h"
#include "compiler/flow/graph.h"
#include "object/bytes.h"
#include "object/code/tables.h"

// Constants

static bool uses_constant(int opcode) {
    return opcode == BC_LOAD_CONST || opcode == BC_RETURN_CONST || opcode == BC_KW_NAMES;
}

// The constants that are still in use, renumbered. The first always stays, since it may be a docstring.
static Value collect_constants(Graph *graph) {
    int count = graph->constants.count;
    int *numbers = JOB_ARRAY(graph->job, int, count);  // First whether each is used, then its new number.
    EACH_BLOCK(block, graph) {
        EACH_INSTRUCTION(instruction, block) {
            if (uses_constant(instruction->opcode)) numbers[instruction->argument] = true;
        }
    }
    Value *constants = graph->constants.items;
    int kept = 0;
    for (int i = 0; i < count; i++) {
        if (i > 0 && !numbers[i]) continue;
        numbers[i] = kept;
        constants[kept++] = constants[i];
    }
    if (kept == count) return constant_tuple(graph->job, constants, count);
    EACH_BLOCK(block, graph) {
        EACH_INSTRUCTION(instruction, block) {
            if (uses_constant(instruction->opcode)) instruction->argument = numbers[instruction->argument];
        }
    }
    return constant_tuple(graph->job, constants, kept);
}

// Layout

static void lower_pseudo_instructions(Graph *graph) {
    EACH_BLOCK(block, graph) {
        EACH_INSTRUCTION(instruction, block) {
            if (instruction->opcode == PSEUDO_RESTORE_FAST) instruction->opcode = BC_STORE_FAST;
            if (instruction->opcode >= PSEUDO_TRY) make_nop(instruction);
        }
    }
    EACH_BLOCK(block, graph) block_drop_nops(block);
}

static int opposite_jump(int opcode) {
    switch (opcode) {
        case BC_POP_JUMP_IF_FALSE: return BC_POP_JUMP_IF_TRUE;
        case BC_POP_JUMP_IF_TRUE: return BC_POP_JUMP_IF_FALSE;
        case BC_POP_JUMP_IF_NONE: return BC_POP_JUMP_IF_NOT_NONE;
        case BC_POP_JUMP_IF_NOT_NONE: return BC_POP_JUMP_IF_NONE;
        default: UNREACHABLE();
    }
}

// A conditional jump only goes forward; to go back, its opposite skips over a plain jump.
static void direct_jumps(Graph *graph) {
    EACH_BLOCK(block, graph) block->is_visited = false;
    EACH_BLOCK(block, graph) {
        block->is_visited = true;
        Block *target = block_jump_target(block);
        if (!target) continue;
        Instruction *jump = block_last(block);
        if (!target->is_visited) {
            if (always_jumps(jump->opcode)) jump->opcode = BC_JUMP_FORWARD;
        } else if (jump->opcode == PSEUDO_JUMP) {
            jump->opcode = BC_JUMP_BACKWARD;
        } else if (!always_jumps(jump->opcode)) {
            jump->opcode = opposite_jump(jump->opcode);
            jump->target = block->next;
            block_insert(graph, block, &(Instruction){PSEUDO_JUMP, 0, jump->span, target}, 1);
        }
    }
}

static int extension_count(int argument) { return (argument > 0xFF) + (argument > 0xFFFF) + (argument > 0xFFFFFF); }

static int size_of(const Instruction *instruction) {
    return extension_count(instruction->argument) + 1 + bytecode_info[instruction->opcode].caches;
}

// Gives blocks their offsets and jumps their arguments, until no jump needs to grow. Returns the size in units.
static int lay_out(Graph *graph) {
    for (;;) {
        int64_t size = 0;
        EACH_BLOCK(block, graph) {
            block->start = (int)size;
            EACH_INSTRUCTION(instruction, block) size += size_of(instruction);
            if (size > INT_MAX / (int)sizeof(CodeUnit)) job_fail_for_memory(graph->job);
        }
        bool has_grown = false;
        EACH_BLOCK(block, graph) {
            const Block *target = block_jump_target(block);
            if (!target) continue;
            Instruction *jump = block_last(block);
            int end = block->next ? block->next->start : (int)size;
            int distance = target->start >= end ? target->start - end : end - target->start;
            has_grown |= extension_count(distance) != extension_count(jump->argument);
            jump->argument = distance;
        }
        if (!has_grown) return (int)size;
    }
}

// Writing

// `units` is zeroed, which is what the caches hold.
static void write_bytecode(const Graph *graph, CodeUnit *units) {
    EACH_BLOCK(block, graph) {
        EACH_INSTRUCTION(instruction, block) {
            for (int i = extension_count(instruction->argument); i > 0; i--) {
                *units++ = (CodeUnit){BC_EXTENDED_ARG, (uint8_t)(instruction->argument >> CHAR_BIT * i)};
            }
            *units = (CodeUnit){instruction->opcode, (uint8_t)instruction->argument};
            units += 1 + bytecode_info[instruction->opcode].caches;
        }
    }
}

static Value finish_table(Thread *t, const Buffer *table) {
    return table->failed ? raise_memory_error(t) : bytes_from(t, table->data, table->length);
}

static Value make_location_table(const Graph *graph) {
    SCOPED_BUFFER Buffer table = {0};
    int line = graph->first_line, size = 0;
    CodeLocation location = {0};
    EACH_BLOCK(block, graph) {
        EACH_INSTRUCTION(instruction, block) {
            SourceSpan span = instruction->span;
            CodeLocation next = {span.line, span.column, span.end_line, span.end_column};
            if (memcmp(&next, &location, sizeof next) != 0) {
                location_table_append(&table, &line, location, size);
                location = next;
                size = 0;
            }
            size += size_of(instruction);
        }
    }
    location_table_append(&table, &line, location, size);
    return finish_table(graph->job->t, &table);
}

static void write_handler(Buffer *table, const Block *handler, int start, int end) {
    if (!handler) return;
    int depth = handler->stack_depth - 1 - handler->wants_offset;
    exception_table_append(table, (Handler){start, end, handler->start, depth, handler->wants_offset});
}

static Value make_exception_table(const Graph *graph) {
    SCOPED_BUFFER Buffer table = {0};
    const Block *handler = NULL;
    int start = 0, offset = 0;
    EACH_BLOCK(block, graph) {
        EACH_INSTRUCTION(instruction, block) {
            if (instruction->handler != handler) {
                write_handler(&table, handler, start, offset);
                handler = instruction->handler;
                start = offset;
            }
            offset += size_of(instruction);
        }
    }
    write_handler(&table, handler, start, offset);
    return finish_table(graph->job->t, &table);
}

Value graph_assemble(Graph *graph, CodeParts *parts) {
    Job *job = graph->job;
    // A generator is first resumed with a value on its stack.
    bool is_resumable = parts->flags & CODE_SUSPENDS;
    parts->stack_size = graph_measure_stack(graph, is_resumable);
    parts->constants = collect_constants(graph);
    lower_pseudo_instructions(graph);
    direct_jumps(graph);

    int size = lay_out(graph);
    CodeUnit *units = JOB_ARRAY(job, CodeUnit, size);
    write_bytecode(graph, units);
    parts->bytecode = units;
    parts->bytecode_size = size * sizeof(CodeUnit);
    parts->first_line = graph->first_line;
    parts->line_table = constant_pool(job, job_keep(job, make_location_table(graph)));
    parts->exception_table = constant_pool(job, job_keep(job, make_exception_table(graph)));
    return job_keep(job, code_new(job->t, parts));
}
