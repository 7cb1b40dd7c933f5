ctypedef void (*Task)(void* job, Py_ssize_t task, int worker) noexcept nogil
ctypedef void (*ItemTask)(void* item) noexcept nogil

cdef int each(ItemTask task, list items, int n_threads) except -1
cdef int parallel_for(Task task, void* job, Py_ssize_t n_tasks, int n_threads) except -1
cdef int share_out(Task task, void* job, Py_ssize_t n_tasks, int n_threads) except -1 nogil

cdef enum:
    ALONE = 0  # in place of a number of threads, for work that is itself a task
