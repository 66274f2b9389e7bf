// The order in which garbage is finalised.
#pragma once
#include "object/collector/reachability.h"

// Runs the finaliser of each doomed object in `garbage`: an owner's before those of what it owns.
void finalize_in_order(Thread *t, const WorkList *garbage);
