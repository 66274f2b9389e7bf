# The bootstrap executable: the core with no frozen modules. It compiles those that start-up needs into a C file.

# NAME=PATH, the path being relative to the library.
set(frozen_modules
    importlib._bootstrap=importlib/_bootstrap.py
    importlib._bootstrap_external=importlib/_bootstrap_external.py
    zipimport=zipimport.py
    abc=abc.py
    codecs=codecs.py
    encodings=encodings/__init__.py
    encodings.aliases=encodings/aliases.py
    encodings.utf_8=encodings/utf_8.py
    io=io.py
    os=os.py
    site=site.py
    stat=stat.py
    _collections_abc=_collections_abc.py
    _sitebuiltins=_sitebuiltins.py
    genericpath=genericpath.py
    posixpath=posixpath.py
    importlib.util=importlib/util.py
    importlib.machinery=importlib/machinery.py
    runpy=runpy.py
    __hello__=__hello__.py
    __phello__=__phello__/__init__.py
    __phello__.spam=__phello__/spam.py)

file(GLOB freeze_sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/*.c")
add_executable(freeze ${freeze_sources})
set_target_properties(freeze PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/tools")

list(TRANSFORM frozen_modules REPLACE "=" "=${LIBRARY}/" OUTPUT_VARIABLE freeze_arguments)
list(TRANSFORM freeze_arguments REPLACE "^[^=]*=" "" OUTPUT_VARIABLE frozen_sources)
add_custom_command(
    OUTPUT "${GENERATED}/frozen_modules.c"
    COMMAND freeze tools/frozen_modules.c ${freeze_arguments}
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different tools/frozen_modules.c "${GENERATED}"
    DEPENDS freeze ${frozen_sources} "${LIBRARY_ORIGIN}"
    COMMENT "Freezing the boot modules"
    VERBATIM)
