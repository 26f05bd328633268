"""Fills in the HTML templates. Whatever is not marked safe is escaped."""

from typing import Any

import jinja2

from gansignal.reporting.repeating import as_shown
from gansignal.version import __version__


def render(template: str, settings: dict[str, Any], **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gansignal.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"sort_keys": False}  # Bokeh's objects must keep their order
    return environment.get_template(template).render(
        version=__version__, settings=as_shown(settings), **values
    )
