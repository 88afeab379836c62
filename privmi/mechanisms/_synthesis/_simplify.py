"""Keep only the points that describe a trip's shape, by minimum description length."""

from typing import Any

import numpy as np

from privmi._core.checks import Floats, Ints, positive
from privmi._core.sphere import EARTH_RADIUS, unit_vectors
from privmi._core.tracks import Tracks, expand


def simplify(tracks: Tracks, resolution: float) -> Tracks:
    """Drop the fixes that a straight line describes well (Lee, Han and Whang, 2007).

    A chord grows along a trip until describing it, and the path's deviations from it, takes
    more bits than describing the path. Lengths count in units of `resolution` meters. Each
    trip is simplified on its own and keeps its two ends, but all advance together.
    """
    scale = EARTH_RADIUS / positive("resolution", resolution)
    points = unit_vectors(tracks.positions) * scale
    start = tracks.first_fixes
    last = tracks.last_fixes
    keep = np.zeros(len(points), dtype=bool)
    keep[start] = True
    keep[last] = True
    end = start + 2
    while (end <= last).any():
        unfinished = end <= last
        start = start[unfinished]
        end = end[unfinished]
        last = last[unfinished]
        chord, fix = expand(end - start + 1)
        offsets = points[start[chord] + fix] - points[start[chord]]
        too_costly = _too_costly(offsets, points[end] - points[start], chord)
        start = np.where(too_costly, end - 1, start)
        keep[start] = True
        end = end + 1
    return tracks.take(keep)


def _too_costly(offsets: Floats, chords: Floats, chord: Ints) -> Any:
    """Say whether each chord takes more bits than the fixes that it would replace."""
    length = np.sqrt(np.einsum("ij,ij->i", chords, chords))
    heading = (chords / np.where(length > 0, length, 1)[:, None])[chord]
    # Split each fix's offset into a part along its chord, and a part to the side.
    along = np.einsum("ij,ij->i", offsets, heading)
    aside = np.sqrt(np.maximum(np.einsum("ij,ij->i", offsets, offsets) - along**2, 0))
    moves = np.diff(offsets, axis=0)
    advance = np.diff(along)
    squared = np.einsum("ij,ij->i", moves, moves)
    aside_sum = aside[:-1] + aside[1:]
    perpendicular = (aside[:-1] ** 2 + aside[1:] ** 2) / np.where(
        aside_sum > 0, aside_sum, 1
    )
    angular = np.sqrt(np.maximum(squared - np.maximum(advance, 0) ** 2, 0))
    same_chord = np.diff(chord) == 0

    def bits(parts: Floats) -> Floats:
        totals = np.bincount(chord[1:], np.where(same_chord, parts, 0))
        return np.log2(np.maximum(totals, 1))

    described = np.log2(np.maximum(length, 1)) + bits(perpendicular) + bits(angular)
    # On a straight path the two sides are equal, and rounding must not decide.
    return described > bits(np.sqrt(squared)) + 1e-9
