"""A language model's verdicts, as a hint."""

from __future__ import annotations

import json
import math
import os
import re
import threading
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, urlsplit

import numpy as np

from entaudit.concepts.catalogue import Catalogue
from entaudit.corpus.model import Link
from entaudit.errors import EntauditError, UsageError
from entaudit.files.addresses import is_local
from entaudit.hints.answers import Answers, open_answers
from entaudit.hints.prompt import prompt, value_of
from entaudit.progress import Progress
from entaudit.sampling.levels import Hint
from entaudit.wording import plural

if TYPE_CHECKING:
    from entaudit.hints.chat import Answer, Chat

TIMEOUT = 60
AT_ONCE, AT_ONCE_LOCALLY = 8, 4
FAILURES_IN_A_ROW = 16
MOST_UNANSWERED = 0.1
"""The share of the questions that may fail for good, and be left blank."""

_ROUTE = "/chat/completions"


@dataclass(frozen=True)
class Judge:
    """A model behind an OpenAI-compatible endpoint. It holds no key, so it is safe to store."""

    model: str
    endpoint: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "model", self.model.strip())
        endpoint = self.endpoint.strip()
        if re.match(r"(?:localhost|127\.0\.0\.1|\[::1\])(?:[:/]|$)", endpoint):
            endpoint = f"http://{endpoint}"
        object.__setattr__(self, "endpoint", endpoint)
        if not self.model or not self.model.isprintable():
            raise UsageError("`judge` must name a model, as its server knows it.")
        # The messages do not repeat the address, which may hold a key.
        try:
            url = self._url
            valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            valid = False
        if not valid or not re.fullmatch(r"[!-~]+", endpoint) or re.search(r"[\\#]", endpoint):
            raise UsageError("`endpoint` must be an address such as http://localhost:8080/v1.")
        if "@" in url.netloc or not re.fullmatch(r"(?:api-version=[\w.-]+)?", url.query):
            raise UsageError(
                "`endpoint` cannot hold a password, or a query other than api-version. "
                "Put the key in the environment variable ENTAUDIT_API_KEY."
            )

    def describe(self) -> str:
        return self.model

    @property
    def _url(self) -> SplitResult:
        return urlsplit(self.endpoint)

    @property
    def host(self) -> str:
        return self._url.hostname or ""

    @property
    def is_local(self) -> bool:
        return is_local(self.endpoint)

    def urls(self) -> list[str]:
        """Where the chat may be, the likeliest first."""
        base = self._url.path.rstrip("/")
        if base.endswith(_ROUTE):
            paths = [base]
        elif re.search(r"/v\d\w*(?:/|$)", base):
            paths = [base + _ROUTE]
        else:
            paths = [f"{base}/v1{_ROUTE}", base + _ROUTE]
        return [self._url._replace(path=path).geturl() for path in paths]

    def key(self) -> str:
        """OpenAI's own variable is often set for other work, so it goes to OpenAI alone."""
        key = os.environ.get("ENTAUDIT_API_KEY", "").strip()
        if not key and (self._url.scheme, self.host) == ("https", "api.openai.com"):
            key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not re.fullmatch("[!-~]*", key):
            raise UsageError("the API key has a space, or a character that no key has.")
        return key


