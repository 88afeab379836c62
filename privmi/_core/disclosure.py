"""What each class discloses about a sensitive column, for all classes at once.

A class is a set of rows that agree on every quasi-identifier. `counts` is always a `Tally`:
one entry for each sensitive value that occurs in each class.
"""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from privmi._core.cells import SUPPRESSED
from privmi._core.checks import (
    Columns,
    Floats,
    Ints,
    Mask,
    as_list,
    is_numeric,
    one_of,
    positive,
    probability,
    whole_number,
)
from privmi._core.classes import Tally, commonest_count, running_total, starts, tally
from privmi._core.codes import Coded, encode
from privmi._core.hierarchies import Hierarchy, group_codes


def has_order(values: pd.Index) -> bool:
    """Tell whether values have an order of their own. The alphabet does not count."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return bool(values.dtype.ordered)
    return is_numeric(values) or values.infer_objects().dtype.kind in "bmM"


def check_ground_distance(
    name: str, values: pd.Index, ordered: bool, hierarchy: Any
) -> None:
    """Raise unless the choice of ground distance suits `values`."""
    one_of("ordered", ordered, [False, True])
    if ordered and hierarchy is not None:
        raise ValueError("ordered=True and hierarchy are different distances; choose one.")
    if ordered and not has_order(values):
        raise ValueError(
            f"ordered=True needs an order, but {name} holds values such as {values[0]!r}. "
            "Convert them to numbers, or to pd.Categorical(..., ordered=True)."
        )


def _encode_known(column: pd.Series, ordered: bool) -> Coded:
    """Encode a column with ``*`` as missing, since it adds nothing to a class's variety."""
    coded = encode(column)
    if SUPPRESSED not in coded.values:
        return coded
    known = column.mask(column.isin([SUPPRESSED]).to_numpy())
    if ordered and pd.api.types.infer_dtype(known) == "string":
        with suppress(ValueError):  # in a file, one * turns a column of numbers into text
            known = pd.to_numeric(known)
    return encode(known)


@dataclass(frozen=True)
class Sensitive:
    """A sensitive column: each row's code, and the ground distance between codes."""

    codes: Ints
    values: pd.Index
    levels: list[Ints] | None  # each value's group at each level; None if ordered
    totals: Ints  # the whole table's count of each value

    @classmethod
    def read(cls, column: pd.Series, ordered: bool, hierarchy: Hierarchy | None) -> Self:
        """Encode a column, checking that the ground distance suits it."""
        codes, values = _encode_known(column, ordered)
        name = f"the sensitive column {column.name!r}"
        if values.empty:
            raise ValueError(
                f"Every value of {name} is missing or '*'; choose another column."
            )
        check_ground_distance(name, values, ordered, hierarchy)
        if ordered:
            levels = None
        elif hierarchy is None:
            levels = [np.arange(len(values))]  # each value is a group of its own
        else:
            levels = group_codes(hierarchy, values)
        totals = np.bincount(codes)[: len(values)]
        return cls(codes, values, levels, totals)

    def only(self, rows: Any) -> Self:
        """Return the column of a table that has only these rows."""
        codes = self.codes[rows]
        totals = np.bincount(codes, minlength=len(self.values))[: len(self.values)]
        return replace(self, codes=codes, totals=totals)

    def count(self, classes: Ints, rows: Any = slice(None)) -> Tally:
        """Count each class's known values; `classes` has one number for each of `rows`."""
        codes = self.codes[rows]
        is_known = codes < len(self.values)
        return tally(classes[is_known], codes[is_known])


def sensitive_names(frame: Any, sensitive: Columns) -> list[Hashable]:
    """List the columns that a `sensitive` argument names: none, one or several."""
    if sensitive is None:
        return []
    if isinstance(sensitive, tuple) and sensitive in list(getattr(frame, "columns", [])):
        return [sensitive]  # a column's own name can be a tuple
    names = as_list(sensitive)
    if not names or None in names or any(names.count(name) > 1 for name in names):
        raise ValueError(
            f"sensitive must name one or more columns, each once; got {names}."
        )
    return names


