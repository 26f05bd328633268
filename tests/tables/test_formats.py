import bz2
import gzip
import lzma
import os
import random
import sys
import zipfile
from pathlib import Path

import pytest

from gansignal import load_prices
from gansignal.errors import InputError
from gansignal.tables import archives, cells
from gansignal.tables.numeric_table import read_numeric_table
from tests.markets.samples import assert_same, lines, read, save, sound_bars

BARS = sound_bars()
TEXT = "\n".join(lines(BARS)).encode()


def zipped(path, **members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for suffix, content in members.items():
            archive.writestr(f"inner/bars.{suffix}", content)
        archive.writestr("__MACOSX/._bars.csv", "x")
    return path


@pytest.mark.parametrize("packer", [gzip, bz2, lzma])
def test_packed_files_whatever_their_names(packer, tmp_path):
    (tmp_path / "bars").write_bytes(packer.compress(TEXT))
    assert_same(load_prices(tmp_path / "bars"), BARS)
    (tmp_path / "cut").write_bytes(packer.compress(TEXT)[:-30])
    with pytest.raises(InputError, match="damaged"):
        load_prices(tmp_path / "cut")


def test_a_zip_with_one_table(tmp_path):
    assert_same(load_prices(zipped(tmp_path / "a.zip", csv=TEXT, txt=b"A report")), BARS)
    with pytest.raises(InputError, match="holds 2 files"):
        load_prices(zipped(tmp_path / "a.zip", csv=TEXT, tsv=TEXT))


@pytest.mark.parametrize("form", ["parquet", "feather"])
@pytest.mark.parametrize(
    "frame", [BARS, BARS.reset_index(), BARS.assign(when=BARS.index.date).reset_index(drop=True)]
)
def test_arrow_files(frame, form, tmp_path):
    getattr(frame, f"to_{form}")(path := tmp_path / f"bars.{form}")
    assert_same(load_prices(path), BARS)
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(InputError, match="holds no table"):
        load_prices(path)


def test_what_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "FREELY_UNPACKED", 0)
    monkeypatch.setattr(cells, "MAX_BYTES", 1000)
    BARS.to_parquet(tmp_path / "a.parquet")
    (tmp_path / "a.gz").write_bytes(gzip.compress(bytes(1_000_000)))
    zips = [zipped(tmp_path / name, csv=bytes(1_000_000)) for name in ("a.zip", "a.xlsx")]
    monkeypatch.delattr(zipfile.ZipFile, "open")
    for path in *zips, tmp_path / "a.gz", tmp_path / "a.parquet":
        with pytest.raises(InputError, match="unpacked, is too large"):
            load_prices(path)


def test_a_file_over_the_limit_is_refused_unread(tmp_path, monkeypatch):
    path = save(tmp_path, lines(BARS))
    monkeypatch.setattr(archives, "MAX_BYTES", path.stat().st_size - 1)
    monkeypatch.delattr(Path, "read_bytes")
    with pytest.raises(InputError, match="the limit is"):
        load_prices(path)


@pytest.mark.parametrize("reader", [load_prices, read_numeric_table])
@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("missing.csv", "missing.csv cannot be read"),
        ("~$book.xlsx", "the lock that Excel keeps"),
        ("~nobody-at-all/a.csv", "cannot be read"),
        ("x" * 300 + ".csv", "cannot be read"),
        ("a\0.csv", "cannot be read"),
        ("caf\udce9.csv", r"caf\?.csv cannot be read"),
        (".", "not a file|holds no price files"),
    ],
)
def test_odd_paths(name, says, reader):
    with pytest.raises(InputError, match=says):
        reader(name)


@pytest.mark.parametrize("name", ["noise.csv", "noise.xlsx"])
def test_noise(name, tmp_path):
    (tmp_path / name).write_bytes(random.Random(0).randbytes(5000))
    with pytest.raises(InputError, match=f"{name} holds no table"):
        load_prices(tmp_path / name)


def test_home(tmp_path, monkeypatch):
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path))
    save(tmp_path, lines(BARS))
    assert_same(load_prices("~/prices.csv"), BARS)
    assert len(read_numeric_table(Path("~/prices.csv"))) == len(BARS)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8_can_be_printed(tmp_path):
    prices = read(save(tmp_path, lines(BARS), os.fsdecode(b"caf\xe9.csv")))
    assert (prices.name, prices.symbol, prices.origin.isascii()) == ("caf?.csv", "caf?", True)
