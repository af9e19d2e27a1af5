"""The one way in which we make an HTTP client, with the user's proxy and certificates.

httpx can read those itself, but then fails on any setting that it cannot use, even one for other
addresses.
"""

import os
import ssl
from collections.abc import Mapping

import httpx
from socksio import SOCKSError

from entaudit.errors import EntauditError
from entaudit.files.addresses import proxy_for


def open_client(url: str, headers: Mapping[str, str]) -> httpx.Client:
    """A client for the host of `url`, which follows no redirect."""
    proxy = proxy_for(url)
    verify = _trusted_certificates() if httpx.URL(url).scheme == "https" else True
    try:
        transport = _Transport(verify=verify, proxy=proxy and proxy.url, trust_env=False)
    except (ValueError, httpx.InvalidURL):
        assert proxy
        raise EntauditError(
            f"{proxy.variable} must be an address such as http://proxy:3128 or socks5://proxy:1080"
        ) from None
    return httpx.Client(
        headers=headers, transport=transport, follow_redirects=False, trust_env=False
    )


def setting_at_fault(url: str, error: httpx.HTTPError) -> str:
    """Which setting to check after a connection has failed, or nothing if none had a part."""
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "its certificate is not trusted; SSL_CERT_FILE names a file of those that are"
    if proxy := proxy_for(url):
        return f"check the proxy in {proxy.variable}"
    return ""


def _trusted_certificates() -> ssl.SSLContext:
    try:
        return httpx.create_ssl_context()
    except OSError:
        raise EntauditError(
            f"SSL_CERT_FILE names {os.environ.get('SSL_CERT_FILE')}, which is not a readable file "
            "of certificates"
        ) from None


class _Transport(httpx.HTTPTransport):
    def handle_request(self, request: httpx.Request) -> httpx.Response:
        try:
            return super().handle_request(request)
        except SOCKSError as error:  # which httpx lets through
            raise httpx.ProxyError("the proxy does not speak SOCKS5") from error
