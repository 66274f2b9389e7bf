// re.Pattern: making one from what `re` has compiled, and the methods that look for matches.
#include <limits.h>
#include <stdlib.h>

#include "modules/sre/machine.h"
#include "modules/sre/objects.h"
#include "object/bytes.h"
#include "object/dict.h"
#include "object/generic_alias.h"
#include "object/hash.h"
#include "object/int.h"
#include "object/list.h"

static Pattern *as_pattern(Value v) { return AS(Pattern, v); }

// Making one

static Value read_words(Thread *t, Program *program, Value list) {
    program->word_count = list_length(list);
    program->words = TRY_ALLOCATE(t, calloc(program->word_count + 1, sizeof(Word)));
    for (size_t i = 0; i < program->word_count; i++) {
        Value item = list_items(list)[i];
        if (!is_int(item)) return raise_error(t, &type_error_type, "an integer is required");
        uint64_t word;
        if (!int_fits_uint64(item, &word) || word > UINT32_MAX) {
            return raise_error(t, &overflow_error_type, "regular expression code size limit exceeded");
        }
        program->words[i] = word;
    }
    return VALUE_NONE;
}

static Value read_kind(Thread *t, Value source, PatternKind *kind) {
    *kind = FOR_EITHER;
    if (is_none(source)) return VALUE_NONE;
    SCOPED_VIEW BufferView view = {0};
    Subject subject;
    *kind = is_str(source) ? FOR_STR : FOR_BYTES;
    return subject_open(t, source, &view, &subject);
}

Value pattern_compile(Thread *t, Value module, const Arg *args) {
    enum { SOURCE, FLAGS, WORDS, GROUP_COUNT, GROUP_INDEX, GROUP_NAMES };
    enum { MOST_GROUPS_OR_WORDS = INT_MAX / 4 };  // So that the registers can be numbered.
    OWNED Value self = TRY(object_new(t, &pattern_type, 0));
    Pattern *pattern = as_pattern(self);
    pattern->source = retain(args[SOURCE].value);
    pattern->flags = args[FLAGS].integer;
    pattern->group_index = retain(args[GROUP_INDEX].value);
    pattern->group_names = retain(args[GROUP_NAMES].value);
    Program *program = pattern->program = TRY_ALLOCATE(t, calloc(1, sizeof(Program)));
    TRY(read_words(t, program, args[WORDS].value));
    TRY(read_kind(t, pattern->source, &pattern->kind));
    if ((size_t)args[GROUP_COUNT].index > MOST_GROUPS_OR_WORDS || program->word_count > MOST_GROUPS_OR_WORDS) {
        return raise_error(t, &runtime_error_type, "invalid SRE code");
    }
    program->group_count = (int)args[GROUP_COUNT].index + 1;
    TRY(program_check(t, program));
    return take(&self);
}

static void pattern_destroy(Object *self) {
    Program *program = ((Pattern *)self)->program;
    if (!program) return;
    compiled_free(program);
    arena_free(&program->arena);
    free(program->words);
    free(program);
}

// Matching. The arguments are the string and the bounds.

static NOINLINE Value find_one(Thread *t, Value self, const Arg *args, MatchMode mode) {
    SCOPED_SEARCH(search);
    TRY(search_start(t, &search, self, args[0].value, args[1].index, args[2].index));
    return TRY_TEST(search_next(t, &search, mode)) ? match_new(t, &search) : VALUE_NONE;
}

// A lexer tries one pattern after another at the same place, and the first character rules out most of them.
static Value pattern_match(Thread *t, Value self, const Arg *args) {
    const Pattern *pattern = as_pattern(self);
    Value string = args[0].value;
    if (is_str(string) && pattern->kind == FOR_STR) {
        Subject subject = {str_data(string), str_width(string), MIN(str_length(string), args[2].index)};
        if (!program_can_start(pattern->program, subject, MAX(args[1].index, 0))) return VALUE_NONE;
    }
    return find_one(t, self, args, MATCH_PREFIX);
}