def _is_by_column(hierarchy: Any) -> bool:
    """Tell a dict of hierarchies from one hierarchy, whose values are names of groups."""
    if not isinstance(hierarchy, Mapping):
        return False
    return any(isinstance(value, Mapping | pd.DataFrame) for value in hierarchy.values())


def read_sensitive(
    frame: pd.DataFrame, names: list[Hashable], ordered: Any, hierarchy: Any
) -> dict[Hashable, Sensitive]:
    """Encode several sensitive columns, each with its own ground distance.

    `ordered` is True, False or a list of columns. `hierarchy` is one hierarchy for every
    column, or a dict from some columns to theirs.
    """
    if not names and (ordered or hierarchy is not None):
        raise ValueError("ordered and hierarchy need a column; name it with sensitive=.")
    if isinstance(ordered, list | tuple):
        is_ordered = dict.fromkeys(ordered, True)
    else:
        is_ordered = dict.fromkeys(names, ordered)
    hierarchies = hierarchy if _is_by_column(hierarchy) else dict.fromkeys(names, hierarchy)
    for name in [*is_ordered, *hierarchies]:
        one_of("A column in ordered or hierarchy", name, names)
    return {
        name: Sensitive.read(
            frame[name], is_ordered.get(name, False), hierarchies.get(name)
        )
        for name in names
    }


def _known_rows(counts: Tally, n_classes: int) -> Floats:
    """Return how many rows of each class have a known sensitive value."""
    return np.bincount(counts.owner, weights=counts.rows, minlength=n_classes).astype(float)


def diversity(kind: str, counts: Tally, n_classes: int) -> NDArray[Any]:
    """Return one kind of l for each class; it is 0 where no value is known."""
    if kind == "l":
        return np.bincount(counts.owner, minlength=n_classes)
    class_rows = _known_rows(counts, n_classes)
    if kind == "probabilistic_l":
        return class_rows / np.maximum(commonest_count(counts, n_classes), 1)
    shares = counts.rows / class_rows[counts.owner]
    terms = -shares * np.log(shares)
    entropy = np.bincount(counts.owner, weights=terms, minlength=n_classes)
    # Unrounded, three equally common values can come to 2.9999999999999996.
    return np.where(class_rows > 0, np.exp(entropy).round(9), 0.0)


def recursive_ratio(counts: Tally, n_classes: int, rank: int) -> Floats:
    """Return each class's top count over the sum of its counts from the `rank`-th down."""
    largest_first = counts.rows[np.lexsort((-counts.rows, counts.owner))]
    ranks = running_total(counts.owner, np.ones_like(largest_first))
    in_tail = np.where(ranks >= rank, largest_first, 0)
    tail = np.bincount(counts.owner, weights=in_tail, minlength=n_classes)
    ratio = np.full(n_classes, np.inf)
    return np.divide(commonest_count(counts, n_classes), tail, out=ratio, where=tail > 0)


