// A branch whose two arms only choose between values becomes a SELECT for each of them. What such a branch tests is
// often a toss-up, as in a binary search, and a wrong prediction costs far more than computing both arms.
#include "jit/graph/graph.h"

enum { MOST_ARM_NODES = 6, MOST_CHOICES = 3 };

typedef struct {
    Graph *graph;
    int32_t meeting;
    Ref nodes[MOST_ARM_NODES];
    size_t node_count, block_count;
} Diamond;

// Whether it is quick, and harmless on the path that does not need it.
static bool can_be_hoisted(const Graph *graph, const Node *node) {
    if (node->kind == NODE_LOAD) return node_at(graph, node->inputs[0])->kind == NODE_FRAME;
    if (node->kind == NODE_TEST || node->kind == NODE_SELECT) return true;
    return (node->kind >= NODE_ADD && node->kind < NODE_DIVIDE) || node->kind == NODE_TAG || node->kind == NODE_UNTAG;
}

// Gathers the nodes of the arm that starts at `index`. Gives its last block, or NULL if the arm does too much.
static const Block *follow_arm(Diamond *diamond, int32_t index) {
    const Graph *graph = diamond->graph;
    for (;;) {
        const Block *block = block_at(graph, index);
        const Node *last = node_at(graph, block->last);
        if (!block->is_placed || last->kind != NODE_JUMP) return NULL;
        diamond->block_count++;
        for (Ref ref = block->first; ref != block->last; ref = node_at(graph, ref)->next) {
            if (diamond->node_count == MOST_ARM_NODES || !can_be_hoisted(graph, node_at(graph, ref))) return NULL;
            diamond->nodes[diamond->node_count++] = ref;
        }
        if (last->constant == diamond->meeting) return block;
        if (block_at(graph, (int32_t)last->constant)->dominator != index) return NULL;
        index = (int32_t)last->constant;
    }
}

static bool has_few_words(const Graph *graph, const Block *block) {
    for (size_t i = 0; i < block->move_count; i++) {
        if (node_is_float(node_at(graph, graph->moves.items[block->first_move + i].phi))) return false;
    }
    return block->move_count > 0 && block->move_count <= MOST_CHOICES;
}

// The node before `ref` in its block, or NO_REF.
static Ref node_before(const Graph *graph, Ref ref) {
    Ref before = NO_REF;
    for (Ref next = block_at(graph, node_at(graph, ref)->block)->first; next != ref;
         next = node_at(graph, next)->next) {
        before = next;
    }
    return before;
}

// Takes the branch off the end of `head` and the arms out of the order, and puts their nodes in the branch's place.
static void hoist_arms(const Diamond *diamond, int32_t head, Ref branch) {
    Graph *graph = diamond->graph;
    for (size_t i = 0; i < diamond->block_count; i++) block_at(graph, vector_pop(&graph->order))->is_placed = false;
    graph_focus(graph, head);
    Block *block = block_at(graph, head);
    Ref last = node_before(graph, branch);
    node_at(graph, branch)->block = node_at(graph, block->last)->block = diamond->meeting;
    for (size_t i = 0; i <= diamond->node_count; i++) {
        Ref ref = i < diamond->node_count ? diamond->nodes[i] : NO_REF;
        *(last ? &node_at(graph, last)->next : &block->first) = ref;
        if (!ref) break;
        node_at(graph, ref)->block = head;
        last = ref;
    }
    block->last = last;
}

bool graph_fold_diamond(Graph *graph, int32_t meeting) {
    int32_t head = block_at(graph, meeting)->dominator;
    Ref jump = block_at(graph, head)->last, branch = jump ? node_before(graph, jump) : NO_REF;
    Node test = *node_at(graph, branch);
    if (test.kind != NODE_BRANCH || node_at(graph, jump)->kind != NODE_JUMP) return false;
    Diamond diamond = {graph, meeting};
    const Block *if_so = follow_arm(&diamond, (int32_t)test.constant);
    const Block *if_not = if_so ? follow_arm(&diamond, (int32_t)node_at(graph, jump)->constant) : NULL;
    if (!if_not || if_so->move_count != if_not->move_count || !has_few_words(graph, if_so)) return false;
    if (graph->order.items[graph->order.count - diamond.block_count - 1] != head) return false;

    hoist_arms(&diamond, head, branch);
    for (size_t i = 0; i < if_so->move_count; i++) {
        Move first = graph->moves.items[if_so->first_move + i], second = graph->moves.items[if_not->first_move + i];
        Node choice = {NODE_SELECT, test.detail, .inputs = {test.inputs[0], test.inputs[1], first.value, second.value},
                       .facts = node_at(graph, first.phi)->facts};
        Ref chosen = graph_append(graph, choice);
        node_at(graph, first.phi)->equal = chosen;
    }
    return true;
}
