"""Choose the build of the vector steps that this processor runs."""

import os

NAMES = ("portable", "avx2", "avx512")
cdef int level = 0
cdef const VectorOps* build = NULL


cdef const VectorOps* vector() noexcept nogil:
    return build


def available_isas():
    """The instruction sets that this machine runs, slowest first."""
    return [name for i, name in enumerate(NAMES) if vector_build(i) != NULL]


def current_isa():
    """The instruction set in use."""
    return NAMES[level]


def has_coarse_screen():
    """Whether the instruction set in use can screen in 16-bit integers on this processor."""
    return build.has_coarse()


def use_isa(name):
    """Switch instruction set. Lloyd's results stay the same, and a mixture's last digits move."""
    global build, level
    if name not in available_isas():
        raise ValueError(
            f"This machine cannot run the instruction set {name!r}. "
            f"Unset CKMEANS_ISA, or choose one of {available_isas()}."
        )
    level = NAMES.index(name)
    build = vector_build(level)


use_isa(os.environ.get("CKMEANS_ISA", "").lower() or available_isas().pop())
