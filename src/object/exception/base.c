// BaseException: the fields, methods and making that all exceptions share.
#include "object/attribute.h"
#include "object/collector.h"
#include "object/dict.h"
#include "object/exception/definition.h"
#include "object/iterators.h"
#include "object/sequence.h"

enum { BASE_FIELD_COUNT = 6 };

// Making and destroying

ALWAYS_INLINE Value exception_allocate(Thread *t, Type *type) {
    if (type->basic_size != sizeof(Exception) || (type->flags & (TYPE_SHAPED | TYPE_FOREIGN_LAYOUT)) ||
        type->table->is_shared) {
        return object_new(t, type, 0);
    }
    Exception *exception = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, type, sizeof(Exception)));
    *exception = (Exception){exception->header};
    if (type->flags & TYPE_HEAP) object_retain(&type->header);
    return value_of(exception);
}

Value exception_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    OWNED Value self = TRY(exception_allocate(t, as_type(type)));
    as_exception(self)->args = TRY(tuple_from_values(t, values, count));
    return take(&self);
}

static bool holds_the_same(Value tuple, const Value *values, size_t count) {
    if ((size_t)tuple_length(tuple) != count) return false;
    for (size_t i = 0; i < count; i++) {
        if (!same(tuple_items(tuple)[i], values[i])) return false;
    }
    return true;
}

Value exception_initialize(Thread *t, Value self, const Value *values, size_t count, Value names) {
    TRY(arity_check(t, type_name_of(self), count, names, 0, SIZE_MAX));
    Value *args = &as_exception(self)->args;
    if (!holds_the_same(*args, values, count)) replace(args, TRY(tuple_from_values(t, values, count)));
    return VALUE_NONE;
}

Value exception_construct(Thread *t, Value type, const Value *values, size_t count, Value names) {
    const TypeTable *table = as_type(type)->table;
    if (table->initialize == exception_initialize && is_empty(names)) {
        return table->create(t, type, values, count, names);
    }
    OWNED Value self = TRY(table->create(t, type, values, count, names));
    TRY(table->initialize(t, self, values, count, names));
    return take(&self);
}

Value exception_new(Thread *t, Type *type, const Value *arguments, size_t count) {
    const TypeTable *table = type->table;
    bool adds_no_code = table->create == exception_create && table->initialize == exception_initialize &&
                        type->header.type == &type_type && !(type->flags & TYPE_NOT_INSTANTIABLE);
    if (adds_no_code || table->construct == exception_construct) {
        return exception_construct(t, value_of(type), arguments, count, VALUE_EMPTY);
    }
    OWNED Value made = TRY(call_vector(t, value_of(type), arguments, count, VALUE_EMPTY));
    if (is_exception(made)) return take(&made);
    return raise_error(t, &type_error_type, "calling %R should have returned an instance of BaseException, not %T",
                       value_of(type), made);
}

static void exception_traverse(Object *self, Visitor *visitor) {
    values_visit(visitor, &((Exception *)self)->dict, BASE_FIELD_COUNT);
}

static void exception_clear(Object *self) {
    Exception *exception = (Exception *)self;
    clear(&exception->dict);
    replace(&exception->args, EMPTY_TUPLE);
    clear(&exception->notes);
    clear(&exception->traceback);
    clear(&exception->cause);
    clear(&exception->context);
}

static void exception_destroy(Object *self) { values_release(&((Exception *)self)->dict, BASE_FIELD_COUNT); }

void exception_dispose(Object *self) {
    if (!destruction_enter(self)) return;
    FieldRun added = self->type->table->fields;
    values_release((Value *)((char *)self + added.offset), added.count);
    self->type->table->destroy(self);
    object_deallocate(SPACE_COLLECTED, self);
    destruction_leave();
}

// Matching and chaining

bool exception_matches(Value exception, Value classes) {
    if (is_tuple(classes)) {
        for (ssize_t i = 0; i < tuple_length(classes); i++) {
            if (exception_matches(exception, tuple_items(classes)[i])) return true;
        }
        return false;
    }
    if (is_exception(exception)) exception = value_of(type_of(exception));
    if (same(exception, classes)) return true;
    return is_exception_class(exception) && is_exception_class(classes) &&
           type_is_subtype(as_type(exception), as_type(classes));
}

void exception_set_context(Value exception, Value context) {
    if (same(exception, context)) return;
    // Python code can make a cycle of contexts. `trailing` moves at half the speed, so meeting it ends the walk.
    Value link = context, trailing = context;
    for (bool moves_trailing = false; !is_empty(as_exception(link)->context); moves_trailing = !moves_trailing) {
        if (same(as_exception(link)->context, exception)) {
            clear(&as_exception(link)->context);
            break;
        }
        link = as_exception(link)->context;
        if (same(link, trailing)) break;
        if (moves_trailing) trailing = as_exception(trailing)->context;
    }
    replace(&as_exception(exception)->context, retain(context));
}

static Value retain_unless_none(Value v) { return is_none(v) ? VALUE_EMPTY : retain(v); }

void exception_set_cause(Value exception, Value cause) {
    as_exception(exception)->suppress_context = true;
    replace(&as_exception(exception)->cause, retain_unless_none(cause));
}

