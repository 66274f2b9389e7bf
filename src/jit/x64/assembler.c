#include "jit/x64/assembler.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "jit/code_memory.h"

enum { REX = 0x40, REX_WIDE = 0x08, REX_REGISTER = 0x04, REX_INDEX = 0x02, REX_BASE = 0x01 };
enum { MODE_PLAIN, MODE_BYTE_OFFSET, MODE_LONG_OFFSET, MODE_REGISTER };
enum { ESCAPE = 0x0F, OPERAND_SIZE_PREFIX = 0x66, LOW_BITS = 7, HIGH_BIT = 8 };
// In the fields that could name them, RSP and RBP stand for these instead.
enum { HAS_INDEX_BYTE = RSP, NO_INDEX = RSP, NO_BASE = RBP };

// Bytes and labels

void assembler_free(Assembler *a) {
    for (int i = 0; i < SECTION_COUNT; i++) vector_free(&a->sections[i]);
    vector_free(&a->labels);
    vector_free(&a->references);
}

// A whole word is stored, of which only `size` bytes count.
ALWAYS_INLINE void put_integer(Assembler *a, int64_t value, int size) {
    __auto_type section = &a->sections[a->section];
    if (!vector_reserve(section, sizeof value)) {
        a->lacks_memory = true;
        return;
    }
    size_t count = section->count;
    section->count = count + (size_t)size;
    memcpy(section->items + count, &value, sizeof value);
}

static void put(Assembler *a, int byte) { put_integer(a, byte, 1); }

// The bytes of an instruction before its displacement, gathered without a branch for each that may be absent.
typedef struct {
    uint64_t bytes;
    int count;
} Encoding;

ALWAYS_INLINE void encode_if(Encoding *encoding, bool is_present, int byte) {
    encoding->bytes |= (uint64_t)(is_present * (uint8_t)byte) << CHAR_BIT * encoding->count;
    encoding->count += is_present;
}

static bool fits_int8(int64_t value) { return value == (int8_t)value; }

Spot assembler_spot(const Assembler *a) { return (Spot){a->section, (uint32_t)a->sections[a->section].count}; }

int new_label(Assembler *a) {
    a->lacks_memory |= !vector_push(&a->labels, (Spot){0});
    return (int)a->labels.count - 1;
}

void bind_label(Assembler *a, int label) {
    if (!a->lacks_memory) a->labels.items[label] = assembler_spot(a);
}

// In place of a section: the offset is another label.
#define ALIAS SECTION_COUNT

void alias_label(Assembler *a, int label, int other) {
    if (!a->lacks_memory) a->labels.items[label] = (Spot){ALIAS, (uint32_t)other};
}

void patch_int32(Assembler *a, Spot spot, int32_t value) {
    if (!a->lacks_memory) memcpy(a->sections[spot.section].items + spot.offset, &value, sizeof value);
}

static void put_reference(Assembler *a, int label, const void *address) {
    a->lacks_memory |= !vector_push(&a->references, (Reference){assembler_spot(a), label, address});
    put_integer(a, 0, sizeof(int32_t));
}

static size_t spot_offset(const Assembler *a, Spot spot) {
    while (spot.section == ALIAS) spot = a->labels.items[spot.offset];
    size_t offset = spot.offset;
    for (Section i = 0; i < spot.section; i++) offset += a->sections[i].count;
    return offset;
}

size_t label_offset(const Assembler *a, int label) { return spot_offset(a, a->labels.items[label]); }
size_t assembler_size(const Assembler *a) {
    return spot_offset(a, (Spot){COLD_SECTION, (uint32_t)a->sections[COLD_SECTION].count});
}

static void link_sections(const Assembler *a, uint8_t *bytes, const void *place) {
    for (Section i = 0; i < SECTION_COUNT; i++) {
        if (a->sections[i].items) memcpy(bytes + spot_offset(a, (Spot){i}), a->sections[i].items, a->sections[i].count);
    }
    VECTOR_EACH(reference, &a->references) {
        size_t at = spot_offset(a, reference->spot);
        intptr_t target = reference->label >= 0 ? (intptr_t)label_offset(a, reference->label)
                                                : (intptr_t)reference->address - (intptr_t)place;
        int32_t distance = (int32_t)(target - (intptr_t)(at + sizeof(int32_t)));
        memcpy(bytes + at, &distance, sizeof distance);
    }
}

void *assembler_install(const Assembler *a) {
    size_t size = assembler_size(a);
    uint8_t *bytes = a->lacks_memory ? NULL : malloc(size);
    void *code = bytes ? code_memory_allocate(size) : NULL;
    if (code) link_sections(a, bytes, code);
    bool is_installed = code && code_memory_install(code, bytes, size);
    free(bytes);
    if (code && !is_installed) code_memory_free(code, size);
    return is_installed ? code : NULL;
}

// Operands

static int fields(int top, int middle, int bottom) { return top << 6 | (middle & LOW_BITS) << 3 | (bottom & LOW_BITS); }
static bool is_extended(int reg) { return reg != NO_REGISTER && (reg & HIGH_BIT); }

