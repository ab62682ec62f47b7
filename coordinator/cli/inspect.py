"""`counterchain inspect`: what can be told of an encrypted file without its key."""

import json
from typing import Any

import click

from ...common.formats.frames import read_frames
from ...common.formats.header import Header
from ...common.formats.header_v1 import HeaderV1
from ...common.formats.header_v2 import HeaderV2
from ...common.formats.header_versions import read_header
from ...common.storage.base import Storage
from .options import input_argument


@click.command()
@input_argument
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def inspect(source: Storage, as_json: bool) -> None:
    """Describe an encrypted file and what opens it, without a key.

    Nothing shown is authenticated: `verify` does that.

    \b
    Example:
      counterchain inspect video.mkv.cc
    """
    with source.open_input() as opened:
        header = read_header(opened)
        size = sum(frame.size for frame, _ in read_frames(opened, header, source.is_device))
    facts = {
        "version": header.version,
        "mode": "cc",
        "cipher": "aes-256",
        **_secrets(header),
        "processes": header.processes,
        "segment_bytes": header.segment_bytes,
        "segments": size // header.segment_bytes + 1,
        "plaintext_bytes": size,
    }
    click.echo(json.dumps(facts, indent=2) if as_json else _as_text(facts))


def _secrets(header: Header) -> dict[str, Any]:
    if isinstance(header, HeaderV1):
        argon2 = header.argon2 and header.argon2._asdict()
        return {"secret": "passphrase" if argon2 else "key", "argon2id": argon2, "slots": []}
    assert isinstance(header, HeaderV2)
    slots = [slot.facts for slot in header.slots]
    kinds = ", ".join(dict.fromkeys(slot["kind"] for slot in slots))
    argon2 = next((slot["argon2id"] for slot in slots if "argon2id" in slot), None)
    return {"secret": kinds, "argon2id": argon2, "slots": slots}


def _as_text(facts: dict[str, Any]) -> str:
    slots = [(f"slot {place}", _opener(slot)) for place, slot in enumerate(facts["slots"])]
    rows = [
        ("format", f"counterchain, version {facts['version']}"),
        ("cipher", f"Counter Chain over AES-256, {facts['processes']} processes"),
        *(slots or [("secret", _opener(facts))]),
        ("plaintext", f"{facts['plaintext_bytes']:,} bytes"),
        ("segments", f"{facts['segments']:,}, of up to {facts['segment_bytes']:,} bytes"),
    ]
    return "\n".join(f"{name:<10} {value}" for name, value in rows)


def _opener(facts: dict[str, Any]) -> str:
    if argon2 := facts.get("argon2id"):
        return f"passphrase (Argon2id, {argon2['memory_kib'] >> 10} MiB, {argon2['passes']} passes)"
    if "recipients" in facts:
        return "recipients: " + f"\n{'':23}".join(facts["recipients"])
    return f"key file with id {facts['key_id']}" if "key_id" in facts else "key file"
