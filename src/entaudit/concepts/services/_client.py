"""Ask one service for JSON, one request at a time and no faster than it allows."""

import json
import logging
import os
import re
import threading
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from time import monotonic
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import httpx

from entaudit.concepts.identifiers import parse
from entaudit.errors import EntauditError, UsageError
from entaudit.files.addresses import is_local
from entaudit.files.http_client import open_client, setting_at_fault
from entaudit.files.retry_after import seconds_to_wait

ATTEMPTS = 3
TIMEOUT = 20.0
LONGEST_WAIT = 120
MOST_BYTES = 16 << 20
MOST_PAGES = 20
CONTACT = "ENTAUDIT_CONTACT"

_KEY = re.compile(r"(apiKey(?:=|%3D))[^&\s\"']+", re.IGNORECASE)


class Api(NamedTuple):
    name: str
    url: str
    batch: int
    interval: float
    """The fewest seconds from an answer to the next request."""
    key_variable: str = ""

    @property
    def url_variable(self) -> str:
        return f"ENTAUDIT_{self.name.upper()}_URL"


class ServiceError(Exception):
    """This request failed. The message holds no address and none of the server's words."""


class RefusalError(ServiceError):
    """Others would fail too, for now."""


class WrongAddressError(RefusalError):
    def __init__(self, api: Api, sign: str) -> None:
        super().__init__(f"it is not at this address ({sign}); set {api.url_variable}")


class RequestClock:
    """The clock by which requests wait, and the signal that ends their waiting."""

    def __init__(self) -> None:
        self.stopped = threading.Event()

    def now(self) -> float:
        return monotonic()

    def sleep(self, seconds: float) -> None:
        self.stopped.wait(seconds)


class ServiceClient:
    def __init__(self, api: Api, clock: RequestClock) -> None:
        self.api, self._clock, self._not_before = api, clock, 0.0
        self.key = os.environ.get(api.key_variable, "").strip() if api.key_variable else ""
        self.contact = re.sub(r"[^ -'*-~]", "", os.environ.get(CONTACT, "")).strip()
        self._url = (os.environ.get(api.url_variable, "").strip() or api.url).rstrip("/")
        _check_address(self._url, api)
        if self.key and not (is_local(self._url) or self._url.startswith("https:")):
            raise UsageError(f"{api.url_variable} must start with https://, since a key is sent.")
        if self.key:
            for name in ("httpx", "httpcore.http11"):
                logging.getLogger(name).addFilter(_hide_key)
        self._http: httpx.Client | None = None

    def close(self) -> None:
        if self._http:
            self._http.close()

    def get(self, path: str, parameters: Mapping[str, str | int]) -> tuple[int, dict[str, Any]]:
        """A JSON object, with its status: 200 or 404. A wrong address may give a 404 too."""
        for attempt in range(ATTEMPTS):
            self._await_turn()
            try:
                response, content = self._send(path, parameters)
            except httpx.TimeoutException:
                problem = f"no answer within {TIMEOUT:g} s"
            except httpx.HTTPError as error:
                problem = "it cannot be reached, or the connection broke"
                if advice := setting_at_fault(self._url, error):
                    problem += f"; {advice}"
            else:
                status = response.status_code
                asked = seconds_to_wait(response.headers.get("Retry-After", ""))
                # Wikidata says that it is busy with a status of 200.
                busy = (
                    status in (408, 429) or status >= 500 or (asked and "error" in (content or ()))
                )
                if not busy and (status != 200 or content):
                    return status, self._checked(status, content)
                problem = f"it is busy or failing (HTTP {status})" if busy else "it sends no JSON"
                self.pause(asked or (60 if status == 429 else 0))
            self.pause(2**attempt)
        raise ServiceError(problem)

    def pause(self, seconds: float) -> None:
        self._not_before = max(self._not_before, self._clock.now() + seconds)

    def _await_turn(self) -> None:
        if (wait := self._not_before - self._clock.now()) > LONGEST_WAIT:
            raise RefusalError(f"it asks for a wait of {wait:,.0f} s")
        self._clock.sleep(max(wait, 0))
        if self._clock.stopped.is_set():
            raise RefusalError("the lookup was stopped")

    def _send(
        self, path: str, parameters: Mapping[str, str | int]
    ) -> tuple[httpx.Response, dict[str, Any] | None]:
        self._http = self._http or self._connect()
        query = {**parameters, "apiKey": self.key} if self.key else parameters
        deadline, body = monotonic() + TIMEOUT, bytearray()
        try:
            url = self._url + path
            with self._http.stream("GET", url, params=query, timeout=TIMEOUT) as response:
                for piece in response.iter_bytes():
                    body += piece
                    if len(body) > MOST_BYTES:
                        raise ServiceError("its answer has no end")
                    if monotonic() > deadline:
                        raise httpx.ReadTimeout("")
        finally:
            self.pause(self.api.interval)
        try:
            content = json.loads(body)
        except (ValueError, RecursionError):
            content = None
        return response, content if isinstance(content, dict) else None

    def _connect(self) -> httpx.Client:
        about = self.contact or "audits of entity links"
        agent = f"entaudit/{version('entaudit')} ({about}) httpx/{httpx.__version__}"
        headers = {"User-Agent": agent, "Accept": "application/json, */*;q=0.5"}
        try:
            return open_client(self._url, headers)
        except EntauditError as error:
            raise RefusalError(str(error)) from None

    def _checked(self, status: int, content: dict[str, Any] | None) -> dict[str, Any]:
        if status in (200, 404) and content:
            return content
        if status in (401, 403):
            advice = f"check {self.api.key_variable}" if self.key else f"try setting {CONTACT}"
            raise RefusalError(f"it refuses (HTTP {status}); {advice}")
        if status in (404, 410) or 300 <= status < 400:
            raise WrongAddressError(self.api, f"HTTP {status}")
        raise ServiceError(f"it does not take the request (HTTP {status})")


def code_in(concept_id: str, vocabulary: str, shape: str) -> str | None:
    """The id's code, if it is of this vocabulary and has this shape."""
    identifier = parse(concept_id)
    fits = re.fullmatch(shape, identifier.code, re.ASCII)
    return identifier.code if fits and identifier.vocabulary.lower() == vocabulary.lower() else None


def texts(values: Iterable[str | None]) -> list[str]:
    """Those that are not blank, fit to be stored."""
    stripped = (value.strip().encode(errors="replace").decode() for value in values if value)
    return list(filter(None, stripped))


def _check_address(url: str, api: Api) -> None:
    try:
        address = httpx.URL(urlsplit(url).geturl())  # Each refuses some that the other takes.
    except (httpx.InvalidURL, ValueError):
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host or address.query:
        raise UsageError(f"{api.url_variable} must be an address such as {api.url}.")


def _hide_key(record: logging.LogRecord) -> bool:
    """UMLS takes its key in the address, which httpx logs."""
    record.msg, record.args = _KEY.sub(r"\1[key]", record.getMessage()), ()
    return True
