"""The decided passages as a gold sample, with the corpus's own mentions in a file beside it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from entaudit.annotation.sampled_passages import SampledPassage
from entaudit.annotation.versions import UNNAMED, GoldMention, gold_of
from entaudit.audit.recall.exporting import EXTENSIONS, place_of, write_records
from entaudit.audit.recall.records import PassageRecords
from entaudit.audit.recall.state import weights_in
from entaudit.corpus.identity import Likeness
from entaudit.corpus.tags import spell
from entaudit.errors import EntauditError, UsageError
from entaudit.sampling.questions.recall import Recall, counted_passages
from entaudit.sampling.standing import Standing
from entaudit.scoring.matcher import MatchRules, likeness, same_concept
from entaudit.scoring.samples import Draw

_COLUMNS = ".conll"
_NO_LABEL = "MENTION"


@dataclass(frozen=True)
class GoldSample:
    """What `export_gold` wrote."""

    passages: int
    gold: str
    predicted: str
    undecided: int
    """The passages that are left out until the lead decides."""
    unnamed: int
    """The mentions whose right concept nobody named. They are marked `unnamed`."""
    dropped: int
    """The nested, overlapping or discontiguous mentions, which tags cannot hold."""


class _Decided(NamedTuple):
    passage: SampledPassage
    text: str
    weight: float
    level: int | None
    sides: tuple[list[GoldMention], list[GoldMention]]


def write_gold(records: PassageRecords, path: Path, force: bool) -> GoldSample:
    as_tags = path.suffix.lower() == _COLUMNS
    if not as_tags and path.suffix.lower() not in EXTENSIONS:
        raise UsageError(f"{path.name}: a gold sample's name ends in .jsonl, .json or {_COLUMNS}.")
    with records.current():
        standing, rulings = records.live.standing(), dict(records.log.rulings)
    weights, draw = weights_in(records, standing), _draw(records, standing)
    positions, level = counted_passages(standing.evidence)
    levels = dict(zip(positions.tolist(), level.tolist(), strict=True))
    decided, unnamed, dropped = [], 0, 0
    for passage in records.sampled.get(sorted(p for p in rulings if not rulings[p].disputed)):
        versions = rulings[passage.position].versions
        gold = _agreed([gold_of(version, records.linked) for version in versions], records.rules)
        unnamed += sum(mention.concept == UNNAMED for mention in gold)
        own = gold_of(passage.mentions, records.linked)
        gold = [_spelt_as(own, _telling(mention, records.rules), records.rules) for mention in gold]
        one = _Decided(
            passage=passage,
            text=passage.own_text(versions[0]),
            weight=weights.get(passage.position, 0.0),
            level=levels.get(passage.position),
            sides=(gold, own),
        )
        decided.append(one)
    if not decided:
        raise EntauditError("No passage has been judged and decided yet, so there is no gold.")
    other = path.with_suffix(f".predicted{path.suffix}")
    with records.output(path, force) as gold_draft, records.output(other, force) as own_draft:
        for side, draft in enumerate((gold_draft, own_draft)):
            if as_tags:
                blocks = [_tagged(one, side) for one in decided]
                draft.write_text("\n".join(block for block, _ in blocks), encoding="utf-8")
                dropped += sum(count for _, count in blocks)
            else:
                write_records(draft, (_record(one, side, draw) for one in decided))
    left_out = len(rulings) - len(decided)
    return GoldSample(
        len(decided), str(path), str(other), left_out, unnamed * (not as_tags), dropped
    )


def _draw(records: PassageRecords, standing: Standing) -> Draw:
    question = standing.evidence.question
    assert isinstance(question, Recall)
    return Draw(
        design=question.passage_design,
        counted=[depth.turns for depth in standing.evidence.depths],
        concepts=records.linked,
        confidence=records.settings.confidence,
    )


def _is_same(one: GoldMention, other: GoldMention, rules: MatchRules) -> bool:
    """Whether they have the same concept, or both have none."""
    return one.concept == other.concept or likeness(one, other, rules) is Likeness.SAME


def _telling(gold: GoldMention, rules: MatchRules) -> GoldMention:
    """The gold mention with only those rejected links that its concept would let pass."""
    rejected = [
        concept
        for concept in gold.rejected
        if not gold.concept or same_concept(gold, gold._replace(concept=concept), rules)
    ]
    return gold._replace(rejected=tuple(rejected) if rules.rejections else ())


def _spelt_as(own: Sequence[GoldMention], gold: GoldMention, rules: MatchRules) -> GoldMention:
    """The gold mention with its concept as the corpus spells it there, since `score` may not have
    the catalogue that shows the two to be the same.
    """
    alike = [m for m in own if m.spans == gold.spans and _is_same(gold, m, rules)]
    if not alike or any(m.concept == gold.concept for m in alike):
        return gold
    return gold._replace(concept=alike[0].concept)


def _agreed(versions: Sequence[list[GoldMention]], rules: MatchRules) -> list[GoldMention]:
    """They differ at most in the concepts named. One is kept unless others contradict it."""
    fullest = max(versions, key=lambda gold: (len(gold), sum(m.concept != UNNAMED for m in gold)))
    agreed = []
    for mention in fullest:
        named = (
            [m for m in gold if m[:2] == mention[:2] and m.concept != UNNAMED] for gold in versions
        )
        said = [mentions for mentions in named if mentions]
        common = [
            candidate.concept
            for candidate in (mention, *chain.from_iterable(said))
            if all(any(_is_same(candidate, m, rules) for m in mentions) for mentions in said)
        ]
        agreed.append(mention._replace(concept=common[0] if common else UNNAMED))
    return agreed


def _record(one: _Decided, side: int, draw: Draw) -> dict[str, Any]:
    passage, spans = one.passage, []
    for mention in one.sides[side]:
        span = place_of(mention.spans)
        span |= {"text": passage.quote(mention.spans), "label": mention.label}
        if mention.concept == UNNAMED:
            span["unnamed"] = True
        elif mention.concept:
            span["concept"] = mention.concept
        if mention.rejected:
            span["rejected"] = list(mention.rejected)
        spans.append(span)
    return {
        "doc_id": passage.passage_id,
        "text": one.text,
        "spans": spans,
        "document": passage.doc_id,
        "offset": passage.start,
        "weight": one.weight,
        "sample": draw.to_json(one.level),
    }


def _tagged(one: _Decided, side: int) -> tuple[str, int]:
    """Both sides get the same tokens, which end wherever a mention of either does."""
    edges = {at for mentions in one.sides for m in mentions for span in m.spans for at in span}
    tokens = [
        (word.start(), word.end())
        for start, end in pairwise(sorted({0, len(one.text), *edges}))
        for word in re.compile(r"\w+|\S").finditer(one.text, start, end)
    ]
    marked, reach = [], 0
    for m in sorted(one.sides[side], key=lambda m: (m.spans[0][0], -m.spans[-1][1])):
        (start, end), *more = m.spans
        inside = [at for at, token in enumerate(tokens) if start <= token[0] < end]
        if inside and not more and start >= reach:
            marked.append((inside[0], inside[-1] + 1, "_".join(m.label.split()) or _NO_LABEL))
            reach = end
    rows = zip(tokens, spell(marked, len(tokens)), strict=True)
    lines = [f"# id = {one.passage.passage_id}", f"# weight = {one.weight:.6g}"]
    lines += (f"{one.text[start:end]}\t{tag}" for (start, end), tag in rows)
    return "\n".join(lines) + "\n", len(one.sides[side]) - len(marked)
