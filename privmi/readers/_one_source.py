"""Read the traces in one file or one DataFrame."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from privmi._core.checks import Mask
from privmi._core.column_names import is_trace_header, role_of
from privmi._core.times import Duration, duration_seconds
from privmi.readers import _fixes
from privmi.readers._columns import blank_missing, typed_columns
from privmi.readers._delimited import read_delimited, read_plt
from privmi.readers._file import File
from privmi.readers._formats import text_format
from privmi.readers._geojson import expand_polylines, read_geojson
from privmi.readers._json import parse_json
from privmi.readers._names import choose_columns
from privmi.readers._numbers import ungrouped
from privmi.readers._report import ReadReport
from privmi.readers._rows import Layout
from privmi.readers._sheet import Sheet, text_column, unused_name
from privmi.readers._source import Source, listing, quote
from privmi.readers._timeline import is_timeline, read_timeline
from privmi.readers._times import TimeOptions, read_times
from privmi.readers._xlsx import read_xlsx


@dataclass(frozen=True)
class Options:
    """The keywords of `read_traces`. `roles` holds id, trip, time, lat and lon."""

    roles: dict[str, Any]
    layout: Layout
    times: TimeOptions
    interval: Duration | None
    keep_untimed: bool
    text: list[str]
    missing: list[str]
    encoding: str | None
    max_bytes: int
    max_depth: int


@dataclass(frozen=True)
class Reading:
    """The fixes of one source, what was left out, and whether a column named the people."""

    traces: pd.DataFrame
    report: ReadReport
    has_ids: bool


def read_cells(source: File, options: Options) -> Sheet:
    """Bring a file of any known format to a sheet."""
    if source.is_zip:
        return read_xlsx(source, options.layout, is_trace_header)
    text = source.text()
    match text_format(source, text):
        case "XML":
            from privmi.readers._gpx import read_gpx  # xml.sax is slow to import

            return read_gpx(source, text, options.max_depth)
        case "JSON":
            document = parse_json(source, text, options.max_depth)
            reader = read_timeline if is_timeline(document) else read_geojson
            return reader(source, document)
        case "PLT":
            return read_plt(source, text, options.layout)
    return read_delimited(source, text, options.layout, is_trace_header)


def _one_fix_a_row(
    sheet: Sheet, interval: Duration | None, max_depth: int
) -> tuple[Sheet, Any]:
    """Unfold a column of polylines, if any; also return each fix's delay after its row."""
    roles = {role_of(name): name for name in sheet.columns}
    if "polyline" not in roles or "lat" in roles:
        if interval is not None:
            raise sheet.source.error("interval is for a column of polylines; found none.")
        return sheet, np.timedelta64(0, "us")
    if interval is None:
        raise sheet.source.error(
            f"column {quote(roles['polyline'])} gives no time for each point. Pass the "
            "seconds between points, as in interval=15."
        )
    sheet, steps = expand_polylines(sheet, roles["polyline"], max_depth)
    delays = pd.to_timedelta(steps * duration_seconds("interval", interval), unit="s")
    return sheet, delays.as_unit("us").to_numpy()


def _make_fixes(
    sheet: Sheet, chosen: dict[str, list[str]], delays: Any, options: Options
) -> tuple[pd.DataFrame, Mask, ReadReport]:
    """Return the five standard columns, the rows that they keep, and the report."""
    lat, lon, valid = _fixes.positions(sheet, chosen)
    ids = _fixes.labels(sheet, chosen["id"])
    trips = _fixes.labels(sheet, chosen["trip"])
    stamps = _fixes.joined(sheet, chosen["time"])
    time_name = " + ".join(chosen["time"])
    times, in_clock_change = read_times(sheet, time_name, stamps, options.times)

    faults: dict[str, tuple[Mask, list[str]]] = {}
    if sheet.excluded is not None:
        for reason in pd.unique(sheet.excluded[sheet.excluded != ""]):
            faults[reason] = (sheet.excluded == reason, [])
    faults["invalid position"] = (~valid, chosen["lat"] + chosen["lon"])
    if not options.keep_untimed:
        faults["untimed"] = (stamps == "", [])
    faults["in a clock change"] = (in_clock_change, chosen["time"])
    faults["invalid time"] = (np.isnat(times) & (stamps != ""), chosen["time"])
    faults["no id"] = (ids == "", [])
    faults["no trip"] = (trips == "", [])
    keep, report = _fixes.account(sheet, faults)

    columns = {
        "id": text_column(ids[keep]),
        "trip": text_column(trips[keep]),
        "time": pd.Series((times + delays)[keep]).dt.tz_localize("UTC"),
        "lat": lat[keep],
        "lon": lon[keep],
    }
    return pd.DataFrame(columns), keep, report


