"""Follows the votes, but leaves a trade once a close falls back from the best close since its entry.

It looks at closes alone, so it runs on the bundled rates too:

    python -m gansignal.backtest --schedule cosine --strategy strategies/trailing_exit.py
"""

from gansignal import VoteStrategy


class TrailingExit(VoteStrategy):
    give_back = 0.01  # a fraction of the best close

    def next(self) -> None:
        if self.has_fallen_back() and self.vote * self.side >= 0:  # an opposite vote still reverses
            self.position.close()
        else:
            super().next()

    def has_fallen_back(self) -> bool:
        if not self.position:
            return False
        closes = self.data.Close[self.trades[0].entry_bar - 1 :]
        best = closes.max() if self.position.is_long else closes.min()
        return abs(closes[-1] - best) >= self.give_back * best
