# Compiler flags. Those added globally hold for the generators too; `interpreter_flags` adds what only Imugi needs.

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(CCACHE ccache)
if(CCACHE)
    # Relative paths and an unhashed working folder let separate checkouts share their hits.
    set(CMAKE_C_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${CMAKE_SOURCE_DIR}" CCACHE_NOHASHDIR=1 "${CCACHE}")
endif()

include_directories(src "${GENERATED}")
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-std=gnu11 -pipe -g1 -fno-strict-aliasing -Wall -Wextra -Werror=implicit-function-declaration)
# Native functions share fixed signatures, and their tables leave trailing fields out.
add_compile_options(-Wno-unused-parameter -Wno-missing-field-initializers)
# Float results are the same on every CPU only without fused multiply-add.
add_compile_options(-ffp-contract=off -fno-math-errno)
# Built-in types are static data: at a fixed address they need no relocation at start-up.
add_compile_options(-fvisibility=hidden -fno-pie)
add_link_options(-no-pie)

add_library(interpreter_flags INTERFACE)

if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    # GCC would clear a new function or frame with `rep stos`, which takes longer to start than memset does to finish.
    target_compile_options(interpreter_flags INTERFACE -mstringop-strategy=libcall)
endif()

if(IMUGI_SANITIZE)
    # At -O1, GCC takes minutes over the interpreter's loop with its checks.
    target_compile_options(interpreter_flags INTERFACE -Og -fno-omit-frame-pointer)
elseif(IMUGI_DEBUG)
    target_compile_options(interpreter_flags INTERFACE -O1 -fno-omit-frame-pointer)
else()
    target_compile_options(interpreter_flags INTERFACE -O2)
endif()

if(IMUGI_DEBUG)
    target_compile_definitions(interpreter_flags INTERFACE IMUGI_DEBUG)
    # So that src/modules/stress.c can make them fail.
    target_link_options(interpreter_flags INTERFACE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray)
else()
    target_compile_definitions(interpreter_flags INTERFACE NDEBUG)
endif()

if(IMUGI_SANITIZE)
    set(sanitizer_flags -fsanitize=address,undefined -fno-sanitize-recover=all)
    if(CMAKE_C_COMPILER_ID STREQUAL "Clang")
        # Clang's check also refuses NULL + 0, which is the end of every empty vector.
        list(APPEND sanitizer_flags -fno-sanitize=pointer-overflow)
    endif()
    target_compile_definitions(interpreter_flags INTERFACE IMUGI_SANITIZE)
    target_compile_options(interpreter_flags INTERFACE ${sanitizer_flags})
    target_link_options(interpreter_flags INTERFACE ${sanitizer_flags})
endif()

if(IMUGI_COMPUTED_GOTOS)
    target_compile_definitions(interpreter_flags INTERFACE IMUGI_COMPUTED_GOTOS)
endif()

separate_arguments(extra_flags UNIX_COMMAND "${IMUGI_EXTRA_FLAGS}")
target_compile_options(interpreter_flags INTERFACE ${extra_flags})
target_link_options(interpreter_flags INTERFACE ${extra_flags})
