// Exception instances. The classes are in exception/classes.h, and raising is in error.h.
// Every Value field here may be empty, which Python code sees as None; `args` alone is always set.
#pragma once
#include "object/error.h"

typedef struct {
    Object header;
    Value dict, args, notes, traceback, context, cause;
    bool suppress_context;
} Exception;
PUBLIC_OFFSET(Exception, args, 24);
PUBLIC_OFFSET(Exception, traceback, 40);
PUBLIC_SIZE(Exception, 72);

typedef struct {
    Exception base;
    Value value;
} StopIteration;

typedef struct {
    Exception base;
    Value code;
} SystemExit;

typedef struct {
    Exception base;
    Value name;
} NameError;

typedef struct {
    Exception base;
    Value object, name;
} AttributeError;

typedef struct {
    Exception base;
    Value message, name, path, name_from;
} ImportError;

typedef struct {
    Exception base;
    Value message, filename, line, offset, end_line, end_offset, text, print_file_and_line;
} SyntaxError;

typedef struct {
    Exception base;
    Value number, description, filename, second_filename;
    ssize_t written;  // BlockingIOError.characters_written, or -1.
} OSError;

// Of UnicodeEncodeError, UnicodeDecodeError and UnicodeTranslateError. Python code may store anything in the fields.
typedef struct {
    Exception base;
    Value encoding, object;
    ssize_t start, end;
    Value reason;
} UnicodeError;

typedef struct {
    Exception base;
    Value message, exceptions;  // A str and a tuple, never empty.
} ExceptionGroup;
ALWAYS_INLINE bool is_exception_group(Value v) { return is_instance_of(v, &base_exception_group_type); }

typedef struct {
    Object header;
    Value next, frame;
    int byte_offset;
    int line;  // -1 until it has been worked out.
} Traceback;
PUBLIC_SIZE(Traceback, 40);

extern Type traceback_type;  // Defined by the interpreter, whose frames it describes.

ALWAYS_INLINE bool is_exception(Value v) { return has_type_flag(v, TYPE_EXCEPTION_SUBCLASS); }
ALWAYS_INLINE bool is_exception_class(Value v) { return is_type(v) && (as_type(v)->flags & TYPE_EXCEPTION_SUBCLASS); }
ALWAYS_INLINE Exception *as_exception(Value v) { return AS(Exception, v); }

// type(*arguments), checked to be an exception. Built-in classes are made without a generic call.
Value exception_new(Thread *t, Type *type, const Value *arguments, size_t count);
// Whether `exception`, an instance or a class, is caught by a class or by nested tuples of them. Runs no Python code.
bool exception_matches(Value exception, Value classes);
// Makes `context` (borrowed) the context of `exception`, first cutting any link that would close a cycle.
void exception_set_context(Value exception, Value context);
// What `raise ... from cause` does; `cause` is borrowed, and may be None.
void exception_set_cause(Value exception, Value cause);
// Appends the str `note` to __notes__.
Value exception_add_note(Thread *t, Value exception, Value note);
// Enters every built-in exception class in `dict` under its name, with ExceptionGroup and OSError's aliases.
Value exceptions_add_classes(Thread *t, Value dict);

// Raises StopIteration(value), or StopIteration() for None.
Value raise_stop_iteration(Thread *t, Value value);
// raise_os_error, for any class.
COLD Value raise_errno_as(Thread *t, Type *type, Value filename, Value second_filename);
// Raises a NameError, or a subclass, that knows its `name`. `format` takes that name as its one %U.
COLD Value raise_name_error(Thread *t, Type *type, const char *format, Value name);
// Raises an ImportError, or a subclass. `name`, `path` and `name_from` may be VALUE_EMPTY.
COLD Value raise_import_error(Thread *t, Type *type, Value message, Value name, Value path, Value name_from);

// The class ExceptionGroup, borrowed.
Value exception_group_class(Thread *t);
// For `except* classes`: the part of `exception` that matches, as a group, and the rest. Both are owned, or None.
Value exception_group_match(Thread *t, Value exception, Value classes, Value *match, Value *rest);
// What a `try` with `except*` clauses raises in the end, or None: `raised` lists what each clause raised
// or left over, or None for it, and `original` is what the statement caught.
Value exception_group_prepare_reraise(Thread *t, Value original, Value raised);
