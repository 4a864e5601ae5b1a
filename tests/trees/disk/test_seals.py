from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orebody import ScratchError
from orebody.trees.disk import seals

PAGE = 16


def written(folder, arrays):
    with seals.SealingWriter(str(folder)) as file:
        return [file.write(array) for array in arrays]


@pytest.fixture(scope="module", autouse=True)
def small_pages():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(seals, "PAGE", PAGE)
        yield


@given(st.lists(st.tuples(st.integers(0, 20), st.sampled_from(["i1", "i4", "i8"])), max_size=4))
def test_every_part_reads_back(tmp_path_factory, shapes):
    arrays = [np.arange(length, dtype=dtype) for length, dtype in shapes]
    for array, stored in zip(arrays, written(tmp_path_factory.mktemp("own"), arrays), strict=True):
        for cut in range(len(array) + 1):
            assert stored.part(0, cut).read().tolist() == array[:cut].tolist()
            assert stored.part(cut, len(array)).read().tolist() == array[cut:].tolist()


def test_any_changed_or_lost_byte_is_noticed(tmp_path):
    (stored,) = written(tmp_path, [np.arange(70, dtype=np.uint8)])
    path = Path(stored.path)
    whole = path.read_bytes()
    for place in range(len(whole)):
        changed = whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]
        for damaged in changed, whole[:place]:
            path.write_bytes(damaged)
            with pytest.raises(ScratchError, match=r"changed|cut short"):
                [stored.part(start, start + 10).read() for start in range(0, 70, 10)]
