"""What the four commands share: flags made from the settings, --config, and how errors end."""

import atexit
import contextlib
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

from cyclopts import App, CycloptsError, Parameter

from gansignal.errors import InputError
from gansignal.schedules import SCHEDULES
from gansignal.settings.config_file import read_config
from gansignal.settings.declaration import described, setting, takes_several
from gansignal.settings.group import Group, declared_fields, title_of
from gansignal.settings.reading import checked
from gansignal.version import __version__

BAD_INPUT, INTERRUPTED = 2, 130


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

    @classmethod
    def with_report(cls, parts: Sequence[Any], folder: Path) -> "Answer":
        return cls(
            [*parts, f"\nReport: {folder / 'report.html'}"], (folder / "summary.json").read_text("utf-8")
        )


Action = Callable[[ChainMap[str, Any]], Answer]


def run(
    name: str,
    action: Action,
    groups: Sequence[type[Group]],
    words: Sequence[str] | None,
    positional: str = "",
) -> None:
    """Call `action` with the values given for the settings of `groups`: the flags', then the file's."""
    if words is None:
        _own_the_process()
    known = {key: declared for group in groups for key, declared in declared_fields(group).items()}
    try:
        given = _parse(name, action, groups, known, words, positional)
        if given is None:
            return
        values = read_config(given["config"], known) if "config" in given else {}
        if given.keys() & {"data", "source"}:  # either flag replaces the file's choice of prices
            values = {key: value for key, value in values.items() if key not in ("data", "source")}
        chosen = ChainMap({key: checked(known[key], value) for key, value in given.items()}, values)
        if Printing.among(chosen).json:
            with contextlib.redirect_stdout(sys.stderr):  # whatever a user's strategy prints, too
                summary = action(chosen).summary
            print(json.dumps(json.loads(summary), indent=2))  # in ASCII, which any console can carry
        else:
            from gansignal.reporting.terminal import show

            show(*action(chosen).parts)
    except (InputError, CycloptsError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt as interrupt:
        sys.stdout.flush()
        print(f"Stopped. {interrupt}".strip(), file=sys.stderr, flush=True)
        deadline = threading.Timer(0.3, os._exit, [INTERRUPTED])  # a thread that is compiling hears nothing
        deadline.daemon = True
        deadline.start()
        sys.exit(INTERRUPTED)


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
        _parameter(declared, title_of(key, *groups), key == positional) for key, declared in known.items()
    ]
    command.__signature__ = inspect.Signature(sorted(parameters, key=lambda own: own.kind))  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app = App(name=f"gansignal {name}", help=action.__doc__, version=__version__, help_format="plaintext")
    app.default(command)
    chosen, bound, _ = app.parse_args(words, exit_on_error=False, print_error=False)
    if chosen is command:
        return dict(bound.arguments)
    chosen(*bound.args, **bound.kwargs)
    return None


def _parameter(declared: Field[Any], title: str, positional: bool) -> inspect.Parameter:
    several = takes_several(declared) or declared.name == "vary"
    kind = bool if declared.type is bool else list[str] if several else str
    style = Parameter(
        help=described(declared),
        group=title,
        show_default=False,
        consume_multiple=several or None,
        negative_iterable=(),
    )
    place = inspect.Parameter.POSITIONAL_OR_KEYWORD if positional else inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(declared.name, place, default=None, annotation=Annotated[kind, style])
