"""Stored scores from Weka, so that the book builds without Java."""

import pandas as pd

from privmi.datasets._bundled import DATA


def weka_results() -> pd.DataFrame:
    """Load Weka 3.6.14's **stored** scores on Adult, before and after the (l, d) model.

    Nothing is computed here. ``make weka`` rewrites the file, and a test recomputes it. The
    releases, the five folds and JRip's 2,000 training rows a fold are those of the book's
    report on Deepika et al.

    Returns
    -------
    DataFrame
        For each ``classifier`` (NaiveBayes, J48 or JRip), ``release`` and ``fold``, how
        many of the test ``rows`` were classified ``correct``.

    Examples
    --------
    >>> weka_results()["classifier"].unique().tolist()
    ['NaiveBayes', 'J48', 'JRip']
    """
    return pd.read_csv(DATA / "weka_results.csv")
