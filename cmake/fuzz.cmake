# --with-fuzzer: the core with libFuzzer's counters, and the program that feeds it tools/fuzz/targets.py.

add_executable(fuzzer tools/fuzz/fuzzer.c)
target_link_libraries(fuzzer PRIVATE core frozen_modules)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
add_dependencies(fuzzer library)

if(NOT IMUGI_FUZZ)
    # Other builds declare it only so that the linter knows how it is compiled.
    set_target_properties(fuzzer PROPERTIES EXCLUDE_FROM_ALL ON)
    return()
endif()
if(NOT CMAKE_C_COMPILER_ID STREQUAL "Clang")
    message(FATAL_ERROR "--with-fuzzer needs Clang: ./configure --with-fuzzer CC=clang")
endif()

# What every input runs through says nothing about any one of them, and counting it would halve the speed.
set(counted_sources ${core_sources} ${generated_sources})
list(FILTER counted_sources EXCLUDE REGEX "/src/(vm|jit|runtime|capi|cli|object/(heap|collector|type|dict|native))/")
list(FILTER counted_sources EXCLUDE REGEX "/src/(base/.*|modules/stress\\.c)$")  # The generators share src/base.
set_property(SOURCE ${counted_sources} APPEND PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
