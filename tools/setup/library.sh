#!/bin/sh
# Brings the pure-Python half of the Python 3.12 library, its licence and its headers into a build folder.
#
#     library.sh BUILD [STDLIB]
#
# The first source that works is taken: the folder STDLIB, conda-forge's package, an installed Python 3.12, the release
# from python.org. Only files are read; none of CPython's programs is run. Downloads are kept in the user's cache.
# BUILD/lib/origin.txt is written last and names the source, so a build folder that has it has the whole library.
set -eu

VERSION=3.12.15
RELEASE_URL=${IMUGI_RELEASE_URL:-https://www.python.org/ftp/python/$VERSION/Python-$VERSION.tar.xz}
RELEASE_SHA256=${IMUGI_RELEASE_SHA256:-c2c4321961fab0fb999d66e0cecf521c2ab3994c7992873ea99e306c1094fd5a}

build=${1:?usage: library.sh BUILD [STDLIB]}
given=${2:-}
origin=$build/lib/origin.txt
cache=${XDG_CACHE_HOME:-$HOME/.cache}/imugi

fail() {
    echo "error: $*" >&2
    exit 1
}

# Sets `library`, `headers`, `licence` and `version` if the folder is the library of an installed Python 3.12 or of its
# source release.
examine() {
    library=$1
    [ -f "$library/os.py" ] && [ -f "$library/importlib/_bootstrap.py" ] || return 1
    if [ -f "$library/../Include/patchlevel.h" ]; then
        headers=$library/../Include
        licence=$library/../LICENSE
    else
        headers=$library/../../include/python3.12
        licence=$library/LICENSE.txt
    fi
    [ -f "$headers/patchlevel.h" ] && [ -f "$licence" ] || return 1
    version=$(sed -n 's/^#define[[:space:]]*[A-Z]*_VERSION[[:space:]]*"\(3\.12\.[0-9]*\).*/\1/p' "$headers/patchlevel.h")
    [ -n "$version" ]
}

examine_folder() {
    examine "$1" || examine "$1/lib/python3.12" || examine "$1/Lib"
}

# Leaves out whatever is compiled, describes CPython's own build or was installed on top of it.
copy_library() {
    tar -C "$library" -cf - --dereference --exclude=__pycache__ --exclude='*.pyc' --exclude='*.so' --exclude='*.exe' \
        --anchored --exclude=./test --exclude=./idlelib/idle_test --exclude=./lib-dynload --exclude='./site-packages/*' \
        --exclude='./config-3.12*' --exclude='./_sysconfigdata*' --exclude=./sitecustomize.py \
        --exclude=./EXTERNALLY-MANAGED . >"$1/files.tar"
    tar -C "$1" -xf "$1/files.tar" --no-same-owner
    rm "$1/files.tar"
    # Of the test package, only the helpers that other projects' tests import.
    if [ -d "$library/test/support" ]; then
        mkdir -p "$1/test/support"
        cp "$library/test/__init__.py" "$1/test"
        cp "$library"/test/support/*.py "$1/test/support"
    fi
    cp "$licence" "$1/LICENSE.txt"
}

take() {
    rm -rf "$origin" "$build/lib/python3.12" "$build/include/python3.12"
    mkdir -p "$build/lib/python3.12/site-packages" "$build/include"
    copy_library "$build/lib/python3.12"
    cp -RL "$headers" "$build/include/python3.12"
    # Cython and mypyc include some of the internal headers, so those stay.
    mkdir -p "$build/include/python3.12/internal"
    rm -f "$build/include/python3.12/pyconfig.h"
    echo "$version from $1" >"$origin"
    echo "Standard library: Python $version from $1"
    exit
}

# Runs `COMMAND... FOLDER` to fill a scratch folder, which becomes the cache entry NAME only if the command succeeds.
fill_cache() {
    entry=$cache/$1
    shift
    [ -d "$entry" ] && return
    mkdir -p "$cache"
    scratch=$(mktemp -d "$entry.XXXXXX")
    status=0
    "$@" "$scratch" || status=$?
    # Another build may have filled the entry meanwhile.
    if [ $status = 0 ]; then mv -T "$scratch" "$entry" 2>/dev/null || true; fi
    rm -rf "$scratch"
    return $status
}

fetch_conda_package() {
    for installer in micromamba conda; do
        command -v $installer >/dev/null || continue
        echo "Fetching python $VERSION from conda-forge with $installer"
        $installer create --yes --quiet --no-deps --override-channels --channel conda-forge --prefix "$1/prefix" \
            "python=$VERSION" >/dev/null && examine_folder "$1/prefix" && return
        rm -rf "$1/prefix"
    done
    return 1
}

fetch_release() {
    echo "Fetching $RELEASE_URL"
    curl --fail --location --silent --show-error --output "$1/release.tar.xz" "$RELEASE_URL" || return 1
    if ! echo "$RELEASE_SHA256  $1/release.tar.xz" | sha256sum --check --status; then
        echo "error: $RELEASE_URL does not have the SHA-256 $RELEASE_SHA256" >&2
        return 1
    fi
    tar -C "$1" -xf "$1/release.tar.xz" --no-same-owner --strip-components=1 --wildcards --no-wildcards-match-slash \
        '*/Lib' '*/Include' '*/LICENSE' && rm "$1/release.tar.xz"
}

try_installed() {
    IFS=:
    for folder in $PATH; do
        [ -x "$folder/python3.12" ] || continue
        prefix=$(dirname "$(dirname "$(realpath "$folder/python3.12")")")
        if examine_folder "$prefix"; then take "the installation in $prefix"; fi
    done
    unset IFS
    for prefix in "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.12*; do
        if examine_folder "$prefix"; then newest=$(printf '%s\n' "${newest:-}" "$prefix" | sort -V | tail -n 1); fi
    done
    if [ -n "${newest:-}" ] && examine_folder "$newest"; then take "the installation in $newest"; fi
}

if [ -n "$given" ]; then
    examine_folder "$given" || fail "STDLIB=$given does not hold the library of Python 3.12 with its licence and headers"
    source="STDLIB=$(realpath "$given")"
    grep -qsxF "$version from $source" "$origin" || take "$source"
    exit
fi
[ -f "$origin" ] && [ -d "$build/include/python3.12/internal" ] && exit

if fill_cache "conda-$VERSION" fetch_conda_package && examine_folder "$entry/prefix"; then take conda-forge; fi
try_installed
if fill_cache "release-$VERSION" fetch_release && examine_folder "$entry"; then take "$RELEASE_URL"; fi
fail "found no Python 3.12 library. Install micromamba or Python 3.12, or name its folder: make STDLIB=dir"
