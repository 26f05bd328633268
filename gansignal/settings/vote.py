"""What `vote` keeps and writes."""

from dataclasses import dataclass

from gansignal.settings.declaration import setting
from gansignal.settings.group import Group


@dataclass(frozen=True, kw_only=True)
class VoteSettings(Group):
    title = "Vote"

    log: str | None = setting(None, "A CSV file that keeps each bar's vote and order, as a forward record.")
    grace: float | None = setting(
        None,
        "Minutes after a bar's close in which its row is in time; a quarter of a bar, up to 60, by default.",
        above=0,
        most=100_000,
    )
    out: str | None = setting(None, "The folder for the Expert Advisor's file of votes; none by default.")
