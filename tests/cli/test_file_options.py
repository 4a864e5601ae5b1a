from orebody.cli.file_options import FileOptions, as_arguments


def test_names_are_split_at_commas_outside_quotes_and_marks_are_not():
    options = FileOptions(ignore=['id,"Price, net"', "note"], missing=["a,b"], header=False)
    keywords = {"ignore": ["id", "Price, net", "note"], "missing": ["a,b"], "header": False}
    assert options.keywords() == keywords
    assert as_arguments(keywords) == [
        *["--ignore", 'id,"Price, net",note'],
        *["--missing", "a,b", "--no-header"],
    ]
