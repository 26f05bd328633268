"""Gives a network's weakest hidden unit a fresh start, compiled.

Over years without a pattern, weight decay shrinks the units or makes them alike, and descent alone cannot
tell them apart again. A discriminator that finds nothing in its first weeks fades in the same way.
A renewed unit has no say at first, so the rest of the network keeps what it has learned.
"""

import math

from gansignal.compiler import inline, shared
from gansignal.learning import coins
from gansignal.learning.activations import softplus
from gansignal.learning.gan_block import DISCRIMINATOR, GENERATOR, GanBlock, networks
from gansignal.learning.lanes import Lanes, fma, if_positive
from gansignal.learning.network import Network, output_layer, squared_weights, unit_weights
from gansignal.learning.samples import DYING_DISCRIMINATOR
from gansignal.learning.vectors import vectors_of

# A unit's strength is the length of its input weights times the size of its output weight.
WEAK = 0.5
DYING = 0.05  # a network with no stronger unit


@shared
def renew(block: GanBlock, step: int) -> None:
    generator, discriminator = networks(block)
    rescue = block.data.renewals[block.data.first_bar + step] == DYING_DISCRIMINATOR
    if not rescue:
        _renew_network(block, generator, GENERATOR, step, rescue)
    _renew_network(block, discriminator, DISCRIMINATOR, step, rescue)


@shared
def _renew_network(block: GanBlock, net: Network, which: int, step: int, rescue: bool) -> None:
    """A network without decay is left alone, and a rescue is only for one that is dying."""
    decay = vectors_of(block.settings.decays, block.width)[which]
    weakest, top = if_positive(decay, _unit_to_renew(net, rescue), -1.0), output_layer(net)
    for unit in range(net.shape.units):
        chosen, weights = 0.5 - abs(weakest - unit), unit_weights(net, unit)
        if net.shape.biased > 0:  # the output's bias takes over what the unit said of inputs at zero
            resting, _ = softplus(weights[net.shape.input_count])
            top[net.shape.units] = if_positive(
                chosen, fma(top[unit], resting, top[net.shape.units]), top[net.shape.units]
            )
        top[unit] = if_positive(chosen, 0.0, top[unit])
        weights[net.shape.input_count] = if_positive(chosen, 0.0, weights[net.shape.input_count])
        for i in range(net.shape.input_count):
            # No epoch has a negative number, so these draws are not those of any coin.
            coins.draw(block.settings.seeds, step, -1 - which, i, block.scratch.coins)
            fresh = fma(2.0, vectors_of(block.scratch.coins, block.width)[0], -1.0) / (1.0 * net.shape.gain)
            weights[i] = if_positive(chosen, fresh, weights[i])
        if rescue:  # a chance weight near zero would leave it as deaf to its candidate as it was
            weights[net.shape.context_count] = if_positive(
                chosen, 1.0 / net.shape.gain, weights[net.shape.context_count]
            )


@inline
def _unit_to_renew(net: Network, rescue: bool) -> Lanes:
    """The weakest unit's number, or -1."""
    top = output_layer(net)
    zero = 0.0 * top[0]
    weakest, least, most = zero - 1.0, zero + WEAK, zero
    for unit in range(net.shape.units):
        strength = abs(top[unit]) * math.sqrt(squared_weights(net, unit, zero))
        weakest = if_positive(least - strength, unit, weakest)
        least, most = if_positive(least - strength, strength, least), max(most, strength)
    return if_positive(DYING - most, weakest, -1.0) if rescue else weakest
