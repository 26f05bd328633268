"""What the trained networks say at a bar's close, compiled."""

from gansignal.compiler import shared
from gansignal.learning.activations import logistic
from gansignal.learning.gan_block import LEAN, LOGIT, REALISM, UNSEEN, WEIGHT_SIZE, Block, networks
from gansignal.learning.lanes import Lanes, fma
from gansignal.learning.network import Network, first_input_share, forward, show
from gansignal.learning.rows import Rows, local_rows

PROBE = 0.6  # the size of a typical move, at which the discriminator is asked up or down


@shared
def take_readings(block: Block, bar: int, readings: Rows) -> None:
    scratch = local_rows(block.scratch, block.width)
    generator, discriminator = networks(block, scratch, scratch)
    show(generator, block.changes, bar - block.lags + 1, block.lags)
    readings[LOGIT] = forward(generator)
    readings[UNSEEN] = first_input_share(generator)
    show(discriminator, block.changes, bar - block.lags + 2, block.lags - 1)
    readings[REALISM] = _judge(discriminator, fma(2.0, logistic(readings[LOGIT]), -1.0))
    readings[LEAN] = _judge(discriminator, PROBE) - _judge(discriminator, -PROBE)
    for i in range(len(block.weight_mask)):
        readings[WEIGHT_SIZE] += abs(generator.weights[i]) + abs(discriminator.weights[i])


@shared
def _judge(discriminator: Network, candidate: Lanes) -> Lanes:
    discriminator.inputs[discriminator.lags - 1] = candidate
    return forward(discriminator)
