import pandas as pd
import pytest

from orebody import InputError, read_baskets
from tests.naive.reading import contents

DOCUMENTS = ['"The cat, the HAT!', "Don\u2019t stop: Größe 42, हिन्दी"]
WORDS = [["cat", "hat", "the"], ["42", "don't", "größe", "stop", "हिन्दी"]]


def test_a_document_is_a_basket_of_its_lower_case_words(save):
    path = save("\n\n".join(DOCUMENTS), "notes.txt")
    frame = pd.DataFrame({"id": [1, 2], "review": DOCUMENTS})
    table = save(frame.to_csv(index=False))
    for source in (
        path,
        [path],
        [str(path)],
        DOCUMENTS,
        iter(DOCUMENTS),
        frame,
        frame["review"],
        table,
    ):
        assert contents(read_baskets(source, layout="text")) == WORDS


def test_stop_words_are_left_out_in_any_case_and_may_come_from_a_file(save):
    for stop_words in (["THE", "hat"], {"the", "hat"}, save("the\nhat\n", "stop.txt")):
        baskets = read_baskets(["The cat, the hat", "the"], stop_words=stop_words)
        assert contents(baskets) == [["cat"], []]


def test_two_columns_of_text_get_a_question():
    frame = {"title": ["a b"], "body": ["c d"]}
    with pytest.raises(InputError, match='item="body"'):
        read_baskets(frame, layout="text")
    assert contents(read_baskets(frame, layout="text", item=["title", "body"])) == [list("abcd")]


def test_sentences_are_not_taken_for_lists_of_items(baskets_of):
    text = "It was late, and the shop was shut.\nWe went home by the river.\n"
    text += "Rain fell on us, as it will, all the way.\n"
    with pytest.raises(InputError, match='layout="text"'):
        baskets_of(text, "story.txt")
