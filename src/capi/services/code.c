// Code objects. Cython makes one for each of its functions, to be looked at, and one for each line of a traceback.
#include "object/code.h"

#include "capi/services/services.h"
#include "object/attribute.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/list.h"
#include "object/name.h"
#include "object/opcode.h"
#include "object/upcalls.h"

// The body of code that is not meant to run.
static const CodeUnit raising[] = {{BC_RESUME}, {BC_LOAD_ASSERTION_ERROR}, {BC_RAISE_VARARGS, 1}};

// Cython's bytecode is all zeros, but it makes frames for it, and a frame needs code that can be translated.
static Value fill_if_blank(Thread *t, Value bytecode) {
    if (!is_bytes(bytecode) || (bytes_length(bytecode) > 0 && *bytes_data(bytecode) != BC_CACHE)) {
        return retain(bytecode);
    }
    size_t count = MAX(bytes_length(bytecode) / sizeof(CodeUnit), COUNT_OF(raising));
    Value filled = TRY(bytes_new(t, count * sizeof(CodeUnit)));
    CodeUnit *units = (CodeUnit *)bytes_data(filled);
    for (size_t i = 0; i < count; i++) units[i] = i < COUNT_OF(raising) ? raising[i] : (CodeUnit){BC_NOP};
    return filled;
}

API PyObject *PyUnstable_Code_NewWithPosOnlyArgs(int argument_count, int positional_only_count, int keyword_only_count,
                                                 int local_count, int stack_size, int flags, PyObject *bytecode,
                                                 PyObject *constants, PyObject *names, PyObject *locals,
                                                 PyObject *free_variables, PyObject *cells, PyObject *filename,
                                                 PyObject *name, PyObject *qualified_name, int first_line,
                                                 PyObject *line_table, PyObject *exception_table) {
    OWNED Value body = TRY_OR(NULL, fill_if_blank(current_thread, from_c(bytecode)));
    return to_c(CALL(current_thread, value_of(&code_type), small_int(argument_count), small_int(positional_only_count),
                     small_int(keyword_only_count), small_int(local_count), small_int(stack_size), small_int(flags),
                     body, from_c(constants), from_c(names), from_c(locals), from_c(filename), from_c(name),
                     from_c(qualified_name), small_int(first_line), from_c(line_table), from_c(exception_table),
                     from_c(free_variables), from_c(cells)));
}

API PyObject *PyUnstable_Code_New(int argument_count, int keyword_only_count, int local_count, int stack_size,
                                  int flags, PyObject *bytecode, PyObject *constants, PyObject *names, PyObject *locals,
                                  PyObject *free_variables, PyObject *cells, PyObject *filename, PyObject *name,
                                  PyObject *qualified_name, int first_line, PyObject *line_table,
                                  PyObject *exception_table) {
    return PyUnstable_Code_NewWithPosOnlyArgs(argument_count, 0, keyword_only_count, local_count, stack_size, flags,
                                              bytecode, constants, names, locals, free_variables, cells, filename, name,
                                              qualified_name, first_line, line_table, exception_table);
}

API PyObject *PyCode_NewEmpty(const char *filename, const char *name, int first_line) {
    // One entry, of the kind that has no columns, puts all three units on the first line.
    enum { ENTRY_START = 0x80, NO_COLUMNS = 13 << 3 };
    static const uint8_t locations[] = {ENTRY_START | NO_COLUMNS | (COUNT_OF(raising) - 1), 0};
    Thread *t = current_thread;
    OWNED Value decoded_name = TRY_OR(NULL, str_from_c(t, name));
    OWNED Value decoded_filename = TRY_OR(NULL, file_system_decode_c(t, filename));
    static Value line_table;
    if (is_empty(line_table)) line_table = TRY_OR(NULL, bytes_from(t, locations, sizeof locations));
    CodeParts parts = {
        .bytecode = raising,
        .bytecode_size = sizeof raising,
        .constants = EMPTY_TUPLE,
        .names = EMPTY_TUPLE,
        .variable_names = EMPTY_TUPLE,
        .variable_kinds = EMPTY_BYTES,
        .filename = decoded_filename,
        .name = decoded_name,
        .qualified_name = decoded_name,
        .line_table = line_table,
        .exception_table = EMPTY_BYTES,
        .stack_size = 1,
        .first_line = first_line,
    };
    return to_c(code_new(t, &parts));
}

// The compiler has done all that there is to do.
API PyObject *PyCode_Optimize(PyObject *bytecode, PyObject *constants, PyObject *names, PyObject *line_table) {
    return new_reference(value_of(bytecode));
}

API PyObject *PyCode_GetCode(Code *code) { return to_c(attribute_get(current_thread, value_of(code), NAME(co_code))); }

