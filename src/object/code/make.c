// Making code objects, whether their parts come from the compiler, from a file or from a program.
#include <limits.h>
#include <stdlib.h>

#include "base/vector.h"
#include "object/bytes.h"
#include "object/code/tables.h"
#include "object/collector.h"
#include "object/complex.h"
#include "object/error.h"
#include "object/float.h"
#include "object/int.h"
#include "object/opcode.h"
#include "object/reports.h"
#include "object/set.h"
#include "object/str.h"
#include "object/text/lanes.h"
#include "object/tuple.h"
#include "object/upcalls.h"

bool code_drops_columns;

// Constants

bool constant_looks_like_name(Value s) {
    if (!str_is_ascii(s)) return false;
    const char *text = str_data(s);
    for (ssize_t i = 0; i < str_length(s); i++) {
        char letter = (char)(text[i] | ('a' - 'A'));
        if (!(letter >= 'a' && letter <= 'z') && !(text[i] >= '0' && text[i] <= '9') && text[i] != '_') return false;
    }
    return true;
}

// Unlike ==, it tells 0.0 from -0.0.
static bool doubles_identical(double left, double right) {
    return left == right && !__builtin_signbit(left) == !__builtin_signbit(right);
}

static Value tuples_identical(Thread *t, Value left, Value right) {
    if (tuple_length(left) != tuple_length(right)) return VALUE_FALSE;
    for (ssize_t i = 0; i < tuple_length(left); i++) {
        if (!TRY_TEST(constants_identical(t, tuple_items(left)[i], tuple_items(right)[i]))) return VALUE_FALSE;
    }
    return VALUE_TRUE;
}

// Equal items have equal hashes, so an item's counterpart is among those with its hash.
static Value has_identical_item(Thread *t, Value set, const SetEntry *wanted, size_t first_guess) {
    const Set *table = as_set(set);
    for (size_t i = 0; i <= table->mask; i++) {
        const SetEntry *entry = &table->entries[(first_guess + i) & table->mask];
        if (is_empty(entry->key) || entry->hash != wanted->hash) continue;
        if (TRY_TEST(constants_identical(t, entry->key, wanted->key))) return VALUE_TRUE;
    }
    return VALUE_FALSE;
}

static Value frozensets_identical(Thread *t, Value left, Value right) {
    if (set_length(left) != set_length(right)) return VALUE_FALSE;
    Value key;
    for (size_t position = 0; set_next(left, &position, &key);) {
        SetEntry wanted = {key};
        TRY(hash_of(t, key, &wanted.hash));
        if (!TRY_TEST(has_identical_item(t, right, &wanted, wanted.hash))) return VALUE_FALSE;
    }
    return VALUE_TRUE;
}

Value constants_identical(Thread *t, Value left, Value right) {
    if (same(left, right)) return VALUE_TRUE;
    const Type *type = type_of(left);
    if (type != type_of(right)) return VALUE_FALSE;
    if (type == &str_type) return bool_from(str_equal(left, right));
    if (type == &bytes_type) return bool_from(bytes_equal(left, right));
    if (type == &int_type) return bool_from(int_compare(left, right) == 0);
    if (type == &float_type) return bool_from(doubles_identical(float_value(left), float_value(right)));
    if (type == &complex_type) {
        ComplexPair a = complex_value(left), b = complex_value(right);
        return bool_from(doubles_identical(a.real, b.real) && doubles_identical(a.imaginary, b.imaginary));
    }
    TRY(stack_check(t, " in comparison"));
    if (type == &tuple_type) return tuples_identical(t, left, right);
    if (type == &frozenset_type) return frozensets_identical(t, left, right);
    return type == &code_type ? values_equal(t, left, right) : VALUE_FALSE;
}

// Interning. Tuples are changed in place, since no program can tell.

ALWAYS_INLINE Value intern_in_place(Thread *t, Value *slot) {
    if (!str_is_interned(*slot)) replace(slot, retain(TRY(str_intern(t, *slot))));
    return VALUE_NONE;
}

static Value intern_names(Thread *t, Value names) {
    for (ssize_t i = 0; i < tuple_length(names); i++) {
        Value *slot = &tuple_items(names)[i];
        if (!is_exact_str(*slot)) return raise_error(t, &system_error_type, "non-string found in code slot");
        TRY(intern_in_place(t, slot));
    }
    if (is_exact_tuple(names) && is_tracked(names)) object_untrack(as_object(names));
    return VALUE_NONE;
}

