# The binary finds its library relative to itself, so the build folder's layout is installed whole, under
# PREFIX/lib/imugi, and PREFIX/bin holds a link to it.

set(CMAKE_INSTALL_MESSAGE NEVER)
install(TARGETS imugi DESTINATION lib/imugi)
install(FILES "${CMAKE_BINARY_DIR}/libimugi.so" DESTINATION lib/imugi OPTIONAL)
install(DIRECTORY "${LIBRARY}" DESTINATION lib/imugi/lib USE_SOURCE_PERMISSIONS)
install(DIRECTORY "${CMAKE_BINARY_DIR}/include" DESTINATION lib/imugi)
install(CODE [[
    set(prefix "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
    file(MAKE_DIRECTORY "${prefix}/bin")
    file(CREATE_LINK ../lib/imugi/imugi "${prefix}/bin/imugi" SYMBOLIC)
]])
