"""Whatever a source holds, tiny pieces give what reading it whole gives: results and errors."""

import csv
import gzip
import io
import json
from contextlib import suppress

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from orebody import OrebodyError, read_baskets, read_table
from tests.readers.pieces import both_ways

cases = settings(max_examples=25)
randoms = st.randoms(use_true_random=True)

ITEMS = ["tea", "Tea", " jam", "bun", "a,b", 'say "hi"', "two\nlines", "café", "café", "7", ""]
IDS = [*map(str, range(1, 12)), " 3", "é", "", "NA"]
FAMILIES = [
    ["1", "2", "30", "-4", "500", "6"],
    ["1", "2.5", "-0.25", "3e2", "0.1234567890123456789", "8"],
    ["1.234", "5.678", "12"],
    ["1,234", "5,678", "12"],
    ["1,5", "2,25", "1.234", "7", "0,5"],
    ["$5", "$1,200.50", "(12)", "7"],
    ["true", "FALSE", "True"],
    ["2024-03-01", "2024-12-25", "5 Mar 2024"],
    ["01/02/2024", "03/04/2024", "05/05/2024"],
    ["2024-03-01 10:00", "2024-03-02"],
    ["van", "Van", "car", "two\nlines"],
    ["0", "1"],
    [""],
]
RARE = [
    "",
    "NA",
    "-",
    "x",
    "007",
    "2.5",
    "3,5",
    "25/03/2024",
    "03/25/2024",
    "2024-03-01 10:00Z",
    "€3",
]


