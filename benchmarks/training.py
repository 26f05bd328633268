"""The training step against JAX, on one core: python -m benchmarks.training [--avx2]"""

import os
import sys

from llvmlite import binding

from benchmarks.scorecard import Scorecard, fastest, use_one_core

BARS, STEPS_A_BAR, JAX_STEPS = 250, 2500, 2000
JAX_RUNS = (512, 1024, 2048)


def hold_to_avx2() -> None:
    """Call this before importing Numba or JAX."""
    features = binding.get_host_cpu_features()
    os.environ["NUMBA_CPU_FEATURES"] = ",".join(
        f"{'+' if present and not name.startswith(('avx512', 'avx10', 'evex')) else '-'}{name}"
        for name, present in features.items()
    )
    os.environ["XLA_FLAGS"] = "--xla_cpu_max_isa=AVX2"


def main() -> None:
    use_one_core()
    if avx2 := "--avx2" in sys.argv:
        hold_to_avx2()
    from benchmarks.casting import market_from
    from benchmarks.jax_training import trainer
    from benchmarks.patterns import planted
    from gansignal import Settings
    from gansignal.learning.processor import NARROW, WIDE
    from gansignal.signals import cast_votes, signal_for

    closes = planted("random walk", 0, 3000).closes
    market = market_from(closes, len(closes) - BARS)

    def ours(lanes: int, **changes):
        signals = [signal_for(Settings(seed=seed, warmup=0, **changes)) for seed in range(lanes)]
        return lambda: cast_votes(market, signals, jobs=1)

    def nanoseconds(seconds: float, steps: int) -> float:
        return 1e9 * seconds / steps

    card = Scorecard()
    for optimizer, targets in {"sgd": [4] if avx2 else [6, 8], "adam": [4 if avx2 else 4.5]}.items():
        step, *peers = fastest(
            ours(WIDE, optimizer=optimizer),
            *(trainer(optimizer, runs, JAX_STEPS) for runs in JAX_RUNS),
            rounds=15,
        )
        step = nanoseconds(step, WIDE * BARS * STEPS_A_BAR)
        peers = {
            runs: round(nanoseconds(seconds, runs * JAX_STEPS), 1)
            for runs, seconds in zip(JAX_RUNS, peers, strict=True)
        }
        print(f"{optimizer}: {step:.1f} ns a step a run; JAX, by its number of runs: {peers}")
        for target in targets:
            card.at_least(
                f"{optimizer} step, times as fast as JAX's best", min(peers.values()) / step, target
            )

    rivals = ("rmsprop", "adagrad", "adadelta", "nadam")
    adam, *taken = fastest(*(ours(WIDE, optimizer=name) for name in ("adam", *rivals)))
    for name, seconds in zip(rivals, taken, strict=True):
        card.at_most(f"{name}'s time over Adam's", seconds / adam, 1.1)
    if avx2:
        card.finish()

    plain = {"window": 250, "drift_sigmas": 0, "weight_jitter": 0.5, "discriminator_decay": 0.0001}
    default, plainer, on_trends = fastest(ours(NARROW), ours(NARROW, **plain), ours(NARROW, inputs="trends"))
    card.at_most("a default run's cost over one on a plain window of 250", default / plainer, 1.25)
    card.at_most("a run's cost on trends over a default one's", on_trends / default, 1.25)

    others = {
        "narrow block": (NARROW, {}),
        **{
            f"{name}, batch {size}": (WIDE, {"optimizer": name, "batch_size": size})
            for name in ("sgd", "adam")
            for size in (16, "full")
        },
        **{
            f"{lags}-{hidden}-1": (WIDE, {"lags": lags, "hidden": hidden})
            for lags, hidden in [(3, 4), (5, 9), (10, 16), (20, 64)]
        },
    }
    for name, (lanes, changes) in others.items():
        (took,) = fastest(ours(lanes, **changes), rounds=2)
        print(f"{name}: {nanoseconds(took, lanes * BARS * STEPS_A_BAR):.1f} ns")
    card.finish()


if __name__ == "__main__":
    main()
