// Stepping from one match to the next, which every method of a pattern does in the same way.
#include "modules/sre/objects.h"
#include "object/bytes.h"

ALWAYS_INLINE Subject subject_of_str(Value s) { return (Subject){str_data(s), str_width(s), str_length(s)}; }

Value subject_open(Thread *t, Value string, BufferView *view, Subject *subject) {
    if (is_str(string)) {
        *subject = subject_of_str(string);
    } else if (is_exact_bytes(string)) {
        *subject = (Subject){bytes_data(string), 1, bytes_length(string)};
    } else if (!is_error(buffer_view_acquire(t, string, view, BUFFER_SIMPLE))) {
        *subject = (Subject){view->data ? view->data : "", 1, view->length};
    } else {
        error_clear(t);
        return raise_error(t, &type_error_type, "expected string or bytes-like object, got '%T'", string);
    }
    return VALUE_NONE;
}

static ssize_t clamp(ssize_t position, ssize_t length) { return MAX(MIN(position, length), 0); }

Value search_start(Thread *t, Search *search, Value pattern, Value string, ssize_t start, ssize_t end) {
    Subject subject;
    if (LIKELY(is_str(string))) {
        subject = subject_of_str(string);
    } else {
        TRY(subject_open(t, string, &search->view, &subject));
    }
    PatternKind kind = AS(Pattern, pattern)->kind;
    if (kind == (is_str(string) ? FOR_BYTES : FOR_STR)) {
        return raise_error(t, &type_error_type,
                           kind == FOR_STR ? "cannot use a string pattern on a bytes-like object"
                                           : "cannot use a bytes pattern on a string-like object");
    }
    Program *program = AS(Pattern, pattern)->program;
    if (UNLIKELY(!program->start)) TRY(program_translate(t, program));
    search->pattern = pattern;
    search->string = string;
    search->length = subject.end;
    search->start = search->position = clamp(start, subject.end);
    search->must_advance = false;
    search->is_started = true;
    subject.end = clamp(end, subject.end);
    return matcher_start(t, &search->matcher, program, subject);
}

void search_free(Search *search) {
    if (search->is_started) matcher_free(&search->matcher);
    search->is_started = false;
    if (!is_empty(search->view.owner)) buffer_view_release(&search->view);
}

Value search_next(Thread *t, Search *search, MatchMode mode) {
    Matcher *matcher = &search->matcher;
    if (!TRY_TEST(matcher_run(t, matcher, mode, search->position, search->must_advance))) return VALUE_FALSE;
    search->position = matcher->stop;
    search->must_advance = matcher->stop == matcher->start;
    return VALUE_TRUE;
}

Value search_slice(Thread *t, const Search *search, ssize_t start, ssize_t stop) {
    if (is_str(search->string)) return str_slice(t, search->string, start, stop);
    if (is_exact_bytes(search->string) && stop - start == search->length) return retain(search->string);
    return bytes_from(t, (const char *)search->matcher.subject.data + start, stop - start);
}

Value search_group(Thread *t, const Search *search, int group, Value fallback) {
    ssize_t span[2];
    matcher_group(&search->matcher, group, span);
    return span[0] == UNSET ? retain(fallback) : search_slice(t, search, span[0], span[1]);
}
