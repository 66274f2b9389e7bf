// The module _sre, and the objects that its files share. `re` compiles a pattern to words (words.h). Those become a
// graph (program.h), which the matcher runs (matcher.h) until it is worth making machine code of it (machine.h).
#pragma once
#include "modules/sre/matcher.h"
#include "object/buffer_view.h"
#include "object/error.h"
#include "object/str_builder.h"

typedef enum { FOR_STR, FOR_BYTES, FOR_EITHER } PatternKind;

typedef struct {
    Object header;
    Value source;                     // A str, a bytes, or None.
    Value group_index;                // A dict from names to numbers.
    Value group_names;                // A tuple of a name or None for each number.
    Value last_template, last_parts;  // The template that was used last, and its parts; or both empty.
    int flags;
    PatternKind kind;
    Program *program;
} Pattern;

typedef struct {
    Object header;
    ssize_t group_count;  // Group zero included.
    Value string, pattern;
    ssize_t search_start, search_end;
    ssize_t last_group;  // Or UNSET.
    ssize_t spans[][2];
} Match;

extern Type pattern_type, match_type, scanner_type, template_type;

// A pattern at work on one string, whose buffer it holds. The pattern and the string are borrowed.
typedef struct {
    Value pattern, string;
    ssize_t length;  // Of the whole string.
    ssize_t start;   // Where it was told to begin.
    ssize_t position;
    bool must_advance;  // The last match was empty.
    bool is_started;    // Whether the matcher needs freeing.
    BufferView view;
    Matcher matcher;
} Search;

// search.c

// Declares a search that is freed when its scope ends. It is too large to be worth zeroing.
#define SCOPED_SEARCH(name)                            \
    __attribute__((cleanup(search_free))) Search name; \
    search_prepare(&name)
ALWAYS_INLINE void search_prepare(Search *search) {
    search->is_started = false;
    search->view.owner = VALUE_EMPTY;
}

// Finds the characters of a str or of a buffer, which `view` then holds; `subject->end` is their count.
Value subject_open(Thread *t, Value string, BufferView *view, Subject *subject);
// The bounds are clamped to the string.
Value search_start(Thread *t, Search *search, Value pattern, Value string, ssize_t start, ssize_t end);
void search_free(Search *search);
// Whether there is another match, which the matcher then holds.
Value search_next(Thread *t, Search *search, MatchMode mode);
// A part of the string, as a str or a bytes.
Value search_slice(Thread *t, const Search *search, ssize_t start, ssize_t stop);
// The text of a group of the last match, or else `fallback`.
Value search_group(Thread *t, const Search *search, int group, Value fallback);

// match.c

// The search's last match, as an object.
Value match_new(Thread *t, const Search *search);
Value match_group_text(Thread *t, const Match *match, ssize_t group, Value fallback);
// __copy__ and __deepcopy__, for what is immutable.
Value return_self(Thread *t, Value self, const Arg *args);
#define COPY_METHODS                                                             \
    {"__copy__($self, /)", return_self, "Return the object itself."}, {          \
        "__deepcopy__($self, memo, /)", return_self, "Return the object itself." \
    }

// scanner.c

Value scanner_new(Thread *t, Value pattern, Value string, ssize_t start, ssize_t end);
// An iterator over the matches that a scanner finds by searching.
Value scanner_iterate(Thread *t, Value scanner);

// substitute.c

// _sre.template, and the methods sub, subn and expand.
Value template_new(Thread *t, Value module, const Arg *args);
Value pattern_sub(Thread *t, Value self, const Arg *args);
Value pattern_subn(Thread *t, Value self, const Arg *args);
Value match_expand(Thread *t, Value self, const Arg *args);

// pattern.c

// _sre.compile.
Value pattern_compile(Thread *t, Value module, const Arg *args);
