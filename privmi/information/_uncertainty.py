"""Error bars and a test of independence for estimates of mutual information."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import stdtrit

from privmi._core.attributes import Attribute, Space
from privmi._core.checks import (
    Floats,
    Ints,
    Seed,
    check_confidence,
    whole_number,
)
from privmi._core.progress import progress_bar
from privmi._core.result import Result
from privmi.information._estimate import checked_neighbors, estimate, paired
from privmi.information._scaling import scaled
from privmi.information._warnings import at_ceiling, warn_of_copies

MAX_PARTS = 5  # smaller parts vary less than their size predicts, which narrows the bars
REPEATS = 3  # how often the rows are split into each number of parts
MIN_ROWS_PER_PART = 20


@dataclass(frozen=True, repr=False)
class Interval(Result):
    """An estimate with error bars, in nats, as `information_interval` returns it.

    Attributes
    ----------
    value, standard_error, low, high : float
        The estimate, its standard error, and the interval. They ignore bias.
    drift : float
        How much the estimate gained from about a quarter of the rows to all of them.
    drifting : bool
        Whether the drift exceeds two standard errors. The estimate then still depends on N,
        and the interval is likely to miss the truth.
    at_ceiling : bool
        Whether the estimate is about as large as N and k allow; see `CeilingWarning`.

    Examples
    --------
    >>> result = information_interval(range(200), range(200), rng=0)
    >>> result.drifting, result.at_ceiling
    (True, True)
    """

    value: float
    standard_error: float
    low: float
    high: float
    drift: float
    drifting: bool
    at_ceiling: bool


@dataclass(frozen=True, repr=False)
class IndependenceTest(Result):
    """The outcome of `independence_test`.

    Attributes
    ----------
    value : float
        The estimated mutual information, in nats.
    p_value : float
        The share of arrangements, the real one included, that score at least as high.
    null : ndarray
        The estimate after each shuffle.

    Examples
    --------
    >>> independence_test(range(50), range(50), n_permutations=19, rng=0).null.shape
    (19,)
    """

    value: float
    p_value: float
    null: Floats = field(compare=False)


def _block_of_each_row(n: int, block: int) -> Ints:
    """Cut the rows into runs of `block` rows, or slightly more, leaving none over."""
    n_blocks = n // whole_number("block", block)
    if n_blocks < 2:
        raise ValueError(
            f"block={block} cuts {n} rows into {n_blocks} block(s), but at least 2 are "
            "needed. Use shorter blocks or more rows."
        )
    return np.arange(n) * n_blocks // n


def _shuffled(blocks: Ints, rng: np.random.Generator) -> Ints:
    """Give the blocks new numbers at random, and return each row's new block number."""
    n_blocks = blocks[-1] + 1
    return rng.permutation(n_blocks)[blocks]


def _estimate_on(attributes: Sequence[Attribute], rows: Any, k: int) -> float:
    """Estimate the information from a part of the rows."""
    axes = [scaled(attribute.take(rows)) for attribute in attributes]
    return estimate(axes, k, part_of=len(attributes[0]))


