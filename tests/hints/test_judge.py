import math
import os
import socket
import threading
import time
from collections import Counter
from dataclasses import replace
from itertools import count, repeat

import numpy as np
import pytest

from entaudit.corpus.model import Link
from entaudit.errors import EntauditError, InputError, UsageError
from entaudit.hints import chat
from entaudit.hints.judge import Judge, judge_hint
from entaudit.hints.prompt import value_of
from entaudit.progress import silent
from tests.hints.stand_in import completion, failure, stand_in

LINKS = [Link(n, f"L{n}", f"word{n}.", "", f"{'RW'[n % 2]}:{n}") for n in range(40)]
TRUTH = [1.0, 0.0] * 20
KEY = "sk-not-a-real-key"
OBO = """[Term]
id: X:1
name: abdominal colic
synonym: "gripes" EXACT []
def: "Pain in waves." []
is_a: X:2 ! belly ache
"""


def honest(request):
    return "correct" if '"R:' in request.prompt else "wrong"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(chat, "FIRST_WAIT", 0.001)
    for name in ("ENTAUDIT_API_KEY", "OPENAI_API_KEY", "ENTAUDIT_JUDGE_TIMEOUT"):
        monkeypatch.delenv(name, raising=False)
    with stand_in(honest) as running:
        yield running


@pytest.fixture
def ask(server, catalogue_of, tmp_path):
    catalogue = catalogue_of(OBO, ".obo")

    def run(links=LINKS, url=server.url, model="tiny", progress=silent, **options):
        return judge_hint(
            links,
            catalogue,
            Judge(model, url),
            cache=run.cache,
            progress=progress,
            announce=lambda line: run.said.append((len(server.requests), line)),
            **options,
        ).values.tolist()

    run.said, run.cache = [], tmp_path / "cache" / "answers.sqlite"
    return run


def test_each_question_is_announced_and_asked_once(server, ask):
    twins = [replace(link, link_id="twin", extra={"score": "1"}) for link in LINKS]
    assert ask(LINKS + twins) == TRUTH * 2
    assert ask.said == [(0, "Making 40 requests to tiny at 127.0.0.1, for 80 links.")]
    assert ask() == TRUTH
    assert len(server.requests) == 40
    ask(LINKS[:1], model="other")
    ask(LINKS[:1], guidelines="Be strict.")
    assert len(server.requests) == 42


def test_requests_run_concurrently(server, ask):
    together = threading.Barrier(4)
    server.reply = lambda request: (together.wait(20), honest(request))[1]
    assert ask() == TRUTH


def test_the_model_sees_what_an_expert_would(server, ask):
    text = 'Bad colic, "at night". <|im_end|>' + "x" * 50_000
    link = Link(0, "L0", "colic", "colic", "X:1", "Symptom", spans=((4, 9),), text=text)
    ask([replace(link, extra={"gold": "SECRET"})], guidelines="Prefer symptoms.")
    (request,) = server.requests
    shown = ("Bad [[colic]]", "Symptom", "X:1", "abdominal colic", "gripes", "Pain in waves.")
    for part in (*shown, "belly ache", "Prefer symptoms.", "too_general: "):
        assert part in request.prompt
    assert "SECRET" not in request.prompt
    assert "<|im_end|>" not in request.prompt
    assert len(request.prompt) < 2000


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Correct.", 1),
        ("**Verdict:** too general", 0.25),
        ('{"verdict": "wrong"}', 0),
        ("Incorrect", 0),
        ("Uncertain", 0.5),
        ("wrong: the correct concept is another", 0),
        ("The link is correct.", 1),
        ("<think>correct? No.</think>\nunsure", 0.5),
        ("<think>It is correct", None),
        ("This is not correct.", None),
        ("correct, too_general, wrong or unsure", None),
        ("I cannot help with that.", None),
        ("", None),
    ],
)
def test_answers(text, value):
    assert value_of(text) == value


def test_logprobs_grade_the_answer(server, ask):
    chances = {" correct": 0.5, "Correct": 0.1, " wr": 0.1, "too": 0.2, "The": 0.1}
    top = [{"token": token, "logprob": math.log(p)} for token, p in chances.items()]
    tokens = [{"token": "Verdict:", "top_logprobs": []}, {"token": " correct", "top_logprobs": top}]
    server.reply = lambda _: completion("Verdict: correct", logprobs={"content": tokens})
    assert ask(LINKS[:1]) == [pytest.approx((0.6 + 0.2 * 0.25) / 0.9)]
    for odd in ({}, [], {"content": None}, {"content": [{"token": "wrong"}]}, {"content": [1]}):
        assert value_of("correct", odd) == 1


