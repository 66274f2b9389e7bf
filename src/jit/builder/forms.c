#include "jit/builder/forms.h"

static Keeping keeping_of(const Builder *b, const Slot *slot) {
    if (!slot->value) return slot->is_in_frame ? KEPT_IN_FRAME : KEPT_NOWHERE;
    switch (kind_of(b, slot->value)) {
        case NODE_VIRTUAL: return KEPT_VIRTUAL;
        case NODE_WIDE: return KEPT_AS_WIDE;
        case NODE_DEFERRED: return KEPT_AS_DEFERRED;
        case NODE_TAG: return KEPT_AS_INT;
        case NODE_CONSTANT: return slot->facts.kinds == MAY_BE_INT ? KEPT_AS_INT : KEPT_AS_VALUE;
        default: return is_double(b, slot->value) ? KEPT_AS_DOUBLE : KEPT_AS_VALUE;
    }
}

static bool is_unmade(Keeping keeping) { return keeping >= KEPT_AS_WIDE; }

static Form form_of(const Builder *b, const Slot *slot, int index) {
    Keeping keeping = keeping_of(b, slot);
    bool is_counted = slot->holding == HELD_COUNTED && (slot->facts.kinds & MAY_BE_OBJECT) && !is_unmade(keeping);
    return (Form){keeping, false, is_counted, slot->is_in_frame, index, slot->value, .facts = slot->facts};
}

static Form *new_forms(Builder *b, int count, Arena *arena) {
    Form *forms = ARENA_ARRAY(arena, Form, (size_t)count);
    b->graph.lacks_memory |= !forms;
    return forms;
}

static bool describe_virtual(Builder *b, Form *form, const State *state, Arena *arena) {
    int number = virtual_number(b, form->value);
    form->blueprint = state->blueprints[number];
    form->fields = new_forms(b, MOST_FIELDS, arena);
    for (int i = 0; form->fields && i < blueprint_part_count(&form->blueprint); i++) {
        form->fields[i] = form_of(b, &state->slots[field_slot(number, i)], i);
    }
    return form->fields;
}

Form *forms_of(Builder *b, const State *state, Arena *arena) {
    Form *forms = new_forms(b, state->slot_count, arena);
    for (int i = 0; forms && i < state->slot_count; i++) {
        Form *form = &forms[i];
        *form = form_of(b, &state->slots[i], i);
        if (!is_unmade(form->keeping)) continue;
        for (form->leader = 0; forms[form->leader].value != form->value;) form->leader++;
        if (form->keeping == KEPT_VIRTUAL && form->leader == i && !describe_virtual(b, form, state, arena)) return NULL;
    }
    return forms;
}

Form *forms_copy(Builder *b, const Form *forms, int count, Arena *arena) {
    Form *copy = new_forms(b, count, arena);
    for (int i = 0; copy && i < count; i++) {
        copy[i] = forms[i];
        if (!forms[i].fields) continue;
        copy[i].fields = forms_copy(b, forms[i].fields, MOST_FIELDS, arena);
        if (!copy[i].fields) return NULL;
    }
    return copy;
}

// Joining

static bool is_natural_word(const Form *form) {
    return form->keeping == KEPT_AS_WIDE || (form->facts.kinds == MAY_BE_INT && form->facts.span.is_natural);
}

static bool are_alike_virtuals(const Form *a, const Form *b) {
    return a->keeping == KEPT_VIRTUAL && b->keeping == KEPT_VIRTUAL && a->leader == b->leader &&
           same_layout(&a->blueprint, &b->blueprint);
}

static bool is_unbound(const Form *form) { return form->keeping == KEPT_AS_VALUE && form->facts.kinds == MAY_BE_EMPTY; }

static bool has_only_numbers(const Form *form) {
    if (!form->fields || form->blueprint.field_count == MOST_FIELDS) return false;
    for (int i = 0; i < form->blueprint.field_count; i++) {
        Keeping keeping = form->fields[i].keeping;
        if (keeping != KEPT_AS_INT && keeping != KEPT_AS_DOUBLE) return false;
    }
    return true;
}

// Says whether that is a change. If it is not, the form may be a loop's, and must keep its phis.
static bool make_optional(Form *form) {
    int count = form->blueprint.field_count;
    bool has_changed = !form->blueprint.is_optional;
    for (int i = 0; i <= count; i++) has_changed |= !form->fields[i].varies;
    form->facts = facts_join(form->facts, facts_of_kinds(MAY_BE_EMPTY));
    if (!has_changed) return false;
    form->blueprint.is_optional = true;
    form->fields[count] = (Form){KEPT_AS_INT, .leader = count, .facts = facts_of_int(span_of_number(1))};
    for (int i = 0; i <= count; i++) form->fields[i].varies = true;
    return true;
}

