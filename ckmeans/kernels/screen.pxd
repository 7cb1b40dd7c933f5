from .distance cimport Distances
from .isa cimport Screen
from .rows cimport Buffer


cdef Buffer prepare_screen(Distances model, Screen* screen, double* scaled_by)
