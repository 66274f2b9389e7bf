// Where paths meet. Their slots are joined into forms; each path is then taken up again where it stopped, brought
// into those forms, and ended with a jump that gives the phis their values.
//
// A loop's header must choose its forms before the walk has seen the loop. It assumes the best, and if a back edge
// turns out not to fit, it remembers the joined forms and the whole graph is built again.
#include "jit/builder/forms.h"

// After this many passes a loop that still does not fit assumes nothing.
enum { PATIENT_PASSES = 8 };

// Saving and resuming paths

static void copy_state(State *to, const State *from, Slot *slots) {
    int lowest = lowest_slot(from);
    *to = *from;
    to->slots = slots;
    memcpy(slots + lowest, from->slots + lowest, (size_t)(from->slot_count - lowest) * sizeof(Slot));
}

Arrival *arrival_new(Builder *b, int32_t block) {
    int lowest = lowest_slot(&b->state);
    size_t size = sizeof(Arrival) + (size_t)(b->state.slot_count - lowest) * sizeof(Slot);
    Arrival *arrival = arena_allocate(&b->pass_arena, size);
    if (!arrival) {
        b->graph.lacks_memory = true;
        return NULL;
    }
    for (int i = lowest; i < b->state.slot_count; i++) slot_at(b, i)->facts = slot_facts(b, i);
    arrival->block = block;
    arrival->origin = b->site;
    copy_state(&arrival->state, &b->state, (Slot *)(arrival + 1) - lowest);
    return arrival;
}

static void take_up(Builder *b, const Arrival *arrival) {
    copy_state(&b->state, &arrival->state, b->state.slots);
    graph_enter(&b->graph, arrival->block);
    b->is_reachable = true;
}

// Code that is to go on for long belongs at the end of the order, and not aside.
void resume(Builder *b, const Arrival *arrival) {
    Graph *graph = &b->graph;
    take_up(b, arrival);
    if (graph->lacks_memory) return;
    if (vector_last(&graph->order) == graph->current && !block_at(graph, graph->current)->is_aside) return;
    int32_t block = graph_new_block(graph, graph->current);
    graph_jump(graph, block, NULL, 0);
    graph_enter(graph, block);
}

void resume_aside(Builder *b, const Arrival *arrival) {
    Block *block = block_at(&b->graph, arrival->block);
    block->is_aside |= !block->is_placed;
    take_up(b, arrival);
}

static void add_arrival(Builder *b, Arrival *arrival, const Instruction *target) {
    const Routine *routine = b->scope->routine;
    Arrival **last = &b->scope->arrivals[routine_site(routine, target) - routine->sites];
    while (*last) last = &(*last)->next;
    *last = arrival;
}

void go_to(Builder *b, const Instruction *target) {
    release_dying(b, (Instruction *)target);
    add_arrival(b, arrival_new(b, b->graph.current), target);
    b->is_reachable = false;
}

Arrival *split(Builder *b, Condition condition, Ref left, Ref right) {
    const Node *tested = node_of(b, left);
    // A branch on the result of a test is a branch on its condition.
    if (tested->kind == NODE_TEST && condition <= IF_NOT_EQUAL && is_true(literal_of(b, right))) {
        condition = condition == IF_EQUAL ? tested->detail : opposite_condition(tested->detail);
        left = tested->inputs[0];
        right = tested->inputs[1];
    }
    Certainty certainty = graph_decide(&b->graph, condition, left, right);
    if (certainty == NEVER_HOLDS) return NULL;
    b->is_reachable = certainty == MAY_HOLD;
    return arrival_new(b, b->is_reachable ? branch_off(b, condition, left, right) : b->graph.current);
}

void go_to_if(Builder *b, Condition condition, Ref left, Ref right, const Instruction *target) {
    add_arrival(b, split(b, condition, left, right), target);
}

// Bringing a path into the forms

static void keep_as(Builder *b, int index, const Form *form) {
    if (form->keeping == KEPT_NOWHERE) return;
    if (form->is_in_frame) slot_flush(b, index);
    if (form->keeping == KEPT_AS_VALUE && form->varies) boxed(b, slot_read(b, index));
    if (form->is_counted) slot_count(b, index);
}

static Ref phi_input(Builder *b, int index, const Form *form) {
    Ref value = slot_read(b, index);
    if (form->keeping == KEPT_AS_VALUE) return boxed(b, value);
    if (form->keeping == KEPT_AS_DOUBLE) return is_double(b, value) ? value : convert(b, NODE_UNBOX, value);
    return kind_of(b, value) == NODE_WIDE ? node_of(b, value)->inputs[0] : untagged(b, value);
}

