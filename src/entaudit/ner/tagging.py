"""Train a tagger from files, and tag files with it. PyTorch is imported only when it is needed."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from entaudit.corpus.discover import documents_beside
from entaudit.corpus.source import PathLike
from entaudit.corpus.tags import spell
from entaudit.corpus.tokens import DOCUMENT_START
from entaudit.errors import InputError, UsageError
from entaudit.files.table_writer import check_extension
from entaudit.files.writing import check_replaceable, is_among, is_vacant
from entaudit.ner.combinations import check_training
from entaudit.ner.extras import require_models
from entaudit.ner.mention_table import write_mentions
from entaudit.ner.reading import SentenceReading, read_sentences
from entaudit.ner.records import read_model_record
from entaudit.ner.running_text import placed
from entaudit.ner.sentences import Sentence, write_sentences
from entaudit.ner.settings import TaggerSettings, check_seed
from entaudit.ner.split import make_split
from entaudit.ner.token_files import read_blocks
from entaudit.ner.triggers import attach_triggers
from entaudit.ner.vectors import read_vectors
from entaudit.progress import Progress, silent

if TYPE_CHECKING:
    from entaudit.ner.models.tagger import Tagger
    from entaudit.ner.models.training import Trained

MODEL_FILES = ("model.json", "model.safetensors")


def train_tagger(
    train: Path | str,
    dev: Path | str,
    output: Path | str | None = None,
    *,
    model: str = "blstm-crf",
    triggers: Path | str | None = None,
    fraction: float = 1.0,
    self_train: bool = False,
    vectors: Path | str | None = None,
    encoder: str | None = None,
    fine_tune: bool = False,
    seed: int = 1,
    settings: TaggerSettings | None = None,
    reading: SentenceReading | None = None,
    device: str = "auto",
    force: bool = False,
    progress: Progress = silent,
) -> "Trained":
    """Train a `blstm-crf` or a `tmn`, and save it in `output`: a new folder, unless `force`.

    Given `triggers`, both models take their fraction from the part that has triggers first.
    """
    check_seed(seed)
    if model not in ("blstm-crf", "tmn"):
        raise UsageError(f"the model is blstm-crf or tmn, not {model!r}")
    if model == "tmn" and triggers is None:
        raise UsageError("tmn needs triggers; give their file with `triggers`")
    if fine_tune and not encoder:
        raise UsageError("only an encoder can be fine-tuned; give one with `encoder`")
    settings = settings or TaggerSettings()
    check_training(settings, model=model, self_train=self_train)
    if output is not None:
        inputs = [train, dev, triggers, vectors, *_encoder_files(encoder)]
        refuse_overwrite([Path(output, name) for name in MODEL_FILES], inputs)
        _check_unused(Path(output), force)
    require_models(encoder)
    sentences = read_sentences(train, reading=reading)
    if triggers is not None:
        sentences = attach_triggers(sentences, triggers)
    held_out = read_sentences(dev, reading=reading)
    split = make_split(sentences, held_out, fraction, seed, settings.dev_sentences)
    if self_train and not split.unlabelled:
        raise UsageError(
            "self-training needs sentences to be left unlabelled; give `fraction` below 1"
        )

    from entaudit.ner.models import storage, training, tuning
    from entaudit.ner.models.devices import choose_device
    from entaudit.ner.models.encoder import FrozenEncoder

    device = choose_device(device)
    trained = training.fit(
        split,
        triggers=model == "tmn",
        settings=settings,
        vectors=None if vectors is None else read_vectors(vectors, progress),
        encoder=FrozenEncoder(encoder, device) if encoder else None,
        seed=seed,
        device=device,
        progress=progress,
    )
    if fine_tune:
        trained = tuning.fine_tune(trained, split, seed, progress)
    if self_train:
        trained = training.self_train(trained, split, seed, progress)
    if output is not None:
        storage.save(trained.tagger, Path(output), force)
    return trained


def load_tagger(
    folder: Path | str, *, encoder: str | None = None, device: str = "auto"
) -> "Tagger":
    """Load a saved model. `encoder` says where its encoder is now, if that has moved."""
    require_models(encoder)

    from entaudit.ner.models import storage
    from entaudit.ner.models.devices import choose_device

    return storage.load(Path(folder), encoder, choose_device(device))


def model_types(folder: Path) -> tuple[str, ...]:
    """The types that a saved model finds. This needs no PyTorch."""
    try:
        return tuple(read_model_record(folder)["vocabulary"]["types"])
    except (KeyError, TypeError):
        raise InputError(folder, "the model is damaged") from None


def tag_file(
    tagger: "Tagger",
    source: Path | str,
    output: Path | str,
    progress: Progress = silent,
    *,
    mentions: bool = False,
    reading: SentenceReading | None = None,
    force: bool = False,
) -> list[Sentence]:
    """Write `source` with predicted BIO tags, and return its sentences so tagged.

    With `mentions`, or for a .csv or .xlsx, write a table with a row for each mention instead.
    """
    output = Path(output)
    if mentions := mentions or output.suffix.lower() in (".csv", ".xlsx"):
        check_extension(output)
    outputs = [output, documents_beside(output)] if mentions else [output]
    encoder = _encoder_files(tagger.encoder.name if tagger.encoder else None)
    refuse_overwrite(outputs, [source, *encoder, *(reading.documents if reading else ())])
    blocks = read_sentences(source, tagged=False, reading=reading, markers=True)
    # A file with these tokens may prove identical. Any other is refused before the work.
    check_replaceable(output, force, lambda _: mentions or _holds(output, blocks))
    sentences = placed(blocks) if mentions else [b for b in blocks if b.tokens != DOCUMENT_START]
    tokens = [sentence.tokens for sentence in sentences]
    if mentions:
        found = tagger.predict(tokens, progress)
        write_mentions(output, sentences, found, force)
        tags = [spell(each.mentions, len(own)) for each, own in zip(found, tokens, strict=True)]
    else:
        tags = tagger.tag(tokens, progress)
    tagged = [replace(sentence, tags=own) for sentence, own in zip(sentences, tags, strict=True)]
    if not mentions:
        rest, marker = iter(tagged), Sentence(DOCUMENT_START, ("O",))
        written = (marker if block.tokens == DOCUMENT_START else next(rest) for block in blocks)
        write_sentences(output, written, force=force)
    return tagged


def refuse_overwrite(outputs: Iterable[Path], inputs: Sequence[PathLike | None]) -> None:
    for output in outputs:
        if is_among(output, (Path(path) for path in inputs if path)):
            raise UsageError(
                f"{output} is an input, and would be overwritten; choose another output"
            )


def _encoder_files(encoder: str | None) -> list[Path]:
    return list(Path(encoder).glob("*")) if encoder else []


def _holds(path: Path, blocks: list[Sentence]) -> bool:
    with suppress(InputError):
        return read_blocks(path, tagged=False, markers=True) == blocks
    return False


def _check_unused(folder: Path, force: bool) -> None:
    if folder.is_file():
        raise InputError(folder, "is a file; a model is saved in a folder")
    if not (force or is_vacant(folder)):
        raise InputError(folder, "already exists; name a new folder, or give `force`")
    for name in MODEL_FILES:
        check_replaceable(folder / name, force)
    folder.parent.mkdir(parents=True, exist_ok=True)  # fail now, not after training
