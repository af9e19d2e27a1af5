"""A real Label Studio on loopback, which reports to nobody."""

from contextlib import contextmanager

import httpx

from tests.tools.servers import LOOPBACK, listening, program_in
from tests.web.harness import free_port

EMAIL, PASSWORD, TOKEN = "ana@example.org", "only-for-this-test", "0123456789abcdef"
_QUIET = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "FEATURE_FLAGS_OFFLINE": "true",
}


@contextmanager
def label_studio(folder):
    """Yield a client of its API."""
    port = free_port()
    command = [program_in("label-studio", "label-studio"), "start", "--no-browser"]
    command += ["--internal-host", LOOPBACK, "--port", port, "--data-dir", folder]
    command += ["--username", EMAIL, "--password", PASSWORD]
    command += ["--user-token", TOKEN, "--enable-legacy-api-token"]
    homes = {"XDG_CONFIG_HOME": str(folder), "XDG_DATA_HOME": str(folder)}
    with (
        listening(command, port, _QUIET | homes, folder / "server.log"),
        httpx.Client(
            base_url=f"http://{LOOPBACK}:{port}",
            headers={"Authorization": f"Token {TOKEN}"},
            timeout=120,
            trust_env=False,
        ) as client,
    ):
        yield client
