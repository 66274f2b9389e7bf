// Telling extensions of changes to dicts, types, functions and code. An extension asks through src/capi/, which fills
// in these functions; until then each is NULL.
//
// A dict that reports has MARK_WATCHED and never a layout of zero, so its changes take the slow path that namespaces
// take, and other dicts test for nothing more.
#pragma once
#include "object/heap.h"

// These have their public numbers.
typedef enum {
    DICT_ADDED,     // With the key and the value.
    DICT_MODIFIED,  // The same.
    DICT_DELETED,   // With the key.
    DICT_CLONED,    // It is empty, and gains all the items of the dict that is given as the key.
    DICT_CLEARED,
    DICT_DESTROYED,
} DictEvent;

typedef enum {
    FUNCTION_CREATED,
    FUNCTION_DESTROYED,
    FUNCTION_CODE_MODIFIED,
    FUNCTION_DEFAULTS_MODIFIED,
    FUNCTION_KEYWORD_DEFAULTS_MODIFIED,
} FunctionEvent;

// None of them raises, and all keep the pending exception. What an event lacks is VALUE_EMPTY.
typedef struct {
    void (*dict)(DictEvent event, Value dict, Value key, Value value);
    void (*function)(FunctionEvent event, Value function, Value value);
    void (*code_created)(Value code);
    void (*type)(Type *type);  // It and its subclasses are about to lose their versions.
    bool (*hears_of_class)(const Type *type);
} Reports;
extern Reports reports;

ALWAYS_INLINE bool dict_reports(Value dict) { return prefix_of(as_object(dict))->marks & MARK_WATCHED; }

// Whether every store to the class must end its version, even one that no cache would notice.
ALWAYS_INLINE bool class_reports(const Type *type) {
    return UNLIKELY(reports.hears_of_class) && reports.hears_of_class(type);
}
