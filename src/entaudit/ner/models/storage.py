"""A saved model: a folder with model.json and model.safetensors. Nothing in it can run code."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

from entaudit.errors import InputError, UsageError
from entaudit.files.writing import check_replaceable, staged
from entaudit.ner.extras import require_models
from entaudit.ner.models.architecture import Architecture
from entaudit.ner.models.batches import Encoder, Vocabulary
from entaudit.ner.models.encoder import FrozenEncoder
from entaudit.ner.models.network import Network
from entaudit.ner.models.tagger import Tagger
from entaudit.ner.records import MODEL_FORMAT, Record, read_model_record
from entaudit.ner.settings import TaggerSettings
from entaudit.ner.vectors import Vectors

_PROBED = 32
_TUNED = "encoder."
# Features have unit variance. Devices differ by thousandths, and other weights by tenths or more.
_PROBE_TOLERANCE = 0.05


def save(tagger: Tagger, folder: Path, force: bool = False) -> None:
    """All the word vectors are kept, because unseen text needs words that training did not."""
    tensors = {name: tensor.cpu() for name, tensor in tagger.network.state_dict().items()}
    if tagger.vectors:
        tensors["vectors"] = torch.from_numpy(tagger.vectors.table)
    if tagger.encoder:
        tensors |= {_TUNED + name: weight for name, weight in tagger.encoder.tuned.items()}
    record = {
        "format": MODEL_FORMAT,
        "model": "tmn" if tagger.triggers else "blstm-crf",
        "settings": asdict(tagger.network.settings),
        "architecture": asdict(tagger.network.architecture),
        "probe": tagger.encoder.probe[:, :_PROBED].tolist() if tagger.encoder else None,
        "encoder": tagger.encoder.name if tagger.encoder else None,
        "vocabulary": asdict(tagger.vocabulary),
        "triggers": tagger.triggers,
        "vector_words": tagger.vectors.words if tagger.vectors else None,
    }
    with staged(folder.resolve(), merge=True) as draft:
        draft.mkdir()
        (draft / "model.json").write_text(json.dumps(record), encoding="utf-8")
        (draft / "model.safetensors").write_bytes(safetensors.torch.save(tensors))
        for file in draft.iterdir():
            check_replaceable(folder / file.name, force)
        # A kill must not leave new weights under an old vocabulary.
        (folder / "model.json").unlink(missing_ok=True)


def load(folder: Path, encoder_name: str | None, device: str) -> Tagger:
    record = read_model_record(folder, [_store_architecture, _store_depth])
    if encoder_name and not record.get("encoder"):
        raise UsageError(f"{folder} was trained without an encoder")
    encoder = None
    try:
        architecture = Architecture(**record["architecture"])
        tensors = safetensors.torch.load((folder / "model.safetensors").read_bytes())
        tuned = {k.removeprefix(_TUNED): tensors.pop(k) for k in [*tensors] if k.startswith(_TUNED)}
        if record["encoder"]:
            name = encoder_name or str(record["encoder"])
            require_models(name)
            encoder = FrozenEncoder(name, device, architecture=architecture, tuned=tuned)
            if record["probe"] and not _passes(encoder, record["probe"]):
                problem = f"was trained with another encoder than the one now at {name!r}"
                raise InputError(folder, f"the model {problem}")
        words = record["vector_words"]
        vectors = None if words is None else Vectors(words, tensors.pop("vectors").numpy())
        vocabulary = Vocabulary(**record["vocabulary"])
        settings = TaggerSettings(**record["settings"])
        triggers = [(text, kind) for text, kind in record["triggers"]]
        sizes = (vectors.table.shape[1] if vectors else 0, encoder.size if encoder else 0)
        network = Network(vocabulary, settings, architecture, *sizes, len(triggers))
        network.load_state_dict(tensors)
    except (KeyError, TypeError, ValueError, RuntimeError, UsageError, safetensors.SafetensorError):
        cause = "is damaged" + (
            ", or was trained with another encoder" if record.get("encoder") else ""
        )
        raise InputError(folder, f"the model {cause}") from None
    return Tagger(network.to(device), vocabulary, vectors, encoder, triggers)


def _passes(encoder: Encoder, probe: list[list[float]]) -> bool:
    return np.allclose(encoder.probe[:, :_PROBED], probe, 0, _PROBE_TOLERANCE)


def _store_architecture(record: Record) -> Record:
    """Format 1 took these values from the code, and had no probe."""
    architecture = {
        "word_size": 50,
        "shape_size": 14,
        "char_size": 24,
        "projected_size": 128,
        "attention_size": 32,
        "longest_word": 24,
        "longest_acronym": 4,
        "word_pace": 0.5,
        "encoder_pace": 0.2,
        "encoder_layers": 4,
        "encoder_pieces": 512,
    }
    return record | {"architecture": architecture, "probe": None}


def _store_depth(record: Record) -> Record:
    """Up to format 2, an encoder ran all its layers, in full precision."""
    whole = {"encoder_depth": 1.0, "encoder_least": 0, "encoder_bits": 32}
    probe = record["probe"] and record["probe"]["features"]
    return record | {"architecture": record["architecture"] | whole, "probe": probe}
