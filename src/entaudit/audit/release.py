"""What a re-audit knows of the release before it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from entaudit.audit.samplers import CarriedSampler
from entaudit.audit.store import Store
from entaudit.sampling.frame import Totals
from entaudit.sampling.reaudit_estimate import Balance, Band
from entaudit.sampling.settings import Settings


@dataclass(frozen=True)
class Release:
    """The comparison with the earlier release. Without a `balance`, the audit samples afresh."""

    after: str
    """The name of the earlier audit."""
    unchanged: int
    relinked: int
    added: int
    removed: int
    examples: Sequence[Sequence[str | None]]
    """A mention, its document, its old concept and its new one."""
    before: Band | None
    """The earlier audit's interval, if it has one that holds."""
    salt: int
    balance: Balance | None = None
    strata: Sequence[Balance | None] = ()

    @classmethod
    def stored(cls, store: Store) -> Self | None:
        if (fields := store.fact("release")) is None:
            return None
        fields["before"] = fields["before"] and Band(*fields["before"])
        fields["balance"] = fields["balance"] and Balance(**fields["balance"])
        fields["strata"] = [stratum and Balance(**stratum) for stratum in fields["strata"]]
        return cls(**fields)

    def to_json(self) -> dict[str, object]:
        counts = ("after", "unchanged", "relinked", "added", "removed")
        return {
            **{name: getattr(self, name) for name in counts},
            "before": self.before._asdict() if self.before else None,
            "carried": self.balance is not None,
        }

    def sampler(self, settings: Settings, totals: Totals) -> CarriedSampler | None:
        if self.balance is None:
            return None
        return CarriedSampler(settings, self.balance, self.strata, totals.links, self.salt)
