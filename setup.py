"""Build the Cython kernels, and the vector steps once per instruction set."""

import os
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
BUILDS = {"portable": []}
if sysconfig.get_platform().endswith("x86_64"):
    BUILDS["avx2"] = ["-mavx2", "-mfma"]
    BUILDS["avx512"] = [*BUILDS["avx2"], "-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl"]


class BuildKernels(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def run(self) -> None:
        super().run()
        # Python started in this folder finds its ckmeans/ before the installed one.
        self.copy_extensions_to_source()

    def build_extension(self, extension: Extension) -> None:
        if extension.name.endswith(".isa"):
            extension.depends.append(str(KERNELS / "vector.c"))
            for name, flags in BUILDS.items():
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
                libraries=["m"],
                depends=list(HEADERS),
                define_macros=[("Py_LIMITED_API", "0x030B0000")],
                extra_compile_args=FLAGS,
                py_limited_api=True,
            )
            for source in sorted(KERNELS.glob("*.pyx"))
        ],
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