def _ordered_work(counts: Tally, totals: Ints, class_rows: Floats) -> Floats:
    """Sum the gaps between each class's cumulative counts and those of the table.

    This is the ordered distance of `emd`, without visiting every value for every class.
    From one of a class's values to its next, the class's cumulative count is flat, while
    the table's rises. So the two cross at most once, and each side is a simple sum.
    """
    occurs = totals > 0
    table_curve = totals[occurs].cumsum().astype(float)
    area_before = np.append(0, table_curve.cumsum())

    # Each entry of `counts` begins a flat stretch, from `start` up to `stop`.
    start = (occurs.cumsum() - 1)[counts.code]
    stop = np.append(start[1:], 0)
    first_entry = starts(counts.owner)
    last_entry = first_entry - 1
    stop[last_entry] = len(table_curve)

    # Multiply each curve by the other's number of rows, so that both are whole numbers.
    n_rows = class_rows[counts.owner]
    height = running_total(counts.owner, counts.rows) * table_curve[-1]
    crossing = np.searchsorted(table_curve, height / n_rows).clip(start, stop)
    table_before = n_rows * (area_before[crossing] - area_before[start])
    table_after = n_rows * (area_before[stop] - area_before[crossing])
    class_ahead = height * (crossing - start) - table_before
    table_ahead = table_after - height * (stop - crossing)

    # Before a class's first value, its curve is at zero.
    table_ahead[first_entry] += n_rows[first_entry] * area_before[start[first_entry]]
    gaps = class_ahead + table_ahead
    return np.bincount(counts.owner, weights=gaps, minlength=len(class_rows)).astype(float)


def _tree_work(
    counts: Tally, totals: Ints, class_rows: Floats, levels: list[Ints]
) -> Floats:
    """Sum, over the levels of a hierarchy, the earth that has to leave its group."""
    work = np.zeros(len(class_rows))
    for groups in levels:
        keys = counts.owner * len(groups) + groups[counts.code]
        pairs, pair_of_entry = np.unique(keys, return_inverse=True)
        owner, group = np.divmod(pairs, len(groups))
        in_class = np.bincount(pair_of_entry, weights=counts.rows) * totals.sum()
        in_table = np.bincount(groups, weights=totals)[group] * class_rows[owner]
        surplus = np.maximum(in_class - in_table, 0)
        work += np.bincount(owner, weights=surplus, minlength=len(class_rows))
    return work


def closeness(counts: Tally, n_classes: int, sensitive: Sensitive) -> Floats:
    """Return each class's `emd` from the whole table; it is 0 where no value is known.

    Shares are kept as products of counts until one last division. That avoids rounding,
    so that a class which is exactly 1/6 away meets ``t=1/6``.
    """
    class_rows = _known_rows(counts, n_classes)
    if not class_rows.any():
        return np.zeros(n_classes)
    totals = sensitive.totals
    if sensitive.levels is None:
        work = _ordered_work(counts, totals, class_rows)
        longest_move = max(int(np.count_nonzero(totals)) - 1, 1)
    else:
        work = _tree_work(counts, totals, class_rows, sensitive.levels)
        longest_move = len(sensitive.levels)
    most_work = np.maximum(class_rows, 1) * totals.sum() * longest_move
    return np.clip(work / most_work, 0, 1)


def check_limits(sensitive: Any, **limits: Any) -> dict[str, Any]:
    """Return the limits that were given, checked."""
    given = {name: value for name, value in limits.items() if value is not None}
    for name, value in given.items():
        if name != "k" and sensitive is None:
            raise ValueError(f"{name}={value!r} needs a column; name it with sensitive=.")
        if name in ("k", "l"):
            whole_number(name, value)
        elif name == "t":
            probability(name, value)
        elif name != "recursive":
            positive(name, value)
        elif isinstance(value, list | tuple) and len(value) == 2:
            positive("recursive's c", value[0])
            whole_number("recursive's l", value[1])
        else:
            raise ValueError(f"recursive must be a pair (c, l); got {value!r}.")
    return given


def breaches(
    limits: dict[str, Any], sizes: Ints, counts: Any, sensitive: Any
) -> dict[str, Mask]:
    """Tell, for each limit, which classes break it. Only k can do without `counts`."""
    broken = {}
    for name, limit in limits.items():
        if name == "k":
            broken[name] = sizes < limit
        elif name == "t":
            broken[name] = closeness(counts, len(sizes), sensitive) > limit
        elif name == "recursive":
            broken[name] = recursive_ratio(counts, len(sizes), limit[1]) >= limit[0]
        else:
            broken[name] = diversity(name, counts, len(sizes)) < limit
    return broken
