// The _random module: the Mersenne Twister MT19937, seeded as its authors specify, so that a seed gives the same
// numbers as everywhere else.
#include <sys/random.h>

#include "base/vector.h"
#include "object/error.h"
#include "object/float.h"
#include "object/int.h"
#include "object/module.h"
#include "object/tuple.h"

enum { STATE_LENGTH = 624, TWIST_DISTANCE = 397, WORD_BITS = 32 };
#define TOP_BIT 0x80000000U

typedef struct {
    Object header;
    int index;  // Of the next word to give.
    uint32_t state[STATE_LENGTH];
} Random;

typedef VECTOR(uint32_t) Words;

// The generator

ALWAYS_INLINE uint32_t twisted(uint32_t word, uint32_t following, uint32_t distant) {
    const uint32_t matrix = 0x9908B0DF;
    uint32_t joined = (word & TOP_BIT) | (following & ~TOP_BIT);
    return distant ^ joined >> 1 ^ (-(joined & 1) & matrix);
}

static NOINLINE void twist(Random *random) {
    enum { WRAP = STATE_LENGTH - TWIST_DISTANCE, LAST = STATE_LENGTH - 1 };
    uint32_t *state = random->state;
    for (int i = 0; i < WRAP; i++) state[i] = twisted(state[i], state[i + 1], state[i + TWIST_DISTANCE]);
    for (int i = WRAP; i < LAST; i++) state[i] = twisted(state[i], state[i + 1], state[i - WRAP]);
    state[LAST] = twisted(state[LAST], state[0], state[LAST - WRAP]);
    random->index = 0;
}

ALWAYS_INLINE uint32_t next_word(Random *random) {
    if (UNLIKELY(random->index >= STATE_LENGTH)) twist(random);
    uint32_t word = random->state[random->index++];
    // The tempering of MT19937.
    word ^= word >> 11;
    word ^= word << 7 & 0x9D2C5680;
    word ^= word << 15 & 0xEFC60000;
    return word ^ word >> 18;
}

// From one to WORD_BITS bits.
ALWAYS_INLINE uint32_t next_bits(Random *random, int count) { return next_word(random) >> (WORD_BITS - count); }

static uint32_t scrambled(uint32_t word, uint32_t factor) { return (word ^ word >> (WORD_BITS - 2)) * factor; }

// The word after number `i`, going round to the second.
static size_t step_round(uint32_t *state, size_t i) {
    if (i + 1 < STATE_LENGTH) return i + 1;
    state[0] = state[i];
    return 1;
}

static void seed_with_key(Random *random, const uint32_t *key, size_t length) {
    enum { FIRST_WORD = 19650218, FILL_FACTOR = 1812433253, KEY_FACTOR = 1664525, FINAL_FACTOR = 1566083941 };
    uint32_t *state = random->state;
    state[0] = FIRST_WORD;
    for (uint32_t i = 1; i < STATE_LENGTH; i++) state[i] = scrambled(state[i - 1], FILL_FACTOR) + i;
    size_t i = 1;
    for (size_t step = 0, j = 0; step < MAX(length, STATE_LENGTH); step++, i = step_round(state, i)) {
        state[i] = (state[i] ^ scrambled(state[i - 1], KEY_FACTOR)) + key[j] + (uint32_t)j;
        if (++j == length) j = 0;
    }
    for (size_t step = 1; step < STATE_LENGTH; step++, i = step_round(state, i)) {
        state[i] = (state[i] ^ scrambled(state[i - 1], FINAL_FACTOR)) - (uint32_t)i;
    }
    state[0] = TOP_BIT;
    random->index = STATE_LENGTH;
}

// Methods

static Value seed_from_system(Thread *t, Random *random) {
    enum { KEY_LENGTH = 64 };  // So few bytes come whole and at once.
    uint32_t key[KEY_LENGTH];
    if (getrandom(key, sizeof key, 0) < 0) return raise_errno(t);
    seed_with_key(random, key, KEY_LENGTH);
    return VALUE_NONE;
}

static Value seed_number(Thread *t, Value seed) {
    if (is_int(seed)) return int_absolute(t, seed);
    Hash hash;
    TRY(hash_of(t, seed, &hash));
    return int_from_unsigned(t, hash);
}

