"""An item's label inside a written set."""

import json
import re

from orebody.data.baskets import Label

_NEEDS_QUOTES = re.compile(r'[,{}"]')


def set_member(label: Label) -> str:
    """A label as it stands between braces: in JSON's quotes if it could be misread there.

    >>> print(set_member("whole milk"), set_member("nuts, salted"))
    whole milk "nuts, salted"
    """
    text = str(label)
    if not text.isprintable():
        return json.dumps(text)
    return json.dumps(text, ensure_ascii=False) if _NEEDS_QUOTES.search(text) else text
