"""Decide which layer of a corpus holds its links, and which fields their concepts and labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from entaudit.corpus.formats._columns import CONCEPT_NAME
from entaudit.corpus.markers import is_marker
from entaudit.errors import InputError

ID = re.compile(
    r"https?://\S+|(?:[A-Za-z][\w.]*:[A-Za-z_]*\d[\w.:-]*|Q\d+|[CD]\d{6,9}|[A-Za-z]+_\d{5,})"
    r"(?:[|,;+].*)?"
)
"""What can hardly be anything but a concept's id."""

_ENOUGH = 2000
# A layer may link each line of a scanned page to its picture.
_PICTURE = re.compile(r"(?i)https?://\S*(?:\.(?:jpe?g|png|tiff?|jp2|pdf)\b|iiif)")
# These are matched against a field's letters alone.
_CONCEPT = re.compile(
    r"concepts?|identifiers?|identity|cuis?|qid|uri|iri|accept|(?:entity|kb)?link(?:edto)?"
    r"|(?:kb|db|concept|entity|normalized|normalised)(?:ids?|uri|iri|url|code)|entityreference"
    r"|(?:wikidata|wikipedia|dbpedia|umls|mesh|snomed(?:ct)?)(?:q?ids?|cui|uri|url|code|link)?"
)
_NO_CONCEPT = re.compile("candidate|source|annotator|model|tui|semantictype")
_LABELS = ("label", "labels", "type", "value", "obj", "entitytype", "entity", "category", "tag")
_NAMES = ("conceptname", "preferredname", "canonicalname", "wikipediatitle", "name")
# Where a file has both, the first is left out: ELEVANT's gold, Label Studio's suggestions to its
# annotators, and HIPE's metonymic senses and nested mentions.
_SECOND_TO = {
    "labels": "entity_mentions",
    "predictions": "annotations",
    "ne-coarse-meto": "ne-coarse-lit",
    "ne-nested": "ne-coarse-lit",
}


class LayerChoice(NamedTuple):
    """A mention's concept is in the first of `concepts` that it has."""

    concepts: tuple[str, ...]
    label: str
    name: str


Chosen = dict[str, LayerChoice]
"""The layers that are read."""


@dataclass
class _Layer:
    size: int = 0
    filled: Counter[str] = field(default_factory=Counter)
    """For each field, its values that could be concepts."""
    ids: Counter[str] = field(default_factory=Counter)

    def holds_ids(self, name: str) -> bool:
        return 2 * self.ids[name] > self.filled[name]

    def concept_fields(self) -> list[str]:
        """Those named as such or, failing any, those whose values are ids."""
        named = [n for n, count in self.filled.items() if count and _CONCEPT.fullmatch(_letters(n))]
        shaped = [n for n in self.filled if self.holds_ids(n) and not _NO_CONCEPT.search(n)]
        # Types may be ids too.
        untyped = [name for name in shaped if _letters(name) not in _LABELS]
        return named or [name for name in shaped if name == "id"] or untyped or shaped


