"""How well a release of trips keeps the places, routes and distances of the original."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from privmi._core.checks import Floats, Ints, Seed
from privmi._core.grid import Box, as_box, cell_of, visits
from privmi._core.sphere import chord_to_meters, unit_vectors
from privmi._core.tracks import Tracks
from privmi.measures._utility._range_queries import (
    COMPILE_ABOVE,
    mean_query_error,
    nonempty_tracks,
)

COARSE_GRID = 6  # cells along a side, for the ends of trips and for patterns
FINE_GRID = 15  # cells along a side, for places
TOP_PLACES = 10
TOP_PATTERNS = 100
LONGEST_PATTERN = 8  # cells
N_BINS = 20
PAIRS_AT_ONCE = 100_000_000  # Ctrl-C is noticed only between two calls of compiled code


class _Statistics(NamedTuple):
    """What is compared between two sets of trips."""

    places: pd.Series  # for each fine cell, the share of trips that visit it
    patterns: pd.Series  # for each run of coarse cells, how often it occurs in a trip
    ends: Ints  # for each pair of coarse cells, the trips from the one to the other
    lengths: Floats  # for each trip, the meters traveled
    diameters: Floats  # for each trip, the most meters between two of its fixes


def semantic_utility(
    original: pd.DataFrame, released: pd.DataFrame, *, bounds: Any, rng: Seed = None
) -> pd.Series:
    """Compare two sets of trips by the statistics that analysts ask of them.

    No released trip needs to stand for an original one, and the sizes need not match.
    The scores read the original, so they are not private. The grids and bins are those of
    AdaTrace (Gursoy et al., 2018). A trip's diameter takes time that grows with the square
    of its number of distinct positions.

    Parameters
    ----------
    original, released : DataFrame
        Columns ``id, lat, lon``, and optionally ``trip`` and ``time`` or ``step``.
    bounds : ((south, west), (north, east))
        The area of the grids. It must hold every fix of `original`; a released fix
        outside it counts in the nearest cell.
    rng : int or Generator, optional
        Draws the circles of `query_error`. Use one integer for all the releases.

    Returns
    -------
    Series
        Errors are best at 0, and the other three scores at 1. A divergence is that of
        Jensen and Shannon, in nats, and is at most ln 2.

        ``query_error``
            `query_error` with its defaults.
        ``trip_error``
            Divergence between the pairs of start and end cell, on a 6 × 6 grid.
        ``length_error``, ``diameter_error``
            Divergence between the distances traveled, and between the largest distances
            within a trip: 20 equal bins up to the original's largest, and one beyond.
        ``pattern_error``
            Mean relative error in the frequency of the original's 100 commonest runs of
            2 to 8 cells, on a 6 × 6 grid. NaN if no original trip leaves its cell.
        ``pattern_f1``
            The overlap (F1) of the two lists of commonest runs; NaN likewise.
        ``top_places``
            The overlap of the ten cells, on a 15 × 15 grid, that most trips have a fix in.
        ``place_ranking``
            Kendall's tau-a between all those cells' counts. A tie counts neither way, so
            even the original scores below 1 when cells are empty.

    References
    ----------
    Gursoy, M. E., Liu, L., Truex, S., Yu, L. and Wei, W. (2018). Utility-aware synthesis of
    differentially private and attack-resilient location traces. ACM SIGSAC Conference on
    Computer and Communications Security, 196–211.

    Examples
    --------
    >>> from privmi.datasets import CITY_BOUNDS, commuters
    >>> city = commuters(2, days=1, rng=0)
    >>> scores = semantic_utility(city, city, bounds=CITY_BOUNDS, rng=0)
    >>> scores[["trip_error", "pattern_f1"]].tolist()
    [0.0, 1.0]
    """
    box = as_box(bounds)
    original_tracks = nonempty_tracks("original", original)
    released_tracks = nonempty_tracks("released", released)
    box.inside("original", original_tracks.positions)
    before = _statistics(original_tracks, box)
    after = _statistics(released_tracks, box)
    return pd.Series(
        {
            "query_error": mean_query_error(original_tracks, released_tracks, box, rng),
            "trip_error": _divergence(before.ends, after.ends),
            "length_error": _binned_divergence(before.lengths, after.lengths),
            "diameter_error": _binned_divergence(before.diameters, after.diameters),
            "pattern_error": _pattern_error(before.patterns, after.patterns),
            "pattern_f1": _overlap(before.patterns, after.patterns, TOP_PATTERNS),
            "top_places": _overlap(before.places, after.places, TOP_PLACES),
            "place_ranking": _kendall_tau_a(before.places, after.places),
        }
    )


def _statistics(tracks: Tracks, box: Box) -> _Statistics:
    """Summarize a set of trips."""
    points = box.to_unit(tracks.positions)
    coarse_cells = cell_of(points, COARSE_GRID)
    return _Statistics(
        places=_count_places(cell_of(points, FINE_GRID), tracks.trip) / tracks.n_trips,
        patterns=_count_patterns(coarse_cells, tracks.trip) / tracks.n_trips,
        ends=_count_ends(coarse_cells, tracks),
        lengths=_lengths(tracks),
        diameters=_diameters(tracks),
    )


def _count_places(cells: Ints, trip: Ints) -> pd.Series:
    """Count the trips that have a fix in each fine cell."""
    n_cells = FINE_GRID**2
    visited = pd.unique(trip * n_cells + cells) % n_cells  # once for each trip and cell
    return pd.Series(np.bincount(visited, minlength=n_cells))


def _count_patterns(cells: Ints, trip: Ints) -> pd.Series:
    """Count runs of visited cells. A run is written as a number, with one digit a cell."""
    cells, trip = visits(cells, trip)
    digits = cells + 1  # without zeros, runs of different lengths get different numbers
    base = COARSE_GRID**2 + 1
    runs = digits
    patterns = []
    for n_steps in range(1, LONGEST_PATTERN):
        runs = runs[:-1] * base + digits[n_steps:]
        in_one_trip = trip[n_steps:] == trip[:-n_steps]
        patterns.append(runs[in_one_trip])
    codes, counts = np.unique(np.concatenate(patterns), return_counts=True)
    return pd.Series(counts, index=codes)


def _count_ends(cells: Ints, tracks: Tracks) -> Ints:
    """Count the trips for each pair of a first and a last cell."""
    n_cells = COARSE_GRID**2
    first = cells[tracks.first_fixes]
    last = cells[tracks.last_fixes]
    return np.bincount(first * n_cells + last, minlength=n_cells**2)


def _lengths(tracks: Tracks) -> Floats:
    """Add up the meters of each trip's steps."""
    steps = tracks.steps
    chords = np.linalg.norm(np.diff(unit_vectors(tracks.positions), axis=0), axis=1)
    meters = chord_to_meters(chords[steps])
    return np.bincount(tracks.trip[steps], meters, tracks.n_trips).astype(float)