ALWAYS_INLINE void put_operands(Assembler *a, Encoding start, int reg, Place place) {
    bool has_base = place.base != NO_REGISTER, has_index = place.index != NO_REGISTER;
    int mode = fits_int8(place.displacement) ? MODE_BYTE_OFFSET : MODE_LONG_OFFSET;
    if (!has_base || (place.displacement == 0 && (place.base & LOW_BITS) != NO_BASE)) mode = MODE_PLAIN;
    if (place.is_register) mode = MODE_REGISTER;
    bool has_index_byte = !place.is_register && (!has_base || has_index || (place.base & LOW_BITS) == HAS_INDEX_BYTE);
    encode_if(&start, true, fields(mode, reg, has_index_byte ? HAS_INDEX_BYTE : place.base));
    encode_if(&start, has_index_byte,
              fields(__builtin_ctz(place.scale), has_index ? place.index : NO_INDEX, has_base ? place.base : NO_BASE));
    put_integer(a, (int64_t)start.bytes, start.count);
    bool is_long = mode == MODE_LONG_OFFSET || !has_base;
    put_integer(a, place.displacement, is_long ? (int)sizeof(int32_t) : mode == MODE_BYTE_OFFSET);
}

void emit_instruction(Assembler *a, Opcode opcode, int size, int reg, Place place) {
    int rex = (size == sizeof(int64_t) ? REX_WIDE : 0) | (is_extended(reg) ? REX_REGISTER : 0) |
              (is_extended(place.index) ? REX_INDEX : 0) | (is_extended(place.base) ? REX_BASE : 0);
    Encoding start = {0};
    if (size == sizeof(int16_t)) encode_if(&start, true, OPERAND_SIZE_PREFIX);
    if (opcode >> 16) encode_if(&start, true, (int)opcode >> 16);
    // Without the prefix, the byte registers of RSI and RDI would be other ones.
    encode_if(&start, rex || size == 1, REX | rex);
    encode_if(&start, opcode >> 8, ESCAPE);
    encode_if(&start, true, (int)opcode);
    put_operands(a, start, reg, place);
}

// Instructions

void emit_group(Assembler *a, GroupOpcode opcode, Place place) {
    emit_instruction(a, opcode & UINT8_MAX, sizeof(int64_t), (int)opcode >> 8, place);
}

void emit_shift(Assembler *a, GroupOpcode opcode, int reg, int count) {
    emit_group(a, opcode, in_register(reg));
    put(a, count);
}

typedef enum { MAP_0F38 = 0x02, MAP_0F3A = 0x03 } OpcodeMap;
typedef enum { PREFIX_66 = 1, PREFIX_F3, PREFIX_F2 } ImpliedPrefix;

// An instruction on whole words in the VEX encoding, which has room for a third register.
static void put_vex(Assembler *a, OpcodeMap map, ImpliedPrefix prefix, int opcode, const int registers[3]) {
    enum {
        VEX = 0xC4,
        NO_EXTENSIONS = 0xE0,
        EXTENDS_TARGET = 0x80,
        EXTENDS_SOURCE = 0x20,
        WIDE = 0x80,
        REGISTER_BITS = 15
    };
    int target = registers[0], source = registers[1];
    put(a, VEX);
    put(a, (NO_EXTENSIONS ^ (is_extended(target) ? EXTENDS_TARGET : 0) ^ (is_extended(source) ? EXTENDS_SOURCE : 0)) |
               map);
    put(a, WIDE | (~registers[2] & REGISTER_BITS) << 3 | prefix);
    put(a, opcode);
    put_operands(a, (Encoding){0}, target, in_register(source));
}

void emit_variable_shift(Assembler *a, GroupOpcode opcode, int target, int source, int count) {
    enum { SHIFT = 0xF7 };
    ImpliedPrefix prefix = opcode == X64_SHL ? PREFIX_66 : opcode == X64_SAR ? PREFIX_F3 : PREFIX_F2;
    put_vex(a, MAP_0F38, prefix, SHIFT, (const int[]){target, source, count});
}

void emit_rotate_right(Assembler *a, int target, int source, int count) {
    enum { RORX = 0xF0 };
    put_vex(a, MAP_0F3A, PREFIX_F2, RORX, (const int[]){target, source, 0});
    put(a, count);
}

void emit_immediate(Assembler *a, Opcode opcode, int size, Place place, int32_t value) {
    enum { WITH_BYTE = 0x83, WITH_LONG = 0x81, BYTE_WITH_BYTE = 0x80, TEST_BYTE = 0xF6, TEST_LONG = 0xF7 };
    bool is_short = size == 1 || (opcode == X64_TEST ? value >= 0 && value <= INT8_MAX : fits_int8(value));
    if (opcode == X64_TEST) {
        emit_instruction(a, is_short ? (int)TEST_BYTE : (int)TEST_LONG, is_short ? 1 : size, 0, place);
    } else {
        int form = is_short ? WITH_BYTE : WITH_LONG;
        emit_instruction(a, size == 1 ? BYTE_WITH_BYTE : form, size, (int)opcode >> 3, place);
    }
    put_integer(a, value, is_short ? 1 : (int)sizeof value);
}

