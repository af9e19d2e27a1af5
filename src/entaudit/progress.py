"""How long work reports its progress, without knowing who is listening."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with the step's name, the units done, and the total if it is known."""


def silent(step: str, done: int, total: int | None) -> None:
    """Report nothing: the default for Python callers."""
