"""tools/setup/packages.sh and ./configure. The package manager is a stand-in that touches only the working folder."""

import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]


def set_up(*options, apt_get):
    folder = Path(tempfile.mkdtemp(dir=".")).resolve()
    (folder / "list").write_text(f"# A comment.\ngrep command grep\nlibwanted-dev file {folder}/wanted\n")
    for tool in ("env", "grep"):
        (folder / tool).symlink_to(shutil.which(tool))
    for name, script in {"id": "echo 1000", "sudo": '"$@"', "apt-get": apt_get}.items():
        if script:
            (folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / name).chmod(0o755)
    command = [ROOT / "tools/setup/packages.sh", *options, "list"]
    return subprocess.run(command, cwd=folder, env={"PATH": str(folder)}, capture_output=True, text=True)


def test_missing_package_is_announced_and_then_installed():
    result = set_up(apt_get='if [ "$1" = install ]; then echo "$@"; : >wanted; fi')
    announcement, installation = result.stdout.splitlines()
    assert announcement == "Installing missing Debian packages: libwanted-dev"
    assert installation.endswith(" libwanted-dev")
    assert result.returncode == 0


def test_package_that_cannot_be_installed_is_named():
    for apt_get in (None, "exit 100"):
        result = set_up(apt_get=apt_get)
        assert result.returncode == 1
        assert result.stderr.endswith(": libwanted-dev\n")


def test_checking_installs_nothing():
    result = set_up("--check", apt_get=": >wanted")
    assert (result.returncode, result.stdout) == (1, "")
    assert "make setup" in result.stderr


def configure(*options):
    return subprocess.run([ROOT / "configure", *options], capture_output=True, text=True)


def test_configure_records_its_options_in_the_build_folder():
    configure("--with-pydebug", "--without-computed-gotos", "BUILD=debug")
    options = Path("debug/options.cmake").read_text().splitlines()
    assert "set(IMUGI_DEBUG ON)" in options
    assert "set(IMUGI_COMPUTED_GOTOS OFF)" in options


def test_prefix_outlasts_cmakes_own_default():
    configure("--prefix=/opt/my imugi", "BUILD=prefixed")
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\ninclude(prefixed/options.cmake)\nproject(Probe NONE)\n"
        'message("${CMAKE_INSTALL_PREFIX}")\n'
    )
    result = subprocess.run(["cmake", "-G", "Ninja", "-B", "prefixed"], capture_output=True, text=True)
    assert result.stderr == "/opt/my imugi\n"


def test_configure_refuses_an_unknown_option():
    result = configure("--with-pydbug", "BUILD=mistyped")
    assert result.returncode == 2
    assert "--with-pydbug" in result.stderr
    assert not Path("mistyped").exists()
