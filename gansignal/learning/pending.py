"""The discriminator's SGD updates on one sample, with its hidden layer written once for them all.

A step is bound by its writes to memory. The updates of a sample differ in one input only, the candidate, so
what they do to a hidden unit's sum follows from its errors and the products of their inputs. The weights can
therefore wait, and the result is that of updating them in turn, up to rounding.
"""

from typing import NamedTuple

from gansignal.compiler import inline
from gansignal.learning.lanes import Lanes, fma
from gansignal.learning.layers import add_unit_gradient, plus_products
from gansignal.learning.network import (
    Network,
    activations_size,
    amplified,
    forward,
    hidden_error,
    logit_from_sums,
    network,
    output_layer,
    unit_weights,
)
from gansignal.learning.vectors import Vectors


class Pending(NamedTuple):
    """The updates that a network has not had in full yet. With none, it is an ordinary network."""

    updates: int  # Fixed, so that the loops over them unroll
    candidates: Vectors  # by update
    errors: Vectors  # likewise, at the logit and times minus the rate
    keep: Lanes  # what each update's decay leaves of a weight


@inline
def _at_update(net: Network, update: int) -> Network:
    """Each update has activations of its own."""
    return network(net.shape, net.weights, net.inputs, net.sums + update * activations_size(net.shape.units))


@inline
def _kept(pending: Pending) -> Lanes:
    """What the decay of all the updates leaves of a weight."""
    kept = pending.keep
    for _ in range(1, pending.updates):
        kept = kept * pending.keep
    return kept


@inline
def forward_with_pending(net: Network, pending: Pending) -> Lanes:
    """The logit for the present candidate, as if the pending updates had been made."""
    if pending.updates == 0:
        return forward(net)
    shape, kept, now = net.shape, _kept(pending), _at_update(net, pending.updates)
    candidate, bias_input = net.inputs[shape.context_count], 1.0 if shape.biased > 0 else 0.0
    context_square = plus_products(0.0 * kept, net.inputs, net.inputs, shape.context_count)
    shift = kept * (candidate - pending.candidates[0])
    for unit in range(shape.units):
        _pass_back_latest(net, pending, unit)
        # The first sum, with its weights decayed but not its bias, and moved to this candidate.
        row = unit_weights(net, unit)
        total = fma(kept, net.sums[unit], (1.0 - kept) * row[shape.input_count])
        total = fma(shift, row[shape.context_count], total)
        left = 0.0 * kept + 1.0  # of an update, after the decay of those that followed it
        for age in range(pending.updates):
            update = pending.updates - 1 - age
            overlap = left * fma(pending.candidates[update], candidate, context_square) + bias_input
            total = fma(_at_update(net, update).slopes[unit], overlap, total)
            left = left * pending.keep
        now.sums[unit] = total
    return logit_from_sums(now)


@inline
def add_pending(net: Network, pending: Pending, error: Lanes) -> None:
    """After `forward_with_pending`, take on the update for this `error`."""
    pending.candidates[pending.updates] = net.inputs[net.shape.context_count]
    pending.errors[pending.updates] = error
    if net.shape.biased > 0:
        output_layer(net)[net.shape.units] += error


@inline
def _pass_back_latest(net: Network, pending: Pending, unit: int) -> None:
    """Put a unit's error in place of its slope, and update its output weight."""
    latest, top = _at_update(net, pending.updates - 1), output_layer(net)
    error = pending.errors[pending.updates - 1]
    latest.slopes[unit] = hidden_error(latest, unit, error)
    top[unit] = fma(error, latest.hidden[unit], pending.keep * top[unit])


@inline
def apply_pending(net: Network, pending: Pending) -> None:
    kept = _kept(pending)
    for unit in range(net.shape.units):
        row = unit_weights(net, unit)
        _pass_back_latest(net, pending, unit)
        decayed_errors = errors = net.slopes[unit]
        for update in range(1, pending.updates):
            error = _at_update(net, update).slopes[unit]
            decayed_errors, errors = fma(decayed_errors, pending.keep, error), errors + error
        row[net.shape.context_count] = _candidate_weight(net, pending, unit)
        add_unit_gradient(row, kept, decayed_errors, net.inputs, net.shape.context_count, 0)
        if net.shape.biased > 0:
            row[net.shape.input_count] += errors


@inline
def candidate_slope(net: Network, pending: Pending) -> Lanes:
    """After `forward_with_pending`, the logit's derivative by the candidate."""
    top, slopes = output_layer(net), _at_update(net, pending.updates).slopes
    total = 0.0 * top[0]
    for unit in range(net.shape.units):
        total = fma(top[unit] * slopes[unit], _candidate_weight(net, pending, unit), total)
    return amplified(net, total)


@inline
def _candidate_weight(net: Network, pending: Pending, unit: int) -> Lanes:
    weight = unit_weights(net, unit)[net.shape.context_count]
    for update in range(pending.updates):
        weight = fma(_at_update(net, update).slopes[unit], pending.candidates[update], pending.keep * weight)
    return weight