static Value pattern_fullmatch(Thread *t, Value self, const Arg *args) { return find_one(t, self, args, MATCH_WHOLE); }
static Value pattern_search(Thread *t, Value self, const Arg *args) { return find_one(t, self, args, MATCH_SEARCH); }

static Value pattern_scanner(Thread *t, Value self, const Arg *args) {
    return scanner_new(t, self, args[0].value, args[1].index, args[2].index);
}

static Value pattern_finditer(Thread *t, Value self, const Arg *args) {
    OWNED Value scanner = TRY(pattern_scanner(t, self, args));
    return scanner_iterate(t, scanner);
}

// The whole match, or its only group, or a tuple of its groups.
static Value describe_match(Thread *t, const Search *search) {
    int count = search->matcher.program->group_count - 1;
    Value nothing = is_str(search->string) ? EMPTY_STR : EMPTY_BYTES;
    if (count <= 1) return search_group(t, search, count, nothing);
    OWNED Value texts = TRY(tuple_new(t, count));
    for (int i = 0; i < count; i++) tuple_items(texts)[i] = TRY(search_group(t, search, i + 1, nothing));
    return take(&texts);
}

static Value pattern_findall(Thread *t, Value self, const Arg *args) {
    SCOPED_SEARCH(search);
    TRY(search_start(t, &search, self, args[0].value, args[1].index, args[2].index));
    OWNED Value found = TRY(list_new(t));
    while (TRY_TEST(search_next(t, &search, MATCH_SEARCH))) {
        TRY(list_append_owned(t, found, TRY(describe_match(t, &search))));
    }
    return take(&found);
}

static Value pattern_split(Thread *t, Value self, const Arg *args) {
    SCOPED_SEARCH(search);
    TRY(search_start(t, &search, self, args[0].value, 0, SSIZE_MAX));
    OWNED Value pieces = TRY(list_new(t));
    ssize_t start = 0, most = args[1].index == 0 ? SSIZE_MAX : args[1].index;
    for (; most > 0 && TRY_TEST(search_next(t, &search, MATCH_SEARCH)); most--) {
        TRY(list_append_owned(t, pieces, TRY(search_slice(t, &search, start, search.matcher.start))));
        for (int group = 1; group < search.matcher.program->group_count; group++) {
            TRY(list_append_owned(t, pieces, TRY(search_group(t, &search, group, VALUE_NONE))));
        }
        start = search.matcher.stop;
    }
    TRY(list_append_owned(t, pieces, TRY(search_slice(t, &search, start, search.length))));
    return take(&pieces);
}

// As an object

enum { FLAG_LOCALE = 1 << 2, FLAG_UNICODE = 1 << 5, FLAG_ASCII = 1 << 8 };
// By bit.
static const char *const flag_names[] = {"TEMPLATE", "IGNORECASE", "LOCALE", "MULTILINE", "DOTALL",
                                         "UNICODE",  "VERBOSE",    "DEBUG",  "ASCII"};

static Value pattern_repr(Thread *t, Value self) {
    const Pattern *pattern = as_pattern(self);
    unsigned flags = pattern->flags;
    bool is_unicode_implied = pattern->kind == FOR_STR && !(flags & (FLAG_LOCALE | FLAG_ASCII));
    if (is_unicode_implied) flags &= ~FLAG_UNICODE;
    STR_BUILDER(out);
    TRY(str_builder_format(t, &out, "re.compile(%.200R", pattern->source));
    const char *separator = ", ";
    for (size_t bit = 0; bit < COUNT_OF(flag_names); bit++) {
        if (!(flags & 1U << bit)) continue;
        TRY(str_builder_format(t, &out, "%sre.%s", separator, flag_names[bit]));
        flags &= ~(1U << bit);
        separator = "|";
    }
    if (flags) TRY(str_builder_format(t, &out, "%s0x%x", separator, flags));
    str_builder_append_char(&out, ')');
    return str_builder_finish(t, &out);
}

