// Typed pointers. A pointer's class may be made before the class of its target is known.
#include "modules/ctypes/ctypes.h"
#include "object/dict.h"
#include "object/int.h"
#include "object/name.h"
#include "object/slice.h"
#include "object/str.h"

// Under which keys a pointer keeps what its target keeps, and the target itself.
enum { KEEP_FOR_TARGET, KEEP_TARGET };

// Classes

static Value set_target_class(Thread *t, Layout *layout, Value target) {
    if (!is_type(target)) return raise_error(t, &type_error_type, "_type_ must be a type");
    if (!layout_of(target)) return raise_error(t, &type_error_type, "_type_ must have storage info");
    replace(&layout->item, retain(target));
    return VALUE_NONE;
}

static Value describe_pointer(Thread *t, Value type, Layout *layout) {
    *layout =
        (Layout){KIND_POINTER, .has_pointer = true, .size = sizeof(void *), .alignment = _Alignof(void *), .length = 1};
    Value target = dict_find_name(as_type(type)->dict, NAME(_type_));
    if (is_empty(target)) return VALUE_NONE;
    TRY(set_target_class(t, layout, target));
    return layout_set_format(t, layout, "&", layout_of(target), true);
}

static Value pointer_class_set_type(Thread *t, Value type, const Arg *args) {
    if (!layout_of(type)) return raise_error(t, &type_error_type, "abstract class");
    TRY(set_target_class(t, layout_of(type), args[0].value));
    TRY(class_store(t, as_type(type), NAME(_type_), args[0].value));
    return VALUE_NONE;
}

static const Method pointer_class_methods[] = {
    {"set_type($self, target, /)", pointer_class_set_type, "Say what the class points to."},
    {0},
};

CTYPE_CREATOR(pointer_class_create, describe_pointer)
CTYPES_METATYPE(pointer_metatype, "PyCPointerType", .create = pointer_class_create, .methods = pointer_class_methods);

Value pointer_class_cache(Thread *t) {
    static Value cache;
    if (is_empty(cache)) cache = TRY(dict_new(t));
    return cache;
}

Value pointer_class(Thread *t, Value target) {
    Value cache = TRY(pointer_class_cache(t));
    Value known = TRY(dict_find(t, cache, target));
    if (!is_empty(known)) return retain(known);
    bool is_incomplete = is_exact_str(target);
    if (!is_incomplete && !is_type(target)) return raise_error(t, &type_error_type, "must be a ctypes type");
    OWNED Value name =
        TRY(is_incomplete ? str_format(t, "LP_%U", target) : str_format(t, "LP_%s", as_type(target)->name));
    OWNED Value bases = TRY(TUPLE(t, value_of(&pointer_data_type)));
    OWNED Value namespace = TRY(dict_new(t));
    if (!is_incomplete) TRY(dict_set(t, namespace, NAME(_type_), target));
    OWNED Value type = TRY(CALL(t, value_of(&pointer_metatype), name, bases, namespace));
    TRY(dict_set(t, cache, is_incomplete ? small_int((int64_t)type.bits) : target, type));
    return take(&type);
}

// Instances

static Value check_complete(Thread *t, const Layout *layout) {
    if (layout && !is_empty(layout->item)) return VALUE_NONE;
    return raise_error(t, &type_error_type, "Cannot create instance: has no _type_");
}

// Stores where item `index` lies.
static Value locate(Thread *t, Value self, ssize_t index, char **at) {
    TRY(check_complete(t, data_layout(self)));
    char *target = pointer_load(as_data(self)->memory);
    if (!target) return raise_error(t, &value_error_type, "NULL pointer access");
    *at = target + (size_t)index * (size_t)layout_of(data_layout(self)->item)->size;
    return VALUE_NONE;
}

static Value pointer_get_contents(Thread *t, Value self) {
    char *at = NULL;
    TRY(locate(t, self, 0, &at));
    return data_at(t, data_layout(self)->item, at, self, 0);
}

