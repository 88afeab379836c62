"""The distances between the values of an attribute."""

from typing import Any

import numpy as np

from privmi._core.attributes import Space, as_attribute
from privmi._core.checks import Floats


def pairwise_distances(values: Any, space: Space = None) -> Floats:
    """Measure the distance between every two values of an attribute.

    Parameters
    ----------
    values : array_like, Series or DataFrame
        One value a row.
    space : {"real", "time", "sphere", "category"} or callable, optional
        Real values, of any dimension, have Euclidean distances. Times are seconds apart,
        and (lat, lon) positions are meters apart along a great circle. Two categories are
        0 or 1 apart. A function ``f(a, b)`` gives your own distance. By default numbers are
        real, datetimes are time, text is category, and a frame of ``lat`` and ``lon`` is
        the sphere.

    Returns
    -------
    ndarray of shape (N, N)
        The distances.

    Examples
    --------
    >>> pairwise_distances([0, 1, 5])[0]
    array([0., 1., 5.])
    >>> pairwise_distances(["ferry", "tug"], lambda a, b: abs(len(a) - len(b)))[0]
    array([0., 2.])
    """
    attribute = as_attribute("values", values, space)
    rows = np.arange(len(attribute))
    return attribute.distances(rows[:, None], rows)