def information_interval(
    x: Any,
    y: Any,
    *,
    x_space: Space = None,
    y_space: Space = None,
    n_neighbors: int | None = None,
    confidence: float = 0.95,
    block: int = 1,
    rng: Seed = None,
) -> Interval:
    """Estimate mutual information with error bars, in the robust convention.

    The rows are split at random into 2, 3, 4 and 5 disjoint parts, three times each, and
    the spread of the parts' estimates is scaled to the whole, after Holmes and Nemenman
    (2019). The bootstrap would be wrong: the rows it repeats look like dependence.

    Parameters
    ----------
    x, y, x_space, y_space, n_neighbors
        As in `mutual_information`. At least 40 rows are needed.
    confidence : float, default 0.95
        How often the interval should cover the estimator's own mean, which is the truth
        only when the estimator is unbiased.
    block : int, default 1
        Keep runs of this many consecutive rows together. For a trace in time order, make
        it several times as long as the trace's memory.
    rng : int or Generator, optional
        Randomness for the splits. The estimate itself does not depend on it.

    Returns
    -------
    Interval
        The estimate, its interval, and flags for drift and for the ceiling.

    References
    ----------
    Holmes and Nemenman (2019). Estimation of mutual information for real-valued data with
    error bars and controlled bias. Physical Review E 100.

    Examples
    --------
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 300))
    >>> result = information_interval(x, 0.6 * x + 0.8 * noise, rng=0)
    >>> result.low < 0.223 < result.high
    True
    """
    attributes = paired(x=(x, x_space), y=(y, y_space))
    n = len(attributes[0])
    k = checked_neighbors(n, n_neighbors)
    check_confidence(confidence)
    blocks = _block_of_each_row(n, block)
    n_blocks = blocks[-1] + 1
    smallest_part = max(MIN_ROWS_PER_PART, 2 * k + 2)
    if n < 2 * smallest_part:
        raise ValueError(
            f"Error bars need at least {2 * smallest_part} rows, but there are {n}."
        )
    warn_of_copies(attributes)

    rng = np.random.default_rng(rng)
    most_parts = min(MAX_PARTS, n // smallest_part, n_blocks)
    part_counts = np.arange(2, most_parts + 1).repeat(REPEATS)
    splits = []  # for each split, the estimates of its parts
    for n_parts in progress_bar(part_counts, "Splitting"):
        part = _shuffled(blocks, rng) % n_parts
        splits.append([_estimate_on(attributes, part == i, k) for i in range(n_parts)])

    # One part in m has 1/m of the rows, and so about m times the variance of the whole.
    variances = [np.var(split, ddof=1) / len(split) for split in splits]
    error = float(np.sqrt(np.average(variances, weights=part_counts - 1)))
    # Repeats reuse the same rows, so they steady the error but add no degrees of freedom.
    degrees_of_freedom = min((part_counts - 1).sum() // REPEATS, n_blocks - 1)
    margin = float(stdtrit(degrees_of_freedom, (1 + confidence) / 2)) * error

    value = _estimate_on(attributes, slice(None), k)
    finest_splits = splits[-3 * REPEATS :]  # into 3, 4 and 5 parts, given enough rows
    drift = value - float(np.mean([np.mean(split) for split in finest_splits]))
    return Interval(
        value=value,
        standard_error=error,
        low=value - margin,
        high=value + margin,
        drift=drift,
        drifting=abs(drift) > 2 * error,
        at_ceiling=at_ceiling(value, n, k),
    )


def independence_test(
    x: Any,
    y: Any,
    *,
    x_space: Space = None,
    y_space: Space = None,
    n_neighbors: int | None = None,
    n_permutations: int = 199,
    block: int = 1,
    rng: Seed = None,
) -> IndependenceTest:
    """Test whether `x` and `y` share more information than shuffled copies do.

    Parameters
    ----------
    x, y, x_space, y_space, n_neighbors
        As in `mutual_information`.
    n_permutations : int, default 199
        How many shuffles to try. The p-value is at least 1 / (n_permutations + 1).
    block : int, default 1
        Shuffle runs of this many consecutive rows. Shuffling single rows is exact for
        independent rows, but finds dependence between any two smooth traces. For those,
        make the runs many times as long as the traces' memory.
    rng : int or Generator, optional
        Randomness for the shuffles.

    Returns
    -------
    IndependenceTest
        The estimate, the p-value and the shuffled estimates.

    References
    ----------
    Kraskov, Stögbauer and Grassberger (2004). Estimating mutual information. Physical
    Review E 69.

    Examples
    --------
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 100))
    >>> independence_test(x, x**2 + noise / 4, n_permutations=99, rng=0).p_value
    0.01
    """
    attributes = paired(x=(x, x_space), y=(y, y_space))
    n = len(attributes[0])
    k = checked_neighbors(n, n_neighbors)
    blocks = _block_of_each_row(n, block)
    null = np.empty(whole_number("n_permutations", n_permutations))
    warn_of_copies(attributes)

    rng = np.random.default_rng(rng)
    x_axis = scaled(attributes[0])
    y_axis = scaled(attributes[1])
    for i in progress_bar(range(n_permutations), "Shuffling"):
        rows = np.argsort(_shuffled(blocks, rng), kind="stable")
        shuffled_y = replace(y_axis, attribute=y_axis.attribute.take(rows))
        null[i] = estimate([x_axis, shuffled_y], k)

    value = estimate([x_axis, y_axis], k)
    n_as_high = np.count_nonzero(null >= value - 1e-12)
    p_value = float((1 + n_as_high) / (1 + n_permutations))
    return IndependenceTest(value, p_value, null)
