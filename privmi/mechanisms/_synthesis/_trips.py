"""Trips in one fixed form, which real and synthetic trips share."""

from typing import NamedTuple

import numpy as np

from privmi._core.checks import Floats, Ints

POINTS = 32  # kept of each trip


class EvenTrips(NamedTuple):
    """One row for each trip. Positions are (north, east) in the unit square."""

    points: Floats  # of shape (trips, points, 2), evenly spaced from start to end
    length: Floats  # meters traveled
    hour: Floats  # of departure, from 0 to 24

    def take(self, rows: Ints) -> "EvenTrips":
        return EvenTrips(self.points[rows], self.length[rows], self.hour[rows])

    def distance(self, meters: Floats) -> Floats:
        """Measure the straight line from start to end, on a map of this size."""
        return np.linalg.norm((self.points[:, -1] - self.points[:, 0]) * meters, axis=1)
