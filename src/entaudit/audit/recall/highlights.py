"""A mention as Label Studio and doccano can show it: one stretch of text, with a label."""

from dataclasses import replace

from entaudit.annotation.sampled_passages import SampledPassage
from entaudit.annotation.verdicts import JudgedMention

NO_LABEL = "(no label)"
"""Both tools drop a span whose label is empty."""


def highlights(passage: SampledPassage) -> list[JudgedMention]:
    """The passage's own mentions, in order. One with a gap is highlighted across the gap."""
    return [
        replace(
            mention,
            spans=((mention.spans[0][0], max(end for _, end in mention.spans)),),
            label=mention.label or NO_LABEL,
        )
        for mention in passage.mentions
    ]
