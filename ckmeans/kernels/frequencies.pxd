from .mixture cimport Mixture


cdef Py_ssize_t frequency_doubles(Mixture mixture) noexcept nogil
cdef double learn_probabilities(Mixture mixture, double* memory) noexcept nogil
