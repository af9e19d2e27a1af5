"""The methods paragraph, ready to paste into a paper."""

from collections.abc import Sequence
from importlib.metadata import version

from entaudit.annotation.verdicts import Verdict
from entaudit.audit.effort import Decisions, Pace
from entaudit.audit.release import ReleaseChanges
from entaudit.audit.state import AuditState
from entaudit.report import questions
from entaudit.sampling.choices import Interval
from entaudit.sampling.worth import Hinting
from entaudit.wording import MODEL_SUFFIX, decimal, level, plural, signed, signed_range

_INTERVALS = {
    Interval.FIXED_WIDTH: "fixed-width Korn-Graubard interval",
    Interval.KORN_GRAUBARD: "Korn-Graubard interval",
    Interval.WILSON: "Wilson interval",
    Interval.HPD: "highest-density credible interval",
    Interval.WALD: "Wald interval",
    Interval.BETTING: "betting confidence sequence",
}


def methods(state: AuditState) -> str:
    corpus, status = state.corpus, state.status
    verb = f"estimated the {status.measure} of"
    if status.versus or status.at_least is not None:
        verb = "audited"
    if not status.done:
        verb = "began to audit"
    sentences = [
        f"We {verb} {plural(corpus.links, 'entity link')} with entaudit "
        f"{version('entaudit')} ({'pool' if corpus.pool else 'corpus'} hash {corpus.hash[:16]}).",
        "The corpus is synthetic." if state.synthetic else None,
        "The verdicts are simulated." if state.simulated else None,
        _pooling(state),
        *_sampling(state),
        _result(state),
        state.status.caveat,
        f"{'Accuracy' if status.versus else 'The figure'} is the precision of the links that exist;"
        " it says nothing of missed mentions.",
    ]
    return " ".join(filter(None, sentences))


def _pooling(state: AuditState) -> str | None:
    if not state.corpus.pool:
        return None
    return (
        "The links were counted on a cluster, and a seeded hash of each row chose a simple random "
        f"pool of {state.corpus.pool:,}. The figures are for the whole corpus, and allow for that."
    )


def _sampling(state: AuditState) -> list[str | None]:
    status = state.status
    if status.versus and status.done and not status.counted:
        return [
            f"We compared them with the {plural(status.versus.links, 'link')} of another output. "
            f"The two differed on {plural(status.versus.differing, 'span')}, so no verdict was "
            "needed: the interval holds every difference that is possible."
        ]
    if status.done and not (status.counted or status.carried):
        known = plural(status.known + status.reused, "link")
        return [
            f"The verdicts known beforehand, on {known}, settled the question without a sample."
        ]
    if status.known and status.margin == 0 and not (status.judged or status.reused):
        return ["Every verdict that counts was known beforehand, so no sample was drawn."]
    drawing = questions.drawing(state) or _drawing(state)
    return [drawing, _stopping(state), _judging(state), _deciding(state)]


def _drawing(state: AuditState) -> str:
    settings, release = state.settings, state.release
    if release and release.carried:
        return _carrying_over(state, release)
    if state.hinting:
        return _drawing_by_hints(state, state.hinting)
    strata, first = len(state.corpus.strata), "first " if state.deepened else ""
    return (
        f"Links with one normalised surface form were clustered ({state.corpus.clusters:,} "
        f"clusters in {strata:,} {'stratum' if strata == 1 else 'strata'}). We {first}drew "
        f"{settings.sampler.description.format(m=settings.per_cluster)} "
        f"(design {settings.design}, seed {settings.seed})."
    )


def _carrying_over(state: AuditState, release: ReleaseChanges) -> str:
    earlier = "that release's estimate"
    if release.finished is False:
        earlier += ", from an unfinished audit,"
    if release.relinked or release.added or release.removed:
        text = (
            f"Since the previous release, {release.relinked:,} links were relinked, "
            f"{release.added:,} added and {release.removed:,} removed. To {earlier} "
            f"{'we added' if state.status.estimate is not None else 'we were to add'} the "
            "difference estimated from simple random samples of the changed links (seed "
            f"{state.settings.seed}), combining the parts' intervals in quadrature."
        )
    else:
        text = f"No link had changed since the previous release, so {earlier} was carried over."
    if state.fresh_sample:
        text += " We pooled that figure with a simple random sample of the whole release."
    return text


