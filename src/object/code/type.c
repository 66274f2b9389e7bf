// The type `code`: its attributes, its comparison, and the making of one by hand.
#include "object/bytes.h"
#include "object/code/tables.h"
#include "object/error.h"
#include "object/hash.h"
#include "object/int.h"
#include "object/list.h"
#include "object/opcode.h"
#include "object/str.h"
#include "object/upcalls.h"
#include "object/watch.h"

static void code_destroy(Object *self) {
    Code *code = (Code *)self;
    if (code->routine) {
        watch_alert(code, VALUE_EMPTY);
        routine_free(code->routine);
    }
    if (code_is_dormant(code)) {
        dormant_parts_free(code->dormant);
    } else {
        release(code->bytecode);
    }
    const Value owned[] = {
        code->constants, code->names, code->exception_table, code->variable_names, code->variable_kinds,
        code->filename,  code->name,  code->qualified_name,  code->line_table,     code->extras};
    for (size_t i = 0; i < COUNT_OF(owned); i++) release(owned[i]);
}

static size_t packed_size(const Code *code) { return code->packed_count * sizeof(CodeUnit); }

static Value code_repr(Thread *t, Value self) {
    const Code *code = as_code(self);
    return str_format(t, "<code object %U at %p, file \"%U\", line %d>", code->name, code, code->filename,
                      code->first_line ? code->first_line : NO_LINE);
}

// Comparison. The file name and the qualified name play no part.

#define COMPARED_PARTS(code) \
    { (code)->name, (code)->names, (code)->variable_names, (code)->line_table, (code)->exception_table }
#define COMPARED_NUMBERS(code)                                                                            \
    {                                                                                                     \
        (code)->argument_count, (code)->positional_only_count, (code)->keyword_only_count, (code)->flags, \
            (code)->first_line                                                                            \
    }

static Value codes_equal(Thread *t, Code *left, Code *right) {
    const int left_numbers[] = COMPARED_NUMBERS(left), right_numbers[] = COMPARED_NUMBERS(right);
    if (memcmp(left_numbers, right_numbers, sizeof left_numbers) != 0 || left->unit_count != right->unit_count ||
        packed_size(left) != packed_size(right) || memcmp(left->packed, right->packed, packed_size(left)) != 0) {
        return VALUE_FALSE;
    }
    TRY(code_wake(t, left));
    TRY(code_wake(t, right));
    const Value left_parts[] = COMPARED_PARTS(left), right_parts[] = COMPARED_PARTS(right);
    for (size_t i = 0; i < COUNT_OF(left_parts); i++) {
        if (!TRY_TEST(values_equal(t, left_parts[i], right_parts[i]))) return VALUE_FALSE;
    }
    return constants_identical(t, left->constants, right->constants);
}

static Value code_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (!is_code(other) || (op != OP_EQUAL && op != OP_NOT_EQUAL)) return VALUE_NOT_IMPLEMENTED;
    return bool_from(TRY_TEST(codes_equal(t, as_code(self), as_code(other))) == (op == OP_EQUAL));
}

static Value code_hash(Thread *t, Value self, Hash *result) {
    TRY(stack_check(t, " while hashing a code object"));
    Code *code = as_code(self);
    TRY(code_wake(t, code));
    const int numbers[] = COMPARED_NUMBERS(code);
    const Value parts[] = COMPARED_PARTS(code);
    Hash hashes[COUNT_OF(parts) + 3] = {hash_of_bytes(numbers, sizeof numbers),
                                        hash_of_bytes(code->packed, packed_size(code))};
    TRY(hash_of(t, code->constants, &hashes[2]));
    for (size_t i = 0; i < COUNT_OF(parts); i++) TRY(hash_of(t, parts[i], &hashes[3 + i]));
    *result = hash_of_bytes(hashes, sizeof hashes);
    return VALUE_NONE;
}

// Attributes

static Value code_bytecode(Thread *t, Value self) {
    Code *code = as_code(self);
    TRY(code_wake(t, code));
    if (is_empty(code->bytecode)) {
        code->bytecode = TRY(bytes_new(t, (size_t)code->unit_count * sizeof(CodeUnit)));
        code_copy_units(code, (CodeUnit *)bytes_data(code->bytecode));
    }
    return retain(code->bytecode);
}

static Value woken_part(Thread *t, Value self, const Value *part) {
    TRY(code_wake(t, as_code(self)));
    return retain(*part);
}

