// All that the lower layers need from those above them. Includes point one way, so they call up only through here.
#pragma once
#include "object/value.h"

// From src/compiler/

// Reads from `data` a value for each place that is VALUE_EMPTY, up to a NULL. `held` are the objects that it names.
Value marshal_load_dormant(Thread *t, const void *data, size_t size, const Value *held, Value *const *places);

// From src/vm/

// The `call` of a Python function.
Value function_call(Thread *t, Value function, const Value *values, size_t count, Value names);
// The same, with `first` put before the arguments.
Value function_call_on(Thread *t, Value function, Value first, const Value *values, size_t count, Value names);
// Frees the register code that was translated from a code object.
struct Routine;
void routine_free(struct Routine *routine);
// The globals and builtins of the running frame, borrowed; or VALUE_EMPTY if no frame is running.
Value running_globals(Thread *t);
Value running_builtins(Thread *t);
// What super() with no arguments stands for in the running frame. Both are borrowed.
Value running_super_arguments(Thread *t, Type **type, Value *self);

// From src/runtime/

// The module of that dotted name, as `import` finds it.
Value import_module(Thread *t, const char *name);
// An attribute of that module.
Value import_attribute(Thread *t, const char *module, Value name);
// The three steps of import statements. The first honours a replaced builtins.__import__; `locals` may be VALUE_EMPTY.
Value import_name(Thread *t, Value name, Value globals, Value locals, Value from_list, Value level);
Value import_from(Thread *t, Value module, Value name);
Value import_star(Thread *t, Value module, Value locals);
// The attribute of `sys` or of `builtins`, borrowed; or VALUE_EMPTY.
Value sys_find(Value name);
Value builtins_find(Value name);
// The dict of the builtins module, borrowed.
Value builtins_namespace(void);
// Issues a warning, whose message is formatted as by raise_error. It raises if warnings are errors.
Value warn(Thread *t, Type *category, int stack_level, const char *format, ...);
// A ResourceWarning about `source`.
Value warn_resource(Thread *t, Value source, const char *format, ...);
// A warning about a place in a source file.
Value warn_at(Thread *t, Type *category, Value message, Value filename, int line);
// Hands the pending exception to sys.unraisablehook. `where` completes "Exception ignored ...", or is NULL;
// `object` may be VALUE_EMPTY.
void report_unraisable(Thread *t, const char *where, Value object);
// Raises an auditing event; see AUDIT.
Value audit_event(Thread *t, const char *event, const Value *values, size_t count);
extern bool audit_is_active;
#define AUDIT(t, event, ...) (UNLIKELY(audit_is_active) ? audit_event(t, event, VALUES(__VA_ARGS__)) : VALUE_NONE)
// The same for an event that has no arguments.
static inline Value audit_bare(Thread *t, const char *event) {
    return audit_is_active ? audit_event(t, event, NULL, 0) : VALUE_NONE;
}
// Sees to all of `pending_interrupts`: signal handlers, a turn for other threads, a collection.
Value interrupts_handle(Thread *t);
// Runs only the handlers of signals that have arrived: for long native loops, and after EINTR.
Value signals_check(Thread *t);
// Bracket a blocking call, during which no object may be touched. Both keep errno.
void global_lock_release(Thread *t);
void global_lock_acquire(Thread *t);

// From src/capi/

// The tables of C functions that extensions look for in `_datetime` and in `_greenlet`.
Value datetime_capsule(Thread *t);
Value greenlet_capsule(Thread *t);
// For ctypes: readies the binary interface, and turns a Value into an object that C can read (as a new reference, or
// NULL) and such an object into a Value (borrowed).
Value foreign_interface_open(Thread *t);
Object *foreign_object_of(Value v);
Value foreign_value_of(Object *object);
// Whether that has been done. Until then, nothing is boxed and no type is foreign.
extern bool extensions_are_loaded;
// What an exposed container must hold in place of `owned`, which it consumes even if it raises.
Value expose_stored(Value owned);
// Whether two different words are one number, which has been boxed.
bool boxes_are_identical(Value left, Value right);
// The C functions that pass an event on to a profile function and to a trace function written in Python.
extern void *const hook_relays[2];
// Fills in the public slots of a new class, and brings them up to date after a change to the entry at `offset`.
void public_slots_fill(Type *type);
void public_slots_update(Type *type, size_t offset);
// object_new and `dispose`, for a type with TYPE_FOREIGN_LAYOUT.
Value foreign_object_new(Thread *t, Type *type, size_t item_count);
void foreign_object_dispose(Object *object);
// What the type's slot for indexing a sequence gives, which may differ from its get_item; or VALUE_EMPTY if it has
// none.
Value foreign_item_at(Thread *t, Value sequence, ssize_t index);
// The static foreign type whose dict that is, or NULL.
Type *foreign_dict_owner(Value dict);
// binary_operation, for an instruction that may own its operands, which an extension may then reuse.
Value foreign_operation(Thread *t, int op, Value left, Value right, bool owns_left, bool owns_right);
// The int with limbs that `v` is a box of, or else `v`. Both are borrowed.
Value box_original(Value v);
// To be called when a box of more than two digits dies.
void box_forget(Object *box);
// member_descriptor_new, for an entry of __slots__ that must hold only what an extension can read.
struct Member;
Value foreign_slot_new(Thread *t, Type *owner, const struct Member *member);
// Calls an extension's function or method.
struct NativeTarget;
Value foreign_method_call(Thread *t, const struct NativeTarget *target, const void *definition, Value self,
                          const Value *values, size_t count, Value names);
// The same for a slot wrapper that an extension has made.
Value foreign_wrapper_call(Thread *t, const void *wrapper, Value self, const Value *values, size_t count, Value names);
// Sets the own_code of a function whose calls an extension takes over.
Value foreign_function_divert(Thread *t, Value function, Value code);
// Whether an object of a collected type with TYPE_FOREIGN_LAYOUT has a Prefix: its type may have static instances too.
bool foreign_object_is_collected(const Object *object);
// What an extension's hook opens for io.open_code; or VALUE_EMPTY if there is no hook.
Value foreign_open_code(Thread *t, Value path);
// What an extension's line editor reads from two FILEs that are terminals, as bytes; or VALUE_EMPTY if there is none.
Value foreign_edit_line(Thread *t, void *input, void *output, const char *prompt);
// The modules that a host program has added. Each table ends with a row that has no name; the second may be NULL.
const struct HostModule *host_modules(void);
const struct FrozenModule *host_frozen_modules(void);
// The two halves of importing an extension.
Value extension_create(Thread *t, Value spec, int open_flags);
Value extension_execute(Thread *t, Value module);
// For a module that an extension defined.
struct Visitor;
void foreign_module_traverse(Object *module, struct Visitor *visitor);
void foreign_module_clear(Object *module);
void foreign_module_destroy(Object *module);

// From src/cli/

// All that `main` does.
int run_command_line(int count, char **arguments);
// Its first step: adds the command line to `settings`. Asks to exit after printing the help, the version or a
// complaint.
struct Configuration;
struct Status options_parse(struct Configuration *settings, int count, char **arguments);
// Its last: runs the program that the configuration names, and shuts down.
int run_configured_program(void);
// Reads one statement from a FILE, with prompts, and runs it in __main__; VALUE_FALSE once the input has ended.
// `flags` are the compiler's, and gain the future statements that it meets.
Value prompt_run_statement(Thread *t, void *input, Value filename, int *flags);
// The same until the input ends. Raises only SystemExit.
Value prompt_run_file(Thread *t, void *input, Value filename, int *flags);
