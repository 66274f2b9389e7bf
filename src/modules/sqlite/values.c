// Between Python's objects and SQLite's five types.
#include "modules/sqlite/sqlite.h"
#include "object/attribute.h"
#include "object/buffer_view.h"
#include "object/bytes.h"
#include "object/dict.h"
#include "object/float.h"
#include "object/int.h"
#include "object/name.h"
#include "object/str.h"
#include "object/tuple.h"

Value sqlite_adapters, sqlite_converters;
bool sqlite_adapts_basic_types;

// asker.name(subject), where None, a TypeError and having no such method all mean that it declines: VALUE_EMPTY.
static Value ask(Thread *t, Value asker, Value name, Value subject) {
    OWNED Value method = TRY(attribute_find(t, asker, name));
    if (is_empty(method)) return VALUE_EMPTY;
    Value answer = CALL(t, method, subject);
    return is_none(answer) || (is_error(answer) && error_catch(t, &type_error_type)) ? VALUE_EMPTY : answer;
}

Value sqlite_adapt(Thread *t, Value object, Value protocol) {
    OWNED Value key = TRY(TUPLE(t, value_of(type_of(object)), protocol));
    OWNED Value adapter = retain(TRY(dict_find(t, sqlite_adapters, key)));
    if (!is_empty(adapter)) return CALL(t, adapter, object);
    Value adapted = ask(t, protocol, NAME(__adapt__), object);
    return is_empty(adapted) ? ask(t, object, NAME(__conform__), protocol) : adapted;
}

static Value copy_buffer(Thread *t, Value object) {
    SCOPED_VIEW BufferView view = {0};
    TRY(buffer_view_acquire(t, object, &view, BUFFER_SIMPLE));
    return bytes_from(t, view.data, view.length);
}

Value datum_from_object(Thread *t, Value object, Datum *datum) {
    if (is_none(object)) {
        datum->type = SQLITE_NULL;
    } else if (is_int(object)) {
        datum->type = SQLITE_INTEGER;
        if (!int_fits_int64(object, &datum->integer)) {
            return raise_error(t, &overflow_error_type, "Python int too large to convert to SQLite INTEGER");
        }
    } else if (is_float(object)) {
        *datum = (Datum){SQLITE_FLOAT, .real = float_value(object)};
    } else if (is_str(object)) {
        datum->type = SQLITE_TEXT;
        datum->data = str_utf8(t, object, &datum->size);
        if (!datum->data) return VALUE_ERROR;
    } else if (has_buffer(object)) {
        Value bytes = is_bytes(object) ? retain(object) : TRY(copy_buffer(t, object));
        *datum = (Datum){SQLITE_BLOB, .data = bytes_data(bytes), .size = bytes_length(bytes)};
        return bytes;
    } else {
        return VALUE_EMPTY;
    }
    return retain(object);
}

ALWAYS_INLINE Datum read_datum(sqlite3_value *value) {
    Datum datum = {libsqlite.sqlite3_value_type(value)};
    if (datum.type == SQLITE_INTEGER) datum.integer = libsqlite.sqlite3_value_int64(value);
    if (datum.type == SQLITE_FLOAT) datum.real = libsqlite.sqlite3_value_double(value);
    if (datum.type != SQLITE_TEXT && datum.type != SQLITE_BLOB) return datum;
    const void *data =
        datum.type == SQLITE_TEXT ? libsqlite.sqlite3_value_text(value) : libsqlite.sqlite3_value_blob(value);
    datum.data = data ? data : "";
    datum.size = data ? libsqlite.sqlite3_value_bytes(value) : 0;
    return datum;
}

ALWAYS_INLINE Value make_object(Thread *t, Datum datum) {
    switch (datum.type) {
        case SQLITE_INTEGER: return int_from(t, datum.integer);
        case SQLITE_FLOAT: return float_from(t, datum.real);
        case SQLITE_TEXT: return str_from_utf8(t, datum.data, datum.size);
        case SQLITE_BLOB: return bytes_from(t, datum.data, datum.size);
        default: return VALUE_NONE;
    }
}

Datum datum_from_sqlite(sqlite3_value *value) { return read_datum(value); }
Value datum_to_object(Thread *t, Datum datum) { return make_object(t, datum); }
Value object_from_sqlite(Thread *t, sqlite3_value *value) { return make_object(t, read_datum(value)); }
