"""Read annotated passages back, from our own files or from another tool's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from entaudit.annotation.sampled_passages import SampledPassage
from entaudit.annotation.verdicts import ERRORS, JudgedMention, Origin, Verdict, Version
from entaudit.audit.merging import JudgedFile, SheetRow
from entaudit.audit.recall import doccano, label_studio
from entaudit.audit.recall.exporting import check_extension, reference
from entaudit.audit.recall.marked_spans import MarkedSpan, read_marking
from entaudit.audit.recall.records import PassageRecords
from entaudit.corpus.formats._span_fields import field_text
from entaudit.corpus.identity import Likeness
from entaudit.corpus.model import NO_CONCEPT
from entaudit.corpus.verdict_words import flag
from entaudit.errors import EntauditError, InputError
from entaudit.files.jsonstream import open_json
from entaudit.scoring.matcher import likeness, match, same_concept

_SIGNATURE = ("annotator", "note", "decision", "seconds", "time")


class PassageFile(JudgedFile[SampledPassage]):
    """With `done`, every record counts as read but those that Prodigy rejected or skipped."""

    def __init__(
        self,
        path: Path,
        records: PassageRecords,
        annotator: str | None,
        encoding: str,
        model: bool,
        done: bool,
    ) -> None:
        check_extension(path)
        super().__init__(path, records.log, records.sampled, annotator, model, ["done"] * done)
        self._records = records
        self._overlaps_given = self._overlaps_kept = False
        found = list(self._read(encoding))
        ids = [(line, field_text(record["passage_id"]).strip()) for line, record, _ in found]
        passages = records.sampled.get(self._locate(ids))
        for (line, record, from_label_studio), passage in zip(found, passages, strict=True):
            with self._at(line):
                version = self._version(record, passage, from_label_studio)
                verdict, answer = passage.verdict(version), record.get("answer")
                is_done = flag(field_text(record.get("done")).strip(), "done")
                if not (answer == "accept" if answer else is_done or done):
                    self._blank += 1
                    self._remarks += verdict is not Verdict.CORRECT or bool(record.get("note"))
                    continue
                cells = {name: field_text(record.get(name)) for name in _SIGNATURE}
                cells["annotator"] = cells["annotator"] or field_text(record.get("_annotator_id"))
                entry = self._entry(SheetRow(line, cells | {"verdict": verdict}), passage.position)
                entry = replace(entry, mentions=version)
                entry.check()
                # An untouched record that only `done` vouches for must not replace real work.
                untouched = verdict is Verdict.CORRECT and not (answer or is_done)
                stored = records.log.latest(entry.position, entry.annotator, entry.decision)
                if untouched and stored and stored.verdict not in (None, Verdict.CORRECT):
                    self._blank += 1
                    continue
                self._entries.append((line, entry))
                self.judged.append(passage)
        self._check_consistent()

    def check_deletions(self) -> None:
        """Refuse a file that lacks mentions in the way that a tool's not showing them would."""
        if deleted := self._all_deleted():
            problem = f"it deletes all {deleted:,} mentions of its passages"
            remedy = "Load a new file from entaudit next into the tool"
        elif self._overlaps_given and not self._overlaps_kept:
            problem = "it lacks every mention that overlaps another"
            remedy = "Use a doccano project that allows overlapping spans"
        else:
            return
        raise InputError(
            self._path,
            f"{problem}, so the tool may not have shown them. Nothing was imported. {remedy} or, "
            "if they were deleted on purpose, give `confirm_deletions`.",
        )

    def _all_deleted(self) -> int:
        """The number of the corpus's mentions, if the file keeps none of them, and otherwise 0.

        It is also 0 if the file deletes just one, or marks about as many in their place. Work that
        an audit exported, which bears its time, was checked when it came in.
        """
        deleted = added = 0
        for (_, entry), passage in zip(self._entries, self.judged, strict=True):
            mentions = entry.mentions or ()
            if any(mention.given is not None for mention in mentions):
                return 0
            if entry.origin is Origin.UNDATED_FILE:
                deleted += len(passage.mentions)
                added += len(mentions)
        return deleted if deleted > added + 1 else 0

    def _read(self, encoding: str) -> Iterator[tuple[int, dict[str, Any], bool]]:
        """Each person's record of each passage, with its line and whether it is Label Studio's."""
        with open_json(self._path, encoding) as stream:
            for _ in stream.top_level():
                line, item = stream.line, stream.value()
                with self._at(line):
                    try:
                        is_task = label_studio.is_export(item)
                        records = list(label_studio.answers(line, item)) if is_task else [item]
                        whole = all(r["passage_id"] and isinstance(r["text"], str) for r in records)
                    except (KeyError, TypeError, AttributeError, ValueError):
                        whole = False
                    if not whole:
                        raise EntauditError(
                            "a record needs the passage_id and the text that it was given"
                        )
                for record in records:
                    yield line, record, is_task

    def _version(
        self, record: dict[str, Any], passage: SampledPassage, from_label_studio: bool
    ) -> Version:
        if record.get("ref") not in (None, "", reference(self._records)):
            raise EntauditError("the record's ref shows that it is from another corpus")
        said, shown, from_doccano = read_marking(record, passage, from_label_studio)
        if from_doccano:
            self._overlaps_given |= doccano.any_overlap(one.spans[0] for one in shown)
            self._overlaps_kept |= doccano.any_overlap(one.spans[0] for one in said)
        return passage.checked(self._judged(said, passage, shown), self._records.summary.labels)

    def _judged(
        self, said: Sequence[MarkedSpan], passage: SampledPassage, shown: Sequence[MarkedSpan]
    ) -> list[JudgedMention]:
        """An export says which mention each span stands for. Otherwise they are matched.

        They are matched with the mentions as they were `shown`, so one that is left alone is the
        corpus's own again, gaps and all.
        """
        stated = [(one, _given(one, passage)) for one in said if "given" in one.fields]
        taken = {own.given for _, own in stated if own}
        free = [one for one in shown if one.fields["given"] not in taken]
        others = [one for one in said if "given" not in one.fields]
        for one, partner, _ in match(others, free, self._records.rules):
            if one and partner:
                own = passage.mentions[partner.fields["given"]]
                spans = own.spans if one.spans == partner.spans else one.spans
                stated.append((one._replace(spans=spans), own))
            elif one:
                stated.append((one, None))
        return [self._mention(one, own) for one, own in stated]

    def _mention(self, said: MarkedSpan, own: JudgedMention | None) -> JudgedMention:
        word, linked = said.verdict_word, self._records.linked
        verdict = Verdict.parse(word) if word else Verdict.CORRECT
        concept = (said.concept or "") if linked else ""
        if own is None:
            return JudgedMention(said.spans, said.label, None, verdict, concept)
        if verdict in ERRORS and not linked:
            raise EntauditError("a tagger's mention has no concept to be wrong; delete or mend it")
        same = same_concept(said, own, self._records.rules) or (
            not own.concept and concept in NO_CONCEPT
        )
        if same and verdict in ERRORS and self._records.rules.rejections:
            # The right concept may be a part of the link's, as `A` is of `A|B`.
            same = likeness(said, own, self._records.rules) is not Likeness.OVERLAPPING
        if same or verdict is Verdict.UNSURE:
            concept = ""
        elif concept and verdict is Verdict.CORRECT:
            verdict = Verdict.WRONG
        elif own.concept and not (concept or word):
            if said.spans == own.spans:
                raise EntauditError(
                    f"{own.mention[:50]!r} is linked to {own.concept[:100]}, but its span here has "
                    "neither a concept nor a verdict, so the link is not judged. Give it one; "
                    "doccano, which has no place for either, suits only a tagger's audit"
                )
            verdict = Verdict.WRONG
        return JudgedMention(said.spans, said.label, own.given, verdict, concept)


def _given(said: MarkedSpan, passage: SampledPassage) -> JudgedMention | None:
    if not (given := field_text(said.fields["given"])):
        return None
    if given not in map(str, range(len(passage.mentions))):
        raise EntauditError(f"the passage has no mention with the number {given[:20]!r}")
    return passage.mentions[int(given)]
