"""Which options of a command have no effect without, or beside, another.

These are the rules that only the command line needs, since Python has no such argument or cannot
be given it alone. The others are in `audit/combinations.py` and `ner/combinations.py`.
"""

from collections.abc import Collection
from dataclasses import dataclass

from entaudit.errors import UsageError


@dataclass(frozen=True)
class Needs:
    """The `options` have an effect only with one of the `others`. Arguments are in capitals."""

    options: tuple[str, ...]
    others: tuple[str, ...]
    reason: str

    def check(self, option: str, given: Collection[str]) -> None:
        if not any(other in given for other in self.others):
            raise UsageError(
                f"{option} has no effect without {' or '.join(self.others)}, since {self.reason}."
            )


@dataclass(frozen=True)
class Excludes:
    """The `options` have no effect beside the `other`."""

    options: tuple[str, ...]
    other: str
    reason: str

    def check(self, option: str, given: Collection[str]) -> None:
        if self.other in given:
            raise UsageError(f"{option} has no effect with {self.other}, since {self.reason}.")


@dataclass(frozen=True)
class Unused:
    """The `options` belong to a sister command. They are hidden here, and say why when typed."""

    options: tuple[str, ...]
    reason: str

    def check(self, option: str, given: Collection[str]) -> None:
        raise UsageError(f"{option} has no effect here, since {self.reason}. Leave it out.")


_SAMPLING = (
    Needs(("--unit", "--labels", "--words-per-minute"), ("--recall",), "it is about passages"),
    Needs(("--judge",), ("--endpoint",), "that says where the model is served"),
    Needs(("--endpoint",), ("--judge",), "that names the model to ask"),
)
_TAGS_UNREAD = Unused(("--labels",), "the input's tags are not read")
_NOT_SERVED = "nothing is served"

RULES: dict[str, tuple[Needs | Excludes | Unused, ...]] = {
    "new": (
        *_SAMPLING,
        Needs(("--overlap-annotators",), ("--overlap",), "that says which links go to several"),
    ),
    "plan": (*_SAMPLING, Unused(("--guidelines",), "a forecast asks nobody for a verdict")),
    "simulate": (*_SAMPLING, Needs(("--force",), ("--chart",), "no file is written")),
    "apply": (Needs(("--force",), ("--output",), "no file is written"),),
    "demo": (Excludes(("--port", "--browser"), "--no-serve", _NOT_SERVED),),
    "invite": (
        Needs(("--lead", "--revoke", "--url"), ("NAME",), "the invites are then only listed"),
        Excludes(("--lead", "--url"), "--revoke", "no link is made"),
    ),
    "ruling": (Needs(("--author",), ("TEXT", "--withdraw"), "the rulings are then only listed"),),
    "ner annotate": (
        Excludes(("--host", "--port", "--url", "--browser"), "--no-serve", _NOT_SERVED),
        Needs(("--documents", "--format", "--column"), ("TEXTS",), "no text is read"),
        Needs(("--encoding",), ("TEXTS", "--guidelines"), "no file is read"),
    ),
    "ner tag": (_TAGS_UNREAD,),
    "ner suggest": (_TAGS_UNREAD,),
    "ner curve": (Excludes(("--workers",), "--cluster", "the cluster's workers do the runs"),),
}


def check_combination(command: str, given: Collection[str]) -> None:
    """Refuse an option that would have no effect. `given` holds the names of all that are typed."""
    for rule in RULES.get(command, ()):
        for option in rule.options:
            if option in given:
                rule.check(option, given)
