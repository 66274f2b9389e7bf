// Code that reads the subject: tests of single characters, runs of them, texts and anchors.
#include "modules/sre/x64/generator.h"
#include "object/text/lanes.h"

enum { NIBBLE_BITS = 4, ASCII_COUNT = MAX_ASCII + 1 };

// A set in the forms that the code reads. To test sixteen ASCII characters at once, their low nibbles each pick a row
// and their high nibbles a bit of it.
struct SetTable {
    ByteLanes rows, bits, nibble_mask, nibble_shift;
    Lookahead members;
    bool has[LATIN1_COUNT];
};

CharacterSet set_of_class(const Class *class) {
    CharacterSet set = {.class = class->has_all_wide ? NULL : class};
    lookahead_add_class(&set.members, class);
    return set;
}

static SetTable *make_table(Arena *arena, const Lookahead *members) {
    char *memory = arena_allocate(arena, sizeof(SetTable) + _Alignof(SetTable));
    if (!memory) return NULL;
    SetTable *table = (SetTable *)(memory + -(uintptr_t)memory % _Alignof(SetTable));
    table->members = *members;
    table->nibble_shift[0] = NIBBLE_BITS;
    for (int i = 0; i < LANES_SIZE; i++) {
        table->bits[i] = 1 << i % (ASCII_COUNT / LANES_SIZE);
        table->nibble_mask[i] = LANES_SIZE - 1;
    }
    for (int i = 0; i < LATIN1_COUNT; i++) table->has[i] = lookahead_has(members, i);
    for (int i = 0; i < ASCII_COUNT; i++) table->rows[i % LANES_SIZE] |= table->has[i] << i / LANES_SIZE;
    return table;
}

// The first tables that are made serve all patterns, and are kept for good.
static const SetTable *find_table(Generator *g, const Lookahead *members) {
    enum { MOST_SHARED = 256 };
    static Arena shared_arena;
    static SetTables shared;
    bool can_share = shared.count < MOST_SHARED;
    SetTables *lists[] = {&g->set_tables, &shared};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        VECTOR_EACH(known, lists[i]) {
            if (memcmp(&(*known)->members, members, sizeof *members) == 0) return *known;
        }
    }
    SetTable *table = make_table(can_share ? &shared_arena : &g->program->arena, members);
    return table && vector_push(lists[can_share], table) ? table : NULL;
}

// Puts the address of the set's table in RCX.
static void load_table(Generator *g, const Lookahead *members) {
    const SetTable *found = find_table(g, members);
    g->assembler.lacks_memory |= !found;
    emit_load_constant(&g->assembler, RCX, (intptr_t)found);
}

static Place table_entry(void) { return (Place){false, RCX, RAX, 1, offsetof(SetTable, has)}; }

static Place in_subject(const Generator *g, int byte_offset) {
    return (Place){false, DATA, POSITION, (uint8_t)g->width, byte_offset};
}

// Into RAX.
static void load_character(Generator *g, int offset) {
    Opcode opcode = g->width == 1 ? X64_LOAD_BYTE : g->width == 2 ? X64_LOAD_HALF : X64_MOV;
    emit_instruction(&g->assembler, opcode, HALF, RAX, in_subject(g, offset * g->width));
}

static void jump_if_wide(Generator *g, int label) {
    if (g->width > 1) jump_if_constant(g, in_register(RAX), CC_ABOVE, MAX_LATIN1, label);
}

void emit_matcher_call(Generator *g, const void *function, const void *argument) {
    // An even number, so the stack stays aligned. The last is only for that.
    static const int kept[] = {MATCHER, GOAL, START, STACKS, SAVED, LIMIT, DETAIL, RCX};
    Assembler *a = &g->assembler;
    for (size_t i = 0; i < COUNT_OF(kept); i++) emit_push(a, kept[i]);
    emit_move(a, RCX, LIMIT);
    emit_move(a, RDX, POSITION);
    emit_load_constant(a, RSI, (intptr_t)argument);
    emit_call(a, function);
    for (size_t i = COUNT_OF(kept); i-- > 0;) emit_pop(a, kept[i]);
}

// Single characters