static Keeping common_keeping(const Form *a, const Form *b, bool varies) {
    Keeping least = MIN(a->keeping, b->keeping), most = MAX(a->keeping, b->keeping);
    if (least <= KEPT_IN_FRAME) return least;
    if (most == KEPT_VIRTUAL) return are_alike_virtuals(a, b) ? KEPT_VIRTUAL : KEPT_AS_VALUE;
    if (most == KEPT_AS_DEFERRED) return least == most && !varies ? KEPT_AS_DEFERRED : KEPT_AS_VALUE;
    if (most == KEPT_AS_DOUBLE) return (a->facts.kinds | b->facts.kinds) == MAY_BE_FLOAT ? most : KEPT_AS_VALUE;
    if (most == KEPT_AS_WIDE) return is_natural_word(a) && is_natural_word(b) ? most : KEPT_AS_VALUE;
    return least;
}

// What has to be boxed on the way is a new node, and has a count.
static bool is_made_for(const Form *form, Keeping keeping) { return is_unmade(form->keeping) && !is_unmade(keeping); }

static bool same_form(const Form *a, const Form *b) {
    return a->keeping == b->keeping && a->varies == b->varies && a->is_counted == b->is_counted &&
           a->is_in_frame == b->is_in_frame && a->leader == b->leader && same_facts(a->facts, b->facts);
}

static bool join_virtuals(Form *form, const Form *other, int index, Joining joining) {
    form->varies = false;
    if (!form->fields) return false;
    bool has_changed = forms_join(form->fields, other->fields, form->blueprint.field_count, joining);
    if (!form->blueprint.is_optional && !other->blueprint.is_optional) return has_changed;
    if (has_only_numbers(form)) return make_optional(form) || has_changed;
    *form = (Form){KEPT_AS_VALUE, true, true, .leader = index, .facts = facts_join(form->facts, other->facts)};
    return true;
}

static bool join(Form *form, const Form *other, int index, Joining joining) {
    if (is_unbound(other) && has_only_numbers(form)) return make_optional(form);
    Form old = *form;
    form->varies |= joining == JOINING_MEMORY ? other->varies : form->value != other->value;
    form->keeping = common_keeping(&old, other, form->varies);
    if (form->keeping == KEPT_NOWHERE) {
        *form = (Form){.leader = index};
        return old.keeping != KEPT_NOWHERE;
    }
    if (form->keeping == KEPT_VIRTUAL) return join_virtuals(form, other, index, joining);
    bool is_made = is_made_for(&old, form->keeping) || is_made_for(other, form->keeping);
    form->varies = (form->varies || is_made) && form->keeping != KEPT_IN_FRAME;
    form->facts = facts_join(old.facts, other->facts);
    // A range that grows round a loop would go on growing, a bit at a time.
    if (joining == JOINING_BACK_EDGE && (old.facts.kinds & MAY_BE_INT) && form->facts.span.bits > old.facts.span.bits) {
        form->facts.span.bits =
            form->keeping == KEPT_AS_WIDE ? MACHINE_BITS : MAX(SMALL_INT_BITS, form->facts.span.bits);
    }
    // What a loop would store on every turn is better stored before it.
    bool hoists = joining != JOINING_FORWARD && !form->varies;
    form->is_in_frame = form->keeping == KEPT_IN_FRAME ||
                        (hoists ? old.is_in_frame || other->is_in_frame : old.is_in_frame && other->is_in_frame);
    form->is_counted = (old.is_counted || other->is_counted || is_made || form->is_in_frame) &&
                       (form->facts.kinds & MAY_BE_OBJECT) && !is_unmade(form->keeping);
    if (!is_unmade(form->keeping) || form->leader != other->leader) form->leader = index;
    form->fields = NULL;
    return !same_form(form, &old);
}

bool forms_join(Form *forms, const Form *others, int count, Joining joining) {
    bool has_changed = false;
    int virtual_count = 0;
    for (int i = 0; i < count; i++) virtual_count += forms[i].fields != NULL;
    for (int i = 0; i < count; i++) {
        if (is_unbound(&forms[i]) && has_only_numbers(&others[i]) && virtual_count++ < MOST_VIRTUALS) {
            forms[i] = others[i];
            make_optional(&forms[i]);
            has_changed = true;
        } else {
            has_changed |= join(&forms[i], &others[i], i, joining);
        }
    }
    return has_changed;
}

bool forms_follow_escapes(const Builder *b, Form *forms, const State *state) {
    bool has_changed = false;
    for (int i = 0; i < state->slot_count; i++) {
        Ref value = state->slots[i].value;
        if (!value || !is_phantom(b, value) || is_unmade(forms[i].keeping) || forms[i].keeping == KEPT_NOWHERE) {
            continue;
        }
        for (int other = 0; other < state->slot_count; other++) {
            Form *form = &forms[other];
            if (state->slots[other].value != value || !is_unmade(form->keeping)) continue;
            *form = (Form){KEPT_AS_VALUE, true, true, .leader = other, .facts = form->facts};
            has_changed = true;
        }
    }
    return has_changed;
}
