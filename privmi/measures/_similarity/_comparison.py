"""A comparison of trajectories: the measure, its options, and the tracks to compare.

Most measures fill a *cost matrix*. It has a row for each point of one track and a column
for each point of the other, and each of its *cells* follows from three neighbors.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from privmi._core.attributes import SPACES, Space
from privmi._core.checks import Floats, Ints, one_of, positive, whole_number
from privmi._core.tracks import Tracks
from privmi.measures._similarity._inputs import Reader
from privmi.measures._similarity._points import point_distances

MEASURES = [
    "euclidean",
    "hausdorff",
    "discrete_frechet",
    "frechet",
    "dtw",
    "twed",
    "lcss",
    "edr",
]
NO_TIMING = np.zeros((2, 0))


@dataclass(frozen=True)
class Settings:
    """A measure and its options, checked."""

    measure: str
    space: Space
    threshold: Any
    window: int | None
    stiffness: float
    penalty: float

    def __post_init__(self) -> None:
        measure = self.measure
        space = self.space
        one_of("measure", measure, MEASURES)
        if not callable(space):
            one_of("space, unless a function,", space, SPACES)
        if measure == "frechet" and (callable(space) or space == "category"):
            raise ValueError(
                "measure='frechet' needs straight lines between points, which "
                f"space={space!r} lacks. Use 'discrete_frechet'."
            )
        if self.threshold is not None:
            positive("threshold", self.threshold, or_zero=True)
        elif measure in ("lcss", "edr") and space != "category":
            raise ValueError(
                f"measure={measure!r} needs a threshold: the largest distance at which "
                "two points match (meters, on the sphere)."
            )
        if self.window is not None:
            whole_number("window", self.window, minimum=0)
            if measure in ("euclidean", "hausdorff", "frechet"):
                raise ValueError(
                    f"measure={measure!r} takes no window; got {self.window}. Leave it out."
                )
        positive("stiffness", self.stiffness, or_zero=True)
        positive("penalty", self.penalty, or_zero=True)

    def band(self, n: int, m: int) -> tuple[int, int]:
        """Say how far below and above the diagonal a cost matrix of n by m is filled."""
        if self.window is None:
            return n, m
        window = min(int(self.window), n + m)
        if self.measure == "lcss":
            return window, window
        # The other measures must reach the last cell, so the longer track gets more room.
        return window + max(0, n - m), window + max(0, m - n)


def _twed_timing(points: Any, seconds: Floats, settings: Settings) -> Floats:
    """Return two rows: each point's time × stiffness, and the cost of deleting it."""
    steps = point_distances(points[:-1], points[1:], settings.space)
    deletions = steps + settings.stiffness * np.diff(seconds) + settings.penalty
    # The first points always pair up, so neither can be deleted.
    return np.stack([settings.stiffness * seconds, np.append(math.inf, deletions)])


class Comparison:
    """Tracks that are ready for one measure. Other code refers to them by number."""

    def __init__(self, tracks: Tracks, settings: Settings) -> None:
        self.tracks = tracks
        self.settings = settings
        self.lengths = tracks.lengths
        self.points = tracks.split(tracks.positions)
        self.timings = [NO_TIMING] * tracks.n_trips  # only TWED has any

    @classmethod
    def read(cls, reader: Reader, settings: Settings, times: Any, elapsed: bool) -> Self:
        """Take the tracks from a reader, and check that they suit the measure."""
        comparison = cls(reader.tracks(), settings)
        if settings.measure == "twed":
            seconds = reader.seconds(times, elapsed)
            comparison.timings = [
                _twed_timing(points, part, settings)
                for points, part in zip(comparison.points, seconds, strict=True)
            ]
        elif times is not None:
            raise ValueError(
                f"Only 'twed' reads times; leave them out for measure={settings.measure!r}."
            )
        lengths = comparison.lengths
        if settings.measure == "euclidean" and (lengths != lengths[0]).any():
            other = int(np.argmax(lengths != lengths[0]))
            raise ValueError(
                f"measure='euclidean' needs equal lengths, but {reader.names[0]} has "
                f"{lengths[0]} points and {reader.names[other]} has {lengths[other]}. "
                "Resample them, or use another measure, such as 'dtw'."
            )
        return comparison

    def count_cells(self, rows: Ints, columns: Ints) -> float:
        """Count the pairs of points between two groups of tracks; with a window, at most."""
        settings = self.settings
        if settings.measure == "euclidean":
            return float(self.lengths[0]) * len(rows) * len(columns)
        n, n_tracks = np.unique(self.lengths[rows].astype(float), return_counts=True)
        m, m_tracks = np.unique(self.lengths[columns].astype(float), return_counts=True)
        cells = np.outer(n, m)
        if settings.window is not None:
            extra = 0 if settings.measure == "lcss" else np.abs(np.subtract.outer(n, m))
            band_width = 2 * float(settings.window) + 1 + extra
            cells = np.minimum(cells, np.minimum.outer(n, m) * band_width)
        return float(n_tracks @ cells @ m_tracks)
