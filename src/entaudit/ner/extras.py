"""The optional dependencies, and what to say when one is missing."""

from importlib.util import find_spec

from entaudit.errors import EntauditError

_EXTRAS = {"torch": "ner", "safetensors": "ner", "transformers": "ner", "distributed": "cluster"}


def require(*modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            extra = _EXTRAS[module]
            raise EntauditError(
                f"this needs {module}, which comes with entaudit's extra '{extra}': "
                f'in the entaudit folder, run pip install ".[{extra}]"'
            )


def require_models(encoder: str | None) -> None:
    require("torch", "safetensors", *(["transformers"] if encoder else []))
