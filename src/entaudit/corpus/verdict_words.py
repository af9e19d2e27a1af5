"""The words in which people, spreadsheets and other tools write a verdict, or yes and no.

Every file of verdicts is read through here, so that a word means the same to every command.
"""

import re

from entaudit.errors import EntauditError

CORRECT, WRONG, TOO_GENERAL, UNSURE = VERDICTS = ("correct", "wrong", "too_general", "unsure")
ADVICE = "correct, too_general, wrong or unsure; or 1 and 0, yes and no, accept and reject"

TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y", "wahr", "vrai", "vero", "verdadero"), True),
    **dict.fromkeys(("false", "f", "no", "n", "falsch", "faux", "falso"), False),
}
"""A spreadsheet saves true and false in its own language."""

_ANSWERS = TRUTHS | {"1": True, "0": False}
_WORDS = {
    **{verdict: verdict for verdict in VERDICTS},
    **{word: CORRECT if answer else WRONG for word, answer in _ANSWERS.items()},
    **dict.fromkeys(("accept", "accepted"), CORRECT),
    **dict.fromkeys(("reject", "rejected", "incorrect"), WRONG),
    # `ignore` is Prodigy's answer for what one cannot tell.
    **dict.fromkeys(("ignore", "?", "unknown"), UNSURE),
}
# How people, spreadsheets, R, pandas and databases write that a cell has no value.
_MISSING = {"", "-", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "undefined", "\\n"}


def spelling(text: str) -> str:
    """Words as people type them, such as ` Too general`, in our spelling."""
    return re.sub(r"[\s_-]+", "_", text.strip().casefold())


def is_blank(cell: str) -> bool:
    """Whether a cell that takes one of a few words, or a number, has been left unanswered."""
    return cell.strip().casefold() in _MISSING


def read_verdict(cell: str) -> str | None:
    """One of `VERDICTS`, or None if the cell is blank. Any other word is refused."""
    if is_blank(cell):
        return None
    if (verdict := _WORDS.get(_word(cell))) is None:
        raise unknown_verdict(cell)
    return verdict


def unknown_verdict(cell: str) -> EntauditError:
    return EntauditError(f"unknown verdict {cell[:50]!r}; use {ADVICE}")


def yes_or_no(cell: str) -> bool | None:
    """The answer in a cell, or None if it holds neither."""
    return _ANSWERS.get(_word(cell))


def flag(cell: str, name: str) -> bool:
    """Whether the cell of the column `name` is ticked. A word that is no answer is refused."""
    if is_blank(cell):
        return False
    if _word(cell) == "x":
        return True
    if (answer := yes_or_no(cell)) is None:
        raise EntauditError(f"{name} must be yes or empty, not {cell[:50]!r}")
    return answer


def _word(cell: str) -> str:
    """The cell in our spelling. A spreadsheet may have saved 1 as 1.0 or 1,00."""
    return re.sub(r"^([01])[.,]0+$", r"\1", spelling(cell))
