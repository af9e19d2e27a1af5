"""`simulate` and `plan`: what an audit would cost, and how well its interval would hold."""

from pathlib import Path
from typing import Annotated

import typer

import entaudit
from entaudit.cli import corpus_options as reading
from entaudit.cli import hint_options as hinting
from entaudit.cli import recall_options as passages
from entaudit.cli import sampling_options as sampling
from entaudit.cli.console import ForceFlag, JsonFlag, note, print_result, progress_bar
from entaudit.cli.planning_text import plan_text, simulation_text
from entaudit.sampling.choices import Design
from entaudit.sampling.tuning import TUNING

ReplaysOption = Annotated[int, typer.Option(help="How many audits to replay for each figure.")]
_BASE, _SWITCH = TUNING.seconds_per_link, TUNING.seconds_per_switch
BaseOption = Annotated[
    float, typer.Option(help=f"The time to judge a link. Default: {_BASE}.", show_default=False)
]
SwitchOption = Annotated[
    float,
    typer.Option(
        help=f"The further time when a link's cluster differs from the last. Default: {_SWITCH}.",
        show_default=False,
    ),
]


def simulate(
    corpus: reading.CorpusArgument,
    truth: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column of known verdicts.")
    ] = None,
    gold: Annotated[
        Path | None, typer.Option(metavar="CORPUS", help="The true mentions, for --recall.")
    ] = None,
    versus: sampling.VersusOption = None,
    at_least: sampling.AtLeastOption = None,
    cut_off: sampling.CutOffOption = None,
    links: sampling.LinksOption = None,
    weight: sampling.WeightOption = None,
    recall: passages.RecallFlag = False,
    unit: passages.UnitOption = None,
    labels: passages.LabelsOption = None,
    words_per_minute: passages.SpeedOption = None,
    design: sampling.DesignsOption = None,
    replays: ReplaysOption = 1000,
    interval: sampling.IntervalOption = None,
    margin: sampling.MarginOption = None,
    confidence: sampling.ConfidenceOption = 0.95,
    hours: sampling.HoursOption = None,
    per_cluster: sampling.PerClusterOption = None,
    seed: sampling.SeedOption = 42,
    seconds_per_link: BaseOption = _BASE,
    seconds_per_switch: SwitchOption = _SWITCH,
    hint: hinting.HintOption = None,
    second: hinting.SecondOption = None,
    judge: hinting.JudgeOption = None,
    endpoint: hinting.EndpointOption = None,
    no_hints: hinting.NoHintsFlag = False,
    known: hinting.KnownOption = None,
    guidelines: hinting.GuidelinesOption = None,
    chart: Annotated[
        Path | None,
        typer.Option("--chart", "-o", metavar="FILE", help="Draw a chart: .png, .svg or .pdf."),
    ] = None,
    strata: reading.StrataOption = None,
    documents: reading.DocumentsOption = None,
    concepts: reading.ConceptsOption = None,
    nil: reading.NilOption = None,
    format: reading.FormatOption = None,
    column: reading.ColumnOption = None,
    encoding: reading.EncodingOption = "utf-8",
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Replay whole audits against known verdicts.

    Reports how often each design's interval held the truth, and what it cost. The default design
    is spread. One replay with a seed is the audit that `new` gives with that seed.
    """
    source = reading.source_from(corpus, documents, format, column, encoding, strata, nil, concepts)
    if chart:
        from entaudit.report import simulation

        inputs = [*map(Path, [*corpus, *(documents or ())]), *(concepts or ())]
        simulation.check_target(chart, inputs, force)
    with progress_bar() as progress:
        result = entaudit.simulate(
            source,
            truth,
            design or [Design.SPREAD],
            replays=replays,
            interval=interval,
            margin=margin,
            confidence=confidence,
            per_cluster=per_cluster,
            seed=seed,
            hours=hours,
            gold=gold and entaudit.Source([gold], encoding=encoding, nil=nil or ()),
            versus=versus,
            at_least=at_least,
            weight=weight,
            cut_off=cut_off,
            links=links,
            recall=passages.reading_from(recall, unit, labels, words_per_minute),
            hints=hinting.hints_from(hint, second, judge, endpoint, no_hints, known, encoding),
            guidelines=hinting.guidelines_in(guidelines, encoding),
            cost=entaudit.Cost(seconds_per_link, seconds_per_switch),
            progress=progress,
        )
    print_result(as_json, result.to_json(), *simulation_text(result))
    if chart:
        simulation.write_chart(result, chart, force)
        note(f"Wrote {chart}")


def plan(
    corpus: reading.CorpusArgument,
    accuracy: Annotated[
        float,
        typer.Option(
            help="A guess at the accuracy, or at precision and recall. 0.5 is the worst case."
        ),
    ] = 0.9,
    versus: sampling.VersusOption = None,
    at_least: sampling.AtLeastOption = None,
    cut_off: sampling.CutOffOption = None,
    links: sampling.LinksOption = None,
    weight: sampling.WeightOption = None,
    recall: passages.RecallFlag = False,
    unit: passages.UnitOption = None,
    labels: passages.LabelsOption = None,
    words_per_minute: passages.SpeedOption = None,
    difference: Annotated[
        float, typer.Option(help="A guess at the difference, with --versus.")
    ] = 0.0,
    design: sampling.DesignsOption = None,
    margin: Annotated[
        list[float] | None, typer.Option(help="A margin to cost. Repeatable.")
    ] = None,
    hours: Annotated[
        list[float] | None, typer.Option(help="Find the margin that so many hours buy. Repeatable.")
    ] = None,
    interval: sampling.IntervalOption = None,
    confidence: sampling.ConfidenceOption = 0.95,
    per_cluster: sampling.PerClusterOption = None,
    replays: Annotated[
        int | None,
        typer.Option(
            help="How many audits to replay for each figure. Default: until it is steady."
        ),
    ] = None,
    seed: sampling.SeedOption = 42,
    seconds_per_link: BaseOption = _BASE,
    seconds_per_switch: SwitchOption = _SWITCH,
    hint_quality: Annotated[
        float | None,
        typer.Option(
            metavar="AUC",
            help="A guess at the hints' quality, from 0.5 to 1. Default: 0.8, if a hint is named.",
        ),
    ] = None,
    hint: hinting.HintOption = None,
    second: hinting.SecondOption = None,
    judge: hinting.JudgeOption = None,
    endpoint: hinting.EndpointOption = None,
    no_hints: hinting.NoHintsFlag = False,
    known: hinting.KnownOption = None,
    guidelines: Annotated[Path | None, typer.Option(hidden=True)] = None,
    strata: reading.StrataOption = None,
    documents: reading.DocumentsOption = None,
    concepts: reading.ConceptsOption = None,
    nil: reading.NilOption = None,
    format: reading.FormatOption = None,
    column: reading.ColumnOption = None,
    encoding: reading.EncodingOption = "utf-8",
    as_json: JsonFlag = False,
) -> None:
    """Forecast links and hours before anyone starts.

    Needs no verdicts. By default it compares spread, srs and twcs at four margins and for three
    budgets of hours. With --versus or --at-least it forecasts the audit that `new` would create.
    """
    source = reading.source_from(corpus, documents, format, column, encoding, strata, nil, concepts)
    with progress_bar() as progress:
        result = entaudit.plan(
            source,
            accuracy,
            design or None,
            margins=margin or None,
            hours=hours or None,
            difference=difference,
            versus=versus,
            at_least=at_least,
            weight=weight,
            cut_off=cut_off,
            links=links,
            recall=passages.reading_from(recall, unit, labels, words_per_minute),
            replays=replays,
            interval=interval,
            confidence=confidence,
            per_cluster=per_cluster,
            seed=seed,
            hints=hinting.hints_from(hint, second, judge, endpoint, no_hints, known, encoding),
            hint_quality=hint_quality,
            cost=entaudit.Cost(seconds_per_link, seconds_per_switch),
            progress=progress,
        )
    print_result(as_json, result.to_json(), *plan_text(result))
