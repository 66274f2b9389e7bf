// The built-in functions, a table for each subject.
#pragma once
#include "object/native.h"

extern const Method builtin_class_functions[];       // classes.c
extern const Method builtin_console_functions[];     // console.c
extern const Method builtin_evaluation_functions[];  // evaluation.c
extern const Method builtin_iteration_functions[];   // iteration.c