typedef VECTOR(Move) Moves;

static void add_move(Builder *b, Moves *moves, const Form *form, Ref input) {
    b->graph.lacks_memory |= !vector_push(moves, (Move){form->phi, input});
}

static void conform_absence(Builder *b, const Form *form, Moves *moves) {
    for (const Form *part = form->fields; part < form->fields + blueprint_part_count(&form->blueprint); part++) {
        add_move(b, moves, part, part->keeping == KEPT_AS_DOUBLE ? graph_double(&b->graph, 0) : word(b, 0));
    }
}

static void conform_slot(Builder *b, int index, const Form *form, Moves *moves) {
    keep_as(b, index, form);
    if (form->phi) add_move(b, moves, form, phi_input(b, index, form));
    if (!form->fields) return;
    Ref object = slot_read(b, index);
    if (!is_virtual(b, object)) {
        conform_absence(b, form, moves);
        return;
    }
    int count = form->blueprint.field_count;
    for (int i = 0; i < count; i++) conform_slot(b, field_slot(virtual_number(b, object), i), &form->fields[i], moves);
    if (form->blueprint.is_optional && form->fields[count].phi) {
        add_move(b, moves, &form->fields[count], virtual_presence(b, object));
    }
}

static void jump_in_form(Builder *b, const Form *forms, int linked_count, int32_t target) {
    SCOPED_VECTOR Moves moves = {0};
    if (b->state.linked_count < linked_count) link_frames(b, linked_count);
    for (int i = 0; i < b->state.slot_count; i++) conform_slot(b, i, &forms[i], &moves);
    graph_jump(&b->graph, target, moves.items, moves.count);
}

// Going on from the forms

static bool shares_phi(const Form *forms, int index) {
    const Form *leader = &forms[forms[index].leader];
    return leader != &forms[index] && leader->keeping == forms[index].keeping && leader->varies;
}

static void make_phis(Builder *b, Form *forms, int count, int32_t block) {
    for (int i = 0; i < count; i++) {
        Form *form = &forms[i];
        Facts facts = form->keeping == KEPT_AS_VALUE ? form->facts : (Facts){0};
        bool has_phi = form->varies && !shares_phi(forms, i);
        form->phi = has_phi ? graph_phi(&b->graph, block, form->keeping == KEPT_AS_DOUBLE, facts) : NO_REF;
        if (form->fields) make_phis(b, form->fields, blueprint_part_count(&form->blueprint), block);
    }
}

static void replace_phis(const Builder *b, Form *forms, int count) {
    for (Form *form = forms; form < forms + count; form++) {
        if (form->phi) form->phi = node_of(b, form->phi)->equal;
        if (form->fields) replace_phis(b, form->fields, blueprint_part_count(&form->blueprint));
    }
}

static Slot slot_in_form(Builder *b, Form *forms, int index);

static Ref value_in_form(Builder *b, Form *forms, int index) {
    Form *form = &forms[index];
    if (form->fields) {
        Slot fields[MOST_FIELDS];
        for (int i = 0; i < blueprint_part_count(&form->blueprint); i++) fields[i] = slot_in_form(b, form->fields, i);
        return virtual_new(b, form->blueprint, fields);
    }
    if (form->keeping == KEPT_VIRTUAL || (form->varies && !form->phi)) return forms[form->leader].value;
    if (!form->varies) return known_to_satisfy(b, form->value, form->facts);
    if (form->keeping == KEPT_AS_INT) return tagged(b, form->phi, form->facts.span);
    if (form->keeping != KEPT_AS_WIDE) return form->phi;
    Facts facts = {MAY_BE_INT | MAY_BE_OBJECT, form->facts.span, &int_type};
    return add_pure(b, (Node){NODE_WIDE, .inputs = {form->phi}, .facts = facts});
}

static Slot slot_in_form(Builder *b, Form *forms, int index) {
    Form *form = &forms[index];
    if (form->keeping == KEPT_NOWHERE) return (Slot){0};
    if (form->keeping == KEPT_IN_FRAME) return framed(form->facts);
    form->value = value_in_form(b, forms, index);
    return (Slot){form->value, form->is_counted || form->is_in_frame, form->is_in_frame};
}

