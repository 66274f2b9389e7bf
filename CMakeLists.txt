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
# Code is linked in order of how many programs run it, so that what they do not run shares no pages with what they do.
function(link_later pattern)
    set(later ${core_sources})
    list(FILTER later INCLUDE REGEX "/src/(${pattern})")
    list(REMOVE_ITEM core_sources ${later})
    set(core_sources ${core_sources} ${later} PARENT_SCOPE)
endfunction()
link_later("jit/|modules/(ast|binascii|collections|compression|datetime|digest|functools|itertools|json|math)/")
link_later("modules/(operator|select|sre|struct)/")
link_later("modules/(array|asyncio|csv|decimal|element_tree|expat|pickle|socket|tls|zoneinfo)/")
link_later("capi/|syntax/rules_watchful|modules/(cjk|ctypes|curses|dbm|greenlet|inspection|readline|sqlite)/")
# Each of these is a group of static types, which are left untouched until a module of the group is imported; see
# STATIC_TYPE. No code outside a group may use its types, except src/capi/.
set(type_groups array asyncio cjk compression csv ctypes curses datetime|zoneinfo dbm decimal digest element_tree|expat
                greenlet itertools json operator pickle select socket|tls sqlite struct)
set(group_number 0)
foreach(folders IN LISTS type_groups)
    set(members ${core_sources})
    list(FILTER members INCLUDE REGEX "/src/modules/(${folders})/")
    math(EXPR group_number "${group_number} + 1")
    set_property(SOURCE ${members} APPEND PROPERTY COMPILE_DEFINITIONS TYPE_GROUP=${group_number})
endforeach()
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
include(cmake/fuzz.cmake)
