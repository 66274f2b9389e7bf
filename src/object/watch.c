// Each watch is on two lists: its watcher's, and that of the bucket which its subject and name pick.
#include "object/watch.h"

#include <stdlib.h>

#include <limits.h>

#include "object/reports.h"

enum { BUCKET_BITS = 11, NAME_BITS = 15 };

typedef struct Watch {
    const void *subject;
    Value name;
    Watcher *watcher;
    struct Watch *next, **link;  // `link` is the pointer to this one in the bucket.
    struct Watch *sibling;
} Watch;

static Watch *buckets[1 << BUCKET_BITS];
static uint8_t rewritten_names[(1 << NAME_BITS) / CHAR_BIT];
void (*write_owed_frames)(void);
Reports reports;

static size_t top_bits(uint64_t key, int count) { return key * GOLDEN_MULTIPLIER >> (UINT64_BITS - count); }

static Watch **bucket_for(const void *subject, Value name) {
    return &buckets[top_bits((uintptr_t)subject + name.bits, BUCKET_BITS)];
}

static Watch *find_watch(const void *subject, Value name) {
    Watch *watch = *bucket_for(subject, name);
    while (watch && (watch->subject != subject || !same(watch->name, name))) watch = watch->next;
    return watch;
}

bool watch_add(Watcher *watcher, const void *subject, Value name) {
    // A watcher adds all its watches in one go, so a repeat of one would be the first to be found.
    const Watch *latest = find_watch(subject, name);
    if (latest && latest->watcher == watcher) return true;
    Watch *watch = malloc(sizeof(Watch)), **bucket = bucket_for(subject, name);
    if (!watch) return false;
    *watch = (Watch){subject, name, watcher, *bucket, bucket, watcher->watches};
    if (watch->next) watch->next->link = &watch->next;
    *bucket = watcher->watches = watch;
    return true;
}

void watcher_clear(Watcher *watcher) {
    while (watcher->watches) {
        Watch *watch = watcher->watches;
        watcher->watches = watch->sibling;
        *watch->link = watch->next;
        if (watch->next) watch->next->link = watch->link;
        free(watch);
    }
}

static void mark_rewritten(Value name) {
    size_t bit = top_bits(name.bits, NAME_BITS);
    rewritten_names[bit / CHAR_BIT] |= 1 << bit % CHAR_BIT;
}

void watch_alert(const void *subject, Value name) {
    for (const Watch *watch; (watch = find_watch(subject, name));) {
        frames_bring_up_to_date();
        if (!is_empty(name)) mark_rewritten(name);
        Watcher *watcher = watch->watcher;
        watcher_clear(watcher);
        watcher->alert(watcher);
    }
}

bool name_is_rewritten(Value name) {
    size_t bit = top_bits(name.bits, NAME_BITS);
    return rewritten_names[bit / CHAR_BIT] >> bit % CHAR_BIT & 1;
}

void name_note_rewritten(Value dict, Value name) {
    mark_rewritten(name);
    watch_alert(as_object(dict), name);
}
