"""An assessment as one self-contained web page.

Text is escaped where it enters a tag. The page's frame and style are in report.html.
"""

import datetime
import os
from collections.abc import Iterable, Mapping
from html import escape
from pathlib import Path
from string import Template
from typing import Any

import pandas as pd

from privmi._core.checks import one_of
from privmi._core.files import write_whole
from privmi.assessment import Assessment
from privmi.display._report_words import (
    WORDS,
    amount,
    check_sentence,
    listed,
    next_steps,
    verdict,
)

PAGE = Path(__file__).with_name("report.html")
FILES = ["original", "released", "holdout", "owners"]
COLORS = {"met": "pass", "not met": "fail"}
PAIRS_SHOWN = 15


def _tag(name: str, text: object) -> str:
    """Escape a text, and put it in a tag."""
    return f"<{name}>{escape(str(text))}</{name}>"


def _noted(text: str, *remarks: str) -> str:
    """Put remarks in small print under a text."""
    return escape(text) + "".join(_tag("small", remark) for remark in remarks if remark)


def _row(head_html: str, cell_html: str, style: str = "") -> str:
    """Make a table row of two cells, whose text is already escaped."""
    return f'<tr class="{style}"><th scope="row">{head_html}</th><td>{cell_html}</td></tr>'


def _table(style: str, rows: Iterable[str]) -> str:
    """Put rows in a table."""
    return f'<table class="{style}">{"".join(rows)}</table>'


def _list(name: str, items: Iterable[str]) -> str:
    """Escape texts, and put them in an "ol" or a "ul" list."""
    return f"<{name}>{''.join(_tag('li', item) for item in items)}</{name}>"


def _banner(result: Assessment) -> str:
    """Show the verdict, with the caution that belongs to every report."""
    color, headline, sentence = verdict(result)
    caution = _tag("p", result.to_dict()["caution"])
    return f'<header class="{color}">{_tag("h2", headline)}{_tag("p", sentence)}{caution}</header>'


def _checks(result: Assessment) -> str:
    """List the thresholds, with those that failed first."""
    outcomes = result.checks["outcome"].sort_values(key=lambda o: o == "met", kind="stable")
    rows = []
    for name, outcome in outcomes.items():
        sentence = escape(check_sentence(result, str(name)))
        rows.append(_row(outcome.capitalize(), sentence, COLORS.get(outcome, "proviso")))
    if not rows:
        return ""
    small_print = _tag("small", WORDS["introductions"]["checks"])
    return _table("checks", rows) + f"<p>{small_print}</p>"


def _facts(result: Assessment, from_user: dict[str, Any]) -> str:
    """Say what was assessed: the data, its files and its columns' roles."""
    subject = "Location traces" if result.kind == "traces" else "A table"
    if result.n_people:
        people = "one person" if result.n_people == 1 else f"{result.n_people:,} people"
        subject += f" of {people}"
    facts = {"date": datetime.date.today(), "subject": subject} | from_user
    facts |= {role: listed(names) for role, names in result.roles.items()}
    rows = [
        _row(_noted(*words), escape(str(facts[name])))
        for name, words in WORDS["facts"].items()
        if facts.get(name)
    ]
    return _table("facts", rows)


def _guarantee(result: Assessment) -> str:
    """Show how a synthesizer spent its ε, if the release came from one."""
    if result.guarantee is None:
        return ""
    rows = []
    for step, entry in result.guarantee["ledger"].items():
        remark = f"{entry['mechanism']}, sensitivity {entry['sensitivity']:.3g}"
        rows.append(_row(_noted(str(step), remark), f"ε = {entry['epsilon']:.3g}"))
    introduction = WORDS["introductions"]["guarantee"].format(**result.guarantee)
    return _tag("p", introduction) + _table("measures", rows)


