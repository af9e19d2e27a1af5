"""Put one question to an OpenAI-compatible chat endpoint, whichever dialect it speaks."""

import json
import math
import random
import re
import threading
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import httpx

from entaudit.errors import EntauditError
from entaudit.files.http_client import open_client, setting_at_fault
from entaudit.files.retry_after import seconds_to_wait
from entaudit.hints.prompt import leads_with_verdict

ATTEMPTS = 5
"""For a 5xx or a lost connection. A rate limit counts half, and a time-out for half of them all."""
FIRST_WAIT = 0.5
LONGEST_WAIT = 120
BRIEF, THINKING, ALL_THAT_FIT = 32, 4096, math.inf
"""The most tokens in an answer, in that of a model that reasons first, and in that of such a model
whose context is too short for so many."""
MOST_BYTES = 8 << 20

_OPTIONAL = ("logprobs", "temperature", "max_tokens")
_TOO_FEW_TOKENS = re.compile(r"output limit was reached")  # OpenAI's reasoning models
_TOO_MANY_TOKENS = re.compile(r"context length|is too large")  # vLLM


class Answer(NamedTuple):
    text: str
    logprobs: Any = None


class NoAnswerError(Exception):
    """This question failed, and another may not."""


class DeclinedError(NoAnswerError):
    """The server would not take this question."""


class _RetryError(NoAnswerError):
    def __init__(self, problem: str, attempts: float = 1) -> None:
        super().__init__(problem)
        self.attempts = attempts


class _WrongAddressError(EntauditError):
    pass


