"""The times of fixes: written dates, packed digits or counts, brought to UTC."""

import datetime
import re
from dataclasses import dataclass
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from privmi._core.checks import Floats, Mask, one_of
from privmi.readers._dates import Times, parse_times, read_dates
from privmi.readers._headers import stated_count, stated_zone
from privmi.readers._numbers import is_number, ungrouped
from privmi.readers._sheet import Cells, Sheet
from privmi.readers._source import listing, quote

_PACKED = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(T?\d{6}Z?|\d\d|\d{4})?")
# Packed dates that have as many digits as a count from 1970, by their length.
_LOOK_LIKE_COUNTS = {
    10: ["%Y%m%d%H", "%y%m%d%H%M"],
    12: ["%Y%m%d%H%M", "%y%m%d%H%M%S", "%d%m%y%H%M%S", "%d%m%Y%H%M", "%m%d%y%H%M%S"],
    15: ["%y%m%d%H%M%S%f"],
}
_UNIT_NAMES = {
    "s": "seconds",
    "ms": "milliseconds",
    "us": "microseconds",
    "ns": "nanoseconds",
}
_MICROSECONDS = {"s": 1e6, "ms": 1e3, "us": 1.0, "ns": 1e-3, "excel": 86_400e6}
# In microseconds: the years 1973 to 2099, in which no two units overlap, and 70 to 9900.
_PLAUSIBLE = (1e14, 4.1e15)
_POSSIBLE = (-6e16, 2.5e17)
# Programs write the year 1 or 9999 for "unknown"; no fix lies outside these years.
_EARLIEST = np.datetime64("1700")
_LATEST = np.datetime64("2200")


@dataclass(frozen=True)
class TimeOptions:
    """What the caller said about times."""

    dayfirst: bool | None = None
    time_format: str | None = None
    timezone: str | datetime.tzinfo | None = None

    def __post_init__(self) -> None:
        one_of("dayfirst", self.dayfirst, (None, True, False))
        is_pattern = "%" in str(self.time_format)
        if not is_pattern and self.time_format not in (None, *_MICROSECONDS):
            raise ValueError(
                "time_format must be 's', 'ms', 'us', 'ns', 'excel' or a pattern such as "
                f"'%d/%m/%Y %H:%M'; got {self.time_format!r}."
            )
        if self.timezone is not None and not isinstance(self.timezone, datetime.tzinfo):
            try:
                ZoneInfo(self.timezone)
            except (KeyError, ValueError, TypeError, OSError):
                raise ValueError(
                    "timezone must be a name such as 'Europe/Paris'; got "
                    f"{self.timezone!r}."
                ) from None


