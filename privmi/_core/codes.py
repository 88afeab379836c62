"""Number labels, and combinations of labels, so that they can be counted."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from privmi._core.cells import SUPPRESSED
from privmi._core.checks import Columns, Ints, Mask, has_columns, has_rows


class Coded(NamedTuple):
    """A column as positions in its sorted `values`. Missing is ``len(values)``."""

    codes: Ints
    values: pd.Index

    @property
    def width(self) -> int:
        """The number of possible codes."""
        return len(self.values) + 1

    @property
    def has_missing(self) -> bool:
        """Whether any row is missing."""
        return bool((self.codes == len(self.values)).any())

    @property
    def is_star(self) -> Mask:
        """For each possible code, whether it is that of the suppressed cell ``*``."""
        return np.append(self.values.isin([SUPPRESSED]), False)


def _without_arrow(column: pd.Series) -> pd.Series:
    """Give an Arrow-backed column the type that pandas has for the same values.

    Arrow refuses to compare values of different types, such as numbers with ``*``.
    """
    if not isinstance(column.dtype, pd.ArrowDtype):
        return column
    arrow = column.array.__arrow_array__()
    plain = arrow.to_pandas(integer_object_nulls=True)  # floats would merge large integers
    return plain.set_axis(column.index).rename(column.name)


def _factorize(name: str, column: pd.Series, sort: bool = False) -> tuple[Ints, pd.Index]:
    """Give each value of a column a code, or -1 if it is missing, and list the values."""
    # pandas numbers Python strings almost twice as fast when they are plain objects.
    is_python_text = getattr(column.dtype, "storage", None) == "python"
    plain = column.astype(object) if is_python_text else column
    try:
        codes, values = pd.factorize(plain, sort=sort)
    except TypeError:
        raise ValueError(f"{name} holds lists or the like; convert them to text.") from None
    if is_python_text:
        values = values.astype(column.dtype)
    return codes, values


def encode(column: pd.Series) -> Coded:
    """Give codes to the values in an order that shuffling the rows cannot change."""
    codes, values = _factorize(f"Column {column.name!r}", _without_arrow(column))
    values = values.infer_objects()
    try:
        order = values.argsort()
    except TypeError:  # values of several types
        order = np.argsort([repr(value) for value in values])
    rank = np.append(np.argsort(order), len(values))  # missing is -1, so it comes last
    return Coded(rank[codes], values[order])


def label_codes(
    name: str, frame: pd.DataFrame, column: Hashable, *, sort: bool = False
) -> tuple[Ints, pd.Index]:
    """Give each row its label's number, and list the labels. None may be missing.

    Labels are numbered from 0, in order of first appearance unless they are sorted.
    """
    has_columns(name, frame, [column])
    codes, labels = _factorize(f"Column {column!r} of {name}", frame[column], sort)
    missing = np.flatnonzero(codes < 0)
    if missing.size:
        raise ValueError(
            f"Column {column!r} of {name} has {missing.size} missing value(s), the first "
            f"in row {missing[0]}. Drop those rows, or give them a value with fillna."
        )
    return codes, labels


def value_codes(frame: pd.DataFrame, columns: Columns, name: str = "frame") -> Ints:
    """Give each distinct value, or combination of values, a number from 0 up.

    The values of a single column are numbered in order of first appearance.
    """
    listed: list[Any] = columns if isinstance(columns, list) else [columns]
    for column in listed:
        if not isinstance(column, Hashable):
            raise ValueError(
                f"Give a column's name, or a list of names; got {type(column).__name__}."
            )
    has_columns(name, frame, listed)
    if not listed:
        raise ValueError("Name at least one column; got an empty list.")
    has_rows(name, frame)
    return number_classes(label_codes(name, frame, column)[0] for column in listed)


def _renumber(keys: Ints, n_possible: int) -> Ints:
    """Replace each key, of `n_possible`, by its rank among the keys that occur."""
    if n_possible > 4 * len(keys):  # too many for a table with a place for each
        return np.unique(keys, return_inverse=True)[1]
    occurring = np.flatnonzero(np.bincount(keys))
    rank = np.empty(n_possible, dtype=np.int64)
    rank[occurring] = np.arange(len(occurring))
    return rank[keys]


def number_classes(columns: Iterable[Ints]) -> Ints:
    """Give rows with the same codes the same number, from 0 up, in sorted order.

    A row's codes are first joined into one key, as digits are joined into a number.
    """
    keys: Any = 0
    n_possible = 1
    for codes in columns:
        n_codes = int(codes.max(initial=0)) + 1
        if n_possible * n_codes >= 2**63:  # the keys would overflow
            keys = _renumber(keys, n_possible)
            n_possible = int(keys.max(initial=0)) + 1
        keys = keys * n_codes + codes
        n_possible *= n_codes
    return _renumber(keys, n_possible)


def one_row_each(classes: Ints) -> Ints:
    """Return the position of one row of each class."""
    rows = np.empty(classes.max() + 1, dtype=np.int64)
    rows[classes] = np.arange(len(classes))
    return rows
