"""Give each column a type, only where every one of its cells has that type."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from privmi._core.cells import GENERALIZED
from privmi._core.checks import as_list
from privmi.readers._dates import is_full_date, read_dates
from privmi.readers._numbers import NUMBER, is_number, plain, to_floats
from privmi.readers._sheet import Cells, Sheet, text_column
from privmi.readers._source import quote

# A leading zero, a telephone number, or more digits than a float keeps.
_CODE = re.compile(r"0\d+(?:[.,]\d+)?|\+\d[\d ]{7,}|-?\d{16,}")
_WITH_UNIT = re.compile(r"[$€£¥] ?-?[\d.,]+|-?[\d.,]+( ?[$€£¥%]| [A-Za-z/°]{1,4})")
# Programs give an exponent a sign, so 12E4 is more likely a code than 120000.
_BARE_EXPONENT = re.compile(r"\d+[eE]\d+")
_DATE_NAME = re.compile(r"(?<![a-z])(date|dob|born|birthda(te|y))(?![a-z])", re.IGNORECASE)


class _Column:
    """The distinct cells of a column, and the decimal marks under which all are numbers."""

    def __init__(self, sheet: Sheet, name: str, cells: Cells) -> None:
        self.sheet = sheet
        self.name = name
        self.cells = cells
        filled = np.where(cells == "", np.array(None), cells)
        self.codes, self.distinct = pd.factorize(filled)  # an empty cell's code is -1
        self.plain = list(map(plain, self.distinct))
        self.marks = set()
        for mark, number in NUMBER.items():
            if all(map(number.fullmatch, self.plain)):
                self.marks.add(mark)
        self.is_code = bool(self.marks) and any(map(_CODE.fullmatch, self.plain))
        if self.is_code or not self.plain:
            self.marks = set()

    def cite(self, index: int) -> str:
        """Say where a distinct cell first appears."""
        return self.sheet.cite(self.name, int((self.codes == index).argmax()))

    def spread(self, values: Any) -> pd.Series:
        """Make the column from one value for each distinct cell, noting any that merge."""
        merged = pd.Series(values).duplicated()
        if merged.any():
            second = int(merged.argmax())
            first = int(np.argmax(values == values[second]))
            self.suggest_text(
                second,
                f"differs from {quote(self.distinct[first])}, but is read as the same value",
            )
        return pd.Series(pd.api.extensions.take(values, self.codes, allow_fill=True))

    def suggest_text(self, index: int, doubt: str) -> None:
        """Note that typing may have changed what a cell means."""
        self.sheet.source.note(
            f"{quote(self.distinct[index])} {doubt}. Pass text=[{quote(self.name)}] if the "
            "cells are codes.",
            self.cite(index),
        )


def _mark(column: _Column, decimal: str | None, proven: set[str]) -> str | None:
    """Choose a column's decimal mark, or None if it is not a column of numbers."""
    prefers_point = column.sheet.prefers_point
    if decimal or not column.marks:
        return decimal if decimal in column.marks else None
    if len(column.marks) == 1:
        # Beside decimal points, in a file of commas, "1,2" is a list.
        listed = column.marks == {","} and prefers_point and "." in proven
        return None if listed else next(iter(column.marks))
    index = next((i for i, c in enumerate(column.plain) if "." in c or "," in c), None)
    if index is None:
        return "."
    if prefers_point and not any("," in cell for cell in column.plain):
        if "." in proven or not proven:
            return "."
        proven = {".", ","}  # decimal commas elsewhere, in a file that leans to points
    if len(proven) == 1:
        return next(iter(proven))
    raise column.sheet.source.error(
        f"the mark in {quote(column.distinct[index])} could be for decimals or for "
        "thousands. Pass decimal='.' or decimal=',' to say which marks decimals.",
        column.cite(index),
    )


def _dates(column: _Column, dayfirst: bool | None) -> pd.Series | None:
    """Convert a column of dates, or return None if it must stay text."""
    sheet = column.sheet.first_rows(column.codes)
    times, has_zone = read_dates(sheet, column.name, column.distinct, dayfirst)
    is_stray = np.isnat(times) | (has_zone != has_zone[0])
    if is_stray.any():
        index = int(is_stray.argmax())
        fault = (
            "is no valid date" if np.isnat(times[index]) else "differs in stating a zone"
        )
        _note_text(column, index, fault)
        return None
    dates = column.spread(times)
    return dates.dt.tz_localize("UTC") if has_zone[0] else dates