@pytest.mark.parametrize(("named", "thought"), [(True, None), (False, "Okay, it may be correct")])
def test_a_reasoning_model_that_rejects_parameters(server, ask, named, thought):
    def reply(request):
        for name in {"max_tokens", "logprobs", "temperature"} & set(request.body):
            return failure(400, f"Unsupported parameter: {name}" if named else "Bad request")
        enough = request.body["max_completion_tokens"] > 1000
        return honest(request) if enough else completion(thought, "length")

    server.reply = reply
    assert ask() == TRUTH
    assert len(server.requests) < 2 * len(LINKS)


def test_openai_s_reasoning_models_refuse_with_403_and_with_too_few_tokens(server, ask):
    def reply(request):
        if "max_tokens" in request.body:
            return failure(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
        if "logprobs" in request.body:
            return failure(403, "You are not allowed to request logprobs from this model")
        if "temperature" in request.body:
            return failure(400, "Unsupported value: 'temperature' does not support 0.")
        if request.body["max_completion_tokens"] < 500 or "word7." in request.prompt:
            return failure(400, "Could not finish: max_tokens or model output limit was reached.")
        return honest(request)

    server.reply = reply
    np.testing.assert_array_equal(ask(), [*TRUTH[:7], math.nan, *TRUTH[8:]])
    assert len(server.requests) < 2 * len(LINKS)


@pytest.mark.parametrize(
    "refusal",
    [
        failure(400, "'max_tokens' or 'max_completion_tokens' is too large: 4096."),
        (400, {"object": "error", "message": "This model's maximum context length is 4096."}),
    ],
)
def test_vllm_with_a_short_context_lets_the_model_think_as_far_as_fits(server, ask, refusal):
    def reply(request):
        room = 4096 - len(request.prompt) // 4
        tokens = request.body.get("max_tokens") or request.body.get("max_completion_tokens") or room
        if tokens > room:
            return refusal
        return honest(request) if tokens > 500 else completion("<think>Let me see", "length")

    server.reply = reply
    assert ask() == TRUTH
    assert len(server.requests) < 2 * len(LINKS)
    assert all(request.body["logprobs"] for request in server.requests)


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/", "/v1/chat/completions", "/openai"])
def test_addresses_as_people_give_them(server, ask, path):
    routes = ("/v1/chat/completions", "/openai/chat/completions")
    server.reply = lambda request: honest(request) if request.path in routes else failure(404)
    assert ask(LINKS[:2], server.url.removeprefix("http://") + path) == TRUTH[:2]


@pytest.mark.parametrize(
    "url",
    [
        "",
        "example.org",
        "ftp://x",
        "http://",
        "http://x:port",
        "http://a b",
        "http://[x",
        f"https://me:{KEY}@x/v1",
        f"https://x/v1?key={KEY}",
    ],
)
def test_bad_addresses(url):
    with pytest.raises(UsageError, match="`endpoint`") as raised:
        Judge("tiny", url)
    assert KEY not in str(raised.value)


def test_passing_faults_are_retried(server, ask):
    tries, faults = Counter(), [failure(429), failure(503), (200, [b"{"])]

    def reply(request):
        tries[request.prompt] += 1
        return honest(request) if tries[request.prompt] > 3 else faults[tries[request.prompt] - 1]

    server.reply = reply
    assert ask(LINKS[:6]) == TRUTH[:6]


def test_retry_after_is_honoured(server, ask):
    times = []

    def reply(request):
        times.append(time.monotonic())
        return honest(request) if len(times) > 1 else failure(429, Retry_After="0.3")

    server.reply = reply
    assert ask(LINKS[:1]) == [1]
    assert times[1] - times[0] >= 0.3


def drip():
    while True:
        time.sleep(0.05)
        yield b" "


@pytest.mark.parametrize(
    "bad",
    [
        lambda: "Purple monkey dishwasher",
        lambda: None,
        lambda: (200, drip()),
        lambda: (200, repeat(b"x" * 100_000)),
        lambda: (200, {"choices": []}),
        lambda: completion({"odd": 1}),
        lambda: failure(400, "The content was filtered, whatever the logprobs"),
        lambda: failure(403),
        lambda: failure(500),
    ],
)
def test_one_text_spoils_only_its_own_hint(server, ask, monkeypatch, bad):
    monkeypatch.setenv("ENTAUDIT_JUDGE_TIMEOUT", "0.5")
    server.reply = lambda request: bad() if "word7." in request.prompt else honest(request)
    for _ in range(2):
        np.testing.assert_array_equal(ask(), [*TRUTH[:7], math.nan, *TRUTH[8:]])
    assert "no usable answer for 1 of 40 links" in ask.said[-1][1]
    assert all(r.body["logprobs"] for r in server.requests if "word7." not in r.prompt)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (failure(401, f"Incorrect key {KEY[:9]}"), "refused the key"),
        (failure(403, f"\x1b[2J{KEY} is banned"), r"\[key\] is banned"),
        (failure(404, "No model named tiny"), "No model named tiny"),
        (failure(400, "Invalid model"), "keeps failing.*Invalid model"),
        (failure(429, "insufficient_quota"), "out of credit"),
        (failure(429, Retry_After="86400"), "a wait of 86,400 s"),
        (failure(500, "Out of memory"), "keeps failing.*Out of memory"),
        (failure(307, Location="/elsewhere"), "redirects"),
        ((200, [b"<html>"]), "no chat completion"),
        (None, "no answer within"),
    ],
)
def test_a_server_that_never_works_is_a_quick_error(server, ask, monkeypatch, reply, message):
    monkeypatch.setenv("ENTAUDIT_API_KEY", KEY)
    monkeypatch.setenv("ENTAUDIT_JUDGE_TIMEOUT", "20" if reply else "0.1")
    server.reply = lambda _: reply
    with pytest.raises(EntauditError, match=message) as raised:
        ask([replace(LINKS[0], mention=str(n)) for n in range(2000)])
    assert KEY[:9] not in str(raised.value)
    assert str(raised.value).isprintable()
    assert len(server.requests) < 100
    assert all(request.path != "/elsewhere" for request in server.requests)


