"""Undo hashed identifiers by hashing every possible one."""

import hashlib
from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from privmi._core.checks import one_of
from privmi._core.progress import progress_bar

ALGORITHMS = ("md5", "sha1", "sha224", "sha256", "sha384", "sha512", "sha3_256", "blake2b")


def _hex_digest(algorithm: str, digits: int) -> Callable[[Any], str]:
    """Return a function that hashes a value, and keeps the first hexadecimal digits."""

    def digest(value: Any) -> str:
        text = str(value).encode()
        return hashlib.new(algorithm, text, usedforsecurity=False).hexdigest()[:digits]

    return digest


def dictionary_attack(
    pseudonyms: Iterable[str],
    candidates: Iterable[Any],
    *,
    hash_function: str | Callable[[Any], str] = "sha256",
    progress: bool = True,
) -> dict[str, list[Any]]:
    """Find which candidate identifiers hash to each pseudonym of a release.

    A hash cannot be run backward, but with no secret key anyone can run it forward on
    every staff number or birth date. Use this to see whether your own pseudonyms hold.

    Parameters
    ----------
    pseudonyms : iterable of str
        The released codes, such as a column. They may repeat.
    candidates : iterable
        Every identifier that is possible, such as ``range(1_000_000)``. They are read one
        at a time, so memory does not grow with their number. Spelling matters: 7 and
        ``"007"`` have different hashes.
    hash_function : str or callable, default "sha256"
        One of ``"md5"``, ``"sha1"``, ``"sha224"``, ``"sha256"``, ``"sha384"``,
        ``"sha512"``, ``"sha3_256"`` and ``"blake2b"``, applied to a candidate's text. The
        pseudonyms are then hexadecimal, in either case, and may all be cut to one length.
        Or a function from a candidate to its pseudonym, as for a known salt.
    progress : bool, default True
        Show a progress bar when a run takes over a second.

    Returns
    -------
    dict
        For each distinct pseudonym, the candidates that fit it: none if the attack failed,
        and several if the codes are so short that they collide.

    References
    ----------
    Demir, Kumar, Cunche and Lauradoux (2018). The Pitfalls of Hashing for Privacy. IEEE
    Communications Surveys and Tutorials 20.

    Examples
    --------
    >>> dictionary_attack([hashlib.sha256(b"4242").hexdigest()[:8]], range(10_000))
    {'0315b402': [4242]}
    """
    for name, values in [("pseudonyms", pseudonyms), ("candidates", candidates)]:
        if not pd.api.types.is_list_like(values) or isinstance(values, pd.DataFrame):
            raise ValueError(f"{name} must be a list or one column; got {values!r:.60}.")
    codes = list(pseudonyms)
    for code in codes:
        if not isinstance(code, str) or not code:
            raise ValueError(f"pseudonyms must all be text, and not empty; got {code!r}.")
    if not codes:
        raise ValueError("pseudonyms is empty; give at least one.")

    if callable(hash_function):
        digest = hash_function
        keys = {code: code for code in codes}
    else:
        one_of("hash_function, unless it is a function,", hash_function, ALGORITHMS)
        digest = _hex_digest(hash_function, len(codes[0]))
        keys = {code: code.lower() for code in codes}
        for code, key in keys.items():
            if len(key) != len(digest("")) or key.strip("0123456789abcdef"):
                raise ValueError(
                    f"pseudonyms must be {hash_function} hashes in hexadecimal, all of one "
                    f"length; got {code!r}. For other codes, pass hash_function a function."
                )

    matches: dict[str, list[Any]] = {key: [] for key in keys.values()}
    for candidate in progress_bar(candidates, "Hashing candidates", show=progress):
        key = digest(candidate)
        if key in matches:
            matches[key].append(candidate)
    return {code: list(matches[key]) for code, key in keys.items()}
