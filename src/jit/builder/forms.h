// A Form says how a slot is to be kept where paths meet. It must suit what the slot holds on each of them, so forms are
// joined, and only ever grow more general.
#pragma once
#include "jit/builder/builder.h"

typedef enum {
    KEPT_NOWHERE,
    KEPT_IN_FRAME,
    KEPT_AS_VALUE,
    KEPT_AS_INT,  // Untagged.
    KEPT_AS_WIDE,
    KEPT_AS_DOUBLE,
    KEPT_AS_DEFERRED,
    KEPT_VIRTUAL,
} Keeping;

typedef struct Form {
    uint8_t keeping;
    bool varies;  // It needs a phi.
    bool is_counted, is_in_frame;
    int leader;  // The first slot with the same phantom or double on every path.
    Ref value;   // What it holds where the paths have met.
    Ref phi;
    Facts facts;
    Blueprint blueprint;
    struct Form *fields;  // Of a virtual object's leader.
} Form;

// One for each slot of a saved state, which has no dying ones. NULL if memory ran out.
Form *forms_of(Builder *b, const State *state, Arena *arena);
Form *forms_copy(Builder *b, const Form *forms, int count, Arena *arena);

typedef enum { JOINING_FORWARD, JOINING_BACK_EDGE, JOINING_MEMORY } Joining;
// Generalises `forms` to cover `others`, and says whether they changed.
bool forms_join(Form *forms, const Form *others, int count, Joining joining);
// A phantom that has to be made for one slot is made for all that hold it. Says whether that changed the forms.
bool forms_follow_escapes(const Builder *b, Form *forms, const State *state);
