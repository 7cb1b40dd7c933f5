"""Combine mass functions, a row at a time, visiting only the focal sets that the row has.

Sets are numbers: the single values come first, then the whole frame, then the other sets.
"""

import numpy as np

cimport cython
from cython cimport view
from libc.float cimport LDBL_MIN

cdef enum:
    EMPTY = -1
    # The cache of intersections is square, with a power of two for its side: 48 MB at most.
    LEAST_SIDE = 64
    MOST_SIDE = 2048
    # A block ends at either count, a fraction of a second in, for the caller to judge the pace.
    BLOCK_PRODUCTS = 50000000
    BLOCK_MASSES = 2000000

# Nearer to the smallest float than this, a sum has lost digits to underflow.
cdef long double LEAST_AGREEMENT = LDBL_MIN * 1e20


cdef grown(array, Py_ssize_t size):
    """A copy with zeros after it, twice as long as needed so that growing is rare."""
    larger = np.zeros(2 * size, array.dtype)
    larger[: len(array)] = array
    return larger


cdef long double[::1] long_zeros(Py_ssize_t size):
    """Not from NumPy, whose long double on Windows is narrower than this compiler's."""
    cdef long double[::1] zeros = view.array((size,), sizeof(long double), "g")
    zeros[:] = 0
    return zeros


@cython.final
@cython.internal
cdef class Masses:
    """A mass function being added up. `sets` lists those with mass, in the order they came."""

    # By set. A product over hundreds of sources is too small for a double.
    cdef long double[::1] mass
    cdef Py_ssize_t[::1] sets
    cdef Py_ssize_t count

    def __init__(self, Py_ssize_t n_sets):
        self.mass, self.sets = long_zeros(n_sets), np.zeros(n_sets, np.intp)

    cdef inline int add(self, Py_ssize_t subset, long double mass) except -1:
        if subset >= self.mass.shape[0]:
            self.make_room(subset + 1)
        if mass > 0 and self.mass[subset] == 0:
            self.sets[self.count] = subset
            self.count += 1
        self.mass[subset] += mass
        return 0

    cdef int make_room(self, Py_ssize_t n_sets) except -1:
        cdef long double[::1] larger = long_zeros(2 * n_sets)
        larger[: self.mass.shape[0]] = self.mass
        self.mass, self.sets = larger, grown(self.sets.base, n_sets)
        return 0

    cdef inline void clear(self) noexcept:
        cdef Py_ssize_t i
        for i in range(self.count):
            self.mass[self.sets[i]] = 0
        self.count = 0

    cdef inline long double total(self) noexcept:
        cdef Py_ssize_t i
        cdef long double total = 0
        for i in range(self.count):
            total += self.mass[self.sets[i]]
        return total


# One source's place in PCR6's walk over every choice of a focal set from each source.
ctypedef struct Choice:
    Py_ssize_t at  # the mass that is chosen
    Py_ssize_t common  # the intersection of the sets chosen from the earlier sources,
    double product, total  # and the product and sum of their masses
    double share  # product / total, summed over the conflicting choices that begin with those


