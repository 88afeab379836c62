"""Simulated pairs of attributes whose mutual information is known."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import ndtr

from privmi._core.checks import Seed, whole_number
from privmi._core.result import Result
from privmi.datasets import _mi_samplers as flat
from privmi.datasets import _mi_sphere_samplers as sphere


@dataclass(frozen=True, repr=False)
class KnownMI(Result):
    """A sampler of two attributes, as `known_mi_tasks` returns it.

    Attributes
    ----------
    family : str
        The kind of data.
    truth : float
        The mutual information in nats, in closed form or by numerical integration.

    Examples
    --------
    >>> known_mi_tasks()["Gaussian, r = 0.9"]
    KnownMI(family=continuous, truth=0.8304)
    """

    family: str
    truth: float
    _draw: Callable[[int, np.random.Generator], tuple[Any, Any]] = field(repr=False)

    def sample(self, n: int, rng: Seed = None) -> tuple[Any, Any]:
        """Draw `n` independent rows, as x and y whose types imply their spaces.

        Examples
        --------
        >>> x, y = known_mi_tasks()["over the North Pole"].sample(5, rng=0)
        >>> list(x.columns), len(y)
        (['lat', 'lon'], 5)
        """
        return self._draw(whole_number("n", n), np.random.default_rng(rng))


def known_mi_tasks() -> dict[str, KnownMI]:
    """List simulated tasks on which an estimator's error can be measured.

    Returns
    -------
    dict of str to KnownMI
        Continuous, heavy-tailed, warped, multivariate, rounded, categorical, mixed and
        sphere tasks, by name.

    Examples
    --------
    >>> task = known_mi_tasks()["rounded to 0.25"]
    >>> x, y = task.sample(1000, rng=0)
    >>> round(float(task.truth), 2), x.shape
    (0.81, (1000,))
    """
    base = flat.gaussian(0.75)
    families = {
        "continuous": {
            "Gaussian, r = 0": flat.gaussian(0),
            "Gaussian, r = 0.6": flat.gaussian(0.6),
            "Gaussian, r = 0.9": flat.gaussian(0.9),
            "Gaussian, r = 0.99": flat.gaussian(0.99),
            "uniform noise of ±0.1": flat.uniform_noise(0.1),
            "uniform noise of ±0.75": flat.uniform_noise(0.75),
        },
        "heavy-tailed": {
            "Student, 1 degree": flat.student(1, 0),
            "Student, 3 degrees": flat.student(3, 0.75),
        },
        "warped": {
            "normal CDF": flat.warped(base, ndtr),
            "half-cube": flat.warped(base, flat.half_cube),
            "lognormal": flat.warped(base, np.exp),
            "wiggly": flat.warped(base, flat.wiggle),
        },
        "multivariate": {
            "Gaussian, 2 × 2": flat.gaussian(0.75, width=2),
            "Gaussian, 3 × 3": flat.gaussian(0.6, width=3),
            "Swiss roll": flat.warped(base, flat.swiss_roll, ndtr),
        },
        "rounded": {
            "rounded to 0.04": flat.rounded(0.9, 0.04),
            "rounded to 0.25": flat.rounded(0.9, 0.25),
            "rounded to 1": flat.rounded(0.9, 1),
            "rounded to 0.1, r = 0.99": flat.rounded(0.99, 0.1),
            "only x rounded": flat.rounded(0.9, 0.5, both=False),
        },
        "categorical": {
            "4 labels, 60% kept": flat.noisy_channel(4, 0.6),
            "10 labels, 90% kept": flat.noisy_channel(10, 0.9),
            "20 labels, unrelated": flat.noisy_channel(20, 0),
        },
        "mixed": {
            "3 overlapping classes": flat.normal_classes(3, 1),
            "8 distinct classes": flat.normal_classes(8, 4),
            "zero-inflated": flat.zero_inflated(0.75),
        },
        "sphere": {
            "sphere × sphere, κ = 3": sphere.von_mises_fisher(3),
            "sphere × sphere, κ = 10": sphere.von_mises_fisher(10),
            "globe × time, r = 0.9": sphere.globe_and_time(0.9),
            "globe × time, r = 0.99": sphere.globe_and_time(0.99),
            "over the North Pole": sphere.around((90, 0), r=0.9),
            "across the antimeridian": sphere.around((60, 180), r=0.97),
            "rounded, antimeridian": sphere.rounded_at_antimeridian(0.9),
        },
    }
    tasks = {}
    for family, samplers in families.items():
        for name, sampler in samplers.items():
            tasks[name] = KnownMI(family, float(sampler.truth), sampler.draw)
    return tasks
