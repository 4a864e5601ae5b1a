"""The kernels on processors other than this one."""

from pathlib import Path

PROGRAM = """
import llvmlite.binding as llvm
import orebody
from orebody.itemsets.eclat import root, worker
from orebody.runtime.machine import HAS_FAST_PEXT
from tests.itemsets.eclat.test_forms import by_levels, shape
from tests.naive.itemsets import as_dict

assert not HAS_FAST_PEXT
for name in ("deep masks", "shallow bitmaps", "bitmaps to masks", "lists", "giants"):
    _, baskets, min_count = shape(name)
    assert as_dict(orebody.mine_itemsets(baskets, min_count=min_count)) == by_levels(name), name
for kernel in (worker._work, root._index_rows):
    [code] = kernel.inspect_llvm().values()
    assert "define" in code and "@llvm.x86" not in code
"""


def test_a_plain_processor_gives_the_same_itemsets_with_no_x86_intrinsic(python):
    project = str(Path(__file__).parents[2])
    program = f"import sys; sys.path.append({project!r})\n{PROGRAM}"
    done = python("-c", program, NUMBA_CPU_NAME="generic", OREBODY_CACHE_DIR="cache")
    assert done.returncode == 0, done.stderr
