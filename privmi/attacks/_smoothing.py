"""Average the noise out of traces, whose consecutive fixes are correlated.

Trips of equal length are smoothed together, as an array of shape (trips, fixes, 3). Its last
axis is each position as a unit vector, which can be averaged anywhere on the globe.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from scipy.fft import dct, idct

from privmi._core.checks import Floats, Ints, one_of, positive
from privmi._core.result import Result
from privmi._core.sphere import as_positions, chord_to_meters, from_vectors, unit_vectors
from privmi._core.tracks import as_tracks, trip_keys
from privmi.attacks._people import people_of

Order = Literal["time", "rows"]


@dataclass(frozen=True, repr=False)
class SmoothingErrors(Result):
    """What `smoothing_attack` found: the median over trips of the RMS error, in meters.

    Attributes
    ----------
    released : float
        Taking the released positions as they are.
    smoothed : float
        Smoothing with bandwidths chosen from the release alone, as an attacker can.
    best_case : float
        Smoothing with each trip's best bandwidth, chosen by looking at the truth.
    centroid : float
        Guessing each trip's true centroid for all of its fixes. An attack that does no
        better has learned roughly where a trip was, and nothing of its course.
    trips : DataFrame
        These four errors for each trip, and the attacker's ``bandwidth`` in fixes.

    Examples
    --------
    >>> still = pd.DataFrame({"lat": [0.0, 0.0], "lon": 0.0})
    >>> errors = smoothing_attack(still, still.assign(lat=[-0.01, 0.01]))
    >>> round(errors.released), round(errors.best_case)
    (1112, 0)
    """

    released: float
    smoothed: float
    best_case: float
    centroid: float
    trips: pd.DataFrame = field(compare=False)


def _trips_by_length(name: str, traces: pd.DataFrame, order: Order) -> Iterator[Ints]:
    """Yield row positions of shape (trips, fixes), once for each length of trip."""
    one_of("order", order, ["time", "rows"])
    if order == "rows" and isinstance(traces, pd.DataFrame):
        traces = traces.drop(columns=["time", "step"], errors="ignore")
    tracks = as_tracks(name, traces)
    starts = tracks.first_fixes
    lengths = tracks.lengths
    for length in np.unique(lengths):
        yield tracks.rows[starts[lengths == length, None] + np.arange(length)]


def _bandwidths(n: int) -> Floats:
    """List the bandwidths to try: none, steps of √2 up to the trip's length, and all."""
    return np.r_[0, 2 ** np.arange(-3, math.log2(n) + 0.25, 0.5), np.inf]


def _gains(bandwidths: Floats, n: int) -> Floats:
    """Return the share of each cosine wave that a Gaussian average lets through."""
    frequency = np.pi * np.arange(1, n) / n
    gains = np.ones((len(bandwidths), n))
    # Beyond 100 n nothing but the mean is left, and the square could overflow.
    gains[:, 1:] = np.exp(-0.5 * np.outer(np.minimum(bandwidths, 100 * n), frequency) ** 2)
    return gains


def _cross_validate(waves: Floats) -> Floats:
    """Choose each trip's bandwidth by generalized cross-validation."""
    n = waves.shape[-1]
    if n < 3:  # too few to tell noise from motion
        return np.zeros(len(waves))
    bandwidths = _bandwidths(n)[1:]
    removed = 1 - _gains(bandwidths, n)
    power = (waves**2).sum(axis=1)  # of each wave in each trip
    squared_residuals = power @ (removed**2).T  # of each trip at each bandwidth
    scores = squared_residuals / removed.sum(axis=1) ** 2
    return bandwidths[scores.argmin(axis=1)]


def _waves(vectors: Floats) -> Floats:
    """Write each coordinate of each trip as a sum of cosine waves, in the last axis."""
    return dct(vectors.swapaxes(1, 2), norm="ortho")


def _smooth(waves: Floats, bandwidths: Floats) -> Floats:
    """Damp the waves and add them up, with one bandwidth for all trips or one for each."""
    gains = _gains(bandwidths, waves.shape[-1])[:, None]
    return idct(waves * gains, norm="ortho").swapaxes(1, 2)


def _rms_error(truth: Floats, guess: Floats) -> Floats:
    """Measure each trip's error in meters, from unit vectors to any directions."""
    length = np.linalg.norm(guess, axis=-1, keepdims=True)
    chord = np.linalg.norm(guess / np.maximum(length, 1e-300) - truth, axis=-1)
    return np.sqrt(np.mean(chord_to_meters(chord) ** 2, axis=-1))


