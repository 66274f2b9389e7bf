# Generators: C programs under tools/ that write part of Imugi's source into the build folder.

add_custom_target(generate)

# The generators' own copy of src/base, free of sanitizers and profiling.
file(GLOB base_sources CONFIGURE_DEPENDS src/base/*.c)
add_library(tool_base STATIC ${base_sources})
target_compile_options(tool_base PRIVATE -O1)

# add_generator(NAME OUTPUTS file... [MODULES file...] [ARGUMENTS argument...] [DEPENDS file...])
#
# Builds the C files beside the calling list, with src/base, and runs the program with ARGUMENTS whenever it or one of
# DEPENDS changes. It must write OUTPUTS and MODULES into its working folder. OUTPUTS go on to generated/, where the .c
# files among them become part of the core; MODULES go into the standard library. A file whose content is unchanged
# keeps its date, so nothing is recompiled for it.
function(add_generator name)
    cmake_parse_arguments(PARSE_ARGV 1 given "" "" "OUTPUTS;MODULES;ARGUMENTS;DEPENDS")

    file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/*.c")
    add_executable(${name} ${sources})
    target_compile_options(${name} PRIVATE -O1)
    target_link_libraries(${name} PRIVATE tool_base m)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/tools")

    set(scratch "${CMAKE_BINARY_DIR}/tools/${name}.output")
    file(MAKE_DIRECTORY "${scratch}")
    list(TRANSFORM given_OUTPUTS PREPEND "${GENERATED}/" OUTPUT_VARIABLE outputs)
    list(TRANSFORM given_MODULES PREPEND "${LIBRARY}/" OUTPUT_VARIABLE modules)
    set(deliver COMMAND "${CMAKE_COMMAND}" -E copy_if_different ${given_OUTPUTS} "${GENERATED}")
    if(modules)
        list(APPEND deliver COMMAND "${CMAKE_COMMAND}" -E copy_if_different ${given_MODULES} "${LIBRARY}")
        list(APPEND given_DEPENDS "${LIBRARY_ORIGIN}")
    endif()

    add_custom_command(
        OUTPUT ${outputs} ${modules}
        COMMAND ${name} ${given_ARGUMENTS}
        ${deliver}
        DEPENDS ${name} ${given_DEPENDS}
        WORKING_DIRECTORY "${scratch}"
        COMMENT "Running ${name}"
        VERBATIM)
    add_custom_target(generate_${name} DEPENDS ${outputs} ${modules})
    add_dependencies(generate generate_${name})

    list(FILTER outputs INCLUDE REGEX "\\.c$")
    set_property(GLOBAL APPEND PROPERTY IMUGI_GENERATED_SOURCES ${outputs})
endfunction()
