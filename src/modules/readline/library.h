// What Imugi uses of GNU readline, and what the parts of the module share.
#pragma once
#include <stdio.h>

#define USE_VARARGS
#define PREFER_STDARG
#include <readline/history.h>
#include <readline/readline.h>

#include "modules/posix/path.h"
#include "modules/shared_library.h"
#include "object/native.h"

#define READLINE_SYMBOLS(X)               \
    X(add_history)                        \
    X(append_history)                     \
    X(clear_history)                      \
    X(free_history_entry)                 \
    X(history_base)                       \
    X(history_get)                        \
    X(history_length)                     \
    X(history_truncate_file)              \
    X(read_history)                       \
    X(remove_history)                     \
    X(replace_history_entry)              \
    X(using_history)                      \
    X(write_history)                      \
    X(rl_attempted_completion_function)   \
    X(rl_attempted_completion_over)       \
    X(rl_bind_key)                        \
    X(rl_callback_handler_install)        \
    X(rl_callback_handler_remove)         \
    X(rl_callback_read_char)              \
    X(rl_callback_sigcleanup)             \
    X(rl_catch_signals)                   \
    X(rl_cleanup_after_signal)            \
    X(rl_completer_word_break_characters) \
    X(rl_completion_append_character)     \
    X(rl_completion_display_matches_hook) \
    X(rl_completion_matches)              \
    X(rl_completion_type)                 \
    X(rl_free_line_state)                 \
    X(rl_initialize)                      \
    X(rl_insert)                          \
    X(rl_insert_text)                     \
    X(rl_library_version)                 \
    X(rl_line_buffer)                     \
    X(rl_parse_and_bind)                  \
    X(rl_pre_input_hook)                  \
    X(rl_read_init_file)                  \
    X(rl_readline_name)                   \
    X(rl_readline_version)                \
    X(rl_redisplay)                       \
    X(rl_reset_screen_size)               \
    X(rl_resize_terminal)                 \
    X(rl_startup_hook)                    \
    X(rl_variable_bind)                   \
    X(rl_change_environment)

typedef struct {
    READLINE_SYMBOLS(SYMBOL_FIELD)
} ReadlineLibrary;
extern ReadlineLibrary gnu;

extern const Method readline_history_functions[];
// Enters a line that was typed, unless automatic history is off or it repeats the last one.
void readline_remember(const char *line);
// An optional file name, encoded; VALUE_EMPTY for None.
Value readline_encode_path(Thread *t, Value path);
// The data of that or of what path_encode gave, which suits any text for the library; or NULL for VALUE_EMPTY.
char *readline_text(Value encoded);
