"""How a source was read, so that a user can see that it was read rightly."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    """What a reader found and what it left out."""

    source: str = "memory"
    layout: str = "lines"

    def describe(self) -> list[str]:
        """The reading in short sentences."""
        return [f"Read {self.source} with the layout {self.layout}."]
