import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from orebody.export.parquet_parts import PartJoiner, encode_part


@pytest.mark.parametrize("n_columns", [1, 20])
@pytest.mark.parametrize("sizes", [[0], [5], [1, 3000, 70, 20_000]])
def test_joined_parts_are_the_file_that_one_writer_makes(tmp_path, sizes, n_columns):
    def batch(size):
        numbers = {f"n{j}": pa.array(range(j, j + size), pa.int64()) for j in range(n_columns)}
        items = pa.array([[str(j % 9)] * (j % 4) for j in range(size)], pa.list_(pa.string()))
        return pa.record_batch({"items": items} | numbers)

    joined, whole, batches = (
        tmp_path / "joined.parquet",
        tmp_path / "whole.parquet",
        [*map(batch, sizes)],
    )
    with joined.open("wb") as file:
        joiner = PartJoiner(file, {b"key": "value" * 50})
        for part in batches:
            joiner.add(encode_part(part))
        joiner.finish()
    with pq.ParquetWriter(whole, batches[0].schema, write_page_index=False) as writer:
        writer.add_key_value_metadata({b"key": "value" * 50})
        for part in batches:
            writer.write_batch(part)
    assert (
        pq.read_metadata(joined).to_dict()["row_groups"]
        == pq.read_metadata(whole).to_dict()["row_groups"]
    )
    assert pq.read_metadata(joined).metadata[b"key"] == b"value" * 50
    expected = pa.Table.from_batches(batches).to_pylist()
    assert pq.read_table(joined).to_pylist() == expected
    assert polars.read_parquet(joined).to_dicts() == expected
    assert duckdb.read_parquet(str(joined)).fetchall() == [tuple(row.values()) for row in expected]
