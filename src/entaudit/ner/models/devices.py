"""Where the networks run."""

import torch

from entaudit.errors import UsageError


def choose_device(name: str) -> str:
    """`auto` is the first CUDA GPU if there is one, and otherwise the CPU."""
    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    usable = ["cpu", "cuda", *gpus] if torch.cuda.is_available() else ["cpu"]
    if name == "auto":
        return "cuda" if "cuda" in usable else "cpu"
    if name not in usable:
        raise UsageError(f"no device {name!r} here; choose from auto, {', '.join(usable)}")
    return name