void emit_multiply_immediate(Assembler *a, int target, int source, int32_t value) {
    emit_instruction(a, X64_IMUL_IMMEDIATE, sizeof(int64_t), target, in_register(source));
    put_integer(a, value, sizeof value);
}

void emit_store_immediate(Assembler *a, int size, Place place, int32_t value) {
    enum { STORE_BYTE = 0xC6, STORE_LONG = 0xC7 };
    emit_instruction(a, size == 1 ? (int)STORE_BYTE : (int)STORE_LONG, size, 0, place);
    put_integer(a, value, MIN(size, (int)sizeof value));
}

// The forms that have the register in the opcode's own low bits.
static void put_with_register(Assembler *a, int opcode, int reg, bool is_wide) {
    int rex = (is_wide ? REX_WIDE : 0) | (is_extended(reg) ? REX_BASE : 0);
    if (rex) put(a, REX | rex);
    put(a, opcode | (reg & LOW_BITS));
}

void emit_load_constant(Assembler *a, int reg, int64_t value) {
    enum { LOAD_CONSTANT = 0xB8 };
    bool is_wide = (uint64_t)value > UINT32_MAX;
    if (is_wide && fits_int32(value)) {
        emit_store_immediate(a, sizeof value, in_register(reg), (int32_t)value);
        return;
    }
    put_with_register(a, LOAD_CONSTANT, reg, is_wide);
    put_integer(a, value, is_wide ? sizeof(int64_t) : sizeof(int32_t));
}

void emit_move(Assembler *a, int target, int source) {
    if (target == source) return;
    bool is_float = is_float_register(target);
    emit_instruction(a, is_float ? X64_MOVAPS : X64_MOV, is_float ? sizeof(int32_t) : sizeof(int64_t), target,
                     in_register(source));
}

void emit_load_label(Assembler *a, int reg, int label) {
    put(a, REX | REX_WIDE | (is_extended(reg) ? REX_REGISTER : 0));
    put(a, X64_LEA);
    put(a, fields(MODE_PLAIN, reg, NO_BASE));
    put_reference(a, label, NULL);
}

void emit_byte_shuffle(Assembler *a, int table, int indexes) {
    enum { SECOND_ESCAPE = 0x38, SHUFFLE = 0x00 };
    put(a, OPERAND_SIZE_PREFIX);
    put(a, ESCAPE);
    put(a, SECOND_ESCAPE);
    put(a, SHUFFLE);
    put_operands(a, (Encoding){0}, table, in_register(indexes));
}

Spot emit_stack_adjustment(Assembler *a, Opcode opcode) {
    emit_immediate(a, opcode, sizeof(int64_t), in_register(RSP), INT32_MAX);
    Spot spot = assembler_spot(a);
    spot.offset -= sizeof(int32_t);
    return spot;
}

enum { PUSH = 0x50, POP = 0x58, SHORT_BRANCH = 0x70, LONG_BRANCH = 0x80 };
enum { RETURN = 0xC3, CALL = 0xE8, LONG_JUMP = 0xE9, SHORT_JUMP = 0xEB };

void emit_push(Assembler *a, int reg) { put_with_register(a, PUSH, reg, false); }
void emit_pop(Assembler *a, int reg) { put_with_register(a, POP, reg, false); }
void emit_return(Assembler *a) { put(a, RETURN); }

void emit_branch(Assembler *a, ConditionCode code, int label) {
    if (code != CC_ALWAYS) put(a, ESCAPE);
    put(a, code == CC_ALWAYS ? LONG_JUMP : LONG_BRANCH + (int)code);
    put_reference(a, label, NULL);
}

void emit_call_to_label(Assembler *a, int label) {
    put(a, CALL);
    put_reference(a, label, NULL);
}

Spot begin_skip(Assembler *a, ConditionCode code) {
    put(a, code == CC_ALWAYS ? SHORT_JUMP : SHORT_BRANCH + (int)code);
    put(a, 0);
    return assembler_spot(a);
}

void end_skip(Assembler *a, Spot skip) {
    uint32_t distance = assembler_spot(a).offset - skip.offset;
    assert(distance <= INT8_MAX);
    if (!a->lacks_memory) a->sections[skip.section].items[skip.offset - 1] = (uint8_t)distance;
}

// Code lies in the lowest 2 GiB, so anything else there is near.
static void transfer(Assembler *a, const void *function, int near_opcode, GroupOpcode far_opcode) {
    if (fits_int32((intptr_t)function)) {
        put(a, near_opcode);
        put_reference(a, -1, function);
    } else {
        emit_load_constant(a, RAX, (intptr_t)function);
        emit_group(a, far_opcode, in_register(RAX));
    }
}

void emit_call(Assembler *a, const void *function) { transfer(a, function, CALL, X64_CALL_INDIRECT); }
void emit_tail_call(Assembler *a, const void *function) { transfer(a, function, LONG_JUMP, X64_JUMP_INDIRECT); }
