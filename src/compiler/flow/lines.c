// Keeping line events right. A tracer must see every line that runs, once each time, and every exit must have a line.
#include "compiler/flow/graph.h"

// The line of the first instruction after `block`, or NO_LINE.
static int line_after(const Block *block) {
    const Block *next = block->next;
    while (next && next->count == 0) next = next->next;
    return next ? next->code[0].span.line : NO_LINE;
}

// Whether the line of `nop` is traced without it. An instruction after it that has no line is given its span.
static bool is_spare(const Block *block, Instruction *nop, int previous_line) {
    int line = nop->span.line;
    if (line < 0 || line == previous_line) return true;
    if (nop == block_last(block)) return line == line_after(block);
    Instruction *next = nop + 1;
    if (!has_line(next)) next->span = nop->span;
    return next->span.line == line;
}

void block_drop_nops(Block *block) {
    Instruction *kept = block->code;
    int previous_line = NO_LINE;
    EACH_INSTRUCTION(instruction, block) {
        if (instruction->opcode == BC_NOP && is_spare(block, instruction, previous_line)) continue;
        previous_line = instruction->span.line;
        if (kept != instruction) *kept = *instruction;
        kept++;
    }
    block->count = (int)(kept - block->code);
}

static bool is_exit_without_line(const Block *block) {
    if (!is_exit(block_last(block)->opcode)) return false;
    EACH_INSTRUCTION(instruction, block) {
        if (has_line(instruction)) return false;
    }
    return true;
}

// An exit that has no line takes that of the way into it, so each way in needs an exit of its own.
static void split_shared_exits(Graph *graph) {
    EACH_BLOCK(block, graph) {
        Block *target = block_jump_target(block);
        if (!target || target->predecessors <= 1 || !is_exit_without_line(target)) continue;
        Block *copy = block_insert(graph, target, target->code, target->count);
        copy->code[0].span = block_last(block)->span;
        copy->predecessors = 1;
        target->predecessors--;
        block_last(block)->target = copy;
    }
    EACH_BLOCK(block, graph) {
        if (block->next && block_falls_through(block) && is_exit_without_line(block->next)) {
            block->next->code[0].span = block_last(block)->span;
        }
    }
}

static void hand_on_span(Block *successor, SourceSpan span) {
    if (successor && successor->predecessors == 1 && !has_line(successor->code)) successor->code[0].span = span;
}

// The last resort for a return that still has no line.
static void give_returns_a_line(Graph *graph) {
    int line = graph->first_line;
    EACH_BLOCK(block, graph) {
        const Instruction *last = block_last(block);
        if (has_line(last)) {
            line = last->span.line;
        } else if (last->opcode == BC_RETURN_VALUE) {
            EACH_INSTRUCTION(instruction, block) instruction->span.line = line;
        }
    }
}

void graph_propagate_lines(Graph *graph) {
    split_shared_exits(graph);
    EACH_BLOCK(block, graph) {
        SourceSpan span = NOWHERE;
        EACH_INSTRUCTION(instruction, block) {
            if (!has_line(instruction)) instruction->span = span;
            span = instruction->span;
        }
        if (block_falls_through(block)) hand_on_span(block->next, span);
        hand_on_span(block_jump_target(block), span);
    }
    give_returns_a_line(graph);
}
