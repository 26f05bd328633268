"""Follows the votes, with a size that grows with the vote's strength.

python -m gansignal.backtest --schedule cosine --strategy strategies/vote_strength.py
"""

from gansignal import VoteStrategy


class VoteStrength(VoteStrategy):
    full_size_vote = 55  # a vote of 50 gets a sixth of the units, and this or more gets them all

    def size(self) -> float:
        strength = (abs(self.vote) - 49) / (self.full_size_vote - 49)
        return self.tradable(self.units * min(strength, 1))
