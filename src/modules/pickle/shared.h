// The module _pickle: what pickling (writer.h) and unpickling (reader.h) share.
#pragma once
#include "modules/pickle/format.h"
#include "object/attribute.h"
#include "object/buffer_view.h"
#include "object/bytes.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str.h"
#include "object/upcalls.h"

extern Type *pickling_error, *unpickling_error;
extern Type pickler_type, unpickler_type, pickle_buffer_type;

// copyreg's dicts, which are never replaced.
typedef struct {
    Value reducers, extension_codes, extension_names, extension_cache;
} Registries;
extern Registries pickle_registries;

// names.c

// Whether it is a tuple of two strs, as the tables give a module and a name.
bool is_global_name(Value v);
// A list of the parts of a qualified name. A local one raises AttributeError; `owner` is for that message.
Value qualified_name_split(Thread *t, Value name, Value owner);
// What the attributes named by `path` lead to from `root`; or VALUE_EMPTY.
Value path_follow(Thread *t, Value root, Value path);
// The name of the module in which `path` leads to `object`.
Value module_name_of(Thread *t, Value object, Value path);
// Replaces two owned strs with what Python 2 called that global, or the other way round.
Value rename_global(Thread *t, Value *module, Value *name, bool is_for_python_2);

// buffer.c

// What a PickleBuffer shows; or NULL, with an exception raised, if it has been released.
const BufferView *pickle_buffer_view(Thread *t, Value self);

// hooks.c

// Sets the field that holds an optional callable, called `name`.
Value hook_set(Thread *t, Value *field, Value value, const char *name);
// The field's value; or AttributeError, if it is not set.
Value hook_get(Thread *t, Value field, Value name);

// The object behind the `memo` attribute, which shows the memo of its owner.
typedef struct {
    Value (*copy)(Thread *t, Value owner);  // As a dict.
    void (*clear)(Value owner);
} MemoAccess;
extern Type pickler_memo_type, unpickler_memo_type;
Value memo_proxy_new(Thread *t, Type *type, Value owner, const MemoAccess *access);
// The dict that assigning `value` to the `memo` attribute stands for.
Value memo_assigned(Thread *t, Type *proxy_type, Value value);

// pickler.c and unpickler.c: the module's functions

Value pickle_dump(Thread *t, Value module, const Arg *args);
Value pickle_dumps(Thread *t, Value module, const Arg *args);
Value pickle_load(Thread *t, Value module, const Arg *args);
Value pickle_loads(Thread *t, Value module, const Arg *args);

#define PICKLER_OPTIONS "fix_imports: bool = True, buffer_callback=None"
#define UNPICKLER_OPTIONS "fix_imports: bool = True, encoding: str = 'ASCII', errors: str = 'strict', buffers=()"
