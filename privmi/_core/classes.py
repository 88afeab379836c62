"""Count the values in each class of a table's rows, without a dense table of counts."""

from typing import NamedTuple

import numpy as np

from privmi._core.checks import Ints, Mask


class Tally(NamedTuple):
    """One entry for each (class, code) pair that occurs, in sorted order."""

    owner: Ints  # the class
    code: Ints  # the value
    rows: Ints  # how many rows of that class have that value


def tally(classes: Ints, codes: Ints) -> Tally:
    """Count the rows of each (class, code) pair, in memory proportional to the rows."""
    n_codes = int(codes.max(initial=0)) + 1
    keys = classes * n_codes + codes
    if keys.max(initial=0) > 2 * len(keys):  # too many for a table with a place for each
        pairs, rows = np.unique(keys, return_counts=True)
    else:
        counts = np.bincount(keys)
        pairs = np.flatnonzero(counts)
        rows = counts[pairs]
    return Tally(owner=pairs // n_codes, code=pairs % n_codes, rows=rows)


def begins_run(numbers: np.ndarray) -> Mask:
    """Mark the first of each run of equal numbers, none of which is negative."""
    return np.diff(numbers, prepend=-1) != 0


def ends_run(numbers: np.ndarray) -> Mask:
    """Mark the last of each run of equal numbers, none of which is negative."""
    return np.diff(numbers, append=-1) != 0


def starts(owner: Ints) -> Ints:
    """Return where each run of equal numbers starts."""
    return np.flatnonzero(begins_run(owner))


def running_total(owner: Ints, amounts: Ints) -> Ints:
    """Return cumulative sums that start afresh with each run of `owner`.

    Examples
    --------
    >>> running_total(np.array([0, 0, 1, 1]), np.array([1, 2, 3, 4]))
    array([1, 3, 3, 7])
    """
    total = amounts.cumsum()
    first = starts(owner)
    before_run = total[first] - amounts[first]
    run_lengths = np.diff(first, append=len(owner))
    return total - np.repeat(before_run, run_lengths)


def commonest_count(counts: Tally, n_classes: int) -> Ints:
    """Return how many rows of each class hold its commonest value."""
    highest = np.zeros(n_classes, dtype=np.int64)
    np.maximum.at(highest, counts.owner, counts.rows)
    return highest


def commonest_code(counts: Tally, n_classes: int) -> Ints:
    """Return each class's commonest code: the lowest of a tie, or -1 if it has no rows."""
    is_top = counts.rows == commonest_count(counts, n_classes)[counts.owner]
    owners = counts.owner[is_top]
    is_lowest = begins_run(owners)
    codes = np.full(n_classes, -1)
    codes[owners[is_lowest]] = counts.code[is_top][is_lowest]
    return codes