static Value code_constants(Thread *t, Value self) { return woken_part(t, self, &as_code(self)->constants); }
static Value code_names(Thread *t, Value self) { return woken_part(t, self, &as_code(self)->names); }
static Value code_line_table(Thread *t, Value self) { return woken_part(t, self, &as_code(self)->line_table); }

static Value code_locals(Thread *t, Value self) { return code_variable_names(t, as_code(self), VARIABLE_LOCAL); }
static Value code_cells(Thread *t, Value self) { return code_variable_names(t, as_code(self), VARIABLE_CELL); }
static Value code_frees(Thread *t, Value self) { return code_variable_names(t, as_code(self), VARIABLE_FREE); }

static Value code_variable_name(Thread *t, Value self, const Arg *args) {
    Code *code = as_code(self);
    TRY(code_wake(t, code));
    int index = args[0].integer;
    if (index < 0 || index >= code->variable_count) {
        return raise_error(t, &index_error_type, "tuple index out of range");
    }
    return retain(tuple_items(code->variable_names)[index]);
}

static Value code_sizeof(Thread *t, Value self, const Arg *args) {
    return small_int((int64_t)(sizeof(Code) + (size_t)as_code(self)->unit_count * sizeof(CodeUnit)));
}

// Making one by hand

// The constructor's arguments, in order. replace() takes the same ones by keyword.
typedef enum {
    PART_ARGUMENT_COUNT,
    PART_POSITIONAL_ONLY_COUNT,
    PART_KEYWORD_ONLY_COUNT,
    PART_LOCAL_COUNT,
    PART_STACK_SIZE,
    PART_FLAGS,
    PART_BYTECODE,
    PART_CONSTANTS,
    PART_NAMES,
    PART_LOCALS,
    PART_FILENAME,
    PART_NAME,
    PART_QUALIFIED_NAME,
    PART_FIRST_LINE,
    PART_LINE_TABLE,
    PART_EXCEPTION_TABLE,
    PART_FREES,
    PART_CELLS,
    PART_COUNT,
} Part;

// The attribute that shows each part, without its "co_".
static const char *const part_names[PART_COUNT] = {
    "argcount", "posonlyargcount", "kwonlyargcount", "nlocals",        "stacksize", "flags",
    "code",     "consts",          "names",          "varnames",       "filename",  "name",
    "qualname", "firstlineno",     "linetable",      "exceptiontable", "freevars",  "cellvars",
};

static bool is_number_part(Part part) { return part <= PART_FLAGS || part == PART_FIRST_LINE; }

// Appends each of the tuple `names`, interned, to `list`.
static Value append_names(Thread *t, Value list, Value names) {
    for (ssize_t i = 0; i < tuple_length(names); i++) {
        Value name = tuple_items(names)[i];
        if (!is_str(name)) {
            return raise_error(t, &type_error_type, "name tuples must contain only strings, not '%T'", name);
        }
        TRY(list_append(t, list, TRY(str_intern(t, name))));
    }
    return VALUE_NONE;
}

static Value copy_names(Thread *t, Value names) {
    OWNED Value list = TRY(list_new(t));
    TRY(append_names(t, list, names));
    return list_to_tuple(t, list);
}

// The names of all variables, with their kinds in `kinds`. A cell that is also a local shares that local's place.
static Value merge_variables(Thread *t, const Arg *args, Buffer *kinds) {
    OWNED Value names = TRY(list_new(t));
    OWNED Value cells = TRY(copy_names(t, args[PART_CELLS].value));
    TRY(append_names(t, names, args[PART_LOCALS].value));
    ssize_t local_count = list_length(names);
    if (!buffer_reserve(kinds, local_count + tuple_length(cells))) return raise_memory_error(t);
    buffer_append_repeated(kinds, VARIABLE_LOCAL, local_count);
    for (ssize_t i = 0; i < tuple_length(cells); i++) {
        ssize_t place = 0;
        while (place < local_count && !same(list_items(names)[place], tuple_items(cells)[i])) place++;
        if (place < local_count) {
            kinds->data[place] |= VARIABLE_CELL;
        } else {
            TRY(list_append(t, names, tuple_items(cells)[i]));
            buffer_append_byte(kinds, VARIABLE_CELL);
        }
    }
    TRY(append_names(t, names, args[PART_FREES].value));
    buffer_append_repeated(kinds, VARIABLE_FREE, tuple_length(args[PART_FREES].value));
    return kinds->failed ? raise_memory_error(t) : list_to_tuple(t, names);
}

