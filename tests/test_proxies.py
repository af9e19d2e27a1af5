"""Proxies and certificates, for the judge and the lookup alike. Every socket is on loopback."""

import os
import select
import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme

from entaudit.concepts.build import build_catalogue
from entaudit.concepts.lookup import Lookup
from entaudit.concepts.services._client import RequestClock
from entaudit.corpus.model import Link
from entaudit.errors import EntauditError
from entaudit.hints.judge import Judge, judge_hint
from entaudit.progress import silent

LOOPBACK, REMOTE = "127.0.0.1", "service.invalid"


class Service(BaseHTTPRequestHandler):
    """Answers as a chat endpoint, and as an OLS that has no terms."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.answer(b'{"choices": [{"message": {"content": "correct"}}]}')

    def do_GET(self):
        self.answer(b'{"page": {"totalElements": 0, "totalPages": 0}}')

    def answer(self, body):
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Tunnel(socketserver.BaseRequestHandler):
    """A proxy that speaks SOCKS5 and HTTP's CONNECT, and leads only to the test's own service."""

    def handle(self):
        client = self.request
        if client.recv(4096).startswith(b"CONNECT"):
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        else:
            client.sendall(b"\x05\x00")
            client.recv(4096)
            client.sendall(b"\x05\x00\x00\x01" + bytes(6))
        self.server.used = True
        with socket.create_connection(self.server.target) as service, suppress(OSError):
            while True:
                source = select.select([client, service], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                (service if source is client else client).sendall(data)


class Refusing(socketserver.BaseRequestHandler):
    def handle(self):
        self.request.recv(4096)
        self.request.sendall(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")


@contextmanager
def serving(handler, context=None):
    with ThreadingHTTPServer((LOOPBACK, 0), handler) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    """No settings, no waiting, and no name is resolved: the remote one stands for loopback."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith(("SSL_CERT", "ENTAUDIT_API")):
            monkeypatch.delenv(name)
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *more: resolve(LOOPBACK, *more))
    monkeypatch.setattr(RequestClock, "sleep", lambda *_: None)


@pytest.fixture
def service(tmp_path, monkeypatch):
    """A service behind TLS, whose certificate is trusted through SSL_CERT_FILE."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(REMOTE, LOOPBACK).configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    with serving(Service, context) as server:
        server.url = f"https://{REMOTE}:{server.server_port}"
        yield server


@pytest.fixture
def proxy(service):
    with serving(Tunnel) as server:
        server.target, server.used = service.server_address, False
        server.address = f"{LOOPBACK}:{server.server_port}"
        yield server


@pytest.fixture(params=["judge", "lookup"])
def problem_at(request, tmp_path, monkeypatch):
    """Use one of the clients at an address, and return what it says went wrong, if anything."""
    catalogue = build_catalogue([], tmp_path / "concepts.sqlite")

    def judge(url):
        links, cache = [Link(0, "L0", "flu", "", "HP:1")], tmp_path / "answers.sqlite"
        try:
            hint = judge_hint(
                links, catalogue, Judge("tiny", url), cache=cache, progress=silent, announce=print
            )
        except EntauditError as error:
            return str(error)
        assert hint.values.tolist() == [1]
        return ""

    def lookup(url):
        monkeypatch.setenv("ENTAUDIT_OLS_URL", url)
        counts = Lookup(catalogue, lambda: [("HP:1", "")]).run().services["OLS"]
        assert counts.not_found == (not counts.problem)
        return counts.problem

    return judge if request.param == "judge" else lookup


@pytest.mark.parametrize(
    ("variable", "scheme"),
    [
        ("HTTPS_PROXY", "http://"),
        ("https_proxy", ""),
        ("ALL_PROXY", "socks5://"),
        ("ALL_PROXY", "socks5h://"),
        ("all_proxy", "socks://"),
    ],
)
def test_a_proxy_is_used(problem_at, service, proxy, monkeypatch, variable, scheme):
    monkeypatch.setenv(variable, scheme + proxy.address)
    assert (problem_at(service.url), proxy.used) == ("", True)


def test_settings_for_other_addresses_do_no_harm(problem_at, service, proxy, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", proxy.address)
    monkeypatch.setenv("ALL_PROXY", f"socks4://{proxy.address}")
    monkeypatch.setenv("NO_PROXY", "localhost,[::1],fe80::/10")
    assert (problem_at(service.url), proxy.used) == ("", True)


def test_no_proxy_is_honoured(problem_at, service, proxy, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", proxy.address)
    monkeypatch.setenv("NO_PROXY", "localhost, .invalid")
    assert (problem_at(service.url), proxy.used) == ("", False)


def test_a_local_service_gets_the_certificates_but_no_proxy(
    problem_at, service, proxy, monkeypatch
):
    monkeypatch.setenv("ALL_PROXY", proxy.address)
    assert (problem_at(service.url.replace(REMOTE, LOOPBACK)), proxy.used) == ("", False)


@pytest.mark.parametrize("setting", ["socks4://me:secret@{}", "http://me:secret@{}:port"])
def test_a_proxy_that_cannot_be_used_is_named(problem_at, service, proxy, monkeypatch, setting):
    monkeypatch.setenv("HTTPS_PROXY", setting.format(proxy.address))
    problem = problem_at(service.url)
    assert "HTTPS_PROXY must be" in problem
    assert "secret" not in problem


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_proxy_that_refuses_is_named(problem_at, service, monkeypatch, scheme):
    with serving(Refusing) as refusing:
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://{LOOPBACK}:{refusing.server_port}")
        assert "check the proxy in ALL_PROXY" in problem_at(service.url)


@pytest.mark.parametrize("content", [None, "no certificate"], ids=["missing", "damaged"])
def test_a_bad_file_of_certificates_is_named(problem_at, service, monkeypatch, tmp_path, content):
    path = tmp_path / "other.pem"
    if content:
        path.write_text(content)
    monkeypatch.setenv("SSL_CERT_FILE", str(path))
    assert f"SSL_CERT_FILE names {path}" in problem_at(service.url)
    with serving(Service) as plain:
        assert problem_at(f"http://{REMOTE}:{plain.server_port}") == ""


def test_an_untrusted_certificate_is_named(problem_at, service, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "certificate is not trusted; SSL_CERT_FILE" in problem_at(service.url)
