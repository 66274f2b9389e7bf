// compile, eval and exec.
#include "compiler/compile.h"
#include "modules/ast/convert.h"
#include "modules/builtins/builtins.h"
#include "modules/posix/path.h"
#include "object/buffer_view.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/function.h"
#include "object/name.h"
#include "object/str.h"
#include "object/tuple.h"
#include "runtime/configuration.h"
#include "runtime/system.h"
#include "vm/eval.h"

// What compile() accepts and ignores.
enum { OBSOLETE_FLAGS = CODE_NESTED };
enum {
    ACCEPTED_FLAGS = FUTURE_MASK | OBSOLETE_FLAGS | COMPILE_ONLY_TREE | COMPILE_ALLOW_TOP_LEVEL_AWAIT |
                     PARSE_DONT_IMPLY_DEDENT | PARSE_TYPE_COMMENTS | PARSE_ALLOW_INCOMPLETE,
};

typedef struct {
    const char *text;
    size_t size;
} Source;

// Points `source` into the object that it returns. `complaint` words the TypeError.
static Value source_from(Thread *t, Value object, Source *source, CompileOptions *options, const char *complaint) {
    OWNED Value holder = VALUE_EMPTY;
    if (is_str(object)) {
        options->flags |= PARSE_IGNORE_CODING;
        source->text = str_utf8(t, object, &source->size);
        if (!source->text) return VALUE_ERROR;
        holder = retain(object);
    } else if (has_buffer(object)) {
        holder = is_bytes(object) ? retain(object) : TRY(bytes_from_object(t, object));
        *source = (Source){bytes_data(holder), bytes_length(holder)};
    } else {
        return raise_error(t, &type_error_type, "%s", complaint);
    }
    if (memchr(source->text, '\0', source->size)) {
        return raise_error(t, &syntax_error_type, "source code string cannot contain null bytes");
    }
    return take(&holder);
}

static int inherited_futures(Thread *t) {
    Frame *frame = frame_at_depth(t, 0);
    return frame ? as_code(frame_code(frame))->flags & FUTURE_MASK : 0;
}

static Value audit_source(Thread *t, Source source, Value filename) {
    if (!audit_is_active) return VALUE_NONE;
    OWNED Value bytes = TRY(bytes_from(t, source.text, source.size));
    return AUDIT(t, "compile", bytes, filename);
}

// compile

static Value choose_mode(Thread *t, const char *name, CompileOptions *options) {
    static const char *const names[] = {[PARSE_MODULE] = "exec",
                                        [PARSE_EXPRESSION] = "eval",
                                        [PARSE_INTERACTIVE] = "single",
                                        [PARSE_FUNCTION_TYPE] = "func_type"};
    bool wants_tree = options->flags & COMPILE_ONLY_TREE;
    for (options->mode = 0; options->mode < COUNT_OF(names); options->mode++) {
        if (strcmp(name, names[options->mode]) != 0) continue;
        if (options->mode != PARSE_FUNCTION_TYPE || wants_tree) return VALUE_NONE;
        return raise_error(t, &value_error_type, "compile() mode 'func_type' requires flag PyCF_ONLY_AST");
    }
    return raise_error(t, &value_error_type, "compile() mode must be %s",
                       wants_tree ? "'exec', 'eval', 'single' or 'func_type'" : "'exec', 'eval' or 'single'");
}

static Value decode_filename(Thread *t, Value given) {
    OWNED Value path = TRY(fspath(t, given));
    if (is_bytes(path)) replace(&path, TRY(file_system_decode(t, bytes_data(path), bytes_length(path))));
    if (str_find_char(path, '\0', 0, str_length(path)) < 0) return take(&path);
    return raise_error(t, &value_error_type, "embedded null character");
}

static Value compile_node(Thread *t, Value node, CompileOptions *options) {
    if (options->flags & COMPILE_ONLY_TREE) return retain(node);
    SCOPED_AST Ast tree = {0};
    TRY(ast_from_object(t, &tree, node, options->mode));
    return compile_tree(t, &tree, options);
}

static Value parse_to_objects(Thread *t, Source source, const CompileOptions *options, int feature_version) {
    SCOPED_AST Ast tree = {0};
    ParseOptions parsing = {options->filename, options->mode, options->flags, MAX(feature_version, 0)};
    TRY(parse_source(t, &tree, source.text, source.size, &parsing));
    return ast_to_object(t, &tree);
}

static Value builtin_compile(Thread *t, Value module, const Arg *args) {
    Value input = args[0].value;
    OWNED Value filename = TRY(decode_filename(t, args[1].value));
    CompileOptions options = {.filename = filename, .flags = args[3].integer, .optimization = args[5].integer};
    if (options.flags & ~ACCEPTED_FLAGS) return raise_error(t, &value_error_type, "compile(): unrecognised flags");
    if (options.optimization < -1 || options.optimization > 2) {
        return raise_error(t, &value_error_type, "compile(): invalid optimize value");
    }
    if (options.optimization < 0) options.optimization = configuration.optimization_level;
    if (!args[4].flag) options.flags |= inherited_futures(t);
    TRY(choose_mode(t, args[2].text, &options));
    if (ast_is_node_object(input)) return compile_node(t, input, &options);

    Source source = {0};
    OWNED Value holder =
        TRY(source_from(t, input, &source, &options, "compile() arg 1 must be a string, bytes or AST object"));
    TRY(audit_source(t, source, filename));
    if (options.flags & COMPILE_ONLY_TREE) return parse_to_objects(t, source, &options, args[6].integer);
    return compile_source(t, source.text, source.size, &options);
}

