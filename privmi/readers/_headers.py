"""What a column's name says about its values: a unit, a hemisphere or a time zone."""

import datetime
import re
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from privmi._core.checks import Floats
from privmi._core.column_names import BRACKETS
from privmi.readers._numbers import ungrouped
from privmi.readers._sheet import Sheet
from privmi.readers._source import quote

#: The positive and the negative direction of each axis.
DIRECTIONS = {"lat": ("north", "south"), "lon": ("east", "west")}

_NOT_DEGREES = re.compile(r"\b(k?m|ft|met(er|re)s?|gon|grads|arc\w+|semicircles|d+mm\w*)\b")
_UNITS = {
    "s": r"s|secs?|seconds?",
    "ms": r"ms|msecs?|millis(econds?)?|timestampms",
    "us": r"[uμ]s|[uμ]secs?|micros(econds?)?",
    "ns": r"ns|nsecs?|nanos(econds?)?",
    "minutes": r"mins?|minutes?",
    "hours": r"h|hrs?|hours?",
    "days": r"days",
}
_OFFSET = re.compile(
    r"(?:UTC|GMT|[(\[](?=.\d\d:?\d\d[)\]]))"  # without UTC, only as in (+02:00)
    r" ?([-+−]) ?(0?\d|1[0-4])(?::?([0-5]\d))?(?![.,:]?\d|/)",
    re.IGNORECASE,
)
# An abbreviation does not settle the zone: CST is used in Chicago, Havana and Shanghai.
_OTHER_ZONE = re.compile(
    r"\b(?!GMT|UT\b)([A-Z]{1,4}T|MSK)\b|\b(Africa|America|Asia|Australia|Europe)/"
    r"|(?i:(utc|gmt) ?[-+−]|\b(local|eastern|central|mountain|pacific)\b)"
)


def _remarks(name: str) -> str:
    """Return what a column's name says in brackets."""
    return " ".join(remark[1:-1].strip() for remark in BRACKETS.findall(name))


def _words(text: str) -> set[str]:
    """Split a text into its words, in lower case."""
    return set(re.findall(r"[^\W_]+", text.casefold()))


def _counts_backward(sheet: Sheet, name: str, role: str) -> bool:
    """Say whether a name such as "Longitude (W)" makes south or west positive."""
    positive, negative = DIRECTIONS[role]
    remarks = _remarks(name).casefold()
    backward = f"({negative[0]}|{negative})"
    if re.fullmatch(rf"((decimal )?(deg|rad)[a-z]*)?[ °º.,_]*{backward}[ °]*", remarks):
        return True
    words = _words(remarks)
    alone = words & {negative, negative[0]} and not words & {positive, positive[0]}
    if alone or re.search(rf"\+{backward}\b|\b{backward}\+", remarks):
        raise sheet.source.error(
            f"the name {quote(name)} leaves unclear which sign is {negative}. Remove its "
            f"brackets if {negative} is negative, or write ({negative}) if it is positive."
        )
    return False


def degrees(sheet: Sheet, name: str, role: str) -> Floats:
    """Read a column of angles as degrees north or east, whatever its name says they are."""
    if unit := _NOT_DEGREES.search(_remarks(name).casefold()):
        raise sheet.source.error(
            f"column {quote(name)} is in {quote(unit[0])}. Convert it to decimal degrees, "
            "and take that unit out of its name."
        )
    cells = sheet.columns[name]
    letters = "".join(word[0] for word in DIRECTIONS[role]).upper()
    angles = ungrouped(cells, letters)
    if _counts_backward(sheet, name, role):
        lettered = np.array([cell.upper().strip(letters) != cell.upper() for cell in cells])
        signed = (angles < 0) | (lettered & ~np.isnan(angles))
        if signed.any():
            row = int(signed.argmax())
            raise sheet.source.error(
                f"both {quote(cells[row])} and its column's name give a direction. Remove "
                "it from the name if the cells are right as they stand.",
                sheet.cite(name, row),
            )
        angles = -angles
    return np.degrees(angles) if _words(name) & {"rad", "radian", "radians"} else angles


def stated_count(name: str) -> str | None:
    """Return the unit that a name gives to counts of time, or a start other than 1970."""
    if start := re.search(r"since (?!.*(1970|epoch))[^)\]]+", name.casefold()):
        return start[0]
    for unit, spellings in _UNITS.items():
        if any(re.fullmatch(spellings, word) for word in _words(name)):
            return unit
    return None


def stated_zone(sheet: Sheet, name: str) -> datetime.tzinfo | None:
    """Return the zone in a name such as "Time (UTC+2)", or None if it leaves UTC."""
    remarks = _remarks(name)
    for word in re.findall(r"\w+/[\w/+-]+", remarks):
        if word in available_timezones():
            return ZoneInfo(word)
    if match := _OFFSET.search(name):
        offset = datetime.timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return datetime.timezone(offset if match[1] == "+" else -offset)
    if _OTHER_ZONE.search(remarks):
        raise sheet.source.error(
            f"the name {quote(name)} speaks of a time zone but does not settle it. Say "
            "which it is, as in timezone='America/Chicago'."
        )
    return None