def _drawing_by_hints(state: AuditState, hinting: Hinting) -> str:
    settings, sentences, links = state.settings, [], "the links"
    if known := state.status.known:
        links = "the other links"
        sentences.append(
            f"Verdicts known beforehand on {plural(known, 'link')} counted for those links alone."
        )
    if not hinting.levels:
        return "Every link's verdict was known beforehand, so no sample was drawn."
    if hinting.pool and hinting.pool == state.corpus.pool:
        links = "that pool"
    elif hinting.pool:
        links = f"a simple random pool of {hinting.pool:,} of {links}"
    drawn = f"{settings.sampler.description} (design {settings.design}, seed {settings.seed})"
    if hinting.levels == 1:
        return " ".join([*sentences, f"From {links} we drew {drawn}."])
    sentences.append(
        f"Before any verdict, we sorted {links} into {hinting.levels} levels by "
        f"{' and '.join(hint.name for hint in hinting.hints)}, which entaudit does not show to "
        f"annotators. Within each level we drew {drawn}."
    )
    if len(state.history) > 1:
        sentences.append(
            "Later rounds favoured the levels whose verdicts had varied most, so links were drawn "
            "with unequal probabilities."
        )
    if state.history:
        sentences.append("The levels' accuracies were weighted by their shares of the links.")
    if hinting.pool and not state.corpus.pool:
        sentences.append("The interval allows for the sampling of the pool.")
    return " ".join(sentences)


def _stopping(state: AuditState) -> str | None:
    settings = state.settings
    if state.hinting and not state.hinting.levels:
        return None
    if state.status.carried and state.status.done and not state.status.counted:
        return None
    kind = "combined interval" if state.status.carried else _INTERVALS[settings.interval]
    if state.status.versus or settings.weight:
        kind = "Korn-Graubard interval at the estimated effective sample size"
    if state.hinting:
        kind = f"stratified {kind} (a beta distribution matched to the weighted sum)"
    interval = f"{level(settings.confidence)} {kind}"
    text = (
        f"Sampling went in rounds, and was to stop once the half-width of the {interval} "
        f"was at most {settings.margin:g}."
    )
    if settings.hours is not None:
        text = f"Sampling was to stop after {settings.hours:g} hours, with a {interval}."
    text = questions.stopping(state) or text
    if state.extensions:
        names = [f"for {stratum.name}" for stratum in state.corpus.strata]
        later = (
            f"{target.margin:g} {'overall' if target.stratum is None else names[target.stratum]}"
            for target in state.extensions
        )
        text += f" It was later extended to a half-width of {', then '.join(later)}."
    if state.deepened:
        text += f" Links of {' and '.join(state.deepened)} were thus likelier to be drawn."
        if settings.interval is Interval.BETTING:
            text += " The overall figure uses only the draws that all strata share."
        else:
            text += (
                " Each such stratum and the rest were estimated apart and weighted by their "
                "shares of the links, and the intervals were combined in quadrature."
            )
    if state.status.exhausted:
        text += " The design ran out of links to draw before the target was met."
    return text


def judges(annotators: Sequence[Pace], decisions: Decisions) -> str:
    """Who judged, to begin a sentence. Someone who was both annotator and lead counts once."""
    voters, leads = {pace.name for pace in annotators}, set(decisions.leads)
    models = sorted(name for name in voters | leads if name.endswith(MODEL_SUFFIX))
    voters, leads = voters.difference(models), leads.difference(models)
    groups = []
    if voters:
        groups.append(plural(len(voters), "annotator") + _also_leading(voters, leads))
    groups += [f"the model {name.removesuffix(MODEL_SUFFIX)}" for name in models]
    if others := len(leads - voters):
        groups.append("the lead" if len(leads) == 1 else plural(others, "lead"))
    people = " and ".join(groups) or "nobody"
    return people[0].upper() + people[1:]


def _also_leading(voters: set[str], leads: set[str]) -> str:
    if not (both := len(voters & leads)):
        return ""
    role = "the lead" if len(leads) == 1 else "a lead" if both == 1 else "leads"
    who = "who" if both == len(voters) else f"{both:,} of whom"
    return f" ({who} {'was' if both == 1 else 'were'} also {role})"


