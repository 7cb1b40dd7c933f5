"""What the estimators that take `column_groups` tell of the groups."""

from typing import Any

from .._checks import Floats
from .base import Clusterer, read_only


class TakesGroups(Clusterer):
    column_groups: Any

    @property
    def group_names_(self) -> list[Any]:
        """The names in `column_groups`, then each other column, which is a group by itself."""
        return self.state_.schema.group_names

    @property
    def group_weights_(self) -> Floats:
        """Clusters x groups: the sum of the weights of each group's columns. Rows sum to 1."""
        return read_only(self.state_.group_weights)
