"""The `bench` command."""

import click

from ...common import _native


@click.command()
def bench() -> None:
    """Measure this machine's speed against OpenSSL, age and others."""
    click.echo(f"back end: {_native.resolve('aes', None)}")
