"""Compare one track with a batch of others, by setting up and reading `_kernels`.

The tracks of a batch lie side by side, each in a *lane*, so that the processor can fill the
same cell of all their cost matrices with one instruction.
"""

import math
from collections.abc import Iterator

import numpy as np

from privmi._core.checks import Floats, Ints
from privmi._core.progress import progress_bar
from privmi._core.sphere import EARTH_RADIUS
from privmi.measures._similarity._comparison import NO_TIMING, Comparison, Settings
from privmi.measures._similarity._points import from_squared, point_distances, to_squared

LANES = 32  # enough to fill the widest vector units; a batch has a multiple of this
LANE_GAIN = 6  # about how many times as fast a cell is filled in a lane as alone
SHORT_TRACK = 256  # points; the shorter a track is than this, the more fit in one batch
CALL_COST = 2_000  # Python's share of one comparison, in columns of a cost matrix
PLAIN_CELLS = 2_000  # up to here, plain Python is done long before a compiler would be
STEP_CELLS = 20_000_000  # between chances to show progress, or to notice Ctrl-C


def _lanes_for(n_tracks: Ints) -> Ints:
    """Round a number of tracks up to a multiple of `LANES`."""
    return np.ceil(n_tracks / LANES).astype(np.int64) * LANES


def batch_slices(lengths: Ints, settings: Settings) -> Iterator[slice]:
    """Group tracks, which are sorted by rising length, into batches.

    Every lane is as long as the longest, so a batch ends where the least is wasted. A track
    with too few others of its size runs alone.
    """
    always_alone = callable(settings.space) or settings.measure == "frechet"
    start = 0
    while start < len(lengths):
        max_size = LANES * max(1, SHORT_TRACK // lengths[start])
        candidates = lengths[start : start + max_size]
        if settings.window is not None:  # to share a band, lanes need equal lengths
            candidates = candidates[candidates == candidates[0]]

        # For each place where the batch could end, count its columns.
        sizes = np.arange(1, len(candidates) + 1)
        padded = _lanes_for(sizes) * candidates
        useful = candidates.cumsum()
        best = np.argmin((padded + CALL_COST) / useful)

        is_wasteful = padded[best] > LANE_GAIN * useful[best]
        size = 1 if always_alone or is_wasteful else int(sizes[best])
        yield slice(start, start + size)
        start += size


class Batch:
    """Some tracks of a comparison, laid out so that any track can be measured to them.

    `total_cells` is the work of the whole comparison, which decides whether compiling pays.
    """

    def __init__(self, comparison: Comparison, members: Ints, total_cells: float) -> None:
        from privmi.measures._similarity import _kernels  # numba is slow to import

        self.comparison = comparison
        self.members = members
        self.measure = comparison.settings.measure
        self.space = comparison.settings.space
        self.lengths = comparison.lengths[members]
        self.width = int(self.lengths.max())
        self.lanes = 1 if len(members) == 1 else int(_lanes_for(np.array(len(members))))

        self.fill_rows = _kernels.fill_rows
        is_compiled = bool(self.fill_rows.signatures)
        if total_cells * self.lanes <= PLAIN_CELLS and not is_compiled:
            self.fill_rows = self.fill_rows.py_func

        self.rule = _kernels.cost_rule(self.measure, self.space)
        self.costs_are_squared = self.rule == _kernels.SQUARED
        self.recurrence = _kernels.RECURRENCES[self.measure]
        self.threshold = float(comparison.settings.threshold or 0)
        if callable(self.space):
            self.points = np.zeros((2, self.width))  # the kernel will not read them
        else:
            self.threshold = to_squared(self.threshold, self.space)
            self.points = self._side_by_side([comparison.points[j].T for j in members])
        self.timing = NO_TIMING
        if self.measure == "twed":
            self.timing = self._side_by_side([comparison.timings[j] for j in members])

    def _side_by_side(self, parts: list[Floats]) -> Floats:
        """Interleave arrays of (axes, points); a short one repeats its last point."""
        n_axes = len(parts[0])
        laid_out = np.empty((n_axes, self.width, self.lanes))
        for lane, part in enumerate(parts):
            length = part.shape[1]
            laid_out[:, :length, lane] = part
            laid_out[:, length:, lane] = part[:, -1:]
        # Spare lanes copy a track: zeros would count as far away, and slow the sphere down.
        laid_out[:, :, len(parts) :] = laid_out[:, :, :1]
        return laid_out.reshape(n_axes, -1)

    def _first_rows(self) -> Floats:
        """Return two copies of row 0, which is the border of the cost matrix."""
        border = np.full(self.width + 1, math.inf)
        if self.measure == "lcss":
            border[:] = 0
        elif self.measure == "edr":
            border[:] = np.arange(self.width + 1)
        border[0] = 0
        return np.array([border, border]).repeat(self.lanes, axis=1)

    def distances(
        self, track: int, *, matrix: Floats | None = None, progress: bool = False
    ) -> Floats:
        """Measure from a track to each member. With one member, also fill `matrix`."""
        points = self.comparison.points[track]
        n = len(points)
        below, above = self.comparison.settings.band(n, self.width)
        last_row = min(n, self.width + below)  # LCSS's band can miss the last cell
        rows = self._first_rows()  # row i is kept in rows[i % 2]
        costs = np.zeros_like(rows)
        if matrix is not None:
            matrix[0] = rows[0]
            matrix[1:] = 0 if self.measure == "lcss" else math.inf

        row_by_row = callable(self.space) or matrix is not None
        step = 1 if row_by_row else max(1, STEP_CELLS // rows.shape[1])
        starts = range(1, last_row + 1, step)
        for i in progress_bar(starts, self.measure, show=progress and len(starts) > 1):
            if callable(self.space):  # compiled code cannot call it, so do that here
                first = max(0, i - below - 1)
                last = i + above
                in_band = self.comparison.points[self.members[0]][first:last]
                row_costs = point_distances(points[[i - 1]], in_band, self.space)
                costs[i % 2, first + 1 : last + 1] = row_costs
            self.fill_rows(
                self.recurrence,
                self.rule,
                EARTH_RADIUS,
                self.threshold,
                self.points if callable(self.space) else points,
                self.points,
                self.comparison.timings[track],
                self.timing,
                rows,
                costs,
                self.lanes,
                below,
                above,
                i,
                min(i + step, last_row + 1),
            )
            if matrix is not None:
                band = slice(max(0, i - below), i + above + 1)
                matrix[i, band] = rows[i % 2, band]
        return self._read_last_row(rows[last_row % 2], n, above)

    def _read_last_row(self, row: Floats, n: int, above: int) -> Floats:
        """Find each member's distance in the last row, for a track of n points."""
        n_members = len(self.members)
        by_lane = row.reshape(-1, self.lanes)[:, :n_members]
        if self.measure == "hausdorff":
            results = by_lane.max(axis=0)
        else:
            last_column = np.minimum(self.lengths, n + above)
            results = by_lane[last_column, np.arange(n_members)]
        if self.measure == "lcss":
            return 1 - results / np.minimum(n, self.lengths)
        if self.measure == "edr" or not self.costs_are_squared:
            return results
        return from_squared(results, self.space)
