"""Simulated tables whose covariance is known."""

from dataclasses import dataclass

import numpy as np

from privmi._core.checks import Floats, Seed, one_of, positive, whole_number
from privmi._core.result import Result


@dataclass(frozen=True, repr=False)
class CorrelatedTable(Result):
    """A table from `correlated_table`, with the truth behind it.

    Attributes
    ----------
    values : ndarray of shape (rows, attributes)
        The simulated data, drawn with mean 0.
    eigenvalues : ndarray of shape (attributes,)
        The true variance along each principal direction, largest first.
    directions : ndarray of shape (attributes, attributes)
        The true principal directions, as orthonormal columns.
    covariance : ndarray of shape (attributes, attributes)
        The true covariance matrix.

    Examples
    --------
    >>> correlated_table(rows=50, attributes=8, rng=0).values.shape
    (50, 8)
    """

    values: Floats
    eigenvalues: Floats
    directions: Floats
    covariance: Floats


def correlated_table(
    *,
    rows: int = 1000,
    attributes: int = 100,
    components: int = 5,
    variance: float = 100.0,
    tail: float = 1.0,
    distribution: str = "normal",
    rng: Seed = None,
) -> CorrelatedTable:
    """Simulate a table whose variance lies mostly along a few random directions.

    Parameters
    ----------
    rows, attributes : int, default 1000 and 100
        The table's shape.
    components : int, default 5
        The number of leading directions, which all have the same variance. Fewer make
        the attributes more correlated; as many as `attributes` make them uncorrelated.
    variance : float, default 100
        The attributes' average variance.
    tail : float, default 1
        The variance along each other direction, from 0 to `variance`.
    distribution : {"normal", "uniform"}, default "normal"
        The distribution along each direction. Attributes are mixtures of these, so they
        are not uniform themselves.
    rng : int or Generator, optional
        The source of randomness.

    Returns
    -------
    CorrelatedTable
        The values, and their true covariance.

    Examples
    --------
    >>> correlated_table(attributes=4, components=1, variance=10, rng=0).eigenvalues
    array([37.,  1.,  1.,  1.])
    """
    rows = whole_number("rows", rows)
    attributes = whole_number("attributes", attributes)
    one_of("distribution", distribution, ["normal", "uniform"])
    if whole_number("components", components) > attributes:
        raise ValueError(
            f"components must be at most the {attributes} attributes; got {components}."
        )
    if positive("tail", tail, or_zero=True) > positive("variance", variance):
        raise ValueError(f"tail must be at most the variance, {variance}; got {tail}.")
    eigenvalues = np.full(attributes, float(tail))
    eigenvalues[:components] += (variance - tail) * attributes / components

    rng = np.random.default_rng(rng)
    q, r = np.linalg.qr(rng.standard_normal((attributes, attributes)))
    directions = q * np.sign(np.diag(r))  # fixes the signs, which libraries choose freely
    if distribution == "normal":
        scores = rng.standard_normal((rows, attributes))
    else:
        scores = rng.uniform(-np.sqrt(3), np.sqrt(3), (rows, attributes))
    loadings = directions * np.sqrt(eigenvalues)
    return CorrelatedTable(
        scores @ loadings.T, eigenvalues, directions, loadings @ loadings.T
    )
