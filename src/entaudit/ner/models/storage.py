"""A saved model: a folder with model.json and model.safetensors. Nothing in it can run code."""

import json
from dataclasses import asdict
from pathlib import Path

import safetensors.torch
import torch

from entaudit.errors import InputError, UsageError
from entaudit.files import staged
from entaudit.ner.extras import require_models
from entaudit.ner.models.batches import Vocabulary
from entaudit.ner.models.encoder import FrozenEncoder
from entaudit.ner.models.network import Network
from entaudit.ner.models.tagger import Tagger
from entaudit.ner.records import read_record
from entaudit.ner.settings import Settings
from entaudit.ner.vectors import Vectors

FORMAT = 1


def save(tagger: Tagger, folder: Path) -> None:
    """All the word vectors are kept, because unseen text needs words that training did not."""
    tensors = {name: tensor.cpu() for name, tensor in tagger.network.state_dict().items()}
    if tagger.vectors:
        tensors["vectors"] = torch.from_numpy(tagger.vectors.table)
    record = {
        "format": FORMAT,
        "model": "tmn" if tagger.triggers else "blstm-crf",
        "settings": asdict(tagger.network.settings),
        "encoder": tagger.encoder.name if tagger.encoder else None,
        "vocabulary": asdict(tagger.vocabulary),
        "triggers": tagger.triggers,
        "vector_words": tagger.vectors.words if tagger.vectors else None,
    }
    with staged(folder.resolve()) as draft:
        draft.mkdir()
        (draft / "model.json").write_text(json.dumps(record), encoding="utf-8")
        (draft / "model.safetensors").write_bytes(safetensors.torch.save(tensors))


def load(folder: Path, encoder_name: str | None, device: str) -> Tagger:
    if not (folder / "model.json").is_file():
        raise InputError(folder, "is not a model folder; `entaudit ner train` makes one")
    record = read_record(folder / "model.json", FORMAT)
    encoder = None
    if record.get("encoder"):
        name = encoder_name or str(record["encoder"])
        require_models(name)
        encoder = FrozenEncoder(name, device)
    elif encoder_name:
        raise UsageError(f"{folder} was trained without an encoder")
    try:
        tensors = safetensors.torch.load((folder / "model.safetensors").read_bytes())
        words = record["vector_words"]
        vectors = None if words is None else Vectors(words, tensors.pop("vectors").numpy())
        vocabulary, settings = Vocabulary(**record["vocabulary"]), Settings(**record["settings"])
        triggers = [(text, kind) for text, kind in record["triggers"]]
        sizes = (vectors.table.shape[1] if vectors else 0, encoder.size if encoder else 0)
        network = Network(vocabulary, settings, *sizes, len(triggers))
        network.load_state_dict(tensors)
    except (KeyError, TypeError, ValueError, RuntimeError, UsageError, safetensors.SafetensorError):
        cause = "is damaged" + (", or was trained with another encoder" if encoder else "")
        raise InputError(folder, f"the model {cause}") from None
    return Tagger(network.to(device), vocabulary, vectors, encoder, triggers)
