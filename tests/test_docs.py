"""The README's and the docs' examples run as written."""

import json
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from gansignal.optimizers import OPTIMIZERS
from tests.made_up import ROOT, random_bars

PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}


def examples(language):
    return [
        block for text in PAGES.values() for block in re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)
    ]


@pytest.fixture
def users_files():
    shutil.copytree(ROOT / "strategies", "strategies")
    bars = random_bars(300, start="2022-06-01")
    bars.to_csv("EURJPY.csv")
    bars.rename(columns={"Close": "y"}).to_csv("table.csv", index=False)


@pytest.mark.parametrize("line", "".join(examples("sh")).splitlines())
def test_a_command(line, commands, users_files):
    _, _, module, *words = shlex.split(line, comments=True)
    assert commands.run(module.removeprefix("gansignal."), *words)


@pytest.mark.filterwarnings("ignore:Some trades remain open")
@pytest.mark.parametrize("source", examples("python"), ids=lambda source: source.splitlines()[0])
def test_some_python(source, users_files, capsys):
    exec(source, {"__name__": "example"})
    assert capsys.readouterr().out


def test_the_recipes_for_a_signal_a_schedule_and_an_optimizer(spawn):
    # The copy keeps its times, and so its compiled kernels, until an optimizer changes their source.
    shutil.copytree(ROOT / "gansignal", "gansignal")
    signal, schedule, optimizer = examples("py")
    assert len(signal.splitlines()) <= 20
    Path("gansignal/signals/channel.py").write_text(signal)

    def summary(command, *words):
        printed, errors = spawn(
            "-m", f"gansignal.{command}", *words, "--end=2023-06-30", "--json"
        ).communicate()
        assert printed, errors
        return json.loads(printed)

    (run,) = summary("backtest", "--signal", "channel")["runs"]
    swept = summary("sweep", "--vary", "signal=channel,average", "--no-controls")
    assert run["trades"] > 0
    assert {row["signal"]: row["net_profit"] for row in swept["ranking"]}["channel"] == run["net_profit"]
    assert abs(summary("vote", "--signal", "channel")["vote"]) == 100

    for name, recipe in {"schedules": schedule, "optimizers": optimizer}.items():
        with Path(f"gansignal/{name}.py").open("a") as module:
            module.write(recipe)
    vote = summary("vote", "--schedule", "linear", "--optimizer", "momentum", "--epochs", 2)
    assert (vote["settings"]["schedule"], vote["generator"] > 0) == ("linear", True)


def test_the_settings_page_and_the_default_rates_are_current():
    assert runpy.run_path(str(ROOT / "docs/make_settings_page.py"))["page"]() == PAGES["docs/settings.md"]
    for name, optimizer in OPTIMIZERS.items():
        assert re.search(
            rf"`{name}` \|.*\| {optimizer.gan_lr:g} \| {optimizer.fit_lr:g} \|", PAGES["docs/model.md"]
        )


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", PAGES[page]):
        path = (ROOT / page).parent / target
        assert path.exists()
        if anchor:
            assert f"# {anchor.replace('-', ' ')}\n" in path.read_text("utf-8").lower()