@cython.final
cdef class Combiner:
    """Row r combines the cells `cells[r]`, which are rows of the CSR matrix `masses`.

    Each cell's sets are sorted and distinct, and its masses positive. `intersect(a, b)` numbers an
    intersection, with -1 for the empty set.
    """

    cdef const Py_ssize_t[:, ::1] cells
    cdef const Py_ssize_t[::1] start, sets
    cdef const double[::1] mass
    cdef Py_ssize_t whole
    cdef object intersect
    cdef int[:, :, ::1] cache
    cdef Masses result, earlier
    cdef Choice[::1] choices
    cdef double[::1] shares  # by mass: the part of the conflict that PCR6 gives back for it
    cdef double most_products, row_products
    cdef readonly double products  # of masses, in all the rows so far
    cdef readonly Py_ssize_t row  # the next to be combined

    def __init__(self, cells, masses, Py_ssize_t whole, intersect, double most_products):
        n_cells, n_sets = masses.shape
        masses.check_format()
        if not (cells.size and 0 <= cells.min() and cells.max() < n_cells and 0 <= whole < n_sets):
            raise ValueError("cells and whole must lie within masses.")
        self.cells, self.mass = cells, masses.data
        self.start, self.sets = masses.indptr.astype(np.intp), masses.indices.astype(np.intp)
        self.whole, self.intersect, self.most_products = whole, intersect, most_products
        side = min(max(2 << int(n_sets).bit_length(), LEAST_SIDE), MOST_SIDE)
        self.cache = np.zeros((side, side, 3), np.intc)
        self.result, self.earlier = Masses(n_sets), Masses(n_sets)
        self.choices = np.zeros(cells.shape[1], "intp, intp, f8, f8, f8")
        self.shares = np.zeros(len(masses.data))

    def next_block(self, str rule):
        """Combine some more rows: their numbers of focal sets, those sets, masses and conflicts.

        Only "dempster" and "yager" measure the conflict. Under "dempster", a row in total conflict
        has no sets. Raises OverflowError at a row that needs over `most_products`.
        """
        cdef bint is_pcr6 = rule == "pcr6", is_yager = rule == "yager"
        cdef Py_ssize_t room = min(self.cells.shape[0] - self.row, BLOCK_MASSES)
        cdef Py_ssize_t[::1] sizes = np.zeros(room, np.intp), sets = np.zeros(room, np.intp)
        cdef double[::1] conflicts = np.zeros(room), masses = np.zeros(room)
        cdef double enough = self.products + BLOCK_PRODUCTS, mass
        cdef Py_ssize_t i, n_rows = 0, used = 0
        cdef long double total
        while n_rows < room and used < BLOCK_MASSES and self.products < enough:
            self.result.clear()
            self.row_products = 0
            if is_pcr6:
                self.redistribute()
            else:
                conflicts[n_rows] = self.conjoin()
            if is_yager:
                self.result.add(self.whole, conflicts[n_rows])
            if used + self.result.count > sets.shape[0]:
                sets = grown(sets.base, used + self.result.count)
                masses = grown(masses.base, used + self.result.count)
            # Dividing by the total is Dempster's rule. Under the others it only undoes rounding.
            total = self.result.total()
            for i in range(self.result.count if total > LEAST_AGREEMENT else 0):
                mass = self.result.mass[self.result.sets[i]] / total
                if mass > 0:
                    sets[used], masses[used] = self.result.sets[i], mass
                    sizes[n_rows] += 1
                    used += 1
            n_rows += 1
            self.row += 1
        return sizes.base[:n_rows], sets.base[:used], masses.base[:used], conflicts.base[:n_rows]

    cdef inline int spend(self, double products) except -1:
        self.products += products
        self.row_products += products
        if self.row_products > self.most_products:
            raise OverflowError(f"needs more than {self.most_products:,.0f} products of masses")
        return 0

    cdef inline Py_ssize_t meet(self, Py_ssize_t a, Py_ssize_t b) except -2:
        """The intersection of `a`, which may be empty, and `b`."""
        if a == b or a == EMPTY or b == self.whole:
            return a
        if a == self.whole:
            return b
        if a < self.whole and b < self.whole:
            return EMPTY
        cdef Py_ssize_t last = self.cache.shape[0] - 1
        cdef int* known = &self.cache[a & last, b & last, 0]
        if known[0] != a or known[1] != b:
            known[0], known[1], known[2] = a, b, self.intersect(a, b)
        return known[2]

    cdef double conjoin(self) except -1:
        """Give each product of masses to its sets' intersection. Returns the empty set's mass.

        That is associative while nothing is rescaled, so the sources are taken one by one.
        """
        cdef Py_ssize_t source
        cdef double conflict = 0
        self.result.add(self.whole, 1)
        for source in range(self.cells.shape[1]):
            self.earlier, self.result = self.result, self.earlier
            self.result.clear()
            conflict += self.conjoin_with(self.cells[self.row, source])
        return min(conflict, 1)

    cdef double conjoin_with(self, Py_ssize_t cell) except -1:
        cdef Py_ssize_t first = self.start[cell], end = self.start[cell + 1], first_wide = first
        cdef Py_ssize_t i, at, subset, common, begin
        cdef long double mass, on_singles = 0, conflict = 0
        while first_wide < end and self.sets[first_wide] < self.whole:
            first_wide += 1
        for i in range(self.earlier.count):
            subset = self.earlier.sets[i]
            mass, begin = self.earlier.mass[subset], first
            if subset < self.whole:
                on_singles += mass
                begin = first_wide
            self.spend(end - begin)
            for at in range(begin, end):
                common = self.meet(subset, self.sets[at])
                if common == EMPTY:
                    conflict += mass * self.mass[at]
                else:
                    self.result.add(common, mass * self.mass[at])
        # A single value meets no other, so k classes cost k products here and not k * k.
        self.spend(first_wide - first)
        for at in range(first, first_wide):
            mass = self.earlier.mass[self.sets[at]]
            self.result.add(self.sets[at], mass * self.mass[at])
            conflict += (on_singles - mass) * self.mass[at]
        return conflict

    cdef int redistribute(self) except -1:
        """PCR6: a product of conflicting masses goes back to their sets, in proportion to them.

        That is not associative, so every choice of one set from each source is visited.
        """
        cdef const Py_ssize_t* cells = &self.cells[self.row, 0]
        cdef Choice* choices = &self.choices[0]
        cdef Py_ssize_t at, source, last = self.cells.shape[1] - 1
        cdef double n_choices = 1
        for source in range(last + 1):
            n_choices *= self.start[cells[source] + 1] - self.start[cells[source]]
            self.spend(n_choices)
        source = 0
        choices[0] = Choice(self.start[cells[0]], self.whole, 1, 0, 0)
        while source >= 0:
            at = choices[source].at
            if source < last and at < self.start[cells[source] + 1]:
                choices[source + 1] = Choice(
                    self.start[cells[source + 1]],
                    self.meet(choices[source].common, self.sets[at]),
                    choices[source].product * self.mass[at],
                    choices[source].total + self.mass[at],
                    0,
                )
                source += 1
                continue
            if source == last:
                self.choose_last(&choices[last], self.start[cells[last] + 1])
            source -= 1
            if source >= 0:
                self.shares[choices[source].at] += choices[source + 1].share
                choices[source].share += choices[source + 1].share
                choices[source].at += 1
        for source in range(last + 1):
            for at in range(self.start[cells[source]], self.start[cells[source] + 1]):
                self.result.add(self.sets[at], self.mass[at] * self.shares[at])
                self.shares[at] = 0
        return 0

    cdef inline int choose_last(self, Choice* choice, Py_ssize_t end) except -1:
        cdef Py_ssize_t at, common
        cdef double product, share, all_shares = 0
        for at in range(choice.at, end):
            common = self.meet(choice.common, self.sets[at])
            product = choice.product * self.mass[at]
            if common == EMPTY:
                share = product / (choice.total + self.mass[at])
                self.shares[at] += share
                all_shares += share
            else:
                self.result.add(common, product)
        choice.share = all_shares
        return 0
