// The _blake2 module, after RFC 7693. OpenSSL 3.0 has BLAKE2 only without its parameters, which hashlib offers.
// BLAKE2b and BLAKE2s are one algorithm on words of eight and of four bytes.
#include "base/integer.h"
#include "modules/digest/input.h"
#include "object/bytes.h"
#include "object/dict.h"
#include "object/int.h"
#include "object/module.h"

enum { STATE_WORDS = 8, BLOCK_WORDS = 16, SALT_WORDS = 2 };
enum { LONG_WORD = 8, SHORT_WORD = 4 };  // In bytes.

typedef struct {
    uint64_t words[STATE_WORDS];
    uint64_t byte_count;
    uint8_t block[BLOCK_WORDS * LONG_WORD];  // The last is kept back, since it is compressed differently.
    int filled, word_size, digest_size;
    bool is_last_node;
} State;

typedef struct {
    Object header;
    State state;
    pthread_mutex_t lock;
} Blake2;

extern Type blake2b_type, blake2s_type;

// The algorithm

// BLAKE2s takes the upper halves.
static const uint64_t INITIAL_WORDS[STATE_WORDS] = {
    0x6A09E667F3BCC908, 0xBB67AE8584CAA73B, 0x3C6EF372FE94F82B, 0xA54FF53A5F1D36F1,
    0x510E527FADE682D1, 0x9B05688C2B3E6C1F, 0x1F83D9ABFB41BD6B, 0x5BE0CD19137E2179,
};

// The order in which each round takes the block's words, a hexadecimal digit for each.
static const uint64_t SCHEDULE[] = {
    0x0123456789ABCDEF, 0xEA489FD61C02B753, 0xB8C052FDAE367194, 0x7931DCBE265A40F8, 0x905724AFE1BC683D,
    0x2C6A0B834D75FE19, 0xC51FED4A0763928B, 0xDB7EC13950F4862A, 0x6FE9B308C2D714A5, 0xA2847615FB9E3CD0,
};

ALWAYS_INLINE uint64_t initial_word(int word_size, int index) {
    return INITIAL_WORDS[index] >> integer_spare_bits(word_size);
}

// A short word may have anything in its upper half, which only a rotation could bring down.
ALWAYS_INLINE uint64_t rotate(int word_size, uint64_t word, int long_bits, int short_bits) {
    if (word_size == LONG_WORD) return word >> long_bits | word << (64 - long_bits);
    return (uint32_t)word >> short_bits | (uint32_t)word << (32 - short_bits);
}

// Keeps the compiler from reordering a sum, whose last term is the one that has to be waited for.
ALWAYS_INLINE uint64_t settled(uint64_t word) {
    __asm__("" : "+r"(word));
    return word;
}

// Mixes a column of the four by four words, or for a `slant` of one a diagonal.
ALWAYS_INLINE void mix(int word_size, uint64_t *v, int column, int slant, uint64_t first, uint64_t second) {
    uint64_t *a = &v[column];
    uint64_t *b = &v[4 + (column + slant) % 4];
    uint64_t *c = &v[8 + (column + 2 * slant) % 4];
    uint64_t *d = &v[12 + (column + 3 * slant) % 4];
    *a = settled(*a + first) + *b;
    *d = rotate(word_size, *d ^ *a, 32, 16);
    *c += *d;
    *b = rotate(word_size, *b ^ *c, 24, 12);
    *a = settled(*a + second) + *b;
    *d = rotate(word_size, *d ^ *a, 16, 8);
    *c += *d;
    *b = rotate(word_size, *b ^ *c, 63, 7);
}

ALWAYS_INLINE uint64_t scheduled_word(int word_size, const uint8_t *block, int round, int position) {
    size_t index = SCHEDULE[round % COUNT_OF(SCHEDULE)] >> 4 * (BLOCK_WORDS - 1 - position) & 0xF;
    return integer_load(block + index * word_size, word_size, true);
}

