import pandas as pd
import pytest

from gansignal.errors import InputError
from gansignal.tables.numeric_table import read_numeric_table
from tests.markets.samples import assert_same, save

TABLE = pd.DataFrame({"speed": [1200.0, 800.0, 630.0], "angle": [-1.5, 0.0, 2.25], "y": [0.001, 7.0, 8.5]})


@pytest.mark.parametrize(
    "rows",
    [
        ["speed,angle,y", "1200,-1.5,1e-3", "800,0,7", "630,2.25,8.5"],
        ["Run 4, wind tunnel", "", "speed;angle;y;", "1.200;-1,5;0,001;", ";;;", "800;0;7;", "630;2,25;8,5;"],
        [
            "Rows,3",
            "speed,angle,y",
            "m/s,deg,dB",
            '"1,200",-1.5,.001',
            "800,0,7",
            "630,2.25,8.5",
            "Total,1,2",
        ],
        [",speed,angle,y", "0,1200,-1.5,0.001", "1,800,0,7", "2,630,2.25,8.5"],
        ["speed angle  y", "1200  -1.5 0.001", " 800   0   7", " 630   2.25 8.5"],
    ],
)
def test_spellings_of_one_table(rows, tmp_path):
    assert_same(read_numeric_table(save(tmp_path, rows)), TABLE)


def test_a_workbook(tmp_path):
    TABLE.to_excel(tmp_path / "table.xlsx", index=False, startrow=2, startcol=1, engine="openpyxl")
    assert_same(read_numeric_table(tmp_path / "table.xlsx"), TABLE)


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        (["x,y", "1,2", "", "3,", "5,6"], "line 4: column 'y' holds no number"),
        (["x,y", "a,b", "1,2", "c,d", "5,6"], "line 4: column 'x' is 'c'"),
        (["x,y", "1,2", "3,4,5", "6,7"], "line 3: .*more cells"),
        (["x,x,y", "1,2,3"], "line 1: two columns are named 'x'"),
        (["x,,y", "1,2,3", "4,7,6"], "line 1: column 2 has no name"),
        (["1,2", "3,4"], "line 1: there is no header"),
    ],
)
def test_bad_tables(rows, says, tmp_path):
    with pytest.raises(InputError, match=says):
        read_numeric_table(save(tmp_path, rows))


def test_dates_and_text_are_handed_over_as_they_are(tmp_path):
    table = read_numeric_table(save(tmp_path, ["day,kind,y", "2023-01-02,red,2", "2023-01-03,,4.5"]))
    assert table.fillna("").to_dict("list") == {
        "day": ["2023-01-02", "2023-01-03"],
        "kind": ["red", ""],
        "y": [2, 4.5],
    }


@pytest.mark.parametrize("header", ["size,2019,y", "2018,2019,2020", "0,1,y"])
def test_a_column_may_be_named_by_a_number(header, tmp_path):
    table = read_numeric_table(save(tmp_path, [header, "1,2,3", "4,5,6.5", "7,8,9"]))
    assert (list(table), len(table)) == (header.split(","), 3)


def test_a_column_that_is_left_out_may_hold_anything(tmp_path):
    path = save(tmp_path, ["x,ID,y", "1,7,2", "3,8,4", "5,?,6", "7,,8"])
    assert read_numeric_table(path, leave_out=["id"])["ID"].fillna("").tolist() == ["7", "8", "?", ""]
