"""Which arguments of training and annotation would have no effect together."""

from collections.abc import Collection

from entaudit.errors import refuse_unused
from entaudit.ner.settings import TaggerSettings

_DEFAULTS = TaggerSettings()


def check_training(settings: TaggerSettings, *, model: str, self_train: bool) -> None:
    if not self_train:
        refuse_unused(
            "it is only for `self_train`",
            self_train_share=settings.self_train_share != _DEFAULTS.self_train_share,
        )
    if model != "tmn":
        refuse_unused(
            "only the `model` tmn retrieves triggers",
            neighbours=settings.neighbours != _DEFAULTS.neighbours,
        )


def check_annotation(given: Collection[str], *, learn: bool) -> None:
    """`given` names the fields of the setup that are being set."""
    if not learn:
        refuse_unused(
            "no model runs unless `learn` is on",
            model="model" in given,
            vectors="vectors" in given,
            encoder="encoder" in given,
        )
