// This folder is plain C that knows nothing of Python. This is what every file needs: basic types, and GNU C by name.
#pragma once
#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef IMUGI_SANITIZE
// With every access checked, forced inlining makes the interpreter's loop take minutes to compile.
#define ALWAYS_INLINE static inline
#else
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#endif
#define NOINLINE __attribute__((noinline))
#define COLD __attribute__((cold))
// For a large table that few programs read, which would otherwise be mapped along with its neighbours. Its pages
// may be dropped at any time, so it must hold no pointers, which the loader would have had to write.
#define SELDOM_READ __attribute__((section("imugi_tables")))
#define UNUSED __attribute__((unused))
// Parameter number `text` is a printf format whose arguments start at number `first` (0: a va_list).
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define UNREACHABLE() (assert(!"unreachable"), __builtin_unreachable())

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// These evaluate an argument twice, which lets them stand in constant expressions.
#ifndef MIN
#define MIN(a, b) (((a) < (b)) ? (a) : (b))
#endif
#ifndef MAX
#define MAX(a, b) (((a) > (b)) ? (a) : (b))
#endif
// `size` rounded up to a multiple of `alignment`, a power of two.
#define ALIGN_UP(size, alignment) (((size) + (alignment)-1) & ~((size_t)(alignment)-1))

enum { UINT64_BITS = 64 };
// 2**64 over the golden ratio. Multiplying by it spreads a key's bits into the top of the word.
#define GOLDEN_MULTIPLIER UINT64_C(0x9E3779B97F4A7C15)
