import json
import subprocess
import sys
from pathlib import Path

import pytest

import gansignal.backtest
import gansignal.fit
import gansignal.sweep
import gansignal.vote

ROOT = Path(__file__).parent.parent


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Commands:
    """The commands, in this process."""

    def __init__(self, capsys):
        self.capsys = capsys

    def run(self, name, *words):
        self.capsys.readouterr()
        getattr(gansignal, name).main([str(word) for word in words])
        return self.capsys.readouterr().out

    def json(self, name, *words):
        return json.loads(self.run(name, *words, "--json"), parse_constant=pytest.fail)

    def refusal(self, name, *words):
        with pytest.raises(SystemExit) as stopped:
            self.run(name, *words)
        message = self.capsys.readouterr().err
        assert stopped.value.code == 2
        assert message.startswith("Error: ")
        assert message.count("\n") == 1
        return message


@pytest.fixture
def commands(capsys):
    return Commands(capsys)


@pytest.fixture
def spawn():
    """Starts Python processes, and ends those that outlive the test."""
    started = []

    def start(*words, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        started.append(subprocess.Popen([sys.executable, *map(str, words)], **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
