#!/bin/sh
# The last step of installing into DESTDIR/PREFIX: the link in bin, and the library's bytecode.
#
#     finish.sh PREFIX
#
# Users may be unable to write there, so the library is compiled now, for -O and -OO too. A module that does not compile,
# as after a change to the grammar, is left to fail on import.
set -eu

prefix=${DESTDIR:-}${1:?usage: finish.sh PREFIX}
library=lib/imugi/lib/python3.12

mkdir -p "$prefix/bin"
[ -e "$prefix/lib/imugi/libimugi.so" ] || rm "$prefix/lib/pkgconfig/imugi-embed.pc"
ln -sf ../lib/imugi/imugi "$prefix/bin/imugi"
"$prefix/bin/imugi" -I -S -B -m compileall -f -q -j 0 -o 0 -o 1 -o 2 --hardlink-dupes -x /site-packages/ \
    -d "$1/$library" "$prefix/$library" || echo "warning: some of the library could not be compiled" >&2
