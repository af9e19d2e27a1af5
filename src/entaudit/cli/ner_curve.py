"""`entaudit ner curve` and `entaudit ner demo`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from entaudit import ner
from entaudit.cli import ner_options as options
from entaudit.cli.console import ForceFlag, JsonFlag, note, print_result, progress_bar, say
from entaudit.cli.corpus_options import ColumnOption, DocumentsOption, EncodingOption, FormatOption
from entaudit.errors import UsageError

Output = Annotated[
    Path, typer.Option("--output", "-o", help="The folder for runs, table and report.")
]
Workers = Annotated[int | None, typer.Option(min=1, help="Runs at a time. [default: one per core]")]


def curve(
    output: Output,
    train: Annotated[
        Path | None, typer.Argument(help="Tagged sentences, unless the grid names them.")
    ] = None,
    dev: Annotated[
        Path | None, typer.Option(help="Tagged sentences that decide when to stop.")
    ] = None,
    test: Annotated[
        Path | None, typer.Option(help="Tagged sentences that each run is scored on.")
    ] = None,
    grid: Annotated[
        str | None,
        typer.Option(help="A TOML file, or a shipped grid: paper, paper-encoder, selection."),
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            help="blstm-crf, tmn, tmn-zero, tmn-random, or your own as module:Class; perhaps with "
            "+active, +tuned, +self, +paid or @ENCODER. Repeatable. "
            "[default: blstm-crf; with --triggers also tmn and its controls]"
        ),
    ] = None,
    fraction: Annotated[
        list[float] | None, typer.Option(help="Repeatable. [default: 0.05, 0.1, 0.2, 0.4]")
    ] = None,
    seed: Annotated[list[int] | None, typer.Option(help="Repeatable. [default: 1, 2, 3]")] = None,
    triggers: options.Triggers = None,
    vectors: options.Vectors = None,
    encoder: options.Encoder = None,
    self_train_share: options.Share = None,
    max_epochs: options.MaxEpochs = None,
    dev_sentences: options.DevSentences = None,
    paid_dev: Annotated[
        bool,
        typer.Option("--paid-dev", help="Also run each with dev sentences taken from its budget."),
    ] = False,
    times: Annotated[
        Path | None, typer.Option(help="Logged seconds for each sentence, as from `ner export`.")
    ] = None,
    sentence_seconds: options.SentenceSeconds = None,
    token_seconds: options.TokenSeconds = None,
    mention_seconds: options.MentionSeconds = None,
    trigger_cost: Annotated[
        float | None,
        typer.Option(help="How many times as long a sentence takes with triggers. [default: 1.5]"),
    ] = None,
    labels: options.Labels = None,
    documents: DocumentsOption = None,
    format: FormatOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = "utf-8",
    title: Annotated[str | None, typer.Option(help="The corpus's name in the report.")] = None,
    workers: Workers = None,
    cluster: Annotated[
        str | None, typer.Option(help="The address of a Dask scheduler to run on.")
    ] = None,
    device: options.Device = "auto",
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Run a grid of models, fractions and seeds, and report F1 against labour.

    Finished runs are kept, so the same command resumes an interrupted grid.
    """
    from entaudit.ner.curve.combinations import check_curve
    from entaudit.ner.curve.runner import run_grid, usable_cores

    inputs = {"train": train, "dev": dev, "test": test, "triggers": triggers, "vectors": vectors}
    more = {"encoder": encoder, "title": title, "times": times}
    plan = _plan(grid, inputs | more, model, fraction, seed)
    seconds = {"sentence": sentence_seconds, "token": token_seconds, "mention": mention_seconds}
    if (cost := options.stated(plan.cost, **seconds, triggers=trigger_cost)) is not plan.cost:
        plan = replace(plan, cost=cost, times=times)
    elif times:
        plan = replace(plan, cost=None)
    reading = options.reading(
        [plan.train, plan.dev, plan.test], labels, documents, format, column, encoding
    )
    plan = replace(
        plan,
        runs=ner.with_paid_dev(plan.runs) if paid_dev else plan.runs,
        reading=replace(reading, labels=reading.labels or plan.reading.labels),
    )
    check_curve(
        plan,
        vectors=vectors is not None,
        encoder=encoder is not None,
        max_epochs=max_epochs is not None,
        device=device != "auto",
        self_train_share=self_train_share is not None,
        trigger_cost=trigger_cost is not None,
    )
    settings = options.adjusted(
        plan.settings,
        self_train_share=self_train_share,
        max_epochs=max_epochs,
        dev_sentences=dev_sentences,
    )
    if any(run.variant.is_built_in and not run.variant.encoder for run in plan.runs):
        options.advise(plan.vectors, plan.encoder)
    with progress_bar() as progress:
        result = run_grid(
            replace(plan, settings=settings),
            output,
            workers=workers or usable_cores(),
            cluster=cluster,
            device=device,
            force=force,
            progress=progress,
        )
    _print_curve(result, output, as_json)


def demo(
    output: Output = Path("demo-curve"),
    workers: Workers = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Draw a small curve from a synthetic corpus."""
    from entaudit.ner.curve.runner import usable_cores

    # Each worker takes seconds to import PyTorch, which is as long as a run here.
    workers = workers or min(usable_cores(), 4)
    with progress_bar() as progress:
        result = ner.run_demo(output, workers=workers, force=force, progress=progress)
    _print_curve(result, output, as_json)
    show = note if as_json else say
    show("This corpus is synthetic, so these scores say nothing about real text.")


def _plan(
    source: str | None,
    inputs: dict[str, Any],
    models: list[str] | None,
    fractions: list[float] | None,
    seeds: list[int] | None,
) -> "ner.Grid":
    """Flags replace what the grid's file says."""
    from entaudit.ner.curve.variants import BASELINE, RANDOM_TRIGGERS, TMN, ZERO_QUERY

    if source is None:
        if not (inputs["train"] and inputs["dev"] and inputs["test"]):
            raise UsageError("give TRAIN, --dev and --test, or a --grid file that names them")
        usual = [BASELINE, TMN, ZERO_QUERY, RANDOM_TRIGGERS] if inputs["triggers"] else [BASELINE]
        runs = ner.cross(models or usual, fractions or [0.05, 0.1, 0.2, 0.4], seeds or [1, 2, 3])
        return ner.Grid(runs=runs, **{name: value for name, value in inputs.items() if value})
    grid = ner.read_grid(source, **inputs)
    varied = (
        ner.cross(models or [run.model], fractions or [run.fraction], seeds or [run.seed])
        for run in grid.runs
    )
    return replace(grid, runs=tuple(run for runs in varied for run in runs))


def _print_curve(result: "ner.Curve", folder: Path, as_json: bool) -> None:
    from entaudit.ner.curve import hours, tables

    where = f"Report: {folder / 'report.html'}"
    answers = *tables.answers(result), *hours.selection_answers(result)
    ending = hours.basis(result), hours.outlook(result), where
    print_result(as_json, asdict(result), tables.scores(result), *answers, *ending)
