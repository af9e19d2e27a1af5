"""Where an audit stands, in figures and in the sentences that every page and report uses."""

from collections import Counter
from dataclasses import asdict, dataclass
from math import floor, log10
from typing import Any

from entaudit.audit import answers, next_steps
from entaudit.audit.base_status import (
    BaseStatus,
    Tone,
    model_caveat,
    progress_of,
    verdicts_left,
    widened_caveat,
)
from entaudit.audit.base_status import Figure as Figure
from entaudit.audit.comparison import Sides
from entaudit.audit.effort import timing
from entaudit.audit.findings import finding_of
from entaudit.audit.forecast import Retry, retry_for
from entaudit.audit.next_steps import NextStep
from entaudit.audit.records import Records
from entaudit.sampling.carry_over import change_since
from entaudit.sampling.decisions import Decision
from entaudit.sampling.earlier import accuracy_after
from entaudit.sampling.estimate import Estimate
from entaudit.sampling.lenient import lenient_accuracy
from entaudit.sampling.standing import Standing
from entaudit.wording import decimal, level, plural, signed


@dataclass(frozen=True)
class StratumStatus(Figure):
    name: str
    links: int
    judged: int
    counted: int
    target: float | None
    correct_links: Figure | None
    """In a comparison, how many more links the corpus has right."""


