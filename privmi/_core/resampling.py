"""Place new points along many trips at once, by distance or by time."""

import numpy as np
import pandas as pd

from privmi._core.checks import Floats, Ints
from privmi._core.classes import begins_run, ends_run


def space_evenly(
    points: Floats, trip: Ints, n_points: int, meters: Floats | float = 1.0
) -> tuple[Floats, Floats]:
    """Return `n_points` evenly spaced points along each trip, and each trip's length.

    The points lie on a plane, and `meters` is the length of one unit along each axis.
    """
    strides = np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]) * meters, axis=1)
    strides[begins_run(trip)] = 0
    # Each trip has its own sum. In one long sum, a trip would change the round-off of all
    # later trips, and could push many of their points over the edge of a cell.
    odometer = pd.Series(strides).groupby(trip).cumsum().to_numpy()
    length = odometer[ends_run(trip)]
    marks = np.outer(length, np.linspace(0, 1, n_points)).ravel()
    mark_trip = np.repeat(np.arange(len(length)), n_points)
    spaced = interpolate(points, trip, odometer, mark_trip, marks)
    return spaced.reshape(-1, n_points, 2), length


def interpolate(
    points: Floats, trip: Ints, clock: Floats, mark_trip: Ints, marks: Floats
) -> Floats:
    """Find where trip ``mark_trip[i]`` is when its clock reads ``marks[i]``.

    The points are sorted by trip. Each trip's clock counts seconds or meters from 0.
    """
    last = np.flatnonzero(ends_run(trip))
    # Find the last point before each mark. NumPy sorts complex numbers by the real part and
    # then by the imaginary part, so this is one search through (trip, clock) pairs.
    before = np.searchsorted(trip + 1j * clock, mark_trip + 1j * marks, "right") - 1
    after = np.minimum(before + 1, last[mark_trip])
    gap = clock[after] - clock[before]
    share = (marks - clock[before]) / np.where(gap > 0, gap, 1)
    return points[before] + share[:, None] * (points[after] - points[before])