// eval and exec

static Value compile_text(Thread *t, Value text, ParseMode mode, const char *complaint) {
    CompileOptions options = {TRY(str_intern_c(t, "<string>")), mode, inherited_futures(t),
                              configuration.optimization_level};
    Source source = {0};
    OWNED Value holder = TRY(source_from(t, text, &source, &options, complaint));
    size_t indentation = mode == PARSE_EXPRESSION ? strspn(source.text, " \t") : 0;
    TRY(audit_source(t, source, options.filename));
    return compile_source(t, source.text + indentation, source.size - indentation, &options);
}

// Namespaces that are None are the caller's.
static Value run_in(Thread *t, Value code, Value globals, Value given_locals, Value closure) {
    OWNED Value locals = retain(is_none(given_locals) ? globals : given_locals);
    Frame *frame = frame_at_depth(t, 0);
    if (is_none(globals)) {
        if (!frame) return raise_error(t, &system_error_type, "frame does not exist");
        globals = frame_globals(frame);
        if (is_none(locals)) locals = TRY(frame_locals(t, frame));
    }
    TRY_DISCARD(dict_set_default(t, globals, NAME(__builtins__), frame ? frame_builtins(frame) : builtins_dict));
    TRY(AUDIT(t, "exec", code));
    return eval_code(t, code, globals, locals, closure);
}

static Value builtin_eval(Thread *t, Value module, const Arg *args) {
    Value source = args[0].value, globals = args[1].value, locals = args[2].value;
    if (!is_none(locals) && !is_mapping(locals)) return raise_error(t, &type_error_type, "locals must be a mapping");
    if (!is_none(globals) && !is_dict(globals)) {
        return raise_error(t, &type_error_type, "globals must be a %s",
                           is_mapping(globals) ? "real dict; try eval(expr, {}, mapping)" : "dict");
    }
    const char *complaint = "eval() arg 1 must be a string, bytes or code object";
    OWNED Value code = is_code(source) ? retain(source) : TRY(compile_text(t, source, PARSE_EXPRESSION, complaint));
    if (as_code(code)->free_count > 0) {
        return raise_error(t, &type_error_type, "code object passed to eval() may not contain free variables");
    }
    return run_in(t, code, globals, locals, VALUE_EMPTY);
}

static Value check_closure(Thread *t, Value source, Value closure) {
    int count = is_code(source) ? as_code(source)->free_count : 0;
    if (count == 0) {
        if (is_none(closure)) return VALUE_NONE;
        return raise_error(t, &type_error_type,
                           is_code(source) ? "cannot use a closure with this code object"
                                           : "closure can only be used when source is a code object");
    }
    bool fits = is_exact_tuple(closure) && tuple_length(closure) == count;
    for (int i = 0; fits && i < count; i++) fits = is_cell(tuple_items(closure)[i]);
    return fits ? VALUE_NONE
                : raise_error(t, &type_error_type, "code object requires a closure of exactly length %d", count);
}

static Value builtin_exec(Thread *t, Value module, const Arg *args) {
    Value source = args[0].value, globals = args[1].value, locals = args[2].value, closure = args[3].value;
    if (!is_none(globals) && !is_dict(globals)) {
        return raise_error(t, &type_error_type, "exec() globals must be a dict, not %T", globals);
    }
    if (!is_none(locals) && !is_mapping(locals)) {
        return raise_error(t, &type_error_type, "locals must be a mapping or None, not %T", locals);
    }
    TRY(check_closure(t, source, closure));
    const char *complaint = "exec() arg 1 must be a string, bytes or code object";
    OWNED Value code = is_code(source) ? retain(source) : TRY(compile_text(t, source, PARSE_MODULE, complaint));
    TRY_DISCARD(run_in(t, code, globals, locals, is_none(closure) ? VALUE_EMPTY : closure));
    return VALUE_NONE;
}

const Method builtin_evaluation_functions[] = {
    {"compile(source, filename, mode: utf8, flags: int = 0, dont_inherit: bool = False, optimize: int = -1, *, "
     "_feature_version: int = -1)",
     builtin_compile,
     "Turn source text or a syntax tree into a code object. mode is 'exec' for a module, 'eval' for an expression\n"
     "and 'single' for one interactive statement; filename appears in errors."},
    {"eval(source, globals=None, locals=None, /)", builtin_eval,
     "The value of an expression, given as text or code. The namespaces default to the caller's."},
    {"exec(source, globals=None, locals=None, /, *, closure=None)", builtin_exec,
     "Run statements, given as text or code. The namespaces default to the caller's."},
    {0},
};
