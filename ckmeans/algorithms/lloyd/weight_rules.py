"""How a cluster's column weights follow its dispersions. `ckmeans.weights` has the formulas."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from ..._checks import Floats, choice, parameter
from ...kernels import formulas


class Dispersions(NamedTuple):
    """Clusters x columns, as measured and as the distance sees them."""

    measured: Floats
    smoothed: Floats
    multiplicity: Floats  # how many times each column counts


class WeightRule:
    """The weights stay uniform."""

    name: ClassVar[str] = "none"
    learns: ClassVar[bool] = False

    @property
    def has_memory(self) -> bool:
        """Whether the same labels may still lead to other weights."""
        return False

    def next_weights(self, dispersions: Dispersions, previous: Floats, beta: float) -> Floats:
        return previous


@dataclass(frozen=True)
class PowerRule(WeightRule):
    name = "power"
    learns = True

    def next_weights(self, dispersions: Dispersions, previous: Floats, beta: float) -> Floats:
        return formulas.power_weights(dispersions.smoothed, dispersions.multiplicity, beta)


@dataclass(frozen=True)
class SoftRule(WeightRule):
    momentum: float
    sharpness: float
    name = "soft"
    learns = True

    @property
    def has_memory(self) -> bool:
        return self.momentum > 0

    def next_weights(self, dispersions: Dispersions, previous: Floats, beta: float) -> Floats:
        measured, _, multiplicity = dispersions
        return formulas.soft_weights(
            measured, multiplicity, previous, self.momentum, self.sharpness
        )


@dataclass(frozen=True)
class EntropyRule(WeightRule):
    sharpness: float
    name = "entropy"
    learns = True

    def next_weights(self, dispersions: Dispersions, previous: Floats, beta: float) -> Floats:
        measured, _, multiplicity = dispersions
        alpha = -self.sharpness * multiplicity.sum()
        return formulas.entropy_weights(measured, multiplicity, alpha)


def weight_rule(name: Any, momentum: Any = 0.0, sharpness: Any = 0.0) -> WeightRule:
    """The rule that the parameter `weighting` names."""
    momentum, sharpness = parameter("momentum", momentum), parameter("sharpness", sharpness)
    rules = PowerRule(), SoftRule(momentum, sharpness), EntropyRule(sharpness), WeightRule()
    by_name = {rule.name: rule for rule in rules}
    return by_name[choice("weighting", name, by_name)]
