import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile

from support import only_imugi


def test_the_public_headers_compile():
    source = '#include <Python.h>\n_Static_assert(SIZEOF_VOID_P == sizeof(void *), "");'
    command = ["cc", "-fsyntax-only", "-Wall", "-Werror", "-I", sysconfig.get_path("include"), "-xc", "-"]
    subprocess.run(command, input=source, text=True, check=True)


@only_imugi
def test_make_reads_the_same_variables_as_sysconfig():
    rules = f"show:\n\t@echo $(INCLUDEPY) $(SOABI)\ninclude {sysconfig.get_makefile_filename()}\n"
    result = subprocess.run(["make", "-sf", "-", "show"], input=rules, text=True, capture_output=True, check=True)
    assert result.stdout.split() == sysconfig.get_config_vars("INCLUDEPY", "SOABI")


@only_imugi
def test_a_copy_in_bin_finds_the_library_and_an_archive_in_lib():
    os.makedirs("prefix/bin")
    os.makedirs("prefix/lib")
    executable = shutil.copy(sys.executable, "prefix/bin")
    os.symlink(sysconfig.get_path("stdlib"), "prefix/lib/python3.12")
    with zipfile.ZipFile("prefix/lib/python312.zip", "w") as archive:
        archive.writestr("packed.py", "import sys; print(sys.prefix)")
    result = subprocess.run([executable, "-c", "import packed"], text=True, capture_output=True, check=True)
    assert result.stdout.strip() == os.path.abspath("prefix")
