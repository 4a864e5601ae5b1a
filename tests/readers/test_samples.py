"""The same eight baskets in every form, and what damage to those files may lead to."""

import io
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orebody import OrebodyError, read_baskets, read_table
from tests.naive.reading import contents

SAMPLES = Path(__file__).parent / "samples"
BASKETS = [
    ["bread", "butter", "jam"],
    ["bread", "milk"],
    ["butter"],
    ["bread", "butter", "green tea", "milk"],
    ["green tea", "jam"],
    ["bread", "jam"],
    ["milk"],
    ["bread", "butter", "milk"],
]
LONG = {"basket": "order", "item": "item"}
FORMS = {
    "lines.csv": {},
    "lines_padded.csv": {},
    "lists.jsonl": {},
    "lists.tsv": {},
    "long.csv": LONG,
    "long.parquet": LONG,
    "long.xlsx": LONG,
    "onehot.arff": {},
    "onehot.csv": {},
    "spmf.txt": {},
}
OTHERS = {"documents.txt": {"layout": "text"}, "fimi.dat": {}, "table.csv": {"layout": "table"}}
INSERTS = [
    b"",
    *(bytes([byte]) for byte in b",;\t| \n\r\"'{}[]%@#?.-0179ex\\\0\xff"),
    b"\n\n",
    b"\xc2\xa0",
    b"NA",
    b"9" * 30,
    b"1e999",
    "²٣".encode(),
]


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_baskets(name):
    assert sorted(contents(read_baskets(SAMPLES / name, **FORMS[name]))) == sorted(BASKETS)


def test_the_other_samples_hold_eight_rows():
    assert {len(read_baskets(SAMPLES / name, **OTHERS[name])) for name in OTHERS} == {8}
    kinds = "category integer category number boolean date category"
    assert read_table(SAMPLES / "table.csv").kinds == tuple(kinds.split())


@pytest.mark.parametrize("name", FORMS | OTHERS)
@settings(max_examples=120)
@given(
    edits=st.lists(
        st.tuples(
            st.floats(0, 1), st.sampled_from([0, 1, 1, 5, 50, 5000]), st.sampled_from(INSERTS)
        ),
        max_size=6,
    )
)
def test_a_damaged_file_gives_sound_baskets_or_an_error_of_ours(name, edits):
    content = (SAMPLES / name).read_bytes()
    for place, removed, inserted in edits:
        at = int(place * len(content))
        content = content[:at] + inserted + content[at + removed :]
    with suppress(OrebodyError):
        read_table(io.BytesIO(content))
    for options in ({}, (FORMS | OTHERS)[name]):
        with suppress(OrebodyError):
            baskets = read_baskets(io.BytesIO(content), **options)
            assert list(baskets.items) == sorted(set(baskets.items))
            assert np.unique(baskets.rows.codes).tolist() == list(range(len(baskets.items)))
            assert all(len(set(items)) == len(items) for items in contents(baskets))
