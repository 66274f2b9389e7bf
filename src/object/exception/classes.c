// The exception classes that differ from their bases in name alone, and the entry of all classes into `builtins`.
#include "object/dict.h"
#include "object/exception/definition.h"

PLAIN_EXCEPTION_CLASS(generator_exit_type, "GeneratorExit", base_exception_type,
                      "Thrown into a generator or coroutine to close it.");
PLAIN_EXCEPTION_CLASS(keyboard_interrupt_type, "KeyboardInterrupt", base_exception_type,
                      "The user pressed the interrupt key.");
PLAIN_EXCEPTION_CLASS(exception_type, "Exception", base_exception_type,
                      "The base of all exceptions that do not ask the program to exit.");
PLAIN_EXCEPTION_CLASS(arithmetic_error_type, "ArithmeticError", exception_type, "The base of errors in arithmetic.");
PLAIN_EXCEPTION_CLASS(floating_point_error_type, "FloatingPointError", arithmetic_error_type,
                      "An operation on floats failed.");
PLAIN_EXCEPTION_CLASS(overflow_error_type, "OverflowError", arithmetic_error_type,
                      "A result is too large for its type.");
PLAIN_EXCEPTION_CLASS(zero_division_error_type, "ZeroDivisionError", arithmetic_error_type,
                      "The divisor of a division or a remainder is zero.");
PLAIN_EXCEPTION_CLASS(assertion_error_type, "AssertionError", exception_type,
                      "An assert statement found its condition false.");
PLAIN_EXCEPTION_CLASS(buffer_error_type, "BufferError", exception_type, "An operation cannot be done to a buffer.");
PLAIN_EXCEPTION_CLASS(eof_error_type, "EOFError", exception_type, "The input ended before anything could be read.");
PLAIN_EXCEPTION_CLASS(lookup_error_type, "LookupError", exception_type,
                      "The base of errors that mean an index or a key is not there.");
PLAIN_EXCEPTION_CLASS(index_error_type, "IndexError", lookup_error_type, "An index is outside its sequence.");
PLAIN_EXCEPTION_CLASS(memory_error_type, "MemoryError", exception_type, "There is not enough memory.");
PLAIN_EXCEPTION_CLASS(reference_error_type, "ReferenceError", exception_type,
                      "A weak proxy was used after its referent died.");
PLAIN_EXCEPTION_CLASS(runtime_error_type, "RuntimeError", exception_type, "An error that fits no other class.");
PLAIN_EXCEPTION_CLASS(not_implemented_error_type, "NotImplementedError", runtime_error_type,
                      "A method has been left for a subclass to write.");
PLAIN_EXCEPTION_CLASS(recursion_error_type, "RecursionError", runtime_error_type, "Calls have nested too deeply.");
PLAIN_EXCEPTION_CLASS(stop_async_iteration_type, "StopAsyncIteration", exception_type,
                      "An asynchronous iterator has no more items.");
PLAIN_EXCEPTION_CLASS(system_error_type, "SystemError", exception_type, "The interpreter found a fault in itself.");
PLAIN_EXCEPTION_CLASS(type_error_type, "TypeError", exception_type, "A value is of the wrong type.");
PLAIN_EXCEPTION_CLASS(value_error_type, "ValueError", exception_type, "A value is of the right type, but unsuitable.");
PLAIN_EXCEPTION_CLASS(unicode_error_type, "UnicodeError", value_error_type,
                      "Text could not be encoded, decoded or translated.");
PLAIN_EXCEPTION_CLASS(warning_type, "Warning", exception_type, "The base of all categories of warning.");
PLAIN_EXCEPTION_CLASS(bytes_warning_type, "BytesWarning", warning_type,
                      "Warns that bytes were compared with a str or turned into one.");
PLAIN_EXCEPTION_CLASS(deprecation_warning_type, "DeprecationWarning", warning_type,
                      "Warns programmers that a feature will be removed.");
PLAIN_EXCEPTION_CLASS(encoding_warning_type, "EncodingWarning", warning_type,
                      "Warns that the locale's encoding was used by default.");
PLAIN_EXCEPTION_CLASS(future_warning_type, "FutureWarning", warning_type,
                      "Warns a program's users that its behaviour will change.");
PLAIN_EXCEPTION_CLASS(import_warning_type, "ImportWarning", warning_type,
                      "Warns of a likely mistake in importing a module.");
PLAIN_EXCEPTION_CLASS(pending_deprecation_warning_type, "PendingDeprecationWarning", warning_type,
                      "Warns that a feature will be deprecated later.");
PLAIN_EXCEPTION_CLASS(resource_warning_type, "ResourceWarning", warning_type,
                      "Warns that a resource, such as a file, was not closed.");
PLAIN_EXCEPTION_CLASS(runtime_warning_type, "RuntimeWarning", warning_type, "Warns of doubtful behaviour at run time.");
PLAIN_EXCEPTION_CLASS(syntax_warning_type, "SyntaxWarning", warning_type, "Warns of doubtful syntax.");
PLAIN_EXCEPTION_CLASS(unicode_warning_type, "UnicodeWarning", warning_type, "Warns of a likely mistake with Unicode.");
PLAIN_EXCEPTION_CLASS(user_warning_type, "UserWarning", warning_type, "The category of a warning that names no other.");

#define CLASS_ADDRESS(variable) &variable,

Value exceptions_add_classes(Thread *t, Value dict) {
    static Type *const classes[] = {EXCEPTION_CLASSES(CLASS_ADDRESS)};
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        TRY(dict_set_owned(t, dict, classes[i]->name, retain(value_of(classes[i]))));
    }
    TRY(dict_set(t, dict, NAME(ExceptionGroup), TRY(exception_group_class(t))));
    TRY(dict_set(t, dict, NAME(EnvironmentError), value_of(&os_error_type)));
    return dict_set(t, dict, NAME(IOError), value_of(&os_error_type));
}
