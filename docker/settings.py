"""PROFILE and LINK, and the link that a container gets from them."""

import os
from pathlib import Path

from counterchain.common.errors import CounterchainError
from counterchain.common.platform.console import say
from counterchain.experiments.profiles import link_rate, load_profile, rate_text
from shaping import ShapingError, shape


def profile() -> str:
    """The project's folder of profiles is mounted, so a new or edited one needs no rebuild."""
    name = os.environ["PROFILE"].strip()
    names = {path.stem.lower(): str(path) for path in sorted(Path("/profiles").glob("*.toml"))}
    if name.lower() not in names:
        raise CounterchainError(
            f"there is no profile {name!r}",
            f"use {' or '.join(names)}, or add a file to experiments/profiles",
        )
    return names[name.lower()]


def profile_rate() -> int | None:
    """`tc` gives every container one rate and no latency. Other links are left to emulation."""
    links = load_profile(profile())
    return None if links.worker_link or links.latency else links.link


def shape_link() -> int | None:
    """The rate in bits a second, unless the link stays unshaped."""
    asked = os.environ["LINK"].strip()
    if asked.lower() == "unshaped":
        return None
    try:
        rate = link_rate(asked) if asked else profile_rate()
    except ValueError as error:
        raise CounterchainError(f"LINK: {error}", "set a rate, or LINK=unshaped") from None
    if rate is None:
        return None
    try:
        shape(rate)
    except ShapingError as error:
        problem = f"cannot shape the link to {rate_text(rate)}: {error}"
        if asked:
            raise CounterchainError(
                problem, "the engine's kernel needs ifb and tbf; or set LINK=unshaped"
            ) from None
        say("warning", f"{problem}; going on unshaped, and experiments emulate their links")
        return None
    return rate
