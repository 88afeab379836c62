"""DPT's stack of grids, and trips as walks on it."""

import numpy as np

from privmi._core.checks import Floats, Ints
from privmi._core.classes import begins_run, ends_run, starts
from privmi._core.grid import cell_of, point_in
from privmi._core.resampling import interpolate
from privmi._core.tracks import Tracks, expand
from privmi.mechanisms._synthesis._release import MAX_NUMBERS

# What a walk can do next. Symbols 0 to 8 are the 3 × 3 block around its cell, row by row.
# Symbols 10 to 13 switch to its four quarters in the next finer grid. START leads from a
# walk's first node to itself, so that a context can remember that the walk has just begun.
STAY = 4
COARSER = 9
START = 14
STOP = 15
SYMBOLS = 16
MAX_INTERVALS = 10_000  # in one trip, when clamping


class GridStack:
    """Grids over the unit square, finest first, each with cells twice as wide as the last.

    A node is one cell of one grid. ``successors[node, symbol]`` is the node that a symbol
    leads to, or -1 for STOP and for moves that leave the stack.
    """

    def __init__(self, sizes: Ints) -> None:
        self.sizes = sizes
        self.first = np.r_[0, (sizes**2).cumsum()]
        self.level, self.cell = expand(sizes**2)
        row, column = np.divmod(self.cell, sizes[self.level])
        # For each symbol in turn: the change of level, and the new row and column.
        moves = [(0, row + i, column + j) for i in (-1, 0, 1) for j in (-1, 0, 1)]
        moves += [(1, row // 2, column // 2)]
        moves += [(-1, 2 * row + i, 2 * column + j) for i in (0, 1) for j in (0, 1)]
        moves += [(0, row, column)]
        self.successors = np.full((len(row), SYMBOLS), -1)
        for symbol, (rise, i, j) in enumerate(moves):
            level = np.clip(self.level + rise, 0, len(sizes) - 1)
            size = sizes[level]
            exists = (level == self.level + rise) & (np.minimum(i, j) >= 0)
            exists &= np.maximum(i, j) < size
            self.successors[exists, symbol] = (self.first[level] + i * size + j)[exists]

    def encode(self, points: Floats, trip: Ints) -> tuple[Ints, Ints, Ints]:
        """Return the nodes of all walks, the symbol that leaves each, and its trip."""
        # Steps that outrun even the coarsest grid are cut into equal parts.
        pieces = (_reach(points, trip) * self.sizes[-1] * (1 + 1e-9)).astype(np.int64) + 1
        fix, piece = expand(pieces)
        ahead = np.roll(points, -1, axis=0) - points
        points = points[fix] + (piece / pieces[fix])[:, None] * ahead[fix]
        trip = trip[fix]

        # Each step uses the finest grid in which it goes no further than a neighbor.
        too_fine = _reach(points, trip)[:, None] * self.sizes[:-1] > 1 - 1e-9
        leave = too_fine.sum(axis=1)
        is_first = begins_run(trip)
        is_last = ends_run(trip)
        arrive = np.where(is_first, leave, np.roll(leave, 1))
        leave = np.where(is_last, arrive, leave)

        # A fix that is reached on one grid and left on another visits each grid between.
        fix, rung = expand(np.abs(leave - arrive) + 1)
        level = arrive[fix] + rung * np.sign(leave - arrive)[fix]
        nodes = self.first[level] + cell_of(points[fix], self.sizes[level])
        trip = trip[fix]

        next_node = np.roll(nodes, -1)
        symbols = (self.successors[nodes] == next_node[:, None]).argmax(axis=1)
        symbols[ends_run(trip)] = STOP
        first = starts(trip)
        nodes = np.insert(nodes, first, nodes[first])
        symbols = np.insert(symbols, first, START)
        trip = np.insert(trip, first, trip[first])
        return nodes, symbols, trip

    def decode(self, nodes: Ints, rng: np.random.Generator) -> Floats:
        """Draw a uniform point in each node's cell."""
        return point_in(self.cell[nodes], self.sizes[self.level[nodes]], rng)


def _reach(points: Floats, trip: Ints) -> Floats:
    """Measure the step after each fix along its longer axis; 0 at the end of a trip."""
    reach = np.abs(np.roll(points, -1, axis=0) - points).max(axis=1)
    return np.where(ends_run(trip), 0, reach)


def resample(
    points: Floats, tracks: Tracks, seconds: Floats, interval: float, clamp: bool
) -> tuple[Floats, Ints]:
    """Interpolate each trip at constant time steps, and keep its last fix."""
    duration = seconds[tracks.last_fixes]
    if clamp:
        duration = np.minimum(duration, MAX_INTERVALS * interval)
    ticks = np.ceil(duration / interval) + 1
    if not clamp and ticks.sum() > MAX_NUMBERS:
        raise ValueError(
            "traces has too many resampled fixes to hold. Use a longer interval, or pass "
            "clamp=True to cut the trips that a wrong date makes very long."
        )
    trip, tick = expand(ticks.astype(np.int64))
    when = np.minimum(tick * interval, duration[trip])
    return interpolate(points, tracks.trip, seconds, trip, when), trip
