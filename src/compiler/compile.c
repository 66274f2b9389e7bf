// The compiler's stages, in order.
#include "compiler/codegen/codegen.h"
#include "compiler/scope.h"
#include "compiler/stages.h"

static Value compile_job(Job *job) {
    future_read(job);
    fold_constants(job);
    return generate_module(job, scopes_build(job));
}

Value compile_tree(Thread *t, Ast *tree, CompileOptions *options) { return job_run(t, tree, options, compile_job); }

Value compile_source(Thread *t, const char *source, size_t size, CompileOptions *options) {
    ParseOptions parsing = {
        .filename = options->filename,
        .mode = options->mode,
        .flags = options->flags,
        .is_script = options->is_script,
        .trace = options->trace,
    };
    SCOPED_AST Ast tree = {0};
    TRY(parse_source(t, &tree, source, size, &parsing));
    return compile_tree(t, &tree, options);
}
