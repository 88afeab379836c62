"""Distances for the times and the labels of trajectories, apart from their positions."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from privmi._core.attributes import Space
from privmi._core.hierarchies import Hierarchy, find_leaves, read_hierarchy
from privmi.measures._similarity._inputs import Reader
from privmi.measures._similarity._points import point_distances


def _read_pair(a: Any, b: Any, space: Space) -> list[np.ndarray]:
    """Return the points of two trajectories, as coordinates in one space."""
    tracks = Reader.of_pair(a, b, space).tracks()
    return tracks.split(tracks.positions)


def time_difference(a: Any, b: Any) -> float:
    """Measure how far apart in time two whole trajectories are.

    This is the gap between their starts plus the gap between their ends. To compare the
    times point by point, give ``space="time"`` to `trajectory_distance`.

    Parameters
    ----------
    a, b : DataFrame with ``time``, or sequence of datetimes or seconds
        The two trajectories. Times with no zone are taken as UTC.

    Returns
    -------
    float
        Seconds.

    References
    ----------
    Slides on the differentially private publication of trajectories (see the book's
    bibliography). They name a "global time difference"; the formula is our reading.

    Examples
    --------
    >>> time_difference([0, 50, 600], [60, 500])
    160.0
    """
    points_a, points_b = _read_pair(a, b, "time")
    seconds_a = points_a[:, 0]
    seconds_b = points_b[:, 0]
    between_starts = abs(seconds_a.min() - seconds_b.min())
    between_ends = abs(seconds_a.max() - seconds_b.max())
    return float(between_starts + between_ends)


def hierarchy_space(hierarchy: Hierarchy) -> Callable[[Any, Any], float]:
    """Make a distance between labels from a tree of their groups.

    Two labels are as far apart as the height at which they meet, over the height of the
    root, as in `emd`.

    Parameters
    ----------
    hierarchy : dict or DataFrame
        Maps each label to its groups, narrowest first. The root may be left out.

    Returns
    -------
    callable
        A function of two labels, from 0 to 1, to pass as a `space`.

    References
    ----------
    Li, N., Li, T. and Venkatasubramanian, S. (2007). t-Closeness: privacy beyond
    k-anonymity and l-diversity. IEEE International Conference on Data Engineering, 106–115.

    Examples
    --------
    >>> apart = hierarchy_space({"cafe": "food", "diner": "food", "clinic": "health"})
    >>> apart("cafe", "diner"), apart("cafe", "clinic")
    (0.5, 1.0)
    """
    tree = read_hierarchy("hierarchy", hierarchy)
    paths = {path[0]: path for path in tree.itertuples(index=False, name=None)}

    def apart(u: Any, v: Any) -> float:
        if u not in paths or v not in paths:
            find_leaves("hierarchy", tree, pd.Index([u, v]))  # raises, naming the label
        differs = [p != q for p, q in zip(paths[u], paths[v], strict=True)]
        return differs.count(True) / len(differs)

    return apart


def hamming_distance(a: Any, b: Any, *, hierarchy: Hierarchy | None = None) -> float:
    """Count the places at which two sequences of labels differ.

    Parameters
    ----------
    a, b : sequence of labels, or DataFrame
        Equally long. For unequal lengths, give ``space="category"`` or a
        `hierarchy_space` to `trajectory_distance`.
    hierarchy : dict or DataFrame, optional
        As in `hierarchy_space`. Related labels then count as part of a difference.

    Returns
    -------
    float
        From 0 to the length of the sequences.

    References
    ----------
    Hamming, R. W. (1950). Error detecting and error correcting codes. Bell System Technical
    Journal 29(2), 147–160.

    Examples
    --------
    >>> a = ["cafe", "clinic", "cafe"]
    >>> b = ["diner", "cafe", "cafe"]
    >>> hamming_distance(a, b)
    2.0
    >>> kinds = {"cafe": "food", "diner": "food", "clinic": "health"}
    >>> hamming_distance(a, b, hierarchy=kinds)
    1.5
    """
    space = "category" if hierarchy is None else hierarchy_space(hierarchy)
    u, v = _read_pair(a, b, space)
    if len(u) != len(v):
        raise ValueError(
            f"a has {len(u)} labels and b has {len(v)}, but the Hamming distance needs "
            "equal lengths. Use trajectory_distance with 'edr' and space='category'."
        )
    return float(np.sum(point_distances(u, v, space)))