static int unit_at(int byte_offset) { return byte_offset < 0 ? -1 : byte_offset / (int)sizeof(CodeUnit); }

API int PyCode_Addr2Line(Code *code, int byte_offset) { return code_line_at(code, unit_at(byte_offset)); }

API int PyCode_Addr2Location(Code *code, int byte_offset, int *line, int *column, int *end_line, int *end_column) {
    CodeLocation location = code_location_at(code, unit_at(byte_offset));
    *line = location.line;
    *column = location.column;
    *end_line = location.end_line;
    *end_column = location.end_column;
    return 1;
}

enum { INVALID_STACK_EFFECT = INT32_MAX };

// `jump` is 1 or 0, or -1 for the greater of the two effects.
API int PyCompile_OpcodeStackEffectWithJump(int opcode, int argument, int jump) {
    Thread *t = current_thread;
    OWNED Value function = TRY_OR(INVALID_STACK_EFFECT, import_attribute(t, "_opcode", NAME(stack_effect)));
    OWNED Value names = TRY_OR(INVALID_STACK_EFFECT, TUPLE(t, NAME(jump)));
    Value arguments[] = {small_int(opcode), opcode >= BC_STORE_NAME ? small_int(argument) : VALUE_NONE,
                         jump < 0 ? VALUE_NONE : bool_from(jump)};
    Value effect = call_vector(t, function, arguments, 2, names);
    return error_catch(t, &exception_type) ? INVALID_STACK_EFFECT : (int)small_int_value(effect);
}

API int PyCompile_OpcodeStackEffect(int opcode, int argument) {
    return PyCompile_OpcodeStackEffectWithJump(opcode, argument, -1);
}

// What extensions have a code object keep: the names of its variables, which they borrow, and each tool's own data.

enum { MOST_TOOLS = 254 };
static freefunc releasers[MOST_TOOLS];
static ssize_t tool_count;

typedef struct {
    Object header;
    Value locals, cells, free_variables;
    ssize_t count;
    void **items;
} Extras;

static void extras_destroy(Object *self) {
    Extras *extras = (Extras *)self;
    for (ssize_t i = 0; i < extras->count; i++) {
        if (releasers[i] && extras->items[i]) releasers[i](extras->items[i]);
    }
    memory_free(extras->items);
}

static TypeTable extras_table = {.fields = FIELDS(Extras, locals, free_variables), .destroy = extras_destroy};
STATIC_TYPE(code_extras_type, .name = "code_extras", .basic_size = sizeof(Extras), .table = &extras_table);

// Borrowed.
static Value extras_of(PyObject *object) {
    Code *code = as_code(TRY(expect_type(object, &code_type)));
    if (is_empty(code->extras)) code->extras = TRY(object_new(current_thread, &code_extras_type, 0));
    return code->extras;
}

#define NAMES_GETTER(name, field, kind)                                                               \
    API PyObject *name(Code *code) {                                                                  \
        Value *names = &AS(Extras, TRY_OR(NULL, extras_of(&code->header)))->field;                    \
        if (is_empty(*names)) *names = TRY_OR(NULL, code_variable_names(current_thread, code, kind)); \
        return new_reference(*names);                                                                 \
    }

NAMES_GETTER(PyCode_GetVarnames, locals, VARIABLE_LOCAL)
NAMES_GETTER(PyCode_GetCellvars, cells, VARIABLE_CELL)
NAMES_GETTER(PyCode_GetFreevars, free_variables, VARIABLE_FREE)

API Py_ssize_t PyUnstable_Eval_RequestCodeExtraIndex(freefunc releaser) {
    if (tool_count == MOST_TOOLS) return -1;
    releasers[tool_count] = releaser;
    return tool_count++;
}

API int PyUnstable_Code_GetExtra(PyObject *code, Py_ssize_t index, void **result) {
    const Extras *extras = AS(Extras, as_code(TRY_OR(-1, expect_type(code, &code_type)))->extras);
    *result = extras && index >= 0 && index < extras->count ? extras->items[index] : NULL;
    return 0;
}

API int PyUnstable_Code_SetExtra(PyObject *code, Py_ssize_t index, void *item) {
    Extras *extras = AS(Extras, TRY_OR(-1, extras_of(code)));
    if (index < 0 || index >= tool_count) return status_to_c(raise_bad_internal_call(current_thread));
    if (index >= extras->count) {
        void **items = memory_resize(extras->items, tool_count * sizeof *items);
        if (!items) return status_to_c(raise_memory_error(current_thread));
        while (extras->count < tool_count) items[extras->count++] = NULL;
        extras->items = items;
    }
    if (releasers[index] && extras->items[index]) releasers[index](extras->items[index]);
    extras->items[index] = item;
    return 0;
}
