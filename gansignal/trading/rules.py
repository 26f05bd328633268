"""From a vote to a position."""

from gansignal.compiler import inline


@inline
def wanted_side(vote: float, side: int, open_threshold: float, close_threshold: float, flat: bool) -> int:
    """The side to hold after a vote, given the one held: +1 long, -1 short, 0 neither.

    With `flat`, a zero vote closes the position.
    """
    if vote == 0:
        return 0 if flat else side
    voted = 1 if vote > 0 else -1
    if voted == side or (side != 0 and abs(vote) < close_threshold):
        return side
    return voted if abs(vote) >= open_threshold else 0
