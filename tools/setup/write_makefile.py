"""Writes the Makefile that sysconfig names, from the same variables, for the build systems that read that file."""

import os
import sys
import sysconfig


def main() -> None:
    path = sysconfig.get_makefile_filename()
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    variables = sysconfig.get_config_vars()
    with open(path, "w", encoding="utf-8") as file:
        print("# How to build for this Imugi. Paths follow this file, so the installation can be moved.", file=file)
        way_up = os.path.relpath(sys.base_prefix, folder)
        print(f"prefix := $(abspath $(dir $(lastword $(MAKEFILE_LIST))){way_up})", file=file)
        # The rest of the names are what sysconfig works out for the running process.
        for name in sorted(name for name in variables if name[0].isupper() or name == "exec_prefix"):
            value = str(variables[name])
            if value.startswith(sys.base_prefix):
                value = "$(prefix)" + value.removeprefix(sys.base_prefix)
            print(f"{name} = {value}".rstrip(), file=file)


main()
