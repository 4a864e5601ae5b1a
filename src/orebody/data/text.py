"""Users' text, made harmless for the places where it is shown."""


def printable(value: object) -> str:
    r"""The value's text, with anything that a terminal would obey spelled out instead.

    >>> print(printable("café\x1b[2J"))
    café\x1b[2J
    """
    text = str(value)
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def counted(n: int, noun: str, plural: str = "") -> str:
    """A number with its noun.

    >>> counted(1, "rule"), counted(5668, "rule"), counted(2, "leaf", "leaves")
    ('1 rule', '5,668 rules', '2 leaves')
    """
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"
