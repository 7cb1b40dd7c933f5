from .distance cimport Distances
from .isa cimport Screen


cdef Py_ssize_t screen_bytes(Distances model) noexcept
cdef bint prepare_screen(Distances model, char* memory, Screen* screen,
                         double* scaled_by) noexcept nogil
