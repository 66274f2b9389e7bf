#!/bin/sh
# Tries a package, or an installation's prefix, as its user would. Nothing is installed on this machine.
#
#     try.sh ARCHIVE | DEB | PREFIX
#
# It is unpacked or copied into a temporary folder and made read-only. tests/installed then runs on it, in an empty
# environment and never as root.
set -eu
umask 022

NOBODY=65534

project=$(dirname "$0")/../..
package=${1:?usage: try.sh ARCHIVE | DEB | PREFIX}
scratch=$(mktemp -d)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
prefix=$scratch/moved

case $package in
*.deb) dpkg-deb --extract "$package" "$scratch" && mv "$scratch/usr" "$prefix" ;;
*.tar.xz) mkdir "$prefix" && tar -C "$prefix" --strip-components=1 -xf "$package" ;;
*) cp -a "$package/." "$prefix" ;;
esac
chmod -R a-w "$prefix"
cp -r "$project/tests/installed" "$project"/tests/python/*.py "$project/examples/embedding/host.c" "$scratch"
mkdir "$scratch/home"

as_user=
if [ "$(id -u)" = 0 ]; then
    chown $NOBODY:$NOBODY "$scratch" "$scratch/home"
    as_user="setpriv --reuid=$NOBODY --regid=$NOBODY --clear-groups"
fi
cd "$scratch"
echo "Trying $package"
$as_user env -i HOME="$scratch/home" TMPDIR="$scratch/home" PATH=/usr/bin:/bin "$prefix/bin/imugi" run.py installed
