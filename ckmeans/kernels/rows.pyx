"""What the kernels see of a table. Whatever could send a kernel out of bounds is checked here."""

import numpy as np

cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.math cimport isnan
from libc.stdint cimport uintptr_t

from .isa cimport CODE8, CODE32, FLOAT32, FLOAT64

cdef enum:
    CACHE_LINE = 64  # bytes, which is also the widest vector
    LARGE_BUFFER = 1048576  # bytes; from here, huge pages repay the cost of a call to NumPy
    CELLS_PER_ENTRY = 8  # a sparse entry waits on memory for as long as so many dense cells take

CELL_TYPES = {
    np.dtype(np.float64): FLOAT64,
    np.dtype(np.float32): FLOAT32,
    np.dtype(np.uint8): CODE8,
    np.dtype(np.int32): CODE32,
}


cdef Matrix as_matrix(object array) except *:
    """Describe a 2-D array of any strides. The caller keeps the array alive."""
    cdef Py_buffer view
    cdef Matrix matrix
    if array.ndim != 2 or array.dtype not in CELL_TYPES or not array.flags.aligned:
        raise ValueError(f"A kernel cannot read a {array.ndim}-D array of {array.dtype}.")
    matrix.type = CELL_TYPES[array.dtype]
    PyObject_GetBuffer(array, &view, PyBUF_RECORDS_RO)
    matrix.data = <const char*>view.buf
    matrix.n_rows, matrix.n_columns = view.shape[0], view.shape[1]
    matrix.row_stride = view.strides[0] if matrix.n_rows > 1 else view.itemsize
    matrix.column_stride = view.strides[1]
    PyBuffer_Release(&view)
    return matrix


cdef int expect_shape(str name, const Py_ssize_t* shape, Py_ssize_t n, Py_ssize_t m) except -1:
    """Check that a 2-D view is n x m, or with m = -1 that a 1-D view has n items."""
    if shape[0] != n or (m >= 0 and shape[1] != m):
        found = f"{shape[0]} x {shape[1]}" if m >= 0 else shape[0]
        wanted = f"{n} x {m}" if m >= 0 else n
        raise ValueError(f"{name} has shape {found}, but this model and table need {wanted}.")
    return 0


cdef check_offsets(offsets, Py_ssize_t end):
    if offsets[0] != 0 or offsets[len(offsets) - 1] != end or (np.diff(offsets) < 0).any():
        raise ValueError("Offsets must rise from 0 to the length of what they index.")


cdef check_indices(indices, end):
    if len(indices) and (indices.min() < 0 or (indices >= end).any()):
        raise ValueError("An index lies outside its table.")


@cython.final
cdef class Buffer:
    """Scratch memory that starts on a cache line. NumPy asks for huge pages when it is large."""

    def __cinit__(self, Py_ssize_t n_bytes):
        cdef Py_buffer view
        cdef void* start
        if 0 <= n_bytes < LARGE_BUFFER:
            start = self.small = PyMem_Malloc(n_bytes + CACHE_LINE)
            if self.small == NULL:
                raise MemoryError
        else:
            self.owner = np.empty(n_bytes + CACHE_LINE, np.uint8)
            PyObject_GetBuffer(self.owner, &view, PyBUF_RECORDS_RO)
            start = view.buf
            PyBuffer_Release(&view)
        cdef size_t to_next_line = (-<uintptr_t>start) % <size_t>CACHE_LINE
        self.data = <char*>start + to_next_line

    def __dealloc__(self):
        PyMem_Free(self.small)


@cython.final
cdef class Layout:
    """The columns of a table, in the kernels' order: numeric, nominal, ordered, uncertain.

    A coded column has a histogram slot per value or focal set, after slot 0 for a missing cell or
    the whole frame. `costs` has a square table over the slots of each ordered column. `links` is
    the lower triangle of Jousselme's matrix over the slots of all uncertain columns, in CSR form.
    """

    def __init__(self, n_numeric, n_nominal=0, slots=(), costs=(), links=None):
        self.arguments = n_numeric, n_nominal, slots, costs, links
        self.n_numeric, self.n_nominal, self.n_coded = n_numeric, n_nominal, len(slots)
        self.n_modes = n_nominal + len(costs)
        self.n_columns = n_numeric + self.n_coded
        self.histogram = MOMENTS + 3 * n_numeric
        self.width = self.histogram + sum(slots)
        self.n_masses = sum(slots[self.n_modes:])
        self.first_slot = np.array([0, *slots], np.intp).cumsum()
        shapes = [(n, n) for n in slots[n_nominal:self.n_modes]]
        if not 0 <= n_nominal <= self.n_modes <= self.n_coded or min(slots, default=1) < 1:
            raise ValueError("The numbers of columns and slots do not fit together.")
        if [table.shape for table in costs] != shapes:
            raise ValueError("A cost table does not match its column's values.")
        if costs:
            self.first_cost = np.cumsum([0] + [table.size for table in costs], dtype=np.intp)
            self.costs = np.concatenate([table.ravel() for table in costs])
        if self.n_masses:
            start, slot, share = links
            self.link_start, self.link_slot, self.link_share = start, slot, share
            expect_shape("links", self.link_start.shape, self.n_masses + 1, -1)
            expect_shape("links", self.link_share.shape, len(slot), -1)
            check_offsets(start, len(slot))
            check_indices(slot, self.n_masses)

    def __reduce__(self):
        return Layout, self.arguments

    cdef double overlap(self, Py_ssize_t slot, const double* masses) noexcept nogil:
        """One focal set's part of m' J m. Links run to earlier slots, so each pair counts twice."""
        cdef Py_ssize_t link
        cdef double total = 0
        for link in range(self.link_start[slot], self.link_start[slot + 1]):
            total += self.link_share[link] * masses[self.link_slot[link]]
        return masses[slot] * (masses[slot] + 2 * total)


