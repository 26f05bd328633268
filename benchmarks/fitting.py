"""Optimizers on the UCI airfoil table, and their speed against scikit-learn on one core:

python -m benchmarks.fitting FILE   (five inputs, and the sound level in a column named y)
"""

import sys
import warnings

from benchmarks.scorecard import Scorecard, fastest, seconds, use_one_core


def main() -> None:
    use_one_core()
    import pandas as pd
    from sklearn.neural_network import MLPRegressor

    from gansignal import FitSettings, run_fit
    from gansignal.optimizers import OPTIMIZERS
    from gansignal.study.fit_table import folds, holdout

    table, card = pd.read_csv(sys.argv[1]), Scorecard()
    small, large = (
        run_fit(table, FitSettings(target="y", seeds=64, **changes)).table[
            ["r2_train_median", "r2_test_median"]
        ]
        for changes in ({}, {"hidden": (64, 64), "epochs": 300})
    )
    print(pd.concat({"5 units": small, "64-64": large}, axis=1).round(3))
    card.at_least("5 units, the worst held-out R²", small["r2_test_median"].min(), 0.6)
    card.at_least("5 units, the best", small["r2_test_median"].max(), 0.72)
    card.at_least("64-64, the best", large["r2_test_median"].max(), 0.94)

    def peer(settings: FitSettings) -> None:
        """It has two of the six optimizers, so each stands for three."""
        for solver in ("sgd", "adam") * (len(OPTIMIZERS) // 2):
            for fold in folds(holdout(len(table), 0), 10):
                rows = table.iloc[fold.train]
                rows = (rows - rows.mean()) / rows.std()
                options = {
                    "batch_size": settings.batch_size,
                    "max_iter": settings.epochs,
                    "n_iter_no_change": settings.epochs,
                }
                MLPRegressor(hidden_layer_sizes=settings.hidden, solver=solver, momentum=0, **options).fit(
                    rows.drop(columns="y").to_numpy("f4"), rows["y"].to_numpy("f4")
                )

    warnings.simplefilter("ignore")
    for hidden, target in [((5,), 20), ((64, 64), 2)]:
        settings = FitSettings(target="y", hidden=hidden, folds=10)
        (ours,) = fastest(lambda settings=settings: run_fit(table, settings), rounds=3)
        theirs = seconds(lambda settings=settings: peer(settings))
        card.at_least(f"{hidden}: {ours:.2f} s against {theirs:.1f} s, times as fast", theirs / ours, target)
    card.finish()


if __name__ == "__main__":
    main()
