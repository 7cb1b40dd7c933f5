"""Short runs of EM on a table in memory, with no Python between their steps."""

cimport cython
from libc.math cimport fabs

from .densities cimport Densities
from .expectation cimport Expectation
from .maximisation cimport Maximisation
from .mixture cimport Mixture
from .pool cimport Task, parallel_for
from .rows cimport Buffer, Rows

cdef enum:
    # Runs whose passes take less effort get a thread each. Ctrl-C is heard between runs.
    MOST_SEPARATE_EFFORT = 4_000_000


def run_trials(Rows rows not None, list mixtures not None, list most_iterations not None,
               double tol, int n_threads):
    """Improve each mixture in place, until its cost changes by less than `tol` a row.

    One that reaches its most iterations has its likelihood, but `lacks_sums`: few are ever wanted.
    """
    cdef Trial trial
    cdef list light = []
    for mixture, most in zip(mixtures, most_iterations, strict=True):
        trial = Trial(rows, mixture, most, tol)
        if len(mixtures) == 1 or trial.expectation.effort > MOST_SEPARATE_EFFORT:
            trial.run_on_threads(n_threads)
        else:
            light.append(trial)
    if light:
        Batch(light).run(n_threads)


@cython.final
@cython.internal
cdef class Batch:
    """Runs that get a thread each. A thread's runs take turns in one block of memory."""

    cdef list trials
    cdef Buffer pointers, memory
    cdef Py_ssize_t worker_doubles

    def __cinit__(self, list trials):
        cdef Trial trial
        cdef Py_ssize_t i
        # The longest go first, so that the threads end together.
        self.trials = sorted(trials, key=most_effort, reverse=True)
        self.pointers = Buffer(sizeof(void*) * len(trials))
        for i, trial in enumerate(self.trials):
            (<void**>self.pointers.data)[i] = <void*>trial
            self.worker_doubles = max(self.worker_doubles, trial.plan(1))

    cdef int run(self, int n_threads) except -1:
        n_threads = max(1, min(n_threads, len(self.trials)))
        self.memory = Buffer(sizeof(double) * n_threads * self.worker_doubles)
        return parallel_for(<Task>Batch.task, <void*>self, len(self.trials), n_threads)

    cdef void task(self, Py_ssize_t i, int worker) noexcept nogil:
        cdef void* trial = (<void**>self.pointers.data)[i]
        (<Trial>trial).run_alone(<double*>self.memory.data + worker * self.worker_doubles)


def most_effort(Trial trial):
    return trial.expectation.effort * (trial.most_iterations + 1.0)


@cython.final
@cython.internal
cdef class Trial:
    cdef Mixture mixture
    cdef Densities densities
    cdef Expectation expectation
    cdef Maximisation maximisation
    cdef Py_ssize_t n_iter, most_iterations
    cdef double tol, cost, least_change

    def __cinit__(self, Rows rows, Mixture mixture not None, Py_ssize_t most_iterations,
                  double tol):
        self.mixture, self.most_iterations, self.tol = mixture, most_iterations, tol
        self.densities = Densities.__new__(Densities)
        self.densities.describe(rows, mixture)
        self.expectation, self.maximisation = Expectation(self.densities), Maximisation(mixture)
        self.expectation.only_likelihood = most_iterations == 0

    cdef Py_ssize_t plan(self, int n_threads) noexcept nogil:
        """The doubles that it needs. The two steps take turns in the same ones."""
        return self.densities.doubles + max(self.expectation.plan(n_threads),
                                            self.maximisation.doubles)

    cdef void settle(self, double* memory) noexcept nogil:
        self.densities.settle(memory)
        self.expectation.settle(memory + self.densities.doubles)
        self.maximisation.settle(memory + self.densities.doubles)

    cdef void run_alone(self, double* memory) noexcept nogil:
        self.settle(memory)
        self.expectation.run_alone()
        while self.goes_on():
            self.expectation.run_alone()

    cdef int run_on_threads(self, int n_threads) except -1:
        cdef Buffer memory = Buffer(sizeof(double) * self.plan(n_threads))
        self.settle(<double*>memory.data)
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
