"""Join the checks of one published result into its row of the scorecard."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from html import escape
from typing import Any

from privmi.display._claims import published_results, verdicts_at_other_seeds
from privmi.display._scorecard import Verdict, badge, box, evidence_html, labeled_lines

MIME = "application/vnd.privmi.conclusion+json"
HOLDING = {"reproduced", "same shape", "reproduced but an artifact"}


def overall_verdict(verdicts: Iterable[str]) -> str:
    """Derive a result's verdict from those of its checks, in one run."""
    tested = set(verdicts) - {"needs unpublished data"}
    if not tested:
        return "needs unpublished data"
    if "error in the source" in tested:
        return "error in the source"
    if "not reproduced" in tested:
        return "partly reproduced" if tested & HOLDING else "not reproduced"
    if "reproduced but an artifact" in tested:
        return "reproduced but an artifact"
    return "reproduced" if "reproduced" in tested else "same shape"


def unanimous(verdicts: list[str]) -> str:
    """Give the verdict that all runs share, or "inconclusive"."""
    return verdicts[0] if len(set(verdicts)) == 1 else "inconclusive"


def describe_seeds(verdicts: list[str]) -> str:
    """Say how the runs at different seeds came out."""
    if len(verdicts) < 2:
        return ""
    if len(set(verdicts)) == 1:
        return f"The same at all {len(verdicts)} seeds."
    counts = [f"{verdict} at {n}" for verdict, n in Counter(verdicts).most_common()]
    return f"Of {len(verdicts)} seeds: {', '.join(counts)}."


def anchor_of(key: str) -> str:
    """Name the anchor of a result's box in its report."""
    return "result-" + key.replace(".", "-")


@dataclass(frozen=True, repr=False)
class Conclusion:
    """One row of the scorecard, as `conclude` returns it.

    Attributes
    ----------
    key, source, label, claim, quote : str
        Which result this is, where the source has it, and what it says in our words and
        in the source's.
    found : str
        What we found.
    verdict : str
        The overall verdict, or the reason why the result has no score.
    checks : tuple of Verdict
        The finer checks, as they came out in this run.
    runs : dict of str to list of str
        The verdicts of the result and of each check, by key: first in this run, and then
        at the seeds that ``make seeds`` stored.

    Examples
    --------
    >>> conclude("miche.eq5", found="We state the wish as a threshold.").label
    'Eq. 5'
    """

    key: str
    source: str
    label: str
    claim: str
    quote: str
    found: str
    verdict: str
    checks: tuple[Verdict, ...]
    runs: dict[str, list[str]]

    def __repr__(self) -> str:
        lines = [f"{self.label}: {self.verdict}. {self.found}"]
        for check in self.checks:
            verdict = unanimous(self.runs[check.key])
            sides = f"published {check.published}; ours {check.computed}"
            lines.append(f"- {check.claim} {verdict.capitalize()} ({sides}). {check.note}")
        return "\n".join(line.rstrip() for line in lines)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        heading = f"<b>{escape(self.label)}: {badge(self.verdict)}</b><br>"
        html = box(anchor_of(self.key), heading + findings_html(self) + checks_html(self))
        return {"text/html": html, MIME: asdict(self)}


def findings_html(conclusion: Conclusion) -> str:
    """Write the claim, the source's own words, and what we found."""
    quote = f"“{conclusion.quote}”" if conclusion.quote else ""
    parts = {"In its words": quote, "We found": conclusion.found}
    return escape(conclusion.claim) + labeled_lines(parts)


def checks_html(conclusion: Conclusion) -> str:
    """Write the finer checks, folded beneath a line that counts them."""
    if not conclusion.checks:
        return ""
    items = []
    verdicts = []
    for check in conclusion.checks:
        runs = conclusion.runs[check.key]
        verdicts.append(unanimous(runs))
        seeds = labeled_lines({"Seeds": describe_seeds(runs)})
        heading = f"{badge(verdicts[-1])} {escape(check.claim)}"
        items.append(f"<li>{heading}{evidence_html(check)}{seeds}</li>")
    counts = ", ".join(f"{n} {verdict}" for verdict, n in Counter(verdicts).most_common())
    summary = f"Checks: {counts}. {describe_seeds(conclusion.runs[conclusion.key])}"
    return f"<details><summary>{summary}</summary><ul>{''.join(items)}</ul></details>"


def conclusions_in(notebook: dict[str, Any]) -> list[Conclusion]:
    """Collect the conclusions in a notebook's outputs."""
    conclusions = []
    for cell in notebook["cells"]:
        for output in cell.get("outputs", []):
            fields = output.get("data", {}).get(MIME)
            if fields is not None:
                checks = tuple(Verdict(**check) for check in fields["checks"])
                conclusions.append(Conclusion(**{**fields, "checks": checks}))
    return conclusions


def conclude(key: str, *checks: Verdict, found: str) -> Conclusion:
    """Give a published result its one overall verdict, with its checks folded beneath.

    The verdict follows from the checks by a fixed rule. If some hold and some do not, the
    result is "partly reproduced". If this run and the runs that ``make seeds`` stored do
    not all agree, it is "inconclusive".

    Parameters
    ----------
    key : str
        The result's key in ``privmi/display/claims``.
    *checks : Verdict
        The outcome of every check that is declared for the result. A definition, or
        anything else that is listed without a score, has none.
    found : str
        One or two sentences on what we found, for the scorecard and the errata.

    Returns
    -------
    Conclusion
        Shows the result in a notebook. The book's scorecard gathers these outputs.

    Examples
    --------
    >>> conclude("miche.eq5", found="We state the wish as a threshold.").verdict
    'definition'
    """
    result = published_results().get(key)
    if result is None:
        raise ValueError(f"There is no result {key!r}; add it under privmi/display/claims.")
    given = sorted(check.key for check in checks)
    if given != sorted(result.checks):
        raise ValueError(f"{key} needs the checks {sorted(result.checks)}; got {given}.")

    stored = verdicts_at_other_seeds(result)
    runs = {check.key: [check.verdict, *stored.get(check.key, [])] for check in checks}
    verdict = result.unscored
    if checks:
        one_run_at_a_time = zip(*runs.values(), strict=True)
        runs[key] = [overall_verdict(verdicts) for verdicts in one_run_at_a_time]
        verdict = unanimous(runs[key])
    return Conclusion(
        key=key,
        source=result.source,
        label=result.label,
        claim=result.claim,
        quote=result.quote,
        found=found,
        verdict=verdict,
        checks=checks,
        runs=runs,
    )
