"""Read a table of records."""

import os
import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from privmi._core.cells import GENERALIZED
from privmi._core.checks import as_list, one_of
from privmi.readers._columns import blank_missing, typed_columns
from privmi.readers._delimited import read_delimited
from privmi.readers._file import File
from privmi.readers._formats import text_format
from privmi.readers._numbers import is_number
from privmi.readers._report import warn_of_notes
from privmi.readers._rows import Layout
from privmi.readers._sheet import Sheet
from privmi.readers._source import MAX_BYTES, listing
from privmi.readers._xlsx import read_xlsx

_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt):?", re.IGNORECASE)


def _check_records(sheet: Sheet) -> None:
    """Raise at a row of units, names or totals, which would count as a person."""
    columns = sheet.columns.values()

    def refuse(row: int, what: str, advice: str = "") -> ValueError:
        return sheet.source.error(
            f"{listing(cells[row] for cells in columns)} looks like {what}. Pass "
            f"skip_lines=[{sheet.lines[row]}] to leave it out, or header_line to say where "
            f"the names are and read every row below them. {advice}".strip(),
            sheet.place(row),
        )

    repeats = np.logical_and.reduce(
        [cells == name for name, cells in sheet.columns.items()]
    )
    if repeats.any():
        raise refuse(int(repeats.argmax()), "the header again")
    tops = []  # the first cell of each column that holds numbers below it
    for cells in columns:
        below = [cell for cell in cells[1:200] if cell]
        if below and all(map(is_number, below)):
            tops.append(cells[0])
    words = [cell for cell in tops if cell and not GENERALIZED.fullmatch(cell[:100])]
    if words and not any(map(is_number, tops)):
        raise refuse(
            0, "units or a second header", "If it marks missing values, pass missing."
        )
    for cells in columns:
        if _TOTAL.fullmatch(cells[-1]) and cells[-1] not in cells[:-1]:
            raise refuse(-1, "a row of totals")


def read_table(
    path: str | os.PathLike[str],
    *,
    text: Iterable[str] = (),
    missing: Iterable[str] = (),
    dayfirst: bool | None = None,
    decimal: str | None = None,
    sep: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_line: int | None = None,
    names: Sequence[str] | None = None,
    skip_lines: Iterable[int] = (),
    max_bytes: int = MAX_BYTES,
) -> pd.DataFrame:
    r"""Read a table from a CSV, TSV or xlsx file, which may be gzipped.

    A column becomes numbers, dates or booleans only if every cell in it is one. Codes
    such as ``02139`` and generalized cells such as ``20-29`` or ``*`` stay text. Only an
    empty cell is missing: ``NA`` and ``None`` are values.

    Parameters
    ----------
    path : str or path
        The file.
    text : list of str, optional
        Columns to keep as text, whatever they hold.
    missing : list of str, optional
        Cells that mark a missing value, such as ``["?", "n/a"]``.
    dayfirst : bool, optional
        Whether 01/02/2020 is in February. By default a day above 12 must settle it.
    decimal : {".", ","}, optional
        The decimal mark. By default the file's numbers must settle it.
    sep : str, optional
        The separator. By default a comma, semicolon, tab or ``|`` is found.
    encoding : str, optional
        By default a byte-order mark decides, then UTF-8, then Windows-1252 with a warning.
    sheet : str, optional
        The sheet's name, if several in a workbook hold data.
    header_line : int, optional
        The line of the column names, counted from 1. Every row below it is then data.
    names : list of str, optional
        Column names for a file that has none, or to replace those in `header_line`.
    skip_lines : list of int, optional
        Lines to leave out, counted from 1.
    max_bytes : int, default 1,000,000,000
        The largest file to read, before and after decompression.

    Returns
    -------
    DataFrame
        The rows and columns in the file's order.

    Raises
    ------
    ValueError
        If the file is damaged or ambiguous. The message names the line and the fix.

    Warns
    -----
    ReadWarning
        If something was assumed, or a stray cell keeps a column of numbers as text.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "people.csv")
    ...     _ = path.write_text("zip;age;country;weight\n02139;20-29;NA;61,5")
    ...     read_table(path)
         zip    age country  weight
    0  02139  20-29      NA    61.5
    """
    one_of("dayfirst", dayfirst, (None, True, False))
    layout = Layout(sep, decimal, sheet, header_line, names, skip_lines)
    source = File(path, encoding, max_bytes)
    if source.is_zip:
        cells = read_xlsx(source, layout)
    else:
        content = source.text()
        kind = text_format(source, content)
        if kind != "delimited":
            raise source.error(
                f"the file is {kind}, not a table. Save it as CSV or xlsx, or use "
                "read_traces."
            )
        cells = read_delimited(source, content, layout)
    if cells.emptied:
        source.note(
            f"left out {len(cells.emptied):,} row(s) of empty cells, the first here. If "
            "they are suppressed records, write * in their cells to keep them.",
            f"{cells.unit} {cells.emptied[0]}",
        )
    blank_missing(cells, missing)
    if header_line is None:
        _check_records(cells)
    as_written = [cells.find("text", name) for name in as_list(text)]
    columns = typed_columns(cells, text=as_written, decimal=decimal, dayfirst=dayfirst)
    warn_of_notes(source)
    return pd.DataFrame(columns)
