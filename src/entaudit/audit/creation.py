"""Create an audit. It is built beside its place and moved there whole."""

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path

from entaudit.annotation.guidelines import paragraphs
from entaudit.annotation.store import CATALOGUE, SNAPSHOT
from entaudit.annotation.verdicts import Entry, Origin, Overlap, Verdict
from entaudit.audit.asking import Asked, Asker, check_settings
from entaudit.audit.audit import AnyAudit, Audit, open_audit
from entaudit.audit.base import NO_HINTS
from entaudit.audit.combinations import check_audit, check_columns
from entaudit.audit.corpus_names import name_from_corpus
from entaudit.audit.frame import frame_of
from entaudit.audit.freezing import audit_folder, freeze, other_output, pooled
from entaudit.audit.hinting import Hinter, frozen
from entaudit.audit.naming import try_look_up
from entaudit.audit.opening import create_store
from entaudit.audit.reaudit import ReauditPlan, plan_reaudit
from entaudit.audit.recall import asking as passages
from entaudit.audit.recall.asking import Reading
from entaudit.audit.recall.audit import RecallAudit
from entaudit.concepts.build import add_fetched, build_catalogue
from entaudit.concepts.vocabularies import GUTBRAINIE
from entaudit.corpus.source import Corpus, PathLike, Source, source_of
from entaudit.errors import EntauditError, UsageError, expect
from entaudit.files.data_frames import TableLike, paths_of
from entaudit.files.writing import is_vacant, staged
from entaudit.hints.known import Known
from entaudit.hints.spec import Hints
from entaudit.progress import Progress, silent
from entaudit.sampling.settings import Settings
from entaudit.wording import plural

_DEFAULTS, _NO_OVERLAP, _NAMES_ONLY = Settings(), Overlap(), Hints()
_KNOWN = "known beforehand"
"""The annotator of the known verdicts."""