static bool needs_interning(Value constant) {
    return is_exact_str(constant) && !str_is_interned(constant) && constant_looks_like_name(constant);
}

static Value intern_constants(Thread *t, Value constants);

// A frozenset is replaced instead.
static Value intern_frozenset(Thread *t, Value *slot) {
    bool has_work = false;
    Value key;
    for (size_t position = 0; !has_work && set_next(*slot, &position, &key);) has_work = needs_interning(key);
    if (!has_work) return VALUE_NONE;
    OWNED Value items = TRY(tuple_from_iterable(t, *slot));
    TRY(intern_constants(t, items));
    replace(slot, TRY(frozenset_from_iterable(t, items)));
    return VALUE_NONE;
}

// Constants are hardly ever part of a cycle, and the collector is spared those that cannot be.
static Value intern_constants(Thread *t, Value constants) {
    TRY(stack_check(t, " while making a code object"));
    bool is_inert = is_exact_tuple(constants) && is_tracked(constants);
    for (ssize_t i = 0; i < tuple_length(constants); i++) {
        Value *slot = &tuple_items(constants)[i];
        if (needs_interning(*slot)) {
            TRY(intern_in_place(t, slot));
        } else if (is_exact_tuple(*slot)) {
            TRY(intern_constants(t, *slot));
        } else if (is_exact_frozenset(*slot)) {
            TRY(intern_frozenset(t, slot));
        }
        is_inert &= !is_tracked(*slot);
    }
    if (is_inert) object_untrack(as_object(constants));
    return VALUE_NONE;
}

// Code objects

static Value raise_bad_part(Thread *t) {
    return raise_error(t, &system_error_type, "bad argument to internal function");
}

// Of the parts that are never dormant, and of the constants, which code_made_constants reads.
static bool is_well_typed(const CodeParts *parts) {
    return (is_empty(parts->constants) || is_tuple(parts->constants)) && is_bytes(parts->variable_kinds) &&
           is_bytes(parts->exception_table) && is_str(parts->filename) && is_str(parts->name) &&
           is_str(parts->qualified_name);
}

static bool has_possible_counts(const CodeParts *parts) {
    return parts->positional_only_count >= 0 && parts->argument_count >= parts->positional_only_count &&
           parts->keyword_only_count >= 0 && parts->stack_size >= 0 && parts->flags >= 0;
}

static int count_variables(Value kinds, int kind) {
    int count = 0;
    for (ssize_t i = 0; i < bytes_length(kinds); i++) count += (bytes_data(kinds)[i] & kind) != 0;
    return count;
}

static Value check_parts(Thread *t, const CodeParts *parts) {
    if (!is_well_typed(parts) || !has_possible_counts(parts)) return raise_bad_part(t);
    if (parts->bytecode_size > INT_MAX) {
        return raise_error(t, &overflow_error_type, "code: co_code larger than INT_MAX");
    }
    if (parts->bytecode_size % sizeof(CodeUnit)) return raise_error(t, &value_error_type, "code: co_code is malformed");
    int64_t parameter_count = (int64_t)parts->argument_count + parts->keyword_only_count +
                              __builtin_popcount(parts->flags & (CODE_VARARGS | CODE_VARKEYWORDS));
    if (parameter_count > count_variables(parts->variable_kinds, VARIABLE_LOCAL)) {
        return raise_error(t, &value_error_type, "code: co_varnames is too small");
    }
    // So that a frame's size in bytes fits an int.
    if (parts->stack_size + bytes_length(parts->variable_kinds) >= INT_MAX / (ssize_t)sizeof(Value)) {
        return raise_error(t, &overflow_error_type, "code: co_stacksize is too large");
    }
    return VALUE_NONE;
}

// Packing

enum { STRETCH_SIZE = 64, STRETCH_UNITS = STRETCH_SIZE / sizeof(CodeUnit) };
#define EVERY_OPCODE UINT64_C(0x5555555555555555)  // With a bit for each byte of a stretch.

