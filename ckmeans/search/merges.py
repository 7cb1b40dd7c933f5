"""Bring clusters down to fewer, each time by the merge that costs least (Ward 1963)."""

import numpy as np

from .._checks import Floats, Indices


def cheapest_merges(products: Floats, sizes: Floats, k: int, *, by_direction: bool) -> Indices:
    """Each cluster's new number. `products` are those of the clusters' sums with each other.

    Both arrays are used up.
    """

    def worth(squares: Floats, sizes: Floats) -> Floats:
        """As `kernels/row_moves.pyx` defines it."""
        if by_direction:
            return np.sqrt(np.maximum(squares, 0))
        return squares / np.where(sizes > 0, sizes, np.inf)

    squares, n = products.diagonal(), len(sizes)  # a view, which follows the merges
    own = worth(squares, sizes)
    joined = worth(squares[:, None] + squares + 2 * products, sizes[:, None] + sizes)
    losses, into, gone = own[:, None] + own - joined, np.arange(n), np.zeros(n)
    np.fill_diagonal(losses, np.inf)
    for _ in range(n - k):
        kept, freed = sorted(divmod(int(losses.argmin()), n))
        products[kept] += products[freed]
        products[:, kept] += products[:, freed]
        sizes[kept] += sizes[freed]
        into[into == freed], gone[freed] = kept, np.inf
        own = worth(squares, sizes)
        joined = worth(squares[kept] + squares + 2 * products[kept], sizes[kept] + sizes)
        losses[kept] = losses[:, kept] = own[kept] + own - joined + gone
        losses[freed] = losses[:, freed] = losses[kept, kept] = np.inf
    return np.asarray((np.cumsum(gone == 0) - 1)[into])