@dataclass(frozen=True, repr=False)
class Status(BaseStatus):
    links: int
    reused: int
    known: int
    """The links whose verdicts were known beforehand."""
    strata: tuple[StratumStatus, ...]
    change: Figure | None
    """In a re-audit, the new accuracy less the old."""
    earlier: Figure | None
    """In a re-audit, the earlier audit's accuracy, if it has an interval that holds."""
    lenient: Figure | None
    """The accuracy if "too general" counts as correct."""
    carried: bool
    finding: str | None
    """Once it is done: which output is better, whether it passed, or where to cut."""
    at_least: float | None
    decision: str | None
    """`pass` or `fail`, once that is known."""
    versus: Sides | None
    difference: Figure | None
    correct_links: Figure | None
    accuracy: Figure | None
    """In a comparison with an earlier audit, its estimate and the change together."""
    budget: int | None
    """The links that the search for a cut-off may take."""
    cut_off: float | None
    kept: float | None
    """The share of the links whose score is at least the cut-off."""
    kept_links: int | None
    kept_accuracy: float | None
    kept_interval: Figure | None
    """The kept links' accuracy again, with its bounds."""
    lower_is_better: bool | None
    """Whether the search found lower scores to be the better ones."""
    score_column: str | None
    retry: Retry | None
    """If no cut-off is found: the new search that could find one."""
    weight: str | None
    """The column by which links count."""

    def to_json(self) -> dict[str, Any]:
        more = {"places": self.places, "forgiving": self.forgiving}
        return {**super().to_json(), "strata": list(map(asdict, self.strata)), **more}

    @property
    def exit_status(self) -> int:
        """0 on a pass or a met target, 3 on a fail, and 4 otherwise."""
        if self.at_least is not None:
            return {"pass": 0, "fail": 3}.get(self.decision or "", 4)
        return super().exit_status

    @property
    def title(self) -> str:
        return "Accuracy of all links" if self.budget else self.measure.capitalize()

    @property
    def forgiving(self) -> str | None:
        """The lenient accuracy, in a sentence."""
        if self.lenient is None:
            return None
        interval = f", {level(self.confidence)} interval {self.lenient.interval}"
        figure = decimal(self.lenient.estimate) + interval * (self.lenient.low is not None)
        return f'Forgiving "too general": {figure}.'

    @property
    def places(self) -> int:
        """Where few spans differ, so does the accuracy only in later decimals."""
        return max(3, 1 - floor(log10(self.target or 1))) if self.versus else 3

    def write(self, value: float | None) -> str:
        """A value of what is measured, for people."""
        return signed(value, self.places) if self.versus else decimal(value)

    @property
    def answer(self) -> str:
        if self.finding:
            return " ".join(filter(None, (self.finding, *self._details)))
        if self.versus or self.at_least is not None:
            cut_off = self.budget is not None
            return answers.no_answer_yet(self.measure, self.at_least, self.versus, cut_off)
        since = answers.since_last_release(
            self.earlier, self.change if self.done else None, self.carried
        )
        return f"{super().answer} {since}".rstrip()

    @property
    def _details(self) -> list[str]:
        """What the answer says after the finding."""
        if self.versus:
            size = answers.size_of_difference(self, self.versus, self.confidence, self.places)
            return [size, answers.correct_links(self.correct_links, self.versus) if size else ""]
        if kept := self.kept_interval:
            return [answers.kept_links(kept, self.confidence)]
        return []

    def _statement(self, amount: str) -> str:
        if self.weight:
            return f"weighted by {self.weight}, {amount} of the links are correct"
        return f"{amount} of the links are correct"

    @property
    def tone(self) -> Tone:
        if self.decision:
            return Tone.GOOD if self.decision == "pass" else Tone.BAD
        if self._is_open:
            return Tone.OPEN
        moved = self.difference or self.change
        if self.done and moved and moved.sign:
            return Tone.GOOD if moved.sign > 0 else Tone.BAD
        return super().tone

    @property
    def _is_open(self) -> bool:
        """Whether it has stopped without the decision that it was to make."""
        if not self.done or self.decision:
            return False
        return self.at_least is not None or bool(self.versus and self.margin and not self.sign)

    @property
    def headline(self) -> str:
        return " ".join(filter(None, (self.progress, self.finding)))

    @property
    def progress(self) -> str:
        if not self.done:
            return super().progress
        if self.decision:
            return "Done: the search is over." if self.budget else "Done: the question is decided."
        if self.at_least is not None and not self.exhausted:
            limit = f"the margin of ±{self.target:g}" if self.target else self._budget
            return f"Done: {limit} is reached."
        if self.versus and self.margin == 0:
            return "Done: the difference is exact."
        return super().progress

    @property
    def _after_done(self) -> NextStep:
        if self.score_column and self.at_least:
            if self.cut_off is not None:
                return next_steps.keep(self.from_pool)
            return next_steps.search_again(
                self.retry, self._pace, self.score_column, self.at_least, self.confidence
            )
        if self.decision == "fail":
            return next_steps.after_fail()
        if self._is_open:
            threshold = "a tie" if self.at_least is None else f"the threshold of {self.at_least:g}"
            sequential = self.at_least is not None
            return next_steps.settle(self.extension, self._pace, threshold, sequential)
        return super()._after_done

    @property
    def _is_census(self) -> bool:
        return self.counted == self.links

    @property
    def goal(self) -> str:
        """Every target in force."""
        if self.budget is not None:
            return f"a cut-off for {self.at_least:g}, within {plural(self.budget, 'link')}"
        if self.at_least is not None:
            limit = f"±{self.target:g}" if self.target else self._budget
            return f"a decision on {self.at_least:g}, or else {limit}"
        strata = [f"±{s.target:g} for {s.name}" for s in self.strata if s.target]
        if self.target is None:
            return f"{', '.join(strata)} (after {self._budget})" if strata else self._budget
        return ", ".join([f"±{self.target:g}{' overall' if strata else ''}", *strata])

    @property
    def basis(self) -> str:
        """The links that the estimate rests on, and how they stand to those judged."""
        if self.done and not self.counted and not self.carried:
            if self.known or self.reused:
                return "No link was drawn, since the verdicts known beforehand settle it."
            return "No verdict was needed."
        if self.estimate is None:
            judged = f"{self.judged:,} of {plural(self.links, 'link')}"
            return f"{plural(self.judged, 'link') if self.versus else judged} judged."
        counted = f"{self.counted:,} of the {plural(self.links, 'link')}"
        if self.versus:
            differ = plural(self.versus.differing, "span")
            counted = f"{plural(self.counted, 'link')} of the two outputs, which differ on {differ}"
        if self.carried:
            counted = f"the earlier audit and {plural(self.counted, 'link')} sampled for this one"
        text = f"It rests on {counted}"
        if not self.versus and (old := self.counted - sum(s.counted for s in self.strata)):
            text += f" ({old:,} as they were in the earlier release)"
        if inherited := self.counted - (self.judged - self.uncounted):
            text += f": {self.counted - inherited:,} judged now, {inherited:,} judged before"
        return f"{text}{self._beyond}."