ALWAYS_INLINE void compress_words(int word_size, State *state, const uint8_t *block, bool is_final) {
    enum { COUNTER_WORD = 12, FINAL_WORD = 14, LAST_NODE_WORD = 15 };
    const int rounds = word_size == LONG_WORD ? 12 : 10;
    uint64_t v[BLOCK_WORDS];
#pragma GCC unroll 8
    for (int i = 0; i < STATE_WORDS; i++) {
        v[i] = state->words[i];
        v[STATE_WORDS + i] = initial_word(word_size, i);
    }
    v[COUNTER_WORD] ^= state->byte_count;
    if (word_size == SHORT_WORD) v[COUNTER_WORD + 1] ^= state->byte_count >> 32;
    v[FINAL_WORD] ^= -(uint64_t)is_final;
    v[LAST_NODE_WORD] ^= -(uint64_t)(is_final && state->is_last_node);
#pragma GCC unroll 12
    for (int round = 0; round < rounds; round++) {
#pragma GCC unroll 8
        for (int i = 0; i < STATE_WORDS; i++) {
            mix(word_size, v, i % 4, i / 4, scheduled_word(word_size, block, round, 2 * i),
                scheduled_word(word_size, block, round, 2 * i + 1));
        }
    }
#pragma GCC unroll 8
    for (int i = 0; i < STATE_WORDS; i++) state->words[i] ^= v[i] ^ v[STATE_WORDS + i];
}

static void compress(State *state, const uint8_t *block, size_t length, bool is_final) {
    state->byte_count += length;
    if (state->word_size == LONG_WORD) {
        compress_words(LONG_WORD, state, block, is_final);
    } else {
        compress_words(SHORT_WORD, state, block, is_final);
    }
}

static int block_size(const State *state) { return BLOCK_WORDS * state->word_size; }

static void absorb(State *state, const uint8_t *data, size_t length) {
    size_t size = block_size(state);
    while (length > 0) {
        if ((size_t)state->filled == size) {
            compress(state, state->block, size, false);
            state->filled = 0;
        }
        for (; state->filled == 0 && length > size; data += size, length -= size) compress(state, data, size, false);
        size_t taken = MIN(length, size - state->filled);
        memcpy(state->block + state->filled, data, taken);
        state->filled += (int)taken;
        data += taken;
        length -= taken;
    }
}

static void finish(State state, uint8_t digest[STATE_WORDS * LONG_WORD]) {
    memset(state.block + state.filled, 0, sizeof state.block - state.filled);
    compress(&state, state.block, state.filled, true);
    for (size_t i = 0; i < STATE_WORDS; i++) {
        integer_store(digest + i * state.word_size, state.word_size, true, state.words[i]);
    }
}

// Construction

enum { DATA, DIGEST_SIZE, KEY, SALT, PERSON, FANOUT, DEPTH, LEAF_SIZE, NODE_OFFSET, NODE_DEPTH, INNER_SIZE, LAST_NODE };

// The parameter block, which is mixed into the initial words.
typedef struct {
    uint8_t bytes[STATE_WORDS * LONG_WORD];
    size_t length;
} Parameters;

static Value put_byte(Thread *t, Parameters *block, int value, int least, int most, const char *complaint) {
    if (value < least || value > most) return raise_error(t, &value_error_type, complaint, most);
    block->bytes[block->length++] = (uint8_t)value;
    return VALUE_NONE;
}

static Value put_number(Thread *t, Parameters *block, Value number, size_t size, const char *name) {
    block->length += size;
    if (same(number, small_int(0))) return VALUE_NONE;
    if (int_sign(number) < 0) return raise_error(t, &value_error_type, "value must be positive");
    if (int_bit_length(number) > size * CHAR_BIT) return raise_error(t, &overflow_error_type, "%s is too large", name);
    return int_to_bytes(t, number, block->bytes + block->length - size, size, true, false);
}

static Value put_salt(Thread *t, uint8_t *place, const BufferView *salt, int size, const char *name) {
    if (salt->length > size) return raise_error(t, &value_error_type, "maximum %s length is %d bytes", name, size);
    if (salt->length > 0) memcpy(place, salt->data, salt->length);
    return VALUE_NONE;
}