static ssize_t class_has_next(const Matcher *matcher, const Class *class, ssize_t position) {
    return class_has_slowly(class, chars_get(matcher->subject.width, matcher->subject.data, position));
}

// Where to go with a wide character.
static int wide_target(Generator *g, const CharacterSet *set, int member, int otherwise) {
    if (g->width == 1 || !lookahead_has(&set->members, NEXT_WIDE)) return otherwise;
    if (!set->class) return member;
    g->assembler.section = COLD_SECTION;
    int asking = label_here(g);
    emit_matcher_call(g, class_has_next, set->class);
    jump_if_constant(g, in_register(RAX), CC_EQUAL, false, otherwise);
    jump(g, member);
    g->assembler.section = HOT_SECTION;
    return asking;
}

// The first character below 256, from `start` on, whose being a member is `wanted`; or else 256.
static int find_member(const Lookahead *members, int start, bool wanted) {
    while (start < LATIN1_COUNT && lookahead_has(members, start) != wanted) start++;
    return start;
}

// Tests the character in RAX, which is below 256. A set that is one range, or all but one, needs no table.
static void test_narrow(Generator *g, const Lookahead *members, int otherwise) {
    bool is_inside = !lookahead_has(members, 0);
    int first = find_member(members, 0, is_inside), stop = find_member(members, first, !is_inside);
    if (first == LATIN1_COUNT) {
        if (is_inside) jump(g, otherwise);
    } else if (find_member(members, stop, is_inside) < LATIN1_COUNT) {
        load_table(g, members);
        emit_immediate(&g->assembler, X64_CMP, 1, table_entry(), false);
        emit_branch(&g->assembler, CC_EQUAL, otherwise);
    } else if (stop - first == 1) {
        jump_if_constant(g, in_register(RAX), is_inside ? CC_NOT_EQUAL : CC_EQUAL, first, otherwise);
    } else {
        add_constant(g, RAX, -first);
        jump_if_constant(g, in_register(RAX), is_inside ? CC_ABOVE_EQUAL : CC_BELOW, stop - first, otherwise);
    }
}

// There must be a character at the position.
static void test_character(Generator *g, const CharacterSet *set, int otherwise) {
    int member = new_label(&g->assembler);
    load_character(g, 0);
    jump_if_wide(g, wide_target(g, set, member, otherwise));
    test_narrow(g, &set->members, otherwise);
    bind_label(&g->assembler, member);
}

void emit_load_next(Generator *g) {
    Assembler *a = &g->assembler;
    int done = new_label(a);
    emit_load_constant(a, RAX, NEXT_END);
    jump_if(g, POSITION, CC_GREATER_EQUAL, in_register(END), done);
    load_character(g, 0);
    if (g->width > 1) {
        emit_load_constant(a, RCX, NEXT_WIDE);
        emit(g, X64_CMP, RAX, in_register(RCX));
        emit(g, X64_CMOV + CC_ABOVE, RAX, in_register(RCX));
    }
    bind_label(a, done);
}

void emit_test_next(Generator *g, const Lookahead *accepted, int otherwise) {
    int done = new_label(&g->assembler);
    bool accepts_end = lookahead_has(accepted, NEXT_END);
    if (accepts_end && lookahead_has(accepted, NEXT_WIDE) && find_member(accepted, 0, false) == LATIN1_COUNT) return;
    jump_if(g, POSITION, CC_GREATER_EQUAL, in_register(END), accepts_end ? done : otherwise);
    test_character(g, &(CharacterSet){*accepted}, otherwise);
    bind_label(&g->assembler, done);
}

void emit_take_one(Generator *g, const CharacterSet *set, int limit, int otherwise) {
    jump_if(g, POSITION, CC_GREATER_EQUAL, in_register(limit), otherwise);
    test_character(g, set, otherwise);
    add_constant(g, POSITION, 1);
}

// Runs

