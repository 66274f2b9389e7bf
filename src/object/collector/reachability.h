// Finds the objects that only cycles keep alive. No Python code runs meanwhile.
#pragma once
#include "object/collector.h"
#include "object/heap/census.h"

// Moves the reachable objects of `candidates` to the generation `survivors`. The others become GENERATION_DOOMED
// and are appended to `garbage`, each with a new reference. Returns how many objects it examined.
size_t find_garbage(GenerationSet candidates, int survivors, ObjectVector *garbage);
// After finalisers have run: moves what has become reachable again to the generation `survivors`.
void spare_resurrected(const ObjectVector *garbage, int survivors);
