# Builds Imugi in four steps: the generators under tools/, the core from everything under src/, a bootstrap executable
# that freezes the boot modules, and the interpreter itself. Sources are found by glob, so adding one needs no edit here.
# Run it through `make`, which first brings the standard library into the build folder.
cmake_minimum_required(VERSION 3.20)

set(IMUGI_COMPUTED_GOTOS ON)
include("${CMAKE_BINARY_DIR}/options.cmake" OPTIONAL)  # Written by ./configure.

project(Imugi VERSION 0.1 LANGUAGES C)

set(GENERATED "${CMAKE_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${GENERATED}")

include(cmake/flags.cmake)
include(cmake/library.cmake)
include(cmake/generators.cmake)

file(GLOB tool_lists CONFIGURE_DEPENDS tools/*/CMakeLists.txt)
foreach(tool_list IN LISTS tool_lists)
    include("${tool_list}")
endforeach()

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
list(REMOVE_ITEM core_sources "${CMAKE_SOURCE_DIR}/src/cli/main.c")
# What most programs never run is linked last, so that it shares no pages with what they all do.
set(rare_sources ${core_sources})
list(FILTER rare_sources INCLUDE REGEX "/src/(capi/|modules/[a-z_]+/|syntax/rules_watchful)")
list(FILTER rare_sources EXCLUDE REGEX "/src/modules/(builtins|collections|io|posix|sre|sys|thread|time)/")
list(REMOVE_ITEM core_sources ${rare_sources})
list(APPEND core_sources ${rare_sources})
get_property(generated_sources GLOBAL PROPERTY IMUGI_GENERATED_SOURCES)

# Everything but `main`, so that the bootstrap executable and the C tests share the objects.
function(add_core name)
    add_library(${name} OBJECT ${core_sources} ${generated_sources})
    add_dependencies(${name} generate)
    target_link_libraries(${name} PUBLIC interpreter_flags gmp m pthread dl)
    set(aliases "${CMAKE_SOURCE_DIR}/src/capi/aliases.ld")
    target_link_libraries(${name} PUBLIC "${aliases}")
endfunction()

function(add_interpreter name core)
    add_executable(${name} src/cli/main.c)
    target_link_libraries(${name} PRIVATE ${core} frozen_modules)
    add_dependencies(${name} library)
    set_target_properties(${name} PROPERTIES ENABLE_EXPORTS ON)
endfunction()

if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
    # These passes merge the handlers' separate dispatch jumps into one, which the branch predictor cannot follow.
    set_source_files_properties(src/vm/interpreter.c PROPERTIES COMPILE_OPTIONS "-fno-gcse;-fno-crossjumping;-fno-tree-tail-merge;-fno-tree-vectorize")
    if(IMUGI_SANITIZE)
        # Guard zones around every handler's variables would make each call from C take 18 KiB of stack.
        set_property(SOURCE src/vm/interpreter.c APPEND PROPERTY COMPILE_OPTIONS --param=asan-stack=0)
    endif()
endif()

add_core(core)
add_library(frozen_modules OBJECT "${GENERATED}/frozen_modules.c")
add_interpreter(imugi core)
if(IMUGI_OPTIMIZE)
    include(cmake/optimize.cmake)
    target_link_libraries(freeze PRIVATE training_core)
else()
    target_link_libraries(freeze PRIVATE core)
endif()

if(NOT IMUGI_DEBUG AND NOT IMUGI_SANITIZE)
    precompile_library(imugi)
endif()

file(GLOB test_sources CONFIGURE_DEPENDS tests/c/*.c)
add_executable(c_tests EXCLUDE_FROM_ALL ${test_sources})
target_link_libraries(c_tests PRIVATE core frozen_modules)

include(cmake/sysconfig.cmake)
include(cmake/embedding.cmake)
include(cmake/install.cmake)
if(IMUGI_FUZZ)
    include(cmake/fuzz.cmake)
endif()
