import pytest

from gansignal.wording import counted, printable, some_of


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("", ""),
        ("ab", "a, b"),
        ("abc", "a, b, c"),
        ("abcd", "a, b and 2 more"),
        ("ab" * 601, "a, b and 1,200 more"),
    ],
)
def test_a_long_list_is_cut_short(names, expected):
    assert some_of(iter(names), most=2) == expected


def test_only_one_is_singular():
    assert [counted(count, "bar") for count in (0, 1, 1200)] == ["0 bars", "1 bar", "1,200 bars"]


def test_bytes_that_are_no_letters_are_replaced_and_letters_are_kept():
    assert printable("caf\udce9 é.csv") == "caf? é.csv"
