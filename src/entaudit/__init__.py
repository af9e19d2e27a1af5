"""Measure how accurate entity links are, for the least expert time."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from entaudit.audit.audit import Audit as Audit
else:
    # Loaded on first use, so that the command starts quickly.
    _HOMES = {
        "Audit": "audit.audit",
    }
    __all__ = sorted(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'entaudit' has no attribute {name!r}")
        return getattr(import_module(f"entaudit.{_HOMES[name]}"), name)

    def __dir__():
        return __all__
