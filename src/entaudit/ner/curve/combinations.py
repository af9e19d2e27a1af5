"""Which of the settings that are laid over a grid none of its runs has a use for."""

from entaudit.errors import refuse_unused
from entaudit.ner.curve.grid import Grid
from entaudit.ner.curve.variants import SELF_TRAINED


def check_curve(
    grid: Grid,
    *,
    vectors: bool,
    encoder: bool,
    max_epochs: bool,
    device: bool,
    self_train_share: bool,
    trigger_cost: bool,
) -> None:
    """Each keyword says whether that setting is given.

    A grid's own settings are not checked, since it serves for any choice among its runs.
    """
    built_in = [run.variant for run in grid.runs if run.variant.is_built_in]
    if not built_in:
        refuse_unused(
            "no run is of a built-in tagger",
            vectors=vectors,
            encoder=encoder,
            max_epochs=max_epochs,
            device=device,
        )
    if all(variant.encoder for variant in built_in):
        refuse_unused("each model names its own after the @", encoder=encoder)
    if not any(SELF_TRAINED in variant for variant in built_in):
        refuse_unused(f"no `model` has {SELF_TRAINED}", self_train_share=self_train_share)
    if not grid.triggers and not any(brought.uses_triggers for brought in grid.predictions):
        refuse_unused("there are no `triggers`", trigger_cost=trigger_cost)
