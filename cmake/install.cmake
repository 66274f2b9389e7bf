# The binary finds its library relative to itself, so the build folder's layout is installed whole, under
# PREFIX/lib/imugi, and every link and path in it is relative. Outside that folder nothing is named `python`.

set(HOME_FOLDER lib/imugi)
set(CMAKE_INSTALL_MESSAGE NEVER)

# bin/, the folder that a user may put on PATH. pip adds its scripts there too.
configure_file(tools/package/python3-config bin/python3.12-config COPYONLY)
file(CREATE_LINK python3.12-config "${CMAKE_BINARY_DIR}/bin/python3-config" SYMBOLIC)
set(commands bin/python3.12-config bin/python3-config)
foreach(name python python3 python3.12)
    file(CREATE_LINK ../imugi "${CMAKE_BINARY_DIR}/bin/${name}" SYMBOLIC)
    list(APPEND commands bin/${name})
endforeach()
list(TRANSFORM commands PREPEND "${CMAKE_BINARY_DIR}/")

# add_pkg_config(NAME VERSION LIBRARIES WAY_HOME DESTINATION), where WAY_HOME leads from DESTINATION to HOME_FOLDER.
function(add_pkg_config name version libraries way_home destination)
    configure_file(tools/package/pkg-config.in pkgconfig/${name}.pc @ONLY)
    install(FILES "${CMAKE_BINARY_DIR}/pkgconfig/${name}.pc" DESTINATION ${destination})
endfunction()
add_pkg_config(imugi ${PROJECT_VERSION} "" ../imugi lib/pkgconfig)
add_pkg_config(imugi-embed ${PROJECT_VERSION} [[-L${prefix} -Wl,-rpath,${prefix} -limugi]] ../imugi lib/pkgconfig)
add_pkg_config(python3 3.12 "" ../.. ${HOME_FOLDER}/lib/pkgconfig)
add_pkg_config(python-3.12 3.12 "" ../.. ${HOME_FOLDER}/lib/pkgconfig)

install(TARGETS imugi DESTINATION ${HOME_FOLDER})
install(FILES "${CMAKE_BINARY_DIR}/libimugi.so" DESTINATION ${HOME_FOLDER} OPTIONAL)
install(PROGRAMS ${commands} DESTINATION ${HOME_FOLDER}/bin)
install(DIRECTORY "${LIBRARY}" DESTINATION ${HOME_FOLDER}/lib PATTERN __pycache__ EXCLUDE REGEX "/site-packages/." EXCLUDE)
install(DIRECTORY "${CMAKE_BINARY_DIR}/include" DESTINATION ${HOME_FOLDER})
install(FILES docs/imugi.1 DESTINATION share/man/man1)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md DESTINATION share/doc/imugi)
install(DIRECTORY docs DESTINATION share/doc/imugi PATTERN *.1 EXCLUDE)
install(CODE "execute_process(COMMAND [[${CMAKE_SOURCE_DIR}/tools/package/finish.sh]] \"\${CMAKE_INSTALL_PREFIX}\"
                              COMMAND_ERROR_IS_FATAL ANY)")
