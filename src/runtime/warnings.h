// Warnings: choosing, by the filters, what becomes of one. Once the `warnings` module is imported, its attributes
// take the place of the state here, and it shows the warnings. The calls for native code are in object/upcalls.h.
#pragma once
#include "object/value.h"

typedef struct {
    Value filters, once_registry, default_action;
    ssize_t filters_version;  // Registries that were filled under another version are void.
} WarningState;
extern WarningState warning_state;

// Everything here is borrowed.
typedef struct {
    Value message;  // A Warning, or what to make one from.
    Value category;
    Value filename;
    int line;
    Value module;    // VALUE_EMPTY to derive it from the file name.
    Value registry;  // A dict of what has been shown there, or None.
    Value source;    // The object that a ResourceWarning is about, or None.
} Warning;

Value warnings_initialize(Thread *t);

// warnings.warn_explicit.
Value warning_issue(Thread *t, const Warning *warning);
// warnings.warn: fills in the place from the frame `stack_level` up. `skipped_prefixes` is a tuple of strs.
Value warning_issue_from_stack(Thread *t, Warning warning, ssize_t stack_level, Value skipped_prefixes);
