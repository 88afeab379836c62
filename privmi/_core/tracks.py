"""From the long frame of traces (``id, trip, time, lat, lon``) to a set of tracks."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from privmi._core.checks import Floats, Ints, finite, has_columns
from privmi._core.codes import label_codes, number_classes
from privmi._core.sphere import as_positions
from privmi._core.times import as_seconds, in_utc


@dataclass(frozen=True, eq=False)
class Tracks:
    """Many trips in flat arrays, so that work on all of them needs no Python loop.

    Fixes are sorted by trip, and within each trip in the order of travel.
    """

    positions: Floats  # one row a fix; from `as_tracks`, (lat, lon) in degrees
    trip: Ints  # each fix's trip, numbered from 0
    rows: Ints  # where each fix is in the frame that it came from

    @property
    def n_trips(self) -> int:
        """The number of trips."""
        return int(self.trip[-1]) + 1 if len(self.trip) else 0

    @cached_property
    def lengths(self) -> Ints:
        """The number of fixes in each trip."""
        return np.bincount(self.trip)

    @cached_property
    def offsets(self) -> Ints:
        """Trip i holds the fixes from ``offsets[i]`` up to ``offsets[i + 1]``."""
        return np.append(0, self.lengths.cumsum())

    @property
    def first_fixes(self) -> Ints:
        """Where each trip's first fix is."""
        return self.offsets[:-1]

    @property
    def last_fixes(self) -> Ints:
        """Where each trip's last fix is."""
        return self.offsets[1:] - 1

    @property
    def steps(self) -> Ints:
        """The fixes that are followed by another of the same trip."""
        return np.flatnonzero(self.trip[1:] == self.trip[:-1])

    def take(self, keep: Any) -> "Tracks":
        """Keep some fixes, at least one of each trip."""
        return Tracks(self.positions[keep], self.trip[keep], self.rows[keep])

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        """Cut an array that has one row a fix into one array a trip."""
        return [values[start:stop] for start, stop in pairwise(self.offsets)]


def trip_keys(frame: pd.DataFrame) -> list[str]:
    """Name the columns that together identify a trip."""
    return [column for column in ("id", "trip") if column in frame.columns]


def trip_numbers(name: str, traces: pd.DataFrame) -> Ints:
    """Give each row its trip's number, from 0, in sorted order of ``id`` and ``trip``.

    A frame without ``trip`` has one trip per id, and one without either is a single trip.
    """
    keys = trip_keys(traces)
    if not keys:
        return np.zeros(len(traces), dtype=np.int64)
    return number_classes(label_codes(name, traces, key, sort=True)[0] for key in keys)


def rows_by_trip(name: str, traces: pd.DataFrame) -> list[Ints]:
    """Return each trip's row positions, with trips in order of first appearance."""
    trip = pd.factorize(trip_numbers(name, traces))[0]
    rows = np.argsort(trip, kind="stable")
    ends = np.bincount(trip).cumsum()
    return np.split(rows, ends)[:-1]


def travel_order(name: str, traces: pd.DataFrame) -> Floats:
    """Return what sorts a trip's fixes: ``time``, or else ``step``, or else the row."""
    if "time" in traces.columns:
        has_columns(name, traces, ["time"])
        return as_seconds(f"{name}['time']", traces["time"])
    if "step" in traces.columns:
        has_columns(name, traces, ["step"])
        return finite(f"{name}['step']", traces["step"])
    return np.arange(len(traces), dtype=float)


def as_tracks(name: str, traces: pd.DataFrame) -> Tracks:
    """Order each trip by ``time``, or else by ``step``, or else as its rows are."""
    has_columns(name, traces, ["lat", "lon"])
    positions = as_positions(name, traces)
    trip = trip_numbers(name, traces)
    rows = np.lexsort((travel_order(name, traces), trip))  # the last key sorts first
    return Tracks(positions[rows], trip[rows], rows)


def elapsed_seconds(name: str, traces: pd.DataFrame, tracks: Tracks) -> Floats:
    """Return each fix's time since its own trip began, which no other trip can affect."""
    has_columns(name, traces, ["time"])
    times = in_utc(name, traces["time"]).array[tracks.rows]
    first_fix = tracks.first_fixes[tracks.trip]
    return as_seconds(name, times - times[first_fix])


def expand(counts: Ints) -> tuple[Ints, Ints]:
    """List item i `counts[i]` times, and number its copies from 0.

    Examples
    --------
    >>> expand(np.array([2, 0, 3]))
    (array([0, 0, 2, 2, 2]), array([0, 1, 0, 1, 2]))
    """
    item = np.repeat(np.arange(len(counts)), counts)
    first_copy = np.cumsum(counts) - counts
    return item, np.arange(len(item)) - first_copy[item]
