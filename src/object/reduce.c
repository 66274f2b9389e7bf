#include "object/reduce.h"

#include <math.h>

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
        int64_t term = is_small_int(item) ? small_int_value(item) : is_true(item), next = 0;
        if (UNLIKELY(!(is_small_int(item) || is_bool(item)) || __builtin_add_overflow(sum, term, &next))) break;
        sum = next;
    }
    walk->index += added;
    return sum;
}

// Whether the value is an exact int or a bool of at most 64 bits. The first that is not ends the loop on integers, and
// a float after that is added without compensation, so this must draw the line where CPython does.
ALWAYS_INLINE bool is_word(Value value, int64_t *word) {
    if (LIKELY(is_small_int(value)) || is_bool(value)) {
        *word = is_small_int(value) ? small_int_value(value) : is_true(value);
        return true;
    }
    return !is_exhausted(value) && is_exact_int(value) && int_fits_int64(value, word);
}

static Value sum_integers(Thread *t, Walk *walk, int64_t sum, Value first, Value *total) {
    if (is_empty(first)) sum = sum_ahead(walk, sum);
    for (Value item = is_empty(first) ? TRY(walk_next(t, walk)) : retain(first);; item = TRY(walk_next(t, walk))) {
        int64_t term = 0, next = 0;
        if (UNLIKELY(!is_word(item, &term) || __builtin_add_overflow(sum, term, &next))) {
            OWNED Value last = item;
            replace(total, TRY(int_from(t, sum)));
            return take(&last);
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
    int64_t sum = 0;
    if (!is_bool(total) && is_word(total, &sum) &&
        !TRY_TEST(add_item(t, &total, sum_integers(t, &walk, sum, first, &total)))) {
        return take(&total);
    }
    if (is_exact_float(total) && !TRY_TEST(add_item(t, &total, sum_floats(t, &walk, &total)))) return take(&total);
    while (TRY_TEST(add_item(t, &total, walk_next(t, &walk)))) continue;
    return take(&total);
}
