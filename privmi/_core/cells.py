"""The text of generalized cells: the only code that writes it or reads it back."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from privmi._core.result import Result

SUPPRESSED = "*"
OR_MISSING = " or missing"

# The forms that we write: [20..29] and {Cuba|Haiti}.
_OUR_FORM = re.compile(
    rf"(?:\[(?P<low>[^\]]+?)\.\.(?P<high>[^\]]+)\]|\{{(?P<members>.*)\}})"
    rf"(?P<missing>{OR_MISSING})?",
    re.DOTALL,
)
_MEMBER = re.compile(r"((?:\\.|[^|\\])*)\|", re.DOTALL)

# The forms that other tools write.
_NUMBER = r"\s*(-?(?:\d+(?:\.\d+)?(?:e[-+]?\d+)?|inf))\s*"
_DASHED = re.compile(rf"{_NUMBER}[-–]{_NUMBER}")  # 20-29
_BRACKETED = re.compile(rf"([\[\](]){_NUMBER}[-–,;]{_NUMBER}([\[\])])")  # [20, 30)
_COMPARED = re.compile(rf"(<=?|≤|>=?|≥){_NUMBER}")  # <20
_AND_OVER = re.compile(rf"{_NUMBER}\+")  # 60+
_MASKED = re.compile(r"([^*]*)\*+")  # 476**

# A looser test, for readers of files: text that may be any of these, even if ill formed.
GENERALIZED = re.compile(
    _OUR_FORM.pattern + r"|.*\*.*|[\[({].*[,;|].*[\])}]|[<>≤≥].*|.*\d ?(?:[-–] ?-?\d.*|\+)"
)

# Text that CSV readers commonly take for a missing value.
_LOOKS_MISSING = {"", "na", "n/a", "#n/a", "#na", "<na>", "nan", "-nan", "null", "none"}


def is_scale(values: pd.Index) -> bool:
    """Tell whether values are numbers or times, whose groups are written as intervals."""
    return values.dtype.kind in "iufM"


def on_scale(value: Any) -> Any:
    """Turn a date into a Timestamp and a Decimal into a float, which `is_scale` knows."""
    if isinstance(value, date):
        return pd.Timestamp(value)
    return float(value) if isinstance(value, Decimal) else value


def as_text(value: Any) -> str:
    """Write one value with all its digits, and no needless ones."""
    if isinstance(value, float | np.floating):
        number = float(value) + 0.0  # adding zero turns -0.0 into 0.0
        return repr(number).removesuffix(".0")
    if isinstance(value, pd.Timestamp):
        return value.isoformat().removesuffix("T00:00:00")
    return str(value)


def _could_be_misread(text: str) -> bool:
    """Tell whether a plain value looks like a generalized cell, or a missing one."""
    if text == SUPPRESSED or text.lower() in _LOOKS_MISSING:
        return True
    return _OUR_FORM.fullmatch(text) is not None


def write_set(members: Iterable[Any], missing: bool = False) -> str | None:
    """Write a cell that stands for any of `members`; with none, the cell is missing."""
    texts = sorted({as_text(member) for member in members})
    if not texts:
        return None
    if len(texts) == 1 and not missing and not _could_be_misread(texts[0]):
        return texts[0]
    escaped = [text.replace("\\", "\\\\").replace("|", "\\|") for text in texts]
    cell = "{" + "|".join(escaped) + "}"
    return cell + OR_MISSING if missing else cell


def write_interval(low: Any, high: Any, missing: bool = False) -> str:
    """Write a cell that stands for anything from `low` to `high`, both included."""
    if low == high and not missing:
        return as_text(low)
    cell = f"[{as_text(low)}..{as_text(high)}]"
    return cell + OR_MISSING if missing else cell


def _read_end(text: str) -> Any:
    """Read one end of an interval as an integer, or else a float, or else a time."""
    for parse in (int, float):
        try:
            return parse(text)
        except ValueError:
            continue
    return pd.to_datetime(text, format="ISO8601")


class _WrittenInterval(NamedTuple):
    """The ends of an interval as text. An open end is not part of the interval."""

    low: str = "-inf"
    high: str = "inf"
    low_is_open: bool = False
    high_is_open: bool = False


def _match_interval(text: str) -> _WrittenInterval | None:
    """Find the ends of an interval in any of the forms that other tools write."""
    if match := _DASHED.fullmatch(text):
        return _WrittenInterval(low=match[1], high=match[2])
    if match := _BRACKETED.fullmatch(text):
        opening, low, high, closing = match.groups()
        return _WrittenInterval(low, high, opening != "[", closing != "]")
    if match := _AND_OVER.fullmatch(text):
        return _WrittenInterval(low=match[1])
    if match := _COMPARED.fullmatch(text):
        sign, number = match.groups()
        if sign in ("<", "<=", "≤"):
            return _WrittenInterval(high=number, high_is_open=sign == "<")
        return _WrittenInterval(low=number, low_is_open=sign == ">")
    prefix = masked_prefix(text)
    if prefix and prefix.isdecimal():
        return _WrittenInterval(low=text.replace("*", "0"), high=text.replace("*", "9"))
    return None


def number_range(text: str, *, whole_numbers: bool = False) -> tuple[Any, Any] | None:
    """Return the least and the greatest number in another tool's interval, if it is one.

    Among whole numbers, ``[20, 30)`` ends at 29. Otherwise it ends at the last float
    below 30.
    """
    interval = _match_interval(text)
    if interval is None:
        return None
    low = _read_end(interval.low)
    high = _read_end(interval.high)
    if interval.low_is_open and math.isfinite(low):
        low = math.floor(low) + 1 if whole_numbers else math.nextafter(low, math.inf)
    if interval.high_is_open and math.isfinite(high):
        high = math.ceil(high) - 1 if whole_numbers else math.nextafter(high, -math.inf)
    return (low, high) if low <= high else None


def masked_prefix(text: str) -> str | None:
    """Return what a mask such as ``476**`` leaves visible, or None if it is no mask."""
    match = _MASKED.fullmatch(text)
    return match[1] if match else None


def _stands_for(text: str, value: Any) -> bool:
    """Tell whether `text` is an interval or a mask, by another tool, that covers `value`."""
    prefix = masked_prefix(text)
    if prefix == "":
        return text != SUPPRESSED  # as a member, one star is the plain value {*}
    if isinstance(value, Real):
        ends = number_range(text)
        return ends is not None and bool(ends[0] <= value <= ends[1])
    return prefix is not None and as_text(value).startswith(prefix)


@dataclass(frozen=True, repr=False)
class Cell(Result):
    """What a released cell stands for. ``value in cell`` tells whether a value fits it.

    Attributes
    ----------
    members : tuple of str
        The text of a plain value, or of each value in a set. Otherwise empty.
    low, high : number, Timestamp or None
        The ends of an interval.
    missing : bool
        Whether the true value may be missing.
    suppressed : bool
        Whether it may be anything at all.

    Examples
    --------
    >>> 29 in read_cell("[20..29]"), "Peru" in read_cell("{Cuba|Haiti}")
    (True, False)
    """

    members: tuple[str, ...] = ()
    low: Any = None
    high: Any = None
    missing: bool = False
    suppressed: bool = False

    def __contains__(self, value: Any) -> bool:
        """Tell whether the cell can stand for `value`."""
        if self.suppressed:
            return True
        if pd.isna(value):
            return self.missing
        if self.low is not None:
            return bool(self.low <= on_scale(value) <= self.high)
        if as_text(value) in self.members or as_text(on_scale(value)) in self.members:
            return True
        return len(self.members) == 1 and _stands_for(self.members[0], on_scale(value))


def _read_members(text: str) -> tuple[str, ...]:
    """Split the inside of a set at its bars, and remove the escaping backslashes."""
    escaped = _MEMBER.findall(text + "|")
    return tuple(re.sub(r"\\(.)", r"\1", member, flags=re.DOTALL) for member in escaped)


def read_cell(cell: Any) -> Cell:
    r"""Read one cell of a generalized table.

    `mondrian` and `generalize` write cells as plain text, which a CSV file keeps:

    - ``39`` or ``Peru`` is one value, and an empty cell is a missing one.
    - ``[20..29]`` is an interval of numbers or ISO 8601 times, with both ends included.
    - ``{Cuba|Haiti}`` is a set. Within a value, ``|`` and ``\`` follow a backslash.
    - ``[20..29] or missing`` and ``{Cuba} or missing`` also cover a missing value.
    - ``*`` is suppressed: it could be anything.

    A value that would be mistaken for one of these is written as a set of one, such as
    ``{*}`` or ``{NA}``.

    Other tools write ``20-29``, ``[20, 30)``, ``60+``, ``<20`` and ``476**``. Such text can
    also be a plain label, so it stays in `members`, and the value decides what it means:
    both the label ``"20-29"`` and the number 25 are in the cell ``20-29``. A comma makes an
    interval only inside brackets, since ``1,75`` is one number in many countries.

    Parameters
    ----------
    cell : str or scalar
        The cell, as released or as read from a file.

    Returns
    -------
    Cell
        The values that it stands for.

    Examples
    --------
    >>> cell = read_cell("[-1.5..4] or missing")
    >>> cell.low, cell.high, cell.missing
    (-1.5, 4, True)
    >>> read_cell("{Cuba|Haiti}").members
    ('Cuba', 'Haiti')
    >>> 25 in read_cell("[20, 30)"), 30 in read_cell("[20, 30)")
    (True, False)
    """
    if not pd.api.types.is_scalar(cell):
        raise ValueError(f"cell must be one value, such as '[20..29]'; got {cell!r}.")
    if pd.isna(cell) or cell == "":
        return Cell(missing=True)
    text = as_text(cell)
    if text == SUPPRESSED:
        return Cell(suppressed=True)
    form = _OUR_FORM.fullmatch(text)
    if form is None:
        return Cell(members=(text,))
    missing = bool(form["missing"])
    if form["members"] is not None:
        return Cell(members=_read_members(form["members"]), missing=missing)
    try:
        low = _read_end(form["low"])
        high = _read_end(form["high"])
        if low <= high:
            return Cell(low=low, high=high, missing=missing)
    except (TypeError, ValueError):
        pass
    raise ValueError(
        f"cell {text!r} is not an interval; write two numbers or times, the lower first."
    )
