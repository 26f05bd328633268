"""The zoomable price chart. backtesting.py's own page calls out to two web hosts, so it is not used."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from bokeh.embed import json_item
from bokeh.models import ColumnDataSource, HoverTool
from bokeh.plotting import figure
from bokeh.resources import Resources

from gansignal.reporting.plotting import outline

MOST_TRADES = 3000
_MOST_BARS = 100_000
_GREY, _GREEN, _RED = "#858d9a", "#2f9e62", "#d9503a"  # these read on either theme


class PriceChart(NamedTuple):
    script: str
    item: Any


def price_chart(closes: pd.Series, trades: Mapping[str, pd.DataFrame], pattern: str) -> PriceChart:
    """Each schedule's marks carry its name, by which the page shows one schedule at a time."""
    tools = "xpan,xwheel_zoom,xbox_zoom,xzoom_in,xzoom_out,reset"
    chart: Any = figure(height=380, sizing_mode="stretch_width", x_axis_type="datetime", tools=tools)
    chart.toolbar.logo, chart.toolbar_location = None, "above"
    chart.toolbar.active_scroll = chart.toolbar.tools[1]
    chart.outline_line_color = chart.background_fill_color = chart.border_fill_color = None
    for axis, grid in zip(chart.axis, chart.grid, strict=True):
        axis.major_label_text_color = axis.axis_line_color = axis.major_tick_line_color = _GREY
        axis.minor_tick_line_color, grid.grid_line_color, grid.grid_line_alpha = None, _GREY, 0.2
    chart.window_axis, chart.y_range.only_visible = "x", True  # the price axis fits the bars in view
    chart.xaxis.ticker.desired_num_ticks = 4  # more overlap on a phone
    shown = closes.iloc[outline(closes.to_numpy(), _MOST_BARS)]
    chart.line(shown.index.to_numpy(), shown.to_numpy(np.float32), color=_GREY)

    entries = []
    for name, listed in trades.items():
        latest = listed.tail(MOST_TRADES)
        columns = {
            key: latest[key].to_numpy()
            for key in ("entry_time", "entry_price", "exit_time", "exit_price", "pnl")
        }
        source = ColumnDataSource(
            columns
            | {
                "size": latest["size"].to_numpy(float),
                "marker": np.where(latest["size"] > 0, "triangle", "inverted_triangle").tolist(),
                "colour": np.where(latest["pnl"] > 0, _GREEN, _RED).tolist(),
            }
        )
        marks = {"source": source, "color": "colour", "name": name}
        chart.segment("entry_time", "entry_price", "exit_time", "exit_price", line_width=2, **marks)
        entries.append(chart.scatter("entry_time", "entry_price", marker="marker", size=9, **marks))

    tips = [
        ("entry", f"@entry_time{{{pattern}}} at @entry_price{{0.[00000]}}"),
        ("exit", f"@exit_time{{{pattern}}} at @exit_price{{0.[00000]}}"),
        ("units", "@size{0,0.[00000000]}"),
        ("profit", "@pnl{0,0.00}"),
    ]
    formatters: Any = {"@entry_time": "datetime", "@exit_time": "datetime"}
    chart.add_tools(HoverTool(renderers=entries, tooltips=tips, formatters=formatters))
    script = Resources(mode="inline", components=["bokeh"], log_level="warn").render_js()
    return PriceChart(script, _renumbered(json_item(chart)))


def _renumbered(item: Any) -> Any:
    """Bokeh counts its objects on from one chart to the next, which would change the page's bytes."""
    numbers: dict[str, int] = {}
    text = re.sub(
        r'("(?:root_)?id": )"(p\d+)"',
        lambda named: f'{named[1]}"p{numbers.setdefault(named[2], len(numbers))}"',
        json.dumps(item),
    )
    return json.loads(text)
