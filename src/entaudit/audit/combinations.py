"""Which arguments of `create_audit`, `plan` and `simulate` would have no effect together."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from entaudit.annotation.verdicts import Overlap
from entaudit.corpus.discover import discover, refuse_idle_columns
from entaudit.corpus.pool import on_cluster
from entaudit.corpus.source import Source
from entaudit.errors import refuse_unused
from entaudit.hints.spec import Hints
from entaudit.sampling.choices import Interval
from entaudit.sampling.cost import PAPER_COST, Cost
from entaudit.sampling.questions.hinted import takes_hints
from entaudit.sampling.settings import Settings


def check_columns(source: Source, versus: Source | Path | None) -> None:
    """Refuse a role in `columns` that neither output's format reads."""
    if on_cluster(source):
        return
    if isinstance(versus, Path) and versus.is_file():
        suffixes = [Path(str(path)).suffix.lower() for path in source.paths[:1]]
        if versus.suffix.lower() in suffixes:
            source = replace(source, paths=[*source.paths, versus])  # It is read in the same way.
    refuse_idle_columns([source])


def check_audit(settings: Settings, *, recall: bool, compared: bool, overlap: Overlap) -> None:
    _check_settings(settings, recall=recall, compared=compared)
    if not overlap.share:
        refuse_unused(
            "without `overlap` no link goes to several annotators",
            overlap_annotators=overlap.annotators != Overlap().annotators,
        )


def check_simulation(
    source: Source,
    chosen: Sequence[Settings],
    *,
    recall: bool,
    compared: bool,
    hints: Hints,
    guidelines: str,
    cost: Cost,
) -> None:
    for settings in chosen:
        _check_settings(settings, recall=recall, compared=compared)
    if not hints.judge:
        refuse_unused("in a replay only a `judge` reads them", guidelines=bool(guidelines))
    if recall:
        _check_replay_of_passages(source, cost)


def check_plan(
    source: Source,
    chosen: Sequence[Settings],
    *,
    recall: bool,
    compared: bool,
    hints: Hints,
    hint_quality: float | None,
    cost: Cost,
) -> None:
    """`hint_quality` is as the user gave it, before any default."""
    for settings in chosen:
        _check_settings(settings, recall=recall, compared=compared)
    guessed = hint_quality is not None
    if recall:
        _check_replay_of_passages(source, cost)
    elif compared:
        refuse_unused(
            "a comparison is forecast without hints",
            hint=bool(hints.columns),
            second=bool(hints.second),
            judge=bool(hints.judge),
            hint_quality=guessed,
        )
    elif not any(takes_hints(settings) for settings in chosen):
        refuse_unused(
            "hints need the `design` spread, with any `interval` but wald and betting",
            hint_quality=guessed,
        )
    # A simulated hint stands in for these files, so nothing else would notice a wrong name.
    for other in hints.others:
        discover(other)


def _check_settings(settings: Settings, *, recall: bool, compared: bool) -> None:
    given = settings.given
    if "links" in given:
        refuse_unused(
            "`links` says how many to judge for the cut-off",
            margin="margin" in given,
            hours="hours" in given,
        )
    if "hours" in given:
        refuse_unused("`hours` sets a time budget in its place", margin="margin" in given)
    if settings.at_least is not None and not settings.cut_off:
        own_interval = Interval.BETTING
    elif recall or compared or settings.weight or settings.cut_off:
        own_interval = Interval.KORN_GRAUBARD
    else:
        return
    refuse_unused(
        f"this question has a method of its own, with the {own_interval} interval",
        interval="interval" in given and settings.interval is not own_interval,
    )


def _check_replay_of_passages(source: Source, cost: Cost) -> None:
    refuse_unused("passages have no strata", strata=source.strata is not None)
    refuse_unused(
        "passages are timed by `words_per_minute`",
        seconds_per_link=cost.base != PAPER_COST.base,
        seconds_per_switch=cost.switch != PAPER_COST.switch,
    )
