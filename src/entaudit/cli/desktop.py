"""A notification on the desktop, where there is one."""

import asyncio
import logging
from contextlib import suppress

from desktop_notifier import DesktopNotifier


def notify(title: str, message: str) -> None:
    async def send() -> None:
        notifier = DesktopNotifier(app_name="entaudit", app_icon=None)
        await asyncio.wait_for(notifier.send(title, message), timeout=5)

    # Each platform fails in its own way without a desktop, and the terminal has the news anyway.
    logging.getLogger("desktop_notifier").setLevel(logging.CRITICAL)
    with suppress(Exception):
        asyncio.run(send())
