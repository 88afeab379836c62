"""Excel workbooks, as the text that the same table would hold in a CSV file."""

import datetime
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from privmi.readers._file import File
from privmi.readers._rows import SAMPLE_ROWS, Layout, Row, from_rows
from privmi.readers._sheet import Sheet
from privmi.readers._source import Source, listing, quote

_EXCEL_ROWS = 1_048_576


@contextmanager
def _parsing(source: Source) -> Iterator[None]:
    """Turn whatever openpyxl and its parsers raise on a damaged file into one message."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles it drops
            yield
    except Exception as error:
        if str(error).startswith((f"{source.name}:", f"{source.name},")):  # our own
            raise
        raise source.error(
            f"not a readable xlsx workbook ({quote(error)}). If it is a zip archive, "
            "unpack it; otherwise save it again as xlsx or CSV."
        ) from None


def _cell_text(cell: Any, decimal: str) -> str:
    """Write a cell's value as a CSV file would hold it."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, float) and not (value.is_integer() and abs(value) < 1e15):
        return repr(value).replace(".", decimal)
    if isinstance(value, int | float) and not isinstance(value, bool):
        # A postal code is often a number that a format such as 00000 pads with zeros.
        padded = re.fullmatch("0+", cell.number_format or "")
        return str(int(value)).zfill(len(padded[0]) if padded else 0)
    return unicodedata.normalize("NFC", str(value))


def _cells(source: Source, worksheet: Any) -> Iterator[tuple[int, Any]]:
    """Yield each row's number and cells, within the limit on size."""
    worksheet.reset_dimensions()  # some programs state the sheet's size wrongly
    count = 0
    for number, cells in enumerate(worksheet.iter_rows(), 1):
        count += len(cells)
        source.check_size(8 * count, "the sheet, with its empty cells,")
        if number > _EXCEL_ROWS:
            raise source.error("the sheet has more rows than Excel allows. Save it as CSV.")
        yield number, cells


def _width(source: Source, worksheet: Any) -> int:
    """Count the filled cells of the fullest row near the top."""
    counts = (
        sum(cell.value is not None for cell in cells)
        for _, cells in _cells(source, worksheet)
    )
    return max(islice(filter(None, counts), SAMPLE_ROWS), default=0)


def _choose(source: Source, book: Any, name: str | None) -> Any:
    """Return the sheet that was named, or else the visible one that holds a table."""
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if name is not None:
        if name not in sheets:
            raise source.error(f"no sheet {quote(name)}. Choose from {listing(sheets)}.")
        return sheets[name]
    widths = {
        title: _width(source, sheet)
        for title, sheet in sheets.items()
        if sheet.sheet_state == "visible"
    }
    used = [title for title, width in widths.items() if width]
    tables = [title for title in used if widths[title] > 1] or used
    if not used:
        raise source.error("the workbook's visible sheets are empty.")
    choice = f"sheet={quote(tables[0])}"
    if len(tables) > 1:
        raise source.error(
            f"several sheets hold data: {listing(used)}. Pass one: {choice}."
        )
    if len(used) > 1:
        source.note(
            f"of {listing(used)}, read the only sheet with several columns. Pass {choice} "
            "to confirm that."
        )
    return sheets[tables[0]]


def _read_rows(source: File, layout: Layout) -> tuple[list[Row], datetime.datetime]:
    """Read the chosen sheet's rows, and the date from which the workbook counts days."""
    from openpyxl import load_workbook

    with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
        # zipfile never unpacks more than a member's stated size.
        size = sum(member.file_size for member in archive.infolist())
    source.check_size(size, "the unpacked workbook")

    def load(results: bool) -> Any:
        content = io.BytesIO(source.data)
        return load_workbook(content, read_only=True, data_only=results, keep_links=False)

    decimal = layout.decimal or "."
    book = load(results=False)
    worksheet = _choose(source, book, layout.sheet)
    rows = []
    formulas = {}  # for each row that has any, the positions of its formulas
    for number, cells in _cells(source, worksheet):
        rows.append((number, [_cell_text(cell, decimal) for cell in cells]))
        positions = [i for i, cell in enumerate(cells) if cell.data_type == "f"]
        if positions:
            formulas[number] = positions
    if formulas:
        for number, cells in _cells(source, load(results=True)[worksheet.title]):
            texts = rows[number - 1][1]
            for i in formulas.get(number, []):
                if cells[i].value is None and cells[i].data_type == "n":
                    raise source.error(
                        f"the formula {quote(texts[i])} has no stored result. Open the "
                        "workbook in a spreadsheet program and save it.",
                        f"row {number}",
                    )
                texts[i] = _cell_text(cells[i], decimal)
    return rows, book.epoch


def read_xlsx(
    source: File, layout: Layout, is_header: Callable[[list[str]], bool] | None = None
) -> Sheet:
    """Read the one sheet that holds data, or the one that `layout` names."""
    with _parsing(source):
        rows, day_zero = _read_rows(source, layout)
    sheet = from_rows(source, iter(rows), layout, "row", is_header)
    sheet.day_zero = day_zero.date().isoformat()
    return sheet
