"""Filling the templates, so that whatever a label holds stays text."""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from orebody.data.text import counted, printable
from orebody.report import wording

# Controls, lone surrogates, and the marks that would reorder the text around them. Wide spaces and
# joiners, which `printable` spells out too, are harmless in a page, and many scripts need them.
_UNRULY = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_CONTROLS = re.compile("[\0-\x09\x0b-\x1f\x7f\ud800-\udfff]")
_KEYWORD = re.compile(r"`([a-z_]+=[^`]*)`")
_KEYWORD_ASIDE = re.compile(r" \(`[a-z_]+=`\)")


def render(template: str, **context: Any) -> str:
    """A page, or a notebook's part of one."""
    return _environment().get_template(template).render(context)


def _legible(value: Any) -> Any:
    """What is written for any value in a template, before it is escaped."""
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, str) and not isinstance(value, Markup):
        return _UNRULY.sub(lambda match: printable(match[0]), value)
    return value


def _verbatim(text: str) -> Markup:
    """Text that must come back unchanged when it is copied from the page."""
    return Markup(_CONTROLS.sub(lambda match: f"&#{ord(match[0])};", str(escape(text))))


def _prose(note: str) -> Markup:
    """A note, with the options that it advises set as code, and without those that it only cites.

    >>> print(_prose("At most 4 items (`max_size=`). Try `top=9`."))
    At most 4 items. Try <code>top=9</code>.
    """
    text = escape(_legible(_KEYWORD_ASIDE.sub("", note)))
    return Markup(_KEYWORD.sub(r"<code>\1</code>", str(text)))


def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "templates" / name).read_text("utf-8"))


def _digest(script: str) -> str:
    """How a content security policy names the one script that may run."""
    return "sha256-" + b64encode(sha256(script.encode()).digest()).decode()


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=_legible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals["asset"] = _asset
    environment.filters.update(
        counted=counted,
        digest=_digest,
        number="{:,}".format,
        percent=wording.percent,
        prose=_prose,
        times=wording.times,
        verbatim=_verbatim,
    )
    return environment
