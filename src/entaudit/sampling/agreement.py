"""How far annotators agree on the links that more than one of them judged."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Agreement:
    """Read the three together: when nearly every link is correct, alpha is low by nature."""

    links: int
    """The links with at least two labels."""
    raw: float
    alpha: float | None
    """Krippendorff's, for nominal labels. None if only one label was ever given."""
    ac1: float


def agreement(
    labels: Iterable[Sequence[Hashable]], categories: int | None = None
) -> Agreement | None:
    """Agreement from each link's labels, or None if no link has two.

    AC1 depends on how many `categories` the scale has: by default those seen, and at least two.
    """
    shared = [Counter(given) for given in labels if len(given) > 1]
    if not shared:
        return None
    raw = coincidences = 0.0
    counts: Counter[Hashable] = Counter()
    shares: dict[Hashable, float] = {}
    for link in shared:
        given = link.total()
        agreeing = sum(count * (count - 1) for count in link.values()) / (given - 1)
        raw += agreeing / given
        coincidences += agreeing
        counts.update(link)
        for label, count in link.items():
            shares[label] = shares.get(label, 0) + count / given / len(shared)
    raw /= len(shared)

    total = counts.total()
    expected = (total**2 - sum(count**2 for count in counts.values())) / (total - 1)
    alpha = 1 - (total - coincidences) / expected if expected else None
    scale = max(categories or 2, len(counts))
    chance = sum(share * (1 - share) for share in shares.values()) / (scale - 1)
    return Agreement(len(shared), raw, alpha, (raw - chance) / (1 - chance))
