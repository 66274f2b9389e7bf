// One run of the compiler, from a tree to a code object.
//
// Everything that a job allocates lies in the tree's arena, and every value that it makes is kept alive by the tree,
// so no stage has anything to clean up. That lets a failure leave by longjmp: the stages do not check for errors, and
// must not hold an OWNED variable across a call that can fail the job.
#pragma once
#include <setjmp.h>

#include "compiler/compile.h"
#include "object/error.h"
#include "object/name.h"
#include "object/str.h"

typedef struct {
    Value value;
    uint64_t hash;
} PooledConstant;

typedef struct Job {
    Thread *t;
    Ast *tree;
    CompileOptions *options;
    SourceSpan last_future;  // The last statement that may import from __future__; zeros if there is none.
    struct {
        PooledConstant *entries;
        size_t count, capacity;
    } pool;  // See constants.h.
    // What has been generated for the code objects in progress, the outermost first.
    VECTOR(struct Instruction) instructions;
    jmp_buf failure;
} Job;

// Runs `stage` as a job on `tree`, and gives a new reference to the value that it returns, or VALUE_ERROR.
Value job_run(Thread *t, Ast *tree, CompileOptions *options, Value (*stage)(Job *job));

// Ends the job with the pending exception.
COLD _Noreturn void job_fail(Job *job);
COLD _Noreturn void job_fail_for_memory(Job *job);
// These take str_format's formats. An error found before code generation has its message as its only argument.
COLD _Noreturn void job_syntax_error(Job *job, SourceSpan span, const char *format, ...);
COLD _Noreturn void job_early_syntax_error(Job *job, SourceSpan span, const char *format, ...);
COLD void job_syntax_warning(Job *job, SourceSpan span, const char *format, ...);

// `result`, unless it is VALUE_ERROR, which fails the job.
ALWAYS_INLINE Value job_check(Job *job, Value result) {
    if (is_error(result)) job_fail(job);
    return result;
}

// The owned `result` of a call, now borrowed until the job ends.
ALWAYS_INLINE Value job_keep(Job *job, Value result) { return job_check(job, ast_keep(job->t, job->tree, result)); }

// Fails the job unless `allocation` succeeded.
#define JOB_REQUIRE(job, allocation)                        \
    ({                                                      \
        __auto_type required_ = (allocation);               \
        if (UNLIKELY(!required_)) job_fail_for_memory(job); \
        required_;                                          \
    })
#define JOB_NEW(job, Type) JOB_REQUIRE(job, ARENA_NEW(&(job)->tree->arena, Type))
#define JOB_ARRAY(job, Type, count) \
    ((Type *)JOB_REQUIRE(job, arena_allocate(&(job)->tree->arena, sizeof(Type) * ((size_t)(count) + 1))))
// A new array of `capacity` items that starts with the first `count` of `items`.
#define JOB_REGROW(job, items, count, capacity)                                         \
    ({                                                                                  \
        __auto_type grown_ = JOB_ARRAY(job, __typeof__(*(items)), capacity);            \
        if ((count) > 0) memcpy(grown_, items, (count) * sizeof(__typeof__(*(items)))); \
        grown_;                                                                         \
    })

// For each function that recurses over the tree.
ALWAYS_INLINE void job_check_depth(Job *job) { job_check(job, stack_check(job->t, " during compilation")); }

ALWAYS_INLINE bool job_has_flag(const Job *job, int flag) { return job->options->flags & flag; }

// The str that a body's first statement consists of, or VALUE_EMPTY.
Value docstring_of(const AstStmtList *body);
