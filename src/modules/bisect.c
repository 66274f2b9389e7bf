// The _bisect module: binary search in a sorted sequence.
#include "object/equality.h"
#include "object/error.h"
#include "object/list.h"
#include "object/module.h"
#include "object/name.h"

enum { SEQUENCE, ITEM, LOW, HIGH, KEY };
enum { TO_THE_END = -1 };

// Which side of any equal items a new one goes.
typedef enum { LEFT, RIGHT } Side;

static Value require_sequence(Thread *t, Value v) {
    if (is_exact_list(v) || is_sequence(v)) return VALUE_NONE;
    return raise_error(t, &type_error_type,
                       is_mapping(v) ? "%T is not a sequence" : "'%T' object does not support indexing", v);
}

ALWAYS_INLINE Value key_at(Thread *t, Value sequence, ssize_t index, Value key) {
    bool is_at_hand = is_exact_list(sequence) && index < list_length(sequence);
    OWNED Value position = is_at_hand ? VALUE_EMPTY : TRY(int_from(t, index));
    OWNED Value item = is_at_hand ? retain(list_items(sequence)[index]) : TRY(item_get(t, sequence, position));
    return is_none(key) ? take(&item) : CALL(t, key, item);
}

ALWAYS_INLINE Value search(Thread *t, Side side, const Arg *args, Value wanted) {
    Value sequence = args[SEQUENCE].value;
    ssize_t low = args[LOW].index, high = args[HIGH].index;
    if (low < 0) return raise_error(t, &value_error_type, "lo must be non-negative");
    if (high == TO_THE_END) TRY(length_of(t, sequence, &high));
    TRY(require_sequence(t, sequence));
    while (low < high) {
        ssize_t middle = low + (high - low) / 2;
        OWNED Value probe = TRY(key_at(t, sequence, middle, args[KEY].value));
        bool goes_after =
            side == LEFT ? TRY_TEST(less_quickly(t, probe, wanted)) : !TRY_TEST(less_quickly(t, wanted, probe));
        low = goes_after ? middle + 1 : low;
        high = goes_after ? high : middle;
    }
    return int_from(t, low);
}

static Value bisect_left(Thread *t, Value module, const Arg *args) { return search(t, LEFT, args, args[ITEM].value); }
static Value bisect_right(Thread *t, Value module, const Arg *args) { return search(t, RIGHT, args, args[ITEM].value); }

static Value insert(Thread *t, Side side, const Arg *args) {
    Value sequence = args[SEQUENCE].value, item = args[ITEM].value, key = args[KEY].value;
    OWNED Value wanted = is_none(key) ? retain(item) : TRY(CALL(t, key, item));
    OWNED Value index = TRY(search(t, side, args, wanted));
    if (is_exact_list(sequence) && is_small_int(index)) return list_insert(t, sequence, small_int_value(index), item);
    TRY_DISCARD(CALL_METHOD(t, sequence, NAME(insert), index, item));
    return VALUE_NONE;
}

static Value insort_left(Thread *t, Value module, const Arg *args) { return insert(t, LEFT, args); }
static Value insort_right(Thread *t, Value module, const Arg *args) { return insert(t, RIGHT, args); }

#define PARAMETERS "(a, x, lo: index = 0, hi: index | None = None, *, key=None)"

static const Method bisect_functions[] = {
    {"bisect_left" PARAMETERS, bisect_left, "Return where x belongs in the sorted a[lo:hi], before any equal items."},
    {"bisect_right" PARAMETERS, bisect_right, "Return where x belongs in the sorted a[lo:hi], after any equal items."},
    {"insort_left" PARAMETERS, insort_left, "Insert x in the sorted a[lo:hi], before any equal items."},
    {"insort_right" PARAMETERS, insort_right, "Insert x in the sorted a[lo:hi], after any equal items."},
    {0},
};

NATIVE_MODULE(_bisect, .doc = "Searching a sorted sequence, and adding to one so that it stays sorted.",
              .functions = bisect_functions);
