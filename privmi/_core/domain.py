"""Read released cells against their original column: what each covers, and its loss."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from privmi._core.cells import (
    Cell,
    as_text,
    is_scale,
    masked_prefix,
    number_range,
    on_scale,
    read_cell,
)
from privmi._core.checks import Floats, Ints
from privmi._core.codes import Coded, encode

LAST_CHARACTER = "\U0010ffff"


def encode_identifier(column: pd.Series) -> Coded:
    """Encode a column that is to be generalized, which needs a finite range.

    Dates become times and Decimals become floats, so that they too have intervals.
    """
    coded = encode(column)
    if coded.values.dtype == object:
        values = pd.Index(map(on_scale, coded.values), tupleize_cols=False)
        if values.dtype.kind == "f" and values.has_duplicates:
            raise ValueError(
                f"Column {column.name!r} holds numbers that differ by too little for a "
                "float. Round them, or convert them to text if they are codes."
            )
        if is_scale(values):
            coded = encode(column.map(on_scale, na_action="ignore"))
    if coded.values.dtype.kind == "f" and np.isinf(coded.values).any():
        raise ValueError(
            f"Column {column.name!r} holds an infinite value; cap it or make it missing."
        )
    return coded


class Domain:
    """The distinct values of an original column, as `encode_identifier` gives them.

    The column decides what a released cell means. ``20-29`` is an interval in a column of
    numbers, and a plain label in a column that holds that text.
    """

    def __init__(self, column: Coded) -> None:
        self.values = column.values.tolist()
        self.code_of = {as_text(value): code for code, value in enumerate(self.values)}
        self.has_missing = column.has_missing
        self.size = len(self.code_of) + 1 if self.has_missing else len(self.code_of)
        self.is_scale = is_scale(column.values) and len(self.values) > 0
        self.is_numeric = self.is_scale and column.values.dtype.kind != "M"
        self.is_whole = self.is_numeric and all(value % 1 == 0 for value in self.values)

    def read(self, released: Any) -> Cell | None:
        """Say what a released cell stands for, or return None if it fits no value.

        The result has only our own forms. Its members are keys of `code_of`, and its
        interval is closed and lies within the column's range.
        """
        is_unchanged = isinstance(released, str) and released in self.code_of
        try:
            cell = self._fit(read_cell(released))
        except ValueError:
            if not is_unchanged:
                raise
            cell = None
        if cell is None and is_unchanged:  # a label that only looks like one of our forms
            return Cell(members=(released,))
        return cell

    def covered(self, cell: Cell) -> Ints:
        """List the codes that a cell from `read` covers, that of "missing" included."""
        codes: Iterable[int]
        if cell.suppressed:
            codes = range(len(self.values))
        elif cell.low is not None:
            first = bisect_left(self.values, cell.low)
            codes = range(first, bisect_right(self.values, cell.high))
        else:
            codes = sorted(self.code_of[member] for member in cell.members)
        if self.has_missing and (cell.missing or cell.suppressed):
            codes = [*codes, len(self.values)]
        return np.fromiter(codes, dtype=np.int64)

    def loss(self, cell: Cell) -> float:
        """Return the share of the domain that a cell from `read` covers, from 0 to 1."""
        if cell.suppressed:
            return 1.0
        n_missing = 1 if cell.missing else 0
        if cell.low is not None:
            first = self.values[0]
            last = self.values[-1]
            width = (cell.high - cell.low) / (last - first) if last > first else 0.0
            return min(width + n_missing / self.size, 1.0)
        n_covered = len(cell.members) + n_missing
        return 0.0 if n_covered == 1 else n_covered / self.size

    def _fit(self, cell: Cell) -> Cell | None:
        """Cut a cell down to the values that the column has."""
        if cell.suppressed:
            return cell
        if cell == Cell(missing=True):  # a blank hides a value, unless some are missing
            return cell if self.has_missing else Cell(suppressed=True)
        cell = replace(cell, missing=cell.missing and self.has_missing)
        if cell.low is not None:
            return self._fit_interval(cell)
        originals = {self._original_text(member) for member in cell.members}
        members = tuple(sorted(text for text in originals if text is not None))
        if members or cell.missing:
            return replace(cell, members=members)
        return self._read_other_form(cell.members[0]) if len(cell.members) == 1 else None

    def _fit_interval(self, cell: Cell) -> Cell | None:
        """Cut an interval down to the column's range."""
        if not self.is_scale:
            return None
        try:
            low = max(cell.low, self.values[0])
            high = min(cell.high, self.values[-1])
        except TypeError:  # times against numbers
            return None
        return replace(cell, low=low, high=high) if low <= high else None

    def _read_other_form(self, text: str) -> Cell | None:
        """Read an interval or a mask that another tool wrote."""
        prefix = masked_prefix(text)
        if prefix == "":
            return Cell(suppressed=True)
        if self.is_numeric:
            ends = number_range(text, whole_numbers=self.is_whole)
            return self._fit_interval(Cell(low=ends[0], high=ends[1])) if ends else None
        if prefix is None:
            return None
        first = bisect_left(self._sorted_texts, prefix)
        stop = bisect_left(self._sorted_texts, prefix + LAST_CHARACTER)
        members = tuple(self._sorted_texts[first:stop])
        return Cell(members=members) if members else None

    def _original_text(self, text: str) -> str | None:
        """Find a value by its text, even if a CSV reader made 2134 of "02134"."""
        if text in self.code_of:
            return text
        try:
            number = float(text)
        except ValueError:
            return None
        numbers = self._as_numbers
        above = int(numbers.searchsorted(number))
        neighbors = numbers.iloc[max(above - 1, 0) : above + 1]
        is_close = np.isclose(neighbors, number, rtol=1e-12, atol=0)
        if not is_close.any():
            return None
        return neighbors.index[np.abs(neighbors.to_numpy() - number).argmin()]

    @cached_property
    def _sorted_texts(self) -> list[str]:
        return sorted(self.code_of)

    @cached_property
    def _as_numbers(self) -> pd.Series:
        """The values that can be read as numbers, sorted, and indexed by their text."""
        texts = self._sorted_texts
        numbers = pd.Series(pd.to_numeric(texts, errors="coerce"), texts, dtype=float)
        return numbers[np.isfinite(numbers)].sort_values(kind="stable")


def cell_losses(name: Hashable, column: Coded, cells: Iterable[Any]) -> Floats:
    """Return the loss of each cell, as a generalization of `column`."""
    domain = Domain(column)
    losses = []
    for released in cells:
        cell = domain.read(released)
        if cell is None:
            raise ValueError(
                f"The released cell {released!r} covers no value of the original column "
                f"{name!r}. Pass both tables with the same types, and with cells that "
                "read_cell understands."
            )
        losses.append(domain.loss(cell))
    return np.array(losses)
