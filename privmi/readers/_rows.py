"""Find the header and the data among the rows of a delimited file or a workbook."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from privmi._core.checks import as_list, one_of, whole_number
from privmi.readers._sheet import Cells, Sheet
from privmi.readers._source import Source, listing, quote

Row = tuple[int, list[str]]

#: How many rows are looked at to find the separator and the header.
SAMPLE_ROWS = 200
_VALUE = re.compile(r"[-+]?\d+(?:[.,]\d+)?|\d{4}-\d\d-\d\d(?:[T ]\d\d:.*)?")


@dataclass(frozen=True)
class Layout:
    """What the caller said about a delimited file or a workbook."""

    sep: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    header_line: int | None = None
    names: Sequence[str] | None = None
    skip_lines: Iterable[int] = ()

    def __post_init__(self) -> None:
        sep = self.sep
        if sep is not None and (
            not isinstance(sep, str) or len(sep) != 1 or sep in '"\r\n'
        ):
            raise ValueError(f"sep must be one character, such as ';'; got {sep!r}.")
        one_of("decimal", self.decimal, (None, ".", ","))
        if self.header_line is not None:
            whole_number("header_line", self.header_line)


def _filled(cells: list[str]) -> int:
    """Count the cells that are not blank."""
    return sum(bool(cell.strip()) for cell in cells)


def _find_header(source: Source, sample: list[Row], unit: str) -> int:
    """Pass over title rows, which fill at most half of the table's width."""
    counts = [_filled(cells) for _, cells in sample]
    width = max(counts)
    for index, (_, cells) in enumerate(sample):
        # Row labels have no name, so a header of two columns may fill only the second.
        after_row_labels = width == len(cells) == 2 and cells[1] and not cells[0]
        if 2 * counts[index] > width or after_row_labels:
            break
    line, cells = sample[index]
    value = next((cell for cell in cells if _VALUE.fullmatch(cell.strip())), None)
    if value:
        raise source.error(
            f"expected column names but found the value {quote(value)}. Pass names=[...] "
            "if the file has no header, or header_line to say where it is.",
            f"{unit} {line}",
        )
    if index and counts[index - 1]:
        source.note(
            f"taken as the header, so {listing(sample[index - 1][1])} above it is left out. "
            f"Pass header_line={line} to confirm that, or another number.",
            f"{unit} {line}",
        )
    return index


def _split_header(
    source: Source,
    rows: Iterator[Row],
    layout: Layout,
    unit: str,
    is_header: Callable[[list[str]], bool] | None,
) -> tuple[list[str], Iterator[Row]]:
    """Return the column names and the rows below them."""
    given = [str(name) for name in as_list(layout.names)]
    if layout.header_line is not None:
        cells = next((cells for line, cells in rows if line == layout.header_line), [])
        if not _filled(cells):
            raise source.error(
                f"header_line={layout.header_line} holds no names. The first {unit} is 1."
            )
        return given or cells, rows
    if given:
        return given, rows
    sample = list(islice(rows, SAMPLE_ROWS))
    if not any(_filled(cells) for _, cells in sample):
        raise source.error("found no column names at the top. Pass header_line.")
    recognized = [
        i for i, (_, cells) in enumerate(sample) if is_header and is_header(cells)
    ]
    index = recognized[0] if recognized else _find_header(source, sample, unit)
    return sample[index][1], chain(sample[index + 1 :], rows)


def from_rows(
    source: Source,
    rows: Iterator[Row],
    layout: Layout,
    unit: str,
    is_header: Callable[[list[str]], bool] | None = None,
) -> Sheet:
    """Make a sheet from numbered rows. A workbook's rows may end early; lines may not."""
    skipped = {whole_number("skip_lines", line) for line in as_list(layout.skip_lines)}
    rows = ((line, cells) for line, cells in rows if line not in skipped)
    header, rows = _split_header(source, rows, layout, unit, is_header)
    names = [name.strip() for name in header]
    while names and not names[-1]:
        names.pop()
    width = len(names)
    flat: list[str] = []
    lines: list[int] = []
    emptied: list[int] = []
    end = 0  # the last line that is more than padding
    for line, cells in rows:
        if not "".join(cells).strip():
            if width == 1 or (lines and len(cells) > 1):
                emptied.append(line)
            if width == len(cells) == 1 and unit == "line":  # a missing value, written ""
                end = line
            continue
        if len(cells) != width:
            if _filled(cells[width:]) or (len(cells) < width and unit == "line"):
                raise source.error(
                    f"{len(cells)} cell(s), {listing(cells)}, under {width} column "
                    f"name(s). Mend it, pass skip_lines=[{line}], or check sep and "
                    "header_line.",
                    f"{unit} {line}",
                )
            cells = cells[:width] + [""] * (width - len(cells))
            source.check_size(len(flat), "the table")
        flat += cells
        lines.append(line)
        end = line
    if not lines:
        raise source.error("there are no rows of data below the column names.")
    grid = np.fromiter(map(str.strip, flat), dtype=object, count=len(flat))
    sheet = Sheet(source, {}, np.array(lines, dtype=np.int64), unit)
    sheet.emptied = [line for line in emptied if line <= end]
    _name_columns(sheet, names, grid.reshape(-1, width))
    return sheet


def _name_columns(sheet: Sheet, names: list[str], grid: Cells) -> None:
    """Add the columns of a grid to a sheet, and refuse missing or repeated names."""
    for position, (name, cells) in enumerate(zip(names, grid.T, strict=True)):
        if not name and not any(cells):
            continue
        if not name and position:
            raise sheet.source.error(
                f"column {position + 1} has values but no name in {listing(names)}. Name "
                "it, or pass header_line if those are not the column names."
            )
        # pandas and R write their row labels first, under an empty name.
        name = name or "unnamed"
        if name in sheet.columns:
            raise sheet.source.error(
                f"two columns are named {quote(name)}. Rename one, or pass header_line if "
                f"{listing(names)} are not the column names."
            )
        sheet.columns[name] = cells