def smooth_traces(
    traces: pd.DataFrame, *, bandwidth: float | None = None, order: Order = "time"
) -> pd.DataFrame:
    """Replace each position with a weighted average of its neighbors in the same trip.

    The weights follow a Gaussian curve over the fixes' places in the sequence, whatever
    the time between them, and each trip is mirrored at its ends. The average is taken by
    damping cosine waves, so any bandwidth takes O(n log n) time.

    Parameters
    ----------
    traces : DataFrame
        Columns ``lat`` and ``lon``, and optionally ``id``, ``trip`` and ``time``.
    bandwidth : float, optional
        The standard deviation of the weights, in fixes: 0 changes nothing, and infinity
        gives the centroid. By default each trip gets the bandwidth that best predicts a
        fix from its neighbors, by generalized cross-validation (Craven and Wahba, 1979).
        That assumes independent noise, but needs neither its size nor the truth.
    order : {"time", "rows"}, default "time"
        What puts a trip's fixes in sequence. Where times tie or are absent, rows do. Use
        ``"rows"`` when the times are noisy but the rows were left in their true order.

    Returns
    -------
    DataFrame
        A copy with smoothed ``lat`` and ``lon``.

    References
    ----------
    Craven and Wahba (1979). Smoothing Noisy Data with Spline Functions. Numerische
    Mathematik 31.

    Examples
    --------
    >>> zigzag = pd.DataFrame({"lat": [0.0, 0.2] * 10, "lon": 0.0})
    >>> smooth_traces(zigzag)["lat"].round(2).unique()
    array([0.1])
    """
    if bandwidth is not None:
        positive("bandwidth", bandwidth, or_zero=True, or_infinity=True)
    groups = list(_trips_by_length("traces", traces, order))
    vectors = unit_vectors(as_positions("traces", traces))
    for rows in groups:
        waves = _waves(vectors[rows])
        chosen = _cross_validate(waves) if bandwidth is None else np.array([bandwidth])
        vectors[rows] = _smooth(waves, chosen)
    lat, lon = from_vectors(vectors).T
    return traces.assign(lat=lat, lon=lon)


def _trip_errors(truth: Floats, noisy: Floats) -> pd.DataFrame:
    """Try every bandwidth on trips of one length, and tabulate each trip's errors."""
    n_trips, n_fixes, _ = truth.shape
    waves = _waves(noisy)
    tried = _bandwidths(n_fixes)
    chosen = _cross_validate(waves)
    errors = np.array([_rms_error(truth, _smooth(waves, one)) for one in tried[:, None]])
    return pd.DataFrame(
        {
            "released": errors[0],  # the first bandwidth is 0
            "smoothed": errors[np.searchsorted(tried, chosen), np.arange(n_trips)],
            "best_case": errors.min(axis=0),
            "centroid": _rms_error(truth, truth.mean(axis=1, keepdims=True)),
            "bandwidth": chosen,
        }
    )


def _check_rows_correspond(original: pd.DataFrame, released: pd.DataFrame) -> None:
    """Raise if the lengths or the ids show that the rows of two frames are not paired."""
    if len(original) != len(released) or released.empty:
        raise ValueError(
            f"original has {len(original):,} rows and released has {len(released):,}. Give "
            "the true fix behind each released row, in the same order, and at least one."
        )
    if "id" in original and "id" in released:
        person, _ = people_of("original", original)
        pseudonym, pseudonyms = people_of("released", released)
        n_pairings = len(np.unique(person * len(pseudonyms) + pseudonym))
        if n_pairings > len(pseudonyms):
            raise ValueError(
                "One id of released lies beside several ids of original, so their rows do "
                "not correspond. Put both frames in the same order."
            )


def smoothing_attack(
    original: pd.DataFrame, released: pd.DataFrame, *, order: Order = "time"
) -> SmoothingErrors:
    """Measure how much of the noise on a release `smooth_traces` removes.

    Every fix is used. A large error shows only that this one attack failed. Smoothing can
    also do harm, as when noisy times put the fixes out of sequence. An attacker need not
    smooth, so judge a release by the smaller of ``released`` and ``smoothed``.

    Parameters
    ----------
    original, released : DataFrame
        True and noisy traces, whose **rows correspond** by position. Trips and times are
        read from `released` alone, so its ids may be pseudonyms.
    order : {"time", "rows"}, default "time"
        As in `smooth_traces`.

    Returns
    -------
    SmoothingErrors
        The errors before and after smoothing, beside the best case and the centroid.

    References
    ----------
    Craven and Wahba (1979). Smoothing Noisy Data with Spline Functions. Numerische
    Mathematik 31.

    Examples
    --------
    >>> line = pd.DataFrame({"lat": np.linspace(0, 0.1, 500), "lon": 0.0})
    >>> noisy = line + np.random.default_rng(0).laplace(0, 0.005, line.shape)
    >>> errors = smoothing_attack(line, noisy)
    >>> errors.best_case <= errors.smoothed < errors.released / 4 < errors.centroid
    True
    """
    groups = list(_trips_by_length("released", released, order))
    true = unit_vectors(as_positions("original", original))
    noisy = unit_vectors(as_positions("released", released))
    _check_rows_correspond(original, released)

    parts = [_trip_errors(true[rows], noisy[rows]) for rows in groups]
    trips = pd.concat(parts, ignore_index=True)
    keys = trip_keys(released)
    if keys:
        first_rows = np.concatenate([rows[:, 0] for rows in groups])
        trips = trips.set_index([released[key].iloc[first_rows] for key in keys])
    medians = trips.drop(columns="bandwidth").median().to_dict()
    return SmoothingErrors(**medians, trips=trips.sort_index())
