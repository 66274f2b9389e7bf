# --enable-optimizations. A second copy of the core, which counts what it does, runs the programs in bench/. The real
# one is then compiled with those counts, and optimised as a whole when it is linked.

if(NOT CMAKE_C_COMPILER_ID STREQUAL "GNU")
    message(FATAL_ERROR "--enable-optimizations needs GCC: ./configure --enable-optimizations CC=gcc")
endif()

add_core(training_core)
target_compile_options(training_core PRIVATE -fprofile-generate)
target_link_options(training_core PUBLIC -fprofile-generate)
add_interpreter(imugi-training training_core)

# GCC keeps an object's counts under its dump name, and knows a static function by that name too. So both copies of a
# source must have the same one, or only its public functions would find their counts.
foreach(source IN LISTS core_sources generated_sources)
    file(RELATIVE_PATH name "${CMAKE_SOURCE_DIR}" "${source}")
    string(MAKE_C_IDENTIFIER "${name}" name)
    set_property(SOURCE "${source}" APPEND PROPERTY COMPILE_OPTIONS -dumpbase "counts/${name}")
endforeach()

# Functions are laid out in the order of their first calls. That would shuffle together the modules that different
# programs use, so those keep their own order.
set(optional_sources ${core_sources})
list(FILTER optional_sources INCLUDE REGEX "/src/modules/[^/]+/")
list(FILTER optional_sources EXCLUDE REGEX "/src/modules/(builtins|collections|functools|io|posix|sre|sys|thread|time)/")
set_property(SOURCE ${optional_sources} APPEND PROPERTY COMPILE_OPTIONS -fno-profile-reorder-functions)

# The counts that freezing left are dropped first.
file(GLOB training_programs CONFIGURE_DEPENDS bench/programs/*.py)
add_custom_command(
    OUTPUT profile.stamp
    COMMAND "${CMAKE_COMMAND}" -E rm -rf counts
    COMMAND imugi-training -BEs "${CMAKE_SOURCE_DIR}/bench/run.py" --repeats 1 > training.log
    COMMAND touch profile.stamp
    DEPENDS imugi-training ${training_programs}
    COMMENT "Training on the programs in bench/"
    VERBATIM)
add_custom_target(profile DEPENDS profile.stamp)
add_dependencies(core profile)

# With partial training, code that the programs never ran is still optimised for speed, not for size.
target_compile_options(core PRIVATE -flto -fprofile-use -fprofile-partial-training -fprofile-correction
                                    -Wno-missing-profile)
target_link_options(core PUBLIC -flto=auto)
# ccache would look for the counts elsewhere, and so could answer with an object made from older ones.
set_target_properties(core training_core PROPERTIES C_COMPILER_LAUNCHER "")
