// re.Match. It keeps only positions, and cuts a group's text from the string when that is asked for.
#include "modules/sre/objects.h"
#include "object/bytes.h"
#include "object/dict.h"
#include "object/generic_alias.h"
#include "object/int.h"
#include "object/tuple.h"

static Match *as_match(Value v) { return AS(Match, v); }
static const Pattern *pattern_of(const Match *match) { return AS(Pattern, match->pattern); }

Value match_new(Thread *t, const Search *search) {
    const Matcher *matcher = &search->matcher;
    int count = matcher->program->group_count;
    Match *match =
        TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, &match_type, sizeof(Match) + count * sizeof match->spans[0]));
    match->group_count = count;
    match->string = retain(search->string);
    match->pattern = retain(search->pattern);
    match->search_start = search->start;
    match->search_end = matcher->subject.end;
    match->last_group = matcher->registers[REGISTER_LAST_GROUP];
    for (int i = 0; i < count; i++) matcher_group(matcher, i, match->spans[i]);
    return value_of(match);
}

Value match_group_text(Thread *t, const Match *match, ssize_t group, Value fallback) {
    ssize_t start = match->spans[group][0], stop = match->spans[group][1];
    if (start == UNSET) return retain(fallback);
    if (is_str(match->string)) return str_slice(t, match->string, start, stop);
    // A buffer may have shrunk since it was searched.
    SCOPED_VIEW BufferView view = {0};
    Subject subject;
    TRY(subject_open(t, match->string, &view, &subject));
    start = MIN(start, subject.end);
    stop = MIN(stop, subject.end);
    if (is_exact_bytes(match->string) && stop - start == subject.end) return retain(match->string);
    return bytes_from(t, (const char *)subject.data + start, stop - start);
}

// The number of the group that `key` names or numbers, as a small int.
static Value find_group(Thread *t, const Match *match, Value key) {
    ssize_t group = -1;
    if (!has_index(key) && dict_length(pattern_of(match)->group_index) > 0) {
        Value number = TRY(dict_find(t, pattern_of(match)->group_index, key));
        if (is_small_int(number)) group = small_int_value(number);
    } else if (has_index(key)) {
        TRY(index_to_size(t, key, NULL, &group));
    }
    return group >= 0 && group < match->group_count ? small_int(group)
                                                    : raise_error(t, &index_error_type, "no such group");
}

#define TRY_GROUP(t, self, key) small_int_value(TRY(find_group(t, as_match(self), key)))

static Value match_get_item(Thread *t, Value self, Value key) {
    return match_group_text(t, as_match(self), TRY_GROUP(t, self, key), VALUE_NONE);
}

static Value match_group(Thread *t, Value self, const Arg *args) {
    const Arguments *keys = args[0].rest;
    if (keys->count <= 1) return match_get_item(t, self, keys->count == 0 ? small_int(0) : keys->values[0]);
    OWNED Value texts = TRY(tuple_new(t, keys->count));
    for (size_t i = 0; i < keys->count; i++) tuple_items(texts)[i] = TRY(match_get_item(t, self, keys->values[i]));
    return take(&texts);
}

static Value match_groups(Thread *t, Value self, const Arg *args) {
    const Match *match = as_match(self);
    OWNED Value texts = TRY(tuple_new(t, match->group_count - 1));
    for (ssize_t i = 1; i < match->group_count; i++) {
        tuple_items(texts)[i - 1] = TRY(match_group_text(t, match, i, args[0].value));
    }
    return take(&texts);
}

static Value match_groupdict(Thread *t, Value self, const Arg *args) {
    Value index = pattern_of(as_match(self))->group_index, key, number;
    OWNED Value texts = TRY(dict_new_sized(t, dict_length(index)));
    for (size_t position = 0; dict_next(index, &position, &key, &number);) {
        OWNED Value name = retain(key);
        OWNED Value text = TRY(match_group_text(t, as_match(self), TRY_GROUP(t, self, number), args[0].value));
        TRY(dict_set(t, texts, name, text));
    }
    return take(&texts);
}

