"""The two ways to trade ready votes."""

import numpy as np
import pandas as pd

from gansignal import Settings, VoteStrategy
from gansignal.trading.ledger import settle_one
from gansignal.trading.session import trade
from gansignal.trading.terms import terms_for


def on_broker(market, votes, strategy=VoteStrategy, **settings):
    table = pd.DataFrame({"vote": votes}, market.times)
    return trade(market, table, terms_for(market, Settings(**settings)), strategy)


def on_ledger(market, votes, **settings):
    return settle_one(market, np.array(votes), terms_for(market, Settings(**settings)))
