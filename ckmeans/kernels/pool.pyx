"""A pool of native threads that share out the tasks of one job.

Not OpenMP, which hangs after a fork and clashes with other libraries' runtimes. Workers spin for a
moment before they sleep, so handing over a job takes about a microsecond within a fit.
"""

import os

from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.pythread cimport (
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_release_lock,
    PyThread_start_new_thread,
    PyThread_type_lock,
)


cdef extern from "system.h" nogil:
    double now "monotonic_seconds"()
    void yield_core()

cdef extern from * nogil:
    """
    #define load_atomic(p) __atomic_load_n(p, __ATOMIC_SEQ_CST)
    #define swap_atomic(p, v) __atomic_exchange_n(p, v, __ATOMIC_SEQ_CST)
    #define increment_atomic(p) __atomic_fetch_add(p, 1, __ATOMIC_SEQ_CST)
    #define compare_and_swap(p, old, new) __sync_bool_compare_and_swap(p, old, new)
    """
    Py_ssize_t load_atomic(Py_ssize_t*)
    Py_ssize_t swap_atomic(Py_ssize_t*, Py_ssize_t)
    Py_ssize_t increment_atomic(Py_ssize_t*)
    bint compare_and_swap(Py_ssize_t*, Py_ssize_t, Py_ssize_t)

cdef enum:
    IDLE, ASLEEP, CALLED, WORKING

cdef enum:
    MAX_WORKERS = 255  # their records are static, so that a worker's never moves

cdef double SPIN_SECONDS = 300e-6  # bridges the Python between two jobs of a fit, without a wake-up
cdef double SIGNAL_SECONDS = 0.05  # Ctrl-C feels prompt, and the GIL is seldom taken

ctypedef struct Work:
    Task task
    void* job
    Py_ssize_t n_tasks, next_task

ctypedef struct Worker:
    Py_ssize_t state
    PyThread_type_lock alarm
    Work* work
    int number
    char own_cache_line[100]  # over 64 bytes, so that no two workers spin on one line

cdef Worker workers[MAX_WORKERS]
cdef int n_workers = 0
cdef Py_ssize_t busy = 0


cdef inline bint run_next(Work* work, int worker) noexcept nogil:
    cdef Py_ssize_t task = increment_atomic(&work.next_task)
    if task < work.n_tasks:
        work.task(work.job, task, worker)
    return task < work.n_tasks


cdef void serve(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    cdef double idle_since = now()
    while True:
        if load_atomic(&worker.state) == CALLED and compare_and_swap(
            &worker.state, CALLED, WORKING
        ):
            while run_next(worker.work, worker.number):
                pass
            swap_atomic(&worker.state, IDLE)
            idle_since = now()
        elif now() - idle_since < SPIN_SECONDS:
            yield_core()
        elif compare_and_swap(&worker.state, IDLE, ASLEEP):
            PyThread_acquire_lock(worker.alarm, 1)
            idle_since = now()


cdef int start_workers(int wanted) noexcept:
    """Start workers up to `wanted`, as far as the system allows, and return how many to use."""
    global n_workers
    cdef Worker* worker
    while n_workers < min(wanted, MAX_WORKERS):
        worker = &workers[n_workers]
        worker.state, worker.number, worker.alarm = IDLE, n_workers + 1, PyThread_allocate_lock()
        if worker.alarm == NULL:
            break
        PyThread_acquire_lock(worker.alarm, 1)
        if <long>PyThread_start_new_thread(serve, worker) == -1:
            break
        n_workers += 1
    return min(wanted, n_workers)


cdef int parallel_for(Task task, void* job, Py_ssize_t n_tasks, int n_threads) except -1:
    """Run task(job, i, worker) for each i, without the GIL. `worker` is below `n_threads`.

    A caller that finds the pool in use works alone, so nested threads never oversubscribe.
    """
    cdef Work work = Work(task, job, n_tasks, 0)
    cdef bint owns_pool = n_threads > 1 and n_tasks > 1 and compare_and_swap(&busy, 0, 1)
    cdef int i, n_called = 0
    if owns_pool:
        n_called = start_workers(min(n_threads, n_tasks) - 1)
    cdef double last_check = now()
    with nogil:
        for i in range(n_called):
            workers[i].work = &work
            if swap_atomic(&workers[i].state, CALLED) == ASLEEP:
                PyThread_release_lock(workers[i].alarm)
        try:
            while run_next(&work, 0):
                if now() - last_check > SIGNAL_SECONDS:
                    with gil:
                        PyErr_CheckSignals()
                    last_check = now()
        finally:
            swap_atomic(&work.next_task, n_tasks)
            for i in range(n_called):
                # Call off a worker that has not woken yet, rather than wait for it.
                if not compare_and_swap(&workers[i].state, CALLED, IDLE):
                    while load_atomic(&workers[i].state) == WORKING:
                        yield_core()
            if owns_pool:
                swap_atomic(&busy, 0)
    return 0


cdef int share_out(Task task, void* job, Py_ssize_t n_tasks, int n_threads) except -1 nogil:
    """`parallel_for`; or if ALONE a plain loop, which never takes the GIL and cannot fail."""
    cdef Py_ssize_t i
    if n_threads != ALONE:
        with gil:
            return parallel_for(task, job, n_tasks, n_threads)
    for i in range(n_tasks):
        task(job, i, 0)
    return 0


ctypedef struct Items:
    ItemTask task
    void** pointers


cdef void run_item(void* items, Py_ssize_t i, int _worker) noexcept nogil:
    (<Items*>items).task((<Items*>items).pointers[i])


cdef int each(ItemTask task, list items, int n_threads) except -1:
    """Run task(item) for each of some distinct objects, without the GIL."""
    cdef tuple held = tuple(items)
    cdef Py_ssize_t i
    cdef Items job = Items(task, <void**>PyMem_Malloc(sizeof(void*) * len(held)))
    if job.pointers == NULL:
        raise MemoryError
    try:
        for i in range(len(held)):
            job.pointers[i] = <void*>held[i]
        return parallel_for(run_item, &job, len(held), n_threads)
    finally:
        PyMem_Free(job.pointers)


def forget_workers():
    """Threads do not survive a fork: the child starts its own."""
    global n_workers, busy
    n_workers = busy = 0


if hasattr(os, "register_at_fork"):  # Windows has no fork
    os.register_at_fork(after_in_child=forget_workers)
