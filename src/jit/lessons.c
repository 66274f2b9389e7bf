#include "jit/lessons.h"

#include <stdlib.h>

JitRecord *record_of(Routine *routine) {
    if (!routine->jit) routine->jit = calloc(1, sizeof(JitRecord) + routine->site_count * sizeof(Lesson));
    return routine->jit;
}
