"""Delimited text: CSV, TSV and GeoLife's PLT."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from privmi.readers._file import File
from privmi.readers._numbers import ungrouped
from privmi.readers._rows import SAMPLE_ROWS, Layout, Row, from_rows
from privmi.readers._sheet import Sheet
from privmi.readers._source import Source

# On a tie the earlier wins: commas also turn up as decimal marks and in prose.
_SEPARATORS = "\t;|,"
_PLT_NAMES = ["lat", "lon", "zero", "altitude_ft", "days", "date", "time"]


def _rows(source: Source, content: bytes, sep: str) -> Iterator[Row]:
    """Yield the cells of each row, with the line on which it starts."""
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8")
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise source.error(
            f"unbalanced quotes ({error}). Put the whole cell in quotes and double any "
            "quote inside it.",
            f"line {line}",
        ) from None


def _find_separator(source: Source, content: bytes) -> str:
    """Choose the separator that splits the most rows into the same number of cells."""

    def agreement(sep: str) -> int:
        widths: Counter[int] = Counter()
        with suppress(ValueError):
            for _, cells in islice(_rows(source, content, sep), SAMPLE_ROWS):
                widths[len(cells)] += 1
        return max((count for width, count in widths.items() if width > 1), default=0)

    scores = {sep: agreement(sep) for sep in _SEPARATORS}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def read_delimited(
    source: Source,
    text: str,
    layout: Layout,
    is_header: Callable[[list[str]], bool] | None = None,
) -> Sheet:
    """Split text into cells."""
    sep = layout.sep
    if hint := re.match(r'"?sep=([^"\n])"?[,;\t]*(?=\n)', text, re.IGNORECASE):
        sep = sep or hint[1]
        text = text[hint.end() :]
    content = text.encode()
    # One cell may hold a whole polyline, and the csv module's limit is global.
    usual_limit = csv.field_size_limit()
    csv.field_size_limit(min(max(len(content), usual_limit), 2**31 - 1))
    try:
        sep = sep or _find_separator(source, content)
        sheet = from_rows(source, _rows(source, content, sep), layout, "line", is_header)
    finally:
        csv.field_size_limit(usual_limit)
    sheet.prefers_point = sep == ","
    return sheet


def read_plt(source: File, text: str, layout: Layout) -> Sheet:
    """Read one GeoLife trajectory: six lines of preamble, then one fix a line."""
    top = text.split("\n", 6)[:6]
    if any(re.match(r"-?\d+\.\d+,-?\d+\.\d+,", line) for line in top):
        raise source.error("the six lines that open a GeoLife PLT file are missing.")
    rows = islice(_rows(source, text.encode(), ","), 6, None)
    sheet = from_rows(
        source, rows, Layout(names=_PLT_NAMES, skip_lines=layout.skip_lines), "line"
    )
    del sheet.columns["zero"], sheet.columns["days"]
    altitude = sheet.columns["altitude_ft"]
    altitude[ungrouped(altitude) == -777] = ""  # GeoLife's mark for an unknown altitude
    clock = sheet.columns["time"]
    clock[clock != ""] += "Z"  # the format is always in GMT
    folder = source.path.absolute().parent
    if folder.name == "Trajectory":
        sheet.columns["id"] = sheet.repeated(folder.parent.name)
        sheet.columns["trip"] = sheet.repeated(source.path.name.split(".")[0])
    return sheet
