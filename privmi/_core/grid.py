"""Public bounds, and square grids laid over them."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from privmi._core.checks import Floats, Ints, Mask
from privmi._core.classes import begins_run
from privmi._core.sphere import EARTH_RADIUS, as_positions, wrap_position
from privmi._core.tracks import Tracks


class Box(NamedTuple):
    """A range of latitudes and longitudes, which maps onto the unit square."""

    corner: Floats  # (south, west)
    extent: Floats  # degrees of (latitude, longitude)

    @property
    def meters(self) -> Floats:
        """The height, and the width halfway up."""
        middle_latitude = self.corner[0] + self.extent[0] / 2
        shrink = np.cos(np.radians(middle_latitude))
        return np.radians(self.extent) * EARTH_RADIUS * [1, shrink]

    def to_unit(self, positions: Floats) -> Floats:
        """Map positions so that those inside the box lie from 0 to 1 on both axes."""
        offset = positions - self.corner
        # Longitudes repeat every 360 degrees. Take the one nearest to the box's middle.
        from_middle = offset[:, 1] - self.extent[1] / 2
        offset[:, 1] -= 360 * np.round(from_middle / 360)
        return offset / self.extent

    def from_unit(self, points: Floats) -> Floats:
        """Undo `to_unit`."""
        return wrap_position(self.corner + points * self.extent)

    def inside(self, name: str, positions: Floats) -> Floats:
        """Map positions to the unit square, or raise if some fall outside it."""
        points = self.to_unit(positions)
        outside = is_outside(points)
        if outside.any():
            raise ValueError(
                f"{name} has {outside.sum():,} position(s) outside bounds, such as "
                f"{tuple(positions[outside][0].tolist())}. Check that both are (lat, lon), "
                "then drop or clip those rows. Never fit bounds to private data."
            )
        return points


def is_outside(points: Floats) -> Mask:
    """Mark the points that lie beyond the unit square by more than rounding error."""
    from_middle = np.abs(points - 0.5)
    return np.any(from_middle > 0.5 + 1e-9, axis=1)


def as_box(bounds: Any) -> Box:
    """Check ``((south, west), (north, east))``; it may span the antimeridian."""
    corners = as_positions("bounds", bounds)
    if corners.shape == (2, 2):
        extent = corners[1] - corners[0]
        if -360 < extent[1] < -180:
            extent[1] += 360
        if extent.min() > 0 and extent[1] <= 360:
            return Box(corners[0], extent)
    raise ValueError(
        f"bounds must be two corners, ((south, west), (north, east)); got {bounds!r}."
    )


def cell_of(points: Floats, size: Any) -> Ints:
    """Find each point's cell (or the nearest), numbered row by row in the unit square."""
    size = np.asarray(size)
    row, column = np.clip(np.floor(points.T * size), 0, size - 1).astype(np.int64)
    return row * size + column


def point_in(cells: Ints, size: Any, rng: np.random.Generator) -> Floats:
    """Draw a uniform point of the unit square in each cell."""
    row, column = np.divmod(cells, size)
    up, across = rng.random((2, len(cells)))
    return np.column_stack([(row + up) / size, (column + across) / size])


def visits(cells: Ints, trip: Ints) -> tuple[Ints, Ints]:
    """Merge consecutive fixes in one cell into a single visit."""
    is_new = begins_run(cells) | begins_run(trip)
    return cells[is_new], trip[is_new]


def sequences_of(points: Floats, tracks: Tracks, size: int) -> list[tuple[int, ...]]:
    """List the cells that each trip visits."""
    cells, trip = visits(cell_of(points, size), tracks.trip)
    all_cells = cells.tolist()
    offsets = [0, *np.bincount(trip).cumsum().tolist()]
    return [tuple(all_cells[start:stop]) for start, stop in pairwise(offsets)]