// Packs a stretch of units, on the guess that those which are not zero are the instructions. `*next` is where the first
// of these should be. Gives the end of what it has written, or NULL if the guess proves wrong.
ALWAYS_INLINE CodeUnit *pack_stretch(const CodeUnit *units, size_t start, size_t *next, CodeUnit *packed) {
    uint64_t blanks = 0;
    for (size_t done = 0; done < STRETCH_SIZE; done += LANES_SIZE) {
        blanks |= (uint64_t)lanes_mask(lanes_equal(1, lanes_load((const char *)(units + start) + done), 0)) << done;
    }
    size_t expected = *next, error = 0;
    for (uint64_t opcodes = ~blanks & EVERY_OPCODE; opcodes; opcodes &= opcodes - 1) {
        size_t index = start + (size_t)__builtin_ctzll(opcodes) / sizeof(CodeUnit);
        error |= index ^ expected;
        expected = (size_t)bytecode_next(units[index].opcode, (int)index);
        *packed++ = units[index];
    }
    if (error || expected < start + STRETCH_UNITS) return NULL;
    *next = expected;
    return packed;
}

// Gives how many units it has written. An instruction's caches may be cut short by the end.
static size_t pack(const CodeUnit *units, size_t count, CodeUnit *packed) {
    CodeUnit *end = packed;
    size_t next = 0;
    for (size_t start = 0; start + STRETCH_UNITS <= count; start += STRETCH_UNITS) {
        CodeUnit *further = pack_stretch(units, start, &next, end);
        if (!further) break;
        end = further;
    }
    for (; next < count; next += 1U + bytecode_info[units[next].opcode].caches) *end++ = units[next];
    return (size_t)(end - packed);
}

void code_copy_units(const Code *code, CodeUnit *units) {
    memset(units, 0, (size_t)code->unit_count * sizeof(CodeUnit));
    const CodeUnit *next = code->packed;
    for (int i = 0; i < code->unit_count; i = bytecode_next(next++->opcode, i)) units[i] = *next;
}

// With nothing filled in but the packed bytecode.
static Code *code_allocate(const CodeUnit *units, size_t count) {
    enum { USUAL_MOST = 2048 };
    CodeUnit few[USUAL_MOST];
    CodeUnit *packed = count <= USUAL_MOST ? few : malloc(count * sizeof(CodeUnit));
    if (!packed) return NULL;
    size_t size = pack(units, count, packed) * sizeof(CodeUnit);
    Code *code = object_allocate(SPACE_COLLECTED, &code_type, sizeof(Code) + size);
    if (code) {
        memcpy(code->packed, packed, size);
        code->packed_count = size / sizeof(CodeUnit);
    }
    if (packed != few) free(packed);
    return code;
}

// Checks and interns the parts that can be dormant. Gives the line table that the code is to have.
static Value prepare_body(Thread *t, const CodeParts *parts) {
    if (!is_tuple(parts->constants) || !is_tuple(parts->names) || !is_tuple(parts->variable_names) ||
        !is_bytes(parts->line_table) || tuple_length(parts->variable_names) != bytes_length(parts->variable_kinds)) {
        return raise_bad_part(t);
    }
    TRY(intern_names(t, parts->names));
    TRY(intern_names(t, parts->variable_names));
    TRY(intern_constants(t, parts->constants));
    return code_drops_columns ? location_table_without_columns(t, parts->line_table) : retain(parts->line_table);
}

Value code_new(Thread *t, const CodeParts *parts) {
    TRY(check_parts(t, parts));
    OWNED Value line_table = parts->dormant ? VALUE_EMPTY : TRY(prepare_body(t, parts));
    Code *code = TRY_ALLOCATE(t, code_allocate(parts->bytecode, parts->bytecode_size / sizeof(CodeUnit)));
    // It has a Prefix only so that it can be weakly referred to.
    prefix_of(code)->generation = GENERATION_UNTRACKED;
    *code = (Code){
        .header = code->header,
        .unit_count = (ssize_t)(parts->bytecode_size / sizeof(CodeUnit)),
        .packed_count = code->packed_count,
        .constants = retain(parts->constants),
        .names = retain(parts->names),
        .exception_table = retain(parts->exception_table),
        .flags = parts->flags,
        .argument_count = parts->argument_count,
        .positional_only_count = parts->positional_only_count,
        .keyword_only_count = parts->keyword_only_count,
        .stack_size = parts->stack_size,
        .first_line = parts->first_line,
        .variable_count = (int)bytes_length(parts->variable_kinds),
        .local_count = count_variables(parts->variable_kinds, VARIABLE_LOCAL),
        .cell_count = count_variables(parts->variable_kinds, VARIABLE_CELL),
        .free_count = count_variables(parts->variable_kinds, VARIABLE_FREE),
        .variable_names = retain(parts->variable_names),
        .variable_kinds = retain(parts->variable_kinds),
        .filename = retain(parts->filename),
        .name = retain(parts->name),
        .qualified_name = retain(parts->qualified_name),
        .line_table = take(&line_table),
        .dormant = parts->dormant,
    };
    if (UNLIKELY(reports.code_created)) reports.code_created(value_of(code));
    return value_of(code);
}

