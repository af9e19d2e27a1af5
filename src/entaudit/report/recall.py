"""The report of an audit of passages."""

from collections.abc import Iterator
from importlib.metadata import version

from entaudit.audit.recall.state import RecallState
from entaudit.audit.recall.status import NAMES
from entaudit.report import annotators, rules
from entaudit.report.blocks import Block, Listing
from entaudit.report.methods import judges, lead_acts
from entaudit.report.sections import convergence
from entaudit.wording import Table, decimal, level, plural

TITLE = "Recall audit"


def sections(state: RecallState) -> dict[str, list[Block]]:
    status = state.status
    found: dict[str, list[Block]] = {
        "Precision, recall and F1": [status.score_table(), _scored(state)]
        if status.counted
        else [],
        "Where the loss lies": [status.loss_table(), _LOSS] if status.counted else [],
        "Methods": [methods(state)],
        "Convergence": convergence(state),
        "Annotators and agreement": [annotators.paces(state), *_agreement(state)],
        "Cost": _cost(state),
        "The forms missed most": _missed(state),
        "The sample": _sample(state),
        "Guidelines": rules.guidelines(state),
    }
    return {title: blocks for title, blocks in found.items() if blocks}


def missed_table(state: RecallState, most: int | None = None) -> Table:
    rows = [(m.form, m.label, m.found, round(m.estimate)) for m in state.missed_forms[:most]]
    return Listing(("Form", "Label", "Found", "In the corpus, roughly"), rows, text_columns=2)


def agreement_table(state: RecallState) -> Table | None:
    if (agreement := state.agreement) is None:
        return None
    row = agreement.passages, decimal(agreement.identical), decimal(agreement.f1)
    return Table(("Shared passages", "Marked alike", "F1 between annotators"), [row])


_LOSS = (
    "Found counts the errors in the counted passages, and the shares are estimates for the whole "
    "corpus. A miss lowers recall, what is not a mention lowers precision, and the others lower "
    "both. Where there are concepts, a mention that has none is no link: it can lower only "
    "recall, and is not counted here if it is no mention."
)


def _scored(state: RecallState) -> str:
    if not state.status.linked:
        return "The corpus has no concepts, so a mention is right if its span and label are."
    return (
        "End to end, and for each label, a link is right if its span, label and concept are. For "
        "mentions alone, the concept does not matter. Each interval holds by itself."
    )


def _missed(state: RecallState) -> list[Block]:
    note = "A form that was found once or twice may be much rarer or commoner than estimated."
    return [missed_table(state), note] if state.missed_forms else []


def _sample(state: RecallState) -> list[Block]:
    corpus, status = state.corpus, state.status
    header = ("Documents", f"Passages ({corpus.unit}s)", "Mentions", "Judged", "Counted")
    row = corpus.documents, corpus.passages, corpus.mentions, status.judged, status.counted
    notes = [_scope(state), "Counted passages are those of the completed rounds."]
    if corpus.out_of_scope:
        notes.append(f"Mentions with other labels, and so left out: {corpus.out_of_scope:,}.")
    return [Table(header, [row], text_columns=0), " ".join(filter(None, notes))]


def _scope(state: RecallState) -> str:
    labels = state.corpus.labels
    return f"The labels in scope were: {', '.join(labels)}." if labels else ""


def _agreement(state: RecallState) -> list[Block]:
    if (table := agreement_table(state)) is None:
        return ["Agreement: no shared passages."]
    note = (
        "Two annotators agree on a mention if they give it the same span and label, and both "
        "accept or both reject its link. A version with an unsure mention is left out."
    )
    return [table, note]


def _cost(state: RecallState) -> list[Block]:
    status = state.status
    text = f"Time for {plural(status.words, 'word')}: {status.time}. Speed: {status.speed}."
    return [text] if status.words else []


def methods(state: RecallState) -> str:
    """A paragraph for a paper, which says what was done in this audit and nothing else."""
    sentences = [
        _opening(state),
        "The corpus is synthetic." if state.synthetic else None,
        "The verdicts are simulated." if state.simulated else None,
        _scope(state),
        *_sampling(state),
        *_reading(state),
        *_estimation(state),
        _result(state),
        state.status.caveat,
    ]
    return " ".join(filter(None, sentences))


