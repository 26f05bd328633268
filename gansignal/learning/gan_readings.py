"""What the trained networks say at a bar's close, compiled."""

from gansignal.compiler import shared
from gansignal.learning.activations import logistic
from gansignal.learning.gan_block import LEAN, LOGIT, REALISM, UNSEEN, WEIGHT_SIZE, GanBlock, networks
from gansignal.learning.lanes import Lanes, fma
from gansignal.learning.network import (
    Network,
    first_input_share,
    forward,
    set_candidate,
    set_context,
    set_inputs,
)
from gansignal.learning.vectors import Vectors, local_vectors

PROBE = 0.6  # the size of a typical move, at which the discriminator is asked up or down


@shared
def take_readings(block: GanBlock, bar: int, readings: Vectors) -> None:
    scratch = local_vectors(block.scratch.network_size, block.width)
    generator, discriminator = networks(block, scratch, scratch)
    set_inputs(generator, block.data.observations.inputs, bar)
    readings[LOGIT] = forward(generator)
    readings[UNSEEN] = first_input_share(generator)
    set_context(discriminator, block.data.observations.inputs, bar)
    readings[REALISM] = _judge(discriminator, fma(2.0, logistic(readings[LOGIT]), -1.0))
    readings[LEAN] = _judge(discriminator, PROBE) - _judge(discriminator, -PROBE)
    for i in range(len(block.settings.weight_mask)):
        readings[WEIGHT_SIZE] += abs(generator.weights[i]) + abs(discriminator.weights[i])


@shared
def _judge(discriminator: Network, candidate: Lanes) -> Lanes:
    set_candidate(discriminator, candidate)
    return forward(discriminator)
