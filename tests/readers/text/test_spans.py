from hypothesis import given
from hypothesis import strategies as st

from orebody.readers.text.spans import encode, merge, packed_of

ALIKE = st.builds(
    lambda before, middle, after: "x" * before + middle + "x" * after,
    st.sampled_from([0, 3, 7, 8, 39, 40, 90]),
    st.sampled_from(["", "x", "y", "\0", "é"]),
    st.sampled_from([0, 1, 8, 41]),
)


@given(st.lists(st.lists(ALIKE, max_size=150), min_size=1, max_size=3))
def test_texts_share_a_code_only_if_they_are_equal(parts):
    codes, texts = merge([encode(packed_of(part).spans) for part in parts])
    flat = [text for part in parts for text in part]
    distinct = list(dict.fromkeys(flat))
    assert texts.decode() == distinct
    assert codes.tolist() == [distinct.index(text) for text in flat]


def test_the_table_grows_for_many_distinct_texts():
    texts = [f"item {number % 70_000}" for number in range(100_000)]
    codes, distinct = encode(packed_of(texts).spans)
    assert distinct.decode() == texts[:70_000]
    assert codes.tolist() == [number % 70_000 for number in range(100_000)]
