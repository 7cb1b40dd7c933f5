"""A pool of native threads that share out the tasks of one job.

Not OpenMP, which hangs after a fork and clashes with other libraries' runtimes. Workers spin for a
moment before they sleep, so handing over a job takes about a microsecond within a fit.
"""

import os

from cpython.exc cimport PyErr_CheckSignals
from cpython.pythread cimport (
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_release_lock,
    PyThread_start_new_thread,
    PyThread_type_lock,
)
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec


cdef extern from "<sched.h>" nogil:
    """
    #define load(p) __atomic_load_n(p, __ATOMIC_SEQ_CST)
    #define exchange(p, v) __atomic_exchange_n(p, v, __ATOMIC_SEQ_CST)
    #define claim(p) __atomic_fetch_add(p, 1, __ATOMIC_SEQ_CST)
    #define change(p, old, new) __sync_bool_compare_and_swap(p, old, new)
    """
    Py_ssize_t load(Py_ssize_t*)
    Py_ssize_t exchange(Py_ssize_t*, Py_ssize_t)
    Py_ssize_t claim(Py_ssize_t*)
    bint change(Py_ssize_t*, Py_ssize_t, Py_ssize_t)
    int sched_yield()

cdef enum:
    IDLE, ASLEEP, CALLED, WORKING

cdef enum:
    MAX_WORKERS = 255

cdef double SPIN_SECONDS = 300e-6
cdef double SIGNAL_SECONDS = 0.05

ctypedef struct Work:
    Task task
    void* job
    Py_ssize_t n_tasks, next_task

ctypedef struct Worker:
    Py_ssize_t state
    PyThread_type_lock alarm
    Work* work
    int number
    char own_cache_line[100]

cdef Worker workers[MAX_WORKERS]
cdef int n_workers = 0
cdef Py_ssize_t busy = 0


cdef double now() noexcept nogil:
    cdef timespec time
    clock_gettime(CLOCK_MONOTONIC, &time)
    return time.tv_sec + 1e-9 * time.tv_nsec


cdef inline bint run_next(Work* work, int worker) noexcept nogil:
    cdef Py_ssize_t task = claim(&work.next_task)
    if task < work.n_tasks:
        work.task(work.job, task, worker)
    return task < work.n_tasks


cdef void serve(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    cdef double idle_since = now()
    while True:
        if load(&worker.state) == CALLED and change(&worker.state, CALLED, WORKING):
            while run_next(worker.work, worker.number):
                pass
            exchange(&worker.state, IDLE)
            idle_since = now()
        elif now() - idle_since < SPIN_SECONDS:
            sched_yield()
        elif change(&worker.state, IDLE, ASLEEP):
            PyThread_acquire_lock(worker.alarm, 1)
            idle_since = now()


cdef int hire(int wanted) noexcept:
    """Start workers up to `wanted`, as far as the system allows, and return how many to use."""
    global n_workers
    cdef Worker* worker
    while n_workers < min(wanted, MAX_WORKERS):
        worker = &workers[n_workers]
        worker.state, worker.number, worker.alarm = IDLE, n_workers + 1, PyThread_allocate_lock()
        if worker.alarm == NULL:
            break
        PyThread_acquire_lock(worker.alarm, 1)
        if <Py_ssize_t>PyThread_start_new_thread(serve, worker) == -1:
            break
        n_workers += 1
    return min(wanted, n_workers)


cdef int parallel_for(Task task, void* job, Py_ssize_t n_tasks, int n_threads) except -1:
    """Run task(job, i, worker) for each i, without the GIL. `worker` is below `n_threads`.

    A caller that finds the pool in use works alone, so nested threads never oversubscribe.
    """
    cdef Work work = Work(task, job, n_tasks, 0)
    cdef bint shared = n_threads > 1 and n_tasks > 1 and change(&busy, 0, 1)
    cdef int i, helpers = hire(min(n_threads, n_tasks) - 1) if shared else 0
    cdef double checked = now()
    with nogil:
        for i in range(helpers):
            workers[i].work = &work
            if exchange(&workers[i].state, CALLED) == ASLEEP:
                PyThread_release_lock(workers[i].alarm)
        try:
            while run_next(&work, 0):
                if now() - checked > SIGNAL_SECONDS:
                    with gil:
                        PyErr_CheckSignals()
                    checked = now()
        finally:
            exchange(&work.next_task, n_tasks)
            for i in range(helpers):
                # Call off a worker that has not woken yet, rather than wait for it.
                if not change(&workers[i].state, CALLED, IDLE):
                    while load(&workers[i].state) == WORKING:
                        sched_yield()
            if shared:
                exchange(&busy, 0)
    return 0


def forget_workers():
    """Threads do not survive a fork: the child starts its own."""
    global n_workers, busy
    n_workers = busy = 0


os.register_at_fork(after_in_child=forget_workers)
