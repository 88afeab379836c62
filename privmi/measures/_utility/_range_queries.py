"""Count the trips that pass through circles, and compare two data sets by those counts."""

from typing import Any

import numpy as np
import pandas as pd

from privmi._core.checks import Floats, Ints, Seed, has_rows, positive, whole_number
from privmi._core.grid import Box, as_box
from privmi._core.sphere import as_positions, meters_to_chord, unit_vectors
from privmi._core.tracks import Tracks, as_tracks

COMPILE_ABOVE = 20_000  # pairs to examine; below this, plain Python beats the compiler
CENTERS_AT_ONCE = 256  # Ctrl-C is noticed only between two calls of compiled code


def nonempty_tracks(name: str, traces: pd.DataFrame) -> Tracks:
    """Read traces that must not be empty."""
    tracks = as_tracks(name, traces)
    has_rows(name, traces)
    return tracks


def range_counts(traces: pd.DataFrame, centers: Any, *, radius: float) -> Ints:
    """Count the trips that come within `radius` of each center.

    A trip runs straight from each fix to the next, so it can cross a circle that holds
    none of its fixes. The lines are chords, which suits steps of up to tens of kilometers.

    Parameters
    ----------
    traces : DataFrame
        Columns ``id, lat, lon``, and optionally ``trip`` and ``time`` or ``step``.
    centers : array_like of shape (n, 2)
        (lat, lon) in degrees.
    radius : float
        Meters.

    Returns
    -------
    ndarray of int
        One count for each center.

    References
    ----------
    Gursoy, M. E., Liu, L., Truex, S., Yu, L. and Wei, W. (2018). Utility-aware synthesis of
    differentially private and attack-resilient location traces. ACM SIGSAC Conference on
    Computer and Communications Security, 196–211.

    Examples
    --------
    >>> trip = pd.DataFrame({"lat": [0.0, 0.0], "lon": [0.0, 0.1]})
    >>> range_counts(trip, [(0.001, 0.05), (0.01, 0.05)], radius=500)
    array([1, 0])
    """
    centers = as_positions("centers", centers).reshape(-1, 2)
    tracks = as_tracks("traces", traces)
    return _count_trips(tracks, centers, positive("radius", radius))


def _count_trips(tracks: Tracks, centers: Floats, radius: float) -> Ints:
    """Compute `range_counts` from tracks."""
    from privmi.measures._utility._kernels import count_touching  # numba is slow to import

    is_small = len(centers) * len(tracks.trip) < COMPILE_ABOVE
    count = count_touching.py_func if is_small else count_touching
    points = unit_vectors(tracks.positions)
    offsets = tracks.offsets
    chord = meters_to_chord(radius)
    counts = np.zeros(len(centers), dtype=np.int64)
    for start in range(0, len(centers), CENTERS_AT_ONCE):
        batch = slice(start, start + CENTERS_AT_ONCE)
        counts[batch] = count(points, offsets, unit_vectors(centers[batch]), chord)
    return counts


def query_error(
    original: pd.DataFrame,
    released: pd.DataFrame,
    *,
    bounds: Any,
    n_queries: int = 200,
    radius: float | None = None,
    floor: float = 0.01,
    rng: Seed = None,
) -> float:
    """Average the relative error of `range_counts` over random circles.

    One query's error is ``abs(q(D) - q(D')) / max(q(D), b)``. The released counts are
    first rescaled by the ratio of the numbers of trips, so sizes need not match.

    Parameters
    ----------
    original, released : DataFrame
        Columns ``id, lat, lon``, and optionally ``trip`` and ``time`` or ``step``.
    bounds : ((south, west), (north, east))
        Where the centers are drawn. It must hold every fix of `original`.
    n_queries : int, default 200
        How many circles to draw.
    radius : float, optional
        Meters; by default a third of the longer side of `bounds`.
    floor : float, default 0.01
        The bound b, as a share of the original trips. It keeps nearly empty circles from
        dominating the mean, and caps each error at ``max(1, 1 / floor)``.
    rng : int or Generator, optional
        Draws the circles. Use one integer for all the releases that you compare.

    Returns
    -------
    float
        0 when every count agrees.

    References
    ----------
    Gursoy, M. E., Liu, L., Truex, S., Yu, L. and Wei, W. (2018). Utility-aware synthesis of
    differentially private and attack-resilient location traces. ACM SIGSAC Conference on
    Computer and Communications Security, 196–211.

    Examples
    --------
    >>> from privmi.datasets import CITY_BOUNDS, commuters
    >>> city = commuters(2, days=1, rng=0)
    >>> query_error(city, city, bounds=CITY_BOUNDS, rng=0)
    0.0
    """
    box = as_box(bounds)
    original_tracks = nonempty_tracks("original", original)
    box.inside("original", original_tracks.positions)
    released_tracks = nonempty_tracks("released", released)
    return mean_query_error(
        original_tracks, released_tracks, box, rng, n_queries, radius, floor
    )


def mean_query_error(
    original: Tracks,
    released: Tracks,
    box: Box,
    rng: Seed,
    n_queries: int = 200,
    radius: float | None = None,
    floor: float = 0.01,
) -> float:
    """Compute `query_error` from tracks."""
    radius = box.meters.max() / 3 if radius is None else positive("radius", radius)
    floor = positive("floor", floor)
    n_queries = whole_number("n_queries", n_queries)
    centers = box.from_unit(np.random.default_rng(rng).random((n_queries, 2)))
    original_shares = _count_trips(original, centers, radius) / original.n_trips
    released_shares = _count_trips(released, centers, radius) / released.n_trips
    errors = np.abs(original_shares - released_shares) / np.maximum(original_shares, floor)
    return float(errors.mean())
