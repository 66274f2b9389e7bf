#include "cli/run.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/buffer.h"
#include "compiler/marshal.h"
#include "modules/posix/system_call.h"
#include "object/attribute.h"
#include "object/codec.h"
#include "object/dict.h"
#include "object/exception.h"
#include "object/int.h"
#include "object/name.h"
#include "object/operations.h"
#include "object/str.h"
#include "runtime/configuration.h"
#include "runtime/display.h"
#include "runtime/import.h"
#include "runtime/milestones.h"
#include "runtime/system.h"
#include "vm/eval.h"

enum { READ_SIZE = 64 * 1024, PYC_HEADER_SIZE = 16 };

CompileOptions run_compile_options(Value filename, ParseMode mode) {
    return (CompileOptions){
        .filename = filename,
        .mode = mode,
        .optimization = configuration.optimization_level,
        .trace = configuration.parser_debug > 0,
    };
}

static Value main_globals(Thread *t) {
    OWNED Value module = TRY(import_add_module(t, NAME(__main__)));
    return retain(module_dict(module));
}

static Value evaluate(Thread *t, Value code) {
    OWNED Value globals = TRY(main_globals(t));
    TRY(AUDIT(t, "exec", code));
    TRY_DISCARD(dict_set_default(t, globals, NAME(__builtins__), builtins_dict));
    TRY_DISCARD(eval_code(t, code, globals, globals, VALUE_EMPTY));
    // A signal that arrived during the last native call has had no safe point yet.
    return signals_check(t);
}

void run_flush_streams(Thread *t) {
    file_flush_quietly(t, sys_find(NAME(stderr)));
    file_flush_quietly(t, sys_find(NAME(stdout)));
}

Value run_code(Thread *t, Value code) {
    Value outcome = evaluate(t, code);
    run_flush_streams(t);
    return outcome;
}

Value run_command(Thread *t, const char *command) {
    OWNED Value decoded = TRY(file_system_decode_c(t, command));
    OWNED Value text = TRY(str_format(t, "%U\n", decoded));
    TRY(AUDIT(t, "cpython.run_command", text));
    size_t size = 0;
    const char *source = str_utf8(t, text, &size);
    if (!source) {
        stderr_write(t, "Unable to decode the command from the command line:\n");
        return VALUE_ERROR;
    }
    CompileOptions options = run_compile_options(TRY(str_intern_c(t, "<string>")), PARSE_MODULE);
    options.flags = PARSE_IGNORE_CODING;
    OWNED Value code = TRY(compile_source(t, source, size, &options));
    return evaluate(t, code);
}

Value run_module(Thread *t, Value name, bool sets_program_name) {
    TRY(AUDIT(t, "cpython.run_module", name));
    OWNED Value runpy = TRY(import_module(t, "runpy"));
    MILESTONE("import runpy, whose first instruction comes next");
    TRY_DISCARD(CALL_METHOD(t, runpy, NAME(_run_module_as_main), name, bool_from(sets_program_name)));
    return VALUE_NONE;
}

// Files

static Value read_to_end(Thread *t, int descriptor, Buffer *contents) {
    for (;;) {
        if (!buffer_reserve(contents, READ_SIZE)) return raise_memory_error(t);
        ssize_t count = TRY_BLOCKING(t, read(descriptor, contents->data + contents->length, READ_SIZE));
        if (count == 0) return VALUE_NONE;
        contents->length += count;
    }
}

static bool starts_with_magic(const Buffer *contents, size_t size) {
    const uint32_t magic = BYTECODE_MAGIC;
    return contents->length >= size && memcmp(contents->data, &magic, size) == 0;
}

static Value load_bytecode(Thread *t, const Buffer *contents) {
    if (!starts_with_magic(contents, sizeof(uint32_t))) {
        return raise_error(t, &runtime_error_type, "Bad magic number in .pyc file");
    }
    if (contents->length < PYC_HEADER_SIZE) return raise_error(t, &eof_error_type, "EOF read where not expected");
    OWNED Value code = marshal_load(t, contents->data + PYC_HEADER_SIZE, contents->length - PYC_HEADER_SIZE);
    if (!is_error(code) && is_code(code)) return take(&code);
    error_clear(t);
    return raise_error(t, &runtime_error_type, "Bad code object in .pyc file");
}

static Value compile_script(Thread *t, Buffer *contents, Value filename, bool skips_first_line) {
    const char *source = buffer_text(contents);
    // The line's ending stays, so that the others keep their numbers.
    size_t start = skips_first_line ? strcspn(source, "\n") : 0;
    CompileOptions options = run_compile_options(filename, PARSE_MODULE);
    options.is_script = true;
    return compile_source(t, source + start, contents->length - start, &options);
}

static Value run_contents(Thread *t, Value globals, Buffer *contents, Value filename, bool skips_first_line) {
    bool is_bytecode = str_ends_with(filename, TRY(str_intern_c(t, ".pyc"))) || starts_with_magic(contents, 2);
    if (!str_equals_ascii(filename, "<stdin>")) {
        OWNED Value loader =
            TRY(import_external_attribute(t, is_bytecode ? NAME(SourcelessFileLoader) : NAME(SourceFileLoader)));
        TRY(dict_set_owned(t, globals, "__loader__", CALL(t, loader, NAME(__main__), filename)));
    }
    OWNED Value code =
        TRY(is_bytecode ? load_bytecode(t, contents) : compile_script(t, contents, filename, skips_first_line));
    buffer_free(contents);
    return run_code(t, code);
}

Value run_file(Thread *t, int descriptor, Value filename, bool skips_first_line) {
    SCOPED_BUFFER Buffer contents = {0};
    Value outcome = read_to_end(t, descriptor, &contents);
    if (descriptor != STDIN_FILENO) close(descriptor);
    TRY(outcome);

    OWNED Value globals = TRY(main_globals(t));
    TRY(dict_set(t, globals, NAME(__file__), filename));
    TRY(dict_set(t, globals, NAME(__cached__), VALUE_NONE));
    TRY(run_contents(t, globals, &contents, filename, skips_first_line));
    TRY_DISCARD(dict_pop(t, globals, NAME(__file__)));
    TRY_DISCARD(dict_pop(t, globals, NAME(__cached__)));
    return VALUE_NONE;
}
