"""What every core supplies."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from amaranth.lib import data, stream, wiring

from orebody.data.errors import LimitError
from orebody.data.prefix_tree import PrefixTree
from orebody.fpga.port import Cost, Port
from orebody.fpga.words import OP_BITS, Words
from orebody.itemsets.query import Query
from orebody.itemsets.ranking import Census, Ranking
from orebody.runtime.job import Job

Twin = Callable[[Words], Words]
"""Software that answers words as the hardware does, `SYNC` too, and keeps its state as long."""


class Search(NamedTuple):
    """What a driver is asked for: the arguments of any algorithm in `itemsets.mining`."""

    census: Census
    ranking: Ranking
    query: Query
    job: Job


def word_layout(word_bits: int) -> data.StructLayout:
    return data.StructLayout({"op": OP_BITS, "value": word_bits - OP_BITS})


class Stage(wiring.Component):
    """Hardware with a stream of words in, `i`, and one out, `o`. Both honour back-pressure."""

    def __init__(self, word_bits: int) -> None:
        words = stream.Signature(word_layout(word_bits))
        super().__init__({"i": wiring.In(words), "o": wiring.Out(words)})


@dataclass(frozen=True)
class Core(ABC):
    """One design at one size. A subclass gives `size` a default that is quick to simulate."""

    size: int

    name: ClassVar[str]
    unit: ClassVar[str]  # what `size` counts, in the plural
    sizes: ClassVar[range]
    word_bits: ClassVar[int]  # whole bytes, and at most 64

    @property
    def word_bytes(self) -> int:
        return self.word_bits // 8

    @property
    def n_parts(self) -> int:
        """A number that the core's area is about in proportion to."""
        return self.size

    @abstractmethod
    def hardware(self) -> Stage:
        """A new instance of the design. Baskets that go in do not come out, unless asked for."""

    @abstractmethod
    def twin(self) -> Twin:
        """A new twin, in the state of the hardware after a reset."""

    @abstractmethod
    def mine(self, search: Search, port: Port) -> tuple[PrefixTree, dict[str, Any]]:
        """The host driver. It gives the complete tree, whatever state the core was left in."""

    @abstractmethod
    def predict(self, search: Search, tile_words: int) -> Cost:
        """What `mine` costs on a `LocalPort`, by formula from a search on the processor."""

    def check_items(self, n_items: int, most: int) -> None:
        """Refuse more frequent items than the core's words can name."""
        if n_items > most:
            raise LimitError(
                f"{n_items:,} items are frequent, and the {self.name} core's words name at most "
                f"{most:,}. Raise `min_support=`, or mine on the processor."
            )

    def check_length(self, size: int, most: int) -> None:
        """Refuse candidates of more items than the core holds."""
        if size > most:
            raise LimitError(
                f"There are candidates of {size} items, and the {self.name} core holds at most "
                f"{most}. Pass `max_size={most}` ({most - 1} for closed or maximal itemsets), or "
                "mine on the processor."
            )
