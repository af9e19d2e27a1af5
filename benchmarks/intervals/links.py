"""Scenarios of link audits: the shipped engine, run on link tables whose verdicts are known."""

from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import entaudit
from benchmarks.intervals import Shown, corpora
from entaudit.audit.live_sample import OUTCOMES
from entaudit.audit.replaying import asker_of
from entaudit.corpus.snapshot.compare import compare
from entaudit.progress import silent
from entaudit.sampling.carry_over import Changes, carry_over, change_since
from entaudit.sampling.draws import CORRECT, TOO_GENERAL
from entaudit.sampling.estimate import UNKNOWN, combine
from entaudit.sampling.lenient import lenient_accuracy
from entaudit.sampling.oracles import known
from entaudit.sampling.questions.hinted import draw_pool
from entaudit.sampling.replay import replays
from entaudit.sampling.standing import standing_of
from entaudit.sampling.targets import Margin

ROUNDS = 6
"""The intervals of so many first rounds are replayed. The dashboard's chart shows each round's."""


@dataclass(eq=False)
class Truths:
    """What is true of a corpus, worked out from its columns alone. Arrays go by position."""

    outcomes: np.ndarray
    labels: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, snapshot, weight=None):
        links = snapshot.links(range(snapshot.summary.links))
        names = [stratum.name for stratum in snapshot.summary.strata]
        return cls(
            outcomes=np.array([OUTCOMES[word] for word in snapshot.column("verdict")], np.int8),
            labels=np.array([names[link.stratum] for link in links]),
            weights=np.array(snapshot.column(weight) if weight else [1] * len(links), float),
        )

    def share(self, *outcomes, among=slice(None)):
        found = np.isin(self.outcomes[among], outcomes)
        return float(np.average(found, weights=self.weights[among]))

    def accuracy(self, label=None):
        return self.share(CORRECT, among=self._having(label))

    def correct_links(self, label=None):
        return int(np.count_nonzero(self.outcomes[self._having(label)] == CORRECT))

    def _having(self, label):
        return slice(None) if label is None else self.labels == label


