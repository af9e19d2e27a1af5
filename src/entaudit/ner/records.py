"""Read the JSON files that entaudit wrote, each of which states its format."""

import json
from pathlib import Path
from typing import Any

from entaudit.errors import InputError


def read_record(path: Path, newest: int) -> dict[str, Any]:
    try:
        record = dict(json.loads(path.read_text(encoding="utf-8-sig")))
        version = int(record.pop("format"))
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError(path, "is damaged, or was not written by entaudit") from None
    if version > newest:
        raise InputError(path, f"has format {version}, from a newer entaudit; upgrade to read it")
    return record
