#!/bin/sh
# Installs the Debian packages that are missing, saying so first; where it cannot, it names them and fails.
#
#     packages.sh [--check] [LIST]
#
# --check only names them. LIST is a file in the form of packages.txt, the default. What a package provides is looked
# for, not the package itself, so a machine of another distribution that has everything passes too.
set -eu

install=true
if [ "${1:-}" = --check ]; then
    install=false
    shift
fi
list=${1:-$(dirname "$0")/packages.txt}

is_present() {
    case $1 in
    command) command -v "$2" ;;
    header) echo "#include <$2>" | cc -E - ;;
    runtime) ls "$(clang -print-runtime-dir)/libclang_rt.$2"* ;;
    file) test -e "$2" ;;
    esac >/dev/null 2>&1
}

find_missing() {
    grep -v '^#' "$list" | while read -r package kind sign; do
        is_present "$kind" "$sign" || printf ' %s' "$package"
    done
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

missing=$(find_missing)
if [ -n "$missing" ] && $install && command -v apt-get >/dev/null; then
    echo "Installing missing Debian packages:$missing"
    # One unreachable source fails the update, while the packages may well come from another.
    as_root apt-get update --quiet=2 || true
    # shellcheck disable=SC2086
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install --quiet=2 --no-install-recommends $missing || true
    missing=$(find_missing)
fi

if [ -n "$missing" ]; then
    echo "error: these packages are missing (by their Debian names):$missing" >&2
    $install || echo "'make setup' installs them, as do 'make run' and 'make test'." >&2
    exit 1
fi