// No attribute shows which locals of a module or class belong to comprehensions, but the bytecode does.
static Value mark_hidden_variables(Thread *t, Value bytecode, Buffer *kinds, size_t local_count) {
    const CodeUnit *units = (const CodeUnit *)bytes_data(bytecode);
    int unit_count = (int)(MIN(bytes_length(bytecode), INT32_MAX) / sizeof(CodeUnit));
    uint32_t argument = 0;
    for (int i = 0; i < unit_count; i = bytecode_next(units[i].opcode, i)) {
        argument = argument << 8 | units[i].argument;
        if (units[i].opcode == BC_LOAD_FAST_AND_CLEAR) {
            if (argument >= local_count) {
                return raise_error(t, &value_error_type, "code: LOAD_FAST_AND_CLEAR oparg %d out of range",
                                   (int)argument);
            }
            kinds->data[argument] |= VARIABLE_HIDDEN;
        }
        if (units[i].opcode != BC_EXTENDED_ARG) argument = 0;
    }
    return VALUE_NONE;
}

static Value audit_making(Thread *t, const Arg *args) {
    return AUDIT(t, "code.__new__", args[PART_BYTECODE].value, args[PART_FILENAME].value, args[PART_NAME].value,
                 small_int(args[PART_ARGUMENT_COUNT].integer), small_int(args[PART_POSITIONAL_ONLY_COUNT].integer),
                 small_int(args[PART_KEYWORD_ONLY_COUNT].integer), small_int(args[PART_LOCAL_COUNT].integer),
                 small_int(args[PART_STACK_SIZE].integer), small_int(args[PART_FLAGS].integer));
}

static Value code_construct(Thread *t, Value type, const Arg *args) {
    TRY(audit_making(t, args));
    for (Part part = 0; part <= PART_LOCAL_COUNT; part++) {
        if (args[part].integer >= 0) continue;
        return raise_error(t, &value_error_type, "code: %s must not be negative", part_names[part]);
    }
    SCOPED_BUFFER Buffer kinds = {0};
    OWNED Value names = TRY(copy_names(t, args[PART_NAMES].value));
    OWNED Value variable_names = TRY(merge_variables(t, args, &kinds));
    Value bytecode = args[PART_BYTECODE].value;
    ssize_t local_count = tuple_length(args[PART_LOCALS].value);
    if (!(args[PART_FLAGS].integer & CODE_OPTIMIZED)) TRY(mark_hidden_variables(t, bytecode, &kinds, local_count));
    if (args[PART_LOCAL_COUNT].integer != local_count) {
        return raise_error(t, &value_error_type, "code: co_nlocals != len(co_varnames)");
    }
    OWNED Value variable_kinds = TRY(bytes_from(t, kinds.data, kinds.length));
    CodeParts parts = {
        .bytecode = bytes_data(bytecode),
        .bytecode_size = bytes_length(bytecode),
        .constants = args[PART_CONSTANTS].value,
        .names = names,
        .variable_names = variable_names,
        .variable_kinds = variable_kinds,
        .filename = args[PART_FILENAME].value,
        .name = args[PART_NAME].value,
        .qualified_name = args[PART_QUALIFIED_NAME].value,
        .line_table = args[PART_LINE_TABLE].value,
        .exception_table = args[PART_EXCEPTION_TABLE].value,
        .flags = args[PART_FLAGS].integer,
        .argument_count = args[PART_ARGUMENT_COUNT].integer,
        .positional_only_count = args[PART_POSITIONAL_ONLY_COUNT].integer,
        .keyword_only_count = args[PART_KEYWORD_ONLY_COUNT].integer,
        .stack_size = args[PART_STACK_SIZE].integer,
        .first_line = args[PART_FIRST_LINE].integer,
    };
    return code_new(t, &parts);
}

// The constructor's arguments for a copy of `self`.
static Value current_parts(Thread *t, Value self) {
    Code *code = as_code(self);
    TRY(code_wake(t, code));
    return TUPLE_OWNED(t, small_int(code->argument_count), small_int(code->positional_only_count),
                       small_int(code->keyword_only_count), small_int(code->local_count), small_int(code->stack_size),
                       small_int(code->flags), code_bytecode(t, self), retain(code->constants), retain(code->names),
                       code_locals(t, self), retain(code->filename), retain(code->name), retain(code->qualified_name),
                       small_int(code->first_line), retain(code->line_table), retain(code->exception_table),
                       code_frees(t, self), code_cells(t, self));
}

