from datetime import date, datetime
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import orebody

EARLIER = {"age": list(range(20, 60)), "car": ["small"] * 10 + ["van"] * 30}
LATER = {"age": [21, 29, 30, 75], "car": ["small", "van", "van", "van"]}


def rows_of(baskets):
    starts, codes = baskets.rows
    return [{baskets.items[code] for code in codes[a:b]} for a, b in pairwise(starts)]


@pytest.mark.parametrize(
    "values",
    [
        st.integers(-(2**62), 2**62),
        st.floats(allow_nan=False),
        st.dates(date(1900, 1, 1)),
        st.datetimes(datetime(1900, 1, 1)),
    ],
)
@given(data=st.data())
def test_some_rows_of_a_table_get_the_items_that_they_had_in_the_whole(values, data):
    column = data.draw(st.lists(values, min_size=3, max_size=20))
    table = {"a=b": column, "other": ["x"] * len(column)}
    whole = orebody.read_baskets(table, layout="table")
    start = {name: cells[:2] for name, cells in table.items()}
    assert (
        rows_of(orebody.read_baskets(start, layout="table", like=whole.items)) == rows_of(whole)[:2]
    )


def test_rules_are_counted_in_a_table_that_is_cut_as_theirs_was():
    rules = orebody.mine_rules(
        orebody.read_baskets(EARLIER, layout="table"), min_count=5, consequent="car=small"
    )
    later = orebody.read_baskets(LATER, layout="table", like=rules.items)
    assert [rule[:4] for rule in rules.evaluate(later)] == [
        (("age=[20,30)",), ("car=small",), 1, 2)
    ]
    for use in (rules.evaluate, rules.recommend):
        with pytest.raises(orebody.InputError, match=r"age=21.*age=\[20,30\).*like=rules\.items"):
            use(orebody.read_baskets(LATER, layout="table"))


def test_the_command_cuts_a_new_table_as_the_rules_were_cut(command, tmp_path):
    orebody.mine_rules(orebody.read_baskets(EARLIER, layout="table"), min_count=5).save(
        tmp_path / "r.json"
    )
    (tmp_path / "new.csv").write_text("age,town\n21,Ash\n75,Elm\n")
    done = command("predict", "r.json", "new.csv", "--layout", "table")
    assert [line.split(",")[2] for line in done.stdout.splitlines()[1:]] == ['"car=small"']
