import os
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gansignal import InputError, Settings, load_prices, next_vote, run_backtest, write_report
from tests.advisor.mock import FOLDER, HERE, SOURCE, Terminal, compile_terminal, lots_at_closes
from tests.made_up import ROOT, random_bars
from tests.study.daily_job import at, on_server

BARS = random_bars(1310, start="2018-01-01").round(3)
VOTES = pd.Series(np.random.default_rng(0).choice([-90, -60, 0, 0, 30, 60, 90], len(BARS)), BARS.index)
FILE = FOLDER / "votes_EURJPY_D1.csv"
MAGIC = 581581
STOPS = {"stop_pips": 60, "target_pips": 90}


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    if not (shutil.which("g++") or os.environ.get("REQUIRE_GXX")):
        pytest.skip("g++ is not installed")
    return compile_terminal(tmp_path_factory.mktemp("terminal"))


@pytest.fixture
def terminal(program):
    started = []
    yield lambda **options: started.append(Terminal(program, **options)) or started[-1]
    for running in started:
        running.close()


def backtest(bars=BARS, **changes):
    """It leaves its file where the advisor looks. The mock's spread does not widen at midnight."""
    usual = {"symbol": "EURJPY", "cash": 1e7, "open_threshold": 70, "rollover_spread": False}
    result = run_backtest(bars, Settings(**usual | changes), signal=VOTES[: len(bars)])
    with at(on_server("2030-01-01")):
        next_vote(bars, result.settings, out=FOLDER)
    return result


def assert_holds(running, result):
    held = running.events("held")["lots"].to_numpy()
    np.testing.assert_allclose(held, lots_at_closes(result), atol=1e-9)
    entries = running.events("deal").query("cause == 'advisor' and enters")
    assert not entries["time"].dt.normalize().duplicated().any()
    assert set(np.sign(held)) == {-1, 0, 1}


def write_votes(*rows, heading="gansignal votes,1,EURJPY,D1"):
    FOLDER.mkdir(exist_ok=True)
    FILE.write_text("\r\n".join([heading, "time,vote,units,stop,target,since", *rows, "end", ""]), newline="")


LONG = "2023.01.02 00:00,90,50000,99,102,2023.01.02 00:00"
SHORT = "2023.01.03 00:00,-90,-50000,101,98,2023.01.03 00:00"


def ticks(running, day, count=5, hour=9, bid=100, seconds=20, spread=0.01):
    for tick in range(count):
        running.tick(pd.Timestamp(2023, 1, day, hour) + pd.Timedelta(seconds=seconds * tick), bid, spread)
    return running


def on_tuesday(running, **options):
    return ticks(ticks(running, 2), 3, **options)


@pytest.mark.parametrize(
    ("changes", "options"),
    [({}, {"tester": 1}), (STOPS, {"shut_at_midnight": 1}), (STOPS | {"lots": 0.3}, {"hedging": 0})],
)
def test_it_holds_the_backtests_position_on_every_bar_of_five_years(terminal, changes, options):
    result, running = backtest(**changes), terminal(**options)
    running.play(BARS, restarts=0 if "tester" in options else 0.01)
    assert_holds(running, result)
    assert (10018 in running.events("sent")["code"].to_numpy()) == ("shut_at_midnight" in options)


def test_a_shorts_levels_are_met_by_the_ask(terminal):
    bars = BARS[:300].join((BARS + 0.0505).rename(columns=lambda name: f"ask_{name.lower()}"))
    result, running = backtest(bars, **STOPS), terminal()
    running.play(bars, spread=0.0505)
    assert_holds(running, result)
    assert not lots_at_closes(result).equals(lots_at_closes(backtest(BARS[:300], **STOPS)))


def test_it_moves_a_strategys_stop(terminal):
    Path("trailing.py").write_text(
        "from gansignal import VoteStrategy\n"
        "class Trailing(VoteStrategy):\n"
        "    def next(self):\n"
        "        super().next()\n"
        "        for trade in self.trades:\n"
        "            trade.sl = round(self.data.Close[-1] - self.side * 0.7, 3) + 0.0001 * -self.side\n"
    )
    result, running = backtest(BARS[:200], strategy="trailing.py"), terminal()
    running.play(BARS[:200])
    assert_holds(running, result)
    assert running.events("said")["text"].str.startswith("Move the stop").sum() > 10


def test_a_backtest_writes_the_same_file_but_for_its_last_bar():
    folder = write_report(backtest(BARS[:60], **STOPS), "out")
    *rows, _, end = FILE.read_bytes().splitlines(keepends=True)
    assert (folder / FILE.name).read_bytes() == b"".join([*rows, end])


