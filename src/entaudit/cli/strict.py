"""Commands that pass over no option: neither one given twice, nor one that has no effect."""

from collections.abc import Callable
from copy import copy
from typing import Any, TypeVar

import typer
from typer.core import TyperCommand, TyperOption

from entaudit.cli.combinations import check_combination
from entaudit.errors import UsageError

_Function = TypeVar("_Function", bound=Callable[..., Any])


class StrictCommand(TyperCommand):
    # The context's class is Click's or Typer's own, by Typer's version.
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        typed = list(args)  # Parsing uses the list up.
        rest = super().parse_args(ctx, args)
        occurrences = self._occurrences(ctx, typed)
        for option in self._options():
            if not option.multiple:
                _check_repeats(ctx, option, occurrences.get(option.name or "", []))
        given = {
            _as_typed(option, ctx.params[option.name])
            for option in self._options()
            if option.name in occurrences
        }
        arguments = {p.name for p in self.params if p.name and not isinstance(p, TyperOption)}
        given |= {name.upper() for name in arguments if ctx.params[name] not in (None, (), [])}
        check_combination(_full_name(ctx), given)
        return rest

    def _options(self) -> list[TyperOption]:
        return [param for param in self.params if isinstance(param, TyperOption)]

    def _occurrences(self, ctx: Any, args: list[str]) -> dict[str, list[Any]]:
        """Every value that each option is given, found by parsing as if all were repeatable."""
        repeatable = copy(self)
        repeatable.params = [copy(param) for param in self.params]
        for option in repeatable._options():
            option.multiple = True
        values, _, _ = repeatable.make_parser(ctx).parse_args(args)
        return dict(values)


class StrictTyper(typer.Typer):
    """A group whose every command is a `StrictCommand`."""

    def command(self, name: str | None = None, **options: Any) -> Callable[[_Function], _Function]:
        return super().command(name, cls=StrictCommand, **options)


def _check_repeats(ctx: Any, option: TyperOption, values: list[Any]) -> None:
    """The values are compared as the command gets them, so `0.5` repeats `.5`."""
    for earlier in values[:-1]:
        if option.process_value(ctx, earlier) == ctx.params[option.name]:
            continue
        if option.secondary_opts:
            raise UsageError(f"Give {option.opts[0]} or {option.secondary_opts[0]}, not both.")
        raise UsageError(
            f"{option.opts[0]} takes one value, but is given {earlier!r} and {values[-1]!r}. "
            "Leave one out."
        )


def _as_typed(option: TyperOption, value: object) -> str:
    """The option's long name. For a switch that is turned off, that is its `--no-` form."""
    return option.secondary_opts[0] if option.secondary_opts and not value else option.opts[0]


def _full_name(ctx: Any) -> str:
    """The command's name with its group's, such as `ner train`."""
    return str(ctx.command_path).removeprefix(ctx.find_root().command_path).strip()