static Value match_start(Thread *t, Value self, const Arg *args) {
    return small_int(as_match(self)->spans[TRY_GROUP(t, self, args[0].value)][0]);
}

static Value match_end(Thread *t, Value self, const Arg *args) {
    return small_int(as_match(self)->spans[TRY_GROUP(t, self, args[0].value)][1]);
}

static Value span_of(Thread *t, const Match *match, ssize_t group) {
    return TUPLE(t, small_int(match->spans[group][0]), small_int(match->spans[group][1]));
}

static Value match_span(Thread *t, Value self, const Arg *args) {
    return span_of(t, as_match(self), TRY_GROUP(t, self, args[0].value));
}

static Value match_spans(Thread *t, Value self) {
    OWNED Value spans = TRY(tuple_new(t, as_match(self)->group_count));
    for (ssize_t i = 0; i < tuple_length(spans); i++) tuple_items(spans)[i] = TRY(span_of(t, as_match(self), i));
    return take(&spans);
}

static Value match_last_index(Thread *t, Value self) {
    return as_match(self)->last_group == UNSET ? VALUE_NONE : small_int(as_match(self)->last_group);
}

static Value match_last_group(Thread *t, Value self) {
    ssize_t group = as_match(self)->last_group;
    Value names = pattern_of(as_match(self))->group_names;
    return group != UNSET && group < tuple_length(names) ? retain(tuple_items(names)[group]) : VALUE_NONE;
}

static Value match_repr(Thread *t, Value self) {
    const Match *match = as_match(self);
    OWNED Value text = TRY(match_group_text(t, match, 0, VALUE_NONE));
    return str_format(t, "<re.Match object; span=(%zd, %zd), match=%.50R>", match->spans[0][0], match->spans[0][1],
                      text);
}

Value return_self(Thread *t, Value self, const Arg *args) { return retain(self); }

static const Method match_methods[] = {
    {"group($self, /, *groups)", match_group,
     "Return the text of a group, given by number or name; of several, as a tuple; or of the whole match."},
    {"start($self, group=0, /)", match_start, "Return where the group starts, or -1."},
    {"end($self, group=0, /)", match_end, "Return where the group ends, or -1."},
    {"span($self, group=0, /)", match_span, "Return (start, end) for the group."},
    {"groups($self, /, default=None)", match_groups,
     "Return the text of every group; `default` for one that took no part."},
    {"groupdict($self, /, default=None)", match_groupdict, "Return the text of every named group, by its name."},
    {"expand($self, /, template)", match_expand,
     "Return the template with its group references filled in, as by sub()."},
    COPY_METHODS,
    CLASS_GETITEM_METHOD,
    {0},
};

static const Member match_members[] = {
    {"string", MEMBER_VALUE, offsetof(Match, string), .doc = "What was searched."},
    {"re", MEMBER_VALUE, offsetof(Match, pattern), .doc = "The pattern that matched."},
    {"pos", MEMBER_SIZE, offsetof(Match, search_start), .doc = "Where the search began."},
    {"endpos", MEMBER_SIZE, offsetof(Match, search_end), .doc = "How far the search was allowed to go."},
    {0},
};

static const Getter match_getters[] = {
    {"lastindex", match_last_index, .doc = "The number of the group that was closed last, or None."},
    {"lastgroup", match_last_group, .doc = "The name of that group, or None."},
    {"regs", match_spans, .doc = "The span of every group."},
    {0},
};

static TypeTable match_table = {
    .fields = FIELDS(Match, string, pattern),
    .methods = match_methods,
    .members = match_members,
    .getters = match_getters,
    .repr = match_repr,
    .get_item = match_get_item,
    .is_only_mapping = true,
};

STATIC_TYPE(match_type, .name = "re.Match", .basic_size = sizeof(Match), .item_size = 2 * sizeof(ssize_t),
            .flags = TYPE_COLLECTED, .doc = "A successful match, and where each of its groups lies.",
            .table = &match_table);
