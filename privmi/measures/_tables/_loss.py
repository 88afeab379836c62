"""How much detail a generalized table has lost."""

from typing import Any

import numpy as np
import pandas as pd

from privmi._core.cells import Cell, read_cell
from privmi._core.checks import Columns, check_roles, has_columns
from privmi._core.domain import cell_losses, encode_identifier

__all__ = ["Cell", "read_cell"]  # these live in _core, and are public from here


def information_loss(
    original: pd.DataFrame,
    released: pd.DataFrame,
    *,
    quasi_identifiers: Columns,
    by_column: bool = False,
) -> Any:
    """Measure the normalized certainty penalty (NCP) of a generalized table.

    Each released cell costs the share of its column's original domain that it covers. An
    interval costs its width over the column's range. A set costs its size over the number
    of distinct values. A single value costs 0, and ``*`` costs 1. The NCP is the mean cost.

    Parameters
    ----------
    original : DataFrame
        The table before generalization.
    released : DataFrame
        The table after it, in any row order, with cells that `read_cell` understands. Rows
        that were left out cost 1, as suppressed rows do.
    quasi_identifiers : list of column names
        The columns to average over.
    by_column : bool, default False
        Return each column's loss, not their mean.

    Returns
    -------
    float or Series
        From 0 (nothing lost) to 1 (everything lost).

    Notes
    -----
    Where a column has missing entries, "missing" is one more value of its domain. Where it
    has none, a blank cell costs 1.

    The original column decides what the forms of other tools mean. Among numbers,
    ``20-29``, ``[20, 30)``, ``60+``, ``<20`` and ``476**`` are intervals. If all the numbers
    are whole, ``[20, 30)`` ends at 29. Among labels, ``476**`` is the set of those that
    begin with 476.

    References
    ----------
    Xu, J., Wang, W., Pei, J., Wang, X., Shi, B. and Fu, A. W.-C. (2006). Utility-based
    anonymization using local recoding. ACM SIGKDD International Conference on Knowledge
    Discovery and Data Mining, 785–790.

    Examples
    --------
    >>> original = pd.DataFrame({"age": [20, 30, 50, 60]})
    >>> released = pd.DataFrame({"age": ["[20..30]", "[20..30]", "50", "*"]})
    >>> information_loss(original, released, quasi_identifiers=["age"])
    0.375
    """
    names = check_roles("original", original, quasi_identifiers)
    has_columns("released", released, names)
    left_out = len(original) - len(released)
    if left_out < 0:
        raise ValueError(
            f"released has {len(released)} rows but original only {len(original)}; pass "
            "the original first, and all of it."
        )
    losses = []
    for name in names:
        counts = released[name].value_counts(dropna=False)
        counts = counts[counts > 0]
        column = encode_identifier(original[name])
        costs = cell_losses(name, column, counts.index.tolist())
        losses.append((costs @ counts.to_numpy(float) + left_out) / len(original))
    if by_column:
        return pd.Series(losses, index=names, name="loss")
    return float(np.mean(losses))
