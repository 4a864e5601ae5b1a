from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orebody import read_table
from orebody.readers.formats.delimited import TextSheet
from orebody.readers.text import scan
from tests.readers.pieces import outcome, tiny_pieces

FAMILIES = [["1", "-20", "0", " 300"], ["1.5", "2", "-0.0"], ["1.234", "7"], ["", "NA"], ["a", "b"]]
RARE = ["", "None", "NONE", "-", "x", "007", "2.5", "3,5", "1e-05", "2.5e3", "1.234", "$5", "n"]
RARE += [str(2**53 + 1), "0.1234567890123456789", "inf", '"4"']


@settings(max_examples=150)
@given(st.randoms(use_true_random=True))
def test_numbers_read_block_by_block_are_those_that_their_text_gives(tmp_path_factory, random):
    separator, top = random.choice(",;\t"), random.sample(["n", "m", "k", "7", "NA", "Total"], 3)
    families = random.choices(FAMILIES, k=3)
    rows = [
        [random.choice(RARE if random.random() < 0.02 else family) for family in families]
        for _ in range(random.randint(0, 30))
    ]
    for odd in random.sample([top, [""], ["A remark here", "", ""], ["Total", "", "0.0"], None], 2):
        rows += [odd] * bool(odd) + rows[: random.choice([0, 3])]
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    path.write_text("\n".join(map(separator.join, [top, *rows])))
    options = random.choice([{}, {}, {"decimal": "."}, {"types": {top[0]: "number"}}])
    options |= {"sep": separator, "header": True}
    with patch.object(TextSheet, "with_numbers", lambda sheet, names: sheet):
        _, expected = outcome(read_table, path, **options)
    with (
        patch.multiple(scan, PART_BYTES=random.choice([9, 60, 999]), _LEAST_PART_BYTES=1),
        patch("orebody.readers.formats.delimited._PART_BYTES_A_COLUMN", 0),
    ):
        assert outcome(read_table, path, **options)[1] == expected
    with tiny_pieces(random.choice([40, 150])):
        assert outcome(read_table, path, memory=1, **options)[1] == expected


@pytest.mark.parametrize("options", [{}, {"missing": "gap"}])
def test_a_number_of_any_length_is_the_nearest_float(save, options):
    random = np.random.default_rng(0)
    digits = random.integers(2**53, 10**18, 40_000).tolist()
    digits += [
        (2**power * 10**17 >> 59) + near for power in (59, 60, 62) for near in range(-99, 99)
    ]
    texts = [f"{str(n)[:at]}.{str(n)[at:]}" for n in digits for at in random.integers(1, 16, 2)]
    halfway = [f"{2**52 + n}.5" for n in range(9)] + [f"-{2**51 + n}.25" for n in range(9)]
    texts += [*halfway, *map(str, random.normal(size=5000).tolist()), "1.5e400", "1.5e-400"] * 2
    table = read_table(save("x\n" + "\n".join(texts)), **options)
    assert table.column("x").values.tolist() == list(map(float, texts))


def test_many_numbers_with_exponents_are_the_nearest_floats(save):
    texts = [f"{x:.18e}" for x in np.random.default_rng(1).normal(size=2000)] + ["-1.5e400"]
    table = read_table(save("x\n" + "\n".join(texts)))
    assert table.column("x").values.tolist() == list(map(float, texts))
