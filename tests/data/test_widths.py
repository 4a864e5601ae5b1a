from hypothesis import given
from hypothesis import strategies as st

from orebody.data.widths import aligned, wrapped

texts = st.text("ab `緑🍵", max_size=120)


def width(line):
    return len(line) + line.count("緑") + line.count("🍵")


@given(texts, st.integers(24, 80))
def test_wrapped_text_fits_and_loses_only_spaces(text, room):
    lines = list(wrapped(text, room, "1.  ", "    "))
    assert max(map(width, lines)) <= room
    assert "".join(line[4:] for line in lines).replace(" ", "") == text.replace(" ", "")


@given(st.lists(st.tuples(texts, texts, st.just("|")), min_size=1))
def test_a_tables_columns_line_up_and_fit(rows):
    [end] = {width(line) for line in aligned(rows, "<>>")}
    assert end <= 80
