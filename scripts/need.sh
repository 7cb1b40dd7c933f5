#!/bin/sh
# Usage: need.sh TOOL...   Installs each missing tool from Debian's packages.
set -eu

python=${PYTHON:-python3}

is_there() {
    case $1 in
    compiler) command -v "${CC:-cc}" ;;
    arm-compiler) echo '#include <stdio.h>' | aarch64-linux-gnu-gcc -E - ;;
    octave) command -v "${OCTAVE_EXECUTABLE:-octave-cli}" ;;
    python) "$python" -c 'import ensurepip, os, sysconfig
os.stat(os.path.join(sysconfig.get_path("include"), "Python.h"))' ;;
    *) command -v "$1" ;;
    esac >/dev/null 2>&1
}

packages_of() {
    case $1 in
    compiler) echo gcc libc6-dev ;;
    arm-compiler) echo gcc-aarch64-linux-gnu libc6-dev-arm64-cross ;;
    qemu-aarch64) echo qemu-user ;;
    wine) echo wine wine64 ;;
    llvm-nm) echo llvm ;;
    python) echo python3 python3-dev python3-venv ;;
    *) echo "$1" ;;
    esac
}

packages=
for tool in "$@"; do
    is_there "$tool" || packages="$packages $(packages_of "$tool")"
done
[ -n "$packages" ] || exit 0

sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
if ! command -v apt-get >/dev/null || ! command -v "${sudo:-apt-get}" >/dev/null; then
    echo "Missing:$packages. That takes apt-get and root here; install it yourself, then try again." >&2
    exit 1
fi
echo "Installing$packages from Debian's packages" >&2
$sudo apt-get update -qq
# shellcheck disable=SC2086  # one word a package
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $packages
