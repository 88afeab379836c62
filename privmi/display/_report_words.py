"""Put an assessment's verdict into sentences. The wording is in report.toml."""

import tomllib
from pathlib import Path
from typing import Any

from privmi.assessment import Assessment

WORDS = tomllib.loads(Path(__file__).with_name("report.toml").read_text("utf-8"))
UNITS = {"share": "%", "m": "\N{NO-BREAK SPACE}m", "s": "\N{NO-BREAK SPACE}s"}
CASE_COLORS = {"none": "none", "unsafe": "fail", "useless": "fail", "passed": "pass"}


def amount(value: float, unit: str, digits: int = 3) -> str:
    """Write a number with its unit, and no more digits than a reader needs."""
    number = 100 * value if unit == "share" else value
    rounded = round(number) if abs(number) >= 10**digits else float(f"{number:.{digits}g}")
    return f"{round(rounded, digits + 3):z,.15g}{UNITS.get(unit, '')}"


def listed(names: list[Any]) -> str:
    """List the names of columns."""
    return ", ".join(f"“{name}”" for name in names)


def _limits_risk(result: Assessment) -> bool:
    """Tell whether any threshold limits how many people can be recognized."""
    return "max_risk" in result.checks.index or "min_k" in result.checks.index


def _has_insecure_noise(result: Assessment) -> bool:
    """Tell whether the release's guarantee rests on NumPy's noise."""
    return result.guarantee is not None and result.guarantee["source"] == "numpy"


def _is_beyond(name: str, check: Any) -> bool:
    """Tell whether the number breaks its limit. A threshold can fail for other reasons."""
    margin = check["limit"] - check["tested"]
    return bool(margin < 0 if name.startswith("max") else margin > 0)


def _case(result: Assessment) -> str:
    """Name the verdict, as report.toml does. The gravest case that applies decides."""
    if result.passed is None:
        return "none"
    if result.changed_enough is False:
        return "unsafe"
    if not result.passed:
        return "useless"
    if result.conditions:
        return "conditional"
    if not _limits_risk(result):
        return "unjudged"
    if _has_insecure_noise(result):
        return "insecure"
    return "passed"


def verdict(result: Assessment) -> tuple[str, str, str]:
    """Return the verdict's color, as a class of the page, its headline and a sentence."""
    case = _case(result)
    color = CASE_COLORS.get(case, "proviso")
    headline, sentence = WORDS["verdicts"][case]
    if result.passed and not _limits_risk(result):
        sentence += " No threshold limits how many people can be recognized."
    elif result.passed and result.pairing is None and "membership" in result.measures.index:
        sentence += " The risk comes from a test that finds only copied records."
    return color, headline.format(conditions=" and ".join(result.conditions)), sentence


def check_sentence(result: Assessment, name: str) -> str:
    """Say what was found for one threshold, such as ``max_risk``."""
    direction, _, measure_name = name.partition("_")
    check = result.checks.loc[name].to_dict()
    measure = result.measures.loc[measure_name].to_dict()
    words = WORDS["thresholds"][name]
    unit = measure["unit"]
    limit = amount(check["limit"], unit, digits=9)
    if check["outcome"] != "met" and not _is_beyond(name, check):
        bound = "at most" if direction == "max" else "at least"
        return f"{words['subject']} must be {bound} {limit}. {result.reasons.get(name, '')}"

    tested = amount(check["tested"], unit)
    if tested == limit:  # a near miss must not read as a tie
        tested = amount(check["tested"], unit, digits=9)
    who = "people" if result.kind == "table" else "people or their trips"
    sentence: str = words["sentence"].format(tested=tested, limit=limit, who=who)
    if check["outcome"] == "too close to call":
        sentence += " The true value may be on either side of that."
    return sentence


def next_steps(result: Assessment) -> list[str]:
    """Say what to try next, with the most pressing step first."""
    advice = WORDS["advice"]
    steps = []
    identifying = result.roles.get("identifying", [])
    if identifying:
        steps.append(advice["identifying"].format(columns=listed(identifying)))
    if result.conditions:
        steps.append(advice["condition"].format(conditions=" and ".join(result.conditions)))
    if _has_insecure_noise(result):
        steps.append(advice["numpy"])

    failed = result.checks[result.checks["outcome"] != "met"]
    measured = failed[failed["outcome"] != "not measured"]
    for name, check in measured.iterrows():
        if _is_beyond(str(name), check):
            words = WORDS["thresholds"][name]
            steps.append(words.get(result.kind) or words["advice"])
    steps += [advice[outcome] for outcome in failed["outcome"] if outcome in advice]
    if measured["predicate"].nunique() == 2 and not identifying:
        steps.append(advice["conflict"])
    if not _limits_risk(result):
        steps.append(advice["unjudged"])

    unread = [*result.roles.get("unassessed", []), *result.roles.get("ignored", [])]
    unread = [name for name in unread if name not in identifying]
    if unread:
        steps.append(advice["unassessed"].format(columns=listed(unread)))
    if result.passed:
        steps.append(advice["passed"])
    return list(dict.fromkeys(steps))
