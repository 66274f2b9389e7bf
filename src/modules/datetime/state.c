// What date, time and datetime share in being made: checks, arguments and pickled states.
#include "modules/datetime/objects.h"
#include "object/bytes.h"
#include "object/dict.h"
#include "object/int.h"
#include "object/tuple.h"

void moment_dispose(Object *self) { object_deallocate(SPACE_PLAIN, self); }

static Value check_field(Thread *t, const char *name, int value, int least, int most) {
    if (LIKELY(value >= least && value <= most)) return VALUE_NONE;
    return raise_error(t, &value_error_type, "%s must be in %d..%d", name, least, most);
}

Value check_date(Thread *t, Civil civil) {
    if (civil.year < MIN_YEAR || civil.year > MAX_YEAR) {
        return raise_error(t, &value_error_type, "year %d is out of range", civil.year);
    }
    TRY(check_field(t, "month", civil.month, 1, MONTHS_PER_YEAR));
    if (civil.day >= 1 && (civil.day <= SHORTEST_MONTH || civil.day <= days_in_month(civil.year, civil.month))) {
        return VALUE_NONE;
    }
    return raise_error(t, &value_error_type, "day is out of range for month");
}

Value check_zone(Thread *t, Value zone) {
    if (!is_given(zone) || is_instance_of(zone, &zone_type)) return VALUE_NONE;
    return raise_error(t, &type_error_type, "tzinfo argument must be None or of a tzinfo subclass, not type '%T'",
                       zone);
}

Value check_time(Thread *t, Civil civil, Value zone) {
    TRY(check_field(t, "hour", civil.hour, 0, HOURS_PER_DAY - 1));
    TRY(check_field(t, "minute", civil.minute, 0, MINUTES_PER_HOUR - 1));
    TRY(check_field(t, "second", civil.second, 0, SECONDS_PER_MINUTE - 1));
    TRY(check_field(t, "microsecond", civil.microsecond, 0, SECOND - 1));
    if (civil.fold != 0 && civil.fold != 1) return raise_error(t, &value_error_type, "fold must be either 0 or 1");
    return check_zone(t, zone);
}

Value civil_update(Thread *t, Civil *civil, Field first, size_t count, const Arg *args) {
    static const uint8_t offsets[] = {offsetof(Civil, year),        offsetof(Civil, month),  offsetof(Civil, day),
                                      offsetof(Civil, hour),        offsetof(Civil, minute), offsetof(Civil, second),
                                      offsetof(Civil, microsecond), offsetof(Civil, fold)};
    for (size_t i = 0; i < count; i++) {
        if (is_empty(args[i].value)) continue;
        int64_t value = small_int_value(args[i].value);
        if (!is_small_int(args[i].value)) TRY(int_to_int64(t, args[i].value, &value));
        if (value != (int)value) {
            return raise_error(t, &overflow_error_type, "signed integer is %s",
                               value > 0 ? "greater than maximum" : "less than minimum");
        }
        *(int *)((char *)civil + offsets[first + i]) = (int)value;
    }
    return VALUE_NONE;
}

static bool is_plausible(uint32_t telling_byte, size_t size) {
    if (size == sizeof(PackedTime)) return (telling_byte & (FOLD_BIT - 1)) < HOURS_PER_DAY;
    uint32_t month = size == sizeof(PackedDate) ? telling_byte : telling_byte & (FOLD_BIT - 1);
    return month >= 1 && month <= MONTHS_PER_YEAR;
}

Value state_read(Thread *t, const Value *values, size_t count, const char *kind, void *state, size_t size,
                 Value *zone) {
    if (count < 1 || count > (zone ? 2 : 1) || is_small_int(values[0])) return VALUE_FALSE;
    Value source = values[0];
    size_t telling = size == sizeof(PackedTime) ? 0 : offsetof(PackedDate, month);
    if (is_bytes(source)) {
        if ((size_t)bytes_length(source) != size || !is_plausible((uint8_t)bytes_data(source)[telling], size)) {
            return VALUE_FALSE;
        }
        memcpy(state, bytes_data(source), size);
    } else {
        // Python 2's pickles, read as Latin-1.
        if (!is_str(source) || (size_t)str_length(source) != size ||
            !is_plausible(str_char_at(source, telling), size)) {
            return VALUE_FALSE;
        }
        if (str_width(source) > 1) {
            return raise_error(t, &value_error_type,
                               "Failed to encode latin1 string when unpickling a %s object. pickle.load(data, "
                               "encoding='latin1') is assumed.",
                               kind);
        }
        memcpy(state, str_data(source), size);
    }
    if (!zone) return VALUE_TRUE;
    *zone = count == 2 ? values[1] : VALUE_NONE;
    return is_none(*zone) || is_instance_of(*zone, &zone_type)
               ? VALUE_TRUE
               : raise_error(t, &type_error_type, "bad tzinfo state arg");
}

Value state_reduce(Thread *t, Value self, const void *state, size_t size, Value zone) {
    OWNED Value bytes = TRY(bytes_from(t, state, size));
    return TUPLE_OWNED(t, retain(value_of(type_of(self))), is_empty(zone) ? TUPLE(t, bytes) : TUPLE(t, bytes, zone));
}

Value add_limits(Thread *t, Value dict, Value least, Value greatest, int64_t resolution) {
    OWNED Value held = greatest;
    TRY(dict_set_owned(t, dict, "min", least));
    TRY(dict_set_owned(t, dict, "max", take(&held)));
    return resolution == 0 ? VALUE_NONE : dict_set_owned(t, dict, "resolution", delta_from(t, resolution));
}
