"""Which columns of a file hold the id, trip, time, latitude and longitude."""

import re
from itertools import pairwise
from typing import Any

from privmi._core.checks import as_list
from privmi._core.column_names import AXES, NAMES, name_key, role_of, suggests_positions
from privmi.readers._headers import DIRECTIONS
from privmi.readers._report import NoPositionsError
from privmi.readers._sheet import Sheet
from privmi.readers._source import listing, quote

# What a column of hemispheres is called: "N/S", or the position's name and an ending.
_HEMISPHERES = {"lat": "(ns|northsouth)(indicator)?", "lon": "(ew|eastwest)(indicator)?"}
_ENDINGS = "ns|ew|ref|dir|direction|hem|hemi|hemisphere"
_CLOCK = re.compile(r"\d{1,2}(:\d\d|\.\d\d\.\d\d(?!\d))")


def _no_column(sheet: Sheet, role: str) -> str:
    """Write the message for a role that no column fills."""
    return sheet.source.message(
        f"found no {role} column among {listing(sheet.columns)}. Name it with "
        f"{role}='...', or check sep and header_line."
    )


def _only_one(sheet: Sheet, role: str, candidates: list[str]) -> list[str]:
    """Narrow candidates to one. The standard name wins, unless it numbers the rows."""
    standard = [name for name in candidates if name == role]
    standard = standard or [name for name in candidates if name_key(name) == role]
    if len(candidates) > 1 and len(standard) == 1:
        cells = sheet.columns[standard[0]]
        if role != "id" or len(set(cells)) < len(cells):
            return standard
    if len(candidates) > 1:
        keyword = "time" if role == "date" else role
        raise sheet.source.error(
            f"any of {listing(candidates)} could be the {role}. Pass one, as in "
            f"{keyword}={quote(candidates[-1])}."
        )
    return candidates


def _time_columns(sheet: Sheet, free: list[str]) -> list[str]:
    """Find one column of times, or else a date with any time of day beside it."""
    dates = [name for name in free if role_of(name) == "date"]
    times = _only_one(sheet, "time", [name for name in free if role_of(name) == "time"])
    if times:
        sample = [cell for cell in sheet.columns[times[0]][:1000] if cell]
        if 2 * sum(bool(_CLOCK.match(cell)) for cell in sample) <= len(sample):
            return times
    dates = _only_one(sheet, "date", dates)
    if dates and not times and not any(":" in c for c in sheet.columns[dates[0]][:1000]):
        sheet.source.note(
            f"found no time of day beside {quote(dates[0])}. Pass time=[{quote(dates[0])}, "
            f"'...'] to name its column, or time={quote(dates[0])} if there is none."
        )
    return dates + times


def _holds_hemispheres(sheet: Sheet, name: str, role: str) -> bool:
    """Tell whether most cells of a column name a hemisphere, such as N or south."""
    spellings = {text for word in DIRECTIONS[role] for text in (word, word[0])}
    cells = [cell.casefold() for cell in sheet.columns[name] if cell]
    return 2 * sum(cell in spellings for cell in cells) > len(cells)


def _named_hemispheres(sheet: Sheet, position: str, role: str) -> list[str]:
    """Find the column, such as "N/S" or "lat_ref", that gives a position its sign."""
    pattern = f"{re.escape(name_key(position))}({_ENDINGS})"
    # Where a file has a second position, a name such as "N/S" may belong to that one.
    if all(name == position or role_of(name) != role for name in sheet.columns):
        pattern += f"|{_HEMISPHERES[role]}|({NAMES[role].replace(' ', '|')})({_ENDINGS})"
    named = [name for name in sheet.columns if re.fullmatch(pattern, name_key(name))]
    return [name for name in named if _holds_hemispheres(sheet, name, role)][:1]


def _hemisphere_columns(sheet: Sheet, chosen: dict[str, list[str]]) -> dict[str, list[str]]:
    """Find hemispheres by their place, after both positions, or else by their names."""
    following = dict(pairwise(sheet.columns))
    after = {role: following.get(chosen[role][0], "") for role in AXES}
    if all(name and _holds_hemispheres(sheet, name, role) for role, name in after.items()):
        return {role: [name] for role, name in after.items()}
    return {role: _named_hemispheres(sheet, chosen[role][0], role) for role in AXES}


def choose_columns(sheet: Sheet, given: dict[str, Any]) -> dict[str, list[str]]:
    """Return the columns for each role.

    Most have none or one. Several may make up the time, and a column of hemispheres may
    follow the latitude or longitude.
    """
    chosen = {}
    for role, value in given.items():
        if value is not None:
            names = as_list(value) if role == "time" else [value]
            chosen[role] = [sheet.find(role, name) for name in names if name is not False]
    if not (AXES.keys() & chosen or suggests_positions(sheet.columns)):
        raise NoPositionsError(_no_column(sheet, "lat"))
    taken = [name for names in chosen.values() for name in names]
    if chosen.get("lat") and chosen["lat"] == chosen.get("lon"):
        raise ValueError(f"lat and lon must differ; both are {quote(given['lat'])}.")
    free = [name for name in sheet.columns if name not in taken]
    if "time" not in chosen:
        chosen["time"] = _time_columns(sheet, free)
    for role in ("id", "trip", "lat", "lon"):
        if role not in chosen:
            candidates = [name for name in free if role_of(name) == role]
            if not candidates and role in AXES:
                candidates = [name for name in free if name_key(name) == AXES[role]]
                for name in candidates:
                    sheet.source.note(
                        f"took {quote(name)} for {role}, in degrees. Pass "
                        f"{role}={quote(name)} to confirm that."
                    )
            chosen[role] = _only_one(sheet, role, candidates)
        if role in AXES and not chosen[role]:
            raise ValueError(_no_column(sheet, role))
    for role, names in _hemisphere_columns(sheet, chosen).items():
        chosen[role] = chosen[role] + names
    return chosen
