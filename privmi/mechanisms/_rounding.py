"""Generalize traces by rounding their positions and times."""

import numpy as np
import pandas as pd

from privmi._core.checks import has_columns, whole_number
from privmi._core.sphere import as_positions, wrap_position
from privmi._core.times import Duration, duration_seconds, time_column
from privmi.mechanisms._leftovers import warn_of_true_positions


def round_position(traces: pd.DataFrame, *, decimals: int) -> pd.DataFrame:
    """Round latitude and longitude to a number of decimals of a degree.

    Miche et al. (2018) call this k-anonymity, but rounding sets no lower limit on the size
    of a group: a record can be alone in its cell.

    Parameters
    ----------
    traces : DataFrame
        Traces with the columns ``lat`` and ``lon``. Other columns pass through, with a
        warning if one holds the positions too, as a ``geometry`` does.
    decimals : int
        Decimals to keep, from 0. A cell is 111 km from south to north at 0, and 111 m at
        3. Exact halves go to the even digit, as in NumPy.

    Returns
    -------
    DataFrame
        A copy in which each place has one spelling: longitude is in [-180, 180), and is 0
        at the poles.

    References
    ----------
    Miche et al. (2018). A Framework for Privacy Quantification: Measuring the Impact of
    Privacy Techniques Through Mutual Information, Distance Mapping, and Machine Learning.
    Cognitive Computation.

    Examples
    --------
    >>> fixes = pd.DataFrame({"lat": [60.16952, -0.0004], "lon": [24.93545, 179.9999]})
    >>> round_position(fixes, decimals=3).to_numpy().tolist()
    [[60.17, 24.935], [0.0, -180.0]]
    """
    # Floats hold no more than 15 decimals of an angle; asking for hundreds overflows.
    decimals = min(whole_number("decimals", decimals, minimum=0), 15)
    has_columns("traces", traces, ["lat", "lon"])
    positions = wrap_position(as_positions("traces", traces))
    warn_of_true_positions(traces, changed=["lat", "lon"])
    # Adding zero turns -0.0, which tells on which side of the line a fix was, into 0.0.
    lat, lon = (positions.round(decimals) + 0.0).T
    lon[lon == 180] = -180
    lon[np.abs(lat) == 90] = 0
    return traces.assign(lat=lat, lon=lon)


def round_time(traces: pd.DataFrame, *, step: Duration) -> pd.DataFrame:
    """Round times to the nearest multiple of a step, with halves going up.

    Multiples count from midnight UTC on 1 January 1970, whatever the column's time zone.
    Rows keep their order, which still tells which of two fixes came first.

    Parameters
    ----------
    traces : DataFrame
        Traces whose ``time`` holds datetimes, timedeltas or seconds.
    step : str, timedelta or float
        The spacing, such as ``"10min"``. A plain number is seconds.

    Returns
    -------
    DataFrame
        A copy with rounded times.

    References
    ----------
    Miche et al. (2018). A Framework for Privacy Quantification: Measuring the Impact of
    Privacy Techniques Through Mutual Information, Distance Mapping, and Machine Learning.
    Cognitive Computation.

    Examples
    --------
    >>> fixes = pd.DataFrame({"time": pd.to_datetime(["2020-12-01 08:04:59",
    ...                                               "2020-12-01 08:05:00"])})
    >>> round_time(fixes, step="10min")["time"].dt.strftime("%H:%M").tolist()
    ['08:00', '08:10']
    """
    seconds = duration_seconds("step", step)
    times = time_column(traces)
    if pd.api.types.is_numeric_dtype(times):
        return traces.assign(time=np.floor(times.to_numpy(float) / seconds + 0.5) * seconds)

    tick = pd.Timedelta(1, unit=times.dt.unit)
    ticks_per_step = seconds * (pd.Timedelta(seconds=1) / tick)
    if not np.isclose(ticks_per_step, round(ticks_per_step), rtol=1e-12, atol=0):
        raise ValueError(
            f"step must be a multiple of the times' resolution, 1 {times.dt.unit}; got "
            f"{step!r}. Convert the times with .dt.as_unit('ns') first."
        )
    # Whole numbers of ticks are exact, and know nothing of clock changes.
    step_ticks = round(ticks_per_step)
    ticks = times.astype("int64").to_numpy()
    rounded = (ticks + step_ticks // 2) // step_ticks * step_ticks
    shift = rounded - ticks
    return traces.assign(time=times.array + shift.astype(f"m8[{times.dt.unit}]"))
