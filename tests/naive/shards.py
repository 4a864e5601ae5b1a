"""Making small baskets go the way of those that are past memory."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import orebody
from orebody.itemsets import passes


@contextmanager
def cramped(room, n_workers=2):
    """Gives the options under which a task has room for so many entries, and any result."""
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(n_workers) as pool:
        patch.setattr(passes, "ENTRY_BYTES", 10**18)
        patch.setattr(passes, "LEAST_ROOM", room)
        yield {"executor": pool}


QUESTIONS = {
    "all.parquet": ("mine_itemsets", {"min_support": 0.02}),
    "closed.json": ("mine_itemsets", {"min_support": 0.02, "kind": "closed", "algorithm": "eclat"}),
    "maximal.csv": ("mine_itemsets", {"min_support": 0.02, "kind": "maximal"}),
    "generators.txt": ("mine_itemsets", {"top": 300, "kind": "generators"}),
    "rules.parquet": ("mine_rules", {"min_support": 0.02}),
    "best.json": ("best_rules", {}),
    "best.html": ("best_rules", {"max_size": 2}),
}


def saved_answers(source, folder, **where):
    """The bytes of each question's file."""
    for name, (function, options) in QUESTIONS.items():
        getattr(orebody, function)(source, **options, **where).save(folder / name)
    return {name: (folder / name).read_bytes() for name in QUESTIONS}