def _note_text(column: _Column, index: int, fault: str) -> None:
    """Note the cell that keeps a column from being numbers or dates."""
    cell = quote(column.distinct[index])
    column.sheet.source.note(
        f"{cell} {fault}, so the column stays text. Pass missing=[{cell}] if it marks a "
        f"missing value, or text=[{quote(column.name)}] if text is right.",
        column.cite(index),
    )


def _check_strays(column: _Column) -> None:
    """Note a stray cell in a column that is mostly numbers, or mostly dates."""
    sample = column.distinct[column.codes[column.codes >= 0][:200]]
    if all(map(_WITH_UNIT.fullmatch, column.distinct)):
        column.sheet.source.note(
            f"{quote(column.distinct[0])} has a unit, so the column stays text. Remove the "
            f"units, or pass text=[{quote(column.name)}] if text is right.",
            column.cite(0),
        )
    for fits, fault in [(is_number, "is no number"), (is_full_date, "is no date")]:
        if 2 * sum(map(fits, sample)) > len(sample):
            misfits = [i for i, cell in enumerate(column.distinct) if not fits(cell)]
            strays = [
                i for i in misfits if not GENERALIZED.fullmatch(column.distinct[i][:100])
            ]
            if strays:
                _note_text(column, strays[0], fault)
            elif not misfits and not column.is_code:
                column.sheet.source.note(
                    f"the numbers in column {quote(column.name)} do not all fit the file's "
                    "decimal mark, so it stays text. Mend them, or pass decimal, or "
                    f"text=[{quote(column.name)}] if text is right."
                )


def _numbers(column: _Column, mark: str) -> pd.Series | None:
    """Convert a column of numbers, or return None if one is too large for a float."""
    numbers = to_floats(column.plain, mark)
    if not np.isfinite(numbers).all():
        return None
    # A spreadsheet numbers the days of 1908 to 2099 so; years are smaller.
    if _DATE_NAME.search(column.name) and 3_000 < np.median(numbers) < 73_000:
        column.sheet.source.note(
            f"{quote(column.distinct[0])} is read as a number, but may be a "
            "spreadsheet's date. Format the column as dates and save it again, or pass "
            f"text=[{quote(column.name)}].",
            column.cite(0),
        )
    for index, cell in enumerate(column.plain):
        if _BARE_EXPONENT.fullmatch(cell):
            column.suggest_text(index, f"is read as the number {numbers[index]:g}")
            break
    characters = set("".join(column.plain).lower())
    if not characters & {mark, "e"} and np.abs(numbers).max() < 2**53:
        return column.spread(numbers.astype(np.int64))
    return column.spread(numbers)


def _convert(column: _Column, mark: str | None, dayfirst: bool | None) -> pd.Series:
    """Make numbers, booleans or dates of a column if every cell is one, or else text."""
    numbers = _numbers(column, mark) if mark else None
    if numbers is not None:
        return numbers
    if not len(column.distinct):
        return pd.Series(np.nan, index=range(len(column.cells)))
    if all(cell.lower() in ("true", "false") for cell in column.distinct):
        truths = pd.array([cell.lower() == "true" for cell in column.distinct])
        has_gaps = column.codes.min() < 0
        return column.spread(truths).astype("boolean" if has_gaps else bool)
    if all(map(is_full_date, column.distinct)):
        dates = _dates(column, dayfirst)
        if dates is not None:
            return dates
    else:
        _check_strays(column)
    return text_column(column.cells)


def blank_missing(sheet: Sheet, missing: Iterable[str]) -> None:
    """Empty the cells that the caller named as missing values."""
    for marker in as_list(missing):
        for cells in sheet.columns.values():
            cells[cells == str(marker)] = ""


def typed_columns(
    sheet: Sheet,
    *,
    text: Iterable[str],
    decimal: str | None,
    dayfirst: bool | None,
    proven: Iterable[str] = (),
) -> dict[str, pd.Series]:
    """Convert a sheet's columns. `proven` lists decimal marks seen outside them."""
    columns = {
        name: _Column(sheet, name, cells)
        for name, cells in sheet.columns.items()
        if name not in text
    }
    marks = set(proven)
    for column in columns.values():
        if len(column.marks) == 1:
            marks |= column.marks
    typed = {}
    for name, cells in sheet.columns.items():
        if name in columns:
            mark = _mark(columns[name], decimal, marks)
            typed[name] = _convert(columns[name], mark, dayfirst)
        else:
            typed[name] = text_column(cells)
    return typed
