from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from orebody.readers import assemble

LABELS = st.text("ab\0é\uffff\U0001f600", max_size=2)


@given(st.lists(LABELS, min_size=1), st.sets(LABELS))
def test_many_labels_are_sorted_as_few_are(labels, marks):
    with patch.object(assemble, "_MANY_LABELS", 0):
        items, positions = assemble.sorted_labels(labels, marks)
    assert items == sorted(set(labels) - marks)
    assert positions.tolist() == [-1 if own in marks else items.index(own) for own in labels]
