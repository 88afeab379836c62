"""The Kraskov estimators, written plainly on matrices of distances.

Each row draws a ball that reaches its k-th nearest neighbor in the joint space. If x and y
are related, the rows near it in x are the same ones that are near it in y, so the ball's
shadows on the two axes hold few rows besides those k. The estimate compares these counts.

The paper's convention is Kraskov's formula as printed. The robust convention gives the same
value unless distances tie, and then uses `_share_the_edge`.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import digamma

from privmi._core.checks import Floats, Ints, finite, one_of, whole_number

TOLERANCE = 1e-9  # scaled distances that differ by less than this are tied


class PaperCounts(NamedTuple):
    """Each row's number of neighbors in x alone, and in y alone."""

    x: Ints
    y: Ints


class Ball(NamedTuple):
    """How many other rows lie within some distance of each row."""

    inside: Ints  # strictly closer; -1 if the distance is 0, as even the center is not
    closed: Ints  # inside or on the edge


class RobustCounts(NamedTuple):
    """The balls that the robust convention counts around each row."""

    joint: Ball  # reaches the k-th nearest neighbor in all attributes together
    shadows: list[Ball]  # have the same radius, in the subspaces that `shadow_axes` lists
    sides: list[Ball]  # for estimator 2, the rectangle around the k neighbors, in x and y


def shadow_axes(n_attributes: int) -> list[tuple[int, ...]]:
    """List the subspaces to count in: x and y; or, given a condition z, xz, yz and z."""
    if n_attributes == 2:
        return [(0,), (1,)]
    return [(0, 2), (1, 2), (2,)]


def _nearest(joint: Floats, k: int) -> Ints:
    """List each row's k nearest neighbors. Ties go to the lowest row."""
    if k == 1:
        return joint.argmin(axis=1)[:, None]
    return np.argsort(joint, axis=1, kind="stable")[:, :k]


def _farthest(distances: Floats, neighbors: Ints) -> Floats:
    """Return, as a column, the distance from each row to the farthest of its neighbors."""
    return np.take_along_axis(distances, neighbors, axis=1).max(axis=1, keepdims=True)


def paper_counts(matrices: Sequence[Floats], k: int, estimator: int) -> PaperCounts:
    """Count each row's neighbors in x and in y, as Miche et al. do.

    A matrix holds the distances from some rows to all rows, with infinity where a row meets
    itself.
    """
    dx, dy = matrices
    joint = np.maximum(dx, dy)
    neighbors = _nearest(joint, k)
    if estimator == 1:
        radius = _farthest(joint, neighbors)
        near_in_x = dx < radius
        near_in_y = dy < radius
    else:
        near_in_x = dx <= _farthest(dx, neighbors)
        near_in_y = dy <= _farthest(dy, neighbors)
    return PaperCounts(near_in_x.sum(axis=1), near_in_y.sum(axis=1))


def paper_estimate(counts: PaperCounts, k: int, estimator: int) -> float:
    """Average eq. 31 (estimator 1) or eq. 36 (estimator 2) of Miche et al. over the rows."""
    n = len(counts.x)
    if estimator == 1:
        marginals = digamma(counts.x + 1) + digamma(counts.y + 1)
        return float(digamma(k) + digamma(n) - marginals.mean())
    marginals = digamma(counts.x) + digamma(counts.y)
    return float(digamma(k) - 1 / k + digamma(n) - marginals.mean())


def robust_counts(
    matrices: Sequence[Floats], k: int, estimator: int, tolerance: float
) -> RobustCounts:
    """Count the rows in each ball, from matrices as in `paper_counts`."""

    def count(distances: Floats, radius: Floats) -> Ball:
        inside = (distances < radius - tolerance).sum(axis=1)
        inside[radius[:, 0] < tolerance] = -1
        closed = (distances <= radius + tolerance).sum(axis=1)
        return Ball(inside, closed)

    joint = np.maximum.reduce(matrices)
    radius = np.partition(joint, k - 1, axis=1)[:, k - 1, None]
    shadows = []
    for axes in shadow_axes(len(matrices)):
        distances = np.maximum.reduce([matrices[axis] for axis in axes])
        shadows.append(count(distances, radius))
    sides = []
    if estimator == 2:
        neighbors = _nearest(joint, k)
        sides = [count(matrix, _farthest(matrix, neighbors)) for matrix in matrices]
    return RobustCounts(count(joint, radius), shadows, sides)


def robust_estimate(counts: RobustCounts, k: int, estimator: int) -> float:
    """Average the rows' scores, which are Kraskov's own wherever nothing is tied.

    A row's score is the logarithm of a ratio: the k rows that its ball holds, over the
    "mass" that the ball would hold by chance, if x and y were independent.
    """
    n = len(counts.joint.inside)
    psi = digamma(np.arange(1, n + 1))  # psi[c] is ψ(c + 1), which is close to log(c)

    def log_mass(in_x: Ints, in_y: Ints, in_condition: Ints | int = n - 1) -> Floats:
        return psi[in_x] + psi[in_y] - psi[in_condition]

    by_chance = log_mass(*(ball.inside for ball in counts.shadows))

    tied = np.zeros(n, dtype=bool)
    for ball in [counts.joint, *counts.shadows, *counts.sides]:
        tied |= ball.closed - ball.inside > 1
    if tied.any():
        inner = np.exp(by_chance[tied])
        inner[counts.shadows[0].inside[tied] < 0] = 0  # a ball of radius 0 is all edge
        outer = np.exp(log_mass(*(_with_tied_edge(ball)[tied] for ball in counts.shadows)))
        n_inside = counts.joint.inside[tied].clip(min=0)
        n_on_edge = counts.joint.closed[tied] - n_inside
        by_chance[tied] = _share_the_edge(inner, outer, k - n_inside, n_on_edge)

    scores = psi[k - 1] - by_chance
    if estimator == 2:  # the rectangle needs untied edges; other rows keep their score
        in_rectangle = log_mass(*(side.closed - 1 for side in counts.sides))
        scores = np.where(tied, scores, psi[k - 1] - 1 / k - in_rectangle)
    return float(scores.mean())


