// Any value as text: repr, str, ascii and format.
#include "object/error.h"
#include "object/list.h"
#include "object/name.h"
#include "object/operations.h"
#include "object/str.h"

static Value require_text(Thread *t, Value result, const char *method) {
    if (LIKELY(is_str(result))) return result;
    OWNED Value stranger = result;
    return raise_error(t, &type_error_type, "%s returned non-string (type %T)", method, stranger);
}

Value repr_of(Thread *t, Value v) {
    TRY(stack_check(t, " while getting the repr of an object"));
    return require_text(t, TRY(table_of(v)->repr(t, v)), "__repr__");
}

Value str_of(Thread *t, Value v) {
    if (is_exact_str(v)) return retain(v);
    TRY(stack_check(t, " while getting the str of an object"));
    return require_text(t, TRY(table_of(v)->str(t, v)), "__str__");
}

Value ascii_of(Thread *t, Value v) {
    OWNED Value text = TRY(repr_of(t, v));
    return str_is_ascii(text) ? take(&text) : str_escape_non_ascii(t, text);
}

Value format_of(Thread *t, Value v, Value specification) {
    if (is_empty(specification)) specification = EMPTY_STR;
    if (!is_str(specification)) {
        return raise_error(t, &system_error_type, "Format specifier must be a string, not %T", specification);
    }
    if (str_length(specification) == 0 && (!is_pointer(v) || is_exact_str(v))) return str_of(t, v);
    OWNED Value text = TRY(CALL_SPECIAL(t, v, NAME(__format__), specification));
    if (is_empty(text)) return raise_error(t, &type_error_type, "Type %T doesn't define __format__", v);
    if (!is_str(text)) return raise_error(t, &type_error_type, "__format__ must return a str, not %T", text);
    return take(&text);
}

// The containers whose reprs are being made form a list on the thread, the innermost last.

static ssize_t find_in_progress(const Thread *t, Value container) {
    ssize_t index = list_length(t->reprs_in_progress) - 1;
    while (index >= 0 && !same(list_items(t->reprs_in_progress)[index], container)) index--;
    return index;
}

Value repr_enter(Thread *t, Value container) {
    if (is_empty(t->reprs_in_progress)) t->reprs_in_progress = TRY(list_new(t));
    if (find_in_progress(t, container) >= 0) return VALUE_TRUE;
    TRY(list_append(t, t->reprs_in_progress, container));
    return VALUE_FALSE;
}

void repr_leave(Thread *t, Value container) {
    ssize_t index = is_empty(t->reprs_in_progress) ? -1 : find_in_progress(t, container);
    if (index < 0) return;
    List *list = as_list(t->reprs_in_progress);
    list->items[index] = list->items[--list->length];
    release(container);
}
