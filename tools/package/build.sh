#!/bin/sh
# Packs a finished build as BUILD/packages/imugi-VERSION-linux-CPU.tar.xz and, where there is dpkg, as a .deb beside it.
#
#     build.sh BUILD
#
# Both hold one tree, which is what `make install` puts under its prefix.
set -eu
umask 022

project=$(dirname "$0")/../..
build=${1:?usage: build.sh BUILD}
version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$build/CMakeCache.txt")
packages=$(realpath "$build")/packages
root=$packages/root

pack_archive() {
    name=imugi-$version-linux-$(uname -m)
    tar -C "$root" --sort=name --owner=0 --group=0 --numeric-owner --transform="s|^usr|$name|S" \
        --use-compress-program='xz -3 -T0' -cf "$packages/$name.tar.xz" usr
    echo "$packages/$name.tar.xz"
}

# The system libraries that are loaded on first import, from the table by which an ImportError names them.
loaded_libraries() {
    grep -o '\.so[.0-9]*", "[^"]*"}' "$project/src/modules/shared_library.c" | cut -d '"' -f 3 | sort -u | paste -sd , |
        sed 's/,/, /g'
}

pack_deb() {
    architecture=$(dpkg --print-architecture)
    gzip -9n "$root/usr/share/man/man1/imugi.1"
    size=$(du -sk "$root" | cut -f 1)
    mkdir "$root/DEBIAN"
    (cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum) >"$root/DEBIAN/md5sums"
    cat >"$root/DEBIAN/control" <<END
Package: imugi
Version: $version
Architecture: $architecture
Maintainer: The Imugi project
Installed-Size: $size
Depends: libc6 (>= $(getconf GNU_LIBC_VERSION | cut -d ' ' -f 2)), libgmp10, $(loaded_libraries)
Recommends: ca-certificates, tzdata
Suggests: libcapstone4 | libcapstone5
Section: python
Priority: optional
Description: Python 3.12 with a register interpreter and a JIT
 Imugi runs CPython's programs unchanged. Its command is imugi, and it leaves
 the system's python3 alone.
END
    dpkg-deb --root-owner-group -Zxz -z3 --build "$root" "$packages/imugi_${version}_$architecture.deb" >/dev/null
    echo "$packages/imugi_${version}_$architecture.deb"
}

rm -rf "$packages"
DESTDIR=$root cmake --install "$build" --prefix /usr >/dev/null
# The names of functions stay, for profilers and crash reports.
strip --strip-debug "$root/usr/lib/imugi/imugi" "$root/usr/lib/imugi/libimugi.so"
pack_archive
if command -v dpkg-deb >/dev/null; then pack_deb; else echo "There is no dpkg-deb here, so no .deb was made." >&2; fi
rm -rf "$root"