def _judging(state: AuditState) -> str:
    status, judging = state.status, state.judging
    sentences = ["No link had to be judged." if status.done else "No link has been judged yet."]
    if status.judged:
        sentences = [
            f"{judges(state.annotators, state.decisions)} judged {plural(status.judged, 'link')}; "
            "wrong and too general links counted as incorrect."
        ]
    if status.versus and judging.on_page:
        some = "all" if judging.on_page == status.judged else f"{judging.on_page:,}"
        sentences.append(
            f"The review page, on which {some} of them were judged, did not name the output that "
            "a link came from."
        )
    if judging.overrode_model:
        both = plural(judging.overrode_model, "link")
        sentences.append(f"On the {both} that both judged, a person's verdict overrode a model's.")
    sentences += _inheriting(state)
    if judging.shared:
        sentences.append(_agreeing(state))
    return " ".join(sentences)


def _inheriting(state: AuditState) -> list[str]:
    """What became of the verdicts that came with the audit."""
    status, judging, sentences = state.status, state.judging, []
    if status.known and (
        status.budget or (status.weight and judging.counted_known == status.known)
    ):
        known = plural(status.known, "link")
        sentences.append(f"Verdicts known beforehand on {known} counted for those links alone.")
    elif judging.counted_known and not state.hinting:
        sentences.append(
            f"For {judging.counted_known:,} of the counted links, the verdict was known beforehand."
        )
    if judging.counted_reused:
        sentences.append(
            f"For {judging.counted_reused:,} of the counted links, the verdict of an earlier "
            "audit was reused."
        )
    return sentences


def _agreeing(state: AuditState) -> str:
    shared, agreement = state.judging.shared, state.agreement
    text = f"More than one annotator judged {plural(shared, 'link')}."
    if agreement:
        which = "On these"
        if agreement.links < shared:
            which = f"On the {agreement.links:,} with at least two verdicts other than unsure"
        alpha = "undefined" if agreement.alpha is None else decimal(agreement.alpha)
        text += (
            f" {which}, raw agreement was {decimal(agreement.raw)}, Krippendorff's alpha {alpha} "
            f"and Gwet's AC1 {decimal(agreement.ac1)}."
        )
    if state.judging.split:
        text += (
            f" They differed on {plural(state.judging.split, 'link')}, where only a majority or "
            "the lead could decide."
        )
    return text


def lead_acts(decisions: Decisions, noun: str) -> str | None:
    acts = {
        "decided {} that had been left open": decisions.settled,
        "overruled the earlier verdicts on {}": decisions.overruled,
        "confirmed the earlier verdicts on {}": decisions.confirmed,
    }
    done = [act.format(plural(count, noun)) for act, count in acts.items() if count]
    who = "The leads" if len(decisions.leads) > 1 else "The lead"
    return f"{who} {', and '.join(done)}." if done else None


def _deciding(state: AuditState) -> str:
    sentences = [acts] if (acts := lead_acts(state.decisions, "link")) else []
    if state.status.versus and (undecided := state.found[Verdict.UNSURE]):
        sentences.append(
            f"Each bound counts {plural(undecided, 'undecided link')} in the way that moves it "
            "outward, and the estimate as half correct."
        )
    elif undecided := state.found[Verdict.UNSURE]:
        sentences.append(
            f"The lower bound counts {plural(undecided, 'undecided link')} as incorrect, the "
            "upper bound as correct, and the estimate as half correct."
        )
    return " ".join(sentences)


def _result(state: AuditState) -> str:
    status, change = state.status, state.status.change
    name = status.title.lower()
    if status.estimate is None and not status.done:
        return "The audit is unfinished, and has no estimate yet."
    if status.estimate is None:
        text = f"The {name} lies between {status.write(status.low)} and "
        text += f"{status.write(status.high)}, and was not estimated."
    elif status.margin == 0 and status.done:
        text = f"The {name} is {status.write(status.estimate)}, with no sampling error."
    else:
        opening = "The estimated" if status.done else "The audit is unfinished; the provisional"
        text = f"{opening} {name} is {status.write(status.estimate)}"
        if status.low is not None:
            text += f" ({level(status.confidence)} interval {status.bounds(status.write)})"
        text += "."
    if status.counted or status.carried:
        text += f" {status.basis}"
    if (now := status.accuracy) and now.estimate is not None:
        text += " With the earlier audit's estimate, the accuracy is "
        text += f"{decimal(now.estimate)} ({now.interval})."
    if status.finding:
        text += f" {status.finding}"
    if kept := status.kept_interval:
        text += (
            f" The kept links' estimated accuracy is {decimal(kept.estimate)} ({kept.interval})."
        )
    if change and change.estimate is not None and not status.versus:
        text += (
            f" The change since the previous release is {signed(change.estimate)} "
            f"({signed_range(change.low, change.high)})."
        )
    return text
