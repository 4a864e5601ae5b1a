"""What `.ci/packages` runs beside the example files, in an environment with one extra or none."""

import gzip
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import orebody

BIN = Path(sys.executable).parent
ITEMSETS = "itemsets bakery.csv --min-support 5%"
UNDER_MPI = """
import orebody
from mpi4py.futures import MPIPoolExecutor

if __name__ == "__main__":
    with MPIPoolExecutor() as pool:
        orebody.mine_itemsets("bakery.csv", min_support=0.05, executor=pool).save("mpi.json")
"""


def command(line):
    """What the installed command prints. Bad input raises its message, as the library would."""
    ended = subprocess.run([BIN / "orebody", *line.split()], capture_output=True, text=True)
    if ended.returncode == 2:
        raise orebody.OrebodyError(ended.stderr.removeprefix("Error: ").strip())
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


def itemsets(source="bakery.csv"):
    return orebody.mine_itemsets(source, min_support=0.05)


def rules():
    found = orebody.best_rules("bakery.csv")
    assert (("croissant",), ("coffee",), 62) in [rule[:3] for rule in found]
    command("rules bakery.csv -o rules.parquet")
    assert list(orebody.load("rules.parquet")) == list(found)
    found.report("rules.html")
    assert "croissant" in Path("rules.html").read_text("utf-8")


def tree():
    grown = orebody.grow_tree("customers.csv", target="churned")
    assert grown.predict("new_customers.csv").tolist() == ["yes", "no", "no", "no", "no"]
    command("tree customers.csv --target churned -o tree.json -o tree.html")
    assert orebody.load("tree.json").to_sql() == grown.to_sql()
    assert "support_calls" in Path("tree.html").read_text("utf-8")
    assert command("predict tree.json new_customers.csv").split()[:2] == ['"prediction"', '"yes"']


def reading():
    """Each of these needs a library, or a part of Python, that the two main jobs do not."""
    till = {"basket": "InvoiceNo", "item": "Description"}
    assert len(orebody.read_baskets("orders.csv", where="Quantity > 0", **till)) == 781
    assert len(orebody.read_baskets("orders.csv", memory=1, **till)) == 800
    assert len(orebody.read_table("long.xlsx")) > 0
    Path("bakery.gz").write_bytes(gzip.compress(Path("bakery.csv").read_bytes()))
    assert list(itemsets("bakery.gz")) == list(itemsets())
    lists = [line.split(",") for line in Path("bakery.csv").read_text("utf-8").splitlines()]
    assert list(itemsets(lists)) == list(itemsets())


def pandas():
    frame = itemsets().to_pandas()
    assert frame["count"].tolist() == itemsets().counts.tolist()
    assert len(orebody.read_table(frame[["count", "support"]])) == len(frame)


def polars():
    frame = itemsets().to_polars()
    assert frame["count"].to_list() == itemsets().counts.tolist()
    assert len(orebody.read_table(frame[["count", "support"]])) == len(frame)


def sklearn():
    from orebody.sklearn import SprintClassifier

    rows, classes = [[1], [2], [8], [9]], list("aabb")
    assert SprintClassifier(prune=None).fit(rows, classes).score(rows, classes) == 1


def cluster():
    assert command(f"{ITEMSETS} --cluster local --threads 1") == command(ITEMSETS)


def fpga():
    assert "module orebody_cam" in command("fpga verilog cam --core-size 16")
    assert command(f"{ITEMSETS} --device fpga:systolic --core-size 8") == command(ITEMSETS)
    import orebody.fpga.board.flow  # noqa: F401


def mpi():
    Path("driver.py").write_text(UNDER_MPI)
    launcher = [BIN / "mpiexec", "-hosts", "127.0.0.1", "-iface", "lo", "-n", "2"]
    subprocess.run([*launcher, sys.executable, "-m", "mpi4py.futures", "driver.py"], check=True)
    assert list(orebody.load("mpi.json")) == list(itemsets())


def refused(job):
    """Without its extra, a job must end in one line that says how to install that."""
    try:
        job()
    except orebody.OrebodyError as error:
        lines = str(error).splitlines()
        assert len(lines) == 1, lines
        assert f"pip install 'orebody[{job.__name__}]'" in lines[0], lines
    else:
        raise AssertionError(f"{job.__name__} ran without its extra")


# With the module that each needs. Users import mpi4py themselves, so Orebody never asks for it.
JOBS_OF_EXTRAS = {
    "cluster": (cluster, "distributed"),
    "fpga": (fpga, "amaranth"),
    "mpi": (mpi, None),
    "pandas": (pandas, "pandas"),
    "polars": (polars, "polars"),
    "sklearn": (sklearn, "sklearn"),
}

if __name__ == "__main__":
    extra = sys.argv[1]
    assert Path(orebody.__file__).is_relative_to(sys.prefix), orebody.__file__
    assert command("--version") == f"orebody {orebody.__version__}\n"
    assert "--min-support" in command("rules --help")
    rules()
    tree()
    reading()
    if extra != "none":
        JOBS_OF_EXTRAS.pop(extra)[0]()
    for job, module in JOBS_OF_EXTRAS.values():
        if module and (extra == "none" or not find_spec(module)):
            refused(job)
