"""The errors that a user can mend. Their messages name the cause and, if known, the remedy.

A message names a setting as Python does, in backticks. The commands turn that into their option.
"""

from typing import TypeVar

T = TypeVar("T")


class EntauditError(Exception):
    """Bad input, or a file that cannot be read or written. Commands exit with status 1."""


class UsageError(EntauditError):
    """Settings that are out of range or do not go together. Commands exit with status 2."""


class StorageError(EntauditError):
    """The audit could not be read or written. Nothing was changed, and a retry may work."""


class InputError(EntauditError):
    """A fault at a known place in a user's file."""

    def __init__(self, path: object, problem: str, line: int | None = None) -> None:
        super().__init__(path, problem, line)
        self.path, self.problem, self.line = path, problem, line

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}, line {self.line}"
        return f"{place}: {self.problem}"


def expect(value: object, kind: type[T], what: str) -> T:
    """For the arguments that are easy to get wrong in a notebook, where nothing checks types."""
    if not isinstance(value, kind):
        raise UsageError(f"{what} must be a {kind.__name__}, not a {type(value).__name__}.")
    return value


def refuse_unused(reason: str, **given: bool) -> None:
    """Refuse the first of these settings that is given, as it would have no effect."""
    for name, is_given in given.items():
        if is_given:
            raise UsageError(f"`{name}` has no effect, since {reason}. Leave it out.")
