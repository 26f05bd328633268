"""What the four commands share: flags made from the settings, --config, and how errors end."""

import atexit
import contextlib
import datetime
import functools
import gc
import inspect
import io
import json
import os
import sys
import threading
from collections import ChainMap
from collections.abc import Callable, Sequence
from dataclasses import Field, dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import cyclopts
from cyclopts import App, CycloptsError, Parameter

from gansignal.errors import InputError
from gansignal.schedules import SCHEDULES
from gansignal.settings.config_file import read_config
from gansignal.settings.declaration import described, kind_of, setting, takes_one_or_several, takes_several
from gansignal.settings.group import Group, declared_fields, title_of
from gansignal.settings.reading import checked
from gansignal.version import __version__

BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141
MOST_NEEDED = (
    *("file", "target", "vary", "seeds", "log", "schedule", "signal", "data", "symbol", "start", "end"),
    *("account", "cash", "spread_pips", "stop_pips", "inputs", "optimizer", "out"),
)
_METAVARS = {int: "NUMBER", float: "NUMBER", datetime.date: "DATE"}


@dataclass(frozen=True, kw_only=True)
class Printing(Group):
    title = "Files"

    config: str | None = setting(None, "A TOML file of settings. Flags override it.")
    json: bool = setting(False, "Print the summary as JSON, and nothing else, on standard output.")


@dataclass(frozen=True, kw_only=True)
class Output(Printing):
    out: str | None = setting(None, "The folder for the report and its files; one under reports/ by default.")


@dataclass(frozen=True, kw_only=True)
class Schedules(Group):
    """Takes the place of the single schedule, in the commands that compare several."""

    schedule: tuple[str, ...] = setting(
        (), "The schedules to compare; all by default.", choices=(*SCHEDULES, "all")
    )


class Answer(NamedTuple):
    """What a command has to print: sentences and tables, or else JSON."""

    parts: Sequence[Any]
    summary: str
    status: int = 0  # with which the process ends, after printing

    @classmethod
    def with_report(cls, parts: Sequence[Any], folder: Path, status: int = 0) -> "Answer":
        summary = (folder / "summary.json").read_text("utf-8")
        return cls([*parts, f"Report: {folder / 'report.html'}"], summary, status)


Action = Callable[[ChainMap[str, Any]], Answer]


def run(
    name: str,
    action: Action,
    groups: Sequence[type[Group]],
    words: Sequence[str] | None,
    positional: str = "",
    tolerated: Sequence[type[Group]] = (),
) -> None:
    """Call `action` with the values given for the settings of `groups`: the flags', then the file's.

    The file may be another command's, so it is read by the `tolerated` groups too, and by those first.
    """
    if words is None:
        _own_the_process()
    known = _fields_of(groups)
    try:
        flags = _parse(name, action, groups, known, words, positional)
        if flags is None:
            return
        flags = {key: checked(known[key], value) for key, value in flags.items()}
        saved = read_config(flags["config"], known | _fields_of(tolerated)) if "config" in flags else {}
        if flags.keys() & {"data", "source"}:  # either flag replaces the file's choice of prices
            saved = {key: value for key, value in saved.items() if key not in ("data", "source")}
        if status := _answer(action, ChainMap(flags, saved)):
            sys.exit(status)
    except (InputError, CycloptsError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except MemoryError:
        print("Error: Memory ran out. Use fewer bars, markets or seeds.", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush complains
        sys.exit(PIPE_CLOSED)
    except KeyboardInterrupt as interrupt:
        sys.stdout.flush()
        print(f"Stopped. {interrupt}".strip(), file=sys.stderr, flush=True)
        deadline = threading.Timer(0.3, os._exit, [INTERRUPTED])  # a thread that is compiling hears nothing
        deadline.daemon = True
        deadline.start()
        sys.exit(INTERRUPTED)


def _fields_of(groups: Sequence[type[Group]]) -> dict[str, Field[Any]]:
    return {key: declared for group in groups for key, declared in declared_fields(group).items()}


def _answer(action: Action, values: ChainMap[str, Any]) -> int:
    """Print the action's answer, and return its status."""
    if Printing.among(values).json:
        with contextlib.redirect_stdout(sys.stderr):  # whatever a user's code prints, too
            answer = action(values)
        print(json.dumps(json.loads(answer.summary), indent=2))  # in ASCII, which any console can carry
    else:
        from gansignal.reporting.terminal import show

        answer = action(values)
        show(*answer.parts)
    sys.stdout.flush()
    return answer.status


def _own_the_process() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a console's code page may lack a letter of a file's name
    # Collecting garbage among the libraries' objects, as they load and at exit, is a third of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _parse(
    name: str,
    action: Action,
    groups: Sequence[type[Group]],
    known: dict[str, Field[Any]],
    words: Sequence[str] | None,
    positional: str,
) -> dict[str, Any] | None:
    """The flags that were given, as text; None once --help or --version is answered."""

    def command(*arguments: Any, **flags: Any) -> None:
        pass

    parameters = [
        _parameter(
            known[key], "Most needed" if key in MOST_NEEDED else title_of(key, *groups), key == positional
        )
        for key in dict.fromkeys([*filter(known.__contains__, MOST_NEEDED), *known])
    ]
    command.__signature__ = inspect.Signature(sorted(parameters, key=lambda parameter: parameter.kind))  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app = App(name=f"gansignal {name}", help=action.__doc__, version=__version__, help_format="plaintext")
    app.default(command)
    chosen, bound, _ = app.parse_args(words, exit_on_error=False, print_error=False)
    if chosen is command:
        return dict(bound.arguments)
    chosen(*bound.args, **bound.kwargs)
    return None


@functools.cache
def _section(title: str) -> cyclopts.Group:
    """Sections of --help come in the order of their first settings."""
    return cyclopts.Group.create_ordered(title)


def _parameter(declared: Field[Any], title: str, positional: bool) -> inspect.Parameter:
    several = takes_several(declared) or takes_one_or_several(declared) or declared.name == "vary"
    kind = bool if declared.type is bool else list[str] if several else str
    style = Parameter(
        help=described(declared, with_range=False),
        metavar=_METAVARS.get(kind_of(declared), "TEXT") + "..." * several,
        group=_section(title),
        show_default=False,
        consume_multiple=several or None,
        negative_iterable=(),
    )
    place = inspect.Parameter.POSITIONAL_OR_KEYWORD if positional else inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(declared.name, place, default=None, annotation=Annotated[kind, style])
