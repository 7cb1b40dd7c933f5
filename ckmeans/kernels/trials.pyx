"""Short runs of EM on a table in memory, with no Python between their steps."""

cimport cython
from libc.math cimport fabs

from .densities cimport Densities
from .expectation cimport Expectation
from .maximisation cimport Maximisation
from .mixture cimport Mixture
from .pool cimport each
from .rows cimport Rows

cdef enum:
    # Runs whose passes take less effort get a thread each. Ctrl-C is heard between runs.
    MOST_SEPARATE_EFFORT = 4_000_000
    HELD_AT_ONCE = 16  # runs, each with its scratch memory


def run_trials(Rows rows not None, list mixtures not None, list most_iterations not None,
               double tol, int n_threads):
    """Improve each mixture in place, until its cost changes by less than `tol` a row.

    One that reaches its most iterations has its likelihood, but `lacks_sums`: few are ever wanted.
    """
    cdef Trial trial
    cdef list light = []
    for mixture, most in zip(mixtures, most_iterations, strict=True):
        trial = Trial(Densities(rows, mixture), most, tol)
        if len(mixtures) == 1 or trial.expectation.effort > MOST_SEPARATE_EFFORT:
            trial.run_on_threads(n_threads)
            continue
        trial.expectation.allocate(1)
        light.append(trial)
        if len(light) == HELD_AT_ONCE:
            each(run_alone, light, n_threads)
            light = []
    each(run_alone, light, n_threads)


cdef void run_alone(void* trial) noexcept nogil:
    (<Trial>trial).expectation.run_alone()
    while (<Trial>trial).goes_on():
        (<Trial>trial).expectation.run_alone()


@cython.final
@cython.internal
cdef class Trial:
    cdef Mixture mixture
    cdef Densities densities
    cdef Expectation expectation
    cdef Maximisation maximisation
    cdef Py_ssize_t n_iter, most_iterations
    cdef double tol, cost, least_change

    def __cinit__(self, Densities densities, Py_ssize_t most_iterations, double tol):
        self.mixture, self.densities = densities.mixture, densities
        self.most_iterations, self.tol = most_iterations, tol
        self.expectation = Expectation(densities)
        self.expectation.only_likelihood = most_iterations == 0
        if most_iterations:
            self.maximisation = Maximisation(self.mixture)

    cdef int run_on_threads(self, int n_threads) except -1:
        self.expectation.allocate(n_threads)
        self.expectation.run()
        while self.goes_on():
            self.expectation.run()
        return 0

    cdef bint goes_on(self) noexcept nogil:
        """After an E step: stop, or take the M step."""
        cdef double before = self.cost, row_weight = self.mixture.scores.row_weight
        cdef Py_ssize_t k
        self.cost = self.mixture.price - self.mixture.log_likelihood / row_weight
        if self.n_iter == 0:
            for k in range(self.mixture.n_clusters):
                self.least_change += self.tol * self.mixture.sizes[k] / row_weight
        elif fabs(self.cost - before) < self.least_change:
            return False
        if self.n_iter == self.most_iterations:
            return False
        self.n_iter += 1
        self.expectation.only_likelihood = self.n_iter == self.most_iterations
        self.maximisation.run()
        self.densities.prepare()
        return True
