"""All of a sweep's trials on one period: their scores, their ranking, and the verdict on any of them."""

import dataclasses
from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd

from gansignal.parallel import Stages
from gansignal.study.evidence import forecast_figures, verdict_on
from gansignal.study.sweeping.grid import Grid
from gansignal.study.sweeping.lineup import Lineup
from gansignal.study.sweeping.measured import Measured
from gansignal.study.sweeping.periods import Period
from gansignal.study.sweeping.ranking import differences_from_best, earned, ranked, summarize
from gansignal.study.sweeping.scenarios import choice_axes
from gansignal.study.sweeping.scores import Scorer, Scores
from gansignal.verdict.judgement import Verdict


def figure_name(name: str, grid: Grid) -> str:
    """Its column's. The swap that a run earned gives way to the setting `swap`, where that is varied."""
    return f"{name}_earned" if name in grid.axes else name


@dataclasses.dataclass(frozen=True)
class Comparison:
    grid: Grid
    scorer: Scorer
    lineup: Lineup
    scores: Scores
    ranking: pd.DataFrame  # a row for each trial, under its number in the grid; scenario by scenario

    @classmethod
    def of(
        cls,
        grid: Grid,
        scorer: Scorer,
        lineup: Lineup,
        scores: Scores,
        rank_by: str,
        scenarios: list[np.ndarray],
    ) -> Self:
        ranking = ranked(summarize(scores, scorer.period), rank_by, scenarios)
        return cls(grid, scorer, lineup, scores, ranking.join(differences_from_best(ranking, scores)))

    @property
    def period(self) -> Period:
        return self.scorer.period

    def forecast_figures(self) -> pd.DataFrame:
        """By trial, if any signal forecasts."""
        return forecast_figures(self.measured(np.arange(len(self.grid)), 0))

    def measured(self, trials: np.ndarray, tried_elsewhere: int) -> Measured:
        grid, scores, axes = self.grid, self.scores, choice_axes(self.grid)
        some = slice(None) if len(trials) == len(grid) else trials  # all of them take no copy
        voters, signal_of = np.unique(self.lineup.voter_of[trials], return_inverse=True)
        rows = self.ranking[["rank", "seed_place"]].loc[trials]
        return Measured(
            markets=self.period.markets,
            edges=self.period.span_edges,
            terms=self.lineup.terms_by_market(rows["rank"].idxmin()),
            runs={name: values[:, some] for name, values in scores.measures.items()},
            votes={name: values[:, voters] for name, values in scores.vote_measures.items()},
            signals=[self.lineup.voters[voter].signal for voter in voters],
            signal_labels=[self.lineup.voters[voter].name for voter in voters],
            signal_of=signal_of,
            labels=grid.labels(trials, axes),
            axes={name: (grid.written[name], grid.places(name)[trials]) for name in axes},
            status=scores.by_market["status"][:, some],
            trades=scores.runs["trades"][some],
            return_pct=scores.runs["return_pct"][some],
            market_return_pct=scores.by_market["return_pct"][:, trials, rows["seed_place"]],
            best=int(rows["rank"].argmin()),
            is_strategy=self.scorer.appraiser.strategy is not None,
            tried_elsewhere=tried_elsewhere,
        )

    def verdict(self, trials: np.ndarray, tried_elsewhere: int, stages: Stages) -> Verdict:
        def replay(places: Sequence[int], delays: Sequence[int], seed_count: int) -> np.ndarray:
            return self.scorer.replay(
                self.lineup, trials[list(places)].tolist(), delays, seed_count, stages("Delaying the votes")
            )

        return verdict_on(self.measured(trials, tried_elsewhere), replay)

    def runs(self) -> pd.DataFrame:
        """A row for each run. Its cell is empty where a setting or a figure does not apply."""
        grid, runs = self.grid, self.scores.runs
        trials, places = np.nonzero(self.scores.counted)
        table = grid.table().loc[trials].reset_index(drop=True)
        if grid.seeded.any():
            table["seed"] = self.seeds_at(trials, places)
        table["status"] = status = runs["status"][trials, places]
        for name, values in runs.items():
            if values.ndim == 2 and name not in ("status", "ruin_bar"):
                table[figure_name(name, grid)] = earned(values[trials, places], status)
        table["units"] = table["units"].convert_dtypes()  # whole, unless the market trades in fractions
        if "deaf_discriminator" in table:
            table["deaf_discriminator"] = table["deaf_discriminator"].where(grid.seeded[trials])
        return table

    def seeds_at(
        self, trials: np.ndarray, places: np.ndarray
    ) -> np.ndarray | pd.api.extensions.ExtensionArray:
        seeds, seeded = np.array(self.grid.seeds)[places], self.grid.seeded[trials]
        return seeds if seeded.all() else pd.arrays.IntegerArray(seeds, ~seeded)

    def by_market(self) -> pd.DataFrame:
        """The run that stands for each trial, in each market. It is under the trials' numbers, as ranked."""
        trials, places = self.ranking.index.to_numpy(), self.ranking["seed_place"].to_numpy()
        figures = {
            name: values[:, trials, places].T.ravel() for name, values in self.scores.by_market.items()
        }
        status, markets = figures.pop("status"), self.period.markets
        table = pd.DataFrame(
            {"symbol": np.tile([market.prices.name for market in markets], len(trials)), "status": status}
            | {name: earned(values, status) for name, values in figures.items()}
        )
        return table.set_axis(np.repeat(trials, len(markets)))
