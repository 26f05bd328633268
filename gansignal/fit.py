"""python -m gansignal.fit"""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gansignal import api, commandline
from gansignal.commandline import Answer, Output
from gansignal.errors import InputError
from gansignal.settings import FitSettings
from gansignal.settings.declaration import setting
from gansignal.settings.group import Group


@dataclass(frozen=True, kw_only=True)
class TableFile(Group):
    title = "Files"

    file: str | None = setting(None, "A table of numbers with a header (CSV, text or xlsx).")


def fit(values: ChainMap[str, Any]) -> Answer:
    """Compare optimizers on a regression network for any table of numbers."""
    settings, output = FitSettings.among(values), Output.among(values)
    if "file" not in values:
        raise InputError("No table is given. Name one: gansignal fit FILE --target COLUMN.")

    from gansignal.reporting import files, fit_report

    files.require_free(output.out, "fit")
    result = api.run_fit(values["file"], settings)
    status = commandline.BAD_INPUT if result.all_diverged else 0
    return Answer.with_report(fit_report.terminal(result), api.write_report(result, output.out), status)


def main(words: Sequence[str] | None = None) -> None:
    commandline.run("fit", fit, [TableFile, FitSettings, Output], words, positional="file")


if __name__ == "__main__":
    main()
