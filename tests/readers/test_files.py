import gzip
import io
import os
import threading

import pytest

from orebody import InputError, read_baskets, read_table
from orebody.readers.files import load
from tests.naive.reading import columns, contents, said
from tests.readers.pieces import file_table

ACCENTS = "ticket,article\n1,crème brûlée\n1,café\n2,café\n2,œuf\n3,bon 5€\n"
ORDERS = {"basket": "order", "item": "item"}


@pytest.mark.parametrize("read", [read_baskets, read_table])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\n \n,,\r\n", "is empty"),
        (b"\xef\xbb\xbf", "is empty"),
        (gzip.compress(b""), "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        (b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n", "binary"),
        (gzip.compress(b"a,b\n" * 999)[:-12], "damaged gzip"),
        (b"\x1f\x8b\x08\0\0\0\0\0\0\0\xff\xff\xff\xff\xff\xff", "damaged gzip"),
        (b"PAR1 and no more PAR1", "damaged Parquet"),
        (b"PK\x03\x04 and no more", "damaged"),
        ("a,b\n1,2\n".encode("utf-16"), 'encoding="utf-16"'),
    ],
)
def test_a_file_that_holds_no_data_is_refused_with_the_cause(save, read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(save(content))


def test_a_missing_file_is_named_with_the_nearest(save, tmp_path):
    save("a", "orders.csv")
    with pytest.raises(InputError, match=r'no file .*order\.csv\. Did you mean "orders.csv"'):
        read_baskets(tmp_path / "order.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_baskets(tmp_path)
    with pytest.raises(InputError, match="No file matches"):
        read_baskets(tmp_path / "*.tsv")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_the_named_encoding_is_used(save, encoding):
    path = save(ACCENTS, encoding=encoding)
    baskets = read_baskets(path, basket="ticket", item="article", encoding=encoding)
    assert contents(baskets) == [["café", "crème brûlée"], ["café", "œuf"], ["bon 5€"]]


def test_bytes_that_do_not_decode_name_their_line_even_in_an_unused_column(save):
    path = save("order,item,note\n" + "1,tea,\n" * 90_000 + "2,jam,café\n", encoding="cp1252")
    with pytest.raises(InputError, match=r"Line 90002 .* not UTF-8 .*`encoding="):
        read_baskets(path, **ORDERS)
    with pytest.raises(InputError, match="Line 90002"):
        read_baskets(path, **ORDERS, encoding="ascii")
    with pytest.raises(InputError, match="no encoding"):
        read_baskets(path, encoding="rot13")


def test_gzip_is_known_by_its_content_and_may_have_several_members(save):
    path = save(gzip.compress(b"1 2 3\n") + gzip.compress(b"2\n"), "baskets")
    assert contents(read_baskets(path)) == [["1", "2", "3"], ["2"]]


@pytest.mark.parametrize("stream", [io.StringIO("a,b\nb\n"), io.BytesIO(b"a,b\nb\n")])
def test_an_open_file_is_read(stream):
    assert contents(read_baskets(stream)) == [["a", "b"], ["b"]]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_text, args=["a,b\nb\n"])
    writer.start()
    assert len(read_baskets(pipe)) == 2
    writer.join()


def test_a_name_with_brackets_is_not_a_pattern(save):
    save("wrong,file\nb\n", "sales1.csv")
    assert read_baskets(save("a,b\nb\n", "sales[1].csv")).items == ("a", "b")


def test_a_basket_may_span_files_that_are_saved_differently(save, tmp_path):
    paths = [
        save("order,item\n1,tea\n2,jam\n", "a.csv"),
        save("ITEM;Order\nbun;2\nbun;\n", "b.csv"),
    ]
    for source in (paths, list(map(str, paths)), tmp_path / "*.csv"):
        baskets = read_baskets(source, **ORDERS)
        assert contents(baskets) == [["tea"], ["bun", "jam"]]
        assert f"1 row with no basket id (line 3 of {paths[1]})" in said(baskets)


def test_files_of_lines_follow_one_another(save):
    paths = [save("a,b\nb\n", "a.csv"), save("c\nb;c\n", "b.csv")]
    assert contents(read_baskets(paths)) == [["a", "b"], ["b"], ["c"], ["b", "c"]]


def test_a_columns_kind_is_worked_out_over_all_files(save):
    paths = [
        save("x,id\n1,7\n", "a.csv"),
        save("id,x\n007,2.5\n", "b.csv"),
        save("x,id\n", "c.csv"),
    ]
    assert columns(read_table(paths)) == {"x": [1, 2.5], "id": ["7", "007"]}


@pytest.mark.parametrize(
    ("other", "message"), [("x\n1\n", 'no column "y"'), ("x,y,z\n1,2,3\n", '"z" that the first')]
)
def test_files_with_other_columns_are_refused(save, other, message):
    with pytest.raises(InputError, match=message):
        read_table([save("x,y\n1,2\n", "a.csv"), save(other, "b.csv")])


def test_a_list_of_strings_that_are_no_files_is_explained():
    with pytest.raises(InputError, match="list of lists"):
        read_baskets(["tea", "milk"])


def test_a_large_file_with_a_byte_order_mark_is_read_where_it_is(save):
    path = save("a,b\n" + "1,x\n" * 200_000, encoding="utf-8-sig")
    assert load(path, None).as_utf8(None).content.path == path
    table = file_table(path)
    assert (table.columns, len(table)) == (("a", "b"), 200_000)