def test_another_file_of_that_name_is_not_replaced():
    FOLDER.mkdir()
    FILE.write_text("mine")
    with pytest.raises(InputError, match="must not be replaced"):
        backtest(BARS[:60])


@pytest.mark.parametrize(
    ("harm", "said"),
    [
        (lambda: FILE.unlink(), "cannot be opened"),
        (lambda: FILE.write_bytes(FILE.read_bytes()[:-5]), "is not whole"),
        (lambda: FILE.write_bytes(FILE.read_bytes()[:-30]), "is not whole"),
        (lambda: write_votes(LONG, SHORT, heading="gansignal votes,1,USDJPY,D1"), "USDJPY"),
        (lambda: write_votes(LONG, SHORT, heading="gansignal votes,1,EURJPY,H4"), "H4"),
        (lambda: write_votes(LONG, SHORT, heading="gansignal votes,2,EURJPY,D1"), "votes,2"),
        (lambda: write_votes(LONG), "no row for the bar of 2023.01.03"),
    ],
)
def test_without_a_sound_row_it_does_nothing_says_so_and_looks_again(terminal, harm, said):
    write_votes(LONG)
    running = on_tuesday(terminal())
    assert running.lots == 0.5
    write_votes(LONG, SHORT)
    harm()
    assert ticks(running, 4).lots == 0.5
    assert running.events("said")["text"].str.contains(said).sum() == 1
    write_votes(LONG, SHORT)
    assert ticks(running, 4, hour=10).lots == -0.5


def test_it_never_reads_the_unfinished_bars_row(terminal):
    write_votes(SHORT)
    assert on_tuesday(terminal()).events("sent").empty


@pytest.mark.parametrize("ending", ["stop", "hand"])
def test_a_trade_that_has_ended_is_not_entered_again_even_after_a_restart(terminal, ending):
    write_votes(LONG, LONG.replace("01.02", "01.03", 1))
    running = on_tuesday(terminal(hedging=0))
    if ending == "stop":
        ticks(running, 3, hour=10, bid=98.9)
    else:
        running.trade_for_another("EURJPY", 0, -0.5)
    running.restart()
    assert ticks(ticks(running, 3, hour=11), 4).lots == 0
    assert len(running.events("sent")) == 1


@pytest.mark.parametrize("options", [{"fill_seconds": 600}, {"fill_seconds": 120, "timeout": 1}])
def test_an_order_that_fills_late_is_not_sent_twice(terminal, options):
    write_votes(LONG)
    running = on_tuesday(terminal(**options), count=1)
    running.restart()
    assert (ticks(running, 3, count=60).lots, len(running.events("sent"))) == (0.5, 1)


def test_a_second_position_of_its_own_is_closed(terminal):
    write_votes(LONG)
    running = on_tuesday(terminal())
    running.trade_for_another("EURJPY", MAGIC, 0.5)
    assert ticks(running, 3, hour=10).lots == 0.5


def test_it_does_not_join_a_trade_whose_stop_this_bar_has_met(terminal):
    running = on_tuesday(terminal(), bid=98.9)
    write_votes(LONG)
    assert ticks(running, 3, hour=10).events("sent").empty


def test_a_trade_that_only_the_backtest_left_gives_way_to_the_next(terminal):
    write_votes(LONG, "2023.01.03 00:00,90,30000,99,102,2023.01.03 00:00")
    assert ticks(on_tuesday(terminal()), 4).lots == 0.3


def test_it_reverses_only_when_the_close_is_complete(terminal):
    write_votes(LONG, SHORT)
    running = ticks(on_tuesday(terminal(partial_closes=1)), 4, count=10)
    assert running.events("deal")["enters"].tolist() == [1, 0, 0, 0, 0, 0, 1]
    assert running.lots == -0.5


def test_on_a_hedging_account_it_leaves_other_positions_alone(terminal):
    result, running = backtest(BARS[:100], **STOPS), terminal()
    for symbol, magic, lots in [("EURJPY", 7, 1), ("EURJPY", 0, -2), ("GBPUSD", MAGIC, 3)]:
        running.trade_for_another(symbol, magic, lots)
    running.play(BARS[:100])
    assert_holds(running, result)
    deals = running.events("deal").query("cause != 'other'")
    assert (deals["owner"] == MAGIC).all()
    assert deals["lots"].abs().max() < 2


