// Describes a structure or a union to libffi, so that it can be passed or returned by value.
//
// libffi knows nothing of arrays, unions, bit fields or packing. But all that a calling convention asks of a small
// aggregate is which of its bytes hold floating-point numbers, so it is described as a row of equal units.
#include "modules/ctypes/field.h"
#include "object/bytes.h"

// Every convention passes a larger aggregate in memory, whatever it holds.
enum { LARGEST_IN_REGISTERS = 64 };

typedef struct {
    ffi_type type;
    ffi_type *elements[LARGEST_IN_REGISTERS + 1];
} Description;

// For each byte, the scalar that covers it: an integer wins over a float, and NULL is padding.
typedef const Scalar *ByteOwners[LARGEST_IN_REGISTERS];

static bool is_real(const Scalar *scalar) { return scalar && strchr("fdg", scalar->code); }

static void survey(const Layout *layout, ssize_t offset, ByteOwners owners) {
    if (layout->kind == KIND_ARRAY) {
        const Layout *item = layout_of(layout->item);
        for (ssize_t start = 0; start < layout->size; start += item->size) survey(item, offset + start, owners);
    } else if (layout->kind == KIND_STRUCTURE || layout->kind == KIND_UNION) {
        for (ssize_t i = 0; i < layout->length; i++) {
            const Field *field = as_field(tuple_items(layout->fields)[i]);
            survey(layout_of(field->type), offset + field->offset, owners);
        }
    } else {
        const Scalar *scalar = is_real(layout->scalar) ? layout->scalar : scalar_find('B');
        for (ssize_t i = offset; i < offset + layout->size; i++) {
            if (!owners[i] || (is_real(owners[i]) && !is_real(scalar))) owners[i] = scalar;
        }
    }
}

// Whether the `size` bytes from `offset` hold a floating-point number and no integer.
static bool is_all_real(ByteOwners owners, size_t offset, size_t size) {
    for (size_t i = offset; i < offset + size; i++) {
        if (owners[i] && !is_real(owners[i])) return false;
    }
    return is_real(owners[offset]);
}

static void list_elements(const Layout *layout, ffi_type **elements) {
    ByteOwners owners = {0};
    survey(layout, 0, owners);
    for (size_t offset = 0; offset < (size_t)layout->size;) {
        const Scalar *scalar = owners[offset];
        if (!is_real(scalar) || offset % scalar->ffi.size != 0 || !is_all_real(owners, offset, scalar->ffi.size)) {
            // Padding after a float must not make its word an integer's.
            bool is_padding = !scalar && offset % sizeof(double) == sizeof(float) && is_real(owners[offset - 1]);
            scalar = scalar_find(is_padding ? 'f' : 'B');
        }
        *elements++ = (ffi_type *)&scalar->ffi;
        offset += scalar->ffi.size;
    }
}

static Value describe(Thread *t, Layout *layout) {
    layout->is_final = true;
    layout->description = TRY(bytes_new(t, sizeof(Description)));
    Description *description = (Description *)bytes_data(layout->description);
    *description = (Description){
        {(size_t)layout->size, (unsigned short)layout->alignment, FFI_TYPE_STRUCT, description->elements}};
    if (layout->size <= LARGEST_IN_REGISTERS) {
        list_elements(layout, description->elements);
    } else {
        description->elements[0] = pointer_description();
    }
    return VALUE_NONE;
}

ffi_type *aggregate_description(Thread *t, Layout *layout) {
    if (is_empty(layout->description) && is_error(describe(t, layout))) return NULL;
    return (ffi_type *)bytes_data(layout->description);
}
