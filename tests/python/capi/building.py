"""Builds the extensions in extensions/ against the running interpreter's headers, as a user's build would."""

import importlib.util
import os
import subprocess
import sys
import sysconfig

SOURCES = os.path.join(os.path.dirname(os.path.abspath(__file__)), "extensions")
WARNINGS = ["-Wall", "-Wextra", "-Werror", "-Wno-unused-parameter", "-Wno-missing-field-initializers"]
# The interface asks for functions of every type to be cast to one, and its deprecated part is tested too.
TOLERATED = ["-Wno-cast-function-type", "-Wno-deprecated-declarations"]


def build(name, *flags):
    """Compiles extensions/NAME.c into the working folder, where child processes can import it, and gives its path."""
    path = os.path.abspath(name + sysconfig.get_config_var("EXT_SUFFIX"))
    headers = sysconfig.get_path("include")
    source = os.path.join(SOURCES, f"{name}.c")
    command = ["cc", "-shared", "-fPIC", "-g", *WARNINGS, *TOLERATED, "-isystem", headers, *flags, source, "-o", path]
    subprocess.run(command, check=True)
    return path


def load(name, *flags):
    """Builds and imports an extension. Call it outside the tests: only those that start no process have leaks found."""
    specification = importlib.util.spec_from_file_location(name, build(name, *flags))
    module = sys.modules[name] = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module
