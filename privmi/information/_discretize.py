"""Cut numeric columns into intervals, so that they can be counted."""

import math
from collections.abc import Hashable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import xlogy

from privmi._core.bins import quantile_cuts
from privmi._core.checks import (
    Floats,
    Ints,
    finite,
    has_columns,
    has_rows,
    is_numeric,
    whole_number,
)
from privmi._core.codes import value_codes


def _intervals(column: pd.Series, cuts: ArrayLike) -> pd.Series:
    """Replace each value by the interval between the cuts on either side of it."""
    values = finite(f"Column {column.name!r}", column)
    intervals = pd.IntervalIndex.from_breaks(np.r_[-np.inf, cuts, np.inf])
    codes = np.searchsorted(cuts, values)
    binned = pd.Categorical.from_codes(codes, intervals, ordered=True)
    return pd.Series(binned, index=column.index, name=column.name)


def _running_entropy(classes: Ints) -> Floats:
    """Return the entropy, in bits, of the first row, of the first two rows, and so on.

    The entropy of n rows is log n − Σ c log c / n, where c is the count of a class. Each
    row raises just one count, so the sum can be kept up without a table of all the counts.
    """
    before = pd.Series(classes).groupby(classes).cumcount().to_numpy()
    after = before + 1
    sums = np.cumsum(xlogy(after, after) - xlogy(before, before))
    n = np.arange(1, len(classes) + 1)
    return (np.log(n) - sums / n) / math.log(2)


def _worthwhile_split(values: Floats, classes: Ints) -> int | None:
    """Find how many of the sorted rows go below the best cut, or None if it does not pay."""
    n = len(values)
    n_below = np.flatnonzero(values[1:] > values[:-1]) + 1  # equal values stay together
    if len(n_below) == 0:
        return None
    n_above = n - n_below
    from_bottom = _running_entropy(classes)
    from_top = _running_entropy(classes[::-1])
    entropy = from_bottom[-1]
    entropy_below = from_bottom[n_below - 1]
    entropy_above = from_top[n_above - 1]
    gains = entropy - (n_below * entropy_below + n_above * entropy_above) / n
    best = np.flatnonzero(gains >= gains.max() - 1e-12)[0]  # of equal cuts, the lowest
    split = int(n_below[best])

    # The cost is the bits that it takes to describe the cut, and the classes on each side.
    n_classes = len(np.unique(classes))
    cost = math.log2(n - 1) + math.log2(3**n_classes - 2) - n_classes * entropy
    cost += len(np.unique(classes[:split])) * entropy_below[best]
    cost += len(np.unique(classes[split:])) * entropy_above[best]
    return split if n * gains[best] > cost else None


def mdl_discretize(frame: pd.DataFrame, attribute: Hashable, target: Hashable) -> pd.Series:
    """Cut a numeric column where that helps to predict `target` (Fayyad and Irani, 1993).

    The cut with the most information gain is kept if it saves more bits than it takes to
    describe: the minimum description length (MDL) rule. Each side is then cut likewise.

    Parameters
    ----------
    frame : DataFrame
        The table. The two columns must have no missing values.
    attribute, target : str
        The numeric column to cut, and the column of classes.

    Returns
    -------
    Series
        Each row's interval, as an ordered categorical. Cuts lie midway between observed
        values. If no cut pays, all rows share one interval. To cut other data at the same
        points, use ``pd.cut(other, result.cat.categories)``.

    References
    ----------
    Fayyad and Irani (1993). Multi-Interval Discretization of Continuous-Valued Attributes
    for Classification Learning. International Joint Conference on Artificial Intelligence.

    Examples
    --------
    >>> people = pd.DataFrame({"age": range(10, 26), "votes": [False] * 8 + [True] * 8})
    >>> mdl_discretize(people, "age", "votes").cat.categories.astype(str).tolist()
    ['(-inf, 17.5]', '(17.5, inf]']
    """
    has_columns("frame", frame, [attribute])
    classes = value_codes(frame, target)
    column = frame[attribute]
    if not is_numeric(column):
        raise ValueError(
            f"attribute must name a numeric column; {attribute!r} holds {column.dtype}."
        )
    values = finite(f"Column {attribute!r}", column)
    order = np.argsort(values, kind="stable")

    cuts = []
    pending = [(values[order], classes[order])]
    while pending:
        values, classes = pending.pop()
        split = _worthwhile_split(values, classes)
        if split is None:
            continue
        low, high = values[split - 1 : split + 1]
        middle = low / 2 + high / 2
        cuts.append(middle if middle < high else low)  # adjacent floats have no middle
        pending.append((values[:split], classes[:split]))
        pending.append((values[split:], classes[split:]))
    return _intervals(column, sorted(cuts))


def quantile_bins(
    frame: pd.DataFrame, *, n_bins: int = 5, fit_on: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Cut every numeric column into intervals that hold about equally many rows.

    Parameters
    ----------
    frame : DataFrame
        The table. Numeric columns, which include object columns of numbers, must have no
        missing values. Others are left as they are.
    n_bins : int, default 5
        The most intervals that a column gets. Equal values are never parted, so a column
        that is mostly one value gets fewer.
    fit_on : DataFrame, optional
        The rows whose quantiles set the cuts, such as a training fold. By default, `frame`.

    Returns
    -------
    DataFrame
        A copy, with each numeric column an ordered categorical of intervals.

    Examples
    --------
    >>> ages = pd.DataFrame({"age": [20, 30, 40, 50]})
    >>> quantile_bins(ages, n_bins=2)["age"].astype(str).tolist()
    ['(-inf, 30.0]', '(-inf, 30.0]', '(30.0, inf]', '(30.0, inf]']
    """
    n_bins = whole_number("n_bins", n_bins, minimum=2)
    has_columns("frame", frame, getattr(frame, "columns", []))
    numeric = [name for name in frame.columns if is_numeric(frame[name])]
    training = frame if fit_on is None else fit_on
    source = "frame" if fit_on is None else "fit_on"
    has_columns(source, training, numeric)
    has_rows(source, training)

    binned = frame.copy()
    for name in numeric:
        values = finite(f"Column {name!r} of {source}", training[name])
        binned[name] = _intervals(frame[name], quantile_cuts(values, n_bins)).array
    return binned
