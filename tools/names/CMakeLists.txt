file(GLOB_RECURSE named_sources CONFIGURE_DEPENDS src/*.c src/*.h src/*.def src/*.inc grammar/* tools/freeze/*.c
     tools/pegen/*.c tests/c/*.c)
add_generator(names OUTPUTS names.def ARGUMENTS names.def ${named_sources} DEPENDS ${named_sources})