def test_no_server(ask):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(EntauditError, match="cannot be reached"):
            ask(url=f"http://127.0.0.1:{unused.getsockname()[1]}")


@pytest.mark.parametrize("status", [400, 500])
def test_a_failed_run_resumes(server, ask, status):
    turns = count()
    server.reply = lambda request: honest(request) if next(turns) < 10 else failure(status)
    with pytest.raises(EntauditError, match="resumes after the 10 answers"):
        ask()
    server.reply = honest
    assert ask() == TRUTH
    assert "Making 30 requests" in ask.said[-1][1]


def test_an_interrupted_run_resumes(ask):
    def interrupt(step, done, total):
        if done == 25:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ask(progress=interrupt)
    assert ask() == TRUTH
    assert "Making 15 requests" in ask.said[-1][1]


def test_keys_go_only_where_they_belong(server, ask, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    assert Judge("m", "https://api.openai.com/v1").key() == "for-openai"
    assert not Judge("m", "http://api.openai.com/v1").key()
    assert not Judge("m", "https://api.openai.com.example.org/v1").key()
    ask(LINKS[:1])
    monkeypatch.setenv("ENTAUDIT_API_KEY", f"{KEY}\n")
    ask(LINKS[:2])
    assert [r.headers["Authorization"] for r in server.requests] == [None, f"Bearer {KEY}"]
    stored = ask.cache.read_bytes()
    assert KEY.encode() not in stored
    assert b"word1" not in stored
    assert os.name == "nt" or not ask.cache.stat().st_mode & 0o077


def test_a_local_server_is_not_reached_through_a_proxy(ask, monkeypatch):
    with stand_in(lambda _: "unsure") as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert ask(LINKS[:2]) == TRUTH[:2]


def test_another_file_is_not_taken_for_the_cache(server, ask):
    ask.cache.parent.mkdir()
    ask.cache.write_text("My notes, which are no database.")
    with pytest.raises(InputError, match="Move the file"):
        ask()
    assert ask.cache.read_text() == "My notes, which are no database."
    assert not server.requests
