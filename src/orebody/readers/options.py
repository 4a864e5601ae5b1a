"""The readers' options, checked once and carried as one object."""

import codecs
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from orebody.data.errors import InputError, check_choice, did_you_mean, whole_number

LAYOUTS = ("lines", "long", "onehot", "table", "text")

Names = str | int | Iterable[str | int]
"""One name or several. A whole number stands for the name that it spells."""

_SEPARATOR_WORDS = {
    "comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "bar": "|", "space": " ",
}  # fmt: skip
_LISTS = ("columns", "ignore", "names", "missing", "basket", "item", "stop_words", "categorical")
_CHOICES = {"layout": LAYOUTS, "decimal": (".", ","), "dates": ("dmy", "mdy")}


@dataclass(frozen=True)
class Options:
    """Every option of `read_baskets` and `read_table`. None means that it was not given."""

    columns: tuple[str, ...] | None = None
    ignore: tuple[str, ...] | None = None
    names: tuple[str, ...] | None = None
    where: str | None = None
    missing: tuple[str, ...] | None = None
    sep: str | None = None
    header: bool | None = None
    skip: int | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    decimal: str | None = None
    dates: str | None = None
    layout: str | None = None
    basket: tuple[str, ...] | None = None
    item: tuple[str, ...] | None = None
    item_sep: str | None = None
    stop_words: tuple[str, ...] | None = None
    bins: int | None = None
    categorical: tuple[str, ...] | None = None
    types: Mapping[str, Any] | None = None
    like: tuple[str, ...] = ()

    @classmethod
    def checked(cls, **given: Any) -> Self:
        """The options in their one inner form, or an error that names the first bad one."""
        known = cls.__dataclass_fields__
        options = {}
        for name, value in given.items():
            if name not in known:
                raise InputError(f"There is no option {name}.{did_you_mean(name, known)}")
            if value is not None:
                options[name] = _checked(name, value)
        if "stop_words" in options:
            options.setdefault("layout", "text")
        return cls(**options)

    @property
    def named_columns(self) -> list[str]:
        """The columns that the options speak of."""
        lists = self.columns, self.ignore, self.basket, self.item, self.categorical, self.types
        return [name for names in lists for name in names or ()]

    def refuse(self, refused: Iterable[str], what: str) -> None:
        """Refuse an option that would have no effect on this kind of source."""
        for name in sorted(refused):
            if getattr(self, name) is not None:
                raise InputError(f"`{name}=` does not apply to {what}.")


def _checked(name: str, value: Any) -> Any:
    if name in _LISTS:
        several = isinstance(value, Iterable) and not isinstance(value, str)
        return tuple(map(str, value if several else [value]))
    if name in _CHOICES:
        check_choice(name, value, _CHOICES[name])
    elif name in ("skip", "bins"):
        return whole_number(name, value, least=0 if name == "skip" else 2)
    elif name == "header" and not isinstance(value, bool):
        raise InputError(
            f"header must be True or False, not {value!r}. To pass over lines, use `skip=`."
        )
    elif name in ("sep", "item_sep", "where", "encoding"):
        if not isinstance(value, str) or not value:
            raise InputError(f"`{name}=` takes some text, not {value!r}.")
        if name == "encoding":
            return _codec_name(value)
        if name == "sep" and set(value) & set('"\r\n'):
            raise InputError("`sep=` cannot hold a quote or a line end.")
        return value if name == "where" else _SEPARATOR_WORDS.get(value, value)
    return value


def _codec_name(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(
            f'There is no encoding "{encoding}". Common ones are utf-8, cp1252 and utf-16.'
        ) from None
    return codecs.lookup(encoding).name
