// Future statements, which may follow only a docstring and each other.
#include "compiler/stages.h"

static const struct {
    const char *name;
    int flag;  // Zero for a feature that is always on.
} features[] = {
    {"nested_scopes", 0},    {"generators", 0},
    {"division", 0},         {"absolute_import", 0},
    {"with_statement", 0},   {"print_function", 0},
    {"unicode_literals", 0}, {"barry_as_FLUFL", FUTURE_BARRY_AS_FLUFL},
    {"generator_stop", 0},   {"annotations", FUTURE_ANNOTATIONS},
};

static int flag_of_feature(Job *job, const AstAlias *feature) {
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        if (str_equals_ascii(feature->name, features[i].name)) return features[i].flag;
    }
    if (same(feature->name, NAME(braces))) job_early_syntax_error(job, feature->span, "not a chance");
    job_early_syntax_error(job, feature->span, "future feature %.100U is not defined", feature->name);
}

void future_read(Job *job) {
    const AstMod *root = job->tree->root;
    if (root->kind != AST_MODULE && root->kind != AST_INTERACTIVE) return;
    const AstStmtList *body = root->module.body;
    for (size_t i = is_empty(docstring_of(body)) ? 0 : 1; i < body->count; i++) {
        const AstStmt *statement = body->items[i];
        if (statement->kind != AST_IMPORT_FROM || !same(statement->import_from.module, NAME(__future__))) return;
        AST_EACH(feature, statement->import_from.names) job->options->flags |= flag_of_feature(job, feature);
        job->last_future = statement->span;
    }
}
