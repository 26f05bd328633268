"""The questions that users ask: one backtest, the next vote, a sweep and its verdict, a fit."""
