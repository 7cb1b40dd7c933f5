from .distance cimport Distances
from .isa cimport Coarse


cdef Py_ssize_t coarse_bytes(Distances model) noexcept
cdef void prepare_coarse(Distances model, char* memory, double factor,
                         Coarse* coarse) noexcept nogil