def status_of(records: Records) -> Status:
    with records.current():
        return _status(records, records.live.standing())


def _status(records: Records, standing: Standing) -> Status:
    log, sampled, corpus, release = records.log, records.sampled, records.corpus, records.release
    settings = records.settings
    targets = {target.stratum: target.margin for target in standing.rounds.targets}
    used = set(standing.used.tolist())
    judged, counted = (Counter(map(sampled.stratum, links)) for links in (log.judged, used))
    # A lone stratum is the corpus, and two intervals for one thing would only confuse.
    estimates = standing.strata if len(standing.strata) > 1 else (standing.overall,)
    gains = [standing.besides.get("correct_links")] * len(estimates)
    if len(estimates) > 1:
        gains = [standing.besides_in(h).get("correct_links") for h in range(len(estimates))]
    strata = tuple(
        StratumStatus(
            *Figure.fields(estimate),
            name=s.name,
            links=s.links,
            judged=judged[h],
            counted=counted[h],
            target=targets.get(h),
            correct_links=Figure.of_known(gain),
        )
        for h, (s, estimate, gain) in enumerate(zip(corpus.strata, estimates, gains, strict=True))
    )
    finding, sides = finding_of(standing, records.sides, bool(corpus.pool)), records.sides
    difference = Figure(*Figure.fields(standing.overall)) if sides else None
    times = timing(records)
    carried, caveats = bool(release and release.carried and not standing.tally), [settings.caveat]
    if revised := records.unfollowed_reversals():
        caveats.append(
            f"The earlier audit's ruling on {plural(revised, 'link')} has been reversed here, but "
            "its estimate, which this one builds on, is as it was. Reverse the same there and "
            "create this audit again, then import this one's export."
        )
    inherited = log.rulings.keys() - log.judged
    known = len(log.known & inherited)
    caveats += [finding.caveat, model_caveat(records, standing), widened_caveat(standing)]
    no_cut_off = settings.cut_off and finding.decision is Decision.FAIL
    return Status(
        **progress_of(records, standing, bool(finding.decision)),
        links=corpus.links,
        reused=len(inherited) - known,
        known=known,
        strata=strata,
        change=difference if sides and sides.earlier else _change(records, standing),
        earlier=Figure.of_known(release.earlier if release else None),
        lenient=Figure.of_known(lenient_accuracy(standing)),
        carried=carried,
        minutes_spent=times.minutes,
        minutes_modelled=times.minutes - times.logged_minutes,
        minutes_left=times.minutes_left(verdicts_left(records, standing), settings.tuning),
        caveat=" ".join(filter(None, caveats)) or None,
        finding=finding.sentence,
        at_least=settings.at_least,
        decision=finding.decision and str(finding.decision),
        versus=sides,
        difference=difference,
        correct_links=Figure.of_known(standing.besides.get("correct_links")),
        accuracy=Figure.of_known(accuracy_since(records)),
        budget=settings.links,
        cut_off=finding.cut_off,
        kept=None if finding.kept_links is None else finding.kept_links / corpus.links,
        kept_links=finding.kept_links,
        kept_accuracy=finding.kept_accuracy.estimate if finding.kept_accuracy else None,
        kept_interval=Figure.of_known(finding.kept_accuracy),
        lower_is_better=finding.lower_is_better,
        score_column=settings.cut_off,
        retry=retry_for(standing) if no_cut_off else None,
        weight=settings.weight,
    )


def accuracy_since(records: Records) -> Estimate | None:
    """In a comparison with an earlier audit: its estimate, and the change."""
    before, change = records.release and records.release.earlier, records.live.standing().overall
    if not (records.sides and records.sides.earlier and before and change):
        return None
    accuracy = accuracy_after(before, change)
    return accuracy._replace(size=0) if change.rests_on_nothing else accuracy


def _change(records: Records, standing: Standing) -> Figure | None:
    """None unless this audit and an earlier one measure the same thing."""
    release = records.release
    if not (release and records.question.is_accuracy and records.settings.at_least is None):
        return None
    if not (release.carried or release.relinked or release.added or release.removed):
        return Figure(0.0, 0.0, 0.0, 0.0)
    return Figure(*Figure.fields(change_since(release.earlier, standing)))
