# The two files that sysconfig points other projects' builds at: pyconfig.h and a Makefile of variables.

set(config_header "${CMAKE_BINARY_DIR}/include/python3.12/pyconfig.h")
add_custom_command(
    OUTPUT "${config_header}"
    COMMAND "${CMAKE_COMMAND}" -E copy "${CMAKE_SOURCE_DIR}/src/capi/pyconfig.h" "${config_header}"
    DEPENDS src/capi/pyconfig.h "${LIBRARY_ORIGIN}"
    COMMENT "Copying pyconfig.h"
    VERBATIM)

# As with the library's bytecode, a change to the grammar may keep this from running, and must not fail the build.
file(GLOB sysconfig_data lib/_sysconfigdata*.py)
add_custom_command(
    OUTPUT lib/makefile.stamp
    COMMAND imugi -I -S -B "${CMAKE_SOURCE_DIR}/tools/setup/write_makefile.py" || true
    COMMAND touch lib/makefile.stamp
    DEPENDS tools/setup/write_makefile.py ${sysconfig_data} "${LIBRARY_ORIGIN}"
    COMMENT "Writing sysconfig's Makefile"
    VERBATIM)

add_custom_target(sysconfig ALL DEPENDS "${config_header}" lib/makefile.stamp)
# For the linter, which needs no interpreter.
add_custom_target(sysconfig_header DEPENDS "${config_header}")
