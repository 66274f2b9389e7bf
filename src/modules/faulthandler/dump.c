// The program may be in any state, so every loop here has a bound.
#include "modules/faulthandler/dump.h"

#include <errno.h>
#include <unistd.h>

#include "object/ascii.h"
#include "object/code.h"
#include "object/collector.h"
#include "object/dict.h"
#include "object/module.h"
#include "object/name.h"
#include "object/set.h"
#include "object/str.h"
#include "runtime/system.h"
#include "runtime/threads.h"
#include "vm/eval.h"

enum { MOST_CHARACTERS = 500, MOST_FRAMES = 100, MOST_THREADS = 100 };
enum { LONGEST_NUMBER = 24 };

void dump_text(int descriptor, const char *text) {
    while (write(descriptor, text, strlen(text)) < 0 && errno == EINTR) continue;
}

static void dump_number(int descriptor, uint64_t number, unsigned base, int width) {
    char digits[LONGEST_NUMBER] = "";
    char *start = &digits[LONGEST_NUMBER - 1];
    for (; number > 0 || width > 0; number /= base, width--) *--start = "0123456789abcdef"[number % base];
    dump_text(descriptor, start);
}

static void dump_character(int descriptor, uint32_t character) {
    if (character >= ' ' && character < MAX_ASCII) {
        dump_text(descriptor, (char[]){(char)character, '\0'});
    } else if (character <= MAX_LATIN1) {
        dump_text(descriptor, "\\x");
        dump_number(descriptor, character, HEX_BASE, 2 * sizeof(uint8_t));
    } else {
        dump_text(descriptor, character <= MAX_BMP ? "\\u" : "\\U");
        dump_number(descriptor, character, HEX_BASE,
                    character <= MAX_BMP ? 2 * sizeof(uint16_t) : 2 * sizeof(uint32_t));
    }
}

static void dump_str(int descriptor, Value text) {
    for (ssize_t i = 0; i < MIN(str_length(text), MOST_CHARACTERS); i++) {
        dump_character(descriptor, str_char_at(text, i));
    }
    if (str_length(text) > MOST_CHARACTERS) dump_text(descriptor, "...");
}

static void dump_frame(int descriptor, const Frame *frame) {
    const Code *code = as_code(frame_code(frame));
    dump_text(descriptor, "  File \"");
    dump_str(descriptor, code->filename);
    dump_text(descriptor, "\", line ");
    int line = frame_line_safely(frame);
    if (line >= 0) {
        dump_number(descriptor, line, DECIMAL_BASE, 1);
    } else {
        dump_text(descriptor, "???");
    }
    dump_text(descriptor, " in ");
    dump_str(descriptor, code->name);
    dump_text(descriptor, "\n");
}

static void dump_frames(int descriptor, Thread *thread) {
    const Frame *frame = frame_at_depth(thread, 0);
    if (!frame) dump_text(descriptor, "  <no Python frame>\n");
    for (int depth = 0; frame && depth < MOST_FRAMES; frame = frame_caller(frame), depth++) {
        dump_frame(descriptor, frame);
    }
    if (frame) dump_text(descriptor, "  ...\n");
}

static void dump_thread(int descriptor, Thread *thread, bool is_current) {
    dump_text(descriptor, is_current ? "Current thread 0x" : "Thread 0x");
    dump_number(descriptor, thread->identifier, HEX_BASE, 2 * sizeof thread->identifier);
    dump_text(descriptor, " (most recent call first):\n");
    if (is_current && collector.is_running) dump_text(descriptor, "  Garbage-collecting\n");
    dump_frames(descriptor, thread);
}

void dump_stacks(int descriptor, Thread *current, bool shows_all_threads) {
    if (!shows_all_threads) {
        if (!current) return;
        dump_text(descriptor, "Stack (most recent call first):\n");
        dump_frames(descriptor, current);
        return;
    }
    Thread *thread = first_thread;
    for (int count = 0; thread && count < MOST_THREADS; thread = thread->next, count++) {
        if (count > 0) dump_text(descriptor, "\n");
        dump_thread(descriptor, thread, thread == current);
    }
    if (thread) dump_text(descriptor, "\n...\n");
}

static bool is_standard(Value name) {
    Value names = sys_find(NAME(stdlib_module_names)), standard;
    if (is_empty(names) || !is_exact_frozenset(names)) return false;
    for (size_t position = 0; set_next(names, &position, &standard);) {
        if (is_str(standard) && str_equal(standard, name)) return true;
    }
    return false;
}

static bool is_machine_code(Value module) {
    return is_module(module) && (AS(Module, module)->native || AS(Module, module)->public_state);
}

void dump_extensions(int descriptor) {
    Value modules = sys_find(NAME(modules)), name, module;
    if (is_empty(modules) || !is_dict(modules)) return;
    size_t count = 0;
    for (size_t position = 0; dict_next(modules, &position, &name, &module);) {
        if (!is_str(name) || !is_machine_code(module) || is_standard(name)) continue;
        dump_text(descriptor, count++ == 0 ? "\nExtension modules: " : ", ");
        dump_str(descriptor, name);
    }
    if (count == 0) return;
    dump_text(descriptor, " (total: ");
    dump_number(descriptor, count, DECIMAL_BASE, 1);
    dump_text(descriptor, ")\n");
}
