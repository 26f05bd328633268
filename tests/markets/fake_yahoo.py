"""Invented replies beneath the real yfinance, in place of its HTTP session."""

import json

import curl_cffi
import pandas as pd
import yfinance
from curl_cffi import requests


class FakeYahoo:
    """Serves `bars`, or a dict of them by interval.

    Unless `failure` is an exception to raise, or a (status, body) to answer.
    """

    def __init__(self, monkeypatch, folder):
        self.bars = None
        self.zone = "Europe/London"
        self.failure = None
        self.dividends, self.splits = {}, {}
        self.asked = []
        monkeypatch.setattr(requests.Session, "request", lambda _, *args, **kw: self.answer(*args, **kw))
        monkeypatch.setattr(curl_cffi.Curl, "perform", self.refuse_real_request)
        yfinance.set_tz_cache_location(str(folder))

    def refuse_real_request(self, *_, **__):
        raise SystemExit("A test tried to reach the network.")

    def answer(self, method, url, params=None, **_):
        if isinstance(self.failure, Exception):
            raise self.failure
        status, body = 200, "crumb"
        if "/chart/" in url:
            self.asked.append((url.rpartition("/")[2], dict(params)))
            status, body = self.failure or (200, self.chart(self.served(params["interval"])))
        elif url.rstrip("?").endswith("/quote"):
            body = json.dumps({"quoteResponse": {"result": [], "error": None}})
        response = requests.Response()
        response.url, response.status_code, response.content = url, status, body.encode()
        response.ok = status < 400
        return response

    def served(self, interval):
        return self.bars.get(interval) if isinstance(self.bars, dict) else self.bars

    def events(self, by_day, fields):
        seconds = {int(pd.Timestamp(f"{day} 09:30", tz=self.zone).timestamp()): by_day[day] for day in by_day}
        return {str(second): {"date": second} | fields(size) for second, size in seconds.items()}

    def chart(self, bars):
        meta = {"currency": "JPY", "instrumentType": "CURRENCY", "exchangeTimezoneName": self.zone}
        result = {"meta": meta | {"validRanges": ["1d", "max"]}, "indicators": {"quote": [{}]}}
        if bars is not None:
            times = bars.index if bars.index.tz else bars.index.tz_localize(self.zone)
            quote = {name.lower(): list(bars[name]) for name in bars} | {"volume": [0] * len(bars)}
            result |= {"timestamp": [int(t.timestamp()) for t in times], "indicators": {"quote": [quote]}}
            result["events"] = {
                "dividends": self.events(self.dividends, lambda amount: {"amount": amount}),
                "splits": self.events(
                    self.splits,
                    lambda ratio: {"numerator": ratio, "denominator": 1, "splitRatio": f"{ratio}:1"},
                ),
            }
        return json.dumps({"chart": {"error": None, "result": [result]}}).replace("NaN", "null")
