"""What sysconfig reports about the build. Paths are worked out here, so the installation can be moved."""

import sys

_version = "{}.{}".format(*sys.version_info)
_tag = _version.replace(".", "")
_triplet: str = sys.implementation._multiarch
_prefix = sys.base_prefix
_library = f"{_prefix}/lib/python{_version}"
_headers = f"{_prefix}/include/python{_version}"
_interface = f"cpython-{_tag}-{_triplet}"
_optimisation = "-DNDEBUG -O2 -Wall"

build_time_vars: dict[str, str | int] = {
    # The binary interface, by which installers choose wheels.
    "ABIFLAGS": "",
    "EXT_SUFFIX": f".{_interface}.so",
    "HOST_GNU_TYPE": _triplet.replace("-linux", "-pc-linux"),
    "LDVERSION": _version,
    "MACHDEP": sys.platform,
    "MULTIARCH": _triplet,
    "Py_DEBUG": 0,
    "Py_ENABLE_SHARED": 0,
    "Py_TRACE_REFS": 0,
    "SHLIB_SUFFIX": ".so",
    "HAVE_GETRANDOM": 1,
    "HAVE_VFORK": 1,
    "PY_SSL_DEFAULT_CIPHERS": 1,
    "SIZEOF_LONG": 8,
    "SIZEOF_SIZE_T": 8,
    "SIZEOF_VOID_P": 8,
    "SIZEOF_WCHAR_T": 4,
    "SOABI": _interface,
    "VERSION": _version,
    "WITH_DOC_STRINGS": 1,
    # Where things are.
    "BINDIR": _prefix,
    "BINLIBDEST": _library,
    "CONFINCLUDEPY": _headers,
    "DESTLIB": _library,
    "EXE": "",
    "INCLUDEDIR": f"{_prefix}/include",
    "INCLUDEPY": _headers,
    "LIBDEST": _library,
    "LIBDIR": f"{_prefix}/lib",
    "LIBPL": f"{_library}/config-{_version}-{_triplet}",
    "PLATLIBDIR": sys.platlibdir,
    "TZPATH": "/usr/share/zoneinfo:/usr/lib/zoneinfo:/usr/share/lib/zoneinfo:/etc/zoneinfo",
    "exec_prefix": _prefix,
    "prefix": _prefix,
    # How to compile an extension.
    "AR": "ar",
    "ARFLAGS": "rcs",
    "CC": "cc",
    "CCSHARED": "-fPIC",
    "CFLAGS": f"-fno-strict-overflow {_optimisation}",
    "CONFIG_ARGS": "",
    "CPPFLAGS": "",
    "CXX": "c++",
    "LDCXXSHARED": "c++ -shared",
    "LDFLAGS": "",
    "LDLIBRARY": "",
    "LDSHARED": "cc -shared",
    "LIBRARY": "",
    "LIBS": "",
    "OPT": _optimisation,
}
