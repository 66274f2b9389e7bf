#!/bin/sh
# The last step of installing into DESTDIR/PREFIX: the link in bin, the manual's links and the library's bytecode.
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

# The source is not installed, so a link into it becomes its text and the path. Of the names at the top of the
# source, those in capitals are pages of the manual.
manual=$prefix/share/doc/imugi
link='\[([^][]*)\]'
in_source='\1 (`\2` in the source)'
sed -E -i "s#$link\(((src/|CMakeLists)[^)]*)\)#$in_source#g" "$manual/CONTRIBUTING.md"
sed -E -i "s#$link\(\.\./([^[:upper:]][^)]*)\)#$in_source#g" "$manual"/docs/*.md

"$prefix/bin/imugi" -I -S -B -m compileall -f -q -j 0 -o 0 -o 1 -o 2 --hardlink-dupes -x /site-packages/ \
    -d "$1/$library" "$prefix/$library" || echo "warning: some of the library could not be compiled" >&2
