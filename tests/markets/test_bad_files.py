import random

import pandas as pd
import pytest

from gansignal.errors import InputError
from gansignal.markets import load_prices
from tests.markets.samples import lines, save, sound_bars

HEADER = "Date,Open,High,Low,Close"


def refusal(path, **options):
    with pytest.raises(InputError) as caught:
        load_prices(path, **options)
    return str(caught.value)


@pytest.mark.parametrize("position", [1, 250])
@pytest.mark.parametrize(
    ("row", "says"),
    [
        ("2022-06-01,140,139,141,140", "High 139 is below Low 141"),
        ("2022-06-01,140,141,139,0", "Close is 0"),
        ("2022-06-01,-140,141,139,140", "Open is -140"),
        ("2022-06-01,140,141,139,abc", "Close is 'abc'"),
        ("2022-06-01,140,inf,139,140", "High is 'inf'"),
        ("2022-06-01,140,141,,140", "Low is empty"),
        ('2022-06-01,140,141,139,"140,5"', "Close is '140,5'"),
        ("2022-06-01,140,141,139,1405", "Close 1405 lies far outside"),
        ("2022-02-30,140,141,139,140", "'2022-02-30' is not a date"),
        ("2022-06-01 25:00,140,141,139,140", "'2022-06-01 25:00' is not a date"),
        ("2022-06,140,141,139,140", "'2022-06' is not a date"),
        (",140,141,139,140", "an empty cell is not a date"),
        ("2022-06-01,140,141,139,140,5", "more cells"),
        ("2022-06-01,140,5,141,5,139,5,140,5", "cells"),
        ("2022-06-01;140;141;139;140", "another separator"),
    ],
)
def test_a_bad_row_is_named_with_its_line(row, says, position, tmp_path):
    rows = lines(sound_bars(260))
    rows.insert(position, row)
    message = refusal(save(tmp_path, ["My prices", "", *rows]))
    assert f"prices.csv, line {position + 3}: " in message
    assert says in message


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        (
            ["Date,Close", "01/02/2023,1.5", "02/02/2023,1.6"],
            r"line 2: .*01/02/2023.*--date-format .%d/%m/%Y",
        ),
        (["Date,Close", "13/01/2023,1.5", "14/01/2023,1.5", "01/15/2023,1.6"], "line 4: '01/15/2023'"),
        (["Date,Close", "2023-01-02,1.5", "", "2023-01-02,1.6"], "line 4: .*1.6 here, but 1.5 at line 2"),
        (["Date,Symbol,Close", "2023-01-02,A,1", "2023-01-03,B,2"], r"several symbols \(A, B\)"),
        (["A,2023-01-02,1.5", "B,2023-01-03,2.5"], r"several symbols \(A, B\)"),
        (["Date,Avaus,Ylin,Alin,Viimeisin", "2023-01-02,1,2,1,2"], "line 1: .*--symbol.*--columns"),
        (["Date,OPN,HGH,LW,CLS", "2023-01-02,100,102,99,101"], "line 1: .*--symbol.*--columns"),
        (["Date,Close,Close", "2023-01-02,1,2"], "line 1: .*both the Close.*--columns"),
        (["Date,Open,Hihg,Low,Close", "2023-01-02,1,2,1,2"], "line 1: .*named High.*--columns"),
        (["Date,Close", '2023-01-02,"140,125"'], "line 2: .*'140,125' could mark decimals or thousands"),
        (["Date,Close", "2023-01-02,1.5", '2023-01-03,"1.6', "2023-01-04,1.7"], "line 3: a quote"),
        (["Date,Time,Close", "2023-01-02,10:00,1.5", "2023-01-02,noon,1.6"], "line 3: 'noon' is not a time"),
        (["2023-01-xx,1,2,1,2", "2023-01-03,1,2,1,2"], "line 1: "),
        (["Date,Open,High,Low,Adj Close", "2023-01-02,10,12,9,8"], "line 1: .*adjusted"),
        (["Open,High,Low,Close", "1,2,1,2"], "no column holds dates"),
        ([HEADER, "2023-01-02,,,,"], "holds no prices"),
        ([HEADER], "line 1: there are no prices below"),
        ([""], "holds no table"),
        (["2023-01-02" + ",1" * 2000], "more than 2,000 columns"),
    ],
)
def test_what_is_unclear_is_never_guessed(rows, says, tmp_path):
    with pytest.raises(InputError, match=says):
        load_prices(save(tmp_path, rows))


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"columns": "date,open,high,low,close,volume"}, "5 columns, but --columns"),
        ({"columns": "date,open,hihg,low,close"}, "no column is named High"),
        ({"date_format": "dd/mm/yyyy"}, "date_format cannot be 'dd/mm/yyyy'"),
        ({"date_format": "%Y-%Q"}, "date_format cannot be '%Y-%Q'"),
        ({"date_format": "%d/%m/%Y"}, "line 2: '2023-01-02' is not a date like %d/%m/%Y"),
    ],
)
def test_options_that_do_not_fit(options, says, tmp_path):
    assert says in refusal(save(tmp_path, lines(sound_bars())), **options)


def test_a_workbook_with_a_symbol_on_each_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "two.xlsx", engine="openpyxl") as book:
        sound_bars().to_excel(book, sheet_name="A")
        sound_bars(seed=1).to_excel(book, sheet_name="B")
    assert "sheets 'A' and 'B'" in refusal(tmp_path / "two.xlsx")


@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_file_gives_sound_bars_or_a_message(seed, tmp_path):
    choose = random.Random(seed)
    row = ["{t:%F},{o},{h},{l},{c}", "{t:%Y.%m.%d,%H:%M},{o},{h},{l},{c},5", "{t};{o};{h};{l};{c}"][seed]
    text = "\n".join(lines(sound_bars(4), row, HEADER if seed == 0 else ""))
    for _ in range(25):
        at = choose.randrange(len(text))
        damaged = text[:at] + choose.choice([*',;"\n -:x9', ""]) + text[at + choose.choice([0, 1, 9]) :]
        try:
            bars = load_prices(save(tmp_path, [damaged]))
        except InputError as error:
            assert "prices.csv" in str(error)
        else:
            assert bars.index.is_monotonic_increasing and bars.index.is_unique
            assert (bars["Low"] > 0).all() and bars["High"].equals(bars.max(axis=1).rename("High"))
