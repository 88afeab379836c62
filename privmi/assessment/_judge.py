"""A user's thresholds, and whether the measures meet them."""

import operator
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from privmi._core.checks import Ints, positive, probability, quoted, whole_number
from privmi._core.codes import encode
from privmi.assessment._findings import Measure

MIN_LIKENESS = 0.1  # a release with less fidelity looks nothing like its original


class Rule(NamedTuple):
    """What a threshold limits, and which predicate it belongs to."""

    measure: str
    predicate: str


RULES = {
    "max_kept": Rule("kept", "changed_enough"),
    "max_risk": Rule("risk", "changed_enough"),
    "min_k": Rule("k", "changed_enough"),
    "min_l": Rule("l", "changed_enough"),
    "max_t": Rule("t", "changed_enough"),
    "min_kept": Rule("kept", "useful"),
    "max_distortion": Rule("distortion", "useful"),
    "min_fidelity": Rule("fidelity", "useful"),
}
UNDONE_BY_IDENTIFIERS = ("max_risk", "min_k", "min_l", "max_t")
CHECK_COLUMNS = ["predicate", "limit", "tested", "outcome"]
IDENTIFYING = (
    "The release holds {}, which can single people out. Remove such columns, or list them "
    "in ignore= if no outsider can know them."
)
INVENTED = (
    "The information may be invented: the release has no fidelity, and nothing links its "
    "records to the original's. If it was only recoded, say who is who."
)
REASONS = {
    "not met": "The measure is beyond the limit.",
    "too close to call": "The limit lies within the measure's 95% interval.",
}


def checked_limits(kind: str, has_sensitive: bool, **limits: Any) -> dict[str, float]:
    """Return the thresholds that were given, or raise if one makes no sense."""
    given: dict[str, float] = {}
    for name, value in limits.items():
        if value is None:
            continue
        if kind == "traces" and name in ("min_k", "min_l", "max_t"):
            raise ValueError(f"{name} is for tables; for traces, use max_risk.")
        if not has_sensitive and name in ("min_l", "max_t"):
            raise ValueError(f"{name} needs a column; name it with sensitive=.")
        if name in ("min_k", "min_l"):
            given[name] = whole_number(name, value)
        elif name == "max_distortion" and kind == "traces":
            given[name] = positive(name, value, or_zero=True)
        else:
            given[name] = probability(name, value)
    return given


def varies(column: pd.Series, classes: Ints | None = None) -> bool:
    """Tell whether a column has several values, in all or within some class of rows.

    No attack reads an unassessed column, and even one of two values may complete an
    identifier. So it is harmless only if it tells nobody apart.
    """
    if column.dtype == object:  # it may hold lists or shapes, which cannot be counted
        column = column.map(str, na_action="ignore")
    codes = pd.Series(encode(column).codes)
    groups = np.zeros(len(codes)) if classes is None else classes
    return bool(codes.groupby(groups).nunique().max() > 1)


def _may_be_invented(measures: dict[str, Measure]) -> bool:
    """Tell whether neither its statistics nor any attack ties a release to the original."""
    risk = measures["risk"]
    return measures["fidelity"].value < MIN_LIKENESS and not risk.low > risk.baseline


def _test(name: str, limit: float, measures: dict[str, Measure]) -> tuple[float, str]:
    """Test a threshold against the less favorable end of its measure's interval."""
    measure = measures[RULES[name].measure]
    is_minimum = name.startswith("min")
    meets = operator.ge if is_minimum else operator.le
    worst = measure.low if is_minimum else measure.high
    best = measure.high if is_minimum else measure.low
    if name == "min_kept":  # what is left out is of no use, but protects nobody else
        worst *= measures["coverage"].value
        best *= measures["coverage"].value
    if np.isnan(worst):
        return worst, "not measured"
    if meets(round(worst, 12), limit):
        return worst, "met"
    return worst, "too close to call" if meets(best, limit) else "not met"


def judge(
    limits: dict[str, float], measures: dict[str, Measure], identifying: Sequence[Hashable]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Give each threshold its outcome, and give the reason for each that was not met."""
    rows = []
    reasons = {}
    for name, limit in limits.items():
        tested, outcome = _test(name, limit, measures)
        if identifying and name in UNDONE_BY_IDENTIFIERS:
            outcome = "not met"
            reasons[name] = IDENTIFYING.format(quoted(identifying))
        elif name == "min_kept" and outcome == "met" and _may_be_invented(measures):
            outcome = "not measured"
            reasons[name] = INVENTED
        elif outcome != "met":
            reasons[name] = REASONS.get(outcome, measures[RULES[name].measure].why_missing)
        rows.append([RULES[name].predicate, float(limit), float(tested), outcome])
    return pd.DataFrame(rows, index=list(limits), columns=CHECK_COLUMNS), reasons


def all_met(checks: pd.DataFrame, predicate: str | None = None) -> bool | None:
    """Tell whether all thresholds, or one predicate's, were met. None if there are none."""
    if predicate is not None:
        checks = checks[checks["predicate"] == predicate]
    return bool((checks["outcome"] == "met").all()) if len(checks) else None