def _measure_cell(measure: pd.Series) -> str:
    """Show a value, with its interval and its baseline in small print."""
    if pd.isna(measure["value"]):
        return "not measured"
    unit = measure["unit"]
    remarks = []
    if measure["high"] - measure["low"] > 1e-12:
        low = amount(measure["low"], unit)
        high = amount(measure["high"], unit)
        remarks.append(f"likely {low} to {high}")
    if pd.notna(measure["baseline"]):
        remarks.append(f"guessing: {amount(measure['baseline'], unit)}")
    return _noted(amount(measure["value"], unit), *remarks)


def _measures(result: Assessment) -> str:
    """List every measure, with the words that explain it."""
    rows = []
    for name, measure in result.measures.iterrows():
        style = "attack" if name in WORDS["attacks"] else ""
        words = (WORDS["measures"] | WORDS["attacks"]).get(name, [name])
        rows.append(_row(_noted(*words), _measure_cell(measure), style))
    return _tag("p", WORDS["introductions"]["measures"]) + _table("measures", rows)


def _information(result: Assessment) -> str:
    """Draw the bars in HTML, so that the browser can wrap names in any script."""
    if result.information.empty:
        return ""
    pairs = result.information.sort_values("original", ascending=False, kind="stable")
    longest = max(pairs["original"].max(), pairs["released"].max(), 0.01)
    rows = []
    for _, pair in pairs.iterrows():
        cell = ""
        for side in ("original", "released"):
            width = max(0, pair[side] / longest)
            number = f"{pair[side]:z.3f} ± {pair[f'{side}_error']:.3f}"
            cell += f"{side}: {'not measured' if pd.isna(pair[side]) else number}"
            cell += f'<span class="bar {side}" style="width:{width:.0%}"></span>'
        rows.append(_row(escape(f"“{pair['first']}” and “{pair['second']}”"), cell))
    html = _tag("p", WORDS["introductions"]["information"])
    html += _table("pairs", rows[:PAIRS_SHOWN])
    others = rows[PAIRS_SHOWN:]
    if others:
        summary = _tag("summary", f"Weaker pairs ({len(others):,}), printed only if opened")
        html += f"<details>{summary}{_table('pairs', others)}</details>"
    return html


def write_report(
    assessment: Assessment,
    path: str | os.PathLike[str],
    *,
    title: str = "Assessment of a release",
    files: Mapping[str, str | os.PathLike[str]] | None = None,
    mechanism: str | None = None,
) -> None:
    """Write an assessment as one HTML file, which has no script and loads nothing.

    It is for someone who must decide: the verdict comes first, then the reasons and what
    to try next. It holds column names and summary numbers, but no record.

    Parameters
    ----------
    assessment : Assessment
        The result of `privmi.assess`.
    path : str or path
        The file to write. An older one is replaced only once the new one is complete.
    title : str, optional
        The page's heading.
    files : dict, optional
        The names to show for the ``"original"``, ``"released"``, ``"holdout"`` and
        ``"owners"`` files.
    mechanism : str, optional
        How the release was made, in your words. A `Synthesis` adds its own ε and ledger.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from privmi import assess, datasets
    >>> routes = datasets.five_routes()
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "report.html")
    ...     write_report(assess(routes, routes, rng=0), path)
    ...     "no legal test" in path.read_text(encoding="utf-8")
    True
    """
    if not isinstance(assessment, Assessment):
        raise ValueError(
            f"assessment must be the result of assess; got {type(assessment).__name__}."
        )
    file_names: dict[str, Any] = dict(files or {})
    for which in file_names:
        one_of("Each key of files", which, FILES)
    steps = next_steps(assessment)
    sections = {
        "The thresholds": _checks(assessment),
        "What to do next": _list("ol", steps) if steps else "",
        "What was assessed": _facts(assessment, file_names | {"mechanism": mechanism}),
        "The measures": _measures(assessment),
        "The stated guarantee": _guarantee(assessment),
        "Information between columns": _information(assessment),
        "Technical notes": _list("ul", assessment.notes) if assessment.notes else "",
    }
    parts = [_banner(assessment)]
    parts += [_tag("h2", heading) + html for heading, html in sections.items() if html]
    page = Template(PAGE.read_text("utf-8"))
    write_whole(path, page.substitute(title=escape(title), sections="\n".join(parts)))
