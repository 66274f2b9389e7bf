"""tools/setup/library.sh, run where it sees only the sources that each test makes for it."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[3] / "tools/setup/library.sh"
TOOLS = "cp curl dirname grep mkdir mktemp mv realpath rm sed sha256sum sort tail tar xz".split()
KEPT = ["os.py", "importlib/_bootstrap.py", "unittest/test/data.txt", "venv/scripts/activate"]
LEFT_OUT = [
    "test/test_os.py",
    "lib-dynload/math.so",
    "__pycache__/os.pyc",
    "_sysconfigdata__linux.py",
    "config-3.12-linux/Makefile",
    "site-packages/pip/__init__.py",
]


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def make_python(library, headers, licence, version):
    for name in KEPT + LEFT_OUT:
        write(library / name, version)
    write(headers / "patchlevel.h", f'#define PY_VERSION              "{version}"\n')
    write(headers / "pyconfig.h")
    write(licence, "the licence")


def make_installation(prefix, version):
    library = prefix / "lib/python3.12"
    make_python(library, prefix / "include/python3.12", library / "LICENSE.txt", version)
    write(prefix / "bin/python3.12", "#!/bin/sh\n: >$HOME/python_was_run\n").chmod(0o755)
    return prefix


class Machine:
    def __init__(self):
        self.home = Path(tempfile.mkdtemp(dir=".")).resolve()
        self.library = self.home / "build/lib/python3.12"
        (self.home / "bin").mkdir()
        for tool in TOOLS:
            (self.home / "bin" / tool).symlink_to(shutil.which(tool))
        self.environment = {
            "HOME": str(self.home),
            "PATH": str(self.home / "bin"),
            "IMUGI_RELEASE_URL": (self.home / "release.tar.xz").as_uri(),
        }

    def add_micromamba(self, works=True):
        package = make_installation(self.home / "package", "3.12.15")
        script = (
            f'#!/bin/sh\necho >>"$HOME/fetches"\nwhile [ "$1" != --prefix ]; do shift; done\ncp -R "{package}" "$2"\n'
        )
        write(self.home / "bin/micromamba", script if works else "#!/bin/sh\nexit 1\n").chmod(0o755)

    def add_installed(self):
        prefix = make_installation(self.home / "usr", "3.12.3")
        (self.home / "bin/python3.12").symlink_to(prefix / "bin/python3.12")

    def add_release(self):
        source = self.home / "Python-3.12.15"
        make_python(source / "Lib", source / "Include", source / "LICENSE", "3.12.15")
        subprocess.run(["tar", "-cJf", "release.tar.xz", source.name], cwd=self.home, check=True)
        return hashlib.sha256((self.home / "release.tar.xz").read_bytes()).hexdigest()

    def set_up(self, *stdlib, build="build"):
        command = [SCRIPT, self.home / build, *stdlib]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True)

    def version(self):
        return (self.library / "os.py").read_text()


def test_named_folder_comes_before_conda():
    machine = Machine()
    machine.add_micromamba()
    prefix = make_installation(machine.home / "내 파이썬", "3.12.7")
    result = machine.set_up(prefix / "lib/python3.12")
    assert result.stdout == f"Standard library: Python 3.12.7 from STDLIB={prefix}/lib/python3.12\n"
    assert machine.version() == "3.12.7"


def test_only_sources_data_licence_and_headers_are_taken():
    machine = Machine()
    machine.set_up(make_installation(machine.home / "python", "3.12.7"))
    files = {str(path.relative_to(machine.library)) for path in machine.library.rglob("*") if path.is_file()}
    assert files == {*KEPT, "LICENSE.txt"}
    assert sorted(os.listdir(machine.home / "build/include/python3.12")) == ["internal", "patchlevel.h"]


def test_folder_of_another_version_is_refused_and_the_library_kept():
    machine = Machine()
    machine.set_up(make_installation(machine.home / "good", "3.12.7"))
    result = machine.set_up(make_installation(machine.home / "old", "3.11.7"))
    assert result.returncode == 1
    assert "does not hold the library of Python 3.12" in result.stderr
    assert machine.version() == "3.12.7"


def test_library_is_taken_again_only_from_a_new_folder():
    machine = Machine()
    first = make_installation(machine.home / "first", "3.12.7")
    machine.set_up(first)
    assert machine.set_up(first).stdout == machine.set_up().stdout == ""
    machine.set_up(make_installation(machine.home / "second", "3.12.8"))
    assert machine.version() == "3.12.8"


def test_conda_comes_before_an_installed_python_and_is_fetched_once():
    machine = Machine()
    machine.add_micromamba()
    machine.add_installed()
    assert machine.set_up().stdout.endswith("Python 3.12.15 from conda-forge\n")
    assert machine.set_up(build="other").stdout == "Standard library: Python 3.12.15 from conda-forge\n"
    assert (machine.home / "fetches").read_text() == "\n"


def test_installed_python_is_read_but_not_run_when_conda_fails():
    machine = Machine()
    machine.add_micromamba(works=False)
    machine.add_installed()
    assert machine.set_up().stdout.endswith(f"Python 3.12.3 from the installation in {machine.home}/usr\n")
    assert not (machine.home / "python_was_run").exists()


def test_newest_of_pyenvs_versions_is_taken():
    machine = Machine()
    for version in ("3.12.9", "3.12.10", "3.13.0"):
        make_installation(machine.home / ".pyenv/versions" / version, version)
    machine.set_up()
    assert machine.version() == "3.12.10"


def test_release_is_the_last_resort():
    machine = Machine()
    machine.environment["IMUGI_RELEASE_SHA256"] = machine.add_release()
    assert machine.set_up().stdout.endswith("/release.tar.xz\n")
    assert machine.version() == "3.12.15"
    assert (machine.library / "LICENSE.txt").read_text() == "the licence"


def test_release_with_another_checksum_is_refused():
    machine = Machine()
    machine.add_release()
    result = machine.set_up()
    assert result.returncode == 1
    assert "does not have the SHA-256 c2c43219" in result.stderr
    assert not machine.library.exists()
    assert os.listdir(machine.home / ".cache/imugi") == []


def test_no_source_at_all_says_what_to_do():
    result = Machine().set_up()
    assert result.returncode == 1
    assert "make STDLIB=dir" in result.stderr
