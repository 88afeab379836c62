"""Compare one computed value with a source's claim, and derive a verdict."""

from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

from privmi._core.checks import finite, one_of
from privmi.display._claims import KINDS, SOURCES, Check, RetiredCheck, find_check


def badge(verdict: str) -> str:
    """Write a verdict as HTML that the book's style sheet colors."""
    style = "pm-" + verdict.replace(" ", "-")
    return f'<span class="pm-badge {style}">{verdict}</span>'


def labeled_lines(parts: dict[str, str]) -> str:
    """Write each text that is not empty on an HTML line of its own, after its name."""
    lines = [f"<br><b>{name}:</b> {escape(text)}" for name, text in parts.items() if text]
    return "".join(lines)


def box(anchor: str, content: str) -> str:
    """Set HTML apart from the notebook's prose, under an anchor that links can reach."""
    return (
        f'<div class="pm-verdict tex2jax_ignore mathjax_ignore" id="{anchor}" '
        'style="border-left:4px solid #0072B2;padding:0.4em 0.8em;margin:0.4em 0">'
        f"{content}</div>"
    )


@dataclass(frozen=True, repr=False)
class Verdict:
    """The outcome of one check, as `check` returns it.

    Attributes
    ----------
    key, source, label, claim : str
        Which claim this is, where the source makes it, and what it says.
    published, computed, criterion : str
        Their value, ours, and the tolerance with its reason.
    verdict, note : str
        The outcome, and why.

    Examples
    --------
    >>> check("miche-eq37", 0.830366).label
    'Eq. 37'
    """

    key: str
    source: str
    label: str
    claim: str
    published: str
    computed: str
    criterion: str
    verdict: str
    note: str

    def __repr__(self) -> str:
        sides = f"published {self.published}; ours {self.computed}"
        return f"{self.label}: {self.verdict} ({sides})"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        where = escape(f"{SOURCES[self.source]}, {self.label}")
        heading = f"<b>{where}: {badge(self.verdict)}</b><br>{escape(self.claim)}"
        return {"text/html": box(self.key, heading + evidence_html(self))}


def evidence_html(verdict: Verdict) -> str:
    """Write what was published, what we computed, and how the two were compared."""
    return labeled_lines(
        {
            "Published": verdict.published,
            "Computed": verdict.computed,
            "Criterion": verdict.criterion,
            "Note": verdict.note,
        }
    )


def _derive_verdict(
    kind: str, holds: bool | None, artifact: bool, source_error: bool
) -> str:
    """Name the verdict that follows from the outcome of a check."""
    if kind == "unpublished":
        return "needs unpublished data"
    if not holds:
        return "error in the source" if source_error else "not reproduced"
    if artifact:
        return "reproduced but an artifact"
    return "same shape" if kind == "shape" else "reproduced"


def _values_for(key: str, claim: Check, computed: Any) -> np.ndarray:
    """Check that there is one finite value for each published one."""
    values = finite("computed", computed).ravel()
    expected = np.size(claim.published)
    if values.size == 0 or expected not in (1, values.size):
        raise ValueError(f"{key} has {expected} values; got {values.size}.")
    return values


def check(
    key: str,
    computed: Any,
    *,
    holds: bool | None = None,
    artifact: bool = False,
    source_error: bool = False,
    note: str = "",
) -> Verdict:
    """Set a computed result beside a published claim, and derive the verdict.

    The checks, with their tolerances, are in ``privmi/display/claims``. Each has a kind.
    A ``value`` is compared here. A ``shape`` or a ``statement`` is tested by the caller,
    who passes `holds`. An ``unpublished`` one cannot be tested.

    Parameters
    ----------
    key : str
        The check's key. A retired key still works; if its test was unfair to the source,
        the verdict is "withdrawn" and the note says why.
    computed : float, sequence of float, or str
        Our value or values; for the other kinds, a short text that says what we found.
    holds : bool, optional
        Whether a shape or statement passed its test.
    artifact : bool, default False
        Whether a control experiment got the same result without the claimed cause.
    source_error : bool, default False
        Whether a computation showed that the source is mistaken on its own terms, in a
        way that changes a conclusion.
    note : str, optional
        One or two sentences on why.

    Returns
    -------
    Verdict
        Shows the comparison in a notebook. `conclude` joins the checks of one result.

    Examples
    --------
    >>> check("miche-eq37", -0.5 * np.log(1 - 0.9**2)).verdict
    'reproduced'
    >>> check("miche-eq37", 0.9).verdict
    'not reproduced'
    """
    claim = find_check(key)
    one_of("A claim's kind", claim.kind, list(KINDS))
    needs_holds = claim.kind in ("shape", "statement")
    if needs_holds != (holds is not None):
        raise ValueError(
            f"{key} is a {claim.kind} claim; only shapes and statements take holds."
        )

    published = claim.published
    criterion = claim.reason
    if claim.kind == "value":
        values = _values_for(key, claim, computed)
        gaps = np.abs(values - np.ravel(published))
        holds = bool(np.all(gaps <= claim.tolerance))
        criterion = f"Within {claim.tolerance:g}. {criterion}"
        published = ", ".join(f"{value:g}" for value in np.ravel(published))
        computed = ", ".join(f"{value:z.{claim.decimals}f}" for value in values)

    verdict = _derive_verdict(claim.kind, holds, artifact, source_error)
    if isinstance(claim, RetiredCheck) and claim.withdrawn:
        verdict = "withdrawn"
        note = claim.withdrawn
    return Verdict(
        key=key,
        source=claim.source,
        label=claim.label,
        claim=claim.claim,
        published=published,
        computed=str(computed),
        criterion=criterion,
        verdict=verdict,
        note=note,
    )
