"""One training loop for both taggers, so that neither gets more effort than the other."""

import copy
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from entaudit.errors import EntauditError
from entaudit.ner.models.architecture import Architecture
from entaudit.ner.models.batches import Batch, Encoder, Features, Vocabulary, tag_numbers
from entaudit.ner.models.crf import Floats, Ints
from entaudit.ner.models.matching import TriggerIndex
from entaudit.ner.models.network import Network
from entaudit.ner.models.tagger import Tagger
from entaudit.ner.scoring import score_tags
from entaudit.ner.sentences import MOST_TOKENS, MOST_TYPES, Sentence, Trigger
from entaudit.ner.settings import TaggerSettings
from entaudit.ner.split import Split
from entaudit.ner.vectors import Vectors
from entaudit.progress import Progress, silent

_AVERAGE_DECAY = 0.995
_GRADIENT_NORM = 5.0
_QUICK_EPOCHS = 3


@dataclass(frozen=True)
class Trained:
    """A tagger with its dev F1, and the dev F1 after each epoch that was run."""

    tagger: Tagger
    dev_f1: float
    history: list[float]
    updates: int
    sentences: int
    dev_sentences: int


def fit(
    split: Split,
    *,
    triggers: bool = False,
    settings: TaggerSettings | None = None,
    vectors: Vectors | None = None,
    encoder: Encoder | None = None,
    seed: int = 1,
    device: str = "cpu",
    progress: Progress = silent,
) -> Trained:
    """Train the BLSTM-CRF, or with `triggers` TMN, until its dev F1 stops improving."""
    settings = settings or TaggerSettings()
    if not triggers:
        split = split.without_triggers()
    with seeded(seed):
        tagger = _untrained(split.labelled, triggers, settings, vectors, encoder, device)
        if not any(tag != "O" for sentence in split.dev for tag in sentence.tags):
            raise EntauditError(
                "the dev sentences hold no mentions, so training cannot tell when to stop"
            )
        trainer = Trainer(tagger, replace(split, unlabelled=[]), seed, progress)
        if triggers:
            trainer.match()
        return trainer.converge(lambda: trainer.labelled, settings.patience)


def fit_quickly(
    labelled: list[Sentence],
    *,
    start: Tagger | None = None,
    settings: TaggerSettings | None = None,
    vectors: Vectors | None = None,
    encoder: Encoder | None = None,
    seed: int = 1,
    device: str = "cpu",
    progress: Progress = silent,
) -> Tagger:
    """A few epochs, from `start` if there is one, and no dev set. It serves to choose sentences."""
    split = Split(labelled, [], []).without_triggers()
    with seeded(seed):
        settings = settings or TaggerSettings()
        tagger = start or _untrained(split.labelled, False, settings, vectors, encoder, device)
        trainer = Trainer(tagger, split, seed, progress)
        for epoch in range(1, min(_QUICK_EPOCHS, trainer.settings.max_epochs) + 1):
            trainer.epoch(trainer.labelled, f"Training to choose sentences, epoch {epoch}")
        return trainer.average


def self_train(
    trained: Trained, split: Split, seed: int = 1, progress: Progress = silent
) -> Trained:
    """Go on from `trained`. Each epoch adds the most confident share of what is left unlabelled."""
    if not split.unlabelled:
        return trained
    settings = trained.tagger.network.settings
    with seeded(seed):
        trainer = Trainer(trained.tagger, split, seed, progress, updates=trained.updates)
        everything = np.arange(len(trainer.features.lengths))
        used = everything < len(split.labelled)

        def grow() -> Ints:
            if len(pool := everything[~used]):
                confidence = trainer.average.label(trainer.features, pool, trainer.tags)
                used[pool[most_confident(confidence, settings.self_train_share)]] = True
            return everything[used]

        return trainer.converge(grow, settings.self_train_patience, trained)


def most_confident(confidence: Floats, share: float) -> Ints:
    return np.argsort(-confidence, kind="stable")[: math.ceil(share * len(confidence))]


