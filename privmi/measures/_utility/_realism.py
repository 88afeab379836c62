"""Checks that the released trips could have happened."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from privmi._core.checks import Floats, Ints, has_rows, positive
from privmi._core.sphere import as_positions, great_circle, meters_to_chord, unit_vectors
from privmi._core.times import Duration, duration_seconds
from privmi._core.tracks import as_tracks, elapsed_seconds

FIXES_AT_ONCE = 250  # Ctrl-C is noticed only between two searches of the tree


def reachability(
    traces: pd.DataFrame, *, max_speed: float, interval: Duration | None = None
) -> float:
    """Find the share of steps that can be traveled in the time that they take.

    Parameters
    ----------
    traces : DataFrame
        Columns ``id, lat, lon``, and optionally ``trip`` and ``time`` or ``step``.
    max_speed : float
        The highest plausible speed, in meters a second.
    interval : float, str or timedelta, optional
        The time to allow for every step, such as 60 (seconds) or ``"1min"``. Trips that
        have no times need it. By default the ``time`` column is used.

    Returns
    -------
    float
        From 0 to 1.

    References
    ----------
    Miranda-Pascual, À. et al. (2023). SoK: differentially private publication of trajectory
    data. Proceedings on Privacy Enhancing Technologies. (A survey of such measures.)

    Examples
    --------
    >>> trip = pd.DataFrame({"time": [0, 60, 120], "lat": [0, 0.001, 0.1], "lon": 0.0})
    >>> reachability(trip, max_speed=30)
    0.5
    """
    max_speed = positive("max_speed", max_speed)
    tracks = as_tracks("traces", traces)
    steps = tracks.steps
    if len(steps) == 0:
        raise ValueError("traces has no steps; give a trip of two or more fixes.")
    if interval is not None:
        seconds = np.full(len(steps), duration_seconds("interval", interval))
    elif "time" in traces:
        seconds = np.diff(elapsed_seconds("traces", traces, tracks))[steps]
    else:
        raise ValueError(
            "traces has no column 'time'; give interval, the seconds per step."
        )
    meters = great_circle(tracks.positions[steps], tracks.positions[steps + 1])
    return float(np.mean(meters <= max_speed * seconds))


def _distinct_positions(name: str, values: Any) -> tuple[Floats, Ints]:
    """List each position once, and count how often it occurs."""
    positions = as_positions(name, values).reshape(-1, 2)
    has_rows(name, positions)
    counts = pd.DataFrame(positions).value_counts(sort=False)
    return counts.index.to_frame().to_numpy(), counts.to_numpy()


def geospatial_consistency(traces: pd.DataFrame, valid: Any, *, radius: float) -> float:
    """Find the share of fixes that lie near a place where one can really be.

    Parameters
    ----------
    traces : DataFrame
        Columns ``lat`` and ``lon``.
    valid : DataFrame with ``lat`` and ``lon``, or array_like of shape (n, 2)
        Points that cover the roads or the water. Held-out real fixes can serve as a proxy
        for a map, but they miss the valid places that nobody visited.
    radius : float
        How near counts, in meters.

    Returns
    -------
    float
        From 0 to 1.

    References
    ----------
    Miranda-Pascual, À. et al. (2023). SoK: differentially private publication of trajectory
    data. Proceedings on Privacy Enhancing Technologies. (A survey of such measures.)

    Examples
    --------
    >>> ship = pd.DataFrame({"lat": [0.001, 0.1], "lon": 0.0})
    >>> geospatial_consistency(ship, [(0, 0)], radius=200)
    0.5
    """
    radius = positive("radius", radius)
    # A tree cannot split copies of one position, so every search would visit them all.
    fixes, repeats = _distinct_positions("traces", traces)
    places, _ = _distinct_positions("valid", valid)
    tree = KDTree(unit_vectors(places), balanced_tree=False)  # the quicker kind to build

    # The tree measures chords. Its limit has room for rounding, and the arc decides.
    limit = meters_to_chord(radius) + 1e-12
    n_near = 0
    for start in range(0, len(fixes), FIXES_AT_ONCE):
        batch = fixes[start : start + FIXES_AT_ONCE]
        chords, nearest = tree.query(unit_vectors(batch), distance_upper_bound=limit)
        in_reach = np.flatnonzero(np.isfinite(chords))
        meters = great_circle(batch[in_reach], places[nearest[in_reach]])
        near = start + in_reach[meters <= radius]
        n_near += repeats[near].sum()
    return float(n_near / repeats.sum())
