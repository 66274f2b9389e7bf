// The boundary, for ctypes: a py_object is what an extension would be given.
#include "capi/services/services.h"
#include "object/upcalls.h"

Value foreign_interface_open(Thread *t) { return boundary_open(t); }
Object *foreign_object_of(Value v) { return new_reference(v); }
Value foreign_value_of(Object *object) { return from_c(object); }
