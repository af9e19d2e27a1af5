"""The options that several `ner` commands share."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from entaudit import ner
from entaudit.cli.console import note
from entaudit.cli.corpus_options import columns_from
from entaudit.ner.settings import RECOMMENDED_ENCODER, TaggerSettings

Labels = Annotated[
    str | None,
    typer.Option(metavar="O,B-PER,…", help="The names of integer tags, in order from 0."),
]
UnusedLabels = Annotated[str | None, typer.Option(hidden=True)]
Triggers = Annotated[Path | None, typer.Option(help="A trigger file for the training sentences.")]
Vectors = Annotated[Path | None, typer.Option(help="Word vectors, as GloVe or word2vec text.")]
Encoder = Annotated[
    str | None,
    typer.Option(help=f"A Hugging Face model's name or folder, such as {RECOMMENDED_ENCODER}."),
]
SavedModel = Annotated[Path, typer.Argument(help="A folder that `ner train` wrote.")]
MovedEncoder = Annotated[
    str | None, typer.Option(help="Where the model's encoder is, if it has moved.")
]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
Share = Annotated[
    float | None,
    typer.Option(
        help="The share of unlabelled sentences that self-training adds each epoch. [default: 0.2]"
    ),
]
MaxEpochs = Annotated[
    int | None,
    typer.Option(help="Stop after this many epochs, even if dev F1 still rises. [default: 100]"),
]
DevSentences = Annotated[
    int | None, typer.Option(help="How many dev sentences decide when to stop. [default: 1000]")
]
SentenceSeconds = Annotated[
    float | None, typer.Option(help="The time for a sentence, whatever it holds. [default: 2]")
]
TokenSeconds = Annotated[
    float | None, typer.Option(help="The time to read a token. [default: 0.3]")
]
MentionSeconds = Annotated[
    float | None, typer.Option(help="The time to mark a mention. [default: 4]")
]


def reading(
    files: Sequence[Path],
    labels: str | None,
    documents: list[str] | None,
    format: str | None,
    column: list[str] | None,
    encoding: str,
    *,
    tagged: bool = True,
) -> "ner.SentenceReading":
    """How to read a command's `files`. An option that none of them needs is refused."""
    from entaudit.ner.reading import check_reading

    def announce(text: str) -> None:
        note(f"note: {text}")

    chosen = ner.SentenceReading(
        labels or (), columns_from(column), documents or (), format, encoding, announce
    )
    check_reading(files, chosen, tagged=tagged)
    return chosen


def stated(
    cost: "ner.TaggingCost | None" = None, **options: float | None
) -> "ner.TaggingCost | None":
    given = _given(options)
    return replace(cost or ner.TaggingCost(), **given) if given else cost


def adjusted(settings: TaggerSettings, **options: Any) -> TaggerSettings:
    return replace(settings, **_given(options))


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def advise(vectors: Path | None, encoder: str | None) -> None:
    if not vectors and not encoder:
        note(
            "note: the tagger knew no words before training. For a much better one, add "
            f"--encoder {RECOMMENDED_ENCODER}, or --vectors with GloVe or word2vec text."
        )
