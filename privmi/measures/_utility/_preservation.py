"""How much of the original traces survives a release, exactly or nearly."""

from collections import Counter
from typing import Any

import pandas as pd

from privmi._core.checks import has_columns, has_rows, positive, whole_number
from privmi._core.sphere import as_positions, great_circle
from privmi._core.times import as_seconds, in_utc
from privmi._core.tracks import trip_keys
from privmi.spaces import cell_sequences


def point_preservation(
    original: pd.DataFrame, released: pd.DataFrame, *, radius: float = 0
) -> pd.Series:
    """Find the shares of the original fixes that were kept, moved and suppressed.

    With no radius this is total preservation. With one, it is the preservation range
    query. It suits releases that mask each fix, and does not apply to synthetic trips.

    Parameters
    ----------
    original, released : DataFrame
        Columns ``id, time, lat, lon``, and optionally ``trip``. Fixes are paired by
        ``id``, ``trip`` and ``time``, and in row order where those repeat.
    radius : float, default 0
        A fix counts as kept if it moved no further than this many meters.

    Returns
    -------
    Series
        The shares ``kept``, ``moved`` and ``suppressed``, which sum to 1.

    References
    ----------
    Miranda-Pascual, À. et al. (2023). SoK: differentially private publication of trajectory
    data. Proceedings on Privacy Enhancing Technologies. (A survey of such measures.)

    Examples
    --------
    >>> trip = pd.DataFrame({"id": 1, "time": range(4), "lat": 0.0, "lon": 0.0})
    >>> masked = trip.head(3).assign(lat=[0, 0.001, 0.1])
    >>> point_preservation(trip, masked, radius=200).to_dict()
    {'kept': 0.5, 'moved': 0.25, 'suppressed': 0.25}
    """
    radius = positive("radius", radius, or_zero=True)
    has_columns("original", original, ["time"])
    has_rows("original", original)
    keys = [*trip_keys(original), "time"]
    original_labels = _fix_labels("original", original, keys)
    released_labels = _fix_labels("released", released, keys)
    original_row = original_labels.get_indexer(released_labels)
    n_unmatched = (original_row < 0).sum()
    if n_unmatched:
        raise ValueError(
            f"released has {n_unmatched:,} fix(es) whose {keys} match no original fix. For "
            "a release that changes those columns, use semantic_utility."
        )
    before = as_positions("original", original)[original_row]
    after = as_positions("released", released)
    n_kept = (great_circle(before, after) <= radius).sum()
    counts = {
        "kept": n_kept,
        "moved": len(released) - n_kept,
        "suppressed": len(original) - len(released),
    }
    return pd.Series(counts) / len(original)


def _fix_labels(name: str, traces: pd.DataFrame, keys: list[str]) -> pd.MultiIndex:
    """Label each fix by its keys, and by how many earlier rows have the same keys."""
    has_columns(name, traces, keys)
    as_seconds(f"{name}['time']", traces["time"])  # refuses missing times
    labels = traces[keys].reset_index(drop=True)
    labels["time"] = in_utc(name, labels["time"])
    repeat = labels.groupby(keys, dropna=False).cumcount()
    return pd.MultiIndex.from_frame(labels.assign(repeat=repeat))


def trip_discernibility(
    traces: pd.DataFrame, *, bounds: Any, grid_size: int, suppressed: int = 0
) -> int:
    """Charge each trip for the number of trips that look the same as it on a grid.

    This is the discernibility of Bayardo and Agrawal (2005). It runs from n, when all n
    trips visit different sequences of cells, to n squared, when none can be told apart.

    Parameters
    ----------
    traces : DataFrame
        The released trips: ``id, lat, lon``, and optionally ``trip`` and ``time``.
    bounds : ((south, west), (north, east))
        The area of the grid. It must hold every fix.
    grid_size : int
        Cells along each side.
    suppressed : int, default 0
        How many trips were withheld. Each is charged n, which includes them.

    Returns
    -------
    int
        The total charge; lower keeps more detail.

    References
    ----------
    Bayardo, R. J. and Agrawal, R. (2005). Data privacy through optimal k-anonymization.
    International Conference on Data Engineering, 217–228.

    Examples
    --------
    >>> trips = pd.DataFrame({"id": [1, 2, 3], "lat": [0.1, 0.2, 0.9], "lon": 0.1})
    >>> trip_discernibility(trips, bounds=((0, 0), (1, 1)), grid_size=2)
    5
    """
    suppressed = whole_number("suppressed", suppressed, minimum=0)
    classes = Counter(cell_sequences(traces, bounds=bounds, grid_size=grid_size))
    n_trips = classes.total() + suppressed
    return sum(size**2 for size in classes.values()) + suppressed * n_trips
