"""The README's and the docs' examples run as written."""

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


def test_the_recipes_for_a_schedule_and_an_optimizer(spawn):
    shutil.copytree(ROOT / "gansignal", "gansignal", ignore=shutil.ignore_patterns("__pycache__"))
    for name, recipe in zip(("schedules", "optimizers"), examples("py"), strict=True):
        with Path(f"gansignal/{name}.py").open("a") as module:
            module.write(recipe)
    process = spawn(
        "-m", "gansignal.vote", "--schedule", "linear", "--optimizer", "momentum", "--end", "2023-01-31"
    )
    printed, errors = process.communicate()
    assert "linear schedule" in printed, errors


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
