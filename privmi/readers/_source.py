"""Where data comes from, and the errors and notes that name it."""

from typing import Any

from privmi._core.checks import whole_number

MAX_BYTES = 1_000_000_000
MAX_DEPTH = 100


def quote(value: Any) -> str:
    """Show a value from a file briefly, on one line."""
    shown = repr(value)
    return shown if len(shown) <= 60 else shown[:56] + "..." + shown[-1]


def listing(values: Any) -> str:
    """Show the first few of some names."""
    values = list(values)
    return ", ".join(map(quote, values[:20])) + (", ..." if len(values) > 20 else "")


class Source:
    """The name of a file, folder or DataFrame, and notes on what was assumed about it."""

    def __init__(self, name: str, max_bytes: int = MAX_BYTES) -> None:
        self.name = name
        self.max_bytes = whole_number("max_bytes", max_bytes)
        self.notes: list[str] = []

    def check_size(self, size: int, what: str) -> None:
        """Raise if `size` bytes are over the limit."""
        if size > self.max_bytes:
            raise self.error(
                f"{what} is over the limit of {self.max_bytes:,} bytes. Split it, or raise "
                "max_bytes."
            )

    def message(self, text: str, place: str = "") -> str:
        """Put the name, and a place in it such as ``"line 3"``, before `text`."""
        where = f"{self.name}, {place}" if place else self.name
        return " ".join(f"{where}: {text}".splitlines())

    def error(self, text: str, place: str = "") -> ValueError:
        """Make the error to raise for a problem in this source."""
        return ValueError(self.message(text, place))

    def too_deep(self, max_depth: int, place: str = "") -> ValueError:
        """Make the error to raise for nesting over the limit."""
        return self.error(
            f"nested more than {max_depth} levels deep. If that is right, raise max_depth.",
            place,
        )

    def note(self, text: str, place: str = "") -> None:
        """Keep something that the user should be warned of."""
        self.notes.append(self.message(text, place))
