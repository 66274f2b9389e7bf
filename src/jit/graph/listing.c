// The graph as text, for people to read. It shows only what becomes code.
#include "jit/graph/liveness.h"
#include "object/error.h"
#include "object/function.h"
#include "object/list.h"
#include "object/str_builder.h"

typedef struct {
    Thread *t;
    StrBuilder *out;
    const Graph *graph;
    Liveness liveness;
} Listing;

// No repr is asked for that could run Python code.
static Value list_literal(const Listing *l, Value value) {
    if (is_empty(value)) return str_builder_format(l->t, l->out, " empty");
    if (!is_pointer(value) || is_none(value) || is_bool(value)) return str_builder_format(l->t, l->out, " %R", value);
    if (is_type(value)) return str_builder_format(l->t, l->out, " <class %s>", as_type(value)->name);
    if (is_function(value)) return str_builder_format(l->t, l->out, " <%U>", as_function(value)->qualified_name);
    return str_builder_format(l->t, l->out, " <%T>", value);
}

static Value list_value(const Listing *l, Ref ref) {
    enum { LARGEST_DECIMAL = 9999 };
    const Node *node = node_at(l->graph, ref);
    if (node->kind == NODE_FRAME) return str_builder_format(l->t, l->out, " frame");
    if (node->kind == NODE_FLOAT_CONSTANT) {
        double number;
        memcpy(&number, &node->constant, sizeof number);
        Value value;
        return small_float_from(number, &value) ? list_literal(l, value)
                                                : str_builder_format(l->t, l->out, " <double>");
    }
    if (!node_is_constant(node)) return str_builder_format(l->t, l->out, " %%%d", ref);
    if (node->detail) return list_literal(l, (Value){(uint64_t)node->constant});
    bool is_small = node->constant >= -LARGEST_DECIMAL && node->constant <= LARGEST_DECIMAL;
    return str_builder_format(l->t, l->out, is_small ? " #%ld" : " #0x%lx", node->constant);
}

static Value list_jump(const Listing *l, const Node *node) {
    const Block *block = block_at(l->graph, node->block);
    TRY(str_builder_format(l->t, l->out, " -> block %ld", node->constant));
    for (size_t i = 0; node->kind == NODE_JUMP && i < block->move_count; i++) {
        Move move = l->graph->moves.items[block->first_move + i];
        if (!l->liveness.values[move.phi].is_needed) continue;
        TRY(str_builder_format(l->t, l->out, ", %%%d =", move.phi));
        TRY(list_value(l, move.value));
    }
    return VALUE_NONE;
}

static Value list_exit(const Listing *l, const Exit *exit) {
    const Routine *routine = l->graph->exits.inlinings.items[exit->inlining].routine;
    const Site *site = routine_site(routine, routine_instruction(routine, exit->position * sizeof(Value)));
    return str_builder_format(l->t, l->out, "  (exits to %U, line %d)", routine->code->name,
                              code_line_at(routine->code, (int)site->unit));
}

static Value list_node(const Listing *l, Ref ref) {
    static const char *const conditions[] = {
        "==", "!=", "<", "not <", "<=", "not <=", "below", "not below", "no bits", "any bits"};
    const Node *node = node_at(l->graph, ref);
    bool has_result = node_kinds[node->kind].result != RESULT_NOTHING;
    TRY(has_result ? str_builder_format(l->t, l->out, "%6d = ", ref) : str_builder_format(l->t, l->out, "%9s", ""));
    str_builder_append_c(l->out, node_kinds[node->kind].name);
    if (node->kind >= NODE_TEST && node->kind <= NODE_BRANCH) {
        TRY(str_builder_format(l->t, l->out, " %s", conditions[node->detail]));
    }
    for (int i = 0; i < MOST_INPUTS && node->inputs[i]; i++) TRY(list_value(l, node->inputs[i]));
    if (node->kind >= NODE_LOAD && node->kind <= NODE_INCREASE) {
        TRY(str_builder_format(l->t, l->out, " at %ld", node->constant));
    }
    if (node->kind == NODE_BRANCH || node->kind == NODE_JUMP) TRY(list_jump(l, node));
    if (node->exit) TRY(list_exit(l, &l->graph->exits.exits.items[node->exit]));
    str_builder_append_char(l->out, '\n');
    return VALUE_NONE;
}

static const char *role_of(const Graph *graph, int32_t index) {
    static const char *const entries[] = {" (entry for a call)", " (entry for a resumption)", " (entry in mid-loop)"};
    for (int kind = 0; kind < ENTRY_KIND_COUNT; kind++) {
        if (graph->entries[kind] == index) return entries[kind];
    }
    if (block_at(graph, index)->loop_end) return " (loop)";
    return block_at(graph, index)->is_aside ? " (aside)" : "";
}

static Value note_line(Thread *t, Value nodes, Ref ref) {
    return is_empty(nodes) ? VALUE_NONE : list_append_owned(t, nodes, small_int(ref));
}

Value graph_listing(Thread *t, const Graph *graph, Value nodes) {
    SCOPED_ARENA Arena arena = {0};
    STR_BUILDER(out);
    Listing listing = {t, &out, graph};
    if (!liveness_find(&listing.liveness, graph, &arena)) return raise_memory_error(t);
    VECTOR_EACH(block, &graph->order) {
        TRY(str_builder_format(t, &out, "block %d%s:\n", *block, role_of(graph, *block)));
        TRY(note_line(t, nodes, NO_REF));
        for (Ref ref = block_at(graph, *block)->first; ref; ref = node_at(graph, ref)->next) {
            if (!listing.liveness.values[ref].is_needed) continue;
            TRY(list_node(&listing, ref));
            TRY(note_line(t, nodes, ref));
        }
    }
    return str_builder_finish(t, &out);
}
