import pytest

from orebody import InputError

EXPORT = """Invoice,Code,Description,Quantity,Date,Price,Customer,Country
501,A1,red mug,6,2024-01-01,2.5,17,Norway
501,B2,tea towel,2,2024-01-01,3.5,17,Norway
502,A1,red mug,1,2024-01-02,2.5,18,Chile
"""


def test_an_export_gets_a_question_that_offers_its_likely_columns(baskets_of):
    with pytest.raises(InputError, match='`basket="Invoice"` and `item="Description"`'):
        baskets_of(EXPORT)


@pytest.mark.parametrize(
    "text",
    [
        "1,tea\n1,jam\n2,tea\n",
        "tea,jam\ntea,bun\njam,bun\n",
        "1 10\n1 11\n2 10\n",
        "order,item\nA1,soap\n,soap\nA1,\nA2,towel\n",
    ],
)
def test_two_columns_could_be_long_or_pairs(baskets_of, text):
    with pytest.raises(InputError, match=r'(?s)`basket=.*`layout="lines"`'):
        baskets_of(text, "data.txt")


@pytest.mark.parametrize(
    "text",
    [
        "outlook,wind,play\nsunny,weak,no\nrain,strong,no\nsunny,weak,yes\n",
        "x,o,x,won\no,o,x,lost\nx,x,o,won\no,x,o,lost\n",
        "age,car,note\n23,van,\n40,bus,late\n31,van,\n",
        "colour,size,note\n" + "red,big,\nblue,small,late\nred,small,\n" * 4,
        "a,b,c\n3,1,2\n5,4,4\n7,0,9\n",
        "junk\na,b,c\nTRUE,TRUE,FALSE\nFALSE,TRUE,FALSE\nTRUE,FALSE,FALSE\nend\nend\n",
        "4,7,9\n4,8,9\n5,7,9\n",
        "1,tea,2\n1,jam,1\n2,tea\n3,bun,4\n",
        "name,city\n" + "ann,Oslo\nbo,Rome\ncy,Oslo\n" * 9 + "di\n",
    ],
)
def test_a_table_is_never_taken_for_lines_of_items(baskets_of, text):
    with pytest.raises(InputError):
        baskets_of(text)


def test_rows_of_one_length_whose_items_move_between_columns_are_lines(baskets_of):
    assert baskets_of("tea,jam,bun\nbun,egg,tea\njam,tea,egg\n").reading.layout == "lines"


def test_zeros_and_ones_without_a_header_are_one_hot(baskets_of):
    assert baskets_of("1 0 1\n0 0 1\n", "data.txt").items == ("column1", "column3")


@pytest.mark.parametrize(
    "options",
    [
        {"layout": "onehot", "item": "Code"},
        {"layout": "wide"},
        {"header": 0},
        {"sheet": 1},
        {"sep": ""},
        {"bins": 1},
    ],
)
def test_an_option_that_cannot_apply_is_refused(baskets_of, options):
    with pytest.raises(InputError, match=list(options)[-1]):
        baskets_of(EXPORT, **options)


@pytest.mark.parametrize(
    "text",
    [
        "a,b\nb,c\n",
        "milk,bread\nbread,jam\nmilk,jam\n",
        "a,b,c\na,b,d\n",
        "I1,I2,I3\nI1,I2,I4\n",
        "bread,milk,eggs\nbread,milk,jam\nbread,butter,jam\nmilk,butter,jam\n",
        "1,2,3\n2,3,4\n1,2,4\n",
        "1,3,5,7,9\n1,4,5,8,9\n2,3,6,7,10\n",
        "7,3,5\n3,5,9\n5,9,7\n9,7,3\n" * 3,
    ],
)
def test_baskets_of_one_length_need_no_options(baskets_of, text):
    assert baskets_of(text).to_item_lists() == [sorted(row.split(",")) for row in text.split()]


def test_an_id_an_item_and_a_quantity_between_spaces_are_not_fimi(baskets_of):
    text = "".join(f"{row // 3} {500 + row % 7} {1 + row % 4}\n" for row in range(30))
    with pytest.raises(InputError, match='basket="column1"'):
        baskets_of(text, "data.txt")


def test_lists_of_one_length_are_split_and_surnames_are_not(baskets_of):
    assert baskets_of('id,tags\n1,"a,b"\n2,"b,c"\n3,"a,c"\n').items == ("a", "b", "c")
    people = '"Lee, Ann"\n"Lee, Bo"\n"Ek, Ann"\n'
    assert baskets_of(people).items == ("Ek, Ann", "Lee, Ann", "Lee, Bo")


def test_a_single_column_of_flags_is_one_item(baskets_of):
    assert baskets_of("tea\n1\n0\n1\n").to_item_lists() == [["tea"], [], ["tea"]]


def test_the_question_offers_to_leave_out_the_mark_that_pads_the_rows(baskets_of):
    with pytest.raises(InputError, match='`layout="lines"` and `missing="NA"`'):
        baskets_of("V1,V2,V3\ntea,NA,NA\njam,NA,NA\nbun,tea,jam\n")


@pytest.mark.parametrize(
    "text",
    [
        "c,d,e\nc,f\n",
        "2,5,8\n1,,\n",
        "j,x\nq,c,s\nh,y,f\n",
        "22504A\n22147,22532,22854\n22686,22854\n",
        "870,252,84,480\n354,880,447\n633,221,626,599\n595,575,871,949\n",
        "173,251,502,\n149,413,583,\n338,346,456,594\n251,645,962,970\n1,2,3,4\n",
    ],
)
def test_a_few_uneven_baskets_are_neither_flags_nor_a_table(baskets_of, text):
    rows = [sorted(filter(None, row.split(","))) for row in text.split()]
    assert baskets_of(text).to_item_lists() == rows
