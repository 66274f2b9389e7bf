// Finds the objects that only cycles keep alive. No Python code runs meanwhile.
#pragma once
#include "object/collector.h"
#include "object/heap/census.h"

// A list that starts in static memory, so that a collection gets somewhere even when no other memory is left.
enum { WORK_LIST_RESERVE = 2048 };
typedef struct {
    Object **items;
    size_t count, capacity;
    bool is_stuck;  // It has failed to grow, and tries no more.
} WorkList;

void work_list_free(WorkList *list);
#define WORK_LIST(name)                               \
    static Object *name##_reserve[WORK_LIST_RESERVE]; \
    __attribute__((cleanup(work_list_free))) WorkList name = {name##_reserve, 0, WORK_LIST_RESERVE}

// Moves the reachable objects of `candidates` to the generation `survivors`. The others become GENERATION_DOOMED
// and are appended to `garbage`, each with a new reference. Returns how many objects it examined.
size_t find_garbage(GenerationSet candidates, int survivors, WorkList *garbage);
// After finalisers have run: moves what has become reachable again to the generation `survivors`.
void spare_resurrected(const WorkList *garbage, int survivors);
