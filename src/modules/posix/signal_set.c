#include "modules/posix/signal_set.h"

#include "object/error.h"
#include "object/int.h"
#include "object/iterators.h"
#include "object/upcalls.h"

Value signal_set_from(Thread *t, Value numbers, sigset_t *mask) {
    sigemptyset(mask);
    OWNED Value iterator = TRY(iter_open(t, numbers));
    FOR_EACH(t, item, iterator) {
        ssize_t number = 0;
        TRY(index_to_size(t, item, NULL, &number));
        if (number <= 0 || number >= NSIG) {
            return raise_error(t, &value_error_type, "signal number %zd out of range [1; %d]", number, NSIG - 1);
        }
        // The C library keeps a few for itself, and range(1, NSIG) is too common to refuse for that.
        if (sigaddset(mask, (int)number) != 0) {
            TRY(warn(t, &runtime_warning_type, 1, "invalid signal number %zd, please use valid_signals()", number));
        }
    }
    return VALUE_NONE;
}
