"""The training step against JAX, on one core: python -m benchmarks.training"""

from benchmarks.scorecard import Scorecard, fastest, use_one_core

BARS, STEPS_A_BAR, JAX_STEPS = 100, 2500, 2000
JAX_RUNS = (512, 1024, 2048)


def main() -> None:
    use_one_core()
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
    for optimizer, targets in {"sgd": (4, 6, 8), "adam": (3,)}.items():
        step, *peers = fastest(
            ours(WIDE, optimizer=optimizer),
            *(trainer(optimizer, runs, JAX_STEPS) for runs in JAX_RUNS),
            rounds=30,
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

    plain = {"window": 250, "drift_sigmas": 0, "weight_jitter": 0.5, "discriminator_decay": 0.0001}
    default, plainer, on_trends = fastest(ours(NARROW), ours(NARROW, **plain), ours(NARROW, inputs="trends"))
    card.at_most("a default run's cost over one on a plain window of 250", default / plainer, 1.25)
    card.at_most("a run's cost on trends over a default one's", on_trends / default, 1.25)

    others = {
        "narrow block": (NARROW, {}),
        **{name: (WIDE, {"optimizer": name}) for name in ("rmsprop", "adagrad", "adadelta", "nadam")},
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
        (took,) = fastest(ours(lanes, **changes), rounds=5)
        print(f"{name}: {nanoseconds(took, lanes * BARS * STEPS_A_BAR):.1f} ns")
    card.finish()


if __name__ == "__main__":
    main()
