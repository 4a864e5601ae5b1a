import pickle

import numpy as np
import pytest
from scipy import sparse

from orebody import read_table
from tests.stored_tables import store_table

COLUMNS = {
    "age": [23, None, -128, 127, 2**40],
    "pay": [0.5, None, 2.0, 3.0, 4.0],
    "car": ["van", None, "sports", "van", "é"],
    "new": [True, False, None, True, True],
}


@pytest.mark.parametrize("source", [COLUMNS, sparse.csr_matrix(np.eye(5))])
@pytest.mark.parametrize("rows_a_shard", [1, 2, None])
def test_a_stored_table_gives_back_what_was_written(source, rows_a_shard, tmp_path):
    table = read_table(source)
    stored = store_table(table, str(tmp_path), None, rows_a_shard)
    assert (repr(stored), stored.kinds) == (repr(table), table.kinds)
    parts = [pickle.loads(pickle.dumps(shard)).load() for shard in stored.shards]
    for j in range(len(table.columns)):
        column = table.column(j).dense(5)
        values = np.concatenate([part.column(j).values for part in parts])
        np.testing.assert_array_equal(values, column.values, strict=True)
        np.testing.assert_array_equal(parts[-1].column(j).labels, column.labels)
