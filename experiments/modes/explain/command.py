"""`mode explain`. Help and completion load this module, so its other imports wait for a run."""

import click

from ....common.modes.base import Mode
from ....common.platform import signals
from ....common.storage.files import File
from ....coordinator.cli.modes import ModeChoice


@click.command()
@click.argument("mode", metavar="MODE", type=ModeChoice())
@click.option(
    "-o",
    "--output",
    metavar="PAGE.html",
    type=click.Path(readable=False),
    help="Write a page here, or to standard output for -. Only a whole page replaces a file.",
)
@click.option(
    "--force", is_flag=True, help="Write an output that looks like a mistake, such as over a key."
)
def explain(mode: Mode, output: str | None, force: bool) -> None:
    """Show how a mode works.

    This walks a short message through the mode's padding, chains and tag, under a throwaway key,
    and says what can run in parallel. With -o, the walk goes on one self-contained page, with the
    mode's diagram, a picture encrypted under it, and the damage that a flipped bit does.

    \b
    Examples:
      counterchain mode explain cc
      counterchain mode explain my.py -o my.html
    """
    from ....coordinator import Coordinator
    from ....coordinator.hooks import open_output
    from .example import Example

    with Coordinator(threads=1) as coordinator:
        example = Example(mode, coordinator)
        if output is None:
            from .terminal import lines

            click.echo("\n".join(lines(example)))
            return
        from .page import page

        html = page(example).encode()
    file = File(1 if output == "-" else output, force=force)
    if mode.file:
        file.refuse_to_replace(File(mode.file), "mode's file")
    signals.make_commit_final()
    with open_output(file, ciphertext=False) as writing:
        writing.write(0, html)
        writing.commit()
