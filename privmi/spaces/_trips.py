"""Cut trips into legs, and turn them into sequences of grid cells."""

from typing import Any

import numpy as np
import pandas as pd

from privmi._core.checks import whole_number
from privmi._core.classes import begins_run
from privmi._core.grid import as_box, sequences_of
from privmi._core.times import Duration, duration_seconds
from privmi._core.tracks import as_tracks, elapsed_seconds


def cell_sequences(
    traces: pd.DataFrame, *, bounds: Any, grid_size: int
) -> list[tuple[int, ...]]:
    """Turn each trip into the sequence of grid cells that it visits.

    Parameters
    ----------
    traces : DataFrame
        Columns ``id, lat, lon``, and optionally ``trip`` and ``time``.
    bounds : ((south, west), (north, east))
        The area to cover, in degrees. It must hold every fix.
    grid_size : int
        Cells along each side. They are numbered from 0, row by row from the southwest.

    Returns
    -------
    list of tuple of int
        One sequence for each trip, sorted by ``id`` and ``trip``. Consecutive fixes in
        the same cell count as one visit.

    Examples
    --------
    >>> trip = pd.DataFrame({"lat": [0.1, 0.2, 0.2, 0.9], "lon": [0.1, 0.2, 0.7, 0.7]})
    >>> cell_sequences(trip, bounds=((0, 0), (1, 1)), grid_size=2)
    [(0, 1, 3)]
    """
    tracks = as_tracks("traces", traces)
    points = as_box(bounds).inside("traces", tracks.positions)
    return sequences_of(points, tracks, whole_number("grid_size", grid_size))


def split_legs(traces: pd.DataFrame, *, seconds: Duration) -> pd.DataFrame:
    """Cut each trip into legs of equal duration, and make each leg a trip.

    Mind the unit of protection: a mechanism that protects one trip at ε now protects one
    leg, and a journey of k legs only at k ε.

    Parameters
    ----------
    traces : DataFrame
        Columns ``id, time, lat, lon``, and optionally ``trip``.
    seconds : float, str or timedelta
        The duration of a leg, such as 600 or ``"10min"``, counted from the start of its trip.

    Returns
    -------
    DataFrame
        The same rows in the same order, with ``trip`` numbering the legs from 0.

    Examples
    --------
    >>> voyage = pd.DataFrame({"id": 7, "time": [0, 50, 100, 400], "lat": 0.0, "lon": 0.0})
    >>> split_legs(voyage, seconds=100)["trip"].tolist()
    [0, 0, 1, 2]
    """
    duration = duration_seconds("seconds", seconds)
    tracks = as_tracks("traces", traces)
    period = elapsed_seconds("traces", traces, tracks) // duration
    begins_leg = begins_run(tracks.trip) | begins_run(period)
    legs = np.empty(len(traces), dtype=np.int64)
    legs[tracks.rows] = np.cumsum(begins_leg) - 1
    return traces.assign(trip=legs)