class Trainer:
    """Trains a copy of a tagger. What is scored and kept is a running average of its weights."""

    def __init__(
        self, tagger: Tagger, split: Split, seed: int, progress: Progress, updates: int = 0
    ) -> None:
        self.start = tagger
        self.live, self.average = _copy(tagger), _copy(tagger)
        self.settings = tagger.network.settings
        self.progress, self.updates = progress, updates
        self.rng = np.random.default_rng(seed)
        self.labelled = np.arange(len(split.labelled))
        self.features = tagger.features(
            [s.tokens for s in split.labelled] + split.unlabelled, progress
        )
        tags = tag_numbers(split.labelled, tagger.vocabulary)
        self.tags = np.pad(tags, (0, len(self.features.tokens) - len(tags)))
        self.triggers = TriggerIndex(
            split.labelled if tagger.triggers else [], tagger.vocabulary.types
        )
        self.dev = split.dev
        self.weights = list(self.live.network.parameters())
        self.averages = list(self.average.network.parameters())
        self.optimiser = torch.optim.AdamW(
            self.weights,
            self.settings.learning_rate,
            betas=(0.9, 0.99),
            weight_decay=self.settings.weight_decay,
            fused=True,
        )

    def match(self) -> None:
        """TMN's first stage: the matching loss alone, on the sentences that have triggers."""
        for epoch in range(1, self.settings.matching_epochs + 1):
            self.epoch(self.triggers.sentences, f"Matching triggers, epoch {epoch}", tagging=False)
        self.updates = 0  # the average starts again with the second stage
        self._fill_bank(self.live)

    def converge(
        self, choose: Callable[[], Ints], patience: int, before: Trained | None = None
    ) -> Trained:
        """Run epochs on the sentences that `choose` gives, and return the best tagger on dev."""
        earlier = before.history if before else []
        history: list[float] = []
        best, most, stale = self.start, before.dev_f1 if before else 0, 0
        dev = self.start.features([s.tokens for s in self.dev], self.progress)
        while stale < patience and len(history) < self.settings.max_epochs:
            step = f"{'Self-training' if before else 'Training'}, epoch {len(history) + 1}"
            self.epoch(choose(), step + (f" (best dev F1 {most:.1%})" if most else ""))
            history.append(f1 := self.dev_f1(dev))
            # Until it finds its first mention, a tagger has not begun to improve.
            if f1 > most or not most:
                best, most, stale = _copy(self.average), f1, 0
            else:
                stale += 1
        sizes = len(self.labelled), len(self.dev)
        return Trained(best, most, earlier + history, self.updates, *sizes)

    def dev_f1(self, features: Features) -> float:
        self._fill_bank(self.average)
        return score_tags([s.tags for s in self.dev], self.average.tag_features(features)).f1

    def groups(self, indexes: Ints) -> list[Ints]:
        """The batches of one epoch."""
        groups: list[Ints] = []
        while len(groups) < self.settings.epoch_updates:
            groups.extend(self.features.groups(indexes, self.settings.batch_tokens, self.rng))
        return groups

    def epoch(self, indexes: Ints, step: str, tagging: bool = True) -> None:
        groups = self.groups(indexes)
        self.live.network.train()
        for done, group in enumerate(groups):
            self.progress(step, done, len(groups))
            self.update(self.loss(self.features.batch(group, self.live.device), tagging))

    def loss(self, batch: Batch, tagging: bool) -> Tensor:
        network = self.live.network
        states = network.states(batch)
        loss, query = states.new_zeros(()), None
        if (matcher := network.matcher) is not None:
            triggers = self.triggers.of(batch)
            sentences, vectors = matcher.pool(states, batch.real, triggers)
            if triggers is not None:
                # Kept in the second stage too: the BLSTM is shared, so retrieval would drift.
                weight = self.settings.joint_weight if tagging else 1
                loss = weight * matcher.loss(sentences, vectors, triggers)
                matcher.bank[triggers.rows] = vectors.detach()
            if tagging:
                query = matcher.query(sentences.detach(), vectors.detach(), triggers)
        if tagging:
            tags = self.tags[self.features.places(batch.indexes)]
            loss = loss + network.crf.loss(
                network.emissions(states, batch, query), tags, batch.lengths
            )
        return loss

    def update(self, loss: Tensor) -> None:
        self.optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(self.weights, _GRADIENT_NORM, foreach=True)
        self.optimiser.step()
        self.updates += 1
        pull = max(1 - _AVERAGE_DECAY, 5 / (self.updates + 4))
        with torch.no_grad():
            for average, weight in zip(self.averages, self.weights, strict=True):
                average.lerp_(weight, pull)

    @torch.no_grad()
    def _fill_bank(self, tagger: Tagger) -> None:
        if (matcher := tagger.network.matcher) is None:
            return
        for batch, states in tagger.states(self.features, self.triggers.sentences):
            if triggers := self.triggers.of(batch):
                matcher.bank[triggers.rows] = matcher.pool(states, batch.real, triggers)[1]


def _untrained(
    labelled: list[Sentence],
    triggers: bool,
    settings: TaggerSettings,
    vectors: Vectors | None,
    encoder: Encoder | None,
    device: str,
) -> Tagger:
    bank = [(_text(s, trigger), trigger.type) for s in labelled for trigger in s.triggers]
    vocabulary = Vocabulary.of(labelled)
    _check(labelled, vocabulary, lacks_triggers=triggers and not bank)
    sizes = (vectors.table.shape[1] if vectors else 0, encoder.size if encoder else 0)
    network = Network(vocabulary, settings, Architecture(), *sizes, len(bank))
    return Tagger(network.to(device), vocabulary, vectors, encoder, bank)


def _check(labelled: list[Sentence], vocabulary: Vocabulary, lacks_triggers: bool) -> None:
    if not vocabulary.types or lacks_triggers:
        missing = "triggers" if vocabulary.types else "mentions"
        count = len(labelled)
        raise EntauditError(f"the {count} labelled sentences hold no {missing}; use more of them")
    if len(vocabulary.types) > MOST_TYPES:
        raise EntauditError(
            f"the tags have {len(vocabulary.types):,} types; the limit is {MOST_TYPES}"
        )
    longest = max(labelled, key=lambda sentence: len(sentence.tokens))
    if len(longest.tokens) > MOST_TOKENS:
        raise EntauditError(
            f"the training sentence at line {longest.line} has {len(longest.tokens):,} tokens; "
            f"the limit is {MOST_TOKENS:,}. A blank line ends a sentence"
        )


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep results from depending on the number of cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    with one_thread(), torch.random.fork_rng():
        torch.manual_seed(seed)
        yield


def _copy(tagger: Tagger) -> Tagger:
    network = copy.deepcopy(tagger.network)
    # A copy's weights are scattered, and cuDNN would gather them again at every call.
    network.rightward.flatten_parameters()
    network.leftward.flatten_parameters()
    return replace(tagger, network=network)


def _text(sentence: Sentence, trigger: Trigger) -> str:
    words: list[str] = []
    for position in trigger.positions:
        if words and position - 1 not in trigger.positions:
            words.append("…")
        words.append(sentence.tokens[position])
    return " ".join(words)
