// The buffer protocol for classes: __buffer__ gives a memoryview, and __release_buffer__ is handed it back.
#include "object/collector/condemned.h"
#include "object/memoryview.h"
#include "object/name.h"
#include "object/type/special.h"

// Stands as the owner of a view that __buffer__ supplied, so as to hear of its release.
typedef struct {
    Object header;
    Value memory, exporter;
} Loan;

extern Type buffer_loan_type;

Value dispatch_get_buffer(Thread *t, Value self, BufferView *view, int flags) {
    OWNED Value memory = TRY(CALL_SPECIAL(t, self, NAME(__buffer__), small_int(flags)));
    if (is_empty(memory) || !is_memoryview(memory)) {
        return raise_error(t, &type_error_type, "__buffer__ returned non-memoryview object");
    }
    OWNED Value loan = TRY(object_new(t, &buffer_loan_type, 0));
    TRY(buffer_view_acquire(t, memory, view, flags));
    AS(Loan, loan)->memory = view->owner;
    AS(Loan, loan)->exporter = retain(self);
    view->owner = take(&loan);
    return VALUE_NONE;
}

// A release cannot fail, and may happen while an exception is on its way.
static void call_release_method(Value exporter, Value memory) {
    if (instance_is_condemned(as_object(exporter))) return;
    Thread *t = current_thread;
    Value pending = error_take(t);
    Value result = CALL_SPECIAL(t, exporter, NAME(__release_buffer__), memory);
    if (is_error(result)) report_unraisable(t, NULL, exporter);
    release(result);
    error_restore(t, pending);
}

static void loan_release_buffer(Value self, BufferView *view) {
    OWNED Value memory = take(&AS(Loan, self)->memory);
    OWNED Value exporter = take(&AS(Loan, self)->exporter);
    if (is_empty(memory)) return;
    memoryview_type.table->release_buffer(memory, view);
    // A memoryview of the exporter itself calls the method when it is released in its turn.
    bool is_of_exporter = same(memoryview_buffer(memory)->owner, exporter);
    if (!is_of_exporter && table_of(exporter)->release_buffer == dispatch_release_buffer) {
        call_release_method(exporter, memory);
    }
}

// For a view that a native base exported. The method sees it through a memoryview that lasts only for the call.
void dispatch_release_buffer(Value self, BufferView *view) {
    Thread *t = current_thread;
    Value pending = error_take(t);
    OWNED Value memory = memoryview_from_dying_view(t, view);
    if (!is_error(memory)) call_release_method(self, memory);
    if (is_error(memory) || is_error(memoryview_release(t, memory))) report_unraisable(t, NULL, self);
    error_restore(t, pending);

    const TypeTable *native = type_native_base(type_of(self))->table;
    if (native->release_buffer) native->release_buffer(self, view);
}

static void loan_traverse(Object *self, Visitor *visitor) {
    visit(visitor, ((Loan *)self)->memory);
    visit(visitor, ((Loan *)self)->exporter);
}

static void loan_destroy(Object *self) {
    release(((Loan *)self)->memory);
    release(((Loan *)self)->exporter);
}

static TypeTable loan_table = {
    .traverse = loan_traverse, .destroy = loan_destroy, .release_buffer = loan_release_buffer};

STATIC_TYPE(buffer_loan_type, .name = "_buffer_wrapper", .basic_size = sizeof(Loan), .flags = TYPE_COLLECTED,
            .table = &loan_table);
