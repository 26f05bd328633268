"""A sweep. `stages.sweep` runs it from end to end:

1. `axes` makes a `Grid` of trials, and a `Plan` gives each trial its signal and its terms.
2. `SavedVotes` casts the votes of each signal, seed and market once.
3. A `Scorer` cuts the plan into jobs, which an `Appraiser` trades over a `Period`.
4. `ranking`, `evidence` and `controls` turn the scores into a `SweepResult`.

Steps 2 and 3 are done as tasks, which `Workers` run and a `Store` keeps.
"""
