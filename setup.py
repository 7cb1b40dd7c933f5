"""Build the Cython kernels, and the vector steps once per instruction set."""

import multiprocessing
import os
import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

KERNELS = Path("ckmeans/kernels")
HEADERS = [str(path) for path in sorted(KERNELS.glob("*.h"))]
CHECKED = os.environ.get("CKMEANS_BOUNDS_CHECKS") == "1"

# A fused multiply-add would change last bits, and with them the labels of tied rows.
FLAGS = ["-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
FLAGS += ["-O1", "-g"] if CHECKED else ["-O3", "-g0"]
AVX2 = ["-mavx2", "-mfma"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl"]

# A cross-build names its target in _PYTHON_HOST_PLATFORM.
PLATFORM = sysconfig.get_platform()
WINDOWS = PLATFORM.startswith("win")
# Any other way of starting a process would run this file again in each.
FORKS = multiprocessing.get_start_method() == "fork"
CYTHON_PROCESSES = os.cpu_count() if FORKS else 0
MACROS = [("Py_LIMITED_API", "0x030B0000")]
if WINDOWS:
    MACROS.append(("MS_WIN64", None))  # Python 3.11's header defines it for MSVC alone


def vector_builds() -> dict[str, list[str]]:
    """The flags of each build of vector.c. For x86-64, vector.h refers to all three."""
    builds = {"portable": [], "avx2": AVX2, "avx512": AVX512}
    if PLATFORM.startswith("macosx"):
        # One call may compile for Intel and Arm, whatever the platform's name says.
        return {
            name: [word for flag in flags for word in ("-Xarch_x86_64", flag)]
            for name, flags in builds.items()
        }
    return builds if PLATFORM.endswith(("x86_64", "amd64")) else {"portable": []}


def mingw_flags(compiler: str) -> list[str]:
    """What this compiler needs on Windows."""
    flags = ["-fwrapv", "-DNDEBUG"]  # elsewhere, Python hands these down from its own build
    command = [*shlex.split(compiler), "--version"]
    if "clang" in subprocess.check_output(command, text=True, errors="replace"):
        return flags
    # GCC spills AVX values with aligned moves, to a stack that it aligns to only 16 bytes.
    return [*flags, "-Wa,-muse-unaligned-vector-move"]


class BuildKernels(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()
        if WINDOWS:
            self.compiler = "mingw32"
            compiler = os.environ.get("CC", "gcc")
            if not shutil.which(shlex.split(compiler)[0]):
                raise SystemExit(
                    f"The compiler {compiler!r} was not found. MSVC cannot build ckmeans: put "
                    "MinGW-w64's gcc on the PATH, or name a compiler in CC. See docs/platforms.md."
                )

    def run(self) -> None:
        super().run()
        # Python started in this folder finds its ckmeans/ before the installed one.
        self.copy_extensions_to_source()

    def build_extensions(self) -> None:
        if WINDOWS:
            self.compiler.compiler_so += mingw_flags(self.compiler.cc)
            # The modules then need no library but Python's and the system's.
            self.compiler.linker_so.append("-static-libgcc")
            self.compiler.dll_libraries = []
        super().build_extensions()

    def get_ext_filename(self, name: str) -> str:
        # A cross-build would take the suffix of the Python that runs it.
        return f"{Path(*name.split('.'))}.pyd" if WINDOWS else super().get_ext_filename(name)

    def get_libraries(self, extension: Extension) -> list[str]:
        # setuptools would link to python311.dll, which later Pythons do not have.
        return ["python3"] if WINDOWS else [*super().get_libraries(extension), "m"]

    def build_extension(self, extension: Extension) -> None:
        if extension.name.endswith(".isa"):
            extension.depends.append(str(KERNELS / "vector.c"))
            for name, flags in vector_builds().items():
                extension.extra_objects += self.compiler.compile(
                    [str(KERNELS / "vector.c")],
                    output_dir=os.path.join(self.build_temp, name),
                    macros=[("VECTOR_BUILD", f"vector_{name}")],
                    extra_postargs=FLAGS + flags,
                )
        super().build_extension(extension)


setup(
    ext_modules=cythonize(
        [
            Extension(
                f"ckmeans.kernels.{source.stem}",
                [str(source)],
                include_dirs=[str(KERNELS)],
                depends=[*HEADERS, "setup.py"],
                define_macros=MACROS,
                extra_compile_args=FLAGS,
                py_limited_api=True,
            )
            for source in sorted(KERNELS.glob("*.pyx"))
        ],
        nthreads=CYTHON_PROCESSES,
        build_dir="build/checked" if CHECKED else "build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
        },
    ),
    cmdclass={"build_ext": BuildKernels},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
