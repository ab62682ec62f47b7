"""CURVE keys: how a worker knows its coordinators, and they know it."""

import os
import tomllib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from ..arguments import Path
from ..errors import CounterchainError
from ..formats.keys import from_hex
from ..platform.text_files import read_text

WORKER_KEY_VERSION = 1
DEFAULT_PORT = 7700

_LONGEST_SETTING = 30  # A longer name may be a secret in the wrong place, and is never shown.

Warn = Callable[[str], None]


def new_secret() -> bytes:
    return X25519PrivateKey.generate().private_bytes_raw()


def public_of(secret: bytes) -> bytes:
    return X25519PrivateKey.from_private_bytes(secret).public_key().public_bytes_raw()


class WorkerKey(NamedTuple):
    secret: bytes
    allowed: frozenset[bytes]
    """The public keys of the coordinators that it serves."""

    def __repr__(self) -> str:
        return "<worker key>"

    def text(self) -> str:
        allowed = ", ".join(f'"{key.hex()}"' for key in sorted(self.allowed))
        return (
            "# A counterchain worker's secret key, and the coordinators that it serves.\n"
            f"version = {WORKER_KEY_VERSION}\n"
            f'secret = "{self.secret.hex()}"\n'
            f"allow = [{allowed}]\n"
        )


class ClientKey(NamedTuple):
    secret: bytes
    worker_public: bytes

    def __repr__(self) -> str:
        return "<coordinator key>"


class Address(NamedTuple):
    """A worker as a coordinator dials it. Only a local one goes without a key."""

    name: str
    endpoint: str
    key: ClientKey | None = None


def read_worker_key(path: Path, warn: Warn | None = None) -> WorkerKey:
    name = f"the worker key {os.fspath(path)}"
    table = read_versioned_toml(path, "worker key", WORKER_KEY_VERSION, ["secret", "allow"], warn)
    if not isinstance(allow := table.get("allow"), list) or not allow:
        raise CounterchainError(
            f"{name} has no `allow` list", "use the worker.key that `cluster init` wrote"
        )
    return WorkerKey(
        curve_key(table.get("secret"), f"`secret` in {name}"),
        frozenset(curve_key(key, f"an `allow` entry in {name}") for key in allow),
    )


def read_versioned_toml(
    path: Path, what: str, version: int, settings: Sequence[str], warn: Warn | None
) -> dict[str, Any]:
    name, hint = f"the {what} {os.fspath(path)}", "compare it with one from `cluster init`"
    try:
        table = tomllib.loads(read_text(path, what))
    except (ValueError, RecursionError) as error:
        raise CounterchainError(f"{name} is not valid TOML: {error}", hint) from None
    found, known = table.get("version"), ["version", *settings]
    if type(found) is int and found > version:
        raise CounterchainError(
            f"{name} has version {found}, newer than this program's {version}",
            "upgrade counterchain",
        )
    for setting in table:  # First, since a misspelling would explain the errors to come.
        if warn and setting not in known:
            warn(f"{name} has {_describe_unknown(setting, known)}")
    if type(found) is not int or found < 1:
        raise CounterchainError(f"{name} lacks a line such as `version = {version}`", hint)
    return table


def _describe_unknown(setting: str, known: Sequence[str]) -> str:
    from difflib import get_close_matches

    shown = f"`{setting}`" if len(setting) <= _LONGEST_SETTING else "with a long name"
    if likely := get_close_matches(setting.lower(), known, 1, cutoff=0.7):
        return f"an unknown key {shown}, which is ignored; did you mean `{likely[0]}`?"
    return f"an unknown key {shown}, which is ignored; its keys are {', '.join(known)}"


def curve_key(value: object, name: str) -> bytes:
    hint = "copy it again: a key is 64 hex digits in quotes"
    if not isinstance(value, str) or len(key := from_hex(value, name, hint)) != 32:
        raise CounterchainError(f"{name} is missing, or is not a key", hint)
    return key


def split_address(text: str) -> tuple[str, int]:
    """HOST[:PORT], with an IPv6 address in brackets."""
    host, port = text.strip(), str(DEFAULT_PORT)
    if ":" in host and not host.endswith("]"):
        host, _, port = host.rpartition(":")
    bare = host.removeprefix("[").removesuffix("]")
    valid_port = port.isascii() and port.isdigit() and len(port) < 6 and 0 < int(port) < 65536
    if not bare or not valid_port or (":" in bare and bare == host):
        raise CounterchainError(
            f"{text!r} is not HOST or HOST:PORT", "for example lab-1, lab-1:7700 or [::1]:7700"
        )
    return bare, int(port)


def tcp_endpoint(host: str, port: int) -> str:
    return f"tcp://[{host}]:{port}" if ":" in host else f"tcp://{host}:{port}"


def split_endpoint(endpoint: str) -> tuple[str, int]:
    return split_address(endpoint.removeprefix("tcp://"))
