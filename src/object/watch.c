// A topic is a subject and a name that something watches. Topics are found in a hash table, and each lists its watches,
// so a popular one is no obstacle to the search for another. Each watch is also on its watcher's list.
#include "object/watch.h"

#include <limits.h>
#include <stdlib.h>

#include "object/reports.h"

enum { FIRST_BUCKET_BITS = 8, NAME_BITS = 15 };

typedef struct Topic {
    const void *subject;
    Value name;
    struct Topic *next;     // In its bucket.
    struct Watch *watches;  // The latest first. There is always one.
} Topic;

typedef struct Watch {
    Topic *topic;
    Watcher *watcher;
    struct Watch *next, **link;  // `link` is the pointer to this one in the topic's list.
    struct Watch *sibling;
} Watch;

static Topic *first_buckets[1 << FIRST_BUCKET_BITS];
static struct {
    Topic **buckets;
    int bits;
    size_t count;
} topics = {first_buckets, FIRST_BUCKET_BITS};

static uint8_t rewritten_names[(1 << NAME_BITS) / CHAR_BIT];
void (*write_owed_frames)(void);
Reports reports;

static size_t top_bits(uint64_t key, int count) { return key * GOLDEN_MULTIPLIER >> (UINT64_BITS - count); }

// Topics

// The pointer to the topic, or else the null one at the end of its bucket.
static Topic **link_to_topic(const void *subject, Value name) {
    Topic **link = &topics.buckets[top_bits((uintptr_t)subject + name.bits, topics.bits)];
    while (*link && ((*link)->subject != subject || !same((*link)->name, name))) link = &(*link)->next;
    return link;
}

// Without the memory for that, the buckets just get longer.
static void double_buckets(void) {
    size_t old_count = (size_t)1 << topics.bits;
    Topic **old = topics.buckets, **buckets = calloc(2 * old_count, sizeof(Topic *));
    if (!buckets) return;
    topics.buckets = buckets;
    topics.bits++;
    for (size_t i = 0; i < old_count; i++) {
        while (old[i]) {
            Topic *topic = old[i];
            old[i] = topic->next;
            topic->next = NULL;
            *link_to_topic(topic->subject, topic->name) = topic;
        }
    }
    if (old != first_buckets) free((void *)old);
}

static Topic *topic_new(const void *subject, Value name) {
    Topic *topic = malloc(sizeof(Topic));
    if (!topic) return NULL;
    if (++topics.count >> topics.bits) double_buckets();
    *topic = (Topic){subject, name};
    *link_to_topic(subject, name) = topic;
    return topic;
}

static void topic_free(Topic *topic) {
    *link_to_topic(topic->subject, topic->name) = topic->next;
    topics.count--;
    free(topic);
}

// Watches

bool watch_add(Watcher *watcher, const void *subject, Value name) {
    Topic *topic = *link_to_topic(subject, name);
    // A watcher adds all its watches in one go, so one that it repeats is the topic's latest.
    if (topic && topic->watches->watcher == watcher) return true;
    Watch *watch = malloc(sizeof(Watch));
    if (watch && !topic) topic = topic_new(subject, name);
    if (!watch || !topic) {
        free(watch);
        return false;
    }
    *watch = (Watch){topic, watcher, topic->watches, &topic->watches, watcher->watches};
    if (watch->next) watch->next->link = &watch->next;
    topic->watches = watcher->watches = watch;
    return true;
}

void watcher_clear(Watcher *watcher) {
    while (watcher->watches) {
        Watch *watch = watcher->watches;
        watcher->watches = watch->sibling;
        *watch->link = watch->next;
        if (watch->next) watch->next->link = watch->link;
        if (!watch->topic->watches) topic_free(watch->topic);
        free(watch);
    }
}

static void mark_rewritten(Value name) {
    size_t bit = top_bits(name.bits, NAME_BITS);
    rewritten_names[bit / CHAR_BIT] |= 1 << bit % CHAR_BIT;
}

void watch_alert(const void *subject, Value name) {
    for (const Topic *topic; (topic = *link_to_topic(subject, name));) {
        frames_bring_up_to_date();
        if (!is_empty(name)) mark_rewritten(name);
        Watcher *watcher = topic->watches->watcher;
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
