"""Entropy and information gain of a table's columns, by counting, in bits."""

import math

import numpy as np
import pandas as pd

from privmi._core.checks import Columns, Ints, nats_per_unit
from privmi._core.codes import number_classes, value_codes


def _entropy(codes: Ints) -> float:
    """Return the sum of p log2(1 / p) over the shares p of the codes."""
    # Sorted counts make the sum, and so any tie, independent of the order of the rows.
    counts = np.sort(np.bincount(codes))
    return float(counts @ np.log2(len(codes) / counts) / len(codes))


def _gain(attribute: Ints, target: Ints) -> float:
    """Return the bits of the target's entropy that knowing the attribute removes."""
    before = _entropy(target)
    after = _entropy(number_classes([attribute, target])) - _entropy(attribute)
    return float(np.clip(before - after, 0, before))


def _in_base(bits: float, base: float) -> float:
    """Convert bits to the unit of another base."""
    return bits * (math.log(2) / nats_per_unit(base))


def entropy(frame: pd.DataFrame, attribute: Columns, *, base: float = 2) -> float:
    """Measure how uncertain a column's value is, by default in bits.

    Every distinct value is a category, numbers included.

    Parameters
    ----------
    frame : DataFrame
        The table. The columns used must have no missing values.
    attribute : str or list of str
        A column, or several columns to be taken together.
    base : float, default 2
        The base of the logarithm: 2 gives bits, and ``math.e`` gives nats.

    Returns
    -------
    float
        From 0, for a constant column, to the logarithm of the number of distinct values.

    References
    ----------
    Cover and Thomas (2006). Elements of Information Theory, second edition, chapter 2.

    Examples
    --------
    >>> entropy(pd.DataFrame({"suit": ["club", "heart", "spade", "diamond"]}), "suit")
    2.0
    """
    return _in_base(_entropy(value_codes(frame, attribute)), base)


def conditional_entropy(
    frame: pd.DataFrame, target: Columns, *, given: Columns, base: float = 2
) -> float:
    """Measure the uncertainty left in `target` once `given` is known, by default in bits.

    Parameters
    ----------
    frame : DataFrame
        The table. The columns used must have no missing values.
    target, given : str or list of str
        The column to guess, and the column or columns that are known.
    base : float, default 2
        The base of the logarithm: 2 gives bits, and ``math.e`` gives nats.

    Returns
    -------
    float
        The entropy of `target` within each group of `given`, weighted by group size.

    References
    ----------
    Cover and Thomas (2006). Elements of Information Theory, second edition, chapter 2.

    Examples
    --------
    >>> cards = pd.DataFrame({"suit": list("CSHD"), "color": list("bbrr")})
    >>> conditional_entropy(cards, "suit", given="color")
    1.0
    """
    unknown = value_codes(frame, target)
    known = value_codes(frame, given)
    return _in_base(_entropy(unknown) - _gain(known, unknown), base)


def information_gain(
    frame: pd.DataFrame, attribute: Columns, target: Columns, *, base: float = 2
) -> float:
    """Measure how much `attribute` tells about `target`, by default in bits.

    This is the mutual information of the two columns' counts. Every distinct value is a
    category, so a column with many values scores high by chance alone: bin numbers first
    with `mdl_discretize`, and compare with the gain for a shuffled target.

    Parameters
    ----------
    frame : DataFrame
        The table. The columns used must have no missing values.
    attribute, target : str or list of str
        The column or columns that are known, and the column to guess.
    base : float, default 2
        The base of the logarithm: 2 gives bits, and ``math.e`` gives nats.

    Returns
    -------
    float
        The entropy of `target`, less its conditional entropy given `attribute`.

    References
    ----------
    Quinlan (1986). Induction of Decision Trees. Machine Learning 1.

    Examples
    --------
    >>> from privmi.datasets import patients
    >>> round(information_gain(patients(), "build", "breathing"), 6)
    0.013315
    """
    known = value_codes(frame, attribute)
    unknown = value_codes(frame, target)
    return _in_base(_gain(known, unknown), base)


def gain_ratio(frame: pd.DataFrame, attribute: Columns, target: Columns) -> float:
    """Divide the information gain by the attribute's own entropy (Quinlan, 1986).

    The division penalizes attributes with many values, but does not remove their bias.

    Parameters
    ----------
    frame : DataFrame
        The table. The columns used must have no missing values.
    attribute, target : str or list of str
        The column or columns that are known, and the column to guess.

    Returns
    -------
    float
        From 0 to 1, with no unit. A constant attribute tells nothing, and scores 0.

    References
    ----------
    Quinlan (1986). Induction of Decision Trees. Machine Learning 1.

    Examples
    --------
    >>> cards = pd.DataFrame({"suit": list("CSHD"), "color": list("bbrr")})
    >>> gain_ratio(cards, "suit", "color")
    0.5
    """
    known = value_codes(frame, attribute)
    unknown = value_codes(frame, target)
    if _entropy(known) == 0:
        return 0.0
    return min(1.0, _gain(known, unknown) / _entropy(known))