@dataclass(eq=False)
class LinkAudit:
    """An audit of `rows`, perhaps compared with the output `versus`, or `after` an earlier one.

    If `versus` is the earlier scenario itself, the audit is compared with that audit.
    """

    rows: list
    settings: dict = field(default_factory=dict)
    hints: tuple = ()
    known: set = field(default_factory=set)
    """The ids of the links whose verdicts are known beforehand."""
    versus: "list | LinkAudit | None" = None
    after: "LinkAudit | None" = None
    extended: dict = field(default_factory=dict)
    """A margin for each stratum that is extended."""
    pool: int | None = None
    """The links of a random pool, to which the draws are kept as they are in a large corpus."""

    def __post_init__(self):
        self._open = ExitStack()
        self._folder = Path(self._open.enter_context(TemporaryDirectory()))
        if isinstance(self.versus, LinkAudit):
            self.after = self.versus

    def replay(self, seed):
        return self.shown(*self.audit(seed))

    def create(self, folder):
        """The live audit, judged to its end, and its intervals as this benchmark finds them."""
        options, before = {}, None
        if self.versus:
            options["versus"] = self._other_output
        if self.after:
            earlier = folder.with_name(f"before-{folder.name}")
            with self.after.create(earlier)[0] as audit:
                before = audit._records.live.standing().overall
            options = {"versus" if self.versus else "after": earlier}
        settings = entaudit.Settings(**self.settings)
        audit = entaudit.create_audit(folder, self._corpus, settings, hints=self._hints, **options)
        for name, margin in self.extended.items():
            audit.extend(margin, name)
        verdicts = {outcome: verdict for verdict, outcome in OUTCOMES.items()}
        while links := audit.next_links():
            for link in links:
                audit.judge(link.link_id, verdicts[self._outcomes[link.position]], "Simulated")
        return audit, self.shown(audit._records.live.standing(), before)

    def shown(self, standing, before):
        """Each interval that the audit shows at its end. `before` is the earlier audit's."""
        found = {}
        for name, (estimate, truth) in self._figures(standing, before).items():
            if estimate is not None and estimate.has_interval:
                found[name] = Shown(estimate.low, estimate.high, truth)
        return found

    def _figures(self, standing, before):
        truths, answer = self._truths, self._true_answers
        figures = {"overall": (standing.overall, answer[None])}
        for number in range(ROUNDS if standing.history else 0):
            # An audit that has stopped goes on showing its last round.
            latest = standing.history[: number + 1][-1]
            figures[f"history[{number}]"] = latest, answer[None]
        for number, label in enumerate(self._strata if len(self._strata) > 1 else ()):
            figures[f"strata[{label}]"] = standing.strata[number], answer[label]
            if self.versus:
                gain = standing.besides_in(number).get("correct_links")
                figures[f"strata[{label}].correct_links"] = gain, self._true_gain(label)
        if self.versus:
            figures["correct_links"] = standing.besides.get("correct_links"), self._true_gain(None)
        else:
            figures["lenient"] = lenient_accuracy(standing), self._true_shares["lenient"]
            for verdict, outcome in OUTCOMES.items():
                figures[f"kinds.{verdict}"] = standing.share(outcome), self._true_shares[verdict]
        if before:
            was, now = self.after._true_answers[None], truths.accuracy()
            figures["earlier"] = before, was
            if self.versus:
                accuracy = combine([(1, before), (1, standing.overall)]).shifted_into(0, 1)
                figures |= {"accuracy": (accuracy, now), "change": (standing.overall, now - was)}
            else:
                figures["change"] = change_since(before, standing), now - was
        if "cut_off" in self.settings:
            figures |= self._cut_off_figures(standing)
        return figures

    def _cut_off_figures(self, standing):
        evidence, figures = standing.evidence, {}
        for point in evidence.question.curve(evidence):
            figures[f"curve[{point.score:g}]"] = point.accuracy, self._true_kept_accuracy(point)
        # Like the promise, this may fail in one audit of twenty, not in one promise of twenty.
        figures["kept_interval"] = UNKNOWN, 0.5
        if kept := evidence.question.chosen(evidence):
            figures["kept_interval"] = kept.accuracy, self._true_kept_accuracy(kept)
        return figures

    def _true_kept_accuracy(self, point):
        scores = self._scores
        kept = scores <= point.score if point.lower_is_better else scores >= point.score
        return np.mean(self._truths.outcomes[kept] == CORRECT)

    @cached_property
    def _scores(self):
        return np.array(self._asker.hinter.snapshot.column(self.settings["cut_off"]), float)

    def audit(self, seed):
        """Where the audit with this seed ends, and the earlier audit's estimate."""
        question, frame = self._asked.question, self._asked.frame
        if self.pool:
            question = self._asker.ask(entaudit.Settings(**self.settings), seed).question
        verdicts, before = dict.fromkeys(self._asker.hinter.known_positions.tolist()), None
        if self.after:
            earlier, _ = self.after.audit(seed)
            before = earlier.overall
            judged = earlier.used[earlier.used >= 0].tolist()
            settled = dict(zip(judged, self.after._outcomes[judged].tolist(), strict=True))
            moved = self._comparison.followed
            verdicts |= dict.fromkeys(moved[was] for was in settled if was in moved)
            if not self.versus:
                settings = entaudit.Settings(**self.settings, seed=seed)
                salt = len(self.rows) + frame.salt
                question = carry_over(earlier, settled, self._changes, frame, settings, salt)
                question = question or self._asked.question
        extensions = [Margin(m, self._strata.index(name)) for name, m in self.extended.items()]
        (run,) = replays(question, frame, known(self._outcomes), [seed], extensions=extensions)
        standing = standing_of(run.rounds)
        judged = np.union1d(standing.used[standing.used >= 0], list(verdicts)).astype(int)
        tallies = [
            Counter(self._outcomes[judged[self._truths.labels[judged] == label]].tolist())
            for label in self._strata
        ]
        return standing.with_census(tallies), before

    @cached_property
    def _corpus(self):
        return corpora.write(self._folder / "links.csv", self.rows)

    @cached_property
    def _other_output(self):
        rows = self.versus.rows if isinstance(self.versus, LinkAudit) else self.versus
        return rows and corpora.write(self._folder / "other.csv", rows)

    @cached_property
    def _hints(self):
        rows = [
            {"link_id": row["id"], "verdict": row["verdict"]}
            for row in self.rows
            if row["id"] in self.known
        ]
        files = [corpora.write(self._folder / "known.csv", rows)] if rows else []
        return entaudit.Hints(self.hints, names=False, known=files)

    @cached_property
    def _asker(self):
        asker = asker_of(self._corpus, self._other_output, self._hints, "", silent)
        asker = self._open.enter_context(asker)
        if self.pool:
            hinter = asker.hinter
            hints = hinter.values(np.arange(hinter.frame.links))
            hinter.pool = lambda _, seed: draw_pool(
                hinter.frame, hinter.known_positions, self.pool, seed
            )
            asker.hints_of = lambda _, pool: {
                name: hint._replace(values=hint.values[pool]) for name, hint in hints.items()
            }
        return asker

    @cached_property
    def _asked(self):
        return self._asker.ask(entaudit.Settings(**self.settings), 0)

    @cached_property
    def _strata(self):
        return [stratum.name for stratum in self._asker.hinter.snapshot.summary.strata]

    @cached_property
    def _truths(self):
        return Truths.of(self._asker.hinter.snapshot, self.settings.get("weight"))

    @cached_property
    def _other_truths(self):
        """Those of the output that is compared, or of the earlier release."""
        if self.versus:
            return Truths.of(self._asker.comparison.theirs)
        return self.after and self.after._truths

    @cached_property
    def _outcomes(self):
        """By position. The other output's link p has the position -1 - p."""
        if self._other_truths is None:
            return self._truths.outcomes
        return np.append(self._truths.outcomes, self._other_truths.outcomes[::-1])

    @cached_property
    def _true_answers(self):
        answers = {label: self._truths.accuracy(label) for label in (None, *self._strata)}
        if self.versus:
            return {h: ours - self._other_truths.accuracy(h) for h, ours in answers.items()}
        return answers

    @cached_property
    def _true_shares(self):
        shares = {verdict: self._truths.share(outcome) for verdict, outcome in OUTCOMES.items()}
        return shares | {"lenient": self._truths.share(CORRECT, TOO_GENERAL)}

    def _true_gain(self, label):
        return self._truths.correct_links(label) - self._other_truths.correct_links(label)

    @cached_property
    def _comparison(self):
        old, new = (each._asker.hinter.snapshot for each in (self.after, self))
        return compare(old, new, range(old.summary.links))

    @cached_property
    def _changes(self):
        found, numbers = self._comparison, [self._strata.index(n) for n in self.after._strata]
        return Changes(found.entered, found.left, np.array(numbers), found.strata)
