"""The exported SQL, run on the three databases that it is written for."""

import datetime as dt
import io
import json
import math
import os
import sqlite3
import subprocess

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv

from orebody import InputError, grow_tree
from tests.naive.random_tables import random_table

POSTGRES_TYPES = {
    "double": "double precision",
    "float": "real",
    "int64": "bigint",
    "string": "text",
    "bool": "boolean",
    "date32[day]": "date",
    "timestamp[us]": "timestamp",
    "timestamp[us, tz=UTC]": "timestamptz",
}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def on_duckdb(expression, rows):
    database = duckdb.connect()
    database.from_arrow(rows).create("t")
    return [found for (found,) in database.sql(f"SELECT {expression} FROM t").fetchall()]


def on_sqlite(expression, rows):
    def stored(value):
        return value.isoformat() if isinstance(value, dt.date) else value

    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE t ({', '.join(map(quoted, rows.column_names))})")
    insert = f"INSERT INTO t VALUES ({', '.join('?' * rows.num_columns)})"
    database.executemany(insert, ([*map(stored, row.values())] for row in rows.to_pylist()))
    found = [value for (value,) in database.execute(f"SELECT {expression} FROM t")]
    database.close()
    return found


def on_postgresql(expression, rows):
    if not (server := os.environ.get("OREBODY_TEST_POSTGRES")):
        assert not os.environ.get("CI"), "CI must start PostgreSQL"
        pytest.skip("Set OREBODY_TEST_POSTGRES to a connection string, as .ci/run does.")
    rows = rows.append_column("place", pa.array(range(len(rows))))
    columns = ", ".join(f"{quoted(f.name)} {POSTGRES_TYPES[str(f.type)]}" for f in rows.schema)
    csv.write_csv(rows, cells := io.BytesIO(), csv.WriteOptions(include_header=False))
    script = (
        f"SET TIME ZONE 'Asia/Tokyo'; CREATE TEMP TABLE t ({columns});\n"
        f"COPY t FROM STDIN CSV;\n{cells.getvalue().decode()}\\.\n"
        f"SELECT to_json(array_agg(y ORDER BY place)) FROM (SELECT {expression} y, place FROM t) u;"
    )
    command = ["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", server]
    variables = os.environ | {"PGCLIENTENCODING": "UTF8"}
    done = subprocess.run(
        command, input=script.encode(), capture_output=True, env=variables, check=False
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(params=["duckdb", "sqlite", "postgresql"])
def check(request):
    """Asserts that a tree's SQL gives its predictions."""
    run = {"duckdb": on_duckdb, "sqlite": on_sqlite, "postgresql": on_postgresql}[request.param]

    def agree(tree, rows):
        assert run(tree.to_sql(request.param), pa.table(rows)) == tree.predict(rows).tolist()

    return agree


def grown(columns, labels, **options):
    return grow_tree(columns, target=labels, prune=None, subset_penalty=0, **options)


@pytest.mark.parametrize("seed", range(20))
def test_sql_agrees_with_predict_on_null_nan_and_unseen_values(check, seed):
    columns, labels = random_table(seed, 300, 5, 3, most_labels=100)
    tree = grown({name: values[:150] for name, values in columns.items()}, labels[:150])
    for values in columns.values():
        values[150 + seed :: 23] = [None] * len(values[150 + seed :: 23])
        if any(isinstance(value, float) for value in values):
            values[151::17] = [math.nan] * len(values[151::17])
    check(tree, columns)


def test_odd_names_and_labels_stay_text(check):
    odd = [
        "it's",
        'say "x"',
        "back\\slash",
        "`tick`",
        "a;--b",
        "100%",
        "naïve ☃",
        "two\nlines",
        ":x",
    ]
    random = np.random.default_rng(0)
    columns = {name: random.choice(odd, 200).tolist() for name in [*odd, "select", "Mixed Case"]}
    tree = grown(columns, random.choice(odd, 200))
    assert all(tree.importances.values())
    check(tree, columns)


def test_dates_times_and_truth_values_are_compared_as_such(check):
    random, start = np.random.default_rng(0), dt.datetime(2024, 2, 27)
    moments = [start + dt.timedelta(hours=6 * int(n)) for n in random.integers(0, 20, 150)]
    moments += [start + dt.timedelta(microseconds=int(n)) for n in random.integers(0, 20, 49)]
    columns = {
        "day": [None, *(moment.date() for moment in reversed(moments))],
        "at": [*moments, None],
        "utc": [None, *(moment.replace(tzinfo=dt.UTC) for moment in random.permutation(moments))],
        "member": random.choice([True, False, None], 200).tolist(),
    }
    tree = grown(columns, random.integers(0, 3, 200))
    assert all(tree.importances.values())
    check(tree, columns)


def test_neighbouring_floats_are_told_apart(check):
    random = np.random.default_rng(0)
    for kind, exponents in (np.float32, 30), (np.float64, 300):
        some = (
            random.normal(size=150) * 10.0 ** random.integers(-exponents, exponents, 150)
        ).astype(kind)
        columns = {"x": np.r_[some, np.nextafter(some, np.inf)]}
        check(grown(columns, np.repeat(["low", "high"], 150)), columns)


def test_numbers_as_labels_take_nan_as_missing(check):
    columns = {"zip": [1.0, 2.0, 3.0, None, 1.0, 2.0, 3.0, 3.0, 3.0]}
    tree = grown(
        columns, [True, False, False, True, True, False, False, False, False], categorical="zip"
    )
    check(tree, {"zip": [1.0, 2.0, 2.5, None, math.nan, 9.0]})


def test_a_single_leaf_is_a_constant(check):
    tree = grown({"level": [4] * 5}, ["keep", "keep", "drop", "keep", "keep"])
    assert tree.to_sql() == "'keep'"
    check(tree, {"level": [4, 99, None]})


def test_a_chain_over_many_columns_stays_within_the_limits_of_databases(check):
    matrix = np.eye(1500, 1200, dtype=np.float32)
    tree = grown(matrix, np.arange(1500) < 1200)
    assert tree.depth == 1200
    check(tree, dict(zip(tree.columns, matrix[1150:1250].T, strict=True)))


def test_sqlite_reports_a_missing_column_and_does_not_take_it_for_text():
    tree = grown({"age": [1, 2]}, ["a", "b"])
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        on_sqlite(tree.to_sql("sqlite"), pa.table({"other": [1]}))


def test_an_unknown_dialect_lists_the_known():
    with pytest.raises(InputError, match="'duckdb', 'sqlite', 'postgresql'"):
        grown({"age": [1, 2]}, ["a", "b"]).to_sql("oracle")
