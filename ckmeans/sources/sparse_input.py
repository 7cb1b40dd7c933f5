"""A sparse matrix that is to be read as an ordinary table."""

from .input_source import InputSource
from .mapped_input import MappedInput
from .memory_input import MemoryInput

MOST_WHOLE_CELLS = 2**24  # 128 MB; as one block, a table gives the very bits of its dense copy


def in_dense_blocks(rows: InputSource) -> InputSource:
    """Any other input, or a small matrix, stays as it is."""
    if not (isinstance(rows, MemoryInput) and rows.rows.is_sparse_matrix):
        return rows
    n_rows, n_columns = rows.rows.shape
    if n_rows * n_columns <= MOST_WHOLE_CELLS:
        return rows
    return MappedInput(rows.rows.sparse, rows.weights, rows.n_threads)