static Value code_replace(Thread *t, Value self, const Arg *args) {
    OWNED Value current = TRY(current_parts(t, self));
    Arg parts[PART_COUNT];
    for (Part part = 0; part < PART_COUNT; part++) {
        Value value = is_empty(args[part].value) ? tuple_items(current)[part] : args[part].value;
        parts[part].value = value;
        if (!is_number_part(part)) continue;
        TRY(int_to_int(t, value, &parts[part].integer));
        if (parts[part].integer < 0) {
            return raise_error(t, &value_error_type, "co_%s must be a positive integer", part_names[part]);
        }
    }
    return code_construct(t, value_of(&code_type), parts);
}

static const Method code_methods[] = {
    {"co_lines($self, /)", code_lines, "Iterate over (start, end, line) for each range of bytecode offsets."},
    {"co_positions($self, /)", code_positions, "Iterate over (line, end line, column, end column) for each code unit."},
    {"replace($self, /, *, co_argcount=?, co_posonlyargcount=?, co_kwonlyargcount=?, co_nlocals=?, co_stacksize=?, "
     "co_flags=?, co_code: bytes = ?, co_consts: tuple = ?, co_names: tuple = ?, co_varnames: tuple = ?, "
     "co_filename: str = ?, co_name: str = ?, co_qualname: str = ?, co_firstlineno=?, co_linetable: bytes = ?, "
     "co_exceptiontable: bytes = ?, co_freevars: tuple = ?, co_cellvars: tuple = ?)",
     code_replace, "replace($self, /, **changes)\n--\n\nReturn a copy in which the given attributes have new values."},
    {"_varname_from_oparg($self, /, oparg: int)", code_variable_name, "Return the name of a frame's variable."},
    {"__sizeof__($self, /)", code_sizeof, "Return the size of the object in bytes."},
    {0},
};

static const Getter code_getters[] = {
    {"co_code", code_bytecode},         {"_co_code_adaptive", code_bytecode},
    {"co_consts", code_constants},      {"co_names", code_names},
    {"co_linetable", code_line_table},  {"co_varnames", code_locals},
    {"co_cellvars", code_cells},        {"co_freevars", code_frees},
    {"co_lnotab", code_old_line_table}, {0},
};

static const Member code_members[] = {
    {"co_argcount", MEMBER_INT, offsetof(Code, argument_count)},
    {"co_posonlyargcount", MEMBER_INT, offsetof(Code, positional_only_count)},
    {"co_kwonlyargcount", MEMBER_INT, offsetof(Code, keyword_only_count)},
    {"co_stacksize", MEMBER_INT, offsetof(Code, stack_size)},
    {"co_flags", MEMBER_INT, offsetof(Code, flags)},
    {"co_nlocals", MEMBER_INT, offsetof(Code, local_count)},
    {"co_filename", MEMBER_VALUE, offsetof(Code, filename)},
    {"co_name", MEMBER_VALUE, offsetof(Code, name)},
    {"co_qualname", MEMBER_VALUE, offsetof(Code, qualified_name)},
    {"co_firstlineno", MEMBER_INT, offsetof(Code, first_line)},
    {"co_exceptiontable", MEMBER_VALUE, offsetof(Code, exception_table)},
    {0},
};

static TypeTable code_table = {
    .destroy = code_destroy,
    .constructor = {"code(argcount: int, posonlyargcount: int, kwonlyargcount: int, nlocals: int, stacksize: int, "
                    "flags: int, codestring: bytes, constants: tuple, names: tuple, varnames: tuple, filename: str, "
                    "name: str, qualname: str, firstlineno: int, linetable: bytes, exceptiontable: bytes, "
                    "freevars: tuple = (), cellvars: tuple = (), /)",
                    code_construct, .wording = WORDING_EXPECTED},
    .methods = code_methods,
    .getters = code_getters,
    .members = code_members,
    .repr = code_repr,
    .hash = code_hash,
    .compare = code_compare,
};

STATIC_TYPE(code_type, .name = "code", .basic_size = sizeof(Code), .item_size = sizeof(CodeUnit),
            .flags = TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE,
            .doc = "Compiled bytecode. One that is made by hand is run without being verified.", .table = &code_table);
