from libc.math cimport pow


cdef inline double power(double base, double exponent) noexcept nogil:
    """Round as MATLAB and Octave do: small whole exponents are products."""
    if exponent == 2:
        return base * base
    if exponent == 1:
        return base
    if exponent == 3:
        return base * base * base
    return pow(base, exponent)


cdef void to_power_weights(double[:, ::1] weights, const double[::1] multiplicity,
                           double beta) noexcept nogil
