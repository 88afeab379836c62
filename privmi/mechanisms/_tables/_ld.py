"""The (l, d) inference model: merge values that score alike, in dependent columns."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray
from scipy.special import entr

from privmi._core.checks import Floats, Ints, is_numeric, one_of, probability
from privmi._core.codes import value_codes
from privmi._core.disclosure import has_order
from privmi.information import quantile_bins
from privmi.measures import emd
from privmi.mechanisms._leftovers import warn_of_true_positions
from privmi.mechanisms._tables._dependencies import Pair, find_dependencies

METHODS = ("L-DP", "T-CP", "IGIP", "FDIP")


def _cross_counts(first: Ints, second: Ints) -> Ints:
    """Count the rows for each pair of codes, with one table row per code of `first`."""
    counts = np.zeros((first.max() + 1, second.max() + 1), dtype=np.int64)
    np.add.at(counts, (first, second), 1)
    return counts


def _total_bits(counts: Ints) -> Floats:
    """Return the entropy of each row of counts, times the sum of that row."""
    return (entr(counts).sum(axis=-1) - entr(counts.sum(axis=-1))) / np.log(2)


def _gain_scores(column: pd.Series, classes: Ints) -> Floats:
    """Score each value by the gain about the class from knowing whether a row has it."""
    with_value = _cross_counts(pd.factorize(column)[0], classes)
    overall = with_value.sum(axis=0)
    bits_left = _total_bits(with_value) + _total_bits(overall - with_value)
    return (_total_bits(overall) - bits_left) / len(column)


def _emd_scores(left: pd.Series, right: pd.Series) -> Floats:
    """Score each left value by how far it shifts the distribution of the right column."""
    right_codes, values = pd.factorize(right)
    counts = _cross_counts(pd.factorize(left)[0], right_codes)
    ordered = has_order(values)
    if ordered:
        counts = counts[:, values.argsort()]
    overall = counts.sum(axis=0)
    return np.array([emd(row, overall, ordered=ordered) for row in counts])


def _substitutes(column: pd.Series, scores: Floats, tolerance: float) -> dict[Any, Any]:
    """Map each value to its group's commonest. `scores` follow ``column.unique()``."""
    codes, values = pd.factorize(column)
    sizes = np.bincount(codes)
    reach = tolerance * np.ptp(scores) + 1e-12  # equal scores may differ by rounding
    groups: list[list[int]] = []
    for code in np.argsort(scores).tolist():
        if not groups or scores[code] - scores[groups[-1][0]] > reach:
            groups.append([])
        groups[-1].append(code)

    substitutes: dict[Any, Any] = {}
    for group in groups:
        commonest = min(group, key=lambda code: (-sizes[code], str(values[code])))
        substitutes |= dict.fromkeys(values[group], values[commonest])
    return substitutes


def _replace(column: pd.Series, substitutes: dict[Any, Any]) -> ExtensionArray:
    """Replace the values that have a substitute, and keep the column's type."""
    codes, values = pd.factorize(column)
    replaced = [substitutes.get(value, value) for value in values]
    if isinstance(column.dtype, pd.CategoricalDtype):
        known = set(column.cat.categories)
        new = [value for value in dict.fromkeys(replaced) if value not in known]
        if new:
            column = column.cat.add_categories(new)
    return pd.array(replaced, dtype=column.dtype).take(codes)


def _checked_pairs(pairs: Iterable[Pair], target: Hashable) -> list[Pair]:
    """Return pairs of column names that share no column, or raise."""
    listed = list(pairs) if isinstance(pairs, Iterable) else []
    if not listed or not all(isinstance(p, tuple | list) and len(p) == 2 for p in listed):
        raise ValueError(
            f"pairs must be a list of (left, right) column names; got {pairs!r}."
        )
    names = [target, *(name for pair in listed for name in pair)]
    if len(set(names)) < len(names):
        raise ValueError(
            f"pairs must use no column twice, nor the target {target!r}; got {listed}."
        )
    return listed


