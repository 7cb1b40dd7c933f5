ctypedef void (*Task)(void* job, Py_ssize_t task, int worker) noexcept nogil

cdef int parallel_for(Task task, void* job, Py_ssize_t n_tasks, int n_threads) except -1
