// Code generation: from the tree and its scopes to code objects.
#pragma once
#include "compiler/scope.h"

// The code object for the job's tree, which the job keeps alive.
Value generate_module(Job *job, const Scopes *scopes);
