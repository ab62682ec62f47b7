"""What a person sees of a job on many files: progress, each failure, and a summary."""

import threading
import time
from typing import Self

import click

from ...common.errors import ClusterError, CounterchainError
from ...common.platform.console import printable, say
from ...common.platform.status_line import StatusLine, in_bytes
from ..hooks.folders import Outcome, Report

_WORDS = {
    "encrypt": ("encrypting", "Encrypted"),
    "decrypt": ("decrypting", "Decrypted"),
    "verify": ("verifying", "Verified"),
    "rekey": ("rekeying", "Rekeyed"),
}
_OTHERS = {
    Outcome.DONE_BEFORE: "done before",
    Outcome.LEFT_OUT: "left out",
    Outcome.FAILED: "failed",
}


class Tally(Report):
    """Around a job. If any file has failed, it ends the command with status 1."""

    def __init__(self, verb: str, verbose: bool, again: str = "") -> None:
        """`again` says how to go on after the job has stopped."""
        super().__init__()
        (self._doing, self._done), self._verbose, self._again = _WORDS[verb], verbose, again
        self._line, self._printing, self._start = StatusLine(), threading.Lock(), time.monotonic()
        self._last_hint = self._last_warning = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self._line.clear()
        if error is None or self.counts.keys() - {Outcome.FOLDER}:
            click.echo(self._summary(), err=True)
        if isinstance(error, CounterchainError):
            if not isinstance(error, ClusterError):  # That names no file, and has several lines.
                error.message = _on_one_line(error.message)
            if self._again and self.counts[Outcome.FILE]:
                error.hint += f"; {self._again}"
        elif isinstance(error, KeyboardInterrupt) and self._again:
            error.__notes__ = [f"only whole files were kept, and {self._again}"]
        elif error is None and self.counts[Outcome.FAILED]:
            raise SystemExit(1)
        elif error is None and not self.counts.keys() - {Outcome.FOLDER}:
            self.warn("no file was found to work on: check the folder's name")

    def count(self, outcome: Outcome, label: str, size: int = 0) -> None:
        super().count(outcome, label, size)
        if self._verbose and outcome is Outcome.FILE:
            self._line.clear()
            click.echo(printable(_on_one_line(label)), err=True)

    def failed(self, error: CounterchainError) -> None:
        super().failed(error)
        self._say("error", error.message)
        if error.hint not in ("", self._last_hint):
            self._say("hint", error.hint)
        self._last_hint = error.hint

    def warn(self, message: str) -> None:
        """Each file in flight tells of the same lost worker."""
        last, self._last_warning = self._last_warning, message
        if message != last:
            self._say("warning", message)

    def passed(self, size: int) -> None:
        super().passed(size)
        self.tick()

    def tick(self) -> None:
        if self._line.due() and not self.stopped:
            files = self.counts[Outcome.FILE] + self.counts[Outcome.DONE_BEFORE]
            rate = in_bytes(self.progress / (time.monotonic() - self._start))
            sizes = f"{in_bytes(self.progress)}, {rate}/s"
            with self._printing:
                self._line.show(f"{self._doing}: {_counted(files, 'file')} done, {sizes}")

    def _say(self, kind: str, text: str) -> None:
        with self._printing:
            self._line.clear()
            say(kind, _on_one_line(text))

    def _summary(self) -> str:
        counts = self.counts
        size = in_bytes(self.size) + " of ciphertext" * (self._done == "Decrypted")
        text = f"{self._done} {_counted(counts[Outcome.FILE], 'file')} ({size})"
        if counts[Outcome.LINK]:
            text += f" and copied {_counted(counts[Outcome.LINK], 'link')}"
        if counts[Outcome.FOLDER]:
            text += f" in {_counted(counts[Outcome.FOLDER], 'folder')}"
        others = [f"{counts[it]:,} {words}" for it, words in _OTHERS.items() if counts[it]]
        return "; ".join([text, *others]) + "."


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _on_one_line(text: str) -> str:
    """A file's name could otherwise pass for a line of the report."""
    return text.replace("\n", r"\n")
