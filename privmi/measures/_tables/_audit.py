"""Audit a table for k-anonymity, l-diversity and t-closeness."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from privmi._core.checks import Columns, Ints, Mask, check_roles, whole_number
from privmi._core.classes import Tally, commonest_code
from privmi._core.codes import Coded, encode, number_classes, one_row_each
from privmi._core.disclosure import (
    Sensitive,
    breaches,
    check_limits,
    closeness,
    diversity,
    read_sensitive,
    recursive_ratio,
    sensitive_names,
)
from privmi._core.hierarchies import Hierarchy
from privmi._core.result import Result

KINDS_OF_L = ("l", "probabilistic_l", "entropy_l")
LIMITS = ["k", *KINDS_OF_L, "recursive", "t"]


@dataclass(frozen=True, repr=False, eq=False)
class Audit(Result):
    """What `audit` found. Each of k, l and t is that of the worst class.

    With several sensitive columns, each l and t is that of the worst column. With none,
    every l and t is None.

    Attributes
    ----------
    k : int
        The fewest rows in a class.
    l : int
        The fewest distinct sensitive values in a class.
    probabilistic_l : float
        One over the largest share that one value has in a class.
    entropy_l : float
        Two to the power of the lowest entropy of a class, in bits.
    t : float
        The largest `emd` between a class and the whole table.
    unique_rows : int
        Rows that are alone in their class.
    suppressed_rows : int
        Rows with ``*`` for every quasi-identifier.
    missing_sensitive : int
        Rows with a sensitive value that is missing or ``*``, not counting suppressed rows.
    classes : DataFrame
        One row a class, indexed by the quasi-identifiers: its ``size``, each kind of l,
        its ``t``, and its ``commonest`` sensitive value. With several sensitive columns,
        that value is from the column that is easiest to guess, which ``commonest_in`` names.

    Examples
    --------
    >>> ward = pd.DataFrame({"age": [20, 20, 30, 30], "ill": ["flu", "flu", "flu", "gout"]})
    >>> audit(ward, quasi_identifiers=["age"], sensitive="ill").classes[["size", "l", "t"]]
         size  l     t
    age
    20      2  1  0.25
    30      2  2  0.25
    """

    k: int
    l: int | None  # noqa: E741
    probabilistic_l: float | None
    entropy_l: float | None
    t: float | None
    unique_rows: int
    suppressed_rows: int
    missing_sensitive: int
    classes: pd.DataFrame
    _class_of_row: pd.Series = field(repr=False)  # -1 for a suppressed row
    _counts: list[Tally] = field(repr=False)  # one for each sensitive column
    _sensitive: list[Sensitive] = field(repr=False)

    def recursive_c(self, l: int) -> float:  # noqa: E741
        """Return the number that c must exceed for recursive (c, l)-diversity.

        With a class's counts sorted from the largest, r1 ≥ r2 ≥ …, the class is diverse
        if r1 < c × (the sum of the counts from the l-th on).

        Parameters
        ----------
        l : int
            Where the sum starts.

        Returns
        -------
        float
            Infinite if some class has fewer than `l` values.

        Examples
        --------
        >>> ward = pd.DataFrame({"age": 20, "ill": ["flu"] * 3 + ["gout", "mumps"]})
        >>> audit(ward, quasi_identifiers=["age"], sensitive="ill").recursive_c(2)
        1.5
        """
        if not self._counts:
            raise ValueError("recursive_c needs a column; audit again with sensitive=.")
        rank = whole_number("l", l)
        ratios = [recursive_ratio(c, len(self.classes), rank) for c in self._counts]
        return float(np.max(ratios))

    def _breaches(self, limits: dict[str, Any]) -> pd.DataFrame:
        """Tell which limits (the columns) each class (the rows) breaks."""
        in_order = {name: limits.get(name) for name in LIMITS}
        given = check_limits(self._sensitive or None, **in_order)
        if not given or any(name not in LIMITS for name in limits):
            raise ValueError(f"Give one or more of the limits {LIMITS}; got {limits}.")
        sizes = self.classes["size"].to_numpy()
        if not self._sensitive:
            return pd.DataFrame(breaches(given, sizes, None, None))
        broken = pd.DataFrame(False, index=range(len(sizes)), columns=list(given))
        for counts, sensitive in zip(self._counts, self._sensitive, strict=True):
            broken |= pd.DataFrame(breaches(given, sizes, counts, sensitive))
        return broken

    def offending(self, **limits: Any) -> pd.DataFrame:
        """List the classes that break any of the limits.

        Parameters
        ----------
        **limits
            Any of ``k``, ``l``, ``probabilistic_l`` and ``entropy_l`` (the least allowed),
            ``t`` (the most allowed) and ``recursive`` (a pair: c, l).

        Returns
        -------
        DataFrame
            Rows of `classes`, with a column ``breaks`` that names the limits broken. It is
            empty if the table passes.

        Examples
        --------
        >>> ward = pd.DataFrame({"age": [20, 20, 30], "ill": ["flu", "gout", "flu"]})
        >>> report = audit(ward, quasi_identifiers=["age"], sensitive="ill")
        >>> report.offending(k=2, l=2)["breaks"].to_dict()
        {30: 'k, l'}
        """
        broken = self._breaches(limits)
        flags = broken.to_numpy()
        failed = flags.any(axis=1)
        names = broken.columns.to_numpy()
        breaks = [", ".join(names[row]) for row in flags[failed]]
        return self.classes[failed].assign(breaks=breaks)

    def rows_at_risk(self, **limits: Any) -> pd.Series:
        """Mark the rows whose class breaks any of the limits.

        Parameters
        ----------
        **limits
            As in `offending`.

        Returns
        -------
        Series of bool
            One entry for each row of the audited table, with its order and index.

        Examples
        --------
        >>> ward = pd.DataFrame({"age": [20, 30, 20]})
        >>> audit(ward, quasi_identifiers=["age"]).rows_at_risk(k=2).tolist()
        [False, True, False]
        """
        failed = np.flatnonzero(self._breaches(limits).any(axis=1))
        return self._class_of_row.isin(failed).rename("at_risk")


def _suppressed(columns: list[Coded]) -> Mask:
    """Mark the rows that have ``*`` in every column."""
    suppressed = np.ones(len(columns[0].codes), dtype=bool)
    for column in columns:
        if suppressed.any():
            suppressed &= column.is_star[column.codes]
    return suppressed


def _class_labels(names: list[Hashable], columns: list[Coded], rows: Ints) -> pd.Index:
    """Label each class by the quasi-identifiers of one of its rows."""
    codes = []
    for column in columns:
        is_missing = column.codes[rows] == len(column.values)
        codes.append(np.where(is_missing, -1, column.codes[rows]))
    levels = [column.values for column in columns]
    index = pd.MultiIndex(levels, codes, names=names, verify_integrity=False)
    return index if len(names) > 1 else index.get_level_values(0)


def _disclosures(counts: Tally, n_classes: int, sensitive: Sensitive) -> dict[str, Any]:
    """Measure what each class discloses about one sensitive column."""
    measures = {kind: diversity(kind, counts, n_classes) for kind in KINDS_OF_L}
    measures["t"] = closeness(counts, n_classes, sensitive)
    codes = commonest_code(counts, n_classes)
    measures["commonest"] = sensitive.values.array.take(codes, allow_fill=True)
    return measures


def _worst_column(by_column: dict[Hashable, dict[str, Any]]) -> dict[str, Any]:
    """Keep, for each class and measure, the worst value among the sensitive columns."""
    names = list(by_column)
    if len(names) == 1:
        return by_column[names[0]]

    def side_by_side(measure: str) -> pd.DataFrame:
        return pd.DataFrame({i: by_column[name][measure] for i, name in enumerate(names)})

    worst = {kind: side_by_side(kind).min(axis=1).to_numpy() for kind in KINDS_OF_L}
    worst["t"] = side_by_side("t").max(axis=1).to_numpy()
    easiest = side_by_side("probabilistic_l").to_numpy().argmin(axis=1)
    values = side_by_side("commonest").astype(object).to_numpy()
    worst["commonest"] = values[np.arange(len(easiest)), easiest]
    worst["commonest_in"] = [names[i] for i in easiest]
    return worst


def audit(
    frame: pd.DataFrame,
    *,
    quasi_identifiers: Columns,
    sensitive: Columns = None,
    ordered: bool | list[Hashable] = False,
    hierarchy: Hierarchy | dict[Hashable, Hierarchy] | None = None,
) -> Audit:
    """Measure a table's k-anonymity, l-diversity and t-closeness, class by class.

    A class is a set of rows that agree on every quasi-identifier.

    Parameters
    ----------
    frame : DataFrame
        One row a person. Neither its index nor the order of its rows matters.
    quasi_identifiers : list of column names
        What an adversary may know already.
    sensitive : column name, or list of them, optional
        What they should not learn. Without it, only k is measured. Several columns are
        measured one by one, and the worst decides.
    ordered : bool or list of column names, default False
        Measure t with the ordered distance of `emd`, over the values that occur. This is
        never guessed, because numbers may be mere codes. A list names the sensitive
        columns that are ordered.
    hierarchy : dict or DataFrame, optional
        Measure t with this hierarchy of the sensitive values; see `emd`. To give several
        columns their own, pass a dict from column names to hierarchies.

    Returns
    -------
    Audit
        The table's k, l and t, and a table of its classes. Its methods name the classes
        and rows that break your limits.

    Notes
    -----
    A missing quasi-identifier is a value like any other, so its row stays and matches only
    rows that lack the same entry. A sensitive value that is missing or ``*`` counts toward
    k, but not toward l or t. A class with no known sensitive value has l = 0 and t = 0; a
    whole table with none raises ValueError.

    Rows with ``*`` for every quasi-identifier are suppressed: they are counted, but form
    no class. Any sensitive values left in them still belong to the whole table's
    distribution; blank those before you publish. If all rows are suppressed, they are
    audited as one class.

    References
    ----------
    Sweeney, L. (2002). k-Anonymity: a model for protecting privacy. International Journal
    of Uncertainty, Fuzziness and Knowledge-Based Systems 10(5), 557–570.

    Machanavajjhala, A., Kifer, D., Gehrke, J. and Venkitasubramaniam, M. (2007).
    l-Diversity: privacy beyond k-anonymity. ACM Transactions on Knowledge Discovery from
    Data 1(1).

    Li, N., Li, T. and Venkatasubramanian, S. (2007). t-Closeness: privacy beyond
    k-anonymity and l-diversity. IEEE International Conference on Data Engineering, 106–115.

    Examples
    --------
    >>> from privmi.datasets import adult
    >>> report = audit(adult(), quasi_identifiers=["sex", "race"], sensitive="occupation")
    >>> report.k, report.l, round(report.entropy_l, 2), round(report.t, 3)
    (109, 11, 8.53, 0.322)
    >>> report.offending(t=0.32).index.tolist()
    [('Female', 'Other')]
    >>> both = audit(adult(), quasi_identifiers=["sex"], sensitive=["occupation", "income"])
    >>> both.l
    2
    """
    secret_names = sensitive_names(frame, sensitive)
    names = check_roles("frame", frame, quasi_identifiers, *secret_names)
    columns = [encode(frame[name]) for name in names]
    secrets = read_sensitive(frame, secret_names, ordered, hierarchy)

    suppressed = _suppressed(columns)
    rows = np.arange(len(frame)) if suppressed.all() else np.flatnonzero(~suppressed)
    classes = number_classes(column.codes[rows] for column in columns)
    sizes = np.bincount(classes)
    class_of_row = np.full(len(frame), -1)
    class_of_row[rows] = classes

    counts = []
    by_column = {}
    is_missing = np.zeros(len(rows), dtype=bool)
    for name, secret in secrets.items():
        counts.append(secret.count(classes, rows))
        by_column[name] = _disclosures(counts[-1], len(sizes), secret)
        is_missing |= secret.codes[rows] == len(secret.values)

    by_class: dict[str, Any] = {"size": sizes}
    worst_class: dict[str, Any] = dict.fromkeys([*KINDS_OF_L, "t"])
    if secrets:
        by_class |= _worst_column(by_column)
        worst_class = {kind: by_class[kind].min().item() for kind in KINDS_OF_L}
        worst_class["t"] = by_class["t"].max().item()

    labels = _class_labels(names, columns, rows[one_row_each(classes)])
    return Audit(
        k=int(sizes.min()),
        **worst_class,
        unique_rows=int((sizes == 1).sum()),
        suppressed_rows=int(suppressed.sum()),
        missing_sensitive=int(is_missing.sum()),
        classes=pd.DataFrame(by_class, index=labels),
        _class_of_row=pd.Series(class_of_row, index=frame.index),
        _counts=counts,
        _sensitive=list(secrets.values()),
    )