static Value fill_parameters(Thread *t, Parameters *block, int word_size, const Arg *args) {
    enum { SHORT_OFFSET_SIZE = 6 };
    int state_size = STATE_WORDS * word_size;
    int salt_size = SALT_WORDS * word_size;
    int key_size = (int)MIN(args[KEY].buffer->length, INT_MAX);
    TRY(put_byte(t, block, args[DIGEST_SIZE].integer, 1, state_size, "digest_size must be between 1 and %d bytes"));
    TRY(put_salt(t, block->bytes + state_size / 2, args[SALT].buffer, salt_size, "salt"));
    TRY(put_salt(t, block->bytes + state_size - salt_size, args[PERSON].buffer, salt_size, "person"));
    TRY(put_byte(t, block, key_size, 0, state_size, "maximum key length is %d bytes"));
    TRY(put_byte(t, block, args[FANOUT].integer, 0, UINT8_MAX, "fanout must be between 0 and %d"));
    TRY(put_byte(t, block, args[DEPTH].integer, 1, UINT8_MAX, "depth must be between 1 and %d"));
    TRY(put_number(t, block, args[LEAF_SIZE].value, sizeof(uint32_t), "leaf_size"));
    TRY(put_number(t, block, args[NODE_OFFSET].value, word_size == LONG_WORD ? LONG_WORD : SHORT_OFFSET_SIZE,
                   "node_offset"));
    TRY(put_byte(t, block, args[NODE_DEPTH].integer, 0, UINT8_MAX, "node_depth must be between 0 and %d"));
    return put_byte(t, block, args[INNER_SIZE].integer, 0, state_size, "inner_size must be between 0 and is %d");
}

static State *state_of(Value v) { return &AS(Blake2, v)->state; }
static pthread_mutex_t *lock_of(Value v) { return &AS(Blake2, v)->lock; }
static int word_size_of(const Type *type) { return type == &blake2b_type ? LONG_WORD : SHORT_WORD; }

static Value blake2_allocate(Thread *t, Type *type) {
    Value self = TRY(object_new(t, type, 0));
    *lock_of(self) = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return self;
}

ALWAYS_INLINE Value feed(Thread *t, Value self, Value input, bool is_new) {
    SCOPED_VIEW BufferView view = {0};
    TRY(digest_input_open(t, input, &view));
    // No other thread can have a new digest.
    if (is_new && view.length < LONG_DIGEST_INPUT) {
        absorb(state_of(self), view.data, view.length);
        return VALUE_NONE;
    }
    digest_begin_feeding(t, lock_of(self), &view);
    absorb(state_of(self), view.data, view.length);
    digest_end_feeding(t, lock_of(self), &view);
    return VALUE_NONE;
}

static Value blake2_update(Thread *t, Value self, const Arg *args) { return feed(t, self, args[0].value, false); }

static Value blake2_new(Thread *t, Value type, const Arg *args) {
    int word_size = word_size_of(as_type(type));
    Parameters parameters = {0};
    TRY(fill_parameters(t, &parameters, word_size, args));
    OWNED Value self = TRY(blake2_allocate(t, as_type(type)));
    State *state = state_of(self);
    *state =
        (State){.word_size = word_size, .digest_size = args[DIGEST_SIZE].integer, .is_last_node = args[LAST_NODE].flag};
    for (int i = 0; i < STATE_WORDS; i++) {
        state->words[i] =
            initial_word(word_size, i) ^ integer_load(parameters.bytes + (size_t)i * word_size, word_size, true);
    }
    if (args[KEY].buffer->length > 0) {
        memcpy(state->block, args[KEY].buffer->data, args[KEY].buffer->length);
        state->filled = block_size(state);
    }
    if (!is_empty(args[DATA].value)) TRY(feed(t, self, args[DATA].value, true));
    return take(&self);
}

// Methods

static State snapshot(Thread *t, Value self) {
    digest_lock(t, lock_of(self));
    State state = *state_of(self);
    pthread_mutex_unlock(lock_of(self));
    return state;
}

static Value blake2_copy(Thread *t, Value self, const Arg *args) {
    Value copy = TRY(blake2_allocate(t, type_of(self)));
    *state_of(copy) = snapshot(t, self);
    return copy;
}

