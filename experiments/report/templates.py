"""Fills in this folder's templates. Whatever goes into one is escaped."""

import base64
from functools import partial
from pathlib import Path
from typing import Any

import jinja2


def fill(template: str, **values: Any) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["svg_url"] = partial(_data_url, "image/svg+xml")
    templates.filters["png_url"] = partial(_data_url, "image/png")
    return templates.get_template(template).render(values)


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
