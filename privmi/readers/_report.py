"""How readers tell what they left out or assumed."""

import warnings
from dataclasses import dataclass

import pandas as pd

from privmi._core.result import Result
from privmi.readers._source import Source


class NoPositionsError(ValueError):
    r"""`read_traces` found no column of positions, so the file may be a plain table.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from privmi import read_table, read_traces
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "people.csv")
    ...     _ = path.write_text("age,sex\n31,F\n45,M")
    ...     try:
    ...         frame = read_traces(path)
    ...     except NoPositionsError:
    ...         frame = read_table(path)
    >>> list(frame)
    ['age', 'sex']
    """


class ReadWarning(UserWarning):
    """A reader left something out or made an assumption. The message is one line.

    Examples
    --------
    Make every such warning an error:

    >>> import warnings
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", ReadWarning)
    """


@dataclass(frozen=True, repr=False)
class ReadReport(Result):
    r"""The fixes that `read_traces` left out. ``str(report)`` says it in one line.

    Attributes
    ----------
    kept : int
        How many fixes were returned.
    counts : dict
        How many were left out for each reason; empty if none was.
    rows : DataFrame
        The cells of those left out, as text. The index gives the reason and the place in
        the file: a line, a workbook's row or a GeoJSON feature, counted from 1. With
        several files, it gives the file first.
    summary : str
        The file, the counts and the first place for each reason.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from privmi import read_traces
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "walk.csv")
    ...     _ = path.write_text("time,lat,lon\n2020-03-13 08:00,60.1,24.9\n,60.2,24.9")
    ...     traces, report = read_traces(path, return_report=True)
    >>> report.kept, report.counts
    (1, {'untimed': 1})
    """

    kept: int
    counts: dict[str, int]
    rows: pd.DataFrame
    summary: str

    def __str__(self) -> str:
        return self.summary


def summarize(kept: int, counts: dict[str, int], reasons: list[str]) -> str:
    """Say how many fixes were read, and how many were left out for which reasons."""
    fixes = "fix" if kept == 1 else "fixes"
    if not counts:
        return f"read {kept:,} {fixes} and left out none."
    return f"read {kept:,} {fixes} and left out {sum(counts.values()):,}: {'; '.join(reasons)}."


def warn_of_notes(source: Source) -> None:
    """Warn the caller of a public reader about each note."""
    for note in source.notes:
        warnings.warn(note, ReadWarning, stacklevel=3)
