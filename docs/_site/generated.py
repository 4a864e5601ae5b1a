"""The parts of the site that are made from other sources, so that none is written twice."""

import inspect
import re
from collections.abc import Iterator
from html import escape
from importlib import import_module
from pkgutil import resolve_name
from textwrap import indent
from typing import Any

from sphinx.application import Sphinx
from typer.main import get_command

import orebody
from orebody.cli.app import app as orebody_command

# What results hand out, but `orebody` does not export.
RECORDS = [
    "orebody.data.reading.Reading",
    "orebody.results.tree_evaluation.Evaluation",
    "orebody.results.tree_rules.LeafRule",
    "orebody.export.tree_conditions.Condition",
]
FOREIGN_BASES = "tuple, Sequence, BaseEstimator, ClassifierMixin, _MetadataRequester"


def navigation(index: str) -> Iterator[str]:
    """A group for each section of the index, of the pages that its table's rows begin with."""
    for section in index.split("\n## ")[1:]:
        if rows := re.findall(r"^\| \[(.+?)\]\((.+?)\.md\)", section, re.MULTILINE):
            pages = "".join(f"{title} <{page}>\n" for title, page in rows)
            yield f"```{{toctree}}\n:hidden:\n:caption: {section.splitlines()[0]}\n\n{pages}```"


def library() -> Iterator[str]:
    """Every public name, with its docstring."""
    names = [f"orebody.{name}" for name in orebody.__all__]
    errors = [name for name in names if name.endswith("Error")]
    functions = [name for name in names if name.islower()]
    generators = inspect.getmembers(import_module("orebody.synthetic"), inspect.isfunction)
    sections = {
        "Functions": functions,
        "Data and results": [name for name in names if name not in errors + functions] + RECORDS,
        "scikit-learn": ["orebody.sklearn.SprintClassifier"],
        "Generated data": [f"orebody.synthetic.{name}" for name, _ in generators],
        "Errors": errors,
    }
    for title, members in sections.items():
        yield f"## {title}"
        yield from (f"```{{eval-rst}}\n{_directive(name)}\n```" for name in members)


def _directive(name: str) -> str:
    module = f".. currentmodule:: {name.rpartition('.')[0]}\n"
    thing = resolve_name(name)
    if not inspect.isclass(thing):
        return f"{module}.. autofunction:: {name}"
    if issubclass(thing, Exception):
        return f"{module}.. autoexception:: {name}\n   :show-inheritance:"
    options = f":members:\n:undoc-members:\n:inherited-members: {FOREIGN_BASES}"
    return f"{module}.. autoclass:: {name}\n{indent(options, '   ')}"


def commands(command: Any, name: str, parent: Any = None) -> Iterator[str]:
    """What `--help` says, for a command and all those below it."""
    context = command.context_class(command, info_name=name, parent=parent)
    below = getattr(command, "commands", {})
    if parent is not None and not below:
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
        yield f"## `{context.command_path}`"
        yield f"```\n{usage}\n```"
        yield _plain(command.help)
        records = filter(None, (option.get_help_record(context) for option in command.params))
        rows = [_row(f"`{spelling}`", _plain(meaning)) for spelling, meaning in records]
        yield "\n".join([_row("Option", "Meaning"), _row("---", "---"), *rows])
    for child_name, child in below.items():
        yield from commands(child, child_name, context)


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _plain(text: str) -> str:
    """Text that Markdown leaves as it is, but for what stands in backticks."""
    return re.sub(r"[*_<\[\\]", r"\\\g<0>", text)


def _expand(app: Sphinx, page: str, source: list[str]) -> None:
    text = re.sub(
        r"^ *<!-- not run: (.*?) -->$",
        lambda mark: f'<p class="not-run">Not run by the tests: {escape(mark[1])}.</p>\n',
        source[0],
        flags=re.MULTILINE,
    )
    parts = {
        "index": navigation(text),
        "library": library(),
        "command": commands(get_command(orebody_command), "orebody"),
    }
    source[0] = "\n\n".join([text, *parts.get(page, ())])


def _hide_constructor(app: Sphinx, what: str, name: str, thing: Any, *_: Any) -> Any:
    """Users make only the estimator themselves. A record's signature lists its fields."""
    if what == "class" and not hasattr(thing, "_fields") and not hasattr(thing, "fit"):
        return "", None
    return None


def _skip_member(app: Sphinx, what: str, name: str, thing: Any, *_: Any) -> bool | None:
    """Leave out what Python and scikit-learn add to a class."""
    is_field = (thing.__doc__ or "").startswith("Alias for field")
    return True if is_field or re.fullmatch(r"set_\w+_request", name) else None


def _for_napoleon(app: Sphinx, what: str, name: str, thing: Any, _: Any, lines: list[str]) -> None:
    """Fit a docstring to Napoleon, which needs arguments that share a description on one line."""
    if what in ("attribute", "property") and lines:
        lines[:0] = ["..", ""]  # It would take what is before a colon in the first line for a type.
    text = re.sub(r"^( {4}(?:\w+, ?)+)\n +", r"\1 ", "\n".join(lines), flags=re.MULTILINE)
    lines[:] = text.split("\n")


def setup(app: Sphinx) -> None:
    app.connect("source-read", _expand)
    app.connect("autodoc-process-signature", _hide_constructor)
    app.connect("autodoc-process-docstring", _for_napoleon, priority=400)
    app.connect("autodoc-skip-member", _skip_member)