def _read_all(state: RecallState) -> bool:
    return state.status.counted == state.status.passages


def _opening(state: RecallState) -> str:
    corpus, status = state.corpus, state.status
    verb = "audited" if status.done else "began to audit"
    if status.linked:
        output = plural(corpus.links, "entity link")
    else:
        output = plural(corpus.mentions, "mention")
    return (
        f"We {verb} the precision, recall and F1 of {output} with entaudit {version('entaudit')} "
        f"(corpus hash {corpus.hash[:16]}). The corpus has {plural(corpus.documents, 'document')} "
        f"and {plural(corpus.passages, 'passage')} ({corpus.unit}s), including any with no mention."
    )


def _sampling(state: RecallState) -> Iterator[str]:
    settings = state.settings
    if _read_all(state):
        yield "Every passage was read."
        return
    if state.levels == 1:
        yield f"We drew a simple random sample of the passages (seed {settings.seed})."
    else:
        grounds = "how many mentions the system found in each"
        if state.hinted:
            grounds += (
                ", and by whether each has words that the system tagged elsewhere but not there"
            )
        yield (
            f"Before any was read, we sorted the passages into {state.levels} groups by {grounds}. "
            f"We drew a simple random sample from each group (seed {settings.seed})."
        )
        if state.rounds > 1:
            yield (
                f"The sample grew over {state.rounds} rounds, which favoured the groups whose "
                "errors varied most for their length."
            )
    if settings.hours is None:
        yield (
            f"Sampling was to stop once recall's {level(settings.confidence)} interval had a "
            f"half-width of {settings.margin:g} or less."
        )
    else:
        yield f"Sampling was to stop after {settings.hours:g} hours."
    if state.extensions:
        later = ", then ".join(f"{margin:g}" for margin in state.extensions)
        yield f"It was later extended to a half-width of {later}."


def _reading(state: RecallState) -> Iterator[str | None]:
    status = state.status
    if not status.judged:
        yield "No passage has been read yet."
        return
    yield (
        f"{judges(state.annotators, state.decisions)} read {plural(status.judged, 'passage')} with "
        "the system's mentions marked, to correct those and to add any that were missed."
    )
    if status.linked:
        yield (
            "A link was right if its span, its label and its concept all were. A concept that was "
            "too general counted as wrong."
        )
    else:
        yield "A mention was right if its span and its label both were."
    yield _agreed(state)
    yield lead_acts(state.decisions, "passage")


def _estimation(state: RecallState) -> Iterator[str]:
    status = state.status
    if status.counted and not _read_all(state):
        if state.levels > 1:
            yield "Each passage was weighted by the inverse of its chance to be drawn."
        yield (
            "Each figure is a ratio of estimated totals. Its bounds are quantiles of a beta "
            "distribution with the ratio's linearised variance, after one more passage is added "
            "that goes against the bound."
        )
    if state.counted_undecided:
        yield (
            f"For {plural(state.counted_undecided, 'undecided passage')}, each bound took the "
            "reading that widens the interval, and the estimate their mean."
        )


def _agreed(state: RecallState) -> str | None:
    if (agreement := state.agreement) is None:
        return None
    f1 = "" if agreement.f1 is None else f", and the F1 between them was {decimal(agreement.f1)}"
    return (
        f"Of {plural(agreement.passages, 'passage')} read by more than one annotator with no "
        f"unsure mention, a share of {decimal(agreement.identical)} were marked alike{f1}."
    )


def _result(state: RecallState) -> str:
    status = state.status
    if not status.counted:
        return "The audit is unfinished, and has no estimate yet."
    if status.is_undefined:
        return f"{status.answer} {status.basis}"
    names = (name if name == "F1" else name.lower() for name in NAMES.values())
    figures = ", ".join(map(" ".join, zip(names, status.cells(), strict=True)))
    if _read_all(state) and status.margin == 0:
        return f"The figures are: {figures}."
    opening = "The estimates" if status.done else "The audit is unfinished; the provisional figures"
    return f"{opening}, with {level(status.confidence)} intervals, are: {figures}. {status.basis}"