static Value pointer_set_contents(Thread *t, Value self, Value value) {
    if (is_empty(value)) return raise_error(t, &type_error_type, "Pointer does not support item deletion");
    TRY(check_complete(t, data_layout(self)));
    if (!is_data(value)) {
        return raise_error(t, &type_error_type, "expected %s instead of %T", as_type(data_layout(self)->item)->name,
                           value);
    }
    pointer_store(as_data(self)->memory, as_data(value)->memory);
    TRY(data_keep(t, self, KEEP_TARGET, retain(value)));
    return data_keep(t, self, KEEP_FOR_TARGET, retain(data_kept(t, value)));
}

// A pointer has no length, so no bound counts from an end, and none that is needed may be left out.
static Value load_slice(Thread *t, Value self, const Slice *slice) {
    ssize_t start = 0, stop, step = 1;
    if (!is_none(slice->step)) TRY(index_to_size(t, slice->step, &value_error_type, &step));
    if (step == 0) return raise_error(t, &value_error_type, "slice step cannot be zero");
    if (is_none(slice->start) && step < 0) {
        return raise_error(t, &value_error_type, "slice start is required for step < 0");
    }
    if (!is_none(slice->start)) TRY(index_to_size(t, slice->start, &value_error_type, &start));
    if (is_none(slice->stop)) return raise_error(t, &value_error_type, "slice stop is required");
    TRY(index_to_size(t, slice->stop, &value_error_type, &stop));

    __int128 span = step > 0 ? (__int128)stop - start : (__int128)start - stop;
    __int128 count = span <= 0 ? 0 : (span - 1) / (step > 0 ? step : -(__int128)step) + 1;
    char *target = NULL;
    TRY(count > 0 ? locate(t, self, 0, &target) : check_complete(t, data_layout(self)));
    return items_load(t, self, target, start, step, (ssize_t)MIN(count, INT64_MAX));
}

static Value pointer_get_item(Thread *t, Value self, Value key) {
    if (is_slice(key)) return load_slice(t, self, as_slice(key));
    if (!has_index(key)) return raise_error(t, &type_error_type, "Pointer indices must be integer");
    ssize_t index;
    char *at = NULL;
    TRY(index_to_size(t, key, &index_error_type, &index));
    TRY(locate(t, self, index, &at));
    return part_load(t, self, index, data_layout(self)->item, at);
}

static Value pointer_set_item(Thread *t, Value self, Value key, Value value) {
    if (!has_index(key)) return raise_error(t, &type_error_type, "sequence index must be integer, not '%T'", key);
    if (is_empty(value)) return raise_error(t, &type_error_type, "Pointer does not support item deletion");
    ssize_t index;
    char *at = NULL;
    TRY(index_to_size(t, key, &index_error_type, &index));
    TRY(locate(t, self, index, &at));
    return part_store(t, self, index, data_layout(self)->item, at, value);
}

static Value pointer_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    TRY(check_complete(t, layout_of(type)));
    return data_new(t, type);
}

static Value pointer_initialize(Thread *t, Value self, const Value *values, size_t count, Value names) {
    TRY(arity_check(t, "POINTER", count, VALUE_EMPTY, 0, 1));
    return count == 0 ? VALUE_NONE : pointer_set_contents(t, self, values[0]);
}

static Value pointer_truth(Thread *t, Value self) { return bool_from(pointer_load(as_data(self)->memory) != NULL); }

static const Getter pointer_getters[] = {
    {"contents", pointer_get_contents, pointer_set_contents, "The instance that is pointed to."},
    {0},
};

static TypeTable pointer_table = {
    .create = pointer_create,
    .initialize = pointer_initialize,
    .getters = pointer_getters,
    .truth = pointer_truth,
    .get_item = pointer_get_item,
    .set_item = pointer_set_item,
};

STATIC_TYPE(pointer_data_type, .name = "_ctypes._Pointer", .base = &data_type, .flags = TYPE_SUBCLASSABLE,
            .table = &pointer_table, .doc = "The base of the classes that POINTER makes.");
