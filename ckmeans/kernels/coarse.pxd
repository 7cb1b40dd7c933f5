from .distance cimport Distances
from .isa cimport Coarse
from .rows cimport Buffer


cdef Buffer prepare_coarse(Distances model, double factor, Coarse* coarse)