def _note_second_positions(sheet: Sheet, fixes: pd.DataFrame) -> None:
    """Note other columns of positions, since mechanisms would leave them as they are."""
    for name, cells in sheet.columns.items():
        role = role_of(name.removesuffix("_in_file"))
        if role in ("lat", "lon"):
            same = np.allclose(ungrouped(cells), fixes[role], rtol=0, atol=1e-9)
            relation = "repeats" if same else "differs from"
            sheet.source.note(
                f"column {quote(name)} {relation} the {role} that was read, and is kept "
                "beside it. No mechanism changes it, so drop it before a release."
            )


def _unused_columns(sheet: Sheet, chosen: dict[str, list[str]]) -> Sheet:
    """Keep the columns that gave no part of a fix."""
    columns = {}
    for name, cells in sheet.columns.items():
        is_used = any(name in names for names in chosen.values())
        # The fields of waypoints that were left out would be empty columns.
        is_empty = sheet.excluded is not None and not any(cells)
        if not is_used and not is_empty:
            columns[name] = cells
    return replace(sheet, columns=columns)


def _columns_from_frame(
    sheet: Sheet, frame: pd.DataFrame, text: list[str]
) -> dict[str, pd.Series]:
    """Take a sheet's columns from the DataFrame that it shows, so they keep their types."""
    rows = frame.iloc[sheet.lines - 1].reset_index(drop=True)
    columns = {}
    for name, cells in sheet.columns.items():
        if name in text or name not in rows:
            columns[name] = text_column(cells)
        else:
            marked_missing = rows[name].notna() & (cells == "")
            columns[name] = rows[name].mask(marked_missing)
    return columns


def _beside(fixes: pd.DataFrame, others: dict[str, pd.Series]) -> pd.DataFrame:
    """Put other columns beside the fixes, and rename any that has a standard name."""
    renamed = {}
    for name, column in others.items():
        if name in fixes:
            name = unused_name(name, [*fixes, *others])
        renamed[name] = column
    return fixes.join(pd.DataFrame(renamed))


def read_sheet(
    sheet: Sheet, options: Options, frame: pd.DataFrame | None = None
) -> Reading:
    """Make traces of a sheet. If it shows a `frame`, the other columns keep their types."""
    blank_missing(sheet, options.missing)
    sheet, delays = _one_fix_a_row(sheet, options.interval, options.max_depth)
    chosen = choose_columns(sheet, options.roles)
    text = [sheet.find("text", name) for name in options.text]
    fixes, keep, report = _make_fixes(sheet, chosen, delays, options)
    if options.roles["id"] is None:
        _fixes.note_doubtful_ids(sheet, fixes, chosen)

    sheet = sheet.take(keep)
    unused = _unused_columns(sheet, chosen)
    _note_second_positions(unused, fixes)
    if frame is None:
        # The latitudes show which decimal mark the file uses.
        latitudes = "".join(sheet.columns[chosen["lat"][0]][:1000])
        others = typed_columns(
            unused,
            text=text,
            decimal=options.layout.decimal,
            dayfirst=options.times.dayfirst,
            proven=[mark for mark in ".," if mark in latitudes],
        )
    else:
        others = _columns_from_frame(unused, frame, text)
    return Reading(_beside(fixes, others), report, has_ids=bool(chosen["id"]))


def read_frame(frame: pd.DataFrame, source: Source, options: Options) -> Reading:
    """Read a DataFrame as its cells would be read from a file."""
    if options.layout != Layout():
        raise ValueError(
            "sep, decimal, sheet, header_line, names and skip_lines are for files, not for "
            "a DataFrame."
        )
    frame = pd.DataFrame(frame)  # a subclass may need columns that are renamed here
    index_names = [name for name in frame.index.names if name and name not in frame]
    if index_names:
        frame = frame.reset_index(index_names)
    frame = frame.set_axis([str(name).strip() for name in frame.columns], axis="columns")
    if frame.columns.has_duplicates:
        repeated = listing(frame.columns[frame.columns.duplicated()])
        raise source.error(f"two columns are named {repeated}. Rename one.")
    if frame.empty:
        raise source.error("it holds no data.")
    columns = {}
    for name, column in frame.items():
        cells = column.astype("str").str.strip().fillna("")
        columns[str(name)] = cells.to_numpy(dtype=object, copy=True)
    sheet = Sheet(source, columns, np.arange(1, len(frame) + 1), "row")
    return read_sheet(sheet, options, frame)
