// Sites share a small table, in which the latest to choose takes the place. So the busy ones are those that are there.
#include "vm/receivers.h"

enum { TABLE_SIZE = 256 };

static Receivers *place_of(const Instruction *site) {
    static Receivers table[TABLE_SIZE];
    return &table[(uintptr_t)site / (WORDS_LOAD_METHOD * sizeof(Value)) % TABLE_SIZE];
}

// Halving keeps the proportions.
static void count_one_more(Receivers *receivers, uint8_t *count) {
    if (++*count < UINT8_MAX) return;
    for (int i = 0; i < MOST_RECEIVERS; i++) receivers->counts[i] /= 2;
    receivers->other_count /= 2;
}

void receivers_note(const Instruction *site, uint32_t version) {
    Receivers *receivers = place_of(site);
    if (receivers->site != site) *receivers = (Receivers){site};
    int index = 0;
    while (index < MOST_RECEIVERS && receivers->versions[index] && receivers->versions[index] != version) index++;
    if (index < MOST_RECEIVERS) receivers->versions[index] = version;
    count_one_more(receivers, index < MOST_RECEIVERS ? &receivers->counts[index] : &receivers->other_count);
}

const Receivers *receivers_of(const Instruction *site) { return place_of(site)->site == site ? place_of(site) : NULL; }
