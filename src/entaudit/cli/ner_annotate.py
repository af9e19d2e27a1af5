"""`entaudit ner annotate` and `entaudit ner export`."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import entaudit
from entaudit import ner
from entaudit.cli import hint_options, serving
from entaudit.cli import ner_options as options
from entaudit.cli.console import ForceFlag, JsonFlag, note, print_result, progress_bar, say
from entaudit.cli.corpus_options import ColumnOption, DocumentsOption, EncodingOption, FormatOption
from entaudit.ner.settings import RECOMMENDED_ENCODER

Folder = Annotated[Path, typer.Argument(help="The folder that keeps the sentences and the work.")]


def annotate(
    folder: Folder,
    texts: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[TEXT]...", help="Running text, tokens or a corpus to add."),
    ] = None,
    labels: Annotated[
        str | None,
        typer.Option(metavar="TYPE,…", help="The types to mark, as PER,LOC or O,B-PER,…"),
    ] = None,
    triggers: Annotated[
        bool | None, typer.Option(help="Also ask for the words that show each mention's type.")
    ] = None,
    guidelines: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The rules, shown beside the sentence.")
    ] = None,
    learn: Annotated[
        bool | None,
        typer.Option(help="Let a model choose sentences and suggest mentions. [default: learn]"),
    ] = None,
    model: Annotated[Path | None, typer.Option(help="A trained tagger to start from.")] = None,
    vectors: options.Vectors = None,
    encoder: options.Encoder = None,
    dev_share: Annotated[
        float | None, typer.Option(help="The share of the work that is for dev. [default: 0.1]")
    ] = None,
    test_share: Annotated[
        float | None, typer.Option(help="The share of the work that is for test. [default: 0.1]")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Fixes the random order. [default: 1]")] = None,
    documents: DocumentsOption = None,
    format: FormatOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = "utf-8",
    host: serving.HostOption = "127.0.0.1",
    port: serving.PortOption = None,
    url: serving.UrlOption = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = False,
    serve: Annotated[bool, typer.Option(help="Serve the page once the folder is ready.")] = True,
) -> None:
    """Serve a page for tagging sentences. The folder remembers its texts and options."""
    with progress_bar() as progress:
        annotation = ner.open_annotation(
            folder,
            texts or (),
            labels=labels or (),
            reading=options.reading(
                texts or (), None, documents, format, column, encoding, tagged=False
            ),
            progress=progress,
            triggers=triggers,
            guidelines=guidelines and hint_options.guidelines_in(guidelines, encoding),
            learn=learn,
            model=model,
            vectors=vectors,
            encoder=encoder,
            dev_share=dev_share,
            test_share=test_share,
            seed=seed,
        )
    with annotation:
        setup = annotation.setup
        say(f"{folder}: {annotation.tally().in_short()}. Types: {', '.join(setup.labels)}.")
        if setup.learn and not (setup.model or setup.vectors or setup.encoder):
            note(f"note: for much better suggestions, add --encoder {RECOMMENDED_ENCODER}.")
        if serve:
            page = "/" if browser else None
            entaudit.serve(annotation, host, port, url=url, open_page=page, announce=say)


def export(
    folder: Folder,
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder for the files.")],
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Write the annotated sentences, their triggers and their times, for training and curves."""
    with ner.Annotation(folder) as annotation:
        files, tally = annotation.export(output, force=force), annotation.tally()
    grid, curve = (shlex.quote(str(output / name)) for name in ("grid.toml", "curve"))
    print_result(
        as_json,
        asdict(tally) | {"files": list(map(str, files))},
        f"{tally.in_short()}. Train: {tally.train:,}, dev: {tally.dev:,}, test: {tally.test:,}.",
        f"Wrote {', '.join(file.name for file in files)} in {output}",
        f"Next: entaudit ner curve --grid {grid} -o {curve}"
        if tally.dev and tally.test
        else "A curve needs dev and test sentences too, so annotate more first.",
    )
