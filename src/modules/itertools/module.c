// The itertools module.
#include "object/module.h"

#include "modules/itertools/itertools.h"
#include "object/upcalls.h"

Value warn_of_pickling(Thread *t) {
    return warn(t, &deprecation_warning_type, 1,
                "Pickle, copy, and deepcopy support will be removed from itertools in Python 3.14.");
}

Value expect_state_tuple(Thread *t, Value state, ssize_t least, ssize_t most) {
    TRY(warn_of_pickling(t));
    if (!is_tuple(state)) return raise_error(t, &type_error_type, "state is not a tuple");
    ssize_t count = tuple_length(state), limit = count < least ? least : most;
    if (count >= least && count <= most) return VALUE_NONE;
    const char *bound = count < least ? "at least" : "at most";
    return raise_error(t, &type_error_type, "function takes %s %zd argument%s (%zd given)",
                       least == most ? "exactly" : bound, limit, limit == 1 ? "" : "s", count);
}

Value adapter_open(Thread *t, Value type, size_t offset, Value iterable) {
    OWNED Value iterator = TRY(iter_open(t, iterable));
    Value self = TRY(object_new(t, as_type(type), 0));
    *(Value *)((char *)as_object(self) + offset) = take(&iterator);
    return self;
}

static Value itertools_populate(Thread *t, Value module) {
    static Type *const types[] = {
        &accumulate_type,
        &batched_type,
        &chain_type,
        &combinations_type,
        &compress_type,
        &count_type,
        &replacing_combinations_type,
        &cycle_type,
        &drop_while_type,
        &filter_false_type,
        &group_by_type,
        &grouper_type,
        &islice_type,
        &pairwise_type,
        &permutations_type,
        &product_type,
        &repeat_type,
        &starmap_type,
        &take_while_type,
        &tee_type,
        &tee_block_type,
        &zip_longest_type,
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) TRY(module_add_type(t, module, types[i]));
    return VALUE_NONE;
}

static const Method itertools_functions[] = {
    {"tee(iterable, n: index = 2, /)", itertools_tee, "Return n iterators that each give all the items of iterable."},
    {0},
};

NATIVE_MODULE(itertools, .doc = "Building blocks for making and combining iterators.", .functions = itertools_functions,
              .populate = itertools_populate);
