"""Tell how much each cluster heeds each group of columns."""

import numpy as np

from ..models.fitted import Fitted
from .description import Description


def with_groups(description: Description, fitted: Fitted) -> Description:
    """Only the groups that the user named are told, the heaviest first."""
    names = list(fitted.schema.groups)
    if names:
        for card, weights in zip(description.clusters, fitted.group_weights, strict=True):
            heaviest = np.argsort(-weights[: len(names)], kind="stable").tolist()
            card.groups = {names[g]: float(weights[g]) for g in heaviest}
    return description
