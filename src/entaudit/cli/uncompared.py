"""What the commands say of gold that cannot be compared."""

from pathlib import Path

from entaudit.wording import plural


def uncompared_links(count: int) -> str:
    """For a file of known verdicts."""
    return (
        "Links that are sampled as usual, since their gold has no concept or is of another "
        f"vocabulary: {count:,}."
    )


def uncompared_mentions(count: int, output: Path | str) -> str:
    """For a gold corpus."""
    return (
        f"{plural(count, 'gold mention')} of another vocabulary than {output} uses for the label, "
        "left out end to end, with the links on them. To compare them, list their ids as "
        "alternative ids in --concepts."
    )
