// What each bytecode instruction translates to.
#pragma once
#include "vm/translate/emitter.h"

// Translates `e->current`. If that fuses the instruction after it, `e->current.next` is moved past both.
void translate_instruction(Emitter *e);