// Dormant code

void dormant_parts_free(DormantParts *parts) {
    for (size_t i = 0; parts && i < parts->held_count; i++) release(parts->held[i]);
    memory_free(parts);
}

// Only unmarshalling makes dormant code, and it leaves these parts unchecked until they are wanted.
static COLD Value blame_marshal_data(Thread *t) {
    if (!error_catch(t, &system_error_type)) return VALUE_ERROR;
    return raise_error(t, &value_error_type, "bad marshal data (malformed code object)");
}

Value code_wake(Thread *t, Code *code) {
    if (!code_is_dormant(code)) return VALUE_NONE;
    DormantParts *dormant = code->dormant;
    OWNED Value constants = retain(code->constants);
    OWNED Value names = retain(code->names);
    OWNED Value variable_names = retain(code->variable_names);
    OWNED Value line_table = VALUE_EMPTY;
    Value *const places[] = {&constants, &names, &variable_names, &line_table, NULL};
    TRY(marshal_load_dormant(t, dormant->held + dormant->held_count, dormant->size, dormant->held, places));
    CodeParts parts = {.constants = constants,
                       .names = names,
                       .variable_names = variable_names,
                       .variable_kinds = code->variable_kinds,
                       .line_table = line_table};
    Value prepared = prepare_body(t, &parts);
    if (is_error(prepared)) return blame_marshal_data(t);
    code->line_table = prepared;
    replace(&code->constants, take(&constants));
    replace(&code->names, take(&names));
    replace(&code->variable_names, take(&variable_names));
    code->bytecode = VALUE_EMPTY;
    dormant_parts_free(dormant);
    return VALUE_NONE;
}

bool code_wake_quietly(Code *code) {
    if (!code_is_dormant(code)) return true;
    Thread *t = current_thread;
    Value pending = error_take(t);
    code_wake(t, code);
    error_restore(t, pending);
    return !code_is_dormant(code);
}

const Value *code_made_constants(const Code *code, size_t *count) {
    bool are_dormant = is_empty(code->constants);
    *count = are_dormant ? code->dormant->held_count : (size_t)tuple_length(code->constants);
    return are_dormant ? code->dormant->held : tuple_items(code->constants);
}

// Names

Value code_variable_names(Thread *t, Code *code, int kind) {
    TRY(code_wake(t, code));
    Value names = TRY(tuple_new(t, count_variables(code->variable_kinds, kind)));
    Value *next = tuple_items(names);
    for (int i = 0; i < code->variable_count; i++) {
        if (bytes_data(code->variable_kinds)[i] & kind) *next++ = retain(tuple_items(code->variable_names)[i]);
    }
    return names;
}

// A program can nest code to any depth, hence the work list. If that cannot grow, inner code keeps its old name.
void code_rename_file(Code *code, Value filename) {
    OWNED Value old = retain(code->filename);
    if (str_equal(old, filename)) return;
    SCOPED_VECTOR VECTOR(Code *) pending = {0};
    for (; code; code = pending.count > 0 ? vector_pop(&pending) : NULL) {
        if (!str_equal(code->filename, old)) continue;
        replace(&code->filename, retain(filename));
        size_t count;
        const Value *constants = code_made_constants(code, &count);
        for (size_t i = 0; i < count; i++) {
            if (is_code(constants[i]) && !vector_push(&pending, as_code(constants[i]))) return;
        }
    }
}
