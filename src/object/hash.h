// The keyed hash of text and bytes: SipHash-1-3, whose key keeps an outsider from choosing colliding dict keys.
#pragma once
#include "object/value.h"

extern uint64_t hash_key[2];
// One of these sets the key, before anything is hashed. A seed gives the key that PYTHONHASHSEED does in CPython.
void hash_use_seed(uint32_t seed);
// False, with errno set, if the system has no randomness to give.
bool hash_use_random_key(void);

// Zero for no bytes, and never -1.
Hash hash_of_bytes(const void *data, size_t size);
// The function itself, under a key of the caller's.
uint64_t siphash13(uint64_t first_key, uint64_t second_key, const void *data, size_t size);
