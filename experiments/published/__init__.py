"""The figures that the papers published."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any


@cache
def published(paper: str) -> Mapping[str, Any]:
    """What a paper reports: its table in papers.toml."""
    papers = tomllib.loads(Path(__file__).with_name("papers.toml").read_text("utf-8"))
    return dict(papers[paper])