def judge_hint(
    links: Sequence[Link],
    catalogue: Catalogue,
    judge: Judge,
    *,
    guidelines: str = "",
    cache: Path,
    progress: Progress,
    announce: Callable[[str], None],
) -> Hint:
    concepts = {key: catalogue.describe(*key) for key in {(k.concept, k.label) for k in links}}
    questions, prompts = [], {}
    for link in links:
        text = prompt(link, concepts[link.concept, link.label], guidelines)
        # Without the port, which a local server may change between runs.
        questions.append(sha256(json.dumps([judge.model, judge.host, text]).encode()).hexdigest())
        prompts[questions[-1]] = text
    with open_answers(cache) as answers:
        # In the order of digests, so that one document's questions do not fail in a row.
        waiting = {q: prompts[q] for q in sorted(prompts) if q not in answers}
        kept = len(prompts) - len(waiting)
        announce(
            f"Making {plural(len(waiting), 'request')} to {judge.describe()} at {judge.host}, "
            f"for {plural(len(links), 'link')}."
            + (f" {plural(kept, 'answer')} came from an earlier run." if kept else "")
        )
        if waiting:
            try:
                _ask(judge, waiting, answers, len(prompts), progress)
            except UsageError:
                raise
            except EntauditError as error:
                done = sum(question in answers for question in prompts)
                resume = f" A rerun resumes after the {plural(done, 'answer')} so far."
                raise EntauditError(
                    f"{judge.describe()} at {judge.host}: {error}{resume if done else ''}"
                ) from None
    values = np.array([answers.get(question) for question in questions], dtype=float)
    if blank := int(np.isnan(values).sum()):
        announce(f"The judge gave no usable answer for {blank:,} of {plural(len(links), 'link')}.")
    return Hint(values)


def _ask(
    judge: Judge, waiting: Mapping[str, str], answers: Answers, total: int, progress: Progress
) -> None:
    """Keep the answers to the questions that are `waiting`, of `total` in all."""
    from entaudit.hints.chat import Chat, DeclinedError, NoAnswerError  # httpx is slow to load

    workers = AT_ONCE_LOCALLY if judge.is_local else AT_ONCE
    chat = Chat(judge.model, judge.urls(), judge.key(), _timeout())
    step, kept = "Asking the judge", total - len(waiting)
    answered, refused, failures, last = 0, [], 0, None
    progress(step, kept, total)
    with closing(chat), closing(_replies(chat, waiting, workers)) as replies:
        for done, (question, reply) in enumerate(replies, kept + 1):
            if isinstance(reply, NoAnswerError):
                failures, last = failures + 1, reply
                refusal = isinstance(reply, DeclinedError)
                refused += [question] if refusal else []
                if failures >= (FAILURES_IN_A_ROW if answered or refusal else workers):
                    break
            elif isinstance(reply, Exception):
                raise reply
            else:
                answers.keep(question, value_of(*reply))
                answered, failures = answered + 1, 0
            progress(step, done, total)
        else:
            # The server took other questions, so it is these that it will never take.
            for question in refused if answered else ():
                answers.keep(question, None)
    unanswered = sum(question not in answers for question in waiting)
    if unanswered == total or unanswered > max(2, MOST_UNANSWERED * total):
        raise EntauditError(f"the server keeps failing ({last}).")


def _replies(
    chat: Chat, prompts: Mapping[str, str], workers: int
) -> Generator[tuple[str, Answer | Exception], None, None]:
    """As they arrive. A pool of threads would make Ctrl-C wait for a server that hangs."""
    waiting, stopped = iter(list(prompts)), threading.Event()
    replies: SimpleQueue[tuple[str, Answer | Exception]] = SimpleQueue()
    # No thread runs ahead of the caller, who may be about to give up.
    turns = threading.Semaphore(workers)

    def work() -> None:
        while turns.acquire() and not stopped.is_set() and (question := next(waiting, None)):
            try:
                replies.put((question, chat.ask(prompts[question])))
            except Exception as error:
                replies.put((question, error))

    for _ in range(workers):
        threading.Thread(target=work, daemon=True).start()
    try:
        left = len(prompts)
        while left:
            with suppress(Empty):  # on Windows, Ctrl-C ends no wait without a limit
                yield replies.get(timeout=0.5)
                left -= 1
                turns.release()
    finally:
        stopped.set()
        turns.release(workers)


def _timeout() -> float:
    with suppress(ValueError):
        if 0 < (seconds := float(os.environ.get("ENTAUDIT_JUDGE_TIMEOUT") or TIMEOUT)) < math.inf:
            return seconds
    raise UsageError("ENTAUDIT_JUDGE_TIMEOUT must be a number of seconds.")