class LayerSurvey:
    """What the layers of a corpus's first documents hold."""

    def __init__(self) -> None:
        self._layers: dict[str, _Layer] = defaultdict(_Layer)

    def add(self, name: str, mentions: Iterable[Mapping[str, str]]) -> None:
        layer = self._layers[name]
        for fields in mentions:
            layer.size += 1
            for key, value in fields.items():
                # Once a field is well known, looking at its values would only take time.
                if layer.filled[key] < _ENOUGH:
                    layer.filled[key] += (real := not (is_marker(value) or _PICTURE.match(value)))
                    layer.ids[key] += real and bool(ID.fullmatch(value.strip()))

    def has_enough(self, columns: Mapping[str, str]) -> bool:
        """Whether many links were seen, and all that the user named."""
        if "predictions" in self._layers and "annotations" not in self._layers:
            return False
        if not self._layers.keys() >= set(_listed(columns.get("layer", ""))):
            return False
        named = _listed(columns.get("concept", ""))
        for name, layer in self._layers.items():
            if layer.size >= _ENOUGH and name in _listed(columns.get("layer") or name):
                wanted = [f.removeprefix(f"{name}.") for f in named] or layer.concept_fields()
                if wanted and all(layer.filled[f] for f in wanted):
                    return True
        return False

    def choose(self, path: object, columns: Mapping[str, str]) -> Chosen:
        """One layer, unless the user lists several. Each then has its own of the fields named."""
        if len(wanted := _listed(columns.get("layer", ""))) < 2:
            return self._choose_one(path, columns)
        chosen: Chosen = {}
        for name in wanted:
            own = {**columns, "layer": name}
            fields = self._layers[name].filled if name in self._layers else ()
            named = _listed(columns.get("concept", ""))
            if present := [f for f in named if f.removeprefix(f"{name}.") in fields]:
                own["concept"] = ",".join(present)
            chosen |= self._choose_one(path, own)
        return chosen

    def _choose_one(self, path: object, columns: Mapping[str, str]) -> Chosen:
        layers = dict(self._layers)
        if (wanted := columns.get("layer")) and layers:
            if wanted not in layers:
                raise self._unsettled(path, f"there is no layer {wanted!r}", layers)
            layers = {wanted: layers[wanted]}
        named = _listed(columns.get("concept", ""))
        fits = {
            name: tuple(fields)
            for name, layer in layers.items()
            if (fields := [f.removeprefix(f"{name}.") for f in named])
            and set(fields) <= layer.filled.keys()
        }
        if named and not fits and any(layer.size for layer in layers.values()):
            raise self._unsettled(path, f"no layer has the field {columns['concept']!r}", layers)
        layers = {name: layers[name] for name in fits or layers}
        layers = {n: layer for n, layer in layers.items() if _SECOND_TO.get(n) not in layers}
        if fits:
            linked = {n: fs for n, fs in fits.items() if n in layers and layers[n].filled[fs[0]]}
            options = list((linked or {n: fits[n] for n in layers}).items())
        else:
            options = [(n, (f,)) for n, layer in layers.items() for f in layer.concept_fields()]
        if columns.get("concept") == "":
            options = [(name, ()) for name in dict(options)]
        options = options or [(name, ()) for name, layer in layers.items() if layer.size]
        if sorted(name for name, _ in options) == ["label", "spans"]:
            # Exported passages repeat their spans under doccano's name for them.
            options = [option for option in options if option[0] == "spans"]
        if len(options) > 1:
            raise self._unsettled(path, "the links could be in several places", layers, options)
        name, concepts = options[0] if options else (next(iter(layers), ""), ())
        layer = layers.get(name, _Layer())
        others = {_letters(f): f for f in layer.filled if f not in concepts}
        labels = (others[f] for f in _LABELS if f in others and not layer.holds_ids(others[f]))
        label = columns.get("label", next(labels, ""))
        if label and layer.size and label not in layer.filled:
            raise self._unsettled(path, f"the layer {name} has no field {label!r}", {name: layer})
        names = (others[f] for f in _NAMES if f in others and CONCEPT_NAME not in columns)
        return {name: LayerChoice(concepts, label, next(names, "") if concepts else "")}

    @staticmethod
    def _unsettled(
        path: object,
        cause: str,
        layers: Mapping[str, _Layer],
        options: Sequence[tuple[str, tuple[str, ...]]] = (),
    ) -> InputError:
        ways = [f"concept={n}.{fields[0]}" if fields else f"layer={n}" for n, fields in options]
        if ways:
            if len(names := list(dict(options))) > 1:
                ways[19:] = [f"layer={','.join(names[:20])} for all"]
            return InputError(path, f"{cause}. Choose with `columns` {' or '.join(ways[:20])}.")
        listed = "; ".join(
            f"{name} ({', '.join(list(layer.filled)[:20]) or 'no fields'})"
            for name, layer in list(layers.items())[:20]
        )
        return InputError(path, f"{cause}. The layers and their fields are: {listed}.")


def may_hold_ids(name: str, value: str) -> bool:
    """Whether a field's name or its value suggests a concept."""
    if is_marker(value) or _NO_CONCEPT.search(name) or _letters(name) in _LABELS:
        return False
    return bool(_CONCEPT.fullmatch(_letters(name)) or ID.fullmatch(value.strip()))


def _listed(names: str) -> list[str]:
    return [name for name in map(str.strip, names.split(",")) if name]


def _letters(name: str) -> str:
    return re.sub("[^a-z]", "", name)
