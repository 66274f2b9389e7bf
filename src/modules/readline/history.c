// The history of typed lines, and the file that keeps it.
#include "modules/posix/system_call.h"
#include "modules/readline/library.h"
#include "object/codec.h"

static int saved_length = -1;  // The most lines that a history file keeps; negative for no limit.
static bool is_automatic = true;

static const HIST_ENTRY *entry_at(int position) {
    return position > 0 && position <= *gnu.history_length ? gnu.history_get(*gnu.history_base + position - 1) : NULL;
}

void readline_remember(const char *line) {
    const HIST_ENTRY *last = entry_at(*gnu.history_length);
    if (is_automatic && *line && (!last || strcmp(last->line, line) != 0)) gnu.add_history(line);
}

static Value read_history_file(Thread *t, Value module, const Arg *args) {
    OWNED Value path = TRY(readline_encode_path(t, args[0].value));
    return check_error_number(t, gnu.read_history(readline_text(path)));
}

static Value finish_writing(Thread *t, Value path, int error) {
    if (error == 0 && saved_length >= 0) gnu.history_truncate_file(readline_text(path), saved_length);
    return check_error_number(t, error);
}

static Value write_history_file(Thread *t, Value module, const Arg *args) {
    OWNED Value path = TRY(readline_encode_path(t, args[0].value));
    return finish_writing(t, path, gnu.write_history(readline_text(path)));
}

static Value append_history_file(Thread *t, Value module, const Arg *args) {
    if (args[0].integer < 0) return raise_error(t, &value_error_type, "nelements must be positive");
    OWNED Value path = TRY(readline_encode_path(t, args[1].value));
    return finish_writing(t, path, gnu.append_history(args[0].integer, readline_text(path)));
}

static Value get_history_length(Thread *t, Value module, const Arg *args) { return small_int(saved_length); }

static Value set_history_length(Thread *t, Value module, const Arg *args) {
    saved_length = args[0].integer;
    return VALUE_NONE;
}

static Value set_auto_history(Thread *t, Value module, const Arg *args) {
    is_automatic = args[0].flag;
    return VALUE_NONE;
}

static Value count_entries(Thread *t, Value module, const Arg *args) { return small_int(*gnu.history_length); }

static Value get_entry(Thread *t, Value module, const Arg *args) {
    const HIST_ENTRY *entry = entry_at(args[0].integer);
    return entry ? file_system_decode_c(t, entry->line) : VALUE_NONE;
}

static Value add_entry(Thread *t, Value module, const Arg *args) {
    OWNED Value line = TRY(path_encode(t, args[0].value));
    gnu.add_history(readline_text(line));
    return VALUE_NONE;
}

// Frees the entry that the library gave up for `position`.
static Value discard_entry(Thread *t, int position, HIST_ENTRY *entry) {
    if (position < 0) return raise_error(t, &value_error_type, "History index cannot be negative");
    if (!entry) return raise_error(t, &value_error_type, "No history item at position %d", position);
    gnu.free_history_entry(entry);
    return VALUE_NONE;
}

static Value remove_entry(Thread *t, Value module, const Arg *args) {
    return discard_entry(t, args[0].integer, gnu.remove_history(args[0].integer));
}

static Value replace_entry(Thread *t, Value module, const Arg *args) {
    OWNED Value line = TRY(path_encode(t, args[1].value));
    return discard_entry(t, args[0].integer, gnu.replace_history_entry(args[0].integer, readline_text(line), NULL));
}

static Value clear_entries(Thread *t, Value module, const Arg *args) {
    gnu.clear_history();
    return VALUE_NONE;
}

const Method readline_history_functions[] = {
    {"read_history_file(filename=None, /)", read_history_file, "Add a file's lines to the history."},
    {"write_history_file(filename=None, /)", write_history_file, "Save the history."},
    {"append_history_file(nelements: int, filename=None, /)", append_history_file, "Add the last lines to a file."},
    {"get_history_length()", get_history_length, "The most lines that a history file keeps."},
    {"set_history_length(length: int, /)", set_history_length, "Set the most lines that a history file keeps."},
    {"set_auto_history(enabled: bool, /)", set_auto_history, "Set whether typed lines enter the history."},
    {"get_current_history_length()", count_entries, "How many lines the history holds."},
    {"get_history_item(index: int, /)", get_entry, "A line of the history, counting from 1; or None."},
    {"add_history(string: str, /)", add_entry, "Add a line to the history."},
    {"remove_history_item(pos: int, /)", remove_entry, "Remove a line of the history, counting from 0."},
    {"replace_history_item(pos: int, line: str, /)", replace_entry, "Replace a line of the history, counting from 0."},
    {"clear_history()", clear_entries, "Empty the history."},
    {0},
};
