// The table of functions behind the macros of greenlet.h, on which gevent's extensions rest.
#include "modules/greenlet/greenlet.h"

#include "capi/services/services.h"
#include "capi/values/values.h"
#include "object/dict.h"
#include "object/tuple.h"
#include "object/upcalls.h"

static Value expect_greenlet(PyObject *object) {
    return is_greenlet(value_of(object)) ? value_of(object) : raise_unsuitable_argument(current_thread);
}

static PyObject *make(PyObject *run, PyObject *parent) {
    Thread *t = current_thread;
    Value function = from_c(run);
    OWNED Value self = TRY_OR(NULL, call_vector(t, value_of(&greenlet_type), &function, run != NULL, VALUE_EMPTY));
    if (parent) TRY_OR(NULL, greenlet_set_parent(t, self, from_c(parent)));
    return to_c(take(&self));
}

static PyObject *get_current(void) { return to_c(greenlet_current(current_thread)); }

static PyObject *throw_into(PyObject *self, PyObject *type, PyObject *value, PyObject *traceback) {
    Value target = TRY_OR(NULL, expect_greenlet(self));
    return to_c(greenlet_throw(current_thread, target, from_c(type), from_c(value), from_c(traceback)));
}

static PyObject *switch_to(PyObject *self, PyObject *arguments, PyObject *keywords) {
    Value target = TRY_OR(NULL, expect_greenlet(self));
    if (keywords && !is_dict(value_of(keywords))) keywords = NULL;
    return to_c(greenlet_switch(current_thread, target, arguments ? from_c(arguments) : EMPTY_TUPLE, from_c(keywords)));
}

static int set_parent(PyObject *self, PyObject *parent) {
    return status_to_c(greenlet_set_parent(current_thread, TRY_OR(-1, expect_greenlet(self)), from_c(parent)));
}

static int is_main(PyObject *self) { return greenlet_is_main(TRY_OR(-1, expect_greenlet(self))); }
static int is_active(PyObject *self) {
    return greenlet_state(TRY_OR(-1, expect_greenlet(self)))->phase == GREENLET_ACTIVE;
}
static int is_started(PyObject *self) {
    return greenlet_state(TRY_OR(-1, expect_greenlet(self)))->phase != GREENLET_UNSTARTED;
}

static PyObject *get_parent(PyObject *self) {
    Value parent = greenlet_state(TRY_OR(NULL, expect_greenlet(self)))->parent;
    return is_empty(parent) ? NULL : new_reference(parent);
}

Value greenlet_capsule(Thread *t) {
    static void *interface[] = {
        &greenlet_type, NULL,       NULL,    make,       get_current, throw_into,
        switch_to,      set_parent, is_main, is_started, is_active,   get_parent,
    };
    interface[1] = greenlet_error_type;
    interface[2] = greenlet_exit_type;
    return result_from_c(t, PyCapsule_New(interface, "greenlet._C_API", NULL));
}
