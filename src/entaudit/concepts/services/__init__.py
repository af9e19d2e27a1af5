"""One module per public service. A new module here is found without being listed anywhere."""

import importlib
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Protocol, cast

from entaudit.concepts.entry import ConceptEntry
from entaudit.concepts.services._client import Api, ServiceClient
from entaudit.plugins import module_names

Answers = Mapping[str, ConceptEntry | None]
"""None means that the service has no such concept. A code that is left out has failed."""


class ConceptService(Protocol):
    API: Api

    def code(self, concept_id: str) -> str | None:
        """All that is sent of an id, if it is one of this service's."""

    def fetch(self, client: ServiceClient, codes: Sequence[str]) -> Answers:
        """At most `API.batch` codes. An answer of another shape may raise what Python raises."""

    def is_at_address(self, client: ServiceClient) -> bool:
        """Whether its "no such concept" can be believed, though nothing has been found there."""


@cache
def services() -> list[ConceptService]:
    modules = (importlib.import_module(f"{__name__}.{name}") for name in module_names(__name__))
    return [cast(ConceptService, module) for module in modules]
