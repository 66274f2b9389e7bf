// What each bytecode instruction translates to.
#pragma once
#include "vm/translate/emitter.h"

// Translates all that the survey has reached. If the code proves malformed, `e->current` is where.
void translate_instructions(Emitter *e);