def _with_tied_edge(ball: Ball) -> Ints:
    """Count a ball with its edge, if several rows tie there.

    One row alone on the edge is the k-th neighbor itself, which Kraskov leaves out.
    """
    return np.where(ball.closed - ball.inside > 1, ball.closed, ball.inside)


def _share_the_edge(inner: Floats, outer: Floats, needed: Ints, on_edge: Ints) -> Floats:
    """Find the expected log mass of a ball that takes only the part of its edge it needs.

    This correction for ties is privmi's own. It is in neither Kraskov et al. (2004) nor
    Miche et al. (2018), and we have tested it but not proved it consistent.

    On rounded data, `on_edge` rows lie at exactly the ball's radius, and only `needed` of
    them are required to reach k. The mass is `inner` without the edge, which is too little,
    and `outer` with all of it, which is too much. So imagine that the edge is a thin shell,
    and that the tied rows lie in it at uniformly random depths. The ball stops at the last
    row that it needs, and has then used a share t ~ Beta(needed, on_edge + 1 - needed) of
    the shell. Its mass is inner + t (outer - inner).

    The estimator needs the mean of log(mass), which is less than the log of the mean mass.
    For t itself that gap is known exactly. Such a gap is about half the squared relative
    spread. Only the edge's part of the mass varies, so the relative spread of the mass is
    that of t times this part, and the gap is that of t times the **square** of this part.
    The result is exact when the edge is all of the mass or none of it. In between, on the
    coarse grid of our tests, the estimate is up to 0.01 nats above that of exact integration.
    """
    mean_share = needed / (on_edge + 1)
    mean_log_share = digamma(needed) - digamma(on_edge + 1)
    gap = mean_log_share - np.log(mean_share)

    mean_mass = inner + mean_share * (outer - inner)
    edge_part = np.clip(1 - inner / mean_mass, 0, 1)
    return np.log(mean_mass) + edge_part**2 * gap


def check_options(n: int, n_neighbors: int, estimator: int, convention: str) -> None:
    """Raise unless the options are valid for `n` rows."""
    one_of("estimator", estimator, [1, 2])
    one_of("convention", convention, ["robust", "paper"])
    if whole_number("n_neighbors", n_neighbors) >= n:
        raise ValueError(
            f"n_neighbors={n_neighbors} needs at least {n_neighbors + 1} rows, but there "
            f"are {n}. Use fewer neighbors or more rows."
        )


def kraskov(
    dx: Any,
    dy: Any,
    *,
    n_neighbors: int = 1,
    estimator: int = 1,
    convention: str = "robust",
) -> float:
    """Estimate mutual information, in nats, from two matrices of distances.

    This is the plain version of `mutual_information`. It neither scales nor maps, so the
    two matrices must be in comparable units already.

    Parameters
    ----------
    dx, dy : array_like of shape (N, N)
        The distance between every two rows, in each attribute.
    n_neighbors : int, default 1
        The k of the k-th nearest neighbor.
    estimator : {1, 2}, default 1
        The first (a ball) or second (a rectangle) estimator of Kraskov et al. (2004).
    convention : {"robust", "paper"}, default "robust"
        How ties count; see `mutual_information`. Without ties the two agree.

    Returns
    -------
    float
        The estimate.

    References
    ----------
    Kraskov, Stögbauer and Grassberger (2004). Estimating mutual information. Physical
    Review E 69.

    Miche et al. (2018). A Framework for Privacy Quantification: Measuring the Impact of
    Privacy Techniques Through Mutual Information, Distance Mapping, and Machine Learning.
    Cognitive Computation.

    Examples
    --------
    Any attribute scores ψ(N) − ψ(k) against itself:

    >>> x = np.random.default_rng(0).random(100)
    >>> d = np.abs(x[:, None] - x)
    >>> round(kraskov(d, d), 2)
    5.18
    """
    dx = finite("dx", dx).copy()
    dy = finite("dy", dy).copy()
    if dx.shape != dy.shape or dx.ndim != 2 or dx.shape[0] != dx.shape[1]:
        raise ValueError(
            f"dx and dy must be square and of one size; got {dx.shape}, {dy.shape}."
        )
    if (dx < 0).any() or (dy < 0).any():
        raise ValueError("dx and dy must hold distances, which are never negative.")
    check_options(len(dx), n_neighbors, estimator, convention)
    if not dx.any() or not dy.any():  # a constant attribute shares nothing
        return 0.0

    tolerance = TOLERANCE * min(dx.mean(), dy.mean())
    np.fill_diagonal(dx, np.inf)  # a row is never its own neighbor
    np.fill_diagonal(dy, np.inf)
    k = n_neighbors
    if convention == "paper":
        return paper_estimate(paper_counts([dx, dy], k, estimator), k, estimator)
    return robust_estimate(robust_counts([dx, dy], k, estimator, tolerance), k, estimator)
