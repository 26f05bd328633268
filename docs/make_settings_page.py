"""Writes docs/settings.md from the declarations: python docs/make_settings_page.py"""

from pathlib import Path

from gansignal.settings import FitSettings, Settings, SweepSettings
from gansignal.settings.declaration import described
from gansignal.settings.group import declared_fields, title_of
from gansignal.settings.vote import VoteSettings

INTRODUCTION = """\
# Settings

<!-- Made by docs/make_settings_page.py. Edit the declarations in gansignal/settings/ instead. -->

A setting has one name in three places: the flag `--min-lr`, the key `min_lr` in a `--config` TOML file, and
the argument of `gansignal.Settings(min_lr=...)`. Flags override the file, and paths in either are taken from
the working folder, unless the file says `paths_from = "this file"`. A switch is turned off as `--no-repair`.
Any setting but those of the prices, `account` and `strategy` can be a sweep's axis. `fit` takes the
learning-rate settings and its own.
"""


def page() -> str:
    sections: dict[str, list[str]] = {}
    shared = declared_fields(Settings)
    for group in (Settings, SweepSettings, VoteSettings, FitSettings):
        for name, declared in declared_fields(group).items():
            if group is Settings or declared is not shared.get(name):
                title = title_of(name, group) if group is Settings else group.title
                sections.setdefault(title, []).append(f"| `{name}` | {described(declared)} |\n")
    tables = (
        f"\n## {title}\n\n| Setting | Meaning |\n|---|---|\n{''.join(rows)}"
        for title, rows in sections.items()
    )
    return INTRODUCTION + "".join(tables)


if __name__ == "__main__":
    Path(__file__).with_name("settings.md").write_text(page(), "utf-8")
