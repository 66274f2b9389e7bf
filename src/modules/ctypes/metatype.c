// What every class of C data can do: be multiplied into an array, and be laid over memory that already exists.
#include <dlfcn.h>

#include "modules/ctypes/ctypes.h"
#include "object/bytes.h"
#include "object/int.h"
#include "object/memoryview.h"
#include "object/name.h"
#include "object/str.h"

Value ctype_create(Thread *t, Value metaclass, Arguments arguments, Value (*describe)(Thread *, Value, Layout *)) {
    OWNED Value type = TRY(class_create(t, metaclass, arguments.values, arguments.count, arguments.names));
    // A more derived metaclass may have made the class, and described it already.
    if (is_instance_of(type, as_type(metaclass)) && !layout_of(type)) TRY(describe(t, type, &AS(CType, type)->layout));
    return take(&type);
}

// Formats

void format_append(Buffer *format, const Layout *item, bool shows_shape) {
    if (item && shows_shape && !is_empty(item->shape)) {
        const ssize_t *lengths = (const ssize_t *)bytes_data(item->shape);
        for (size_t i = 0; i < (size_t)bytes_length(item->shape) / sizeof *lengths; i++) {
            buffer_format(format, "%c%zd", i == 0 ? '(' : ',', lengths[i]);
        }
        buffer_append_byte(format, ')');
    }
    buffer_append_text(format, item && !is_empty(item->format) ? bytes_data(item->format) : "B");
}

Value layout_set_format(Thread *t, Layout *layout, const char *prefix, const Layout *item, bool shows_shape) {
    SCOPED_BUFFER Buffer format = {0};
    buffer_append_text(&format, prefix);
    format_append(&format, item, shows_shape);
    if (format.failed) return raise_memory_error(t);
    replace(&layout->format, TRY(bytes_from(t, format.data, format.length)));
    return VALUE_NONE;
}

// Instances in existing memory

static Value ctype_from_address(Thread *t, Value type, const Arg *args) {
    if (!is_int(args[0].value)) return raise_error(t, &type_error_type, "integer expected");
    TRY(AUDIT(t, "ctypes.cdata", args[0].value));
    return data_at(t, type, (void *)int_low_bits(args[0].value), VALUE_EMPTY, 0);
}

static Value check_room(Thread *t, Value type, const BufferView *view, ssize_t offset) {
    const Layout *layout = layout_of(type);
    if (!layout) return raise_error(t, &type_error_type, "abstract class");
    if (offset < 0) return raise_error(t, &value_error_type, "offset cannot be negative");
    if (layout->size > view->length - offset) {
        return raise_error(t, &value_error_type, "Buffer size too small (%zd instead of at least %zu bytes)",
                           view->length, (size_t)layout->size + (size_t)offset);
    }
    return AUDIT(t, "ctypes.cdata/buffer", small_int((intptr_t)view->data), small_int(view->length), small_int(offset));
}

static Value ctype_from_buffer(Thread *t, Value type, const Arg *args) {
    OWNED Value memory = TRY(memoryview_from_object(t, args[0].value));
    const BufferView *view = memoryview_buffer(memory);
    if (view->is_read_only) return raise_error(t, &type_error_type, "underlying buffer is not writable");
    if (!buffer_view_is_contiguous(view, 'C')) {
        return raise_error(t, &type_error_type, "underlying buffer is not C contiguous");
    }
    TRY(check_room(t, type, view, args[1].index));
    OWNED Value data = TRY(data_at(t, type, (char *)view->data + args[1].index, VALUE_EMPTY, 0));
    TRY(data_keep(t, data, -1, take(&memory)));
    return take(&data);
}

static Value ctype_from_buffer_copy(Thread *t, Value type, const Arg *args) {
    TRY(check_room(t, type, args[0].buffer, args[1].index));
    Value data = TRY(data_new(t, type));
    memcpy(as_data(data)->memory, (char *)args[0].buffer->data + args[1].index, (size_t)as_data(data)->size);
    return data;
}

Value symbol_address(Thread *t, Value library, const char *name, Type *error_class, void **address) {
    OWNED Value handle = TRY(attribute_get(t, library, NAME(_handle)));
    if (!is_int(handle)) {
        return raise_error(t, &type_error_type, "the _handle attribute of the DLL object must be an integer");
    }
    // A library whose functions are called under the global lock is one that uses the binary interface.
    OWNED Value flags = TRY(attribute_find(t, library, NAME(_func_flags_)));
    if (is_small_int(flags) && (small_int_value(flags) & CALL_KEEPS_LOCK)) TRY(foreign_interface_open(t));
    dlerror();
    *address = dlsym((void *)int_low_bits(handle), name);
    if (*address) return VALUE_NONE;
    const char *complaint = dlerror();
    return complaint ? raise_error(t, error_class, "%s", complaint)
                     : raise_error(t, error_class, "symbol '%s' not found", name);
}

static Value ctype_in_library(Thread *t, Value type, const Arg *args) {
    const char *name = str_to_c(t, args[1].value);
    if (!name) return VALUE_ERROR;
    TRY(AUDIT(t, "ctypes.dlsym", args[0].value, args[1].value));
    void *address = NULL;
    TRY(symbol_address(t, args[0].value, name, &value_error_type, &address));
    return data_at(t, type, address, VALUE_EMPTY, 0);
}

static const Method ctype_methods[] = {
    {"from_param($self, value, /)", ctype_from_param,
     "Convert a value that is to be passed as an argument of this type."},
    {"from_address($self, address, /)", ctype_from_address, "Make an instance of the memory at an address."},
    {"from_buffer($self, source, offset: index = 0, /)", ctype_from_buffer,
     "Make an instance that shares the memory of a writable buffer."},
    {"from_buffer_copy($self, source: buffer, offset: index = 0, /)", ctype_from_buffer_copy,
     "Make an instance from a copy of a buffer's bytes."},
    {"in_dll($self, library, name: str, /)", ctype_in_library,
     "Make an instance of a variable that a library exports."},
    {0},
};

static TypeTable ctype_table = {
    .fields = FIELDS(CType, layout.item, layout.prototype.result_checker),
    .methods = ctype_methods,
    .repeat = array_class,
};

STATIC_TYPE(ctype_metatype, .name = "_ctypes.CType_Type", .base = &type_type, .basic_size = sizeof(CType),
            .table = &ctype_table, .doc = "The base of the metaclasses of C data types.");
