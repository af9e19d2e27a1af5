"""A folder of sentences to annotate: making it, adding to it, and how far it is."""

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from entaudit.annotation.guidelines import Rulings
from entaudit.annotation.invites import Invites
from entaudit.annotation.store import DATABASE
from entaudit.corpus.source import PathLike
from entaudit.errors import InputError, UsageError
from entaudit.files.data_frames import paths_of
from entaudit.files.writing import is_vacant, staged
from entaudit.ner.annotating.exporting import export
from entaudit.ner.annotating.pool import Portion
from entaudit.ner.annotating.records import SentenceRecords
from entaudit.ner.annotating.setup import Setup, types_in
from entaudit.ner.combinations import check_annotation
from entaudit.ner.cost import trigger_ratio
from entaudit.ner.reading import SentenceReading, read_sentences
from entaudit.ner.running_text import placed
from entaudit.ner.sentences import Sentence
from entaudit.ner.tagging import model_types
from entaudit.progress import Progress, silent
from entaudit.wording import duration, plural

_FIXED = ("dev_share", "test_share", "seed")


@dataclass(frozen=True)
class Tally:
    """The finished sentences of each part, out of the `pool`, and the time that they took."""

    train: int
    dev: int
    test: int
    pool: int
    seconds: float
    trigger_seconds: float
    trigger_cost: float | None
    """How many times as long a sentence took with its triggers."""

    @property
    def sentences(self) -> int:
        return self.train + self.dev + self.test

    def in_short(self) -> str:
        said = f"{self.sentences:,} of {plural(self.pool, 'sentence')}"
        said += f" · {duration((self.seconds + self.trigger_seconds) / 60)}"
        return said + (f" · {self.trigger_cost:.2f}× with triggers" if self.trigger_cost else "")


class Annotation:
    """An open folder of sentences. `entaudit.serve` puts it before annotators."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)
        self._records = records = SentenceRecords(self.folder)
        self.name, self.identity = self.folder.resolve().name, records.store.fact("identity")
        self.invites, self.rulings = Invites(records.store), Rulings(records.store)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Annotation({str(self.folder)!r})"

    def close(self) -> None:
        self._records.close()

    @property
    def setup(self) -> Setup:
        return self._records.setup

    @property
    def guidelines(self) -> str:
        return self.setup.guidelines

    def tally(self) -> Tally:
        with self._records.current():
            counts, times = self._records.counts(), [t for t, _ in self._records.times().values()]
        seconds = sum(own for own, _ in times), sum(more or 0 for _, more in times)
        train, dev, test = (counts[part] for part in Portion)
        return Tally(train, dev, test, len(self._records.sampled), *seconds, trigger_ratio(times))

    def export(self, folder: PathLike, *, force: bool = False) -> list[Path]:
        """Write what `ner train` and `ner curve` read. It replaces only what it wrote before."""
        return export(self._records, Path(folder), force)


def open_annotation(
    folder: PathLike,
    texts: Iterable[PathLike] = (),
    *,
    labels: Iterable[str] | str = (),
    reading: SentenceReading | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Annotation:
    """Make the folder if it is new, and add the texts that it lacks.

    The `options` are the other fields of `Setup`. What is not given stays as it was.
    """
    folder, given = Path(folder), _located(options)
    paths, announce = paths_of(texts, "texts"), (reading or SentenceReading()).announce
    names = types_in(SentenceReading(labels if isinstance(labels, str) else tuple(labels)).labels)
    if not (folder / DATABASE).is_file():
        if not is_vacant(folder):
            raise InputError(folder, "already exists; name a new folder first, and then the texts")
        if not paths:
            raise UsageError(f"{folder} has no sentences yet; name the files of text after it")
        if not names and given.get("model"):
            names = model_types(Path(given["model"]))
        setup = Setup(names, **given)
        check_annotation(given, learn=setup.learn)
        _check_model(setup, announce)
        sentences = _read(paths, reading, progress)
        with (
            staged(folder.resolve()) as draft,
            closing(SentenceRecords.create(draft, setup)) as records,
        ):
            records.sampled.extend(sentences, setup.shares, setup.seed)
        return Annotation(folder)
    with closing(SentenceRecords(folder)) as records:
        old = records.setup
        if fixed := [name for name in _FIXED if given.get(name) not in (None, getattr(old, name))]:
            raise UsageError(f"`{fixed[0]}` is {getattr(old, fixed[0])} here, and cannot change")
        setup = replace(old, labels=names or old.labels, **given)
        check_annotation(given, learn=setup.learn)
        _check_model(setup, announce)
        if set(setup.labels) != set(old.labels):
            _check_new_labels(records, setup, announce)
        sentences = _read(paths, reading, progress)
        with records.store.transaction():
            records.sampled.extend(sentences, setup.shares, setup.seed)
            records.store.set_facts(setup=asdict(setup))
    return Annotation(folder)


def _check_new_labels(
    records: SentenceRecords, setup: Setup, announce: Callable[[str], None]
) -> None:
    finished = records.finished()
    if dropped := {m.label for each in finished for m in each.mentions} - set(setup.labels):
        raise UsageError(
            f"`labels` must name all the types, and {', '.join(sorted(dropped))} are in use"
        )
    if finished and (new := [label for label in setup.labels if label not in records.setup.labels]):
        announce(
            f"nobody has looked for {', '.join(new)} in the {plural(len(finished), 'sentence')} "
            "finished so far. Go back to those, or they will teach that there is none."
        )


def _check_model(setup: Setup, announce: Callable[[str], None]) -> None:
    if not (setup.model and setup.learn):
        return
    if setup.vectors:
        raise UsageError("a `model` has its own `vectors`; give one or the other")
    types = model_types(Path(setup.model))
    if unknown := [label for label in setup.labels if label not in types]:
        announce(
            f"the model finds {', '.join(types)}, so it suggests no {', '.join(unknown)} until it "
            "has been trained afresh on your sentences."
        )


def _read(paths: list[Path], reading: SentenceReading | None, progress: Progress) -> list[Sentence]:
    sentences = []
    for done, path in enumerate(paths):
        progress("Reading texts", done, len(paths))
        sentences += placed(read_sentences(path, tagged=False, reading=reading, markers=True))
    progress("Storing sentences", 0, None)
    return sentences


def _located(options: dict[str, Any]) -> dict[str, Any]:
    """Those that are given, with paths that hold from any working folder."""
    given = {name: value for name, value in options.items() if value is not None}
    if (
        str(given.get("encoder")).startswith((".", "/", "~"))
        and not Path(given["encoder"]).is_dir()
    ):
        raise InputError(given["encoder"], "there is no such folder")
    if given.get("vectors") and not Path(given["vectors"]).is_file():
        raise InputError(given["vectors"], "there is no such file")
    for name in ("model", "vectors", "encoder"):
        if given.get(name) and Path(given[name]).exists():
            given[name] = str(Path(given[name]).resolve())
    return given
