"""`entaudit ner score`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from entaudit import ner
from entaudit.cli import ner_options as options
from entaudit.cli import score_text
from entaudit.cli.console import JsonFlag, Text, print_result
from entaudit.cli.corpus_options import ColumnOption, DocumentsOption, EncodingOption, FormatOption
from entaudit.cli.score_text import ConfidenceOption, ResamplesOption, SeedOption
from entaudit.corpus.tags import Scheme


def score(
    gold: Annotated[
        Path, typer.Argument(help="The true tags, or a corpus with the true mentions.")
    ],
    predicted: Annotated[Path, typer.Argument(help="A tagger's tags for the same tokens or text.")],
    strict: Annotated[
        bool,
        typer.Option(
            "--strict", help="Leave out ill-formed mentions. By default they are repaired."
        ),
    ] = False,
    scheme: Annotated[
        Scheme | None,
        typer.Option(case_sensitive=False, help="The scheme of both files. [default: detected]"),
    ] = None,
    against: Annotated[
        Path | None, typer.Option(help="A second tagger's tags, for a paired test.")
    ] = None,
    confidence: ConfidenceOption = 0.95,
    resamples: ResamplesOption = 10_000,
    seed: SeedOption = 1,
    labels: options.Labels = None,
    documents: DocumentsOption = None,
    format: FormatOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = "utf-8",
    as_json: JsonFlag = False,
) -> None:
    """Score predicted mentions: precision, recall and F1, overall and by type."""
    files = [gold, predicted, against] if against else [gold, predicted]
    reading = options.reading(files, labels, documents, format, column, encoding)
    result = ner.score_files(gold, predicted, strict=strict, scheme=scheme, reading=reading)
    low, high = result.interval(confidence, resamples, seed)
    fields: dict[str, object] = {
        **result.as_dict(),
        "low": low,
        "high": high,
        "confidence": confidence,
        "types": {kind: counts.as_dict() for kind, counts in result.types.items()},
        "mode": "strict" if strict else "conlleval",
        "schemes": {"gold": result.gold_scheme, "predicted": result.predicted_scheme},
        "repairs": 0 if strict else result.ill_formed_gold + result.ill_formed_predicted,
        "ill_formed": {"gold": result.ill_formed_gold, "predicted": result.ill_formed_predicted},
        "against": None,
    }
    lines = [score_text.interval_line("F1", result.f1, (low, high), confidence)]
    if against:
        other = ner.score_files(gold, against, strict=strict, scheme=scheme, reading=reading)
        paired = ner.compare(result, other, confidence, resamples, seed)
        fields["against"] = {"f1": other.f1, **asdict(paired)}
        lines.append(score_text.paired_line(against, other.f1, paired, confidence))
    print_result(as_json, fields, *_score_text(result), *lines)


def _score_text(result: "ner.Score") -> Text:
    yield score_text.counts_table("Type", [*result.types.items(), ("All types", result)])
    mode = "strict. Ill-formed mentions left out" if result.strict else "conlleval. Repairs"
    yield (
        f"Mode: {mode}: "
        f"{result.ill_formed_predicted:,} in the predictions ({result.predicted_scheme.name}), "
        f"{result.ill_formed_gold:,} in gold ({result.gold_scheme.name})."
    )
