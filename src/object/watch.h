// Watching what seldom changes. Machine code takes globals, classes and functions for constants, and checks none of
// them: it asks to be alerted instead. Whatever changes or frees such a thing alerts its watchers first, before any
// Python code can run. A watch owns nothing, so it keeps no object alive.
#pragma once
#include "object/value.h"

typedef struct Watcher Watcher;
struct Watcher {
    void (*alert)(Watcher *watcher);  // By then it watches nothing any more.
    struct Watch *watches;
};

// `name` is an interned key of the dict `subject`, or VALUE_EMPTY for the subject as a whole. False if memory ran out.
bool watch_add(Watcher *watcher, const void *subject, Value name);
void watcher_clear(Watcher *watcher);
void watch_alert(const void *subject, Value name);

// A global that has been rewritten is no constant. This is remembered by name alone, and may err towards yes.
bool name_is_rewritten(Value name);
void name_note_rewritten(Value dict, Value name);

// Compiled code destroys objects without first writing out its frames, since most destructions run no Python code.
// For as long as one lasts, this is the function that would write them.
extern void (*write_owed_frames)(void);

// To be called by a destruction before it runs Python code, looks at frames or lets another thread run.
ALWAYS_INLINE void frames_bring_up_to_date(void) {
    if (UNLIKELY(write_owed_frames)) write_owed_frames();
}