class Chat:
    """Threads share one. An `EntauditError` means that no question can succeed.

    Only a request that succeeds changes how later ones are made, so no document can.
    """

    def __init__(self, model: str, urls: Sequence[str], key: str, timeout: float) -> None:
        self._model, self._urls, self._key, self._timeout = model, urls, key, timeout
        self._client = open_client(urls[0], {"Authorization": f"Bearer {key}"} if key else {})
        self._closed = threading.Event()
        self._dropped: frozenset[str] | None = None
        """The parameters that the server does without. None until it has answered."""
        self._tokens: float = BRIEF
        self._paused_until = 0.0

    def close(self) -> None:
        self._closed.set()
        self._client.close()

    def ask(self, prompt: str) -> Answer:
        settled, tokens = self._dropped, self._tokens
        dropped = settled or frozenset()
        while True:
            try:
                choice = self._with_retries(self._request(prompt, dropped, tokens), tokens)
            except DeclinedError as error:
                if tokens == THINKING and _TOO_MANY_TOKENS.search(str(error)):
                    tokens = ALL_THAT_FIT
                    continue
                if not _TOO_FEW_TOKENS.search(str(error)):
                    dropped |= {_suspect(error, dropped, guess=settled is None)}
                    continue
            else:
                self._dropped = dropped
                text = _text(choice["message"].get("content"))
                # A thought that was cut short may name a verdict that the model would not give.
                if choice.get("finish_reason") != "length" or leads_with_verdict(text):
                    self._tokens = max(self._tokens, tokens)
                    return Answer(text, choice.get("logprobs"))
            if tokens != BRIEF:
                return Answer("")
            tokens = THINKING

    def _request(self, prompt: str, dropped: frozenset[str], tokens: float) -> dict[str, object]:
        request: dict[str, object] = {
            "model": self._model,
            "messages": [{"role": "user", "content": prompt}],
            "stream": False,
        }
        if tokens != ALL_THAT_FIT:
            request["max_completion_tokens" if "max_tokens" in dropped else "max_tokens"] = tokens
        if "temperature" not in dropped:
            request["temperature"] = 0
        if "logprobs" not in dropped:
            request |= {"logprobs": True, "top_logprobs": 5}
        return request

    def _with_retries(self, request: dict[str, object], tokens: float) -> dict[str, Any]:
        used, wait = 0.0, FIRST_WAIT
        while not self._closed.wait(max(self._paused_until - time.monotonic(), 0)):
            try:
                return self._at_any_address(request, self._timeout * (3 if tokens > BRIEF else 1))
            except _RetryError as error:
                if (used := used + error.attempts) >= ATTEMPTS:
                    raise
                self._closed.wait(wait * random.uniform(0.75, 1.25))
                wait = min(2 * wait, 32 * FIRST_WAIT)
        raise NoAnswerError("stopped")

    def _at_any_address(self, request: dict[str, object], timeout: float) -> dict[str, Any]:
        errors = []
        for url in self._urls:
            try:
                choice = self._choice(*self._post(url, request, timeout))
            except _WrongAddressError as error:
                errors.append(error)
            else:
                self._urls = [url]
                return choice
        # Where the address has worked before, this is a passing fault.
        raise errors[0] if self._dropped is None else _RetryError(str(errors[0]))

    def _post(
        self, url: str, request: dict[str, object], timeout: float
    ) -> tuple[httpx.Response, bytes]:
        deadline, body = time.monotonic() + timeout, bytearray()
        limits = httpx.Timeout(timeout, connect=min(timeout, 10))
        headers = {"Content-Type": "application/json"}
        try:
            with self._client.stream(
                "POST", url, content=json.dumps(request), headers=headers, timeout=limits
            ) as response:
                for piece in response.iter_bytes():
                    body += piece
                    if len(body) > MOST_BYTES:
                        raise NoAnswerError("the answer has no end")
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("")
                return response, bytes(body)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            problem = f"the server cannot be reached ({self._shown(str(error))})"
            if self._dropped is None:
                advice = setting_at_fault(url, error) or "check `endpoint`, and that it runs"
                raise EntauditError(f"{problem}; {advice}.") from None
            raise _RetryError(problem) from None
        except httpx.TimeoutException:
            problem = f"no answer within {timeout:g} s; ENTAUDIT_JUDGE_TIMEOUT sets the seconds"
            raise _RetryError(problem, ATTEMPTS / 2) from None
        except httpx.HTTPError as error:
            raise _RetryError(f"the connection failed: {self._shown(str(error))}") from None

    def _choice(self, response: httpx.Response, body: bytes) -> dict[str, Any]:
        try:
            content = json.loads(body)
        except (ValueError, RecursionError):
            content = None
        status = response.status_code
        match content:
            case {"choices": [{"message": dict()} as choice, *_]} if response.is_success:
                return dict(choice)
            case {"error": {"message": said}} | {"error": said} | {"detail": said}:
                message = str(said)
            case {"object": "error", "message": said}:
                message = str(said)
            case _:
                message = "" if body.lstrip().startswith(b"<") else body.decode(errors="replace")
        problem = f"HTTP {status}: {self._shown(message)}".rstrip(": .")
        if status == 401:  # the server's own words would quote part of the key
            cause = "refused the key" if self._key else "wants a key"
            raise EntauditError(f"the server {cause} (HTTP 401). Set ENTAUDIT_API_KEY.")
        if status == 402 or (status == 429 and b"insufficient_quota" in body):
            raise EntauditError(f"the account is out of credit ({problem}).")
        if response.is_redirect:
            raise _WrongAddressError(
                f"the server redirects (HTTP {status}), and texts go only where you send them. "
                "Give the final address as `endpoint`."
            )
        if status in (404, 405):
            raise _WrongAddressError(
                f"there is no such model or address ({problem}). Check `judge` and `endpoint`."
            )
        if status in (408, 409, 425, 429) or status >= 500:
            self._pause(response.headers.get("Retry-After", ""), problem)
            raise _RetryError(problem, 0.5 if status == 429 else 1)
        # A firewall may dislike one text. OpenAI also refuses `logprobs` with this status.
        if status == 403 and not any(name in message for name in _OPTIONAL):
            raise NoAnswerError(f"{problem}; check ENTAUDIT_API_KEY")
        if not response.is_success:
            raise DeclinedError(problem)
        raise _RetryError(f"the reply is no chat completion ({problem}); check `endpoint`", 2)

    def _pause(self, retry_after: str, problem: str) -> None:
        """Hold every thread back for as long as the server asks."""
        if (seconds := seconds_to_wait(retry_after)) > LONGEST_WAIT:
            raise EntauditError(f"the server asks for a wait of {seconds:,.0f} s ({problem}).")
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def _shown(self, message: str) -> str:
        """A server's words, fit for a terminal. Backticks would be read as settings."""
        message = message.replace(self._key, "[key]") if self._key else message
        printable = "".join(c if c.isprintable() else " " for c in message[:1000])
        return " ".join(printable.replace("`", "'").split())[:300]


def _suspect(refusal: DeclinedError, dropped: frozenset[str], guess: bool) -> str:
    """The parameter to do without next. If there is none, the refusal stands."""
    left = [name for name in _OPTIONAL if name not in dropped]
    if named := [name for name in left if name in str(refusal)]:
        return named[0]
    if guess and left:
        return left[0]
    raise refusal


def _text(content: object) -> str:
    """Some servers send a list of parts, of which the reasoning is one."""
    if isinstance(content, list):
        return "".join(_text(part.get("text")) for part in content if isinstance(part, dict))
    return content if isinstance(content, str) else ""
