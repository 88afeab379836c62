"""Cells as text under column names: the form that every format is first brought to."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from privmi._core.checks import Ints
from privmi.readers._source import Source, listing, quote

Cells = NDArray[np.object_]


def unused_name(name: str, taken: Collection[str]) -> str:
    """Give a file's field another name if the reader needs its own."""
    while name in taken:
        name += "_in_file"
    return name


@dataclass
class Sheet:
    """Columns of stripped text, and the line (or other `unit`) that each row came from."""

    source: Source
    columns: dict[str, Cells]
    lines: Ints
    unit: str = "line"
    #: False where the separator hints at a locale that writes 1.234 for 1234.
    prefers_point: bool = True
    #: For formats that hold more than fixes: why each row is none, or "".
    excluded: Cells | None = None
    #: Lines among the rows that hold separators only, or a lone column's empty cell.
    emptied: list[int] = field(default_factory=list)
    #: The zone that the format prescribes for times that state none.
    zone: str | None = None
    #: The date from which a spreadsheet counts its day numbers.
    day_zero: str = "1899-12-30"

    def repeated(self, text: str) -> Cells:
        """Make a column that holds the same text in every row."""
        return np.full(len(self.lines), text, dtype=object)

    def first_rows(self, codes: Ints) -> "Sheet":
        """Keep the first row of each code, so that a distinct cell can be cited."""
        distinct, rows = np.unique(codes, return_index=True)
        return self.take(rows[distinct >= 0])

    def place(self, row: int) -> str:
        """Say where a row is in the file."""
        return f"{self.unit} {self.lines[row]}"

    def cite(self, column: str, row: int) -> str:
        """Say where a cell is in the file."""
        return f"{self.place(row)}, column {quote(column)}"

    def take(self, rows: Any) -> "Sheet":
        """Select rows."""
        return replace(
            self,
            columns={name: cells[rows] for name, cells in self.columns.items()},
            lines=self.lines[rows],
            excluded=None if self.excluded is None else self.excluded[rows],
        )

    def find(self, keyword: str, name: Any) -> str:
        """Return the column that an option names, in any letter case."""
        wanted = str(name).strip()
        if wanted in self.columns:
            return wanted
        matches = [c for c in self.columns if c.casefold() == wanted.casefold()]
        if len(matches) != 1:
            raise self.source.error(
                f"{keyword}={quote(name)} names no column. Choose from "
                f"{listing(self.columns)}."
            )
        return matches[0]


def from_records(
    source: Source, records: list[dict[str, str]], lines: list[int], unit: str
) -> Sheet:
    """Make a sheet from one mapping for each row."""
    names = dict.fromkeys(chain.from_iterable(records))
    source.check_size(8 * len(names) * len(records), "the table that its fields make")
    columns = {
        name: np.array([record.get(name, "") for record in records], dtype=object)
        for name in names
    }
    return Sheet(source, columns, np.array(lines, dtype=np.int64), unit)


def text_column(cells: Cells) -> pd.Series:
    """Keep cells as they are written, with empty ones missing."""
    return pd.Series(np.where(cells == "", np.array(None), cells), dtype="str")
