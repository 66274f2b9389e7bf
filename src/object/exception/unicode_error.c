// The errors of encoding, decoding and translating text. Each names a span of the object that was being converted.
#include "object/buffer_view.h"
#include "object/bytes.h"
#include "object/exception/definition.h"
#include "object/int.h"
#include "object/str_builder.h"

typedef enum { ENCODING, DECODING, TRANSLATING } Activity;

static Value require_str(Thread *t, const Value *values, size_t index) {
    if (is_str(values[index])) return VALUE_NONE;
    return raise_error(t, &type_error_type, "argument %zu must be str, not %s", index + 1,
                       is_none(values[index]) ? "None" : type_name_of(values[index]));
}

static Value copy_of_bytes(Thread *t, Value object) {
    if (is_bytes(object)) return retain(object);
    SCOPED_VIEW BufferView view = {0};
    TRY(buffer_view_acquire(t, object, &view, BUFFER_SIMPLE));
    return bytes_from(t, view.data, view.length);
}

// The arguments are ([encoding,] object, start, end, reason).
static Value initialize(Activity activity, Thread *t, Value self, const Value *values, size_t count, Value names) {
    enum { OBJECT, START, END, REASON, COUNT };
    TRY(exception_initialize(t, self, values, count, names));
    size_t first = activity == TRANSLATING ? 0 : 1;
    if (count != first + COUNT) {
        return raise_error(t, &type_error_type, "function takes exactly %zu arguments (%zu given)", first + COUNT,
                           count);
    }
    UnicodeError *error = AS(UnicodeError, self);
    TRY(require_str(t, values, 0));
    if (activity == ENCODING) TRY(require_str(t, values, first + OBJECT));
    TRY(int_to_size(t, values[first + START], &error->start));
    TRY(int_to_size(t, values[first + END], &error->end));
    TRY(require_str(t, values, first + REASON));
    Value object = values[first + OBJECT];
    replace(&error->object, activity == DECODING ? TRY(copy_of_bytes(t, object)) : retain(object));
    if (activity != TRANSLATING) replace(&error->encoding, retain(values[0]));
    replace(&error->reason, retain(values[first + REASON]));
    return VALUE_NONE;
}

// Names the one character or byte at fault, if the span is that and lies within the object.
static Value describe_culprit(Activity activity, Thread *t, StrBuilder *out, const UnicodeError *error) {
    Value object = or_none(error->object);
    ssize_t start = error->start;
    if (start < 0 || (size_t)error->end != (size_t)start + 1) return VALUE_FALSE;
    if (activity == DECODING) {
        if (!is_bytes(object) || start >= bytes_length(object)) return VALUE_FALSE;
        TRY(str_builder_format(t, out, "byte 0x%02x", (uint8_t)bytes_data(object)[start]));
        return VALUE_TRUE;
    }
    if (!is_str(object) || start >= str_length(object)) return VALUE_FALSE;
    str_builder_append_c(out, "character '");
    str_builder_append_escape(out, str_char_at(object, start));
    str_builder_append_char(out, '\'');
    return VALUE_TRUE;
}

static Value describe(Activity activity, Thread *t, Value self) {
    static const char *const verbs[] = {[ENCODING] = "encode", [DECODING] = "decode", [TRANSLATING] = "translate"};
    const UnicodeError *error = AS(UnicodeError, self);
    if (is_empty(error->object)) return EMPTY_STR;
    OWNED Value reason = retain(error->reason);
    OWNED Value encoding = retain(error->encoding);
    STR_BUILDER(out);
    if (activity != TRANSLATING) {
        TRY(str_builder_format(t, &out, is_empty(encoding) ? "'<NULL>' codec " : "'%S' codec ", encoding));
    }
    TRY(str_builder_format(t, &out, "can't %s ", verbs[activity]));
    if (TRY_TEST(describe_culprit(activity, t, &out, error))) {
        TRY(str_builder_format(t, &out, " in position %zd", error->start));
    } else {
        TRY(str_builder_format(t, &out, "%s in position %zd-%zd", activity == DECODING ? "bytes" : "characters",
                               error->start, (ssize_t)((size_t)error->end - 1)));
    }
    TRY(str_builder_format(t, &out, is_empty(reason) ? ": <NULL>" : ": %S", reason));
    return str_builder_finish(t, &out);
}

// The fields are not side by side, so the reason is seen to here.
static void unicode_error_traverse(Object *self, Visitor *visitor) {
    visit(visitor, ((UnicodeError *)self)->reason);
    base_exception_type.table->traverse(self, visitor);
}

static void unicode_error_clear(Object *self) {
    clear(&((UnicodeError *)self)->reason);
    base_exception_type.table->clear(self);
}

static const Member unicode_error_members[] = {
    EXCEPTION_MEMBER("encoding", UnicodeError, encoding, "The name of the encoding."),
    EXCEPTION_MEMBER("object", UnicodeError, object, "The text or bytes being converted."),
    {"start", MEMBER_SIZE, offsetof(UnicodeError, start), WRITABLE, "Where the faulty part starts."},
    {"end", MEMBER_SIZE, offsetof(UnicodeError, end), WRITABLE, "Where it ends."},
    EXCEPTION_MEMBER("reason", UnicodeError, reason, "What is wrong with it."),
    {0},
};

#define UNICODE_ERROR_CLASS(variable, name, activity, doc)                                                      \
    static Value variable##_initialize(Thread *t, Value self, const Value *values, size_t count, Value names) { \
        return initialize(activity, t, self, values, count, names);                                             \
    }                                                                                                           \
    static Value variable##_str(Thread *t, Value self) { return describe(activity, t, self); }                  \
    EXCEPTION_CLASS(variable, name, &unicode_error_type, UnicodeError, doc,                                     \
                    .fields = FIELDS(UnicodeError, encoding, object), .traverse = unicode_error_traverse,       \
                    .clear = unicode_error_clear, .destroy = unicode_error_clear, .create = exception_create,   \
                    .initialize = variable##_initialize, .members = unicode_error_members, .str = variable##_str)

UNICODE_ERROR_CLASS(unicode_encode_error_type, "UnicodeEncodeError", ENCODING, "Text could not be encoded.");
UNICODE_ERROR_CLASS(unicode_decode_error_type, "UnicodeDecodeError", DECODING, "Bytes could not be decoded.");
UNICODE_ERROR_CLASS(unicode_translate_error_type, "UnicodeTranslateError", TRANSLATING,
                    "Text could not be translated.");
