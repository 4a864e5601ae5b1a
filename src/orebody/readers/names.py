"""Finding the columns that options name."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from orebody.data.errors import InputError, did_you_mean
from orebody.data.reading import listed, quoted
from orebody.readers.options import Options

_FILLERS = re.compile(r"[\s_]+")
_ID_NAME = re.compile(
    r"(?i:tid|(?:order|invoice|basket|transaction|customer|receipt|user|row)?[ _]?(?:id|no|number)"
    r"|order|invoice|basket|transaction|customer|receipt|.*[ _]id)|.*[a-z]I[Dd]"
)
_TOTAL_NAME = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name))


def is_total_name(name: str) -> bool:
    return bool(_TOTAL_NAME.fullmatch(name))


def default_name(position: int) -> str:
    return f"column{position + 1}"


def loosely(name: str) -> str:
    """A name without what people vary when they type it: letter case, spaces and underscores."""
    return _FILLERS.sub("", name.casefold())


def distinct_names(names: Iterable[str]) -> tuple[str, ...]:
    """A name for every column: by position if it has none, and numbered if it is a repeat.

    >>> distinct_names(["", "item", "item"])
    ('column1', 'item', 'item_2')
    """
    given = [name or default_name(position) for position, name in enumerate(names)]
    taken, seen = set(given), Counter[str]()
    for position, name in enumerate(given):
        seen[name] += 1
        if seen[name] > 1:
            while f"{name}_{seen[name]}" in taken:
                seen[name] += 1
            given[position] = f"{name}_{seen[name]}"
            taken.add(given[position])
    return tuple(given)


def match_columns(wanted: Iterable[str], names: Sequence[str]) -> dict[str, str]:
    """The column for each wanted name that has one: the same name, or the only one like it."""
    wanted, exact = list(wanted), set(names)
    matches = {name: name for name in wanted if name in exact}
    if len(matches) < len(wanted):
        alike: dict[str, list[str]] = {}
        for name in names:
            alike.setdefault(loosely(name), []).append(name)
        for name in wanted:
            if name not in matches and len(found := alike.get(loosely(name), [])) == 1:
                matches[name] = found[0]
    return matches


def find_columns(wanted: Iterable[str], names: Sequence[str], source: str) -> list[str]:
    """The columns with these names, or an error that offers the nearest."""
    wanted = list(wanted)
    matches = match_columns(wanted, names)
    for name in wanted:
        if name not in matches:
            advice = did_you_mean(name, names) or f" Its columns are {listed(names, 12)}."
            subject = "The " + source[4:] if source.startswith("the ") else source
            raise InputError(f"{subject} has no column {quoted(name)}.{advice}")
    return list(dict.fromkeys(matches[name] for name in wanted))


def chosen_columns(names: Sequence[str], options: Options, source: str) -> list[str]:
    """The columns that `columns=` and `ignore=` leave."""
    kept = names if options.columns is None else find_columns(options.columns, names, source)
    ignored = set(find_columns(options.ignore or (), names, source))
    return [name for name in kept if name not in ignored]
