"""Forecast what an audit would cost, by replaying it on verdicts made up from a guess."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from scipy.special import ndtri

from entaudit.audit.asking import Asker, check_settings
from entaudit.audit.combinations import check_columns, check_plan
from entaudit.audit.comparison import Sides
from entaudit.audit.freezing import other_output, pooled
from entaudit.audit.guessing import GuessedHints, guessed_judge
from entaudit.audit.recall import asking as passages
from entaudit.audit.recall import replaying
from entaudit.audit.recall.asking import Reading
from entaudit.audit.replaying import asker_of, check_replays, replayed, with_per_cluster
from entaudit.corpus.pool import on_cluster
from entaudit.corpus.source import Corpus, Source, source_of
from entaudit.errors import UsageError
from entaudit.files.data_frames import TableLike
from entaudit.hints.spec import Hints
from entaudit.progress import Progress, silent
from entaudit.sampling import oracles
from entaudit.sampling.choices import Design, Interval
from entaudit.sampling.cost import PAPER_COST, Cost
from entaudit.sampling.frame import Floats, Ints
from entaudit.sampling.levels import ranks_of
from entaudit.sampling.questions.hinted import takes_hints
from entaudit.sampling.replay import Performance
from entaudit.sampling.settings import Settings

DESIGNS = (Design.SPREAD, Design.SRS, Design.TWCS)
MARGINS = (0.1, 0.05, 0.03, 0.02)
HOURS = (1.0, 4.0, 8.0)
USUAL_HINTS = (0.8, 0.6, 0.93)
"""The AUCs that replays take in turn for a hint, or a score to cut off by, if none is guessed."""
USUAL_OPINIONS = (0.87, 0.74, 0.97)
"""The same for a yes or no, which tends to tell more than a linker's own score."""
MODEL_ERROR = 0.18
"""About how far, as a share, the mean cost on made-up verdicts is from that on real ones."""
_NAMES_ONLY = Hints()


@dataclass(frozen=True)
class Forecast:
    """What a margin takes, or what some hours buy. The figures are means over replays."""

    design: str
    interval: Interval
    margin: float
    links: float
    links_range: tuple[float, float]
    """Nine audits in ten take a number of links between these."""
    hours: float
    long_hours: float
    """Nine audits in ten take no longer."""
    caveat: str | None
    passed: float | None
    failed: float | None
    kept: float | None
    words: float | None


