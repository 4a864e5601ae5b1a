"""Exact data mining: frequent itemsets, association rules and decision trees.

Names are imported on first use, so that a program pays only for what it calls.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from orebody import synthetic as synthetic
    from orebody.api.best_rules import best_rules as best_rules
    from orebody.api.itemsets import count_itemsets as count_itemsets
    from orebody.api.itemsets import mine_itemsets as mine_itemsets
    from orebody.api.load import load as load
    from orebody.api.rules import mine_rules as mine_rules
    from orebody.api.trees import grow_tree as grow_tree
    from orebody.data.baskets import Baskets as Baskets
    from orebody.data.errors import ClusterError as ClusterError
    from orebody.data.errors import InputError as InputError
    from orebody.data.errors import LimitError as LimitError
    from orebody.data.errors import OrebodyError as OrebodyError
    from orebody.data.errors import OutputError as OutputError
    from orebody.data.errors import ScratchError as ScratchError
    from orebody.data.reading import Reading as Reading
    from orebody.data.stored_table import StoredTable as StoredTable
    from orebody.data.table import Table as Table
    from orebody.export.tree_conditions import Condition as Condition
    from orebody.readers.baskets import read_baskets as read_baskets
    from orebody.readers.table import read_table as read_table
    from orebody.results.itemsets import Itemset as Itemset
    from orebody.results.itemsets import Itemsets as Itemsets
    from orebody.results.recommendations import Recommendation as Recommendation
    from orebody.results.recommendations import Recommendations as Recommendations
    from orebody.results.rules import Rule as Rule
    from orebody.results.rules import Rules as Rules
    from orebody.results.tree import Tree as Tree
    from orebody.results.tree_evaluation import Evaluation as Evaluation
    from orebody.results.tree_rules import LeafRule as LeafRule

_HOMES = {
    "Baskets": "data.baskets",
    "ClusterError": "data.errors",
    "Condition": "export.tree_conditions",
    "Evaluation": "results.tree_evaluation",
    "InputError": "data.errors",
    "Itemset": "results.itemsets",
    "Itemsets": "results.itemsets",
    "LeafRule": "results.tree_rules",
    "LimitError": "data.errors",
    "OrebodyError": "data.errors",
    "OutputError": "data.errors",
    "Reading": "data.reading",
    "Recommendation": "results.recommendations",
    "Recommendations": "results.recommendations",
    "Rule": "results.rules",
    "Rules": "results.rules",
    "ScratchError": "data.errors",
    "StoredTable": "data.stored_table",
    "Table": "data.table",
    "Tree": "results.tree",
    "best_rules": "api.best_rules",
    "count_itemsets": "api.itemsets",
    "grow_tree": "api.trees",
    "load": "api.load",
    "mine_itemsets": "api.itemsets",
    "mine_rules": "api.rules",
    "read_baskets": "readers.baskets",
    "read_table": "readers.table",
}
_MODULES = ("synthetic",)

__all__ = [*_HOMES]


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(import_module(f"orebody.{_HOMES[name]}"), name)
    if name in _MODULES:
        return import_module(f"orebody.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version("orebody")
    raise AttributeError(f"module 'orebody' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_HOMES, *_MODULES, "__version__"]
