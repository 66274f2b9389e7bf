// When a pattern is compiled. Its heat counts roughly the nanoseconds that the matcher has spent on it, and it is
// compiled once they would have paid for that.
#include "modules/sre/machine.h"

#include <limits.h>

#include "jit/code_memory.h"
#include "jit/jit.h"
#include "runtime/configuration.h"

enum { HEAT_TO_COMPILE = 15000, HEAT_FOR_EACH_NODE = 1000, MOST_NODES = 4000 };
#define NEVER_HOT (-(SSIZE_MAX / 2))

static bool can_compile(const Program *program) {
    for (const Node *node = program->newest; node; node = node->older) {
        bool has_class = node->kind == NODE_CLASS || node->kind == NODE_RUN || node->kind == NODE_LAZY_RUN;
        if (has_class && node->class->follows_locale) return false;
    }
    return program->node_count <= MOST_NODES && configuration.jit_mode != JIT_OFF;
}

bool compiled_prepare(Matcher *matcher, const Goal *goal) {
    Program *program = matcher->program;
    Compiled *compiled = compiled_for(matcher);
    ssize_t cost =
        configuration.jit_mode >= JIT_EAGER ? 0 : HEAT_TO_COMPILE + HEAT_FOR_EACH_NODE * (ssize_t)program->node_count;
    // A search of a long text need not wait to be repeated.
    if (compiled->heat + (goal->last_start - goal->start) / 2 < cost) return false;
    compiled->heat = NEVER_HOT;
    if (can_compile(program)) compiled_generate(program, matcher->subject.width, compiled);
    return compiled->code != NULL;
}

void compiled_free(Program *program) {
    for (size_t i = 0; i < COUNT_OF(program->compiled); i++) {
        if (program->compiled[i].code) code_memory_free(program->compiled[i].code, program->compiled[i].size);
    }
}