@pytest.mark.parametrize("joins_later", [False, True])
def test_on_a_netting_account_it_waits_while_another_holds_the_symbol(terminal, joins_later):
    write_votes(LONG, SHORT)
    running = on_tuesday(terminal(hedging=0)) if joins_later else ticks(terminal(hedging=0), 2)
    running.trade_for_another("EURJPY", 7, 1)
    ticks(ticks(running, 3, hour=12), 4)
    assert len(running.events("sent")) == joins_later
    assert "another program" in running.events("said")["text"].iloc[-1]


@pytest.mark.parametrize(
    ("options", "lots"),
    [
        ({"real": 1}, 0),
        ({"real": 1, "AllowRealAccount": 1}, 0.5),
        ({"real": 1, "tester": 1}, 0.5),
        ({"synchronized": 0}, 0),
        ({"MagicNumber": 0}, 0),
        ({"FixedLots": 0.079}, 0.07),
        ({"FixedLots": 0.001}, 0),
        ({"MaxSpreadPoints": 9}, 0),
        ({"MaxSpreadPoints": 10}, 0.5),
        ({"symbol": "EURJPY.m"}, 0.5),
        ({"four_hours": 1}, 0),
    ],
)
def test_its_inputs_and_guards(terminal, options, lots):
    write_votes(LONG)
    assert on_tuesday(terminal(**options)).events("deal")["lots"].sum() == lots


def test_the_live_loop_needs_only_the_advisor_and_vote(terminal):
    bars, running = BARS[:70], terminal(BarsToWrite=60)
    exported = FOLDER / "bars/EURJPY_D1.csv"
    settings = {"signal": "momentum", "lots": 0.1, "start": bars.index[60], "rollover_spread": False, **STOPS}
    running.play(bars[:61])
    for day in range(61, 70):
        closed = bars.index[day - 1] + pd.Timedelta(days=1, seconds=10)  # on Saturday, no tick says so
        running.timer(closed)
        running.sync()
        assert np.array_equal(load_prices(exported), bars[day - 60 : day])
        with at(on_server(closed)):
            answer = next_vote(settings=Settings(data=exported, **settings), log="forward.csv", out=FOLDER)
        running.play(bars[day : day + 1])
    assert (answer.record.rows, answer.record.late_rows) == (9, 0)
    expected = lots_at_closes(run_backtest(bars, Settings(symbol="EURJPY", **settings)))
    assert np.array_equal(running.events("held")["lots"][60:], expected)
    assert expected.any()


def test_a_full_disk_leaves_the_written_bars_whole(terminal):
    running = terminal()
    for day, full in [(5, 0), (6, 1)]:
        running.set(disk_full=full)
        running.play(BARS[:5] if day == 5 else BARS[5:6])
        running.timer(BARS.index[day] + pd.Timedelta(seconds=10))
    assert "Cannot write" in running.events("said")["text"].iloc[-1]
    assert len(load_prices(FOLDER / "bars/EURJPY_D1.csv")) == 5


def test_offline_it_does_not_take_a_broken_off_bar_for_a_closed_one(terminal):
    running = on_tuesday(terminal(offline=1))
    running.timer("2023-01-04 00:01")
    running.sync()
    assert not (FOLDER / "bars").exists()


def test_the_source_uses_only_what_mql5_has():
    """g++ allows much that MetaEditor does not, so every name must be the advisor's or in mql5.h."""
    code = re.sub(r'"(?:\\.|[^"\\])*"|//.*|#property.*', "", SOURCE.read_text("ascii"))
    words = r"\b[A-Za-z_]\w*"
    keywords = {"input", "define", "struct", "const", "void", "bool", "int", "long", "double"}
    keywords |= {"true", "false", "if", "else", "for", "return", "break", "continue"}
    types = r"#define|struct|void|bool|int|u?long|double|string|datetime|Row|Mql\w+|ENUM_\w+"
    declared = set(re.findall(rf"(?:{types}) +&?(\w+)", code))
    reference = set(re.findall(words, re.sub(r"//.*", "", (HERE / "mql5.h").read_text())))
    reference -= {"std", "vector", "Array", "items", "at", "using", "template", "unsigned", "extern"}
    assert set(re.findall(words, code)) - keywords - declared - reference == set()
    assert not re.search(r"->|::|\*\s*\w+\s*[;=]\s*new", code)


def test_the_manual_names_every_input():
    inputs = re.findall(r"^input \w+ +(\w+)", SOURCE.read_text(), re.MULTILINE)
    page = (ROOT / "docs/metatrader.md").read_text()
    assert inputs
    assert [name for name in inputs if f"`{name}`" not in page] == []
