"""The base of signals that are fitted afresh on the GAN's inputs."""

import dataclasses

from gansignal.signals.inputs import Sampling
from gansignal.signals.signal import Signal


@dataclasses.dataclass(frozen=True, kw_only=True)
class FittedSignal(Signal):
    sampling: Sampling

    @property
    def reads(self) -> frozenset[str]:
        return self.sampling.reads

    @property
    def history(self) -> int:
        return self.sampling.history

    @property
    def checked_for_look_ahead(self) -> bool:
        return not self.sampling.inputs.features
