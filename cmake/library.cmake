# The standard library in the build folder: the copy that tools/setup/library.sh brought, with lib/ laid over it.

set(LIBRARY "${CMAKE_BINARY_DIR}/lib/python3.12")
set(LIBRARY_ORIGIN "${CMAKE_BINARY_DIR}/lib/origin.txt")  # Rewritten whenever the copy is replaced.

# Imugi reports the patch level of the library that it runs.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${LIBRARY_ORIGIN}")
file(STRINGS "${LIBRARY_ORIGIN}" origin LIMIT_COUNT 1)
string(REGEX REPLACE "^3\\.12\\.([0-9]+) .*" "\\1" LIBRARY_PATCH_LEVEL "${origin}")
configure_file(cmake/build_config.h.in "${GENERATED}/build_config.h")

file(GLOB_RECURSE own_modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_SOURCE_DIR}/lib" lib/*.py lib/*.html lib/*.css lib/*.js)
set(laid_modules)
foreach(module IN LISTS own_modules)
    add_custom_command(
        OUTPUT "${LIBRARY}/${module}"
        COMMAND "${CMAKE_COMMAND}" -E copy "${CMAKE_SOURCE_DIR}/lib/${module}" "${LIBRARY}/${module}"
        DEPENDS "lib/${module}" "${LIBRARY_ORIGIN}"
        COMMENT "Copying lib/${module}"
        VERBATIM)
    list(APPEND laid_modules "${LIBRARY}/${module}")
endforeach()

# A .pyc file is checked against its source alone, so the build drops those that an older compiler wrote.
file(GLOB_RECURSE compiler_sources CONFIGURE_DEPENDS grammar/* tools/pegen/* src/syntax/* src/compiler/* src/*marshal*)
add_custom_command(
    OUTPUT lib/compiler.stamp
    COMMAND find "${LIBRARY}" -name __pycache__ -prune -exec rm -r {} +
    COMMAND touch lib/compiler.stamp
    DEPENDS ${compiler_sources}
    COMMENT "Dropping the library's stale bytecode"
    VERBATIM)

add_custom_target(library ALL DEPENDS ${laid_modules} lib/compiler.stamp)

# Writes the library's .pyc files, for users who cannot or will not write there. A rebuilt interpreter alone does not
# bring this about again. A module that does not compile, as after a change to the grammar, is left to fail on import.
function(precompile_library interpreter)
    add_custom_command(
        OUTPUT lib/bytecode.stamp
        COMMAND ${interpreter} -I -m compileall -qq "${LIBRARY}" || true
        COMMAND touch lib/bytecode.stamp
        DEPENDS lib/compiler.stamp ${laid_modules} "${LIBRARY_ORIGIN}"
        COMMENT "Compiling the library"
        VERBATIM)
    add_custom_target(bytecode ALL DEPENDS lib/bytecode.stamp)
endfunction()
