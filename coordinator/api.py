"""The Python API."""

import io
import warnings
from typing import TYPE_CHECKING, Any, Self

from ..common.formats.keys import Path, checked_path
from ..common.formats.secret import Secret
from ..common.modes.base import Watcher
from ..common.modes.registry import check_processes, prepare
from ..common.modes.sector_cbc import SECTOR_SIZE
from .fileformat import convert as files
from .runtime.config import ExecutorConfig
from .runtime.engine import Engine
from .runtime.executor import Executor

if TYPE_CHECKING:
    from typing_extensions import Buffer


class _Warnings(Watcher):
    def warn(self, message: str) -> None:
        warnings.warn(message, RuntimeWarning, stacklevel=1)


def _optional_path(path: Path | None, name: str) -> str | None:
    return None if path is None else checked_path(path, name)


class Coordinator:
    """Splits jobs among threads, local workers, a cluster or Dask. All give the same bytes.

    Name at most one place; the default is a thread for each core. Use it in a `with` block, or call
    `close`. Threads may share it, and their jobs take turns. Failures raise `CounterchainError`.
    """

    def __init__(
        self,
        *,
        threads: int | None = None,
        workers: int | None = None,
        cluster: Path | None = None,
        dask: str | None = None,
        shared: Path | None = None,
        dask_plaintext: bool = False,
    ) -> None:
        cluster, shared = _optional_path(cluster, "cluster"), _optional_path(shared, "shared")
        where = ExecutorConfig(threads, workers, cluster, dask, shared, dask_plaintext)
        self._engine = where.engine(_Warnings())
        self._engine.start()

    @classmethod
    def _over(
        cls, executor: Executor, watcher: Watcher | None = None, shared: str | None = None
    ) -> Self:
        """For the laboratory, which wraps executors to pin and time their tasks."""
        coordinator = cls.__new__(cls)
        coordinator._engine = Engine(lambda: executor, watcher or Watcher(), shared)
        coordinator._engine.start()
        return coordinator

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the threads or local workers, and disconnect."""
        self._engine.close()

    def encrypt_file(
        self,
        source: Path,
        output: Path,
        *,
        key: Path | bytes | None = None,
        passphrase: str | None = None,
        processes: int | None = None,
    ) -> None:
        """Encrypt and authenticate a file. `key` is a key file's path, or 32 bytes."""
        source, output = checked_path(source, "source"), checked_path(output, "output")
        secret, count = Secret.of(key, passphrase), check_processes(processes)
        files.encrypt(self._engine, source, output, secret, count)

    def decrypt_file(
        self,
        source: Path,
        output: Path,
        *,
        key: Path | bytes | None = None,
        passphrase: str | None = None,
    ) -> None:
        """Decrypt a file. `output` appears, or is replaced, only if all of it is authentic."""
        source, output = checked_path(source, "source"), checked_path(output, "output")
        files.decrypt(self._engine, source, output, Secret.of(key, passphrase))

    def verify_file(
        self, source: Path, *, key: Path | bytes | None = None, passphrase: str | None = None
    ) -> None:
        """Raise `AuthenticationError` unless the whole file is authentic."""
        source = checked_path(source, "source")
        files.decrypt(self._engine, source, None, Secret.of(key, passphrase))

    def encrypt_disk(
        self,
        source: Path,
        output: Path,
        *,
        key: Path | bytes | None = None,
        passphrase: str | None = None,
        sector_size: int = SECTOR_SIZE.default,
    ) -> None:
        """Encrypt a disk image, keeping its size. Nothing detects tampering with the result.

        It also writes the side file, `output` + ".ccdisk". Losing that file loses the data.
        """
        from .disk import convert

        source, output = checked_path(source, "source"), checked_path(output, "output")
        convert.encrypt(self._engine, source, output, Secret.of(key, passphrase), sector_size)

    def decrypt_disk(
        self,
        source: Path,
        output: Path,
        *,
        key: Path | bytes | None = None,
        passphrase: str | None = None,
        side_file: Path | None = None,
    ) -> None:
        """Undo `encrypt_disk`. Name the `side_file` if it is not beside the image."""
        from .disk import convert, volume

        source, output = checked_path(source, "source"), checked_path(output, "output")
        side_file = _optional_path(side_file, "side_file")
        unlocked = volume.Volume.unlock(source, Secret.of(key, passphrase), side_file)
        convert.decrypt(self._engine, unlocked, output)

    def encrypt_raw(
        self, data: "Buffer", *, out: "Buffer | None" = None, **options: Any
    ) -> bytes | memoryview:
        """A mode's exact bytes. Only `ccm` authenticates them: this is for study.

        The options are those of `counterchain raw`: `mode` and `key`, then as needed `cipher`,
        `iv`, `processes`, `no_pad`, `backend`, `insecure` and the mode's own settings. The result
        is bytes or, given a large enough writable buffer as `out`, a view of its filled part.
        """
        mode, request = prepare(**options)
        return self._engine.in_memory(mode.encrypt, request, data, out, mode.encrypt_at_once)

    def decrypt_raw(
        self, data: "Buffer", *, out: "Buffer | None" = None, **options: Any
    ) -> bytes | memoryview:
        """Undo `encrypt_raw`, given the same options. `cc` needs no `iv` or `processes`."""
        mode, request = prepare(**options)
        return self._engine.in_memory(mode.decrypt, request, data, out, mode.decrypt_at_once)


def open_disk(
    path: Path,
    mode: str = "rb",
    *,
    key: Path | bytes | None = None,
    passphrase: str | None = None,
    side_file: Path | None = None,
) -> io.RawIOBase:
    """Open the plaintext of an image from `encrypt_disk` as a seekable file: "rb" or "r+b".

    A call touches only the sectors that it needs. The size is fixed, so a write that would pass the
    end raises `CounterchainError` and changes nothing. Closing it syncs what was written.
    """
    from .disk import image_file, volume

    path, side_file = checked_path(path, "path"), _optional_path(side_file, "side_file")
    unlocked = volume.Volume.unlock(path, Secret.of(key, passphrase), side_file)
    return image_file.ImageFile(unlocked, mode)