Value exception_add_note(Thread *t, Value exception, Value note) {
    if (!is_str(note)) return raise_error(t, &type_error_type, "note must be a str, not '%T'", note);
    OWNED Value notes = TRY(attribute_find(t, exception, NAME(__notes__)));
    if (is_empty(notes)) {
        notes = TRY(list_new(t));
        TRY(attribute_set(t, exception, NAME(__notes__), notes));
    }
    if (!is_list(notes)) return raise_error(t, &type_error_type, "Cannot add note: __notes__ is not a list");
    return list_append(t, notes, note);
}

// Attributes

static Value require_kept(Thread *t, Value value, const char *name) {
    return is_empty(value) ? raise_error(t, &type_error_type, "%s may not be deleted", name) : VALUE_NONE;
}

static Value check_link(Thread *t, Value value, const char *attribute, const char *role) {
    TRY(require_kept(t, value, attribute));
    if (is_none(value) || is_exception(value)) return VALUE_NONE;
    return raise_error(t, &type_error_type, "exception %s must be None or derive from BaseException", role);
}

static Value get_args(Thread *t, Value self) { return retain(as_exception(self)->args); }
static Value get_traceback(Thread *t, Value self) { return retain_or_none(as_exception(self)->traceback); }
static Value get_context(Thread *t, Value self) { return retain_or_none(as_exception(self)->context); }
static Value get_cause(Thread *t, Value self) { return retain_or_none(as_exception(self)->cause); }

static Value set_args(Thread *t, Value self, Value value) {
    TRY(require_kept(t, value, "args"));
    replace(&as_exception(self)->args, TRY(tuple_from_iterable(t, value)));
    return VALUE_NONE;
}

static Value set_traceback(Thread *t, Value self, Value value) {
    TRY(require_kept(t, value, "__traceback__"));
    if (!is_none(value) && !has_type(value, &traceback_type)) {
        return raise_error(t, &type_error_type, "__traceback__ must be a traceback or None");
    }
    replace(&as_exception(self)->traceback, retain_unless_none(value));
    return VALUE_NONE;
}

static Value set_context(Thread *t, Value self, Value value) {
    TRY(check_link(t, value, "__context__", "context"));
    replace(&as_exception(self)->context, retain_unless_none(value));
    return VALUE_NONE;
}

static Value set_cause(Thread *t, Value self, Value value) {
    TRY(check_link(t, value, "__cause__", "cause"));
    exception_set_cause(self, value);
    return VALUE_NONE;
}

static const Getter exception_getters[] = {
    {"__dict__", object_get_dict, object_set_dict},
    {"args", get_args, set_args},
    {"__traceback__", get_traceback, set_traceback},
    {"__context__", get_context, set_context, "The exception that was being handled when this one was raised."},
    {"__cause__", get_cause, set_cause, "The exception that this one was raised from."},
    {0},
};

static const Member exception_members[] = {
    {"__suppress_context__", MEMBER_BOOL, offsetof(Exception, suppress_context), WRITABLE},
    {0},
};

// Operations and methods

Value exception_str(Thread *t, Value self) {
    OWNED Value args = retain(as_exception(self)->args);
    if (tuple_length(args) == 0) return EMPTY_STR;
    return str_of(t, tuple_length(args) == 1 ? tuple_items(args)[0] : args);
}

static Value exception_repr(Thread *t, Value self) {
    OWNED Value args = retain(as_exception(self)->args);
    OWNED Value name = TRY(type_short_name(t, type_of(self)));
    if (tuple_length(args) == 1) return str_format(t, "%U(%R)", name, tuple_items(args)[0]);
    return str_format(t, "%U%R", name, args);
}

Value exception_reduce_with(Thread *t, Value self, Value arguments, Value state) {
    Value type = value_of(type_of(self));
    return is_empty(state) ? TUPLE(t, type, arguments) : TUPLE(t, type, arguments, state);
}

static Value method_reduce(Thread *t, Value self, const Arg *args) {
    return exception_reduce_with(t, self, as_exception(self)->args, as_exception(self)->dict);
}

static Value method_set_state(Thread *t, Value self, const Arg *args) {
    Value state = args[0].value, key, value;
    if (is_none(state)) return VALUE_NONE;
    if (!is_dict(state)) return raise_error(t, &type_error_type, "state is not a dictionary");
    for (size_t position = 0; dict_next(state, &position, &key, &value);) {
        TRY(attribute_check_name(t, key));
        OWNED Value held_key = retain(key);
        OWNED Value held_value = retain(value);
        TRY(attribute_set(t, self, held_key, held_value));
    }
    return VALUE_NONE;
}

static Value method_with_traceback(Thread *t, Value self, const Arg *args) {
    TRY(set_traceback(t, self, args[0].value));
    return retain(self);
}

static Value method_add_note(Thread *t, Value self, const Arg *args) {
    return exception_add_note(t, self, args[0].value);
}

static const Method exception_methods[] = {
    REDUCE_METHOD(method_reduce),
    SET_STATE_METHOD(method_set_state),
    {"with_traceback($self, traceback, /)", method_with_traceback, "Set __traceback__ and return the exception."},
    {"add_note($self, note, /)", method_add_note, "Add a line of text to be shown after the exception's message."},
    {0},
};

EXCEPTION_CLASS(base_exception_type, "BaseException", NULL, Exception, "The class from which all exceptions derive.",
                .traverse = exception_traverse, .clear = exception_clear, .destroy = exception_destroy,
                .create = exception_create, .initialize = exception_initialize, .methods = exception_methods,
                .getters = exception_getters, .members = exception_members, .repr = exception_repr,
                .str = exception_str);
