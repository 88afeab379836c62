"""The earth mover's distance between two distributions over the same values."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from privmi._core.checks import Floats, finite
from privmi._core.disclosure import check_ground_distance
from privmi._core.hierarchies import Hierarchy, group_codes


def _shares(name: str, weights: Any) -> Floats:
    """Check counts or shares, and scale them to sum to 1."""
    array = finite(name, weights)
    if array.ndim != 1 or (array < 0).any() or not array.any():
        raise ValueError(
            f"{name} must be a flat list of counts or shares, none negative and not all "
            f"zero; got {array}."
        )
    array = array / array.max()  # so that the sum cannot overflow
    return array / array.sum()


def _by_value(name: str, weights: Any) -> pd.Series:
    """Return shares that are indexed by the values which they belong to."""
    series = pd.Series(weights)
    if series.index.has_duplicates or series.index.to_flat_index().hasnans:
        raise ValueError(
            f"{name} must name each value once, and none may be missing; got "
            f"{series.index.tolist()}."
        )
    return pd.Series(_shares(name, series), index=series.index)


def _surplus(p: Any, q: Any) -> pd.Series:
    """Return p's share minus q's, for each value."""
    labeled = [isinstance(weights, Mapping | pd.Series) for weights in (p, q)]
    if all(labeled):
        return _by_value("p", p).sub(_by_value("q", q), fill_value=0)
    if any(labeled):
        raise ValueError("Only one of p and q names its values; name both, or neither.")
    p = _shares("p", p)
    q = _shares("q", q)
    if len(p) != len(q):
        raise ValueError(f"p and q must be equally long; got {len(p)} and {len(q)}.")
    return pd.Series(p - q)


def emd(
    p: Any, q: Any, *, ordered: bool = False, hierarchy: Hierarchy | None = None
) -> float:
    """Measure the least work that turns one distribution into another.

    Work is the share moved times the ground distance that it travels. By default, any two
    values are 1 apart. The three ground distances are those of Li, Li and
    Venkatasubramanian (2007).

    Parameters
    ----------
    p, q : array-like, Series or dict
        Counts or shares; each is scaled to sum to 1. Arrays are matched by position.
        Series and dicts are matched by value, and an absent value has share 0.
    ordered : bool, default False
        Put the i-th and j-th smallest of m values ``abs(i - j) / (m - 1)`` apart.
    hierarchy : dict or DataFrame, optional
        Maps each value to its groups, narrowest first. A DataFrame has the values in its
        first column and their groups in the next ones. The root may be left out. Two values
        are as far apart as the height at which they meet, over the height of the root.

    Returns
    -------
    float
        From 0 (the same distribution) to 1.

    References
    ----------
    Li, N., Li, T. and Venkatasubramanian, S. (2007). t-Closeness: privacy beyond
    k-anonymity and l-diversity. IEEE International Conference on Data Engineering, 106–115.

    Examples
    --------
    >>> emd([1, 0, 0], [0, 1, 0])
    1.0
    >>> emd([1, 0, 0], [0, 1, 0], ordered=True)
    0.5
    >>> organs = {"flu": "lungs", "bronchitis": "lungs", "ulcer": "stomach"}
    >>> emd({"flu": 1}, {"bronchitis": 1}, hierarchy=organs)
    0.5
    """
    surplus = _surplus(p, q)
    check_ground_distance("p or q", surplus.index, ordered, hierarchy)
    if ordered:
        # What is carried from each value to the next is the surplus of all those before.
        carried = surplus.sort_index().to_numpy().cumsum()[:-1]
        return float(np.abs(carried).mean()) if len(carried) else 0.0
    if hierarchy is None:
        return float(surplus.abs().sum() / 2)
    # Earth pays 1 / height for each level at which it has to leave its group.
    levels = group_codes(hierarchy, surplus.index)
    leaving = [np.abs(np.bincount(groups, weights=surplus)).sum() / 2 for groups in levels]
    return float(np.mean(leaving))
