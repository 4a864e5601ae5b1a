import gzip
import sys

import pytest
import xlsxwriter

from orebody import LimitError, read_baskets
from orebody.readers import limits

CAPPED = """
import resource, sys, psutil, orebody
orebody.read_table(sys.argv[1], threads=1)
room = psutil.Process().memory_info().vms + 1_000_000_000
resource.setrlimit(resource.RLIMIT_AS, (room, room))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
resource.setrlimit(resource.RLIMIT_FSIZE, (40_000_000, 40_000_000))
for path in sys.argv[2:]:
    try:
        orebody.read_table(path, threads=1)
    except orebody.OrebodyError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs limits on memory")
def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_time(save, python, tmp_path):
    with xlsxwriter.Workbook(far := tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "here")
        sheet.write("XFD1048576", "and there")
    sparse = "@relation r\n" + "@attribute a numeric\n" * 100_000 + "@data\n" + "{}\n" * 100_000
    files = {
        save(b"a,b\n1," + b"x" * 33_000_000, "line.csv"): "Line 2 of",
        save(b'a,b\n1,"' + b"xxxxxxx\n" * 5_000_000, "quote.csv"): "never closed",
        save(b"a," * 5_000_000 + b"\n", "wide.csv"): "the limit is 200,000",
        save(gzip.compress(b"x" * 10**7) * 1000, "line.gz"): "longer than 32 MB",
        save(gzip.compress(b"1,2\n" * 10**7) * 1000, "rows.gz"): "scratch",
        save(sparse, "sparse.arff"): "scratch",
        far: "100,000,000 cells",
    }
    run = python("-c", CAPPED, save("a,b\n1,x\n"), *files)
    assert run.returncode == 0, run.stderr
    for message, expected in zip(run.stdout.splitlines(), files.values(), strict=True):
        assert expected in message


def test_too_many_distinct_items_are_refused(baskets_of, monkeypatch):
    monkeypatch.setattr(limits, "ITEMS", 2)
    with pytest.raises(LimitError, match="distinct items"):
        baskets_of("a,b,c\na\n")
    with pytest.raises(LimitError, match="distinct items"):
        read_baskets([["a", "b", "c"]])


def test_a_basket_is_not_held_to_the_limit_on_columns(save):
    path = save(" ".join(map(str, range(300_000))) + "\n1 2\n", "data.dat")
    assert len(read_baskets(path).items) == 300_000