def _infer_unit(sheet: Sheet, column: str, cells: Cells, counts: Floats) -> str:
    """Find the unit that puts the median count in a plausible year, or raise."""
    rows = np.flatnonzero(np.isfinite(counts))
    median_row = rows[np.argsort(counts[rows])[len(rows) // 2]] if len(rows) else 0
    example = quote(cells[median_row])
    place = sheet.cite(column, median_row)
    low, high = _PLAUSIBLE
    units = [u for u in _UNIT_NAMES if low <= counts[median_row] * _MICROSECONDS[u] < high]
    if not units:
        raise sheet.source.error(
            f"the unit of {example} is unclear. Pass time_format='s' or 'ms' for a count "
            "from 1970, or 'excel' for a spreadsheet's day numbers.",
            place,
        )
    unit = units[0]
    if all(re.fullmatch(r"(\d[.,]\d{1,5}E\+\d\d)?", cell) for cell in cells):
        raise sheet.source.error(
            f"a spreadsheet has rounded the times, as in {example}. Export them with all "
            f"their digits, or pass time_format={unit!r} to take them so.",
            place,
        )
    stated = stated_count(column)
    if stated not in (None, unit):
        raise sheet.source.error(
            f"the column's name says {quote(stated)}, but {example} looks like a count of "
            f"{unit!r} from 1970. Pass time_format='s', 'ms', 'us' or 'ns' if it counts "
            "from 1970, or else convert the column to dates.",
            place,
        )
    for pattern in _LOOK_LIKE_COUNTS.get(len(cells[median_row]), []):
        dates = parse_times(cells[rows], pattern)
        could_be_dates = (dates >= _EARLIEST) & (dates < _LATEST)
        if stated is None and could_be_dates.mean() > 0.9:
            spelled = re.sub(r"%(\w)", r"\1\1", pattern).replace("YY", "yyyy")
            raise sheet.source.error(
                f"{example} could be a date, as {spelled}, or a count of "
                f"{_UNIT_NAMES[unit]} from 1970. Pass time_format={pattern!r} or "
                f"time_format={unit!r}.",
                place,
            )
    return unit


def _from_counts(sheet: Sheet, column: str, cells: Cells, unit: str | None) -> Times:
    """Read counts from 1970, or a spreadsheet's day numbers."""
    counts = ungrouped(cells)
    low, high = _POSSIBLE if unit else _PLAUSIBLE
    unit = unit or _infer_unit(sheet, column, cells, counts)
    decimals = 0
    if unit == "excel":
        counts += (np.datetime64(sheet.day_zero) - np.datetime64("1970-01-01")).astype(int)
        decimals = -3  # a day number is good to about a millisecond
    with np.errstate(over="ignore"):
        microseconds = (counts * _MICROSECONDS[unit]).round(decimals)
    valid = (low <= microseconds) & (microseconds < high)
    times = np.where(valid, microseconds, 0).astype(np.int64).view("datetime64[us]")
    times[~valid] = np.datetime64("NaT")
    return times


def _packed_pattern(sheet: Sheet, column: str, cells: Cells, example: str) -> str:
    """Give the pattern of a date such as 20200313T080000Z."""
    if len(example) in _LOOK_LIKE_COUNTS and example.isdigit():
        patterns = listing(_LOOK_LIKE_COUNTS[len(example)][:2])
        raise sheet.source.error(
            f"{quote(example)} could be a date or a count from 1970. Pass time_format, "
            f"as in {patterns}, 's' or 'ms'.",
            sheet.cite(column, list(cells).index(example)),
        )
    pattern = "%Y%m%d"
    if "T" in example:
        pattern += "T"
    if len(example) > 8:
        pattern += "%H%M%S"
    if example.endswith("Z"):
        pattern += "%z"
    return pattern


def _read_any(
    sheet: Sheet, column: str, cells: Cells, options: TimeOptions
) -> tuple[Times, Mask]:
    """Return datetimes, and whether each states its zone. Most cells decide the form."""
    pattern = options.time_format
    filled = cells[cells != ""]
    sample = filled[:: len(filled) // 200 + 1]
    packed = [cell for cell in sample if _PACKED.fullmatch(cell)]
    if pattern is None and 2 * len(packed) > len(sample):
        pattern = _packed_pattern(sheet, column, cells, packed[0])
    if pattern and "%" in pattern:
        try:
            times = parse_times(cells, pattern)
        except (ValueError, re.error) as error:
            raise ValueError(
                f"time_format={pattern!r} is no valid pattern: {error}."
            ) from None
        return times, np.full(len(cells), "%z" in pattern.lower())
    if pattern or 2 * sum(map(is_number, sample)) > len(sample):
        times = _from_counts(sheet, column, cells, pattern)
        return times, np.full(len(cells), pattern != "excel")
    return read_dates(sheet, column, cells, options.dayfirst)


def _zone_of(
    sheet: Sheet, column: str, options: TimeOptions
) -> str | datetime.tzinfo | None:
    """Choose the zone of the times that state none; None if nothing says."""
    if options.timezone is None:
        return sheet.zone or stated_zone(sheet, column)
    if sheet.zone not in (None, str(options.timezone)):
        sheet.source.note(
            f"this format prescribes {sheet.zone}, but its times were read in "
            f"{options.timezone}, as asked. Leave timezone out unless the file is faulty."
        )
    return options.timezone


def read_times(
    sheet: Sheet, column: str, cells: Cells, options: TimeOptions
) -> tuple[Times, Mask]:
    """Return UTC datetimes, NaT where unreadable, and which fell in a change of clocks."""
    codes, distinct = pd.factorize(cells)  # each distinct cell is read once
    sheet = sheet.first_rows(codes)
    times, has_zone = _read_any(sheet, column, distinct, options)
    times[(times < _EARLIEST) | (times >= _LATEST)] = np.datetime64("NaT")
    readable = ~np.isnat(times)
    local = readable & ~has_zone
    zone = _zone_of(sheet, column, options) if local.any() else None
    if zone is not None:
        placed = pd.DatetimeIndex(times[local]).tz_localize(
            zone, ambiguous="NaT", nonexistent="NaT"
        )
        times[local] = placed.tz_convert(None).to_numpy()
    elif local.any() and (readable & has_zone).any():
        row = int(local.argmax())
        raise sheet.source.error(
            f"{quote(distinct[row])} states no time zone, but other times do. Say which it "
            "is in, as in timezone='UTC'.",
            sheet.cite(column, row),
        )
    in_clock_change = readable & np.isnat(times)
    return times[codes], in_clock_change[codes]
