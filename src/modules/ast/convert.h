// Syntax trees as Python objects: what compile() needs to hand one out or to take one in.
#pragma once
#include "syntax/parse.h"

// Whether `v` is an instance of ast.AST.
bool ast_is_node_object(Value v);
// The tree as instances of the `ast` module's classes.
Value ast_to_object(Thread *t, const Ast *tree);
// Sets `tree->root` from such instances, checking that they make a tree which the parser could have given
// in this mode. The tree must be freed whether or not this raises.
Value ast_from_object(Thread *t, Ast *tree, Value object, ParseMode mode);