def _diameters(tracks: Tracks) -> Floats:
    """Find the most meters between two fixes of each trip."""
    from privmi.measures._utility._kernels import farthest_earlier  # numba imports slowly

    is_repeat = pd.DataFrame(tracks.positions).assign(trip=tracks.trip).duplicated()
    tracks = tracks.take(~is_repeat.to_numpy())
    points = unit_vectors(tracks.positions)
    first_of_trip = tracks.first_fixes[tracks.trip]

    is_small = (tracks.lengths**2).sum() < COMPILE_ABOVE
    measure = farthest_earlier.py_func if is_small else farthest_earlier
    batch_size = max(1, PAIRS_AT_ONCE // tracks.lengths.max())
    chords = np.empty(len(points))
    for start in range(0, len(points), batch_size):
        stop = min(start + batch_size, len(points))
        chords[start:stop] = measure(points, first_of_trip, start, stop)
    return chord_to_meters(np.maximum.reduceat(chords, tracks.first_fixes))


def _top(counts: pd.Series, n: int) -> pd.Series:
    """Keep the n largest counts above zero. Ties go to the earlier label."""
    return counts[counts > 0].sort_values(ascending=False, kind="stable").head(n)


def _pattern_error(before: pd.Series, after: pd.Series) -> float:
    """Average the relative error in the frequencies of the commonest original patterns."""
    before = _top(before, TOP_PATTERNS)
    after = after.reindex(before.index, fill_value=0)
    return float(((after - before).abs() / before).mean())


def _overlap(before: pd.Series, after: pd.Series, n: int) -> float:
    """Return the F1 score between the labels of the n largest counts on each side."""
    top_before = set(_top(before, n).index)
    top_after = set(_top(after, n).index)
    if not top_before:
        return math.nan
    return 2 * len(top_before & top_after) / (len(top_before) + len(top_after))


def _kendall_tau_a(before: pd.Series, after: pd.Series) -> float:
    """Return the share of pairs that keep their order, minus the share that swap it."""
    order_before = np.sign(np.subtract.outer(before.to_numpy(), before.to_numpy()))
    order_after = np.sign(np.subtract.outer(after.to_numpy(), after.to_numpy()))
    n_pairs = len(before) * (len(before) - 1)
    return float((order_before * order_after).sum() / n_pairs)


def _divergence(before: Ints, after: Ints) -> float:
    """Return the Jensen–Shannon divergence between two lists of counts, in nats."""
    p = before / before.sum()
    q = after / after.sum()
    middle = (p + q) / 2
    return float((rel_entr(p, middle) + rel_entr(q, middle)).sum() / 2)


def _binned_divergence(before: Floats, after: Floats) -> float:
    """Compare two samples in equal bins up to the first one's largest, and one beyond."""
    upper_edges = np.linspace(0, before.max(), N_BINS + 1)[1:]

    def histogram(values: Floats) -> Ints:
        return np.bincount(np.searchsorted(upper_edges, values), minlength=N_BINS + 1)

    return _divergence(histogram(before), histogram(after))
