// The _symtable module: the compiler's scopes as objects, for `symtable` to present.
#include "compiler/scope.h"
#include "compiler/stages.h"
#include "modules/posix/path.h"
#include "object/buffer_view.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/dict.h"
#include "object/list.h"
#include "object/module.h"

enum { HOME_SHIFT = 12, HOME_MASK = 0xF };

typedef struct {
    Object header;
    Value name, id, symbols, parameters, children;
    int kind, line, is_nested;
} Entry;

static Value entry_repr(Thread *t, Value self) {
    const Entry *entry = AS(Entry, self);
    return str_format(t, "<symtable entry %U(%S), line %d>", entry->name, entry->id, entry->line);
}

static const Member entry_members[] = {
    {"children", MEMBER_VALUE, offsetof(Entry, children)},
    {"id", MEMBER_VALUE, offsetof(Entry, id)},
    {"name", MEMBER_VALUE, offsetof(Entry, name)},
    {"symbols", MEMBER_VALUE, offsetof(Entry, symbols)},
    {"varnames", MEMBER_VALUE, offsetof(Entry, parameters)},
    {"type", MEMBER_INT, offsetof(Entry, kind)},
    {"lineno", MEMBER_INT, offsetof(Entry, line)},
    {"nested", MEMBER_INT, offsetof(Entry, is_nested)},
    {0},
};

static TypeTable entry_table = {.fields = FIELDS(Entry, name, children), .members = entry_members, .repr = entry_repr};
STATIC_TYPE(symtable_entry_type, .name = "symtable entry", .basic_size = sizeof(Entry),
            .flags = TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE, .table = &entry_table);

static Value entry_new(Thread *t, const Scope *scope);

// An inlined comprehension is not shown, and its children count as its parent's.
static Value append_children(Thread *t, Value list, const Scope *scope) {
    TRY(stack_check(t, " during compilation"));
    for (const Scope *child = scope->first_child; child; child = child->next_sibling) {
        TRY(child->is_inlined ? append_children(t, list, child) : list_append_owned(t, list, TRY(entry_new(t, child))));
    }
    return VALUE_NONE;
}

static Value entry_new(Thread *t, const Scope *scope) {
    OWNED Value self = TRY(object_new(t, &symtable_entry_type, 0));
    Entry *entry = AS(Entry, self);
    entry->name = retain(scope->name);
    entry->id = small_int((intptr_t)entry);
    entry->kind = scope->kind;
    entry->line = scope->line;
    entry->is_nested = scope->is_nested;
    entry->parameters = TRY(list_from_values(t, scope->parameters.items, scope->parameters.count));
    entry->symbols = TRY(dict_new(t));
    for (int i = 0; i < scope->names.count; i++) {
        const Symbol *symbol = &scope->symbols[i];
        TRY(dict_set(t, entry->symbols, scope->names.items[i], small_int(symbol->home << HOME_SHIFT | symbol->flags)));
    }
    entry->children = TRY(list_new(t));
    TRY(append_children(t, entry->children, scope));
    return take(&self);
}

static Value describe_scopes(Job *job) {
    future_read(job);
    return job_keep(job, entry_new(job->t, scopes_build(job)->module));
}

static Value read_mode(Thread *t, const char *name, ParseMode *mode) {
    static const char *const names[] = {
        [PARSE_MODULE] = "exec", [PARSE_EXPRESSION] = "eval", [PARSE_INTERACTIVE] = "single"};
    for (*mode = 0; *mode < COUNT_OF(names); (*mode)++) {
        if (strcmp(name, names[*mode]) == 0) return VALUE_NONE;
    }
    return raise_error(t, &value_error_type, "symtable() arg 3 must be 'exec' or 'eval' or 'single'");
}

static Value symtable_symtable(Thread *t, Value module, const Arg *args) {
    OWNED Value path = TRY(path_encode(t, args[1].value));
    OWNED Value filename = TRY(file_system_decode(t, bytes_data(path), bytes_length(path)));
    Value source = args[0].value;
    if (!is_str(source) && !has_buffer(source)) {
        return raise_error(t, &type_error_type, "symtable() arg 1 must be a string or bytes object");
    }
    OWNED Value text = is_str(source) ? TRY(str_to_utf8(t, source, NULL)) : TRY(bytes_from_object(t, source));
    ParseOptions parsing = {.filename = filename, .flags = is_str(source) ? PARSE_IGNORE_CODING : 0};
    TRY(read_mode(t, args[2].text, &parsing.mode));
    SCOPED_AST Ast tree = {0};
    TRY(parse_source(t, &tree, bytes_data(text), bytes_length(text), &parsing));
    return job_run(t, &tree, &(CompileOptions){.filename = filename}, describe_scopes);
}

static const IntConstant symtable_constants[] = {
    {"USE", SYMBOL_READ},
    {"DEF_GLOBAL", SYMBOL_DECLARED_GLOBAL},
    {"DEF_NONLOCAL", SYMBOL_DECLARED_NONLOCAL},
    {"DEF_LOCAL", SYMBOL_ASSIGNED},
    {"DEF_PARAM", SYMBOL_PARAMETER},
    {"DEF_FREE", SYMBOL_READ << 1},  // No symbol ever has it.
    {"DEF_FREE_CLASS", SYMBOL_PASSES_THROUGH},
    {"DEF_IMPORT", SYMBOL_IMPORTED},
    {"DEF_BOUND", SYMBOL_BOUND},
    {"DEF_ANNOT", SYMBOL_ANNOTATED},
    {"TYPE_FUNCTION", SCOPE_FUNCTION},
    {"TYPE_CLASS", SCOPE_CLASS},
    {"TYPE_MODULE", SCOPE_MODULE},
    {"TYPE_ANNOTATION", SCOPE_ANNOTATION},
    {"TYPE_TYPE_VAR_BOUND", SCOPE_TYPE_BOUND},
    {"TYPE_TYPE_ALIAS", SCOPE_TYPE_ALIAS},
    {"TYPE_TYPE_PARAM", SCOPE_TYPE_PARAMETERS},
    {"LOCAL", HOME_LOCAL},
    {"GLOBAL_EXPLICIT", HOME_DECLARED_GLOBAL},
    {"GLOBAL_IMPLICIT", HOME_GLOBAL},
    {"FREE", HOME_FREE},
    {"CELL", HOME_CELL},
    {"SCOPE_OFF", HOME_SHIFT},
    {"SCOPE_MASK", HOME_MASK},
    {0},
};

static Value symtable_populate(Thread *t, Value module) { return module_add_constants(t, module, symtable_constants); }

static const Method symtable_functions[] = {
    {"symtable(source, filename, startstr: utf8, /)", symtable_symtable, "Return the outermost scope of the source."},
    {0},
};

NATIVE_MODULE(_symtable, .doc = "The scopes that the compiler finds in source code.", .functions = symtable_functions,
              .populate = symtable_populate);