static Value pattern_hash(Thread *t, Value self, Hash *result) {
    const Pattern *pattern = as_pattern(self);
    Hash parts[] = {0, pattern->flags,
                    hash_of_bytes(pattern->program->words, pattern->program->word_count * sizeof(Word))};
    TRY(hash_of(t, pattern->source, &parts[0]));
    *result = hash_of_bytes(parts, sizeof parts);
    return VALUE_NONE;
}

static Value pattern_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (!has_type(other, &pattern_type) || (op != OP_EQUAL && op != OP_NOT_EQUAL)) return VALUE_NOT_IMPLEMENTED;
    const Pattern *left = as_pattern(self), *right = as_pattern(other);
    size_t word_count = left->program->word_count;
    bool is_equal = left->flags == right->flags && left->kind == right->kind &&
                    word_count == right->program->word_count &&
                    memcmp(left->program->words, right->program->words, word_count * sizeof(Word)) == 0 &&
                    TRY_TEST(values_equal(t, left->source, right->source));
    return bool_from(is_equal == (op == OP_EQUAL));
}

static Value pattern_group_count(Thread *t, Value self) {
    return small_int(as_pattern(self)->program->group_count - 1);
}

static Value pattern_group_index(Thread *t, Value self) {
    Value index = as_pattern(self)->group_index;
    return dict_length(index) == 0 ? dict_new(t) : mapping_proxy_new(t, index);
}

#define WITHIN_BOUNDS "($self, /, string, pos: index = 0, endpos: index = MAX)"

static const Method pattern_methods[] = {
    {"match" WITHIN_BOUNDS, pattern_match, "Return the match that starts at the beginning, or None."},
    {"fullmatch" WITHIN_BOUNDS, pattern_fullmatch, "Return the match that covers the whole string, or None."},
    {"search" WITHIN_BOUNDS, pattern_search, "Return the first match anywhere, or None."},
    {"sub($self, /, repl, string, count: index = 0)", pattern_sub,
     "Replace each match, or the first `count`, by a template or by what a function makes of it."},
    {"subn($self, /, repl, string, count: index = 0)", pattern_subn,
     "Like sub(), but also return how many it replaced."},
    {"findall" WITHIN_BOUNDS, pattern_findall, "List the text of each match, or of its groups if it has any."},
    {"split($self, /, string, maxsplit: index = 0)", pattern_split,
     "Cut the string at each match, keeping the groups."},
    {"finditer" WITHIN_BOUNDS, pattern_finditer, "Iterate over the matches."},
    {"scanner" WITHIN_BOUNDS, pattern_scanner, "Return an object that finds the matches one by one."},
    COPY_METHODS,
    CLASS_GETITEM_METHOD,
    {0},
};

static const Member pattern_members[] = {
    {"pattern", MEMBER_VALUE, offsetof(Pattern, source), .doc = "The text from which it was compiled."},
    {"flags", MEMBER_INT, offsetof(Pattern, flags), .doc = "The flags given, set in the text, or implied."},
    {0},
};

static const Getter pattern_getters[] = {
    {"groups", pattern_group_count, .doc = "How many groups capture text."},
    {"groupindex", pattern_group_index, .doc = "The number of each named group."},
    {0},
};

static TypeTable pattern_table = {
    .fields = FIELDS(Pattern, source, last_parts),
    .destroy = pattern_destroy,
    .methods = pattern_methods,
    .members = pattern_members,
    .getters = pattern_getters,
    .repr = pattern_repr,
    .hash = pattern_hash,
    .compare = pattern_compare,
};

STATIC_TYPE(pattern_type, .name = "re.Pattern", .basic_size = sizeof(Pattern),
            .flags = TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE, .doc = "A compiled regular expression.",
            .table = &pattern_table);