// Skips the set's ASCII characters sixteen at a time, then goes to `singly` for whatever stopped that.
static void skip_lanes(Generator *g, const Lookahead *members, int singly) {
    enum { TEXT = XMM0, ROWS, BITS };
    Assembler *a = &g->assembler;
    int stopped = new_label(a);
    load_table(g, members);
    int again = label_here(g);
    emit(g, X64_LEA, RAX, in_memory(POSITION, LANES_SIZE));
    jump_if(g, RAX, CC_GREATER, in_register(LIMIT), singly);
    emit_instruction(a, X64_MOVDQU, HALF, TEXT, in_subject(g, 0));
    emit_instruction(a, X64_MOVAPS, HALF, ROWS, in_memory(RCX, offsetof(SetTable, rows)));
    emit_instruction(a, X64_MOVAPS, HALF, BITS, in_memory(RCX, offsetof(SetTable, bits)));
    emit_byte_shuffle(a, ROWS, TEXT);  // A character past ASCII picks a row of zeros.
    emit_instruction(a, X64_PSRLW, HALF, TEXT, in_memory(RCX, offsetof(SetTable, nibble_shift)));
    emit_instruction(a, X64_PAND, HALF, TEXT, in_memory(RCX, offsetof(SetTable, nibble_mask)));
    emit_byte_shuffle(a, BITS, TEXT);
    emit_instruction(a, X64_PAND, HALF, ROWS, in_register(BITS));
    emit_instruction(a, X64_PCMPEQB, HALF, ROWS, in_register(BITS));
    emit_instruction(a, X64_PMOVMSKB, HALF, RAX, in_register(ROWS));
    emit_immediate(a, X64_XOR, HALF, in_register(RAX), ALL_LANES);
    emit_branch(a, CC_NOT_EQUAL, stopped);
    add_constant(g, POSITION, LANES_SIZE);
    jump(g, again);
    bind_label(a, stopped);
    emit_instruction(a, X64_BSF, HALF, RAX, in_register(RAX));
    emit(g, X64_ADD, POSITION, in_register(RAX));
}

static ssize_t skip_to(const Matcher *matcher, uintptr_t character, ssize_t position, ssize_t limit) {
    if (position >= limit) return position;
    ssize_t found =
        chars_find_char(&(Chars){matcher->subject.data, limit, matcher->subject.width}, character, position, limit);
    return found < 0 ? limit : found;
}

// POSITION must not be past LIMIT.
void emit_skip_set(Generator *g, const CharacterSet *set, bool may_be_long) {
    bool has_all_wide = g->width == 1 || (lookahead_has(&set->members, NEXT_WIDE) && !set->class);
    uintptr_t exception = find_member(&set->members, 0, false);
    if (has_all_wide && exception == LATIN1_COUNT) {
        emit_move(&g->assembler, POSITION, LIMIT);
    } else if (has_all_wide && g->width > 1 && find_member(&set->members, (int)exception + 1, false) == LATIN1_COUNT) {
        emit_matcher_call(g, skip_to, (const void *)exception);
        emit_move(&g->assembler, POSITION, RAX);
    } else {
        int done = new_label(&g->assembler), singly = label_here(g);
        emit_take_one(g, set, LIMIT, done);
        if (may_be_long && g->width == 1) skip_lanes(g, &set->members, singly);
        jump(g, singly);
        bind_label(&g->assembler, done);
    }
}

// Texts and anchors

// Compares four bytes at a time where it can.
static void emit_text(Generator *g, const uint32_t *text, int length, int otherwise) {
    int width = g->width, size = length * width, step = size < HALF ? 1 : HALF;
    for (int i = 0; i < length; i++) {
        if (char_width_for(text[i]) <= width) continue;
        jump(g, otherwise);
        return;
    }
    emit(g, X64_LEA, RAX, in_memory(POSITION, length));
    jump_if(g, RAX, CC_GREATER, in_register(END), otherwise);
    for (int next = 0; next < size; next += step) {
        int offset = MIN(next, size - step);
        int32_t expected = 0;
        for (int i = 0; i < step; i++) {
            ((uint8_t *)&expected)[i] = ((const uint8_t *)&text[(offset + i) / width])[(offset + i) % width];
        }
        emit_immediate(&g->assembler, X64_CMP, step, in_subject(g, offset), expected);
        emit_branch(&g->assembler, CC_NOT_EQUAL, otherwise);
    }
    add_constant(g, POSITION, length);
}

static void ask_matcher(Generator *g, const Node *node, int otherwise) {
    emit_matcher_call(g, matcher_step, node);
    jump_if_constant(g, in_register(RAX), CC_EQUAL, UNSET, otherwise);
    emit_move(&g->assembler, POSITION, RAX);
}

