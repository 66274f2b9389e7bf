#!/bin/sh
# Tries real packages, as conda-forge built them for CPython 3.12.
#
#     run.sh PYTHON quick|full [TESTS...]
#
# They are installed once, into the user's cache. PYTHON sees only their site-packages folder; the environment's own
# CPython runs only as the other party, in the tests of what the two exchange.
set -euf
here=$(dirname "$0")
python=${1:?usage: run.sh PYTHON quick|full [TESTS...]}
part=${2:?usage: run.sh PYTHON quick|full [TESTS...]}
shift 2
case $part in
quick) folders=quick ;;
full) folders="quick full" ;;
*) echo "error: the part is quick or full, not $part" >&2; exit 2 ;;
esac

packages=$(for folder in $folders; do grep -v '^#' "$here/$folder/packages.txt"; done)
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/imugi/packages-$(echo "$packages" | sha256sum | cut -c1-12)
if [ ! -f "$prefix/complete" ]; then
    command -v micromamba >/dev/null || { echo "error: install micromamba, which fetches the packages" >&2; exit 1; }
    echo "Installing the $part set of packages from conda-forge into $prefix"
    rm -rf "$prefix"
    # shellcheck disable=SC2086
    micromamba create --yes --quiet --no-pyc --override-channels --channel conda-forge --prefix "$prefix" $packages
    touch "$prefix/complete"
fi

if [ $# = 0 ]; then
    for folder in $folders; do set -- "$@" "$here/$folder"; done
fi
export PYTHONPATH="$prefix/lib/python3.12/site-packages" PEER_PYTHON="$prefix/bin/python3.12" OPENBLAS_NUM_THREADS=1
# Some were linked against newer libraries than the system has.
export LD_LIBRARY_PATH="$prefix/lib"
exec "$python" "$here/../python/run.py" "$@"
