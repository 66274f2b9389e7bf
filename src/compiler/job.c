// Starting a job, and the ways in which it can fail.
#include "compiler/job.h"

#include "object/exception.h"
#include "object/tuple.h"
#include "syntax/syntax_error.h"

// Apart from job_run, so that nothing local to the caller of setjmp changes before the jump.
static NOINLINE Value attempt(Job *job, Value (*stage)(Job *job)) {
    if (setjmp(job->failure)) return VALUE_ERROR;
    return retain(stage(job));
}

Value job_run(Thread *t, Ast *tree, CompileOptions *options, Value (*stage)(Job *job)) {
    Job job = {.t = t, .tree = tree, .options = options};
    Value result = attempt(&job, stage);
    vector_free(&job.instructions);
    return result;
}

void job_fail(Job *job) {
    assert(error_is_pending(job->t));
    longjmp(job->failure, 1);
}

void job_fail_for_memory(Job *job) {
    raise_memory_error(job->t);
    job_fail(job);
}

// The message that the arguments after `format` make.
#define FORMAT_MESSAGE(job, format)                                 \
    ({                                                              \
        va_list arguments;                                          \
        va_start(arguments, format);                                \
        Value formatted = str_vformat((job)->t, format, arguments); \
        va_end(arguments);                                          \
        job_keep(job, formatted);                                   \
    })

void job_syntax_error(Job *job, SourceSpan span, const char *format, ...) {
    syntax_error_at(job->t, job->options->filename, span, FORMAT_MESSAGE(job, format));
    job_fail(job);
}

void job_early_syntax_error(Job *job, SourceSpan span, const char *format, ...) {
    Value message = FORMAT_MESSAGE(job, format);
    Value arguments = job_keep(job, TUPLE(job->t, message));
    syntax_error_at(job->t, job->options->filename, span, message);
    if (error_matches(job->t, &syntax_error_type)) replace(&as_exception(job->t->exception)->args, retain(arguments));
    job_fail(job);
}

void job_syntax_warning(Job *job, SourceSpan span, const char *format, ...) {
    job_check(job, syntax_warning_at(job->t, job->options->filename, span, FORMAT_MESSAGE(job, format)));
}

Value docstring_of(const AstStmtList *body) {
    if (body->count == 0 || body->items[0]->kind != AST_EXPR) return VALUE_EMPTY;
    const AstExpr *first = body->items[0]->expr.value;
    return first->kind == AST_CONSTANT && is_exact_str(first->constant.value) ? first->constant.value : VALUE_EMPTY;
}