def ld_perturb(
    frame: pd.DataFrame,
    *,
    target: Hashable,
    method: str,
    tolerance: float,
    pairs: Iterable[Pair] | None = None,
    fit_on: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Blur dependent columns with our reading of the (l, d) model of Deepika et al. (2019).

    Each value of a column gets a score. Values with close scores form a group, and all are
    replaced with the group's commonest value. The paper leaves these details open.

    This **guarantees no level of k, l or t**, and it writes false values into rows. Check
    the result with `audit`, or use `mondrian`, which enforces such limits.

    Parameters
    ----------
    frame : DataFrame
        The table, with no missing values. Drop identifiers first.
    target : str
        The column of classes that analysts want to predict. It is never changed.
    method : {"L-DP", "T-CP", "IGIP", "FDIP"}
        L-DP merges values in both columns of each pair. A value's score is the gain about
        `target` from knowing whether a row has that value. T-CP merges values in the left
        column. The score is the `emd` between the right column's distribution for that
        value and overall, by ordered distance if the right column has an order. IGIP is
        L-DP and then T-CP. FDIP is IGIP on the pairs with the lowest relative g3.
    tolerance : float
        From 0 to 1. Going up the sorted scores, a new group starts when a score exceeds its
        group's first by more than this share of the range of scores. At 0 only equal scores
        merge, as the two values of a yes-or-no column always do under L-DP. At 1 all merge.
    pairs : list of (str, str), optional
        The left and right columns. By default, the two pairs from `find_dependencies`.
    fit_on : DataFrame, optional
        The rows from which pairs, bins and groups are learned. In cross-validation, pass
        the training fold. Values that it lacks stay as they are. By default, `frame`.

    Returns
    -------
    DataFrame
        A copy with a fresh index. Only the merged columns differ, and numeric ones among
        them become intervals, from `quantile_bins`. Rows keep their order, so shuffle
        them before you publish.

    References
    ----------
    Deepika, Divya, Yamini and Sobiya (2019). Privacy Preservation using (L, D) Inference
    Model Based on Dependency Identification Information Gain. International Journal of
    Engineering and Advanced Technology 8.

    Examples
    --------
    >>> from privmi.datasets import adult
    >>> people = adult()
    >>> released = ld_perturb(people, target="income", method="IGIP", tolerance=0.1)
    >>> people["relationship"].nunique(), released["relationship"].nunique()
    (6, 3)
    """
    one_of("method", method, METHODS)
    tolerance = probability("tolerance", tolerance)
    training = frame if fit_on is None else fit_on
    source = "frame" if fit_on is None else "fit_on"
    classes = value_codes(training, [target], source)
    if pairs is None:
        by = "g3" if method == "FDIP" else "gain"
        pairs = find_dependencies(training, target=target, by=by).index
    pairs = _checked_pairs(pairs, target)
    paired = [name for pair in pairs for name in pair]
    value_codes(frame, paired)  # raises if a column or a value is missing
    value_codes(training, paired, source)
    for column in paired:
        if is_numeric(frame[column]) != is_numeric(training[column]):
            raise ValueError(
                f"Column {column!r} holds {frame[column].dtype} in frame but "
                f"{training[column].dtype} in fit_on. Convert both to the same type."
            )

    binned = quantile_bins(frame[paired], fit_on=training)
    fitted = quantile_bins(training[paired])
    released = frame.reset_index(drop=True)

    def merge(name: Hashable, scores: Floats) -> None:
        substitutes = _substitutes(fitted[name], scores, tolerance)
        fitted[name] = _replace(fitted[name], substitutes)
        binned[name] = _replace(binned[name], substitutes)
        released[name] = binned[name].array

    for left, right in pairs:
        if method != "T-CP":
            merge(left, _gain_scores(fitted[left], classes))
            merge(right, _gain_scores(fitted[right], classes))
        if method != "L-DP":
            merge(left, _emd_scores(fitted[left], fitted[right]))
    changed = [left for left, _ in pairs] if method == "T-CP" else paired
    warn_of_true_positions(frame, changed)
    return released
