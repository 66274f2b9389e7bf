# libimugi, for programs that embed Imugi. A shared library needs position-independent code, which is slower to start
# and to run, so it has its own copy of the core and is built only on request.

add_core(shared_core)
add_library(libimugi SHARED "${GENERATED}/frozen_modules.c")
target_link_libraries(libimugi PRIVATE shared_core)
target_compile_options(shared_core PUBLIC -fPIC)
# The executable's options would make the linker build a program.
set_target_properties(libimugi PROPERTIES PREFIX "" LINK_OPTIONS "")
add_dependencies(libimugi imugi)
configure_file(src/cli/imugi.h include/imugi.h COPYONLY)

# The example, which the tests run. It takes the executable's own objects, so that they need no second build.
add_executable(embedding_example examples/embedding/host.c)
target_include_directories(embedding_example PRIVATE "${CMAKE_BINARY_DIR}/include")
target_link_libraries(embedding_example PRIVATE core frozen_modules)

# A host that knows only 3.12's own interface, for the tests.
add_executable(interface_host tests/python/capi/extensions/host.c)
target_include_directories(interface_host SYSTEM PRIVATE "${CMAKE_BINARY_DIR}/include/python3.12")
target_compile_options(interface_host PRIVATE -Wno-deprecated-declarations)
target_link_libraries(interface_host PRIVATE core frozen_modules)
add_dependencies(interface_host sysconfig)

set_target_properties(shared_core libimugi embedding_example interface_host PROPERTIES EXCLUDE_FROM_ALL ON)