static void begin_in_form(Builder *b, Form *forms, int32_t block) {
    graph_enter(&b->graph, block);
    b->state.virtual_count = 0;
    for (int i = 0; i < b->state.slot_count; i++) *slot_at(b, i) = slot_in_form(b, forms, i);
}

// Merging

// Releases what died on the way, so that only live slots are left; and if they are to be joined, readies them for that.
static bool complete_arrivals(Builder *b, const Site *site, Arrival **arrivals, bool are_joined) {
    for (Arrival **link = arrivals; *link; link = &(*link)->next) {
        bool is_nested = are_joined && holds_nested_virtuals(b, &(*link)->state);
        if ((*link)->state.slot_count == b->scope->slot_end && !is_nested) continue;
        take_up(b, *link);
        begin_site(b, (*link)->origin);
        release_dying(b, instruction_of(b->scope, site));
        begin_site(b, site);
        if (is_nested) make_nested_virtuals(b);
        Arrival *completed = arrival_new(b, b->graph.current);
        if (!completed) return false;
        completed->next = (*link)->next;
        *link = completed;
    }
    begin_site(b, site);
    return true;
}

// `forms` may come to share what is put in the arena.
static bool join_arrivals(Builder *b, Form *forms, const Arrival *arrivals, Joining joining, Arena *arena) {
    bool has_changed = false;
    for (const Arrival *arrival = arrivals; arrival; arrival = arrival->next) {
        const Form *others = forms_of(b, &arrival->state, arena);
        if (others) has_changed |= forms_join(forms, others, arrival->state.slot_count, joining);
    }
    return has_changed;
}

static bool follow_escapes(const Builder *b, Form *forms, const Arrival *arrivals) {
    bool has_changed = false;
    for (const Arrival *arrival = arrivals; arrival;) {
        bool is_new = forms_follow_escapes(b, forms, &arrival->state);
        has_changed |= is_new;
        arrival = is_new ? arrivals : arrival->next;
    }
    return has_changed;
}

static void merge_several(Builder *b, const Arrival *arrivals) {
    SCOPED_ARENA Arena arena = {0};
    Form *forms = forms_of(b, &arrivals->state, &arena);
    if (!forms) return;
    join_arrivals(b, forms, arrivals->next, JOINING_FORWARD, &arena);
    follow_escapes(b, forms, arrivals);
    int32_t dominator = arrivals->block;
    int linked_count = 0;
    for (const Arrival *arrival = arrivals; arrival; arrival = arrival->next) {
        dominator = graph_common_dominator(&b->graph, dominator, arrival->block);
        linked_count = MAX(linked_count, arrival->state.linked_count);
    }
    int32_t block = graph_new_block(&b->graph, dominator);
    make_phis(b, forms, b->scope->slot_end, block);

    uint32_t epochs[MEMORY_KIND_COUNT];
    for (const Arrival *arrival = arrivals; arrival && !b->graph.lacks_memory; arrival = arrival->next) {
        resume_aside(b, arrival);
        jump_in_form(b, forms, linked_count, block);
        for (int kind = 0; kind < MEMORY_KIND_COUNT; kind++) {
            bool agrees = arrival == arrivals || epochs[kind] == b->state.epochs[kind];
            epochs[kind] = agrees ? b->state.epochs[kind] : ++b->last_epoch;
        }
    }
    if (b->graph.lacks_memory) return;
    memcpy(b->state.epochs, epochs, sizeof epochs);
    bool is_folded = !arrivals->next->next && graph_fold_diamond(&b->graph, block);
    if (is_folded) replace_phis(b, forms, b->scope->slot_end);
    begin_in_form(b, forms, is_folded ? dominator : block);
}

void merge(Builder *b, const Site *site, Arrival *arrivals) {
    if (!complete_arrivals(b, site, &arrivals, arrivals->next)) return;
    if (arrivals->next) {
        merge_several(b, arrivals);
    } else {
        resume(b, arrivals);
    }
}

// Loops

struct LoopMemory {
    struct LoopMemory *next;
    uint64_t key;
    int slot_count;
    Form *assumed;       // NULL until a back edge has not fitted.
    uint32_t clobbered;  // A bit for each kind of memory that the loop writes.
    int linked_count;
    bool is_peeled;

    // Of the pass in progress.
    Form *forms;
    int32_t header;
    int loop_count;
    uint32_t epochs[MEMORY_KIND_COUNT];
};

