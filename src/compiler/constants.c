// The pool of constants: an open-addressed table that is at most half full.
#include "compiler/constants.h"

#include "compiler/roster.h"
#include "object/bytes.h"
#include "object/complex.h"
#include "object/float.h"
#include "object/int.h"
#include "object/set.h"
#include "object/tuple.h"

enum { FIRST_CAPACITY = 64, GROWTH = 4 };

static uint64_t combine(uint64_t hash, uint64_t more) { return scramble(hash) + more; }

// The items of a tuple are pooled, so their addresses stand for them.
static uint64_t hash_constant(Job *job, Value value) {
    if (is_exact_str(value)) return str_hash(value);
    if (is_exact_tuple(value)) {
        uint64_t hash = tuple_length(value);
        for (ssize_t i = 0; i < tuple_length(value); i++) hash = combine(hash, tuple_items(value)[i].bits);
        return hash;
    }
    if (is_code(value)) return combine(as_code(value)->line_table.bits, as_code(value)->first_line);
    Hash hash;
    job_check(job, hash_of(job->t, value, &hash));
    return hash;
}

static bool is_match(Job *job, Value pooled, Value value) {
    if (same(pooled, value)) return true;
    if (is_exact_tuple(value) && is_exact_tuple(pooled)) {
        return tuple_length(value) == tuple_length(pooled) &&
               memcmp(tuple_items(value), tuple_items(pooled), tuple_length(value) * sizeof(Value)) == 0;
    }
    return is_true(job_check(job, constants_identical(job->t, pooled, value)));
}

static PooledConstant *find_entry(Job *job, Value value, uint64_t hash) {
    for (size_t i = scramble(hash) >> 32;; i++) {
        PooledConstant *entry = &job->pool.entries[i & (job->pool.capacity - 1)];
        if (is_empty(entry->value) || (entry->hash == hash && is_match(job, entry->value, value))) return entry;
    }
}

static void make_room(Job *job) {
    if (2 * job->pool.count < job->pool.capacity) return;
    const PooledConstant *old = job->pool.entries;
    size_t old_capacity = job->pool.capacity;
    job->pool.capacity = old_capacity ? GROWTH * old_capacity : FIRST_CAPACITY;
    job->pool.entries = JOB_ARRAY(job, PooledConstant, job->pool.capacity);
    for (size_t i = 0; i < old_capacity; i++) {
        if (!is_empty(old[i].value)) *find_entry(job, old[i].value, old[i].hash) = old[i];
    }
}

static Value enter(Job *job, Value value) {
    uint64_t hash = hash_constant(job, value);
    make_room(job);
    PooledConstant *entry = find_entry(job, value, hash);
    if (is_empty(entry->value)) {
        *entry = (PooledConstant){value, hash};
        job->pool.count++;
    }
    return entry->value;
}

Value constant_tuple(Job *job, const Value *values, size_t count) {
    return count == 0 ? EMPTY_TUPLE : enter(job, job_keep(job, tuple_from_values(job->t, values, count)));
}

// A tuple of the pooled items of the tuple `items`.
static Value pool_items(Job *job, Value items) {
    job_check_depth(job);
    Value *pooled = JOB_ARRAY(job, Value, tuple_length(items));
    for (ssize_t i = 0; i < tuple_length(items); i++) pooled[i] = constant_pool(job, tuple_items(items)[i]);
    return constant_tuple(job, pooled, tuple_length(items));
}

// A str that looks like a name is interned in the end anyway, and doing so now spares it the table.
Value constant_pool(Job *job, Value value) {
    if (!is_pointer(value) || is_none(value) || is_bool(value)) return value;
    if (is_exact_str(value) && constant_looks_like_name(value)) return job_check(job, str_intern(job->t, value));
    if (is_exact_tuple(value)) return pool_items(job, value);
    if (is_exact_frozenset(value) && set_length(value) > 0) {
        Value items = pool_items(job, job_keep(job, tuple_from_iterable(job->t, value)));
        value = job_keep(job, frozenset_from_iterable(job->t, items));
    }
    return enter(job, value);
}
