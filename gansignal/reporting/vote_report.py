"""The next vote, for the terminal and for a scheduled job."""

import math

from gansignal.reporting import context, files, formats, repeating
from gansignal.study.next_vote import NextVote


def summary(vote: NextVote) -> str:
    facts = dict(vars(vote))
    market, settings = facts.pop("market"), facts.pop("settings")
    return files.summary_json("vote", repeating.repeatable(settings), data=market.describe(), **facts)


def terminal(vote: NextVote) -> list[str]:
    market, settings = vote.market, vote.settings
    time = vote.time.strftime(formats.time_pattern(market.times))
    side = "long" if vote.vote > 0 else "short"
    facts = {
        "Latest finished bar": time,
        "Vote for the next bar": f"{vote.vote:+d}, {side}" if vote.vote else "0, none",
        "Generator's output": formats.ratio(vote.generator),
        "Discriminator": "n/a" if math.isnan(vote.generator) else "agrees" if vote.agrees else "vetoes",
        "Position by the rules": f"{vote.position} {abs(vote.units):,} units"
        if vote.units
        else vote.position,
        "Seeds that vote the same": f"{vote.seeds_agreeing} of {vote.seeds}",
    }
    lines = [f"{context.headline(market)}, {settings.schedule} schedule", *context.price_notes(market), ""]
    lines += [f"  {label:<26}{value}" for label, value in facts.items()]
    if vote.stale:
        cure = (
            "Add --refresh."
            if market.prices.source == "yahoo"
            else "Use newer prices: --data, or --source yahoo."
        )
        lines += ["", f"The prices are stale: they end at {time}, so the next bar is already over. {cure}"]
    return [*lines, *vote.notes]
