// Building a zone's history from the columns that the library reads out of its file, and looking times up in it.
#include "modules/zoneinfo/history.h"

#include "modules/datetime/objects.h"
#include "object/bytes.h"
#include "object/int.h"
#include "object/list.h"
#include "object/name.h"
#include "object/upcalls.h"

// What zoneinfo._common.load_data gives.
enum {
    TRANSITION_PERIODS,
    TRANSITION_INSTANTS,
    PERIOD_OFFSETS,
    PERIOD_IS_SUMMER,
    PERIOD_NAMES,
    RULE_TEXT,
    COLUMN_COUNT
};
enum { RULE_PERIOD_COUNT = 2 };

// Loading

static Value check_columns(Thread *t, Value data) {
    bool is_valid = is_tuple(data) && tuple_length(data) == COLUMN_COUNT;
    for (int i = 0; is_valid && i < RULE_TEXT; i++) {
        Value column = tuple_items(data)[i], model = tuple_items(data)[i < PERIOD_OFFSETS ? 0 : PERIOD_OFFSETS];
        is_valid = is_tuple(column) && tuple_length(column) == tuple_length(model);
    }
    if (is_valid && (is_none(tuple_items(data)[RULE_TEXT]) || is_bytes(tuple_items(data)[RULE_TEXT]))) {
        return VALUE_NONE;
    }
    return raise_error(t, &value_error_type, "Invalid data result type: %R", data);
}

static Value cell_of(Value data, int column, size_t row) { return tuple_items(tuple_items(data)[column])[row]; }
static bool is_summer(Value data, size_t period) {
    return !same(cell_of(data, PERIOD_IS_SUMMER, period), small_int(0));
}

static Value period_describe(Thread *t, Period *period, int64_t saving, Value name) {
    if (!is_str(TRY(name))) return raise_error(t, &type_error_type, "the name of a time zone must be a str");
    period->name = TRY(str_exact(t, name));
    period->utc_offset = TRY(delta_from(t, period->offset * SECOND));
    period->saving = TRY(delta_from(t, saving * SECOND));
    return VALUE_NONE;
}

static Value load_transitions(Thread *t, History *history, Value data) {
    for (size_t i = 0; i < history->transition_count; i++) {
        Transition *transition = &history->transitions[i];
        int64_t index, instant;
        TRY(int_to_int64(t, cell_of(data, TRANSITION_PERIODS, i), &index));
        if ((uint64_t)index >= history->period_count) {
            return raise_error(t, &value_error_type, "Invalid transition index found while reading TZif: %ld", index);
        }
        TRY(int_to_int64(t, cell_of(data, TRANSITION_INSTANTS, i), &instant));
        transition->instant = MAX(SMALL_INT_MIN, MIN(instant, SMALL_INT_MAX));
        transition->period = &history->periods[index];
        int before = i == 0 ? history->periods[0].offset : transition[-1].period->offset,
            after = transition->period->offset;
        transition->by_clock[0] = transition->instant + MAX(before, after);
        transition->by_clock[1] = transition->instant + MIN(before, after);
    }
    return VALUE_NONE;
}

// How far a summer period is ahead of the period of transition `neighbour`; zero if that is a summer too.
static int64_t lead_over(const History *history, Value data, const Period *period, size_t neighbour) {
    const Period *other = history->transitions[neighbour].period;
    return is_summer(data, other - history->periods) ? 0 : (int64_t)period->offset - other->offset;
}

// A file says that a period is summer time, but not by how much: that is told from a standard period next to it.
static int64_t infer_saving(const History *history, Value data, size_t index) {
    if (!is_summer(data, index)) return 0;
    const Period *period = &history->periods[index];
    for (size_t i = 1; i < history->transition_count; i++) {
        if (history->transitions[i].period != period) continue;
        int64_t saving = lead_over(history, data, period, i - 1);
        bool may_look_ahead = index + 1 < history->period_count && i + 1 < history->transition_count;
        if (saving == 0 && may_look_ahead) saving = lead_over(history, data, period, i + 1);
        if (saving != 0) return saving;
    }
    return SECONDS_PER_HOUR;
}

static Value add_rule_period(Thread *t, History *history, const RuleSeason *season, const Period **result) {
    Period *period = &history->periods[history->period_count++];
    *result = period;
    period->offset = season->offset;
    OWNED Value name = str_from_ascii(t, season->name, season->name_length);
    return period_describe(t, period, season->offset - history->rule.standard.offset, name);
}

