"""Do the settings differ, and is there an edge? Time is resampled, never seeds: luck lies in the market.

`judgement.judge` turns `Evidence` into a `Verdict`, by asking `edge`, `differences` and `skill`. All three
rest on the one test in `luck`. docs/verdict.md explains the tests and gives their calibration.
"""
