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
        // Fewer than `length` items fit if their class was given its fields after the array's was made.
        ssize_t count = item->size > 0 ? layout->size / item->size : 0;
        for (ssize_t i = 0; i < count; i++) survey(item, offset + i * item->size, owners);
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

static bool has_integer(ByteOwners owners, size_t offset, size_t size) {
    for (size_t i = offset; i < offset + size; i++) {
        if (owners[i] && !is_real(owners[i])) return true;
    }
    return false;
}

// The unit that starts at `offset`, after one that is `previous`.
static const Scalar *choose_unit(ByteOwners owners, size_t offset, size_t size, const Scalar *previous) {
    const Scalar *own = owners[offset];
    // What follows a float in its word, be it padding or the rest of a union, must not make the word an integer's.
    if (offset % sizeof(double) == sizeof(float) && is_real(previous)) own = previous;
    bool is_whole = is_real(own) && offset % own->ffi.size == 0 && offset + own->ffi.size <= size;
    return is_whole && !has_integer(owners, offset, own->ffi.size) ? own : scalar_find('B');
}

static void list_elements(const Layout *layout, ffi_type **elements) {
    ByteOwners owners = {0};
    survey(layout, 0, owners);
    const Scalar *unit = NULL;
    for (size_t offset = 0; offset < (size_t)layout->size; offset += unit->ffi.size) {
        unit = choose_unit(owners, offset, (size_t)layout->size, unit);
        *elements++ = (ffi_type *)&unit->ffi;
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
