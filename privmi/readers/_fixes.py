"""From cells to fixes: read each part, account for rows that are no fix, and order them."""

import re

import numpy as np
import pandas as pd

from privmi._core.checks import Floats, Ints, Mask
from privmi.readers._headers import DIRECTIONS, degrees
from privmi.readers._report import ReadReport, summarize
from privmi.readers._sheet import Cells, Sheet
from privmi.readers._source import quote

# The advice to give when one reason accounts for a whole file.
_ADVICE = {
    "invalid position": "Positions must be degrees; name their columns with lat and lon.",
    "untimed": "Name the time column with time, or pass keep_untimed=True.",
    "invalid time": "Pass time_format, or time=('date', 'clock') if it is in two columns.",
    "no id": "Name another column with id, or pass id=False.",
    "no trip": "Name another column with trip, or pass trip=False.",
}


def joined(sheet: Sheet, names: list[str]) -> Cells:
    """Join a date and a time of day, or more parts; empty where any part is."""
    if not names:
        return sheet.repeated("")
    cells = sheet.columns[names[0]]
    others = [sheet.columns[name] for name in names[1:]]
    if others:  # a column of dates may carry a midnight of its own
        codes, dates = pd.factorize(cells)
        midnight = re.compile(r"[T ]0?0:00(:00(\.0+)?)?$")
        cells = np.array([midnight.sub("", date) for date in dates], dtype=object)[codes]
    for part in others:
        cells = np.where((cells == "") | (part == ""), "", cells + " " + part)
    return cells


def labels(sheet: Sheet, names: list[str]) -> Cells:
    """Read ids or trips as text; "1" throughout if the file has none."""
    if not names:
        return sheet.repeated("1")
    cells = sheet.columns[names[0]]
    # Whole numbers gain a ".0" when a program passes them through floats.
    if all(cell.endswith(".0") and cell[:-2].isdigit() for cell in cells if cell):
        return np.array([cell[:-2] for cell in cells], dtype=object)
    return cells


def _angles(sheet: Sheet, names: list[str], role: str) -> Floats:
    """Read degrees, signed by their column of hemispheres if any; NaN where that fails."""
    angles = degrees(sheet, names[0], role)
    if len(names) == 1:
        return angles
    hemispheres = [cell.casefold() for cell in sheet.columns[names[1]]]
    positive, negative = DIRECTIONS[role]
    is_positive = np.isin(hemispheres, [positive, positive[0]])
    is_negative = np.isin(hemispheres, [negative, negative[0]])
    # Some loggers write both a minus sign and S. A minus sign with N is a contradiction.
    signed = np.where(is_positive & (angles >= 0), angles, np.nan)
    return np.where(is_negative, -np.abs(angles), signed)


def positions(sheet: Sheet, chosen: dict[str, list[str]]) -> tuple[Floats, Floats, Mask]:
    """Return latitudes, longitudes and which pairs are valid."""
    lat = _angles(sheet, chosen["lat"], "lat")
    lon = _angles(sheet, chosen["lon"], "lon")
    lat_name = chosen["lat"][0]
    lon_name = chosen["lon"][0]
    valid = (np.abs(lat) <= 90) & (np.abs(lon) <= 180)
    swapped = ~valid & (np.abs(lon) <= 90) & (np.abs(lat) <= 180)
    if swapped.sum() > valid.sum():
        row = int(swapped.argmax())
        raise sheet.source.error(
            f"{lat[row]:g} is no latitude, and most are like it. If the two are swapped, "
            f"pass lat={quote(lon_name)}, lon={quote(lat_name)}.",
            sheet.cite(lat_name, row),
        )
    return lat, lon, valid


def account(
    sheet: Sheet, faults: dict[str, tuple[Mask, list[str]]]
) -> tuple[Mask, ReadReport]:
    """Return which rows to keep, and a report on the rest. Raise if none is left.

    `faults` gives, for each reason, the rows at fault and the columns to quote. A row is
    counted once, under its first reason.
    """
    keep = np.ones(len(sheet.lines), dtype=bool)
    reasons = sheet.repeated("")
    counts = {}
    parts = []
    for reason, (at_fault, names) in faults.items():
        rows = np.flatnonzero(at_fault & keep)
        if rows.size == 0:
            continue
        keep[rows] = False
        reasons[rows] = reason
        counts[reason] = len(rows)
        first = sheet.place(rows[0])
        if names:
            first += ": " + ", ".join(quote(sheet.columns[name][rows[0]]) for name in names)
        parts.append(f"{len(rows):,} {reason} (first in {first})")
    n_kept = int(keep.sum())
    if not n_kept:
        advice = _ADVICE.get(max(counts, key=lambda reason: counts[reason]), "")
        raise sheet.source.error(f"no usable fixes: {'; '.join(parts)}. {advice}".strip())
    summary = summarize(n_kept, counts, parts)
    left_out = sheet.take(~keep)
    index = pd.MultiIndex.from_arrays(
        [reasons[~keep], left_out.lines], names=["reason", left_out.unit]
    )
    table = pd.DataFrame(left_out.columns, index=index, dtype="str")
    return keep, ReadReport(n_kept, counts, table, sheet.source.message(summary))


def _natural_ranks(column: pd.Series) -> Ints:
    """Rank labels so that "trip 2" comes before "trip 10"."""
    codes, distinct = pd.factorize(column)
    keys = [(re.sub(r"\d+", lambda m: m[0].zfill(20), label), label) for label in distinct]
    rank_of = {key: rank for rank, key in enumerate(sorted(keys))}
    return np.array([rank_of[key] for key in keys])[codes]


def in_order(frame: pd.DataFrame) -> pd.DataFrame:
    """Order fixes by id, trip and time, with untimed ones last in their trip."""
    ids = _natural_ranks(frame["id"])
    trips = _natural_ranks(frame["trip"])
    times = frame["time"].dt.tz_localize(None)
    by_trip = times.groupby([ids, trips])
    # In a trip written newest first, fixes that share a time are in reverse too.
    backward = (by_trip.transform("first") > by_trip.transform("last")) & times.notna()
    rows = np.arange(len(frame))
    order = np.lexsort((np.where(backward, -rows, rows), times.to_numpy(), trips, ids))
    return frame.take(order).reset_index(drop=True)


def note_doubtful_ids(
    sheet: Sheet, frame: pd.DataFrame, chosen: dict[str, list[str]]
) -> None:
    """Note signs that the id, if any, is not the person."""
    if chosen["id"]:
        if len(frame) > 2 and frame["id"].is_unique:
            sheet.source.note(
                f"every fix has its own {quote(chosen['id'][0])}. If that numbers the "
                "rows, name the person's column with id, or pass id=False."
            )
        return
    timed = frame[["trip", "time", "lat", "lon"]].dropna().drop_duplicates()
    shared = timed.duplicated(["trip", "time"])
    if shared.sum() > len(timed) / 10:
        sheet.source.note(
            f"found no id column, yet {shared.sum():,} fixes share a time with one "
            "elsewhere. Name the person's column with id, or pass id=False if there is one "
            "person."
        )