static Value load_rule(Thread *t, History *history, Value text) {
    if (is_none(text) || bytes_length(text) == 0) {
        if (history->period_count == 0) return raise_error(t, &value_error_type, "No time zone information found.");
        size_t count = history->transition_count;
        history->standard =
            count > 0 ? history->transitions[count - 1].period : &history->periods[history->period_count - 1];
        return VALUE_NONE;
    }
    const char *complaint = rule_parse(bytes_data(text), &history->rule);
    if (complaint) return raise_error(t, &value_error_type, complaint, text);
    TRY(add_rule_period(t, history, &history->rule.standard, &history->standard));
    return history->rule.has_summer ? add_rule_period(t, history, &history->rule.summer, &history->summer) : VALUE_NONE;
}

static bool periods_are_alike(const Period *left, const Period *right) {
    return left->offset == right->offset && delta_length(left->saving) == delta_length(right->saving) &&
           str_equal(left->name, right->name);
}

Value history_load(Thread *t, History *history, Value file) {
    OWNED Value reader = TRY(import_attribute(t, "zoneinfo._common", NAME(load_data)));
    OWNED Value data = TRY(CALL(t, reader, file));
    TRY(check_columns(t, data));
    size_t listed_count = tuple_length(tuple_items(data)[PERIOD_OFFSETS]);
    history->periods = TRY_ALLOCATE(t, memory_allocate_zeroed((listed_count + RULE_PERIOD_COUNT) * sizeof(Period)));
    history->period_count = listed_count;
    history->transition_count = tuple_length(tuple_items(data)[TRANSITION_PERIODS]);
    history->transitions = TRY_ALLOCATE(t, memory_allocate((history->transition_count + 1) * sizeof(Transition)));
    for (size_t i = 0; i < listed_count; i++) {
        TRY(int_to_int(t, cell_of(data, PERIOD_OFFSETS, i), &history->periods[i].offset));
    }
    TRY(load_transitions(t, history, data));
    history->earliest = history->periods;
    for (size_t i = listed_count; i-- > 0;) {
        TRY(period_describe(t, &history->periods[i], infer_saving(history, data, i), cell_of(data, PERIOD_NAMES, i)));
        if (!is_summer(data, i)) history->earliest = &history->periods[i];
    }
    TRY(load_rule(t, history, tuple_items(data)[RULE_TEXT]));
    history->is_fixed = listed_count <= 1 && !history->summer && periods_are_alike(history->periods, history->standard);
    return VALUE_NONE;
}

void history_free(History *history) {
    for (size_t i = 0; i < history->period_count; i++) {
        release(history->periods[i].utc_offset);
        release(history->periods[i].saving);
        release(history->periods[i].name);
    }
    memory_free(history->periods);
    memory_free(history->transitions);
}

// Looking up

enum { BY_INSTANT = -1 };

// `scale` is a fold, or BY_INSTANT.
ALWAYS_INLINE int64_t time_of(const Transition *transition, int scale) {
    return scale == BY_INSTANT ? transition->instant : transition->by_clock[scale];
}

ALWAYS_INLINE bool is_after_transitions(const History *history, int64_t time, int scale) {
    return history->transition_count == 0 ||
           time > time_of(&history->transitions[history->transition_count - 1], scale);
}

ALWAYS_INLINE size_t count_passed(const History *history, int64_t time, int scale) {
    size_t low = 0, high = history->transition_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        bool has_passed = time_of(&history->transitions[middle], scale) <= time;
        low = has_passed ? middle + 1 : low;
        high = has_passed ? high : middle;
    }
    return low;
}

static const Period *period_after(const History *history, size_t passed) {
    return passed == 0 ? history->earliest : history->transitions[passed - 1].period;
}

const Period *history_period_by_clock(const History *history, int64_t local, int year, bool fold) {
    if (!is_after_transitions(history, local, fold)) return period_after(history, count_passed(history, local, fold));
    return history->summer && rule_is_summer_by_clock(&history->rule, local, year, fold) ? history->summer
                                                                                         : history->standard;
}

const Period *history_period_at(const History *history, int64_t instant, int year, bool *fold) {
    *fold = false;
    bool follows_rule = is_after_transitions(history, instant, BY_INSTANT);
    size_t passed = follows_rule ? history->transition_count : count_passed(history, instant, BY_INSTANT);
    const Period *period = follows_rule ? history->standard : period_after(history, passed);
    if (follows_rule && history->summer && rule_is_summer_at(&history->rule, instant, year, fold)) {
        period = history->summer;
    }
    if (passed > 0) {
        int64_t set_back = (int64_t)period_after(history, passed - 1)->offset - period->offset;
        *fold |= instant - history->transitions[passed - 1].instant < set_back;
    }
    return period;
}
