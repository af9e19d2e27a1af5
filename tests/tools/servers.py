"""Start another tool's server on loopback, and stop it with all that it started."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

LOOPBACK = "127.0.0.1"
ROOT = Path(__file__).parents[2]
PATIENCE = 600


def program_in(environment, name):
    """The path of a program in one of the environments that `make test-slow` puts in .venv."""
    program = ROOT / ".venv" / environment / "bin" / name
    if not program.exists():
        pytest.skip(f"needs {program}, which `make test-slow` installs")
    return program


@contextmanager
def listening(command, port, variables, log):
    """Run the command, and enter once it takes connections at the port."""
    with log.open("w") as output:
        process = subprocess.Popen(
            [str(word) for word in command],
            env=os.environ | variables,
            cwd=log.parent,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        deadline = time.monotonic() + PATIENCE
        while not _accepts(port):
            if process.poll() is not None or time.monotonic() > deadline:
                pytest.fail(f"{command[0]} did not start:\n{log.read_text()[-4000:]}")
            time.sleep(0.2)
        yield
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