@pytest.fixture(scope="module")
def agree(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pieces")

    def check(read, random, *contents, name="data.csv", **options):
        paths = [folder / f"{index}-{name}" for index in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        size = sum(path.stat().st_size for path in paths)
        with suppress(OrebodyError):
            both_ways(read, paths, 1 + size // random.randint(2, 9), **options)

    return check


def text_of(rows, random, separator=","):
    text, ending = io.StringIO(), random.choice(["\n", "\n", "\r\n", "\r"])
    for row in rows:
        line = io.StringIO()
        csv.writer(line, delimiter=separator).writerow(row)
        text.write(line.getvalue()[:-2] + ending * random.choice([1] * 9 + [2]))
    return text.getvalue()


def column_of(random, n_rows):
    cells = random.choices(random.choice(FAMILIES), k=n_rows)
    for _ in range(random.choice([0, 1, 1, 2])):
        cells[random.randrange(n_rows)] = random.choice(RARE)
    return sorted(cells) if random.random() < 0.3 else cells


def rows_of(random, header):
    n_rows = random.randint(6, 40)
    return [header, *zip(*(column_of(random, n_rows) for _ in header), strict=True)]


@settings(max_examples=100)
@given(randoms)
def test_columns_have_the_kind_of_the_whole_file(agree, random):
    options = random.choice(
        [{}] * 6
        + [{"types": {"a": kind}} for kind in ("number", "boolean", "date", "category")]
        + [{"categorical": "a"}, {"decimal": ","}, {"dates": "mdy"}, {"missing": ["2", "x"]}]
    )
    separator = random.choice(",;\t")
    files = [
        text_of(rows_of(random, "ab"), random, separator) for _ in range(random.choice([1, 1, 2]))
    ]
    agree(read_table, random, *files, header=True, sep=separator, **options)


@cases
@given(randoms)
def test_rows_that_are_no_data_are_left_out_or_refused_alike(agree, random):
    def file():
        rows = [[random.choice(ITEMS[:7]), random.randint(1, 9), "x"] for _ in range(30)]
        total = sum(row[1] for row in rows) + random.choice([0, 0, 1])
        for _ in range(random.choice([0, 0, 0, 1, 3])):
            extra = random.choice([["item", "n", "z"]] * 2 + [["short"], ["a", 0, "b", "c"]])
            rows.insert(random.randrange(5, 30), extra)
        rows += random.choice([[], [["Total", total, ""]], [["Total", total]]])
        text = text_of(
            [*[["Sales in May"]] * random.randint(0, 1), ["item", "n", "z"], *rows], random
        )
        return text + random.choice([""] * 8 + ['"open,1,2\n', '"a ""b"" c"d,1,2\n'])

    files = [file() for _ in range(random.choice([1, 2]))]
    agree(read_table, random, *files, **random.choice([{}, {"where": "n > 4"}]))


@cases
@given(randoms)
def test_lines_agree(agree, random):
    def file():
        rows = [random.choices(ITEMS, k=random.randint(1, 5)) for _ in range(30)]
        if random.random() < 0.4:
            rows = [[f"T{at}", *row] for at, row in enumerate(rows * 8)]
            rows[-1][0] = random.choice(["T999", "T5", ""])
        top = random.choice([[], [], [["Baskets of one day"]], [["odd"]]])
        return text_of(top + rows, random)

    files = [file() for _ in range(random.choice([1, 2]))]
    agree(read_baskets, random, *files, layout="lines", **random.choice([{}, {"missing": "tea"}]))


@cases
@given(randoms)
def test_scattered_rows_form_the_same_baskets_in_the_same_order(agree, random):
    def file():
        rows = [
            [random.choice(IDS), random.choice("xy"), random.choice(ITEMS), random.choice("012")]
            for _ in range(random.randint(5, 80))
        ]
        rows = sorted(rows) if random.random() < 0.3 else rows
        return text_of([["id", "shop", "item", "n"], *rows], random)

    options = random.choice([{}, {"where": "n > 0"}, {"item_sep": ","}, {"layout": "text"}])
    keys = random.choice(["id", ["shop", "id"]])
    files = [file() for _ in range(random.choice([1, 3]))]
    agree(read_baskets, random, *files, basket=keys, item="item", keep_ids=True, **options)


@cases
@given(randoms)
def test_one_hot_columns_have_the_roles_of_the_whole_file(agree, random):
    n_rows = random.randint(10, 40)
    amounts = [[random.choice([0, 0, 1, 2]) for _ in range(3)] for _ in range(n_rows)]
    ids = [random.choice([at, f"C{at}"]) if n_rows % 2 else at for at in range(n_rows)]
    ids[-1] = random.choice([ids[-1]] * 3 + [ids[0]])
    rows = [
        [own, *row, random.choice(["high", "low", "1"]), sum(row)]
        for own, row in zip(ids, amounts, strict=True)
    ]
    random.choice(rows)[random.choice([1, 5])] = random.choice([0, 1, "yes", "odd", "007"])
    header = [random.choice(["id", "first"]), "a", "b", "c", "level", "Total"]
    options = random.choice([{}, {}, {"basket": header[0]}, {"where": "b > 0"}])
    agree(read_baskets, random, text_of([header, *rows], random), layout="onehot", **options)


@cases
@given(randoms)
def test_a_table_is_cut_into_the_same_ranges(agree, random):
    header, *rows = rows_of(random, "ab")
    spread = random.choice([3, 20, 10_000])
    rows = [[*row, int(spread * random.random() ** 3), random.choice(IDS)] for row in rows * 30]
    options = random.choice([{}, {"basket": "id"}, {"like": ["n=[0,5)", "n=[5,9]"]}])
    text = text_of([[*header, "n", "id"], *rows], random)
    agree(read_baskets, random, text, bins=random.randint(2, 6), header=True, **options)


@cases
@given(randoms)
def test_text_that_must_be_rewritten_agrees(agree, random):
    rows = [random.sample(["tea", "jam", "café", "bun"], random.randint(1, 3)) for _ in range(30)]
    lines = "".join(" ".join(row) + "\n" * random.randint(1, 2) for row in rows)
    numbers = "".join(" ".join(str(len(item)) for item in row) + "\n" for row in rows)
    arff = "@relation r\n@attribute a {tea,jam,café,bun}\n@attribute n numeric\n@data\n"
    arff += "".join(random.choice([f"{row[0]},2\n", "{1 7.5}\n", "% x\n"]) for row in rows)
    content, options = random.choice(
        [
            (gzip.compress(lines.encode()), {}),
            (lines.encode("utf-16"), {"encoding": "utf-16"}),
            (lines.encode("cp1252"), {"encoding": "cp1252"}),
            (lines.encode() * 99 + b"\xe9", {}),
            (lines.encode("utf-8-sig"), {}),
            (lines.replace(" ", "::"), {"sep": "::"}),
            (lines, {"layout": "text", "skip": 1, "header": True, "stop_words": ["jam"]}),
            (f"@ITEM=3=three\n{numbers}# later\n@ITEM=4=four\n{numbers}", {}),
            (arff + random.choice(["", "milk,1\n", "tea,x\n"]), {}),
        ]
    )
    agree(read_baskets, random, content, name="data.txt", **options)


@cases
@given(randoms)
def test_json_lines_have_the_columns_of_the_whole_file(agree, random):
    rows = [{"id": random.choice(IDS), "item": random.choice(ITEMS)} for _ in range(30)]
    random.choice(rows).update(random.choice([{"item": ["a", "b"]}, {"shop": {"n": 2.5}}, {}]))
    rows = random.choice([rows] * 3 + [[*rows, [1]], [list(row.values()) for row in rows]])
    text = "".join(json.dumps(row) + "\n" for row in rows)
    text += random.choice([""] * 5 + ["{\n"]) * isinstance(rows[-1], dict)
    read, options = random.choice(
        [(read_table, {}), (read_baskets, {}), (read_baskets, {"basket": "id", "item": "item"})]
    )
    agree(read, random, text, name="data.jsonl", **options)


def typed_table(random, n_type="int64"):
    def cells(values):
        return random.choices([*values, None], k=50)

    return pa.table(
        {
            "id": cells([1.0, 2.0, 3.0, 4.0, 4.5]),
            "item": cells(ITEMS),
            "n": pa.array(cells(range(9))).cast(n_type),
            "day": pa.array(cells(range(9)), pa.int32()).cast(pa.date32()),
            "items": cells([[], ["a"], ["a", "b"]]),
        }
    )


TYPED_READS = [
    (read_table, {"ignore": "items"}),
    (read_table, {"ignore": "items", "categorical": ["id", "day"], "where": "n > 2"}),
    (read_table, {"types": {"n": "number"}}),
    (read_baskets, {"basket": "id", "item": "item", "keep_ids": True}),
    (read_baskets, {"basket": "item", "item": "id"}),
    (read_baskets, {"item": "items"}),
    (read_baskets, {"layout": "table", "ignore": "items"}),
    (read_baskets, {"layout": "lines", "columns": ["item", "n"]}),
]


@cases
@given(randoms)
def test_parquet_files_agree(agree, random):
    def file():
        sink, table = io.BytesIO(), typed_table(random, random.choice(["int64", "float64"]))
        parquet.write_table(table, sink, row_group_size=random.randint(5, 60))
        return sink.getvalue()

    read, options = random.choice(TYPED_READS)
    files = [file() for _ in range(random.choice([1, 2]))]
    agree(read, random, *files, name="data.parquet", **options)


@cases
@given(randoms)
def test_arrow_streams_agree(random):
    table, size = typed_table(random), random.randint(3, 60)
    read, options = random.choice(TYPED_READS)
    both_ways(read, lambda: table.to_reader(size), random.randint(100, 900), **options)


@pytest.mark.parametrize("label", [int, str])
def test_a_generator_of_baskets_agrees(label):
    def baskets():
        return ([label(item % 991) for item in range(at, at + at % 7)] for at in range(80_000))

    assert len(both_ways(read_baskets, baskets, 50_000)) == 80_000
