// The built-in exception classes, each listed after its base: ValueError is `value_error_type`.
// ExceptionGroup has two bases, so it is made at run time; see exception_group_class.
#pragma once
#include "object/value.h"

#define EXCEPTION_CLASSES(X)            \
    X(base_exception_type)              \
    X(base_exception_group_type)        \
    X(generator_exit_type)              \
    X(keyboard_interrupt_type)          \
    X(system_exit_type)                 \
    X(exception_type)                   \
    X(arithmetic_error_type)            \
    X(floating_point_error_type)        \
    X(overflow_error_type)              \
    X(zero_division_error_type)         \
    X(assertion_error_type)             \
    X(attribute_error_type)             \
    X(buffer_error_type)                \
    X(eof_error_type)                   \
    X(import_error_type)                \
    X(module_not_found_error_type)      \
    X(lookup_error_type)                \
    X(index_error_type)                 \
    X(key_error_type)                   \
    X(memory_error_type)                \
    X(name_error_type)                  \
    X(unbound_local_error_type)         \
    X(os_error_type)                    \
    X(blocking_io_error_type)           \
    X(child_process_error_type)         \
    X(connection_error_type)            \
    X(broken_pipe_error_type)           \
    X(connection_aborted_error_type)    \
    X(connection_refused_error_type)    \
    X(connection_reset_error_type)      \
    X(file_exists_error_type)           \
    X(file_not_found_error_type)        \
    X(interrupted_error_type)           \
    X(is_a_directory_error_type)        \
    X(not_a_directory_error_type)       \
    X(permission_error_type)            \
    X(process_lookup_error_type)        \
    X(timeout_error_type)               \
    X(reference_error_type)             \
    X(runtime_error_type)               \
    X(not_implemented_error_type)       \
    X(recursion_error_type)             \
    X(stop_async_iteration_type)        \
    X(stop_iteration_type)              \
    X(syntax_error_type)                \
    X(indentation_error_type)           \
    X(tab_error_type)                   \
    X(system_error_type)                \
    X(type_error_type)                  \
    X(value_error_type)                 \
    X(unicode_error_type)               \
    X(unicode_decode_error_type)        \
    X(unicode_encode_error_type)        \
    X(unicode_translate_error_type)     \
    X(warning_type)                     \
    X(bytes_warning_type)               \
    X(deprecation_warning_type)         \
    X(encoding_warning_type)            \
    X(future_warning_type)              \
    X(import_warning_type)              \
    X(pending_deprecation_warning_type) \
    X(resource_warning_type)            \
    X(runtime_warning_type)             \
    X(syntax_warning_type)              \
    X(unicode_warning_type)             \
    X(user_warning_type)

#define DECLARE_EXCEPTION_CLASS(variable) extern Type variable;
EXCEPTION_CLASSES(DECLARE_EXCEPTION_CLASS)
#undef DECLARE_EXCEPTION_CLASS