static Value blake2_digest(Thread *t, Value self, const Arg *args) {
    uint8_t digest[STATE_WORDS * LONG_WORD];
    finish(snapshot(t, self), digest);
    return bytes_from(t, digest, state_of(self)->digest_size);
}

static Value blake2_hexdigest(Thread *t, Value self, const Arg *args) {
    uint8_t digest[STATE_WORDS * LONG_WORD];
    finish(snapshot(t, self), digest);
    return bytes_to_hex(t, digest, state_of(self)->digest_size, VALUE_EMPTY, 1);
}

static const Method blake2_methods[] = {
    {"copy($self, /)", blake2_copy, "A separate digest that has been fed the same bytes."},
    {"update($self, data, /)", blake2_update, "Feed the digest more bytes."},
    {"digest($self, /)", blake2_digest, "The digest of the bytes so far."},
    {"hexdigest($self, /)", blake2_hexdigest, "The digest of the bytes so far, in hexadecimal."},
    {0},
};

static Value blake2_get_name(Thread *t, Value self) { return type_short_name(t, type_of(self)); }
static Value blake2_get_size(Thread *t, Value self) { return small_int(state_of(self)->digest_size); }
static Value blake2_get_block_size(Thread *t, Value self) { return small_int(block_size(state_of(self))); }

static const Getter blake2_getters[] = {
    {"name", blake2_get_name, NULL, "The algorithm's name, as hashlib.new takes it."},
    {"digest_size", blake2_get_size, NULL, "How many bytes the digest has."},
    {"block_size", blake2_get_block_size, NULL, "How many bytes the algorithm takes at a time."},
    {0},
};

// In words.
static const IntConstant LIMITS[] = {
    {"SALT_SIZE", SALT_WORDS},
    {"PERSON_SIZE", SALT_WORDS},
    {"MAX_KEY_SIZE", STATE_WORDS},
    {"MAX_DIGEST_SIZE", STATE_WORDS},
};

static Value add_limits(Thread *t, Value dict, const char *prefix, const Type *type) {
    for (size_t i = 0; i < COUNT_OF(LIMITS); i++) {
        OWNED Value name = TRY(str_format(t, "%s%s", prefix, LIMITS[i].name));
        TRY(dict_set_owned(t, dict, str_data(name), small_int(LIMITS[i].value * word_size_of(type))));
    }
    return VALUE_NONE;
}

static Value blake2_populate_type(Thread *t, Type *type, Value dict) { return add_limits(t, dict, "", type); }

#define BLAKE2_TYPE(identifier, digest_size)                                                                       \
    static TypeTable identifier##_table = {                                                                        \
        .constructor = {#identifier "(data=b'', /, *, digest_size: int = " #digest_size ", key: buffer = b'', "    \
                                    "salt: buffer = b'', person: buffer = b'', fanout: int = 1, depth: int = 1, "  \
                                    "leaf_size: integer = 0, node_offset: integer = 0, node_depth: int = 0, "      \
                                    "inner_size: int = 0, last_node: bool = False, usedforsecurity: bool = True)", \
                        blake2_new},                                                                               \
        .methods = blake2_methods,                                                                                 \
        .getters = blake2_getters,                                                                                 \
        .populate = blake2_populate_type,                                                                          \
    };                                                                                                             \
    STATIC_TYPE(identifier##_type, .name = "_blake2." #identifier, .basic_size = sizeof(Blake2),                   \
                .table = &identifier##_table, .doc = "A new digest, fed the bytes if any are given.")

BLAKE2_TYPE(blake2b, 64);
BLAKE2_TYPE(blake2s, 32);

static Value blake2_populate(Thread *t, Value module) {
    TRY(module_add_type(t, module, &blake2b_type));
    TRY(module_add_type(t, module, &blake2s_type));
    TRY(add_limits(t, module_dict(module), "BLAKE2B_", &blake2b_type));
    return add_limits(t, module_dict(module), "BLAKE2S_", &blake2s_type);
}

NATIVE_MODULE(_blake2, .doc = "The BLAKE2 digests.", .populate = blake2_populate);