@dataclass(frozen=True)
class Plan:
    accuracy: float
    links: int
    confidence: float
    cost: Cost
    margins: list[Forecast]
    budgets: list[Forecast]
    hint_quality: float | None
    known: int
    """The links with known verdicts. The guessed accuracy is that of the others."""
    versus: Sides | None = None
    difference: float | None = None
    passages: int | None = None
    words_per_minute: float | None = None
    uncompared: int = 0
    """The links that stay unknown since their gold has no concept, or is of another vocabulary."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def plan(
    source: Corpus,
    accuracy: float = 0.9,
    designs: Sequence[Design | str] | None = None,
    *,
    margins: Sequence[float] | None = None,
    hours: Sequence[float] | None = None,
    replays: int | None = None,
    interval: Interval | str | None = None,
    confidence: float = 0.95,
    per_cluster: int | None = None,
    seed: int = 42,
    versus: Source | TableLike | None = None,
    difference: float = 0.0,
    at_least: float | None = None,
    weight: str | None = None,
    cut_off: str | None = None,
    links: int | None = None,
    recall: Reading | bool = False,
    hints: Hints = _NAMES_ONLY,
    hint_quality: float | None = None,
    cost: Cost = PAPER_COST,
    progress: Progress = silent,
) -> Plan:
    """Forecast audits of a corpus by replaying them on verdicts made up at a guessed accuracy.

    `hint_quality` is a guess at the hints' AUC, which the made-up verdicts then bear out. A
    simulated score stands in for a model, which is not asked.
    A comparison is forecast without hints, at a guessed `difference`.
    With `recall`, the `accuracy` is the guess at both precision and recall.
    """
    if hint_quality is not None and not 0.5 <= hint_quality <= 1:
        raise UsageError(f"`hint_quality` is an AUC, from 0.5 to 1, not {hint_quality:g}")
    check_replays(replays)
    source, versus = source_of(source), other_output(versus)
    if not 0 <= accuracy <= 1:
        raise UsageError(f"`accuracy` must be from 0 to 1, not {accuracy:g}; 90% is 0.9")
    if difference and (versus is None or not -1 < difference < 1):
        raise UsageError("`difference` goes with `versus`, and lies between -1 and 1")
    asked: Any = {"at_least": at_least, "weight": weight, "cut_off": cut_off, "links": links}
    usual = versus is None and at_least is None
    if designs is None:
        designs = (
            DESIGNS if usual and not (weight or recall or on_cluster(source)) else [Design.SPREAD]
        )
    pairs = with_per_cluster(designs, per_cluster)
    aims: Sequence[float | None] = margins or ([] if hours else [None])
    if usual:
        aims, hours = MARGINS if margins is None else margins, HOURS if hours is None else hours
    takes = [
        Settings(design, interval, margin, confidence, count, seed, **asked)
        for margin in aims
        for design, count in pairs
    ]
    # With no margin to fix its width, the default interval is Korn and Graubard's.
    timed = Interval.KORN_GRAUBARD if interval == Interval.FIXED_WIDTH else interval
    buys = [
        Settings(design, timed, None, confidence, count, seed, budget, **asked)
        for budget in hours or ()
        for design, count in pairs
    ]
    chosen = [*takes, *buys]
    check_columns(source, versus)
    check_plan(
        source,
        chosen,
        recall=bool(recall),
        compared=versus is not None,
        hints=hints,
        hint_quality=hint_quality,
        cost=cost,
    )
    if recall:
        reading = Reading.of(recall)
        for settings in chosen:
            passages.check_settings(settings, hints, versus=versus, hint_quality=hint_quality)
        with replaying.passages_of(source, reading, progress) as read:
            results = replaying.forecast(read, accuracy, chosen, replays, reading, hints, progress)
        found = [_forecast(*each, len(read)) for each in zip(chosen, results, strict=True)]
        return Plan(
            *(accuracy, read.summary.mentions, confidence, cost),
            *(found[: len(takes)], found[len(takes) :], None, 0),
            passages=len(read),
            words_per_minute=reading.words_per_minute,
        )
    check_settings(max(chosen, key=takes_hints, default=Settings()), hints, versus is not None)
    if isinstance(source, Source):
        source = pooled(source, chosen, hints, versus=versus)
    with asker_of(source, versus, hints, "", progress) as asker:
        judge, hint_quality = _guessing(asker, chosen, accuracy, difference, hint_quality)
        replayed_each = replayed(asker, judge, accuracy, chosen, replays, cost)
        unknown = asker.totals.whole.links - len(asker.hinter.known_positions)
        unknown += asker.comparison.sides.links if asker.comparison else 0
        found = [_forecast(*each, unknown) for each in replayed_each]
    known, sides = (
        len(asker.hinter.known_positions),
        asker.comparison.sides if asker.comparison else None,
    )
    return Plan(
        *(accuracy, asker.totals.whole.links, confidence, cost),
        *(found[: len(takes)], found[len(takes) :], hint_quality, known),
        versus=sides,
        difference=difference if sides else None,
        uncompared=len(asker.hinter.known.uncompared),
    )


def _guessing(
    asker: Asker,
    chosen: Sequence[Settings],
    accuracy: float,
    difference: float,
    hint_quality: float | None,
) -> tuple[oracles.Oracle, float | None]:
    """A judge who makes verdicts up, and the AUC taken for any hints, which the asker is given."""
    frame, comparison = asker.hinter.frame, asker.comparison
    asker.hints_of = lambda hinter, pool: {}
    if comparison:
        links = frame.links, comparison.sides.links
        return oracles.guessed_sides(comparison.units, *links, accuracy, difference), None
    ranks: Callable[[Ints], Floats] | None = None
    usual = USUAL_HINTS
    if chosen and (column := chosen[0].cut_off):
        ranks = ((1 + ranks_of(asker.scores(column))) / 2).take
    elif any(map(takes_hints, chosen)):
        hints = GuessedHints(asker.hinter, chosen[0].seed, at_least_one=hint_quality is not None)
        if hints:
            asker.hints_of, ranks = hints.values, hints.ranks()
            usual = USUAL_OPINIONS if hints.is_opinion else USUAL_HINTS
    if ranks is None:
        return oracles.guessed(frame, accuracy), None
    aucs = usual if hint_quality is None else [hint_quality]
    return guessed_judge(frame, accuracy, aucs, ranks), aucs[0]


def _forecast(settings: Settings, found: Performance, most_links: int) -> Forecast:
    """The means over the replays, with ranges that allow for the verdicts' being made up."""
    # Simple random sampling does not care how errors are spread, so its replays are true to life.
    doubt = 0 if settings.design == Design.SRS else MODEL_ERROR

    def widened(quantile: float, mean: float, level: float) -> float:
        if not (mean and quantile):
            return quantile
        distance = math.hypot(math.log(quantile / mean), doubt * ndtri(level))
        return mean * math.exp(math.copysign(distance, level - 0.5))

    fewest, most = found.links_range
    most = min(widened(most, found.links, 0.95), settings.links or math.inf, most_links)
    return Forecast(
        design=found.design,
        interval=found.interval,
        margin=settings.margin if settings.hours is settings.links is None else found.margin,
        links=found.links,
        links_range=(widened(fewest, found.links, 0.05), most),
        hours=found.minutes / 60,
        long_hours=widened(found.long_minutes, found.minutes, 0.9) / 60,
        caveat=found.caveat,
        passed=found.passed,
        failed=found.failed,
        kept=found.kept,
        words=found.words,
    )