LoopMemory *loop_memory(Builder *b, uint64_t key) {
    for (LoopMemory *loop = b->loops; loop; loop = loop->next) {
        if (loop->key == key && loop->slot_count == b->scope->slot_end) return loop;
    }
    LoopMemory *loop = ARENA_NEW(&b->arena, LoopMemory);
    b->graph.lacks_memory |= !loop;
    if (!loop) return NULL;
    *loop = (LoopMemory){b->loops, key, b->scope->slot_end};
    b->loops = loop;
    return loop;
}

bool loop_is_peeled(const LoopMemory *loop) { return loop->is_peeled; }
bool loop_is_tight(const LoopMemory *loop) { return !(loop->clobbered >> MEMORY_FIXED & 1); }

void loop_open(Builder *b, LoopMemory *loop) {
    make_nested_virtuals(b);
    const Arrival *entry = arrival_new(b, b->graph.current);
    loop->forms = entry ? forms_of(b, &entry->state, &b->pass_arena) : NULL;
    if (!loop->forms) return;
    if (loop->assumed) forms_join(loop->forms, loop->assumed, loop->slot_count, JOINING_MEMORY);
    follow_escapes(b, loop->forms, entry);
    loop->linked_count = MAX(loop->linked_count, b->state.linked_count);
    loop->loop_count = ++b->loop_count;
    loop->header = graph_new_block(&b->graph, b->graph.current);
    make_phis(b, loop->forms, loop->slot_count, loop->header);
    jump_in_form(b, loop->forms, loop->linked_count, loop->header);
    for (int kind = 0; kind < MEMORY_KIND_COUNT; kind++) {
        if (loop->clobbered >> kind & 1) b->state.epochs[kind] = ++b->last_epoch;
    }
    memcpy(loop->epochs, b->state.epochs, sizeof loop->epochs);
    begin_in_form(b, loop->forms, loop->header);
}

static bool note_effects(LoopMemory *loop, const Arrival *arrivals) {
    uint32_t clobbered = loop->clobbered;
    int linked_count = loop->linked_count;
    for (const Arrival *arrival = arrivals; arrival; arrival = arrival->next) {
        loop->linked_count = MAX(loop->linked_count, arrival->state.linked_count);
        for (int kind = 0; kind < MEMORY_KIND_COUNT; kind++) {
            loop->clobbered |= (uint32_t)(arrival->state.epochs[kind] != loop->epochs[kind]) << kind;
        }
    }
    return clobbered != loop->clobbered || linked_count != loop->linked_count;
}

static void assume_nothing(Form *forms, int count) {
    for (int i = 0; i < count; i++) {
        if (forms[i].keeping == KEPT_NOWHERE) continue;
        forms[i] = (Form){KEPT_IN_FRAME, .is_counted = true, .is_in_frame = true, .leader = i, .facts = NO_FACTS};
    }
}

// Peeling pays only where nothing spoils what the first turn has learnt: in an innermost loop that makes no call.
static bool deserves_peeling(const Builder *b, const LoopMemory *loop) {
    return !loop->is_peeled && !loop->assumed && loop->loop_count == b->loop_count && loop_is_tight(loop) &&
           b->pass < PATIENT_PASSES;
}

void loop_close(Builder *b, LoopMemory *loop, const Site *site, Arrival *arrivals) {
    if (!loop->forms || !complete_arrivals(b, site, &arrivals, true)) return;
    bool has_changed = note_effects(loop, arrivals);
    has_changed |= join_arrivals(b, loop->forms, arrivals, JOINING_BACK_EDGE, &b->pass_arena);
    has_changed |= follow_escapes(b, loop->forms, arrivals);
    if (deserves_peeling(b, loop)) {
        loop->is_peeled = b->needs_another_pass = true;
    } else if (has_changed) {
        if (b->pass >= PATIENT_PASSES) assume_nothing(loop->forms, loop->slot_count);
        loop->assumed = forms_copy(b, loop->forms, loop->slot_count, &b->arena);
        b->needs_another_pass = true;
    }
    for (const Arrival *arrival = arrivals; arrival && !b->needs_another_pass; arrival = arrival->next) {
        resume_aside(b, arrival);
        jump_in_form(b, loop->forms, loop->linked_count, loop->header);
    }
    b->graph.has_tight_loop |= loop_is_tight(loop);
    block_at(&b->graph, loop->header)->loop_end = (int32_t)b->graph.order.count;
    b->is_reachable = false;
}