static Value random_seed(Thread *t, Value self, const Arg *args) {
    if (is_none(args[0].value)) return seed_from_system(t, AS(Random, self));
    OWNED Value number = TRY(seed_number(t, args[0].value));
    size_t length = MAX((int_bit_length(number) + WORD_BITS - 1) / WORD_BITS, 1);
    SCOPED_VECTOR Words key = {0};
    if (!vector_reserve(&key, length)) return raise_memory_error(t);
    TRY(int_to_bytes(t, number, key.items, length * sizeof(uint32_t), true, false));
    seed_with_key(AS(Random, self), key.items, length);
    return VALUE_NONE;
}

static Value random_random(Thread *t, Value self, const Arg *args) {
    enum { HIGH_BITS = 27, LOW_BITS = 26 };
    int64_t high = next_bits(AS(Random, self), HIGH_BITS);
    int64_t low = next_bits(AS(Random, self), LOW_BITS);
    return float_from(t, (double)(high << LOW_BITS | low) * 0x1p-53);
}

static Value many_bits(Thread *t, Random *random, int count) {
    size_t length = ((size_t)count + WORD_BITS - 1) / WORD_BITS;
    SCOPED_VECTOR Words words = {0};
    if (!vector_reserve(&words, length)) return raise_memory_error(t);
    for (size_t i = 0; i < length; i++, count -= WORD_BITS) words.items[i] = next_bits(random, MIN(count, WORD_BITS));
    return int_from_bytes(t, words.items, length * sizeof(uint32_t), true, false);
}

static Value random_getrandbits(Thread *t, Value self, const Arg *args) {
    Random *random = AS(Random, self);
    int count;
    TRY(int_to_int(t, args[0].value, &count));
    if (count < 0) return raise_error(t, &value_error_type, "number of bits must be non-negative");
    if (count <= WORD_BITS) return small_int(count == 0 ? 0 : next_bits(random, count));
    if (count > 2 * WORD_BITS) return many_bits(t, random, count);
    uint64_t low = next_word(random);
    return int_from_unsigned(t, (uint64_t)next_bits(random, count - WORD_BITS) << WORD_BITS | low);
}

static Value random_getstate(Thread *t, Value self, const Arg *args) {
    Value state = TRY(tuple_new(t, STATE_LENGTH + 1));
    for (int i = 0; i < STATE_LENGTH; i++) tuple_items(state)[i] = small_int(AS(Random, self)->state[i]);
    tuple_items(state)[STATE_LENGTH] = small_int(AS(Random, self)->index);
    return state;
}

static Value random_setstate(Thread *t, Value self, const Arg *args) {
    Value given = args[0].value;
    if (!is_tuple(given)) return raise_error(t, &type_error_type, "state vector must be a tuple");
    if (tuple_length(given) != STATE_LENGTH + 1) {
        return raise_error(t, &value_error_type, "state vector is the wrong size");
    }
    uint32_t state[STATE_LENGTH];
    for (int i = 0; i < STATE_LENGTH; i++) {
        if (!is_int(tuple_items(given)[i])) return raise_error(t, &type_error_type, "an integer is required");
        uint64_t word;
        TRY(int_to_uint64(t, tuple_items(given)[i], &word));
        state[i] = (uint32_t)word;
    }
    int64_t index;
    TRY(int_to_int64(t, tuple_items(given)[STATE_LENGTH], &index));
    if (index < 0 || index > STATE_LENGTH) return raise_error(t, &value_error_type, "invalid state");
    memcpy(AS(Random, self)->state, state, sizeof state);
    AS(Random, self)->index = (int)index;
    return VALUE_NONE;
}

static const Method random_methods[] = {
    {"random($self, /)", random_random, "A float from 0 up to, but not including, 1."},
    {"seed($self, n=None, /)", random_seed,
     "Start again from an int or another value's hash; or, for None, at random."},
    {"getstate($self, /)", random_getstate, "The generator's state, as a tuple."},
    {"setstate($self, state, /)", random_setstate, "Go back to a state that getstate gave."},
    {"getrandbits($self, k, /)", random_getrandbits, "An int of k random bits."},
    {0},
};

static TypeTable random_table = {
    .create = type_create_zeroed,
    .initializer = {"Random(x=None, /)", random_seed},
    .methods = random_methods,
};

STATIC_TYPE(random_type, .name = "_random.Random", .basic_size = sizeof(Random), .flags = TYPE_SUBCLASSABLE,
            .table = &random_table, .doc = "Random() -> a generator of random numbers, with a state of its own.");

static Value random_populate(Thread *t, Value module) { return module_add_type(t, module, &random_type); }

NATIVE_MODULE(_random, .doc = "The generator behind the random module.", .populate = random_populate);