def create_audit(
    folder: PathLike,
    corpus: Corpus,
    settings: Settings = _DEFAULTS,
    *,
    concepts: Sequence[TableLike] | TableLike = (),
    vocabularies: Mapping[str, Sequence[str]] | None = None,
    overlap: Overlap = _NO_OVERLAP,
    after: PathLike | None = None,
    versus: Source | TableLike | None = None,
    recall: Reading | bool = False,
    hints: Hints = _NAMES_ONLY,
    guidelines: str = "",
    lookup: bool = False,
    progress: Progress = silent,
) -> Audit:
    """Freeze a corpus in a new folder and draw its sample.

    `after` is the last release's audit. Its texts, catalogue, vocabularies, guidelines and
    spellings of "no concept" stand in for those that are not given. `versus` is another output to
    compare with, or an audit: then it is also `after`, and the margin is the change's.

    With `recall`, passages are sampled, and the result is a `RecallAudit`.

    With `lookup`, the sampled concepts that lack an entry are fetched from public services, now
    and while the audit is served. The audit's `looked_up` says what came of it.
    """
    if not isinstance(folder, str | os.PathLike):
        raise UsageError("The audit's folder comes first, as a path, and then its corpus.")
    folder, settings = Path(folder), expect(settings, Settings, "the settings")
    source = source_of(corpus)
    versus = other_output(versus)
    if recall:
        passages.check_settings(settings, hints, after=after, versus=versus, strata=source.strata)
    check_settings(settings, hints, versus is not None)
    check_columns(source, versus)
    check_audit(settings, recall=bool(recall), compared=versus is not None, overlap=overlap)
    if not is_vacant(folder):
        raise EntauditError(f"{folder} exists already, and is left as it is. Choose another name.")
    concepts = paths_of(concepts, "concepts") + paths_of(source.concepts, "concepts")
    if earlier := audit_folder(versus):
        if after is not None and not earlier.samefile(after):
            raise UsageError("`versus` names an audit, so `after` can only name the same one.")
        after = earlier

    if recall:
        with staged(folder.resolve()) as draft:
            draft.mkdir()
            catalogue = build_catalogue(concepts, draft / CATALOGUE, source.encoding, progress)
            source, reading = replace(source, concepts=()), Reading.of(recall)
            found = passages.freeze_passages(source, draft / SNAPSHOT, catalogue, reading, progress)
            name_from_corpus(catalogue, found.snapshot, None, progress)
            progress("Drawing the sample", 0, None)
            question, frame = passages.ask(settings, found, found.features(), hints)
            default = GUTBRAINIE if found.snapshot.summary.gutbrainie else {}
            create_store(
                *(draft, frame, question, overlap),
                reading=asdict(replace(reading, labels=found.summary.labels)),
                rejections=True,
                hinted=NO_HINTS | {"hints": [passages.HINT] * hints.names},
                guidelines=guidelines,
                vocabularies=dict(default if vocabularies is None else vocabularies),
                lookup=lookup,
            )
        return _opened(folder, progress)

    with (
        nullcontext() if after is None else open_audit(after) as old,
        staged(folder.resolve()) as draft,
    ):
        if isinstance(old, RecallAudit):
            raise UsageError(
                f"{after} audits passages, so no audit of links can build on it or be compared "
                "with it. Give its corpus's files as `versus`."
            )
        draft.mkdir()
        if old and not concepts:
            catalogue = old.catalogue.copy(draft / CATALOGUE)
        else:
            catalogue = build_catalogue(concepts, draft / CATALOGUE, source.encoding, progress)
            if old and (fetched := old.catalogue.fetched()):
                add_fetched(catalogue, fetched, ())
        source = replace(source, nil=source.nil or (old.corpus.nil if old else ()), concepts=())
        source = pooled(source, [settings], hints, versus=versus, after=after)
        texts = old._records.snapshot if old else None
        snapshot, comparison = freeze(source, versus, draft, catalogue, progress, texts)
        summary = snapshot.summary
        name_from_corpus(catalogue, snapshot, comparison, progress)
        reaudit = None
        if old:
            progress("Comparing the releases", 0, None)
            reaudit = plan_reaudit(old, snapshot, settings, comparison, catalogue)
        if vocabularies is None:
            default = GUTBRAINIE if summary.gutbrainie else {}
            vocabularies = (old and old._records.store.fact("vocabularies")) or default

        guidelines = guidelines or (old.guidelines if old else "")
        rulings = old.rulings.in_force() if old else []
        rules = "\n\n".join([guidelines, *paragraphs("", rulings)])
        frame = frame_of(snapshot)
        hinter = Hinter(snapshot, frame, catalogue, hints, rules, source.encoding, progress)
        # Where an estimate is carried over, few links are judged, and hints have little to save.
        if reaudit and reaudit.question:
            asked = Asked(reaudit.question, frame, {})
        else:
            asker = Asker(hinter, comparison, earlier_tries=reaudit.tries if reaudit else 0)
            asked = asker.ask(settings, settings.seed)
        known = _known_entries(hinter.known, reaudit)
        counts = {
            "known": len(known),
            "known_correct": sum(e.verdict is Verdict.CORRECT for e in known),
            "unmatched": hinter.known.unmatched,
            "uncompared": len(hinter.known.uncompared),
        }

        progress("Drawing the sample", 0, None)
        create_store(
            *(draft, asked.frame, asked.question, overlap, reaudit, known, rulings),
            hints=None if asked.pool is None else frozen(asked.pool, asked.hints),
            hinted={"hints": list(asked.hints), **counts},
            sides=comparison and asdict(comparison.sides),
            respelling=comparison and asdict(comparison.respelling),
            guidelines=guidelines,
            vocabularies=dict(vocabularies),
            lookup=lookup,
        )
    return _opened(folder, progress)


def _opened(folder: Path, progress: Progress) -> Audit:
    audit = Audit(folder)
    if audit.lookup:
        audit.looked_up = try_look_up(audit, progress)
    return audit


def _known_entries(known: Known, reaudit: ReauditPlan | None) -> list[Entry]:
    """Without the links that the earlier audit settled, which need no second verdict."""
    settled = reaudit.correct if reaudit else {}
    both = settled.keys() & known.verdicts.keys()
    if reversed_ := sum(settled[p] != (known.verdicts[p] == Verdict.CORRECT) for p in both):
        raise UsageError(
            f"`known` contradicts the earlier audit on {plural(reversed_, 'unchanged link')}. "
            "Correct those verdicts there, or leave them out of the file."
        )
    now, named = datetime.now(UTC), known.replacements
    return [
        Entry(p, _KNOWN, Verdict(verdict), now, None, "", named.get(p, ""), False, Origin.KNOWN)
        for p, verdict in known.verdicts.items()
        if p not in settled
    ]


def mark_as_demo(audit: AnyAudit, finished: bool) -> None:
    """So that its report calls the corpus synthetic, and a finished one's verdicts simulated."""
    audit._records.store.set_facts(demo="finished" if finished else "open")
