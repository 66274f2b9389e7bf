// "Did you mean": the known name nearest to one that was not found, by an edit distance in which changing a letter's
// case costs half as much as any other edit.
#include "object/ascii.h"
#include "object/attribute.h"
#include "object/code.h"
#include "object/dict.h"
#include "object/exception.h"
#include "object/list.h"
#include "object/name.h"
#include "object/set.h"
#include "runtime/display/report.h"
#include "runtime/import.h"
#include "runtime/system.h"
#include "vm/eval.h"

enum { EDIT_COST = 2, CASE_COST = 1 };
// Beyond these a guess would take long and be poor.
enum { MOST_CANDIDATES = 750, LONGEST_DIFFERENCE = 40 };

static size_t replacement_cost(char left, char right) {
    if (left == right) return 0;
    return ascii_to_lower(left) == ascii_to_lower(right) ? CASE_COST : EDIT_COST;
}

// SIZE_MAX if they differ over too long a stretch.
static size_t distance_between(const char *left, size_t left_size, const char *right, size_t right_size) {
    for (; left_size > 0 && right_size > 0 && *left == *right; left++, right++) left_size--, right_size--;
    while (left_size > 0 && right_size > 0 && left[left_size - 1] == right[right_size - 1]) left_size--, right_size--;
    if (left_size == 0 || right_size == 0) return (left_size + right_size) * EDIT_COST;
    if (left_size > LONGEST_DIFFERENCE || right_size > LONGEST_DIFFERENCE) return SIZE_MAX;

    // row[j] is the distance from the first i bytes of `left` to the first j of `right`.
    size_t row[LONGEST_DIFFERENCE + 1];
    for (size_t j = 0; j <= right_size; j++) row[j] = j * EDIT_COST;
    for (size_t i = 1; i <= left_size; i++) {
        size_t diagonal = row[0];
        row[0] = i * EDIT_COST;
        for (size_t j = 1; j <= right_size; j++) {
            size_t replaced = diagonal + replacement_cost(left[i - 1], right[j - 1]);
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + EDIT_COST);
        }
    }
    return row[right_size];
}

// About a third of the characters may differ.
static size_t tolerance(size_t left_size, size_t right_size) { return (left_size + right_size + 3) / 3; }

// Consumes `candidates`, a list or tuple. VALUE_EMPTY if none is near.
static Value nearest(Thread *t, Value name, Value candidates) {
    OWNED Value held = TRY(candidates);
    size_t name_size = 0, least = SIZE_MAX;
    const char *wanted = str_utf8(t, name, &name_size);
    if (!wanted) return VALUE_ERROR;
    if (sequence_length(held) >= MOST_CANDIDATES) return VALUE_EMPTY;
    Value best = VALUE_EMPTY;
    for (ssize_t i = 0; i < sequence_length(held); i++) {
        Value candidate = sequence_items(held)[i];
        if (!is_str(candidate) || str_equal(candidate, name)) continue;
        size_t size = 0;
        const char *text = str_utf8(t, candidate, &size);
        if (!text) return VALUE_ERROR;
        size_t distance = distance_between(wanted, name_size, text, size);
        if (distance < least && distance <= tolerance(name_size, size)) {
            least = distance;
            best = candidate;
        }
    }
    return retain(best);
}

static Value nearest_attribute(Thread *t, Value name, Value object) {
    if (is_empty(name) || !is_exact_str(name) || is_empty(object)) return VALUE_EMPTY;
    OWNED Value held_name = retain(name);
    OWNED Value held_object = retain(object);
    return nearest(t, name, attribute_names(t, object));
}

// A method may have meant an attribute of its instance.
static Value attribute_of_self(Thread *t, Frame *frame, Value variables, Value name) {
    if (!TRY_TEST(container_has(t, variables, NAME(self)))) return VALUE_EMPTY;
    OWNED Value locals = TRY(frame_locals(t, frame));
    OWNED Value self = TRY(item_get(t, locals, NAME(self)));
    OWNED Value attribute = TRY(attribute_find(t, self, name));
    return is_empty(attribute) ? VALUE_EMPTY : str_format(t, "self.%U", name);
}

static Value nearest_variable(Thread *t, Value name, Value frame_value) {
    Frame *frame = frame_of_object(frame_value);
    OWNED Value variables = TRY(code_variable_names(t, as_code(frame_code(frame)), VARIABLE_LOCAL));
    Value found = attribute_of_self(t, frame, variables, name);
    // That ran Python code, in which a generator's frame may have finished and moved.
    frame = frame_of_object(frame_value);
    if (is_empty(found)) found = nearest(t, name, retain(variables));
    if (is_empty(found)) found = nearest(t, name, dict_keys(t, frame_globals(frame)));
    if (is_empty(found)) found = nearest(t, name, list_from_iterable(t, frame_builtins(frame)));
    return found;
}

static Value hint_at_variable(Thread *t, const Report *report, Value exception) {
    OWNED Value name = retain(AS(NameError, exception)->name);
    Value entry = as_exception(exception)->traceback;
    if (is_empty(name) || !is_exact_str(name) || !is_given(entry)) return VALUE_NONE;
    while (is_given(AS(Traceback, entry)->next)) entry = AS(Traceback, entry)->next;
    OWNED Value frame = retain(AS(Traceback, entry)->frame);
    OWNED Value guess = TRY(nearest_variable(t, name, frame));
    if (!is_empty(guess)) TRY(str_builder_format(t, report->text, ". Did you mean: %R?", guess));

    Value modules = sys_find(NAME(stdlib_module_names));
    if (is_empty(modules) || !is_exact_frozenset(modules) || !TRY_TEST(set_contains(t, modules, name))) {
        return VALUE_NONE;
    }
    return str_builder_format(t, report->text, "%s you forget to import %R?", is_empty(guess) ? ". Did" : " Or did",
                              name);
}

static Value guess_import(Thread *t, const ImportError *error) {
    if (is_empty(error->name) || !is_exact_str(error->name)) return VALUE_EMPTY;
    OWNED Value module = TRY(import_find_loaded(t, error->name));
    return nearest_attribute(t, error->name_from, module);
}

static Value add_hint(Thread *t, const Report *report, Value exception) {
    if (is_instance_of(exception, &name_error_type)) return hint_at_variable(t, report, exception);
    OWNED Value guess = VALUE_EMPTY;
    if (is_instance_of(exception, &attribute_error_type)) {
        guess = TRY(nearest_attribute(t, AS(AttributeError, exception)->name, AS(AttributeError, exception)->object));
    } else if (is_instance_of(exception, &import_error_type)) {
        guess = TRY(guess_import(t, AS(ImportError, exception)));
    }
    return is_empty(guess) ? VALUE_NONE : str_builder_format(t, report->text, ". Did you mean: %R?", guess);
}

void report_hint(Thread *t, const Report *report, Value exception) {
    add_hint(t, report, exception);
    error_clear(t);
}
