"""Laplace noise on the positions and times of traces, as in Miche et al. (2018)."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import pandas as pd

from privmi._core.checks import (
    Floats,
    Seed,
    as_list,
    has_columns,
    one_of,
    positive,
    probability,
)
from privmi._core.sphere import as_positions, wrap_position
from privmi._core.times import Duration, as_seconds, duration_seconds, time_column
from privmi._core.tracks import rows_by_trip
from privmi.mechanisms._leftovers import warn_of_true_positions

Sensitivity = Mapping[str, Duration] | Literal["range"]

COLUMNS = {"gps": ["lat", "lon"], "time": ["time"]}
# Which of a record's three coins decides the fate of each column.
COINS = {
    "record": {"lat": 0, "lon": 0, "time": 0},
    "attribute": {"lat": 0, "lon": 0, "time": 1},
    "number": {"lat": 0, "lon": 1, "time": 2},
}


def _columns(attributes: str | Sequence[str]) -> list[str]:
    """List the columns of the attributes, always in the order lat, lon, time."""
    names = as_list(attributes)
    if not names:
        raise ValueError(f"attributes must name 'gps', 'time' or both; got {attributes!r}.")
    for name in names:
        one_of("attributes", name, COLUMNS)
    return [column for name in COLUMNS if name in names for column in COLUMNS[name]]


def _longitude_range(lon: Floats) -> float:
    """Measure the shortest arc that holds every longitude: a circle less its widest gap."""
    lon = np.sort(lon)
    return float(min(lon[-1] - lon[0], 360 - np.diff(lon).max(initial=0)))


def _sensitivity(
    traces: pd.DataFrame, values: dict[str, Floats], sensitivity: Sensitivity
) -> Floats:
    """Return Δf for each row and column, in degrees or seconds."""
    if isinstance(sensitivity, str) and sensitivity == "range":
        spans = np.empty((len(traces), len(values)))
        for rows in rows_by_trip("traces", traces):
            spans[rows] = [
                _longitude_range(column[rows]) if name == "lon" else np.ptp(column[rows])
                for name, column in values.items()
            ]
        return spans
    if not isinstance(sensitivity, Mapping) or not values.keys() <= sensitivity.keys():
        raise ValueError(
            f"sensitivity must be 'range' or a dict with the keys {list(values)} (degrees "
            f"for lat and lon, a duration for time); got {sensitivity!r}."
        )
    checks = {"lat": positive, "lon": positive, "time": duration_seconds}
    public = [checks[name](f"sensitivity[{name!r}]", sensitivity[name]) for name in values]
    return np.tile(public, (len(traces), 1))


def _shift_times(times: pd.Series, seconds: Floats) -> pd.Series:
    """Add seconds to numbers, timedeltas or datetimes."""
    if pd.api.types.is_numeric_dtype(times):
        return times + seconds
    # Noise coarser than the times would leave their last digits as they were.
    unit = "ns" if times.dt.unit == "ns" else "us"
    times = times.dt.as_unit(unit)
    ticks = np.rint(seconds * (1e9 if unit == "ns" else 1e6))
    farthest = np.abs(ticks) + np.abs(times.astype("int64").to_numpy())
    if not (farthest < 9.2e18).all():  # ticks are 64-bit integers
        raise ValueError(
            f"Noise of up to {np.abs(seconds).max():.3g} seconds takes times beyond what "
            "pandas can hold. Raise epsilon, or give the times as plain seconds."
        )
    return times + ticks.astype(np.int64).astype(f"m8[{unit}]")


def _add_noise(
    traces: pd.DataFrame,
    columns: list[str],
    epsilon: float,
    sensitivity: Sensitivity,
    rng: Seed,
) -> pd.DataFrame:
    """Return a copy with Laplace noise on every value of `columns`."""
    epsilon = positive("epsilon", epsilon)
    has_columns("traces", traces, columns)
    values = {}
    if "lat" in columns:
        values["lat"], values["lon"] = wrap_position(as_positions("traces", traces)).T
    if "time" in columns:
        values["time"] = as_seconds("traces['time']", traces["time"])

    scale = _sensitivity(traces, values, sensitivity) / epsilon
    noise = np.random.default_rng(rng).laplace(scale=scale)
    noisy = traces.copy()
    if "lat" in columns:
        moved = np.column_stack([values["lat"], values["lon"]]) + noise[:, :2]
        noisy["lat"], noisy["lon"] = wrap_position(moved).T
    if "time" in columns:
        noisy["time"] = _shift_times(time_column(traces), noise[:, -1]).array
    return noisy


def laplace_traces(
    traces: pd.DataFrame,
    *,
    epsilon: float,
    attributes: str | Sequence[str],
    sensitivity: Sensitivity,
    rng: Seed = None,
) -> pd.DataFrame:
    """Add independent Laplace noise, of scale sensitivity / epsilon, to every fix.

    These are the mechanisms h1 (``"gps"``), h2 (``"time"``) and h3 (both) of Miche et al.
    (2018). Noise that runs over a pole or the antimeridian comes down on the other side.

    Parameters
    ----------
    traces : DataFrame
        Traces: ``lat`` and ``lon``, ``time``, and optionally ``id`` and ``trip``. Other
        columns pass through, with a warning if one keeps positions that got noise, as a
        ``geometry`` does.
    epsilon : float
        The budget for **one number**, above 0. A fix with noise on both attributes spends
        3 * epsilon, and a trip of n fixes spends n times that.
    attributes : {"gps", "time"} or a sequence of them
        What to add noise to.
    sensitivity : dict or "range"
        The largest change to hide in each noisy column, chosen without looking at the
        data: ``{"lat": degrees, "lon": degrees, "time": duration}``. Or ``"range"``, for
        each trip's own range in that column. That **leaks, and is not differentially
        private**: the size of the noise gives the range away, and a column that is
        constant within a trip gets no noise at all.
    rng : int or Generator, optional
        The source of randomness. Whoever knows the seed can subtract the noise.

    Returns
    -------
    DataFrame
        A copy with noisy values. Rows keep their order and index, which reveal the true
        order of the fixes: sort by the noisy time and drop the index before a release.

    Notes
    -----
    The noise comes from NumPy's floating-point sampler, which is meant for study and is
    not hardened against attacks on the last digits.

    References
    ----------
    Miche et al. (2018). A Framework for Privacy Quantification: Measuring the Impact of
    Privacy Techniques Through Mutual Information, Distance Mapping, and Machine Learning.
    Cognitive Computation.

    Dwork, McSherry, Nissim and Smith (2006). Calibrating Noise to Sensitivity in Private
    Data Analysis. Theory of Cryptography Conference.

    Examples
    --------
    >>> fixes = pd.DataFrame({"time": [0, 60], "lat": [60.0, 60.1], "lon": [25.0, 25.1]})
    >>> noisy = laplace_traces(
    ...     fixes, epsilon=2, attributes="time", sensitivity={"time": "1min"}, rng=0
    ... )
    >>> noisy["time"].round().tolist(), noisy["lat"].tolist()
    ([10.0, 41.0], [60.0, 60.1])
    """
    columns = _columns(attributes)
    noisy = _add_noise(traces, columns, epsilon, sensitivity, rng)
    warn_of_true_positions(traces, changed=columns)
    return noisy


def laplace_pass_through(
    traces: pd.DataFrame,
    *,
    epsilon: float,
    delta: float,
    attributes: str | Sequence[str],
    sensitivity: Sensitivity,
    coin: Literal["record", "attribute", "number"] = "record",
    rng: Seed = None,
) -> pd.DataFrame:
    """Add Laplace noise, but with chance delta publish the true value instead.

    This is how Miche et al. (2018) read (ε, δ)-differential privacy. It is the worst
    behavior that the definition allows, and is here **for study, not for protection**: on
    average a share delta of the data is released exactly.

    Parameters
    ----------
    traces, epsilon, attributes, sensitivity, rng
        As in `laplace_traces`, which gives the same result as ``delta=0``.
    delta : float
        The chance of passing unchanged, from 0 to 1.
    coin : {"record", "attribute", "number"}, default "record"
        What one toss decides: a whole fix; its position and its time separately; or its
        latitude, longitude and time separately.

    Returns
    -------
    DataFrame
        A copy in which some values are noisy and the others exact.

    References
    ----------
    Miche et al. (2018). A Framework for Privacy Quantification: Measuring the Impact of
    Privacy Techniques Through Mutual Information, Distance Mapping, and Machine Learning.
    Cognitive Computation.

    Examples
    --------
    >>> fixes = pd.DataFrame({"time": np.arange(10_000.0)})
    >>> leaky = laplace_pass_through(
    ...     fixes, epsilon=1, delta=0.3, attributes="time", sensitivity="range", rng=0
    ... )
    >>> round(float((leaky["time"] == fixes["time"]).mean()), 1)
    0.3
    """
    delta = probability("delta", delta)
    one_of("coin", coin, COINS)
    rng = np.random.default_rng(rng)
    columns = _columns(attributes)
    noisy = _add_noise(traces, columns, epsilon, sensitivity, rng)
    warn_of_true_positions(traces, changed=columns)
    tosses = rng.random((len(traces), 3))
    for column in columns:
        passes = tosses[:, COINS[coin][column]] < delta
        truth = time_column(traces) if column == "time" else traces[column].astype(float)
        noisy[column] = noisy[column].mask(passes, truth.array)
    return noisy