@cython.final
cdef class Cells:
    """The distinct cells of all uncertain columns: masses that sum to 1, and a commitment."""

    def __init__(self, Layout layout not None, first_cell, start, slot, mass, commitment):
        cdef Py_ssize_t cell, i, n_cells = len(commitment)
        cdef double[::1] dense = np.zeros(layout.n_masses)
        self.layout, self.first_cell, self.start = layout, first_cell, start
        self.slot, self.mass, self.commitment = slot, mass, commitment
        expect_shape("first_cell", self.first_cell.shape, layout.n_coded - layout.n_modes + 1, -1)
        expect_shape("start", self.start.shape, n_cells + 1, -1)
        expect_shape("mass", self.mass.shape, len(slot), -1)
        check_offsets(first_cell, n_cells)
        check_offsets(start, len(slot))
        check_indices(slot, layout.n_masses)
        self.norm = np.zeros(n_cells)
        with nogil:
            for cell in range(n_cells):
                for i in range(self.start[cell], self.start[cell + 1]):
                    dense[self.slot[i]] = self.mass[i]
                for i in range(self.start[cell], self.start[cell + 1]):
                    self.norm[cell] += layout.overlap(self.slot[i], &dense[0])
                for i in range(self.start[cell], self.start[cell + 1]):
                    dense[self.slot[i]] = 0


@cython.final
cdef class Rows:
    """Numbers (rows x columns, any strides), codes (columns x rows) and sample weights.

    `has_missing` says whether any coded cell is missing, or less than fully committed. The numbers
    may be a `SparseMatrix`, which has no missing cells and no codes beside it.
    """

    def __init__(self, Layout layout not None, numbers, codes, Cells cells, weights, has_missing):
        cdef const double[::1] weight_view
        cdef Py_ssize_t column, limit
        self.layout, self.cells, self.has_missing = layout, cells, has_missing
        self.owners = numbers, codes, weights
        if isinstance(numbers, SparseMatrix) and not layout.n_coded:
            self.sparse = numbers
            self.numbers.n_rows, self.numbers.n_columns = numbers.shape
        else:
            self.numbers = as_matrix(numbers)
        self.n_rows = self.numbers.n_rows
        if self.numbers.n_columns != layout.n_numeric or self.numbers.type > FLOAT32:
            raise ValueError(f"Expected {layout.n_numeric} columns of floats.")
        if weights is not None and self.n_rows:
            weight_view = weights
            expect_shape("sample_weight", weight_view.shape, self.n_rows, -1)
            self.weights = &weight_view[0]
        if layout.n_masses and (cells is None or cells.layout is not layout):
            raise ValueError("Uncertain columns need their cells.")
        if not layout.n_coded:
            return
        self.codes = as_matrix(codes.T)
        if codes.shape != (layout.n_coded, self.n_rows) or self.codes.type < CODE8 or (
            self.n_rows and self.codes.row_stride != codes.itemsize
        ):
            raise ValueError(f"Expected {layout.n_coded} contiguous rows of {self.n_rows} codes.")
        # Read as unsigned, a negative code is too large.
        largest = codes.view(f"u{codes.itemsize}").max(axis=1, initial=0).tolist()
        for column in range(layout.n_coded):
            limit = layout.n_slots(column)
            if column >= layout.n_modes:
                limit = (cells.first_cell[column - layout.n_modes + 1]
                         - cells.first_cell[column - layout.n_modes])
            if self.n_rows and largest[column] >= limit:
                raise ValueError("A code lies outside its column's values.")

    cdef Py_ssize_t row_effort(self) noexcept:
        """The work of measuring an average row, counted in dense cells."""
        if self.sparse is None:
            return self.layout.n_columns
        return CELLS_PER_ENTRY * self.sparse.raw.n_entries // max(self.n_rows, 1)

    cdef int require_dense(self) except -1:
        """For the kernels that read `numbers`."""
        if self.sparse is not None:
            raise TypeError("This kernel cannot read sparse rows.")
        return 0

    cdef double presence(self, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
        """How much a cell of a coded column counts: 0 if missing, 1 if fully committed."""
        if column < self.layout.n_modes:
            return self.code(row, column) != 0
        return self.cells.commitment[self.cell(row, column)]

    def blank(self, const double[::1] multiplicity not None):
        """Mark the rows whose cells are missing in every column of positive multiplicity."""
        cdef Py_ssize_t row, j, d = self.layout.n_numeric
        cdef uint8_t[::1] blank = np.ones(self.n_rows, np.uint8)
        cdef bint present
        self.require_dense()
        expect_shape("column weights", multiplicity.shape, self.layout.n_columns, -1)
        for row in range(self.n_rows):
            for j in range(self.layout.n_columns):
                if multiplicity[j] > 0:
                    if j < d:
                        present = not isnan(self.number(row, j))
                    else:
                        present = self.presence(row, j - d) > 0
                    if present:
                        blank[row] = False
                        break
        return blank.base.view(bool)
