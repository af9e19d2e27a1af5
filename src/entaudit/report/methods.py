"""The methods paragraph, ready to paste into a paper."""

from entaudit.report.content import Content
from entaudit.report.wording import level, plural
from entaudit.sampling.settings import Design, Interval

_DESIGNS = {
    Design.SPREAD: "an equal-probability sample of links, spread evenly over the strata and over "
    "frequent, rare and ambiguous forms",
    Design.SRS: "a simple random sample of links, without replacement",
    Design.RCS: "whole clusters with equal probabilities",
    Design.WCS: "whole clusters with probability proportional to size, with replacement",
    Design.TWCS: "clusters with probability proportional to size, with replacement, and up to {m} "
    "links from each",
    Design.STWCS: "clusters within strata with probability proportional to size, with "
    "replacement, and up to {m} links from each",
    Design.PAPER: "strata with probability proportional to size, clusters within them with "
    "probability proportional to size without replacement, and up to {m} links from each",
}
_INTERVALS = {
    Interval.FIXED_WIDTH: "fixed-width Korn-Graubard interval",
    Interval.KORN_GRAUBARD: "Korn-Graubard interval",
    Interval.WILSON: "Wilson interval",
    Interval.HPD: "highest-density credible interval",
    Interval.WALD: "Wald interval",
    Interval.BETTING: "betting confidence sequence",
}


def methods(content: Content) -> str:
    corpus, status = content.corpus, content.status
    sentences = [
        f"We estimated the accuracy of {plural(corpus.links, 'entity link')} with entaudit "
        f"{content.version} (corpus hash {corpus.hash[:16]}).",
        _drawing(content),
        _judging(content),
        _stopping(content),
        _result(content),
        status.caveat,
        "The figure is the precision of the links that exist; it says nothing of missed mentions.",
    ]
    return " ".join(filter(None, sentences))


def _drawing(content: Content) -> str:
    settings, release = content.settings, content.release
    if release and release.balance:
        return (
            f"Since the previous release, {release.relinked:,} links were relinked, "
            f"{release.added:,} added and {release.removed:,} removed. We added to that release's "
            "estimate the difference estimated from simple random samples of the changed links, "
            "pooled it where needed with a simple random sample of the whole release "
            f"(seed {settings.seed}), and combined the parts' intervals in quadrature."
        )
    strata = len(content.corpus.strata)
    return (
        f"Links with one normalised surface form were clustered ({content.corpus.clusters:,} "
        f"clusters in {strata:,} {'stratum' if strata == 1 else 'strata'}). We drew "
        f"{_DESIGNS[settings.design].format(m=settings.per_cluster)} "
        f"(design {settings.design}, seed {settings.seed})."
    )


def _judging(content: Content) -> str:
    status, people = content.status, sum(pace.verdicts > 0 for pace in content.annotators)
    text = (
        f"{plural(people, 'annotator')} judged {plural(status.judged, 'link')}; "
        "wrong and too general links counted as incorrect."
    )
    if status.reused:
        text += f" Verdicts on {plural(status.reused, 'unchanged link')} were reused."
    if agreement := content.agreement:
        alpha = "undefined" if agreement.alpha is None else f"{agreement.alpha:.3f}"
        text += (
            f" On {plural(agreement.links, 'link')} judged by more than one annotator, raw "
            f"agreement was {agreement.raw:.3f}, Krippendorff's alpha {alpha} and Gwet's AC1 "
            f"{agreement.ac1:.3f}; the majority decided, and ties went to the lead."
        )
    if status.undecided:
        text += (
            f" The lower bound counts {plural(status.undecided, 'undecided link')} as incorrect, "
            "and the upper bound as correct."
        )
    return text


def _stopping(content: Content) -> str:
    status = content.status
    interval = f"{level(status.confidence)} {_INTERVALS[content.settings.interval]}"
    if status.target is None:
        return f"Sampling was to stop after {status.hours:g} hours, with a {interval}."
    return (
        f"Sampling went in rounds, and was to stop once the half-width of the {interval} "
        f"was at most {status.target:g}."
    )


def _result(content: Content) -> str:
    status = content.status
    if status.estimate is None:
        return "The audit is unfinished, and has no estimate yet."
    figure = f"accuracy is {status.estimate:.3f}"
    if status.low is not None:
        figure += f" ({level(status.confidence)} interval {status.interval})"
    if not status.done:
        return f"The audit is unfinished; the provisional {figure}."
    if status.counted < status.judged:
        figure += f", from the {status.counted:,} links of the completed rounds"
    return f"The estimated {figure}."