// Flips DETAIL if the character at that offset belongs to a word.
static void flip_for_word(Generator *g, int offset, int wide) {
    load_character(g, offset);
    jump_if_wide(g, wide);
    emit_instruction(&g->assembler, X64_LOAD_BYTE, HALF, RAX, table_entry());
    emit(g, X64_XOR, DETAIL, in_register(RAX));
}

static void emit_boundary(Generator *g, const Node *node, Category category, bool is_wanted, int otherwise) {
    Assembler *a = &g->assembler;
    int after = new_label(a), decide = new_label(a), wide = new_label(a), done = new_label(a);
    Lookahead words = {0};
    for (int i = 0; i < LATIN1_COUNT; i++) {
        if (category_has(category, i)) lookahead_add(&words, i);
    }
    if (!is_wanted) jump_if_constant(g, in_register(END), CC_EQUAL, 0, otherwise);
    load_table(g, &words);
    emit_load_constant(a, DETAIL, false);
    jump_if_constant(g, in_register(POSITION), CC_EQUAL, 0, after);
    flip_for_word(g, -1, wide);
    bind_label(a, after);
    jump_if(g, POSITION, CC_GREATER_EQUAL, in_register(END), decide);
    flip_for_word(g, 0, wide);
    bind_label(a, decide);
    jump_if_constant(g, in_register(DETAIL), CC_NOT_EQUAL, is_wanted, otherwise);
    bind_label(a, done);
    if (g->width == 1) return;
    a->section = COLD_SECTION;
    bind_label(a, wide);
    ask_matcher(g, node, otherwise);
    jump(g, done);
    a->section = HOT_SECTION;
}

static void require_newline(Generator *g, int offset, int otherwise) {
    load_character(g, offset);
    jump_if_constant(g, in_register(RAX), CC_NOT_EQUAL, '\n', otherwise);
}

static void emit_anchor(Generator *g, const Node *node, int otherwise) {
    int done = new_label(&g->assembler);
    Anchor anchor = node->value;
    switch (anchor) {
        case AT_BEGINNING:
        case AT_BEGINNING_OF_STRING: jump_if_constant(g, in_register(POSITION), CC_NOT_EQUAL, 0, otherwise); break;
        case AT_BEGINNING_OF_LINE:
            jump_if_constant(g, in_register(POSITION), CC_EQUAL, 0, done);
            require_newline(g, -1, otherwise);
            break;
        case AT_END:
        case AT_END_OF_LINE:
            jump_if(g, POSITION, CC_EQUAL, in_register(END), done);
            require_newline(g, 0, otherwise);
            if (anchor == AT_END_OF_LINE) break;
            emit(g, X64_LEA, RAX, in_memory(POSITION, 1));
            jump_if(g, RAX, CC_NOT_EQUAL, in_register(END), otherwise);
            break;
        case AT_END_OF_STRING: jump_if(g, POSITION, CC_NOT_EQUAL, in_register(END), otherwise); break;
        case AT_BOUNDARY:
        case AT_NON_BOUNDARY: emit_boundary(g, node, CATEGORY_WORD, anchor == AT_BOUNDARY, otherwise); break;
        case AT_UNICODE_BOUNDARY:
        case AT_UNICODE_NON_BOUNDARY:
            emit_boundary(g, node, CATEGORY_UNICODE_WORD, anchor == AT_UNICODE_BOUNDARY, otherwise);
            break;
        default: ask_matcher(g, node, otherwise);
    }
    bind_label(&g->assembler, done);
}

void emit_subject_step(Generator *g, const Node *node, int otherwise) {
    switch (node->kind) {
        case NODE_CHARACTER: emit_text(g, &node->value, 1, otherwise); break;
        case NODE_TEXT: emit_text(g, node->text, (int)node->value, otherwise); break;
        case NODE_ANCHOR: emit_anchor(g, node, otherwise); break;
        case NODE_GROUP_TEXT: ask_matcher(g, node, otherwise); break;
        default: {
            CharacterSet set = set_of_class(node->class);
            emit_take_one(g, &set, END, otherwise);
        }
    }
}
