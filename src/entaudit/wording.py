"""How figures and tables are written for people. JSON and CSV keep every digit."""

from collections.abc import Iterable

MISSING = "–"
MODEL_SUFFIX = " (model)"
"""Ends the name of an annotator that is a model, so that the fact survives every export."""

Cell = str | int


class Table:
    """Rows of text, in which a count may be given as it is. The text columns come first."""

    def __init__(
        self, header: Iterable[str], rows: Iterable[Iterable[Cell]], text_columns: int = 1
    ) -> None:
        self.header, self.text_columns = list(header), text_columns
        self.rows = [[c if isinstance(c, str) else f"{c:,}" for c in row] for row in rows]


def decimal(value: float | None, places: int = 3) -> str:
    return MISSING if value is None else f"{value:.{places}f}"


def shortest(value: float) -> str:
    """Every digit that it takes to be read back as the same number."""
    return repr(value).removesuffix(".0")


def signed(value: float | None, places: int = 3) -> str:
    return MISSING if value is None else f"{value:+z.{places}f}"


def whole(value: float | None) -> str:
    """A difference in a count."""
    return MISSING if value is None else f"{value:+z,.0f}"


def signed_range(low: float | None, high: float | None, places: int = 3) -> str:
    return MISSING if low is None else f"{signed(low, places)} to {signed(high, places)}"


def percent(share: float) -> str:
    """A whole percentage, which is 100% only if the share is whole."""
    return "under 1%" if share < 0.01 else "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def share(value: float | None) -> str:
    """A percentage with the digits that `decimal` shows."""
    return MISSING if value is None else f"{100 * round(value, 3):.1f}%"


def points(difference: float, places: int = 3, exact: bool = False) -> str:
    """A difference of shares in percentage points, with the digits of so many decimal `places`."""
    number = f"{100 * round(difference, places):.{places - 2}f}"
    if exact or (difference and not float(number)):
        number = f"{100 * difference:.{6 if exact else 1}g}"
    return f"{number} point{'' if number == '1' else 's'}"


def level(confidence: float) -> str:
    return f"{100 * confidence:g}%"


def target(margin: float | None, hours: float | None) -> str:
    return f"±{margin:g}" if hours is None else f"{hours:g} h"


def duration(minutes: float | None) -> str:
    if minutes is None:
        return MISSING
    hours, rest = divmod(round(minutes), 60)
    if hours:
        return f"{hours:,} h {rest} min"
    return f"{rest} min" if rest or not minutes else "under 1 min"


def about(minutes: float) -> str:
    return f"about {duration(minutes)}".replace("about under", "under")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def opening_words(text: str, length: int = 60) -> str:
    words = " ".join(text.split())
    return words[:length] + "…" * (len(words) > length)
