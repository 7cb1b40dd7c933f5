#!/bin/sh
# Cross-builds the universal2 wheel with Clang, and looks inside it. Nothing here can run it.
# See docs/platforms.md.
set -eu

name=macos
checkout=$(cd "$(dirname "$0")/.." && pwd)
. "$checkout/scripts/platforms/common.sh"

"$checkout/scripts/need.sh" clang lld llvm-nm
PATH=$(dirname "$(readlink -f "$(command -v llvm-nm)")"):$PATH
mkdir -p bin
ln -sf "$(command -v llvm-lipo)" bin/lipo
# Zig's package holds the headers of macOS's C library.
"$tools/uv" pip install --quiet --python "$tools/python" ziglang==0.17.1
headers=$(echo "$work"/tools/lib/python*/site-packages/ziglang/lib/libc/include/any-darwin-any)
from_conda_forge python osx-arm64 python=3.11

cat >target.cfg <<END
[build_ext]
include_dirs = $work/python/include/python3.11
END
clang="clang --target=arm64-apple-macos11 -arch arm64 -arch x86_64 -B $work/bin"
# With no SDK, an empty library stands for libm, and the system's symbols are left to the loader.
echo | $clang -x c -c -o empty.o -
$clang -fuse-ld=lld -nostdlib -dynamiclib -o bin/libm.dylib empty.o
# Optimising code that never runs would take most of the time.
export CCC_OVERRIDE_OPTIONS="#+-O0"
# The headers declare functions of _Float16, which the kernels do not call and Clang 14 lacks.
build_wheel CC="$clang -nostdlibinc -isystem $headers" CFLAGS="-DNDEBUG -D_Float16=float" \
    LDSHARED="$clang -fuse-ld=lld -nostdlib -bundle -undefined dynamic_lookup -L $work/bin" \
    _PYTHON_HOST_PLATFORM=macosx-11.0-universal2 DIST_EXTRA_CONFIG="$work/target.cfg"

rm -rf unpacked
"$tools/python" -m zipfile --extract "$wheel" unpacked
for module in unpacked/ckmeans/kernels/*.so; do
    llvm-lipo "$module" -verify_arch arm64 x86_64
done
isa=unpacked/ckmeans/kernels/isa.abi3.so
if llvm-nm --arch=all --undefined-only $isa | grep vector_; then
    echo "The builds above are referred to, but missing." >&2
    exit 1
fi
llvm-objdump --macho --arch=x86_64 --disassemble $isa >intel.txt
llvm-objdump --macho --arch=arm64 --disassemble $isa >arm.txt
grep -q ymm intel.txt
grep -q zmm intel.txt
grep -q 'fmla.*4s' arm.txt
echo "$(basename "$wheel") holds AVX2 and AVX-512 for Intel, and NEON for Arm."
