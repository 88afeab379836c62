"""The worked example of Deepika et al. (2019)."""

import pandas as pd

_ROWS = [
    ("low", 142, 41, "A", "no"),
    ("low", 152, 59, "N", "no"),
    ("low", 152, 50, "A", "yes"),
    ("medium", 152, 60, "A", "yes"),
    ("high", 142, 42, "A", "yes"),
    ("medium", 165, 61, "A", "no"),
    ("high", 148, 47, "A", "no"),
    ("high", 132, 24, "A", "no"),
    ("medium", 93, 11, "A", "yes"),
    ("high", 140, 27, "U", "yes"),
    ("low", 162, 82, "O", "no"),
    ("low", 145, 45, "O", "no"),
    ("medium", 176, 76, "O", "no"),
    ("low", 160, 61, "C", "yes"),
    ("medium", 158, 61, "G", "no"),
]


def patients() -> pd.DataFrame:
    """Load the 15 patients of Table 2.1 in Deepika, Divya, Yamini and Sobiya (2019).

    The values are those of their paper, "Privacy Preservation using (L, D) Inference Model
    Based on Dependency Identification Information Gain". The labels are shortened:
    "Moderate Low" is ``low``, and "Disease-A" is ``A``. The paper states no units.

    Returns
    -------
    DataFrame
        Columns ``build, height, weight, diagnosis`` and ``breathing``, which says whether
        the patient has a breathing ailment. The index is the paper's row number.

    Examples
    --------
    >>> patients()["breathing"].value_counts().to_dict()
    {'no': 9, 'yes': 6}
    """
    return pd.DataFrame(
        _ROWS,
        columns=["build", "height", "weight", "diagnosis", "breathing"],
        index=pd.RangeIndex(1, len(_ROWS) + 1, name="patient"),
    )
