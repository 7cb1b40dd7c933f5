from .rows cimport Rows
from .summary cimport Summary, Typical


cdef int check_rows(Rows rows, const Py_ssize_t[::1] chosen) except -1
cdef void put_rows(Summary out, Rows rows, const Py_ssize_t* chosen, Typical typical) noexcept nogil
