"""Find pairs of columns in which one column nearly determines the other."""

from collections.abc import Hashable
from itertools import permutations

import numpy as np
import pandas as pd

from privmi._core.checks import has_columns, one_of, whole_number
from privmi._core.classes import commonest_count, tally
from privmi._core.codes import value_codes
from privmi.information import gain_ratio, information_gain, quantile_bins

Pair = tuple[Hashable, Hashable]


def _g3(codes: pd.DataFrame, left: Hashable, right: Hashable) -> float:
    """Return the share of rows that lack the commonest right value for their left value."""
    counts = tally(codes[left].to_numpy(), codes[right].to_numpy())
    n_agreeing = commonest_count(counts, codes[left].max() + 1).sum()
    return float(1 - n_agreeing / len(codes))


def _pairs_by_gain(
    codes: pd.DataFrame, target: Hashable, n_pairs: int, by: str
) -> list[Pair]:
    """Choose each left column by its gain about the target, and each right by the left."""
    score = information_gain if by == "gain" else gain_ratio
    unused = [name for name in codes.columns if name != target]

    def take_best(about: Hashable) -> Hashable:
        best = max(unused, key=lambda name: round(score(codes, name, about), 12))
        unused.remove(best)
        return best

    pairs = []
    for _ in range(n_pairs):
        left = take_best(target)
        right = take_best(left)
        pairs.append((left, right))
    return pairs


def _pairs_by_g3(codes: pd.DataFrame, target: Hashable, n_pairs: int) -> list[Pair]:
    """Take the pairs with the lowest relative g3, skipping any that reuses a column."""

    def relative_g3(pair: Pair) -> float:
        blind_error = 1 - np.bincount(codes[pair[1]]).max() / len(codes)
        return round(_g3(codes, *pair) / blind_error, 12) if blind_error else np.inf

    pairs: list[Pair] = []
    for pair in sorted(permutations(codes.columns.drop([target]), 2), key=relative_g3):
        if all(set(pair).isdisjoint(taken) for taken in pairs):
            pairs.append((pair[0], pair[1]))
    return pairs[:n_pairs]


def find_dependencies(
    frame: pd.DataFrame, *, target: Hashable, n_pairs: int = 2, by: str = "gain"
) -> pd.DataFrame:
    """Pair up columns, left and right, so that the left tells much about the right.

    No column is used twice, and `target` is in no pair. Numeric columns are first cut into
    quintiles. Drop identifiers beforehand: a name determines every other column.

    Parameters
    ----------
    frame : DataFrame
        The table, with no missing values.
    target : str
        The column of classes that analysts want to predict.
    n_pairs : int, default 2
        How many pairs to find.
    by : {"gain", "gain_ratio", "g3"}, default "gain"
        ``"gain"`` is Assumption 1 of Deepika et al. (2019): the left column has the most
        gain about `target`, and the right column the most gain about the left.
        ``"gain_ratio"`` does the same with the gain ratio. ``"g3"`` takes the pairs with
        the lowest g3, relative to the error of always guessing the commonest right value.
        Ties go to the earlier column.

    Returns
    -------
    DataFrame
        One row a pair, indexed by ``left`` and ``right``. ``gain`` is their information
        gain in bits. ``g3`` is the least share of rows to delete for the left to determine
        the right exactly.

    References
    ----------
    Deepika, Divya, Yamini and Sobiya (2019). Privacy Preservation using (L, D) Inference
    Model Based on Dependency Identification Information Gain. International Journal of
    Engineering and Advanced Technology 8.

    Kivinen and Mannila (1995). Approximate Inference of Functional Dependencies from
    Relations. Theoretical Computer Science 149.

    Examples
    --------
    >>> from privmi.datasets import adult
    >>> find_dependencies(adult(), target="income", n_pairs=1).round(3)
                                  gain     g3
    left         right
    relationship marital-status  1.047  0.197
    """
    one_of("by", by, ["gain", "gain_ratio", "g3"])
    has_columns("frame", frame, [target])
    if frame.shape[1] <= 2 * whole_number("n_pairs", n_pairs):
        raise ValueError(
            f"n_pairs={n_pairs} needs {2 * n_pairs} columns besides the target; frame has "
            f"{frame.shape[1] - 1}. Ask for fewer pairs."
        )
    binned = quantile_bins(frame.drop(columns=[target]))
    binned[target] = frame[target].array
    codes = pd.DataFrame({name: value_codes(binned, name) for name in binned.columns})

    if by == "g3":
        pairs = _pairs_by_g3(codes, target, n_pairs)
    else:
        pairs = _pairs_by_gain(codes, target, n_pairs, by)
    return pd.DataFrame(
        [(information_gain(codes, *pair), _g3(codes, *pair)) for pair in pairs],
        index=pd.MultiIndex.from_tuples(pairs, names=["left", "right"]),
        columns=["gain", "g3"],
    )
