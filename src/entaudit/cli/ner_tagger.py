"""`entaudit ner train`, `tag` and `suggest`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from entaudit import ner
from entaudit.cli import ner_options as options
from entaudit.cli.console import ForceFlag, JsonFlag, print_result, progress_bar
from entaudit.cli.corpus_options import ColumnOption, DocumentsOption, EncodingOption, FormatOption
from entaudit.ner.settings import TaggerSettings
from entaudit.wording import about, decimal, plural


def train(
    train: Annotated[
        Path, typer.Argument(help="Tagged tokens, or a corpus of texts with mentions.")
    ],
    dev: Annotated[Path, typer.Option(help="Tagged sentences that decide when to stop.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A new folder for the model.")],
    model: Annotated[
        str, typer.Option(help="blstm-crf, or tmn, which needs --triggers.")
    ] = "blstm-crf",
    triggers: options.Triggers = None,
    fraction: Annotated[float, typer.Option(help="The share of TRAIN whose tags are used.")] = 1.0,
    self_train: Annotated[
        bool,
        typer.Option("--self-train", help="Also learn from the rest of TRAIN, without its tags."),
    ] = False,
    self_train_share: options.Share = None,
    vectors: options.Vectors = None,
    encoder: options.Encoder = None,
    fine_tune: Annotated[
        bool, typer.Option("--fine-tune", help="Then train the encoder too: better, and slower.")
    ] = False,
    seed: Annotated[int, typer.Option(help="Chooses the sentences and the first weights.")] = 1,
    neighbours: Annotated[
        int | None,
        typer.Option(help="How many triggers tmn retrieves for a sentence. [default: 1]"),
    ] = None,
    max_epochs: options.MaxEpochs = None,
    dev_sentences: options.DevSentences = None,
    labels: options.Labels = None,
    documents: DocumentsOption = None,
    format: FormatOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = "utf-8",
    device: options.Device = "auto",
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Train a tagger until its dev F1 stops improving, and save it."""
    settings = options.adjusted(
        TaggerSettings(),
        self_train_share=self_train_share,
        neighbours=neighbours,
        max_epochs=max_epochs,
        dev_sentences=dev_sentences,
    )
    with progress_bar() as progress:
        trained = ner.train_tagger(
            train,
            dev,
            output,
            model=model,
            triggers=triggers,
            fraction=fraction,
            self_train=self_train,
            vectors=vectors,
            encoder=encoder,
            fine_tune=fine_tune,
            seed=seed,
            reading=options.reading([train, dev], labels, documents, format, column, encoding),
            settings=settings,
            device=device,
            force=force,
            progress=progress,
        )
    options.advise(vectors, encoder)
    epochs = len(trained.history)
    sizes = {"sentences": trained.sentences, "dev_sentences": trained.dev_sentences}
    print_result(
        as_json,
        {"model": model, "dev_f1": trained.dev_f1, "epochs": epochs, **sizes},
        f"Trained {model} on {plural(trained.sentences, 'sentence')} "
        f"for {plural(epochs, 'epoch')}.",
        f"F1 on {trained.dev_sentences:,} dev sentences: {decimal(trained.dev_f1, 4)}.",
        f"Saved in {output}",
    )


def tag(
    model: options.SavedModel,
    source: Annotated[
        Path,
        typer.Argument(metavar="INPUT", help="Running text, tokens or a corpus. Tags are ignored."),
    ],
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            help="The file for tokens and BIO tags; a .csv or .xlsx gets mentions.",
        ),
    ],
    mentions: Annotated[
        bool,
        typer.Option(
            "--mentions", help="Write a row for each mention, with its offsets and confidence."
        ),
    ] = False,
    show_triggers: Annotated[
        bool,
        typer.Option(
            "--show-triggers", help="Print the triggers that tmn retrieved for each sentence."
        ),
    ] = False,
    encoder: options.MovedEncoder = None,
    labels: options.UnusedLabels = None,
    documents: DocumentsOption = None,
    format: FormatOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = "utf-8",
    device: options.Device = "auto",
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Tag sentences with a saved model."""
    from entaudit.ner.tagging import MODEL_FILES, load_tagger, refuse_overwrite, tag_file

    refuse_overwrite([output], [source, *(model / name for name in MODEL_FILES)])
    tagger = load_tagger(model, encoder=encoder, device=device)
    if show_triggers:
        tagger.retrieve([])  # a blstm-crf refuses now, before anything is written
    with progress_bar() as progress:
        reading = options.reading([source], None, documents, format, column, encoding, tagged=False)
        sentences = tag_file(
            tagger, source, output, progress, mentions=mentions, reading=reading, force=force
        )
        retrieved = (
            tagger.retrieve([s.tokens for s in sentences], progress) if show_triggers else []
        )
    count = sum(tag.startswith("B-") for sentence in sentences for tag in sentence.tags)
    shown = [list(map(asdict, found)) for found in retrieved] if show_triggers else None
    lines = []
    for sentence, found in zip(sentences, retrieved, strict=False):
        lines.append(" ".join(sentence.tokens))
        lines += (f"    {t.type}: {t.text} (distance {decimal(t.distance, 2)})" for t in found)
    tagged = f"{plural(count, 'mention')} in {plural(len(sentences), 'sentence')}"
    lines.append(f"Tagged {tagged}. Wrote {output}")
    fields = {"sentences": len(sentences), "mentions": count, "triggers": shown}
    print_result(as_json, fields, *lines)


def suggest(
    model: options.SavedModel,
    pool: Annotated[
        Path, typer.Argument(help="Running text, tokens or a corpus. Tags are ignored.")
    ],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="A table or JSONL; any other name gets CoNLL columns."),
    ],
    count: Annotated[int | None, typer.Option(help="How many to write. [default: all]")] = None,
    exclude: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Sentences that are annotated already. Repeatable."),
    ] = None,
    sentence_seconds: options.SentenceSeconds = None,
    token_seconds: options.TokenSeconds = None,
    mention_seconds: options.MentionSeconds = None,
    encoder: options.MovedEncoder = None,
    labels: options.UnusedLabels = None,
    documents: DocumentsOption = None,
    format: FormatOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = "utf-8",
    device: options.Device = "auto",
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Rank sentences by what annotating them would teach a model, for the time that they take."""
    from entaudit.ner.tagging import MODEL_FILES, refuse_overwrite

    refuse_overwrite([output], [model / name for name in MODEL_FILES])
    cost = options.stated(sentence=sentence_seconds, token=token_seconds, mention=mention_seconds)
    with progress_bar() as progress:
        ranked = ner.suggest(
            ner.load_tagger(model, encoder=encoder, device=device),
            pool,
            output,
            count=count,
            exclude=exclude or (),
            cost=cost,
            reading=options.reading(
                [pool, *(exclude or ())], None, documents, format, column, encoding, tagged=False
            ),
            force=force,
            progress=progress,
        )
    minutes = sum(each.seconds for each in ranked) / 60
    print_result(
        as_json,
        {"sentences": len(ranked), "hours": minutes / 60},
        f"Wrote {plural(len(ranked), 'sentence')} to {output}, the most useful first.",
        f"At the {'stated' if cost else 'assumed'} cost they take {about(minutes)}. "
        "Train and ask again whenever your training set has grown by a third.",
    )
