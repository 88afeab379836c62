"""Routes over the map of pixels, which prefer the roads and directions in common use."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from privmi._core.checks import Floats, Ints
from privmi._core.grid import cell_of
from privmi._core.resampling import space_evenly
from privmi.mechanisms._synthesis._histograms import (
    CENTERS,
    DIRECTIONS,
    PIXELS,
    SIZE,
    Model,
    direction_of,
)
from privmi.mechanisms._synthesis._trips import POINTS, EvenTrips

WAYPOINTS = 30  # tried for each trip


class Roads:
    """The cheapest route between every two pixels, by the noisy tables."""

    def __init__(self, model: Model, meters: Floats) -> None:
        self.meters = meters
        self.density = model.roads
        apart = cdist(CENTERS * meters, CENTERS * meters)
        source, target = np.nonzero(cdist(PIXELS, PIXELS, "chebyshev") == 1)
        costs = apart[source, target] * _cost_per_meter(model, source, target)
        # Many routes cost the same. Costs with few digits add up exactly, so that a
        # processor's round-off cannot choose between them, and a seed gives one result.
        costs = costs.astype(np.float32).astype(float)
        # Searching backward from each goal gives the next step toward it.
        backward = csr_array((costs, (target, source)))
        totals, self.toward = dijkstra(backward, return_predecessors=True)
        goals = np.arange(SIZE**2)
        self.toward[goals, goals] = goals

        # length[goal, pixel] is in meters. The pixels nearest each goal are filled first.
        self.length = np.zeros_like(totals)
        for pixel in totals.argsort(axis=1).T:
            step = self.toward[goals, pixel]
            self.length[goals, pixel] = apart[pixel, step] + self.length[goals, step]

    def follow(
        self, trips: EvenTrips, detour: Floats, rng: np.random.Generator
    ) -> EvenTrips:
        """Replace straight trips with routes that are about `detour` times as long."""
        first = trips.points[:, :1]
        last = trips.points[:, -1:]
        start = cell_of(first[:, 0], SIZE)
        end = cell_of(last[:, 0], SIZE)
        waypoint = self._waypoints(start, end, trips.length * detour, rng)
        pixels = np.hstack([self._walk(start, waypoint), self._walk(waypoint, end)])

        # One shift for a whole route spreads the routes out, and keeps each one smooth.
        shift = rng.uniform(-0.5, 0.5, first.shape) / SIZE
        points = np.hstack([first, CENTERS[pixels] + shift, last])
        is_new = np.diff(pixels, axis=1, prepend=start[:, None]) != 0
        between = is_new & (pixels != end[:, None])
        keep = np.pad(between, [(0, 0), (1, 1)], constant_values=True)
        trip = np.nonzero(keep)[0]
        spaced, length = space_evenly(points[keep], trip, POINTS, self.meters)
        return EvenTrips(spaced, length, trips.hour)

    def _waypoints(
        self, start: Ints, end: Ints, wanted: Floats, rng: np.random.Generator
    ) -> Ints:
        """Choose the waypoint that brings each route nearest to its wanted length."""
        options = rng.choice(SIZE**2, (len(start), WAYPOINTS), p=self.density)
        options[:, 0] = start  # the direct route
        length = self.length[options, start[:, None]] + self.length[end[:, None], options]
        # Rounding to meters keeps round-off from choosing between equal routes.
        best = np.abs(length - wanted[:, None]).round().argmin(axis=1)
        return options[np.arange(len(start)), best]

    def _walk(self, start: Ints, goal: Ints) -> Ints:
        """List the pixels of each route in a row. A short route repeats its goal."""
        steps = [start]
        while (steps[-1] != goal).any():
            steps.append(self.toward[goal, steps[-1]])
        return np.column_stack(steps)


def _cost_per_meter(model: Model, source: Ints, target: Ints) -> Floats:
    """Make a step cheap where travel is dense, and in a direction that is common there."""
    effort = (SIZE**2 * model.roads + 0.1) ** -0.3
    headings = model.histograms["headings"]
    counts = headings.counts.reshape(-1, DIRECTIONS) + headings.noise
    popularity = counts / counts.mean(axis=1, keepdims=True)
    place = model.road_zone[source]
    direction = direction_of(CENTERS[target] - CENTERS[source])
    return (effort[source] + effort[target]) / popularity[place, direction]
