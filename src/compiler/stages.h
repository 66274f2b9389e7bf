// The stages of compilation that work on the tree alone. The later ones are in scope.h, codegen/ and flow/.
#pragma once
#include "compiler/job.h"

// Adds the features that the tree's future statements ask for to the job's flags.
void future_read(Job *job);

// Replaces operations on constants with their results, throughout the tree.
void fold_constants(Job *job);
// Rewrites `"%s" % (x,)` as an f-string, if the format allows. `node` is such a `%` of a str and a tuple display.
void fold_percent_format(Job *job, AstExpr *node);

// The source text of an annotation, as `from __future__ import annotations` stores it.
Value unparse_annotation(Job *job, const AstExpr *annotation);
