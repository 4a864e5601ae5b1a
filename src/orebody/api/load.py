"""`load`: opening what `.save` wrote."""

import gc
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from orebody.data.errors import InputError, OrebodyError
from orebody.runtime.files import FilePath

if TYPE_CHECKING:
    from orebody.results.itemsets import Itemsets
    from orebody.results.rules import Rules
    from orebody.results.tree import Tree

NEWEST_VERSIONS = {"orebody.itemsets": 1, "orebody.rules": 1, "orebody.tree": 1}
_PARQUET_MARK = b"PAR1"


def load(path: FilePath, *, baskets: Any = None) -> Any:
    """The `Itemsets`, `Rules` or `Tree` that was saved as .parquet or .json.

    Args:
        baskets: For itemsets, the baskets that they were mined from. With those, `count_of` and
            `mine_rules` can count what the file does not list.

    Raises:
        InputError: If the file is missing or damaged, or a newer Orebody wrote it.
    """
    file = Path(path).expanduser()
    with _explaining(path), _uncollected():
        heading, is_parquet = _heading(file)
        form = heading.get("format") if isinstance(heading, dict) else None
        if form not in NEWEST_VERSIONS:
            raise InputError(f"{path} is not a .parquet or .json file that Orebody saved.")
        if heading["version"] > NEWEST_VERSIONS[form]:
            raise InputError(
                f"{path} is in format version {heading['version']}, and this Orebody reads up to "
                f"version {NEWEST_VERSIONS[form]}. Upgrade it."
            )
        if baskets is not None and form != "orebody.itemsets":
            raise InputError(f"Only itemsets can be given baskets, and {path} holds none.")
        if form == "orebody.tree":
            return _tree(heading)
        return _patterns(file, heading, is_parquet, baskets)


@contextmanager
def _explaining(path: FilePath) -> Iterator[None]:
    try:
        yield
    except OrebodyError:
        raise
    except OSError as error:
        problem = error.strerror or f"it is damaged or cut short ({error})"
        raise InputError(f"Cannot open {path}: {problem}.") from error
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        OverflowError,
        RuntimeError,
    ) as error:
        raise InputError(f"Cannot open {path}: it is damaged or cut short ({error}).") from error


@contextmanager
def _uncollected() -> Iterator[None]:
    """Looking for cycles among millions of parsed records takes longer than parsing them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _heading(file: Path) -> tuple[Any, bool]:
    """What the file says of itself, which in JSON comes with all the rest; and if it is Parquet."""
    with file.open("rb") as opened:
        start = opened.read(64)
    if start.startswith(_PARQUET_MARK):
        from orebody.readers.saved import parquet_heading

        return parquet_heading(file), True
    is_json = file.suffix.lower() == ".json" or start.startswith(b"{")
    return json.loads(file.read_bytes(), object_hook=_heard) if is_json else None, False


def _heard(record: dict[str, Any]) -> dict[str, Any]:
    """Ctrl-C is heard only while Python code runs, which the parser otherwise never lets it."""
    return record


def _tree(document: Any) -> "Tree":
    from orebody.export.tree_json import from_document
    from orebody.results.tree import Tree

    return Tree(from_document(document))


def _patterns(file: Path, heading: Any, is_parquet: bool, baskets: Any) -> "Itemsets | Rules":
    from orebody.readers import saved
    from orebody.results.restoring import restore_itemsets, restore_rules
    from orebody.runtime.job import Job
    from orebody.runtime.resources import Resources

    noun = heading["format"].removeprefix("orebody.")
    with Job(Resources(), "Loading") as job:
        table = (
            saved.parquet_rows(file, noun, job)
            if is_parquet
            else saved.json_rows(heading.pop(noun))
        )
        contents = job.run(lambda: saved.rebuild(noun, heading, table, job), steps=50 * len(table))
    if noun == "rules":
        return restore_rules(contents, heading)
    return restore_itemsets(contents, heading, baskets)
