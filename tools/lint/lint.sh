#!/bin/sh
# `lint.sh BUILD` checks all sources, running every checker before it fails; `lint.sh --format` rewrites them.
set -eu
cd "$(dirname "$0")/../.."

c_files() {
    find src tools tests examples -name '*.[ch]' -o -name '*.inc' | sort
}

# Debian has no ruff, and its mypy predates Python 3.12's syntax, so both come from conda-forge.
linters=${XDG_CACHE_HOME:-$HOME/.cache}/imugi/linters
PATH=$linters/bin:$PATH
if ! command -v ruff >/dev/null || ! command -v mypy >/dev/null; then
    command -v micromamba >/dev/null || { echo "error: install ruff and mypy, or micromamba to fetch them" >&2; exit 1; }
    echo "Installing ruff and mypy from conda-forge into $linters"
    micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$linters" \
        python=3.12 ruff=0.16 mypy=1.20
fi
tools/setup/packages.sh tools/lint/packages.txt

if [ "$1" = --format ]; then
    c_files | xargs clang-format -i
    ruff check --quiet --select I --fix
    ruff format --quiet
    exit
fi

status=0
c_files | xargs clang-format --dry-run --Werror || status=1
c_files | grep '^src/' | xargs awk -f tools/lint/includes.awk || status=1
ruff check --quiet || status=1
ruff format --quiet --check || status=1
for folder in lib bench examples tools; do
    mypy --no-error-summary $folder || status=1
done
# clang refuses the options that tune GCC's passes, and no -f option bears on what it checks.
mkdir -p "$1/lint"
sed 's/ -[fm][a-z][^ ]*//g' "$1/compile_commands.json" >"$1/lint/compile_commands.json"
# Without carets, clang does not count aloud the warnings that it hid in system headers.
tidy="clang-tidy -p $1/lint --quiet --extra-arg=-fno-caret-diagnostics"
c_files | grep '\.c$' | grep -v /extensions/ | xargs -P "$(nproc)" -n 8 $tidy || status=1
# The tests' extensions are built by the tests, against the public headers.
c_files | grep '/extensions/.*\.c$' | xargs -r -P "$(nproc)" -n 8 $tidy --extra-arg=-isystem"$1/include/python3.12" \
    --extra-arg=-Wno-cast-function-type --extra-arg=-Wno-deprecated-declarations || status=1
exit $status
