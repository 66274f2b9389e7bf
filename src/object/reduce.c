#include "object/reduce.h"

#include <math.h>

#include "object/box.h"
#include "object/bytes.h"
#include "object/error.h"
#include "object/float.h"
#include "object/int.h"
#include "object/str.h"
#include "object/walk.h"

// True, False, or the item itself if that takes more than a look.
ALWAYS_INLINE Value truth_at_a_glance(Value item) {
    return is_small_int(item) ? bool_from(small_int_value(item) != 0) : is_none(item) ? VALUE_FALSE : item;
}

Value iterable_find_truth(Thread *t, Value iterable, Value wanted) {
    SCOPED_WALK Walk walk = {0};
    TRY(walk_start(t, &walk, iterable));
    const Value *items = NULL;
    Value unwanted = bool_from(is_false(wanted));
    ssize_t count = walk_look_ahead(&walk, &items), passed = 0;
    while (passed < count && same(truth_at_a_glance(items[passed]), unwanted)) passed++;
    walk.index += passed;
    for (;;) {
        OWNED Value item = TRY(walk_next(t, &walk));
        if (is_exhausted(item)) return unwanted;
        Value truth = truth_at_a_glance(item);
        if (same(is_bool(truth) ? truth : TRY(truth_of(t, item)), wanted)) return wanted;
    }
}

// sum
//
// Each of the two quick loops adds for as long as it can, updates `*total`, and returns the item that stopped it.

// Adds the immediates and bools that come next in a sequence, which need not be held.
ALWAYS_INLINE int64_t sum_ahead(Walk *walk, int64_t sum) {
    const Value *items = NULL;
    ssize_t count = walk_look_ahead(walk, &items), added = 0;
    for (; added < count; added++) {
        Value item = items[added];
        int64_t next = sum + (is_small_int(item) ? small_int_value(item) : is_true(item));
        if (UNLIKELY(!(is_small_int(item) || is_bool(item)) || !fits_small_int(next))) break;
        sum = next;
    }
    walk->index += added;
    return sum;
}

static Value sum_integers(Thread *t, Walk *walk, Value *total, Value first) {
    int64_t sum = is_empty(first) ? sum_ahead(walk, small_int_value(*total)) : small_int_value(*total);
    for (Value item = is_empty(first) ? TRY(walk_next(t, walk)) : retain(first);; item = TRY(walk_next(t, walk))) {
        Value number = LIKELY(is_small_int(item)) ? item : is_bool(item) ? small_int(is_true(item)) : without_box(item);
        int64_t next = is_small_int(number) ? sum + small_int_value(number) : INT64_MAX;
        if (UNLIKELY(!fits_small_int(next))) {
            *total = small_int(sum);
            return item;
        }
        if (UNLIKELY(!is_small_int(item))) release(item);
        sum = next;
    }
}

// Neumaier's summation: what rounding drops from each addition is gathered in `lost`.
static Value sum_floats(Thread *t, Walk *walk, Value *total) {
    double sum = float_value(*total), lost = 0;
    for (;;) {
        OWNED Value item = TRY(walk_next(t, walk));
        int64_t integer = 0;
        if (!is_exhausted(item) && is_exact_float(item)) {
            double term = float_value(item), next = sum + term;
            lost += fabs(sum) >= fabs(term) ? (sum - next) + term : (term - next) + sum;
            sum = next;
        } else if (!is_exhausted(item) && is_int(item) && int_fits_int64(item, &integer)) {
            sum += (double)integer;
        } else {
            replace(total, TRY(float_from(t, lost != 0 && isfinite(lost) ? sum + lost : sum)));
            return take(&item);
        }
    }
}

// Adds `item`, which it consumes, and says whether there was one.
static Value add_item(Thread *t, Value *total, Value item) {
    OWNED Value term = TRY(item);
    if (is_exhausted(term)) return VALUE_FALSE;
    replace(total, TRY(binary_operation(t, OP_ADD, *total, term)));
    return VALUE_TRUE;
}

Value iterable_sum(Thread *t, Value iterable, Value start, Value first) {
    SCOPED_WALK Walk walk = {0};
    TRY(walk_start(t, &walk, iterable));
    OWNED Value total = retain(start);
    if (!is_small_int(total)) {
        if (is_str(total)) {
            return raise_error(t, &type_error_type, "sum() can't sum strings [use ''.join(seq) instead]");
        }
        if (is_bytes(total) || is_bytearray(total)) {
            return raise_error(t, &type_error_type, "sum() can't sum %s [use b''.join(seq) instead]",
                               is_bytes(total) ? "bytes" : "bytearray");
        }
    }
    if (is_small_int(total) && !TRY_TEST(add_item(t, &total, sum_integers(t, &walk, &total, first)))) {
        return take(&total);
    }
    if (is_exact_float(total) && !TRY_TEST(add_item(t, &total, sum_floats(t, &walk, &total)))) return take(&total);
    while (TRY_TEST(add_item(t, &total, walk_next(t, &walk)))) continue;
    return take(&total);
}
