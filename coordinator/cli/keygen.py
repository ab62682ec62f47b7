"""`counterchain keygen`."""

import click

from ...common.errors import CounterchainError
from ...common.formats import keys
from ...common.platform.console import printable
from ...common.platform.text_files import create_private
from .completion import FILES


@click.command()
@click.option(
    "-o", "--output", metavar="KEY", required=True, shell_complete=FILES, help="The new key file."
)
@click.option("--identity", is_flag=True, help="Make a private key, and print its public one.")
def keygen(output: str, identity: bool) -> None:
    """Make a random key that only you can read.

    An existing file is never replaced.

    \b
    Examples:
      counterchain keygen -o my.key
      counterchain keygen --identity -o my.identity > my.pub
    """
    if output == "-":
        raise CounterchainError("a key is never written to standard output", "name a file with -o")
    if identity:
        from ...common.formats.identities import new_identity_file

        text, recipient = new_identity_file()
        create_private(output, text)
        click.echo(recipient)
    else:
        create_private(output, keys.new_key_file())
    click.echo(f"Wrote {printable(output)}. Keep a copy: nothing opens without it.", err=True)
