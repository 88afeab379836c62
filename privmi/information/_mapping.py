"""Distance mapping: give the distances of any space a chosen distribution."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import erf, erfinv

from privmi._core.checks import Floats, Seed, finite, one_of, positive
from privmi._core.result import Result


class _Family(NamedTuple):
    """A distribution of distances, at scale 1."""

    cdf: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]


# These are eqs. 17–18, 20–21 and 23–24 of Miche et al.
FAMILIES = {
    "folded_normal": _Family(
        cdf=lambda d: erf(d / 2),
        inverse=lambda p: 2 * erfinv(p),
    ),
    "uniform": _Family(
        cdf=lambda d: 1 - np.maximum(1 - d, 0) ** 2,
        inverse=lambda p: 1 - np.sqrt(1 - p),
    ),
    "rayleigh": _Family(
        cdf=lambda d: -np.expm1(-(d**2) / 2),
        inverse=lambda p: np.sqrt(-2 * np.log1p(-p)),
    ),
}


def _distances(values: Any) -> Floats:
    """Return finite distances that are not negative, or raise."""
    distances = finite("distances", values)
    if (distances < 0).any():
        raise ValueError(f"distances must be 0 or more; got {distances.min():g}.")
    return distances


def _shares(values: Any) -> Floats:
    """Return numbers from 0 to 1, or raise."""
    shares = finite("shares", values)
    outside = shares[(shares < 0) | (shares > 1)]
    if outside.size:
        raise ValueError(f"shares must be from 0 to 1; got {outside[0]:g}.")
    return shares


@dataclass(frozen=True, repr=False, eq=False)
class LearnedCDF(Result):
    """The distribution of a sample of distances, as `fit_cdf` returns it.

    Call it with distances, in an array of any shape, to get the share of pairs that are
    at most that far apart. It never falls, and it is 0 at distance 0.

    Attributes
    ----------
    method : str
        ``"empirical"`` for a staircase, or ``"opelm"`` for a smooth curve.
    distances, shares : ndarray
        The rising points that the staircase or the curve passes through.

    Examples
    --------
    >>> fit_cdf([10, 20, 20, 50])([0, 10, 30, 99])
    array([0.  , 0.25, 0.75, 1.  ])
    """

    method: str
    distances: Floats
    shares: Floats

    def __call__(self, distances: Any) -> Floats:
        """Return the share of pairs at most each distance apart."""
        distances = _distances(distances)
        if self.method == "opelm":
            return np.interp(distances, self.distances, self.shares)
        return self.shares[np.searchsorted(self.distances, distances, side="right") - 1]

    def inverse(self, shares: Any) -> Floats:
        """Return the least distance at which the CDF reaches each share.

        Examples
        --------
        >>> fit_cdf([10, 20, 20, 50]).inverse([0.25, 0.5, 1])
        array([10., 20., 50.])
        """
        if self.method == "opelm":
            return np.interp(_shares(shares), self.shares, self.distances)
        return self.distances[np.searchsorted(self.shares, _shares(shares))]


@dataclass(frozen=True, repr=False)
class TargetCDF(Result):
    """The distribution of the distance between two random points of a Euclidean space.

    Call it with distances to get shares, as with `LearnedCDF`.

    Attributes
    ----------
    family : {"folded_normal", "uniform", "rayleigh"}
        The points are normal on a line, uniform on an interval, or normal in a plane.
    scale : float
        In turn: the points' standard deviation, the interval's length, or the standard
        deviation of their difference along one axis.
    error : float or None
        From `fit_target`: the root mean square gap to the CDF that was fitted.

    Examples
    --------
    >>> TargetCDF("uniform", scale=10)([0, 5, 10])
    array([0.  , 0.75, 1.  ])
    """

    family: str
    scale: float = 1.0
    error: float | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        one_of("family", self.family, FAMILIES)
        positive("scale", self.scale)

    def __call__(self, distances: Any) -> Floats:
        """Return the chance that two points are at most each distance apart."""
        return FAMILIES[self.family].cdf(_distances(distances) / self.scale)

    def inverse(self, shares: Any) -> Floats:
        """Return the distance at which the CDF reaches each share.

        Two of the families never reach 1. There a share of 1 counts as the largest float
        below 1, so that the farthest pair stays the farthest and stays finite.

        Examples
        --------
        >>> TargetCDF("uniform", scale=10).inverse([0, 0.75, 1])
        array([ 0.,  5., 10.])
        """
        largest_share = 1 if self.family == "uniform" else np.nextafter(1, 0)
        shares = np.minimum(_shares(shares), largest_share)
        return self.scale * FAMILIES[self.family].inverse(shares)


def _learn_curve(ordered: Floats, rng: Seed) -> LearnedCDF:
    """Fit OP-ELM to the cumulative histogram of sorted distances, and make it a CDF."""
    from privmi.information._opelm import OPELM  # scikit-learn is slow to import

    largest = ordered[-1]
    bin_edges = np.linspace(0, 1, 101)
    # On a regular grid of times, distances fall on bin edges, give or take rounding.
    counts = np.searchsorted(ordered / largest, bin_edges + 1e-9)
    model = OPELM(rng=rng).fit(bin_edges[:, None], counts)

    grid = np.linspace(0, 1, 1001)
    curve = model.predict(grid[:, None])
    # A regression can dip, or leave the range of the counts; a CDF cannot.
    curve[0] = 0
    curve = np.maximum.accumulate(np.minimum(curve, len(ordered)))
    # A slight tilt keeps flat stretches from turning distinct distances into ties.
    curve += 1e-6 * len(ordered) * grid
    return LearnedCDF("opelm", grid * largest, curve / curve[-1])


def fit_cdf(distances: Any, *, method: str = "empirical", rng: Seed = None) -> LearnedCDF:
    """Learn the cumulative distribution function (CDF) of pairwise distances.

    Parameters
    ----------
    distances : array_like of shape (n_pairs,)
        One distance for each pair of distinct records.
    method : {"empirical", "opelm"}, default "empirical"
        Count the pairs exactly, or fit `OPELM` to a cumulative histogram of 100 equal
        bins, as Miche et al. (2018) do. That curve is clipped, made to rise, and divided
        by its last value. It cannot follow detail finer than a bin.
    rng : int or numpy.random.Generator, optional
        The source of OP-ELM's random weights.

    Returns
    -------
    LearnedCDF
        A monotone function from distances to shares. Distance 0 maps to 0 even when
        records repeat, so that mapped distances are still 0 between equal values.

    References
    ----------
    Miche et al. (2018). A Framework for Privacy Quantification: Measuring the Impact of
    Privacy Techniques Through Mutual Information, Distance Mapping, and Machine Learning.
    Cognitive Computation.

    Miche et al. (2010). OP-ELM: Optimally Pruned Extreme Learning Machine. IEEE
    Transactions on Neural Networks 21.

    Examples
    --------
    >>> distances = np.linspace(0, 200, 1000)
    >>> fit_cdf(distances)([50, 100])
    array([0.25, 0.5 ])
    >>> fit_cdf(distances, method="opelm", rng=0)([50, 100]).round(2)
    array([0.25, 0.5 ])
    """
    one_of("method", method, ["empirical", "opelm"])
    distances = _distances(distances)
    if distances.ndim != 1 or distances.size == 0:
        raise ValueError(
            f"distances must be 1-D and not empty; got shape {distances.shape}. "
            "From a square matrix d, take d[np.triu_indices(len(d), 1)]."
        )
    if method == "opelm" and distances.any():
        return _learn_curve(np.sort(distances), rng)
    # Pairs at distance 0 count from the least distance above 0 onward.
    lifted = np.maximum(distances, np.finfo(float).tiny)
    values, counts = np.unique(lifted, return_counts=True)
    shares = np.cumsum(counts) / len(distances)
    return LearnedCDF("empirical", np.append(0, values), np.append(0, shares))


def fit_target(cdf: LearnedCDF, *, family: str | None = None) -> TargetCDF:
    """Find the Euclidean distance distribution that is closest to a learned one.

    Closeness is the root mean square gap between the two CDFs, at the midpoints of 200
    equal steps from 0 to the largest distance.

    Parameters
    ----------
    cdf : LearnedCDF
        The result of `fit_cdf`.
    family : {"folded_normal", "uniform", "rayleigh"}, optional
        Fit the scale of this family only. By default, try all three.

    Returns
    -------
    TargetCDF
        The best family and scale, with the gap that remains as its ``error``.

    References
    ----------
    Miche et al. (2018). A Framework for Privacy Quantification: Measuring the Impact of
    Privacy Techniques Through Mutual Information, Distance Mapping, and Machine Learning.
    Cognitive Computation.

    Examples
    --------
    >>> a, b = np.random.default_rng(0).uniform(0, 8, size=(2, 10_000))
    >>> target = fit_target(fit_cdf(abs(a - b)))
    >>> target.family, round(target.scale)
    ('uniform', 8)
    """
    if not isinstance(cdf, LearnedCDF):
        raise ValueError(f"cdf must be the result of fit_cdf; got {type(cdf).__name__}.")
    if family is None:
        fits = [fit_target(cdf, family=name) for name in FAMILIES]
        return min(fits, key=lambda fit: fit.error or 0)
    one_of("family", family, FAMILIES)
    largest = cdf.distances[-1]
    if largest <= np.finfo(float).tiny:
        raise ValueError("cdf has only distances of 0, so no target fits it.")
    grid = (np.arange(200) + 0.5) / 200  # as shares of the largest distance
    learned_shares = cdf(grid * largest)

    def gap(scale: float) -> float:
        target_shares = FAMILIES[family].cdf(grid / scale)
        return float(np.sqrt(np.mean((target_shares - learned_shares) ** 2)))

    # Clustered data gives several local minima, so scan before refining.
    rough = min(np.geomspace(1e-4, 1e3, 50), key=gap)
    best = minimize_scalar(gap, bounds=(rough / 1.5, rough * 1.5), options={"xatol": 1e-9})
    return TargetCDF(family, float(best.x * largest), error=float(best.fun))


def distance_map(
    source: LearnedCDF | TargetCDF, target: LearnedCDF | TargetCDF
) -> Callable[[Any], Floats]:
    """Build the function that sends a distance to the one of equal rank in a target.

    This solves eq. 12 of Miche et al. (2018). The map keeps the order of distances, but
    not always the triangle inequality.

    Parameters
    ----------
    source : LearnedCDF or TargetCDF
        The distribution of the distances to be mapped.
    target : TargetCDF or LearnedCDF
        A Euclidean target (the paper's first case), or the learned distribution of
        distances in any other space (its second case).

    Returns
    -------
    callable
        A monotone function on arrays of distances, which keeps 0 at 0.

    References
    ----------
    Miche et al. (2018). A Framework for Privacy Quantification: Measuring the Impact of
    Privacy Techniques Through Mutual Information, Distance Mapping, and Machine Learning.
    Cognitive Computation.

    Examples
    --------
    >>> meters = fit_cdf([100, 300, 900])
    >>> minutes = fit_cdf([1, 2, 3])
    >>> distance_map(meters, minutes)([0, 300, 900])
    array([0., 2., 3.])
    """
    for name, cdf in [("source", source), ("target", target)]:
        if not isinstance(cdf, LearnedCDF | TargetCDF):
            raise ValueError(
                f"{name} must come from fit_cdf, fit_target or TargetCDF; "
                f"got {type(cdf).__name__}."
            )
    return lambda distances: target.inverse(source(distances))
