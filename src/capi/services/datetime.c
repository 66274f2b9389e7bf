// The table of functions behind the macros of datetime.h. Each makes an instance without calling its class.
#include "capi/services/services.h"
#include "modules/datetime/objects.h"
#include "object/attribute.h"
#include "object/name.h"
#include "object/tuple.h"
#include "object/upcalls.h"

static PyObject *make_date(int year, int month, int day, Type *type) {
    return to_c(date_new(current_thread, type, (Civil){year, month, day}));
}

static PyObject *make_folded_datetime(int year, int month, int day, int hour, int minute, int second, int microsecond,
                                      PyObject *zone, int fold, Type *type) {
    Civil civil = {year, month, day, hour, minute, second, microsecond, fold};
    return to_c(datetime_new(current_thread, type, civil, from_c(zone)));
}

static PyObject *make_datetime(int year, int month, int day, int hour, int minute, int second, int microsecond,
                               PyObject *zone, Type *type) {
    return make_folded_datetime(year, month, day, hour, minute, second, microsecond, zone, 0, type);
}

static PyObject *make_folded_time(int hour, int minute, int second, int microsecond, PyObject *zone, int fold,
                                  Type *type) {
    Civil civil = {.hour = hour, .minute = minute, .second = second, .microsecond = microsecond, .fold = fold};
    return to_c(time_new(current_thread, type, civil, from_c(zone)));
}

static PyObject *make_time(int hour, int minute, int second, int microsecond, PyObject *zone, Type *type) {
    return make_folded_time(hour, minute, second, microsecond, zone, 0, type);
}

// Parts that need no normalising are none the worse for it.
static PyObject *make_delta(int days, int seconds, int microseconds, int normalizes, Type *type) {
    Value parts[] = {small_int(days), small_int(seconds), small_int(microseconds)};
    Thread *t = current_thread;
    if (type != &delta_type) return to_c(table_create(t, delta_type.table, value_of(type), parts, 3, VALUE_EMPTY));
    return to_c(delta_from(t, (Microseconds)days * DAY + (Microseconds)seconds * SECOND + microseconds));
}

static PyObject *make_zone(PyObject *offset, PyObject *name) {
    Value arguments[] = {from_c(offset), from_c(name)};
    return to_c(call_vector(current_thread, value_of(&fixed_zone_type), arguments, name ? 2 : 1, VALUE_EMPTY));
}

static PyObject *from_timestamp(PyObject *type, PyObject *arguments, PyObject *keywords) {
    Thread *t = current_thread;
    OWNED Value method = TRY_OR(NULL, attribute_get(t, from_c(type), NAME(fromtimestamp)));
    return to_c(call_unpacking(t, method, from_c(arguments), from_c(keywords)));
}

static PyObject *date_from_timestamp(PyObject *type, PyObject *arguments) {
    return from_timestamp(type, arguments, NULL);
}

// In the order of PyDateTime_CAPI's fields.
static void *const interface[] = {
    &date_type,          &datetime_type,       &time_type,       &delta_type, &zone_type, &utc_zone,
    make_date,           make_datetime,        make_time,        make_delta,  make_zone,  from_timestamp,
    date_from_timestamp, make_folded_datetime, make_folded_time,
};

Value datetime_capsule(Thread *t) {
    return result_from_c(t, PyCapsule_New((void *)interface, "datetime.datetime_CAPI", NULL));
}
